"""Spelling an expression of a test as tokens, with each variable replaced by its value.

The parts of each node come from the one tokeniser, `syntax.statements`, so what a formatter may
alter is gone. Commas are dropped, and parentheses are kept only where they regroup.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.statements import Body, Item, Text, parts_of
from evidence_ladder.testcode.status_names import with_numbers

if TYPE_CHECKING:
    from evidence_ladder.testcode.files import TestFile

Tokens = tuple[str, ...]
LITERAL = '"'  # opens the token of a literal. After it, a string has its own quotes.

_NO_MEANING = frozenset({",", ";", "(", ")", "\n", "", "await", "self", "this", "."})
_BEFORE_A_MEMBER = frozenset({".", "?.", "::"})
_AFTER_AN_OWNER = _BEFORE_A_MEMBER | {"["}
_AFTER_A_KEY = frozenset({"=", ":", ":="})
_PLAIN_WORDS = frozenset({"identifier", "property_identifier", "field_identifier"})
_LONGEST_VALUE = 200  # tokens; a longer value of a variable becomes one literal
_LONGEST_TEXT = 100_000
_DEEPEST_VALUE = 4  # variables that are defined by variables

# How tightly each operator binds. Any order would do, so long as it is always the same.
_LOOSEST_FIRST = ("or || ??", "and &&", "not", "", "|", "^", "&", "<< >>", "+ -", "* / // %", "**")
STRENGTHS = {sign: 2 * n + 2 for n, signs in enumerate(_LOOSEST_FIRST) for sign in signs.split()}
_COMPARISON = 8  # and any operator that is not listed
_UNARY = STRENGTHS["**"] - 1
_OWNER = STRENGTHS["**"] + 2  # what `a` needs in `a.b` and `a[0]`
_CALL = _OWNER + 1
_PLAIN = _CALL + 1


class Value(NamedTuple):
    tokens: Tokens
    strength: int = _PLAIN  # of its outermost operator


Arguments = Mapping[str, Value]  # of the call by which a helper was reached, by parameter
NO_ARGUMENTS: Arguments = MappingProxyType({})


class _Variable(NamedTuple):
    node: Node
    needs: int  # the strength below which its value needs parentheses


# A finished token. Or a node, whether it may be a variable (it is no member, key or keyword
# argument), and the strength below which it needs parentheses.
_Part = str | tuple[Node, bool, int]


class Speller:
    """Spells the expressions of one file."""

    def __init__(self, file: "TestFile") -> None:
        self._file, self._grammar, self._kinds = file, file.grammar, file.kinds
        self._values: dict[tuple[Node, int], Value] = {}
        self._forms: dict[Node, list[str | _Variable]] = {}
        self._written: dict[Node, Tokens] = {}

    def as_written(self, node: Node) -> Tokens:
        if node not in self._written:
            self._written[node] = self.tokens(node, depth=0)
        return self._written[node]

    def tokens(
        self, node: Node, arguments: Arguments = NO_ARGUMENTS, depth: int = _DEEPEST_VALUE
    ) -> Tokens:
        """Spell a node. Variables are replaced by their values, `depth` times over."""
        tokens: list[str] = []
        if node:
            for piece in self._form(node):
                if isinstance(piece, str):
                    tokens.append(piece)
                    continue
                value = self._value_of_name(piece.node, arguments, depth)
                is_grouped = _regroups(value.strength, piece.needs)
                tokens += _grouped(value.tokens) if is_grouped else value.tokens
        return tuple(with_numbers(tokens, LITERAL))

    def _form(self, whole: Node) -> list[str | _Variable]:
        """Spell all but the variables of a node, once for every use."""
        if whole in self._forms:
            return self._forms[whole]
        form: list[str | _Variable] = []
        names, known = self._kinds.names, self._forms
        pending: list[_Part] = [(whole, True, 0)]
        while pending:  # without recursion, since a sum of strings may have hundreds of terms
            part = pending.pop()
            if isinstance(part, str):
                form.append(sys.intern(part))  # those of all compared tests stay in memory
                continue
            node, may_be_variable, needs = part
            if may_be_variable and node.kind in names:
                form.append(_Variable(node, needs))
            elif node.kind in _PLAIN_WORDS:
                if (word := node.text) not in _NO_MEANING:
                    form.append(sys.intern(word))
            elif needs and _regroups(self._strength(node), needs):
                pending += (")", (node, False, 0), "(")
            elif not needs and node.kind not in names and node in known:
                form += known[node]
            else:
                pending += reversed(self._parts(node, needs))
        self._forms[whole] = form
        return form

    def value(
        self, node: Node, arguments: Arguments = NO_ARGUMENTS, depth: int = _DEEPEST_VALUE
    ) -> Value:
        node = self._grammar.unwrapped(node)
        if node.kind in self._kinds.names:
            return self._value_of_name(node, arguments, depth)
        return Value(self.tokens(node, arguments, depth), self._strength(node))

    def _value_of_name(self, node: Node, arguments: Arguments, depth: int) -> Value:
        name = sys.intern(node.text)
        if name in arguments:
            return arguments[name]
        if name in _NO_MEANING:
            return Value(())
        found = self._file.definition(name, node) if depth else None
        if not found or found.is_function or _is_of_a_count(found.value):
            return Value((name,))
        if found.scope and arguments:
            return _bounded(self.value(found.value, arguments, depth - 1))
        speller, key = found.file.speller, (found.value, depth)
        if key not in speller._values:
            speller._values[key] = _bounded(speller.value(found.value, depth=depth - 1))
        return speller._values[key]

    def _parts(self, node: Node, needs: int) -> list[_Part]:
        kinds = self._kinds
        if node.kind in kinds.strings:
            return self._string(node)
        if node.kind == "regex":
            pattern, _, flags = node.text[1:].rpartition("/")
            return [f'{LITERAL}"{pattern}"', *filter(None, [flags])]
        if (
            node.data.startswith(b"String.raw`", node.start)
            and node["function"].text == "String.raw"
        ):
            return [f'{LITERAL}"{node["arguments"].text[1:-1]}"']
        if node.kind == "type_arguments":
            return []
        if value := self._grammar.cast_value(node):
            return [(value, True, needs)]
        items = node.parts if node.kind in kinds.blocks else parts_of(self._grammar, node)
        if node.kind in kinds.literals:
            text = items[0].text if items and isinstance(items[0], Text) else node.text
            return [LITERAL + (text.lower() if text.isalpha() else text)]
        parts = [node.text] if items is None else _flattened(items)
        if node.kind in kinds.parentheses:
            return _with_roles(parts, needs, needs)
        if node.kind in kinds.operators:
            strength = self._strength(node)
            return _with_roles(parts, strength, strength + 1)
        if node.kind in kinds.collections:
            return list(_with_inner_tuples(_with_roles(parts, 0, 0)))
        return _with_roles(parts, 0, 0)

    def _string(self, node: Node) -> list[_Part]:
        value = self._grammar.string(node)
        prefix = "b" if node.data.startswith((b"b", b"rb"), node.start) else ""
        parts: list[_Part] = [f'{LITERAL}{prefix}"{value}"']
        if ANY_TEXT in value:
            parts += ((name, True, 0) for name in node.find(self._kinds.names))
        return parts

    def _strength(self, node: Node) -> int:
        if node.kind in self._kinds.calls:
            return _CALL if node["arguments"].first else _PLAIN
        if node.kind not in self._kinds.operators:
            return _PLAIN
        operator = " ".join(node.tokens)
        if len(node.children) == 1:
            return STRENGTHS["not"] if operator == "not" else _UNARY
        return STRENGTHS.get(operator, _COMPARISON)


def _is_of_a_count(value: Node) -> bool:
    """Return True for the 0 and 2 of `for (i = 0; i < n; i += 2)`: `i` stands for neither."""
    if not value.code.isdigit():
        return False
    holders = value.parent.parent, value.parent.parent.parent
    return any(loop.kind == "for_clause" or value.end <= _end_of_head(loop) for loop in holders)


def _end_of_head(loop: Node) -> int:
    return loop["body"].start if loop.kind == "for_statement" else 0


def _regroups(strength: int, needs: int) -> bool:
    if strength == _CALL:  # its own parentheses are dropped, so `f(a) + b` could be `f(a + b)`
        return _COMPARISON + 1 < needs < _UNARY
    return strength < needs


def _grouped(tokens: Tokens) -> Tokens:
    return ("(", *tokens, ")")


def _flattened(items: Iterable[Item]) -> list[Node | str]:
    """List nodes, and the text of what is only a token."""
    flat: list[Node | str] = []
    for item in items:
        if isinstance(item, Node):
            flat.append(item if item.is_named else item.text)
        elif isinstance(item, Text):
            is_string = item.text.startswith('"')
            flat.append(f'{LITERAL}{item.text}"' if is_string else item.text)
        elif isinstance(item, str):
            flat.append(item)
        else:
            flat += _flattened(item.parts if isinstance(item, Body) else item)
    return flat


def _with_roles(items: Sequence[Node | str], first_needs: int, others_need: int) -> list[_Part]:
    parts: list[_Part] = []
    previous, last = "", len(items) - 1
    for index, item in enumerate(items):
        if isinstance(item, str):
            if item not in _NO_MEANING:
                parts.append(item)
            previous = item
            continue
        following = items[index + 1] if index < last else ""
        sign = following if isinstance(following, str) else ""
        may_be_variable = previous not in _BEFORE_A_MEMBER and sign not in _AFTER_A_KEY
        # `cases[i]` means a row, and the rows are compared by themselves.
        if sign == "[" and index + 2 <= last and _is_a_name(items[index + 2]):
            may_be_variable = False
        needs = others_need if index else first_needs
        parts.append((item, may_be_variable, _OWNER if sign in _AFTER_AN_OWNER else needs))
        previous = ""
    return parts


def _is_a_name(item: Node | str) -> bool:
    return isinstance(item, Node) and item.text.partition(" as ")[0].isidentifier()


def _with_inner_tuples(parts: Iterable[_Part]) -> Iterator[_Part]:
    """Keep `(1, (2, 3))` apart from `((1, 2), 3)`."""
    for part in parts:
        if not isinstance(part, str) and part[0].kind in ("tuple", "tuple_expression"):
            yield from ("(", part, ")")
        else:
            yield part


def _bounded(value: Value) -> Value:
    if len(value.tokens) <= _LONGEST_VALUE:
        return value
    text = " ".join(token.removeprefix(LITERAL) for token in values_in(value.tokens))
    return Value((LITERAL + text[:_LONGEST_TEXT],))


def values_in(tokens: Tokens) -> Tokens:
    """Keep what says which value is meant: the literals, signs, classes and constants."""
    return tuple(token for token in tokens if token[0] in '"-' or token[0].isupper())


def literals_in(tokens: Tokens) -> Tokens:
    return tuple(token for token in tokens if token[0] == LITERAL)
