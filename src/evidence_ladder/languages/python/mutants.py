"""Where the nodes of a Python source are, whichever interpreter parses it."""

import ast
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from evidence_ladder.languages import mutation as edits
from evidence_ladder.languages.mutation import Edit, MutantKind, Span, both_ways
from evidence_ladder.languages.python.newer import respelled
from evidence_ladder.languages.python.syntax import Definition, last_name, parse
from evidence_ladder.languages.python.tokens import token_spans
from evidence_ladder.languages.text import Unparsable

_OPERATOR = re.compile(rb"[^\s()\\](?:[^()]*[^\s()\\])?")
# Respelling would take `type in [a]` for an alias named `in`.
_VARIABLE_NAMED_TYPE = re.compile(rb"\btype(?= +(?:in|is|or|and|if|else)\b)")
_TYPE_STATEMENT = re.compile(rb"(?:^|[:;])\s*type +\w+ *[=\[]")
_OPERATORS = {
    **edits.OPERATORS,
    **both_ways(MutantKind.EQUALITY, ("is", "is not"), ("in", "not in")),
    **both_ways(MutantKind.LOGIC, ("and", "or")),
    "//": (MutantKind.ARITHMETIC, "*"),
    "//=": (MutantKind.ARITHMETIC, "*="),
}
_OPPOSITES = both_ways(MutantKind.OPPOSITE, ("min", "max"), ("any", "all"))
_NOT_BEHAVIOUR = {"annotation", "returns", "type_params", "pattern", "exc", "cause", "msg"}
_ORDERINGS = ast.Lt | ast.LtE | ast.Gt | ast.GtE
_LOOSER_THAN_NOT = ast.BoolOp | ast.IfExp | ast.Lambda | ast.NamedExpr | ast.Yield | ast.YieldFrom


