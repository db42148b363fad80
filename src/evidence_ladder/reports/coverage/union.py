"""The union of several records of one file. It is the same in any order."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, groupby

from evidence_ladder.model.coverage import Block, Branches, FileCoverage, Naming


def unite_records(records: Sequence[FileCoverage]) -> FileCoverage:
    if len(records) == 1:
        return records[0]
    blocks = FileCoverage(blocks=unite_blocks(chain(*(record.blocks for record in records))))
    if blocks.blocks and not any(record.lines for record in records):
        return blocks
    # A Go profile beside a report of lines has only lines in common with it.
    lines = {*blocks.run_lines, *blocks.missed_lines}
    ran = set(blocks.run_lines).difference(blocks.partial_lines)
    for record in records:
        lines.update(record.lines)
        ran.update(set(record.lines).difference(record.missed))
    return FileCoverage(
        array("I", sorted(lines)),
        array("I", sorted(lines - ran)),
        unite_branches([line for record in records for line in record.branches]),
    )


def unite_blocks(blocks: Iterable[Block]) -> tuple[Block, ...]:
    """Of the blocks at one place, one that ran sorts last, and so is the one that stays."""
    return tuple({block[:-1]: block for block in sorted(blocks)}.values())


def unite_branches(branches: Sequence[Branches]) -> tuple[Branches, ...]:
    ordered = sorted(branches)
    if len({line.line for line in ordered}) == len(ordered):
        return tuple(ordered)
    return tuple(_of_one_line(set(group)) for _, group in groupby(ordered, lambda line: line.line))


def _of_one_line(accounts: set[Branches]) -> Branches:
    """By identity within each naming; then the best of those, which is a lower bound."""
    if len(accounts) == 1:
        return accounts.pop()
    alike: dict[tuple[Naming, int], list[Branches]] = {}
    for account in accounts:
        # The missed alone identify the taken only among the same branches.
        total = account.total if account.naming is Naming.MISSED_TARGET else 0
        alike.setdefault((account.naming, total), []).append(account)
    united = [_by_identity(group) for group in alike.values()]
    return united[0] if len(united) == 1 else _best(united)


def _by_identity(accounts: list[Branches]) -> Branches:
    line, total, _, naming, _, _ = accounts[0]
    if naming is Naming.NONE:
        return _best(accounts)
    taken = {name for account in accounts for name in account.taken_names}
    missed = {name for account in accounts for name in account.missed_names} - taken
    if naming is Naming.MISSED_TARGET:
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
