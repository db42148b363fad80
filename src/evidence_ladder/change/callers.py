"""The functions through which a test may reach a changed one, found by their names."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from evidence_ladder.change.references import Target
from evidence_ladder.change.test_versions import Side
from evidence_ladder.change.users import Users
from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.syntax.words import words_in

_MOST_TARGETS = 300
_MOST_NEIGHBOURS = 40  # in a larger folder, only the function's own file is searched


class Callers:
    def __init__(self, side: Side) -> None:
        self._side = side
        self._words: dict[str, set[str]] = {}
        self._users = cache(lambda path: Users(side.snapshot.file(path)))

    def direct(self, target: Target) -> list[Target]:
        """List the definitions of its own file that name it."""
        return self._users_in(target.path, target.name)

    def distant(self, targets: Iterable[Target]) -> list[Target]:
        """List those of their folders that lead to them, in any number of steps."""
        found = list(dict.fromkeys(targets))
        seen = set(found)
        for target in found:
            if len(found) > _MOST_TARGETS:
                break
            for path in self._neighbours(target):
                new = [t for t in self._users_in(path, target.name) if t not in seen]
                seen.update(new)
                found += new
        return found

    def _neighbours(self, target: Target) -> Iterator[str]:
        yield target.path
        beside = self._by_folder.get(posixpath.dirname(target.path), [])
        if len(beside) > _MOST_NEIGHBOURS:
            return
        for path in beside:
            if path != target.path and language_of(path) is language_of(target.path):
                if path not in self._words:
                    self._words[path] = words_in(self._side.text(path).encode())
                if target.name in self._words[path]:
                    yield path

    def _users_in(self, path: str, name: str) -> list[Target]:
        if not self._side.text(path):
            return []
        return [Target.of(path, symbol) for symbol in self._users(path).of(name)]

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._side.tree.paths:
            if kind_of(path) is Kind.CODE:
                found.setdefault(posixpath.dirname(path), []).append(path)
        return found
