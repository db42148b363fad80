"""`coverage-drop` and `evidence-removed`: this verdict against the base's stored one."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import count

from evidence_ladder.languages.kinds import ending
from evidence_ladder.model.change_rules import COVERAGE_DROP, EVIDENCE_REMOVED
from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.findings import Finding, NotChecked
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.laws import ANY_DROP, Evidence, Law
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import Comparison, Decision, LawResult, Shift, Verdict
from evidence_ladder.model.words import code, percent, some
from evidence_ladder.repo import globs
from evidence_ladder.rules.coverage import measure_changed_code, needs_tests, project_coverage
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.ladder import WEAKNESSES
from evidence_ladder.rules.lost_tests import gone_tests, lost_tests
from evidence_ladder.rules.measure import (
    Measure,
    describe_uncovered,
    first_line,
    measure_changes,
    measure_code,
)
from evidence_ladder.rules.weakened_tests import grave_laws, reported_edits
from evidence_ladder.rules.weakening import weakened

_RULES = (COVERAGE_DROP, EVIDENCE_REMOVED)
_Pair = tuple[LawResult, LawResult]  # a law in the baseline, and now


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    if facts.baseline is None:
        return
    pairs = _pairs(facts, ladder.laws)
    laws = {law.id: law for law in facts.manifest.laws}
    grave = grave_laws(facts)
    yield from _branches_switched_off(facts.baseline, pairs, facts)
    for before, now in pairs:
        if not now.carried:
            yield from _law_drop(laws[now.id], before, now, facts)
            yield from _evidence_removed(now, facts, is_grave=now.id in grave)
    yield from _whole_drop(facts.baseline, facts, ladder.missed)


def not_checked(facts: Facts, baseline: Verdict) -> Iterator[NotChecked]:
    if baseline.decision is Decision.ERROR:
        yield from (rule.not_checked("the baseline reached no verdict") for rule in _RULES)
        return
    if baseline.coverage is None or facts.coverage is None:
        lacking = "the baseline has" if facts.coverage else "this run has"
        yield COVERAGE_DROP.not_checked(f"{lacking} no coverage report")
    if doubt := _of_another_commit(facts):
        yield from (rule.not_checked(f"{doubt}; it was used anyway") for rule in _RULES)


def without_blame(findings: Iterable[Finding], facts: Facts) -> Iterator[Finding]:
    """Lower each `coverage-drop` that the change cannot be shown to have caused."""
    change = facts.change
    for finding in findings:
        if finding.rule != COVERAGE_DROP.id or change is None:
            yield finding
        elif not (change.has_code or change.has_tests or change.has_test_config):
            yield replace(
                finding,
                weight=Weight.NOTE,
                message=f"{finding.message} The change edits no code, test or test configuration.",
                next="This change needs no fix. If it recurs, look for coverage that varies by "
                "run.",
            )
        elif (reason := _of_another_commit(facts)) and finding.weight is Weight.ERROR:
            message = f"{finding.message} This change may not be the cause: {reason}."
            yield replace(finding, weight=Weight.WARNING, message=message)
        else:
            yield finding


def with_baseline(
    comparison: Comparison, facts: Facts, results: Mapping[str, LawResult]
) -> Comparison:
    """Add the coverage of the changed lines, and what differs from the baseline."""
    if facts.change and facts.coverage:
        changed = measure_changed_code(facts).tally
        comparison = replace(comparison, lines=changed.lines, lines_covered=changed.lines_covered)
    if facts.baseline is None:
        return comparison
    pairs = _pairs(facts, results)
    return replace(
        comparison,
        laws_gained=tuple(now.id for before, now in pairs if before.gaps and not now.gaps),
        laws_lost=tuple(now.id for before, now in pairs if now.gaps and not before.gaps),
        coverage=tuple(_shifts(facts.baseline, pairs, facts)),
    )


def _shifts(baseline: Verdict, pairs: Iterable[_Pair], facts: Facts) -> Iterator[Shift]:
    """Yield the coverage of the project, and of each law, if it differs from the baseline's."""
    tallies: list[tuple[str | None, Tally | None, Tally | None]]
    tallies = [(None, baseline.coverage, project_coverage(facts)[0])]
    tallies += [(now.id, _tally(before), _tally(now)) for before, now in pairs]
    for law, old, new in tallies:
        if old and new:
            shift = Shift(law, *_percents(old, new))
            if shift.before != shift.after:
                yield shift


