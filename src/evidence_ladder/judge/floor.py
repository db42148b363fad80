"""`coverage-floor`: the whole project's coverage against `policy.overall`."""

from collections.abc import Iterator, Mapping

from evidence_ladder.judge.facts import Facts
from evidence_ladder.judge.gaps import why_unmeasured
from evidence_ladder.judge.measure import measure_changes
from evidence_ladder.model import globs
from evidence_ladder.model.coverage import Coverage, Tally
from evidence_ladder.model.rules import Finding, Rule, Weight
from evidence_ladder.model.words import code, percent, some


def coverage_floor(facts: Facts, missed: Mapping[str, int]) -> Iterator[Finding]:
    """`missed` counts the lines and branches of each file that misses any."""
    floor, coverage = facts.manifest.overall, facts.coverage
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
    yield Finding(
        Rule.COVERAGE_FLOOR, Weight.ERROR, message, action, facts.manifest.place("policy")
    )


def _asked(coverage: Coverage, legacy: set[str], facts: Facts) -> Tally:
    """Of legacy files, only the changed lines."""
    tally = coverage.total
    for path in legacy:
        tally = Tally(*map(int.__sub__, tally, coverage.files[path].tally()))
    changes = facts.change.files.values() if facts.change else ()
    changed = [(change, change.lines) for change in changes if change.path in legacy]
    return tally.plus(measure_changes(changed, coverage).tally)
