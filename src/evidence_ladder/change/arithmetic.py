"""Working out the constant expressions among a test's tokens, so that `60 * 60` is `3600`."""

import operator
from collections.abc import Callable
from contextlib import suppress

from evidence_ladder.syntax.numbers import number
from evidence_ladder.testcode.tokens import LITERAL, STRENGTHS, Tokens

_LARGEST = 2**53  # beyond it, a float is not exact
_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "<<": lambda value, places: value * 2**places,
}
_DIVIDE_WHOLE_NUMBERS = (".go", ".java", ".rs", ".rb")  # so that `7 / 2` is 3
_NANOSECONDS = {"Millisecond": 10**6, "Second": 10**9, "Minute": 6 * 10**10, "Hour": 36 * 10**11}


def worked_out(tokens: Tokens, path: str, text: str) -> Tokens:
    """Fold the tokens of some text. They have no commas, so only that shows what a `-` means."""
    done: list[str] = []
    for token, following in zip(tokens, (*tokens[1:], ""), strict=False):
        if done[-1:] == ["time"] and token in _NANOSECONDS:
            done[-1] = f"{LITERAL}{_NANOSECONDS[token]}"
        elif token == ")" and done[-2:-1] == ["("] and _value(done[-1]) is not None:
            del done[-2]
        else:
            done.append(token)
        while _is_due(done, following, text) and (result := _result(*done[-3:], path=path)):
            done[-3:] = [result]
    return tuple(done)


def _is_due(done: list[str], following: str, text: str) -> bool:
    """Return True if the tokens end in an operation that binds tighter than those around it."""
    if len(done) < 3 or done[-2] not in _OPERATIONS or (done[-2] == "-" and " - " not in text):
        return False
    before = STRENGTHS.get(done[-4], 0) if done[3:] else 0
    return before < STRENGTHS[done[-2]] >= STRENGTHS.get(following, 0)


def _result(left: str, sign: str, right: str, *, path: str) -> str | None:
    first, second = _value(left), _value(right)
    if first is None or second is None:
        return None
    with suppress(ArithmeticError):
        value = _OPERATIONS[sign](first, second)
        is_rounded = sign == "/" and path.endswith(_DIVIDE_WHOLE_NUMBERS) and value % 1
        if 0 <= value < _LARGEST and (not is_rounded or "." in left + right):
            return LITERAL + repr(value).removesuffix(".0")
    return None


def _value(token: str) -> float | None:
    spelled = number(token[1:]) if token[0] == LITERAL and token[1:2].isdigit() else None
    return float(spelled) if spelled else None
