"""What Black, Ruff and isort may alter in Python."""

import re
from collections.abc import Iterator, Sequence

from evidence_ladder.languages.python.grammar import PYTHON
from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.nodes import Node, Unparsable
from evidence_ladder.syntax.statements import (
    Body,
    Item,
    Layout,
    Text,
    chain,
    joined_strings,
    less_trailing_comma,
    number,
    unescaped,
    without,
)

_CHAINS = kinds("boolean_operator binary_operator union_type type parenthesized_expression")
_NAMES = kinds("dotted_name aliased_import")
# Backslashes that escape nothing, and so stand for themselves.
_LONE_BACKSLASH = re.compile(r"""(\\[\n\\'"abfnrtv0-7xNuU])|\\""")


def _block(node: Node) -> list[Item]:
    """The grammar accepts indentation that Python refuses, which must not pass for layout."""
    indents = [b""] if node.kind == "module" else []
    for statement in node.children:
        start = node.data.rfind(b"\n", 0, statement.start) + 1
        indent = node.data[start : statement.start].replace(b"\f", b"")
        if not indent.strip():
            indents = indents or [indent]
            if indent != indents[0]:
                raise _misindented(statement)
    if node.kind == "block" and not node.first:
        raise _misindented(node)
    return [Body([name for part in node.parts for name in _imported_names(part) or [part]])]


def _imported_names(statement: Node) -> list[Node]:
    """Each is taken for a statement, since formatters join and split imports."""
    return statement.all("name") if statement.kind in PYTHON.kinds.imports else []


def _misindented(node: Node) -> Unparsable:
    line = node.data.count(b"\n", 0, node.start) + 1
    return Unparsable(f"line {line}: invalid indentation")


def _string(node: Node) -> list[Item]:
    strings = node.children if node.kind == "concatenated_string" else [node]
    prefix = "".join(sorted(set(strings[0].first.text.lower()) & {"b", "t"}))
    pieces = joined_strings(piece for string in strings for piece in _pieces(string))
    return [*([prefix] if prefix else []), *(pieces or [Text('"', node.start)])]


def _pieces(string: Node) -> Iterator[Item]:
    opening, *inside, closing = string.children
    prefix, position = opening.text.lower(), opening.end
    for field in [*(child for child in inside if child.kind == "interpolation"), closing]:
        # The grammar gives a raw string's last backslashes to its closing quote.
        end = field.end - len(prefix.lstrip("bfrtu")) if field == closing else field.start
        text = string.data[position:end].decode(errors="replace")
        if "f" in prefix or "t" in prefix:
            text = text.replace("{{", "{").replace("}}", "}")
        if "r" in prefix:
            yield Text(text.replace("\\", "\\\\"), position)
        else:
            yield Text(unescaped(_LONE_BACKSLASH.sub(lambda m: m[1] or "\\\\", text)), position)
        if field != closing:
            yield field
        position = field.end


def _interpolation(node: Node) -> Sequence[Item]:
    """With `=`, the expression is printed as it is written."""
    parts = node.parts
    if "=" in node.tokens:
        return [Text(node.text, node.start)]
    return [Text(p.text, p.start) if p.kind == "format_specifier" else p for p in parts]


def _tuple(node: Node) -> list[Item]:
    """With its parentheses or without."""
    items = node.children
    return [*items] if len(items) == 1 and "," not in node.tokens else _listed(items)


def _listed(items: Sequence[Node]) -> list[Item]:
    return ["(", *(part for item in items for part in (item, ",")), ")"]


def _subscript(node: Node) -> list[Item]:
    """`a[b, c]` is `a[(b, c)]`, in an expression or in a type."""
    value, *items = node.children
    commas = node.tokens
    if node.kind == "generic_type":
        items, commas = items[0].children, items[0].tokens
    return [value, "[", _listed(items) if "," in commas else [*items], "]"]


def _operation(node: Node) -> Sequence[Item]:
    parts = node.parts
    operator = parts[1].kind
    return chain(node, operator, _CHAINS) if operator in ("and", "or", "|") else parts


def _arguments(node: Node) -> Sequence[Item]:
    parts = less_trailing_comma(node.parts)
    return parts[1:2] if len(parts) == 3 and parts[1].kind == "generator_expression" else parts


def _class(node: Node) -> list[Item]:
    return [part for part in node.parts if part.kind != "argument_list" or part.first]


def _statement(node: Node) -> Sequence[Item]:
    if PYTHON.is_docstring(node):
        return []
    return _listed(node.children) if "," in node.tokens else node.parts


def _await(node: Node) -> Sequence[Item]:
    """The grammar takes `await a ** b` for `await (a ** b)`, which it is not."""
    if node.first.kind == "binary_operator":
        operand, *rest = node.first.parts
        return [["await", operand], *rest]
    return node.parts or ["await"]


def _case(node: Node) -> Sequence[Item]:
    parts, patterns = node.parts, [child for child in node.children if child.kind == "case_pattern"]
    if "," not in node.tokens:
        return parts
    return [
        parts[0],
        _listed(patterns),
        *(p for p in parts[1:] if p.kind not in (",", "case_pattern")),
    ]


def _name(node: Node) -> Sequence[Item]:
    if not _is_import(node):
        return node.parts
    module = node.parent["module_name"]
    return ["from", module, "import", *node.parts] if module else ["import", *node.parts]


def _is_import(node: Node) -> bool:
    is_name = node.kind in _NAMES and node.parent.kind in PYTHON.kinds.imports
    return is_name and node != node.parent["module_name"]


def _types(root: Node) -> Iterator[tuple[int, int]]:
    """Annotations, and functions whose body is `...`: overloads, and the methods of a protocol."""
    for node in root.find({"type", "function_definition"}, stop=_only_states_types):
        if node.kind == "type":
            parts = node.parent.parts
            sign = parts[parts.index(node) - 1]
            yield from [(sign.start, node.end)] if sign.kind in (":", "->") else []
        elif _only_states_types(node):
            yield (node.parent if node.parent["definition"] else node).start, node.end


def _only_states_types(node: Node) -> bool:
    return node.kind == "type" or node["body"].text == "..."


LAYOUT = Layout(
    blocks=kinds("module block"),
    rewrites={
        **dict.fromkeys(kinds("module block"), _block),
        **dict.fromkeys(PYTHON.kinds.strings, _string),
        **dict.fromkeys(kinds("tuple expression_list pattern_list tuple_pattern"), _tuple),
        **dict.fromkeys(kinds("subscript generic_type"), _subscript),
        **dict.fromkeys(kinds("boolean_operator binary_operator union_type"), _operation),
        **dict.fromkeys(kinds("integer float"), number),
        **dict.fromkeys(_NAMES, _name),
        "argument_list": _arguments,
        "await": _await,
        "case_clause": _case,
        "class_definition": _class,
        "expression_statement": _statement,
        "interpolation": _interpolation,
        "with_clause": without("(", ")"),
    },
    is_unordered=_is_import,
    types=_types,
)