class Source:
    def __init__(self, text: str) -> None:
        self._code = _VARIABLE_NAMED_TYPE.sub(b"TYPE", _blanked(text))
        parsed = respelled(self._code.decode())  # on every interpreter, so that all agree
        try:
            self.module = parse(parsed)
        except Unparsable:
            parse(text)  # for the right line: a blanked f-string takes only one
            raise
        self._lines, self._parsed = self._code.split(b"\n"), parsed.encode().split(b"\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def span(self, node: ast.expr | ast.stmt) -> Span:
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return self._offset(node.lineno, node.col_offset), end

    def _offset(self, number: int, column: int) -> int:
        """Past what respelling took out of a line, a column holds from the line's end."""
        line, parsed = self._lines[number - 1], self._parsed[number - 1]
        if len(line) != len(parsed) and line[:column] != parsed[:column]:
            column += len(line) - len(parsed)
        return self._starts[number - 1] + column

    def text(self, span: Span) -> str:
        return self._code[span[0] : span[1]].decode(errors="replace")

    def operator(self, left: ast.expr, right: ast.expr) -> tuple[Span, str]:
        """Between two operands, with one space in `not in` and `is not`."""
        found = _OPERATOR.search(self._code, self.span(left)[1], self.span(right)[0])
        span = found.span() if found else (0, 0)
        return span, " ".join(self.text(span).replace("\\", " ").split())

    def is_type_alias(self, node: ast.AST) -> bool:
        """A `type` statement is respelled as an assignment."""
        if isinstance(node, ast.AnnAssign):
            return self.text(self.span(node.annotation)).endswith("TypeAlias")
        return isinstance(node, ast.Assign) and bool(
            _TYPE_STATEMENT.search(self._lines[node.lineno - 1])
        )


def _blanked(text: str) -> bytes:
    """Comments and f-strings, at their own size. Versions disagree on places in an f-string."""
    pieces, position = [], 0
    for start, end in token_spans(text):
        token = text[start:end]
        size = len(token.encode())
        if token[0] == "#":
            token = " " * size
        elif token[0].isalpha() and token[-1] in "\"'":
            token = "'" + " " * (size - 2) + "'"
        pieces += [text[position:start], token]
        position = end
    return "".join([*pieces, text[position:]]).encode()


def edits_in(path: str, text: str) -> Iterator[Edit]:
    source = Source(text)
    pending: list[tuple[ast.AST, str]] = [(source.module, "")]
    while pending:
        node, scope = pending.pop()
        if isinstance(node, ast.If) and _is_never_under_test(node.test):
            pending += ((child, scope) for child in node.orelse)
        elif not (_is_logging(node, source) or source.is_type_alias(node)):
            if isinstance(node, Definition):
                scope += f".{node.name}"
            for find in (_operators, _conditions, _constants, _statements, _opposites):
                yield from (edit._replace(scope=scope) for edit in find(node, source))
            pending += ((child, scope) for child in _children(node))


def _children(node: ast.AST) -> Iterator[ast.AST]:
    for field, value in ast.iter_fields(node):
        if field not in _NOT_BEHAVIOUR:
            parts = value if isinstance(value, list) else [value]
            yield from (part for part in parts if isinstance(part, ast.AST))


def _is_never_under_test(condition: ast.expr) -> bool:
    if isinstance(condition, ast.Compare) and isinstance(condition.ops[0], ast.Eq):
        return isinstance(condition.left, ast.Name) and condition.left.id == "__name__"
    return last_name(condition) == "TYPE_CHECKING"


def _is_logging(node: ast.AST, source: Source) -> bool:
    call = _call_of(node)
    return bool(call and edits.LOGGING.fullmatch(source.text(source.span(call.func))))


def _call_of(node: ast.AST) -> ast.Call | None:
    """The call that is the whole of a statement."""
    if not isinstance(node, ast.Expr):
        return None
    value = node.value.value if isinstance(node.value, ast.Await) else node.value
    return value if isinstance(value, ast.Call) else None


def _operands(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare():
            return [node.left, *node.comparators]
        case ast.BoolOp():
            return node.values
        case ast.BinOp():
            return [node.left, node.right]
        case ast.AugAssign():
            return [node.target, node.value]
    return []


def _operators(node: ast.AST, source: Source) -> Iterator[Edit]:
    for left, right in pairwise(_operands(node)):
        span, old = source.operator(left, right)
        if old in _OPERATORS:
            kind, new = _OPERATORS[old]
            if kind is not MutantKind.ARITHMETIC or not (_is_text(left) or _is_text(right)):
                edit = edits.replaced(kind, span, old, new)
                yield edits.between(edit, source.span(left), source.span(right))


def _is_text(node: ast.expr) -> bool:
    """Other arithmetic on it is a TypeError, which any test that gets there would notice."""
    while isinstance(node, ast.BinOp):
        node = node.right if isinstance(node.right, ast.Constant) else node.left
    return isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)


def _conditions(node: ast.AST, source: Source) -> Iterator[Edit]:
    match node:
        case ast.UnaryOp(op=ast.Not()):
            start, end = source.span(node)
            rest = source.text((start, end)).removeprefix("not")
            word = start, start + len("not") + len(rest) - len(rest.lstrip(" "))
            if not _is_negation(node.operand):
                edit = edits.rewritten(MutantKind.NEGATION, word, "", "`not` is removed")
                yield edit._replace(context=(start, end))
        case ast.If() | ast.While() | ast.IfExp():
            yield from _negated(node.test, source)
        case ast.comprehension():
            for condition in node.ifs:
                yield from _negated(condition, source)
        case ast.match_case(guard=ast.expr() as guard):
            yield from _negated(guard, source)


def _negated(condition: ast.expr, source: Source) -> Iterator[Edit]:
    """Unless another mutant comes to the same."""
    is_equality = isinstance(condition, ast.Compare) and (
        len(condition.ops) == 1 and not isinstance(condition.ops[0], _ORDERINGS)
    )
    if isinstance(condition, _LOOSER_THAN_NOT):
        yield edits.negated(source.span(condition), "not (", ")")
    elif not (is_equality or _is_negation(condition) or isinstance(condition, ast.Constant)):
        yield edits.negated(source.span(condition), "not ")


def _is_negation(node: ast.expr) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)


def _constants(node: ast.AST, source: Source) -> Iterator[Edit]:
    """Not a call's arguments, which are mostly sizes and timeouts, nor what a boundary covers."""
    values = _operands(node)
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.Return) and node.value:
        values = [node.value]
    elif isinstance(node, ast.Compare) and any(isinstance(op, _ORDERINGS) for op in node.ops):
        values = []
    for value in values:
        if isinstance(value, ast.Constant):
            span = source.span(value)
            if new := edits.other_constant(old := source.text(span)):
                yield edits.replaced(MutantKind.CONSTANT, span, old, new)


def _statements(node: ast.AST, source: Source) -> Iterator[Edit]:
    match node:
        case ast.Raise() if not node.exc or last_name(node.exc) != "NotImplementedError":
            span = source.span(node)
            yield edits.rewritten(MutantKind.RAISE, span, "pass", "the `raise` is removed")
        case ast.If(body=[*_, ast.Return() | ast.Continue() | ast.Break()], orelse=[]):
            if not isinstance(node.test, ast.Constant):
                yield edits.unguarded(source.span(node.test), "False")
        case ast.Return(value=ast.expr() as value):
            span = source.span(value)
            if source.text(span) != "None" and not edits.other_constant(source.text(span)):
                yield edits.unreturned(span, "None")
        case ast.Expr() if _call_of(node):
            yield edits.uncalled(source.span(node), "pass")


def _opposites(node: ast.AST, source: Source) -> Iterator[Edit]:
    match node:
        case ast.Call(func=ast.Name(id=old)) if old in _OPPOSITES:
            kind, new = _OPPOSITES[old]
            edit = edits.replaced(kind, source.span(node.func), old, new)
            yield edit._replace(context=source.span(node))
