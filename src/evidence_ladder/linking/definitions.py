"""Finding the definition, in the sources, of a test that a report names."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.languages.kinds import SCRIPTS, Language, language_of
from evidence_ladder.linking.addresses import Address, address_of, bare_name, is_dotted, plain_title
from evidence_ladder.linking.merge import NODE_CLASSNAME, MergedTest, TestClass
from evidence_ladder.linking.selectors import Group, fits_pieces
from evidence_ladder.model.source import ANY_TEXT, Scope, SourceTest, TestSource

_GO_REPEAT = re.compile(r"#\d+(?=/|$)")
_TEST_CLASS = re.compile(r"Test.*|.*(?:Tests?|TestCase|IT)")
_FEW = 50
_Class = tuple[TestSource, tuple[Scope, ...]]


class Definition(NamedTuple):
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


class _Shelf:
    """Definitions by the name that their runner gives them."""

    def __init__(self, definitions: Iterable[Definition], *, needs_text: bool = False) -> None:
        """`needs_text`: a name that is nearly all run-time text could be from any file."""
        self._exact: dict[str, list[Definition]] = {}
        self._by_own_name: dict[str, list[Definition]] = {}
        self._templates: dict[str, list[tuple[list[str], Definition]]] = {}
        for definition in definitions:
            test = definition.test
            key = _key(language_of(definition.home.path), definition.steps)
            if ANY_TEXT not in key:
                self._exact.setdefault(key, []).append(definition)
            elif not needs_text or len(key.replace(ANY_TEXT, "").strip()) > 2:
                pieces = key.split(ANY_TEXT)
                self._templates.setdefault(pieces[0][:4], []).append((pieces, definition))
            if ANY_TEXT in definition.steps[:-1]:  # a helper, which may be called at the top level
                steps = tuple(step for step in definition.steps if step != ANY_TEXT)
                self._exact.setdefault(plain_title(*steps), []).append(definition)
            for name in {plain_title(test.name), test.title or ""} - {""}:
                self._by_own_name.setdefault(name, []).append(definition)

    def named(self, key: str) -> list[Definition]:
        return self._exact.get(key) or [
            definition
            for length in range(min(len(key), 4) + 1)
            for pieces, definition in self._templates.get(key[:length], ())
            if fits_pieces(pieces, key)
        ]

    def titled(self, name: str) -> list[Definition]:
        return self._by_own_name.get(name, [])


class Catalog:
    """Every test of the sources that were read."""

    def __init__(self, sources: Mapping[str, TestSource]) -> None:
        self._sources = sources
        self.by_file = {path: list(self._run_from(source)) for path, source in sources.items()}
        self._shelves: dict[str, _Shelf] = {}

    def may_define(self, tests: TestClass) -> bool:
        if tests.file.endswith("/"):
            return True
        return bool(self.by_file.get(tests.file)) if tests.file else may_be_a_script(tests)

    def find_each(self, tests: TestClass, scopes: tuple[str, ...]) -> dict[str, list[Definition]]:
        """By the test's name. Some of those with no definition are left out."""
        names: Iterable[str] = tests.tests
        if language_of(tests.file) is Language.PYTHON:  # an excerpt defines few of them
            starts = tuple({step for one in self.by_file[tests.file] for step in one.steps})
            if len(starts) <= _FEW:
                names = [name for name in names if name.startswith(starts)]
        return {name: self.find(tests, name, scopes) for name in names}

    def find(self, tests: TestClass, name: str, scopes: tuple[str, ...]) -> list[Definition]:
        """More than one where the report does not tell them apart."""
        shelf = self._shelf(tests.file)
        language = Language.GO if tests.file.endswith("/") else language_of(tests.file)
        if language is Language.PYTHON:
            return shelf.named(_key(language, (*scopes, bare_name(name))))
        if language is Language.JAVA:
            method = bare_name(name)
            found = shelf.named(_key(language, (*scopes, method)))
            return found or shelf.titled(name) or shelf.titled(method)
        if language is Language.GO:
            return _go_definitions(shelf, name)
        # jest-junit's templates may put the `describe`s in the class, or leave them out.
        return (
            shelf.named(plain_title(*scopes, name))
            or shelf.named(plain_title(tests.classname, name))
            or (shelf.titled(plain_title(name)) if tests.file else [])
        )

    def _shelf(self, file: str) -> _Shelf:
        if file not in self._shelves:
            paths = self._neighbours.get(file, [file])
            definitions = (one for path in paths for one in self.by_file.get(path, ()))
            self._shelves[file] = _Shelf(definitions, needs_text=not file)
        return self._shelves[file]

    @cached_property
    def _neighbours(self) -> dict[str, list[str]]:
        """The files that a test may be in, when its report names only a package, or nothing."""
        files: dict[str, list[str]] = {}
        for path in self._sources:
            if language_of(path) is Language.GO:
                files.setdefault(package_of(path), []).append(path)
            elif language_of(path) in SCRIPTS:
                files.setdefault("", []).append(path)
        return files

    def _run_from(self, source: TestSource) -> Iterator[Definition]:
        for test in source.tests:
            yield Definition(test, source, source, test.scopes, (), test.collected)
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
                        yield Definition(test, origin, source, scopes, through, collected)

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
        """Imports are not followed: of several classes with the name, the nearest, if one is."""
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


