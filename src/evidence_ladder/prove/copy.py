"""One copy of the project, which can be changed and put back, and which knows what was read."""

import contextlib
import itertools
import os
import shutil
import stat
from collections.abc import Iterable, Iterator

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.words import code
from evidence_ladder.prove.copy_plan import NODE_CACHES, CopyPlan
from evidence_ladder.repo.temporary import remove
from evidence_ladder.repo.worktree import WorkTree

_LONG_AGO = itertools.count(1_000_000_000, 2)


class Copy:
    def __init__(self, original: WorkTree, plan: CopyPlan, folder: str) -> None:
        self._plan, self._folders = plan, frozenset(plan.folders)
        self._top = os.path.join(folder, os.path.basename(plan.top))
        self._stamps: dict[str, tuple[int, int, int]] = {}
        self._fill(set())
        self.is_clean = True  # whoever runs something in it must set this to False
        self.tree = WorkTree(os.path.join(self._top, plan.root))
        self.tree.paths = original.paths

    def put(self, path: str, content: bytes | None) -> None:
        """Write a file, or with None remove it. Never through a link, which may lead home."""
        self.is_clean = False
        full = os.path.realpath(self.tree.absolute(path))
        if not full.startswith(os.path.join(self.tree.root, "")):
            raise UnusableInput(
                f"{code(path)} cannot be changed in a copy: it is outside the project, or in "
                "a large folder that is symlinked and not copied.",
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
        intact: set[str] = set()
        if os.path.isdir(self._top) and not os.path.islink(self._top):
            self._remove_changes("", intact)
        else:
            remove(self._top)
        self._fill(intact)
        self.is_clean = True

    def forget_reads(self) -> None:
        """Set all access times to zero."""
        for name in (*self._stamps, *self._plan.folders, *self._bytecode()):
            path = os.path.join(self._top, name)
            with contextlib.suppress(FileNotFoundError):  # `put` has removed it
                os.utime(path, ns=(0, os.stat(path).st_mtime_ns))
                if name in self._stamps:
                    self._stamps[name] = _stamp(path)

    def reads(self) -> tuple[set[str], set[str]]:
        """List the files read and the folders listed since `forget_reads`, by any program.

        Both are empty on a file system that keeps no access times.
        """
        read = self._accessed(self._stamps)
        for path in self._accessed(self._bytecode()):  # it spared reading its source
            folder, _, name = path.rpartition("__pycache__/")
            read.add(f"{folder}{name.partition('.')[0]}.py")
        return read, self._accessed(self._plan.folders)

    def _bytecode(self) -> Iterator[str]:
        for folder in self._plan.folders:
            cache = os.path.join(folder, "__pycache__")
            with contextlib.suppress(OSError):
                for name in os.listdir(os.path.join(self._top, cache)):
                    yield os.path.join(cache, name)

    def _accessed(self, names: Iterable[str]) -> set[str]:
        found = set()
        for name in names:
            path = os.path.join(self._top, name)
            was_used = not os.path.exists(path) or os.stat(path).st_atime
            if was_used and ".git" not in name.split(os.sep):
                found.add(os.path.relpath(path, self.tree.root))
        return found

    def _remove_changes(self, folder: str, intact: set[str]) -> None:
        """Remove from a folder what differs from the plan, and add the rest to `intact`."""
        intact.add(folder)
        path = os.path.join(self._top, folder)
        if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(path, 0o755)
        for entry in list(os.scandir(path)):
            name = os.path.join(folder, entry.name)
            if name in self._folders and entry.is_dir(follow_symlinks=False):
                self._remove_changes(name, intact)
            elif self._is_intact(name, entry):
                intact.add(name)
            else:
                remove(entry.path)

    def _is_intact(self, name: str, entry: os.DirEntry[str]) -> bool:
        if entry.is_symlink():
            target = self._plan.links.get(name)
            return target is not None and os.readlink(entry.path) == os.path.join(self._top, target)
        if entry.is_dir():
            return _is_cache(name)
        return self._stamps.get(name) == _stamp(entry.path)

    def _fill(self, intact: set[str]) -> None:
        for name in self._plan.folders:
            if name not in intact:
                os.makedirs(os.path.join(self._top, name), exist_ok=True)
        for name, source in self._plan.files.items():
            if name not in intact:
                self._write(name, source)
        for name, target in self._plan.links.items():
            if name not in intact:
                os.symlink(os.path.join(self._top, target), os.path.join(self._top, name))

    def _write(self, name: str, source: str | bytes) -> None:
        path = os.path.join(self._top, name)
        if isinstance(source, bytes):
            with open(path, "xb") as file:
                file.write(source)
        elif os.path.exists(source):
            shutil.copy2(source, path)
        else:
            return
        self._stamps[name] = _stamp(path)

    def _remove_if_empty(self, folder: str) -> None:
        """Remove a folder that holds no more code, which Python would import as a package."""
        while folder != self.tree.root and os.path.isdir(folder):
            if set(os.listdir(folder)) - {"__pycache__"}:
                return
            shutil.rmtree(folder)
            folder = os.path.dirname(folder)


def _is_cache(folder: str) -> bool:
    """Return True for a folder that a run wrote, and that makes the next run quicker."""
    parent, name = os.path.split(folder)
    if os.path.basename(parent) == "node_modules":
        return name in NODE_CACHES
    return name in ("__pycache__", "node_modules")


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
