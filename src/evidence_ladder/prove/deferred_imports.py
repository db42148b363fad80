"""A Python test module whose missing imports fail only the tests that use them."""

import ast

from evidence_ladder.languages.python.syntax import parse
from evidence_ladder.languages.text import Unparsable


def with_lenient_imports(source: bytes) -> bytes:
    """Or one new name in an import would make every test of the file seem to fail on the base."""
    try:
        statements = parse(source.decode("utf-8-sig")).body
    except (UnicodeError, Unparsable, RecursionError):
        return source
    lines = source.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    shared = {node.lineno for node in statements if node.col_offset}  # after a semicolon
    for node in statements:
        span = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        if (singles := _one_by_one(node)) and shared.isdisjoint(span):
            tries = "".join(f"try: {single}\nexcept ImportError: pass\n" for single in singles)
            blanks = [b"\n"] * (len(span) - 1)
            lines[span.start - 1 : span.stop - 1] = [f"exec({tries!a})\n".encode(), *blanks]
    return b"".join(lines)


def _one_by_one(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Import):
        return [ast.unparse(ast.Import([name])) for name in node.names]
    if isinstance(node, ast.ImportFrom) and node.module != "__future__":
        return [ast.unparse(ast.ImportFrom(node.module, [name], node.level)) for name in node.names]
    return []
