"""Finding the comments in any language, knowing only how it spells comments and strings."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

Span = tuple[int, int]


def _quoted(quote: str, *, lines: bool = False) -> str:
    """A string with backslash escapes. One left open ends with its line, or with the file."""
    stops = quote if lines else quote + r"\n"
    return rf"{quote}(?:[^{stops}\\]++|\\.)*+{quote}?"


def _tripled(quote: str) -> str:
    return rf"{quote * 3}(?:[^{quote}\\]++|\\.|{quote}(?!{quote * 2}))*+(?:{quote * 3})?"


def _raw(opening: str, closing: str) -> str:
    return rf"{opening}.*?(?:{closing}|\Z)"


_DOUBLE, _SINGLE = _quoted('"'), _quoted("'")
_LONG_DOUBLE, _LONG_SINGLE = _quoted('"', lines=True), _quoted("'", lines=True)
_TRIPLE = _tripled('"')
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"  # where a lone quote marks a lifetime or a symbol
_SLASHES, _HASH, _DASHES = r"//[^\n]*", r"#[^\n]*", r"--[^\n]*"
_STARS = _raw(r"/\*", r"\*/")
_WORD_HASH = r"(?<![^\s;])#[^\n]*"  # not `$#` or `${name#prefix}`
_REGEX = r"(?<=[=(,:!&|?])[ ]?/(?![/*])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,99}+\]){1,500}+/"
_GO_DIRECTIVE = r"^[ \t]*+//go:[^\n]*"  # changes what is built, so it counts as code
_HEREDOC = _raw(r"""<<[-~<]?['"]?(?P<tag>[A-Z]\w*+)""", r"^[ \t]*+(?P=tag)\b")
_SCRIPT_STRINGS = (_DOUBLE, _SINGLE, _quoted("`", lines=True), _REGEX)

PYTHON_STRING = "|".join((_TRIPLE, _tripled("'"), _DOUBLE, _SINGLE))


class _Syntax(NamedTuple):
    comments: tuple[str, ...]
    strings: tuple[str, ...]
    nesting: tuple[str, str] | None = None  # the marks of a comment that may hold another


_SYNTAXES = {
    "pyx": _Syntax((_HASH,), (PYTHON_STRING,)),
    "js jsx mjs cjs ts tsx mts cts": _Syntax((_SLASHES, _STARS), _SCRIPT_STRINGS),
    "vue svelte": _Syntax((_SLASHES, _STARS, _raw("<!--", "-->")), _SCRIPT_STRINGS),
    "go": _Syntax((_SLASHES, _STARS), (_GO_DIRECTIVE, _DOUBLE, _CHARACTER, _raw("`", "`"))),
    "java groovy": _Syntax((_SLASHES, _STARS), (PYTHON_STRING,)),
    "c cc cpp cxx h hpp m mm": _Syntax(
        (_SLASHES, _STARS),
        (_raw(r'R"(?P<tag>\w{0,16})\(', r'\)(?P=tag)"'), _DOUBLE, _CHARACTER),
    ),
    "cs": _Syntax(
        (_SLASHES, _STARS), (_raw('"""', '"""'), r'@\$?"(?:[^"]++|"")*+"?', _DOUBLE, _CHARACTER)
    ),
    "kt scala swift": _Syntax((_SLASHES,), (_raw('"""', '"""'), _DOUBLE, _CHARACTER), ("/*", "*/")),
    "dart": _Syntax((_SLASHES,), (PYTHON_STRING,), ("/*", "*/")),
    "rs": _Syntax(
        (_SLASHES,),
        (_raw(r'\bb?r(?P<tag>#*)"', '"(?P=tag)'), _LONG_DOUBLE, _CHARACTER),
        ("/*", "*/"),
    ),
    "zig": _Syntax((_SLASHES,), (r"\\\\[^\n]*", _DOUBLE, _CHARACTER)),
    "php": _Syntax((_SLASHES, _STARS, r"#(?!\[)[^\n]*"), (_HEREDOC, _LONG_DOUBLE, _LONG_SINGLE)),
    "sh bash": _Syntax((_WORD_HASH,), (_HEREDOC, r"\\.", _LONG_DOUBLE, r"'[^'\n]*'?")),
    "rb": _Syntax(
        (r"#(?!\{)[^\n]*", _raw("^=begin", r"^=end[^\n]*")), (_HEREDOC, _DOUBLE, _SINGLE)
    ),
    "pl pm": _Syntax((_WORD_HASH, _raw("^=[a-z]", r"^=cut[^\n]*")), (_HEREDOC, _DOUBLE, _SINGLE)),
    "r": _Syntax((_HASH,), (_LONG_DOUBLE, _LONG_SINGLE)),
    "ex exs": _Syntax((_HASH,), (PYTHON_STRING,)),
    "jl": _Syntax((_HASH,), (_TRIPLE, _LONG_DOUBLE, _CHARACTER), ("#=", "=#")),
    "ps1": _Syntax((_raw("<#", "#>"), _WORD_HASH), (r'"(?:[^"`]++|`.)*+"?', r"'[^']*'?")),
    "sql": _Syntax((_DASHES, _STARS), (r"'[^']*'?", r'"[^"]*"?')),
    "lua": _Syntax(
        (_raw(r"--\[(?P<level>=*)\[", r"\](?P=level)\]"), _DASHES),
        (_raw(r"\[(?P<tag>=*)\[", r"\](?P=tag)\]"), _DOUBLE, _SINGLE),
    ),
    "hs": _Syntax((r"--(?![>|<*+=])[^\n]*",), (_DOUBLE, _CHARACTER), ("{-", "-}")),
    "ml": _Syntax((), (_LONG_DOUBLE, _CHARACTER), ("(*", "*)")),
    "fs": _Syntax((_SLASHES,), (_TRIPLE, _LONG_DOUBLE, _CHARACTER), ("(*", "*)")),
    "lisp cl": _Syntax((r";[^\n]*",), (r"\\.", _LONG_DOUBLE), ("#|", "|#")),
    "clj cljs": _Syntax((r";[^\n]*",), (r"\\.", _LONG_DOUBLE)),
    "erl": _Syntax((r"%[^\n]*",), (r"\$\\?.", _LONG_DOUBLE, _SINGLE)),
    "vb": _Syntax((r"'[^\n]*", r"(?i:\brem\b)[^\n]*"), (r'"[^"\n]*"?',)),
}
_SYNTAX_OF = {ending: syntax for key, syntax in _SYNTAXES.items() for ending in key.split()}


def comment_spans(ending: str, text: str) -> Iterator[Span]:
    """Where the comments are in a file with that ending. An unknown language has none."""
    syntax = _SYNTAX_OF.get(ending)
    if syntax is None:
        return
    search, position = _tokens(syntax).search, 0
    while token := search(text, position):
        position = token.end()
        if syntax.nesting and token.lastgroup == "nesting":
            position = _end_of_nested(text, position, *syntax.nesting)
        if token.lastgroup in ("nesting", "comment"):
            yield token.start(), position


@cache
def _tokens(syntax: _Syntax) -> re.Pattern[str]:
    kinds = [*syntax.strings]
    if syntax.nesting:  # `(*)` is an operator, and `{-#` a pragma
        kinds.append(rf"(?P<nesting>{re.escape(syntax.nesting[0])}(?!(?<=\(\*)\)|(?<=-)#))")
    if syntax.comments:
        kinds.append(f"(?P<comment>{'|'.join(syntax.comments)})")
    return re.compile("|".join(kinds), re.DOTALL | re.MULTILINE)


def _end_of_nested(text: str, start: int, opening: str, closing: str) -> int:
    depth = 1
    for mark in re.compile(f"{re.escape(opening)}|{re.escape(closing)}").finditer(text, start):
        depth += 1 if mark[0] == opening else -1
        if not depth:
            return mark.end()
    return len(text)
