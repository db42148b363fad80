"""The words of some code, found without parsing it."""

import re

_ONLY_WORDS = re.sub(rb"[^\w$]", b" ", bytes(range(256)))  # a table that blanks all other bytes


def words_in(data: bytes) -> set[str]:
    """Find the words and numbers of some code."""
    return set(words_in_order(data))


def words_in_order(data: bytes) -> list[str]:
    return data.translate(_ONLY_WORDS).decode().split()
