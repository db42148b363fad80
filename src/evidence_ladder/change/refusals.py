"""A guard that a change takes out of a function, with nothing in its place."""

import re
from collections.abc import Collection, Sequence

from evidence_ladder.change.statements import Spot
from evidence_ladder.syntax.statements import words

_REFUSES = re.compile(
    r"(?:raise|throw) (?!(?:\( )?NotImplemented|new Unsupported)|(?:panic|abort) [(!]|bail !"
    r"|return (?:.* , )?(?:errors \. New|fmt \. Errorf|(?:\w+ \. )?Err[A-Z(]|Err \()"
)
_PASSES_ON = re.compile(r"(?:raise|throw) (?:\( )?(?:e|ex|exc|err|error)\b|.* err\b")
_MAY_GUARD = frozenset({"(", "if", "unless", "raise", "throw", "assert", "case", "when", "?"})


def dropped_refusal(
    lost: Sequence[Spot], gained: Sequence[Spot], elsewhere: Collection[tuple[str, ...]]
) -> str:
    """Return the source of such a `raise`. `elsewhere` are all statements that the change gains.

    A new call or condition may do the guard's work, so then it is not taken for dropped.
    """
    old = {spot.statement.tokens for spot in lost}
    for spot in gained:
        tokens = spot.statement.tokens
        if tokens not in old and not _MAY_GUARD.isdisjoint(tokens):
            return ""
    for spot in lost:
        text = " ".join(words(spot.statement.tokens)[:40])
        is_refusal = _REFUSES.match(text) and not _PASSES_ON.match(text)
        if is_refusal and spot.statement.tokens not in elsewhere:
            return spot.source.file.text.split("\n")[spot.line - 1].strip()
    return ""
