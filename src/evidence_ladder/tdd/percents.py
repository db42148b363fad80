"""The coverage that a step shows, in the terms of the tool that measured it."""

from collections.abc import Mapping, Sequence
from typing import Any

from evidence_ladder.model.coverage import Format, Tally
from evidence_ladder.model.cycle import (
    Percents,
)
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import read_coverage, unite
from evidence_ladder.runners.measure import read_report


def coverage_percents(tree: WorkTree, paths: Sequence[str]) -> Percents:
    reports = [read_coverage(path, tree.relative(path), tree) for path in paths]
    total = unite(reports, tree).total
    lines = _percent(total.lines_covered, total.lines)
    branches = _percent(total.branches_covered, total.branches)
    formats = {report.format for report in reports}
    if formats == {Format.GO}:  # what it counts in place of lines
        return Percents(statements=lines)
    if formats == {Format.COVERAGE_JSON}:  # to coverage.py the two are one
        return Percents(lines, branches, None, lines)
    if formats == {Format.ISTANBUL} and len(paths) == 1:
        document = read_report(paths[0]) or {}
        return Percents(_istanbul(document, "s"), branches, _istanbul(document, "f"), lines)
    return Percents(branches=branches, lines=lines)


def _istanbul(document: Mapping[str, Any], key: str) -> float | None:
    """No law is judged by statements or functions, so the reader of reports leaves them out."""
    hits = [hit for file in document.values() for hit in file.get("data", file)[key].values()]
    return _percent(sum(hit > 0 for hit in hits), len(hits))


def _percent(covered: int, total: int) -> float | None:
    return Tally(total, covered).percent if total else None
