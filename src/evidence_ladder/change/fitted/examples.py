"""The examples that tests give: literal inputs, with the literal result that they expect."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.change.fitted.literals import (
    ANY_VALUE,
    FALSE,
    NULL,
    TRUE,
    Literals,
    Value,
    is_special,
)
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.syntax.assertions import Assertion, Relation
from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.numbers import number
from evidence_ladder.syntax.offsets import any_between
from evidence_ladder.testcode import read_tests
from evidence_ladder.testcode.tables import cells_of

_IMPLIED = {Relation.TRUE: (TRUE,), Relation.FALSE: (FALSE, NULL)}
_EXPECTS_A_VALUE = (Relation.EQUAL, Relation.NEAR, Relation.OTHER, *_IMPLIED)
_ROWS = kinds("struct_expression")  # besides a language's collections
_MAKES_A_ROW = re.compile(r"param|arguments|of|row")
_MOST_IN_A_ROW, _LONGEST_ROW = 12, 2000  # values, and bytes


class Example(NamedTuple):
    line: int
    values: tuple[Value, ...]  # the inputs and what is expected, which may stand in any order
    implied: tuple[Value, ...] = ()  # expected without being written, as by `assert not x`
    set_up: tuple[Value, ...] = ()  # other literals of the test, which may be inputs

    @property
    def literals(self) -> set[Value]:
        return {*self.values, *self.set_up}

    def shows(self, given: Value, result: Sequence[Value]) -> bool:
        """Return True if it has this input, and expects this result."""
        if not all(value in (self.implied or self.values) for value in result):
            return False
        expected = Counter(self.implied or self.values)
        if given == ANY_VALUE:
            return Counter(result) < expected
        if given in self.values:
            expected[given] -= 1
        elif given not in self.set_up or not any(map(is_special, result)):
            return False  # too many tests expect `true` or nothing for that to mean anything
        return Counter(result) <= +expected


def examples_in(source: Literals, value: Value | None) -> Iterator[Example]:
    """List the examples of a file's tests: of each assertion, and of each row of a table.

    Given a value, it may leave out those that cannot hold it.
    """
    places = None if value is None else source.places_of(value)

    def may_hold_it(start: int, end: int) -> bool:
        return places is None or any_between(places, start, end)

    for test in read_tests(source.file.path, source.file.data).tests:
        span = source.tree.bytes_of(test.span)
        if may_hold_it(span.start, span.stop):
            yield from _of_assertions(source, test.span)
    is_all_tests = kind_of(source.file.path) is Kind.TEST
    for root in [source.tree.root] if is_all_tests else source.grammar.inline_tests(source.tree):
        for node in source.walk(root, into=lambda node: may_hold_it(node.start, node.end)):
            for row in (_row(source, node), *_rows_in_text(source, node)):
                if 1 < len(row) <= _MOST_IN_A_ROW:
                    yield Example(source.lines_of(node).start, row)


def _of_assertions(source: Literals, span: range) -> Iterator[Example]:
    local: dict[str, Sequence[Node]] = {}
    set_up: list[Value] = []  # the literals of the statements so far that assert nothing
    inside = source.tree.bytes_of(span)
    read_up_to = inside.start
    for node in source.walk(source.tree.root, span):
        if node.start < read_up_to or node.end > inside.stop:
            continue
        if node.kind in source.grammar.kinds.bindings or node["initializer"]:
            local |= source.bindings(node["initializer"] or node)
        assertion = _assertion(source, node)
        if assertion is None:
            set_up += filter(None, [source.value(node)])
            continue
        read_up_to = node.end
        if assertion.relation in _EXPECTS_A_VALUE:
            operands = (assertion.subject, *assertion.expected)
            own = tuple(value for operand in operands for value in source.values(operand, local))
            implied = _IMPLIED.get(assertion.relation, ())
            yield Example(source.tree.line(node.start), own, implied, tuple(set_up))


def _assertion(source: Literals, node: Node) -> Assertion | None:
    """Read an assertion, also one that is written as `if got != want { t.Fail() }`."""
    grammar = source.grammar
    if node.kind not in grammar.kinds.branches or not node["condition"]:
        return grammar.assertion(node)
    for statement in grammar.statements(node["consequence"]):
        inner = grammar.assertion(statement) or grammar.assertion(statement.first)
        if inner and inner.relation is Relation.FAILS:
            return grammar.guard(node, node["condition"], holds=False)
    return None


def _row(source: Literals, node: Node) -> tuple[Value, ...]:
    """Give the values of what may be one row of a table of cases, such as `(731, 450)`."""
    grammar = source.grammar
    is_made = grammar.is_call(node) and _MAKES_A_ROW.fullmatch(grammar.call(node).name)
    if not (is_made or node.kind in _ROWS or node.kind in grammar.kinds.collections):
        return ()
    table = node.parent.parent if node.parent.kind in grammar.kinds.parentheses else node.parent
    is_in_a_table = table.kind in grammar.kinds.collections or table.kind.endswith("argument_list")
    is_short = node.end - node.start <= _LONGEST_ROW
    return tuple(source.values(node)) if is_in_a_table and is_short else ()


def _rows_in_text(source: Literals, node: Node) -> Iterator[tuple[Value, ...]]:
    """List the rows of a table that is written as text, as for JUnit's `@CsvSource`."""
    if node.kind not in source.grammar.kinds.strings:
        return
    for line in source.grammar.string(node).split("\n"):
        cells = cells_of(line)
        yield tuple(
            number(cell) or (cell if cell in (TRUE, FALSE) else f'"{cell}"') for cell in cells
        )
