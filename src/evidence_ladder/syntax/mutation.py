"""The edits that make mutants, in any language. Offsets count the bytes of plain UTF-8."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from evidence_ladder.syntax.nodes import Node

Span = tuple[int, int]

_FUSING = re.compile(rb"[\w\x80-\xff$]{2}|\+\+|--|/[/*]|<!")


class MutantKind(StrEnum):
    """The first word of an id, and so kept for ever."""

    BOUNDARY = "boundary"
    EQUALITY = "equality"
    NEGATION = "negation"
    LOGIC = "logic"
    ARITHMETIC = "arithmetic"
    CONSTANT = "constant"
    OPPOSITE = "opposite"
    RAISE = "raise"
    GUARD = "guard"
    CALL = "call"
    RETURN = "return"
    ARGUMENT = "argument"
    CONDITION = "condition"
    LIMIT = "limit"


def both_ways(kind: MutantKind, *pairs: tuple[str, str]) -> dict[str, tuple[MutantKind, str]]:
    return {old: (kind, new) for pair in pairs for old, new in (pair, pair[::-1])}


OPERATORS = {
    **both_ways(MutantKind.BOUNDARY, ("<", "<="), (">", ">=")),
    **both_ways(MutantKind.EQUALITY, ("==", "!=")),
    **both_ways(MutantKind.ARITHMETIC, ("+", "-"), ("*", "/"), ("+=", "-="), ("*=", "/=")),
    **dict.fromkeys(("%", "**"), (MutantKind.ARITHMETIC, "*")),
    **dict.fromkeys(("%=", "**="), (MutantKind.ARITHMETIC, "*=")),
}


class Splice(NamedTuple):
    start: int
    end: int
    text: str  # ASCII, on one line

    def set_apart(self, plain: bytes) -> "Splice":
        """Add a space where it would fuse with a neighbour: `a+-b` must not become `a--b`."""
        text = self.text.encode()
        before, after = plain[max(self.start - 1, 0) : self.start], plain[self.end : self.end + 1]
        opening = " " if text and _FUSING.match(before + text[:1]) else ""
        closing = " " if text and _FUSING.match(text[-1:] + after) else ""
        return self._replace(text=opening + self.text + closing)

    def trimmed(self, plain: bytes) -> "Splice":
        """Return the same splice, less the ending that it leaves as it was."""
        start, end, text = self
        while text and end > start and plain[end - 1] == ord(text[-1]):
            end, text = end - 1, text[:-1]
        return Splice(start, end, text)


def spliced(source: bytes, splices: Sequence[Splice], start: int, end: int) -> bytes:
    """Return a part of a source, with the splices made that lie in it, in order."""
    pieces = []
    for splice in splices:
        pieces += [source[start : splice.start], splice.text.encode()]
        start = splice.end
    return b"".join([*pieces, source[start:end]])


class Edit(NamedTuple):
    kind: MutantKind
    description: str
    splices: tuple[Splice, ...]
    context: Span  # the id rests on the lines that this touches
    scope: str = ""  # the functions and classes around it


def span_of(node: Node) -> Span:
    return node.start, node.end


def replaced(kind: MutantKind, span: Span, old: str, new: str) -> Edit:
    return rewritten(kind, span, new, f"`{old}` becomes `{new}`")


def rewritten(kind: MutantKind, span: Span, new: str, description: str) -> Edit:
    return Edit(kind, description, (Splice(*span, new),), span)


def wrapped(kind: MutantKind, span: Span, opening: str, closing: str, description: str) -> Edit:
    """Put text before some code, and perhaps after it."""
    start, end = span
    splices = [Splice(start, start, opening)]
    if closing:
        splices.append(Splice(end, end, closing))
    return Edit(kind, description, tuple(splices), span)


def dropped(arguments: Node, argument: Node, name: str) -> Edit:
    """Remove one of a call's arguments, with the comma after it or, if none, the one before."""
    commas = [part for part in arguments.parts if part.kind == ","]
    after = next((comma for comma in commas if comma.start >= argument.end), None)
    if after:
        span = argument.start, after.end
    else:
        span = commas[-1].start if commas else argument.start, argument.end
    description = f"the argument `{name}` is dropped" if name else "the last argument is dropped"
    return rewritten(MutantKind.ARGUMENT, span, "", description)


def other_constant(literal: str) -> str | None:
    """Flip a truth value, or add one to a plain decimal that this is sure to change."""
    if number := re.fullmatch(r"(0|[1-9][0-9_]{0,14})(\.[0-9]*|n)?", literal):
        return f"{int(number[1]) + 1}{number[2] or ''}"
    return {"True": "False", "False": "True", "true": "false", "false": "true"}.get(literal)
