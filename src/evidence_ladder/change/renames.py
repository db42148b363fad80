"""What a change does to the names of constants and errors that checks expect."""

import builtins
import re
from collections.abc import Iterator, Set
from functools import cached_property

from evidence_ladder.change.test_versions import Side
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.model.change import Change
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.syntax.words import words_in
from evidence_ladder.testcode.checks import Check

_CAPITALISED = re.compile(r"\b[A-Z]\w*")
_ENUM = re.compile(r"\benum\s+\w+[^{;]*\{(?:[^{}]|\{[^{}]*\})*")
# What a class extends, what Ruby's `Class.new` does, and what a Go error wraps.
_BASES = re.compile(rb"\bclass\s+\w+(?:\([^)]*|[^{\n]*)|\bClass\.new\(.*|%w.*")


class Renames:
    def __init__(self, change: Change, base: Side, head: Side) -> None:
        self._change, self._base, self._head = change, base, head
        self.of_definitions = {
            move.old_name.rpartition(".")[2]: move.name.rpartition(".")[2] for move in change.moves
        }

    def applied(self, check: Check, *, to_constants: bool = False) -> Check:
        """Spell a check of the base with today's names. Those of constants take longer to find."""
        names = self._of_constants if to_constants else self.of_definitions
        if not names:
            return check
        subject = tuple(names.get(token, token) for token in check.subject)
        expected = tuple(names.get(token, token) for token in check.expected)
        return check._replace(subject=subject, expected=expected)

    def with_base_errors(self, new: Check, old: Check) -> Check:
        """Spell an expected error as the old one, if it is a narrower kind of that."""
        before = old.subject + old.expected
        gone = {token for token in before if token[0].isupper()} - {*new.subject, *new.expected}
        if not gone or old.relation is not Relation.RAISES:
            return new

        def widened(tokens: tuple[str, ...]) -> tuple[str, ...]:
            spelled: list[str] = []
            for token in tokens:
                bases = gone & self._bases(new.place.file, token) if token[0].isupper() else set()
                while bases and spelled[-1:] == ["::"] and spelled[-2] not in old.expected:
                    del spelled[-2:]  # its module
                spelled.append(min(bases, default=token))
            return tuple(spelled)

        return new._replace(subject=widened(new.subject), expected=widened(new.expected))

    def _bases(self, path: str, name: str) -> set[str]:
        """Find the names of all that an error extends or wraps, from a file that uses it."""
        found, pending = {name}, [(path, name)]
        while pending:
            path, name = pending.pop()
            if isinstance(built_in := getattr(builtins, name, None), type) and path.endswith(".py"):
                found.update(base.__name__ for base in built_in.__mro__)
            for defined in self._head.definitions(path, name):
                file = self._head.snapshot.file(defined.path)
                for span in file.symbols.get(defined.symbol, ()):
                    head = _BASES.search(file.tree.data, span.start, span.stop)
                    bases = words_in(head[0]) - found if head else set()
                    found |= bases
                    pending += ((defined.path, base) for base in bases)
        return found

    @cached_property
    def _of_constants(self) -> dict[str, str]:
        """Pair a name that a file no longer declares with the new one in the same lines."""
        found: dict[str, str] = {}
        for path, file in self._change.files.items():
            if file.old_path and not file.same_code and kind_of(path) is not Kind.TEST:
                before, now = self._base.text(file.old_path), self._head.text(path)
                old_names, names = (set(_CAPITALISED.findall(text)) for text in (before, now))
                gone, added = old_names - names, names - old_names
                if gone and added:
                    found.update(self._declared_pairs(file.old_path, path, gone, added))
        return found

    def _declared_pairs(
        self, old_path: str, path: str, gone: Set[str], added: Set[str]
    ) -> Iterator[tuple[str, str]]:
        before = _by_line(self._base.text(old_path), gone)
        now = _by_line(self._head.text(path), added)
        was, is_now = _declared(self._base, old_path), _declared(self._head, path)
        for line in filter(now.__contains__, before):
            for old, new in zip(before[line], now[line], strict=False):
                if old in was and new in is_now:
                    yield old, new


def _by_line(text: str, names: Set[str]) -> dict[str, list[str]]:
    """List some names in order, by the text of the lines that have them, less those names."""
    found: dict[str, list[str]] = {}
    for line in text.split("\n"):
        if own := [name for name in _CAPITALISED.findall(line) if name in names]:
            rest = _CAPITALISED.sub(lambda name: "" if name[0] in names else name[0], line)
            found.setdefault("".join(rest.split()), []).extend(own)
    return found


def _declared(side: Side, path: str) -> set[str]:
    variants = _CAPITALISED.findall(" ".join(_ENUM.findall(side.text(path))))
    return {*variants, *(name.rpartition(".")[2] for name in side.snapshot.imports.symbols(path))}
