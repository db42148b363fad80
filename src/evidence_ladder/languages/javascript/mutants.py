"""Mutants for JavaScript and TypeScript, with or without JSX."""

from collections.abc import Iterator

from evidence_ladder.languages import mutation as edits
from evidence_ladder.languages.javascript import outline, parse_script
from evidence_ladder.languages.javascript.syntax import FUNCTIONS, chain_of, unwrapped
from evidence_ladder.languages.mutation import Edit, MutantKind, Span, both_ways
from evidence_ladder.languages.tree import ABSENT, Node

_OPERATORS = {
    **edits.OPERATORS,
    **both_ways(MutantKind.EQUALITY, ("===", "!==")),
    **both_ways(MutantKind.LOGIC, ("&&", "||")),
    **both_ways(MutantKind.ARITHMETIC, ("++", "--")),
}
_OPPOSITES = both_ways(MutantKind.OPPOSITE, ("min", "max"), ("some", "every"))
_ORDERINGS = {"<", "<=", ">", ">="}
_EQUALITIES = {"==", "!=", "===", "!=="}
_TYPES = frozenset(
    {"type_annotation", "type_arguments", "type_parameters", "type_alias_declaration"}
    | {"interface_declaration", "ambient_declaration", "enum_declaration", "object_type"}
)
_DEFINITIONS = frozenset(
    {"function_declaration", "generator_function_declaration", "method_definition"}
    | {"class_declaration", "abstract_class_declaration", "class", "internal_module"}
)
_BINARY = {"binary_expression", "augmented_assignment_expression"}
_BRANCHES = {"if_statement", "while_statement", "do_statement", "ternary_expression"}
_EXITS = {"return_statement", "continue_statement", "break_statement"}
_TIGHTER_THAN_NOT = {"identifier", "member_expression", "call_expression", "subscript_expression"}
_CONSTANTS = {"number", "true", "false"}
_NOTHING = {"", "undefined", "null"}
_VALUES = {
    "variable_declarator": "value",
    "field_definition": "value",
    "public_field_definition": "value",
    "assignment_expression": "right",
}


def edits_in(path: str, text: str) -> Iterator[Edit]:
    if not outline(path, text).executable:
        return
    pending = [(parse_script(path, text).root, ABSENT, "")]
    while pending:
        node, parent, scope = pending.pop()
        if node.kind in _TYPES or _is_logging(node) or _is_misread_generic(node):
            continue
        if name := _name_of(node):
            scope += f".{name.text}"
        found = [*_not(node, parent)]
        for find in (_operators, _conditions, _constants, _statements, _opposites):
            found += find(node)
        yield from (edit._replace(scope=scope) for edit in found)
        if node.kind != "throw_statement":
            holder = parent if node.kind == "parenthesized_expression" else node
            pending += ((child, holder, scope) for child in node.children)


def _span(node: Node) -> Span:
    return node.start, node.end


def _name_of(node: Node) -> Node:
    if node.kind in _DEFINITIONS:
        return node["name"]
    if node.kind in _VALUES and node[_VALUES[node.kind]].kind in FUNCTIONS:
        return node["name"] or node["property"] or node["left"]
    return node["key"] if node.kind == "pair" else ABSENT


def _call_of(node: Node) -> Node:
    """The call that is the whole of a statement."""
    value = unwrapped(node.first) if node.kind == "expression_statement" else ABSENT
    return value if value.kind == "call_expression" else ABSENT


def _is_logging(node: Node) -> bool:
    call = _call_of(node)
    return bool(call and edits.LOGGING.fullmatch(".".join(chain_of(call).names)))


def _is_misread_generic(node: Node) -> bool:
    """The grammar takes some calls such as `f<T>(x)` for two comparisons."""
    return _operator(node) == ">" and _operator(node["left"]) == "<"


def _operator(node: Node) -> str:
    return node["operator"].text


