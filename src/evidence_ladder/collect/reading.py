"""Reading the reports on two cores.

The second core reads about half of the test reports, and then the coverage while the first links
the tests.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from evidence_ladder.collect.coverage import read_all_coverage
from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.collect.tests import usable_reports
from evidence_ladder.model.coverage import Coverage
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.results import JUnitReport
from evidence_ladder.repo.files import MIB
from evidence_ladder.repo.parallel import in_background_in_turn
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage.mapping import RootedTree
from evidence_ladder.reports.junit import new_result, read_junit

_WORTH_A_CORE = 2 * MIB
_Packed = tuple[JUnitReport, list[tuple[object, ...]]]


class Reading(NamedTuple):
    """Each waits for its reports, and raises if one is unusable. Call them in this order."""

    tests: Callable[[], list[JUnitReport]]
    coverage: Callable[[], Coverage | None]


@contextmanager
def reading_reports(
    files: ReportFiles, manifest: Manifest, disk: WorkTree, tree: RootedTree
) -> Iterator[Reading]:
    paths = list(files.junit)
    of_tests, of_coverage = _size(disk, paths), _size(disk, files.coverage)
    is_large = of_tests + of_coverage > _WORTH_A_CORE
    own_percent = 55 if of_coverage > of_tests else 50  # else the coverage would be waited for
    middle = math.ceil(len(paths) * own_percent / 100) if is_large else len(paths)
    with in_background_in_turn(
        partial(_read_packed, disk, paths[middle:]),
        partial(read_all_coverage, files, manifest, disk, tree),
        worth_it=is_large,
    ) as (second_half, coverage):

        def tests() -> list[JUnitReport]:
            reports = [read_junit(disk.absolute(path), path) for path in paths[:middle]]
            for report, rows in second_half():
                reports.append(report._replace(results=list(map(new_result, rows))))
            return usable_reports(reports, files)

        yield Reading(tests, coverage)


def _read_packed(disk: WorkTree, paths: Sequence[str]) -> list[_Packed]:
    """Read reports, with their results as plain tuples, which pickle several times as fast."""
    packed: list[_Packed] = []
    for path in paths:
        report = read_junit(disk.absolute(path), path)
        packed.append((report._replace(results=()), [case[:] for case in report.results]))
    return packed


def _size(disk: WorkTree, paths: Sequence[str]) -> int:
    return sum(os.path.getsize(disk.absolute(path)) for path in paths if disk.has(path))
