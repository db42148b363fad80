"""The body of a test or of a helper: its own assertions, and the helpers that it calls."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from evidence_ladder.syntax.assertions import Assertion, Relation, relation_of_operator
from evidence_ladder.syntax.blocks import Block
from evidence_ladder.syntax.nodes import ABSENT, Node
from evidence_ladder.testcode.answers import Answers
from evidence_ladder.testcode.caught import HANDLERS
from evidence_ladder.testcode.declarations import Declaration
from evidence_ladder.testcode.focus import focus_on, places_of
from evidence_ladder.testcode.walk import Walk, sounds_asserting

if TYPE_CHECKING:
    from evidence_ladder.testcode.checks import Check
    from evidence_ladder.testcode.files import TestFile

_SHORT_CIRCUITS = frozenset({"&&", "||", "and", "or"})
_CONJUNCTIONS = {Relation.TRUE: ("and", "&&"), Relation.FALSE: ("or", "||")}
_MAY_ASSERT = re.compile(rb"assert|expect|should|require\.|\.(?:Fatal|Error)")
_FIRST_ASSERTIONS = 4
_MAY_HOLD_A_FUNCTION = re.compile(rb"def |fn |func|lambda|=>|->|\|")


class Body:
    """Get one from `TestFile.body`. Nothing is read before it is asked for."""

    def __init__(self, file: "TestFile", node: Node, subtests: Sequence[Node]) -> None:
        self.file, self.node, self._subtests = file, node, subtests
        # Whether a call of it can fail a test, and whether it expects an error. See `judgement`.
        self.can_fail: bool | None = None
        self.errors = Answers()
        self.may_check_a_status: bool | None = None
        self.refusing_helpers: list[int] | None = None  # where it names one
        self.rows: list[Check] | None = None
        self.checks: dict[tuple[int, ...], list[Check]] = {}  # see `checks`

    @cached_property
    def apart(self) -> set[Node]:
        """Find its subtests, and the functions that it defines and calls, which are helpers."""
        apart, node, file = set(self._subtests), self.node, self.file
        functions = node.find(file.kinds.functions, apart.__contains__, _MAY_HOLD_A_FUNCTION)
        apart.update([inner for inner in functions if file.declarations.calls_of(inner)])
        return apart

    @cached_property
    def error_places(self) -> list[int]:
        """Find the words by which it may expect an error."""
        return list(places_of(self.file.grammar.error_words, self.node))

    @cached_property
    def walk(self) -> Walk:
        return Walk(self.file.grammar, self.node, self.apart)

    def walk_knowing(self, known: Mapping[str, bool], places: Sequence[int] | None = None) -> Walk:
        """Walk it for one row of a table, or one call, which settles some of its conditions.

        If only what stands at some `places` matters, the walk may pass over the rest.
        """
        if not known and "walk" in vars(self):
            return self.walk
        focus = None if places is None else focus_on(self.node, places)
        if not (known or focus):
            return self.walk
        return Walk(self.file.grammar, self.node, self.apart, known, focus=focus)

    @cached_property
    def asserts(self) -> bool:
        """Return True if an assertion of its own can fail. It reads no further than the first."""
        if "walk" not in vars(self) and self._starts_with_an_assertion():
            return True
        walk = vars(self).get("walk") or Walk(
            self.file.grammar, self.node, set(self._subtests), enough=self.is_own
        )
        return any(assertion.live and self.is_own(assertion) for assertion in walk.assertions)

    def _starts_with_an_assertion(self) -> bool:
        """Settle the usual case, by a walk to the first few places that look like assertions."""
        grammar, node = self.file.grammar, self.node
        places = list(islice(places_of(_MAY_ASSERT, node), _FIRST_ASSERTIONS))
        if not places:
            return False
        # An assertion may stand where an error is expected.
        places += self.error_places[: bisect_right(self.error_places, places[-1])]
        focus = focus_on(node, places)
        subtests = set(self._subtests)
        return bool(focus) and Walk(grammar, node, subtests, None, self.is_own, focus).has_enough

    def reaches(self, subtest: Node) -> bool:
        """Return True if nothing surely keeps a run from getting to one of its subtests."""
        focus = focus_on(self.node, [subtest.start])
        walk = Walk(self.file.grammar, self.node, self.apart, focus=focus) if focus else self.walk
        return subtest not in walk.unreached

    def is_own(self, assertion: Assertion) -> bool:
        """Return False for a project's own `assertSoldOut(…)`, which is what its body asserts."""
        return self.followed(assertion.node) is None

    def followed(self, node: Node) -> Declaration | None:
        """Return the helper that a node calls, if it is such a call."""
        helper = self.file.helper(node) if self.file.grammar.is_call(node) else None
        return helper.candidates[0] if helper else None

    def calls(self, walk: Walk) -> list[tuple[Node, bool]]:
        """Return the calls that a walk reaches, each with whether a failure in it is dropped."""
        named = (item for item in walk.assertions if item.live and not self.is_own(item))
        return [*((assertion.node, False) for assertion in named), *walk.calls]

    @cached_property
    def helpers(self) -> list[tuple[Node, Declaration]]:
        """Find each call of a helper whose failure would fail the test."""
        helpers = []
        for call, is_dropped in self.calls(self.walk):
            helper = None if is_dropped else self.followed(call)
            if helper and not self._was_walked(helper):
                helpers.append((call, helper))
        return helpers

    def _was_walked(self, helper: Declaration) -> bool:
        is_inside = helper.file is self.file and helper.value.is_within(self.node)
        return is_inside and helper.value not in self.apart

    @cached_property
    def assertions(self) -> list[Assertion]:
        """Find its own assertions that can fail, each of one claim."""
        assertions: list[Assertion] = []
        for assertion in self.walk.assertions:
            if assertion.live and self.is_own(assertion):
                assertions += self._conjuncts(assertion)
        for call, is_dropped in self.walk.calls:
            if not (is_dropped or call in self._asserting) and self._is_unseen_check(call):
                arguments = tuple(self.file.grammar.call(call).arguments)
                assertions.append(Assertion(call, Relation.OTHER, expected=arguments))
        return assertions

    @property
    def may_check(self) -> bool:
        return bool(self.assertions or self.helpers)

    def _is_unseen_check(self, call: Node) -> bool:
        """Return True for a call of code that cannot be seen, made only to check something."""
        grammar, statement = self.file.grammar, call.parent
        if statement.kind.startswith("await"):
            statement = statement.parent
        if statement.kind != "expression_statement" and statement.kind not in grammar.kinds.blocks:
            return False
        return sounds_asserting(grammar.call(call).callee) and not self.followed(call)

    def _conjuncts(self, whole: Assertion) -> Iterator[Assertion]:
        """Split `assert a and b` in two. So too `a < b < c`, and `(a, b) == (1, 2)`."""
        grammar, pending = self.file.grammar, [whole]
        while pending:
            claim = pending.pop()
            operator, operands = grammar.operation(claim.subject)
            if operator in _CONJUNCTIONS.get(claim.relation, ()):
                holds = claim.relation is Relation.TRUE
                pending += (grammar.claim(claim.node, part, holds) for part in reversed(operands))
            elif claim.relation is Relation.TRUE and len(operands) > 2:
                for sign, left, right in zip(
                    operator.split(), operands, operands[1:], strict=False
                ):
                    relation = relation_of_operator(sign) or Relation.OTHER
                    yield Assertion(claim.node, relation, left, (right,))
            elif pairs := self._parts_compared(claim):
                for left, right in pairs:
                    yield claim._replace(subject=left, expected=(right,))
            else:
                yield claim

    def _parts_compared(self, assertion: Assertion) -> list[tuple[Node, Node]]:
        """Pair the elements of two sequences that are written out, and are said to be equal."""
        if assertion.relation is not Relation.EQUAL or len(assertion.expected) != 1:
            return []
        subject = assertion.subject
        if subject.kind in self.file.kinds.names and self.written(subject).text.startswith("["):
            return []  # it may have been filled since
        left, right = map(self._elements, (subject, *assertion.expected))
        return list(zip(left, right, strict=True)) if len(left) == len(right) else []

    def _elements(self, node: Node) -> list[Node]:
        value = self.written(node)
        if value.kind not in self.file.kinds.collections or value.text.startswith("{"):
            return []
        elements = value.children
        is_spread = any(element.text.startswith(("*", "...")) for element in elements)
        return [] if is_spread else elements

    def written(self, node: Node) -> Node:
        """Return the value of a variable of this file, else the node itself."""
        file = self.file
        found = file.definition(node.text, node) if node.kind in file.kinds.names else None
        return found.value if found and found.file is file and not found.is_one_of_several else node

    def conditions(self, node: Node) -> int:
        """Count the branches around a node, and the exits before it, that may keep it out."""
        start, count = node.start, 0
        while node != self.node and (node := node.parent):
            if self._is_conditional(node) and node not in self._asserting:
                count += 1
            count += bisect_right(self._exits.get(node, ()), start)
        return count

    def _is_conditional(self, node: Node) -> bool:
        grammar = self.file.grammar
        if node.kind in grammar.kinds.branches or node.kind in HANDLERS:
            return True
        if grammar.is_not_awaited(node):
            return True
        is_short_circuit = grammar.operation(node)[0] in _SHORT_CIRCUITS
        return is_short_circuit and node.parent.kind == "expression_statement"

    @cached_property
    def _asserting(self) -> set[Node]:
        return {assertion.node for assertion in self.walk.assertions}

    @cached_property
    def _exits(self) -> dict[Node, list[int]]:
        """Find where the early exits of each function end. One that follows a failure is none."""
        kinds, exits = self.file.kinds, dict[Node, list[int]]()
        for node in self.node.find(kinds.exits):
            scope, is_failure = node, False
            while scope != self.node and scope.kind not in kinds.functions:
                scope = scope.parent
                is_failure |= scope in self._asserting
            if not is_failure:
                exits.setdefault(scope, []).append(node.end)
        return exits


