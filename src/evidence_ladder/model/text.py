"""Bytes to text, for every file that has no parser of its own to do it."""

import io
from json import detect_encoding
from typing import BinaryIO

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place


def text_stream(file: BinaryIO, head: bytes, errors: str = "replace") -> io.TextIOWrapper:
    """Read UTF-8, UTF-16 or UTF-32, with or without a byte order mark, and with plain newlines.

    `head` is the file's first four bytes or more.
    """
    return io.TextIOWrapper(file, detect_encoding(head), errors)


def lenient_text(data: bytes) -> str:
    """The text of a file that is only searched or parsed: a stray byte is replaced."""
    return text_stream(io.BytesIO(data), data).read()


def decode(data: bytes, name: str) -> str:
    """The text of a file that must be read exactly. `name` is what messages call the file."""
    try:
        return text_stream(io.BytesIO(data), data, "strict").read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnusableInput(
            f"{name} is not {error.encoding.upper()} text: see line {line}.",
            "Save it as UTF-8.",
            Place(name, line),
        ) from None