def _operators(node: Node) -> Iterator[Edit]:
    old = _operator(node) if node.kind in _BINARY or node.kind == "update_expression" else ""
    if old in _OPERATORS:
        kind, new = _OPERATORS[old]
        edit = edits.replaced(kind, _span(node["operator"]), old, new)
        left, right = node["left"], node["right"]
        if not left:
            yield edit
        elif kind is not MutantKind.ARITHMETIC or not (_is_text(left) or _is_text(right)):
            yield edits.between(edit, _span(left), _span(right))


def _is_text(node: Node) -> bool:
    while _operator(node) == "+" and node["right"].kind not in ("string", "template_string"):
        node = node["left"]
    return node.kind in ("string", "template_string") or _operator(node) == "+"


def _not(node: Node, parent: Node) -> Iterator[Edit]:
    """Outside a condition `!x` becomes `!!x`, which parses there too and is still a boolean."""
    if _operator(node) == "!" and _operator(parent) != "!":
        is_condition = parent.kind in _BRANCHES - {"ternary_expression"}
        span = _span(node["operator"])
        if is_condition:
            edit = edits.rewritten(MutantKind.NEGATION, span, "", "`!` is removed")
        else:
            edit = edits.replaced(MutantKind.NEGATION, span, "!", "!!")
        yield edit._replace(context=_span(node))


def _condition_of(node: Node) -> Node:
    condition = node["condition"] if node.kind in _BRANCHES else ABSENT
    while condition.kind == "parenthesized_expression":
        condition = condition.first
    return ABSENT if condition.kind in _CONSTANTS else condition


def _conditions(node: Node) -> Iterator[Edit]:
    """Negated, unless another mutant comes to the same."""
    condition = _condition_of(node)
    if condition.kind in _TIGHTER_THAN_NOT:
        yield edits.negated(_span(condition), "!")
    elif condition and _operator(condition) not in {*_EQUALITIES, "!"}:
        yield edits.negated(_span(condition), "!(", ")")


def _constants(node: Node) -> Iterator[Edit]:
    """Not a call's arguments, which are mostly sizes and timeouts, nor what a boundary covers."""
    values = []
    if node.kind in _VALUES:
        values = [node[_VALUES[node.kind]]]
    elif node.kind == "return_statement":
        values = [node.first]
    elif node.kind in _BINARY and _operator(node) not in _ORDERINGS:
        values = [node["left"], node["right"]]
    for value in values:
        if value.kind in _CONSTANTS and (new := edits.other_constant(value.text)):
            yield edits.replaced(MutantKind.CONSTANT, _span(value), value.text, new)


def _statements(node: Node) -> Iterator[Edit]:
    if node.kind == "throw_statement":
        yield edits.rewritten(MutantKind.RAISE, _span(node), ";", "the `throw` is removed")
    elif node.kind == "if_statement" and _is_guard(node):
        yield edits.unguarded(_span(_condition_of(node)), "false")
    elif node.kind == "return_statement":
        if node.first.kind not in {*_NOTHING, *_CONSTANTS} and _operator(node.first) != "void":
            yield edits.unreturned(_span(node.first), "undefined")
    elif (call := _call_of(node)) and call["function"].kind != "super":
        yield edits.uncalled(_span(node), ";")


def _is_guard(node: Node) -> bool:
    body = node["consequence"]
    ending = body.children[-1:] if body.kind == "statement_block" else [body]
    exits = any(statement.kind in _EXITS for statement in ending)
    return exits and bool(_condition_of(node)) and not node["alternative"]


def _opposites(node: Node) -> Iterator[Edit]:
    method = node["function"] if node.kind == "call_expression" else ABSENT
    old = method["property"].text
    if old in _OPPOSITES and (old in ("some", "every") or method["object"].text == "Math"):
        kind, new = _OPPOSITES[old]
        edit = edits.replaced(kind, _span(method["property"]), old, new)
        yield edit._replace(context=(method["property"].start, node.end))
