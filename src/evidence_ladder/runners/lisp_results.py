"""What the FiveAM driver says of a system's tests."""

import re
from functools import cache
from typing import NamedTuple

from evidence_ladder.model.findings import Place
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.tree import Tree
from evidence_ladder.store.json import Field, load

_DEFINITION = re.compile(r"\((?:[\w.]+:+)?(?:def-)?test\s+\(?([^\s()]+)", re.IGNORECASE)


class Testable(NamedTuple):
    """A test or a suite."""

    package: str
    name: str
    docstring: str = ""


class Check(NamedTuple):
    outcome: Outcome
    reason: str
    signals: bool  # it expects a condition


class LispTest(NamedTuple):
    testable: Testable
    place: Place | None  # None for a library's test
    own: bool  # it is in the suite that was run; any other ran only as a dependency, if at all
    suites: tuple[Testable, ...]  # all that would run it, outermost first
    depends_on: tuple[Testable, ...]
    checks: tuple[Check, ...]


class LispResults(NamedTuple):
    tests: tuple[LispTest, ...]
    load_error: str | None  # the system did not compile
    refusal: str | None  # the system or the suite does not exist


def read_lisp_results(path: str, tree: Tree) -> LispResults:
    @cache
    def lines(file: str) -> dict[str, int]:
        text = tree.read(file).decode("utf-8", "replace") if tree.has(file) else ""
        return {
            found[1].upper(): number
            for number, line in enumerate(text.split("\n"), 1)
            if (found := _DEFINITION.search(line))
        }

    def read_test(field: Field) -> LispTest:
        testable, file = _testable(field), field["file"].optional(Field.text)
        return LispTest(
            testable,
            Place(file, lines(file).get(testable.name.upper())) if file else None,
            bool(field["own"].optional(Field.flag)),
            tuple(map(_testable, field["suites"].elements())),
            tuple(_named(name.text()) for name in field["depends-on"].elements()),
            tuple(map(_check, field["checks"].elements())),
        )

    document = load(path, "The FiveAM driver's output", "Run the suite again.")
    return LispResults(
        tuple(map(read_test, document["tests"].optional(Field.elements) or ())),
        document["load-error"].optional(Field.text),
        document["refusal"].optional(Field.text),
    )


def _named(text: str, docstring: str = "") -> Testable:
    package, _, name = text.partition("::")
    return Testable(package, name, docstring)


def _testable(field: Field) -> Testable:
    return _named(field["id"].text(), field["docstring"].optional(Field.text) or "")


def _check(field: Field) -> Check:
    signals = bool(field["signals"].optional(Field.flag))
    return Check(field["outcome"].choice(Outcome), field["reason"].text().strip(), signals)
