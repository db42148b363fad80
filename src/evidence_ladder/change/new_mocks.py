"""The mocks of a law's own code that a change gives its tests, directly or through a hook."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from evidence_ladder.change.ledger import LedgerEntry
from evidence_ladder.change.mocks import Mock, OwnCode, mocks_in, mocks_of, stand_ins
from evidence_ladder.change.scope import Scope
from evidence_ladder.change.test_versions import Version
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import Harm


class NewMocks:
    def __init__(
        self, scope: Scope, became: Mapping[Version, Version], renames: Mapping[str, str]
    ) -> None:
        self._scope, self._became, self._renames = scope, became, renames
        self.of = cache(mocks_of)
        self._of_hooks = {path: self._new_outside_tests(path) for path in scope.support_gained}

    def in_tests(self, tests: Sequence[Version], own_code: OwnCode) -> Iterator[LedgerEntry]:
        for old in tests:
            new = self._became[old]
            for mock, text in self.of(new).items():
                is_new = not self._was_mocked(mock, old)
                if is_new and own_code.is_replaced_by(mock, new.place.file):
                    yield LedgerEntry.of_lines(old, Harm.MOCKED, new.place, "", text)
            for name, text in stand_ins(old, new).items():
                if own_code.has_function(name):
                    yield LedgerEntry.of_lines(old, Harm.MOCKED, new.place, "", text)

    def in_hooks(self, tests: Sequence[Version], own_code: OwnCode) -> Iterator[LedgerEntry]:
        """Yield each new mock of a hook once, for the first test that runs under it."""
        for path, mocks in self._of_hooks.items():
            first = next((old for old in tests if self._serves(path, old)), None) if mocks else None
            for mock, text, place in mocks:
                if first and own_code.is_replaced_by(mock, path):
                    yield LedgerEntry.of_lines(first, Harm.MOCKED, place, "", text)

    def _was_mocked(self, mock: Mock, old: Version) -> bool:
        """Return True if the base's test mocked the same name, however it spelled that."""
        earlier = list(self.of(old))
        for statement in self._scope.support_lost.get(old.place.file, ()):
            earlier += mocks_in(statement.words)
        return any(
            (self._renames.get(was.name, was.name), was.module, was.type) == mock[1:]
            for was in earlier
        )

    def _new_outside_tests(self, path: str) -> list[tuple[Mock, str, Place]]:
        """Find the mocks that a file newly makes outside its tests, for all of them."""
        scope = self._scope
        lost = (statement for own in scope.change.lost_statements.values() for statement in own)
        earlier = {mock[1:] for statement in lost for mock in mocks_in(statement.words)}
        return [
            (mock, text, Place(path, statement.line))
            for statement in scope.gained_by_hooks(path)
            for mock, text in mocks_in(statement.words).items()
            if mock[1:] not in earlier
        ]

    def _serves(self, path: str, old: Version) -> bool:
        file = self._became[old].place.file
        return file == path or file in self._scope.served_by.get(path, ())
