"""The values that a change replaces in snapshots and data files, and the tests that read them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from evidence_ladder.change.ledger import LedgerEntry
from evidence_ladder.change.scope import Scope
from evidence_ladder.change.set_up import SetUp
from evidence_ladder.change.support import may_read, replaced_values
from evidence_ladder.change.test_versions import Version
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import Harm

_SNAPSHOT_HEADINGS = ("exports[", "# name:")


class DataEdits:
    def __init__(
        self, scope: Scope, became: Mapping[Version, Version], set_up: Callable[[Version], SetUp]
    ) -> None:
        self._scope, self._became, self._set_up = scope, became, set_up
        self._replaced = cache(
            lambda path: list(replaced_values(path, scope.change, scope.head.tree))
        )

    def of(self, tests: Sequence[Version]) -> Iterator[LedgerEntry]:
        scope = self._scope
        for path in filter(scope.head.has, scope.data_files):
            users = [test for test in tests if test.place.file in scope.served_by.get(path, ())]
            if not users:
                continue
            lines = scope.base.text(path).splitlines()
            for line, before, after in self._replaced(path):
                if test := self._reader_of(path, _heading(lines, line), users):
                    yield LedgerEntry.of_lines(test, Harm.CHANGED, Place(path), before, after)

    def _reader_of(self, path: str, heading: str, tests: Sequence[Version]) -> Version | None:
        for test in tests:
            if heading:
                if test.test.name in heading and test.path == self._became[test].path:
                    return test
            elif may_read(self._set_up(test).values, path):
                return test
        return None


def _heading(lines: Sequence[str], line: int) -> str:
    """Find the name of the snapshot that a line belongs to, if the file has such names."""
    above = (text for text in reversed(lines[:line]) if text.startswith(_SNAPSHOT_HEADINGS))
    return next(above, "")
