"""A law's `files`, as found in the project."""

from collections.abc import Mapping
from typing import NamedTuple

from evidence_ladder.model.laws import FilePattern

Lines = frozenset[int] | None  # None: the whole file


class StalePattern(NamedTuple):
    pattern: FilePattern
    reason: str
    nearest: str | None = None  # an entry that may have been meant


class LawCode(NamedTuple):
    files: Mapping[str, Lines] = {}
    stale: tuple[StalePattern, ...] = ()
    inert: frozenset[str] = frozenset()  # unmeasured files that hold nothing to execute

    def holds(self, path: str, line: int) -> bool:
        lines = self.files.get(path, ())
        return lines is None or line in lines
