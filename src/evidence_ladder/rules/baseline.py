"""`coverage-drop` and `evidence-removed`: this verdict against the base's stored one."""

from collections import Counter
from collections.abc import Iterator, Mapping

from evidence_ladder.linking.addresses import bare_name
from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.findings import Finding, NotChecked, Place, Rule, Weight
from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.verdict import (
    Comparison,
    Decision,
    LawResult,
    Shift,
    Status,
    Verdict,
)
from evidence_ladder.model.words import code, percent, some
from evidence_ladder.repo import globs
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.gaps import WEAKNESSES
from evidence_ladder.rules.measure import Measure, describe_uncovered, first_line, measure_code

COVERAGE_DROP = Rule(
    "coverage-drop",
    Weight.ERROR,
    meaning="Coverage of a law, or of the whole, is lower than in the baseline, and more is "
    "missed.",
    remedy="Test what is newly uncovered, or restore the tests that covered it.",
    details="Deleting covered code is no drop. A law whose `files` changed is not compared.",
    noun=("coverage drop", "coverage drops"),
)

EVIDENCE_REMOVED = Rule(
    "evidence-removed",
    Weight.WARNING,
    meaning="A test that held a law in the baseline is gone, or no longer runs.",
    remedy="Restore the test, or tell the reviewer what replaces it.",
    details="A test that moved to another file or class is not gone.",
)


_RULES = (COVERAGE_DROP, EVIDENCE_REMOVED)
_Pair = tuple[LawResult, LawResult]  # a law in the baseline, and now


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    if facts.baseline is None:
        return
    for before, now in _pairs(facts.baseline, ladder.laws):
        yield from _law_drop(before, now, facts)
        yield from _evidence_removed(before, now, facts)
    yield from _whole_drop(facts.baseline, facts, ladder.missed)


def not_checked(facts: Facts) -> Iterator[NotChecked]:
    baseline = facts.baseline
    if baseline is None or baseline.decision is Decision.ERROR:
        reason = "no baseline" if baseline is None else "the baseline reached no verdict"
        yield from (rule.not_checked(reason) for rule in _RULES)
        return
    if baseline.coverage is None or facts.coverage is None:
        lacking = "the baseline has" if facts.coverage else "this run has"
        yield COVERAGE_DROP.not_checked(f"{lacking} no coverage report")
    base = facts.change.base if facts.change else None
    if base and baseline.commit != base:
        origin = f"commit {baseline.commit[:12]}" if baseline.commit else "an unknown commit"
        reason = f"the baseline is from {origin}, not from the merge base {base[:12]}"
        yield from (rule.not_checked(f"{reason}; it was compared all the same") for rule in _RULES)


def with_baseline(
    comparison: Comparison, facts: Facts, results: Mapping[str, LawResult]
) -> Comparison:
    baseline = facts.baseline
    if baseline is None:
        return comparison
    pairs = _pairs(baseline, results)
    figures = [(now.id, _percent(before), _percent(now)) for before, now in pairs]
    shifts = [Shift(law, a, b) for law, a, b in figures if a is not None and b is not None]
    if baseline.coverage and facts.coverage:
        shifts.insert(0, Shift(None, baseline.coverage.percent, facts.coverage.total.percent))
    return comparison._replace(
        laws_gained=tuple(now.id for before, now in pairs if before.gaps and not now.gaps),
        laws_lost=tuple(now.id for before, now in pairs if now.gaps and not before.gaps),
        coverage=tuple(shift for shift in shifts if shift.before != shift.after),
    )


def with_other_tests(baseline: Verdict, results: Mapping[str, LawResult]) -> list[str]:
    """The laws that have gained or lost a test."""
    pairs = _pairs(baseline, results)
    return [now.id for before, now in pairs if before.tests.keys() != now.tests.keys()]


def _pairs(baseline: Verdict, results: Mapping[str, LawResult]) -> list[_Pair]:
    earlier = {law.id.casefold(): law for law in baseline.laws}
    return [
        (earlier[law.casefold()], now) for law, now in results.items() if law.casefold() in earlier
    ]


def _percent(law: LawResult) -> float | None:
    return law.evidence[Evidence.COVERAGE].percent


def _dropped(before: Tally, now: Tally) -> bool:
    """Deleting covered code lowers the share too, but leaves no more missed."""
    return now.missed > before.missed and now.covered * before.total < before.covered * now.total


def _fall(before: Tally, now: Tally) -> str:
    return (
        f"fell from {percent(before.percent)} to {percent(now.percent)}: lines and branches "
        f"missed went from {before.missed:,} to {now.missed:,}"
    )


def _law_drop(before: LawResult, now: LawResult, facts: Facts) -> Iterator[Finding]:
    old, current = before.evidence[Evidence.COVERAGE], now.evidence[Evidence.COVERAGE]
    if _percent(before) is None or _percent(now) is None or not old.tally or not current.tally:
        return
    new = Measure(current.tally, current.uncovered)
    base_code = facts.change.base_code.get(now.id) if facts.change else None
    if base_code and base_code.files != facts.code[now.id].files:
        # Like is compared with like: the code that the law had then, as it is now.
        new = measure_code(base_code, facts.coverage, facts.manifest.legacy)
    if _dropped(old.tally, new.tally):
        uncovered = [one for one in new.uncovered if one not in old.uncovered] or new.uncovered
        yield COVERAGE_DROP.finding(
            f"The coverage of {now.id} {_fall(old.tally, new.tally)}.",
            f"Test {describe_uncovered(uncovered)}.",
            Place(uncovered[0].file, first_line(uncovered[0])),
            now.id,
        )


def _whole_drop(baseline: Verdict, facts: Facts, missed: Mapping[str, int]) -> Iterator[Finding]:
    before, now = baseline.coverage, facts.coverage.total if facts.coverage else None
    if not before or not now or not _dropped(before, now):
        return
    changes = facts.change.files if facts.change else {}
    earlier = {path: change.old_path or path for path, change in changes.items()}
    more = {path: n - baseline.missed.get(earlier.get(path, path), 0) for path, n in missed.items()}
    ignored = [path for path in more if globs.matches_any(facts.manifest.ignore, path)]
    if now.missed - sum(max(more.pop(path), 0) for path in ignored) <= before.missed:
        return
    worse = sorted((path for path in more if more[path] > 0), key=lambda path: (-more[path], path))
    files = some([f"{code(path)} ({more[path]:,} more)" for path in worse])
    yield COVERAGE_DROP.finding(
        f"The project's coverage {_fall(before, now)}.",
        f"Test what is newly missed{' in ' if files else ''}{files}.",
        Place(worse[0] if worse else facts.manifest.path),
    )


def _evidence_removed(before: LawResult, now: LawResult, facts: Facts) -> Iterator[Finding]:
    held = [name for name, status in before.tests.items() if status is Status.MET]
    lost = [name for name in held if now.tests.get(name) not in (Status.MET, Status.FAILED)]
    if not lost:
        return
    new = (name for name, status in now.tests.items() if status is Status.MET)
    arrivals = Counter(_own_name(name) for name in new if name not in before.tests)
    places = {test.id: test.place for test in facts.links.by_law[now.id]}
    for name in lost:
        if name not in now.tests and arrivals[_own_name(name)]:
            arrivals[_own_name(name)] -= 1  # it has only moved
            continue
        state, action = "is gone", "Restore the test, or tell the reviewer what replaces it."
        if name in now.tests:
            state, action = WEAKNESSES[now.tests[name]]
        message = f"{code(name)} held {now.id} in the baseline, and now it {state}."
        place = places.get(name) or now.place
        yield EVIDENCE_REMOVED.finding(message, action, place, now.id)


def _own_name(test_id: str) -> str:
    return bare_name(test_id.partition("::")[2] or test_id)
