"""Where the nodes of a Python source are, whichever interpreter parses it."""

import ast
import re
from itertools import accumulate

from evidence_ladder.prove.faults.edits import Span
from evidence_ladder.sources.python.newer import respelled
from evidence_ladder.sources.python.syntax import parse
from evidence_ladder.sources.python.tokens import token_spans
from evidence_ladder.sources.text import Unparsable

_OPERATOR = re.compile(rb"[^\s()\\](?:[^()]*[^\s()\\])?")
# Respelling would take `type in [a]` for an alias named `in`.
_VARIABLE_NAMED_TYPE = re.compile(rb"\btype(?= +(?:in|is|or|and|if|else)\b)")
_TYPE_STATEMENT = re.compile(rb"(?:^|[:;])\s*type +\w+ *[=\[]")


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
