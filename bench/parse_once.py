"""The yardstick for a change: parse each file of a JSON list once, and do nothing with the tree.

Each entry is a tree-sitter grammar, as `module.function`, and a path.
"""

import json
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

from tree_sitter import Language, Parser


@cache
def parser_for(grammar: str) -> Parser:
    module, _, function = grammar.partition(".")
    return Parser(Language(getattr(import_module(module), function)()))


if __name__ == "__main__":
    for grammar, path in json.loads(Path(sys.argv[1]).read_text()):
        parser_for(grammar).parse(Path(path).read_bytes())
