"""A measurement beside its yardstick, as a row of a Markdown table."""

from typing import NamedTuple

HEAD = "| Measure | Ours | Yardstick | Ratio | Target |\n|---|---|---|---|---|"


class Figure(NamedTuple):
    name: str
    ours: float
    yardstick: float
    target: float | None  # the most that the ratio may be
    unit: str = "s"

    @property
    def is_missed(self) -> bool:
        return self.target is not None and self.ours > self.target * self.yardstick

    def __str__(self) -> str:
        digits = ".3g" if self.unit == "s" else ",.0f"
        values = (f"{value:{digits}} {self.unit}" for value in (self.ours, self.yardstick))
        target = f"{self.target:g}×" + ", **missed**" * self.is_missed if self.target else "none"
        return (
            f"| {' | '.join([self.name, *values])} | {self.ours / self.yardstick:.2f}× | {target} |"
        )
