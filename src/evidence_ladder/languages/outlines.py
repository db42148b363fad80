"""The shape of a file of code: its symbols, and the functions that coverage must measure."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import TYPE_CHECKING

from evidence_ladder.model.source import Outline
from evidence_ladder.syntax.nodes import Node, SyntaxTree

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
    *("pragma", "istanbul", "c8", "v8", "_excl_", "coverage", "nocov", "simplecov", "tarpaulin"),
)
_GENERATED = re.compile(r"@[\w.]{0,80}Generated")
_OPEN_ENDED = re.compile(r"file|start|disable|:nocov:", re.IGNORECASE)
_MAY_NOT_BE_BUILT = re.compile(r"#!?\[cfg|@[\w.]*(?:overload|abstract\w+)\b|\bProtocol[\[,)]")
_STUB = re.compile(r"pass|\.\.\.|raise NotImplemented.*|super\(\);", re.DOTALL)


def coverage_marks(text: str) -> Iterator[re.Match[str]]:
    """Yield the marks of a text. A plain search for their words first is many times quicker."""
    lowered = text.lower()
    if any(word in lowered for word in _WORDS_OF_MARKS) or _GENERATED.search(text):
        yield from COVERAGE_MARK.finditer(text)


def outline_of(grammar: "Grammar", tree: SyntaxTree) -> Outline:
    symbols: dict[str, tuple[range, ...]] = {}
    for name, start, end in grammar.symbols(tree):
        symbols[name] = (*symbols.get(name, ()), tree.lines(start, end))
    tests = tuple(tree.lines(node.start, node.end) for node in grammar.inline_tests(tree))
    functions = tuple(_measured_bodies(grammar, tree))
    return Outline(symbols, grammar.is_executable(tree), None, tests, functions)


def _measured_bodies(grammar: "Grammar", tree: SyntaxTree) -> Iterator[range]:
    """The bodies of the outermost functions that have something to run, and that no mark excludes.

    Where in doubt, a function is left out.
    """
    kinds, text = grammar.kinds, tree.data.decode("latin-1")  # so that offsets count bytes
    marks = [*coverage_marks(text), *_MAY_NOT_BE_BUILT.finditer(text)]
    end = min((mark.start() for mark in marks if _OPEN_ENDED.search(mark[0])), default=len(text))
    offsets = sorted(mark.start() for mark in marks)
    definitions = kinds.functions | kinds.classes | kinds.branches

    def within(holder: Node) -> Iterator[range]:
        previous = holder.start  # a mark speaks for the definition that it is on, or before
        for node in holder.find(definitions, stop=bool):
            is_class, body, line_end = (
                node.kind in kinds.classes,
                node["body"],
                text.find("\n", node.end),
            )
            reach = max(body.first.start, node.start) if is_class else line_end
            is_marked = bisect_left(offsets, previous) != bisect_left(offsets, reach)
            previous = line_end
            if is_class and not is_marked:
                yield from within(body)
            elif not is_marked and node.end <= end and (code := _code_of(grammar, node)):
                yield tree.lines(code[0].start, code[-1].end)

    return within(tree.root)


def _code_of(grammar: "Grammar", function: Node) -> list[Node]:
    """What a function runs: its statements, or the whole of one that is only an expression."""
    kinds, body, name = grammar.kinds, function["body"], function["name"].text
    if function.kind not in kinds.functions:
        return []
    if body.kind not in kinds.blocks:
        whole = function if name else function.parent
        return [whole] if body and (name or whole.kind in kinds.bindings) else []
    code = [one for one in grammar.statements(body) if not grammar.is_docstring(one)]
    is_stub = all(_STUB.fullmatch(statement.text) for statement in code)
    return [] if is_stub or name == "_" else code
