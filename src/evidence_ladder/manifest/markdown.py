"""The little of Markdown that cards and catalogs need: headings, lines of text and tables.

Code blocks, comments and front matter are left out, so that an example is never taken for a law.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.manifest.fields import Origin
from evidence_ladder.model.findings import Place

_FRONT_MATTER = re.compile(r"---\n(?:\w+:.*\n)(?:[^#\n].*\n|\n){0,100}?---\n")
_QUOTE = re.compile(r"(?: {0,3}> ?)*")
_FENCE = re.compile(r"\s*(?:[-*+] +)?(`{3,}(?=[^`]*$)|~{3,})")
_COMMENT = re.compile(r"`[^`]*`|(<!--.*?(?:-->|$))")
_HEADING = re.compile(r"\s{0,3}(#{1,6})(?:\s+|$|(?=LAW-|TERM-))")
_UNDERLINE = re.compile(r" {0,3}(?:(=+)|-{2,})")
_BULLET = re.compile(r"(\s*)((?:[-*+]|\d{1,3}[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?|[・•]\s*)?")
_LABELLED = re.compile(r"\W{0,4}[\w ]{1,40}\W{0,4}[:：]")
_STRAY_ROW = re.compile(r"\s*\|(?=.*\b(?:LAW|TERM)-).*\bS[0-3]\b", re.IGNORECASE)
_DELIMITER_CELL = re.compile(r":?-+:?")
_DECORATION = re.compile(
    r"\[([^\[\]]*)\]\([^()]*\)|\\([!-/:-@\[-`{-~])|\*\*|~~|`|</?(?:a|b|br|code|strong)\b[^<>]*>"
)


class Heading(NamedTuple):
    line: int
    text: str
    level: int


class Text(NamedTuple):
    """One line of a paragraph or of a list, less its bullet. A blank line has no text."""

    line: int
    text: str
    indent: int = 0
    bulleted: bool = False


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    header: Row
    rows: list[Row]


Block = Heading | Text | Table


def read_blocks(text: str, origin: Origin) -> list[Block]:
    blocks: list[Block] = []
    for number, line in _prose(text, origin):
        last = blocks[-1] if blocks else None
        if heading := _HEADING.match(line):
            blocks.append(Heading(number, line[heading.end() :].rstrip("# "), len(heading[1])))
        elif isinstance(last, Table) and "|" in line:
            last.rows.append(Row(number, _cells(line)))
        elif _STRAY_ROW.match(line) and (table := _table_above(blocks)):
            table.rows.append(Row(number, _cells(line)))
        elif isinstance(last, Text) and "|" in last.text and _is_delimiter(line):
            blocks[-1] = Table(Row(last.line, _cells(last.text)), [])
        elif underline := _UNDERLINE.fullmatch(line):
            if isinstance(last, Text) and _may_be_title(last):
                blocks[-1] = Heading(last.line, last.text, 1 if underline[1] else 2)
            blocks.append(Text(number, ""))
        elif start := _BULLET.match(line):
            indent = len(start[1].expandtabs(4))
            blocks.append(Text(number, line[start.end() :], indent, bool(start[2])))
    return blocks


def _table_above(blocks: list[Block]) -> Table | None:
    """Strictly, a blank line ends a table. A law below one must not be lost for that."""
    filled = (one for one in blocks[:-10:-1] if not isinstance(one, Text) or one.text)
    above = next(filled, None)
    return above if isinstance(above, Table) else None


def plain(text: str) -> str:
    """As a reader sees it: without emphasis, code marks, escapes and the targets of links."""

    def shown(found: re.Match[str]) -> str:
        return plain(found[1]) if found[1] else found[2] or " " * found[0].startswith("<br")

    return _DECORATION.sub(shown, text).strip()


def _prose(text: str, origin: Origin) -> Iterator[tuple[int, str]]:
    front = _FRONT_MATTER.match(text)
    skipped = front[0].count("\n") if front else 0
    closer, opened = "", 0
    for number, line in enumerate(text.split("\n")[skipped:], skipped + 1):
        line = _QUOTE.sub("", line, 1).rstrip()
        if closer:
            closer = "" if _closes(line, closer) else closer
        elif fence := _FENCE.match(line):
            closer, opened = fence[1], number
            yield number, ""
        else:
            if "<!--" in line:
                comment = [found for found in _COMMENT.findall(line) if found][-1:]
                if comment and not comment[0].endswith("-->"):
                    closer, opened = "-->", number
                line = _COMMENT.sub(lambda found: "" if found[1] else found[0], line).rstrip()
            yield number, line
    if closer:
        origin.faults.add(
            "This code block or comment is never closed, so any law below it would be missed.",
            f"Close it with {closer}",
            Place(origin.path, opened),
        )


def _closes(line: str, closer: str) -> bool:
    return closer in line if closer == "-->" else closer in line and not line.strip(closer + " \t")


def _may_be_title(text: Text) -> bool:
    """Strictly, `**Severity**: S0` above `---` is a heading too, but its writer meant a rule."""
    return bool(text.text) and not text.bulleted and not _LABELLED.match(text.text)


def _is_delimiter(line: str) -> bool:
    return "|" in line and all(map(_DELIMITER_CELL.fullmatch, _cells(line)))


def _cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.replace("\\|", "|").strip() for cell in cells]
