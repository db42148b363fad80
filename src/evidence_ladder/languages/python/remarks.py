"""The comments of a Python module, which `ast` drops, by the definition that each is on."""

import ast

from evidence_ladder.languages.python.syntax import Definition, first_line, last_line
from evidence_ladder.languages.python.tokens import token_spans
from evidence_ladder.languages.text import note_lines


class Remarks:
    def __init__(self, text: str) -> None:
        self.lines = ["", *text.split("\n")]  # by line number
        self._comments: dict[int, str] = {}
        line, position = 1, 0
        for start, end in token_spans(text) if "#" in text else ():
            if text[start] == "#":
                line += text.count("\n", position, start)
                position = start
                self._comments[line] = text[start:end]

    def notes(self, node: Definition | ast.Module, lines: range) -> tuple[str, ...]:
        """The node's docstring, then the comments on those lines."""
        notes = note_lines(ast.get_docstring(node, clean=False) or "")
        if self._comments:
            for line in lines:
                if line in self._comments:
                    notes += note_lines(self._comments[line], "#:")
        return tuple(notes)

    def top(self, node: Definition) -> int:
        """Its first line, with the comments directly above. A deeper one ends the block before."""
        line = first_line(node)
        while 0 <= self._indent_of_comment(line - 1) <= node.col_offset:
            line -= 1
        return line

    def bottom(self, node: Definition) -> int:
        """Its last line, with the comments that end its body."""
        bottom = last_line(node)
        for line in range(bottom + 1, len(self.lines)) if self._comments else ():
            if self._indent_of_comment(line) > node.col_offset:
                bottom = line
            elif self.lines[line].strip():
                break
        return bottom

    def _indent_of_comment(self, line: int) -> int:
        """Negative unless the line holds a comment and nothing else."""
        if line not in self._comments:
            return -1
        before = self.lines[line].removesuffix(self._comments[line])
        return -1 if before.strip() else len(before)
