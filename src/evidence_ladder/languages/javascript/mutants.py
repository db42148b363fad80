"""Mutants for JavaScript and TypeScript, with or without JSX."""

import re
from collections.abc import Iterator

from evidence_ladder.languages import mutation as edits
from evidence_ladder.languages.javascript import JAVASCRIPT as LANGUAGE
from evidence_ladder.languages.javascript.grammar import JAVASCRIPT
from evidence_ladder.languages.javascript.syntax import FUNCTIONS, chain_of, unwrapped
from evidence_ladder.languages.mutation import Edit, MutantKind, both_ways, span_of
from evidence_ladder.syntax.nodes import ABSENT, Node

_OPERATORS = {
    **edits.OPERATORS,
    **both_ways(MutantKind.EQUALITY, ("===", "!==")),
    **both_ways(MutantKind.LOGIC, ("&&", "||")),
    **both_ways(MutantKind.ARITHMETIC, ("++", "--")),
}
_OPPOSITES = both_ways(MutantKind.OPPOSITE, ("min", "max"), ("some", "every"))
_ORDERINGS = {"<", "<=", ">", ">="}
_EQUALITIES = {"==", "!=", "===", "!=="}
_COMPARISONS = _ORDERINGS | _EQUALITIES
_KEEPS_ITS_ARGUMENTS = re.compile(r"Math\.\w+|.*Error")
_TYPES = frozenset(
    {"type_annotation", "type_arguments", "type_parameters", "type_alias_declaration"}
    | {"interface_declaration", "ambient_declaration", "enum_declaration", "object_type"}
)
_DEFINITIONS = frozenset(
    {"function_declaration", "generator_function_declaration", "method_definition"}
    | {"class_declaration", "abstract_class_declaration", "class", "internal_module"}
)
_BINARY = {"binary_expression", "augmented_assignment_expression"}
_CHOICES = {"if_statement", "ternary_expression"}
_BRANCHES = {*_CHOICES, "while_statement", "do_statement"}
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
    if LANGUAGE.is_declarations(path):
        return
    pending = [(JAVASCRIPT.parse(path, text).root, ABSENT, "")]
    while pending:
        node, parent, scope = pending.pop()
        if node.kind in _TYPES or _is_logging(node) or _is_misread_generic(node):
            continue
        if name := _name_of(node):
            scope += f".{name.text}"
        found = [*_not(node, parent)]
        for find in (
            _operators,
            _conditions,
            _constants,
            _statements,
            _opposites,
            _arguments,
            _forced,
        ):
            found += find(node)
        yield from (edit._replace(scope=scope) for edit in found)
        if node.kind != "throw_statement":
            holder = parent if node.kind == "parenthesized_expression" else node
            pending += ((child, holder, scope) for child in node.children)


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
        edit = edits.replaced(kind, span_of(node["operator"]), old, new)
        left, right = node["left"], node["right"]
        if not left:
            yield edit
        elif kind is not MutantKind.ARITHMETIC or not (_is_text(left) or _is_text(right)):
            yield edits.between(edit, span_of(left), span_of(right))


def _is_text(node: Node) -> bool:
    while _operator(node) == "+" and node["right"].kind not in ("string", "template_string"):
        node = node["left"]
    return node.kind in ("string", "template_string") or _operator(node) == "+"


def _not(node: Node, parent: Node) -> Iterator[Edit]:
    """Outside a condition `!x` becomes `!!x`, which parses there too and is still a boolean."""
    if _operator(node) == "!" and _operator(parent) != "!":
        is_condition = parent.kind in _BRANCHES - {"ternary_expression"}
        span = span_of(node["operator"])
        if is_condition:
            edit = edits.rewritten(MutantKind.NEGATION, span, "", "`!` is removed")
        else:
            edit = edits.replaced(MutantKind.NEGATION, span, "!", "!!")
        yield edit._replace(context=span_of(node))


def _bare(node: Node) -> Node:
    while node.kind == "parenthesized_expression":
        node = node.first
    return node


def _condition_of(node: Node) -> Node:
    condition = _bare(node["condition"]) if node.kind in _BRANCHES else ABSENT
    return ABSENT if condition.kind in _CONSTANTS else condition


