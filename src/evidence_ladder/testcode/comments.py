"""Which comments of a file speak for which test."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from evidence_ladder.syntax.blocks import Block, note_lines
from evidence_ladder.syntax.nodes import Node, SyntaxTree

_JUST_BEFORE = re.compile(rb"[ \t]*+\n?[ \t]*+(?:(?:await|return) +)?")
_JUST_AFTER = re.compile(rb"[ \t;,]*+")
_MARKS = "/*!#:"
_FENCES = re.compile(r"\*/\Z|\A=begin|^=end\s*\Z", re.MULTILINE)
# A line that opens a test, or a group, which is commented out.
_OPENS_A_TEST = re.compile(
    r"""(?:x?it|test|describe|It)[\w.]{0,20}(?:\(| (?=.*\bdo$))(["'`])(?P<title>.*?)\1"""
    r"|(?:func (?:\(.*?\) )?(?=Test)|(?:async )?def (?=test)|(?:@Test +)?(?:public )?void )"
    r"(?P<name>\w+) ?(?:\(|$)|(?:async )?fn (?P<function>\w+)\(\) \{|@\w*Test\b|\[(?:\w+::)?test\]"
)
_MAY_OPEN_A_TEST = re.compile(r"est|[iI]t[ (.]|describe|void |fn ")
_CLOSES = re.compile(r"(?:[\])}]+[;,]?|end)\s*")


class Comments:
    """A file's comments, each known by its index."""

    def __init__(self, tree: SyntaxTree) -> None:
        self._data = tree.data
        self._nodes = tree.comments
        self._starts = [node.start for node in self._nodes]

    def notes(self, block: Block, end: int) -> tuple[str, ...]:
        """Return those above a block, and in it as far as `end`, but for its inner blocks' own."""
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
            if self._ends_a_line_of_code(comment, start) or comment.text.startswith("//!"):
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

    def commented_out(self) -> Iterator[str]:
        """Yield the name of each test that stands in a comment."""
        for node in self._nodes:
            if _MAY_OPEN_A_TEST.search(text := node.text):
                for opening in filter(None, map(_OPENS_A_TEST.match, note_lines(text, _MARKS))):
                    if name := opening["title"] or opening["name"] or opening["function"]:
                        yield name

    def _words(self, indices: set[int], others: Iterable[Block]) -> tuple[str, ...]:
        if not indices:
            return ()
        for other in others:
            indices.difference_update(self._between(*self.extent(other)), self._over(other))
        runs: list[list[str]] = []  # the lines of each run of comments with nothing between them
        end = 0
        for node in (self._nodes[index] for index in sorted(indices)):
            if not (runs and _JUST_BEFORE.fullmatch(self._data, end, node.start)):
                runs.append([])
            runs[-1] += _FENCES.sub("", node.text).split("\n")
            end = node.end
        return tuple(note for run in runs for note in _less_dead_tests(run))


def _less_dead_tests(lines: Sequence[str]) -> tuple[str, ...]:
    """Drop each test that is commented out, with the lines above it, which spoke for that test."""
    kept: list[str] = []
    dead_from: int | None = None  # the indentation of such a test, while we are in it
    for line in lines:
        note = line.strip().lstrip(_MARKS).lstrip()
        indentation = len(line.rstrip()) - len(note)
        if _OPENS_A_TEST.match(note):
            kept, dead_from = [], min(indentation, dead_from or indentation)
        elif dead_from is None or (indentation <= dead_from and not _CLOSES.fullmatch(note)):
            kept.append(line)
            dead_from = None if note else dead_from
    return note_lines("\n".join(kept), _MARKS)
