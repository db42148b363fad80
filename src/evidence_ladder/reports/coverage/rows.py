"""What the readers of all formats share: checking a row's numbers, and making a file's record."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import compress, groupby
from operator import itemgetter
from typing import NamedTuple

from evidence_ladder.model.coverage import Branches, FileCoverage, Naming
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code
from evidence_ladder.reports.coverage.union import unite_branches
from evidence_ladder.reports.text import Lines, cut_off, refusal
from evidence_ladder.reports.xml import Document

LINE_LIMIT = 10_000_000
MEMO = 1 << 15  # rows repeat from file to file, so this many are remembered

Record = tuple[str, FileCoverage]


class BadValue(Exception):
    """A reader turns this into a refusal, since it knows the file and the line."""

    def refusal(self, name: str, line: int | None) -> UnusableInput:
        return refusal(name, str(self), "Have the coverage tool write it again.", line)


class Row(NamedTuple):
    line: int
    ran: bool
    branches: Branches | None = None


class Arm(NamedTuple):
    """One branch that its report names."""

    line: int
    name: str
    taken: bool


def read_rows(document: Document, pieces: Iterable[str]) -> None:
    try:
        document.read(pieces)
    except BadValue as fault:
        raise fault.refusal(document.name, document.line) from None


@contextmanager
def refusing(lines: Lines) -> Iterator[None]:
    """For a report of lines. A bad value in an unfinished last line means that it was cut off."""
    try:
        yield
    except BadValue as fault:
        if lines.at_end:
            raise cut_off(lines.name, lines.number) from None
        raise fault.refusal(lines.name, lines.number) from None


def number(value: object, what: str) -> float:
    """Also as `1.0E9`, which some tools write for a large count."""
    try:
        if isinstance(value, str | int | float) and math.isfinite(parsed := float(value)):
            return parsed
    except (ValueError, OverflowError):
        pass
    raise BadValue(f"has no {what}" if value is None else f"has {code(value, 40)} for a {what}")


def amount(value: object, what: str) -> int:
    parsed = number(value, what)
    if not parsed.is_integer() or parsed < 0:
        raise BadValue(f"has {code(value, 40)} for a {what}")
    if parsed > LINE_LIMIT:
        raise BadValue(f"has the {what} {code(value, 40)}, over the limit of {LINE_LIMIT:,}")
    return int(parsed)


def line_number(value: object) -> int:
    return amount(value, "line number")


def was_hit(value: object) -> bool:
    return number(value, "hit count") > 0


def counted_branches(line: int, total: int, taken: int) -> Branches | None:
    if taken > total:
        raise BadValue(f"has {taken} of {total} branches taken")
    return Branches(line, total, taken) if total else None


def named_branches(naming: Naming, arms: Iterable[Arm]) -> list[Branches]:
    """A line whose arms are not side by side comes more than once, for `record_of` to unite."""
    return [_of_one_line(naming, *group) for _, group in groupby(arms, itemgetter(0))]


@lru_cache(MEMO)
def _of_one_line(naming: Naming, *arms: Arm) -> Branches:
    taken = {arm.name for arm in arms if arm.taken}
    missed = {arm.name for arm in arms} - taken
    names = (tuple(sorted(taken)), tuple(sorted(missed)))
    return Branches(arms[0].line, len(taken) + len(missed), len(taken), naming, *names)


def targeted_branches(line: int, total: int, missed: Sequence[str]) -> Branches:
    """coverage.py's. It calls every way out `exit`, and two of those cannot be told apart."""
    names = tuple(sorted(set(missed)))
    if len(names) < len(missed):
        return Branches(line, total, total - len(missed))
    return Branches(line, total, total - len(missed), Naming.MISSED_TARGET, (), names)


def record_of(rows: Sequence[Row], branches: Iterable[Branches] = ()) -> FileCoverage:
    """A line that has several rows ran if any says so."""
    numbers, ran, own_branches = zip(*rows, strict=True) if rows else ((), (), ())
    lines = set(numbers)
    return FileCoverage(
        array("I", sorted(lines)),
        array("I", sorted(lines.difference(compress(numbers, ran)))),
        unite_branches([*filter(None, own_branches), *branches]),
    )
