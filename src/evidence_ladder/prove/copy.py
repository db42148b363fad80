"""One copy of the project, which can be changed and put back, and which knows what was read."""

import itertools
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import MIB
from evidence_ladder.repo.foreign import ENVIRONMENTS, FOREIGN_FOLDERS, is_environment
from evidence_ladder.repo.worktree import WorkTree

MOST_IGNORED = 64 * MIB  # of one file or folder that git ignores; a larger one is linked

_NODE_CACHES = frozenset({".cache", ".tmp", ".vite", ".vite-temp", ".vitest"})
_CACHES = ("__pycache__", "node_modules")  # what is written there makes the next run quicker
_LONG_AGO = itertools.count(1_000_000_000, 2)


class CopyPlan(NamedTuple):
    """What a copy holds. Paths are from `top`, and a link's target is absolute if it leads out."""

    top: str  # of the repository, since a project may use what lies beside it
    root: str
    folders: list[str]  # each after the one that holds it
    files: list[str]
    links: dict[str, str]


def layout_of(tree: WorkTree, workspace: str) -> CopyPlan:
    """Decide what to copy and what to link. `workspace`, where the copies go, is left out."""
    return _LayoutBuilder(tree, workspace).layout


class _LayoutBuilder:
    def __init__(self, tree: WorkTree, workspace: str) -> None:
        self._root, self._workspace = tree.root, workspace
        self._own = {tree.root}
        self._room_beside = MOST_IGNORED  # for all that lies beside the root
        for path in map(tree.absolute, tree.paths):
            while path not in self._own:
                self._own.add(path)
                path = os.path.dirname(path)
        top = next((one for one in _upwards(tree.root) if os.path.exists(f"{one}/.git")), tree.root)
        self.layout = CopyPlan(top, os.path.relpath(tree.root, top), [], [], {})
        self._visit(top, is_ignored=False)

    def _visit(self, folder: str, is_ignored: bool) -> None:
        self.layout.folders.append(self._name(folder))
        for entry in _entries(folder):
            if _is_within(self._root, entry.path):
                self._visit(entry.path, is_ignored=False)
            elif entry.name == "node_modules" and entry.is_dir():
                self._packages(entry.path)
            elif entry.name in FOREIGN_FOLDERS - ENVIRONMENTS or entry.path == self._workspace:
                continue
            elif self._is_linked(entry, is_ignored):
                self._link(entry.path)
            elif entry.is_dir():
                self._visit(entry.path, entry.path not in self._own)
            elif entry.is_file() and os.access(entry.path, os.R_OK):
                self.layout.files.append(self._name(entry.path))

    def _is_linked(self, entry: os.DirEntry[str], is_ignored: bool) -> bool:
        if entry.is_symlink():
            return True
        if entry.path in self._own:
            return False
        if entry.name in ENVIRONMENTS or is_environment(entry.path):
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
    """The bytes in a file or folder, counted no further than just past `most`."""
    size, pending = 0, [first]
    while pending and size <= most:
        entry = pending.pop()
        size += max(entry.stat(follow_symlinks=False).st_size, 4096)
        if entry.is_dir(follow_symlinks=False) and entry.name not in FOREIGN_FOLDERS:
            pending += _entries(entry.path)
    return size


class Copy:
    def __init__(self, original: WorkTree, layout: CopyPlan, folder: str) -> None:
        self._layout = layout
        self._top = os.path.join(folder, os.path.basename(layout.top))
        self._stamps: dict[str, tuple[int, int, int]] = {}
        self._fill(set())
        self.tree = WorkTree(os.path.join(self._top, layout.root))
        self.tree.paths = original.paths

    def put(self, path: str, content: bytes | None) -> None:
        """Write a file, or with None remove it. Never through a link, which may lead home."""
        full = os.path.realpath(self.tree.absolute(path))
        if not full.startswith(os.path.join(self.tree.root, "")):
            raise UnusableInput(
                f"{code(path)} cannot be changed in a copy: it lies behind a link, or in a large "
                "folder that git ignores.",
                "Name only the project's own files in the law's `files`.",
                Place(path),
            )
        mode = None
        if os.path.lexists(full):
            mode = stat.S_IMODE(os.stat(full).st_mode)
            os.unlink(full)
        if content is None:
            self._remove_if_empty(os.path.dirname(full))
            return
        os.makedirs(os.path.dirname(full), exist_ok=True)
        with open(full, "xb") as file:
            file.write(content)
        if mode is not None:
            os.chmod(full, mode)
        if path.endswith(".py"):  # bytecode is trusted for as long as size and second are the same
            moment = next(_LONG_AGO)
            os.utime(full, (moment, moment))

    def restore(self) -> None:
        """Undo `put`, and what the tests wrote: it could make the next run fail."""
        folders = set(self._layout.folders)
        intact = {""}
        for name, entry in self._walk(""):
            if entry.is_symlink():
                is_intact = name in self._layout.links
            elif entry.is_dir():
                is_intact = name in folders or entry.name in _CACHES
            else:
                is_intact = self._stamps.get(name) == _stamp(entry.path)
            if is_intact:
                intact.add(name)
            elif entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path, ignore_errors=True)
            else:
                os.unlink(entry.path)
        self._fill(intact)

    def forget_reads(self) -> None:
        """Set all access times to zero, and remove bytecode, which spares reading a source."""
        for name in self._layout.folders:
            shutil.rmtree(os.path.join(self._top, name, "__pycache__"), ignore_errors=True)
        for name in (*self._stamps, *self._layout.folders):
            path = os.path.join(self._top, name)
            os.utime(path, ns=(0, os.stat(path).st_mtime_ns))
            if name in self._stamps:
                self._stamps[name] = _stamp(path)

    def reads(self) -> tuple[set[str], set[str]]:
        """The files read and the folders listed since `forget_reads`, by any program.

        Both are empty on a file system that keeps no access times.
        """

        def accessed(names: Iterable[str]) -> set[str]:
            paths = (os.path.join(self._top, name) for name in names)
            touched = (one for one in paths if not os.path.exists(one) or os.stat(one).st_atime)
            return {os.path.relpath(path, self.tree.root) for path in touched}

        return accessed(self._stamps), accessed(self._layout.folders)

    def _walk(self, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        for entry in list(os.scandir(os.path.join(self._top, folder))):
            name = os.path.join(folder, entry.name)
            yield name, entry
            is_folder = entry.is_dir(follow_symlinks=False) and os.path.isdir(entry.path)
            if is_folder and entry.name not in _CACHES:
                yield from self._walk(name)

    def _fill(self, intact: set[str]) -> None:
        layout, top = self._layout, self._top
        for name in layout.folders:
            if name not in intact:
                os.makedirs(os.path.join(top, name), exist_ok=True)
        for name in layout.files:
            if name not in intact and os.path.exists(source := os.path.join(layout.top, name)):
                self._stamps[name] = _stamp(shutil.copy2(source, os.path.join(top, name)))
        for name, target in layout.links.items():
            if name not in intact and not os.path.lexists(link := os.path.join(top, name)):
                os.symlink(os.path.join(top, target), link)

    def _remove_if_empty(self, folder: str) -> None:
        """Remove a folder that holds no more code, which Python would import as a package."""
        while folder != self.tree.root and os.path.isdir(folder):
            if set(os.listdir(folder)) - {"__pycache__"}:
                return
            shutil.rmtree(folder)
            folder = os.path.dirname(folder)


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
