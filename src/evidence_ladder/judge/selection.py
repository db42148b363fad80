"""What the manifest's selectors say of each test."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.judge.addresses import bare_name
from evidence_ladder.judge.selectors import Group, SelectorIndex, path_pattern
from evidence_ladder.model.laws import Manifest, Selector
from evidence_ladder.model.words import nearest

# Each hint is a search through the paths.
_MOST_HINTS = 5
_MOST_PATHS = 500


class Picked(NamedTuple):
    selector: Selector
    law: str | None  # None for an entry of `levels`


def selectors_of(manifest: Manifest) -> Iterator[Picked]:
    for law in manifest.laws:
        for selector in law.tests:
            yield Picked(selector, law.id)
    for selector in manifest.levels:
        yield Picked(selector, None)


def respellings(stale: Sequence[Selector], groups: Sequence[Group]) -> dict[Selector, str | None]:
    """For each selector that matches nothing, a close one that would."""
    return {
        selector: _respelled(selector, groups) if number < _MOST_HINTS else None
        for number, selector in enumerate(stale)
    }


def _respelled(selector: Selector, groups: Sequence[Group]) -> str | None:
    if "*" in selector.text:
        return None
    written, rest = path_pattern(selector), selector.text.partition("::")[2]
    paths = {group.address.path for group in groups}
    path = written if written in paths else nearest(written, sorted(paths)[:_MOST_PATHS], 0.8)
    names = (
        "::".join(group.address.steps(name if group.address.joint else bare_name(name)))
        for group in groups
        if group.address.path == path
        for name in group.names
    )
    name = nearest(rest, names) if path and rest else ""
    if not path or name is None:
        return None
    return "::".join(filter(None, [path.removeprefix(f"{selector.folder}/"), name]))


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
