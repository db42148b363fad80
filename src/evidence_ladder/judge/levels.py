"""The rung that a test stands on."""

from collections.abc import Collection, Mapping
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
    stated: Collection[Level],
    path: str,
    reports: Collection[str],
    report_levels: Mapping[str, Level | None],
    by_levels: Collection[Level],
) -> tuple[Level, LevelFrom]:
    """The first source that says anything. Where equal ones disagree, the lower level."""
    if stated:
        return min(stated), LevelFrom.TEST
    if by_reports := [*filter(None, map(report_levels.get, reports))]:
        return min(by_reports), LevelFrom.REPORT
    if by_levels:
        return min(by_levels), LevelFrom.LEVELS
    if by_folders := [*filter(None, map(folder_level, (path, *reports)))]:
        return min(by_folders), LevelFrom.FOLDER
    return Level.L1, LevelFrom.DEFAULT


@cache
def folder_level(path: str) -> Level | None:
    return _level_of_folder(path.rpartition("/")[0])


@cache
def _level_of_folder(folder: str) -> Level | None:
    if not Place(folder).is_inside_root:
        return None
    names = folder.lower().replace("-", "_").split("/")
    return min(filter(None, map(FOLDER_LEVELS.get, names)), default=None)
