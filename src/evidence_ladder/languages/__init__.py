"""What a source file holds: its tests, its symbols, its code less the comments.

Each function takes a file's bytes as they were saved, and none raises. A language's reader is
imported when its first file is met.
"""

from functools import cache
from importlib import import_module
from typing import Protocol, cast

from evidence_ladder.languages.kinds import Language, ending, language_of
from evidence_ladder.languages.text import Unparsable, source_text
from evidence_ladder.model.source import Focus, Outline, TestSource

_READERS = {
    Language.PYTHON: "python",
    Language.JAVASCRIPT: "javascript",
    Language.TYPESCRIPT: "javascript",
    Language.GO: "go",
    Language.JAVA: "java",
}
_TOO_DEEP = "it is nested too deeply"


class _Reader(Protocol):
    """A language's module. Both functions raise Unparsable."""

    def read_tests(self, path: str, text: str, focus: Focus | None) -> TestSource: ...

    def outline(self, path: str, text: str) -> Outline: ...


def read_tests(path: str, data: bytes, focus: Focus | None = None) -> TestSource:
    language = language_of(path)
    if language is None:
        return TestSource(path, unread=_unsupported("tests", path))
    try:
        return _reader(language).read_tests(path, source_text(data, language), focus)
    except Unparsable as error:
        return TestSource(path, unread=str(error))
    except RecursionError:
        return TestSource(path, unread=_TOO_DEEP)


def outline(path: str, data: bytes) -> Outline:
    language = language_of(path)
    if language is None:
        executable = any(code_lines(path, data))
        return Outline({}, executable, unread=_unsupported("symbols", path))
    try:
        return _reader(language).outline(path, source_text(data, language))
    except Unparsable as error:
        return Outline({}, executable=True, unread=str(error))
    except RecursionError:
        return Outline({}, executable=True, unread=_TOO_DEEP)


def code_lines(path: str, data: bytes) -> list[str]:
    """One entry a line, without comments, Python's docstrings and trailing space."""
    from evidence_ladder.languages.code import without_comments

    lines = without_comments(path, source_text(data, language_of(path))).split("\n")
    return [line.rstrip() for line in lines[:-1]]


@cache
def _reader(language: Language) -> _Reader:
    return cast(_Reader, import_module(f"{__name__}.{_READERS[language]}"))


def _unsupported(what: str, path: str) -> str:
    return (
        f"{what} are not supported in .{ending(path)} files, "
        "only in Python, JavaScript, TypeScript, Go and Java"
    )