def package_of(path: str) -> str:
    """How a Go package's folder stands in for the file of its tests."""
    return (path.rpartition("/")[0] or ".") + "/"


def may_be_a_script(tests: TestClass) -> bool:
    """Whether tests with no file could be JavaScript's, whose runners often name none."""
    classname = tests.classname
    return classname == NODE_CLASSNAME or classname in tests.tests or not is_dotted(classname)


def with_files(classes: Iterable[TestClass], catalog: Catalog) -> list[TestClass]:
    """Give a file to each test that lacks one, where just one file defines it."""
    placed: dict[tuple[str, str, tuple[str, ...]], dict[str, MergedTest]] = {}
    settled = []
    for tests in classes:
        if language_of(tests.file) or not catalog.may_define(tests):
            settled.append(tests)
            continue
        scopes = address_of(tests).scopes
        for name, test in tests.tests.items():
            files = {one.home.path for one in catalog.find(tests, name, scopes)}
            file = files.pop() if len(files) == 1 else tests.file
            placed.setdefault((file, tests.classname, tests.describes), {})[name] = test
    return settled + [TestClass(*key, tests) for key, tests in placed.items()]


def _key(language: Language | None, steps: tuple[str, ...]) -> str:
    if language in SCRIPTS:
        return plain_title(*steps)
    return ("/" if language is Language.GO else "::").join(steps)


def _go_definitions(shelf: _Shelf, name: str) -> list[Definition]:
    """A subtest that the source does not spell out is a part of the test above it."""
    steps = _GO_REPEAT.sub("", name).split("/")
    for end in range(len(steps), 0, -1):
        if found := shelf.named("/".join(steps[:end])):
            return found
    return []


class Unrun(NamedTuple):
    definition: Definition
    address: Address
    classname: str  # near to how its runner would spell it
    name: str

    @property
    def group(self) -> Group:
        return Group(self.address, self.classname, (self.name,))


def unrun_tests(
    catalog: Catalog, ran: Collection[int], unexplained: Collection[str]
) -> list[Unrun]:
    """`ran` has the `id` of each definition that a report holds.

    A file in `unexplained` has results that fit no definition. A test whose name is made at run
    time may be one of those.
    """
    unrun: list[Unrun] = []
    for path, definitions in catalog.by_file.items():
        absent = [one for one in definitions if one.collected and id(one) not in ran]
        if absent and language_of(path) in SCRIPTS:
            # `node --test` reports a test that has subtests as a suite.
            parents = {one.steps[:end] for one in definitions for end in range(len(one.steps))}
            absent = [one for one in absent if one.steps not in parents]
        if path in unexplained:
            absent = [one for one in absent if ANY_TEXT not in "".join(one.steps)]
        unrun += map(_spelled, absent)
    return unrun


def _spelled(definition: Definition) -> Unrun:
    path = definition.home.path
    *scopes, name = steps = [step.replace(ANY_TEXT, "…") for step in definition.steps]
    language = language_of(path)
    if language is Language.PYTHON:
        classname = ".".join([path.removesuffix(".py").replace("/", "."), *scopes])
        return Unrun(definition, Address(path, tuple(scopes)), classname, name)
    if language is Language.JAVA:
        package = path.rpartition("java/")[2].split("/")[:-1]
        classname = ".".join([*package, "$".join(scopes)])
        return Unrun(definition, Address(path, tuple(scopes)), classname, name)
    joint = "/" if language is Language.GO else " > "
    return Unrun(definition, Address(path, joint=joint), path, joint.join(steps))
