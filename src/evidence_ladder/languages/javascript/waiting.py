"""Code that a test starts and does not wait for, so that its assertions may come too late."""

from evidence_ladder.languages.javascript.syntax import FUNCTIONS, chain_of, first_parameter
from evidence_ladder.syntax.nodes import Node

_TIMERS = ("setTimeout", "setImmediate", "setInterval")
_PROMISING = frozenset({"then", "resolves", "rejects", "expectAsync"})


def is_too_late(call: Node) -> bool:
    """Return True if it sets a timer in a test that then ends at once, with no clock to move."""
    if call["function"].text not in _TIMERS or call.parent.kind != "expression_statement":
        return False
    body = call.parent.parent
    is_a_test = body.parent.kind in FUNCTIONS and "string" in body.parent.parent.first.kind
    later = (statement for statement in reversed(body.children) if statement.start > call.start)
    return (
        is_a_test
        and all(
            chain_of(statement.first).names[0] == "expect"
            and not statement.holds({"await_expression"})
            for statement in later
        )
        and not _uses_a_parameter(body.parent, body)
    )


def is_not_awaited(statement: Node) -> bool:
    """Say if it drops a promise. Cypress queues its commands, and `done` ends a test later."""
    if statement.kind != "expression_statement" or statement.first.kind != "call_expression":
        return False
    names, function = chain_of(statement.first).names, statement
    if names[0] == "cy" or _PROMISING.isdisjoint(names):
        return False
    while function and function.kind not in FUNCTIONS:
        function = function.parent
    return not _uses_a_parameter(function, statement)


def _uses_a_parameter(function: Node, code: Node) -> bool:
    name = first_parameter(function)
    return any(identifier.text == name for identifier in code.find({"identifier"}))
