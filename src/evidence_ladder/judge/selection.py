"""What the manifest's selectors say of each test."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.judge.selectors import Group, SelectorIndex
from evidence_ladder.model.laws import Manifest, Selector


class Picked(NamedTuple):
    selector: Selector
    law: str | None  # None for an entry of `levels`


def selectors_of(manifest: Manifest) -> Iterator[Picked]:
    for law in manifest.laws:
        for selector in law.tests:
            yield Picked(selector, law.id)
    for selector in manifest.levels:
        yield Picked(selector, None)


class Selection:
    def __init__(self, manifest: Manifest, groups: Sequence[Group]) -> None:
        self.used: set[Selector] = set()
        self.for_laws: set[int] = set()  # the groups in which a law's selector picked a test
        self._picks: dict[int, list[tuple[Picked, Collection[str]]]] = {}
        index = SelectorIndex(groups)
        for picked in selectors_of(manifest):
            for number, names in index.picks(picked.selector):
                self.used.add(picked.selector)
                quick = frozenset(names) if isinstance(names, list) else names
                self._picks.setdefault(number, []).append((picked, quick))
                if picked.law:
                    self.for_laws.add(number)

    def of(self, group: int, name: str) -> list[Picked]:
        return [picked for picked, names in self._picks.get(group, ()) if name in names]
