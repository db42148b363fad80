"""The JSON formats of coverage: Istanbul's, coverage.py's and SimpleCov's.

The text is held once, as bytes. msgspec finds each file's entry in it, and decodes one at a time.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec import DecodeError, Raw, Struct, ValidationError
from msgspec.json import decode

from evidence_ladder.model.coverage import (
    Branches,
    BranchNaming,
    CoverageReport,
    FileCoverage,
    Format,
)
from evidence_ladder.model.words import code
from evidence_ladder.reports.coverage.records import (
    Arm,
    BadValue,
    Function,
    LineRow,
    Record,
    line_number,
    named_branches,
    record_of,
    targeted_branches,
    was_hit,
    was_taken,
)
from evidence_ladder.reports.formats import OtherFormat, not_coverage
from evidence_ladder.reports.stream import cut_off, refusal

_Object = Mapping[str, Raw]
_Entry = TypeVar("_Entry")
_RUBY_METHOD_PLACE = re.compile(r", ([0-9]{1,7}), \d+, \d+, \d+\]$")
_TEST_RESULTS = "Have the runner write JUnit XML for the tests, and LCOV or Cobertura for coverage."
# By a key at the top.
_OTHER_FORMATS = {
    "total": OtherFormat("a summary with no lines; Istanbul's `json` reporter has them"),
    "testResults": OtherFormat("the JSON of Jest's or Vitest's results", _TEST_RESULTS),
    "reportFormat": OtherFormat("a CTRF test report", _TEST_RESULTS),
    "stats": OtherFormat("the JSON of Mocha's or Playwright's results", _TEST_RESULTS),
    "gcovr/format_version": OtherFormat("gcovr's JSON", "Convert it: `gcovr -a FILE --cobertura`."),
    "data": OtherFormat("llvm-cov's JSON", "Export with `-format=lcov`, or `--lcov` for Cargo."),
    "result": OtherFormat(
        "V8's raw coverage or SimpleCov's summary",
        "Run `c8 report --reporter=lcov`; for SimpleCov, name `.resultset.json`.",
    ),
}


def read_json(pieces: Iterable[str], name: str) -> CoverageReport:
    text = bytearray()
    try:
        for piece in pieces:
            text += piece.encode()
        return _report(decode(text, type=dict[str, Raw]), name)
    except DecodeError as error:
        if "truncated" in str(error):
            raise cut_off(name) from None
        raise BadValue(f"is not valid JSON: {error}").refusal(name, None) from None
    except RecursionError:
        raise not_coverage(name, OtherFormat("JSON that is nested too deep")) from None
    except MemoryError:
        text.clear()
        cause = "is too large for the memory that is free"
        raise refusal(name, cause, "Have the tool write LCOV or Cobertura instead.") from None


def _report(top: _Object, name: str) -> CoverageReport:
    if _members(top.get("meta")) and "files" in top:
        records = list(_records(_members(top["files"]), _PythonFile, _python_file, name))
        return CoverageReport(name, Format.COVERAGE_JSON, records)
    if runs := _simplecov_runs(top):
        records = []
        for files in runs:
            records += _records(files, _RubyEntry, _ruby_file, name)
        return CoverageReport(name, Format.SIMPLECOV, records)
    files = _members(top["coverageMap"]) if "coverageMap" in top else top  # from `jest --json`
    if not files or any(map(_is_istanbul_entry, files.values())):
        records = list(_records(files, _IstanbulFile, _istanbul_file, name))
        return CoverageReport(name, Format.ISTANBUL, records)
    raise not_coverage(name, _other_format(top))


def _is_istanbul_entry(entry: Raw) -> bool:
    return not _members(entry).keys().isdisjoint({"statementMap", "data"})


def _other_format(top: _Object) -> OtherFormat:
    if all(key.endswith(".dll") for key in top):
        return OtherFormat("Coverlet's JSON", "Set its format to `cobertura`.")
    for key, other in _OTHER_FORMATS.items():
        if key in top:
            return other
    return OtherFormat("JSON of another kind")


def _members(value: Raw | None) -> _Object:
    """Return an object's members, not yet decoded; nothing for any other value."""
    try:
        return decode(value, type=dict[str, Raw]) if value else {}
    except ValidationError:
        return {}


def _records(
    files: _Object, shape: Any, read: Callable[[_Entry], FileCoverage], name: str
) -> Iterator[Record]:
    for path, entry in files.items():
        try:
            yield path, read(decode(entry, type=shape))
        except BadValue as error:
            raise BadValue(f"{error}, under {code(path)}").refusal(name, None) from None
        except (ValidationError, LookupError) as error:
            cause = f"has an entry for {code(path)} that is incomplete or of the wrong shape"
            raise BadValue(f"{cause}: {code(error)}").refusal(name, None) from None


class _Position(Struct):
    line: Any = None
    column: Any = None


class _Range(Struct):
    start: _Position
    end: _Position | None = None


class _IstanbulBranch(Struct):
    type: Any = None
    line: Any = None
    loc: _Range | None = None


class _IstanbulFunction(Struct):
    decl: _Range | None = None
    loc: _Range | None = None


class _IstanbulFile(Struct, rename="camel"):
    statement_map: dict[str, _Range] | None = None
    s: dict[str, Any] = {}
    branch_map: dict[str, _IstanbulBranch] = {}
    b: dict[str, list[Any]] = {}
    fn_map: dict[str, _IstanbulFunction] = {}
    f: dict[str, Any] = {}
    data: "_IstanbulFile | None" = None  # some versions of Jest serialise the wrapper too


