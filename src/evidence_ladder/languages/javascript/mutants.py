"""How JavaScript and TypeScript spell what the mutator changes."""

import re
from collections.abc import Iterator

from evidence_ladder.languages.javascript.grammar import GRAMMAR
from evidence_ladder.languages.javascript.syntax import FUNCTIONS, chain_of, unwrapped
from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.mutation import (
    OPERATORS,
    Edit,
    MutantKind,
    both_ways,
    replaced,
    rewritten,
    span_of,
)
from evidence_ladder.syntax.mutator import LOGGING, Dialect
from evidence_ladder.syntax.nodes import ABSENT, Node

_SWAPS = {
    **OPERATORS,
    **both_ways(MutantKind.EQUALITY, ("===", "!==")),
    **both_ways(MutantKind.LOGIC, ("&&", "||")),
    **both_ways(MutantKind.ARITHMETIC, ("++", "--")),
}
_OPPOSITES = {"min": "max", "max": "min", "some": "every", "every": "some"}
_KEEPS_ITS_ARGUMENTS = re.compile(r"Math\.\w+|.*Error")
_TYPES = kinds(
    "type_annotation type_arguments type_parameters type_alias_declaration "
    "interface_declaration ambient_declaration enum_declaration object_type"
)
_DEFINITIONS = kinds(
    "function_declaration generator_function_declaration method_definition "
    "class_declaration abstract_class_declaration class internal_module"
)
_TIGHTER_THAN_NOT = kinds("identifier member_expression call_expression subscript_expression")
_VALUES = {
    "variable_declarator": "value",
    "field_definition": "value",
    "public_field_definition": "value",
    "assignment_expression": "right",
}


class JavaScriptDialect(Dialect):
    grammar = GRAMMAR
    swaps = _SWAPS
    constants = kinds("number true false")
    operation_kinds = kinds("binary_expression augmented_assignment_expression update_expression")
    choices = kinds("if_statement ternary_expression")
    loops = kinds("while_statement do_statement")

    def visit(self, node: Node, scope: str) -> tuple[str | None, list[tuple[Node, str]]]:
        call = _call_of(node)
        is_logging = call and LOGGING.fullmatch(".".join(chain_of(call).names))
        # The grammar takes some calls such as `f<T>(x)` for two comparisons.
        is_generic_call = self.operator(node) == ">" and self.operator(node["left"]) == "<"
        if node.kind in _TYPES or is_logging or is_generic_call:
            return None, []
        if name := _name_of(node):
            scope += f".{name.text}"
        if node.kind == "throw_statement":  # an error's message is seldom tested
            return scope, []
        return scope, [(part, scope) for part in node.children]

    def assigned(self, node: Node) -> list[Node]:
        return [node[_VALUES[node.kind]]] if node.kind in _VALUES else []

    def is_removable_call(self, statement: Node) -> bool:
        call = _call_of(statement)
        return bool(call) and call["function"].kind != "super"

    def opposite(self, node: Node) -> tuple[Node, str]:
        owner, name = node["function"]["object"], node["function"]["property"]
        if name.text in ("some", "every") or (name.text in _OPPOSITES and owner.text == "Math"):
            return name, _OPPOSITES[name.text]
        return ABSENT, ""

    def droppable_arguments(self, node: Node) -> Iterator[tuple[Node, str]]:
        """Give the last of several arguments, where it hands on a value or options."""
        callee = node["function"] or node["constructor"]
        arguments = node["arguments"].children if node["arguments"].kind == "arguments" else []
        if len(arguments) < 2 or _KEEPS_ITS_ARGUMENTS.fullmatch(callee.text):
            return
        if arguments[-1].kind in ("identifier", "member_expression"):
            yield arguments[-1], arguments[-1].text
        elif arguments[-1].kind == "object":
            yield arguments[-1], ""

    def negation(self, condition: Node) -> tuple[str, str]:
        return ("!", "") if condition.kind in _TIGHTER_THAN_NOT else ("!(", ")")

    def without_not(self, node: Node) -> Edit | None:
        """Outside a condition `!x` becomes `!!x`, which parses there too and is still a boolean."""
        holder, span = node.parent, span_of(node["operator"])
        while holder.kind == "parenthesized_expression":
            holder = holder.parent
        if self.operator(holder) == "!":
            return None
        if holder.kind == "if_statement" or holder.kind in self.loops:
            return rewritten(MutantKind.NEGATION, span, "", "`!` is removed")
        return replaced(MutantKind.NEGATION, span, "!", "!!")

    def without_error(self, node: Node) -> Edit | None:
        if node.kind != "throw_statement":
            return None
        return self.removed(MutantKind.RAISE, node, "the `throw` is removed")

    def without_result(self, value: Node) -> Edit | None:
        is_nothing = value.kind in ("undefined", "null") or self.operator(value) == "void"
        if is_nothing or value.kind in self.constants:
            return None
        description = "`undefined` is returned instead"
        return rewritten(MutantKind.RETURN, span_of(value), "undefined", description)


def _name_of(node: Node) -> Node:
    if node.kind in _DEFINITIONS:
        return node["name"]
    if node.kind in _VALUES and node[_VALUES[node.kind]].kind in FUNCTIONS:
        return node["name"] or node["property"] or node["left"]
    return node["key"] if node.kind == "pair" else ABSENT


def _call_of(statement: Node) -> Node:
    """Find the call that is the whole of a statement."""
    value = unwrapped(statement.first) if statement.kind == "expression_statement" else ABSENT
    return value if value.kind == "call_expression" else ABSENT


DIALECT = JavaScriptDialect()
