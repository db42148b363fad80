"""All the ways in which a change harms one law's guarding tests."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from functools import cache, partial
from itertools import groupby, islice

from evidence_ladder.change.data_edits import DataEdits
from evidence_ladder.change.inlining import inlined_helpers
from evidence_ladder.change.ledger import Ledger, LedgerEntry
from evidence_ladder.change.mocks import OwnCode, mocks_in
from evidence_ladder.change.new_mocks import NewMocks
from evidence_ladder.change.redirects import Redirects
from evidence_ladder.change.renames import Renames
from evidence_ladder.change.scope import Scope
from evidence_ladder.change.set_up import SetUp, lost_steps
from evidence_ladder.change.test_versions import Version
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import Harm

_LOSSES = (Harm.DELETED, Harm.LOST_ASSERTION, Harm.LOST_ROW, Harm.EMPTIED)
_MAY_BE_A_MOCK = re.compile(r"(?i:mock|patch|stub|fake)")


class Harms:
    def __init__(self, scope: Scope, became: Mapping[Version, Version]) -> None:
        change, base, head = scope.change, scope.base, scope.head
        self._change, self._base, self._head = change, base, head
        self._scope, self._became = scope, became
        self._redirects, self._renames = Redirects(base, head), Renames(change, base, head)
        self._edits_imports, self._set_up = cache(scope.edits_imports), cache(SetUp)
        self._mocks = NewMocks(scope, became, self._renames.of_definitions)
        self._data = DataEdits(scope, became, self._set_up)
        self._helper_names = cache(
            lambda path: {name.rpartition(".")[2] for name in head.snapshot.file(path).symbols}
        )

    def of_law(
        self,
        law: Law,
        before: Sequence[Version],
        after: Sequence[Version],
        touched: Collection[Version],
    ) -> list[LedgerEntry]:
        """`touched` are those of `before` that differ now."""
        at_risk = {test for test in touched if not self.is_only_extended(test, law.id)}
        unchanged = {self._became[test] for test in before if test not in touched}
        changed = [test for test in after if test not in unchanged]
        entries = self._of_edited(law, before, after, touched, changed) if at_risk else []

        harmed = {entry.test for entry in entries if not entry.is_offset}
        running = [test for test in before if self._still_runs(test, law.id, at_risk)]
        entries += self._of_set_up([test for test in running if test not in harmed], changed)
        entries += self._of_surroundings(law, before, running)
        return [entry for entry in entries if _counts_for(law, entry)]

    def _of_edited(
        self,
        law: Law,
        before: Sequence[Version],
        after: Sequence[Version],
        touched: Collection[Version],
        changed: Sequence[Version],
    ) -> list[LedgerEntry]:
        """Compare the touched tests' checks. If they lose some, see whether others have those."""
        code = self._own_code(law)
        entries = self._of_checks(code, list(touched), changed)
        if entries and len(touched) < len(before):
            entries = self._of_checks(code, *self._with_neighbours(before, after, touched, changed))
        if any(entry.harm is Harm.DELETED for entry in entries):
            return list(self._with_inlined(law, entries))
        return entries

    def _of_surroundings(
        self, law: Law, before: Sequence[Version], running: Sequence[Version]
    ) -> Iterator[LedgerEntry]:
        """Yield the harms that leave a test's checks as they are: mocks, data, imports, retries."""
        code = self._own_code(law)
        staying = [test for test in before if test in self._became]
        own_code = OwnCode(code, self._head.snapshot)
        mocked = [
            *self._mocks.in_tests(running, own_code),
            *self._mocks.in_hooks(staying, own_code),
        ]
        yield from mocked
        yield from self._data.of(staying)
        if not mocked:
            yield from self._of_imports(code, staying)
        if law.id in self._change.functions:
            yield from self._of_retries(staying)

    def read_set_up(self, test: Version) -> None:
        """Read ahead what a test does besides its checks, while its file's tree is at hand."""
        set_up = self._set_up(test)
        _ = set_up.steps, set_up.given, set_up.retry, self._mocks.of(test), test.called_helpers

    def _with_neighbours(
        self,
        before: Sequence[Version],
        after: Sequence[Version],
        touched: Collection[Version],
        changed: Sequence[Version],
    ) -> tuple[list[Version], list[Version]]:
        """Add the untouched tests that may share a hook, a table or a body with those."""
        edited = [*touched, *changed]
        paths = {test.place.file for test in edited}
        olds = [test for test in before if test.place.file in paths]
        stay = set(map(self._became.get, touched)) == set(changed)
        if stay:
            may_share = any(old.shared_claims != self._became[old].shared_claims for old in touched)
        else:
            may_share = any(test.shared_claims for test in edited)
        if not may_share:
            outers = {test.outer or test for test in edited}
            bodies = set() if stay else {test.body for test in edited}
            olds = [old for old in olds if self._is_related(old, outers, bodies)]
        wanted = {*changed, *map(self._became.get, olds)}
        return olds, [test for test in after if test in wanted]

    def _is_related(self, old: Version, outers: Set[Version], bodies: Set[int]) -> bool:
        """Return True for a fellow subtest of an edited test, and for what may be a copy of one."""
        if any((test.outer or test) in outers for test in (old, self._became.get(old, old))):
            return True
        return bool(bodies) and old.body in bodies

    def _of_checks(
        self, code: LawCode, before: Sequence[Version], after: Sequence[Version]
    ) -> list[LedgerEntry]:
        if not before:
            return []
        if self._scope.is_large:
            _read_file_by_file(before)
            _read_file_by_file(after)
        swaps_a_name = partial(self._redirects.swaps_a_name, code.files)
        return Ledger(before, after, self._became, self._renames, swaps_a_name).entries()

    def _with_inlined(self, law: Law, entries: Sequence[LedgerEntry]) -> Iterator[LedgerEntry]:
        """Excuse a deleted test that checked only a helper which is now part of its callers."""
        helpers = inlined_helpers(self._change.functions.get(law.id, ()), self._base, self._head)
        for entry in entries:
            claims = (check.subject for check in entry.test.assertions if not check.is_incidental)
            is_theirs = bool(entry.test.assertions) and not any(map(helpers.isdisjoint, claims))
            if entry.harm is Harm.DELETED and is_theirs:
                yield entry._replace(harm=Harm.INLINED)
            else:
                yield entry

    def is_only_extended(self, old: Version, law: str) -> bool:
        """Return True if it only gains calls that cannot harm it, so its checks need no reading."""
        new = self._became.get(old)
        if new is None or law not in new.laws or new.is_silenced or new.path != old.path:
            return False
        if old.is_edited or old.outer or self._scope.disturbs(old):
            return False
        if not new.only_gains_calls or any(mocks_in(statement.words) for statement in new.edited):
            return False
        called = {word for statement in new.edited for word in statement.words}
        return not any(map(_MAY_BE_A_MOCK.search, called)) and called.isdisjoint(
            self._helper_names(old.place.file)
        )

    def _still_runs(self, old: Version, law: str, touched: Collection[Version]) -> bool:
        """Return True for a test that may differ, and that guards the law on both sides."""
        new = self._became.get(old)
        may_differ = self._scope.disturbs(old) or old in touched
        return bool(new and may_differ and law in new.laws and old.runs and new.runs)

    def _of_set_up(
        self, tests: Sequence[Version], changed: Sequence[Version]
    ) -> Iterator[LedgerEntry]:
        successors = set(self._became.values())
        added = [self._set_up(test) for test in changed if test not in successors]
        told = set()  # a hook's step is lost once, for however many tests
        for test in tests:
            old, new = self._set_up(test), self._set_up(self._became[test])
            for harm, step, place, after in lost_steps(
                old, new, added, self._renames.of_definitions
            ):
                if step not in told:
                    told.add(step)
                    yield LedgerEntry(test, harm, place, step.text, after)

    def _of_imports(self, code: LawCode, tests: Sequence[Version]) -> Iterator[LedgerEntry]:
        """Yield each name that a file now imports from elsewhere, for the first test with it."""
        for old_path, group in groupby(tests, lambda test: test.place.file):
            if self._edits_imports(old_path):
                own = list(group)
                path = self._became[own[0]].place.file
                for name, was, now in self._redirects.of_imports(code.files, old_path, path):
                    user = next((test for test in own if name in test.words), own[0])
                    yield LedgerEntry(user, Harm.REDIRECTED, Place(path), was, now)

    def _of_retries(self, tests: Sequence[Version]) -> Iterator[LedgerEntry]:
        """Yield each new setting for retries, for the first test that it applies to."""
        for retry in self._scope.retries:
            retried = (test for test in tests if retry.applies_to(test.place.file, test.side))
            for test in islice(retried, 1):
                text = f"{retry.path}: {retry.text}"
                yield LedgerEntry.of_lines(test, Harm.RETRIED, Place(retry.path), "", text)

    def _own_code(self, law: Law) -> LawCode:
        """For a law with no `files`, take only the changed ones of those that its tests import."""
        if law.files:
            return self._change.guarded_code.get(law.id, LawCode())
        return LawCode(dict.fromkeys(f.path for f in self._change.functions.get(law.id, ())))


def _read_file_by_file(tests: Sequence[Version]) -> None:
    for path, own in groupby(tests, lambda test: test.place.file):
        for test in own:
            test.read_ahead()
        tests[0].side.release(path)


def _counts_for(law: Law, entry: LedgerEntry) -> bool:
    """Of a test that reaches the law's code only through other code, count only a plain loss."""
    return law.id not in entry.test.distant or (entry.harm in _LOSSES and not entry.is_offset)
