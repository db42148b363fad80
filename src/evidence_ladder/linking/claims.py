"""What a test says of itself: its laws, its level, and whether it tests a violation."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

from evidence_ladder.linking.addresses import bare_name
from evidence_ladder.linking.definitions import Definition
from evidence_ladder.linking.ids import IdIndex, Named
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import Level
from evidence_ladder.model.links import LevelFrom, Link
from evidence_ladder.model.results import Properties
from evidence_ladder.model.source import Marker, Scope, SourceTest

_TAG = re.compile(r"\[(L[123]|violation)\]", re.IGNORECASE)
_INTENTION = re.compile(r"\b(?:TODO|FIXME|XXX)\b")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_LEVELS = {spelling: level for level in Level for spelling in (level.lower(), level[1])}
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
FOLDER_LEVELS = {
    "integration": Level.L2,
    "e2e": Level.L2,
    "chaos": Level.L3,
    "faults": Level.L3,
    "failure_injection": Level.L3,
}


class Claim:
    """Gathers what is said of one test, or of all the tests of a class."""

    __slots__ = ("_ids", "laws", "levels", "seems_violation", "stated_violation", "unknown")

    def __init__(self, ids: IdIndex) -> None:
        self._ids = ids
        self.laws: dict[str, Link] = {}
        self.unknown: tuple[str, ...] = ()
        self.levels: tuple[Level, ...] = ()
        self.stated_violation: bool | None = None  # by a marker or a property, which may deny it
        self.seems_violation = False

    def copy(self) -> "Claim":
        other = Claim(self._ids)
        other.laws, other.unknown, other.levels = self.laws.copy(), self.unknown, self.levels
        other.stated_violation, other.seems_violation = self.stated_violation, self.seems_violation
        return other

    @property
    def violation(self) -> bool:
        return self.seems_violation if self.stated_violation is None else self.stated_violation

    def add_claim(self, other: "Claim") -> None:
        self.laws = other.laws | self.laws
        self.unknown += other.unknown
        self.levels += other.levels
        self.seems_violation |= other.seems_violation

    def add_scope_name(self, name: str, *, lisp: bool = False) -> None:
        self._link(self._ids.in_name(name, hyphens_join_words=lisp), Link.NAME)
        if "[" in name:
            self.levels += self._tags([name])

    def add_name(self, name: str, *, lisp: bool = False) -> None:
        self.add_scope_name(name, lisp=lisp)
        self.seems_violation |= _ends_in_violation(name)

    def add_properties(self, properties: Properties) -> None:
        for key, value in properties:
            if key == "law":
                self._link(self._ids.in_list(value), Link.PROPERTY)
            elif key == "level":
                self.levels += _level(value)
            elif key == "violation" and self.stated_violation is not False:
                self.stated_violation = _FLAGS.get(value.strip().lower(), self.stated_violation)
            elif key == "docstring":
                self.levels += self._notes(value.splitlines())

    def add_definition(self, definition: Definition) -> None:
        """Of the levels and violations stated around a test, the nearest holds."""
        test = definition.test
        nearest: tuple[Level, ...] = ()
        parts: list[SourceTest | Scope] = [test, *reversed(definition.scopes)]
        for part in parts + list(definition.ancestors):
            levels = self._notes(part.notes) + self._markers(part.markers)
            nearest = nearest or levels
            if part.title:
                self.add_scope_name(part.title)
        levels = self._markers(definition.home.markers)
        for source in (definition.home, definition.source):
            for line in source.header:
                named = self._ids.in_notes([line], tagged_only=True)
                self._link(named, Link.HEADER)
                levels += self._tags([line]) if named.known else ()
        self.levels += nearest or levels
        self.seems_violation |= test.expects_error or _ends_in_violation(test.name)

    def _notes(self, lines: Sequence[str]) -> tuple[Level, ...]:
        if not lines:
            return ()
        self._link(self._ids.in_notes(lines), Link.NOTE)
        return self._tags(line for line in lines if not _INTENTION.search(line))

    def _markers(self, markers: Iterable[Marker]) -> tuple[Level, ...]:
        levels: tuple[Level, ...] = ()
        for marker in markers:
            self._link(self._ids.in_list(" ".join(marker.laws)), Link.MARKER)
            levels += _level(marker.level or "")
            if self.stated_violation is None:
                self.stated_violation = marker.violation
        return levels

    def _tags(self, lines: Iterable[str]) -> tuple[Level, ...]:
        tags = [tag.lower() for line in lines for tag in _TAG.findall(line)]
        self.seems_violation |= "violation" in tags
        return tuple(_LEVELS[tag] for tag in tags if tag in _LEVELS)

    def _link(self, named: Named, link: Link) -> None:
        for law in named.known:
            self.laws.setdefault(law, link)
        self.unknown += named.unknown


def _level(text: str) -> tuple[Level, ...]:
    level = _LEVELS.get(text.strip().lower())
    return (level,) if level else ()


def _ends_in_violation(name: str) -> bool:
    if "violation" not in name.lower():
        return False
    title = _TAG.sub("", name).strip()
    for spelling in (title, bare_name(title)):
        if spelling.lower().endswith("violation"):
            words = [word.lower() for word in _WORD.findall(spelling)][-2:]
            return words[-1] == "violation" and words[0] not in ("no", "without")
    return False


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