def laws_with_other_tests(facts: Facts, results: Mapping[str, LawResult]) -> list[str]:
    """Return the laws that have gained or lost a test since the baseline."""
    pairs = _pairs(facts, results)
    return [
        now.id
        for before, now in pairs
        if len(before.tests) != len(now.tests) or gone_tests(before.tests, now.id, facts)
    ]


def _pairs(facts: Facts, results: Mapping[str, LawResult]) -> list[_Pair]:
    """Pair each law with its result in the baseline, where it may have had another id."""
    known = {law.id.casefold(): law for law in facts.baseline.laws} if facts.baseline else {}
    earlier = earlier_laws(facts.change.base_manifest if facts.change else None, facts.manifest)
    pairs = []
    for law, now in results.items():
        old_id = earlier[law].id if law in earlier else law
        if before := known.get(law.casefold()) or known.get(old_id.casefold()):
            pairs.append((before, now))
    return pairs


def _of_another_commit(facts: Facts) -> str | None:
    base, baseline = facts.change.base if facts.change else None, facts.baseline
    if base is None or baseline is None or baseline.commit == base:
        return None
    origin = f"commit {baseline.commit[:12]}" if baseline.commit else "an unknown commit"
    return f"the baseline is from {origin}, not from the merge base {base[:12]}"


# Coverage


def _tally(law: LawResult) -> Tally | None:
    """None unless all of the law's code was measured."""
    coverage = law.evidence[Evidence.COVERAGE]
    return None if coverage.percent is None else coverage.tally


def _share(tally: Tally) -> Fraction:
    return Fraction(100 * tally.covered, tally.total) if tally.total else Fraction(100)


def _percents(before: Tally, now: Tally) -> tuple[float, float]:
    """Both rounded down to a tenth, or to as many digits as it takes to tell them apart."""
    shares = _share(before), _share(now)
    for digits in count(1):
        old, new = (int(share * 10**digits) / 10**digits for share in shares)
        if old != new or shares[0] == shares[1]:
            break
    return old, new


def _fall(before: Tally, now: Tally, allowed: float) -> str | None:
    """Describe the drop, if it is one. Deleting covered code leaves no more missed, and is none."""
    counted = "lines and branches"
    if not (before.branches and now.branches):  # one of the runs may not have measured them
        before, now, counted = before.without_branches(), now.without_branches(), "lines"
    if allowed == ANY_DROP or not before.total or now.missed <= before.missed:
        return None
    if _share(before) - _share(now) <= Fraction(str(allowed)):
        return None
    old, new = map(percent, _percents(before, now))
    beyond = f", more than the {allowed:g} points allowed" if allowed else ""
    return (
        f"fell from {old} to {new}{beyond}: {counted} missed went from {before.missed:,} to "
        f"{now.missed:,}"
    )


def _law_drop(law: Law, before: LawResult, now: LawResult, facts: Facts) -> Iterator[Finding]:
    old, current = _tally(before), _tally(now)
    if old is None or current is None or (facts.affected and _ran_in_part(now, facts)):
        return
    new = Measure(current, now.evidence[Evidence.COVERAGE].uncovered)
    base_code = facts.change.base_code.get(now.id) if facts.change else None
    if base_code and base_code.files != facts.code[now.id].files:
        # Like is compared with like: the code that the law had then, as it is now.
        new = measure_code(base_code, facts.coverage, facts.manifest.legacy)
    if fall := _fall(old, new.tally, law.bar.allowed_drop):
        known = before.evidence[Evidence.COVERAGE].uncovered
        uncovered = [place for place in new.uncovered if place not in known] or new.uncovered
        yield COVERAGE_DROP.finding(
            f"The coverage of {now.id} {fall}.",
            f"Test {describe_uncovered(uncovered)}.",
            Place(uncovered[0].file, first_line(uncovered[0])),
            now.id,
        )


def _ran_in_part(law: LawResult, facts: Facts) -> bool:
    """Say if tests that did not run may cover its code, which the change leaves as it was."""
    edited = facts.change.edited_laws if facts.change else frozenset()
    return law.id not in edited and law.id not in facts.test_changes.edited


