"""A file's coverage record: made from a report's rows, and united with others in any order."""

import math
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, compress, groupby
from operator import itemgetter
from typing import NamedTuple

from evidence_ladder.model.coverage import Branches, BranchNaming, FileCoverage, StatementBlock
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code
from evidence_ladder.reports.stream import refusal

LINE_LIMIT = 10_000_000
MEMO = 1 << 15  # rows repeat from file to file, so this many are remembered
_UNDERFLOW = 2**63  # a count below zero, in a counter that has no sign

Record = tuple[str, FileCoverage]


class BadValue(Exception):
    """A reader turns this into a refusal, since it knows the file and the line."""

    def refusal(self, name: str, line: int | None) -> UnusableInput:
        return refusal(name, str(self), "Have the coverage tool write it again.", line)


class LineRow(NamedTuple):
    line: int
    ran: bool
    branches: Branches | None = None


class Arm(NamedTuple):
    """One branch that its report names."""

    line: int
    name: str
    taken: bool


class Function(NamedTuple):
    line: int  # on which it starts
    was_called: bool


def number(value: object, what: str) -> float:
    """Read a number, also as `1.0E9`, which some tools write for a large count."""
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


def was_taken(value: object) -> bool:
    """Return True if a branch or a function ran. An odd count, such as `NaN`, means no."""
    try:
        return 0 < number(value, "branch count") < _UNDERFLOW
    except BadValue:
        return False


def branch_total(value: object, if_odd: int) -> int:
    """Say how many branches a report counts; `if_odd` for `NaN` or a number below zero."""
    try:
        is_odd = number(value, "branch count") < 0
    except BadValue:
        is_odd = True
    return if_odd if is_odd else amount(value, "branch count")


def counted_branches(line: int, total: int, taken: int) -> Branches | None:
    if taken > total:
        raise BadValue(f"has {taken} of {total} branches taken")
    return Branches(line, total, taken) if total else None


def named_branches(naming: BranchNaming, arms: Iterable[Arm]) -> list[Branches]:
    """Group arms by line. A line whose arms stand apart comes twice; `record_of` unites it."""
    return [_named_on_one_line(naming, *group) for _, group in groupby(arms, itemgetter(0))]


@lru_cache(MEMO)
def _named_on_one_line(naming: BranchNaming, *arms: Arm) -> Branches:
    taken = {arm.name for arm in arms if arm.taken}
    missed = {arm.name for arm in arms} - taken
    names = (tuple(sorted(taken)), tuple(sorted(missed)))
    return Branches(arms[0].line, len(taken) + len(missed), len(taken), naming, *names)


def targeted_branches(line: int, total: int, missed: Sequence[str]) -> Branches:
    """Describe a line's branches as coverage.py does: by where the missed ones lead."""
    names = tuple(sorted(set(missed)))
    if len(names) < len(missed):
        return Branches(line, total, total - len(missed))
    return Branches(line, total, total - len(missed), BranchNaming.MISSED_TARGET, (), names)


def record_of(
    rows: Sequence[LineRow], branches: Iterable[Branches] = (), functions: Sequence[Function] = ()
) -> FileCoverage:
    """Make a file's record. A line that has several rows ran if any says so."""
    numbers, ran, own_branches = zip(*rows, strict=True) if rows else ((), (), ())
    lines = set(numbers)
    return FileCoverage(
        array("I", sorted(lines)),
        array("I", sorted(lines.difference(compress(numbers, ran)))),
        unite_branches([*filter(None, own_branches), *branches]),
        (),
        *_called_and_uncalled(functions),
    )


def _called_and_uncalled(functions: Sequence[Function]) -> tuple[Sequence[int], Sequence[int]]:
    """A line counts as called if any function on it was: a generic has one for each type."""
    if not functions:
        return (), ()
    called = {function.line for function in functions if function.was_called}
    uncalled = {function.line for function in functions} - called
    return array("I", sorted(called)), array("I", sorted(uncalled))


def unite_records(records: Sequence[FileCoverage]) -> FileCoverage:
    if len(records) == 1:
        return records[0]
    blocks = FileCoverage(blocks=unite_blocks(chain(*(record.blocks for record in records))))
    if blocks.blocks and not any(record.lines for record in records):
        return blocks
    # A Go profile beside a report of lines has only lines in common with it.
    lines = {*blocks.run_lines, *blocks.missed_lines}
    ran = set(blocks.run_lines).difference(blocks.partial_lines)
    functions = []
    for record in records:
        functions += [Function(line, True) for line in record.called]
        functions += [Function(line, False) for line in record.uncalled]
        lines.update(record.lines)
        ran.update(set(record.lines).difference(record.missed))
    return FileCoverage(
        array("I", sorted(lines)),
        array("I", sorted(lines - ran)),
        unite_branches([line for record in records for line in record.branches]),
        (),
        *_called_and_uncalled(functions),
    )


def unite_blocks(blocks: Iterable[StatementBlock]) -> tuple[StatementBlock, ...]:
    """Of the blocks at one place, one that ran sorts last, and so is the one that stays."""
    return tuple({block[:-1]: block for block in sorted(blocks)}.values())


def unite_branches(branches: Sequence[Branches]) -> tuple[Branches, ...]:
    ordered = sorted(branches)
    if len({line.line for line in ordered}) == len(ordered):
        return tuple(ordered)
    return tuple(
        _united_on_one_line(set(group)) for _, group in groupby(ordered, lambda line: line.line)
    )


def _united_on_one_line(accounts: set[Branches]) -> Branches:
    """By identity within each naming; then the best of those, which is a lower bound."""
    if len(accounts) == 1:
        return accounts.pop()
    alike: dict[tuple[BranchNaming, int], list[Branches]] = {}
    for account in accounts:
        # The missed alone identify the taken only among the same branches.
        total = account.total if account.naming is BranchNaming.MISSED_TARGET else 0
        alike.setdefault((account.naming, total), []).append(account)
    united = [_by_identity(group) for group in alike.values()]
    return united[0] if len(united) == 1 else _best(united)


def _by_identity(accounts: list[Branches]) -> Branches:
    line, total, _, naming, _, _ = accounts[0]
    if naming is BranchNaming.NONE:
        return _best(accounts)
    taken = {name for account in accounts for name in account.taken_names}
    missed = {name for account in accounts for name in account.missed_names} - taken
    if naming is BranchNaming.MISSED_TARGET:
        if len(missed) > total:  # the reports are of different code
            return _best(accounts)
        missed.intersection_update(*(account.missed_names for account in accounts))
    else:
        total = len(taken) + len(missed)
    names = (tuple(sorted(taken)), tuple(sorted(missed)))
    return Branches(line, total, total - len(missed), naming, *names)


def _best(accounts: list[Branches]) -> Branches:
    total = max(account.total for account in accounts)
    return Branches(accounts[0].line, total, max(account.taken for account in accounts))
