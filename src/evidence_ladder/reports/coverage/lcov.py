"""LCOV tracefiles, as lcov, Istanbul, c8, cargo-llvm-cov and coverage.py write them."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import groupby
from typing import Any

from evidence_ladder.model.coverage import CoverageReport, Format, Naming
from evidence_ladder.model.words import code
from evidence_ladder.reports.coverage.rows import (
    MEMO,
    Arm,
    BadValue,
    Record,
    Row,
    line_number,
    named_branches,
    record_of,
    refusing,
    was_hit,
)
from evidence_ladder.reports.text import Lines, cut_off

_END = "end_of_record"


def read_lcov(pieces: Iterable[str], name: str) -> CoverageReport:
    lines = Lines(pieces, name)
    reader = _Reader()
    with refusing(lines):
        # Rows come in long runs, and a run is taken in at once.
        for kind, entries in groupby(filter(None, map(_entry, lines)), type):
            reader.takers[kind](entries)
    if reader.is_in_record():
        raise cut_off(name, lines.number)
    return CoverageReport(name, Format.LCOV, reader.records)


class _Reader:
    def __init__(self) -> None:
        self.records: list[Record] = []
        self._path = ""
        self._rows: list[Row] = []
        self._arms: list[Arm] = []
        self.takers: dict[type, Callable[[Iterable[Any]], None]] = {
            Row: self._rows.extend,
            Arm: self._arms.extend,
            str: self._take_bounds,
        }

    def is_in_record(self) -> bool:
        return bool(self._path or self._rows or self._arms)

    def _take_bounds(self, bounds: Iterable[str]) -> None:
        for bound in bounds:
            if bound == _END and self._path:
                branches = named_branches(Naming.LCOV, self._arms)
                self.records.append((self._path, record_of(self._rows, branches)))
                self._path = ""
                self._rows.clear()
                self._arms.clear()
            elif self.is_in_record():
                raise BadValue("has a record that does not run from `SF:` to `end_of_record`")
            elif bound != _END:
                self._path = bound


@lru_cache(MEMO)
def _entry(text: str) -> Row | Arm | str | None:
    """What a line says: a row, a branch, a file's path, the end of a record, or nothing of use."""
    key, colon, value = text.strip().lstrip("\ufeff").partition(":")
    key = key.upper()
    if key == "DA":
        line, _, hits = value.partition(",")
        return Row(line_number(line), was_hit(hits.partition(",")[0]))  # a checksum may follow
    if key == "BRDA":
        line, _, rest = value.partition(",")
        branch, _, hits = rest.rpartition(",")  # its name may hold commas
        return Arm(line_number(line), branch, hits.strip() != "-" and was_hit(hits))
    if key == "SF" and value:
        return value
    if key == _END.upper():
        return _END
    if key in ("", "EOF") or key.startswith("#") or (colon and key.isalpha() and key != "SF"):
        return None
    raise BadValue(f"has the line {code(text, 40)}, which is not LCOV")
