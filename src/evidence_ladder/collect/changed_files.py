"""Which files differ from the base, with both versions of each one that is judged."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from evidence_ladder.change.diff import Versions
from evidence_ladder.change.sequences import renames
from evidence_ladder.languages.kinds import ending, is_data, is_source
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.request import Request
from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.repo.commits import Checkout, StoredTree, index_tree, read_checkout
from evidence_ladder.repo.differences import Differences
from evidence_ladder.repo.files import TooLarge
from evidence_ladder.repo.foreign import is_foreign
from evidence_ladder.repo.git import Git


class ChangedFiles:
    """Compares a tree with its base. Sources are judged, and so are other files that laws name."""

    def __init__(
        self, request: Request, base: StoredTree, tree: Tree, manifests: Iterable[Manifest]
    ) -> None:
        self._base, self._tree = base, tree
        self._checkout = checkout = _checkout(request, base.git)
        self._differences = Differences(base, tree, checkout.unedited)
        inner = tuple(f"{path}/" for path in self._submodules)
        self._present = [path for path in tree.paths if not path.startswith(inner)]
        self._missing = sorted(set(base.paths).difference(self._present, checkout.sparse))
        self.named = self._named_by(manifests)
        if request.committed_only:
            self._present = [path for path in self._present if path in checkout.tracked]

    def includes(self, path: str) -> bool:
        return self._differences.includes(path)

    def read(self) -> tuple[list[Versions], list[str]]:
        """Read both versions of each judged file. Also list those that are too large to read."""
        base, edited = self._base, self._edited()
        gone = [path for path in self._missing if self._is_judged(path)]
        gone = [path for path in gone if not base.entries[path].is_link]
        too_large = base.larger_than(SIZE_LIMIT, [*gone, *edited])
        contents: dict[str, bytes] = {}
        for path in edited:
            if path not in too_large:
                try:
                    contents[path] = self._tree.read(path, SIZE_LIMIT)
                except TooLarge:
                    too_large.add(path)
        gone = [path for path in gone if path not in too_large]
        return self._paired(contents, gone), sorted(too_large)

    def other_than_sources(self) -> tuple[str, ...]:
        """List the changed docs, data and settings."""
        paths = (*self._present, *self._missing)
        return tuple(path for path in paths if not is_source(path) and self.includes(path))

    def moved_submodules(self) -> list[str]:
        """List the submodules that point at another commit than in the base."""
        now, before = self._checkout.tracked, self._base.entries
        return [path for path in self._submodules if now[path] != before.get(path)]

    def unseen(self) -> Iterator[str]:
        """Yield the changed files that would be judged, but that a sparse checkout leaves out."""
        for path, entry in self._checkout.sparse.items():
            is_changed = entry != self._base.entries.get(path)
            if is_changed and not self._tree.has(path) and self._is_judged(path):
                yield path

    @cached_property
    def _submodules(self) -> list[str]:
        entries = self._checkout.tracked.items()
        return [path for path, entry in entries if entry.is_submodule and not is_foreign(path)]

    def _is_judged(self, path: str) -> bool:
        return is_source(path) or path in self.named

    def _named_by(self, manifests: Iterable[Manifest]) -> set[str]:
        """Find the files that laws name outright, and text of unknown kinds that they match."""
        entries = (entry for manifest in manifests for law in manifest.laws for entry in law.files)
        patterns = {entry.glob for entry in entries if not entry.excludes}
        paths = (*self._present, *self._missing)
        unknown = globs.PathSet(sorted(p for p in paths if not is_source(p) and not is_data(p)))
        matched = {path for pattern in patterns for path in unknown.select(pattern)}
        return patterns.union(filter(self._is_text, matched))

    def _is_text(self, path: str) -> bool:
        tree = self._tree if self._tree.has(path) else self._base
        try:
            return b"\0" not in tree.read(path, SIZE_LIMIT)
        except TooLarge:
            return False

    def _edited(self) -> list[str]:
        """List the new and edited files that are judged, or that a law's file may have become."""
        endings = {ending(path) for path in self._missing if path in self.named} - {""}
        edited = []
        for path in self._present:
            may_be_renamed = ending(path) in endings and not self._base.has(path)
            if (self._is_judged(path) or may_be_renamed) and self.includes(path):
                edited.append(path)
        return [path for path in edited if not os.path.islink(f"{self._base.git.folder}/{path}")]

    def _paired(self, contents: Mapping[str, bytes], gone: Sequence[str]) -> list[Versions]:
        """Give each file its version in the base, which may have had another name."""
        base = self._base
        base.load([*gone, *contents])
        new = {path: data for path, data in contents.items() if not base.has(path)}
        renamed = renames({path: base.read(path) for path in gone}, new)
        deleted = sorted(set(gone).difference(renamed.values()))
        changed = [Versions(path, base.read(path), None, b"") for path in deleted]
        for path, data in contents.items():
            old_path = renamed.get(path) if path in new else path
            old = base.read(old_path) if old_path else b""
            differs = old_path != path or old.splitlines() != data.splitlines()
            if differs and (old_path or self._is_judged(path)):
                changed.append(Versions(old_path, old, path, data))
        return changed


def _checkout(request: Request, git: Git) -> Checkout:
    if not request.staged:
        return read_checkout(git)
    entries = index_tree(git, git.prefix).entries
    return Checkout(entries, entries, {})  # in the index, nothing is edited or left out
