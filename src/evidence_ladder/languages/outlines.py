"""The shape of a file of code: its symbols, and the functions that coverage must measure."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from evidence_ladder.model.source import Outline
from evidence_ladder.syntax.nodes import Node, SyntaxTree
from evidence_ladder.syntax.offsets import any_between

if TYPE_CHECKING:
    from evidence_ladder.syntax.grammar import Grammar

# A mark that keeps code out of coverage, in any tool's spelling.
COVERAGE_MARK = re.compile(
    r"#\s*pragma[:\s]?\s*no\s*(?:cover|branch)|(?:istanbul|c8|v8)\s+ignore(?:\s+\w+)?"
    r"|node:coverage\s+(?:ignore|disable)|(?:[GL]COVR?|GRCOV)_EXCL_(?:LINE|START|BR_LINE|BR_START)"
    r"|@codeCoverageIgnore(?!End)\w*|ExcludeFromCodeCoverage|coverage:ignore(?:-\w+)?|:nocov:"
    r"|simplecov:disable|\bcoverage\(off\)|not\(tarpaulin_include\)|"
    r"(?-i:@[\w.]{0,80}Generated(?!Value|Column)\w*)",
    re.IGNORECASE,
)
_WORDS_OF_MARKS = (
    *(b"pragma", b"ignore", b"_excl_", b"coverage", b"nocov"),
    *(b"simplecov", b"tarpaulin", b"generated"),
)
_OPEN_ENDED = re.compile(r"file|start|disable|:nocov:", re.IGNORECASE)
_MAY_NOT_BE_BUILT = re.compile(r"#!?\[cfg|@[\w.]*(?:overload|abstract\w+)\b|\bProtocol[\[,)]")
_STUB = re.compile(r"pass|\.\.\.|raise NotImplemented.*|super\(\);", re.DOTALL)


def coverage_marks(text: str) -> Iterator[re.Match[str]]:
    """Yield the marks of a text. A plain search for their words first is many times quicker."""
    lowered = text.encode("latin-1", "replace").lower() + b"\n"  # a byte for each character
    lines = set()
    for word in _WORDS_OF_MARKS:
        at = lowered.find(word)
        while at >= 0:
            end = lowered.find(b"\n", at)
            lines.add((lowered.rfind(b"\n", 0, at) + 1, end))
            at = lowered.find(word, end)
    for start, end in sorted(lines):
        yield from COVERAGE_MARK.finditer(text, start, end)


def outline_of(grammar: "Grammar", tree: SyntaxTree) -> Outline:
    symbols: dict[str, tuple[range, ...]] = {}
    for name, start, end in grammar.symbols(tree):
        symbols[name] = (*symbols.get(name, ()), tree.lines(start, end))
    tests = tuple(tree.lines(node.start, node.end) for node in grammar.inline_tests(tree))
    functions = tuple(_MeasuredBodies(grammar, tree).within(tree.root))
    return Outline(symbols, grammar.is_executable(tree), None, tests, functions)


class _MeasuredBodies:
    """The bodies of the outermost functions that have something to run, and that no mark excludes.

    Where in doubt, a function is left out.
    """

    def __init__(self, grammar: "Grammar", tree: SyntaxTree) -> None:
        self._grammar, self._tree = grammar, tree
        text = tree.data.decode("latin-1")  # so that offsets count bytes
        marks = [*coverage_marks(text), *_MAY_NOT_BE_BUILT.finditer(text)]
        open_ended = (mark.start() for mark in marks if _OPEN_ENDED.search(mark[0]))
        self._end = min(open_ended, default=len(text))
        self._marks = sorted(mark.start() for mark in marks)

    def within(self, holder: Node) -> Iterator[range]:
        kinds, tree = self._grammar.kinds, self._tree
        previous = holder.start  # a mark speaks for the definition that it is on, or before
        for node in holder.find(kinds.functions | kinds.classes | kinds.branches, stop=bool):
            is_class, body = node.kind in kinds.classes, node["body"]
            line_end = tree.data.find(b"\n", node.end)
            reach = max(body.first.start, node.start) if is_class else line_end
            is_marked = any_between(self._marks, previous, reach)
            previous = line_end
            if is_marked:
                continue
            if is_class:
                yield from self.within(body)
            elif node.end <= self._end and (code := _code_of(self._grammar, node)):
                yield tree.lines(code[0].start, code[-1].end)


def _code_of(grammar: "Grammar", function: Node) -> list[Node]:
    """Give what a function runs: its statements, or the whole of one that is only an expression."""
    kinds, body, name = grammar.kinds, function["body"], function["name"].text
    if function.kind not in kinds.functions:
        return []
    if body.kind not in kinds.blocks:
        whole = function if name else function.parent
        return [whole] if body and (name or whole.kind in kinds.bindings) else []
    code = [
        statement for statement in grammar.statements(body) if not grammar.is_docstring(statement)
    ]
    is_stub = all(_STUB.fullmatch(statement.text) for statement in code)
    return [] if is_stub or name == "_" else code
