"""Bytes to text, for every file that has no parser of its own to do it."""

import codecs
import io
import re
from contextlib import suppress
from json import detect_encoding
from typing import BinaryIO

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.tree import Tree

# A declared UTF is passed over: .NET and PowerShell save one UTF under the name of another.
_XML_ENCODING = re.compile(rb"""(?i)\s*<\?xml[^>]*?\sencoding\s*=\s*["'](?!utf)([\w.:-]+)["']""")
_CONTROL_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_LONGEST_HEAD = 1000  # of a source, in which it may declare its encoding
# Java's and .NET's names that Python lacks, and names that Windows uses for a larger set.
_ALIASES = {"windows-31j": "cp932", "shift_jis": "cp932", "gb2312": "gb18030", "us-ascii": "utf-8"}


def encoding_of(data: bytes, *, may_declare: bool = False) -> str:
    """Tell UTF-8, UTF-16 and UTF-32 apart. Python's sources `may_declare` another in a comment."""
    marked = detect_encoding(data)
    if may_declare and marked == "utf-8" and b"coding" in data[:_LONGEST_HEAD]:
        import tokenize

        with suppress(SyntaxError, LookupError, UnicodeError):
            declared, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            return declared if b"#".decode(declared) == "#" else marked
    return marked


def exact_encoding(data: bytes) -> str:
    """Name the codec that gives the same bytes back. It reads a byte order mark as a character."""
    marked = detect_encoding(data)
    if marked in ("utf-16", "utf-32"):
        return marked + ("-le" if data.startswith(codecs.BOM_LE) else "-be")
    return marked.removesuffix("-sig")


def without_colours(text: str) -> str:
    """Remove a terminal's colour codes and other control sequences."""
    return _CONTROL_SEQUENCE.sub("", text)


def text_stream(file: BinaryIO, head: bytes, errors: str = "replace") -> io.TextIOWrapper:
    """Read UTF-8, UTF-16 or UTF-32, with or without a byte order mark, and with plain newlines.

    `head` is the file's first four bytes or more.
    """
    return io.TextIOWrapper(file, detect_encoding(head), errors)


def xml_text_stream(file: BinaryIO, head: bytes) -> io.TextIOWrapper:
    """Read strictly, in the encoding that an XML declaration gives, if there is one.

    Raises LookupError with the name of an encoding that is unknown.
    """
    declared = _XML_ENCODING.match(head)
    if not declared:
        return text_stream(file, head, "strict")
    label = declared[1].decode().lower()
    encoding = _ALIASES.get(label, label)
    try:
        "".encode(encoding)
    except (LookupError, UnicodeError):
        raise LookupError(label) from None
    return io.TextIOWrapper(file, encoding)


def lenient_text(data: bytes) -> str:
    """Return the text of a file that is only searched or parsed: a stray byte is replaced."""
    return text_stream(io.BytesIO(data), data).read()


def text_or_nothing(tree: Tree, path: str, limit: int) -> str:
    """Read a file for a search or a guess. One that cannot be read within the limit is empty."""
    try:
        return lenient_text(tree.read(path, limit))
    except UnusableInput:
        return ""


def decode(data: bytes, name: str) -> str:
    """Give the text of a file that must be read exactly. `name` is what messages call the file."""
    try:
        return text_stream(io.BytesIO(data), data, "strict").read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnusableInput(
            f"{name} is not {error.encoding.upper()} text: see line {line}.",
            "Save it as UTF-8.",
            Place(name, line),
        ) from None
