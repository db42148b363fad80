"""The files that a guess about the project may rest on: not examples, fixtures or vendored code."""

import re
from functools import cached_property

from evidence_ladder.model.text import text_or_nothing
from evidence_ladder.repo.files import MIB
from evidence_ladder.repo.worktree import WorkTree

# In the repository, but another project's, or only there to be shown or tested on.
_BORROWED = re.compile(
    r"(?:^|/)(?:vendor|third_party|examples|fixtures|__fixtures__|testdata)/"
    r"|(?:^|/)(?:src/[^/]+|tests?|spec|__tests__)/(?:.*/)?resources/"
)
_NOT_UNICODE = re.compile("[\ud800-\udfff]")  # YAML cannot spell such a name
_LARGEST_WRITTEN = 2 * MIB  # anything larger was generated


def is_borrowed(path: str) -> bool:
    """Return True for vendored code, examples, fixtures and the resources of code or tests."""
    return bool(_BORROWED.search(path))


class OwnFiles:
    """A Tree of the project's files, less examples, fixtures and vendored code."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree

    @cached_property
    def paths(self) -> list[str]:
        return [
            path
            for path in self._tree.paths
            if not is_borrowed(path) and not _NOT_UNICODE.search(path)
        ]

    def has(self, path: str) -> bool:
        return self._tree.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        return self._tree.read(path, limit)

    def text(self, path: str) -> str:
        """Return the file's text; empty if it cannot be read, since a guess can do without it."""
        return text_or_nothing(self, path, _LARGEST_WRITTEN)
