"""A Markdown file as the blocks that cards and catalogs need: headings, lines of text and tables.

Code blocks, comments and front matter are left out, so that an example is never taken for a law.
Where strict Markdown would lose a law that its writer plainly meant, the writer's meaning holds.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from evidence_ladder.manifest.fields import Origin
from evidence_ladder.model.place import Place
from evidence_ladder.model.text import without_colours

_DEPTH_LIMIT = 100
_READ = {"heading_open", "paragraph_open", "table_open", "code_block", "html_block", "hr"}
_UNDERLINE = re.compile(r"=+|-{2,}")
_FRONT_MATTER = re.compile(r"\A---\n(?:\w+:.*\n)(?:[^#\n].*\n|\n){0,100}?---\n")
_TIGHT_HEADING = re.compile(r"^( {0,3}#{1,6})(?:[^\S\n\t ]|(?=LAW|TERM))", re.MULTILINE)
_COMMENT = re.compile(r"`[^`\n]*`|(<!--(?:(?!<!--).)*?-->)", re.DOTALL)
_LINE_START = re.compile(
    r"(?: {0,3}> ?)*(\s*)((?:[-*+]|\d{1,3}[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?|[・•]\s*)?"
)
_LABELLED = re.compile(r"\W{0,4}[\w ]{1,40}\W{0,4}[:：]")
_ROW_OF_A_LAW = re.compile(r"\|(?=.*\b(?:LAW|TERM)\W).*\bS[0-3]\b", re.IGNORECASE)
_DELIMITER_ROW = re.compile(r"(?=.*\|)(?=.*-)[|:\s-]+")
_DECORATION = re.compile(
    r"\[([^\[\]]*)\]\([^()]*\)|\\([!-/:-@\[-`{-~])|\*\*|~~|`"
    r"|</?(?:a|b|br|code|strong|span|h[1-6]|summary|t[dhr])\b[^<>]*>"
)


class Heading(NamedTuple):
    line: int
    text: str
    level: int


class TextLine(NamedTuple):
    """One line of a paragraph or of a list, less its bullet. A blank line has no text."""

    line: int
    text: str
    indent: int = 0
    bulleted: bool = False


class Indented(NamedTuple):
    """An indented code block, which may also be a card's fields, indented too far."""

    lines: list[TextLine]


