"""A change, from its base to the working tree or the index."""

from collections.abc import Mapping
from typing import NamedTuple

from evidence_ladder.model.findings import NotChecked, Place
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Manifest


class Exclusion(NamedTuple):
    """A mark that keeps lines out of coverage."""

    lines: range  # from the mark's own, as far as it may reach
    text: str
    is_new: bool


class ConfigExclusion(NamedTuple):
    """A new pattern in a coverage tool's config that matches some of a law's code."""

    law: str
    pattern: str
    config: Place
    first_match: Place


class FileChange(NamedTuple):
    """A source file that is new, edited or renamed."""

    path: str
    old_path: str | None  # None if it is new
    # Each line whose code is new, with the lines that it is indented under, nearest first: a
    # report lists only the first line of a statement.
    lines: Mapping[int, tuple[int, ...]] = {}
    cuts: frozenset[int] = frozenset()  # lines after which code was only taken away
    exclusions: tuple[Exclusion, ...] = ()
    executable: bool = True


class Change(NamedTuple):
    base: str | None  # None before the first commit
    files: Mapping[str, FileChange]
    deleted: tuple[str, ...] = ()
    base_manifest: Manifest | None = None
    # For laws whose code may differ: what the base's `files` name in the project as it is now.
    base_code: Mapping[str, LawCode] = {}
    target_branch: str | None = None
    accept_weakening: bool = False
    not_checked: tuple[NotChecked, ...] = ()
    new_exclusion_patterns: tuple[tuple[Place, str], ...] = ()
    config_exclusions: tuple[ConfigExclusion, ...] = ()

    def edits(self, code: LawCode) -> bool:
        """Whether it adds to or takes from that code, in the files that are still there."""
        files = (self.files[path] for path in code.files if path in self.files)
        return any(code.holds(one.path, line) for one in files for line in (*one.lines, *one.cuts))
