"""When files were written, which is all that tells the age of a report that is not our own."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evidence_ladder.repo.worktree import WorkTree

SLACK_SECONDS = 2  # a copy takes a moment, and some file systems count no finer


class Outdated(NamedTuple):
    report: str
    newer: Sequence[str]  # the sources that were edited after it
    law: str | None = None  # the S0 or S1 law whose code they are, if they surely changed


def file_times(disk: WorkTree, paths: Iterable[str]) -> dict[str, float]:
    times = {}
    for path in paths:
        with contextlib.suppress(OSError, ValueError):  # a report may name a file that is not here
            times[path] = os.stat(disk.absolute(path)).st_mtime
    return times
