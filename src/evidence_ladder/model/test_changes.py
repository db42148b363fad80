"""What a change does to the tests that the laws had in its base."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from evidence_ladder.model.findings import NotChecked
from evidence_ladder.model.place import Place

TestPath = tuple[str, tuple[str, ...]]  # a file, and the names on the way from it to a test


class BaseTest(NamedTuple):
    """A test as the base defines it."""

    path: str
    steps: tuple[str, ...]  # the scopes around it, then its name
    line: int
    now: TestPath | None  # where it is after the change, if anywhere
    digest: str = ""  # of what it became, the same for any layout; empty if it is gone
    is_linked: bool = True  # to the law in question; else it refers to a changed function of it


class SupportKind(StrEnum):
    HELPER = "helper"  # source code: helpers, fixtures, hooks and tables
    SETTINGS = "settings"  # of a test runner
    DATA = "data"


class SupportEdit(NamedTuple):
    """An edit of something that tests rely on."""

    path: str  # in the base, if it is there
    name: str  # of the definition; empty for a whole file, or for its other statements
    digest: str  # of what it became; empty if it is gone
    kind: SupportKind


class Harm(StrEnum):
    """How a test came to hold less, or something else. Each completes "The test …"."""

    DELETED = "is deleted"
    SKIPPED = "is skipped, or expected to fail"
    LEFT_OUT = "is skipped or left out"  # by hooks, settings or a command that the change edits
    NOT_RUN = "ran on the base commit, and no longer runs"
    UNLINKED = "is no longer linked to the law"
    LOST_ASSERTION = "loses an assertion"
    LOST_ROW = "loses a row of its table"
    EMPTIED = "no longer runs any code"
    CONDITIONAL = "now makes an assertion only under a condition"
    FEWER_LINES = "has fewer lines that assert"  # of a whole file, which does not parse
    LOOSENED = "accepts more than it did"
    NO_ERROR = "no longer expects an error"
    MOCKED = "now mocks the law's own code"
    REDIRECTED = "now imports other code in place of the law's"
    RETRIED = "is now run again if it fails"
    CHANGED = "checks another value"
    LOST_SET_UP = "loses a statement of its set-up"
    REPLACED = "is replaced"
    INLINED = "is deleted with the private helper that it tested, which is now inlined"


_LOOSER = (
    Harm.LOOSENED,
    Harm.CONDITIONAL,
    Harm.FEWER_LINES,
    Harm.NO_ERROR,
    Harm.MOCKED,
    Harm.REDIRECTED,
    Harm.RETRIED,
)
_OTHERWISE = (Harm.CHANGED, Harm.LOST_SET_UP)


class TestEdit(NamedTuple):
    test: BaseTest
    harm: Harm
    place: Place  # in the files as they are now, as near as can be
    before: str = ""  # the assertion or row as it was
    after: str = ""
    is_offset: bool = False  # the change adds as much to the law's tests as they lose
    cause: str = ""  # the edited file that keeps the test from running

    @property
    def is_made_up_for(self) -> bool:
        return self.is_offset or self.harm in (Harm.REPLACED, Harm.INLINED)

    @property
    def is_loss(self) -> bool:
        """Whether the law's tests now check less, and not merely something else."""
        return not self.is_made_up_for and self.harm not in (*_LOOSER, *_OTHERWISE)

    @property
    def weakens(self) -> bool:
        return self.is_loss or self.harm in _LOOSER


class TestChanges(NamedTuple):
    # By law, its guarding tests that were edited, moved, removed, skipped or unlinked, also through
    # a helper, a fixture or a table that they use.
    edited: Mapping[str, tuple[BaseTest, ...]] = {}
    edits: Mapping[str, tuple[TestEdit, ...]] = {}  # by law, those that are more than refactoring
    moved: Mapping[TestPath, TestPath] = {}  # tests that were renamed, or moved to another file
    not_checked: tuple[NotChecked, ...] = ()
    all_edited: tuple[BaseTest, ...] = ()  # the base's tests that are edited or gone, of any law
    added: tuple[TestPath, ...] = ()
    support: tuple[SupportEdit, ...] = ()
    retested: frozenset[str] = frozenset()  # laws with a guarding test that is new or edited
    # Other laws, if some of their changed code is uncovered, to which such a test may lead.
    retested_from_afar: frozenset[str] = frozenset()
    unlisted: Mapping[str, list[TestPath]] = {}  # by law, tests that left a selector with no test

    @property
    def weakened(self) -> list[str]:
        """The laws whose tests hold less than they did."""
        return [law for law, edits in self.edits.items() if any(edit.weakens for edit in edits)]
