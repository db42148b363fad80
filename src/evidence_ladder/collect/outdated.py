"""Telling when the code was edited after its reports were written."""

import contextlib
import os
from collections.abc import Iterable

from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.languages.kinds import is_source
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.facts import Facts, Outdated

_SLACK_SECONDS = 2  # a copy takes a moment, and some file systems count no finer


def outdated_report(facts: Facts, files: ReportFiles, disk: WorkTree) -> Outdated | None:
    """By the files' times, which a copy can change. So it is a warning, and no verdict."""
    paths = {path for code in facts.code.values() for path in code.files}
    paths.update(t.place.file for tests in facts.links.by_law.values() for t in tests if t.place)
    paths.update(filter(is_source, facts.change.files) if facts.change else ())
    reports, sources = _times([*files.junit, *files.coverage], disk), _times(paths, disk)
    oldest = min(reports, key=reports.__getitem__)
    written = reports[oldest] + _SLACK_SECONDS
    newer = sorted(path for path, time in sources.items() if time > written)
    # Where everything is newer, this is a fresh checkout, with reports from an earlier job.
    older = (*sources.values(), *_times([facts.manifest.path], disk).values())
    return Outdated(oldest, newer) if newer and min(older) <= written else None


def _times(paths: Iterable[str], disk: WorkTree) -> dict[str, float]:
    times = {}
    for path in paths:
        with contextlib.suppress(OSError, ValueError):  # a report may name a file that is not here
            times[path] = os.stat(disk.absolute(path)).st_mtime
    return times
