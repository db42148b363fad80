"""The code of tests: which tests a file holds, and what each of them checks.

`files` parses a file and follows its names. `descriptions` says which tests it holds, and each is a
`tests.Test`. A test's `bodies` are read by one `walk`. From those come its `judgement` (hollow,
violation) and its `checks`, which `tokens` spells and `tables` gives their rows.
"""

from collections.abc import Sequence

from evidence_ladder.languages.source import source_file
from evidence_ladder.model.source import TestSource


class OneFile:
    """A Tree of a single file."""

    def __init__(self, path: str, data: bytes) -> None:
        self._path, self._data = path, data

    @property
    def paths(self) -> Sequence[str]:
        return (self._path,)

    def has(self, path: str) -> bool:
        return path == self._path

    def read(self, path: str, limit: int | None = None) -> bytes:
        return self._data


def read_tests(path: str, data: bytes) -> TestSource:
    """Read which tests a file holds, by that file alone. A `Snapshot` also follows its imports."""
    from evidence_ladder.testcode.files import TestFiles

    return TestFiles(OneFile(path, data), lambda _: source_file(path, data)).source(path)
