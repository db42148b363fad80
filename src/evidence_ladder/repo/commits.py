"""The files of a commit or of the index."""

import contextlib
import hashlib
import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.repo.files import require_size
from evidence_ladder.repo.foreign import is_foreign
from evidence_ladder.repo.git import Git, GitFailed

_LINK, _SUBMODULE = "120000", "160000"
_MOST_LINKS = 8
_SHA1_LENGTH = 40
_EXPANDED_IDENT = re.compile(rb"\$Id: [0-9a-f]{40,64} \$")
_LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n"


class Entry(NamedTuple):
    mode: str
    object: str

    @property
    def is_link(self) -> bool:
        return self.mode == _LINK

    @property
    def is_submodule(self) -> bool:
        return self.mode == _SUBMODULE

    def holds(self, data: bytes) -> bool:
        """Return True if it is just that content."""
        return self.holds_pieces([data], len(data))

    def is_checked_out_as(self, data: bytes) -> bool:
        """Allow for line endings, `ident` and LFS, without running the repository's filters."""
        if self.holds(data):
            return True
        plain = _EXPANDED_IDENT.sub(b"$Id$", data.replace(b"\r\n", b"\n"))
        return self.holds(plain) or self.points_at(hashlib.sha256(data).hexdigest(), len(data))

    def points_at(self, sha256: str, size: int) -> bool:
        """Return True if it is the LFS pointer to such a file."""
        return self.holds(_LFS_POINTER.format(sha256, size).encode())

    def holds_pieces(self, pieces: Iterable[bytes], size: int) -> bool:
        algorithm = "sha1" if len(self.object) == _SHA1_LENGTH else "sha256"
        digest = hashlib.new(algorithm, b"blob %d\0" % size, usedforsecurity=False)
        for piece in pieces:
            digest.update(piece)
        return digest.hexdigest() == self.object


class StoredTree:
    """A Tree of one folder of a repository. `everything` has paths from the repository's top."""

    def __init__(
        self,
        git: Git,
        everything: Mapping[str, Entry],
        prefix: str,
        blobs: dict[str, bytes] | None = None,
    ) -> None:
        self.git, self.everything, self.prefix = git, everything, prefix
        self._blobs = {} if blobs is None else blobs  # by object; several trees may share them

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {
            path.removeprefix(self.prefix): entry
            for path, entry in self.everything.items()
            if path.startswith(self.prefix) and not is_foreign(path)
        }

    @cached_property
    def paths(self) -> list[str]:
        return sorted(p for p, entry in self.entries.items() if entry.mode < _LINK or self.has(p))

    @cached_property
    def links(self) -> dict[str, str]:
        """For each link to a file or a folder of the project, the real path of that."""
        links = (path for path, entry in self.entries.items() if entry.is_link)
        targets = {path: self.resolve(path) for path in links}
        return {
            path: target.removeprefix(self.prefix)
            for path, target in targets.items()
            if target and target.startswith(self.prefix) and not target.startswith(("/", "../"))
        }

    def has(self, path: str) -> bool:
        return self.file(path) is not None

    def read(self, path: str, limit: int | None = None) -> bytes:
        entry = self.file(path)
        if entry is None:
            raise UnusableInput(
                f"{path} is not in git.", "Add it, or correct the path.", Place(path)
            )
        data = self._blob(entry)
        require_size(len(data), path, limit)
        return data

    def holds(self, path: str, data: bytes) -> bool:
        """Return True if a checkout may give the file that content."""
        entry = self.file(path)
        return bool(entry and entry.is_checked_out_as(data))

    def load(self, paths: Iterable[str]) -> None:
        """Fetch many files by one call, ahead of reading them."""
        self._fetch(entry.object for entry in map(self.file, paths) if entry)

    def larger_than(self, limit: int, paths: Iterable[str]) -> set[str]:
        """Find the files that have more bytes than `limit`, without reading them."""
        entries = {path: entry for path in paths if (entry := self.file(path))}
        if not entries:
            return set()
        names = [entry.object for entry in entries.values()]
        sizes = self._cat("--batch-check=%(objectsize)", names).splitlines()
        pairs = zip(entries, sizes, strict=True)
        return {path for path, size in pairs if size.isdigit() and int(size) > limit}

    def file(self, path: str) -> Entry | None:
        """Find the file that a path leads to, through any links."""
        entry = self.everything.get(self.prefix + path)
        if entry is None or entry.is_link:
            entry = self.everything.get(self.resolve(path) or "")
        return entry if entry and not entry.is_submodule else None

    def resolve(self, path: str) -> str | None:
        """Return the real path from the repository's top, or None if a link cannot be followed."""
        done, pending = "", posixpath.normpath(self.prefix + path).split("/")
        links_left = _MOST_LINKS
        while pending:
            step = posixpath.normpath(posixpath.join(done, pending.pop(0) or "/"))
            entry = self.everything.get(step)
            if entry is None or not entry.is_link:
                done = step
                continue
            target = self._link_target(step, entry)
            links_left -= 1
            if target is None or links_left < 0:
                return None
            pending = [*target.rstrip("/").split("/"), *pending]
        return done

    def _link_target(self, full_path: str, entry: Entry) -> str | None:
        """Read a link. The one on disk is mostly the same, which spares a call of git."""
        top = os.path.join(self.git.folder, "../" * self.prefix.count("/"))
        with contextlib.suppress(OSError):
            on_disk = os.readlink(os.path.join(top, full_path))
            if entry.holds(os.fsencode(on_disk)):
                return on_disk
        try:
            return os.fsdecode(self._blob(entry))
        except UnusableInput:
            return None  # a partial clone lacks what is outside its sparse checkout

    def _blob(self, entry: Entry) -> bytes:
        self._fetch([entry.object])
        return self._blobs[entry.object]

    def _fetch(self, objects: Iterable[str]) -> None:
        absent = sorted(set(objects).difference(self._blobs))
        if not absent:
            return
        output = self._cat("--batch", absent)
        at = 0
        for name in absent:
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            if not size.isdigit():
                raise _not_fetched()
            self._blobs[name] = output[start : start + int(size)]
            at = start + int(size) + 1

    def _cat(self, mode: str, objects: list[str]) -> bytes:
        try:
            return self.git.run("cat-file", mode, stdin="\n".join([*objects, ""]).encode())
        except GitFailed as error:
            raise (_not_fetched() if "promisor" in str(error) else error) from None