def _whole_drop(baseline: Verdict, facts: Facts, missed: Mapping[str, int]) -> Iterator[Finding]:
    before, (now, _) = baseline.coverage, project_coverage(facts)
    allowed = facts.manifest.allowed_drop
    if not before or not now or not (fall := _fall(before, now, allowed)):
        return
    more = _more_missed(baseline, facts, missed)
    excused = {path: min(more[path], _need_no_test(path, missed, facts)) for path in more}
    more = {path: more[path] - excused[path] for path in more if more[path] > excused[path]}
    if not _fall(before, replace(now, lines=now.lines - sum(excused.values())), allowed):
        return
    action, place = "Test the code that is no longer covered.", Place(facts.manifest.path)
    if worse := sorted(more, key=lambda path: (-more[path], path)):
        files = some([f"{code(path)} ({more[path]:,} more)" for path in worse])
        action, place = f"Test the code that is no longer covered in {files}.", Place(worse[0])
    rule, message = COVERAGE_DROP, f"The project's coverage {fall}."
    if _is_away_from_the_change(more, facts):
        rule = rule.at(Weight.WARNING)
        message += " The change edits none of that code, and no test. Coverage may vary by run."
    yield rule.finding(message, action, place)


def _need_no_test(path: str, missed: Mapping[str, int], facts: Facts) -> int:
    """Count what a file misses that nobody has to test, such as a new stub or a test's own line."""
    if globs.matches_any(facts.manifest.ignore, path) or not needs_tests(path, facts):
        return missed[path]
    file = facts.change.files.get(path) if facts.change else None
    if file is None:
        return 0
    return measure_changes(
        [(file, file.restated - file.origins.keys())], facts.coverage
    ).tally.missed


def _is_away_from_the_change(worse: Collection[str], facts: Facts) -> bool:
    """Return True if the change edits other code than those files, and takes no test away."""
    change, tests = facts.change, facts.test_changes
    if change is None or not (worse and change.has_code) or change.files.keys() & worse:
        return False
    return not (change.deleted or change.has_test_config or tests.all_edited or tests.support)


def _more_missed(baseline: Verdict, facts: Facts, missed: Mapping[str, int]) -> dict[str, int]:
    """Find the files that miss more lines and branches than in the baseline, and how many more."""
    changes = facts.change.files if facts.change else {}
    more = {}
    for path, now in missed.items():
        old_path = changes[path].old_path if path in changes else None
        before = baseline.missed.get(old_path or path, 0)
        if now > before:
            more[path] = now - before
    return more


def _branches_switched_off(
    baseline: Verdict, pairs: list[_Pair], facts: Facts
) -> Iterator[Finding]:
    laws = [now for before, now in pairs if _has_lost_branches(baseline, before, now, facts)]
    if laws and facts.change:
        what = (
            f"stops measuring the branches of {some([law.id for law in laws])}: the baseline's "
            "coverage report has them, and this one has none"
        )
        only = None if laws[1:] else laws[0].id
        if finding := weakened(what, laws[0].place, only, facts.change):
            yield finding


def _has_lost_branches(baseline: Verdict, before: LawResult, now: LawResult, facts: Facts) -> bool:
    old, new, change, coverage = _tally(before), _tally(now), facts.change, facts.coverage
    if not (old and new and change and coverage) or new.branches or not old.branches:
        return False
    endings = set(map(ending, facts.code[now.id].files))
    if any(file.branches for path, file in coverage.files.items() if ending(path) in endings):
        has_same_code = now.id not in change.edited_laws and now.id not in change.base_code
        return has_same_code and not _of_another_commit(facts)
    # No file of its language has one. The change may yet have deleted the only ones there were.
    had_others = baseline.coverage is not None and baseline.coverage.branches > old.branches
    return had_others or new.lines >= old.lines


# Tests


def _evidence_removed(law: LawResult, facts: Facts, *, is_grave: bool) -> Iterator[Finding]:
    places = {test.id: test.place for test in facts.links.by_law[law.id]}
    told = reported_edits(law.id, facts, is_grave=is_grave)
    for name, status in lost_tests(law.id, facts, told):
        state, action = WEAKNESSES[status] if status else ("is gone", EVIDENCE_REMOVED.remedy)
        message = f"{code(name)} tested {law.id} in the baseline, and now it {state}."
        yield EVIDENCE_REMOVED.finding(message, action, places.get(name) or law.place, law.id)
