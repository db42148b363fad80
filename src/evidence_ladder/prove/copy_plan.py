"""Deciding which of the project's files a copy holds, and which it only links to.

All that git tracks under the root is copied. So is what git ignores, what lies beside the root and
what a link leads to, as long as it is small. The rest is linked, and is read-only to the tests.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code
from evidence_ladder.prove.copy_git import git_folder_of
from evidence_ladder.repo.files import MIB
from evidence_ladder.repo.foreign import ENVIRONMENTS, FOREIGN_FOLDERS, is_environment
from evidence_ladder.repo.worktree import WorkTree

MOST_IGNORED = 64 * MIB  # that is copied of one ignored folder, or of all that lies beside the root
MOST_UNLINKED = 4096 * MIB  # that is copied where a link would not do
NODE_CACHES = frozenset({".cache", ".tmp", ".vite", ".vite-temp", ".vitest"})

_LEFT_OUT = FOREIGN_FOLDERS - ENVIRONMENTS - {"node_modules"}
_MOST_LINKS = 2000  # in one folder; with more entries, the folder itself is linked
_BLOCK = 4096  # what the smallest file costs


@dataclass
class CopyPlan:
    """What a copy holds, by path from `top`."""

    top: str  # of the repository, since a project may use what lies beside it
    root: str
    folders: list[str] = field(default_factory=list)  # each after the one that holds it
    files: dict[str, str | bytes] = field(default_factory=dict)  # the original, or the content
    links: dict[str, str] = field(default_factory=dict)  # a target outside the copy is absolute
    originals: set[str] = field(default_factory=set)  # what it draws on, besides `top`


def plan_copy(tree: WorkTree, workspace: str, *, may_link: bool = True) -> CopyPlan:
    """Plan the copies that go into `workspace`. Without `may_link`, all is copied."""
    return _Planner(tree, workspace, may_link).plan


class _Planner:
    def __init__(self, tree: WorkTree, workspace: str, may_link: bool) -> None:
        self._root, self._workspace, self._may_link = tree.root, workspace, may_link
        self._own = {tree.root}
        for path in map(tree.absolute, tree.paths):
            while path not in self._own:
                self._own.add(path)
                path = os.path.dirname(path)
        self._room_beside, self._room_unlinked = MOST_IGNORED, MOST_UNLINKED
        self._followed: dict[str, str] = {}  # an outside folder, and where its copy is
        above = (tree.root, *map(str, PurePath(tree.root).parents[:-1]))
        top = next((folder for folder in above if os.path.exists(f"{folder}/.git")), tree.root)
        self.plan = CopyPlan(top, os.path.relpath(tree.root, top))
        self._add_project_folder(top, "")

    def _add_project_folder(self, folder: str, name: str) -> None:
        """Add a folder that holds some of the project's own files."""
        for entry, inner in self._open(folder, name):
            if entry.is_symlink():
                self._add_link(entry.path, inner)
            elif entry.path not in self._own and not is_within(self._root, entry.path):
                self._add_extra(entry.path, inner)
            elif entry.is_dir():
                self._add_project_folder(entry.path, inner)
            else:
                self._add_file(entry.path, inner)

    def _add_extra(self, path: str, name: str) -> None:
        """Add a file or folder that is not the project's own: as a copy, if it is small."""
        if not self._may_link or _is_installed(path) or self._is_build_folder(path):
            self._copy(path, name)
            return
        is_beside = not is_within(path, self._root)
        room = self._room_beside if is_beside else MOST_IGNORED
        # First try to copy all of it, and then all but its large files.
        for largest in (MOST_UNLINKED, MOST_IGNORED // 16):
            size = _size(path, room, largest)
            if size <= room:
                self._room_beside -= size if is_beside else 0
                self._copy(path, name, largest)
                return
        self._link_entries(path, name)

    @staticmethod
    def _is_build_folder(path: str) -> bool:
        """Return True for a folder such as Cargo's `target`, which a run must rewrite."""
        is_cache = os.path.exists(os.path.join(path, "CACHEDIR.TAG"))
        return is_cache and _size(path, MOST_UNLINKED, MOST_UNLINKED) <= MOST_UNLINKED

    def _copy(self, path: str, name: str, largest: int = MOST_UNLINKED) -> None:
        """Copy a file or folder, except for installed packages and files above `largest` bytes."""
        if not os.path.isdir(path):
            self._copy_file(path, name, largest)
        elif self._may_link and os.path.basename(name) == "node_modules":
            self._link_packages(path, name)
        elif self._may_link and _is_installed(path):
            self.plan.links[name] = path
        else:
            for entry, inner in self._open(path, name):
                if entry.is_symlink():
                    self._add_link(entry.path, inner)
                else:
                    self._copy(entry.path, inner, largest)

    def _copy_file(self, path: str, name: str, largest: int) -> None:
        size = _bytes_in(path)
        self._room_unlinked -= size
        if not self._may_link and self._room_unlinked < 0:
            raise _too_large(name)
        if size > largest:
            self.plan.links[name] = path
        else:
            self._add_file(path, name)

    def _add_file(self, path: str, name: str) -> None:
        if os.path.isfile(path) and os.access(path, os.R_OK):
            self.plan.files[name] = path

    def _link_entries(self, path: str, name: str) -> None:
        """Link what a folder holds, so that a test can still put a new file into it."""
        if not 0 < len(entries(path)) <= _MOST_LINKS:
            self.plan.links[name] = path
            return
        for entry, inner in self._open(path, name):
            if entry.name == "node_modules":
                self._link_packages(entry.path, inner)
            else:
                self.plan.links[inner] = entry.path

    def _link_packages(self, folder: str, name: str) -> None:
        """Link each package by itself, so that a workspace's own package leads to the copy's."""
        for entry, inner in self._open(folder, name):
            if entry.name.startswith("@") and entry.is_dir():
                self._link_packages(entry.path, inner)
            elif entry.name not in NODE_CACHES:
                target = os.path.realpath(entry.path)
                self.plan.links[inner] = self._in_copy(target) or target

    def _add_link(self, path: str, name: str) -> None:
        target = os.path.realpath(path)
        if os.path.basename(name) == "node_modules" and os.path.isdir(target):
            self.plan.originals.add(target)
            self._copy(target, name)
        elif in_copy := self._in_copy(target):
            self.plan.links[name] = in_copy
        elif not os.path.exists(target):  # writing to it would make a file outside the copy
            self.plan.links[name] = f"{name}.missing"
        elif self._must_stay(target):
            self.plan.links[name] = target
        else:
            self._followed[target] = name
            self.plan.originals.add(target)
            self._add_extra(target, name)

    def _in_copy(self, target: str) -> str | None:
        """Give the name of a link's target in the copy, or None if the copy does not have it."""
        if not is_within(target, self.plan.top):
            return self._followed.get(target)
        name = os.path.relpath(target, self.plan.top)
        absent = FOREIGN_FOLDERS if self._may_link else _LEFT_OUT
        return name if absent.isdisjoint(name.split(os.sep)) else None

    def _must_stay(self, target: str) -> bool:
        """Return True for a link's target that would not work as a copy, such as a program."""
        if not os.path.isdir(target):
            return not os.path.isfile(target) or os.access(target, os.X_OK)
        holds_ours = is_within(self.plan.top, target) or is_within(self._workspace, target)
        return holds_ours or (self._may_link and not FOREIGN_FOLDERS.isdisjoint(target.split("/")))

    def _open(self, folder: str, name: str) -> Iterator[tuple[os.DirEntry[str], str]]:
        """Add a folder, and give each of its entries that is wanted, with its name in the copy."""
        self.plan.folders.append(name)
        for entry in entries(folder):
            inner = os.path.join(name, entry.name)
            is_wanted = entry.name not in _LEFT_OUT or is_within(self._root, entry.path)
            if entry.name == ".git":
                self._add_git_folder(folder, inner)
            elif is_wanted and entry.path != self._workspace:
                yield entry, inner

    def _add_git_folder(self, checkout: str, name: str) -> None:
        git = git_folder_of(checkout)
        if git is None:
            return
        folders = {"refs"} | {str(above) for path in git.files for above in PurePath(path).parents}
        self.plan.folders += sorted(os.path.normpath(f"{name}/{folder}") for folder in folders)
        self.plan.files |= {f"{name}/{path}": source for path, source in git.files.items()}
        self.plan.originals.add(git.original)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []  # the tests could not read it either


def _is_installed(path: str) -> bool:
    return os.path.basename(path) in (*ENVIRONMENTS, "node_modules") or is_environment(path)


def _size(first: str, most: int, largest: int) -> int:
    """Count the bytes to copy, no further than just past `most`. Skip files above `largest`."""
    total, pending = 0, [first]
    while pending and total <= most:
        path = pending.pop()
        size = _bytes_in(path)
        total += _BLOCK if size > largest else max(size, _BLOCK)
        if not os.path.islink(path) and os.path.basename(path) not in FOREIGN_FOLDERS:
            pending += [entry.path for entry in entries(path)]
    return total


def _bytes_in(path: str) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return 0  # it is gone, or closed to us


def _too_large(name: str) -> UnusableInput:
    return UnusableInput(
        "This system cannot make your files read-only for a test run, so they must all be copied. "
        f"With {code(name)}, the untracked files exceed {MOST_UNLINKED // MIB:,} MiB.",
        "Run `prove` on Linux 5.19 or later with Landlock, or move large ignored files out of the "
        "repository.",
    )
