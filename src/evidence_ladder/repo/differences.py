"""Which files differ from a commit's. No program that the repository's config names is run."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping

from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.commits import Entry, StoredTree
from evidence_ladder.repo.files import MIB, TooLarge, unreadable
from evidence_ladder.repo.worktree import WorkTree

_EXPANDED_IDENT = re.compile(rb"\$Id: [0-9a-f]{40,64} \$")
_LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n"


class Differences:
    """Compares files with the base. `known` has git's entry for each file that it vouches for."""

    def __init__(self, base: StoredTree, tree: Tree, known: Mapping[str, Entry]) -> None:
        self._base, self._tree, self._known = base, tree, known

    def includes(self, path: str) -> bool:
        """Return True if the file is new, deleted, or edited in more than its line endings."""
        old, now = self._base.file(path), self._known.get(path)
        if old and now and old.object == now.object:
            return False
        if old is None or not self._tree.has(path):
            return True
        return not self._has_content(path, old)

    def _has_content(self, path: str, old: Entry) -> bool:
        try:
            data = self._tree.read(path, SIZE_LIMIT)
        except TooLarge:
            return isinstance(self._tree, WorkTree) and _streams_as(self._tree, path, old)
        return any(old.holds(spelling) for spelling in _as_git_may_store(data))


def _as_git_may_store(data: bytes) -> Iterator[bytes]:
    yield data
    yield _EXPANDED_IDENT.sub(b"$Id$", data.replace(b"\r\n", b"\n"))
    yield _LFS_POINTER.format(hashlib.sha256(data).hexdigest(), len(data)).encode()


def _streams_as(disk: WorkTree, path: str, old: Entry) -> bool:
    """Compare a file that is too large to hold in memory."""
    try:
        with open(disk.absolute(path), "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if old.holds_pieces(iter(lambda: file.read(MIB), b""), size):
                return True
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(path, error) from None
    return old.holds(_LFS_POINTER.format(digest, size).encode())