def body_of(function: Declaration) -> Body:
    return function.file.body(function.value["body"])


def own_body(file: "TestFile", test: Block) -> Body:
    """Return a test's body. In `it("takes", takes)`, that is of the function which it names."""
    if not test.body:
        for argument in test.node["arguments"].children:
            if argument.kind in file.kinds.names:
                found = file.definition(argument.text, argument)
                if found and found.is_function and not _is_parameter(argument):
                    return body_of(found)
    return file.body(test.body, [inner.node for inner in test.inner])


def _is_parameter(name: Node) -> bool:
    """Return True if a function or a loop around a name may give it another value."""
    holder = name
    while holder := holder.parent:
        head = holder["parameters"] or holder["parameter"] or holder["left"]
        if any(word == name.text for word in re.findall(r"[\w$]+", head.text)):
            return True
    return False


def given_values(
    file: "TestFile", call: Node, helper: Declaration
) -> dict[str, tuple["TestFile", Node]]:
    """Return what a call gives each parameter of a helper, with the file where that is written."""
    function, names = helper.value, list[str]()
    given: dict[str, tuple[TestFile, Node]] = {}
    for parameter in function["parameters"].children or [function["parameter"]]:
        first = next(parameter.find(file.kinds.names), ABSENT)
        own = [name.text for name in parameter.all("name") or [first]]
        names += (name for name in own if name not in ("self", "cls", ""))
        if default := parameter["value"] or parameter["right"]:
            given[own[0]] = helper.file, default
    for number, argument in enumerate(file.grammar.call(call).arguments):
        if argument["name"].text in names and argument["value"]:
            given[argument["name"].text] = file, argument["value"]
        elif number < len(names):
            given[names[number]] = file, argument
    return given
