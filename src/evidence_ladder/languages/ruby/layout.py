"""What RuboCop's layout and style may alter in Ruby."""

import re
from collections.abc import Iterator, Sequence

from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.statements import (
    Body,
    Item,
    Layout,
    Text,
    joined_strings,
    less_trailing_comma,
    number,
    unescaped,
)

# In these, a trailing comma unpacks a list: `first, = pair`.
_UNPACKING = kinds(
    "left_assignment_list destructured_left_assignment block_parameters destructured_parameter "
    "array_pattern"
)


def _string(node: Node) -> list[Item]:
    strings = node.children if node.kind == "chained_string" else [node]
    pieces = joined_strings(piece for string in strings for piece in _pieces(string))
    return pieces or [Text('"', node.start)]


def _pieces(string: Node) -> Iterator[Item]:
    is_plain = string.text.startswith(("'", "%q"))
    for part in string.children:
        if part.kind == "interpolation":
            yield part
        elif is_plain:  # only a quote and a backslash can be escaped
            text = re.sub(r"\\([\\'])", r"\1", part.text)
            yield Text(text.replace("\\", "\\\\"), part.start)
        else:
            yield Text(unescaped(part.text), part.start)


def _listed(node: Node) -> list[Item]:
    """Arguments and parameters, with parentheses or without."""
    return ["(", *(p for p in less_trailing_comma(node.parts) if p.kind not in ("(", ")")), ")"]


def _method(node: Node) -> list[Item]:
    empty = node["parameters"] if not node["parameters"].first else None
    return [part for part in node.parts if part != empty and part.kind not in (";", "end")]


def _pair(node: Node) -> Sequence[Item]:
    key, *rest = node.parts
    if key.kind == "simple_symbol":
        return [Text(key.text[1:], key.start), ":", *rest[1:]]
    return [key, *rest]


def _block(node: Node) -> list[Item]:
    """In braces, or from `do` to `end`."""
    return ["do", *(part for part in node.parts if part.is_named), Body([])]


def _less_end(node: Node) -> list[Item]:
    return [Body([]) if part.kind == "end" else part for part in node.parts if part.kind != ";"]


def _parentheses(node: Node) -> Sequence[Item]:
    return node.children if len(node.children) == 1 else node.parts


def _heredoc(node: Node) -> list[Item]:
    return [Text(node.text.rstrip(), node.start)]


LAYOUT = Layout(
    blocks=kinds("program body_statement block_body then else ensure do begin"),
    rewrites={
        **dict.fromkeys(kinds("string chained_string"), _string),
        **dict.fromkeys(kinds("argument_list method_parameters lambda_parameters"), _listed),
        **dict.fromkeys(kinds("method singleton_method"), _method),
        **dict.fromkeys(kinds("block do_block"), _block),
        **dict.fromkeys(kinds("class module singleton_class if unless case case_match"), _less_end),
        **dict.fromkeys(kinds("integer float"), number),
        **dict.fromkeys(_UNPACKING, lambda node: node.parts),
        "heredoc_body": _heredoc,
        "pair": _pair,
        "parenthesized_statements": _parentheses,
    },
    silent=kinds("; then do end"),
)
