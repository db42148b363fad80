"""Reading the sources of tests: those that could matter, and of them no more than needed."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

from evidence_ladder.languages import read_tests
from evidence_ladder.languages.kinds import Language, language_of
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.source import Focus, TestSource
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.files import MIB
from evidence_ladder.repo.parallel import on_two_cores

SIZE_LIMIT = 10 * MIB

_WORTH_A_CORE = 200  # files
_WORTH_EXCERPTS = 10  # files; fewer are read whole in the time that setting up takes
_Reading = TypeVar("_Reading")
_CLASS = re.compile(r"class\s+(\w+)([^:{]{0,400})")
_WORD = re.compile(r"\w+")
_INHERITING = (Language.PYTHON, Language.JAVA)


class _Glance(NamedTuple):
    """A first look at a file."""

    source: TestSource | None  # only if it is relevant by itself
    defines: tuple[str, ...] = ()  # classes
    extends: tuple[str, ...] = ()
    is_focused: bool = False  # `source` may lack tests that only an heir makes relevant


def read_whole(tree: Tree, paths: Sequence[str]) -> dict[str, TestSource]:
    def read(path: str) -> TestSource:
        data = _content(tree, path)
        return data if isinstance(data, TestSource) else read_tests(path, data)

    return _each(read, paths)


def read_relevant(
    tree: Tree,
    paths: Sequence[str],
    wanted: Mapping[str, Collection[str] | None],
    ids: IdIndex,
    already: Mapping[str, TestSource],
) -> dict[str, TestSource]:
    """Files that mention an id, that hold a `wanted` test, or that share tests with such a file."""

    def glance(path: str) -> _Glance:
        data = _content(tree, path)
        if isinstance(data, TestSource):
            return _Glance(data)
        text = lenient_text(data)
        classes = _CLASS.findall(text) if language_of(path) in _INHERITING else []
        defines = tuple(name for name, _ in classes)
        extends = tuple(base for _, head in classes for base in _WORD.findall(head))
        if path not in wanted and not ids.mentions(text):
            return _Glance(None, defines, extends)
        names = wanted.get(path, ())
        if names is None or len(paths) <= _WORTH_EXCERPTS or language_of(path) != Language.PYTHON:
            return _Glance(already.get(path) or read_tests(path, data), defines, extends)
        source = read_tests(path, data, Focus(frozenset(names), ids.mention))
        return _Glance(source, defines, extends, is_focused=True)

    glances = _each(glance, paths)
    relevant = {path: one.source for path, one in glances.items() if one.source}
    family = _family(set(relevant), glances)
    partly_read = [path for path in family if path not in relevant or glances[path].is_focused]
    sources = {**already, **relevant, **read_whole(tree, sorted(partly_read))}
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
