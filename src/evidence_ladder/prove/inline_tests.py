"""Tests that are written in a file of code: Rust's test modules, and Python's doctests."""

import ast
from collections.abc import Iterator

from evidence_ladder.languages.source import SourceFile, source_file
from evidence_ladder.prove.hunks import encoded, lines_of

_Documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def with_base_tests(path: str, old: bytes, new: bytes) -> bytes:
    """Return the new code with the old tests in it. That is `new` if the tests are the same."""
    before, after = source_file(path, old), source_file(path, new)
    if before.language and before.language.has_inline_tests:
        text = _with_test_modules(before, after)
    elif path.endswith(".py") and b">>>" in old:
        text = _with_doctests(before.text, after.text)
    else:
        return new
    return new if text == after.text else encoded(path, text, new)


def _with_test_modules(before: SourceFile, after: SourceFile) -> str:
    (_, old_tests), (new_code, new_tests) = _code_and_tests(before), _code_and_tests(after)
    return after.text if old_tests.split() == new_tests.split() else new_code + old_tests


def _code_and_tests(file: SourceFile) -> tuple[str, str]:
    """Split off the test items that stand at the top level. The code keeps its line numbers."""
    lines = lines_of(file.text)
    spans = [span for span in file.outline.test_lines if not lines[span.start - 1][0].isspace()]
    in_tests = {number for span in spans for number in span}
    code = ["\n" if number in in_tests else line for number, line in enumerate(lines, 1)]
    return "".join(code), "".join(lines[number - 1] for number in sorted(in_tests))


def _with_doctests(old: str, new: str) -> str:
    try:
        before, after = (dict(_documented(ast.parse(text), "")) for text in (old, new))
    except (SyntaxError, ValueError, RecursionError):
        return new
    lines = new.encode().split(b"\n")  # `ast` counts columns in bytes
    for name, node in reversed(after.items()):
        examples = ast.get_docstring(before[name], clean=False) if name in before else None
        docstring = ast.get_docstring(node, clean=False)
        if not examples or ">>>" not in examples or examples == docstring or not node.body:
            continue
        first, literal = node.body[0], ascii(examples).encode()
        start = min([first.lineno, *(d.lineno for d in getattr(first, "decorator_list", ()))])
        head = lines[start - 1][: first.col_offset]
        if docstring is not None:
            end = first.end_lineno or start
            lines[start - 1 : end] = [head + literal + lines[end - 1][first.end_col_offset :]]
        elif not head.strip():
            lines.insert(start - 1, head + literal)
    return b"\n".join(lines).decode()


def _documented(node: _Documented, name: str) -> Iterator[tuple[str, _Documented]]:
    yield name, node
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _documented(child, f"{name}.{child.name}")
