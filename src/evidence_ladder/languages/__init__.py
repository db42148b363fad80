"""What a source file holds: its tree, its tests, its symbols, its code less the comments.

Each function takes a file's path and its bytes as they were saved. Only `parse` raises.
"""

import io
import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import Enum, auto

from evidence_ladder.languages.blocks import Checks, describe
from evidence_ladder.languages.hollow import Examiner
from evidence_ladder.languages.language import Language
from evidence_ladder.languages.patterns import regex
from evidence_ladder.languages.table import LANGUAGES, ending, language_of
from evidence_ladder.languages.tree import Node, SyntaxTree, Unparsable
from evidence_ladder.model.source import Focus, Outline, TestSource
from evidence_ladder.model.text import lenient_text

__all__ = [
    "COVERAGE_MARK",
    "Language",
    "Piece",
    "Unparsable",
    "code_lines",
    "language_of",
    "lexed_pieces",
    "outline",
    "parse",
    "read_tests",
    "source_text",
]

# A mark that keeps code out of coverage, in any tool's spelling.
COVERAGE_MARK = regex(
    r"#\s*pragma[:\s]?\s*no\s*(?:cover|branch)|(?:istanbul|c8|v8)\s+ignore(?:\s+\w+)?"
    r"|node:coverage\s+(?:ignore|disable)|(?:[GL]COVR?|GRCOV)_EXCL_(?:LINE|START|BR_LINE|BR_START)"
    r"|@codeCoverageIgnore(?!End)\w*|ExcludeFromCodeCoverage|coverage:ignore(?:-\w+)?|:nocov:"
    r"|simplecov:disable|\bcoverage\(off\)|not\(tarpaulin_include\)|"
    r"(?-i:@[\w.]{0,80}Generated(?!Value|Column)\w*)",
    re.IGNORECASE,
)
_OPEN_ENDED = regex(r"file|start|disable|:nocov:", re.IGNORECASE)
_MAY_NOT_BE_BUILT = regex(r"#!?\[cfg|@[\w.]*(?:overload|abstract\w+)\b|\bProtocol[\[,)]")
_STUB = regex(r"pass|\.\.\.|raise NotImplemented.*|super\(\);", re.DOTALL)
_TOO_DEEP = "it is nested too deeply"


class Piece(Enum):
    CODE = auto()
    COMMENT = auto()
    STRING = auto()  # and all else in which white space counts


def source_text(path: str, data: bytes) -> str:
    """The text, in which every line ends in a plain newline. A stray byte is replaced."""
    if language := language_of(path):
        text = io.TextIOWrapper(io.BytesIO(data), language.encoding(data), "replace").read()
    else:
        text = lenient_text(data)
    return text if not text or text.endswith("\n") else text + "\n"


def parse(path: str, data: bytes) -> SyntaxTree:
    return _parsed(path, data, "syntax trees")[1]


def read_tests(
    path: str, data: bytes, focus: Focus | None = None, *, judged: bool = True
) -> TestSource:
    """The tests of a file. With a focus, some that do not matter may be left out.

    Unless `judged`, their bodies are not read: none is hollow, or expects an error.
    """
    try:
        language, tree = _parsed(path, data, "tests")
        found = (
            language.find_tests_in_focus(path, tree, focus)
            if focus
            else language.find_tests(path, tree)
        )
        checks = Examiner(language, tree).checks if judged else lambda _: Checks()
        source, _ = describe(path, tree, found, checks)
        return source._replace(level=source.level or language.level_of(path))
    except Unparsable as error:
        return TestSource(path, unread=str(error))
    except RecursionError:
        return TestSource(path, unread=_TOO_DEEP)


