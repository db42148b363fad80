"""A project as it would be with some files rewritten, so that they can be tried first."""

from collections.abc import Mapping, Sequence

from evidence_ladder.model.tree import Tree


class EditedTree:
    """A Tree."""

    def __init__(self, tree: Tree, texts: Mapping[str, str]) -> None:
        self._tree, self._texts = tree, texts
        self.paths: Sequence[str] = sorted({*tree.paths, *texts})

    def has(self, path: str) -> bool:
        return path in self._texts or self._tree.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        if path in self._texts:
            return self._texts[path].encode("utf-8", "backslashreplace")
        return self._tree.read(path, limit)
