"""From the tests and groups that a language's reader found in a tree, to what the source says."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.languages.text import note_lines
from evidence_ladder.languages.tree import ABSENT, COMMENTS, Node, Tree
from evidence_ladder.model.source import Scope, SourceTest, TestSource

_JUST_BEFORE = re.compile(rb"[ \t]*+\n?[ \t]*+(?:(?:await|return) +)?")
# What stands above a test that is commented out spoke for that one.
_DEAD_TEST = re.compile(r"""[/*\s]++(?:(?:it|test|describe)[\w.]{0,20}\(["'`]|func Test|@Test\b)""")
_JUST_AFTER = re.compile(rb"[ \t;,]*+")


class Checks(NamedTuple):
    """What the body of a test checks."""

    expects_error: bool = False
    hollow: bool = False


class Block(NamedTuple):
    """A test, a group of tests, or both."""

    node: Node
    name: str
    body: Node
    checks: Checks | None = None  # None for a group that is no test itself
    inner: Sequence["Block"] = ()
    under: Node = ABSENT  # the comment above this speaks for it too: its loop, its suite's type
    label: Node = ABSENT  # its name, where annotations come before that
    title: str | None = None
    bases: tuple[str, ...] = ()
    disabled: bool = False
    collected: bool = True


def own_nodes(body: Node, kinds: Container[str], subtests: Iterable[Block]) -> list[Node]:
    """The nodes of those kinds, which take in calls, in a test's body but outside its subtests."""
    theirs = {(subtest.node.start, subtest.node.end) for subtest in subtests}

    def is_subtest(node: Node) -> bool:
        return (node.start, node.end) in theirs

    return [node for node in body.find(kinds, stop=is_subtest) if not is_subtest(node)]


def weigh(body: Node, subtests: Iterable[Block], expects_error: bool, acts: bool) -> Checks:
    """A parent that only starts hollow subtests is hollow. A body that is elsewhere never is."""
    subtests_are_hollow = all(subtest.checks and subtest.checks.hollow for subtest in subtests)
    return Checks(expects_error, hollow=bool(body) and not acts and subtests_are_hollow)


def describe(
    path: str, tree: Tree, blocks: Sequence[Block], preamble: Container[str]
) -> TestSource:
    """`preamble` has the kinds of statement that the file's header may stand among."""
    comments = _Comments(tree)
    tests, heirs = [], []
    for block, scopes in _nested(comments, blocks, ()):
        if block.bases:
            heirs.append((*scopes, _scope(comments, block)))
        if block.checks is not None:
            tests.append(
                SourceTest(
                    scopes,
                    block.name,
                    tree.line((block.label or block.node).start),
                    tree.lines(*comments.extent(block.node)),
                    comments.notes(block, block.node.end),
                    title=block.title,
                    expects_error=block.checks.expects_error,
                    hollow=block.checks.hollow,
                    disabled=block.disabled,
                    collected=block.collected,
                )
            )
    starts = [node.start for node in tree.root.children if node.kind not in preamble]
    starts += (block.node.start for block in blocks)
    header = comments.header(min(starts, default=len(tree.data)), blocks)
    return TestSource(path, tuple(tests), header, classes=tuple(heirs))


def _nested(
    comments: "_Comments", blocks: Iterable[Block], scopes: tuple[Scope, ...]
) -> Iterator[tuple[Block, tuple[Scope, ...]]]:
    for block in blocks:
        yield block, scopes
        if block.inner:
            inner = (
                one._replace(
                    disabled=one.disabled or block.disabled,
                    collected=one.collected and block.collected,
                )
                for one in block.inner
            )
            yield from _nested(comments, inner, (*scopes, _scope(comments, block)))


def _scope(comments: "_Comments", block: Block) -> Scope:
    """A comment further in than the first statement is about that statement, not the whole."""
    head_end = (block.body.first or block.node).start
    return Scope(block.name, comments.notes(block, head_end), bases=block.bases, title=block.title)


class _Comments:
    """A file's comments, each known by its index."""

    def __init__(self, tree: Tree) -> None:
        self._data = tree.data
        self._nodes = list(tree.root.find(COMMENTS))
        self._starts = [node.start for node in self._nodes]

    def notes(self, block: Block, end: int) -> tuple[str, ...]:
        """Those above a block, and in it as far as `end`, but for its inner blocks' own."""
        start, whole = self.extent(block.node)
        own = self._between(start, whole if end == block.node.end else end)
        return self._words({*self._above(block.under), *own}, block.inner)

    def header(self, end: int, blocks: Iterable[Block]) -> tuple[str, ...]:
        return self._words(set(self._between(0, end)), blocks)

    def extent(self, node: Node) -> tuple[int, int]:
        """With the comments directly above it, and the one that ends its last line."""
        above = self._above(node)
        start, end = self._starts[above[0]] if above else node.start, node.end
        after = bisect_left(self._starts, end)
        if after < len(self._nodes) and _JUST_AFTER.fullmatch(self._data, end, self._starts[after]):
            end = self._nodes[after].end
        return start, end

    def _above(self, node: Node) -> range:
        top = below = bisect_left(self._starts, node.start)
        start = node.start
        while top and _JUST_BEFORE.fullmatch(self._data, self._nodes[top - 1].end, start):
            comment = self._nodes[top - 1]
            if self._ends_a_line_of_code(comment, start) or _DEAD_TEST.match(comment.text):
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
            indices.difference_update(
                self._between(*self.extent(other.node)), self._above(other.under)
            )
        texts = (self._nodes[index].text.removesuffix("*/") for index in sorted(indices))
        return tuple(line for text in texts for line in note_lines(text, "/*!"))
