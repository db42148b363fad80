"""Users' text as inert GitHub Markdown. Each result is bounded in size and safe in a CI log."""

import re
from collections.abc import Iterator
from itertools import groupby

from markupsafe import Markup

from evidence_ladder.model.words import count, shorten
from evidence_ladder.render.terminal import inert, printable

_MOST_CHARACTERS = 1500
_MOST_LINES = 20
_MOST_COLUMNS = 200  # also keeps a fence under the 255 back-ticks that cmark can count

CODE_SPAN = re.compile(r"`([^`]+)`")
# GitHub finds mentions, issues, links, emoji and maths after parsing, when escapes are gone.
# Code is the one place where it does not look.
_LIVE_WORD = re.compile(r"[@$]|#\d|gh-\d|://|www\.|:[\w+-]+:", re.IGNORECASE)
# Kept out of code, which has no escapes, so that not even the raw Markdown holds a tag or a marker.
_TAG = re.compile(r"(</?[A-Za-z]+>|<(?=[A-Za-z/!?]))")
_INLINE_SYNTAX = re.compile(r"[\\`*~\[\]#<>&|]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_SYNTAX = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+=:]))")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "|": "&vert;"}


def text(value: str) -> Markup:
    """Return one line of prose, in which what stands between back-ticks is shown as code."""
    pieces = _pieces(shorten(value, _MOST_CHARACTERS).strip())
    # Neighbours are joined, since the back-ticks of two spans side by side would run together.
    line = "".join(
        (code if is_code else _plain)("".join(piece for _, piece in run))
        for is_code, run in groupby(pieces, key=lambda piece: piece[0])
    )
    return Markup(_BLOCK_SYNTAX.sub(r"\g<0>\\", line))


def cell(value: str) -> Markup:
    """`text` for a table, where a bar ends the cell even inside code."""
    return Markup(str(text(value)).replace("|", r"\|"))


def code(value: str) -> Markup:
    """Return a name, a path or a command, outside a table."""
    parts = _TAG.split(shorten(value, _MOST_CHARACTERS).replace("`", "ˋ"))
    return Markup(
        "".join(
            _plain(part) if index % 2 else inert(f"`{part}`")
            for index, part in enumerate(parts)
            if part
        )
    )


def block(value: str) -> Markup:
    """Lines to show as they are, such as a diff or a failure's text."""
    lines = value.rstrip().split("\n", _MOST_LINES)
    if len(lines) > _MOST_LINES:
        lines[-1] = "… " + count(lines[-1].count("\n") + 1, "more line")
    body = "\n".join(inert(shorten(line.rstrip("\r"), _MOST_COLUMNS)) for line in lines)
    is_diff = all(line.startswith(("-", "+", " ", "!", "@@", "…")) for line in lines)
    return fenced(body, "diff" if is_diff else "text")


def fenced(body: str, language: str) -> Markup:
    """`body` must be inert already, with fewer back-ticks in a row than cmark can count."""
    body = body.replace("<!--", "<! --")  # the action knows its comment by an HTML comment
    fence = "`" * max([2, *map(len, re.findall("`+", body))]) + "`"
    return Markup(f"{fence}{language}\n{body}\n{fence}")


def _pieces(value: str) -> Iterator[tuple[bool, str]]:
    """Stretches of the text, each with whether it is to be code."""
    for index, part in enumerate(CODE_SPAN.split(value)):
        if index % 2:
            yield True, part
            continue
        for word in re.findall(r"\s+|\S+", part):
            yield bool(_LIVE_WORD.search(word)), " " if word.isspace() else word


def _plain(value: str) -> str:
    return _INLINE_SYNTAX.sub(lambda sign: _ENTITIES.get(sign[0], "\\" + sign[0]), printable(value))
