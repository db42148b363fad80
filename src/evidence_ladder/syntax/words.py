"""The words and brackets of some code, found without parsing it."""

import re

_ONLY_WORDS = re.sub(rb"[^\w$]", b" ", bytes(range(256)))  # a table that blanks all other bytes


def words_in(data: bytes) -> set[str]:
    """Find the words and numbers of some code."""
    return set(words_in_order(data))


def is_balanced(code: bytes) -> bool:
    """Return True if some code closes as many brackets as it opens."""
    return len(code.translate(None, b"([{")) == len(code.translate(None, b")]}"))


def words_in_order(data: bytes) -> list[str]:
    return data.translate(_ONLY_WORDS).decode().split()
