"""Tests that keep their values, and now ask them of something other than before."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from evidence_ladder.change.matching import Held
from evidence_ladder.change.test_versions import Side
from evidence_ladder.change.users import Users
from evidence_ladder.languages.imports import Defined
from evidence_ladder.syntax.words import words_in

_SIZES = {"len", "length", "size", "count"}


class Redirects:
    def __init__(self, base: Side, head: Side) -> None:
        self._base, self._head = base, head
        self._names, self._words = cache(_defined_in), cache(_words_of)

    def swaps_a_name(self, code: Collection[str], old: Held, new: Held) -> bool:
        """Return True if `bill.owed` gives way to `bill.paid`, and some files of code had both.

        A name that the change takes from those files, or brings into them, is a rename.
        """
        swap = swapped_names(old, new)
        if swap is None or _SIZES.issuperset(swap):
            return False
        are_both_there = all(
            self._has(side, code, name, held)
            for name, held in zip(swap, (old, new), strict=True)
            for side in (self._base, self._head)
        )
        return are_both_there and not any(self._wraps(path, *swap) for path in code)

    def _wraps(self, path: str, old: str, new: str) -> bool:
        """Return True if the old function calls the new one, as a deprecated alias does."""
        if not {old, new} <= self._names(self._head, path):
            return False
        users = Users(self._head.snapshot.file(path)).of(new)
        return any(user.rpartition(".")[2] == old for user in users)

    def _has(self, side: Side, code: Collection[str], name: str, user: Held) -> bool:
        """Return True for a definition of those files, or for a field that they name."""
        paths = [path for path in code if name in self._words(side, path)]
        if any(name in self._names(side, path) for path in paths):
            return True
        return bool(paths and re.search(rf"\.{re.escape(name)}\b(?![(!:])", user.check.text))

    def of_imports(
        self, code: Collection[str], old_path: str, path: str
    ) -> Iterator[tuple[str, str, str]]:
        """Yield each name of some code that tests now take from elsewhere, with both places."""
        base, head = self._base, self._head
        used = self._words(base, old_path) & self._words(head, path)
        for name in sorted(used & {name for file in code for name in self._names(base, file)}):
            was, now = _meaning(base, old_path, name), _meaning(head, path, name)
            if was and now and was != now and was.path in code and self._is_passed_over(was, now):
                yield name, "::".join(was), "::".join(now)

    def _is_passed_over(self, was: Defined, now: Defined) -> bool:
        """Return False if the definition has moved, or if one of the two only wraps the other."""
        imports = self._head.snapshot.imports
        if not (was.symbol and now.symbol) or imports.definition(*was) != was:
            return False
        owner = was.symbol.partition(".")[0]
        wraps_it = any(
            used.path == was.path and used.symbol.partition(".")[0] == owner
            for used in imports.used_by(*now)
        )
        return not wraps_it and now not in imports.used_by(*was)


def swapped_names(old: Held, new: Held) -> tuple[str, str] | None:
    """Return the old and the new name, if two checks differ in nothing but one of those."""
    before, now = (held.check.subject + held.check.expected for held in (old, new))
    if before == now or len(before) != len(now):
        return None
    swap, *others = {pair for pair in zip(before, now, strict=True) if pair[0] != pair[1]}
    return None if others or not all(map(str.isidentifier, swap)) else swap


def _words_of(side: Side, path: str) -> set[str]:
    return words_in(side.text(path).encode())


def _defined_in(side: Side, path: str) -> set[str]:
    symbols = side.snapshot.imports.symbols(path) if side.has(path) else ()
    return {symbol.rpartition(".")[2] for symbol in symbols}


def _meaning(side: Side, path: str, name: str) -> Defined | None:
    return next(iter(side.definitions(path, name)), None)
