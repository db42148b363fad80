"""LCOV tracefiles, as lcov, Istanbul, c8, cargo-llvm-cov and coverage.py write them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from evidence_ladder.model.coverage import CoverageReport, FileCoverage, Format, Naming
from evidence_ladder.model.words import code
from evidence_ladder.reports.coverage.rows import (
    MEMO,
    BadValue,
    Record,
    Row,
    line_number,
    named_branches,
    record_of,
    was_hit,
)
from evidence_ladder.reports.text import cut_off, lines_of

_END = "end_of_record"


class _Arm(NamedTuple):
    line: int
    branch: tuple[str, bool]  # its name, and whether it was taken


def read_lcov(pieces: Iterable[str], name: str) -> CoverageReport:
    records: list[Record] = []
    path: str | None = None
    rows: list[Row] = []
    arms: dict[int, list[tuple[str, bool]]] = {}
    texts = enumerate(lines_of(pieces, name), 1)
    at = 0
    try:
        for at, text in texts:  # noqa: B007
            entry = _entry(text)
            if type(entry) is Row:
                rows.append(entry)
            elif type(entry) is _Arm:
                arms.setdefault(entry.line, []).append(entry.branch)
            elif entry is _END and path is not None:
                records.append((path, _record(rows, arms)))
                path, rows, arms = None, [], {}
            elif type(entry) is str and (path is not None or rows or arms):
                raise BadValue("has a record that does not run from `SF:` to `end_of_record`")
            elif type(entry) is str and entry is not _END:
                path = entry
    except BadValue as fault:
        is_last = next(texts, None) is None
        raise (cut_off(name, at) if is_last and path else fault.refusal(name, at)) from None
    if path is not None or rows or arms:
        raise cut_off(name, at)
    return CoverageReport(name, Format.LCOV, records)


def _record(rows: list[Row], arms: dict[int, list[tuple[str, bool]]]) -> FileCoverage:
    branches = [named_branches(line, Naming.LCOV, tuple(named)) for line, named in arms.items()]
    return record_of(rows, branches)


@lru_cache(MEMO)
def _entry(text: str) -> Row | _Arm | str | None:
    """What a line says: a row, a branch, a file's path, the end of a record, or nothing of use."""
    key, colon, value = text.strip().lstrip("\ufeff").partition(":")
    key = key.upper()
    if key == "DA":
        line, _, hits = value.partition(",")
        return Row(line_number(line), was_hit(hits.partition(",")[0]))  # a checksum may follow
    if key == "BRDA":
        line, _, rest = value.partition(",")
        branch, _, hits = rest.rpartition(",")  # its name may hold commas
        return _Arm(line_number(line), (branch, hits.strip() != "-" and was_hit(hits)))
    if key == "SF" and value:
        return value
    if key == _END.upper():
        return _END
    if key in ("", "EOF") or key.startswith("#") or (colon and key.isalpha() and key != "SF"):
        return None
    raise BadValue(f"has the line {code(text, 40)}, which is not LCOV")
