"""Searching the tests, and their data, for examples with a given input and result."""

from collections.abc import Iterator, Sequence, Set
from functools import cache, cached_property
from typing import NamedTuple

from evidence_ladder.change.fitted.examples import Example, examples_in_data, examples_of
from evidence_ladder.change.fitted.literals import Value, is_special, sign_of
from evidence_ladder.change.support import names_of, quoted_names
from evidence_ladder.change.test_versions import Side
from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import Kind, is_source, kind_of
from evidence_ladder.model.change import Change, ChangedFunction

_DATA = (".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml", ".feature")


class Search(NamedTuple):
    function: ChangedFunction
    linked: Set[str]  # the files of its law's tests
    given: Value
    result: Sequence[Value]

    @property
    def rare_values(self) -> list[Value]:
        """List those that are worth a search of the text, or else the input."""
        return [value for value in (self.given, *self.result) if is_special(value)] or [self.given]


def may_spell(side: Side, path: str, value: Value) -> bool:
    return bool(sign_of(value).search(side.text(path)))


class ExampleFinder:
    def __init__(self, change: Change, base: Side, head: Side) -> None:
        self._change, self._base, self._head = change, base, head
        self._spells = cache(lambda path, value: may_spell(head, path, value))
        self._examples = cache(_examples_in)

    def in_base(self, search: Search) -> list[Example]:
        return self._found(search, self._base)

    def in_head(self, search: Search) -> list[Example]:
        return self._found(search, self._head)

    def _found(self, search: Search, side: Side) -> list[Example]:
        value = next(filter(is_special, search.rare_values), "")
        found: list[Example] = []
        for path in self._files(search):
            names = frozenset() if path in search.linked else self._names_beside(search.function)
            own_path = self._change.old_path_of(path) if side is self._base else path
            if side.has(own_path):
                found += self._examples(side, own_path, value, names)
        return [example for example in found if example.shows(search.given, search.result)]

    def _files(self, search: Search) -> Iterator[str]:
        """Yield the files of tests and of their data that may have such an example of this code."""
        code, values = search.function.path, search.rare_values
        language = language_of(code)
        if language is None:
            return
        words = [*search.function.name.lower().split("."), language.stem(code).lower()]
        inline = [code] if language.has_inline_tests else []
        for path in dict.fromkeys([*inline, *sorted(search.linked), *self._tests]):
            if language_of(path) is not language:
                continue
            if path in search.linked:
                yield from self._behind_linked(path, values)
            elif self._spells_all(path, values):
                text = self._head.text(path).lower()
                if any(word and word in text for word in words):
                    yield path

    def _behind_linked(self, test: str, values: Sequence[Value]) -> Iterator[str]:
        """The values of a linked test may be constants of other files, or stand in its data."""
        homes = [test, *self._head.snapshot.imports.support_of(test)]
        if any(self._spells(home, values[0]) for home in homes):
            yield test
        quoted = quoted_names(self._head.text(test))
        for path in self._data:
            if names_of(path) & quoted and self._spells_all(path, values):
                yield path

    def _spells_all(self, path: str, values: Sequence[Value]) -> bool:
        return all(self._spells(path, value) for value in values)

    def _names_beside(self, function: ChangedFunction) -> frozenset[str]:
        """Name what its file defines. An unlinked test that uses none of that is of other code."""
        symbols = self._head.snapshot.imports.symbols(function.path)
        return frozenset(symbol.rpartition(".")[2] for symbol in symbols)

    @cached_property
    def _tests(self) -> list[str]:
        paths = self._head.tree.paths
        return [path for path in paths if is_source(path) and kind_of(path) is Kind.TEST]

    @cached_property
    def _data(self) -> list[str]:
        return [path for path in self._head.tree.paths if path.endswith(_DATA)]


def _examples_in(side: Side, path: str, value: Value, names: frozenset[str]) -> list[Example]:
    """Read the tests that spell a value; or all, if it stands outside them, as in a table.

    With `names`, only tests that use one of them count, also through a helper of their file.
    """
    if not is_source(path):
        return list(examples_in_data(path, side.text(path)))
    holding = {n for n, line in enumerate(side.lines(path), 1) if sign_of(value).search(line)}
    is_shared = not holding or not holding <= side.source(path).lines_of_tests
    used = side.with_callers(path, set(names)) if names else set()
    examples = []
    for test in side.snapshot.tests(path):
        span = test.source.span
        if is_shared or not holding.isdisjoint(span):
            has_rows = test.block.is_row or test.source.parameterized  # they may name the code
            if not names or has_rows or not used.isdisjoint(side.words_of(path, span)):
                examples += examples_of(test, side)
    return examples
