"""Mutants of Python."""

import re
from collections.abc import Iterator
from itertools import pairwise

from evidence_ladder.languages import mutation as edits
from evidence_ladder.languages.mutation import Edit, MutantKind, both_ways, span_of
from evidence_ladder.languages.python.grammar import PYTHON
from evidence_ladder.syntax.nodes import ABSENT, Node

_OPERATORS = {
    **edits.OPERATORS,
    **both_ways(MutantKind.EQUALITY, ("is", "is not"), ("in", "not in")),
    **both_ways(MutantKind.LOGIC, ("and", "or")),
    "//": (MutantKind.ARITHMETIC, "*"),
    "//=": (MutantKind.ARITHMETIC, "*="),
}
_OPPOSITES = both_ways(MutantKind.OPPOSITE, ("min", "max"), ("any", "all"))
_ORDERINGS = {"<", "<=", ">", ">="}
_STRINGS = {"string", "concatenated_string"}
_CONSTANTS = {*_STRINGS, "integer", "float", "true", "false", "none", "ellipsis"}
_OPERATIONS = {"comparison_operator", "boolean_operator", "binary_operator", "augmented_assignment"}
_NOT_BEHAVIOUR = {"type", "type_parameter", "type_alias_statement", "case_pattern", *_STRINGS}
_LOOSER_THAN_NOT = {
    *("boolean_operator", "conditional_expression", "lambda", "named_expression", "yield")
}
_BRANCHES = {"if_statement", "elif_clause"}
_EXITS = {"return_statement", "continue_statement", "break_statement"}
# Without its last argument, such a call only crashes; an error's arguments are seldom tested.
_KEEPS_ITS_ARGUMENTS = re.compile(
    r"isinstance|issubclass|hasattr|setattr|divmod|min|max|map|filter|super|(?:\w+\.)?cast"
    r"|.*(?:Error|Exception|Warning|TypeVar)"
)


def edits_in(path: str, text: str) -> Iterator[Edit]:
    pending = [(PYTHON.parse(path, text).root, "")]
    while pending:
        node, scope = pending.pop()
        if node.kind in _BRANCHES and _is_never_under_test(_bare(node["condition"])):
            pending += ((child, scope) for child in _children(node)[2:])
        elif not (node.kind in _NOT_BEHAVIOUR or _is_logging(node) or _is_type_alias(node)):
            inner = scope
            if node.kind in ("function_definition", "class_definition"):
                inner += f".{node['name'].text}"
            for find in (_operators, _conditions, _constants, _statements, _calls, _forced):
                yield from (edit._replace(scope=scope) for edit in find(node))
            for child in _behaviour_in(node):
                own = f".{node['definition']['name'].text}" if child.kind == "decorator" else ""
                pending.append((child, inner + own))


def _children(node: Node) -> list[Node]:
    return [child for child in node.children if child.kind != "line_continuation"]


def _bare(node: Node) -> Node:
    while node.kind == "parenthesized_expression":
        node = _children(node)[0]
    return node


def _only_child(node: Node) -> Node:
    return _bare(next(iter(_children(node)), ABSENT))


def _behaviour_in(node: Node) -> list[Node]:
    """A node's children, less what is only said when it raises."""
    if node.kind == "raise_statement":
        return []
    return _children(node)[: 1 if node.kind == "assert_statement" else None]


def _last_name(node: Node) -> str:
    node = node["function"] if node.kind == "call" else node
    return (node["attribute"] or node).text


def _is_never_under_test(condition: Node) -> bool:
    if condition.kind == "comparison_operator":
        return condition.first.text == "__name__" and _operators_of(condition)[0][1] == "=="
    return _last_name(condition) == "TYPE_CHECKING"


def _is_type_alias(node: Node) -> bool:
    return node.kind == "assignment" and node["type"].text.endswith("TypeAlias")


def _call_of(node: Node) -> Node:
    """The call that is the whole of a statement."""
    is_single = node.kind == "expression_statement" and len(node.parts) == 1
    value = _only_child(node) if is_single else ABSENT
    value = _only_child(value) if value.kind == "await" else value
    return value if value.kind == "call" else ABSENT


def _is_logging(node: Node) -> bool:
    return bool(edits.LOGGING.fullmatch(_call_of(node)["function"].text))


def _operands(node: Node) -> list[Node]:
    return list(map(_bare, _children(node))) if node.kind in _OPERATIONS else []


def _operators_of(node: Node) -> list[tuple[edits.Span, str]]:
    """Where each operator is, and its text, with one space in `not in` and `is not`."""
    found = []
    for left, right in pairwise(_children(node) if node.kind in _OPERATIONS else ()):
        words = [p for p in node.parts if left.end <= p.start < right.start and not p.is_named]
        text = " ".join(word.kind for word in words)
        found.append(((words[0].start, words[-1].end), text))
    return found


def _operators(node: Node) -> Iterator[Edit]:
    for (left, right), (span, old) in zip(
        pairwise(_operands(node)), _operators_of(node), strict=True
    ):
        if old in _OPERATORS:
            kind, new = _OPERATORS[old]
            if kind is MutantKind.LOGIC and node.first["operator"].text == old:
                left = _bare(left["right"])
            if kind is not MutantKind.ARITHMETIC or not (_is_text(left) or _is_text(right)):
                yield edits.between(
                    edits.replaced(kind, span, old, new), span_of(left), span_of(right)
                )


def _is_text(node: Node) -> bool:
    """Whether it is a string, on which other arithmetic only crashes."""
    while node.kind == "binary_operator":
        left, right = _operands(node)
        node = right if right.kind in _CONSTANTS else left
    return node.kind in _STRINGS


