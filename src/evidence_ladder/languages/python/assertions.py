"""The assertions of pytest, unittest and their kin, and what catches their failures."""

import re

from evidence_ladder.languages.python.tests import EXPECTATION, last_name
from evidence_ladder.syntax.assertions import Assertion, Catch, Relation, by_matcher
from evidence_ladder.syntax.grammar import Grammar
from evidence_ladder.syntax.nodes import ABSENT, Node

_CATCH_ALL = frozenset({"Exception", "BaseException", "AssertionError"})
_ASSERTING = re.compile(r"assert(?:[A-Z_]\w*)?|warns|deprecated_call")
_OF_A_MOCK = ("assert_called", "assert_not", "assert_any")
# A mock makes up any other method, and a call of that gives a mock, which is always true.
_MADE_UP = re.compile(
    r"(?:not_)?(?:called|awaited)(?:_once)?(?:_with)?|any_(?:call|await)|has_(?:calls|awaits)"
)
_NEEDS_A_BLOCK = re.compile(r"(?:pytest\.)?raises|self\.assertRaises(Regex|Message)?")


def assertion_of(python: Grammar, node: Node) -> Assertion | None:
    if node.kind == "assert_statement":
        claim = _claim(python, node, node.first, holds=True)
        is_near = claim.relation is Relation.EQUAL and "approx(" in node.text
        return claim._replace(relation=Relation.NEAR) if is_near else claim
    if node.kind == "raise_statement" and last_name(node.first) == "AssertionError":
        return Assertion(node, Relation.FAILS)
    if node.kind == "expression_statement":
        return Assertion(node, Relation.OTHER, live=False) if _is_misspelled(node.first) else None
    if node.kind != "call" or node["function"].kind == "call":
        return None
    name = last_name(node["function"])
    if name == "fail":
        return _failure(python, node)
    if EXPECTATION.fullmatch(name):
        return _expectation(python, node, name)
    return _by_name(python, node, name) if _ASSERTING.fullmatch(name) else None


def _claim(python: Grammar, node: Node, condition: Node, *, holds: bool) -> Assertion:
    claim = python.claim(node, condition, holds)
    if claim.relation is Relation.TRUE:
        return claim._replace(live=not _is_misspelled(claim.subject))
    return claim


def _is_misspelled(node: Node) -> bool:
    """Return True for `mock.called_once_with(1)`, and for `mock.assert_called` with no call."""
    if node.kind == "call":
        member = node["function"]["attribute"].text
    else:
        member = node["attribute"].text
        if member in ("called", "awaited"):
            return False
        member = member.removeprefix("assert_")
    return bool(_MADE_UP.fullmatch(member)) and _uses_mocks(node, member)


def _uses_mocks(node: Node, member: str) -> bool:
    """Return False where it may be the method of a spy, which the project or kgb defines."""
    is_defined = f"def {member}".encode() in node.data or b"kgb" in node.data
    return bool(re.search(rb"[Mm]ock|patch", node.data)) and not is_defined


def _failure(python: Grammar, node: Node) -> Assertion | None:
    owner = python.call(node).callee.rpartition(".")[0]
    if owner not in ("", "pytest", "self"):
        return None
    # pytest's failure is no Exception.
    return Assertion(node, Relation.FAILS, catchable=owner == "self" or _is_under_bare_except(node))


def _expectation(python: Grammar, node: Node, name: str) -> Assertion:
    callee, arguments = python.call(node)
    item = node.parent.parent if node.parent.kind == "as_pattern" else node.parent
    code = item.parent.parent["body"] if item.kind == "with_item" else ABSENT
    # As a statement, and given no function, it only makes a context that nothing enters.
    is_never_entered = False
    if node.parent.kind == "expression_statement" and (usual := _NEEDS_A_BLOCK.fullmatch(callee)):
        is_spread = any("splat" in argument.kind for argument in arguments)
        plain = [argument for argument in arguments if argument.kind != "keyword_argument"]
        is_never_entered = not is_spread and len(plain) <= (2 if usual[1] else 1)
    return Assertion(
        node, Relation.RAISES, code, tuple(arguments), not is_never_entered, name != "raises"
    )


def _by_name(python: Grammar, node: Node, name: str) -> Assertion:
    callee, arguments = python.call(node)
    if name in ("assertTrue", "assertFalse") and arguments:
        return _claim(python, node, arguments[0], holds=name == "assertTrue")
    if name.startswith(_OF_A_MOCK) and callee != f"self.{name}":
        return Assertion(node, Relation.OTHER, node["function"]["object"], tuple(arguments))
    return by_matcher(node, name, arguments)


def catch_of(node: Node) -> Catch | None:
    if node.kind == "with_statement":
        for manager in (item["value"] for item in node.first.children):
            if last_name(manager) == "suppress" and _catches_all(manager["arguments"]):
                return Catch(node["body"].children, True)
    handlers = _handlers(node)
    if not handlers:
        return None
    catching = ABSENT
    for handler in reversed(handlers):
        if not handler["value"] or any(map(_catches_all, handler.all("value"))):
            catching = handler
    return Catch(node["body"].children, bool(catching), catching, node.child({"else_clause"}))


def _handlers(node: Node) -> list[Node]:
    if node.kind != "try_statement":
        return []
    return [clause for clause in node.children if clause.kind == "except_clause"]


def _is_under_bare_except(node: Node) -> bool:
    errors = (handler["value"] for handler in _handlers(node.inside_of({"try_statement"})))
    return any(not error or "BaseException" in error.text for error in errors)


def _catches_all(errors: Node) -> bool:
    return any(name.text in _CATCH_ALL for name in errors.find({"identifier"}))
