"""Definitions of tests, by the names that runners give them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from evidence_ladder.languages.naming import Naming, plain_title
from evidence_ladder.linking.selectors import fits_pieces
from evidence_ladder.model.source import ANY_TEXT

if TYPE_CHECKING:
    from evidence_ladder.linking.definitions import TestDefinition

_Template = tuple[list[str], "TestDefinition"]  # with the fixed pieces of its name


class _Names:
    """Definitions by name. A name may hold text that is known only at run time."""

    def __init__(self) -> None:
        self._exact: dict[str, list[TestDefinition]] = {}
        self._templates: dict[str, dict[str, list[_Template]]] = {}  # by their start, then end
        self._start_lengths: set[int] = set()
        self._end_lengths: set[int] = set()

    def add(self, key: str, definition: "TestDefinition") -> None:
        if ANY_TEXT not in key:
            self._exact.setdefault(key, []).append(definition)
            return
        pieces = key.split(ANY_TEXT)
        start, end = pieces[0].rstrip(), pieces[-1].lstrip()
        self._templates.setdefault(start, {}).setdefault(end, []).append((pieces, definition))
        self._start_lengths.add(len(start))
        self._end_lengths.add(len(end))

    def find(self, keys: Iterable[str]) -> "list[TestDefinition]":
        if not (self._exact or self._templates):
            return []
        for key in keys:
            if found := self._exact.get(key) or (self._templates and self._fitting(key)):
                return found
        return []

    def _fitting(self, key: str) -> "list[TestDefinition]":
        """Return the definitions whose fixed text explains the most of a name."""
        templates = list(self._with_the_ends_of(key))
        fitting = [template for template in templates if fits_pieces(template[0], key)]
        if not fitting:  # beside an empty value, a title loses its spaces
            for pieces, definition in templates:
                if fits_pieces([piece.strip() for piece in pieces], key):
                    fitting.append((pieces, definition))
        most = max((len("".join(pieces)) for pieces, _ in fitting), default=0)
        best = (definition for pieces, definition in fitting if len("".join(pieces)) == most)
        return list({id(definition): definition for definition in best}.values())

    def _with_the_ends_of(self, key: str) -> Iterator[_Template]:
        for start in sorted(self._start_lengths):
            by_end = self._templates.get(key[:start]) if start <= len(key) else None
            if by_end:
                for end in sorted(self._end_lengths):
                    if end <= len(key):
                        yield from by_end.get(key[len(key) - end :], ())


class NameIndex:
    """The definitions of one file or package."""

    def __init__(self, naming: Naming, definitions: Iterable["TestDefinition"]) -> None:
        self._naming = naming
        self._whole, self._own, self._vague = _Names(), _Names(), _Names()
        for definition in definitions:
            test, steps = definition.test, definition.steps
            for key in dict.fromkeys(map(naming.key, (steps, *naming.aliases(steps, test)))):
                (self._vague if _is_vague(key) else self._whole).add(key, definition)
            for name in {plain_title(test.name), test.title or ""}:
                if name and not _is_vague(name):
                    self._own.add(name, definition)

    def find(self, scopes: tuple[str, ...], classname: str, name: str) -> "list[TestDefinition]":
        """Find a test by its whole name, with its classes or groups."""
        return self._whole.find(self._naming.keys(scopes, classname, name))

    def guess(self, scopes: tuple[str, ...], classname: str, name: str) -> "list[TestDefinition]":
        """Find a test by its own name alone, or among the names that are nearly all unknown."""
        found = self._own.find(self._naming.own_names(name))
        return found or self._vague.find(self._naming.keys(scopes, classname, name))


def _is_vague(name: str) -> bool:
    return ANY_TEXT in name and len(name.replace(ANY_TEXT, "").strip()) <= 2
