"""`coverage-floor`: the whole project's coverage against `policy.overall`."""

from collections.abc import Iterator

from evidence_ladder.model.coverage import Coverage, Tally
from evidence_ladder.model.findings import Finding, Rule, Weight
from evidence_ladder.model.words import code, percent, some
from evidence_ladder.repo import globs
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.gaps import why_unmeasured
from evidence_ladder.rules.measure import measure_changes

COVERAGE_FLOOR = Rule(
    "coverage-floor",
    Weight.ERROR,
    meaning="The whole project's coverage is under `policy.overall`, or was not measured.",
    remedy="Test the files that miss the most, or delete dead code.",
)


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    floor, coverage, missed = facts.manifest.overall, facts.coverage, ladder.missed
    if not floor:
        return
    if coverage is None or not coverage.total.total:
        state, (_, action) = "was not measured", why_unmeasured((), facts._replace(coverage=None))
    else:
        legacy = {path for path in coverage.files if globs.matches_any(facts.manifest.legacy, path)}
        tally = _asked(coverage, legacy, facts)
        if tally.reaches(floor):
            return
        worst = sorted(missed, key=lambda path: (path in legacy, -missed[path], path))
        state = f"is {percent(tally.percent)}"
        files = some([f"{code(path)} ({missed[path]:,})" for path in worst])
        action = f"Test the files that miss the most lines and branches: {files}."
    message = f"The project's coverage {state}, and `policy.overall` asks for {percent(floor)}."
    yield COVERAGE_FLOOR.finding(message, action, facts.manifest.place("policy"))


def _asked(coverage: Coverage, legacy: set[str], facts: Facts) -> Tally:
    """Of legacy files, only the changed lines."""
    tally = coverage.total
    for path in legacy:
        tally = Tally(*map(int.__sub__, tally, coverage.files[path].tally()))
    changes = facts.change.files.values() if facts.change else ()
    changed = [(change, change.lines) for change in changes if change.path in legacy]
    return tally.plus(measure_changes(changed, coverage).tally)
