"""A report's text, a piece at a time; and what is kept of the long, coloured texts in it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from io import TextIOWrapper
from typing import TYPE_CHECKING, BinaryIO

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.text import xml_text_stream
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import MIB, require_file, unreadable

if TYPE_CHECKING:
    from evidence_ladder.repo.secrets import Secrets


SIZE_LIMIT = 2048 * MIB
EXCERPT_LIMIT = 8000
PIECE = MIB // 8

_HEAD = 4096
# ESC as its symbol, as pytest spells it, and as Surefire does; then a colour, a link or nothing.
_COLOUR = re.compile(
    r"(?:␛|#x1B|&amp#27;)(?:\[[0-9;:?]{0,64}[A-Za-z]|\]8;[^␇␛\n]{0,2000}(?:␇|␛\\)|\(B)|␛"
)


def refusal(name: str, cause: str, next: str, line: int | None = None) -> UnusableInput:
    """Return the error for a report that cannot be used. `cause` goes on from the report's name."""
    return UnusableInput(f"{code(name)} {cause}.", next, Place(name, line))


def cut_off(name: str, line: int | None = None) -> UnusableInput:
    return refusal(
        name,
        "is cut off: the file is incomplete",
        "Check that the run that writes it finished, and that the whole file was copied.",
        line,
    )


def head_of(path: str, name: str) -> bytes:
    """Read the first bytes. Refuses what is no file, or over the limit, before anything is read."""
    require_file(path, name, SIZE_LIMIT)
    try:
        with open(path, "rb") as file:
            return file.read(_HEAD)
    except OSError as error:
        raise unreadable(name, error) from None


def pieces_of(path: str, name: str, size: int = PIECE) -> Iterator[str]:
    """Read the text from its first visible character, with plain newlines. There is always some."""
    head = head_of(path, name)
    begun = False
    try:
        with open(path, "rb") as file, _text_of(file, head, name) as text:
            while piece := text.read(size):
                if piece := piece if begun else piece.lstrip("\ufeff \t\n"):
                    begun = True
                    yield piece
    except OSError as error:
        raise unreadable(name, error) from None
    except UnicodeError as error:
        raise _undecodable(name, text.encoding, error) from None
    if not begun:
        raise refusal(name, "is empty", "Check that the run that writes it finished.")


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "␛" in text or "#" in text else text


def start_and_end(text: str, limit: int = 2 * EXCERPT_LIMIT) -> str:
    """Cut the middle out of a long text. pytest says where a test failed at the end.

    By default it keeps twice an excerpt's length, so that a secret at the last cut is still whole.
    """
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[: half - 3]}\n…\n{text[-half:]}"


def excerpt(text: str) -> str:
    """Remove colour codes, mask secrets, and only then shorten the text."""
    from evidence_ladder.repo.secrets import environment_secrets

    return _masked(start_and_end(text), environment_secrets())


@lru_cache(64)  # many tests skip, or fail, for the same reason
def _masked(text: str, secrets: "Secrets") -> str:
    return start_and_end(secrets.mask_output(without_colours(text)), EXCERPT_LIMIT).strip()


class Excerpt:
    """The excerpt of a text that arrives in pieces."""

    def __init__(self) -> None:
        self._text = ""

    def add(self, more: str) -> None:
        self._text = start_and_end(self._text + more)

    def __str__(self) -> str:
        return excerpt(self._text)


def _text_of(file: BinaryIO, head: bytes, name: str) -> TextIOWrapper:
    try:
        return xml_text_stream(file, head)
    except LookupError as error:
        cause = f"declares the unknown encoding {code(error.args[0])}"
        raise refusal(name, cause, "Save it as UTF-8.", 1) from None


def _undecodable(name: str, encoding: str, error: UnicodeError) -> UnusableInput:
    cause = f"is not {encoding.removesuffix('-sig').upper()} text"
    if isinstance(error, UnicodeDecodeError):
        if error.reason.startswith(("unexpected end", "truncated", "incomplete")):
            return cut_off(name)
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        cause += f": see {code(repr(near)[2:-1])}"
    return refusal(name, cause, "Save it as UTF-8; an XML file may declare its encoding instead.")
