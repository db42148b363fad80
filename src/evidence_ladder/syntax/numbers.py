"""One spelling for each number."""

import re

_NUMBER = re.compile(r"(\d*\.?\d+(?:e[+-]?\d+)?|\d+\.)(?:[uif]\d+|[ui]size|[lfdn])?")


def number(text: str) -> str | None:
    """Spell a number without its sign, its separators and its type."""
    text = text.lower().replace("_", "").lstrip("+-")
    if re.fullmatch(r"0x[0-9a-f]{1,16}|0o[0-7]{1,22}|0b[01]{1,64}", text):
        return str(int(text, 0))
    found = _NUMBER.fullmatch(text)
    if found and found[1].isdigit():
        return found[1]
    return repr(float(found[1])).removesuffix(".0") if found else None
