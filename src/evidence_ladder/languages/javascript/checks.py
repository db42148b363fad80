"""What the body of a JavaScript test checks."""

import re
from collections.abc import Sequence

from evidence_ladder.languages.blocks import Block, Checks, own_nodes, weigh
from evidence_ladder.languages.javascript.syntax import chain_of
from evidence_ladder.languages.tree import Node

_ACTIONS = {"call_expression", "new_expression", "throw_statement"}
_WATCHED = _ACTIONS | {"member_expression", "try_statement"}
_CONSTANTS = frozenset(
    {"true", "false", "null", "undefined", "number", "array", "object", "pair", "arguments"}
    | {"string", "template_string", "string_fragment", "escape_sequence", "property_identifier"}
    | {"unary_expression", "binary_expression", "parenthesized_expression"}
)
# Of Jest and Vitest, node:assert, Chai, Jasmine, AVA and Deno.
_EXPECTATION = re.compile(
    r"toThrow\w*|toHaveThrown|toBeRejected\w*|toReject\w*|rejects|rejected(?:With)?|isRejected"
    r"|[tT]hrows?(?:Async)?|assert(?:Throws|Rejects)"
)
_ASSERTERS = {"expect", "expectAsync", "assert", "should", "t"}
_IMPORTED_ALONE = {"throws", "rejects", "assertThrows", "assertRejects"}
_COMPARISONS = {"ok", "equal", "strictEqual", "deepEqual", "deepStrictEqual", "assertEquals"}


def checks_of(body: Node, subtests: Sequence[Block]) -> Checks:
    nodes = own_nodes(body, _WATCHED, subtests)
    return weigh(body, subtests, any(map(_expects_error, nodes)), any(map(_acts, nodes)))


def _acts(node: Node) -> bool:
    if node.kind == "member_expression":
        return node["property"].text == "should"  # Chai's `a.should.be.true` calls nothing
    return node.kind in _ACTIONS and not _asserts_on_constants(node)


def _asserts_on_constants(call: Node) -> bool:
    names, arguments = chain_of(call)
    asserts = names[0] in {"expect", "assert", *_COMPARISONS} or names[:2] == ["t", "assert"]
    return asserts and all(argument.is_made_of(_CONSTANTS) for argument in arguments)


def _expects_error(node: Node) -> bool:
    if node.kind == "try_statement":  # it fails unless the `try` is left early
        return bool(node["handler"]) and any(map(_fails, node["body"].children[-1:]))
    if node.kind != "member_expression":
        return node.kind == "call_expression" and node["function"].text in _IMPORTED_ALONE
    if not _EXPECTATION.fullmatch(node["property"].text):
        return False
    names = chain_of(node).names  # not a stub's `.rejects(error)` or `.throws()`
    return "not" not in names and not _ASSERTERS.isdisjoint(names)


def _fails(statement: Node) -> bool:
    names = chain_of(statement.first).names
    return statement.kind == "expression_statement" and names[-1] in ("fail", "unreachable")