def _not_fetched() -> UnusableInput:
    return UnusableInput(
        "This is a partial clone, and it lacks files of the base.",
        "Have git fetch them, with `git diff --stat BASE...`; or clone without `--filter`.",
    )


def commit_tree(git: Git, commit: str | None, prefix: str) -> StoredTree:
    """List a commit's files. With no commit, the tree is empty."""
    listing = git.run("ls-tree", "-r", "-z", "--full-tree", commit) if commit else b""
    rows = _rows(listing)
    return StoredTree(git, {path: Entry(mode, name) for (mode, _, name), path in rows}, prefix)


def index_tree(git: Git, prefix: str) -> StoredTree:
    rows = _rows(git.run("ls-files", "--stage", "-z", "--full-name", "--", ":/"))
    if unmerged := [path for (_, _, stage), path in rows if stage != "0"]:
        raise UnusableInput(f"{unmerged[0]} has a merge conflict.", "Resolve it, and stage it.")
    return StoredTree(git, {path: Entry(mode, name) for (mode, name, _), path in rows}, prefix)


class Checkout(NamedTuple):
    """What the index says of the files below git's folder."""

    tracked: Mapping[str, Entry]
    unedited: Mapping[str, Entry]  # on disk as git checked them out or added them
    sparse: Mapping[str, Entry]  # kept off the disk by a sparse checkout


def read_checkout(git: Git) -> Checkout:
    """List the index once. Git tells edits from file times, and what it expands is no edit."""
    listing = _without_filters(git).run("ls-files", "--stage", "--cached", "--modified", "-v", "-z")
    tracked, sparse = {}, {}
    edited = set()
    for (tag, mode, name, _), path in _rows(listing):
        tracked[path] = Entry(mode, name)
        if tag != "H":  # it is edited, or git was told not to look
            edited.add(path)
        if tag.upper() == "S":
            sparse[path] = tracked[path]
    unedited = {path: entry for path, entry in tracked.items() if path not in edited}
    return Checkout(tracked, unedited, sparse)


def _without_filters(git: Git) -> Git:
    """Return a git that compares files without running the programs that the config names."""
    drivers = git.ask("config", "-z", "--name-only", "--get-regexp", r"^filter\.") or ""
    settings = {"core.fileMode": "false", "core.checkStat": "default", "core.trustctime": "true"}
    for key in filter(None, drivers.split("\0")):
        driver = key.rpartition(".")[0]
        settings |= {f"{driver}.clean": "", f"{driver}.process": "", f"{driver}.required": "false"}
    return Git(git.folder, git.settings | settings, git.environment)


def _rows(listing: bytes) -> list[tuple[list[str], str]]:
    rows = (row.partition("\t") for row in listing.decode("utf-8", "surrogateescape").split("\0"))
    return [(fields.split(), path) for fields, _, path in rows if path]
