"""Finding the tests that a selector picks, without trying every selector on every test."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.languages.naming import Address, bare_name, without_parameters
from evidence_ladder.model.laws import Manifest, Selector
from evidence_ladder.model.words import nearest
from evidence_ladder.repo import globs

Pick = tuple[int, Collection[str]]  # a group's number, and names of tests in it
_Index = tuple[list[str], dict[str, list[int]]]  # sorted keys, and the groups under each
# Each hint is a search through the paths.
_MOST_HINTS = 5
_MOST_PATHS = 500
_FEW_PATHS = 50
_OPENS_PARAMETERS = re.compile(r"[\[(]| with data set")
_BETWEEN_WORDS = re.compile(r"::|[*\s>/]")


class Group(NamedTuple):
    """Tests that share a file and a class."""

    address: Address
    classname: str
    names: Collection[str]


def path_pattern(selector: Selector) -> str:
    head = selector.text.partition("::")[0]
    return f"{selector.folder}/{head}" if selector.folder else head


class SelectorIndex:
    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = groups

    def picks(self, selector: Selector) -> list[Pick]:
        return self._by_path(selector) or list(self._as_reported(selector))

    def _by_path(self, selector: Selector) -> list[Pick]:
        pattern, rest = path_pattern(selector), selector.text.partition("::")[2]
        if not pattern:
            return []
        numbers = self._in_files(pattern, rest)
        if not rest:
            return [(number, self._groups[number].names) for number in numbers]
        if "*" in rest:
            return self._within(numbers, rest.removeprefix("*::"), any_class=True)
        # As pytest reads it; else with the class left out, if only one class can be meant.
        exact = self._within(numbers, rest, any_class=False)
        loose = [] if exact else self._within(numbers, rest, any_class=True)
        return exact or (loose if len({self._path(n) for n, _ in loose}) == len(loose) else [])

    def _in_files(self, pattern: str, rest: str) -> list[int]:
        """Find the groups in the files that match. If those are many, start from the name."""
        paths = self._path_set.likely(pattern)
        if len(paths) > _FEW_PATHS and not globs.fixed_start(pattern) and _leaf_start(rest):
            return [n for n in self._named(rest) if globs.matches(pattern, self._path(n))]
        _, groups_of = self._paths
        return [number for path in globs.select(pattern, paths) for number in groups_of[path]]

    def _within(self, numbers: Iterable[int], pattern: str, *, any_class: bool) -> list[Pick]:
        found: list[Pick] = []
        for number in numbers:
            address, _, names = self._groups[number]
            spelled = pattern.replace("::", address.joint or "::")
            picked = [name for name in names if _leads_to(spelled, address, name, any_class)]
            if not picked and address.joint == " " and address.path.endswith(".rb"):
                spelled = _in_words(pattern)
                picked = [n for n in names if _leads_to(spelled, address, _in_words(n), any_class)]
            if picked:
                found.append((number, picked))
        return found

    def _as_reported(self, selector: Selector) -> Iterator[Pick]:
        """`classname::name`, a class alone, or a package of classes."""
        text = selector.text
        head, _, rest = text.partition("::")
        for number in self._with_likely_class(head, rest):
            address, classname, names = self._groups[number]
            if selector.folder and not self._may_be_under(address.path, selector.folder):
                continue
            if fits_stars(text, classname) or (not rest and fits_stars(f"{text}.*", classname)):
                yield number, names
            elif rest and fits_stars(head, classname.partition("::")[0]):
                picked = [name for name in names if _is_spelled(text, classname, name)]
                if picked:
                    yield number, picked

    def _with_likely_class(self, head: str, rest: str) -> list[int]:
        """Find the groups whose class may fit `head`, without trying all of them."""
        start = head.partition("*")[0]
        if start:
            return _starting(self._classnames, start)
        if max(head.split("*"), key=len) not in self._all_classnames:
            return []  # as for `**/test_a.py`, which is seldom a class
        return self._named(rest) if _leaf_start(rest) else _starting(self._classnames, "")

    def _may_be_under(self, path: str, folder: str) -> bool:
        return path.startswith(f"{folder}/") or not _starting(self._paths, f"{folder}/")

    def _path(self, number: int) -> str:
        return self._groups[number].address.path

    def _named(self, pattern: str) -> list[int]:
        return sorted(set(_starting(self._steps, _leaf_start(pattern))))

    @cached_property
    def _paths(self) -> _Index:
        groups = enumerate(self._groups)
        return _index((group.address.path, n) for n, group in groups if group.address.path)

    @cached_property
    def _path_set(self) -> globs.PathSet:
        return globs.PathSet(self._paths[0])

    @cached_property
    def _classnames(self) -> _Index:
        return _index((group.classname, number) for number, group in enumerate(self._groups))

    @cached_property
    def _all_classnames(self) -> str:
        return "\n".join(self._classnames[0])

    @cached_property
    def _steps(self) -> _Index:
        return _index(
            (step, number)
            for number, (address, _, names) in enumerate(self._groups)
            for step in {step for name in names for step in address.steps(name)}.union(names)
        )


def _in_words(name: str) -> str:
    """Part `Shop::Stock#reserve` into words. RSpec joins such steps with no space."""
    return " ".join(re.sub(r"::|(?=[#.]\w)", " ", name).split())


def _index(pairs: Iterable[tuple[str, int]]) -> _Index:
    groups: dict[str, list[int]] = {}
    for key, number in pairs:
        groups.setdefault(key, []).append(number)
    return sorted(groups), groups


def _starting(index: _Index, start: str) -> list[int]:
    keys, groups = index
    return [number for key in globs.starting_with(start, keys) for number in groups[key]]


def _leaf_start(pattern: str) -> str:
    """What the last step of a selector starts with, however a runner joins the steps."""
    last = pattern.rpartition("::")[2]
    return re.split(r"[* /]", last, maxsplit=1)[0]


def _leads_to(pattern: str, address: Address, name: str, any_class: bool) -> bool:
    """Say if the pattern names the test, the test less its parameters, or a scope around it."""
    joint = address.joint or "::"
    steps = address.steps(name if address.joint else _within_reach(pattern, name))
    ends = [steps[:end] for end in range(1, len(steps) + 1)]
    if not address.joint:
        ends.append((*steps[:-1], bare_name(name)))
    return any(
        fits_stars(pattern, joint.join(way[start:]))
        for way in ends
        for start in range(len(way) if any_class else 1)
    )


def _is_spelled(pattern: str, classname: str, name: str) -> bool:
    spellings = (_within_reach(pattern, name), bare_name(name))
    return any(fits_stars(pattern, f"{classname}::{spelling}") for spelling in spellings)


def _within_reach(pattern: str, name: str) -> str:
    """A `*` reaches into a test's parameters only if the pattern opens them itself."""
    return name if _OPENS_PARAMETERS.search(pattern) else without_parameters(name)


def needs_parameters(selector: Selector, steps: Sequence[str]) -> bool:
    """Say if only a parameter's value can have made a `*` fit a test with these fixed names."""
    rest = selector.text.partition("::")[2]
    if "*" not in rest or _OPENS_PARAMETERS.search(rest):
        return False
    fixed = " ".join(steps)
    return any(word not in fixed for word in _BETWEEN_WORDS.split(rest.rpartition("::")[2]))


def fits_stars(pattern: str, text: str) -> bool:
    """Only `*` is special, since the names of tests are full of brackets."""
    return fits_pieces(pattern.split("*"), text) if "*" in pattern else pattern == text


def fits_pieces(pieces: Sequence[str], text: str) -> bool:
    """Return True if `text` is two or more pieces in order, with anything between them."""
    first, *middle, last = pieces
    at, end = len(first), len(text) - len(last)
    if at > end or not text.startswith(first) or not text.endswith(last):
        return False
    for piece in middle:
        at = text.find(piece, at, end)
        if at < 0:
            return False
        at += len(piece)
    return True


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


class SelectorPicks:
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
        picks = self._picks.get(group)
        return [picked for picked, names in picks if name in names] if picks else []
