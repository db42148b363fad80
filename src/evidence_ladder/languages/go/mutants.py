"""How Go spells what the mutator changes.

Go refuses a variable or an import that is not used. So a mutant never deletes code: it keeps the
code where it has no effect, as in `false && (n > stock)`.
"""

import re

from evidence_ladder.languages.go.grammar import GRAMMAR
from evidence_ladder.languages.go.tests import receiver_type
from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.mutation import (
    OPERATORS,
    Edit,
    MutantKind,
    both_ways,
    other_constant,
    rewritten,
    span_of,
    wrapped,
)
from evidence_ladder.syntax.mutator import Dialect, Operation
from evidence_ladder.syntax.nodes import ABSENT, Node

_SWAPS = {
    **OPERATORS,
    **both_ways(MutantKind.LOGIC, ("&&", "||")),
    **both_ways(MutantKind.ARITHMETIC, ("++", "--")),
}
_OPPOSITES = {"min": "max", "max": "min", "math.Min": "Max", "math.Max": "Min"}
_NOT_BEHAVIOUR = kinds("type_declaration import_declaration parameter_list array_type")
_LISTS_OF_STATEMENTS = kinds(
    "block statement_list expression_case default_case type_case communication_case"
)
_LOGGING = re.compile(
    r"print(?:ln)?|fmt\.Print\w*"
    r"|(?:.*\.)?(?i:s?log|logger|logrus|klog)\.(?:.*\.)?(?:Print|Trace|Debug|Info|Warn|Error|Log)\w*"
)
_MAKES_AN_ERROR = re.compile(r"panic|errors\.\w*(?:New|Wrap|Errorf)\w*|fmt\.Errorf")
_NUMBER = re.compile(r"u?int\d*|float\d+|byte|rune|time\.Duration")


class GoDialect(Dialect):
    grammar = GRAMMAR
    swaps = _SWAPS
    constants = kinds("int_literal float_literal true false")
    operation_kinds = kinds("binary_expression assignment_statement")
    choices = kinds("if_statement expression_case")
    loops = kinds("for_statement")

    def visit(self, node: Node, scope: str) -> tuple[str | None, list[tuple[Node, str]]]:
        if node.kind in _NOT_BEHAVIOUR or _LOGGING.fullmatch(_callee_of(node)):
            return None, []
        if _MAKES_AN_ERROR.fullmatch(node["function"].text):  # its message is seldom tested
            return None, []
        if node.kind == "method_declaration":
            scope += f".{receiver_type(node)}"
        if node.kind in ("function_declaration", "method_declaration"):
            scope += f".{node['name'].text}"
        return scope, [(part, scope) for part in node.children]

    def operations(self, node: Node) -> list[Operation]:
        if node.kind in ("inc_statement", "dec_statement"):
            sign = node.parts[-1]
            return [Operation(sign.text, span_of(sign))]
        found = super().operations(node)
        if node.kind == "assignment_statement":  # each side is a list
            return [found[0]._replace(left=node["left"].first, right=node["right"].first)]
        return found

    def condition(self, branch: Node) -> Node:
        if branch.kind != "for_statement":
            return self.bare(self.grammar.condition(branch))
        if branch.first.kind == "for_clause":
            return self.bare(branch.first["condition"])
        return ABSENT if branch.first.kind in ("range_clause", "block") else self.bare(branch.first)

    def returned(self, statement: Node) -> list[Node]:
        return statement.first.children

    def assigned(self, node: Node) -> list[Node]:
        fields = self.grammar.kinds.bindings.get(node.kind)
        return node[fields[1]].children if fields else []

    def is_removable_call(self, statement: Node) -> bool:
        callee = _callee_of(statement)
        return callee not in ("", "panic") and statement.parent.kind in _LISTS_OF_STATEMENTS

    def opposite(self, node: Node) -> tuple[Node, str]:
        callee = node["function"]
        if callee.text not in _OPPOSITES:
            return ABSENT, ""
        return callee["field"] or callee, _OPPOSITES[callee.text]

    def without_not(self, node: Node) -> Edit | None:
        return rewritten(MutantKind.NEGATION, span_of(node["operator"]), "", "`!` is removed")

    def forced(self, kind: MutantKind, condition: Node, value: str, description: str) -> Edit:
        opening, closing = "true || (" if value == "true" else "false && (", ")"
        if condition.parent.kind == "binary_expression":
            opening, closing = f"({opening}", "))"
        return wrapped(kind, span_of(condition), opening, closing, description)

    def removed(self, kind: MutantKind, statement: Node, description: str) -> Edit:
        return wrapped(kind, span_of(statement), "if false { ", " }", description)

    def without_error(self, node: Node) -> Edit | None:
        """Remove a `panic` only under an `if`: elsewhere it may stand for a `return`."""
        if _callee_of(node) != "panic" or not self._is_under_last_if(node):
            return None
        return self.removed(MutantKind.RAISE, node, "the `panic` is removed")

    def without_result(self, value: Node) -> Edit | None:
        """Return the zero value instead, where the function's signature shows what that is."""
        if value.text in ("nil", '""') or other_constant(value.text):
            return None
        span, result = span_of(value), self._type_of_result(value)
        if _NUMBER.fullmatch(result):
            return wrapped(MutantKind.RETURN, span, "0 * (", ")", "`0` is returned instead")
        if result == "string":
            return wrapped(MutantKind.RETURN, span, "(", ")[:0]", '`""` is returned instead')
        if result == "bool":
            return self.forced(MutantKind.RETURN, value, "false", "`false` is returned instead")
        if result == "error" and not self._is_under_last_if(value.parent.parent):
            opening = "func(error) error { return nil }("  # under an `if`, the guard is removed
            return wrapped(MutantKind.RAISE, span, opening, ")", "the error is not returned")
        return None

    def _type_of_result(self, value: Node) -> str:
        function = value.parent
        while function and function.kind not in self.grammar.kinds.functions:
            function = function.parent
        types = [function["result"].text]
        if function["result"].kind == "parameter_list":
            types = []
            for result in function["result"].children:
                types += [result["type"].text] * max(len(result.all("name")), 1)
        values = value.parent.children
        return types[values.index(value)] if len(types) == len(values) else ""

    def _is_under_last_if(self, statement: Node) -> bool:
        holder = statement.parent
        while holder.kind in self.grammar.kinds.blocks:
            holder = holder.parent
        return self.is_last_branch(holder)


def _callee_of(statement: Node) -> str:
    """Name what a statement calls, if it is one call."""
    return statement.first["function"].text if statement.kind == "expression_statement" else ""


DIALECT = GoDialect()
