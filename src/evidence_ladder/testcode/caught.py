"""An error that a test expects by hand: it catches the error, and fails if none came."""

import re
from collections.abc import Iterator

from evidence_ladder.syntax.assertions import Assertion, Catch, Relation
from evidence_ladder.syntax.grammar import Grammar
from evidence_ladder.syntax.nodes import ABSENT, Node

HANDLERS = frozenset({"except_clause", "catch_clause", "rescue"})

_TRUTHS = {"true": True, "false": False}
_NOTHING = frozenset({"none", "null", "nil", "undefined"})
_ENDS_WITH_A_FAILURE = re.compile(r"done(?:\.fail\(|\((?:new |[\"'`]))")
_TYPE_NAMES = frozenset({"identifier", "type_identifier", "constant"})
_WRAPPERS = frozenset({"await_expression", "parenthesized_expression"})


def handler_body(grammar: Grammar, handler: Node) -> Node:
    return handler["body"] or handler.child(grammar.kinds.blocks)


def names_in_head(grammar: Grammar, handler: Node) -> set[str]:
    """Find the names before a handler's body, among which is the one for the error."""
    body = handler_body(grammar, handler)
    return {name.text for name in handler.find(grammar.kinds.names) if not name.is_within(body)}


class Caught:
    """One `try`, or one handler of a promise."""

    def __init__(self, grammar: Grammar, node: Node, catch: Catch) -> None:
        self._grammar, self._node, self._catch = grammar, node, catch
        handlers = [part for part in node.children if part.kind in HANDLERS]
        self._handlers = handlers or [catch.handler]

    def mark_expected_error(self, assertions: list[Assertion], *, drops: bool) -> None:
        """Give the relation RAISES to what fails the test unless the error comes.

        `drops` says that a failure among the guarded statements is caught too, and dropped.
        """
        for statement in self._run_only_without_an_error():
            for index, assertion in enumerate(assertions):
                if assertion.relation is Relation.FAILS and assertion.node.start == statement.start:
                    assertions[index] = self._raising(statement)._replace(
                        node=assertion.node, live=assertion.live
                    )
                    return
            if self._fails(statement):
                is_thrown = self._grammar.is_throw(statement)
                is_dropped = drops and is_thrown and statement.is_within(self._node)
                assertions.append(self._raising(statement)._replace(live=not is_dropped))
                return
        witnesses = dict(self._witnesses())
        if not witnesses:
            return
        for index, assertion in enumerate(assertions):
            if assertion.live and assertion.node.start >= self._node.end:
                name = re.split(r"[.?!\[]", assertion.subject.text)[0]
                if name in witnesses and _demands(assertion, name, witnesses[name]):
                    assertions[index : index + 1] = self._as_raising(assertion, name)
                    return

    def _raising(self, failure: Node) -> Assertion:
        """Describe the error: the last call before the failure, and the kinds that are caught."""
        calls = [node for node in self._catch.guarded if node != failure]
        kinds = [
            name
            for handler in self._handlers
            for name in handler.find(_TYPE_NAMES)
            if name.text[0].isupper() and not name.is_within(handler_body(self._grammar, handler))
        ]
        return Assertion(failure, Relation.RAISES, calls[-1] if calls else ABSENT, tuple(kinds))

    def _run_only_without_an_error(self) -> Iterator[Node]:
        """Yield the last guarded statement, those of an `else`, and what a handler's exit skips."""
        grammar = self._grammar
        yield from self._catch.guarded[-1:]
        yield from grammar.statements(self._catch.otherwise)
        ends = [
            grammar.statements(handler_body(grammar, handler))[-1:] for handler in self._handlers
        ]
        if all(end and end[0].kind in grammar.kinds.exits for end in ends):
            following = (
                node for node in self._node.parent.children if node.start > self._node.start
            )
            yield next(following, ABSENT)

    def _fails(self, statement: Node) -> bool:
        if statement == self._catch.guarded[0]:  # then no code has run before it
            return False
        if self._grammar.is_throw(statement):
            return bool(statement.first)
        return bool(_ENDS_WITH_A_FAILURE.match(statement.text))

    def _witnesses(self) -> Iterator[tuple[str, bool | None]]:
        """Yield each variable that shows the error, with its truth then; None if it holds it."""
        for handler in self._handlers:
            body = handler_body(self._grammar, handler)
            caught = names_in_head(self._grammar, handler)
            for name, value, _ in self._grammar.bindings(body):
                if value.text in caught:
                    yield name, None
                elif value.text.lower() in _TRUTHS:
                    yield name, _TRUTHS[value.text.lower()]
            if body.text in caught:  # `error = await take(9).catch((e) => e)`
                holder = self._node.parent
                while holder.kind in _WRAPPERS:
                    holder = holder.parent
                if holder.kind in self._grammar.kinds.bindings:
                    yield holder[self._grammar.kinds.bindings[holder.kind][0]].text, None
        for statement in self._catch.guarded[1:][-1:]:
            for name, value, _ in self._grammar.bindings(statement):
                if value.text.lower() in _TRUTHS:
                    yield name, not _TRUTHS[value.text.lower()]

    def _as_raising(self, assertion: Assertion, name: str) -> list[Assertion]:
        """Keep an assertion about a part of the error, which says more than that it came."""
        if assertion.subject.text != name:
            return [Assertion(self._node, Relation.RAISES), assertion]
        kind = assertion.expected if assertion.relation is Relation.OTHER else ()
        return [Assertion(assertion.node, Relation.RAISES, expected=kind)]


def _demands(assertion: Assertion, name: str, truth: bool | None) -> bool:
    """Return True if an assertion holds only where the variable is as the error leaves it."""
    wanted = {Relation.TRUE: True, Relation.FALSE: False}.get(assertion.relation)
    if assertion.relation in (Relation.EQUAL, Relation.UNEQUAL) and assertion.expected:
        value = assertion.expected[0].text.lower()
        if value in _NOTHING or value in _TRUTHS:
            wanted = _TRUTHS.get(value, False) is (assertion.relation is Relation.EQUAL)
    if truth is None:
        return wanted is not False or assertion.subject.text != name
    return wanted is truth
