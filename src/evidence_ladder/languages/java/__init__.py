"""Java."""

from collections.abc import Iterator

import tree_sitter_java

from evidence_ladder.languages.blocks import describe
from evidence_ladder.languages.java.definitions import TYPES, find_blocks, members
from evidence_ladder.languages.tree import Node, Tree, parse
from evidence_ladder.model.source import Focus, Outline, TestSource

_PATCHES = (
    (rb"(?<=import )module(?= \w)|(?<=case )final(?= )", b" "),
    (rb"(?:(?<=case )|(?<=instanceof ))(?:\w++\.)++(?=\w+\()", b" "),  # a qualified record pattern
    (rb"(?<= _)(?:, [\w.]++ _)++", b" "),  # `case A _, B _`
    (rb"@\w++(?= ?\.\.\.)", b" "),  # `String @Nullable ... names`
)
_PREAMBLE = {"package_declaration", "import_declaration"}
_CODE = {"block", "constructor_body", "lambda_expression", "argument_list"}


def read_tests(path: str, text: str, focus: Focus | None) -> TestSource:
    tree = _parse(text)
    return describe(path, tree, list(find_blocks(tree.root)), _PREAMBLE)


def outline(path: str, text: str) -> Outline:
    tree = _parse(text)
    return Outline(tree.symbols(_named(tree.root, "")), tree.root.holds(_CODE))


def _parse(text: str) -> Tree:
    return parse(text, [tree_sitter_java.language], _PATCHES)


def _named(body: Node, prefix: str) -> Iterator[tuple[str, int, int]]:
    for node in members(body):
        if node.kind in _PREAMBLE:
            continue
        variables = [one for one in node.children if one.kind == "variable_declarator"]
        for name in filter(None, (one["name"].text for one in variables or [node])):
            yield prefix + name, node.start, node.end
        if node.kind in TYPES:
            yield from _named(node["body"], f"{prefix}{node['name'].text}.")
