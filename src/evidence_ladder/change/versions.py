"""One version of a changed file, as statements and definitions. It keeps no syntax tree."""

import hashlib
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise

from evidence_ladder.languages.source import SourceFile
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.offsets import any_between
from evidence_ladder.syntax.statements import (
    CLOSE,
    OPEN,
    Statement,
    nested,
    statements_of,
    words,
)

ALIKE = 0.5  # the share of their features that two definitions need to be the same one

Feature = tuple[str, str]
_Tokens = tuple[str, ...]


class Source:
    """Splits a file into statements. Each node in `unchanged` becomes one opaque statement.

    Raises Unparsable. Call `describe` before the tree is dropped, if the code differs.
    """

    def __init__(self, file: SourceFile, unchanged: Collection[Node]) -> None:
        tree = file.tree
        self.file, self.path, self.grammar = file, file.path, file.grammar
        self.statements = statements_of(self.grammar, tree.root, set(unchanged))
        line_lengths = (len(line) + 1 for line in tree.data.split(b"\n"))
        self._line_ends = array("I", accumulate(line_lengths))
        self._unchanged_ends = {node.start: node.end for node in unchanged}
        self.is_executable = True
        self._type_edges: list[int] = []
        self.definitions: dict[str, Definition] = {}  # by name, each before its members
        self.imports: frozenset[int] = frozenset()  # the statements that import, outside any block
        self.test_lines: frozenset[int] = frozenset()  # of tests that stand among the code

    def describe(self, known: dict[_Tokens, _Tokens]) -> None:
        """Take from the tree all that the comparison will need. `known` is shared by both sides."""
        tree = self.file.tree
        self.statements = [_compact(statement, known) for statement in self.statements]
        starts = sorted((statement.start, index) for index, statement in enumerate(self.statements))
        imports = (node for node in tree.root.children if node.kind in self.grammar.kinds.imports)
        self.imports = frozenset(
            i for node in imports for i in _within(starts, node.start, node.end)
        )
        held: dict[str, set[int]] = {}
        for name, parts in self.file.symbols.items():
            for part in parts:
                if indexes := _within(starts, part.start, part.stop):
                    held.setdefault(name, set()).update(indexes)
        for name in sorted(held, key=lambda name: name.count(".")):
            owner = self.definitions.get(name.rpartition(".")[0])
            self.definitions[name] = Definition(self, name, sorted(held[name]), owner)
        is_types = self.file.language is not None and self.file.language.is_declarations(self.path)
        self.is_executable = not is_types and self.grammar.is_executable(tree)
        spans = (self._lines_of(test.start, test.end) for test in self.grammar.inline_tests(tree))
        self.test_lines = frozenset[int]().union(*spans)
        for node in self._changed_nodes(tree.root):
            for span in self.grammar.layout.types(node):
                self._type_edges += span
        self._type_edges.sort()

    def _changed_nodes(self, root: Node) -> Iterator[Node]:
        """Yield the largest nodes that hold nothing unchanged."""
        starts, pending = sorted(self._unchanged_ends), [root]
        while pending:
            node = pending.pop()
            if not any_between(starts, node.start, node.end):
                yield node
            elif self._unchanged_ends.get(node.start) != node.end:
                pending += node.children

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_ends, offset) + 1

    def line(self, index: int) -> int:
        return self.line_at(self.statements[index].start)

    def lines(self, indexes: Iterable[int]) -> frozenset[int]:
        return frozenset(map(self.line, indexes))

    def token_lines(self, index: int) -> frozenset[int]:
        return frozenset(map(self.line_at, self.statements[index].offsets))

    def unchanged_lines(self, index: int) -> range | None:
        """Return all the lines of an opaque statement, and None for any other."""
        start = self.statements[index].start
        end = self._unchanged_ends.get(start)
        return None if end is None else self._lines_of(start, end)

    def span(self, indexes: Collection[int]) -> range:
        """Return the lines from the first of those statements to the end of the last."""
        if not indexes:
            return range(0)
        last = max(indexes, key=lambda index: self.statements[index].start)
        end = max(self.unchanged_lines(last) or self.token_lines(last))
        return range(min(self.lines(indexes)), end + 1)

    def _lines_of(self, start: int, end: int) -> range:
        return range(self.line_at(start), self.line_at(end - 1) + 1)

    def has_code_of(self, other: "Source") -> bool:
        """Return True if the two differ only in layout and comments."""
        return len(self.statements) == len(other.statements) and all(
            ours.tokens == theirs.tokens and ours.parent == theirs.parent
            for ours, theirs in zip(self.statements, other.statements, strict=True)
        )

    def without_types(self, index: int) -> list[object]:
        """Return what is left of a statement to run."""
        statement = self.statements[index]
        return nested(
            token
            for token, offset in zip(statement.tokens, statement.offsets, strict=True)
            if token in (OPEN, CLOSE) or bisect_right(self._type_edges, offset) % 2 == 0
        )

    @cached_property
    def holders(self) -> dict[int, "Definition"]:
        """Map each statement to the innermost definition that holds it, if any does."""
        return {
            index: definition
            for definition in self.definitions.values()
            for index in definition.indexes
        }


