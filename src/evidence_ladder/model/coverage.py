"""What coverage reports say."""

from typing import NamedTuple


class Tally(NamedTuple):
    lines: int = 0
    lines_covered: int = 0
    branches: int = 0
    branches_covered: int = 0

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
        return Tally(*map(int.__add__, self, other))