def outline(path: str, data: bytes) -> Outline:
    language = language_of(path)
    if not (language and language.is_parsed):
        return Outline({}, any(code_lines(path, data)), unread=_unsupported("symbols", path))
    if language.is_declarations(path):
        return Outline({}, executable=False)
    try:
        tree = parse(path, data)
        symbols: dict[str, tuple[range, ...]] = {}
        for name, start, end in language.symbols(tree):
            symbols[name] = (*symbols.get(name, ()), tree.lines(start, end))
        tests = tuple(tree.lines(node.start, node.end) for node in language.inline_tests(tree))
        functions = tuple(_measured_bodies(language, tree))
        return Outline(symbols, language.is_executable(tree), None, tests, functions)
    except Unparsable as error:
        return Outline({}, executable=True, unread=str(error))
    except RecursionError:
        return Outline({}, executable=True, unread=_TOO_DEEP)


def code_lines(path: str, data: bytes) -> list[str]:
    """One entry a line, without comments, docstrings and trailing space."""
    text, language = source_text(path, data), language_of(path)
    if language:
        try:
            pieces = list(_parsed_pieces(language, path, text))
        except Unparsable:
            pieces = [
                (piece, kind is not Piece.COMMENT) for piece, kind in lexed_pieces(path, data)
            ]
        text = "".join(piece if is_code else "\n" * piece.count("\n") for piece, is_code in pieces)
    return [line.rstrip() for line in text.split("\n")[:-1]]


def lexed_pieces(path: str, data: bytes) -> Iterator[tuple[str, Piece]]:
    """The whole text in pieces, by Pygments, for a source that has no tree."""
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, Other, String, is_token_subtype

    language = language_of(path)
    lexer = get_lexer_by_name(
        language.lexer if language else "text", stripnl=False, startinline=True
    )
    in_macro_string = False  # Pygments takes the `/*` of `#define GLOB "/*"` for a comment
    for kind, piece in lexer.get_tokens(source_text(path, data)):
        if kind in (Comment.Preproc, Comment.PreprocFile):
            in_macro_string = "\n" not in piece and in_macro_string != (piece.count('"') % 2 == 1)
            yield piece, Piece.STRING
        elif (is_token_subtype(kind, Comment) or kind is String.Doc) and not in_macro_string:
            yield piece, Piece.COMMENT
        else:
            is_text = is_token_subtype(kind, String) or is_token_subtype(kind, Other)
            yield piece, Piece.STRING if is_text else Piece.CODE


def _parsed(path: str, data: bytes, what: str) -> tuple[Language, SyntaxTree]:
    language = language_of(path)
    if not (language and language.is_parsed):
        raise Unparsable(_unsupported(what, path))
    return language, language.parse(path, source_text(path, data))


def _unsupported(what: str, path: str) -> str:
    *others, last = (language.name for language in LANGUAGES if language.is_parsed)
    return (
        f"{what} are not supported in .{ending(path)} files, only in {', '.join(others)} and {last}"
    )


def _parsed_pieces(language: Language, path: str, text: str) -> Iterator[tuple[str, bool]]:
    """The whole text in pieces, each with whether it is code."""
    tree, position = language.parse(path, text), 0
    for remark in language.remarks(tree):
        if remark.start >= position:
            yield tree.data[position : remark.start].decode(), True
            yield remark.text, False
            position = remark.end
    yield tree.data[position:].decode(), True


def _measured_bodies(language: Language, tree: SyntaxTree) -> Iterator[range]:
    """The bodies of the outermost functions that have something to run, and that no mark excludes.

    Where in doubt, a function is left out.
    """
    kinds, text = language.kinds, tree.data.decode("latin-1")  # so that offsets count bytes
    marks = [*COVERAGE_MARK.finditer(text), *_MAY_NOT_BE_BUILT.finditer(text)]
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
            elif not is_marked and node.end <= end and (code := _code_of(language, node)):
                yield tree.lines(code[0].start, code[-1].end)

    return within(tree.root)


def _code_of(language: Language, function: Node) -> list[Node]:
    """What a function runs: its statements, or the whole of one that is only an expression."""
    kinds, body, name = language.kinds, function["body"], function["name"].text
    if function.kind not in kinds.functions:
        return []
    if body.kind not in kinds.blocks:
        whole = function if name else function.parent
        return [whole] if body and (name or whole.kind in kinds.bindings) else []
    code = [one for one in language.statements(body) if not language.is_docstring(one)]
    return code if code and name != "_" and not _STUB.fullmatch(code[0].text) else []