def _istanbul_file(entry: _IstanbulFile) -> FileCoverage:
    entry = entry.data or entry
    if entry.statement_map is None:
        raise LookupError("statementMap")
    rows = [
        LineRow(line_number(place.start.line), was_hit(entry.s[key]))
        for key, place in entry.statement_map.items()
    ]
    arms: list[Arm] = []
    names: set[str] = set()
    for key, branch in entry.branch_map.items():
        place = branch.loc or _Range(_Position())
        line, end = line_number(branch.line or place.start.line or 0), place.end or _Position()
        # The keys are numbered afresh in each run, so a branch is known by its place.
        name = f"{line} {branch.type} {(place.start.column, end.line, end.column)}"
        name = f"{name} {key}" if name in names else name
        names.add(name)
        arms += [Arm(line, f"{name} {n}", was_taken(hits)) for n, hits in enumerate(entry.b[key])]
    return record_of(rows, named_branches(BranchNaming.ISTANBUL, arms), _istanbul_functions(entry))


def _istanbul_functions(entry: _IstanbulFile) -> list[Function]:
    functions = []
    for key, function in entry.fn_map.items():
        place = function.decl or function.loc
        if place and place.start.line and key in entry.f:
            functions.append(Function(line_number(place.start.line), was_taken(entry.f[key])))
    return functions


class _PythonSummary(Struct):
    covered_lines: int | None = None
    missing_branches: int = 0


class _PythonFile(Struct):
    executed_lines: list[Any]
    missing_lines: list[Any]
    excluded_lines: frozenset[int] = frozenset()
    executed_branches: list[tuple[int, int]] = []
    missing_branches: list[tuple[int, int]] = []
    summary: _PythonSummary | None = None


def _python_file(entry: _PythonFile) -> FileCoverage:
    summary = entry.summary or _PythonSummary()
    # coverage.py lists an excluded line as executed if it ran, but does not count it.
    executed = [
        at for at in map(line_number, entry.executed_lines) if at not in entry.excluded_lines
    ]
    # Older versions do the same with docstrings, and show it only by a smaller count.
    counted = len(executed) if summary.covered_lines is None else summary.covered_lines
    rows = [LineRow(at, True) for at in executed[max(len(executed) - counted, 0) :]]
    rows += [LineRow(line_number(at), False) for at in entry.missing_lines]
    if summary.missing_branches and not entry.missing_branches:
        raise BadValue("counts missed branches but lists none: it needs coverage.py 6.5 or later")
    return record_of(rows, _python_branches(entry))


def _python_branches(entry: _PythonFile) -> list[Branches]:
    missed: dict[int, list[str]] = {}
    for origin, target in entry.missing_branches:  # named as in its Cobertura, so that they unite
        missed.setdefault(origin, []).append("exit" if target < 0 else str(target))
    totals: dict[int, int] = {}
    for origin, _ in (*entry.executed_branches, *entry.missing_branches):
        totals[line_number(origin)] = totals.get(origin, 0) + 1
    return [targeted_branches(at, total, missed.get(at, [])) for at, total in totals.items()]


class _RubyBranch(Struct):
    """As SimpleCov's JSON formatter writes one."""

    type: str
    start_line: int
    end_line: int
    coverage: Any


class _RubyFile(Struct):
    lines: list[Any]
    # In `.resultset.json`: "[:if, 0, 3, 4, 3, 40]" to its arms, each such a key with its count.
    branches: dict[str, dict[str, Any]] | list[_RubyBranch] | None = None
    methods: Any = None  # in `.resultset.json`: "[Stock, :left, 3, 2, 3, 20]" to its count


_RubyEntry = _RubyFile | list[Any]  # only the lines, before SimpleCov 0.18


def _simplecov_runs(top: _Object) -> list[_Object]:
    """Return the files of each run in `.resultset.json`, or of the JSON formatter's one."""
    if "coverage" in top and "simplecov_version" in _members(top.get("meta")):
        return [_members(top["coverage"])]
    runs = []
    for run in map(_members, top.values()):
        if "coverage" not in run:
            return []
        runs.append(_members(run["coverage"]))
    return runs


def _ruby_file(entry: _RubyFile | list[Any]) -> FileCoverage:
    file = _RubyFile(entry) if isinstance(entry, list) else entry
    counts = enumerate(file.lines, 1)
    rows = [LineRow(at, was_hit(hits)) for at, hits in counts if hits not in (None, "ignored")]
    if isinstance(file.branches, list):
        arms = [
            Arm(line_number(arm.start_line), f"{arm.type} {n}", was_taken(arm.coverage))
            for n, arm in enumerate(file.branches)
            if arm.coverage != "ignored"
        ]
    else:
        arms = [
            Arm(line_number(condition.split(",")[2]), name, was_taken(hits))
            for condition, counts_by_arm in (file.branches or {}).items()
            for name, hits in counts_by_arm.items()
        ]
    return record_of(rows, named_branches(BranchNaming.SIMPLECOV, arms), _ruby_methods(file))


def _ruby_methods(file: _RubyFile) -> list[Function]:
    functions = []
    if isinstance(file.methods, dict):
        for method, calls in file.methods.items():
            if place := _RUBY_METHOD_PLACE.search(method):
                functions.append(Function(int(place[1]), was_taken(calls)))
    return functions
