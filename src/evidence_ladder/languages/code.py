"""A source less its comments, with every line where it was."""

import re
from collections.abc import Iterable, Iterator

from evidence_ladder.languages.kinds import SCRIPTS, Language, ending, language_of
from evidence_ladder.languages.python.tokens import token_spans
from evidence_ladder.languages.scanner import Span, comment_spans
from evidence_ladder.languages.text import Unparsable

_BEFORE_DOCSTRING = re.compile(r"\s*+(?:(?:async |def |class ).*:\s*+)?([rRuU]?)")
_AFTER_DOCSTRING = re.compile(r"[ \t]*[#\n]")


def without_comments(path: str, text: str) -> str:
    kept: list[str] = []
    position = 0
    for start, end in _remarks(path, text):
        kept += text[position:start], "\n" * text.count("\n", start, end)
        position = end
    return "".join([*kept, text[position:]])


def _remarks(path: str, text: str) -> Iterable[Span]:
    language = language_of(path)
    if language is Language.PYTHON:
        return _python_remarks(text)
    if language in SCRIPTS and ("//" in text or "/*" in text):
        return _script_remarks(path, text)
    return comment_spans(ending(path), text)


def _script_remarks(path: str, text: str) -> Iterable[Span]:
    """Only a parser can tell a comment from a regular expression, or from a URL in JSX text."""
    from evidence_ladder.languages.javascript import parse_script

    try:
        return parse_script(path, text).comment_spans()
    except Unparsable:
        return comment_spans(ending(path), text)


def _python_remarks(text: str) -> Iterator[Span]:
    """Comments, and plain strings that are statements of their own."""
    depth = position = 0
    for start, end in token_spans(text):
        code, position = text[position:start], end
        depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        if text[start] == "#":
            yield start, end
        elif text[start] in "\"'" and not depth and _AFTER_DOCSTRING.match(text, end):
            line_start = text.rfind("\n", 0, start) + 1
            before = _BEFORE_DOCSTRING.fullmatch(text, line_start, start)
            if before and not text.endswith("\\\n", 0, line_start):
                yield before.start(1), end
