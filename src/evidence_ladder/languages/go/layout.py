"""What gofmt may alter in Go."""

import re
from collections.abc import Sequence

from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.statements import (
    Body,
    Item,
    Layout,
    Text,
    less_trailing_comma,
    number,
    without,
)


def _declaration(node: Node) -> Sequence[Item]:
    """Each member of a group in parentheses is a statement."""
    return [Body(node.parts)] if "(" in node.tokens else node.parts


def _parameters(node: Node) -> Sequence[Item]:
    """A single result needs no parentheses."""
    only = node.children
    return only if len(only) == 1 and not only[0]["name"] else less_trailing_comma(node.parts)


def _assignment(node: Node) -> Sequence[Item]:
    """`_ = f()` only tells a linter that the result is ignored on purpose."""
    is_blank = all(name.text == "_" for name in node["left"].children)
    return [node["right"]] if is_blank else node.parts


def _interface(node: Node) -> Sequence[Item]:
    """`any` is another name for `interface{}`."""
    return without(";")(node) if node.first else [Text("any", node.start)]


def _file(node: Node) -> list[Item]:
    """A `//go:` comment decides what is built, so it counts as code."""
    found = re.finditer(rb"^[ \t]*(//go:.*\S)", node.data, re.MULTILINE)
    return [Body(node.parts), *(Text(match[1].decode(), match.start(1)) for match in found)]


LAYOUT = Layout(
    blocks=kinds("block statement_list import_spec_list var_spec_list"),
    rewrites={
        **dict.fromkeys(kinds("const_declaration type_declaration"), _declaration),
        "field_declaration_list": without(";"),
        "interface_type": _interface,
        **dict.fromkeys(kinds("int_literal float_literal imaginary_literal"), number),
        "assignment_statement": _assignment,
        "parameter_list": _parameters,
        "parenthesized_type": without("(", ")"),
        "source_file": _file,
    },
    silent=kinds("{ } ( ) ;"),
    optional_semicolons=True,
    is_unordered=lambda node: node.kind == "import_spec",
)
