"""The manifest as the base had it, wherever it was then."""

import os
import posixpath
from typing import NamedTuple

from evidence_ladder.git.stored import StoredTree
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.tree import Tree

_MOST_CANDIDATES = 200


class Earlier(NamedTuple):
    tree: StoredTree  # the base, seen from the project's root as it was then
    manifest: Manifest | None
    doubt: str | None = None  # why there is none


def earlier_manifest(base: StoredTree, manifest: Manifest, tree: Tree, *, named: bool) -> Earlier:
    """`named`: the manifest was named outright, and not found in its usual place."""
    usual = find_manifest(base)
    path = manifest.path if base.has(manifest.path) and (named or not usual) else None
    path = path or (None if named else usual)
    if path is None:
        moved = _moved(base, manifest, usual)
        return moved or Earlier(base, None, "the base has no manifest")
    if manifest.sources == (path,) and base.read(path) == tree.read(path):
        return Earlier(base, manifest)
    try:
        return Earlier(base, load_manifest(base, path))
    except UnusableInput as error:
        return Earlier(base, None, f"the base's manifest is unusable: {error}")


def _moved(base: StoredTree, manifest: Manifest, usual: str | None) -> Earlier | None:
    """A manifest that is gone from its place, or the usual one, that has some of these laws."""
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
            found = load_manifest(earlier, path.removeprefix(earlier.prefix))
        except UnusableInput:
            continue
        if any(law.id.casefold() in ids for law in found.laws):
            return Earlier(earlier, found)
    return None


def _root_of(path: str, base: StoredTree, manifest: Manifest) -> str:
    """The same root, unless the whole project has moved."""
    if path.startswith(base.prefix) and not path.endswith(f"/{manifest.path}"):
        return base.prefix
    if f"/{path}".endswith(f"/{manifest.path}"):
        folder = path.removesuffix(manifest.path)
        named = (one.glob for law in manifest.laws for one in law.files)
        return base.prefix if path.startswith(base.prefix) and any(map(base.has, named)) else folder
    return path[: path.rfind("/") + 1]
