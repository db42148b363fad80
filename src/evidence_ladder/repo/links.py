"""Symbolic links within a project: a file has one real path, and may have other names."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol, runtime_checkable

from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.globs import PathSet, starting_with


@runtime_checkable
class LinkedTree(Protocol):
    @property
    def links(self) -> Mapping[str, str]:
        """For each link to a file or a folder of the project, the real path of that."""


class RealPaths:
    """Selects a tree's files by any of their names, and gives their real paths."""

    def __init__(self, tree: Tree) -> None:
        self._paths = tree.paths
        self._links = tree.links if isinstance(tree, LinkedTree) else {}

    def real(self, path: str) -> str:
        return self._aliases.get(path, path)

    def select(self, glob: str) -> Sequence[str]:
        found = self._names.select(glob)
        return sorted({self.real(path) for path in found}) if self._aliases else found

    def unlinked_in(self, later: "RealPaths") -> set[str]:
        """Find the files that a link led to, and that it does not lead to in the later tree."""
        if self._links == later._links:
            return set()
        return {path for name, path in self._aliases.items() if later.real(name) != path}

    @cached_property
    def _names(self) -> PathSet:
        return PathSet(sorted({*self._paths, *self._aliases}) if self._aliases else self._paths)

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """The real path for each name that leads through a link."""
        aliases = {}
        for link, target in self._links.items():
            if link.startswith(f"{target}/"):
                continue  # a link to a folder above it adds no file
            for path in starting_with(target, self._paths):
                if path == target or path.startswith(f"{target}/"):
                    aliases[link + path.removeprefix(target)] = self._links.get(path, path)
        return aliases
