"""The checks that one law's tests lose, set against those that they gain."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice, takewhile
from typing import NamedTuple

from evidence_ladder.change.pairing import Version
from evidence_ladder.change.sequences import paired
from evidence_ladder.change.strictness import (
    harm_of,
    implies,
    is_vague,
    pins_the_whole_of,
)
from evidence_ladder.model.findings import Place
from evidence_ladder.model.test_changes import Harm
from evidence_ladder.model.words import shorten
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.testcode.checklists import Check
from evidence_ladder.testcode.files import LITERAL, Tokens, literals_in, values_in

_CONTEXT = 20  # characters shown before the first that differs
_MOST_CANDIDATES = 40  # for one lost check, so that the time grows no faster than the checks


class LedgerEntry(NamedTuple):
    """What befell one test of the base."""

    test: Version
    harm: Harm
    place: Place | None = None
    before: str = ""
    after: str = ""
    is_offset: bool = False


class _OwnedCheck(NamedTuple):
    check: Check
    test: Version


def _exact(check: Check) -> Hashable:
    return check.relation, check.subject, check.expected


def _shape(check: Check) -> Hashable:
    """Equal where only the names of variables and functions differ."""
    tokens = check.subject + check.expected
    return check.relation, len(tokens), values_in(tokens)


def _same_values(check: Check) -> Hashable:
    values = values_in(check.subject + check.expected)
    return (check.relation, values) if literals_in(values) else None


def _same_subject(check: Check) -> Hashable:
    return None if check.is_row or not check.subject else check.subject


def _same_call(check: Check) -> Hashable:
    return _same_subject(check) if check.inputs else None


def _expects_an_error(check: Check) -> Hashable:
    return check.relation is Relation.RAISES or None


class Ledger:
    """`before` and `after` are the law's tests. `renames` gives the new names of its code."""

    def __init__(
        self,
        before: Sequence[Version],
        after: Sequence[Version],
        became: Mapping[Version, Version],
        renames: Mapping[str, str],
    ) -> None:
        self._became, self._serving = became, {test: None for test in after if test.runs}
        copies = {test.content for test in before if self._successor(test)}
        self._before = [
            test
            for test in before
            if not test.is_skipped and (self._successor(test) or not self._is_spare(test, copies))
        ]
        self._lost = {
            number: held._replace(check=_renamed(held.check, renames))
            for number, held in enumerate([*_held(self._before), *self._rows_no_longer_shared()])
        }
        self._gained = dict(enumerate(_held(self._serving)))
        self._pairs: list[tuple[_OwnedCheck, _OwnedCheck]] = []
        self._rows_went_to: dict[Version, Version] = {}

    def entries(self) -> list[LedgerEntry]:
        self._pair(lambda check: (_exact(check), check.written, check.conditions), within=True)
        self._pair(_exact, within=True)
        self._pair(_exact, within=False)
        self._drop_repeated_rows()
        self._drop_rows_of_products()
        self._drop_implied()
        self._pair(_shape, within=True)
        self._pair(_same_values, within=False)
        self._absorb(is_into_tables=True)
        self._pair(_same_subject, within=True)
        self._pair(lambda check: check.written or None, within=True)
        self._absorb(is_into_tables=False)
        self._drop_assertions_of_moved_tables()
        self._pair(_same_call, within=False)
        self._pair_alike()
        self._pair(_expects_an_error, within=True)
        return [*self._losses(), *self._edits()]

    def _successor(self, test: Version) -> Version | None:
        """What it became, if that still runs for this law."""
        successor = self._became.get(test)
        return successor if successor in self._serving else None

    def _is_spare(self, test: Version, copies: set[Hashable]) -> bool:
        """Whether it was one of two tests that do the same, of which the other stays."""
        return test not in self._became and test.content in copies

    def _rows_no_longer_shared(self) -> Iterator[_OwnedCheck]:
        """A table that tests share counts once, and again for one that stops using its rows."""
        before, now = _shared_rows(self._before), _shared_rows(self._serving)
        users, users_now = (
            Counter(row for test in tests for row in test.rows)
            for tests in (self._before, self._serving)
        )
        for test in self._before:
            successor = self._successor(test)
            if successor and successor.body == test.body:
                shared = before[test]
                left = {
                    row for row in shared.keys() - successor.rows if 0 < users_now[row] < users[row]
                }
                copied = successor.rows - now[successor].keys() if left else set()
                yield from (
                    _OwnedCheck(one, test)
                    for row, one in shared.items()
                    if row in left or row in copied
                )

    def _pair(self, key: Callable[[Check], Hashable], *, within: bool) -> None:
        """Pair lost with gained checks by a key: within each test, or among all of the law's."""

        def old_key(number: int) -> Hashable:
            check, test = self._lost[number]
            own = key(check)
            return None if own is None else (self._successor(test) if within else None, own)

        def new_key(number: int) -> Hashable:
            check, test = self._gained[number]
            return test if within else None, key(check)

        for old, new in list(paired(self._lost, self._gained, old_key, new_key)):
            self._pairs.append((self._lost.pop(old), self._gained.pop(new)))

    def _drop_repeated_rows(self) -> None:
        """A row that becomes a copy of another is lost, and not merely changed."""
        kept = {(test, check.text) for _, (check, test) in self._pairs if check.is_row}
        for number, (check, test) in list(self._gained.items()):
            if (test, check.text) in kept:
                del self._gained[number]

    def _drop_rows_of_products(self) -> None:
        """A row lives on where each of its values is a row of another of several stacked tables."""
        singles: dict[tuple[Version | None, str], int] = {
            (test, check.subject[0]): number
            for number, (check, test) in self._gained.items()
            if check.is_row and len(check.subject) == 1
        }
        used: set[int] = set()
        for old, (check, test) in list(self._lost.items()) if singles else ():
            successor = self._successor(test)
            values = check.subject if check.is_row else ()
            keys = [(successor, value) for value in values if value not in "[]"]
            found = [singles[key] for key in keys if key in singles]
            if 1 < len(keys) == len({self._gained[number].check.table for number in found}):
                del self._lost[old]
                used.update(found)
        for number in used:
            del self._gained[number]

    def _drop_implied(self) -> None:
        for old, (check, test) in list(self._lost.items()):
            successor = None if check.is_row else self._successor(test)
            others = successor.assertions[:_MOST_CANDIDATES] if successor else ()
            if any(implies(other, check) for other in others):
                del self._lost[old]

    def _absorb(self, *, is_into_tables: bool) -> None:
        """Find lost checks whose values all live on in a new one of another form.

        Assertions become the rows of a table; or else a table is unrolled or gains a column, and
        assertions are joined or go into a helper.
        """
        hosts: defaultdict[str, list[int]] = defaultdict(list)
        spare = {
            number: Counter(_values(check)) | Counter(check.given)
            for number, (check, _) in self._gained.items()
            if check.is_row or not is_into_tables
        }
        for number, values in spare.items():
            for value in values:
                hosts[value].append(number)
        used: set[int] = set()
        for old, lost in list(self._lost.items()):
            if is_into_tables and lost.check.is_row:
                continue
            known = sorted((hosts[one] for one in _values(lost.check) if one in hosts), key=len)
            for number in islice(chain(*known), _MOST_CANDIDATES):
                host = self._gained.get(number)
                if host and self._takes_in(host, spare[number], lost):
                    del self._lost[old]
                    if lost.check.is_row and host.check.is_row:
                        self._pairs.append((lost, self._gained.pop(number)))
                    else:
                        used.add(number)
                        self._rows_went_to |= {lost.test: host.test} if lost.check.is_row else {}
                    break
        tables = {self._gained.pop(number).test for number in used & self._gained.keys()}
        if is_into_tables:
            self._spend_assertions_of(tables)

    def _spend_assertions_of(self, tables: set[Version]) -> None:
        """The assertions of a table add nothing if each of its new rows was an assertion before."""
        tables -= {test for check, test in self._gained.values() if check.is_row}
        tables -= {self._successor(test) for test in self._before if test.rows}
        for number, (check, test) in list(self._gained.items()):
            if test in tables and not literals_in(check.expected):
                del self._gained[number]

    def _drop_assertions_of_moved_tables(self) -> None:
        """Those that a table ran are now written out for each row, or are another table's."""
        for (check, test), (_, holder) in self._pairs:
            is_merged = check.is_row and not check.is_incidental and not self._successor(test)
            if is_merged and len(holder.assertions) >= len(test.assertions):
                self._rows_went_to[test] = holder
        for old, (check, test) in list(self._lost.items()):
            heir = None if check.is_row else self._rows_went_to.get(test)
            if heir and _has_one_for(check, heir):
                del self._lost[old]

    def _takes_in(self, host: _OwnedCheck, spare: Counter[str], lost: _OwnedCheck) -> bool:
        """Whether a new check holds the lost one's values. Each expected value serves but once."""
        check, successor = lost.check, self._successor(lost.test)
        if check.is_row and host.check.is_row:
            return (
                successor in (host.test, None) and not Counter(literals_in(check.subject)) - spare
            )
        if not (check.is_row or host.check.is_row):
            is_in_a_helper = host.check.given and host.check.relation is check.relation
            can_hold = is_in_a_helper or host.check.relation is Relation.EQUAL
            if not (host.test is successor and can_hold and values_in(check.expected)):
                return False
        elif host.check.is_row and not _has_one_for(check, host.test):
            return False
        around = host.test.asserted_values if check.is_row or host.check.is_row else set()
        values = literals_in(check.subject) if check.is_row else _values(check)
        if host.check.given and not check.is_row:  # a helper may spell the subject in its own way
            values = ()
        needed = Counter(set(values_in(check.expected)) - around)
        if needed - spare or not all(value in spare or value in around for value in values):
            return False
        spare.subtract(needed)
        return True

    def _pair_alike(self) -> None:
        """Pair what is left within each test, where most of the words and values are the same."""
        waiting: defaultdict[Version | None, dict[int, set[str]]] = defaultdict(dict)
        for number, (check, test) in self._gained.items():
            waiting[test][number] = _words(check)
        for old, (check, test) in list(self._lost.items()):
            others, own = waiting[self._successor(test)], _words(check)
            likeness = {
                number: len(own & words) / len(own | words)
                for (number, words), _ in zip(others.items(), range(_MOST_CANDIDATES), strict=False)
                if self._gained[number].check.is_row is check.is_row and own & words
            }
            best = max(likeness, key=likeness.__getitem__, default=None)
            if best is not None and likeness[best] >= 1 / 3:
                del others[best]
                self._pairs.append((self._lost.pop(old), self._gained.pop(best)))

    def _edits(self) -> Iterator[LedgerEntry]:
        added: dict[Version, set[str]] = {}  # the values of each test's new checks
        for check, test in self._gained.values():
            if not is_vague(check) and not check.is_incidental:
                added.setdefault(test, set()).update(_values(check))
        for (old, test), (new, holder) in self._pairs:
            harm = _harm(old, test, new, holder, added.get(holder, set()))
            is_guarded = new.conditions > old.conditions and holder is self._successor(test)
            if is_guarded and harm in (None, Harm.CHANGED) and holder not in added:
                harm = harm if old.is_incidental else Harm.CONDITIONAL
            if harm:
                yield LedgerEntry(test, harm, new.place, *_texts(old, new))

    def _losses(self) -> Iterator[LedgerEntry]:
        gains = self._gains()
        lost: dict[Version, list[Check]] = {test: [] for test in self._before}
        for check, test in self._lost.values():
            if not check.is_incidental and not self._is_needless(check, test):
                lost[test].append(check)
        stopped = [test for test in self._before if self._stopped_running_code(test)]
        checks = [check for each in lost.values() for check in each]
        all_gains = [check for each in gains.values() for check in each]
        spare_runs = sum(test.only_runs_code for test in self._new_tests)
        is_offset = _outweighs(all_gains, checks, len(stopped) - spare_runs)
        openers = (each[0] for test, each in gains.items() if test in self._new_tests)
        for test, own in lost.items():
            successor = self._successor(test)
            if successor and (own or test in stopped):
                new = gains.get(successor, [])
                if self._table_is_computed(successor):
                    yield from _lost_from(test, successor, own, new, is_offset=_all_rows(own))
                    continue
                is_even = is_offset or (bool(own) and _outweighs(new, _apart(own, test, successor)))
                yield from _lost_from(test, successor, own, new or all_gains, is_even)
            elif own or test in stopped:
                yield self._gone(test, own, next(openers, None), is_offset)

    def _is_needless(self, check: Check, test: Version) -> bool:
        """Whether the test does without it, and checks no less."""
        successor = self._successor(test)
        if successor is None:
            return False
        if check.guarded_call:
            return not successor.gets_an_error_from(check.guarded_call)
        if check.is_row:  # its table had it twice
            return (check.subject, check.text) in successor.rows_as_written
        is_in_a_hook = successor.claims[_exact(check)] >= max(test.claims[_exact(check)], 1)
        values = set(values_in(check.expected) or _values(check))
        is_of_the_error = bool(values) and values <= successor.error_values - test.error_values
        return is_in_a_hook or (is_of_the_error and check.relation is not Relation.RAISES)

    def _table_is_computed(self, test: Version) -> bool:
        """Whether the test gained a table that is no literal, and has no literal one left."""
        rows = [check for check in test.checks if check.is_row]
        is_new = any(check.is_row for check, holder in self._gained.values() if holder is test)
        return is_new and all(row.is_incidental for row in rows)

    def _stopped_running_code(self, test: Version) -> bool:
        successor = self._successor(test)
        return test.only_runs_code and (successor is None or successor.test.hollow)

    @cached_property
    def _new_tests(self) -> set[Version]:
        """Those that the change adds to the law, less any copy of another."""
        old = {self._successor(test) for test in self._before}
        known = {test.content for test in self._serving if test in old}
        fresh = {test.content: test for test in self._serving if test not in old}
        return {test for content, test in fresh.items() if content not in known}

    def _gains(self) -> dict[Version, list[Check]]:
        """The new checks of each test. To repeat a check, or to copy a test, adds nothing."""
        counted = {*map(self._successor, self._before)}
        counted.update(test for test in self._new_tests if not test.only_runs_code)
        seen = {(test, _exact(check)) for _, (check, test) in self._pairs}
        gains: dict[Version, list[Check]] = {}
        for check, test in self._gained.values():
            if test in counted and not check.is_incidental and (test, _exact(check)) not in seen:
                seen.add((test, _exact(check)))
                gains.setdefault(test, []).append(check)
        return gains

    def _gone(
        self, test: Version, lost: Sequence[Check], successor: Check | None, is_offset: bool
    ) -> LedgerEntry:
        """`successor` is the first check of a new test, which may have taken this one's place."""
        before = lost[0].text if lost else ""
        if now := self._became.get(test):
            harm = Harm.UNLINKED if now.runs else Harm.SKIPPED
            return LedgerEntry(test, harm, now.place, is_offset=is_offset)
        if is_offset and successor:
            return LedgerEntry(test, Harm.REPLACED, successor.place, before, successor.text)
        return LedgerEntry(test, Harm.REPLACED if is_offset else Harm.DELETED, None, before)


def _held(tests: Iterable[Version]) -> list[_OwnedCheck]:
    """Each check once, with the first test that has it."""
    held: dict[Hashable, _OwnedCheck] = {}
    for test in tests:
        for check in test.checks:
            held.setdefault(check.identity, _OwnedCheck(check, test))
    return list(held.values())


def _shared_rows(tests: Collection[Version]) -> dict[Version, dict[Tokens, Check]]:
    users = Counter(check.identity for test in tests for check in test.checks)
    return {
        test: {one.subject: one for one in test.checks if one.is_row and users[one.identity] > 1}
        for test in tests
    }


def _has_one_for(old: Check, test: Version) -> bool:
    """Whether a test has an assertion of that kind, an equality, or `all(…)` around the old one."""
    words = {*old.subject, *old.expected}
    return any(
        one.relation in (old.relation, Relation.EQUAL) or words <= set(one.subject)
        for one in test.assertions[:_MOST_CANDIDATES]
    )


def _harm(old: Check, test: Version, new: Check, holder: Version, added: set[str]) -> Harm | None:
    """What an edit does to a check. `added` has the values of the new checks beside it."""
    if old.is_incidental and not (old.is_row and new.is_incidental):
        return None
    harm = harm_of(old, new)
    before, now = (set(values_in(one.expected)) for one in (old, new))
    if old.relation is new.relation and now < before <= added.union(_values(new)):
        return None  # it was split
    if harm is Harm.CHANGED and not old.is_row and test.literals <= holder.literals:
        return harm_of(old, new._replace(inputs=old.inputs))  # they went into a fixture
    return harm


def _apart(lost: Sequence[Check], test: Version, successor: Version) -> list[Check]:
    """Those that no new comparison of a whole value stands for."""
    compared = {one.subject for one in test.checks if one.relation is Relation.EQUAL}
    wholes = [one for one in successor.assertions if one.subject not in compared]
    wholes = wholes[:_MOST_CANDIDATES]
    return [one for one in lost if not any(pins_the_whole_of(whole, one) for whole in wholes)]


def _renamed(check: Check, renames: Mapping[str, str]) -> Check:
    if not renames:
        return check
    subject, expected = (
        tuple(renames.get(token, token) for token in tokens)
        for tokens in (check.subject, check.expected)
    )
    return check._replace(subject=subject, expected=expected)


def _values(check: Check) -> Tokens:
    return values_in(check.subject + check.expected)


def _words(check: Check) -> set[str]:
    tokens = check.subject + check.expected
    return {token for token in tokens if token[0] == LITERAL or token[0].isalnum()}


def _texts(old: Check, new: Check) -> tuple[str, str]:
    """Both as written. Where they read alike, a variable differs, and its values are added."""
    if old.text != new.text or old.conditions < new.conditions:
        return old.text, new.text
    before, now = (
        " ".join(value.removeprefix(LITERAL) for value in _values(one)) for one in (old, new)
    )
    same = sum(1 for _ in takewhile(bool, map(str.__eq__, before, now)))
    start = max(same - _CONTEXT, 0)
    was, is_now = (shorten(" ".join(text[start:].split()), 4 * _CONTEXT) for text in (before, now))
    lead = "…" if start else ""
    return f"{old.text}  with {lead}{was}", f"{new.text}  with {lead}{is_now}"


def _all_rows(checks: Sequence[Check]) -> bool:
    return all(check.is_row for check in checks)


def _outweighs(gained: Sequence[Check], lost: Sequence[Check], more: int = 0) -> bool:
    """A vague check, such as "is not null", makes up only for another. So it does for `more`."""
    firm_gains, firm_losses = (sum(not is_vague(one) for one in each) for each in (gained, lost))
    return firm_gains >= firm_losses and len(gained) >= len(lost) + max(more, 0)


def _lost_from(
    test: Version,
    successor: Version,
    lost: Sequence[Check],
    gains: Sequence[Check],
    is_offset: bool,
) -> Iterator[LedgerEntry]:
    if not lost:  # it only ran code, and now does not even that
        yield LedgerEntry(test, Harm.EMPTIED, successor.place, is_offset=is_offset)
    alike = {
        is_row: iter([gain.text for gain in gains if gain.is_row is is_row])
        for is_row in (True, False)
    }
    for check in lost:
        harm = Harm.LOST_ROW if check.is_row else Harm.LOST_ASSERTION
        after = next(alike[check.is_row], "") if is_offset else ""
        yield LedgerEntry(test, harm, successor.place, check.text, after, is_offset)
