"""Colour codes and other control characters, which runners write into XML though it forbids them.

Before parsing, each becomes its visible symbol, so ESC becomes ␛. Deleting it there could join its
neighbours into markup, such as the `]]>` that ends captured output.
"""

import re
from collections.abc import Iterable, Iterator

_SYMBOLS = 0x2400  # Unicode's "Control Pictures"
_FORBIDDEN = {chr(point): chr(_SYMBOLS + point) for point in range(32) if point not in (9, 10, 13)}
_FORBIDDEN |= {"\ufffe": "\ufffd", "\uffff": "\ufffd"}
# A reference that may be to a forbidden character. Newline, the common one, is passed over.
_REFERENCE = re.compile(
    r"&#(?!10;|xA;)(?:0{0,8}([12]?\d|3[01]|[56]\d{4})|[xX]0{0,8}(1?[\da-fA-F]|[dDfF][\da-fA-F]{3}));",
    re.ASCII,
)
_LONGEST_REFERENCE = 16
_HOLE = "\0" * 512  # a disk block that was never written: left for the parser to refuse

# ESC as its symbol, as pytest spells it, and as Surefire does; then a colour, a link or nothing.
_CODE = re.compile(
    r"(?:␛|#x1B|&amp#27;)(?:\[[0-9;:?]{0,64}[A-Za-z]|\]8;[^␇␛\n]{0,2000}(?:␇|␛\\)|\(B)|␛"
)


def made_legal(pieces: Iterable[str]) -> Iterator[str]:
    held = ""
    for piece in pieces:
        text = held + piece
        cut = text.rfind("&", -_LONGEST_REFERENCE)  # a reference may go on in the next piece
        text, held = (text, "") if cut < 0 else (text[:cut], text[cut:])
        yield _with_symbols(text)
    yield _with_symbols(held)


def without_colours(text: str) -> str:
    return _CODE.sub("", text)


def _with_symbols(text: str) -> str:
    for control, symbol in _FORBIDDEN.items():
        if control in text and not (control == "\0" and _HOLE in text):
            text = text.replace(control, symbol)
    return _REFERENCE.sub(_symbol, text.replace("&#27;", "␛")) if "&" in text else text


def _symbol(reference: re.Match[str]) -> str:
    point = int(reference[1]) if reference[1] else int(reference[2], 16)
    if 0xD800 <= point <= 0xDFFF:  # Java writers refer to each half of a pair
        return f"\\u{point:x}"
    return _FORBIDDEN.get(chr(point), reference[0])
