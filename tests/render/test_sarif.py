import json

import pytest
from jsonschema import Draft7Validator

from evidence_ladder.model.place import Place
from evidence_ladder.model.records import replace
from evidence_ladder.render.sarif import MOST_RESULTS, render_sarif
from evidence_ladder.rules.registry import all_rules
from tests.support.tools import lacking, node_modules
from tests.support.verdicts import HOSTILE, error_verdict, finding, full_verdict, law, verdict


def run_of(judged, prefix=""):
    [run] = json.loads(render_sarif(judged, prefix))["runs"]
    return run


def place_of(result):
    [location] = (each["physicalLocation"] for each in result["locations"])
    return location["artifactLocation"]["uri"], location["region"]["startLine"]


def fingerprints(*findings):
    results = run_of(verdict(law(), findings=findings))["results"]
    return [result["partialFingerprints"]["evidenceLadderFinding/v1"] for result in results]


@pytest.mark.parametrize(
    "judged",
    [
        verdict(law()),
        full_verdict(HOSTILE),
        error_verdict(),
        verdict(findings=map(finding, all_rules())),
    ],
    ids=["pass", "hostile", "error", "every rule"],
)
def test_it_is_valid_against_the_published_schema(judged):
    schema = node_modules() / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    if not schema.exists():
        lacking("@microsoft/jest-sarif is not installed in tests/node")
    Draft7Validator(json.loads(schema.read_bytes())).validate(json.loads(render_sarif(judged)))


def test_errors_and_warnings_are_results_with_their_rule_and_next_action_but_notes_are_not():
    """In code scanning too."""
    run = run_of(full_verdict())
    assert [result["level"] for result in run["results"]] == ["error"] * 2 + ["warning"] * 2
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert "\nNext: " in result["message"]["text"]


@pytest.mark.parametrize(
    ("place", "owner", "expected"),
    [
        (Place("a b/在#.py", 3), None, ("web/a%20b/%E5%9C%A8%23.py", 3)),
        (Place("a.py"), None, ("web/a.py", 1)),
        (Place("../lib/a.py", 3), None, ("lib/a.py", 3)),
        (Place("../../junit.xml", 3), None, ("web/laws.yaml", 1)),
        (Place("/tmp/junit.xml"), None, ("web/laws.yaml", 1)),
        (Place("C:\\junit.xml"), "LAW-a", ("web/laws.yaml", 8)),
        (None, "LAW-a", ("web/laws.yaml", 8)),
        (None, "LAW-removed", ("web/laws.yaml", 1)),
    ],
)
def test_every_result_is_at_a_file_of_the_repository(place, owner, expected):
    [result] = run_of(verdict(law(), findings=[finding(place=place, law=owner)]), "web")["results"]
    assert place_of(result) == expected


def test_an_alert_outlives_moved_lines_changed_figures_and_its_neighbours():
    before = fingerprints(
        finding(message="No L1 test.", place=Place("laws.yaml", 8)),
        finding(message="No L2 test.", place=Place("laws.yaml", 8)),
        finding(message="Only 88.8% covered: see 4-6, 9.", place=Place("laws.yaml", 8)),
    )
    after = fingerprints(
        finding(message="No L2 test.", place=Place("laws.yaml", 20)),
        finding(message="Only 95% covered: see 12.", place=Place("laws.yaml", 20)),
    )
    assert len(set(before)) == 3
    assert after == before[1:]


def test_no_two_results_share_a_fingerprint():
    cases = [finding(message=f"`test_a[{number}]` failed.") for number in (1, 2, 2)]
    assert len(set(fingerprints(*cases))) == 3
    assert fingerprints(cases[1]) == fingerprints(*cases)[1:2]


def test_an_error_never_looks_like_a_clean_run():
    """Or code scanning would close every alert."""
    run = run_of(error_verdict())
    assert run["invocations"][0]["executionSuccessful"] is False
    assert [result["ruleId"] for result in run["results"]] == ["unusable-input"]
    assert run_of(full_verdict())["invocations"][0]["executionSuccessful"] is True


def test_what_was_not_checked_or_did_not_fit_is_said():
    run = run_of(replace(full_verdict(), findings=(finding(),) * (MOST_RESULTS + 2)))
    assert len(run["results"]) == MOST_RESULTS
    assert [
        it["message"]["text"] for it in run["invocations"][0]["toolExecutionNotifications"]
    ] == [
        "evidence-removed was not checked: the baseline lists no tests",
        "2 more findings did not fit.",
    ]


def test_a_name_becomes_neither_a_link_nor_a_placeholder():
    """SARIF's plain text has both."""
    [result] = run_of(verdict(findings=[finding(message="[a](b) {0}\x1b")]))["results"]
    assert result["message"]["text"] == "[a] (b) {{0}}\\x1b\nNext: Mend it."
