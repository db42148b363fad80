"""Finding the definition, in the sources, of a test that a report names."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.languages.naming import Address, Spelling, bare_name
from evidence_ladder.linking.inheritance import Inheritance, SourceClass
from evidence_ladder.linking.locate import naming_of
from evidence_ladder.linking.merge import MergedTest, TestClass
from evidence_ladder.linking.name_index import NameIndex
from evidence_ladder.linking.selectors import (
    Group,
    Picked,
    SelectorPicks,
    selectors_of,
)
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import Status
from evidence_ladder.model.results import ALL_SUBTESTS, Outcome
from evidence_ladder.model.source import ANY_TEXT, Judgement, Scope, SourceTest, TestSource
from evidence_ladder.snapshot import Snapshot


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
    def is_borrowed(self) -> bool:
        """Return True if another file runs it, by importing or including it."""
        return self.source is not self.home and not self.ancestors

    @property
    def is_annotated(self) -> bool:
        """Whether anything is written on it or around it that could name a law."""
        parts: tuple[SourceTest | Scope, ...] = (self.test, *self.scopes, *self.ancestors)
        in_files = self.home.markers or self.home.header or self.source.header
        return bool(in_files) or any(
            part.notes or part.markers or part.tags or part.title for part in parts
        )

    def is_off_in(self, classname: str) -> bool:
        """Return True if a report names its own class, and the source has switched that off."""
        return self.test.only_heirs_run and classname.endswith(f".{self.test.scopes[-1].name}")

    def expects_error(self, name: str, judgement: Judgement) -> bool:
        """Return True if the test, or the row of it that a report names so, expects an error."""
        rows = judgement.error_rows
        return judgement.expects_error and (rows is None or _is_among(name, rows))

    def status(
        self, reported: Status, name: str, skip_lines: Collection[int], judgement: Judgement
    ) -> Status:
        """Correct the status that a report gives by what only the source shows."""
        test, passed = self.test, reported is Status.MET
        if reported is Status.SKIPPED and ALL_SUBTESTS in skip_lines:
            passed = judgement.checks_beside_subtests
        elif reported is Status.SKIPPED and skip_lines:  # perhaps only some subtests skipped
            are_all = judgement.subtests is not None and len(skip_lines) >= judgement.subtests
            passed = set(skip_lines) <= set(test.row_skips) and not are_all
        if not passed:
            return reported
        is_off = test.disabled or test.never_runs or judgement.always_skips
        if is_off or _is_among(name, test.failing_rows):
            return Status.SKIPPED
        return Status.HOLLOW if judgement.hollow else Status.MET

    @property
    def spelling(self) -> Spelling:
        steps = [step.replace(ANY_TEXT, "…") for step in self.steps]
        return naming_of(self.home.path).spell(self.home.path, steps)


def _is_among(name: str, rows: Iterable[str]) -> bool:
    ids = f"-{name.partition('[')[2].rpartition(']')[0]}-"  # stacked tables join theirs with `-`
    return any(f"-{row}-" in ids for row in rows)


def runs_of(tests: TestClass, found: Mapping[str, list[TestDefinition]]) -> dict[str, int]:
    """Say how many of its definitions ran, for each result that fits several.

    A report that names rows alone shows that by how many first rows it holds.
    """
    ways = {name: tuple(map(id, several)) for name, several in found.items() if len(several) > 1}
    tables: Counter[tuple[int, ...]] = Counter()
    for name in filter(naming_of(tests.file).first_row.match, ways):
        test = tests.tests[name]
        tables[ways[name]] += test.runs * (test.outcome is not Outcome.SKIPPED)
    return {name: tables[way] or tests.tests[name].runs for name, way in ways.items()}


class Catalog:
    """Every test of the sources that were read."""

    def __init__(self, sources: Mapping[str, TestSource], snapshot: Snapshot | None = None) -> None:
        """With a snapshot, tests that come from other files are found too, through imports."""
        self._sources, self._snapshot = sources, snapshot
        self._inheritance = Inheritance(sources, snapshot)
        self.by_file = {path: list(self._run_from(source)) for path, source in sources.items()}
        self._indexes: dict[str, NameIndex] = {}
        self._borrowed: dict[str, NameIndex] = {}

    def may_define(self, tests: TestClass) -> bool:
        if paths := self._neighbours.get(tests.file):
            return naming_of(paths[0]).may_hold(
                tests.file, tests.classname, next(iter(tests.tests))
            )
        return tests.file in self.by_file

    def find_each(self, tests: TestClass) -> dict[str, list[TestDefinition]]:
        """Find each test's definitions, by its name: several if a report cannot tell them apart."""
        if not self.may_define(tests):
            return {}
        index, scopes = self._index(tests.file), tests.address.scopes
        found = {}
        for name in tests.tests:
            reported = scopes, tests.classname, name
            definitions = index.find(*reported)
            if (
                definitions
                and self._lends_subtests
                and len(definitions[0].steps) <= name.count("/")
            ):
                definitions = self._borrowed_by(tests.file).find(*reported) or definitions
            if not definitions and tests.file:  # less than the whole name could be from any file
                definitions = self._borrowed_by(tests.file).find(*reported) or index.guess(
                    *reported
                )
            found[name] = definitions
        return found

    @cached_property
    def _lends_subtests(self) -> bool:
        """Return True if a Go helper has subtests. The test that calls it fits their names too."""
        sources = (source for path, source in self._sources.items() if path.endswith(".go"))
        return any(test.scopes[0].shared_as for s in sources for test in s.tests if test.scopes)

    def is_switched_off(self, file: str, name: str) -> bool:
        """Return True if a test with no definition is commented out, or has lost its mark."""
        for path in self._neighbours.get(file, [file]):
            source = self._sources.get(path)
            if source is None or not source.switched_off:
                continue
            names = {bare_name(name), name.partition("/")[0], name.rpartition("::")[2]}
            for off in source.switched_off:
                if off in names or (" " in off and name.endswith(off)):
                    return True
        return False

    def _borrowed_by(self, path: str) -> NameIndex:
        """Index the tests that a file may run, and that a file of its support defines."""
        if path not in self._borrowed:
            definitions = []
            if self._snapshot and (home := self._sources.get(path)):
                files = self._snapshot.test_files
                for other in files.lenders(path):
                    source = self._sources.get(other) or files.source(other)
                    for test in source.tests:
                        definitions.append(
                            TestDefinition(test, source, home, test.scopes, (), False)
                        )
            self._borrowed[path] = NameIndex(naming_of(path), definitions)
        return self._borrowed[path]

    def with_files(self, classes: Iterable[TestClass]) -> list[TestClass]:
        """Give a file to each test that lacks one, where just one file defines it."""
        placed: dict[tuple[str, str, tuple[str, ...]], dict[str, MergedTest]] = {}
        settled = []
        for tests in classes:
            found = self.find_each(tests) if tests.file in self._neighbours else {}
            if not found:
                settled.append(tests)
            for name, definitions in found.items():
                files = {definition.home.path for definition in definitions}
                key = (files.pop() if len(files) == 1 else tests.file, *tests[1:3])
                placed.setdefault(key, {})[name] = tests.tests[name]
        return settled + [TestClass(*key, tests) for key, tests in placed.items()]

    def unrun(
        self, ran: Collection[TestDefinition], unexplained: Collection[str]
    ) -> Iterator[TestDefinition]:
        """Yield the tests that no report holds.

        A file in `unexplained` has results that fit no definition. A test whose name is made at run
        time may be one of those.
        """
        seen = set(map(id, ran))
        lent = {id(found.test) for found in ran if found.is_borrowed}
        for path, definitions in self.by_file.items():
            absent = [found for found in definitions if found.collected and id(found) not in seen]
            if not absent:
                continue
            ways = [definition.steps for definition in definitions]
            parents = {steps[:end] for steps in ways for end in range(len(steps))}
            for found in absent:
                may_have_run = (path in unexplained and found.is_template) or id(found.test) in lent
                if naming_of(path).is_reported(found.steps in parents) and not may_have_run:
                    yield found

    def picks(self, manifest: Manifest) -> dict[int, list[Picked]]:
        """The selectors that pick each definition, by its `id`: a report may spell it otherwise."""
        classes: dict[tuple[Address, str], dict[str, list[TestDefinition]]] = {}
        if any(selectors_of(manifest)):
            for definitions in self.by_file.values():
                for definition in definitions:
                    address, classname, name = definition.spelling
                    classes.setdefault((address, classname), {}).setdefault(name, []).append(
                        definition
                    )
        selection = SelectorPicks(manifest, [Group(*key, named) for key, named in classes.items()])
        return {
            id(definition): selection.of(number, name)
            for number, named in enumerate(classes.values())
            for name, definitions in named.items()
            for definition in definitions
        }

    def _index(self, file: str) -> NameIndex:
        if file not in self._indexes:
            paths = self._neighbours.get(file, [file])
            definitions = (
                definition for path in paths for definition in self.by_file.get(path, ())
            )
            self._indexes[file] = NameIndex(naming_of(paths[0]), definitions)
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
            yield from self._inherited_by(SourceClass(source, scopes))

    def _inherited_by(self, heir: SourceClass) -> Iterator[TestDefinition]:
        inheritance = self._inheritance
        taken = {test.name for test in inheritance.members(heir)}
        collected = inheritance.runs_its_tests(heir)
        through: tuple[Scope, ...] = ()
        for base in inheritance.ancestors(heir):
            through += (base.scopes[-1],)
            for test in inheritance.members(base):
                if test.name not in taken:
                    taken.add(test.name)
                    yield TestDefinition(test, base.source, *heir, through, collected)
