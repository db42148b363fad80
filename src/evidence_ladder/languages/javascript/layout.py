"""What Prettier and its kin may alter in JavaScript and TypeScript."""

import re
from collections.abc import Iterator, Sequence

from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.statements import (
    Item,
    Layout,
    Text,
    braced,
    chain,
    joined_strings,
    number,
    sorted_children,
    unescaped,
    without,
)

_CHAINS = kinds(
    "binary_expression parenthesized_expression union_type intersection_type parenthesized_type"
)
_KEYED = kinds(
    "pair pair_pattern method_definition field_definition public_field_definition "
    "property_signature method_signature enum_assignment"
)
_LINKS = {
    "member_expression": "object",
    "subscript_expression": "object",
    "call_expression": "function",
}
_TYPES = kinds("type_annotation type_arguments type_parameters")
_CASTS = kinds("as_expression satisfies_expression non_null_expression")
_LINE_BREAK = re.compile(r"[ \t]*\n[ \t\n]*")


def _value(string: Node) -> str:
    return unescaped(string.text[1:-1])


def _string(node: Node) -> list[Item]:
    return [Text('"' + _value(node), node.start)]


def _number(node: Node) -> list[Item]:
    """All numbers are of one type, so `1.0` is `1`."""
    spelled = (item for item in number(node) if isinstance(item, Text))
    return [Text(re.sub(r"\.(?!\d)", "", text), start) for text, start in spelled]


def _keyed(node: Node) -> list[Item]:
    """A key is the same with quotes or without."""
    key = node["key"] or node["name"] or node["property"]
    is_quoted = key.kind == "string" and re.fullmatch(r"(?!\d)[\w$]+|[1-9]\d*", _value(key))
    return [Text(_value(key), key.start) if is_quoted and p == key else p for p in node.parts]


def _arrow(node: Node) -> list[Item]:
    lone = node["parameter"]
    return [["(", part, ")"] if part == lone else part for part in node.parts]


def _new(node: Node) -> Sequence[Item]:
    return node.parts if node["arguments"] else [*node.parts, ["(", ")"]]


def _link(node: Node) -> Sequence[Item]:
    """Parentheses end an optional chain: `(a?.b).c` may throw where `a?.b.c` does not."""
    parts = node.parts
    if parts[0].kind != "parenthesized_expression" or parts[1].text == "?.":
        return parts
    link = parts[0].first
    while link.kind in _LINKS and link.parts[1].text != "?.":
        link = link[_LINKS[link.kind]]
    return [parts[0], ")", *parts[1:]] if link.kind in _LINKS else parts


def _operation(node: Node) -> Sequence[Item]:
    operator = node.parts[-2].text
    is_chain = node.kind != "binary_expression" or operator in ("&&", "||", "??")
    return chain(node, operator, _CHAINS) if is_chain else node.parts


def _element(node: Node) -> list[Item]:
    opening, *inside, closing = node.children
    texts = joined_strings(_content(node, opening, [*inside, closing]))
    return [
        opening,
        *(Text(re.sub(" +", " ", t.text), t.start) if isinstance(t, Text) else t for t in texts),
    ]


def _content(element: Node, opening: Node, children: Sequence[Node]) -> Iterator[Item]:
    """As JSX reads it: a line break between words is a space, and elsewhere is nothing."""
    position = opening.end
    for child in children:
        if child.kind in ("jsx_text", "html_character_reference"):
            continue
        text = element.data[position : child.start].decode(errors="replace")
        start = child.start - len(text.lstrip().encode())
        yield Text(" ".join(filter(None, _LINE_BREAK.split(text))), start)
        is_space = child.kind == "jsx_expression" and child.first.text in ('" "', "' '")
        if is_space or child.first or child.kind != "jsx_expression":
            yield Text(" ", child.start) if is_space else child
        position = child.end


def _flags(node: Node) -> list[Item]:
    return ["".join(sorted(node.text))]


def _is_import(node: Node) -> bool:
    """One that binds no name is there for its effect, which may depend on the order."""
    return node.kind == "import_statement" and node.first.kind == "import_clause"


def _types(root: Node) -> Iterator[tuple[int, int]]:
    found = root.find(_TYPES | _CASTS, stop=lambda node: node.kind in _TYPES)
    return ((part.first.end if part.kind in _CASTS else part.start, part.end) for part in found)


LAYOUT = Layout(
    blocks=kinds("program statement_block class_body switch_body switch_case switch_default"),
    rewrites={
        **dict.fromkeys(_KEYED, _keyed),
        **dict.fromkeys(_LINKS, _link),
        **dict.fromkeys(kinds("binary_expression union_type intersection_type"), _operation),
        **dict.fromkeys(kinds("interface_body object_type"), without(",", ";")),
        **dict.fromkeys(kinds("named_imports export_clause"), sorted_children),
        **dict.fromkeys(kinds("for_statement for_in_statement while_statement"), braced("body")),
        "arrow_function": _arrow,
        "else_clause": braced(),
        "if_statement": braced("consequence"),
        "jsx_element": _element,
        "new_expression": _new,
        "number": _number,
        "parenthesized_type": without("(", ")"),
        "regex_flags": _flags,
        "string": _string,
        "template_string": lambda node: node.parts,
    },
    optional_semicolons=True,
    is_unordered=_is_import,
    visibility=kinds("export public private protected"),
    types=_types,
)
