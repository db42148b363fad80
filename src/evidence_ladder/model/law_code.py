"""A law's `files`, as found in the project."""

from collections.abc import Mapping
from typing import NamedTuple

from evidence_ladder.model.laws import FilePattern

Lines = frozenset[int] | None  # None: the whole file


class StalePattern(NamedTuple):
    pattern: FilePattern
    reason: str
    nearest: str | None = None  # an entry that may have been meant


class Followed(NamedTuple):
    """An entry that names nothing because the change renamed, moved or deleted its code."""

    pattern: FilePattern
    now: tuple[FilePattern, ...]  # what takes its place, if anything


class LawCode(NamedTuple):
    files: Mapping[str, Lines] = {}
    stale: tuple[StalePattern, ...] = ()
    inert: frozenset[str] = frozenset()  # unmeasured files that hold nothing to execute
    followed: tuple[Followed, ...] = ()  # these are not among `stale`: `files` has their new places
    is_idle: bool = False  # it has functions, and no line of any of them ran

    def holds(self, path: str, line: int) -> bool:
        lines = self.files.get(path, ())
        return lines is None or line in lines

    def lacks(self, path: str, lines: Lines) -> bool:
        """Return True if some of those lines are not in it."""
        held = self.files.get(path, frozenset())
        return held is not None and (lines is None or not lines <= held)

    def takes_in(self, files: Mapping[str, Lines]) -> bool:
        return not any(self.lacks(path, lines) for path, lines in files.items())
