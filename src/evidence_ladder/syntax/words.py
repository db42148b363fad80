"""The words of some code, found without parsing it."""

import re

_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_ONLY_WORDS = re.sub(rb"[^\w$]", b" ", bytes(range(256)))  # a table that blanks all other bytes


def words_in(data: bytes) -> set[str]:
    """Find the words of some code. Splitting it first leaves the pattern far less to search."""
    pieces = b" ".join(set(data.translate(_ONLY_WORDS).split()))
    return set(_WORD.findall(pieces.decode()))
