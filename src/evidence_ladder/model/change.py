"""A change, from its base to the working tree or the index."""

from collections.abc import Mapping
from typing import NamedTuple

from evidence_ladder.model.findings import NotChecked, Place
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import FilePattern, Manifest, Selector
from evidence_ladder.model.tree import Tree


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
    """A source file that is new, renamed, or differs in more than its line endings."""

    path: str
    old_path: str | None  # None if it is new
    # Each line whose code is new, with the lines at which the code around it starts, nearest
    # first: a report may list only the first line of a statement.
    lines: Mapping[int, tuple[int, ...]] = {}
    cuts: frozenset[int] = frozenset()  # lines at which code was only taken away or renamed
    exclusions: tuple[Exclusion, ...] = ()
    executable: bool = True
    same_code: bool = False  # only its layout or its comments differ
    unread: str | None = None  # why it was compared by lines, and not by syntax


class Move(NamedTuple):
    """A definition that was renamed, moved to another file, or both."""

    old_path: str
    old_name: str
    path: str
    name: str


class Escape(NamedTuple):
    """Code of a law that now stands where the law's `files` do not reach."""

    law: str
    entry: FilePattern  # what `files` would have to gain
    place: Place


class Change(NamedTuple):
    base: str | None  # None before the first commit
    base_tree: Tree
    files: Mapping[str, FileChange]
    deleted: tuple[str, ...] = ()
    moves: tuple[Move, ...] = ()
    has_code: bool = False  # more than layout and comments
    has_tests: bool = False  # or their data
    test_config: tuple[str, ...] = ()  # the changed files that decide what runs, and on what
    base_manifest: Manifest | None = None
    # For laws whose code may differ: what the base's `files` name in the project as it is now.
    base_code: Mapping[str, LawCode] = {}
    edited_laws: frozenset[str] = frozenset()  # those whose code was edited or deleted
    escapes: tuple[Escape, ...] = ()
    # For the base's selectors whose tests were renamed or moved: what would name them now.
    followed_selectors: Mapping[Selector, tuple[str, ...]] = {}
    target_branch: str | None = None
    accept_weakening: bool = False
    not_checked: tuple[NotChecked, ...] = ()
    new_exclusion_patterns: tuple[tuple[Place, str], ...] = ()
    config_exclusions: tuple[ConfigExclusion, ...] = ()

    @property
    def has_test_config(self) -> bool:
        return bool(self.test_config)

    @property
    def renamed(self) -> dict[str, str]:
        """The new path of each file that was renamed, by its old one."""
        pairs = ((one.old_path, path) for path, one in self.files.items())
        return {old: path for old, path in pairs if old and old != path}

    def edits(self, code: LawCode) -> bool:
        """Whether it adds to or takes from that code, in the files that are still there."""
        files = (self.files[path] for path in code.files if path in self.files)
        return any(code.holds(one.path, line) for one in files for line in (*one.lines, *one.cuts))
