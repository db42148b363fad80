"""The changed lines that an author answers for: not those that were as uncovered in the base."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.verdict import Uncovered
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.inherited import in_baseline
from evidence_ladder.rules.measure import measure_code, measured_file

if TYPE_CHECKING:
    from evidence_ladder.model.change import FileChange, Origin


def owed_lines(
    file: "FileChange", lines: Iterable[int], facts: Facts, law: str | None = None
) -> list[int]:
    """Leave out the uncovered lines that were only moved, respelled or reworded.

    The baseline of `law`, if there is one, says which lines and branches were uncovered before.
    """
    record = measured_file(facts.coverage, file.path)
    if record is None or not (file.restated or file.origins):
        return list(lines)
    missed, partial = set(record.missed_lines), set(record.partial_lines)
    listed, known = set(record.listed_lines), _uncovered_in_the_base(law, facts)
    is_no_worse = known is not None and law is not None and _misses_no_more(law, facts)
    owed = []
    for line in lines:
        measured = next((n for n in (line, *file.lines[line]) if n in listed), None)
        origin = file.origins.get(line)
        if measured not in missed and measured not in partial:
            is_excused = False
        elif known is None or origin is None:
            is_excused = line in file.restated
        elif line in file.restated:
            # A condition that moves down a chain is reached by fewer inputs, perhaps by none.
            was_uncovered = _was_uncovered(origin, known, is_a_branch=measured in partial)
            is_excused = was_uncovered or is_no_worse
        else:
            is_old_branch = measured in partial and not origin.gains_a_branch
            is_excused = is_old_branch and _was_uncovered(origin, known, is_a_branch=True)
        if not is_excused:
            owed.append(line)
    return owed


def _uncovered_in_the_base(law: str | None, facts: Facts) -> tuple[Uncovered, ...] | None:
    if not (law and facts.baseline and facts.change) or facts.baseline.commit != facts.change.base:
        return None
    before = in_baseline(law, facts)
    coverage = before.evidence[Evidence.COVERAGE] if before else None
    return coverage.uncovered if coverage and coverage.percent is not None else None


def _misses_no_more(law: str, facts: Facts) -> bool:
    """Return True if no more of a law's lines and branches are uncovered than in the baseline."""
    before = in_baseline(law, facts)
    was = before.evidence[Evidence.COVERAGE].tally if before else None
    now = measure_code(facts.code[law], facts.coverage, facts.manifest.legacy).tally
    return was is not None and now.missed <= was.missed


def _was_uncovered(origin: "Origin", known: Iterable[Uncovered], *, is_a_branch: bool) -> bool:
    for part in known:
        if part.file == origin.path:
            ranges = [part.lines, part.branches] if is_a_branch else [part.lines]
            for span in filter(None, ", ".join(ranges).split(", ")):
                first, _, last = span.partition("-")
                if any(int(first) <= line <= int(last or first) for line in origin.lines):
                    return True
    return False
