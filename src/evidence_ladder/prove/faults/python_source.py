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
_TYPE_STATEMENT = re.compile(rb"(?:^|[:;])\s*type +\w+ *[=\[]")


class Source:
    def __init__(self, text: str) -> None:
        self._code = _blanked(text)
        parsed = respelled(self._code.decode())
        try:
            self.module = parse(parsed)
        except Unparsable:
            parse(text)  # for the right line: a blanked f-string takes only one
            raise
        self._lines = self._code.split(b"\n")
        ends = accumulate(len(line) + 1 for line in self._lines)
        # Respelling takes words out ahead of all that we mutate, so columns hold from a line's end.
        self._origins = [
            end - len(line) - 1
            for end, line in zip(ends, parsed.encode().split(b"\n"), strict=True)
        ]

    def span(self, node: ast.expr | ast.stmt) -> Span:
        end = self._origins[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
        return self._origins[node.lineno - 1] + node.col_offset, end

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
