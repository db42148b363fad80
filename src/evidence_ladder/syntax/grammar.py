"""How the syntax of a language is read, in the terms that all grammars share."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.assertions import (
    Assertion,
    Catch,
    Relation,
    negated,
    relation_of_operator,
)
from evidence_ladder.syntax.blocks import FileOfTests, Surroundings
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree
from evidence_ladder.syntax.parsing import Patch, parse_with

if TYPE_CHECKING:
    from evidence_ladder.syntax.statements import Layout

Symbol = tuple[str, int, int]  # a qualified name, and where one of its definitions starts and ends

# A call that only logs, whatever the language: `log.info`, `self._logger.debug`.
LOGGING = (
    r"(?:.*\.)?[_#@]*(?i:log|logger|logging|slog|get_?logger)(?:\(.*\))?\."
    r"(?i:log|trace|debug|info|warn|warning|error|exception|critical|print|println)f?"
)

_NONE: frozenset[str] = frozenset()
_NO_NAME = re.compile("(?!)")
_LONGEST_CALLEE = 200  # copying each link of a long chain of calls would be quadratic
_NO_PART_OF_A_NAME = re.compile(r"\s+|::<.*>|(?<=\w)<[^()]*>|[?&](?=\.)")
_ESCAPES = dict(zip("abfnrtv\n", [*"\a\b\f\n\r\t\v", ""], strict=True))
_CODE_POINT = re.compile(r"\\[xuU]\{?([0-9a-fA-F]+)\}?")
_CONTROLS = re.compile(r"[\x00-\x08\n-\x1f\x7f]+")
_UNKNOWNS = re.compile(f"{ANY_TEXT}+")


def kinds(names: str) -> frozenset[str]:
    """Return a set of node kinds, from their names with spaces between."""
    return frozenset(names.split())


class NodeKinds(NamedTuple):
    """What a grammar calls the nodes that generic code looks for."""

    blocks: frozenset[str] = _NONE  # their children are statements
    types: frozenset[str] = _NONE  # in which a string is no value
    functions: frozenset[str] = _NONE  # named or not; each has a `body`
    classes: frozenset[str] = _NONE
    calls: frozenset[str] = _NONE
    strings: frozenset[str] = _NONE  # each is one token: its parts may not cover its text
    parentheses: frozenset[str] = _NONE  # they only wrap their first child
    imports: frozenset[str] = _NONE
    names: frozenset[str] = _NONE
    literals: frozenset[str] = _NONE  # numbers, truth values and null
    collections: frozenset[str] = _NONE  # literal lists and maps, and the pairs in those
    operators: frozenset[str] = _NONE  # expressions with one operator
    branches: frozenset[str] = _NONE
    loops: Mapping[str, str] = MappingProxyType({})  # to the field of what is looped over
    bindings: Mapping[str, tuple[str, str]] = MappingProxyType({})  # to the name's and the value's
    exits: frozenset[str] = _NONE  # return, break and continue
    throws: frozenset[str] = _NONE


class Call(NamedTuple):
    callee: str  # with dots between its names: `self.stock.reserve`, `shop(1).reserve`
    arguments: list[Node]

    @property
    def name(self) -> str:
        return self.callee.rpartition(".")[2]


class Grammar:
    """Reads the syntax of one language. Each language that we parse has a subclass."""

    parsers: Sequence[str] = ()  # tree-sitter's, as `module.function`
    patches: Sequence[Patch] = ()
    kinds = NodeKinds()
    error_words = re.compile(b"")  # a body that holds none of these expects no error by itself
    called_name = re.compile(rb"\b[A-Za-z_]\w*+(?= ?\(|[!<])|(?<=::)\w++")  # may be a function's
    binding_sign: re.Pattern[bytes] | None = re.compile(b"=")  # in each binding of a value
    # In each call, assertion, handler and exit. Code without it is only data.
    action_sign = re.compile(rb"[(`!]|return|break|continue|throw|raise|assert|should|new|try")
    declaration_sign: re.Pattern[bytes] | None = None  # in each binding and each named function
    idle_calls = re.compile(LOGGING)  # callees that run none of the project's code
    skipping_calls = _NO_NAME  # callees that end a test as skipped

    @cached_property
    def layout(self) -> "Layout":
        """Load what the language's formatters may alter."""
        package = type(self).__module__.rpartition(".")[0]
        layout: Layout = import_module(f"{package}.layout").LAYOUT
        return layout

    def parse(self, path: str, text: str) -> SyntaxTree:
        return parse_with(self.parsers, text, self.patches)

    def find_tests(self, tree: SyntaxTree, around: Surroundings) -> FileOfTests:
        return FileOfTests()

    def symbols(self, tree: SyntaxTree) -> Iterable[Symbol]:
        return ()

    def is_executable(self, tree: SyntaxTree) -> bool:
        """Return True if a coverage tool finds anything to run in it."""
        return True

    def inline_tests(self, tree: SyntaxTree) -> list[Node]:
        """Return the parts of a file of code that are only built for tests."""
        return []

    def remarks(self, tree: SyntaxTree) -> list[Node]:
        """Return the comments and docstrings, in order."""
        return tree.comments

    def is_docstring(self, node: Node) -> bool:
        return False

    def assertion(self, node: Node) -> Assertion | None:
        """The assertion that a node is, if it is one. An outer node is asked before an inner."""
        return None

    def guard(self, node: Node, condition: Node, holds: bool) -> Assertion:
        """Return the assertion of a branch that fails the test, unless its condition is `holds`."""
        return self.claim(node, condition, holds)

    def catch(self, node: Node) -> Catch | None:
        return None

    def lazy_variable(self, statement: Node, offset: int) -> tuple[str, str] | None:
        """The name and the text of a top-level variable at a place, if its first use makes it."""
        return None

    def lazy_values(self, test: Node) -> dict[str, Node]:
        """Find the values that the groups around a test define for it, as RSpec's `let` does."""
        return {}

    def skip_condition(self, call: Call) -> tuple[Node, bool]:
        """Return what a skipping call depends on, if anything, and the value at which it skips."""
        return ABSENT, True

    def is_too_late(self, call: Node) -> bool:
        """Say if a function that is handed to the call surely runs after the test has ended."""
        return False

    def is_not_awaited(self, statement: Node) -> bool:
        """Return True if the test may end before the statement's work has."""
        return False

    def may_assert(self, call: Call, body: Node) -> bool:
        """Return True if a call in a test's body is of a kind that can fail the test, unseen."""
        return False

    # Reading expressions, as most grammars spell them

    def is_call(self, node: Node) -> bool:
        return node.kind in self.kinds.calls

    def is_throw(self, node: Node) -> bool:
        return node.kind in self.kinds.throws

    def call(self, node: Node) -> Call:
        arguments = node["arguments"]
        return Call(self.callee(node, arguments.start or node.end), arguments.children)

    @staticmethod
    def callee(node: Node, end: int) -> str:
        text = node.data[max(node.start, end - _LONGEST_CALLEE) : end].decode(errors="ignore")
        return text if text.isidentifier() else _NO_PART_OF_A_NAME.sub("", text).replace("::", ".")

    def inside(self, node: Node) -> list[Node]:
        """Return the statements and expressions that run as parts of a node."""
        return node.children

    def statements(self, body: Node) -> list[Node]:
        """Return those of a function or a branch, whose body may also be a single expression."""
        statements = [body] if body else []
        while len(statements) == 1 and statements[0].kind in self.kinds.blocks:
            statements = statements[0].children
        return statements

    def condition(self, branch: Node) -> Node:
        """Absent for a case that only lists values."""
        return branch["condition"]

    def arms(self, branch: Node) -> tuple[list[Node], list[Node]]:
        """Return what runs if its condition holds, and what runs if not."""
        return [branch["consequence"] or branch["body"]], branch.all("alternative")

    def unwrapped(self, node: Node) -> Node:
        while node.kind in self.kinds.parentheses:
            node = node.first
        return node

    def cast_value(self, node: Node) -> Node:
        """Return the value in a node that only states its type, and ABSENT for any other."""
        return ABSENT

    def operation(self, node: Node) -> tuple[str, list[Node]]:
        """Return the operator and the operands. The operator is empty for any other node."""
        if node.kind not in self.kinds.operators:
            return "", []
        return " ".join(node.tokens), [self.unwrapped(child) for child in node.children]

    def claim(self, node: Node, condition: Node, holds: bool = True) -> Assertion:
        """Return the assertion that a condition holds, or does not."""
        condition = self.unwrapped(condition)
        operator, operands = self.operation(condition)
        if operator in ("!", "not"):
            return self.claim(node, operands[0], not holds)
        if relation := relation_of_operator(operator):
            relation = relation if holds else negated(relation)
            return Assertion(node, relation, operands[0], tuple(operands[1:]))
        return Assertion(node, Relation.TRUE if holds else Relation.FALSE, condition)

    def bindings(self, root: Node) -> Iterator[tuple[str, Node, Node]]:
        """Yield the name, the value and the whole of each `name = value` below a node."""
        for node in root.find(self.kinds.bindings, sign=self.binding_sign):
            left, right = (node[field] for field in self.kinds.bindings[node.kind])
            names, values = [left], [right]
            if right.kind == "expression_list":  # `a, b = 1, 2`
                names = left.children or node.all(self.kinds.bindings[node.kind][0])
                values = right.children
            for name, value in zip(names, values, strict=False):
                if name and value:
                    yield name.text, value, node

    def string(self, node: Node) -> str:
        """Return the value of a string, a template or a sum of them. All else is ANY_TEXT."""
        text = "".join(self._pieces(node))
        # JavaScript and Java escape a character beyond 16 bits as two halves.
        return merge_unknowns(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))

    def _pieces(self, whole: Node) -> Iterator[str]:
        pending = [whole]
        while pending:
            node = pending.pop()
            is_sum = node.kind in self.kinds.operators and node.tokens == ["+"]
            if is_sum or node.kind in self.kinds.strings or node.kind in self.kinds.parentheses:
                pending += reversed(node.children)
            elif node.kind.endswith(("_fragment", "_content")):
                position = node.start
                for escape in node.children:
                    yield node.data[position : escape.start].decode() + _unescaped(escape.text)
                    position = escape.end
                yield node.data[position : node.end].decode()
            elif not node.kind.endswith(("_start", "_end")):
                yield _unescaped(node.text) if node.kind == "escape_sequence" else ANY_TEXT


def merge_unknowns(name: str) -> str:
    return _UNKNOWNS.sub(ANY_TEXT, name)


def as_reported(title: str) -> str:
    """A title whose control characters match anything: reporters drop, escape or replace them."""
    return _CONTROLS.sub(ANY_TEXT, title)


def _unescaped(escape: str) -> str:
    if digits := _CODE_POINT.fullmatch(escape):
        code = int(digits[1], 16)
        return chr(code) if code < 0x110000 else ANY_TEXT
    return ANY_TEXT if escape[1:].isdigit() else _ESCAPES.get(escape[1:], escape[1:])
