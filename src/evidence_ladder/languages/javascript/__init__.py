"""JavaScript and TypeScript, with or without JSX."""

import re

import tree_sitter_javascript
import tree_sitter_typescript

from evidence_ladder.languages.blocks import describe
from evidence_ladder.languages.javascript.definitions import find_blocks
from evidence_ladder.languages.javascript.symbols import is_executable, named_in
from evidence_ladder.languages.kinds import ending
from evidence_ladder.languages.tree import Grammar, Tree, parse
from evidence_ladder.model.source import Focus, Outline, TestSource

_TSX = tree_sitter_typescript.language_tsx
_GRAMMARS: dict[str, list[Grammar]] = {
    **{name: [tree_sitter_typescript.language_typescript] for name in ("ts", "mts", "cts")},
    "tsx": [_TSX],
}
_PLAIN: list[Grammar] = [tree_sitter_javascript.language, _TSX]  # TSX reads most of Flow's types

_IMPORT = rb"""import\(\s*+(?:"[^"\n]*+"|'[^'\n]*+')\s*+\)"""
_PATCHES = (
    (rb"(?<=typeof )" + _IMPORT, b"_"),  # Vitest's importOriginal<typeof import("./a")>()
    (_IMPORT + rb"(?=\.[A-Z])", b"_"),
    (rb"(?<=export )type(?= \*)|(?<=import )defer(?= \*)", b" "),
    (rb"""(?<=["'] )with \{ ?type: ?["']\w+["'] ?\}""", b" "),
    (rb"(?:(?<=<)|(?<=, )|(?<=  )|(?<=\t))(?:in out|in|out)(?= [A-Z]\w*(?:[,>\n]| =| ext))", b" "),
    (rb"(?<=[\w>\])])\n(?=[ \t]*+<[^\n]{1,200}>\()", b";"),  # call signatures with no semicolon
    (rb"\babstract(?=\??:)", b"_"),
    (rb"(?<=  )global(?= \{)", b" "),
    (rb"&", b"|"),  # bare in JSX text; as operators, the two fit the same places
)
_TYPED_TABLE = (rb"(?<=\.each)<[^`()]{1,500}>(?=`)", b" ")  # else taken for two comparisons
_PREAMBLE = {"hash_bang_line", "import_statement", "lexical_declaration", "variable_declaration"}
_DECLARATIONS_ONLY = re.compile(r"\.d\.(?:\w+\.)?[cm]?ts$", re.IGNORECASE)


def read_tests(path: str, text: str, focus: Focus | None) -> TestSource:
    tree = parse_script(path, text)
    return describe(path, tree, find_blocks(tree.root), _PREAMBLE)


def outline(path: str, text: str) -> Outline:
    if _DECLARATIONS_ONLY.search(path):
        return Outline({}, executable=False)
    tree = parse_script(path, text)
    return Outline(tree.symbols(named_in(tree.root)), is_executable(tree.root))


def parse_script(path: str, text: str) -> Tree:
    return parse(text, _GRAMMARS.get(ending(path), _PLAIN), _PATCHES, always=[_TYPED_TABLE])
