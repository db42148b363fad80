"""What a copy of the project is made of: files of its own, and links to what is only used."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.project.files import MIB
from evidence_ladder.project.worktree import FOREIGN_FOLDERS, WorkTree

MOST_IGNORED = 64 * MIB  # of one file or folder that git ignores; a larger one is linked

_ENVIRONMENTS = frozenset({".venv", ".tox", ".nox", "site-packages"})
_NODE_CACHES = frozenset({".cache", ".tmp", ".vite", ".vite-temp", ".vitest"})


class Layout(NamedTuple):
    """Paths are from `top`. So is a link's target if it lies in the copy; else it is absolute."""

    top: str  # of the repository, since a project may use what lies beside it
    root: str
    folders: list[str]  # each after the one that holds it
    files: list[str]
    links: dict[str, str]


def layout_of(tree: WorkTree, workspace: str) -> Layout:
    """`workspace` is where the copies go, which may be inside the project."""
    return _Survey(tree, workspace).layout


class _Survey:
    def __init__(self, tree: WorkTree, workspace: str) -> None:
        self._root, self._workspace = tree.root, workspace
        self._own = {tree.root}
        self._room_beside = MOST_IGNORED  # for all that lies beside the root
        for path in map(tree.absolute, tree.paths):
            while path not in self._own:
                self._own.add(path)
                path = os.path.dirname(path)
        top = next((one for one in _upwards(tree.root) if os.path.exists(f"{one}/.git")), tree.root)
        self.layout = Layout(top, os.path.relpath(tree.root, top), [], [], {})
        self._visit(top, is_ignored=False)

    def _visit(self, folder: str, is_ignored: bool) -> None:
        self.layout.folders.append(self._name(folder))
        for entry in _entries(folder):
            if _is_within(self._root, entry.path):
                self._visit(entry.path, is_ignored=False)
            elif entry.name == "node_modules" and entry.is_dir():
                self._packages(entry.path)
            elif entry.name in FOREIGN_FOLDERS - _ENVIRONMENTS or entry.path == self._workspace:
                continue
            elif self._is_only_used(entry, is_ignored):
                self._link(entry.path)
            elif entry.is_dir():
                self._visit(entry.path, entry.path not in self._own)
            elif entry.is_file() and os.access(entry.path, os.R_OK):
                self.layout.files.append(self._name(entry.path))

    def _is_only_used(self, entry: os.DirEntry[str], is_ignored: bool) -> bool:
        if entry.is_symlink():
            return True
        if entry.path in self._own:
            return False
        marks = (os.path.join(entry.path, mark) for mark in ("pyvenv.cfg", "conda-meta"))
        if entry.name in _ENVIRONMENTS or any(map(os.path.exists, marks)):
            return True
        if is_ignored:
            return False
        if _is_within(entry.path, self._root):
            return _size(entry, MOST_IGNORED) > MOST_IGNORED
        size = _size(entry, self._room_beside)
        if size > self._room_beside:
            return True
        self._room_beside -= size
        return False

    def _packages(self, folder: str) -> None:
        """One link for each, so that a workspace's own package leads to the copy's."""
        self.layout.folders.append(self._name(folder))
        for entry in _entries(folder):
            if entry.name.startswith("@") and entry.is_dir():
                self._packages(entry.path)
            elif entry.name not in _NODE_CACHES:
                self._link(entry.path)

    def _link(self, path: str) -> None:
        target = os.path.realpath(path)
        is_ours = target != path and _is_within(target, self._root)
        is_copied = is_ours and FOREIGN_FOLDERS.isdisjoint(self._name(target).split(os.sep))
        self.layout.links[self._name(path)] = self._name(target) if is_copied else target

    def _name(self, path: str) -> str:
        return path[len(self.layout.top) :].lstrip(os.sep)


def _upwards(folder: str) -> Iterator[str]:
    while folder != os.path.dirname(folder):
        yield folder
        folder = os.path.dirname(folder)


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []  # the tests could not read it either


def _size(first: os.DirEntry[str], most: int) -> int:
    """It stops counting once it is past `most`."""
    size, pending = 0, [first]
    while pending and size <= most:
        entry = pending.pop()
        size += max(entry.stat(follow_symlinks=False).st_size, 4096)
        if entry.is_dir(follow_symlinks=False) and entry.name not in FOREIGN_FOLDERS:
            pending += _entries(entry.path)
    return size
