"""What a test checks: its assertions, those of its helpers and hooks, and its tables' rows."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.model.findings import Place
from evidence_ladder.model.words import shorten
from evidence_ladder.syntax.assertions import Assertion, Relation, relation_of_operator
from evidence_ladder.syntax.blocks import Block
from evidence_ladder.syntax.nodes import ABSENT, Node
from evidence_ladder.testcode.files import (
    LITERAL,
    Arguments,
    Declaration,
    TestFile,
    Tokens,
    literals_in,
    values_in,
)
from evidence_ladder.testcode.tables import FoundRow, rows_around, rows_within
from evidence_ladder.testcode.walk import Walk, is_any_failure, sounds_asserting

_DEEPEST_HELPER = 5
_MOST_HELPER_CALLS = 200  # for one test: helpers that call helpers multiply
_LONGEST_TEXT = 160
_HOOK = re.compile(r"(?:^|[@.\s])(?i:set_?up|tear_?down|before|after)|autouse")
_STATED_ERROR = re.compile(
    r'should_panic(?:[( =]+(?:expected = )?"[^"]*"\)?)?|expected\w* *= *[\w.]+\.class'
)
_TRUTHS = {
    LITERAL + "true": Relation.TRUE,
    **{LITERAL + no: Relation.FALSE for no in ("false", "none", "null", "nil", "undefined")},
}
_HANDLERS = frozenset({"except_clause", "catch_clause", "rescue"})
_SHORT_CIRCUITS = frozenset({"&&", "||", "and", "or"})
_CONJUNCTIONS = {Relation.TRUE: ("and", "&&"), Relation.FALSE: ("or", "||")}


class Check(NamedTuple):
    """An assertion that can fail, or a row of a table."""

    # Tests that share a hook or a table have the same check. Each call of a helper gives another.
    identity: tuple[str | int, ...]
    place: Place
    text: str
    relation: Relation | None  # None for a row
    subject: Tokens  # of a row, all of it
    expected: Tokens = ()
    written: Tokens = ()  # the claim as it stands, with its operators and its matcher
    inputs: Tokens = ()  # the literals of the call that it is about
    is_reversed: bool = False  # `written` has the bound first, or says when to fail
    conditions: int = 0  # the branches and early exits that may keep it from running
    # Its loss is none: a table that is computed, a count of the other assertions, or a helper's
    # `if err != nil` about its own work.
    is_incidental: bool = False
    guarded_call: str = ""  # of `got, err := f()`: with the call, the need for this check goes
    given: Tokens = ()  # the values that the test hands to the helper which makes it
    table: int = 0  # of a row: where its table starts
    title: str = ""  # of a row: the value that only names its test, with `_` for each space

    @property
    def is_row(self) -> bool:
        return self.relation is None

    @property
    def untitled(self) -> Tokens:
        return tuple(one for one in self.subject if one.replace(" ", "_") != self.title)


class Checklists:
    """Reads the checks of tests, and goes through each helper once."""

    def __init__(self) -> None:
        self._bodies: dict[tuple[str, Node], _Body] = {}
        self._hooks: dict[str, list[tuple[Node, Node]]] = {}

    def of(self, file: TestFile, test: Block) -> list[Check]:
        checks = [*self._checks(self._own_body(file, test), {}, (), [_MOST_HELPER_CALLS])]
        if test.expects_error and not test.is_row and (stated := _stated_error(file, test)):
            if is_any_failure(stated.expected):
                checks = [check for check in checks if check.is_row]
            checks.append(stated)
        for helper in self._implied(file, test):
            checks += self._checks(helper, {}, (-1,), [_MOST_HELPER_CALLS])
        rows = [_row(row, _title(test)) for row in rows_around(file, test)]
        return list({check.identity: check for check in checks + rows}.values())

    def skips(self, file: TestFile, test: Block) -> list[Node]:
        """The marks and calls that skip a test or expect it to fail, under a condition or not."""
        return [*test.skips, *self._own_body(file, test).walk.skips]

    def surely_fails(self, file: TestFile, test: Block) -> bool:
        return self._own_body(file, test).walk.surely_fails

    def preparations(self, file: TestFile, test: Block) -> list[tuple[TestFile, Node, list[Node]]]:
        """The body of each fixture, hook and helper of a test, with the calls in it that skip."""
        helpers = (helper for _, helper in self._own_body(file, test).helpers)
        called = (self._body(one.file, one.value["body"]) for one in helpers)
        return [(b.file, b.node, b.walk.skips) for b in (*self._implied(file, test), *called)]

    def _own_body(self, file: TestFile, test: Block) -> "_Body":
        return self._body(file, test.body, {one.node for one in test.inner})

    def _body(self, file: TestFile, node: Node, subtests: Iterable[Node] = ()) -> "_Body":
        if (file.path, node) not in self._bodies:
            self._bodies[file.path, node] = _Body(file, node, subtests)
        return self._bodies[file.path, node]

    def _checks(
        self, body: "_Body", arguments: Arguments, calls: tuple[int, ...], budget: list[int]
    ) -> Iterator[Check]:
        """`calls` has the places of the calls that led to this body."""
        file = body.file
        for assertion in body.assertions:
            yield body.check(assertion, arguments, calls)
        if body.may_check or not calls:  # a helper that checks nothing loops only to set up
            yield from map(_row, body.rows)
        for call, helper in body.helpers:
            budget[0] -= 1
            if len(calls) < _DEEPEST_HELPER and call.start not in calls and budget[0] > 0:
                inner = self._body(helper.file, helper.value["body"])
                given = _arguments(file, call, helper, arguments) if inner.may_check else {}
                conditions = body.conditions(call)
                handed = values_in(file.tokens(call["arguments"])) if inner.may_check else ()
                for check in self._checks(inner, given, (*calls, call.start), budget):
                    more = 0 if check.is_row else conditions
                    yield check._replace(conditions=check.conditions + more, given=handed)

    def _implied(self, file: TestFile, test: Block) -> Iterator["_Body"]:
        """What runs for a test without a call: its fixtures, its hooks, a body given by name."""
        if file.path not in self._hooks:
            self._hooks[file.path] = list(_hooks(file))
        for scope, hook in self._hooks[file.path]:
            if test.node.is_within(scope):
                yield self._body(file, hook["body"])
        head = test.body.parent["parameters"] if test.body else test.node["arguments"]
        for name in head.find(file.kinds.names):
            found = file.definition(name.text, name)
            if found and found.value.kind in file.kinds.functions:
                yield self._body(found.file, found.value["body"])


class _Body:
    """The body of a test or a helper."""

    def __init__(self, file: TestFile, node: Node, subtests: Iterable[Node]) -> None:
        self.file, self.node = file, node
        # A function that it defines and calls is a helper like any other.
        closures = (one for one in node.find(file.kinds.functions) if one in file.callers)
        self._apart = {*subtests, *closures}
        self.walk = Walk(file.language, node, self._apart)
        self.rows = list(rows_within(file, node, self._apart))
        self.assertions: list[Assertion] = []
        self.helpers: list[tuple[Node, Declaration]] = []
        for assertion in self.walk.assertions:
            # A project's own `assertSoldOut(…)` is what its body asserts, whatever its name says.
            if assertion.live and not self._follow(assertion.node):
                self.assertions += self._conjuncts(assertion)
        for call, is_dropped in self.walk.calls:
            if is_dropped or call in self._asserting or self._follow(call):
                continue
            if self._may_assert(call):
                arguments = tuple(file.language.call(call).arguments)
                self.assertions.append(Assertion(call, Relation.OTHER, expected=arguments))

    @property
    def may_check(self) -> bool:
        return bool(self.assertions or self.helpers)

    def _follow(self, node: Node) -> bool:
        """Note a call of a helper that a test file defines. Returns whether the node is one."""
        file = self.file
        name = file.language.call(node).name if node.kind in file.kinds.calls else ""
        found = file.definition(name, node) if name.isidentifier() else None
        if not found or found.value.kind not in file.kinds.functions:
            return False
        is_inside = found.file is file and found.value.is_within(self.node)
        if found.value in self._apart or not is_inside:  # else the walk has been through it
            self.helpers.append((node, found))
        return True

    def _may_assert(self, call: Node) -> bool:
        """Whether a call of code that cannot be seen is made only to check something."""
        language, statement = self.file.language, call.parent
        if statement.kind.startswith("await"):
            statement = statement.parent
        if statement.kind != "expression_statement" and statement.kind not in language.kinds.blocks:
            return False
        return sounds_asserting(language.call(call).callee)

    def _conjuncts(self, assertion: Assertion) -> Iterator[Assertion]:
        """`assert a and b` is two assertions. So are `a < b < c` and `(a, b) == (1, 2)`."""
        language, pending = self.file.language, [assertion]
        while pending:
            one = pending.pop()
            operator, operands = language.operation(one.subject)
            if operator in _CONJUNCTIONS.get(one.relation, ()):
                holds = one.relation is Relation.TRUE
                pending += (language.claim(one.node, part, holds) for part in reversed(operands))
            elif one.relation is Relation.TRUE and operands[2:]:
                for link, left, right in zip(
                    operator.split(), operands, operands[1:], strict=False
                ):
                    relation = relation_of_operator(link) or Relation.OTHER
                    yield Assertion(one.node, relation, left, (right,))
            elif pairs := self._parts_compared(one):
                yield from (one._replace(subject=left, expected=(right,)) for left, right in pairs)
            else:
                yield one

    def _parts_compared(self, assertion: Assertion) -> list[tuple[Node, Node]]:
        """Of an equality of two sequences that are written out, each with its counterpart."""
        if assertion.relation is not Relation.EQUAL or len(assertion.expected) != 1:
            return []
        subject = assertion.subject
        if subject.kind in self.file.kinds.names and self._written(subject).text.startswith("["):
            return []  # it may have been filled since
        left, right = map(self._elements, (subject, *assertion.expected))
        return list(zip(left, right, strict=True)) if len(left) == len(right) else []

    def _elements(self, node: Node) -> list[Node]:
        value = self._written(node)
        if value.kind not in self.file.kinds.collections or value.text.startswith("{"):
            return []
        elements = value.children
        return [] if any(one.text.startswith(("*", "...")) for one in elements) else elements

    def _written(self, node: Node) -> Node:
        """The value of a variable of this file, else the node itself."""
        file = self.file
        found = file.definition(node.text, node) if node.kind in file.kinds.names else None
        return found.value if found and found.file is file and not found.is_one_of_several else node

    def check(self, assertion: Assertion, arguments: Arguments, calls: tuple[int, ...]) -> Check:
        file, (node, relation, actual, wanted, *_) = self.file, assertion
        is_guard = node.kind in file.kinds.branches
        claim = file.language.condition(node) if is_guard else node
        subject = file.tokens(actual, arguments)
        expected = tuple(token for one in wanted for token in file.tokens(one, arguments))
        is_reversed = is_guard
        if len(wanted) == 1 and relation is not Relation.RAISES and _is_constant(subject):
            subject, expected, actual, is_reversed = expected, subject, wanted[0], not is_guard
        if relation is Relation.EQUAL and len(expected) == 1 and expected[0] in _TRUTHS:
            relation, expected = _TRUTHS[expected[0]], ()
        # A bare `result` is about the call that gave it.
        inputs = file.tokens(actual, arguments, depth=0 if actual.holds(file.kinds.calls) else 1)
        is_error_guard = relation is Relation.FALSE and actual.text == "err"
        return Check(
            (file.path, node.start, assertion.subject.start, *calls),
            Place(file.path, file.tree.line(node.start)),
            _text(f"if {claim.text}" if is_guard else claim.text),
            relation,
            subject,
            expected,
            file.tokens(claim, depth=0),
            literals_in(inputs),
            is_reversed,
            self.conditions(node),
            is_incidental=relation is Relation.COUNT or (is_error_guard and bool(calls)),
            guarded_call=self._call_that_gave(actual) if is_error_guard else "",
        )

    def _call_that_gave(self, error: Node) -> str:
        found = self.file.definition(error.text, error)
        if found and found.is_one_of_several and found.value.kind in self.file.kinds.calls:
            return self.file.language.call(found.value).name
        return ""

    def conditions(self, node: Node) -> int:
        """How many branches around a node, and early exits before it, may keep it from running."""
        start, count = node.start, 0
        while node != self.node and (node := node.parent):
            count += self._is_conditional(node) and node not in self._asserting
            count += bisect_right(self._exits.get(node, ()), start)
        return count

    def _is_conditional(self, node: Node) -> bool:
        if node.kind in self.file.kinds.branches or node.kind in _HANDLERS:
            return True
        if self.file.language.is_not_awaited(node):
            return True
        is_statement = node.parent.kind == "expression_statement"
        return is_statement and self.file.language.operation(node)[0] in _SHORT_CIRCUITS

    @cached_property
    def _asserting(self) -> set[Node]:
        return {one.node for one in self.walk.assertions}

    @cached_property
    def _exits(self) -> dict[Node, list[int]]:
        """Where the early exits of each function end. One that follows a failure is none."""
        kinds, exits = self.file.kinds, dict[Node, list[int]]()
        for node in self.node.find(kinds.exits):
            scope, is_failure = node, False
            while scope != self.node and scope.kind not in kinds.functions:
                scope = scope.parent
                is_failure |= scope in self._asserting
            if not is_failure:
                exits.setdefault(scope, []).append(node.end)
        return exits


def _stated_error(file: TestFile, test: Block) -> Check | None:
    """The error that an annotation expects: `#[should_panic]`, `@Test(expected = …)`."""
    start = (test.attributes or test.node).start
    stated = _STATED_ERROR.search(file.tree.data[start : test.body.start].decode(errors="replace"))
    if not stated:
        return None
    expected = tuple(re.findall(r'"[^"]*(?=")|\b[A-Z]\w*', stated[0]))
    place, subject = Place(file.path, file.tree.line(start)), file.tokens(test.body)
    return Check(
        (file.path, start, -1), place, _text(stated[0]), Relation.RAISES, subject, expected
    )


def _is_constant(tokens: Tokens) -> bool:
    return bool(tokens) and not any(token[0].isalpha() or token[0] == "_" for token in tokens)


def _row(row: FoundRow, title: str = "") -> Check:
    file, node = row.file, row.node
    return Check(
        (file.path, node.start),
        Place(file.path, file.tree.line(node.start)),
        _text(node.text),
        None,
        file.tokens(node),
        conditions=int(row.is_filtered),
        is_incidental=row.is_computed,
        table=node.parent.start,
        title=title,
    )


def _title(test: Block) -> str:
    """The name of a test that is a row, if that value of the row does nothing but name it."""
    naming = test.body.parent.parent.first
    is_only_a_name = test.is_row and naming.text not in test.body.text
    return f'{LITERAL}"{test.name}"'.replace(" ", "_") if is_only_a_name else ""


def _text(source: str) -> str:
    return shorten(" ".join(source[: 10 * _LONGEST_TEXT].split()), _LONGEST_TEXT)


def _arguments(file: TestFile, call: Node, helper: Declaration, outer: Arguments) -> Arguments:
    """What a call gives each parameter of a helper."""
    function, names = helper.value, list[str]()
    given: dict[str, Tokens] = {}
    for parameter in function["parameters"].children or [function["parameter"]]:
        first = next(parameter.find(file.kinds.names), ABSENT)
        own = [one.text for one in parameter.all("name") or [first]]
        names += (name for name in own if name not in ("self", "cls", ""))
        if parameter["value"]:
            given[own[0]] = helper.file.tokens(parameter["value"])
    for number, argument in enumerate(file.language.call(call).arguments):
        if argument["name"].text in names and argument["value"]:
            given[argument["name"].text] = file.tokens(argument["value"], outer)
        elif number < len(names):
            given[names[number]] = file.tokens(argument, outer)
    return given


def _hooks(file: TestFile) -> Iterator[tuple[Node, Node]]:
    """The functions that a runner calls around tests, each after the block that it serves."""
    kinds, tests = file.kinds, {test.node for test in file.blocks}

    def is_outside_tests(node: Node) -> bool:
        return node not in tests and node.parent not in tests

    for function in file.tree.root.find(kinds.functions | kinds.calls, stop=tests.__contains__):
        if function.kind not in kinds.functions or not is_outside_tests(function):
            continue
        statement = function
        while statement.parent.kind not in kinds.blocks and statement.parent.parent:
            if statement.parent.parent.kind in kinds.classes:
                break
            statement = statement.parent
        head = file.tree.data[statement.start : function["body"].start].decode(errors="replace")
        if _HOOK.search(head[:_LONGEST_TEXT].partition('"')[0].partition("'")[0]):
            yield statement.parent, function
