"""What the body of a Java test checks."""

import re

from evidence_ladder.languages.blocks import Checks
from evidence_ladder.languages.tree import Node

_ACTIONS = {"method_invocation", "object_creation_expression", "method_reference"} | {
    *("throw_statement", "assert_statement")
}
_TRIES = {"try_statement", "try_with_resources_statement"}
_CONSTANTS = frozenset(
    {"true", "false", "null_literal", "character_literal", "argument_list"}
    | {"decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal"}
    | {"string_literal", "string_fragment", "escape_sequence"}
    | {"unary_expression", "binary_expression", "parenthesized_expression"}
)
# Named one by one, since a project's own `assertStock(3)` checks more than its arguments.
_COMPARISON = re.compile(r"assert(?:True|False|That|(?:Not)?(?:Equals|Null|Same))")
_MATCHERS = {"is", "equalTo"}  # Hamcrest's
_LONGEST_CHAIN = 16
# Of JUnit, TestNG, AssertJ and Reactor.
_EXPECTATION = re.compile(
    r"assertThrows(?:Exactly)?|expectThrows|(?:assertThat|then)ThrownBy|catch(?:Throwable|Exception)\w*"
    r"|(?:assertThat|then)(?!No[A-Z])\w*Exception(?:OfType)?|(?:expect|verify)Error\w*"
)


def checks_of(body: Node) -> Checks:
    nodes = list(body.find(_ACTIONS | _TRIES))
    return Checks(any(map(_expects_error, nodes)), hollow=not any(map(_acts, nodes)))


def _acts(node: Node) -> bool:
    if node.kind == "assert_statement":
        return not _is_constant(node.first)
    if node.kind != "method_invocation":
        return node.kind in _ACTIONS
    for _ in range(_LONGEST_CHAIN):  # back to the `assertThat(1)` of `assertThat(1).isOne()`
        if not all(map(_is_constant, node["arguments"].children)):
            break
        if node["object"].kind != "method_invocation":
            name = node["name"].text
            return not (_COMPARISON.fullmatch(name) or (name in _MATCHERS and not node["object"]))
        node = node["object"]
    return True


def _is_constant(node: Node) -> bool:
    if node.kind == "method_invocation" and node["name"].text in _MATCHERS and not node["object"]:
        node = node["arguments"]
    return node.is_made_of(_CONSTANTS)


def _expects_error(node: Node) -> bool:
    if node.kind in _TRIES:  # it fails unless the `try` is left early
        return bool(node.child({"catch_clause"})) and any(map(_fails, node["body"].children[-1:]))
    name = node["name"].text
    if name == "expect" and node["object"]:  # JUnit 4's ExpectedException rule
        return node["arguments"].first.kind == "class_literal"
    return bool(_EXPECTATION.fullmatch(name))


def _fails(statement: Node) -> bool:
    return statement.first["name"].text in ("fail", "failBecauseExceptionWasNotThrown")
