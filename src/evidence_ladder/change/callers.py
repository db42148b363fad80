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
        self._words: dict[str, set[str]] = {}
        self._around = cache(self._files_around)
        self._users = cache(lambda path: Users(side.snapshot.file(path)))

    def direct(self, target: Target) -> list[Target]:
        """List the definitions of its own file that name it."""
        return self._users_in(target.path, target.name)

    def distant(self, targets: Iterable[Target]) -> list[Target]:
        """List the definitions near them that lead to them, in any number of steps."""
        found = list(dict.fromkeys(targets))
        seen = set(found)
        for target in found:
            if len(found) > _MOST_TARGETS:
                break
            for path in self._neighbours(target):
                new = [t for t in self._near_users(path, target) if t not in seen]
                seen.update(new)
                found += new
        return found

    def _neighbours(self, target: Target) -> Iterator[str]:
        yield target.path
        for path in self._around(posixpath.dirname(target.path)):
            if path != target.path and language_of(path) is language_of(target.path):
                if path not in self._words:
                    self._words[path] = words_in(self._side.text(path).encode())
                if target.name in self._words[path]:
                    yield path

    def _near_users(self, path: str, target: Target) -> list[Target]:
        """In another folder a name alone says little, so its imports must lead to the target."""
        if posixpath.dirname(path) == posixpath.dirname(target.path):
            return self._users_in(path, target.name)
        references, symbols = (
            References(self._side.snapshot, [target]),
            self._users(path).of(target.name),
        )
        spans = self._side.snapshot.file(path).symbols
        return [Target.of(path, name) for name in symbols if references.within(path, spans[name])]

    def _users_in(self, path: str, name: str) -> list[Target]:
        if not self._side.text(path):
            return []
        return [Target.of(path, symbol) for symbol in self._users(path).of(name)]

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
