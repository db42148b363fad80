"""How much of a law's code, or of a change to it, the tests run."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.coverage import Coverage, FileCoverage, Tally
from evidence_ladder.model.law_code import LawCode, Lines
from evidence_ladder.model.verdict import Uncovered
from evidence_ladder.model.words import code, line_ranges, some
from evidence_ladder.repo import globs

if TYPE_CHECKING:
    from evidence_ladder.model.change import FileChange


class Measure(NamedTuple):
    tally: Tally = Tally()
    uncovered: tuple[Uncovered, ...] = ()
    unmeasured: tuple[str, ...] = ()  # files with something to execute that no report measures
    is_idle: bool = False  # no function ran: the covered lines are those that an import runs

    def reaches(self, threshold: float) -> bool:
        if self.unmeasured or (self.is_idle and threshold):
            return False
        return self.tally.reaches(threshold)


def measure_code(law: LawCode, coverage: Coverage | None, legacy: Sequence[str]) -> Measure:
    asked = {
        path: lines for path, lines in law.files.items() if not globs.matches_any(legacy, path)
    }
    measure = _measure([(p, lines) for p, lines in asked.items() if p not in law.inert], coverage)
    if measure.tally.total or measure.unmeasured:
        return measure._replace(is_idle=law.is_idle and bool(measure.uncovered))
    # There is code, and every line of it is excluded from the reports.
    return Measure(unmeasured=tuple(path for path in asked if path not in law.inert))


def measure_changes(
    changes: "Iterable[tuple[FileChange, Iterable[int]]]", coverage: Coverage | None
) -> Measure:
    """Measure changed lines. Each change comes with those of its lines that are asked about."""
    return _measure(
        [
            (change.path, _statements(change, lines, measured_file(coverage, change.path)))
            for change, lines in changes
            if change.executable
        ],
        coverage,
        by_line=True,
    )


def measured_file(coverage: Coverage | None, path: str) -> FileCoverage | None:
    """The file's record, unless it could be of another file, or of another version of this one."""
    if coverage is None or path in coverage.ambiguous or path in coverage.misfits:
        return None
    return coverage.files.get(path)


def describe_uncovered(uncovered: Sequence[Uncovered]) -> str:
    """`a.py` lines 4-6, 9 and the branch at line 12"""
    parts = []
    for part in uncovered:
        missed = [_lines(part.lines)] if part.lines else []
        if part.branches:
            missed.append(f"the untaken branch at {_lines(part.branches)}")
        parts.append(f"{code(part.file)} {' and '.join(missed)}")
    return "; ".join(parts[:3]) + (f"; and {len(parts) - 3:,} more files" if parts[3:] else "")


def first_line(uncovered: Uncovered) -> int | None:
    ranges = uncovered.lines or uncovered.branches
    return int(ranges.split(",")[0].split("-")[0]) if ranges else None


def _lines(ranges: str) -> str:
    return f"line {ranges}" if ranges.isdigit() else f"lines {some(ranges.split(', '), 12)}"


def _measure(
    parts: Iterable[tuple[str, Lines]], coverage: Coverage | None, *, by_line: bool = False
) -> Measure:
    total, uncovered, unmeasured = Tally(), [], []
    for path, lines in parts:
        file = measured_file(coverage, path)
        if file is None:
            unmeasured.append(path)
            continue
        if by_line:
            file = file.by_line()
        tally = file.tally(lines)
        total = total.plus(tally)
        if tally.missed:
            missed, partial = _among(file.missed_lines, lines), _among(file.partial_lines, lines)
            uncovered.append(Uncovered(path, line_ranges(missed), line_ranges(partial)))
    return Measure(total, tuple(uncovered), tuple(unmeasured))


def _among(numbers: Iterable[int], lines: Lines) -> Iterable[int]:
    return numbers if lines is None else lines.intersection(numbers)


def _statements(change: "FileChange", lines: Iterable[int], file: FileCoverage | None) -> Lines:
    """Return the measured line that each changed line belongs to."""
    if file is None:
        return None
    measured = {*file.run_lines, *file.missed_lines}
    owners = (next(filter(measured.__contains__, (n, *change.lines[n])), None) for n in lines)
    return frozenset(filter(None, owners))
