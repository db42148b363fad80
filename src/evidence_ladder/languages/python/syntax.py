"""Parsing Python, and the shapes that the other modules look for."""

import ast
import sys
import warnings
from collections.abc import Iterator

from evidence_ladder.languages.tree import Unparsable

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef


def parse(text: str) -> ast.Module:
    try:
        return _parse(text)
    except Unparsable:
        from evidence_ladder.languages.python.newer import respelled

        return _parse(respelled(text))


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        # Not in the interpreter's own words, which change from one version to the next.
        raise Unparsable(f"line {error.lineno or 1}: invalid syntax") from None
    except ValueError:  # a zero byte, before Python 3.11.4
        raise Unparsable("line 1: invalid syntax") from None
    except MemoryError:  # how the parser says that its stack is full
        raise RecursionError from None


def statements(body: list[ast.stmt], certain: bool = True) -> Iterator[tuple[ast.stmt, bool]]:
    """Those of one namespace, also under `if`, `try` and the like, and whether each must run."""
    for node in body:
        yield node, certain
        if not isinstance(node, Definition) and hasattr(node, "body"):
            branches = [node, *getattr(node, "handlers", ())]
            for branch in branches:
                for field in ("body", "orelse", "finalbody"):
                    inner = getattr(branch, field, [])
                    yield from statements(inner, certain and isinstance(node, ast.With))
        elif isinstance(node, ast.Match):
            for case in node.cases:
                yield from statements(case.body, certain=False)


def last_name(node: ast.expr) -> str:
    """`raises`, of `pytest.raises`, `raises(...)` or `raises[...]`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def assignments(node: ast.stmt) -> Iterator[tuple[str, ast.expr]]:
    """Each plain name that a statement binds, with the statement's value."""
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            for part in target.elts if isinstance(target, ast.Tuple | ast.List) else [target]:
                if isinstance(part, ast.Name):
                    yield part.id, node.value
    elif sys.version_info >= (3, 12) and isinstance(node, ast.TypeAlias):
        yield node.name.id, node.value


def first_line(node: ast.stmt) -> int:
    decorators = getattr(node, "decorator_list", None)
    return decorators[0].lineno if decorators else node.lineno


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno
