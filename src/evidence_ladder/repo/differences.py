"""Which files differ from a commit's. No program that the repository's config names is run."""

import hashlib
import os
from collections.abc import Mapping

from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.commits import Entry, StoredTree
from evidence_ladder.repo.files import MIB, TooLarge, unreadable
from evidence_ladder.repo.worktree import WorkTree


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
        return old.is_checked_out_as(data)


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
    return old.points_at(digest, size)
