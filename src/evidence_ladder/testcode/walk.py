"""Which assertions of a body are reached, can be false, and are not dropped.

It is the same walk in every language. Where it cannot tell, an assertion is taken to be live.
"""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from evidence_ladder.syntax.assertions import Assertion, Catch, Relation, words_of
from evidence_ladder.syntax.conditions import Evaluator
from evidence_ladder.syntax.nodes import ABSENT, Node
from evidence_ladder.testcode.caught import Caught, handler_body, names_in_head
from evidence_ladder.testcode.focus import Focus

if TYPE_CHECKING:
    from evidence_ladder.syntax.grammar import Call, Grammar

# A test of equality itself may well compare a value with itself, and says so in its name.
_OF_EQUALITY = re.compile(rb"(?<!r)eq|==|reflex|same|itself|ident|hash|compar|cmp", re.IGNORECASE)
_BINDS_A_LITERAL = re.compile(r"""[^=!<>]= *+(?:[-\d"']|[tT]rue|[fF]alse)""")
# A function that we cannot see into is taken to assert if its name or its module says so.
_ASSERTING = frozenset({"assert", "asserts", "expect", "expects", "should", "must", "verify"})
_ASSERTING_FIRST = frozenset({"check", "test", "compare", "fail", "snapshot", "eventually"})
_ANY_FAILURE = re.compile(
    r"(?:\w+(?:\.|::))*(?:Assertion(?:Failed)?Error|ExpectationNotMetError|(?:Base)?Exception|Error"
    r"|Throwable)(?:\.class)?"
)
_NOTHING = re.compile(r"range\(0\)|(?:List|Set|Stream)\.of\(\)|vec!\[\]")
_OPEN = (Relation.FAILS, Relation.OTHER)
_EACH = (".forEach", ".each", ".each_with_index", ".map")


