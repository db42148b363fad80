"""What google-java-format and its kin may alter in Java."""

from collections.abc import Sequence
from textwrap import dedent

from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.statements import (
    Item,
    Layout,
    Text,
    braced,
    joined_strings,
    number,
    unescaped,
)


def _value(string: Node) -> Text:
    """A text block loses the indentation that all its lines share, the closing one too."""
    text = string.text
    if not text.startswith('"""'):
        return Text(unescaped(text[1:-1]), string.start)
    lines = dedent(text[:-2].partition("\n")[2])[:-1].split("\n")
    return Text(unescaped("\n".join(line.rstrip() for line in lines)), string.start)


def _sum(node: Node) -> Sequence[Item]:
    """A long string may be broken into a sum of several."""
    terms = []
    while node.kind == "binary_expression" and node["operator"].kind == "+":
        terms.append(node["right"])
        node = node["left"]
        while node.kind == "parenthesized_expression":
            node = node.first
    if node.kind == "binary_expression" and not terms:
        return node.parts
    items: list[Item] = []
    for term in [node, *reversed(terms)]:
        # An empty string stays a term: it makes the sum a string.
        items.append(_value(term) if term.kind == "string_literal" and term.first else term)
    return [part for term in joined_strings(items) for part in ("+", term)][1:]


def _string(node: Node) -> list[Item]:
    return [Text('"' + _value(node).text, node.start)]


def _modifiers(node: Node) -> list[Item]:
    return [*node.children, *sorted(node.tokens)]


def _lambda(node: Node) -> list[Item]:
    first, *rest = node.parts
    return [["(", first, ")"] if first.kind == "identifier" else first, *rest]


LAYOUT = Layout(
    blocks=kinds(
        "program block constructor_body class_body interface_body annotation_type_body enum_body "
        "enum_body_declarations switch_block switch_block_statement_group"
    ),
    rewrites={
        **dict.fromkeys(kinds("decimal_integer_literal hex_integer_literal"), number),
        **dict.fromkeys(
            kinds("for_statement enhanced_for_statement while_statement"), braced("body")
        ),
        "binary_expression": _sum,
        "decimal_floating_point_literal": number,
        "if_statement": braced("consequence", "alternative"),
        "lambda_expression": _lambda,
        "modifiers": _modifiers,
        "string_literal": _string,
    },
    silent=kinds("{ } ; ,"),
    optional_semicolons=True,
    has_overloads=True,
    is_unordered=lambda node: node.kind == "import_declaration",
    visibility=kinds("public protected private static"),
)
