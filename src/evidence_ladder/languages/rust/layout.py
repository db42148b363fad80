"""What rustfmt may alter in Rust."""

from collections.abc import Sequence

from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.statements import (
    Body,
    Item,
    Layout,
    less_trailing_comma,
    number,
    sorted_children,
    without,
)

_EXITS = kinds("return_expression break_expression continue_expression")


def _with_body(node: Node) -> list[Item]:
    """The body of a closure or of an arm is the same with braces or without."""
    body = node["value"] or node["body"]
    parts = less_trailing_comma(node.parts)
    return [Body([part]) if part == body and part.kind != "block" else part for part in parts]


def _statement(node: Node) -> Sequence[Item]:
    return node.children if node.first.kind in _EXITS else node.parts


def _let(node: Node) -> Sequence[Item]:
    """`let _ = f();` only tells the compiler that the result is ignored on purpose."""
    parts = node.parts
    is_blank = len(parts) == 5 and parts[1].text == "_"
    return parts[3:] if is_blank and node["value"].kind == "call_expression" else parts


def _tuple(node: Node) -> Sequence[Item]:
    """`(a,)` is a tuple, and `(a)` is not."""
    return node.parts if len(node.children) == 1 else less_trailing_comma(node.parts)


def _tokens(node: Node) -> Sequence[Item]:
    """Return the inside of a macro, where `(a,)` may be a tuple too."""
    parts = less_trailing_comma(node.parts)
    return [[*p.parts] if p.kind == node.kind and _is_single(p) else p for p in parts]


def _is_single(tokens: Node) -> bool:
    return tokens.tokens[0] == "(" and tokens.tokens.count(",") == 1 and len(tokens.parts) == 4


def _is_import(node: Node) -> bool:
    return node.kind in ("use_declaration", "extern_crate_declaration", "mod_item") and (
        not node["body"]
    )


LAYOUT = Layout(
    blocks=kinds("source_file block declaration_list match_block"),
    rewrites={
        **dict.fromkeys(kinds("match_arm closure_expression"), _with_body),
        **dict.fromkeys(kinds("tuple_expression tuple_type tuple_pattern"), _tuple),
        **dict.fromkeys(kinds("integer_literal float_literal"), number),
        "empty_statement": without(";"),
        "expression_statement": _statement,
        "let_declaration": _let,
        "token_tree": _tokens,
        "use_list": sorted_children,
    },
    is_unordered=_is_import,
    visibility=kinds("pub"),
)
