"""The rung that a test stands on."""

from collections.abc import Iterable, Mapping
from functools import cache

from evidence_ladder.model.laws import Level
from evidence_ladder.model.links import LevelFrom
from evidence_ladder.model.rules import Place

FOLDER_LEVELS = {
    "integration": Level.L2,
    "e2e": Level.L2,
    "chaos": Level.L3,
    "faults": Level.L3,
    "failure_injection": Level.L3,
}


def level_of(
    stated: Iterable[Level],
    path: str,
    reports: Iterable[str],
    report_levels: Mapping[str, Level | None],
    by_levels: Iterable[Level],
) -> tuple[Level, LevelFrom]:
    """The first source that says anything. Where equal ones disagree, the lower level."""
    if level := min(stated, default=None):
        return level, LevelFrom.TEST
    if level := min(filter(None, map(report_levels.get, reports)), default=None):
        return level, LevelFrom.REPORT
    if level := min(by_levels, default=None):
        return level, LevelFrom.LEVELS
    if level := min(filter(None, map(folder_level, (path, *reports))), default=None):
        return level, LevelFrom.FOLDER
    return Level.L1, LevelFrom.DEFAULT


def folder_level(path: str) -> Level | None:
    return _level_of_folder(path.rpartition("/")[0])


@cache
def _level_of_folder(folder: str) -> Level | None:
    if not Place(folder).is_inside_root:
        return None
    names = folder.lower().replace("-", "_").split("/")
    return min(filter(None, map(FOLDER_LEVELS.get, names)), default=None)
