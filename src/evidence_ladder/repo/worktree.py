"""The project's files as they are on disk."""

import os
import stat
import sys
from collections.abc import Iterator
from functools import cached_property

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo import globs
from evidence_ladder.repo.files import read_bytes
from evidence_ladder.repo.foreign import FOREIGN_FOLDERS, is_environment, is_foreign, is_installed
from evidence_ladder.repo.git import Git


class WorkTree:
    """A Tree of the files that git tracks or would add; outside a repository, of all files."""

    def __init__(self, root: str) -> None:
        if not os.path.isdir(root):
            raise UnusableInput(f"{root} is not a folder.", "Name the project's root folder.")
        if sys.getfilesystemencoding() != "utf-8":
            raise UnusableInput(
                "This Python does not read file names as UTF-8, so it could overlook some files.",
                "Start it with PYTHONUTF8=1, or in a UTF-8 locale.",
            )
        self.root = os.path.realpath(root)
        self._link_names: set[str] = set()  # filled as the files are listed

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self._listed_by_git("") or self.walk())

    @cached_property
    def links(self) -> dict[str, str]:
        """For each link to a file or a folder of the project, the real path of that."""
        names = sorted(self._link_names) if self.paths else []
        targets = {path: self.relative(os.path.realpath(self.absolute(path))) for path in names}
        return {path: target for path, target in targets.items() if not os.path.isabs(target)}

    def has(self, path: str) -> bool:
        return os.path.isfile(self.absolute(path))

    def read(self, path: str, limit: int | None = None) -> bytes:
        return read_bytes(self.absolute(path), path, limit)

    def absolute(self, path: str) -> str:
        return os.path.join(self.root, path)

    def relative(self, path: str) -> str:
        """Say how reports name a file: from the root if it is below it, else in full."""
        full = os.path.normpath(self.absolute(path))
        for spelling in (full, os.path.realpath(full)):
            if spelling.startswith(os.path.join(self.root, "")):
                return os.path.relpath(spelling, self.root).replace(os.sep, "/")
        return full

    def _listed_by_git(self, folder: str) -> set[str]:
        """`folder` is empty, or is a submodule's path with a slash at its end."""
        flags = ("-z", "-t", "--cached", "--others", "--exclude-standard")
        listing = Git(self.absolute(folder)).ask("ls-files", *flags) or ""
        found = set()
        for row in filter(None, listing.split("\0")):
            is_tracked, path = row[0] != "?", folder + row[2:]
            if is_foreign(path) or (not is_tracked and is_installed(path)):
                continue
            full = f"{self.root}/{path}"
            try:
                mode = os.lstat(full).st_mode
            except OSError:
                continue  # deleted, or outside a sparse checkout
            if stat.S_ISREG(mode):
                found.add(path)
            elif stat.S_ISLNK(mode):
                self._link_names.add(path)
                if os.path.isfile(full):
                    found.add(path)
            elif os.path.exists(f"{full}/.git"):
                found.update(self._listed_by_git(f"{path.rstrip('/')}/"))
        return found

    def walk(self) -> set[str]:
        """Return every file outside the foreign folders, also those that git ignores."""
        found: set[str] = set()
        pending = [""]
        while pending:
            folder = pending.pop()
            try:
                entries = list(os.scandir(self.absolute(folder)))
            except OSError:
                continue  # what a law needs of it is reported as not found
            if folder and is_environment(self.absolute(folder)):
                continue
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in FOREIGN_FOLDERS:
                        pending.append(f"{folder}{entry.name}/")
                elif entry.is_file():
                    found.add(folder + entry.name)
                if entry.is_symlink():
                    self._link_names.add(folder + entry.name)
        return found


def files_matching(pattern: str, root: str) -> list[str]:
    """The full paths that a report pattern matches, sorted. A folder stands for its reports."""
    literal = os.path.join(root, pattern)
    if os.path.isdir(literal):
        return sorted(_matching(literal, ["**", "*.xml"])) or sorted(
            _matching(literal, ["**", "*.trx"])
        )
    if os.path.lexists(literal):
        return [literal]
    pattern = pattern.replace("\\", "/")
    drive, rest = os.path.splitdrive(pattern)
    start = drive + "/" if rest.startswith("/") else root
    return sorted({path for parts in globs.alternatives(rest) for path in _matching(start, parts)})


def _matching(path: str, parts: list[str]) -> Iterator[str]:
    if not parts:
        if os.path.isfile(path):
            yield path
        return
    part, *rest = parts
    if globs.is_literal(part):
        yield from _matching(os.path.join(path, part), rest)
        return
    try:
        entries = list(os.scandir(path))
    except (OSError, ValueError):
        return
    if part == "**":
        yield from _matching(path, rest or ["*"])
    for entry in entries:
        if part != "**" and globs.fits(part, entry.name):
            yield from _matching(entry.path, rest)
        elif part == "**" and _is_own_folder(entry):
            yield from _matching(entry.path, parts)


def _is_own_folder(entry: os.DirEntry[str]) -> bool:
    return entry.name not in FOREIGN_FOLDERS and entry.is_dir(follow_symlinks=False)
