"""Narrowing a walk to the few places in a body that one question is about."""

import re
from collections.abc import Iterable

from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.offsets import any_between

# A word of each statement that leaves a test early or skips it, in every language.
_MAY_LEAVE = re.compile(
    rb"return|break|continue|next|skip|Skip|fixme|todo|fail|pending|omit|assume|abort"
)
# What makes one statement's meaning depend on others: a handler of errors, a count of assertions.
_JOINS_STATEMENTS = (
    *(b"catch", b"except", b"rescue", b"recover", b"suppress", b".then("),
    *(b"ssertions(", b"plan("),
)


class Focus:
    """Some offsets, and those of whatever may keep a run from getting there."""

    def __init__(self, body: Node, places: Iterable[int]) -> None:
        places = list(places)
        exits = _MAY_LEAVE.finditer(body.data, body.start, max(places, default=body.start))
        self._offsets = sorted([*places, *(found.start() for found in exits)])

    def lies_in(self, node: Node) -> bool:
        return any_between(self._offsets, node.start, node.end)


def focus_on(body: Node, places: Iterable[int]) -> Focus | None:
    """Return None for a body that must be walked whole."""
    if any(map(body.code.__contains__, _JOINS_STATEMENTS)):
        return None
    return Focus(body, places)


def places_of(words: re.Pattern[bytes], body: Node) -> Iterable[int]:
    return (found.start() for found in words.finditer(body.data, body.start, body.end))
