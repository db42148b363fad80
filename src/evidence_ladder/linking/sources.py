"""Reading the sources of tests, and of those only the ones that could matter."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.definitions import Catalog, TestDefinition
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.locate import Locator, naming_of
from evidence_ladder.linking.merge import MergedTest, TestClass, merge_by_class
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.results import JUnitReport
from evidence_ladder.model.source import SIZE_LIMIT, Focus, TestSource
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.parallel import on_two_cores
from evidence_ladder.testcode import read_tests

_WORTH_A_CORE = 200  # files
_Reading = TypeVar("_Reading")
_CLASS = re.compile(r"class\s+(\w+)([^:{]{0,400})")
_WORD = re.compile(r"\w+")


class PlacedTest(NamedTuple):
    test: MergedTest
    file: str  # empty if it is unknown
    definitions: list[TestDefinition]


class _Glance(NamedTuple):
    """A first look at a file."""

    source: TestSource | None  # only if it is relevant by itself
    defines: tuple[str, ...] = ()  # classes
    extends: tuple[str, ...] = ()


def placed_tests(
    reports: Sequence[JUnitReport], tree: Tree, root: str, directories: Mapping[str, str]
) -> list[PlacedTest]:
    """Every test of the reports, with its file and its definitions."""
    merged = merge_by_class(reports, Locator(tree, root, tree.paths, directories))
    paths = possible_test_files(tree, merged)
    classes, sources = place(merged, tree, paths)
    wanted = {tests.file for tests in classes}
    catalog = Catalog(read_relevant(tree, paths, wanted, IdIndex(()), sources, {}))
    return [
        PlacedTest(test, "" if tests.file.endswith("/") else tests.file, found.get(name, []))
        for tests in classes
        for found in [catalog.find_each(tests)]
        for name, test in tests.tests.items()
    ]


def possible_test_files(tree: Tree, classes: Sequence[TestClass]) -> list[str]:
    """The files in a language that we parse that may hold tests, or that a report says do."""
    ran = {tests.file for tests in classes}
    return [
        path
        for path in tree.paths
        if (language := language_of(path))
        and language.is_parsed
        and (path in ran or language.has_inline_tests or kind_of(path) is Kind.TEST)
    ]


def place(
    classes: Sequence[TestClass], tree: Tree, paths: Sequence[str]
) -> tuple[Sequence[TestClass], dict[str, TestSource]]:
    """Find the files of tests whose reports name only a package, or no file at all.

    Gives the sources that were read for it too.
    """
    unplaced: dict[str, list[TestClass]] = {}
    for tests in classes:
        if not language_of(tests.file):
            unplaced.setdefault(tests.file, []).append(tests)
    neighbours: dict[str, list[str]] = {}
    for path in paths if unplaced else ():
        if (stand_in := naming_of(path).stand_in(path)) is not None:
            neighbours.setdefault(stand_in, []).append(path)
    needed = [
        path
        for stand_in, files in neighbours.items()
        if any(
            naming_of(files[0]).may_hold(stand_in, tests.classname, next(iter(tests.tests)))
            for tests in unplaced.get(stand_in, ())
        )
        for path in files
    ]
    sources = read_whole(tree, sorted(needed))
    return Catalog(sources).with_files(classes) if sources else classes, sources


def read_whole(tree: Tree, paths: Sequence[str]) -> dict[str, TestSource]:
    def read(path: str) -> TestSource:
        data = _content(tree, path)
        return data if isinstance(data, TestSource) else read_tests(path, data)

    return _each(read, paths)


def read_relevant(
    tree: Tree,
    paths: Sequence[str],
    wanted: Collection[str],
    ids: IdIndex,
    already: Mapping[str, TestSource],
    only: Mapping[str, str],
) -> dict[str, TestSource]:
    """Read the files that are wanted or mention an id, and those that share tests with them.

    In a file of `only`, just the tests matter that its text names, or that mention an id.
    """

    def glance(path: str) -> _Glance:
        data = _content(tree, path)
        if isinstance(data, TestSource):
            return _Glance(data)
        text = lenient_text(data)
        classes = _CLASS.findall(text) if naming_of(path).inherits else []
        defines = tuple(name for name, _ in classes)
        extends = tuple(base for _, head in classes for base in _WORD.findall(head))
        if path not in wanted and not ids.mentions(text):
            return _Glance(None, defines, extends)
        focus = Focus(only[path], ids.mentions) if path in only else None
        return _Glance(already.get(path) or read_tests(path, data, focus), defines, extends)

    glances = _each(glance, paths)
    relevant = {path: one.source for path, one in glances.items() if one.source}
    relatives = sorted(_family(set(relevant), glances) - relevant.keys())
    sources = {**already, **relevant, **read_whole(tree, relatives)}
    # That a file is unread is worth saying only if a law may depend on it.
    return {
        path: one for path, one in sorted(sources.items()) if path in relevant or not one.unread
    }


def _each(read: Callable[[str], _Reading], paths: Sequence[str]) -> dict[str, _Reading]:
    readings = on_two_cores(read, paths, worth_it=len(paths) > _WORTH_A_CORE)
    return dict(zip(paths, readings, strict=True))


def _content(tree: Tree, path: str) -> bytes | TestSource:
    """Its bytes, or else why it is unread."""
    try:
        return tree.read(path, SIZE_LIMIT)
    except UnusableInput as error:
        return TestSource(path, unread=str(error))


def _family(relevant: set[str], glances: Mapping[str, _Glance]) -> set[str]:
    """The files tied by inheritance to relevant ones: their heirs, and all ancestors."""
    definers: dict[str, set[str]] = {}
    for path, glance in glances.items():
        for name in glance.defines:
            definers.setdefault(name, set()).add(path)
    parents: dict[str, set[str]] = {}
    heirs: dict[str, set[str]] = {}
    for path, glance in glances.items():
        for parent in (one for name in glance.extends for one in definers.get(name, ())):
            parents.setdefault(path, set()).add(parent)
            heirs.setdefault(parent, set()).add(path)
    return _reached(_reached(relevant, heirs), parents) & (parents.keys() | heirs.keys())


def _reached(start: set[str], edges: Mapping[str, set[str]]) -> set[str]:
    reached, pending = set(start), list(start)
    while pending:
        new = edges.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached
