"""Reading a verdict's coverage reports, and finding the records that are not of today's code."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from evidence_ladder.collect.coverage_units import corrected, without_inlined_code
from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.languages import outline
from evidence_ladder.model.coverage import Coverage, FileCoverage
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import NotChecked
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.globs import PathSet
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import read_coverage, unite
from evidence_ladder.reports.coverage.mapping import RootedTree
from evidence_ladder.rules.gaps import EVIDENCE_GAP

# Only for these is a file worth parsing. A type's or a namespace's brace opens no function.
_MAY_OPEN_A_FUNCTION = re.compile(r"\)[^){]*\{|=>|^\s*(?:\w+ )?def |^\s*(?:throws .*)?\{")
_DEF = re.compile(r"^\s*(?:async )?def ")
_OPENS_A_BLOCK = re.compile(r"[{:]\s*$")
_NO_CODE = re.compile(r"\s*(?:$|//|/?\*|#|r?\"{3}|\}[\s;,)]*$)")


def read_all_coverage(
    files: ReportFiles, manifest: Manifest, disk: WorkTree, tree: RootedTree
) -> Coverage | None:
    """Read and unite the coverage reports."""
    if not files.coverage:
        return None
    reports = [read_coverage(disk.absolute(path), path, tree) for path in files.coverage]
    homes = {
        path: os.path.join(folder, path.replace("/", "-"))
        for path, folder in files.directories.items()
    }
    coverage = unite(
        [report._replace(path=homes.get(report.path, report.path)) for report in reports], tree
    )
    coverage = without_inlined_code(coverage, tree)
    measured = PathSet(list(coverage.files))
    globs = {entry.glob for law in manifest.laws for entry in law.files if not entry.excludes}
    named = {path for glob in globs for path in measured.select(glob)}
    return corrected(_with_misfits(coverage, named, tree), tree)


def finished_coverage(
    read: Callable[[], Coverage | None],
    files: ReportFiles,
    changed: Iterable[str],
    tree: Tree,
    *,
    tests_failed: bool,
    none_ran: bool,
) -> tuple[Coverage | None, list[NotChecked]]:
    """Wait for the coverage. Raises for a report that is missing or cannot be read.

    A run in which a test failed often writes no more reports. Then the failure is what matters,
    and the verdict goes without coverage.
    """
    try:
        if files.missing:
            raise files.missing[0]
        coverage = read()
    except UnusableInput as error:
        if none_ran and not tests_failed:  # with `--affected`, which then has nothing to measure
            return None, []
        if not tests_failed:
            raise
        reason = f"coverage is not judged until the tests pass: {str(error).removesuffix('.')}"
        return None, [EVIDENCE_GAP.not_checked(reason)]
    return coverage and _with_misfits(coverage, changed, tree), []


def _with_misfits(coverage: Coverage, paths: Iterable[str], tree: Tree) -> Coverage:
    """Mark those of the files whose records are of other code. They count as unmeasured."""
    fit = _Fit(tree)
    found = {path: fit.misfit(path, coverage.files[path]) for path in coverage.files.keys() & paths}
    misfits = {path: reason for path, reason in found.items() if reason}
    return coverage._replace(misfits={**misfits, **coverage.misfits})


class _Fit:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def misfit(self, path: str, record: FileCoverage) -> str | None:
        """Return what shows that a record is not of this file, as a clause."""
        try:
            data = self._tree.read(path)
        except UnusableInput:
            return None  # a law that needs the file says so
        lines = lenient_text(data).split("\n")
        listed = record.listed_lines
        # Only coverage.py is known never to list the nothing that follows the last line break.
        if listed and listed[-1] > len(lines) - (path.endswith(".py") and data.endswith(b"\n")):
            return f"the report lists line {listed[-1]}, which is past the end of the file"
        opener = _DEF if path.endswith(".py") else _MAY_OPEN_A_FUNCTION
        gaps = list(_gaps(listed, lines, opener))
        if not gaps:
            return None
        shape = outline(path, data)
        for body in shape.functions:
            is_unlisted = any(gap.start <= body.start and body.stop <= gap.stop for gap in gaps)
            if is_unlisted and not self._is_excluded(path, data, body):
                return f"the report lists no line of the function around line {body.start}"
        return None

    def _is_excluded(self, path: str, data: bytes, body: range) -> bool:
        parts = self._excluded(path, data)
        return any(part.start < body.stop and body.start < part.stop for part in parts)

    @cached_property
    def _excluded(self) -> Callable[[str, bytes], Iterable[range]]:
        from evidence_ladder.change.exclusions import excluded_lines

        return excluded_lines(self._tree)


def _gaps(listed: Sequence[int], lines: list[str], opener: re.Pattern[str]) -> Iterator[range]:
    """Yield the runs of lines that a report omits and that may hold a function, from its head."""
    omitted = set(range(1, len(lines) + 1)).difference(listed)
    if not any(map(opener.search, {lines[line - 1] for line in omitted})):
        return  # as in most files
    for before, after in pairwise([0, *listed, len(lines) + 1]):
        if after - before == 1:
            continue
        code = [line for line in range(before + 1, after) if not _NO_CODE.match(lines[line - 1])]
        if code and _OPENS_A_BLOCK.search(lines[code[-1] - 1]):
            code.pop()  # its body starts with a line that is listed
        head = next((line for line in code if opener.search(lines[line - 1])), 0)
        if head:
            yield range(head, after)
