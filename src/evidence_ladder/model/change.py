"""A change, from its base to the working tree or the index."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from evidence_ladder.model.findings import NotChecked
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import FilePattern, Manifest, Selector
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.place import Place
from evidence_ladder.model.tree import Tree


class Exclusion(NamedTuple):
    """A mark that keeps lines out of coverage."""

    lines: range  # from the mark's own, as far as it may reach
    text: str
    is_new: bool
    is_replaced: bool = False  # the mark is old, and next to none of the code under it is


class ConfigExclusion(NamedTuple):
    """A new pattern in a coverage tool's config that matches some of a law's code."""

    law: str
    pattern: str
    config: Place
    first_match: Place


class Origin(NamedTuple):
    """Where a line's statement stood in the base."""

    path: str
    lines: frozenset[int]
    gains_a_branch: bool = False


class ChangedFunction(NamedTuple):
    """A function, class or constant that is new, edited or gone. A member is one of its own."""

    name: str  # empty for the statements outside any definition, and in a file that is not parsed
    path: str
    lines: range  # empty if it is gone
    digest: str  # the same for any layout; empty if it is gone
    old_path: str | None = None  # None if it is new
    old_name: str = ""
    old_lines: range = range(0)
    edited: frozenset[int] = frozenset()  # those of `lines` that differ, or under which code went
    removed: frozenset[int] = frozenset()  # those of `old_lines` that were edited or taken away
    is_logic: bool = True  # more than its types, names and messages differ
    is_own: bool = True  # the law's `files` name it; else the law only uses it
    dropped_refusal: str = ""  # a `raise` or the like that is gone, with nothing in its place


class EditedStatement(NamedTuple):
    """A statement that only one side of the change has, in a file that may hold tests."""

    line: int
    tokens: tuple[str, ...]  # the same for any layout
    words: tuple[str, ...]  # those of them that stand in the source
    holder: str  # the innermost definition around it, if any
    new_block: str = ""  # the first word of the outermost new statement that it is, or stands in


class FileChange(NamedTuple):
    """A source file that is new, renamed, or differs in more than its line endings."""

    path: str
    old_path: str | None  # None if it is new
    # Each line whose code is new, with the lines at which the code around it starts, nearest
    # first: a report may list only the first line of a statement.
    lines: Mapping[int, tuple[int, ...]] = {}
    # Lines in or under which code was only renamed or taken away. The file itself is line 0.
    cuts: frozenset[int] = frozenset()
    exclusions: tuple[Exclusion, ...] = ()
    executable: bool = True
    same_code: bool = False  # only its layout or its comments differ
    unread: str | None = None  # why it was compared by lines, though its language is parsed
    test_lines: frozenset[int] = frozenset()  # edited lines of tests that stand among the code
    routines: tuple[str, ...] = ()  # in a new file, the outermost functions and classes
    origins: Mapping[int, Origin] = {}  # for those of `lines` that were edited or moved
    restated: frozenset[int] = (
        frozenset()
    )  # those that were only moved, respelled or reworded; stubs


class Move(NamedTuple):
    """A definition that was renamed, moved to another file, or both."""

    old_path: str
    old_name: str
    path: str
    name: str


class Transfer(NamedTuple):
    """Lines that left one place for another: a function that moved, or a part of one."""

    old_path: str
    old_lines: frozenset[int]
    path: str
    lines: frozenset[int]
    name: str | None  # of the function or class that holds them now, in a language that is parsed
    is_used: bool = True  # by code, and not by tests alone


class Escape(NamedTuple):
    """Code of a law that now stands where the law's `files` do not reach."""

    law: str
    entry: FilePattern  # what `files` would have to gain
    place: Place
    code: LawCode
    is_excluded: bool = False  # by an entry with `!`, which no other entry can undo
    is_used: bool = False  # by the code that the law has left, so an edit of it touches the law


class Change(NamedTuple):
    base: str | None  # None before the first commit
    base_tree: Tree
    files: Mapping[str, FileChange]
    deleted: tuple[str, ...] = ()
    removed: Mapping[str, frozenset[int]] = {}  # by old path, the lines edited or taken away
    moves: tuple[Move, ...] = ()
    transfers: tuple[Transfer, ...] = ()
    has_code: bool = False  # more than layout and comments
    has_tests: bool = False  # the same, or their data
    test_config: tuple[str, ...] = ()  # the changed files that decide what runs, and on what
    base_manifest: Manifest | None = None
    unread_base_laws: str | None = None  # why some or all of the base's laws could not be read
    # For laws whose code may differ: the code that they had in the base, wherever it is now; and
    # the part of it that has not moved.
    base_code: Mapping[str, LawCode] = {}
    kept_code: Mapping[str, LawCode] = {}
    changed_functions: tuple[ChangedFunction, ...] = ()  # of all files, tests too
    gained_statements: Mapping[str, tuple[EditedStatement, ...]] = {}  # each in order of lines
    lost_statements: Mapping[str, tuple[EditedStatement, ...]] = {}  # by old path
    other_files: tuple[str, ...] = ()  # those that differ and are no sources: data, settings, docs
    # For laws whose code changed: what changed in it. Here a law's code includes the definitions
    # that it uses; and for a law with no `files`, it is the code that its tests import.
    functions: Mapping[str, tuple[ChangedFunction, ...]] = {}
    guarded_code: Mapping[str, LawCode] = {}  # by law, its `files` with that other code
    undertested: frozenset[str] = frozenset()  # those with an uncovered line in such a function
    escapes: tuple[Escape, ...] = ()
    # For selectors whose tests were renamed or moved: those that would pick the tests now.
    followed_selectors: Mapping[Selector, tuple[Selector, ...]] = {}
    target_branch: str | None = None
    accept_weakening: bool = False
    not_checked: tuple[NotChecked, ...] = ()
    new_exclusion_patterns: tuple[tuple[Place, str], ...] = ()
    config_exclusions: tuple[ConfigExclusion, ...] = ()
    kept_in_memory: object = None  # versions of files, so that they need not be read again

    @property
    def edited_laws(self) -> Collection[str]:
        return self.functions.keys()

    @property
    def has_test_config(self) -> bool:
        return bool(self.test_config)

    @property
    def renamed(self) -> dict[str, str]:
        """The new path of each file that was renamed, by its old one."""
        pairs = ((file.old_path, path) for path, file in self.files.items())
        return {old: path for old, path in pairs if old and old != path}

    def old_path_of(self, path: str) -> str:
        file = self.files.get(path)
        return file.old_path if file and file.old_path else path

    def edits_test(self, test: LinkedTest) -> bool:
        """Return True if it edits the test; or its file, where the test was not found in that."""
        file = self.files.get(test.place.file) if test.place else None
        if file is None or test.span is None:
            return bool(file and (file.lines or file.test_lines))
        return any(n in file.lines or n in file.cuts or n in file.test_lines for n in test.span)
