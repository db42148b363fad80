"""Corrections to coverage records, so that they count the project's own code and all of it."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence

from evidence_ladder.languages import language_of, outline
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.model.coverage import Coverage, FileCoverage
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.testcode import read_tests

_INLINES_OTHER_FILES = (".kt", ".kts")
_MAY_DEFINE_A_FUNCTION = re.compile(r"=>|->|[{|]|\b(?:def|fn|fun|function|lambda)\b")
_DEFINED_IN_ONE_LINE = re.compile(
    r"\s*(?:async )?def .*\)(?: -> [^:]+)?: *+(?!raise|pass|\.\.\.|#)\S"
)
# Compilers turn these into functions that no one wrote: `export { a } from "./a"`.
_IMPORT_OR_EXPORT = re.compile(r"\s*(?:import\b|export\s*(?:type\s*)?[{*]|(?:export\s+)?enum\b)")


def corrected(coverage: Coverage, tree: Tree) -> Coverage:
    """Correct each record by what its source says."""
    records = {}
    for path, record in coverage.files.items():
        better = _with_uncalled_functions(path, record, tree)
        better = _without_test_blocks(path, better, tree)
        if better is not record:
            records[path] = better
    return _with_records(coverage, records)


def without_inlined_code(coverage: Coverage, tree: Tree) -> Coverage:
    """Kotlin numbers the lines that it inlines from other files after the file's own last line."""
    records = {}
    for path, record in coverage.files.items():
        if path.endswith(_INLINES_OTHER_FILES) and record.lines:
            last = len(lenient_text(tree.read(path)).removesuffix("\n").split("\n"))
            records[path] = record.without(range(last + 1, record.lines[-1] + 1))
    return _with_records(coverage, records)


def without_reported_tests(coverage: Coverage, test_files: Iterable[str], tree: Tree) -> Coverage:
    """Take out the tests that were run from files of code, in any language."""
    records = {}
    for path in coverage.files.keys() & test_files:
        if kind_of(path) is Kind.CODE:
            data = tree.read(path)
            spans = [test.span for test in read_tests(path, data).tests]
            lines = set[int]().union(*spans, *outline(path, data).test_lines)
            records[path] = coverage.files[path].without(lines)
    return _with_records(coverage, records)


def _with_records(coverage: Coverage, records: Mapping[str, FileCoverage]) -> Coverage:
    total = coverage.total
    for path, record in records.items():
        total = total.minus(coverage.files[path].tally()).plus(record.tally())
    return coverage._replace(files={**coverage.files, **records}, total=total)


def _without_test_blocks(path: str, record: FileCoverage, tree: Tree) -> FileCoverage:
    """Take out what is only built for tests, such as Rust's `#[cfg(test)]`."""
    language = language_of(path)
    if not (language and language.has_inline_tests):
        return record
    if language.is_left_out(path, tree):
        return FileCoverage()
    data = tree.read(path)
    if b"test" not in data:
        return record
    return record.without(set[int]().union(*outline(path, data).test_lines))


def _with_uncalled_functions(path: str, record: FileCoverage, tree: Tree) -> FileCoverage:
    """Count as missed a line that only ran to define a function: `const half = (n) => n / 2`."""
    if path.endswith(".py"):
        return _with_functions_that_never_return(path, record, tree)
    if not record.uncalled:
        return record
    source = lenient_text(tree.read(path)).split("\n")
    hidden = []
    for line in set(record.uncalled).intersection(record.lines).difference(record.missed):
        text = source[line - 1] if 0 < line <= len(source) else ""
        if not _MAY_DEFINE_A_FUNCTION.search(text) or _IMPORT_OR_EXPORT.match(text):
            continue
        if text.rstrip().endswith(";") or not _has_missed_body(line, record):
            hidden.append(line)
    return record._replace(missed=sorted([*record.missed, *hidden]))


def _with_functions_that_never_return(path: str, record: FileCoverage, tree: Tree) -> FileCoverage:
    """coverage.py shows that a function of one line was never called only as a branch not taken."""
    lines = [
        branches.line
        for branches in record.branches
        if branches.taken
        and any(name == "exit" or "return from" in name for name in branches.missed_names)
    ]
    source = lenient_text(tree.read(path)).split("\n") if lines else []
    hidden = [
        n for n in lines if 0 < n <= len(source) and _DEFINED_IN_ONE_LINE.match(source[n - 1])
    ]
    return record._replace(missed=sorted({*record.missed, *hidden})) if hidden else record


def _has_missed_body(start: int, record: FileCoverage) -> bool:
    """Return True if the next measured line was missed, and no other function starts before it."""
    following = _first_after(start, record.lines)
    if following == math.inf or following != _first_after(start, record.missed):
        return False
    return following <= min(
        _first_after(start, record.called), _first_after(start, record.uncalled)
    )


def _first_after(line: int, lines: Sequence[int]) -> float:
    index = bisect_right(lines, line)
    return lines[index] if index < len(lines) else math.inf
