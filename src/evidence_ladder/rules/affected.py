"""`--affected`: a law whose tests did not need to run keeps the baseline's evidence."""

from collections.abc import Iterable

from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Evidence, Law, Level
from evidence_ladder.model.links import LevelFrom, Link, LinkedTest, Status
from evidence_ladder.model.verdict import Decision, LawResult
from evidence_ladder.rules.changes import touches
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.inherited import in_baseline
from evidence_ladder.rules.measure import Measure


def with_carried_evidence(facts: Facts) -> tuple[Facts, dict[str, Measure]]:
    """Under `--affected`, give the baseline's tests to each untouched law of which none ran.

    Also returns the baseline's coverage of those laws. They are then judged as any other, so
    that today's policy and waivers apply.
    """
    _require_baseline_of_the_base(facts)
    carried = {
        law.id: before
        for law in facts.manifest.laws
        if (before := in_baseline(law.id, facts)) and _is_unaffected(law, facts)
    }
    links = facts.links
    tests = {law: _tests_of(before, links.by_law[law]) for law, before in carried.items()}
    # A selector of tests that did not run matches nothing, unless their sources can be read.
    idle = {selector for law in facts.manifest.laws if law.id in carried for selector in law.tests}
    idle.update(facts.manifest.levels)
    stale = {
        selector: hint for selector, hint in links.stale_selectors.items() if selector not in idle
    }
    links = links._replace(by_law={**links.by_law, **tests}, stale_selectors=stale)
    measures = {law: _measure_of(result, facts.code[law]) for law, result in carried.items()}
    return facts._replace(links=links), measures


def _require_baseline_of_the_base(facts: Facts) -> None:
    base, baseline = facts.change.base if facts.change else None, facts.baseline
    if base is None:
        cause = "there is no base"
    elif baseline is None:
        cause = "there is no baseline"
    elif baseline.decision is Decision.ERROR:
        cause = "the baseline reached no verdict"
    elif baseline.commit != base:
        cause = f"the baseline is of {(baseline.commit or 'no commit')[:12]}, not of {base[:12]}"
    else:
        return
    raise UnusableInput(
        f"`--affected` needs a baseline from exactly the base commit, but {cause}.",
        "Give `--base` and the `--baseline` of that commit, or run all the tests and leave "
        "`--affected` out.",
    )


def _is_unaffected(law: Law, facts: Facts) -> bool:
    change = facts.change
    if change is None or touches(law, facts, change) or law.id in facts.test_changes.edited:
        return False
    earlier = change.base_manifest.laws if change.base_manifest else ()
    return any(_entry(old) == _entry(law) for old in earlier if old.id == law.id) and all(
        test.status is Status.NOT_RUN for test in facts.links.by_law[law.id]
    )


def _entry(law: Law) -> tuple[object, ...]:
    """Return what says which code and tests are the law's, wherever in the manifest it stands."""
    selectors = [
        (selector.text, selector.folder, selector.level, selector.violation)
        for selector in law.tests
    ]
    return [str(pattern) for pattern in law.files], selectors


def _tests_of(before: LawResult, unrun: Iterable[LinkedTest]) -> list[LinkedTest]:
    places = {test.id: test.place for test in unrun}
    levels = {test: level for level in Level for test in before.evidence[Evidence(level)].tests}
    violations = set(before.evidence[Evidence.VIOLATION].tests)
    return [
        LinkedTest(
            test,
            *test.partition("::")[::2],
            status=status,
            link=Link.NAME,
            level=levels.get(test, Level.L1),
            level_from=LevelFrom.DEFAULT,
            violation=test in violations,
            place=places.get(test),
        )
        for test, status in sorted(before.tests.items())
    ]


def _measure_of(before: LawResult, code: LawCode) -> Measure:
    coverage = before.evidence[Evidence.COVERAGE]
    tally = coverage.tally or Tally()
    # A waiver hides why it was needed. If the figure is high enough, a part was not measured.
    is_partial = coverage.status is Status.UNMEASURED or (
        coverage.status is Status.WAIVED and tally.reaches(coverage.threshold or 0)
    )
    return Measure(tally, coverage.uncovered, tuple(code.files) if is_partial else ())
