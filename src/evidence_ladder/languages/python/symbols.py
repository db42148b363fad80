"""The symbols of a Python module."""

import ast
from collections.abc import Iterator

from evidence_ladder.languages.python.syntax import (
    Definition,
    assignments,
    first_line,
    last_line,
    parse,
    statements,
)
from evidence_ladder.model.source import Outline


def outline(path: str, text: str) -> Outline:
    body = parse(text).body
    symbols: dict[str, tuple[range, ...]] = {}
    for name, node in _named(body, "", variables=True):
        symbols[name] = (*symbols.get(name, ()), range(first_line(node), last_line(node) + 1))
    return Outline(symbols, executable=not all(map(_is_inert, body)))


def _named(body: list[ast.stmt], prefix: str, variables: bool) -> Iterator[tuple[str, ast.stmt]]:
    for node, _ in statements(body):
        if isinstance(node, Definition):
            yield prefix + node.name, node
            yield from _named(node.body, f"{prefix}{node.name}.", isinstance(node, ast.ClassDef))
        elif variables:
            yield from ((prefix + name, node) for name, _ in assignments(node))


def _is_inert(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