class TableRow(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    header: TableRow
    rows: list[TableRow]


Block = Heading | TextLine | Indented | Table


def _comment_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Of all HTML only a comment hides its lines: a card may stand right below `<details>`."""
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return is_comment and html_block(state, start, end, silent)


_PARSER = MarkdownIt("commonmark", {"maxNesting": _DEPTH_LIMIT}).enable("table")
_PARSER.disable(["inline", "reference", "lheading"])
_PARSER.block.ruler.at("html_block", _comment_block, {"alt": ["paragraph", "blockquote"]})


def read_blocks(text: str, origin: Origin) -> list[Block]:
    text = without_colours(text)  # as pasted from a terminal
    text = _FRONT_MATTER.sub(lambda front: "\n" * front[0].count("\n"), text)
    text = _TIGHT_HEADING.sub(r"\1 ", text)
    lines = text.split("\n")
    blocks: list[Block] = []
    done = 0  # lines
    for token, following in pairwise([*_PARSER.parse(f"{text}\n"), Token("", "", 0)]):
        start, end = token.map or (0, 0)
        if end <= done:
            continue
        _check_for_hidden_laws(token, origin)
        if token.type not in _READ:
            continue
        if start > done:
            blocks.append(TextLine(start, ""))
        start, done = max(start, done), _end_with_comment(token, lines, origin)
        if token.type == "heading_open":
            title = _uncommented(following.content).partition("<!--")[0]
            blocks.append(Heading(end, title.strip(), len(token.markup)))
        elif token.type == "code_block":
            blocks.append(Indented(_texts(lines, start, end)))
        elif token.type == "table_open" and end - start > 1:
            header, _, *rows = _texts(lines, start, done)
            blocks.append(Table(_row(header), []))
            _append(blocks, rows)
        else:
            _append(blocks, _texts(lines, start, done))
    return blocks


def _end_with_comment(token: Token, lines: Sequence[str], origin: Origin) -> int:
    """Return the line after a block, or after a comment that it opens in the middle of a line."""
    start, end = token.map or (0, 0)
    source = "\n".join(lines[start:end])
    if "<!--" not in source or token.type == "code_block":
        return end
    if "<!--" not in _COMMENT.sub("", source):
        return end
    closing = next((at + 1 for at in range(end, len(lines)) if "-->" in lines[at]), None)
    if closing is None:
        _never_closed("-->", Place(origin.path, start + 1), origin)
    return closing or len(lines)


def _append(blocks: list[Block], texts: Iterable[TextLine]) -> None:
    """Add each line as text, as a row of the table above it, or as the underline of a heading."""
    for text in texts:
        last = blocks[-1] if blocks else None
        above = last if isinstance(last, TextLine) else None
        if table := _table_continued_by(text, blocks):
            table.rows.append(_row(text))
            if above:
                blocks.pop()  # the blank line
        elif above and "|" in above.text and _DELIMITER_ROW.fullmatch(text.text):
            blocks[-1] = Table(_row(above), [])  # though it is in a list, or a column has no dashes
        elif _UNDERLINE.fullmatch(text.text):
            # Strictly, `**Severity**: S0` above `---` is a heading too.
            if above and above.text and not _is_a_field(above):
                blocks[-1] = Heading(above.line, above.text, 1 if "=" in text.text else 2)
            blocks.append(TextLine(text.line, ""))
        else:
            blocks.append(text)


def _table_continued_by(text: TextLine, blocks: list[Block]) -> Table | None:
    """Find the table that a line is a row of. A law's row may come after one blank line."""
    if not blocks or "|" not in text.text:
        return None
    above = blocks[-1]
    is_blank = isinstance(above, TextLine) and not above.text
    if is_blank and len(blocks) > 1 and _ROW_OF_A_LAW.match(text.text):
        above = blocks[-2]
    return above if isinstance(above, Table) else None


def _is_a_field(text: TextLine) -> bool:
    return text.bulleted or bool(_LABELLED.match(text.text))


def _texts(lines: Sequence[str], start: int, end: int) -> list[TextLine]:
    texts = []
    for number, line in enumerate(_uncommented("\n".join(lines[start:end])).split("\n"), start + 1):
        if found := _LINE_START.match(line):
            indent = len(found[1].expandtabs(4))
            texts.append(TextLine(number, line[found.end() :].rstrip(), indent, bool(found[2])))
    return texts


def _row(text: TextLine) -> TableRow:
    cells = [cell.strip() for cell in escapedSplit(text.text.removeprefix("|"))]
    return TableRow(text.line, cells[:-1] if cells[1:] and not cells[-1] else cells)


def _uncommented(text: str) -> str:
    return _COMMENT.sub(lambda found: "\n" * found[1].count("\n") if found[1] else found[0], text)


def _check_for_hidden_laws(token: Token, origin: Origin) -> None:
    start, end = token.map or (0, 0)
    if token.type == "fence" and token.content.count("\n") == end - start - 1:
        _never_closed(token.markup, Place(origin.path, start + 1), origin)
    elif token.level >= _DEPTH_LIMIT - 1:
        origin.errors.add(
            f"Lists or quotes are nested deeper than the limit of {_DEPTH_LIMIT // 2} levels.",
            "Indent these lines less.",
            Place(origin.path, start + 1),
        )


def _never_closed(closer: str, place: Place, origin: Origin) -> None:
    origin.errors.add(
        "This code block or comment is never closed, so any law below it would be missed.",
        f"Close it with {closer}, and indent its lines as far as its first.",
        place,
    )


def plain(text: str) -> str:
    """As a reader sees it: without emphasis, code marks, escapes and the targets of links."""

    def shown(found: re.Match[str]) -> str:
        if found[1]:
            return plain(found[1])
        is_gap = found[0].startswith(("<br", "</t"))
        return found[2] or (" " if is_gap else "")

    return _DECORATION.sub(shown, text).strip()
