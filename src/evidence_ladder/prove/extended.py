"""Telling that a test only gained lines which cannot make it check less, so that no mutant is run.

This reads lines, and knows only the plainest edits. Any other edit is left to the mutants.
"""

import re
from collections.abc import Collection, Sequence

from evidence_ladder.change.sequences import hunks
from evidence_ladder.languages.source import SourceFile, source_file
from evidence_ladder.prove.hunks import encoded
from evidence_ladder.syntax.words import is_balanced

_CHECK_OR_ROW = re.compile(
    r"(?:self\.)?assert|(?:await )?expect\(|require\.|pytest\.param\(|[(\[{\"'\d].*,$"
)
_ROWS = re.compile(r"""(?:pytest\.param\(|[(\[{"'\d]).*,""", re.DOTALL)
# A skipped test shows in the reports, and is compared for that reason.
_SKIP_MARK = re.compile(r"@(?:pytest\.mark\.skipif|(?:unittest\.)?skip(?:If|Unless))\(.*\)$")
_CLOSES_THE_TEST = re.compile(r"[\s})\];]*")
_REACHES_BACK = re.compile(r"\b(?:function|var|def|class|import|global|nonlocal|defer|finally)\b")
_OPENS_A_TEXT = re.compile(r"\"\"\"|'''|`|/\*|\\$")


def is_only_extended(old_lines: Sequence[str], new_lines: Sequence[str]) -> bool:
    """Return True if the new test is the old with more assertions or rows, or more at its end."""
    old, new = _significant(old_lines), _significant(new_lines)
    for removed, inserted in hunks(old, new):
        if removed:
            return False
        added = new[inserted.start : inserted.stop]
        if not (all(map(_is_check_or_row, added)) or _is_appended(old, removed.start, added)):
            return False
    return True


def without_new_rows(old: SourceFile, new: SourceFile, row_lines: Collection[int]) -> SourceFile:
    """Take out of a file's new version the data that it adds to tables of cases.

    `row_lines` are where its tests' rows start. Any other list may be of values to accept.
    """
    lines = new.text.split("\n")
    for removed, added in reversed(list(hunks(old.code_lines, new.code_lines))):
        rows = None if removed else _as_whole_rows(new.code_lines, added)
        if rows and set(_statement_around(new, rows.start + 1, rows.stop)) & set(row_lines):
            del lines[added.start : added.stop]
    return source_file(new.path, encoded(new.path, "\n".join(lines), new.data))


def _as_whole_rows(lines: Sequence[str], added: range) -> range | None:
    """Slide an insertion over its equal lines, such as `},`, to where it holds whole rows."""
    first, last = added.start, added.stop
    while first and lines[first - 1] == lines[last - 1]:
        first, last = first - 1, last - 1
    while True:
        text = "\n".join(lines[first:last]).strip()
        if _ROWS.fullmatch(text) and is_balanced(text.encode()):
            return range(first, last)
        if last == len(lines) or lines[first] != lines[last]:
            return None
        first, last = first + 1, last + 1


def _statement_around(file: SourceFile, first: int, last: int) -> range:
    tree = file.tree
    blocks = [tree.root, *tree.root.find(file.grammar.kinds.blocks)]
    spans = (tree.lines(node.start, node.end) for block in blocks for node in block.children)
    around = (span for span in spans if span.start < first and last < span.stop)
    return min(around, key=len, default=range(0))


def _significant(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if line.strip() and not _SKIP_MARK.match(line.strip())]


def _is_check_or_row(line: str) -> bool:
    return (
        is_balanced(line.encode())
        and bool(_CHECK_OR_ROW.match(line.strip()))
        and not _OPENS_A_TEXT.search(line)
    )


def _is_appended(old: Sequence[str], at: int, added: Sequence[str]) -> bool:
    """Return True for statements that follow the test's last one, and are not inside it."""
    rest = old[at:]
    if len(rest) > 1 or not all(map(_CLOSES_THE_TEST.fullmatch, rest)):
        return False
    outer = _indent(old[0])
    body = min((_indent(line) for line in old if _indent(line) > outer), default=-1)
    return _indent(added[0]) == body and not any(map(_REACHES_BACK.search, added))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
