"""The sources of one tree: the working tree, a commit or the index."""

from collections.abc import Sequence

from evidence_ladder.languages.imports import Imports
from evidence_ladder.languages.source import SourceFile, source_file
from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.tree import Tree


class Snapshot:
    """Reads each file when it is first asked for. Make a new one after the tree has changed.

    A version of a file that two snapshots share is one object, and is parsed once for both.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._files: dict[str, SourceFile] = {}
        self.imports = Imports(tree, self.file)

    @property
    def paths(self) -> Sequence[str]:
        return self.tree.paths

    def file(self, path: str) -> SourceFile:
        """Raises UnusableInput if the file is missing, unreadable or too large."""
        if path not in self._files:
            self._files[path] = source_file(path, self.tree.read(path, SIZE_LIMIT))
        return self._files[path]
