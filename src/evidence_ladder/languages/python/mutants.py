"""How Python spells what the mutator changes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from evidence_ladder.languages.python.grammar import GRAMMAR
from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.mutation import (
    OPERATORS,
    Edit,
    MutantKind,
    both_ways,
    other_constant,
    rewritten,
    span_of,
)
from evidence_ladder.syntax.mutator import LOGGING, Dialect, Operation
from evidence_ladder.syntax.nodes import ABSENT, Node

_SWAPS = {
    **OPERATORS,
    **both_ways(MutantKind.EQUALITY, ("is", "is not"), ("in", "not in")),
    **both_ways(MutantKind.LOGIC, ("and", "or")),
    "//": (MutantKind.ARITHMETIC, "*"),
    "//=": (MutantKind.ARITHMETIC, "*="),
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_STRINGS = GRAMMAR.kinds.strings
_NOT_BEHAVIOUR = _STRINGS | kinds("type type_parameter type_alias_statement case_pattern")
_LOOSER_THAN_NOT = kinds("boolean_operator conditional_expression lambda named_expression yield")
_BRANCHES = kinds("if_statement elif_clause")
# Without its last argument, such a call only crashes; an error's arguments are seldom tested.
_KEEPS_ITS_ARGUMENTS = re.compile(
    r"isinstance|issubclass|hasattr|setattr|divmod|min|max|map|filter|super|(?:\w+\.)?cast"
    r"|.*(?:Error|Exception|Warning|TypeVar)"
)


class PythonDialect(Dialect):
    grammar = GRAMMAR
    swaps = _SWAPS
    constants = _STRINGS | GRAMMAR.kinds.literals
    operation_kinds = kinds(
        "comparison_operator boolean_operator binary_operator augmented_assignment"
    )
    choices = _BRANCHES | kinds("conditional_expression if_clause")
    loops = kinds("while_statement")
    true, false, and_, or_, not_ = "True", "False", "and", "or", "not"

    def visit(self, node: Node, scope: str) -> tuple[str | None, list[tuple[Node, str]]]:
        parts = node.children
        if node.kind in _BRANCHES and self._is_never_under_test(self.condition(node)):
            return None, [(alternative, scope) for alternative in parts[2:]]
        is_type_alias = node.kind == "assignment" and node["type"].text.endswith("TypeAlias")
        is_logging = LOGGING.fullmatch(self._call_of(node)["function"].text)
        if node.kind in _NOT_BEHAVIOUR or is_type_alias or is_logging:
            return None, []
        if node.kind in ("function_definition", "class_definition"):
            return scope, [(part, f"{scope}.{node['name'].text}") for part in parts]
        if node.kind == "decorated_definition":
            own = f"{scope}.{node['definition']['name'].text}"
            return scope, [(part, own if part.kind == "decorator" else scope) for part in parts]
        if node.kind == "raise_statement":  # an error's message is seldom tested
            return scope, []
        if node.kind == "assert_statement":
            return scope, [(node.first, scope)]
        return scope, [(part, scope) for part in parts]

    def _is_never_under_test(self, condition: Node) -> bool:
        if condition.kind == "comparison_operator":
            return condition.first.text == "__name__" and self.operations(condition)[0].text == "=="
        return _last_name(condition) == "TYPE_CHECKING"

    def _call_of(self, statement: Node) -> Node:
        """Find the call that is the whole of a statement."""
        if statement.kind != "expression_statement" or len(statement.parts) != 1:
            return ABSENT
        value = self.bare(statement.first)
        if value.kind == "await":
            value = self.bare(value.first)
        return value if value.kind == "call" else ABSENT

    def operator(self, node: Node) -> str:
        return "not" if node.kind == "not_operator" else node["operator"].text

    def operations(self, node: Node) -> list[Operation]:
        if node.kind not in self.operation_kinds:
            return []
        found = []
        for left, right in pairwise(node.children):
            words = [part for part in node.parts if left.end <= part.start < right.start]
            text = " ".join(word.kind for word in words)  # `not in` may have any spacing
            if node.kind == "boolean_operator" and self.operator(left) == text:
                left = left["right"]  # in `a or b or c`, the operand beside it is `b`
            span = words[0].start, words[-1].end
            found.append(Operation(text, span, self.bare(left), self.bare(right)))
        return found

    def is_text(self, node: Node) -> bool:
        while node.kind == "binary_operator":
            left, right = self.bare(node["left"]), self.bare(node["right"])
            node = right if right.kind in self.constants else left
        return node.kind in _STRINGS

    def condition(self, branch: Node) -> Node:
        if branch.kind == "conditional_expression":
            return self.bare(branch.children[1])
        return self.bare(branch.first if branch.kind == "if_clause" else branch["condition"])

    def is_last_branch(self, branch: Node) -> bool:
        if branch.kind == "elif_clause":
            return branch.parent.children[-1] == branch
        return super().is_last_branch(branch)

    def returned(self, statement: Node) -> list[Node]:
        return [self.bare(value) for value in statement.children[:1]]

    def assigned(self, node: Node) -> list[Node]:
        return [self.bare(node["right"])] if node.kind == "assignment" else []

    def is_removable_call(self, statement: Node) -> bool:
        return bool(self._call_of(statement))

    def opposite(self, node: Node) -> tuple[Node, str]:
        callee = self.bare(node["function"])
        return (callee, _OPPOSITES[callee.text]) if callee.text in _OPPOSITES else (ABSENT, "")

    def droppable_arguments(self, node: Node) -> Iterator[tuple[Node, str]]:
        if node.kind != "call" or node["arguments"].kind != "argument_list":
            return
        if _KEEPS_ITS_ARGUMENTS.fullmatch(self.bare(node["function"]).text):
            return
        arguments = node["arguments"].children
        for argument in arguments:
            is_setting = argument["value"].kind in self.constants - {"true", "false"}
            if argument.kind == "keyword_argument" and not is_setting:
                yield argument, argument["name"].text
        if len(arguments) > 1 and arguments[-1].kind in ("identifier", "attribute"):
            yield arguments[-1], arguments[-1].text

    def can_be_forced(self, condition: Node) -> bool:
        return not condition.holds({"named_expression"})

    def negation(self, condition: Node) -> tuple[str, str]:
        return ("not (", ")") if condition.kind in _LOOSER_THAN_NOT else ("not ", "")

    def without_not(self, node: Node) -> Edit | None:
        if self.bare(node.first).kind == "not_operator":
            return None
        rest = node.text.removeprefix("not").lstrip(" ")
        word = node.start, node.start + len(node.text) - len(rest)
        return rewritten(MutantKind.NEGATION, word, "", "`not` is removed")

    def removed(self, kind: MutantKind, statement: Node, description: str) -> Edit:
        return rewritten(kind, span_of(statement), "pass", description)

    def without_error(self, node: Node) -> Edit | None:
        if node.kind != "raise_statement":
            return None
        if _last_name(self.bare(node.first)) == "NotImplementedError":
            return None
        return self.removed(MutantKind.RAISE, node, "the `raise` is removed")

    def without_result(self, value: Node) -> Edit | None:
        if value.kind == "none" or other_constant(value.text):
            return None
        return rewritten(MutantKind.RETURN, span_of(value), "None", "`None` is returned instead")


def _last_name(node: Node) -> str:
    node = node["function"] if node.kind == "call" else node
    return (node["attribute"] or node).text


DIALECT = PythonDialect()