class Walk:
    """One pass over a body, which notes its assertions and the calls that it can reach.

    `known` says of some expressions, by their text, whether they are true: a row of a table.
    With `enough`, it stops after an assertion that surely can fail, and of which that holds.
    With a `focus`, it passes over the code that holds none of those places.
    """

    def __init__(
        self,
        grammar: "Grammar",
        body: Node,
        subtests: Container[Node] = (),
        known: Mapping[str, bool] | None = None,
        enough: Callable[[Assertion], bool] | None = None,
        focus: Focus | None = None,
    ) -> None:
        self._enough, self.has_enough, self._focus = enough, False, focus
        self._grammar, self._kinds = grammar, grammar.kinds
        self._body, self._subtests = body, subtests
        self._values = Evaluator(grammar, known or {})
        self.assertions: list[Assertion] = []
        self.calls: list[tuple[Node, bool]] = []  # each with whether a failure in it is dropped
        self.skips: list[Node] = []
        self.prints: list[Node] = []
        self.throws: list[Node] = []
        self.unreached: set[Node] = set()  # of the subtests
        self.surely_fails = self.always_skips = False
        self._may_have_left = False
        self._last_assertion = -1
        self._handler = ABSENT  # of the last construct that catches
        self._catches: list[tuple[Node, Catch, bool]] = []  # each with whether it drops failures
        self._run([body], reached=True, certain=True, dropped=False)
        for node, catch, drops in self._catches:
            Caught(grammar, node, catch).mark_expected_error(self.assertions, drops=drops)
        for index, assertion in enumerate(self.assertions):
            if assertion.live and self._is_circular(assertion):
                self.assertions[index] = assertion._replace(live=False)
                self.calls = [call for call in self.calls if not call[0].is_within(assertion.node)]
        if self._counts_assertions:
            self._settle_count()
        self._drop_expected_failures()

    @property
    def can_fail(self) -> bool:
        """For a helper or a handler, which may not run: a failure with no condition counts too."""
        return any(
            assertion.live or assertion.relation is Relation.FAILS for assertion in self.assertions
        )

    @property
    def throws_in_the_end(self) -> bool:
        """Whether it throws outside any `if` and `try`, as after a loop of retries."""
        shields = self._kinds.functions | self._kinds.branches
        for node in self.throws:
            while node != self._body and node.kind not in shields and "try" not in node.kind:
                node = node.parent or self._body
            if node == self._body and self._may_have_left:
                return True
        return False

    def _settle_count(self) -> None:
        """A count that only a handler's assertions can reach demands that the error comes."""
        count, *others = self.assertions
        if count.relation is not Relation.COUNT:
            return
        checks = [other for other in others if other.subject or other.relation not in _OPEN]
        in_handler = [other for other in others if other.node.is_within(self._handler)]
        outside = len(others) - len(in_handler)
        wanted = "".join(node.text for node in count.expected) or "1"
        is_short = wanted.isdigit() and outside < int(wanted) <= len(others)
        if any(check in in_handler for check in checks) and (is_short or not outside):
            self.assertions[0] = count._replace(relation=Relation.RAISES, expected=())
        elif checks and all(other.node.parent.parent == self._body for other in others):
            self.assertions[0] = count._replace(live=False)  # nothing keeps them from running

    def _drop_expected_failures(self) -> None:
        """Where an error is expected, an assertion claims nothing if it is last or may be that."""
        guarded = last = ABSENT
        takes_any = False
        for index, assertion in enumerate(self.assertions):
            if guarded and assertion.node.is_within(guarded):
                is_last = assertion.node.start == last.start
                if assertion.relation is not Relation.FAILS and (is_last or takes_any):
                    self.assertions[index] = assertion._replace(live=False)
            elif assertion.live and assertion.relation is Relation.RAISES:
                guarded, code = assertion.subject, assertion.subject["body"] or assertion.subject
                last = (self._grammar.statements(code) or [code])[-1]
                takes_any = is_any_failure(error.text for error in assertion.expected)

    def _run(self, statements: Iterable[Node], reached: bool, certain: bool, dropped: bool) -> bool:
        """Visit statements in turn. Returns whether they surely leave before their end."""
        left = False
        for statement in statements:
            is_entry = statement.kind in self._kinds.functions or "labeled" in statement.kind
            left |= self._visit(statement, reached and (is_entry or not left), certain, dropped)
        return left

    def _visit(self, node: Node, reached: bool, certain: bool, dropped: bool) -> bool:
        """Return True if a node surely leaves its block. `certain`: no condition stands over it."""
        if self.has_enough or (self._focus and not self._focus.lies_in(node)):
            return False
        grammar, kinds, kind = self._grammar, self._kinds, node.kind
        if not grammar.action_sign.search(node.data, node.start, node.end):
            return False
        if kind in kinds.strings and b"{" not in node.code:  # it has no code inside
            return False
        if self._subtests and node in self._subtests:
            if not reached:
                self.unreached.add(node)
            return False
        if kind.startswith("try_") and self._finally_leaves(node):
            dropped = True
        if node.start != self._last_assertion and (assertion := grammar.assertion(node)):
            reached = self._note(assertion, reached, certain, dropped)
        elif catch := grammar.catch(node):
            return self._visit_catch(node, catch, reached, dropped)
        elif kind in kinds.blocks:
            return self._run(node.children, reached, certain, dropped)
        elif kind in kinds.branches:
            return self._visit_branch(node, reached, dropped)
        else:
            return self._visit_plain(node, reached, certain, dropped)
        return self._visit_parts(node, reached, certain, dropped)

    def _visit_plain(self, node: Node, reached: bool, certain: bool, dropped: bool) -> bool:
        grammar, kinds, kind = self._grammar, self._kinds, node.kind
        if grammar.is_throw(node):
            if reached:
                self.throws.append(node)
        elif grammar.is_call(node):
            call = grammar.call(node)
            reached = reached and not self._never_calls_back(node, call)
            if self._note_call(node, call, reached, certain, dropped):
                return True
        elif kind in kinds.functions or kind in kinds.bindings:
            reached = reached and not self._is_never_called(node)
        elif kind in kinds.loops or kind == "for_statement":
            reached = reached and not self._loops_over_nothing(node)
        return self._visit_parts(node, reached, certain, dropped)

    def _visit_parts(self, node: Node, reached: bool, certain: bool, dropped: bool) -> bool:
        kinds, kind = self._kinds, node.kind
        parts = self._operands(node) if kind in kinds.operators else self._grammar.inside(node)
        is_wrapper = kind == "expression_statement" or kind in kinds.throws
        a_part_leaves = False
        for part in parts:
            a_part_leaves |= self._visit(part, reached, certain and is_wrapper, dropped)
        if kind in kinds.exits:
            self._may_have_left |= not certain
            return True
        return is_wrapper and a_part_leaves

    def _never_calls_back(self, node: Node, call: "Call") -> bool:
        """Return True for `[].forEach(…)`, and for a timer that fires after the test has ended."""
        if call.callee.endswith(_EACH):
            return self._is_empty(node["function"]["object"] or node["receiver"])
        return self._grammar.is_too_late(node)

    def _loops_over_nothing(self, node: Node) -> bool:
        loops = self._kinds.loops
        head = node if node.kind in loops else node.first  # Go's `range` is beside the body
        return head.kind in loops and self._is_empty(head[loops[head.kind]])

    def _is_empty(self, rows: Node) -> bool:
        """Say if it is an empty literal, or a name that is given one and used for nothing else."""
        if rows.kind == "identifier":
            uses = [use for use in self._body.uses_of(rows.code) if use.kind == "identifier"]
            if len(uses) != 2:
                return False
            binding = uses[0].inside_of(self._kinds.bindings)
            if not binding.is_within(self._body):
                return False
            values = (value for name, value in self._locals(binding) if name == rows.text)
            rows = next(values, ABSENT)
        rows = rows["body"] if rows.kind == "composite_literal" else self._grammar.unwrapped(rows)
        is_literal = rows.kind in self._kinds.collections
        return not rows.first if is_literal else bool(_NOTHING.fullmatch(rows.text))

    def _locals(self, within: Node) -> Iterator[tuple[str, Node]]:
        """Where a language declares its locals, a plain assignment may be to what others see."""
        declaring = [kind for kind in self._kinds.bindings if "decl" in kind] or ["assignment"]
        bindings = self._grammar.bindings(within)
        return ((name, value) for name, value, whole in bindings if whole.kind in declaring)

    def _finally_leaves(self, node: Node) -> bool:
        """A `return` in `finally` drops any error."""
        last = self._grammar.statements(node.child({"finally_clause"}).first)[-1:]
        return any(statement.kind in self._kinds.exits for statement in last)

    def _operands(self, node: Node) -> list[Node]:
        """Without recursion, since a sum of strings may have hundreds."""
        operands, pending = [], [node]
        while pending:
            node = pending.pop()
            if node.kind in self._kinds.operators:
                pending += reversed(node.children)
            else:
                operands.append(node)
        return operands

    def _note(self, assertion: Assertion, reached: bool, certain: bool, dropped: bool) -> bool:
        """Returns whether what is inside the assertion can fail the test."""
        self._last_assertion = assertion.node.start
        if self._values.surely_fails(assertion):
            assertion = assertion._replace(relation=Relation.FAILS)
        if assertion.relation is Relation.FAILS:
            can_go_both_ways = not certain or self._may_have_left
            self.surely_fails |= reached and not (can_go_both_ways or dropped)
        else:
            can_go_both_ways = assertion.live and not self._values.surely_holds(assertion)
        live = reached and can_go_both_ways and not (dropped and assertion.catchable)
        self.assertions.append(assertion if live else assertion._replace(live=False))
        if live:
            self._stop_if_enough(assertion)
        return live

    def _stop_if_enough(self, assertion: Assertion) -> None:
        if self._enough and not self.has_enough and self._stays_live(assertion):
            self.has_enough = self._enough(assertion)

    def _stays_live(self, assertion: Assertion) -> bool:
        """Return True if nothing later in the body can show that an assertion cannot fail."""
        if any(
            earlier.relation in (Relation.RAISES, Relation.COUNT) for earlier in self.assertions
        ):
            return False
        if assertion.subject.kind not in self._kinds.names:
            return assertion.relation is not Relation.FAILS
        return not (self._is_given_a_literal(assertion.subject) or self._is_circular(assertion))

    @cached_property
    def _binds_a_literal(self) -> bool:
        return bool(_BINDS_A_LITERAL.search(self._text))

    def _is_given_a_literal(self, name: Node) -> bool:
        if not self._binds_a_literal:
            return False
        first_use = next(
            (use for use in self._body.uses_of(name.code) if use.kind == name.kind), name
        )
        values = self._locals(first_use.inside_of(self._kinds.bindings))
        return any(self._values.is_constant(value) for _, value in values)

    def _note_call(
        self, node: Node, call: "Call", reached: bool, certain: bool, dropped: bool
    ) -> bool:
        """Returns whether the call ends the test as skipped."""
        if self._grammar.skipping_calls.fullmatch(call.callee):
            self.skips.append(node)
            condition, skips_if = self._grammar.skip_condition(call)
            is_sure = not condition or self._values.truth(condition) is skips_if
            self.always_skips |= is_sure and reached and certain and not self._may_have_left
            return is_sure
        self._may_have_left |= call.callee == "recover"  # so that a panic ends a Go test well
        only_ends = certain and call.callee == "done" and not call.arguments
        if only_ends or self._grammar.idle_calls.fullmatch(call.callee):
            self.prints.append(node)
        elif reached:
            self.calls.append((node, dropped))
        return False

    def _visit_branch(self, node: Node, reached: bool, dropped: bool) -> bool:
        condition = self._grammar.condition(node)
        truth = self._values.truth(condition)
        arms = self._grammar.arms(node)
        head = [part for part in node.children if part not in arms[0] and part not in arms[1]]
        focus = self._focus
        if focus and any(map(focus.lies_in, head)):
            self._focus = None  # whether the condition is an assertion depends on the arms
        for part in head:
            self._visit(part, reached, False, dropped)
        is_fixed = self._values.is_constant(condition)
        leaves = {}
        for holds, arm in zip((True, False), arms, strict=True):
            runs = reached and truth in (holds, None)
            start = len(self.assertions)
            leaves[holds] = self._run(arm, runs, False, dropped) and len(arm) == 1
            is_plain = condition and len(arm) == 1
            if is_plain and (failure := self._failure_in(arm[0], self.assertions[start:])):
                guard = self._grammar.guard(node, condition, not holds)
                guard = guard._replace(says_when_to_fail=holds)
                self._note_guard(guard, failure, start, runs and not is_fixed, dropped)
        self._focus = focus
        if node.kind.startswith("while"):  # `break` only leaves the loop
            return False
        return all(leaves.values()) if truth is None else leaves[truth]

    def _note_guard(
        self, guard: Assertion, failure: Assertion, start: int, may_fail: bool, dropped: bool
    ) -> None:
        """Take `if wrong: fail()` as one assertion. Those of its arm begin at `start`."""
        live = may_fail and not (dropped and failure.catchable)
        others = [assertion for assertion in self.assertions[start:] if assertion is not failure]
        self.assertions[start:] = [guard._replace(live=live), *others]
        if live:
            self._stop_if_enough(guard)

    def _failure_in(self, arm: Node, found: Iterable[Assertion]) -> Assertion | None:
        """Return the statement that makes a branch an assertion: `if got != want { t.Fatal() }`."""
        statements = self._grammar.statements(arm)
        starts = {statement.start for statement in statements}
        for assertion in found:
            if assertion.relation is Relation.FAILS and assertion.node.start in starts:
                return assertion
        thrown = (
            statement
            for statement in statements
            if self._grammar.is_throw(statement) and statement.first
        )
        return next((Assertion(throw, Relation.FAILS) for throw in thrown), None)

    def _visit_catch(self, node: Node, catch: Catch, reached: bool, dropped: bool) -> bool:
        self._handler = catch.handler
        drops = dropped or (catch.stops_failures and not self._passes_on(catch.handler))
        self._run(catch.guarded, reached, False, drops)
        for part in self._grammar.inside(node):
            if not any(guarded.is_within(part) for guarded in catch.guarded):
                self._visit(part, reached, False, dropped)
        if reached and not dropped:
            self._catches.append((node, catch, drops))
        return False

    @property
    def _counts_assertions(self) -> bool:
        """Whether the test has said how many must run: `expect.assertions(1)`, `t.plan(1)`."""
        return any(assertion.relation is Relation.COUNT for assertion in self.assertions)

    def _passes_on(self, handler: Node) -> bool:
        """Return True if a handler fails, skips, throws, or hands the error to other code."""
        body = handler_body(self._grammar, handler)
        walk = Walk(self._grammar, body)
        if walk.throws or walk.skips or walk.can_fail:
            return True
        if walk.assertions and self._counts_assertions:
            return True
        for name, _, _ in self._grammar.bindings(body):
            if self._text.count(name) > body.text.count(name):  # the test reads it later
                return True
        caught = names_in_head(self._grammar, handler)
        calls = (call for call, _ in walk.calls if not any(map(call.is_within, walk.prints)))
        return any(self._takes_the_error(call, caught) for call in calls)

    def _takes_the_error(self, call: Node, caught: Container[str]) -> bool:
        if sounds_asserting(self._grammar.call(call).callee):
            return True
        return any(name.text in caught for name in call.find(self._kinds.names))

    def _is_never_called(self, node: Node) -> bool:
        """Return True if it declares a function that nothing in the test names."""
        kinds, name = self._kinds, node["name"]
        if node.kind in kinds.bindings and "decl" in node.kind:
            name, value = (node[field] for field in kinds.bindings[node.kind])
            is_function = value.kind in kinds.functions
        else:
            is_function = node.kind in kinds.functions and node.parent.kind in kinds.blocks
            is_function &= (
                "method" not in node.kind and node.parent.parent.kind not in kinds.classes
            )
        return is_function and bool(name) and self._words[name.text] == 1

    def _is_circular(self, assertion: Assertion) -> bool:
        """Say if it compares a name with itself, or only names for the test's own literals."""
        _, relation, subject, expected, *_ = assertion
        if subject.kind not in self._kinds.names or relation is Relation.RAISES:
            return False
        if relation is Relation.EQUAL and [operand.text for operand in expected] == [subject.text]:
            head = subject.data[max(self._body.start - 120, 0) : self._body.start].rstrip()
            return not _OF_EQUALITY.search(head.rpartition(b"\n")[2])
        operands = (subject, *expected)
        names = [operand for operand in operands if not self._values.is_constant(operand)]
        return all(self._is_given_a_literal(name) and name.text in self._fixed for name in names)

    @cached_property
    def _fixed(self) -> set[str]:
        """The names that are bound once, to a plain literal, and that only assertions use."""
        operands = (
            operand for each in self.assertions for operand in (each.subject, *each.expected)
        )
        uses = self._words - Counter(operand.text for operand in operands)
        return {
            name
            for name, value in self._locals(self._body)
            if uses[name] == 1
            and value.kind not in self._kinds.collections
            and self._values.is_constant(value)
        }

    @cached_property
    def _text(self) -> str:
        return self._body.text

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(re.findall(r"\w+", self._text))


def is_any_failure(expected: Iterable[str]) -> bool:
    """Return True if a failed assertion would do for an error that is expected in these words."""
    return all(map(_ANY_FAILURE.fullmatch, expected))


def sounds_asserting(callee: str) -> bool:
    first = next(iter(words_of(callee.rpartition(".")[2])), "")
    return first in _ASSERTING_FIRST or not _ASSERTING.isdisjoint(words_of(callee))
