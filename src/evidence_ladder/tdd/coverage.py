"""The four coverage figures of a step."""

from collections.abc import Sequence

from evidence_ladder.model.coverage import Format, Tally
from evidence_ladder.model.cycle import Percents
from evidence_ladder.project.worktree import WorkTree
from evidence_ladder.reports.coverage import read_coverage, unite
from evidence_ladder.store.json import Field, load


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
        document = load(paths[0], "The coverage report", "Run the step again.")
        return Percents(_istanbul(document, "s"), branches, _istanbul(document, "f"), lines)
    return Percents(branches=branches, lines=lines)


def _istanbul(document: Field, key: str) -> float | None:
    """No law is judged by statements or functions, so the reader of reports leaves them out."""
    hits = [count.number() for _, file in document.members() for _, count in file[key].members()]
    return _percent(sum(hit > 0 for hit in hits), len(hits))


def _percent(covered: int, total: int) -> float | None:
    return Tally(total, covered).percent if total else None