def _condition_of(node: Node) -> Node:
    if node.kind == "conditional_expression":
        return _bare(_children(node)[1])
    if node.kind == "if_clause":
        return _only_child(node)
    is_branch = node.kind in _BRANCHES or node.kind == "while_statement"
    return _bare(node["condition"]) if is_branch else ABSENT


def _conditions(node: Node) -> Iterator[Edit]:
    """Negate a condition, unless another mutant comes to the same."""
    if node.kind == "not_operator" and _only_child(node).kind != "not_operator":
        rest = node.text.removeprefix("not")
        word = node.start, node.start + len("not") + len(rest) - len(rest.lstrip(" "))
        edit = edits.rewritten(MutantKind.NEGATION, word, "", "`not` is removed")
        yield edit._replace(context=span_of(node))
    condition = _condition_of(node)
    operators = _operators_of(condition) if condition.kind == "comparison_operator" else ()
    is_equality = len(operators) == 1 and operators[0][1] not in _ORDERINGS
    if condition.kind in _LOOSER_THAN_NOT:
        yield edits.negated(span_of(condition), "not (", ")")
    elif condition and not is_equality and condition.kind not in {*_CONSTANTS, "not_operator"}:
        yield edits.negated(span_of(condition), "not ")


def _forced(node: Node) -> Iterator[Edit]:
    """Make a condition, or one side of it, always true or always false."""
    condition = _condition_of(node) if node.kind != "while_statement" else ABSENT
    if node.kind == "return_statement" and _only_child(node).kind == "comparison_operator":
        yield edits.forced(span_of(_only_child(node)), "True")
    elif node.kind == "boolean_operator":
        neutral = "True" if node["operator"].text == "and" else "False"
        for side in _operands(node):
            is_test = side.kind in ("comparison_operator", "not_operator") or _is_tested(node)
            if is_test and side.kind != node.kind and _can_be_forced(side):
                yield edits.forced(span_of(side), neutral)
    elif _can_be_forced(condition):
        joint = condition["operator"].text if condition.kind == "boolean_operator" else ""
        body = _children(node["consequence"])
        only_raises = [statement.kind for statement in body] == ["raise_statement"]
        if joint != "and" and not only_raises:
            yield edits.forced(span_of(condition), "True")
        if joint != "or" and not only_raises and not _is_guard(node):
            yield edits.forced(span_of(condition), "False")


def _is_tested(node: Node) -> bool:
    """Whether only the truth of an expression is used, as a condition or a part of one."""
    holder = node.parent
    while holder.kind in ("parenthesized_expression", "boolean_operator", "not_operator"):
        holder = holder.parent
    condition = _condition_of(holder)
    return bool(condition) and condition.start <= node.start < condition.end


def _can_be_forced(condition: Node) -> bool:
    return (
        bool(condition)
        and condition.kind not in _CONSTANTS
        and not condition.holds({"named_expression"})
    )


def _constants(node: Node) -> Iterator[Edit]:
    """Change a constant; not an argument, mostly a size or timeout, nor what a boundary covers."""
    values = _operands(node)
    if node.kind == "assignment":
        values = [_bare(node["right"])]
    elif node.kind == "return_statement":
        values = [_only_child(node)]
    elif any(operator in _ORDERINGS for _, operator in _operators_of(node)):
        values = []
    for value in values:
        if value.kind in _CONSTANTS and (new := edits.other_constant(value.text)):
            yield edits.replaced(MutantKind.CONSTANT, span_of(value), value.text, new)


def _statements(node: Node) -> Iterator[Edit]:
    if node.kind == "raise_statement":
        if _last_name(_only_child(node)) != "NotImplementedError":
            yield edits.rewritten(MutantKind.RAISE, span_of(node), "pass", "the `raise` is removed")
    elif node.kind == "return_statement":
        value = _only_child(node)
        if value and value.kind != "none" and not edits.other_constant(value.text):
            yield edits.unreturned(span_of(value), "None")
    elif _is_guard(node) and _condition_of(node).kind not in _CONSTANTS:
        yield edits.unguarded(span_of(_condition_of(node)), "False")
    elif _call_of(node):
        yield edits.uncalled(span_of(node), "pass")


def _is_guard(node: Node) -> bool:
    """Whether it is an `if` that leaves, with no `else`."""
    if node.kind not in _BRANCHES:
        return False
    is_last = (
        _children(node.parent)[-1] == node
        if node.kind == "elif_clause"
        else not node["alternative"]
    )
    return is_last and any(last.kind in _EXITS for last in _children(node["consequence"])[-1:])


def _calls(node: Node) -> Iterator[Edit]:
    if node.kind != "call":
        return
    callee = _bare(node["function"])
    if callee.text in _OPPOSITES:
        kind, new = _OPPOSITES[callee.text]
        yield edits.replaced(kind, span_of(callee), callee.text, new)._replace(
            context=span_of(node)
        )
    if node["arguments"].kind != "argument_list" or _KEEPS_ITS_ARGUMENTS.fullmatch(callee.text):
        return
    arguments = _children(node["arguments"])
    for at, argument in enumerate(arguments):
        is_last = at > 0 and at == len(arguments) - 1
        if argument.kind == "keyword_argument":
            if argument["value"].kind not in _CONSTANTS - {"true", "false"}:
                yield edits.dropped(node["arguments"], argument, argument["name"].text)
        elif is_last and argument.kind in ("identifier", "attribute"):
            yield edits.dropped(node["arguments"], argument, argument.text)
