"""The formats of coverage that are lines of text: LCOV and Go's profiles."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, groupby
from operator import length_hint
from typing import Any, NamedTuple

from evidence_ladder.model.coverage import (
    BranchNaming,
    CoverageReport,
    FileCoverage,
    Format,
    StatementBlock,
)
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import MIB
from evidence_ladder.reports.coverage.records import (
    MEMO,
    Arm,
    BadValue,
    Function,
    LineRow,
    Record,
    amount,
    line_number,
    named_branches,
    record_of,
    unite_blocks,
    was_hit,
    was_taken,
)
from evidence_ladder.reports.stream import cut_off, refusal

LINE_LENGTH_LIMIT = 4 * MIB

_END = "end_of_record"
_UNREACHABLE = re.compile(r"[ef]{0,2}U\d")  # lcov's mark, before the number of a branch's block
_NO_LINE = ("undefined", "null", "NaN")  # of a branch that a source map lost
_FUNCTION_ENTRIES = {
    "FN": re.compile(r"(?P<line>[0-9]{1,7}),(?:\d+,)?(?P<key>.+)"),
    "FNDA": re.compile(r"(?P<calls>[^,]+),(?P<key>.+)"),
    "FNL": re.compile(r"(?P<key>\d+),(?P<line>[0-9]{1,7})(?:,|$)"),
    "FNA": re.compile(r"(?P<key>\d+),(?P<calls>[^,]+),"),
}
_BLOCK = re.compile(r"(\d+)\.(\d{1,9}),(\d+)\.(\d{1,9})\s+(\d+)\s+(\d+)\s*", re.ASCII)


class NumberedLines:
    """A text's lines. It knows how far it has been read, at no cost for each line."""

    def __init__(self, pieces: Iterable[str], name: str) -> None:
        self._pieces, self.name = pieces, name
        self._split = 0
        self._batch: Iterator[str] = iter(())
        self.at_end = False  # on the last line, which has no newline and is mostly empty

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._batches())

    @property
    def number(self) -> int:
        return self._split - length_hint(self._batch)

    def _batches(self) -> Iterator[Iterator[str]]:
        rest = ""
        for piece in self._pieces:
            lines = (rest + piece).split("\n")
            rest = lines.pop()
            if len(rest) > LINE_LENGTH_LIMIT:
                cause = f"has a line over the limit of {LINE_LENGTH_LIMIT // MIB} MiB"
                raise refusal(self.name, cause, "Have the coverage tool write it again.")
            yield self._begin(lines)
        self.at_end = True
        yield self._begin([rest])

    def _begin(self, lines: list[str]) -> Iterator[str]:
        self._split += len(lines)
        self._batch = iter(lines)
        return self._batch


@contextmanager
def _refusing(lines: NumberedLines) -> Iterator[None]:
    """Refuse the report for a bad value. One in an unfinished last line means that it was cut."""
    try:
        yield
    except BadValue as error:
        if lines.at_end:
            raise cut_off(lines.name, lines.number) from None
        raise error.refusal(lines.name, lines.number) from None


def read_lcov(pieces: Iterable[str], name: str) -> CoverageReport:
    """As lcov, Istanbul, c8, cargo-llvm-cov and coverage.py write it."""
    lines = NumberedLines(pieces, name)
    reader = _Lcov()
    with _refusing(lines):
        # Rows come in long runs, and a run is taken in at once.
        for kind, entries in groupby(filter(None, map(_entry, lines)), type):
            reader.takers[kind](entries)
    if reader.is_in_record():
        raise cut_off(name, lines.number)
    return CoverageReport(name, Format.LCOV, reader.records)


class _FunctionStart(NamedTuple):
    key: str  # its name; since lcov 2.2, its number
    line: int


class _FunctionCalls(NamedTuple):
    key: str
    was_called: bool


