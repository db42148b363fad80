"""One copy of the project, which can be changed and put back."""

import itertools
import os
import shutil
import stat
from collections.abc import Iterator

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.rules import Place
from evidence_ladder.model.words import code
from evidence_ladder.project.worktree import WorkTree
from evidence_ladder.prove.layout import Layout

_CACHES = ("__pycache__", "node_modules")  # what is written there makes the next run quicker
_LONG_AGO = itertools.count(1_000_000_000, 2)


class Copy:
    def __init__(self, original: WorkTree, layout: Layout, folder: str) -> None:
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
        """Python would import an empty folder as a package."""
        while folder != self.tree.root and os.path.isdir(folder):
            if set(os.listdir(folder)) - {"__pycache__"}:
                return
            shutil.rmtree(folder)
            folder = os.path.dirname(folder)


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
