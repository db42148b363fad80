"""Python's strings and comments, by the newest rules whichever interpreter runs this."""

import re
from collections.abc import Iterator
from functools import cache

Span = tuple[int, int]
PYTHON_STRING = "|".join(
    [rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q * 2}))*+(?:{q * 3})?" for q in "\"'"]
    + [rf"{q}(?:[^{q}\n\\]++|\\.)*+{q}?" for q in "\"'"]
)
_FORMATTED = r"""(?<!\w)(?i:[ft]r?|r[ft])(?P<quote>"{3}|'{3}|"|')"""
_TOKEN = re.compile(rf"""(?=[#"'fFtTrR])(?:#[^\n]*|{_FORMATTED}|{PYTHON_STRING})""", re.DOTALL)
_IN_FIELD = re.compile(rf"{_TOKEN.pattern}|[(\[{{}}\]):]", re.DOTALL)
_DEEPEST = 20


def token_spans(text: str) -> Iterator[Span]:
    """Each comment and string. Only a formatted string's span takes in its prefix."""
    position = 0
    while token := _TOKEN.search(text, position):
        position = _end_of_token(text, token, 0)
        yield token.start(), position


def _end_of_token(text: str, token: re.Match[str], depth: int) -> int:
    if token["quote"] and depth < _DEEPEST:
        return _end_of_words(text, token.end(), token["quote"], depth + 1, in_format=False)
    return token.end()


def _end_of_words(text: str, position: int, quote: str, depth: int, in_format: bool) -> int:
    """Past the closing quote, or past the brace that closes a field's format."""
    while mark := _marks(quote, in_format).search(text, position):
        position = mark.end()
        if mark[0] == "{" and depth < _DEEPEST:
            position = _end_of_field(text, position, quote, depth + 1)
        elif mark[0] in (quote, "}", "\n"):
            return position - (mark[0] == "\n")
    return len(text)


def _end_of_field(text: str, position: int, quote: str, depth: int) -> int:
    """Since Python 3.12, a field may hold any quote, a comment or a line break."""
    brackets = 0
    while token := _IN_FIELD.search(text, position):
        position = _end_of_token(text, token, depth)
        if not brackets and token[0] == "}":
            return position
        if not brackets and token[0] == ":":
            return _end_of_words(text, position, quote, depth, in_format=True)
        brackets += (token[0] in "([{") - (token[0] in ")]}")
    return len(text)


@cache
def _marks(quote: str, in_format: bool) -> re.Pattern[str]:
    own = r"\}" if in_format else r"\{\{" + (r"|\n" if len(quote) == 1 else "")
    return re.compile(rf"\\[^{{}}]|{quote}|{own}|\{{")
