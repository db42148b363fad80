"""Reading the sources of tests: those that could matter, and of them no more than needed."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.ids import IdIndex
from evidence_ladder.model.kinds import Language, language_of
from evidence_ladder.model.source import Focus, TestSource
from evidence_ladder.model.tree import Tree
from evidence_ladder.project.files import MIB, lenient_text
from evidence_ladder.sources import read_tests

SIZE_LIMIT = 10 * MIB

_CLASS = re.compile(r"class\s+(\w+)([^:{]{0,400})")
_WORD = re.compile(r"\w+")
_INHERITING = (Language.PYTHON, Language.JAVA)


class _Glance(NamedTuple):
    """What a file's text tells without being parsed."""

    mentions: bool = False
    defines: frozenset[str] = frozenset()  # classes
    extends: frozenset[str] = frozenset()


def read_whole(tree: Tree, paths: Iterable[str]) -> dict[str, TestSource]:
    return {path: _read(tree, path, None) for path in paths}


def read_relevant(
    tree: Tree,
    paths: Iterable[str],
    wanted: Mapping[str, Collection[str] | None],
    ids: IdIndex,
    already: Mapping[str, TestSource],
) -> dict[str, TestSource]:
    """Files that mention an id, that hold a `wanted` test, or that share tests with such a file."""
    glances = {path: _glance(tree, path, ids) for path in paths}
    relevant = {path for path in glances if glances[path].mentions or path in wanted}
    family = _family(relevant, glances)
    sources = dict(already)
    for path in sorted((relevant | family) - already.keys()):
        names = wanted.get(path, ())
        if names is None or path in family or language_of(path) is not Language.PYTHON:
            sources[path] = _read(tree, path, None)
        else:
            sources[path] = _read(tree, path, Focus(frozenset(names), ids.mention))
    # That a file is unread is worth saying only if a law may depend on it.
    return {path: one for path, one in sources.items() if path in relevant or not one.unread}


def _read(tree: Tree, path: str, focus: Focus | None) -> TestSource:
    try:
        return read_tests(path, tree.read(path, SIZE_LIMIT), focus)
    except UnusableInput as error:
        return TestSource(path, unread=str(error))


def _glance(tree: Tree, path: str, ids: IdIndex) -> _Glance:
    try:
        data = tree.read(path, SIZE_LIMIT)
    except UnusableInput:
        return _Glance(mentions=True)
    text = lenient_text(data)
    classes = _CLASS.findall(text) if language_of(path) in _INHERITING else []
    return _Glance(
        ids.mentions(text),
        frozenset(name for name, _ in classes),
        frozenset(base for _, head in classes for base in _WORD.findall(head)),
    )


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
