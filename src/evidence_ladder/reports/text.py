"""A report's text, a piece at a time, in whatever encoding it was saved."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from io import TextIOWrapper
from itertools import chain
from operator import length_hint

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import MIB, require_file

SIZE_LIMIT = 2048 * MIB
LINE_LENGTH_LIMIT = 4 * MIB
PIECE = MIB // 8

_HEAD = 4096
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?\sencoding\s*=\s*["']([\w.:-]+)["']""", re.IGNORECASE)
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
# Java's and .NET's names that Python lacks, and names that Windows uses for a larger set.
_ALIASES = {"windows-31j": "cp932", "shift_jis": "cp932", "gb2312": "gb18030", "us-ascii": "utf-8"}


def refusal(name: str, cause: str, next: str, line: int | None = None) -> UnusableInput:
    return UnusableInput(f"{code(name)} {cause}.", next, Place(name, line))


def cut_off(name: str, line: int | None = None) -> UnusableInput:
    return refusal(
        name,
        "is cut off: it ends part-way",
        "Check that the run that writes it finished, and that the whole file was copied.",
        line,
    )


def head_of(path: str, name: str) -> bytes:
    """The first bytes. Refuses what is no file, or over the limit, before anything is read."""
    require_file(path, name, SIZE_LIMIT)
    try:
        with open(path, "rb") as file:
            return file.read(_HEAD)
    except OSError as error:
        raise _unreadable(name, error) from None


def pieces_of(path: str, name: str, size: int = PIECE) -> Iterator[str]:
    """The text from its first visible character, with plain newlines. There is always some."""
    encoding = _encoding(head_of(path, name), name)
    begun = False
    try:
        with open(path, "rb") as file, TextIOWrapper(file, encoding) as text:
            while piece := text.read(size):
                if piece := piece if begun else piece.lstrip("\ufeff \t\n"):
                    begun = True
                    yield piece
    except OSError as error:
        raise _unreadable(name, error) from None
    except UnicodeError as error:
        raise _undecodable(name, encoding, error) from None
    if not begun:
        raise refusal(name, "is empty", "Check that the run that writes it finished.")


class Lines:
    """A text's lines. It knows how far it has been read, at no cost for each line."""

    def __init__(self, pieces: Iterable[str], name: str) -> None:
        self._pieces, self.name = pieces, name
        self._split = 0
        self._batch: Iterator[str] = iter(())
        self.at_end = False  # on the last line, which has no newline and is mostly empty

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._batches())

    @property
    def number(self) -> int:
        return self._split - length_hint(self._batch)

    def _batches(self) -> Iterator[Iterator[str]]:
        rest = ""
        for piece in self._pieces:
            lines = (rest + piece).split("\n")
            rest = lines.pop()
            if len(rest) > LINE_LENGTH_LIMIT:
                cause = f"has a line over the limit of {LINE_LENGTH_LIMIT // MIB} MiB"
                raise refusal(self.name, cause, "Have the coverage tool write it again.")
            yield self._begin(lines)
        self.at_end = True
        yield self._begin([rest])

    def _begin(self, lines: list[str]) -> Iterator[str]:
        self._split += len(lines)
        self._batch = iter(lines)
        return self._batch


def _encoding(head: bytes, name: str) -> str:
    """The bytes outrank the declaration: PowerShell re-encodes a file and leaves that as it was."""
    if head.startswith(_ARCHIVES):
        raise refusal(name, "is a compressed archive", "Unpack it, and name the report inside.")
    if (sniffed := json.detect_encoding(head)) != "utf-8":
        return sniffed
    declared = _DECLARED.match(head)
    label = declared[1].decode().lower() if declared else "utf-8"
    label = _ALIASES.get(label, label)
    try:
        # .NET declares UTF-16 for text that it then saves as UTF-8.
        return codecs.lookup(label).name if "<?xml".encode(label) == b"<?xml" else "utf-8"
    except (LookupError, UnicodeError):
        raise refusal(
            name, f"declares the unknown encoding {code(label)}", "Save it as UTF-8.", 1
        ) from None


def _undecodable(name: str, encoding: str, error: UnicodeError) -> UnusableInput:
    cause = f"is not {encoding.removesuffix('-sig').upper()} text"
    if isinstance(error, UnicodeDecodeError):
        if error.reason.startswith(("unexpected end", "truncated", "incomplete")):
            return cut_off(name)
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        cause += f": see {code(repr(near)[2:-1])}"
    return refusal(name, cause, "Save it as UTF-8; an XML file may declare its encoding instead.")


def _unreadable(name: str, error: OSError) -> UnusableInput:
    return refusal(name, f"cannot be read: {error.strerror}", "Check the path and its permissions.")
