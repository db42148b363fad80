"""Finding the definition, in the sources, of a test that a report names."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.languages.naming import Address, Naming, Spelling, plain_title
from evidence_ladder.linking.locate import naming_of
from evidence_ladder.linking.merge import MergedTest, TestClass
from evidence_ladder.linking.selectors import (
    Group,
    Picked,
    SelectorPicks,
    fits_pieces,
    selectors_of,
)
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.source import ANY_TEXT, Scope, SourceTest, TestSource
from evidence_ladder.model.verdict import Status

_TEST_CLASS = re.compile(r"Test.*|.*(?:Tests?|TestCase|IT)")
_START = 4  # names that are made at run time are sorted by this many characters of their start
_Class = tuple[TestSource, tuple[Scope, ...]]


class TestDefinition(NamedTuple):
    """A test in the class that runs it, which may have inherited it from another file."""

    test: SourceTest
    source: TestSource  # where it is written
    home: TestSource  # where it is run from
    scopes: tuple[Scope, ...]  # those that it is run in
    ancestors: tuple[Scope, ...] = ()  # the classes that it came through, nearest first
    collected: bool = True

    @property
    def steps(self) -> tuple[str, ...]:
        return (*(scope.name for scope in self.scopes), self.test.name)

    @property
    def is_template(self) -> bool:
        """Whether a part of its name is known only at run time."""
        return any(ANY_TEXT in step for step in self.steps)

    @property
    def is_annotated(self) -> bool:
        """Whether anything is written on it or around it that could name a law."""
        parts: tuple[SourceTest | Scope, ...] = (self.test, *self.scopes, *self.ancestors)
        in_files = self.home.markers or self.home.header or self.source.header
        return bool(in_files) or any(
            one.notes or one.markers or one.tags or one.title for one in parts
        )

    def expects_error(self, name: str) -> bool:
        """Whether the test, or the row of it that a report names so, expects an error."""
        rows = self.test.error_rows
        return self.test.expects_error and (rows is None or _is_among(name, rows))

    def status(self, reported: Status, name: str, skip_lines: Iterable[int]) -> Status:
        """Correct the status that a report gives by what only the source shows."""
        test, skips = self.test, set(skip_lines)
        only_subtests_skipped = reported is Status.SKIPPED and skips and skips <= {*test.row_skips}
        if reported is not Status.MET and not only_subtests_skipped:
            return reported
        if test.disabled or _is_among(name, test.failing_rows):
            return Status.SKIPPED
        return Status.HOLLOW if test.hollow else Status.MET

    @property
    def spelling(self) -> Spelling:
        steps = [step.replace(ANY_TEXT, "…") for step in self.steps]
        return naming_of(self.home.path).spell(self.home.path, steps)


def _is_among(name: str, rows: Iterable[str]) -> bool:
    ids = f"-{name.partition('[')[2].rpartition(']')[0]}-"  # stacked tables join theirs with `-`
    return any(f"-{row}-" in ids for row in rows)


def runs_of(tests: TestClass, found: Mapping[str, list[TestDefinition]]) -> dict[str, int]:
    """How many of its definitions ran, for each result that fits several.

    A report that names rows alone shows that by how many first rows it holds.
    """
    ways = {name: tuple(map(id, several)) for name, several in found.items() if len(several) > 1}
    tables: Counter[tuple[int, ...]] = Counter()
    for name in filter(naming_of(tests.file).first_row.match, ways):
        test = tests.tests[name]
        tables[ways[name]] += test.runs * (test.outcome is not Outcome.SKIPPED)
    return {name: tables[way] or tests.tests[name].runs for name, way in ways.items()}


class _Names:
    """Definitions by name. A name may hold text that is known only at run time."""

    def __init__(self) -> None:
        self._exact: dict[str, list[TestDefinition]] = {}
        self._templates: dict[str, list[tuple[list[str], TestDefinition]]] = {}

    def add(self, key: str, definition: TestDefinition) -> None:
        if ANY_TEXT not in key:
            self._exact.setdefault(key, []).append(definition)
        else:
            pieces = key.split(ANY_TEXT)
            self._templates.setdefault(pieces[0].rstrip()[:_START], []).append((pieces, definition))

    def find(self, keys: Iterable[str]) -> list[TestDefinition]:
        for key in keys:
            if found := self._exact.get(key) or (self._templates and self._fitting(key)):
                return found
        return []

    def _fitting(self, key: str) -> list[TestDefinition]:
        """The definitions whose fixed text explains the most of a name."""
        starts = (key[:length] for length in range(min(len(key), _START) + 1))
        templates = [one for start in starts for one in self._templates.get(start, ())]
        # Beside an empty value, a title loses its spaces.
        found = [one for one in templates if fits_pieces(one[0], key)] or [
            one for one in templates if fits_pieces([piece.strip() for piece in one[0]], key)
        ]
        most = max((len("".join(pieces)) for pieces, _ in found), default=0)
        return [*{id(one): one for pieces, one in found if len("".join(pieces)) == most}.values()]


class _NameIndex:
    """The definitions of one file or package, by the names that runners give them."""

    def __init__(
        self, naming: Naming, definitions: Iterable[TestDefinition], has_file: bool
    ) -> None:
        self._naming, self._has_file = naming, has_file
        self._whole, self._own, self._vague = _Names(), _Names(), _Names()
        for definition in definitions:
            test, steps = definition.test, definition.steps
            for key in dict.fromkeys(map(naming.key, (steps, *naming.aliases(steps, test)))):
                (self._vague if _is_vague(key) else self._whole).add(key, definition)
            for name in {plain_title(test.name), test.title or ""}:
                if name and not _is_vague(name):
                    self._own.add(name, definition)

    def find(self, scopes: tuple[str, ...], classname: str, name: str) -> list[TestDefinition]:
        naming = self._naming
        found = self._whole.find(naming.keys(scopes, classname, name))
        if found or not self._has_file:  # less than the whole name could be from any file
            return found
        return self._own.find(naming.own_names(name)) or self._vague.find(
            naming.keys(scopes, classname, name)
        )


def _is_vague(name: str) -> bool:
    """Whether it is nearly all run-time text."""
    return ANY_TEXT in name and len(name.replace(ANY_TEXT, "").strip()) <= 2


class Catalog:
    """Every test of the sources that were read."""

    def __init__(self, sources: Mapping[str, TestSource]) -> None:
        self._sources = sources
        self.by_file = {path: list(self._run_from(source)) for path, source in sources.items()}
        self._indexes: dict[str, _NameIndex] = {}

    def may_define(self, tests: TestClass) -> bool:
        if paths := self._neighbours.get(tests.file):
            return naming_of(paths[0]).may_hold(
                tests.file, tests.classname, next(iter(tests.tests))
            )
        return bool(self.by_file.get(tests.file))

    def find_each(self, tests: TestClass) -> dict[str, list[TestDefinition]]:
        """Each test's definitions, by its name: several where the report cannot tell them apart."""
        if not self.may_define(tests):
            return {}
        index, scopes = self._index(tests.file), tests.address.scopes
        return {name: index.find(scopes, tests.classname, name) for name in tests.tests}

    def with_files(self, classes: Iterable[TestClass]) -> list[TestClass]:
        """Give a file to each test that lacks one, where just one file defines it."""
        placed: dict[tuple[str, str, tuple[str, ...]], dict[str, MergedTest]] = {}
        settled = []
        for tests in classes:
            found = self.find_each(tests) if tests.file in self._neighbours else {}
            if not found:
                settled.append(tests)
            for name, definitions in found.items():
                files = {one.home.path for one in definitions}
                key = (files.pop() if len(files) == 1 else tests.file, *tests[1:3])
                placed.setdefault(key, {})[name] = tests.tests[name]
        return settled + [TestClass(*key, tests) for key, tests in placed.items()]

    def unrun(self, ran: Collection[int], unexplained: Collection[str]) -> Iterator[TestDefinition]:
        """The tests that no report holds. `ran` has the `id` of each definition that one does.

        A file in `unexplained` has results that fit no definition. A test whose name is made at run
        time may be one of those.
        """
        for path, definitions in self.by_file.items():
            absent = [one for one in definitions if one.collected and id(one) not in ran]
            ways = [one.steps for one in definitions] if absent else []
            parents = {steps[:end] for steps in ways for end in range(len(steps))}
            for one in absent:
                may_have_run = path in unexplained and one.is_template
                if naming_of(path).is_reported(one.steps in parents) and not may_have_run:
                    yield one

    def picks(self, manifest: Manifest) -> dict[int, list[Picked]]:
        """The selectors that pick each definition, by its `id`: a report may spell it otherwise."""
        classes: dict[tuple[Address, str], dict[str, list[TestDefinition]]] = {}
        for definitions in self.by_file.values() if any(selectors_of(manifest)) else ():
            for definition in definitions:
                address, classname, name = definition.spelling
                classes.setdefault((address, classname), {}).setdefault(name, []).append(definition)
        selection = SelectorPicks(manifest, [Group(*key, named) for key, named in classes.items()])
        return {
            id(definition): selection.of(number, name)
            for number, named in enumerate(classes.values())
            for name, definitions in named.items()
            for definition in definitions
        }

    def _index(self, file: str) -> _NameIndex:
        if file not in self._indexes:
            paths = self._neighbours.get(file, [file])
            definitions = (one for path in paths for one in self.by_file.get(path, ()))
            self._indexes[file] = _NameIndex(naming_of(paths[0]), definitions, bool(file))
        return self._indexes[file]

    @cached_property
    def _neighbours(self) -> dict[str, list[str]]:
        """The files that a test may be in, when its report names only a package, or nothing."""
        files: dict[str, list[str]] = {}
        for path in self._sources:
            if (stand_in := naming_of(path).stand_in(path)) is not None:
                files.setdefault(stand_in, []).append(path)
        return files

    def _run_from(self, source: TestSource) -> Iterator[TestDefinition]:
        for test in source.tests:
            yield TestDefinition(test, source, source, test.scopes, (), test.collected)
        for scopes in source.classes:
            taken = {test.name for test in self._members(source, scopes)}
            heir = scopes[-1].name
            collected = bool(_TEST_CLASS.fullmatch(heir)) and heir not in self._extended
            through: tuple[Scope, ...] = ()
            for origin, base in self._ancestors((source, scopes)):
                through += (base[-1],)
                for test in self._members(origin, base):
                    if test.name not in taken:
                        taken.add(test.name)
                        yield TestDefinition(test, origin, source, scopes, through, collected)

    def _ancestors(self, heir: _Class) -> list[_Class]:
        found: dict[tuple[str, str], _Class] = {}
        pending = [heir]
        while pending:
            source, scopes = pending.pop(0)
            for name in scopes[-1].bases:
                base = self._class_named(name, source)
                if base and (base[0].path, name) not in found:
                    found[base[0].path, name] = base
                    pending.append(base)
        return list(found.values())

    def _class_named(self, name: str, near: TestSource) -> _Class | None:
        """The nearest class of that name, if one is nearest. Imports are not followed."""
        classes = self._classes.get(name, {})
        closeness = {path: len(posixpath.commonpath([path, near.path])) for path in classes}
        nearest = [path for path in classes if closeness[path] == max(closeness.values())]
        return classes[nearest[0]] if len(nearest) == 1 else None

    @staticmethod
    def _members(source: TestSource, scopes: tuple[Scope, ...]) -> list[SourceTest]:
        return [test for test in source.tests if test.scopes == scopes]

    @cached_property
    def _classes(self) -> dict[str, dict[str, _Class]]:
        classes: dict[str, dict[str, _Class]] = {}
        for source in self._sources.values():
            for scopes in (*source.classes, *(test.scopes for test in source.tests)):
                if scopes:
                    classes.setdefault(scopes[-1].name, {})[source.path] = (source, scopes)
        return classes

    @cached_property
    def _extended(self) -> set[str]:
        sources = self._sources.values()
        return {base for one in sources for scopes in one.classes for base in scopes[-1].bases}
