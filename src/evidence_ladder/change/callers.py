"""The functions through which a test may reach a changed one, found by their names."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from evidence_ladder.change.references import References, Target
from evidence_ladder.change.test_versions import Side
from evidence_ladder.change.users import Users
from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.syntax.words import words_in

_MOST_TARGETS = 300
_MOST_NEIGHBOURS = 120  # the files of code in the widest folder around a function that is searched


class Callers:
    def __init__(self, side: Side) -> None:
        self._side = side
        self._words = cache(lambda path: words_in(side.text(path).encode()))
        self._callers_of = cache(self._find_callers)
        self._around = cache(self._files_around)
        self._users = cache(lambda path: Users(side.snapshot.file(path)))

    def direct(self, target: Target) -> list[Target]:
        """List the definitions of its own file that name it."""
        path = target.path
        symbols = self._users(path).of(target.name) if self._side.text(path) else []
        return [Target.of(path, symbol) for symbol in symbols]

    def distant(self, targets: Iterable[Target]) -> list[Target]:
        """List the definitions near them that lead to them, in any number of steps."""
        found = list(dict.fromkeys(targets))
        seen = set(found)
        for target in found:
            if len(found) > _MOST_TARGETS:
                break
            new = [caller for caller in self._callers_of(target) if caller not in seen]
            seen.update(new)
            found += new
        return found

    def _find_callers(self, target: Target) -> list[Target]:
        references = References(self._side.snapshot, [target], self._words)
        found: list[Target] = []
        for path in self._neighbours(target):
            symbols = self._users(path).of(target.name) if self._side.text(path) else []
            if posixpath.dirname(path) != posixpath.dirname(target.path):
                # In another folder a name alone says little, so its imports must lead there.
                spans = self._side.snapshot.file(path).symbols
                symbols = [symbol for symbol in symbols if references.within(path, spans[symbol])]
            found += (Target.of(path, symbol) for symbol in symbols)
        return list(dict.fromkeys(found))

    def _neighbours(self, target: Target) -> Iterator[str]:
        yield target.path
        for path in self._around(posixpath.dirname(target.path)):
            is_alike = path != target.path and language_of(path) is language_of(target.path)
            if is_alike and target.name in self._words(path):
                yield path

    def _files_around(self, folder: str) -> list[str]:
        """List the code of the widest folder, from this one upwards, that is small enough."""
        inside = [path for path in self._code if path.startswith(posixpath.join(folder, ""))]
        if len(inside) > _MOST_NEIGHBOURS:
            beside = [path for path in inside if posixpath.dirname(path) == folder]
            return beside if len(beside) <= _MOST_NEIGHBOURS else []
        wider = self._around(posixpath.dirname(folder)) if folder else []
        return wider if set(wider).issuperset(inside) else inside

    @cached_property
    def _code(self) -> list[str]:
        return [path for path in self._side.tree.paths if kind_of(path) is Kind.CODE]
