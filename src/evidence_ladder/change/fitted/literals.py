"""The literal values in a piece of code, so spelled that `1_000` equals `1000.0`."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from evidence_ladder.change.constants import bound_value
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.nodes import ABSENT, Node
from evidence_ladder.syntax.numbers import number
from evidence_ladder.syntax.words import words_in

Value = str  # a number, a word such as `true`, or a text in double quotes

TRUE, FALSE, NULL = "true", "false", "null"
ANY_VALUE = ""  # of an input that only a run could tell
ERROR = "error"  # the result of code that refuses

_WORDS = {"true": TRUE, "false": FALSE, **dict.fromkeys(("none", "nil", "null", "undefined"), NULL)}
_MOST_NAMES_FOLLOWED = 3  # as in `CAP = PRICE`, after `PRICE = 450`
_UPDATED = re.compile(r"\b(\w++) *+(?:\+\+|--|[-+*/|&]=)")
_CONSTANT = re.compile(r"(?:\w+(?:\.|::))*_?[A-Z]\w*")


def is_special(value: Value) -> bool:
    """Return False for a value such as 0, "" or "/", for which honest code has its own case."""
    return value not in ("0", "1", TRUE, FALSE, NULL, ERROR) and any(map(str.isalnum, value))


def value_of(literal: str) -> Value | None:
    """Spell a literal that is no string."""
    if literal[0] in ":'":  # a symbol, or a character
        return '"' + literal.strip(":'") + '"'
    return _WORDS.get(literal.lower()) or number(literal)


@lru_cache(maxsize=256)
def sign_of(value: Value) -> re.Pattern[str]:
    """Make a pattern for the part of a value that is sure to be spelled the same everywhere."""
    word = max(re.findall(r"[A-Za-z0-9]+", value), key=len, default="")
    if value.isdigit():  # `1_000`, but not `21000`
        rest = "".join(f"_?{digit}" for digit in word[1:])
        word = rf"{word[0]}(?<![1-9].){rest}(?!\d)"
    return re.compile(word)


class Literals:
    """Reads the literals of one file. Raises Unparsable."""

    def __init__(self, file: SourceFile, snapshot: Snapshot) -> None:
        self.file, self.grammar, self.tree = file, file.grammar, file.tree
        self._kinds, self._snapshot = self.grammar.kinds, snapshot
        self._bindings = cache(lambda function: list(self.grammar.bindings(function["body"])))
        self._assigned = cache(self._assigned_in)

    def walk(self, node: Node, lines: range | None = None) -> Iterator[Node]:
        """List a node and its parts, in order. With `lines`, only those that touch them."""
        span = range(node.start, node.end) if lines is None else self.tree.bytes_of(lines)
        pending = [node]
        while pending:
            node = pending.pop()
            if node.start < span.stop and span.start < node.end:
                yield node
                if node.kind not in self._kinds.strings:
                    pending += reversed(self.grammar.inside(node))

    def lines_of(self, node: Node) -> range:
        return self.tree.lines(node.start, node.end)

    def value(self, node: Node) -> Value | None:
        if node.kind in self._kinds.strings:
            text = self.grammar.string(node)
            return None if ANY_TEXT in text else f'"{text}"'
        return value_of(node.text) if node.kind in self._kinds.literals else None

    def values(self, node: Node, depth: int = _MOST_NAMES_FOLLOWED) -> list[Value]:
        """List the literals in a node, with those that its names stand for."""
        found = []
        for part in self._terms(node):
            if value := self.value(part):
                found.append(value)
            elif depth and (constant := self._constant(part)):
                found += constant[0].values(constant[1], depth - 1)
        return found

    def constant_values(self, node: Node) -> list[Value]:
        """List the literals of a value such as `Ok(450)`. Empty if it depends on a variable."""
        return [] if any(map(self._is_variable, self._terms(node))) else self.values(node)

    def is_computed(self, node: Node) -> bool:
        """Return True if a node uses a variable that its function has worked out."""
        names = (part for part in self._terms(node) if self._is_variable(part))
        return any(map(self._assignments, names))

    def _terms(self, node: Node) -> Iterator[Node]:
        """Walk a node, but take a constant such as `limits.HEAVY` as a whole."""
        end = 0
        for part in self.walk(node):
            if part.start >= end:
                yield part
                if part.first and _CONSTANT.fullmatch(part.text) and self._constant(part):
                    end = part.end

    def _is_variable(self, node: Node) -> bool:
        if node.kind in ("self", "this"):
            return True
        if node.kind not in self._kinds.names or node.text[0].isupper():
            return False
        is_called = node.data[node.end : node.end + 1] in (b"(", b"!")
        is_key = node in (node.parent["name"], node.parent["method"], node.parent["attribute"])
        return not (is_called or is_key or self._constant(node))

    def _constant(self, name: Node) -> "tuple[Literals, Node] | None":
        """Find the value of a name that is set once: in its function, its file or another."""
        if name.kind not in self._kinds.names and not _CONSTANT.fullmatch(name.text):
            return None
        if values := self._assignments(name):
            return (self, values[0]) if len(values) == 1 and self.value(values[0]) else None
        spelled = re.sub(r"^(?:self|this|cls|Self)\.", "", name.text.replace("::", "."))
        owners = (s for s in self.file.symbols if s.endswith(f".{spelled}") and spelled.isupper())
        defined = self._snapshot.imports.definition(self.file.path, next(owners, spelled))
        if defined and (value := bound_value(self._snapshot, defined, spelled)):
            return Literals(self._snapshot.file(defined.path), self._snapshot), value
        return None

    def _assignments(self, name: Node) -> list[Node]:
        """List what the function around a name assigns to it. `n += 1` adds an absent value."""
        function = name.inside_of(self._kinds.functions)
        return self._assigned(function, name.text) if function and name.text.isidentifier() else []

    def _assigned_in(self, function: Node, name: str) -> list[Node]:
        if name in _UPDATED.findall(function.text):
            return [ABSENT, ABSENT]
        values = [value for bound, value, _ in self._bindings(function) if bound == name]
        is_given = values and name in words_in(function["parameters"].code)
        return [ABSENT, *values] if is_given else values
