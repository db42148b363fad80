"""Selectors follow their tests: what would pick the tests that a change renamed or moved."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations

from evidence_ladder.change.following import with_renamed_folder
from evidence_ladder.change.test_changes import compare_tests
from evidence_ladder.languages.kinds import is_source
from evidence_ladder.linking.selectors import fits_stars, path_pattern, selectors_of
from evidence_ladder.model.change import Change
from evidence_ladder.model.laws import Law, Manifest, Selector
from evidence_ladder.model.links import Links
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.test_changes import TestChanges, TestPath
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.testcode import read_tests

_JOINTS = ("::", " > ", "/", " ")  # what runners put between a test's scopes and its name
_ROW = re.compile(r"\[.*\]$")


def follow_tests(
    change: Change,
    manifest: Manifest,
    tree: Tree,
    links: Links | None = None,
    link: Callable[[Manifest], Links] | None = None,
) -> tuple[Change, TestChanges]:
    """Compare the tests, and add `followed_selectors` to the change.

    A selector that is left with no test is read as `fix` would write it, since `stale-selector`
    speaks of it until that is done. `link` gives the links that the reports have for a manifest.
    """
    test_changes = compare_tests(change, manifest, tree, links)
    if not (test_changes.moved or change.renamed):
        return change, test_changes
    followed = _SelectorFollower(change, tree, test_changes.moved).follow_all(manifest)
    change = change._replace(followed_selectors=followed)
    laws, unlisted = [], {}
    for law in manifest.laws:
        stale = [old for old in law.tests if old in followed and old not in followed[old]]
        laws.append(_with_successors(law, stale, followed))
        if stale:
            unlisted[law.id] = _now_at(stale, test_changes.moved)
    if unlisted:
        fixed = manifest._replace(laws=tuple(laws))
        test_changes = compare_tests(change, fixed, tree, link(fixed) if link else links)
    return change, test_changes._replace(unlisted=unlisted)


def _with_successors(
    law: Law, stale: Sequence[Selector], followed: Mapping[Selector, Sequence[Selector]]
) -> Law:
    kept = [selector for selector in law.tests if selector not in stale]
    return law._replace(tests=(*kept, *(new for old in stale for new in followed[old])))


def _now_at(selectors: Sequence[Selector], moved: Mapping[TestPath, TestPath]) -> list[TestPath]:
    """List where the tests are now that those selectors picked before they moved."""
    return [new for old, new in moved.items() if any(_picks(picker, old) for picker in selectors)]


class _SelectorFollower:
    def __init__(self, change: Change, tree: Tree, moved: Mapping[TestPath, TestPath]) -> None:
        self._tree, self._renamed, self._earlier = tree, change.renamed, change.base_manifest
        self._olds, self._paths = map(globs.PathSet, (change.base_tree.paths, tree.paths))
        self._moved: dict[str, list[tuple[TestPath, TestPath]]] = {old: [] for old in self._renamed}
        for old, new in moved.items():
            self._moved.setdefault(old[0], []).append((old, new))
        self._tests = cache(self._read_tests)

    def follow_all(self, manifest: Manifest) -> dict[Selector, tuple[Selector, ...]]:
        """Find the successors of each selector that has some, in either version of the manifest."""
        followed = {}
        for version in filter(None, (self._earlier, manifest)):
            for selector, _ in selectors_of(version):
                if selector not in followed and (successors := self.successors(selector)):
                    followed[selector] = successors
        return followed

    def successors(self, selector: Selector) -> tuple[Selector, ...]:
        """What picks its tests now, with itself if it still picks some. Empty if none has left."""
        matching = self._olds.select(path_pattern(selector)) or self._moved
        paths = [path for path in matching if path in self._moved and _may_name(selector, path)]
        left = self._leaving(selector, paths)
        texts = self._for_unread_files(selector, paths)
        if not (left or texts):
            return ()
        is_stale = not self._picks_any(selector, paths)
        if is_stale and (whole := self._in_renamed_folder(selector, left)):
            return (whole,)
        arrivals = {new for _, new in left}
        texts += [self._respelled(selector, *pair, arrivals, is_stale=is_stale) for pair in left]
        now = (selector._replace(text=text) for text in dict.fromkeys(texts))
        return (*now,) if is_stale else (selector, *now)

    def _leaving(self, selector: Selector, paths: Sequence[str]) -> list[tuple[TestPath, TestPath]]:
        """List the old and the new place of each test that it picked, and no longer picks."""
        pairs = (pair for path in paths for pair in self._moved[path])
        return [
            (old, new) for old, new in pairs if _picks(selector, old) and not _picks(selector, new)
        ]

    def _for_unread_files(self, selector: Selector, paths: Sequence[str]) -> list[str]:
        """Respell it with the new path of each renamed file whose tests we cannot read."""
        texts = []
        for old_path in paths:
            if not self._moved[old_path] and _is_path(selector, old_path):
                path = self._renamed[old_path]
                if is_source(path) and not (self._tests(path) or _is_path(selector, path)):
                    texts.append(_text(selector, path, selector.text.partition("::")[2]))
        return texts

    def _picks_any(self, selector: Selector, paths: Sequence[str]) -> bool:
        matching = [*paths, *self._paths.select(path_pattern(selector))]
        return any(_picks(selector, test) for path in matching for test in self._tests(path))

    def _in_renamed_folder(
        self, selector: Selector, left: Sequence[tuple[TestPath, TestPath]]
    ) -> Selector | None:
        glob = with_renamed_folder(path_pattern(selector), self._renamed, self._olds)
        if glob is None:
            return None
        whole = selector._replace(text=_text(selector, glob, selector.text.partition("::")[2]))
        return whole if all(_picks(whole, new) for _, new in left) else None

    def _respelled(
        self,
        selector: Selector,
        old: TestPath,
        new: TestPath,
        arrivals: set[TestPath],
        *,
        is_stale: bool,
    ) -> str:
        """Give the nearest spelling that picks the test, and few that the selector did not pick."""
        path, steps = new
        head, _, rest = selector.text.partition("::")
        for before, now in zip(reversed(old[1]), reversed(steps), strict=False):
            rest = _renamed(rest, before, now)
            head = head if _is_path(selector, old[0]) else _renamed(head, before, now)
        row = "".join(_ROW.findall(rest)) if not old[1][-1].endswith("]") else ""
        candidates = [f"{head}::{rest}" if rest else head, _text(selector, path, rest)]
        if is_stale:
            for text in candidates:
                candidate = selector._replace(text=text)
                picked = [test for test in self._tests(path) if _picks(candidate, test)]
                if new in picked and 2 * len(arrivals.intersection(picked)) > len(picked):
                    return text
        return _text(selector, path, "::".join(steps).replace(ANY_TEXT, "*") + row)

    def _read_tests(self, path: str) -> list[TestPath]:
        if not (is_source(path) and self._tree.has(path)):
            return []
        return [(path, test.steps) for test in read_tests(path, self._tree.read(path)).tests]


def _text(selector: Selector, path: str, rest: str) -> str:
    relative = posixpath.relpath(path, selector.folder) if selector.folder else path
    return f"{relative}::{rest}" if rest else relative


def _renamed(text: str, before: str, now: str) -> str:
    return re.sub(rf"(?<!\w){re.escape(before)}(?!\w)", lambda _: now, text, count=1)


def _is_path(selector: Selector, path: str) -> bool:
    return globs.matches(path_pattern(selector), path)


def _may_name(selector: Selector, path: str) -> bool:
    """Say if it is that file's path, or a report's class that ends in its module or package."""
    folder, name = posixpath.split(path)
    parts = re.split(r"[./$]", selector.text.partition("::")[0])
    is_class = name.partition(".")[0] in parts or parts[-1] == posixpath.basename(folder)
    return _is_path(selector, path) or (is_class and not is_source(path_pattern(selector)))


def _picks(selector: Selector, test: TestPath) -> bool:
    """Return True if the selector names a test as its source spells it, or a scope around it."""
    path, steps = test
    head, _, rest = selector.text.partition("::")
    if not _may_name(selector, path):
        return False
    if not _is_path(selector, path):  # a report's class ends in the test's scopes, if in any
        last = re.split(r"[./$]", head)[-1]
        if last not in (*steps[:-1], *re.split(r"[./]", path)):
            return False
    if not rest:
        return True
    patterns = {rest.removeprefix("*::"), _ROW.sub("", rest.removeprefix("*::"))}
    return any(
        fits_stars(pattern, spelling) for spelling in _spellings(steps) for pattern in patterns
    )


def _spellings(steps: Sequence[str]) -> Iterator[str]:
    """Return each run of the steps: a selector may leave out the outer ones, and the inner."""
    runs = (steps[first:end] for first, end in combinations(range(len(steps) + 1), 2))
    return (joint.join(run) for run in runs for joint in _JOINTS)
