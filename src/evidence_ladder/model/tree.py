"""A project's files, wherever they are kept."""

from collections.abc import Sequence
from typing import Protocol


class Tree(Protocol):
    """The working tree, a commit or the index. Paths are relative to the root."""

    @property
    def paths(self) -> Sequence[str]:
        """Every file, sorted."""

    def has(self, path: str) -> bool:
        """Return True if `read` would find a file. On disk, that may be one that git ignores."""

    def read(self, path: str, limit: int | None = None) -> bytes:
        """Raises UnusableInput if it cannot, or if the file has more bytes than `limit`."""
