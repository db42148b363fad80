"""The name that an expression gives a test, as far as the source tells."""

import re
from collections.abc import Iterator

from evidence_ladder.languages.tree import Node
from evidence_ladder.model.source import ANY_TEXT

STRINGS = frozenset(
    {"string", "template_string", "string_literal"}
    | {"interpreted_string_literal", "raw_string_literal"}
)

_ESCAPES = dict(zip("abfnrtv\n", [*"\a\b\f\n\r\t\v", ""], strict=True))
_CODE_POINT = re.compile(r"\\[xuU]\{?([0-9a-fA-F]+)\}?")
_UNKNOWNS = re.compile(f"{ANY_TEXT}+")


def spelled(node: Node) -> str:
    """Strings, templates and sums of them. All else is ANY_TEXT."""
    text = "".join(_pieces(node))
    # JavaScript and Java escape a character beyond 16 bits as two halves.
    return merge_unknowns(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def merge_unknowns(name: str) -> str:
    return _UNKNOWNS.sub(ANY_TEXT, name)


def _pieces(node: Node) -> Iterator[str]:
    pending = [node]
    while pending:
        node = pending.pop()
        is_sum = node.kind == "binary_expression" and node["operator"].kind == "+"
        if is_sum or node.kind in STRINGS or node.kind == "parenthesized_expression":
            pending += reversed(node.children)
        elif node.kind == "escape_sequence":
            yield _unescaped(node.text)
        else:
            yield node.text if node.kind.endswith(("_fragment", "_content")) else ANY_TEXT


def _unescaped(escape: str) -> str:
    if digits := _CODE_POINT.fullmatch(escape):
        code = int(digits[1], 16)
        return chr(code) if code < 0x110000 else ANY_TEXT
    return ANY_TEXT if escape[1:].isdigit() else _ESCAPES.get(escape[1:], escape[1:])
