"""A project's files, less those that only show, test or belong to some other project."""

import re
from functools import cached_property

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.text import decode
from evidence_ladder.repo import worktree
from evidence_ladder.repo.files import MIB

FOREIGN_FOLDERS = worktree.FOREIGN_FOLDERS | {
    *("examples", "fixtures", "__fixtures__", "testdata", "resources", "vendor", "third_party"),
}
_NOT_UNICODE = re.compile("[\ud800-\udfff]")  # YAML cannot spell such a name
_LARGEST = 2 * MIB  # anything larger was generated


class OwnFiles:
    """A Tree."""

    def __init__(self, tree: worktree.WorkTree) -> None:
        self._tree = tree

    @cached_property
    def paths(self) -> list[str]:
        return [
            path
            for path in self._tree.paths
            if FOREIGN_FOLDERS.isdisjoint(path.split("/")) and not _NOT_UNICODE.search(path)
        ]

    def has(self, path: str) -> bool:
        return self._tree.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        return self._tree.read(path, limit)

    def text(self, path: str) -> str:
        """Empty if there is no such file: a guess can do without any one of them."""
        data = b""
        try:
            data = self.read(path, _LARGEST)
            return decode(data, path)
        except UnusableInput:
            return data.decode("ascii", "replace")
