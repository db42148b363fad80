"""What pytest's marks say of a test."""

import ast
from collections.abc import Iterable

from evidence_ladder.languages.python.syntax import last_name
from evidence_ladder.model.source import Marker


def expects_failure(marks: Iterable[ast.expr]) -> bool:
    """An `xfail` with no condition. If such a test passes, its report shows a plain pass."""
    return any(last_name(mark) == "xfail" and not _has_condition(mark) for mark in marks)


def _has_condition(mark: ast.expr) -> bool:
    return isinstance(mark, ast.Call) and (
        bool(mark.args) or any(word.arg in ("condition", None) for word in mark.keywords)
    )


def law_markers(marks: Iterable[ast.expr]) -> tuple[Marker, ...]:
    return tuple(filter(None, map(_marker, marks)))


def _marker(mark: ast.expr) -> Marker | None:
    match mark:
        case ast.Call(ast.Attribute(owner, "law"), arguments, words) if last_name(owner) == "mark":
            laws = [_literal(argument) for argument in arguments]
            stated = {word.arg: _literal(word.value) for word in words}
            level, violation = stated.get("level"), stated.get("violation")
            ids = tuple(law for law in laws if isinstance(law, str))
            if len(ids) == len(laws) and isinstance(level, str | None):
                return Marker(ids, level, violation) if isinstance(violation, bool | None) else None
    return None


def _literal(node: ast.expr) -> object:
    return node.value if isinstance(node, ast.Constant) else node
