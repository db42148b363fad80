"""What a test says of itself: its laws, its level, and whether it tests a violation."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache

from evidence_ladder.languages import language_of
from evidence_ladder.languages.naming import bare_name, without_parameters
from evidence_ladder.linking.definitions import TestDefinition
from evidence_ladder.linking.ids import IdIndex, Named
from evidence_ladder.linking.locate import naming_of
from evidence_ladder.model.laws import Level
from evidence_ladder.model.links import LevelFrom, Link
from evidence_ladder.model.place import Place
from evidence_ladder.model.results import METHOD, TAG, Properties
from evidence_ladder.model.source import Marker, Scope, SourceTest

_BRACKETED = re.compile(r"\[(L[123]|violation)\]", re.IGNORECASE)
_INTENTION = re.compile(r"\b(?:TODO|FIXME|XXX)\b")
# In the first sentence of a note: `LAW-stock: TODO`, `LAW-stock (to do)`, `LAW-stock: not tested`.
_TO_DO = re.compile(
    r"(?<![\w-])(?<!\ba )(?<!\bthe )(?:TODO|FIXME|XXX|TBD|WIP)(?![\w-]| (?:items?|lists?)\b)"
    r"|^\S+\s*[-:(–—\[]\s*(?i:to[ -]?do|fixme|tbd|untested|not (?:yet )?tested(?: yet)?"
    r"|no test yet|needs a test)\s*(?:[,:;.!()\]–—-]|$)"
)
_TO_DO_HEADING = re.compile(r"(?:TODO|FIXME)(?:\(.*\))?(?:.*:)?", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_LEVELS = {spelling: level for level in Level for spelling in (level.lower(), level[1])}
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_INTEGRATION_TAGS = ("integration", "e2e")
_FAILSAFE_REPORTS = "/failsafe-reports/"
FOLDER_LEVELS = {
    "integration": Level.L2,
    "e2e": Level.L2,
    "chaos": Level.L3,
    "faults": Level.L3,
    "failure_injection": Level.L3,
}


class Claim:
    """Gathers what is said of one test, or of all the tests of a class."""

    __slots__ = (
        "_ids",
        "convention",
        "laws",
        "levels",
        "seems_violation",
        "stated_violation",
        "unknown",
    )

    def __init__(self, ids: IdIndex) -> None:
        self._ids = ids
        self.laws: dict[str, Link] = {}
        self.unknown: tuple[str, ...] = ()
        self.levels: tuple[Level, ...] = ()
        self.stated_violation: bool | None = None  # by a marker or a property, which may deny it
        self.seems_violation = False
        self.convention: Level | None = None  # by a tag, or by its ecosystem's rule for its file

    def copy(self) -> "Claim":
        other = Claim(self._ids)
        other.laws, other.unknown, other.levels = self.laws.copy(), self.unknown, self.levels
        other.stated_violation, other.seems_violation = self.stated_violation, self.seems_violation
        other.convention = self.convention
        return other

    @property
    def violation(self) -> bool:
        return self.seems_violation if self.stated_violation is None else self.stated_violation

    def add_ids_in(self, name: str, *, lisp: bool = False) -> None:
        self._link(self._ids.in_name(name, hyphens_join_words=lisp), Link.NAME)

    def add_scope_name(self, name: str, *, lisp: bool = False) -> None:
        self.add_ids_in(name, lisp=lisp)
        if "[" in name:
            self.levels += self._bracketed([without_parameters(name)])

    def add_words_of(self, name: str) -> None:
        """Take the level or the violation that a name states. It must hold no parameter."""
        if "[" in name:
            self.levels += self._bracketed([name])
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
            elif key == TAG:
                self.add_tags([value])
            elif key == METHOD:
                self.add_ids_in(value)
                self.add_words_of(value)

    def add_selector(self, law: str, level: Level | None) -> None:
        self.laws.setdefault(law, Link.SELECTOR)
        if level:
            self.levels += (level,)

    def add_definition(self, definition: TestDefinition) -> None:
        """Take what the source says. Of the levels stated around a test, the nearest holds."""
        test = definition.test
        self.levels += self._bracketed(scope.name for scope in definition.scopes)
        is_row = test.row_name and not test.parameterized  # named by the values in a Go table
        for name in filter(None, (test.row_name if is_row else test.name, test.title)):
            self.add_words_of(name)
        self.convention = self.convention or definition.home.level
        nearest: tuple[Level, ...] = ()
        parts: list[SourceTest | Scope] = [test, *reversed(definition.scopes)]
        for part in parts + list(definition.ancestors):
            levels = self._notes(part.notes) + self._markers(part.markers)
            nearest = nearest or levels
            self.add_tags(part.tags)
            if part.title:
                self.add_scope_name(part.title)
        levels = self._markers(definition.home.markers)
        for source in (definition.home, definition.source):
            for line in _lines_with_ids(source.header, self._ids):
                named = self._ids.in_notes([line], tagged_only=True)
                self._link(named, Link.HEADER)
                levels += self._bracketed([line]) if named.known else ()
        self.levels += nearest or levels

    def _notes(self, lines: Sequence[str]) -> tuple[Level, ...]:
        if not lines:
            return ()
        self._link(self._ids.in_notes(_less_to_dos(lines)), Link.NOTE)
        return self._bracketed(line for line in lines if not _INTENTION.search(line))

    def _markers(self, markers: Iterable[Marker]) -> tuple[Level, ...]:
        levels: tuple[Level, ...] = ()
        for marker in markers:
            self._link(self._ids.in_list(" ".join(marker.laws)), Link.MARKER)
            levels += _level(marker.level or "")
            if self.stated_violation is None:
                self.stated_violation = marker.violation
        return levels

    def add_tags(self, tags: Iterable[str]) -> None:
        """A framework's own tags: `@Tag("LAW-a")`, Playwright's `@LAW-a`, a category of .NET's."""
        for tag in (tag.strip().lstrip("@:") for tag in tags):
            law = self._ids.find(tag)
            self._link(
                Named((law,)) if law else Named((), self._ids.in_name(tag).unknown), Link.TAG
            )
            self.levels += self._bracketed([f"[{tag}]"])
            if tag.lower() in _INTEGRATION_TAGS:
                self.convention = Level.L2

    def _bracketed(self, lines: Iterable[str]) -> tuple[Level, ...]:
        """Take `[violation]`, and give the levels written as `[L2]`."""
        tags = [tag.lower() for line in lines for tag in _BRACKETED.findall(line)]
        self.seems_violation |= "violation" in tags
        return tuple(_LEVELS[tag] for tag in tags if tag in _LEVELS)

    def _link(self, named: Named, link: Link) -> None:
        for law in named.known:
            self.laws.setdefault(law, link)
        self.unknown += named.unknown


