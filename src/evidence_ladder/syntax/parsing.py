"""From text to a tree. Code that a grammar refuses spoils only its own line, or its brackets."""

import mmap
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from evidence_ladder.syntax.nodes import CHUNK, SyntaxTree, Unparsable, tree_sitter_language

if TYPE_CHECKING:
    import tree_sitter

# Makes valid code that a grammar does not know parse, and moves no byte.
Patch = Callable[[bytes], bytes]

_REREADS, _SPARE_CHUNKS = 16, 4096
_LARGE_SOURCE = 256 << 10
_TREE_BYTES_PER_BYTE = 300  # measured: 85 to 260
_MOST_RETRIES = 60
_MOST_RETRIED_BYTES = 4 << 20
_LONGEST_SPOILED = 30  # lines
_BRACKET_OR_TEXT = re.compile(rb""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|[][(){}]""")
_OPENERS, _CLOSERS = (b"(", b"[", b"{"), (b")", b"]", b"}")


def parse_with(
    parsers: Sequence[str], text: str, patches: Sequence[Patch] = (), always: Sequence[Patch] = ()
) -> SyntaxTree:
    """Parse by the first parser that finds no error. Each is named as `module.function`.

    `patches` are tried after an error; `always` are for code that is misread without one. They
    shape the tree, and never a node's text. Raises MemoryError where tree-sitter would crash.
    """
    data = text.encode(errors="replace")
    _require_memory_for(data)
    furthest = -1
    for spelling in _spellings(_patched(data, always), patches):
        for parser in parsers:
            root = _parse_within_budget(spelling, parser)
            if not root.has_error:
                return SyntaxTree(root, data)
            if _first_error(root).start_byte > furthest:
                furthest, best = _first_error(root).start_byte, _Recovery(spelling, parser, root)
    if best.succeeds():
        return SyntaxTree(best.root, data, best.spoiled)
    line = data.count(b"\n", 0, min(furthest, len(data) - 1)) + 1
    raise Unparsable(f"line {line}: invalid syntax")


def overwrite(pattern: bytes, filler: bytes) -> Patch:
    """Make a patch that writes one byte all over each match."""
    return lambda data: re.sub(pattern, lambda match: filler * len(match[0]), data)


class _Recovery:
    """Writes a name over each error, so that the tree is well formed, and still holds the text."""

    def __init__(self, data: bytes, parser: str, root: "tree_sitter.Node") -> None:
        self._data, self._parser, self.root = data, parser, root
        self._retries = min(_MOST_RETRIES, _MOST_RETRIED_BYTES // max(len(data), 1))
        self.spoiled: list[range] = []

    def succeeds(self) -> bool:
        while self.root.has_error:
            if not any(self._mends(span) for span in self._suspects()):
                return False
        return True

    def _suspects(self) -> list[range]:
        """Return what may hold the first error, the smallest first."""
        error = _first_error(self.root)
        spans = {*_around(self._data, error.start_byte), *_around(self._data, error.end_byte - 1)}
        return sorted(spans, key=lambda span: (len(span), span.start))

    def _mends(self, span: range) -> bool:
        error = _first_error(self.root).start_byte
        for filler in _fillers(self._data[span.start : span.stop]):
            if self._retries <= 0:
                return False
            self._retries -= 1
            data = self._data[: span.start] + filler + self._data[span.stop :]
            root = _parse_within_budget(data, self._parser)
            next_line = data.find(b"\n", max(span.stop, error))
            if not root.has_error or 0 <= next_line < _first_error(root).start_byte:
                self._data, self.root = data, root
                self.spoiled.append(span)
                return True
        return False


def _around(data: bytes, offset: int) -> Iterator[range]:
    """Yield the line of an offset, if it closes its brackets, and the inside of those around."""
    start = data.rfind(b"\n", 0, offset) + 1
    line = data[start : data.find(b"\n", offset)]
    brackets = _BRACKET_OR_TEXT.findall(line)
    if sum(map(brackets.count, _OPENERS)) == sum(map(brackets.count, _CLOSERS)) and line.strip():
        yield range(start + len(line) - len(line.lstrip()), start + len(line.rstrip()))
    for _ in range(_LONGEST_SPOILED):
        start = data.rfind(b"\n", 0, max(start - 1, 0)) + 1
    opened: list[int] = []
    for found in _BRACKET_OR_TEXT.finditer(data, start, offset + 200 * _LONGEST_SPOILED):
        if found[0] in _OPENERS:
            opened.append(found.end())
        elif found[0] in _CLOSERS and opened:
            inside = range(opened.pop(), found.start())
            is_short = data.count(b"\n", inside.start, inside.stop) < _LONGEST_SPOILED
            if inside and inside.start - 1 <= offset <= inside.stop and is_short:
                yield inside


def _fillers(code: bytes) -> Iterator[bytes]:
    """Yield a name as long as some code, and the same as a statement, a parameter and a field."""
    length = len(code)
    yield b"x" * length
    if length > 3:
        yield b"x" * (length - 1) + b";"
        yield b"x " + b"x" * (length - 2)
        yield b"x " + b"x" * (length - 3) + b";"


def _require_memory_for(data: bytes) -> None:
    if len(data) > _LARGE_SOURCE:
        try:
            mmap.mmap(-1, _TREE_BYTES_PER_BYTE * len(data)).close()
        except OSError:
            raise MemoryError from None


def _spellings(data: bytes, patches: Sequence[Patch]) -> Iterator[bytes]:
    yield data
    if (patched := _patched(data, patches)) != data:
        yield patched


def _patched(data: bytes, patches: Sequence[Patch]) -> bytes:
    for patch in patches:
        data = patch(data)
    return data


def _parse_within_budget(data: bytes, parser: str) -> "tree_sitter.Node":
    """Give up on input that takes quadratic time, as many a `/*` left open does.

    What the parser reads is counted, not timed, so that every machine gives up on the same files.
    """
    import tree_sitter

    budget = _REREADS * len(data) // CHUNK + _SPARE_CHUNKS

    def read(offset: int, _point: object) -> bytes:
        nonlocal budget
        budget -= 1
        return data[offset : offset + CHUNK] if budget > 0 else b""

    root = tree_sitter.Parser(tree_sitter_language(parser)).parse(read).root_node
    if budget <= 0:
        raise Unparsable("it takes too much work to parse")
    return root


def _first_error(node: "tree_sitter.Node") -> "tree_sitter.Node":
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node
