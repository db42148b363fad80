"""The four coverage figures of a step."""

from collections.abc import Sequence

from evidence_ladder.model.coverage import Format, Tally
from evidence_ladder.model.cycle import Percents
from evidence_ladder.project.worktree import WorkTree
from evidence_ladder.reports.coverage import read_coverage, unite
from evidence_ladder.store.json import load


def percents(tree: WorkTree, paths: Sequence[str]) -> Percents:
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
        return Percents(_istanbul(paths[0], "s"), branches, _istanbul(paths[0], "f"), lines)
    return Percents(branches=branches, lines=lines)


def _istanbul(path: str, key: str) -> float | None:
    """No law is judged by statements or functions, so the reader of reports leaves them out."""
    files = load(path, "The coverage report", "Run the step again.").members()
    hits = [count.number() for _, file in files for _, count in file[key].members()]
    return _percent(sum(hit > 0 for hit in hits), len(hits))


def _percent(covered: int, total: int) -> float | None:
    return Tally(total, covered).percent if total else None