def _conditions(node: Node) -> Iterator[Edit]:
    """Negate a condition, unless another mutant comes to the same."""
    condition = _condition_of(node)
    if condition.kind in _TIGHTER_THAN_NOT:
        yield edits.negated(span_of(condition), "!")
    elif condition and _operator(condition) not in {*_EQUALITIES, "!"}:
        yield edits.negated(span_of(condition), "!(", ")")


def _forced(node: Node) -> Iterator[Edit]:
    """Make a condition, or one side of it, always true or always false."""
    condition = _condition_of(node) if node.kind in _CHOICES else ABSENT
    if node.kind == "return_statement" and _operator(_bare(node.first)) in _COMPARISONS:
        yield edits.forced(span_of(node.first), "true")
    elif (joint := _operator(node)) in ("&&", "||"):
        for side in (_bare(node["left"]), _bare(node["right"])):
            is_test = _operator(side) in {*_COMPARISONS, "!"} or _is_tested(node)
            if is_test and _operator(side) not in ("&&", "||") and side.kind not in _CONSTANTS:
                yield edits.forced(span_of(side), "true" if joint == "&&" else "false")
    elif condition and [one.kind for one in _body_of(node)] != ["throw_statement"]:
        if _operator(condition) != "&&":
            yield edits.forced(span_of(condition), "true")
        if _operator(condition) != "||" and not (node.kind == "if_statement" and _is_guard(node)):
            yield edits.forced(span_of(condition), "false")


def _is_tested(node: Node) -> bool:
    """Whether only the truth of an expression is used, as a condition or a part of one."""
    holder = node.parent
    while holder.kind == "parenthesized_expression" or _operator(holder) in ("&&", "||", "!"):
        holder = holder.parent
    condition = _condition_of(holder)
    return bool(condition) and condition.start <= node.start < condition.end


def _arguments(node: Node) -> Iterator[Edit]:
    """Drop the last of several arguments, where it hands on a value or options."""
    callee = node["function"] or node["constructor"]
    arguments = node["arguments"].children if node["arguments"].kind == "arguments" else []
    if len(arguments) > 1 and not _KEEPS_ITS_ARGUMENTS.fullmatch(callee.text):
        last = arguments[-1]
        if last.kind in ("identifier", "member_expression", "object"):
            yield edits.dropped(node["arguments"], last, last.text * (last.kind != "object"))


def _constants(node: Node) -> Iterator[Edit]:
    """Change a constant; not an argument, mostly a size or timeout, nor what a boundary covers."""
    values = []
    if node.kind in _VALUES:
        values = [node[_VALUES[node.kind]]]
    elif node.kind == "return_statement":
        values = [node.first]
    elif node.kind in _BINARY and _operator(node) not in _ORDERINGS:
        values = [node["left"], node["right"]]
    for value in values:
        if value.kind in _CONSTANTS and (new := edits.other_constant(value.text)):
            yield edits.replaced(MutantKind.CONSTANT, span_of(value), value.text, new)


def _statements(node: Node) -> Iterator[Edit]:
    if node.kind == "throw_statement":
        yield edits.rewritten(MutantKind.RAISE, span_of(node), ";", "the `throw` is removed")
    elif node.kind == "if_statement" and _is_guard(node):
        yield edits.unguarded(span_of(_condition_of(node)), "false")
    elif node.kind == "return_statement":
        if node.first.kind not in {*_NOTHING, *_CONSTANTS} and _operator(node.first) != "void":
            yield edits.unreturned(span_of(node.first), "undefined")
    elif (call := _call_of(node)) and call["function"].kind != "super":
        yield edits.uncalled(span_of(node), ";")


def _body_of(branch: Node) -> list[Node]:
    body = branch["consequence"]
    return body.children if body.kind == "statement_block" else [body]


def _is_guard(node: Node) -> bool:
    exits = any(statement.kind in _EXITS for statement in _body_of(node)[-1:])
    return exits and bool(_condition_of(node)) and not node["alternative"]


def _opposites(node: Node) -> Iterator[Edit]:
    method = node["function"] if node.kind == "call_expression" else ABSENT
    old = method["property"].text
    if old in _OPPOSITES and (old in ("some", "every") or method["object"].text == "Math"):
        kind, new = _OPPOSITES[old]
        edit = edits.replaced(kind, span_of(method["property"]), old, new)
        yield edit._replace(context=(method["property"].start, node.end))
