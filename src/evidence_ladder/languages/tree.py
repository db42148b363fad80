"""Syntax trees from tree-sitter, for every language but Python."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache

import tree_sitter

from evidence_ladder.languages.text import Unparsable

Grammar = Callable[[], object]
# Valid code that a grammar does not know, and the byte to write over it so that it parses.
Patch = tuple[bytes, bytes]

COMMENTS = frozenset({"comment", "line_comment", "block_comment", "html_comment"})

_CHUNK = 512
_REREADS, _SPARE_CHUNKS = 16, 4096


class Node:
    """A node less its comments. A part that is absent is a false node, whose parts are absent."""

    __slots__ = ("_data", "_raw", "end", "kind", "start")

    def __init__(self, raw: tree_sitter.Node | None, data: bytes) -> None:
        self._raw, self._data = raw, data
        self.kind = raw.type if raw else ""
        self.start, self.end = raw.byte_range if raw else (0, 0)

    def __bool__(self) -> bool:
        return self._raw is not None

    def __getitem__(self, field: str) -> "Node":
        return Node(self._raw.child_by_field_name(field), self._data) if self._raw else self

    @property
    def text(self) -> str:
        return self._data[self.start : self.end].decode()

    @property
    def children(self) -> list["Node"]:
        raws = self._raw.named_children if self._raw else ()
        return [Node(raw, self._data) for raw in raws if raw.type not in COMMENTS]

    @property
    def tokens(self) -> list[str]:
        """Its own keywords and punctuation."""
        return [raw.type for raw in self._raw.children if not raw.is_named] if self._raw else []

    @property
    def first(self) -> "Node":
        return next(iter(self.children), ABSENT)

    def child(self, kinds: Container[str]) -> "Node":
        return next((child for child in self.children if child.kind in kinds), ABSENT)

    def find(
        self, kinds: Container[str], stop: Callable[["Node"], object] | None = None
    ) -> Iterator["Node"]:
        """Nodes of those kinds, itself included, in order; none inside one where `stop` holds."""
        pending = [self._raw] if self._raw else []
        while pending:
            raw = pending.pop()
            if raw.type in kinds:
                node = Node(raw, self._data)
                yield node
                if stop and stop(node):
                    continue
            pending += reversed(raw.named_children)

    def holds(self, kinds: Container[str]) -> bool:
        return any(self.find(kinds))

    def is_made_of(self, kinds: Container[str]) -> bool:
        pending = [self]
        while pending and pending[-1].kind in kinds:
            pending += pending.pop().children
        return not pending


ABSENT = Node(None, b"")


class Tree:
    def __init__(self, root: tree_sitter.Node, data: bytes) -> None:
        self.root = Node(root, data)
        self.data = data
        self._newlines = [newline.start() for newline in re.finditer(b"\n", data)]

    def line(self, offset: int) -> int:
        return bisect_left(self._newlines, offset) + 1

    def lines(self, start: int, end: int) -> range:
        return range(self.line(start), self.line(end - 1) + 1)

    def comment_spans(self) -> Iterator[tuple[int, int]]:
        """Counted in characters, where nodes count bytes."""
        characters = offset = 0
        for comment in self.root.find(COMMENTS):
            start = characters + len(self.data[offset : comment.start].decode())
            characters, offset = start + len(comment.text), comment.end
            yield start, characters

    def symbols(self, named: Iterable[tuple[str, int, int]]) -> dict[str, tuple[range, ...]]:
        """Each name's lines, from where its definitions start and end."""
        places: dict[str, list[range]] = {}
        for name, start, end in named:
            places.setdefault(name, []).append(self.lines(start, end))
        return {name: tuple(ranges) for name, ranges in places.items()}


def parse(
    text: str, grammars: Sequence[Grammar], patches: Sequence[Patch], always: Sequence[Patch] = ()
) -> Tree:
    """By the first grammar that finds no fault. Patches shape the tree, never a node's text.

    `patches` are tried after a fault; `always` are for code that is misread without one.
    """
    data = text.encode()
    fault = 0
    for spelling in _spellings(_patched(data, always), patches):
        for grammar in grammars:
            root = _parse_within_budget(spelling, grammar)
            if not root.has_error:
                return Tree(root, data)
            fault = max(fault, _first_fault(root))
    line = data.count(b"\n", 0, min(fault, len(data) - 1)) + 1
    raise Unparsable(f"line {line}: invalid syntax")


def _spellings(data: bytes, patches: Sequence[Patch]) -> Iterator[bytes]:
    yield data
    if (patched := _patched(data, patches)) != data:
        yield patched


def _patched(data: bytes, patches: Sequence[Patch]) -> bytes:
    patched = bytearray(data)
    for pattern, filler in patches:
        for match in re.finditer(pattern, data):
            patched[match.start() : match.end()] = filler * len(match[0])
    return bytes(patched)


def _parse_within_budget(data: bytes, grammar: Grammar) -> tree_sitter.Node:
    """tree-sitter scans to the end of the file from each `/*` that is left open.

    What it reads is counted, not timed, so that every machine gives up on the same files.
    """
    budget = _REREADS * len(data) // _CHUNK + _SPARE_CHUNKS

    def read(offset: int, _point: object) -> bytes:
        nonlocal budget
        budget -= 1
        return data[offset : offset + _CHUNK] if budget > 0 else b""

    root = tree_sitter.Parser(_language(grammar)).parse(read).root_node
    if budget <= 0:
        raise Unparsable("it takes too much work to parse")
    return root


@cache
def _language(grammar: Grammar) -> tree_sitter.Language:
    return tree_sitter.Language(grammar())


def _first_fault(node: tree_sitter.Node) -> int:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte
