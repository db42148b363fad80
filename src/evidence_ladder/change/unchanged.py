"""The definitions that two versions of a file have byte for byte, which need no closer look."""

from evidence_ladder.change.sequences import paired, same_items
from evidence_ladder.syntax.grammar import Grammar
from evidence_ladder.syntax.nodes import Node

_LONGEST_HEADING = 200


def unchanged_parts(grammar: Grammar, old_root: Node, new_root: Node) -> list[tuple[Node, Node]]:
    """Pair the statements of several lines that are the same, and in the same order.

    It looks into classes, modules and `describe` blocks, and never into a named function.
    """
    found = []
    pending = [(old_root, new_root)]
    while pending:
        old, new = pending.pop()
        old_parts, new_parts = old.children, new.children
        same = same_items([*map(_bytes, old_parts)], [*map(_bytes, new_parts)])
        if new.kind in grammar.kinds.blocks or new.kind in grammar.layout.blocks:
            for old_index, new_index in same:
                if _is_worth_skipping(grammar, new_parts[new_index]):
                    found.append((old_parts[old_index], new_parts[new_index]))
        old_rest = _containers(grammar, old_parts, {index for index, _ in same})
        new_rest = _containers(grammar, new_parts, {index for _, index in same})
        pending += paired(old_rest, new_rest, lambda node: _heading(grammar, node))
    return found


def _bytes(node: Node) -> bytes:
    return node.data[node.start : node.end]


def _is_worth_skipping(grammar: Grammar, node: Node) -> bool:
    """Keep imports and single lines: code that moves to another file takes copies of them."""
    is_one_line = node.data.find(b"\n", node.start, node.end) < 0
    return not is_one_line and node.kind not in grammar.kinds.imports


def _containers(grammar: Grammar, nodes: list[Node], same: set[int]) -> list[Node]:
    """Pick the nodes that differ and may hold definitions."""
    kinds, found = grammar.kinds, []
    for index, node in enumerate(nodes):
        if index in same or node.kind in kinds.bindings or node.kind in kinds.collections:
            continue
        if not (node.kind in kinds.functions and node["name"]):
            found.append(node)
    return found


def _heading(grammar: Grammar, node: Node) -> tuple[str, bytes]:
    """Return what two versions of one class or block share: its name, else its first line."""
    if node.kind in grammar.kinds.blocks or node.kind in grammar.layout.blocks:
        return node.kind, b""
    if node.kind in grammar.kinds.classes and node["name"]:
        return node.kind, _bytes(node["name"])
    start = node.data[node.start : min(node.end, node.start + _LONGEST_HEADING)]
    return node.kind, start.partition(b"\n")[0]
