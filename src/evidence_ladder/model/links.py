"""Which tests stand for which laws, and on what grounds."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.laws import Level, Selector
from evidence_ladder.model.place import Place
from evidence_ladder.model.results import Failure

if TYPE_CHECKING:
    from evidence_ladder.model.verdict import TestCounts


class Status(StrEnum):
    """Of a piece of evidence, or of one test. Where several apply, the first holds."""

    FAILED = "failed"
    MET = "met"
    WAIVED = "waived"
    FLAKY = "flaky"
    HOLLOW = "hollow"
    OFF_TARGET = "off-target"
    SKIPPED = "skipped"
    NOT_RUN = "not-run"
    MISSING = "missing"
    UNMEASURED = "unmeasured"
    BELOW = "below"


STATUS_RANKS = {status: rank for rank, status in enumerate(Status)}


class Link(StrEnum):
    """What ties a test to a law."""

    NAME = "name"
    NOTE = "docstring or comment"
    HEADER = "file header"
    PROPERTY = "property"
    MARKER = "marker"
    TAG = "tag"
    SELECTOR = "selector"


class LevelFrom(StrEnum):
    """What gave a test its level. The first that applies holds."""

    TEST = "stated on the test"
    REPORT = "stated on its report"
    LEVELS = "set by `levels`"
    FOLDER = "told by its folder"
    CONVENTION = "by its ecosystem's convention"
    DEFAULT = "the default"


class LinkedTest(NamedTuple):
    """One test, as evidence for one law."""

    id: str
    classname: str
    name: str
    status: Status
    link: Link
    level: Level
    level_from: LevelFrom
    violation: bool
    place: Place | None = None  # with a line where its definition was found
    span: range | None = None  # the lines of that definition
    skip_reason: str = ""
    expects_error: bool = False  # by its source, which makes it a violation test
    smoke: bool = False  # it calls code, and asserts nothing


class FailedTest(NamedTuple):
    id: str
    report: str
    errored: bool
    failure: Failure | None
    place: Place | None
    laws: tuple[str, ...]


class UnknownId(NamedTuple):
    """A test that names an id which the manifest lacks."""

    test: str
    place: Place | None


class Links(NamedTuple):
    """All that the reports and the tests' sources say."""

    counts: "TestCounts"
    by_law: Mapping[str, Sequence[LinkedTest]]  # every law is a key; its tests are sorted by id
    failed: Sequence[FailedTest] = ()
    unknown: Mapping[str, Sequence[UnknownId]] = {}
    stale_selectors: Mapping[Selector, str | None] = {}  # each with what it may have meant
    unread: Mapping[str, str] = {}  # why each source that matters did not parse
    hidden_retries: Sequence[str] = ()  # files that have a runner retry tests, and not report it


class NearMiss(NamedTuple):
    """Something that looks like a law's evidence, and does not count."""

    place: Place | None
    text: str
    reason: str
