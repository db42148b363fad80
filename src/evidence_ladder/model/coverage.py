"""What coverage reports say."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from evidence_ladder.model.records import Count, Record


class Tally(Record, frozen=True):
    lines: Count = 0
    lines_covered: Count = 0
    branches: Count = 0
    branches_covered: Count = 0

    @property
    def total(self) -> int:
        return self.lines + self.branches

    @property
    def covered(self) -> int:
        return self.lines_covered + self.branches_covered

    @property
    def missed(self) -> int:
        return self.total - self.covered

    @property
    def percent(self) -> float:
        """Rounded down to a tenth, so it is 100 only when nothing is missed."""
        return self.covered * 1000 // self.total / 10 if self.total else 100.0

    def reaches(self, threshold: float) -> bool:
        """Compared in whole numbers: 0.29 * 100 is not 29 in floating point."""
        return self.covered * 100 * 10**9 >= round(threshold * 10**9) * self.total

    def plus(self, other: "Tally") -> "Tally":
        return Tally(
            self.lines + other.lines,
            self.lines_covered + other.lines_covered,
            self.branches + other.branches,
            self.branches_covered + other.branches_covered,
        )

    def minus(self, other: "Tally") -> "Tally":
        return Tally(
            self.lines - other.lines,
            self.lines_covered - other.lines_covered,
            self.branches - other.branches,
            self.branches_covered - other.branches_covered,
        )

    def without_branches(self) -> "Tally":
        return Tally(self.lines, self.lines_covered)


class Format(StrEnum):
    COBERTURA = "cobertura"
    LCOV = "lcov"
    JACOCO = "jacoco"
    CLOVER = "clover"
    GO = "go"
    ISTANBUL = "istanbul"
    COVERAGE_JSON = "coverage.py-json"
    COVERAGE_DATA = "coverage.py-data"
    SIMPLECOV = "simplecov"


class BranchNaming(StrEnum):
    """How a report names the branches of a line. Names compare only within one naming."""

    NONE = "none"
    LCOV = "lcov"
    ISTANBUL = "istanbul"
    SIMPLECOV = "simplecov"
    MISSED_TARGET = "missed-target"  # coverage.py: only those not taken, by where they lead


class Branches(NamedTuple):
    """The branches of one line."""

    line: int
    total: int
    taken: int
    naming: BranchNaming = BranchNaming.NONE
    taken_names: tuple[str, ...] = ()
    missed_names: tuple[str, ...] = ()


class StatementBlock(NamedTuple):
    """Statements that run together, which is what Go measures in place of lines."""

    first_line: int
    first_column: int
    last_line: int
    last_column: int
    statements: int
    ran: bool


class FileCoverage(NamedTuple):
    """Lines and branches, or else blocks. Each is sorted, and holds nothing twice."""

    lines: Sequence[int] = ()
    missed: Sequence[int] = ()
    branches: Sequence[Branches] = ()
    blocks: Sequence[StatementBlock] = ()
    # The lines on which functions start, if the report lists them. No line is in both.
    called: Sequence[int] = ()
    uncalled: Sequence[int] = ()

    def tally(self, within: Collection[int] | None = None) -> Tally:
        """Of the whole file, or of some lines. A block counts if it touches one of them."""
        lines, missed, branches, blocks, _, _ = self if within is None else self._part(within)
        return Tally(
            len(lines) + sum([block.statements for block in blocks]),
            len(lines) - len(missed) + sum([block.statements for block in blocks if block.ran]),
            sum([line.total for line in branches]),
            sum([line.taken for line in branches]),
        )

    def without(self, unwanted: Collection[int]) -> "FileCoverage":
        return self._part({line for line in self.listed_lines if line not in unwanted})

    def by_line(self) -> "FileCoverage":
        """Turn Go's blocks into lines, for counting changed lines.

        In `if n > 0 {` the condition may run while the block that starts there does not. That is
        a covered line with a branch not taken.
        """
        if not self.blocks:
            return self
        missed = set(self.missed_lines)
        for block in self.blocks:
            if not block.ran and block.first_line == block.last_line:
                missed.add(block.first_line)
        branches = [Branches(line, 2, 1) for line in self.partial_lines if line not in missed]
        return FileCoverage(self.listed_lines, sorted(missed), branches)

    @property
    def is_empty(self) -> bool:
        return not (self.lines or self.branches or self.blocks)

    @property
    def has_run(self) -> bool:
        """Whether any line ran."""
        return len(self.lines) > len(self.missed) or any(block.ran for block in self.blocks)

    @property
    def listed_lines(self) -> Sequence[int]:
        """Those that it says anything of."""
        return sorted(self._spanned(True) | self._spanned(False)) if self.blocks else self.lines

    @property
    def run_lines(self) -> list[int]:
        """Those that ran, wholly or in part."""
        return sorted(set(self.lines).difference(self.missed) | self._spanned(ran=True))

    @property
    def missed_lines(self) -> list[int]:
        """Those of which nothing ran."""
        return sorted({*self.missed, *self._spanned(ran=False) - self._spanned(ran=True)})

    @property
    def partial_lines(self) -> list[int]:
        """Those that are not missed, but have a branch or a block that is."""
        untaken = {line.line for line in self.branches if line.taken < line.total}
        return sorted((untaken | self._spanned(ran=False)).difference(self.missed_lines))

    def _spanned(self, ran: bool) -> set[int]:
        lines: set[int] = set()
        reached = 0
        for block in self.blocks:
            if block.ran == ran:
                lines.update(range(max(block.first_line, reached), block.last_line + 1))
                reached = max(reached, block.last_line)
        return lines

    def _part(self, within: Collection[int]) -> "FileCoverage":
        wanted = within if isinstance(within, range | set | frozenset) else set(within)
        ordered = sorted(wanted) if self.blocks else []
        return FileCoverage(
            [line for line in self.lines if line in wanted],
            [line for line in self.missed if line in wanted],
            [line for line in self.branches if line.line in wanted],
            [
                block
                for block in self.blocks
                if bisect_left(ordered, block.first_line) < bisect_right(ordered, block.last_line)
            ],
        )


class CoverageReport(NamedTuple):
    """One report as written: its paths are not mapped, and a file may have several records."""

    path: str
    format: Format
    records: Sequence[tuple[str, FileCoverage]]
    sources: tuple[str, ...] = ()  # folders that the paths may be relative to
    modules: Sequence[str] = ()  # of each record, where the report names the build's modules


class Coverage(NamedTuple):
    """The union of all reports."""

    files: Mapping[str, FileCoverage]  # by the repository's path
    ambiguous: Mapping[str, str]  # each file that a written path could be, to that path
    total: Tally  # files that are not the repository's count too
    # Files whose records are of other code, and so measure nothing; each with what shows it.
    misfits: Mapping[str, str] = {}
