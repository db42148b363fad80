"""What a manifest says. Every path in here is relative to the root."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Rule, Weight

if TYPE_CHECKING:
    from evidence_ladder.model.verdict import Waiver


ANY_DROP = math.inf  # `drop: any`


class Severity(StrEnum):
    """Sorts from the gravest."""

    S0 = "S0"
    S1 = "S1"
    S2 = "S2"
    S3 = "S3"


GRAVE = (Severity.S0, Severity.S1)


class Level(StrEnum):
    """The rung that a test stands on. Sorts from the lowest."""

    L1 = "L1"
    L2 = "L2"
    L3 = "L3"


class Evidence(StrEnum):
    """In the order that reports show them."""

    L1 = "L1"
    VIOLATION = "violation"
    L2 = "L2"
    L3 = "L3"
    L4 = "L4"
    COVERAGE = "coverage"


class Need(StrEnum):
    REQUIRED = "required"
    RECOMMENDED = "recommended"
    OPTIONAL = "optional"


class Bar(NamedTuple):
    """What one severity asks for: a column of the policy table."""

    needs: Mapping[Evidence, Need]  # all but COVERAGE, whose need follows from `coverage`
    coverage: float
    drop: float | None = None  # as stated

    @property
    def allowed_drop(self) -> float:
        """The points of coverage that a law may lose in one change."""
        if self.drop is not None:
            return self.drop
        return 0 if self.coverage else ANY_DROP


def _bar(*needs: Need, coverage: float) -> Bar:
    return Bar(dict(zip(Evidence, needs, strict=False)), coverage)


_MUST, _SHOULD, _MAY = Need
DEFAULT_POLICY = {
    Severity.S0: _bar(_MUST, _MUST, _MUST, _SHOULD, _MUST, coverage=100),
    Severity.S1: _bar(_MUST, _SHOULD, _SHOULD, _MAY, _SHOULD, coverage=80),
    Severity.S2: _bar(_MAY, _MAY, _MAY, _MAY, _SHOULD, coverage=0),
    Severity.S3: _bar(_MAY, _MAY, _MAY, _MAY, _MAY, coverage=0),
}


class FilePattern(NamedTuple):
    """One entry of `files`: `glob`, `!glob` or `glob::Symbol`."""

    glob: str
    place: Place
    symbol: str | None = None
    excludes: bool = False
    implied: bool = False  # taken from a card's Scope or Source, for want of any `files`

    def __str__(self) -> str:
        text = f"{self.glob}::{self.symbol}" if self.symbol else self.glob
        return f"!{text}" if self.excludes else text


class Selector(NamedTuple):
    """`path[::class][::test]`, or `classname::name` as a report spells them."""

    text: str  # as written, since only a path can take `folder` before it
    place: Place
    folder: str = ""  # of the included manifest that holds it
    level: Level | None = None  # the key that it stands under, if any
    violation: bool = False


class EquivalentMutant(NamedTuple):
    """A mutant that no test can notice, by the id that `prove mutants` gave it."""

    id: str
    reason: str
    place: Place


class Law(NamedTuple):
    """A law or a term."""

    id: str
    severity: Severity
    bar: Bar  # its severity's column, after the overrides of the manifests that it falls under
    place: Place
    statement: str | None = None
    owner: str | None = None
    files: tuple[FilePattern, ...] = ()
    terms: tuple[str, ...] = ()
    tests: tuple[Selector, ...] = ()
    signals: tuple[str, ...] = ()  # each entry of `telemetry`, as written; L4 needs them all
    waivers: "tuple[Waiver, ...]" = ()
    equivalent_mutants: tuple[EquivalentMutant, ...] = ()
    type: str | None = None  # what kind of thing a term is
    observation: tuple[str, ...] = ()  # where a term can be seen in the running system


class ReportPattern(NamedTuple):
    """`[LEVEL=]GLOB`. Only JUnit patterns take a level."""

    glob: str
    level: Level | None = None
    place: Place | None = None  # None for a flag or an action input

    def __str__(self) -> str:
        return f"{self.level}={self.glob}" if self.level else self.glob

    @classmethod
    def parse(cls, text: str, place: Place | None = None) -> "ReportPattern":
        head, equals, rest = text.partition("=")
        if equals and head.strip().upper() in Level.__members__:
            return cls(rest.strip(), Level(head.strip().upper()), place)
        return cls(text, None, place)


class Suite(NamedTuple):
    """One entry of `suites`. It has either a `runner` or a `run` command."""

    name: str
    place: Place
    runner: str | None = None
    run: str | None = None
    paths: tuple[str, ...] = ()
    directory: str = ""  # where it runs: `directory`, else the folder of an included manifest
    args: tuple[str, ...] = ()  # more arguments for the runner
    safe: bool | None = None  # None: not stated, which runs as unsafe
    level: Level | None = None
    timeout: float | None = None
    typecheck: str | None = None
    system: str | None = None  # FiveAM: the ASDF system
    suite: str | None = None  # FiveAM: the suite in it


class UnreadLaw(NamedTuple):
    """A heading, a row or a map's entry that looks like a law, and gave none."""

    message: str
    next: str
    place: Place
    severity: Severity | None = None  # the one that stands beside it


class Manifest(NamedTuple):
    path: str
    laws: tuple[Law, ...]  # terms too, in the order written
    sources: tuple[str, ...] = ()  # every file that it was read from, `path` first
    junit: tuple[ReportPattern, ...] = ()
    coverage: tuple[ReportPattern, ...] = ()
    levels: tuple[Selector, ...] = ()
    policy: Mapping[Severity, Bar] = DEFAULT_POLICY
    overall: float | None = None
    changed: float | None = None  # a floor for the coverage of all changed lines
    drop: float | None = None  # as stated
    rules: Mapping[str, Weight] = {}  # by id; only those that it states
    legacy: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    prototype_branches: tuple[str, ...] = ()
    suites: tuple[Suite, ...] = ()
    timing_history: str | None = None
    places: Mapping[str, Place] = {}  # of each top-level key
    folders: Mapping[str, str] = {}  # what the paths in each of `sources` are relative to
    unread: tuple[UnreadLaw, ...] = ()

    @property
    def allowed_drop(self) -> float:
        """The points of coverage that the whole project may lose in one change."""
        return self.drop or 0

    def weight(self, rule: Rule) -> Weight:
        return self.rules.get(rule.id, rule.level)

    def place(self, key: str) -> Place:
        return self.places.get(key, Place(self.path))
