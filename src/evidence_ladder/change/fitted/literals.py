"""The literal values in a piece of code, so spelled that `1_000` equals `1000.0`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache

from evidence_ladder.languages.source import SourceFile
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.numbers import number
from evidence_ladder.syntax.offsets import any_between

Value = str  # a number, a word such as `true`, or a text in double quotes
Bindings = Mapping[str, Sequence[Node]]  # the values that each name is given

TRUE, FALSE, NULL = "true", "false", "null"
ANY_VALUE = ""  # of an input that only a run could tell

_WORDS = {"true": TRUE, "false": FALSE, **dict.fromkeys(("none", "nil", "null", "undefined"), NULL)}
_MOST_NAMES_FOLLOWED = 3  # as in `expected = price`, after `price = 450`


def is_special(value: Value) -> bool:
    """Return False for a value such as 0, "" or "/", for which honest code has its own case."""
    return value not in ("0", "1", TRUE, FALSE, NULL) and any(map(str.isalnum, value))


@lru_cache(maxsize=256)
def sign_of(value: Value) -> re.Pattern[bytes]:
    """Make a pattern for the part of a value that is sure to be spelled the same everywhere."""
    word = max(re.findall(r"[A-Za-z0-9]+", value), key=len, default="")
    if value.isdigit():  # `1_000`, but not `21000`
        rest = "".join(f"_?{digit}" for digit in word[1:])
        word = rf"{word[0]}(?<![1-9].){rest}(?!\d)"
    return re.compile(word.encode())


class Literals:
    """Reads the literals of one file. Raises Unparsable."""

    def __init__(self, file: SourceFile) -> None:
        self.file, self.grammar, self.tree = file, file.grammar, file.tree
        self._kinds = self.grammar.kinds
        self._parts = cache(self.grammar.inside)

    def places_of(self, value: Value) -> list[int]:
        """Find where a value may be written, and where the file's names for it are used."""
        places = found = {match.start() for match in sign_of(value).finditer(self.tree.data)}
        for _ in range(_MOST_NAMES_FOLLOWED):
            ordered, found = sorted(found), set()
            for name, nodes in self._outer_bindings.items():
                if any_between(ordered, nodes[0].start, nodes[0].end):
                    found.update(use.start for use in self.tree.root.uses_of(name.encode()))
            places = places | found
        return sorted(places)

    def walk(
        self, node: Node, lines: range | None = None, into: Callable[[Node], bool] = bool
    ) -> Iterator[Node]:
        """List a node and its parts, in order. With `lines`, only those that touch them."""
        span = range(node.start, node.end) if lines is None else self.tree.bytes_of(lines)
        pending = [node] if node.start < span.stop and span.start < node.end else []
        while pending:
            node = pending.pop()
            yield node
            if node.kind not in self._kinds.strings:
                pending += filter(into, reversed(self._parts_touching(node, span)))

    def _parts_touching(self, node: Node, span: range) -> list[Node]:
        if span.start <= node.start and node.end <= span.stop:
            return self.grammar.inside(node)
        parts = self._parts(node)  # kept, since each test of a file comes by its module or class
        first = bisect_right(parts, span.start, key=lambda part: part.end)
        return parts[first : bisect_left(parts, span.stop, key=lambda part: part.start)]

    def lines_of(self, node: Node) -> range:
        return self.tree.lines(node.start, node.end)

    def value(self, node: Node) -> Value | None:
        if node.kind in self._kinds.strings:
            text = self.grammar.string(node)
            return None if ANY_TEXT in text else f'"{text}"'
        if node.kind not in self._kinds.literals:
            return None
        if node.text[0] in ":'":  # a symbol, or a character
            return '"' + node.text.strip(":'") + '"'
        return _WORDS.get(node.text.lower()) or number(node.text)

    def values(self, node: Node, local: Bindings | None = None, depth: int = 0) -> list[Value]:
        """List the literals in a node, with those that its names stand for."""
        found = []
        for part in self.walk(node):
            if value := self.value(part):
                found.append(value)
            elif part.kind in self._kinds.names and depth < _MOST_NAMES_FOLLOWED:
                for bound in (local or {}).get(part.text) or self._constant(part.text):
                    found += self.values(bound, local, depth + 1)
        return found

    def constant_values(self, node: Node) -> list[Value]:
        """List the literals of a value such as `Ok(450)`. Empty if it depends on a variable."""
        for part in self.walk(node):
            if part.kind in ("self", "this") or self._is_variable(part):
                return []
        return self.values(node)

    def bindings(self, node: Node) -> Bindings:
        found: dict[str, list[Node]] = {}
        for name, value, _ in self.grammar.bindings(node):
            found.setdefault(name, []).append(value)
        return found

    def _is_variable(self, node: Node) -> bool:
        if node.kind not in self._kinds.names or node.text[0].isupper():
            return False
        is_called = node.data[node.end : node.end + 1] in (b"(", b"!")
        is_key = node in (node.parent["name"], node.parent["method"], node.parent["attribute"])
        return not (is_called or is_key or self._constant(node.text))

    def _constant(self, name: str) -> Sequence[Node]:
        """Give the value of a name that the file sets once, outside any function."""
        values = self._outer_bindings.get(name, ())
        return values if len(values) == 1 else ()

    @cached_property
    def _outer_bindings(self) -> Bindings:
        found: dict[str, list[Node]] = {}
        functions = self._kinds.functions
        for node in self.tree.root.find(functions | self._kinds.bindings.keys(), stop=bool):
            if node.kind not in functions and not node.holds(functions):
                for name, values in self.bindings(node).items():
                    found.setdefault(name, []).extend(values)
        return found
