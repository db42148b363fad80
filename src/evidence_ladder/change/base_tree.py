"""The base's files, read without a call of git wherever the change leaves them alone."""

from collections.abc import Sequence

from evidence_ladder.model.change import Change
from evidence_ladder.model.tree import Tree


class BaseTree:
    """A Tree of the base. `tree` is the change's."""

    def __init__(self, change: Change, tree: Tree) -> None:
        self._base, self._tree = change.base_tree, tree
        self._changed = {*change.files, *change.deleted, *change.renamed, *change.other_files}

    @property
    def paths(self) -> Sequence[str]:
        return self._base.paths

    def has(self, path: str) -> bool:
        return self._base.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        is_same = path not in self._changed and self._tree.has(path)
        return (self._tree if is_same else self._base).read(path, limit)