# The old and the new version of a file. One that is new or deleted lacks one.
SourcePair = tuple[Source | None, Source | None]


class Definition:
    """All that a file defines under one name."""

    __slots__ = ("heads", "indexes", "is_routine", "members", "name", "own_name", "owner", "source")

    def __init__(
        self, source: Source, name: str, indexes: list[int], owner: "Definition | None"
    ) -> None:
        self.source, self.name, self.owner = source, name, owner
        self.indexes = indexes  # of its statements, with those of its members
        inside, statements = set(indexes), source.statements
        # Its statements that stand under no other of them.
        self.heads = tuple(index for index in indexes if statements[index].parent not in inside)
        # A function or a class, whose place among its neighbours is free.
        self.is_routine = any(statements[index].defines for index in self.heads)
        self.own_name = sys.intern(name.rpartition(".")[2])
        self.members: dict[str, Definition] = {}
        if owner:
            owner.members[self.own_name] = self

    @property
    def statements(self) -> list[Statement]:
        return [self.source.statements[index] for index in self.indexes]

    def keeps_most_of(self, old: "Definition") -> bool:
        if [statement.tokens for statement in self.statements] == [
            statement.tokens for statement in old.statements
        ]:
            return True
        before = old.features()
        return len(before & self.features()) >= ALIKE * len(before)

    def in_order_of(self, new: "Definition") -> list[int]:
        """List its statements, with its overloads in the order that they have in `new`."""
        if len(self.heads) < 2 or not self.source.grammar.layout.has_overloads:
            return self.indexes
        ranks = {new.source.statements[head].tokens: head for head in new.heads}
        rank, ranked, heads = -1, [], set(self.heads)
        for index, statement in zip(self.indexes, self.statements, strict=True):
            if index in heads:
                rank = ranks.get(statement.tokens, rank)
            ranked.append((rank, index))
        return [index for _, index in sorted(ranked)]

    def features(self) -> set[Feature]:
        """Find those of its body; or where it has none, of all but its name."""
        heads = set(self.heads)
        body = [self.source.statements[index] for index in self.indexes if index not in heads]
        return {pair for pair in features_of(body or self.statements) if self.own_name not in pair}


def features_of(statements: Iterable[Statement]) -> set[Feature]:
    """Find the pairs of words that stand side by side, by which code is known after an edit."""
    return {pair for statement in statements for pair in pairwise(["", *words(statement.tokens)])}


def digest_of(parts: Iterable[object]) -> str:
    """Return a short name for tokens or other plain values, which is the same on every machine."""
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:16]


def _compact(statement: Statement, known: dict[_Tokens, _Tokens]) -> Statement:
    """Shrink a statement to a third: those of all changed files are in memory at once."""
    tokens = tuple(map(sys.intern, statement.tokens))
    tokens = known.setdefault(tokens, tokens)
    offsets = array("I", statement.offsets) if len(tokens) > 1 else tuple(statement.offsets)
    return Statement(tokens, offsets, statement.start, statement.parent, statement.defines)


def _within(starts: list[tuple[int, int]], start: int, end: int) -> list[int]:
    low, high = bisect_left(starts, (start, 0)), bisect_left(starts, (end, 0))
    return [index for _, index in starts[low:high]]
