"""From the tests and groups that a language finds in a tree, to what the source says of each."""

from collections.abc import Iterable, Iterator

from evidence_ladder.model.source import Scope, SourceTest, TestSource
from evidence_ladder.syntax.blocks import Block, FileOfTests
from evidence_ladder.syntax.nodes import SyntaxTree
from evidence_ladder.testcode.comments import Comments


def describe(path: str, tree: SyntaxTree, found: FileOfTests) -> tuple[TestSource, list[Block]]:
    """Return what a file says, and the block of each of its tests."""
    comments = Comments(tree)
    tests: list[SourceTest] = []
    blocks, heirs = [], []
    for block, scopes in _nested(comments, found.blocks, ()):
        if block.bases:
            heirs.append((*scopes, _scope(comments, block)))
        if block.is_test:
            tests.append(_test(tree, comments, block, scopes, len(tests)))
            blocks.append(block)
    end = min([found.header_end, *(block.node.start for block in found.blocks)])
    header = found.doc + comments.header(end, found.blocks)
    source = TestSource(
        path,
        tuple(tests),
        header,
        found.markers,
        tuple(heirs),
        level=found.level,
        switched_off=frozenset([*found.plain_functions, *comments.commented_out()]),
    )
    return source, blocks


def _test(
    tree: SyntaxTree, comments: Comments, block: Block, scopes: tuple[Scope, ...], number: int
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
        signature=block.signature,
        never_runs=block.never_runs,
        number=number,
        only_heirs_run=block.only_heirs_run,
        is_ignored=block.is_ignored,
        row_skips=tuple(_skip_lines(tree, block)),
    )


def _skip_lines(tree: SyntaxTree, block: Block) -> Iterator[int]:
    """Yield where a report places the skips of subtests. 0 is for a skip with no place."""
    for skip in block.row_skips:
        if skip != block.node:
            yield tree.line(skip.start)
        elif not block.skips:
            yield from (0, tree.line(skip.start))


def _nested(
    comments: Comments, blocks: Iterable[Block], scopes: tuple[Scope, ...]
) -> Iterator[tuple[Block, tuple[Scope, ...]]]:
    for block in blocks:
        yield block, scopes
        if block.inner:
            inner = (
                inner._replace(
                    tags=block.tags + inner.tags,
                    skips=(*block.skips, *inner.skips),
                    disabled=inner.disabled or block.disabled,
                    only_heirs_run=block.only_heirs_run if inner.is_test else inner.only_heirs_run,
                    collected=inner.collected and block.collected,
                )
                for inner in block.inner
            )
            yield from _nested(comments, inner, (*scopes, _scope(comments, block)))


def _scope(comments: Comments, block: Block) -> Scope:
    """A comment further in than the first statement is about that statement, not the whole."""
    notes = comments.notes(block, (block.body.first or block.node).start)
    return Scope(
        block.name, notes, block.markers, block.bases, block.title, block.tags, block.shared_as
    )
