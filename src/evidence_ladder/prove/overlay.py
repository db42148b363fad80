"""The project as a copy will hold it."""

from collections.abc import Mapping
from functools import cached_property

from evidence_ladder.repo.worktree import WorkTree


class Overlay:
    """A Tree of the project with some files replaced, added or removed."""

    def __init__(self, tree: WorkTree, files: Mapping[str, bytes | None]) -> None:
        self._tree, self._files, self.root = tree, files, tree.root

    @cached_property
    def paths(self) -> list[str]:
        removed = {path for path, content in self._files.items() if content is None}
        return sorted({*self._tree.paths, *self._files} - removed)

    def has(self, path: str) -> bool:
        return self._files[path] is not None if path in self._files else self._tree.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        content = self._files.get(path)
        return self._tree.read(path, limit) if content is None else content
