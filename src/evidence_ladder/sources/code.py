"""A source less its comments, with every line where it was."""

import re
from collections.abc import Iterable, Iterator

from evidence_ladder.model.kinds import Language, ending, language_of
from evidence_ladder.sources.scanner import PYTHON_STRING, Span, comment_spans

_PYTHON_TOKEN = re.compile(rf"#[^\n]*|{PYTHON_STRING}", re.DOTALL)
_BEFORE_DOCSTRING = re.compile(r"(?:\s*(?:async |def |class ).*:)?\s*+([rRuU]?)")
_AFTER_DOCSTRING = re.compile(r"[ \t]*[#\n]")


def without_comments(path: str, text: str) -> str:
    if language_of(path) is Language.PYTHON:
        return _cut(text, _python_remarks(text))
    return _cut(text, comment_spans(ending(path), text))


def _cut(text: str, spans: Iterable[Span]) -> str:
    kept: list[str] = []
    position = 0
    for start, end in spans:
        kept += text[position:start], "\n" * text.count("\n", start, end)
        position = end
    return "".join([*kept, text[position:]])


def _python_remarks(text: str) -> Iterator[Span]:
    """Comments, and strings that are statements of their own."""
    depth = position = 0
    for token in _PYTHON_TOKEN.finditer(text):
        start, end = token.span()
        if text[start] == "#":
            yield start, end
        code, position = text[position:start], end
        depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        if text[start] == "#" or depth or not _AFTER_DOCSTRING.match(text, end):
            continue
        line_start = text.rfind("\n", 0, start) + 1
        before = _BEFORE_DOCSTRING.fullmatch(text, line_start, start)
        if before and not text.endswith("\\\n", 0, line_start):
            yield before.start(1), end
