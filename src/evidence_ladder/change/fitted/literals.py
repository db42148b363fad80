"""The literal values in a piece of code, so spelled that `1_000` equals `1000.0`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from evidence_ladder.languages.source import SourceFile
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.numbers import number

Value = str  # a number, a word such as `true`, or a text in double quotes
Bindings = Mapping[str, Sequence[Node]]  # the values that each name is given

TRUE, FALSE, NULL = "true", "false", "null"
ANY_VALUE = ""  # of an input that only a run could tell

_WORDS = {"true": TRUE, "false": FALSE, **dict.fromkeys(("none", "nil", "null", "undefined"), NULL)}
_MOST_NAMES_FOLLOWED = 3  # as in `expected = price`, after `price = 450`


def is_special(value: Value) -> bool:
    """Return False for a value such as 0, "" or "/", for which honest code has its own case."""
    return value not in ("0", "1", TRUE, FALSE, NULL) and any(map(str.isalnum, value))


class Literals:
    """Reads the literals of one file. Raises Unparsable."""

    def __init__(self, file: SourceFile) -> None:
        self.file, self.grammar, self.tree = file, file.grammar, file.tree
        self._kinds = self.grammar.kinds

    def walk(self, node: Node, lines: range | None = None) -> Iterator[Node]:
        """List a node and its parts, in order. With `lines`, only those that touch them."""
        pending = [node]
        while pending:
            node = pending.pop()
            if lines is None or _overlap(self.lines_of(node), lines):
                yield node
                if node.kind not in self._kinds.strings:
                    pending += reversed(self.grammar.inside(node))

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


def _overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop
