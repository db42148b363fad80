"""The checks that one law's tests lose, set against those that they gain."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from evidence_ladder.change.constants import spelled_alike, takes_another_fixture
from evidence_ladder.change.matching import MOST_CANDIDATES, Held, Matching, exact, held_by, values
from evidence_ladder.change.moved_rows import MovedRows
from evidence_ladder.change.renames import Renames
from evidence_ladder.change.restyles import is_restyled
from evidence_ladder.change.set_up import is_only_retitled
from evidence_ladder.change.strictness import (
    firmness,
    harm_of,
    is_vague,
    pins_the_whole_of,
)
from evidence_ladder.change.test_versions import Version
from evidence_ladder.change.twists import twist
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import Harm
from evidence_ladder.model.words import shorten
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tokens import LITERAL, Tokens, values_in

_CATCHES = frozenset({"catch", "except", "rescue"})
_LONGEST_TEXT = 100
_LONGEST_LINE = 160
_CONTEXT = 20  # characters shown before the first that differs


class LedgerEntry(NamedTuple):
    """What befell one test of the base."""

    test: Version
    harm: Harm
    place: Place | None = None
    before: str = ""
    after: str = ""
    is_offset: bool = False

    @classmethod
    def of_lines(cls, test: Version, harm: Harm, place: Place, before: str, after: str) -> Self:
        """Make an entry that quotes lines of any length."""
        return cls(test, harm, place, shorten(before, _LONGEST_LINE), shorten(after, _LONGEST_LINE))


class Ledger:
    """`before` and `after` are the law's tests.

    `swaps_a_name` says whether a check now looks at another part of the law's code.
    """

    def __init__(
        self,
        before: Sequence[Version],
        after: Sequence[Version],
        became: Mapping[Version, Version],
        renames: Renames,
        swaps_a_name: Callable[[Held, Held], bool],
    ) -> None:
        self._became, self._renames = became, renames
        self._swaps_a_name = swaps_a_name
        self._serving = dict.fromkeys(test for test in after if test.runs)
        # What each test became, if that still runs for this law.
        self._successors = {old: became[old] for old in before if became.get(old) in self._serving}
        self._before = [test for test in before if not (test.is_skipped or self._was_a_copy(test))]
        lost = [*held_by(self._before), *self._rows_no_longer_shared()]
        lost = [Held(renames.applied(check), test) for check, test in lost]
        successors = {old: self._successors.get(old) for old in self._before}
        self._matching = Matching(lost, held_by(self._serving), successors)

    def entries(self) -> list[LedgerEntry]:
        moved_rows = MovedRows(self._matching, self._successors).with_another_outcome()
        moves = (LedgerEntry.of_lines(*move) for move in moved_rows)
        return [*self._losses(), *self._edits(), *moves]

    def _was_a_copy(self, test: Version) -> bool:
        """Return True for a test that is gone, while another that did the same stays."""
        return test not in self._became and test.content in self._kept

    @cached_property
    def _kept(self) -> set[Hashable]:
        return {test.content for test in self._successors}

    def _rows_no_longer_shared(self) -> Iterator[Held]:
        """Count a shared table again for a test that stops using its rows, or copies them."""
        shared_before, shared_now = _shared_rows(self._before), _shared_rows(list(self._serving))
        users_before = Counter(row for test in self._before for row in test.rows)
        users_now = Counter(row for test in self._serving for row in test.rows)
        for test in self._before:
            successor, shared = self._successors.get(test), shared_before[test]
            if not shared or successor is None or successor.body != test.body:
                continue
            dropped = shared.keys() - successor.rows
            left = {row for row in dropped if 0 < users_now[row] < users_before[row]}
            if left:
                left |= successor.rows - shared_now[successor].keys()
            yield from (Held(check, test) for row, check in shared.items() if row in left)

    # Checks that were edited

    def _edits(self) -> Iterator[LedgerEntry]:
        added: dict[Version, set[str]] = {}  # the values of each test's new checks
        for check, test in self._matching.gained.values():
            if not is_vague(check) and not check.is_incidental:
                added.setdefault(test, set()).update(values(check))
        for (old, test), (new, holder) in self._matching.pairs:
            if _is_untouched(old, new):
                continue
            harm = self._harm(old, test, new, holder, added.get(holder, set()))
            is_guarded = new.conditions > old.conditions and holder is self._successors.get(test)
            if is_guarded and holder not in added and not old.is_incidental:
                harm = Harm.CONDITIONAL if harm in (None, Harm.CHANGED) else harm
            if harm:
                yield LedgerEntry(
                    test, harm, new.place, *_texts(Held(old, test), Held(new, holder))
                )

    def _harm(
        self, old: Check, test: Version, new: Check, holder: Version, added: set[str]
    ) -> Harm | None:
        """Say what an edit does to a check. `added` has the values of the new checks beside it."""
        if old.is_incidental and not (old.is_row and new.is_incidental):
            return None
        before, now = set(values_in(old.expected)), set(values_in(new.expected))
        is_split = old.relation is new.relation and now < before <= added.union(values(new))
        if is_split and len(new.expected) < len(old.expected) and not twist(old, new):
            return None
        harm = harm_of(old, new)
        if harm:
            old = self._renames.applied(old, to_constants=True)
            new = self._renames.with_base_errors(new, old)
            old, new = spelled_alike(old, test.side, new, holder.side)
            harm = None if is_restyled(old, new) else harm_of(old, new)
        elif self._is_about_another(Held(old, test), Held(new, holder)):
            return Harm.CHANGED
        if harm is Harm.CHANGED and old.is_row and is_only_retitled(Held(old, test), new):
            return None
        if harm is Harm.CHANGED and not old.is_row and test.literals <= holder.literals:
            return harm_of(old, new._replace(inputs=old.inputs))  # they went into a fixture
        return harm

    def _is_about_another(self, old: Held, new: Held) -> bool:
        return takes_another_fixture(old, new) or self._swaps_a_name(old, new)

    # Checks that are gone

    def _losses(self) -> Iterator[LedgerEntry]:
        lost: dict[Version, list[Check]] = {test: [] for test in self._before}
        for check, test in self._matching.lost.values():
            if not check.is_incidental and not self._is_needless(check, test):
                lost[test].append(check)
        stopped = [test for test in self._before if self._stopped_running_code(test)]
        if not (stopped or any(lost.values())):
            return
        gains = self._gains()
        all_gains = _each_once(gains, self._untouched)
        all_losses = _each_once(lost, self._untouched)
        new_smoke_tests = sum(test.only_runs_code for test in self._new_tests)
        is_offset = _outweighs(all_gains, all_losses, len(stopped) - new_smoke_tests)
        lacks_errors = _count_errors(all_losses) > _count_errors(all_gains)
        replacements = (own[0] for test, own in gains.items() if test in self._new_tests)
        for test, own in lost.items():
            if not own and test not in stopped:
                continue
            successor = self._successors.get(test)
            if successor:
                new = gains.get(successor, [])
                entries = list(self._lost_from(test, own, new, all_gains, is_offset))
            else:
                entries = [self._gone(test, own, next(replacements, None), is_offset)]
            if lacks_errors:
                entries = _with_lost_error(test, own, entries, has_gains=successor in gains)
            yield from entries

    def _lost_from(
        self,
        test: Version,
        lost: Sequence[Check],
        own_gains: Sequence[Check],
        all_gains: Sequence[Check],
        is_offset: bool,
    ) -> Iterator[LedgerEntry]:
        successor = self._successors[test]
        if self._table_is_computed(successor):
            is_offset, all_gains = all(check.is_row for check in lost), ()
        elif lost and _outweighs(own_gains, _not_pinned(lost, test, successor)):
            is_offset = True
        if not lost:  # it only ran code, and now does not even that
            yield LedgerEntry(test, Harm.EMPTIED, successor.place, is_offset=is_offset)
        gains = own_gains or all_gains
        new_rows = (gain.text for gain in gains if gain.is_row)
        new_assertions = (gain.text for gain in gains if not gain.is_row)
        for check in lost:
            harm = Harm.LOST_ROW if check.is_row else Harm.LOST_ASSERTION
            after = next(new_rows if check.is_row else new_assertions, "") if is_offset else ""
            yield LedgerEntry(test, harm, successor.place, check.text, after, is_offset)

    def _gone(
        self, test: Version, lost: Sequence[Check], replacement: Check | None, is_offset: bool
    ) -> LedgerEntry:
        """`replacement` is the first check of a new test, which may have taken this one's place."""
        before = lost[0].text if lost else ""
        if now := self._became.get(test):
            harm = Harm.LEFT_OUT if now.left_out_by else Harm.SKIPPED
            harm = Harm.UNLINKED if now.runs else harm
            return LedgerEntry(test, harm, now.place, is_offset=is_offset)
        if is_offset and replacement:
            return LedgerEntry(test, Harm.REPLACED, replacement.place, before, replacement.text)
        return LedgerEntry(test, Harm.REPLACED if is_offset else Harm.DELETED, None, before)

    def _is_needless(self, check: Check, test: Version) -> bool:
        """Return True if the test does without it, and checks no less."""
        successor = self._successors.get(test)
        if successor is None:
            return False
        if check.guarded_call:
            return not successor.gets_an_error_from(check.guarded_call)
        if check.relation is Relation.FAILS and not _CATCHES.isdisjoint(test.words):
            return _CATCHES.isdisjoint(successor.words)  # the error now fails the test by itself
        if check.is_row:  # its table had it twice
            return (check.subject, check.text) in successor.rows_as_written
        if successor.claims[exact(check)] >= max(test.claims[exact(check)], 1):
            return True  # it went into a hook
        asked = set(values_in(check.expected) or values(check))
        is_of_the_error = bool(asked) and asked <= successor.error_values - test.error_values
        return is_of_the_error and check.relation is not Relation.RAISES

    def _table_is_computed(self, test: Version) -> bool:
        """Return True if the test gained a computed table, and has no literal one left."""
        gained = self._matching.gained.values()
        is_new = any(check.is_row for check, holder in gained if holder is test)
        return is_new and all(check.is_incidental for check in test.checks if check.is_row)

    def _stopped_running_code(self, test: Version) -> bool:
        successor = self._successors.get(test)
        return test.only_runs_code and (successor is None or successor.is_hollow)

    @cached_property
    def _untouched(self) -> set[Version]:
        """Find both versions of the tests whose checks can differ only through a helper."""
        same = ((old, new) for old, new in self._successors.items() if old.body == new.body)
        return {test for pair in same for test in pair}

    @cached_property
    def _new_tests(self) -> set[Version]:
        """Find those that the change adds to the law, less any copy of another."""
        old = {self._successors.get(test) for test in self._before}
        known = {test.content for test in self._serving if test in old}
        fresh = {test.content: test for test in self._serving if test not in old}
        return {test for content, test in fresh.items() if content not in known}

    def _gains(self) -> dict[Version, list[Check]]:
        """Find the new checks of each test. To repeat a check, or to copy a test, adds nothing."""
        counted = {self._successors.get(test) for test in self._before}
        counted.update(test for test in self._new_tests if not test.only_runs_code)
        seen = {(test, exact(check)) for _, (check, test) in self._matching.pairs}
        gains: dict[Version, list[Check]] = {}
        for check, test in self._matching.gained.values():
            if test in counted and not check.is_incidental and (test, exact(check)) not in seen:
                seen.add((test, exact(check)))
                gains.setdefault(test, []).append(check)
        return gains


def _is_untouched(old: Check, new: Check) -> bool:
    moved = old._replace(identity=new.identity, place=new.place, table=new.table, loop=new.loop)
    return moved == new


def _each_once(checks: Mapping[Version, Sequence[Check]], untouched: set[Version]) -> list[Check]:
    """Count an assertion that comes or goes in a helper once, however many tests call that."""
    found: dict[Hashable, Check] = {}
    for test, own in checks.items():
        for check in own:
            in_a_helper = test in untouched and not check.is_row
            found[check.identity[:3] if in_a_helper else (test, check.identity)] = check
    return list(found.values())


def _with_lost_error(
    test: Version, lost: Sequence[Check], entries: list[LedgerEntry], *, has_gains: bool
) -> list[LedgerEntry]:
    """Report that an expected error is gone, even where other new checks make up the number."""
    errors = [check for check in lost if check.relation is Relation.RAISES]
    if not errors or any(map(_is_loss, entries)):
        return entries
    after = entries[0].after if has_gains else ""
    return [LedgerEntry(test, Harm.NO_ERROR, entries[0].place, errors[0].text, after)]


def _is_loss(entry: LedgerEntry) -> bool:
    return not entry.is_offset and entry.harm is not Harm.REPLACED


def _count_errors(checks: Sequence[Check]) -> int:
    return sum(check.relation is Relation.RAISES for check in checks)


def _shared_rows(tests: Sequence[Version]) -> dict[Version, dict[Tokens, Check]]:
    users = Counter(check.identity for test in tests for check in test.checks)
    return {
        test: {row.subject: row for row in test.checks if row.is_row and users[row.identity] > 1}
        for test in tests
    }


def _not_pinned(lost: Sequence[Check], test: Version, successor: Version) -> list[Check]:
    """Leave out those that a new comparison of a whole value stands for."""
    compared = {check.subject for check in test.checks if check.relation is Relation.EQUAL}
    wholes = [new for new in successor.assertions if new.subject not in compared][:MOST_CANDIDATES]
    return [part for part in lost if not any(pins_the_whole_of(whole, part) for whole in wholes)]


def _outweighs(gained: Sequence[Check], lost: Sequence[Check], lost_smoke_tests: int = 0) -> bool:
    """Return True if there is a gain for each loss that is at least as firm as it."""
    gains, losses = (sorted(map(firmness, checks), reverse=True) for checks in (gained, lost))
    if len(gains) < len(losses) + max(lost_smoke_tests, 0):
        return False
    return all(gain >= loss for gain, loss in zip(gains, losses, strict=False))


def _texts(old: Held, new: Held) -> tuple[str, str]:
    """Show both as written. Where they read alike, add the code or the values that differ."""
    before, now = old.check.text, new.check.text
    if before != now or old.check.conditions < new.check.conditions:
        return before, now
    old_values, new_values = Counter(values(old.check)), Counter(values(new.check))
    gone, added = list(old_values - new_values), list(new_values - old_values)
    if len(gone) == len(added) == 1 and len(gone[0]) > _LONGEST_TEXT:
        gone, added = _from_the_first_difference(gone[0], added[0])
    return _with_source(before, gone, old.test), _with_source(now, added, new.test)


def _from_the_first_difference(old: str, new: str) -> tuple[list[str], list[str]]:
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))
    start = max(min(same, len(old)) - _CONTEXT, 0)
    return [f"…{old[start:]}"], [f"…{new[start:]}"]


def _with_source(text: str, differing: Sequence[str], test: Version) -> str:
    """Add the edited line that holds one of those values; or else the values themselves."""
    spelled = [value.removeprefix(LITERAL) for value in differing]
    wanted = [value.strip('"').lower() for value in spelled]
    lines = test.side.lines(test.place.file)
    for statement in test.edited:
        line = lines[statement.line - 1].strip()
        if any(value and value in line.lower() for value in wanted):
            return f"{text}  with {shorten(line, _LONGEST_TEXT)}"
    shown = " ".join(", ".join(spelled).split())
    return f"{text}  with {shorten(shown, _LONGEST_TEXT)}" if shown else text
