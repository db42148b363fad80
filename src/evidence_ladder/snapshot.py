"""The sources of one tree: the working tree, a commit or the index."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from evidence_ladder.languages.source import SourceFile, source_file
from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.tree import Tree

if TYPE_CHECKING:
    from evidence_ladder.languages.imports import Imports
    from evidence_ladder.testcode.files import TestFiles
    from evidence_ladder.testcode.tests import Test


class Snapshot:
    """Reads each file when it is first asked for. Make a new one after the tree has changed.

    A version of a file that two snapshots share is one object, and is parsed once for both.
    `trim` may take out of a file, given its path and its bytes, what need not be parsed.
    """

    def __init__(
        self, tree: Tree, trim: Callable[[str, bytes], bytes] = lambda _, data: data
    ) -> None:
        self.tree, self._trim = tree, trim
        self._files: dict[str, SourceFile] = {}

    @property
    def paths(self) -> Sequence[str]:
        return self.tree.paths

    def file(self, path: str) -> SourceFile:
        """Raises UnusableInput if the file is missing, unreadable or too large."""
        if path not in self._files:
            data = self._trim(path, self.tree.read(path, SIZE_LIMIT))
            self._files[path] = source_file(path, data)
        return self._files[path]

    @cached_property
    def imports(self) -> "Imports":
        from evidence_ladder.languages.imports import Imports

        return Imports(self.tree, self.file)

    @cached_property
    def test_files(self) -> "TestFiles":
        from evidence_ladder.testcode.files import TestFiles

        return TestFiles(self.tree, self.file)

    def tests(self, path: str) -> "list[Test]":
        """Return the tests of a file, or none if it cannot be read. Each keeps the file's tree."""
        file = self.test_files.file(path)
        return file.tests if file else []
