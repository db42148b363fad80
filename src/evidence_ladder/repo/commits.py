"""The files of a commit or of the index."""

import hashlib
import posixpath
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.repo.files import require_size
from evidence_ladder.repo.foreign import is_foreign
from evidence_ladder.repo.git import Git, GitFailed

_LINK, _SUBMODULE = "120000", "160000"
_MOST_LINKS = 8
_SHA1_LENGTH = 40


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
        """Whether it is that content. Git would run the repository's filters to say."""
        algorithm = "sha1" if len(self.object) == _SHA1_LENGTH else "sha256"
        digest = hashlib.new(algorithm, b"blob %d\0" % len(data), usedforsecurity=False)
        digest.update(data)
        return digest.hexdigest() == self.object


class StoredTree:
    """A Tree of one folder of a repository. `everything` has paths from the repository's top."""

    def __init__(self, git: Git, everything: Mapping[str, Entry], prefix: str) -> None:
        self.git, self.everything, self.prefix = git, everything, prefix
        self._blobs: dict[str, bytes] = {}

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

    def has(self, path: str) -> bool:
        return self._file(path) is not None

    def read(self, path: str, limit: int | None = None) -> bytes:
        entry = self._file(path)
        if entry is None:
            raise UnusableInput(
                f"{path} is not in git.", "Add it, or correct the path.", Place(path)
            )
        data = self._blob(entry)
        require_size(len(data), path, limit)
        return data

    def holds(self, path: str, data: bytes) -> bool:
        """Whether the file is there with that content, perhaps with other line endings."""
        entry = self._file(path)
        return bool(entry and (entry.holds(data) or entry.holds(data.replace(b"\r\n", b"\n"))))

    def load(self, paths: Iterable[str]) -> None:
        """Fetch many files by one call, ahead of reading them."""
        self._fetch(entry.object for entry in map(self._file, paths) if entry)

    def _file(self, path: str) -> Entry | None:
        full = posixpath.normpath(self.prefix + path)
        for _ in range(_MOST_LINKS):
            entry = self.everything.get(full)
            if entry is None or not entry.is_link:
                return entry if entry and not entry.is_submodule else None
            target = self._blob(entry).decode("utf-8", "surrogateescape")
            full = posixpath.normpath(posixpath.join(posixpath.dirname(full), target))
        return None

    def _blob(self, entry: Entry) -> bytes:
        self._fetch([entry.object])
        return self._blobs[entry.object]

    def _fetch(self, objects: Iterable[str]) -> None:
        absent = sorted(set(objects).difference(self._blobs))
        if not absent:
            return
        try:
            output = self.git.run("cat-file", "--batch", stdin="\n".join([*absent, ""]).encode())
        except GitFailed as error:
            raise (_not_fetched() if "promisor" in str(error) else error) from None
        at = 0
        for name in absent:
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            if not size.isdigit():
                raise _not_fetched()
            self._blobs[name] = output[start : start + int(size)]
            at = start + int(size) + 1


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


def outside_sparse_checkout(git: Git) -> dict[str, Entry]:
    """List the files below git's folder that are in the index and are kept off the disk."""
    rows = _rows(git.run("ls-files", "--stage", "-t", "-z"))
    return {path: Entry(mode, name) for (tag, mode, name, _), path in rows if tag == "S"}


def _rows(listing: bytes) -> list[tuple[list[str], str]]:
    rows = (row.partition("\t") for row in listing.decode("utf-8", "surrogateescape").split("\0"))
    return [(fields.split(), path) for fields, _, path in rows if path]