class _Lcov:
    def __init__(self) -> None:
        self.records: list[Record] = []
        self._path = ""
        self._rows: list[LineRow] = []
        self._arms: list[Arm] = []
        self._starts: list[_FunctionStart] = []
        self._calls: list[_FunctionCalls] = []
        self.takers: dict[type, Callable[[Iterable[Any]], None]] = {
            LineRow: self._rows.extend,
            Arm: self._arms.extend,
            _FunctionStart: self._starts.extend,
            _FunctionCalls: self._calls.extend,
            str: self._take_bounds,
        }

    def is_in_record(self) -> bool:
        return bool(self._path or self._rows or self._arms)

    def _functions(self) -> list[Function]:
        """Pair starts and counts. Where two functions share a name, they come in the same order."""
        if [start.key for start in self._starts] == [calls.key for calls in self._calls]:
            pairs = zip(self._starts, self._calls, strict=True)
            return [Function(start.line, calls.was_called) for start, calls in pairs]
        counted = {calls.key for calls in self._calls}
        called = {calls.key for calls in self._calls if calls.was_called}
        return [Function(line, key in called) for key, line in self._starts if key in counted]

    def _take_bounds(self, bounds: Iterable[str]) -> None:
        for bound in bounds:
            if bound == _END and self._path:
                branches = named_branches(BranchNaming.LCOV, self._arms)
                self.records.append(
                    (self._path, record_of(self._rows, branches, self._functions()))
                )
                self._path = ""
                self._rows.clear()
                self._arms.clear()
                self._starts.clear()
                self._calls.clear()
            elif self.is_in_record():
                raise BadValue("has a record that does not run from `SF:` to `end_of_record`")
            elif bound != _END:
                self._path = bound


@lru_cache(MEMO)
def _entry(text: str) -> LineRow | Arm | _FunctionStart | _FunctionCalls | str | None:
    """Return what a line says: a row, a branch, a function, a path, a record's end, or nothing."""
    key, colon, value = text.strip().lstrip("\ufeff").partition(":")
    key = key.upper()
    if key == "DA":
        line, _, hits = value.partition(",")
        return LineRow(line_number(line), was_hit(hits.partition(",")[0]))  # a checksum may follow
    if key == "BRDA":
        line, _, rest = value.partition(",")
        branch, _, hits = rest.rpartition(",")  # its name may hold commas
        if _UNREACHABLE.match(branch):
            return None
        return Arm(0 if line in _NO_LINE else line_number(line), branch, was_taken(hits))
    if key in _FUNCTION_ENTRIES:
        return _function_entry(key, value)
    if key == "SF" and value:
        return value
    if key == _END.upper():
        return _END
    if key in ("", "EOF") or key.startswith("#") or (colon and key.isalpha() and key != "SF"):
        return None
    raise BadValue(f"has the line {code(text, 40)}, which is not LCOV")


def _function_entry(key: str, value: str) -> _FunctionStart | _FunctionCalls | None:
    """Read what is said of a function. Tools differ here, so an odd entry is passed over."""
    found = _FUNCTION_ENTRIES[key].match(value)
    if not found:
        return None
    if key in ("FN", "FNL"):
        return _FunctionStart(found["key"], int(found["line"]))
    return _FunctionCalls(found["key"], was_taken(found["calls"]))


def read_go(pieces: Iterable[str], name: str) -> CoverageReport:
    """As `go test -coverprofile` writes it. With -coverpkg, a block is listed many times."""
    files: dict[str, set[StatementBlock]] = {}
    lines = NumberedLines(pieces, name)
    with _refusing(lines):
        for text in lines:
            path, _, place = text.lstrip("\ufeff").rpartition(":")
            if not text.strip() or path.lower() == "mode":  # again where profiles were joined
                continue
            block = _block(place) if path else None
            if block is None:
                raise BadValue(f"has the line {code(text, 60)}, which is not a Go profile's")
            blocks = files.setdefault(path, set())
            if block.statements:
                blocks.add(block)
    records = [(path, FileCoverage(blocks=unite_blocks(blocks))) for path, blocks in files.items()]
    return CoverageReport(name, Format.GO, records)


@lru_cache(MEMO)
def _block(place: str) -> StatementBlock | None:
    found = _BLOCK.fullmatch(place)
    if not found:
        return None
    first, last = sorted((line_number(found[1]), line_number(found[3])))
    statements = amount(found[5], "statement count")
    return StatementBlock(first, int(found[2]), last, int(found[4]), statements, was_hit(found[6]))
