"""Go."""

from collections.abc import Iterator

import tree_sitter_go

from evidence_ladder.languages.blocks import describe
from evidence_ladder.languages.go.definitions import find_blocks, receiver_type
from evidence_ladder.languages.tree import Node, Tree, parse
from evidence_ladder.model.source import Focus, Outline, TestSource

_PATCHES = [(rb"\b(?:new|make)(?=\()", b"_")]  # the grammar wants a type; Go 1.26 has `new(1)`
_PREAMBLE = {"package_clause", "import_declaration"}
_SPECS = {"type_spec", "type_alias", "var_spec", "const_spec"}


def read_tests(path: str, text: str, focus: Focus | None) -> TestSource:
    tree = _parse(text)
    return describe(path, tree, list(find_blocks(tree.root)), _PREAMBLE)


def outline(path: str, text: str) -> Outline:
    tree = _parse(text)
    executable = any(block.children for block in tree.root.find({"block"}))
    return Outline(tree.symbols(_named(tree.root)), executable)


def _parse(text: str) -> Tree:
    return parse(text, [tree_sitter_go.language], _PATCHES)


def _named(root: Node) -> Iterator[tuple[str, int, int]]:
    for node in root.children:
        name = node["name"].text
        if node.kind == "function_declaration":
            yield name, node.start, node.end
        elif node.kind == "method_declaration":
            owner = receiver_type(node)
            yield f"{owner}.{name}", node.start, node.end
            yield owner, node.start, node.end  # as a class does, a type takes in its methods
        else:
            for spec in node.find(_SPECS, stop=bool):
                names = [one for one in spec.children if one.kind == "identifier"] or [spec["name"]]
                yield from ((one.text, spec.start, spec.end) for one in names)
