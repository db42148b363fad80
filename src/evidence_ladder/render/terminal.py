"""Text for a terminal or a CI log: colour where it is wanted, and users' text made inert."""

import os
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, TextIO

from evidence_ladder.model.rule import Weight

if TYPE_CHECKING:
    from evidence_ladder.model.findings import Finding


# Control characters, line separators, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
ERASE_LINE = "\r\x1b[K"


class Colour(StrEnum):
    BOLD = "1"
    DIM = "2"
    RED = "1;31"
    GREEN = "32"
    YELLOW = "33"


WEIGHT_COLOURS = {Weight.ERROR: Colour.RED, Weight.WARNING: Colour.YELLOW, Weight.NOTE: Colour.DIM}


def printable(text: str) -> str:
    """Return one line, with what a terminal would obey spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def inert(text: str) -> str:
    """Return one line that neither a terminal nor a CI runner takes for a command.

    GitHub's runner obeys `::` after any indent at the start of a line, and `##[` anywhere in it.
    """
    line = printable(text).replace("##[", "## [")
    return line.replace("::", ": :", 1) if line.lstrip().startswith("::") else line


class Terminal(NamedTuple):
    """How to write for one stream. The default suits a file."""

    colour: bool = False
    width: int | None = None  # None: lines are never wrapped, so that logs can be searched

    @classmethod
    def of(cls, stream: TextIO | None) -> "Terminal":
        if stream is None or not stream.isatty():
            return cls()
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(colour, os.get_terminal_size(stream.fileno()).columns or None)

    def paint(self, text: str, colour: Colour | None) -> str:
        """`text` must be inert already."""
        return f"\x1b[{colour}m{text}\x1b[0m" if self.colour and colour and text else text

    def paragraph(self, text: str, first: str = "", rest: str | None = None) -> list[str]:
        """Users' text as inert lines. `first` starts the first line, and `rest` the others."""
        rest = " " * len(first) if rest is None else rest
        lines = [printable(text)]
        if self.width and len(first) + len(lines[0]) > self.width:
            import textwrap

            room = max(self.width - max(len(first), len(rest)), 30)
            lines = textwrap.wrap(lines[0], room, break_long_words=False, break_on_hyphens=False)
        return [inert((rest if index else first) + line) for index, line in enumerate(lines)]

    def findings(self, findings: Iterable["Finding"]) -> list[str]:
        """Return each as a heading, the reason and the next action, with a blank line after it."""
        lines = []
        for finding in findings:
            where = inert(f"  {finding.place}") if finding.place else ""
            weight = self.paint(finding.weight, WEIGHT_COLOURS[finding.weight])
            lines.append(f"{weight} {self.paint(f'[{finding.rule}]{where}', Colour.DIM)}")
            lines += self.paragraph(finding.message, "  ")
            if finding.detail:
                lines += [inert(f"    | {line}") for line in finding.detail.split("\n")]
            lines += [*self.paragraph(finding.next, "  Next: "), ""]
        return lines

    def table(self, rows: list[list[tuple[str, Colour | None]]]) -> list[str]:
        """Left-aligned columns of users' text, each cell with its colour."""
        cells = [[(inert(text), colour) for text, colour in row] for row in rows]
        columns = zip(*cells, strict=True)
        widths = [max(_columns(text) for text, _ in column) for column in columns]
        return [
            "  ".join(
                self.paint(text, colour) + " " * (width - _columns(text))
                for (text, colour), width in zip(row, widths, strict=True)
            ).rstrip()
            for row in cells
        ]


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(2 if east_asian_width(char) in "WF" else not combining(char) for char in text)
