import pytest

from evidence_ladder.model.change_rules import COVERAGE_DROP, EVIDENCE_REMOVED
from evidence_ladder.model.findings import NotChecked
from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.verdict import Comparison, Shift, TestCounts
from evidence_ladder.render import ladder
from tests.support.verdicts import error_verdict, finding, full_verdict, law, verdict

LACKING = law("LAW-lacking", statuses={"L1": "missing", "L2": "skipped"})


@pytest.mark.parametrize(
    ("judged", "headline"),
    [
        (verdict(law()), "1 law met"),
        (verdict(law(), law("b", statuses={"L2": "waived"})), "1 of 2 laws met, 1 waived"),
        (
            verdict(LACKING, findings=[finding(weight="warning")]),
            "0 of 1 law met, 2 gaps in 1 law not enforced, 1 warning",
        ),
        (
            verdict(LACKING, findings=[finding("gate-weakened"), finding()]),
            "2 gaps in 1 law, 1 weakening of the gate",
        ),
        (
            verdict(findings=[finding("test-failed")], tests=TestCounts(3, 1, 1, 1)),
            "2 failed tests",
        ),
        (verdict(findings=[finding("test-failed")]), "1 failed suite"),
        (verdict(findings=[finding("coverage-floor")]), "coverage under the floor"),
        (verdict(findings=[finding("never-red")] * 2), "2 never-red errors"),
        (error_verdict(), "no verdict could be reached"),
    ],
)
def test_the_headline_says_why(judged, headline):
    assert ladder.headline(judged) == headline


@pytest.mark.parametrize(
    ("severity", "status", "cell"),
    [
        ("S0", "met", ("met", "met")),
        ("S0", "waived", ("waived", "waived")),
        ("S0", "flaky", ("flaky", "gap")),
        ("S1", "missing", ("missing", "quiet")),
        ("S3", "missing", (ladder.DASH, "blank")),
        ("S3", "skipped", ("skipped", "quiet")),
        ("S3", "failed", ("failed", "gap")),
    ],
)
def test_a_cell_is_as_loud_as_its_need(severity, status, cell):
    result = law(severity=severity, statuses={"L2": status}).evidence[Evidence.L2]
    assert ladder.cell(result) == cell


def test_nearly_all_is_not_shown_as_all():
    """1,999 of 2,000 lines."""
    assert ladder.cells(law(covered=(1999, 2000)))[-1] == ("99.9%", "gap")


def test_rules_that_went_unchecked_for_one_reason_are_said_together():
    rules = [COVERAGE_DROP, EVIDENCE_REMOVED]
    judged = verdict(not_checked=tuple(NotChecked(rule, "no baseline") for rule in rules))
    assert ladder.unchecked(judged) == {"no baseline": rules}


def test_gaps_come_first_then_what_was_touched_then_the_gravest():
    laws = [law("minor", "S2"), law("grave"), law("touched", "S3", touched=True), LACKING]
    assert [it.id for it in ladder.ordered(laws)] == ["LAW-lacking", "touched", "grave", "minor"]


def test_totals_name_only_the_outcomes_that_occurred():
    assert ladder.totals(full_verdict()) == ["12 tests: 11 passed, 1 skipped", "86.9% covered"]


def test_the_project_s_coverage_leads_and_then_the_worst_drop():
    shifts = Shift("up", 1, 2), Shift("same", 5, 5), Shift("down", 9, 3), Shift(None, 50, 51.5)
    assert ladder.changes(verdict(change=Comparison(coverage=shifts))) == [
        "Coverage of the project is up: 50% → 51.5%",
        "Coverage of down is down: 9% → 3%",
        "Coverage of up is up: 1% → 2%",
    ]