@lru_cache(maxsize=8)
def _lines_with_ids(header: tuple[str, ...], ids: IdIndex) -> list[str]:
    """Pick the lines of a file's header that may link a law, once for all of its tests."""
    return list(filter(ids.mentions, _less_to_dos(header)))


def _less_to_dos(lines: Iterable[str]) -> Iterator[str]:
    """Leave out the notes that only plan a test, and the line under a bare `TODO:`."""
    is_planned = False
    for line in lines:
        if not (is_planned or _TO_DO.search(line.partition(". ")[0])):
            yield line
        is_planned = bool(_TO_DO_HEADING.fullmatch(line))


def _level(text: str) -> tuple[Level, ...]:
    level = _LEVELS.get(text.strip().lower())
    return (level,) if level else ()


def _ends_in_violation(name: str) -> bool:
    if "violation" not in name.lower():
        return False
    title = _BRACKETED.sub("", name).strip()
    for spelling in (title, bare_name(title)):
        if spelling.lower().endswith("violation"):
            words = [word.lower() for word in _WORD.findall(spelling)][-2:]
            return words[-1] == "violation" and words[0] not in ("no", "without")
    return False


class Levels:
    """Gives a test its level. `of_reports` has the level stated for each report, if one was."""

    def __init__(self, of_reports: Mapping[str, Level | None]) -> None:
        self._of_reports = of_reports
        self._of_runs = cache(self._told_by)

    def of(
        self, claim: Claim, path: str, reports: tuple[str, ...], by_levels: Collection[Level]
    ) -> tuple[Level, LevelFrom]:
        """Give the first source that says anything. Where equal ones disagree, the lower level."""
        if claim.levels:
            return min(claim.levels), LevelFrom.TEST
        if len(reports) > 1 and naming_of(path).reruns_unit_tests and not claim.convention:
            reports = tuple(filter(self._is_plain_run, reports)) or reports
        stated, by_their_folders, by_failsafe = self._of_runs(reports)
        if stated:
            return stated, LevelFrom.REPORT
        if by_levels:
            return min(by_levels), LevelFrom.LEVELS
        if by_folders := [*filter(None, (folder_level(path), by_their_folders))]:
            return min(by_folders), LevelFrom.FOLDER
        if convention := claim.convention or by_failsafe or _level_by_convention(path):
            return convention, LevelFrom.CONVENTION
        return Level.L1, LevelFrom.DEFAULT

    def _told_by(self, reports: tuple[str, ...]) -> tuple[Level | None, ...]:
        """Give the level that is stated on some reports, that of their folders, and Failsafe's."""
        stated, by_folders = map(self._of_reports.get, reports), map(folder_level, reports)
        is_failsafes = reports and all(_FAILSAFE_REPORTS in f"/{report}" for report in reports)
        return (
            min(filter(None, stated), default=None),
            min(filter(None, by_folders), default=None),
            Level.L2 if is_failsafes else None,
        )

    def _is_plain_run(self, report: str) -> bool:
        return (self._of_reports.get(report) or folder_level(report) or Level.L1) is Level.L1


@cache
def _level_by_convention(path: str) -> Level | None:
    language = language_of(path)
    return language.level_of(path) if language else None


@cache
def folder_level(path: str) -> Level | None:
    return _level_of_folder(path.rpartition("/")[0])


@cache
def _level_of_folder(folder: str) -> Level | None:
    if not Place(folder).is_inside_root:
        return None
    names = folder.lower().replace("-", "_").split("/")
    return min(filter(None, map(FOLDER_LEVELS.get, names)), default=None)
