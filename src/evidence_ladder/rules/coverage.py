"""The floors for coverage: `policy.overall` for the project, `policy.changed` for a change."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from evidence_ladder.languages.kinds import Kind, ending, kind_of
from evidence_ladder.languages.production import is_production
from evidence_ladder.model.change_rules import UNCOVERED_CHANGE
from evidence_ladder.model.coverage import Coverage, Tally
from evidence_ladder.model.findings import Finding, NotChecked
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Rule, Weight
from evidence_ladder.model.words import code, percent, some
from evidence_ladder.repo import globs
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.gaps import why_unmeasured
from evidence_ladder.rules.inherited import inherited
from evidence_ladder.rules.measure import (
    Measure,
    describe_uncovered,
    first_line,
    measure_changes,
    measured_file,
)
from evidence_ladder.rules.owed import owed_lines

if TYPE_CHECKING:
    from evidence_ladder.model.change import Change


COVERAGE_FLOOR = Rule(
    "coverage-floor",
    Weight.ERROR,
    meaning="The whole project's coverage is under `policy.overall`, or was not measured.",
    remedy="Test the files with the most uncovered lines, or delete dead code.",
)


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    if facts.manifest.overall:
        yield from _overall(facts.manifest.overall, facts, ladder.missed)
    if facts.manifest.changed and facts.change:
        yield from _changed(facts.manifest.changed, facts)


def not_checked(facts: Facts) -> Iterator[NotChecked]:
    if facts.manifest.changed and facts.change and facts.coverage:
        unmeasured = measure_changed_code(facts).unmeasured
        if others := set(unmeasured).difference(_should_be_measured(unmeasured, facts)):
            files = some([*map(code, sorted(others))])
            reason = f"`policy.changed` leaves out {files}: no report measures that language"
            yield UNCOVERED_CHANGE.not_checked(reason)


def measure_changed_code(facts: Facts) -> Measure:
    """Return the coverage of every changed line of code, whether a law names it or not."""
    files = facts.change.files.values() if facts.change else ()
    edits = [
        (file, owed_lines(file, file.lines, facts))
        for file in files
        if file.lines and needs_tests(file.path, facts)
        if not globs.matches_any(facts.manifest.ignore, file.path)
    ]
    return measure_changes(edits, facts.coverage)


def needs_tests(path: str, facts: Facts) -> bool:
    """Return False for an example or a script, unless a test runs it."""
    measured = measured_file(facts.coverage, path)
    is_run = measured is not None and kind_of(path) is Kind.CODE and measured.has_run
    return is_production(path) or is_run


def project_coverage(facts: Facts) -> tuple[Tally | None, dict[str, int]]:
    """Return the project's tally, and how many lines and branches each file misses, if any.

    Under `--affected` the reports say little of unchanged files, so the baseline's figures stand
    for those.
    """
    coverage, change, baseline = facts.coverage, facts.change, facts.baseline
    files = coverage.files if coverage else {}
    total = coverage.total if coverage else None
    if facts.affected and change and baseline and baseline.coverage:
        changed = {path: files[path].tally() for path in files.keys() & change.files}
        missed = _missed_after(change, baseline.missed, changed)
        more_missed = sum(missed.values()) - sum(baseline.missed.values())
        added = sum(changed[path].total for path in changed if not change.files[path].old_path)
        return _grown(baseline.coverage, total or Tally(), added, more_missed), missed
    return total, {path: count for path in sorted(files) if (count := files[path].tally().missed)}


def _missed_after(
    change: "Change", before: Mapping[str, int], changed: Mapping[str, Tally]
) -> dict[str, int]:
    replaced = {*change.deleted, *(change.files[path].old_path for path in changed)}
    missed = {path: count for path, count in before.items() if path not in replaced}
    missed |= {path: tally.missed for path, tally in changed.items() if tally.missed}
    return dict(sorted(missed.items()))


def _grown(before: Tally, measured: Tally, added: int, more_missed: int) -> Tally:
    """The baseline does not say how large each file was, so the difference is counted as lines."""
    growth = max(added, more_missed, measured.total - before.total)
    return before.plus(Tally(growth, growth - more_missed))


def _overall(floor: float, facts: Facts, missed: Mapping[str, int]) -> Iterator[Finding]:
    total, _ = project_coverage(facts)
    if total is None or not total.total:
        state = "was not measured"
        _, action = why_unmeasured((), facts._replace(coverage=None))
    else:
        tally = _less_legacy(total, facts.coverage, facts) if facts.coverage else total
        if tally.reaches(floor):
            return
        state = f"is {percent(tally.percent)}"
        action = (
            f"Test the files with the most uncovered lines and branches: {_worst(missed, facts)}."
        )
    message = f"The project's coverage {state}, and `policy.overall` requires {percent(floor)}."
    finding = COVERAGE_FLOOR.finding(message, action, facts.manifest.place("policy"))
    earlier = facts.baseline.findings if facts.baseline else ()
    yield inherited(finding) if any(old.rule == finding.rule for old in earlier) else finding


def _worst(missed: Mapping[str, int], facts: Facts) -> str:
    legacy = {path for path in missed if globs.matches_any(facts.manifest.legacy, path)}
    worst = sorted(missed, key=lambda path: (path in legacy, -missed[path], path))
    return some([f"{code(path)} ({missed[path]:,})" for path in worst])


def _less_legacy(tally: Tally, coverage: Coverage, facts: Facts) -> Tally:
    """Count only the changed lines of legacy files."""
    legacy = {path for path in coverage.files if globs.matches_any(facts.manifest.legacy, path)}
    for path in legacy:
        tally = tally.minus(coverage.files[path].tally())
    files = facts.change.files.values() if facts.change else ()
    changed = [(file, file.lines) for file in files if file.path in legacy]
    return tally.plus(measure_changes(changed, coverage).tally)


def _changed(floor: float, facts: Facts) -> Iterator[Finding]:
    measure = measure_changed_code(facts)
    lines = measure.tally.without_branches()
    if unmeasured := _should_be_measured(measure.unmeasured, facts):
        why, action = why_unmeasured(unmeasured, facts)
        state, place = f"are unmeasured ({why})", Place(unmeasured[0])
        action += " Code that needs no tests goes under `ignore`."
    elif not lines.reaches(floor):
        missed = [replace(file, branches="") for file in measure.uncovered if file.lines]
        state = f"are {percent(lines.percent)} covered ({lines.covered:,} of {lines.total:,})"
        action = f"Test {describe_uncovered(missed)}."
        place = Place(missed[0].file, first_line(missed[0]))
    else:
        return
    message = f"The changed lines {state}, and `policy.changed` requires {percent(floor)}."
    yield UNCOVERED_CHANGE.finding(message, action, place)


def _should_be_measured(unmeasured: tuple[str, ...], facts: Facts) -> tuple[str, ...]:
    """A report leaves out a file that no test loads. It cannot hold one of another language."""
    if facts.coverage is None:
        return unmeasured
    endings = set(map(ending, facts.coverage.files)) if unmeasured else set()
    return tuple(path for path in unmeasured if ending(path) in endings)
