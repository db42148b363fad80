"""Matching a report's name of a test with source text, where there is no definition to go by."""

import re
from collections.abc import Sequence

from evidence_ladder.languages.naming import bare_name
from evidence_ladder.model.source import ANY_TEXT

# What parts a test's own name from the suites before it, or from the subtests after it.
_OWN_NAME = re.compile(r"(?:.*(?: [>›] |::))?([^/]*)", re.DOTALL)


def own_name(reported: str) -> str:
    """Return the part of a reported name that its source is sure to spell out."""
    found = _OWN_NAME.match(reported)
    name = bare_name(found[1]) if found else reported
    return name.removesuffix("()")  # Kotlin's, after a name with spaces


def has_name(text: str, name: str) -> bool:
    """Look for a name as whole words. Go and Rails write `_` for a title's spaces."""
    pieces = (re.escape(piece.strip()) for piece in name.split(ANY_TEXT) if piece.strip())
    pattern = ".*".join(pieces).replace("_", "[ _]")
    return re.search(rf"(?<!\w){pattern}(?!\w)", text) is not None


def is_named_in(test_id: str, steps: Sequence[str]) -> bool:
    """Return True if a report's id may be of the test that the sources spell so."""
    return has_name(test_id, ANY_TEXT.join(steps) if ANY_TEXT in steps[-1] else steps[-1])
