"""How far a check lets a number be from the one that it expects."""

from collections import Counter
from contextlib import suppress

from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tokens import LITERAL, Tokens

_USUAL_TOLERANCE = 1e-6
_SMALLEST_AMOUNT = 1e-3  # that a test may care about, as a part of a cent
_COUNTS_DIGITS = {"places", "decimal", "significant", "toBeCloseTo"}  # so that fewer is looser
_RELATIVE = {"approx", "rel", "rtol", "InEpsilon", "assert_in_epsilon", "assert_allclose"}
_NO_TOLERANCE = {"pytest", "approx"}


def numbers_in(tokens: Tokens) -> list[float]:
    numbers = []
    for previous, token in zip(("", *tokens), tokens, strict=False):
        with suppress(ValueError):
            if token[0] == LITERAL:
                numbers.append(float(token[1:].rstrip("fdl")) * (-1 if previous == "-" else 1))
    return numbers


def has_more_tolerance(old: Check, new: Check) -> bool:
    """Compare two checks that each have one."""
    numbers = numbers_in(old.expected)
    before, now = Counter(numbers), Counter(numbers_in(new.expected))
    was, is_now = list(before - now), list(now - before)
    expects_another_value = bool(was) and was[0] == numbers[0]
    if expects_another_value or not is_now:  # the latter if a tolerance was dropped
        return False
    return _tolerance(new, is_now) > _tolerance(new, was)


def only_allows_for_rounding(old: Check, new: Check) -> bool:
    """Return True if an equality gains a tolerance that is no more than a float's error."""
    if (old.relation, new.relation) != (Relation.EQUAL, Relation.NEAR):
        return False
    gained = tuple((Counter(new.expected) - Counter(old.expected)).elements())
    stated = numbers_in(gained)
    is_known = stated or "EPSILON" in gained or _NO_TOLERANCE.issuperset(gained)
    if not is_known or Counter(old.expected) - Counter(new.expected) or len(stated) > 1:
        return False
    tolerance = _tolerance(new, stated)
    sizes = [abs(number) for number in numbers_in(old.expected) if number] or [1]
    if "abs" not in new.written and not _RELATIVE.isdisjoint(new.written):
        return tolerance <= _USUAL_TOLERANCE and tolerance * max(sizes) <= _SMALLEST_AMOUNT
    return tolerance <= min(_USUAL_TOLERANCE, min(sizes) * _SMALLEST_AMOUNT)


def _tolerance(check: Check, stated: list[float]) -> float:
    """Read the last of those numbers as the check's library does, or else give its default."""
    counts_digits = not _COUNTS_DIGITS.isdisjoint(check.written) or (
        "assertAlmostEqual" in check.written and "delta" not in check.written
    )
    if not counts_digits:
        return stated[-1] if stated else _USUAL_TOLERANCE
    usual = 2 if "toBeCloseTo" in check.written else 7
    return float(10 ** -max(stated[-1] if stated else usual, -9))
