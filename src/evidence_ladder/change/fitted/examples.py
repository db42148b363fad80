"""The examples that tests give: literal inputs, with the literal result that they expect."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.change.constants import constants
from evidence_ladder.change.fitted.literals import (
    ANY_VALUE,
    ERROR,
    FALSE,
    NULL,
    TRUE,
    Value,
    is_special,
    value_of,
)
from evidence_ladder.change.test_versions import Side
from evidence_ladder.model.place import Place
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tables import cells_of
from evidence_ladder.testcode.tests import Test
from evidence_ladder.testcode.tokens import LITERAL, Tokens, literals_in

_IMPLIED = {Relation.TRUE: [TRUE], Relation.FALSE: [FALSE, NULL], Relation.RAISES: [ERROR]}
_EXPECTS_A_VALUE = (Relation.EQUAL, Relation.NEAR, Relation.OTHER, *_IMPLIED)
_MOST_IN_A_ROW = 12
_RECORD = re.compile(r"\{[^{}]*\}|^ *- .*(?:\n +[^- \n].*)*|^.*[,|\t].*", re.MULTILINE)
_CALLED = re.compile(r"(\w+)[({]")
_KEY = re.compile(r"[\"']?\w+[\"']?: ")


class Example(NamedTuple):
    place: Place
    inputs: tuple[Value, ...]
    expected: tuple[Value, ...]  # of a row, the same as its inputs: either may stand anywhere
    set_up: tuple[Value, ...] = ()  # other literals of the test, which may be inputs

    @property
    def literals(self) -> set[Value]:
        return {*self.inputs, *self.expected, *self.set_up}

    def shows(self, given: Value, result: Sequence[Value]) -> bool:
        """Return True if it has this input, and expects this result."""
        expected, answer = Counter(self.expected), Counter(result)
        if self.expected is self.inputs:
            expected[given] -= 1
        elif len(result) > 1:  # a record, which may repeat its inputs
            answer = Counter(value for value in result if value not in self.inputs)
        if not answer or answer - +expected:
            return False
        if given == ANY_VALUE:
            return len({*self.inputs, *self.expected}) > len(answer)
        # Too many tests expect `true` or nothing for a value of their set-up to mean anything.
        return given in self.inputs or (given in self.set_up and any(map(is_special, result)))


def examples_of(test: Test, side: Side) -> list[Example]:
    """Make one of each row, and one of all that the test expects of the same inputs."""
    examples: dict[tuple[Value, ...], Example] = {}
    bodies = (file.tokens(body, with_values=False) for file, body in test.bodies)
    unused = Counter(_values(token for tokens in bodies for token in tokens))
    for check in test.checks:
        inputs, expected = (_spelled(t, check, side) for t in (check.subject, check.expected))
        unused -= Counter(inputs + expected)
        if check.is_row and 1 < len(inputs) <= _MOST_IN_A_ROW:
            examples[inputs] = Example(check.place, inputs, inputs)
        elif check.relation in _EXPECTS_A_VALUE:
            expected = tuple(_IMPLIED.get(check.relation, expected))
            if check.relation is Relation.OTHER and not inputs:
                inputs = expected
            if f" - {LITERAL}1 " in " ".join(("", *check.subject, "")):
                inputs += ("-1",)
            earlier = examples.get(inputs, Example(check.place, inputs, ()))
            examples[inputs] = earlier._replace(expected=earlier.expected + expected)
    return [example._replace(set_up=tuple(unused)) for example in examples.values()]


def examples_in_data(path: str, text: str) -> Iterator[Example]:
    """Make one of each line of a CSV file or the like, and of each record of JSON or YAML."""
    line, start = 1, 0
    for record in _RECORD.finditer(text):
        line, start = line + text.count("\n", start, record.start()), record.start()
        cells = cells_of(re.sub(r"[\t\n]", ",", _KEY.sub("", record[0].strip(" -[]"))))
        row = tuple(_cell(cell) for cell in cells if cell)
        if 1 < len(row) <= _MOST_IN_A_ROW:
            yield Example(Place(path, line), row, row)


def _cell(text: str) -> Value:
    return value_of(text) or f'"{text}"'


def _spelled(tokens: Tokens, check: Check, side: Side) -> tuple[Value, ...]:
    """List the literals of some tokens, with those that the project's constants stand for."""
    called = _CALLED.findall(check.text)  # looking up each class would parse many files
    names = {token for token in tokens if token[0].isupper() and token not in called}
    named = constants(side, check.place.file, names)
    return tuple(_values(named.get(token, token) for token in tokens))


def _values(tokens: Iterable[str]) -> Iterator[Value]:
    for token in literals_in(tuple(tokens)):
        text = token[1:].removeprefix("b")
        if value := text if text.startswith('"') else value_of(token[1:]):
            yield value
