"""The numbers that a loop counts through, however its language spells that."""

import re
from typing import TYPE_CHECKING

from evidence_ladder.syntax.nodes import Node
from evidence_ladder.testcode.tokens import LITERAL

if TYPE_CHECKING:
    from evidence_ladder.testcode.files import TestFile

ALL = 10**12  # stands for a bound that is no literal, such as a table's length

_WHOLE_NUMBER = re.compile(rf"{LITERAL}(\d{{1,11}})(?:[uif]\d+|[ui]size|[lL])?")
_START = re.compile(r"[^,]*= *(\d+);?")
_STEP = re.compile(r"\w+\+\+|\+\+\w+|\w+ *\+= *([1-9]\d*)")


def counted_by_head(file: "TestFile", head: Node) -> range | None:
    """Read `for (i = 0; i < n; i++)`. None for a loop that does not count upwards."""
    start = _START.fullmatch((head["initializer"] or head["init"]).text)
    step = _STEP.fullmatch((head["increment"] or head["update"]).text)
    sign, sides = file.grammar.operation(head["condition"])
    if not (start and step and sign in ("<", "<=")):
        return None
    return range(int(start[1]), _bound(file, sides[1]) + (sign == "<="), int(step[1] or 1))


def counted_by(file: "TestFile", table: Node) -> range | None:
    """Read `range(1, 9)`, `1..=8`, and the number that Go's `range` takes."""
    table = file.grammar.unwrapped(table)
    if table.kind in file.kinds.calls and file.grammar.call(table).callee == "range":
        bounds = [_bound(file, argument) for argument in file.grammar.call(table).arguments]
        return range(*bounds) if 0 < len(bounds) <= 3 and all(bounds[2:]) else None
    if table.kind in ("range", "range_expression") and len(table.children) == 2:
        first, last = (_bound(file, end) for end in table.children)
        takes_the_last = table.tokens == ([".."] if table.kind == "range" else ["..="])
        return range(first, last + takes_the_last)
    return range(_bound(file, table)) if table.kind == "int_literal" else None


def takes_in(counts: range, others: range) -> bool:
    """Return True if a loop still counts through all the numbers of another."""
    return all(number in counts for number in (*others[:2], *others[-1:]))


def _bound(file: "TestFile", node: Node) -> int:
    tokens = file.tokens(node)
    last = _WHOLE_NUMBER.fullmatch(tokens[-1]) if tokens else None
    if last is None or tokens[-2:-1] not in ((), ("-",), ("+",)):
        return ALL
    amount = -int(last[1]) if tokens[-2:-1] == ("-",) else int(last[1])
    rest = tokens[:-2]
    if not rest:
        return amount
    first = _WHOLE_NUMBER.fullmatch(rest[0]) if len(rest) == 1 else None
    return (int(first[1]) if first else ALL) + amount
