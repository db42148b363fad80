"""A source as it was saved, and as the parsers read it."""

import codecs
import io
import re
from bisect import bisect_right
from collections.abc import Sequence
from tokenize import detect_encoding

from evidence_ladder.model.kinds import Language, language_of
from evidence_ladder.project.files import plain_newlines, sniff_encoding
from evidence_ladder.prove.faults.edits import Splice
from evidence_ladder.sources.text import Unparsable

_STRAY = re.compile("[\ud800-\udfff]")


class Saved:
    def __init__(self, path: str, content: bytes) -> None:
        self._content, self._codec = content, _codec(path, content)
        self._errors = "surrogatepass" if self._codec[-3:] in ("-le", "-be") else "surrogateescape"
        try:
            self._text = content.decode(self._codec, self._errors)
        except (UnicodeError, LookupError):
            raise Unparsable(f"it is not {self._codec.upper()} text") from None
        text = plain_newlines(_STRAY.sub("\ufffd", self._text.removeprefix("\ufeff")))
        self.plain = (text if text.endswith("\n") else text + "\n").encode()

    def spliced(self, splices: Sequence[Splice]) -> bytes:
        """Every byte outside the splices stays as it is."""
        content = self._content
        for start, end, text in reversed(splices):
            new = text.encode(self._codec)
            content = content[: self._offset(start)] + new + content[self._offset(end) :]
        return content

    def _offset(self, plain_offset: int) -> int:
        index = len(self.plain[:plain_offset].decode()) + self._text.startswith("\ufeff")
        for pair in re.finditer("\r\n", self._text):
            if pair.start() >= index:
                break
            index += 1
        return len(self._text[:index].encode(self._codec, self._errors))


def _codec(path: str, content: bytes) -> str:
    """One that reads a mark as a character, and writes none."""
    marked = sniff_encoding(content)
    if marked in ("utf-16", "utf-32"):
        return marked + ("-le" if content.startswith(codecs.BOM_LE) else "-be")
    if marked is None and language_of(path) is Language.PYTHON:
        try:
            return detect_encoding(io.BytesIO(content).readline)[0]
        except SyntaxError:
            pass
    return (marked or "utf-8").removesuffix("-sig")


class Lines:
    """Where each line starts. Lines count from 1."""

    def __init__(self, plain: bytes) -> None:
        starts = list(re.finditer(rb"(?m)^[ \t]*", plain))
        self._starts = [start.start() for start in starts]
        self._indented = [start.end() for start in starts]

    def spanned(self, start: int, end: int) -> tuple[int, int]:
        return bisect_right(self._starts, start), bisect_right(self._starts, max(start, end - 1))

    def place(self, offset: int) -> tuple[int, int]:
        """Its line, and how far it is past that line's indent."""
        line = bisect_right(self._starts, offset)
        return line, offset - self._indented[line - 1]
