"""From the tests and groups that a language finds in a tree, to what the source says of each."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.model.source import Scope, SourceTest, TestSource
from evidence_ladder.syntax.blocks import Block, FileOfTests, Row, note_lines
from evidence_ladder.syntax.nodes import Node, SyntaxTree

_JUST_BEFORE = re.compile(rb"[ \t]*+\n?[ \t]*+(?:(?:await|return) +)?")
_JUST_AFTER = re.compile(rb"[ \t;,]*+")
# What stands above a test that is commented out spoke for that one, and `//!` for its module.
_SPEAKS_FOR_OTHERS = re.compile(
    r"""//!|[/*#\s]++(?:(?:it|test|describe)[\w.]{0,20}[( ]["'`]"""
    r"|func Test|def test|@Test\b|\[test\])"
)
_FENCES = re.compile(r"\*/\Z|\A=begin|^=end\s*\Z", re.MULTILINE)


class Checks(NamedTuple):
    """What the body of a test checks."""

    expects_error: bool = False
    hollow: bool = False
    smoke: bool = False
    error_rows: tuple[bool, ...] = ()  # for each row, whether it expects an error


def describe(
    path: str,
    tree: SyntaxTree,
    found: FileOfTests,
    checks: Callable[[Block], Checks],
) -> tuple[TestSource, list[Block]]:
    """What the file says, and the block of each of its tests."""
    comments = _Comments(tree)
    tests, blocks, heirs = [], [], []
    for block, scopes in _nested(comments, found.blocks, ()):
        if block.bases:
            heirs.append((*scopes, _scope(comments, block)))
        if block.is_test:
            test = _test(tree, comments, block, scopes)
            tests.append(_judged(test, block.rows, checks(block)))
            blocks.append(block)
    end = min([found.header_end, *(block.node.start for block in found.blocks)])
    header = found.doc + comments.header(end, found.blocks)
    source = TestSource(path, tuple(tests), header, found.markers, tuple(heirs), level=found.level)
    return source, blocks


def _test(
    tree: SyntaxTree, comments: "_Comments", block: Block, scopes: tuple[Scope, ...]
) -> SourceTest:
    return SourceTest(
        scopes,
        block.name,
        tree.line((block.label or block.node).start),
        tree.lines(*comments.extent(block)),
        comments.notes(block, block.node.end),
        block.markers,
        block.title,
        disabled=block.disabled,
        collected=block.collected,
        tags=block.tags,
        parameterized=block.parameterized,
        row_name=block.row_name,
        failing_rows=tuple(row.name for row in block.rows if row.disabled and row.name),
        row_skips=tuple(_skip_lines(tree, block)),
    )


def _skip_lines(tree: SyntaxTree, block: Block) -> Iterator[int]:
    """Where a report places the skips of subtests. 0 is for a skip with no place."""
    for skip in block.row_skips:
        if skip != block.node:
            yield tree.line(skip.start)
        elif not block.skips:
            yield from (0, tree.line(skip.start))


def _judged(test: SourceTest, rows: Sequence[Row], checks: Checks) -> SourceTest:
    errors = [row.name for row, error in zip(rows, checks.error_rows, strict=False) if error]
    is_by_row = 0 < len(errors) < len(rows) and None not in errors
    return test._replace(
        expects_error=checks.expects_error,
        hollow=checks.hollow,
        smoke=checks.smoke,
        error_rows=tuple(filter(None, errors)) if is_by_row else None,
    )


def _nested(
    comments: "_Comments", blocks: Iterable[Block], scopes: tuple[Scope, ...]
) -> Iterator[tuple[Block, tuple[Scope, ...]]]:
    for block in blocks:
        yield block, scopes
        if block.inner:
            inner = (
                one._replace(
                    tags=block.tags + one.tags,
                    skips=(*block.skips, *one.skips),
                    disabled=one.disabled or block.disabled,
                    collected=one.collected and block.collected,
                )
                for one in block.inner
            )
            yield from _nested(comments, inner, (*scopes, _scope(comments, block)))


def _scope(comments: "_Comments", block: Block) -> Scope:
    """A comment further in than the first statement is about that statement, not the whole."""
    notes = comments.notes(block, (block.body.first or block.node).start)
    return Scope(block.name, notes, block.markers, block.bases, block.title, block.tags)


class _Comments:
    """A file's comments, each known by its index."""

    def __init__(self, tree: SyntaxTree) -> None:
        self._data = tree.data
        self._nodes = tree.comments
        self._starts = [node.start for node in self._nodes]

    def notes(self, block: Block, end: int) -> tuple[str, ...]:
        """Those above a block, and in it as far as `end`, but for its inner blocks' own."""
        if not self._nodes:
            return block.doc
        start, whole = self.extent(block)
        own = self._between(start, whole if end == block.node.end else end)
        return block.doc + self._words({*self._over(block), *own}, block.inner)

    def header(self, end: int, blocks: Iterable[Block]) -> tuple[str, ...]:
        return self._words(set(self._between(0, end)), blocks)

    def extent(self, block: Block) -> tuple[int, int]:
        """With the comments directly above it, and the one that ends its last line."""
        first = block.attributes or block.node
        above = self._above(first)
        start, end = self._starts[above[0]] if above else first.start, block.node.end
        after = bisect_left(self._starts, end)
        if after < len(self._nodes) and _JUST_AFTER.fullmatch(self._data, end, self._starts[after]):
            end = self._nodes[after].end
        return start, end

    def _over(self, block: Block) -> list[int]:
        return [index for node in block.under for index in self._above(node)]

    def _above(self, node: Node) -> range:
        top = below = bisect_left(self._starts, node.start)
        start = node.start
        while top and _JUST_BEFORE.fullmatch(self._data, self._nodes[top - 1].end, start):
            comment = self._nodes[top - 1]
            if self._ends_a_line_of_code(comment, start) or _SPEAKS_FOR_OTHERS.match(comment.text):
                break
            if comment.parent.end < node.start:  # it ends the indented block before
                break
            top -= 1
            start = self._starts[top]
        return range(top, below)

    def _ends_a_line_of_code(self, comment: Node, following: int) -> bool:
        if self._data.find(b"\n", comment.end, following) < 0:
            return False
        line_start = self._data.rfind(b"\n", 0, comment.start) + 1
        return bool(self._data[line_start : comment.start].strip())

    def _between(self, start: int, end: int) -> range:
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def _words(self, indices: set[int], others: Iterable[Block]) -> tuple[str, ...]:
        for other in others if indices else ():
            indices.difference_update(self._between(*self.extent(other)), self._over(other))
        texts = (_FENCES.sub("", self._nodes[index].text) for index in sorted(indices))
        return tuple(line for text in texts for line in note_lines(text, "/*!#:"))
