"""A source's text, and the words of its comments."""

import io
import re
from json import detect_encoding

from evidence_ladder.languages.kinds import Language

# PEP 263: a comment on the first line, or on the second after another comment.
_CODING = re.compile(rb"(?:[ \t\f]*(?:#[^\n]*)?\r?\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")


class Unparsable(Exception):
    """Says why, as a clause: `line 3: invalid syntax`."""


def source_text(data: bytes, language: Language | None) -> str:
    """Every line ends in a plain newline. A stray byte is replaced, and the rest is read."""
    text = io.TextIOWrapper(io.BytesIO(data), _encoding(data, language), "replace").read()
    return text if not text or text.endswith("\n") else text + "\n"


def _encoding(data: bytes, language: Language | None) -> str:
    if (marked := detect_encoding(data)) != "utf-8":
        return marked
    if language is Language.PYTHON and (declared := _CODING.match(data)):
        name = declared[1].decode()
        try:
            # An encoding that cannot spell its own declaration is not the file's.
            if declared[0].decode(name, "replace").endswith(name):
                return name
        except (LookupError, UnicodeError):
            pass
    return "utf-8"


def note_lines(text: str, marks: str = "") -> list[str]:
    """The lines of a docstring or comment that hold words, less the `marks` that open each."""
    return [note for line in text.split("\n") if (note := line.strip().lstrip(marks).lstrip())]
