"""Finding and reading the laws as the base has them."""

import os
import posixpath
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.manifest.loading import load_readable_part
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, some
from evidence_ladder.repo.commits import StoredTree, commit_tree
from evidence_ladder.repo.git import Git, GitFailed

_MOST_CANDIDATES = 200


class Base(NamedTuple):
    tree: StoredTree  # the base, seen from the project's root as it was then
    manifest: Manifest | None  # as much of it as could be read
    unread: str | None = None  # why some or all of its laws could not be read


def read_base(base: StoredTree, manifest: Manifest, tree: Tree, *, named: bool) -> Base:
    """Find the base's manifest. `named` says that ours was not looked for in the usual place."""
    usual = find_manifest(base)
    if base.has(manifest.path) and (named or not usual):
        path = manifest.path
    elif usual and not named:
        path = usual
    else:
        return _moved(base, manifest, tree, usual) or Base(base, None)
    if manifest.sources == (path,) and base.read(path) == tree.read(path):
        return Base(base, manifest)
    files = _LawFiles(base, tree)
    readable, error = load_readable_part(files, path)
    earlier = readable if readable.laws else None
    if hidden := [source for source in manifest.sources if files.is_hidden(source)]:
        names = some([code(source) for source in hidden])
        return Base(base, earlier, f"this clone lacks the submodule's old commit for {names}")
    if error:
        return Base(base, earlier, f"the base's manifest has an error: {str(error).rstrip('.')}")
    return Base(base, earlier)


class _LawFiles:
    """A Tree of the base with its submodules, each at the commit that the base names.

    A file that git never held, such as a generated one, is taken as it is now.
    """

    def __init__(self, base: StoredTree, now: Tree) -> None:
        self._base, self._now = base, now

    @cached_property
    def paths(self) -> list[str]:
        paths = list(self._base.paths)
        for folder, inner in self._submodules.items():
            if inner:
                paths += [folder + path for path in inner.paths]
        return sorted(paths)

    def has(self, path: str) -> bool:
        tree, inner_path = self._holder(path)
        return tree.has(inner_path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        tree, inner_path = self._holder(path)
        return tree.read(inner_path, limit)

    def is_hidden(self, path: str) -> bool:
        """Return True if the path lies in a submodule whose old commit is not in this clone."""
        folder = self._submodule_of(self._real(path))
        return folder is not None and self._submodules[folder] is None

    def _holder(self, path: str) -> tuple[Tree, str]:
        if self._base.has(path):
            return self._base, path
        real = self._real(path)
        folder = self._submodule_of(real)
        if folder is None:
            return self._now, path
        inner = self._submodules[folder]
        return (inner, real.removeprefix(folder)) if inner else (self._base, path)

    def _real(self, path: str) -> str:
        return (self._base.resolve(path) or "").removeprefix(self._base.prefix)

    def _submodule_of(self, path: str) -> str | None:
        return next((folder for folder in self._submodules if path.startswith(folder)), None)

    @cached_property
    def _submodules(self) -> dict[str, StoredTree | None]:
        found: dict[str, StoredTree | None] = {}
        for path, entry in self._base.entries.items():
            if entry.is_submodule:
                git = Git(os.path.join(self._base.git.folder, path))
                try:
                    found[f"{path}/"] = commit_tree(git, entry.object, "")
                except GitFailed:
                    found[f"{path}/"] = None
        return found


def _moved(base: StoredTree, manifest: Manifest, tree: Tree, usual: str | None) -> Base | None:
    """Find a manifest with some of these laws: the usual one, or one gone from its place."""
    top = base.git.folder.removesuffix(base.prefix.rstrip("/").replace("/", os.sep))
    name = posixpath.basename(manifest.path)
    gone = [
        path
        for path in base.everything
        if path.endswith((".yaml", ".yml", name)) and not os.path.exists(os.path.join(top, path))
    ]
    gone.sort(key=lambda path: (posixpath.basename(path) != name, len(path)))
    ids = {law.id.casefold() for law in manifest.laws}
    for path in [*([base.prefix + usual] if usual else []), *gone[:_MOST_CANDIDATES]]:
        earlier = StoredTree(base.git, base.everything, _root_of(path, base, manifest))
        try:
            found = load_manifest(_LawFiles(earlier, tree), path.removeprefix(earlier.prefix))
        except UnusableInput:
            continue
        if any(law.id.casefold() in ids for law in found.laws):
            return Base(earlier, found)
    return None


def _root_of(path: str, base: StoredTree, manifest: Manifest) -> str:
    """Give the root of the base's manifest at `path`: ours, unless the whole project has moved."""
    if path.startswith(base.prefix) and not path.endswith(f"/{manifest.path}"):
        return base.prefix
    if f"/{path}".endswith(f"/{manifest.path}"):
        folder = path.removesuffix(manifest.path)
        named = (entry.glob for law in manifest.laws for entry in law.files)
        return base.prefix if path.startswith(base.prefix) and any(map(base.has, named)) else folder
    return path[: path.rfind("/") + 1]
