"""The checks that one law's tests lose, set against those that they gain."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from evidence_ladder.collect.test_changes.checklists import Check
from evidence_ladder.collect.test_changes.files import LITERAL, Tokens, literals_in, values_in
from evidence_ladder.collect.test_changes.strictness import harm_of, is_vague
from evidence_ladder.collect.test_changes.versions import Version, paired
from evidence_ladder.languages.assertions import Relation
from evidence_ladder.model.findings import Place
from evidence_ladder.model.test_changes import Harm
from evidence_ladder.model.words import shorten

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
        copies = {test.content for test in self._serving}
        self._before = [
            test
            for test in before
            if not test.is_skipped and (self._successor(test) or not self._is_spare(test, copies))
        ]
        self._lost = {
            number: held._replace(check=_renamed(held.check, renames))
            for number, held in _held(self._before).items()
        }
        self._gained = _held(self._serving)
        self._pairs: list[tuple[_OwnedCheck, _OwnedCheck]] = []

    def entries(self) -> list[LedgerEntry]:
        self._pair(lambda check: (_exact(check), check.written, check.conditions), within=True)
        self._pair(_exact, within=True)
        self._pair(_exact, within=False)
        self._pair(_shape, within=True)
        self._pair(_same_values, within=False)
        self._pair(_same_subject, within=True)
        self._pair(lambda check: check.written or None, within=True)
        self._absorb()
        self._pair(_same_call, within=False)
        self._pair_alike()
        return [*self._losses(), *self._edits()]

    def _successor(self, test: Version) -> Version | None:
        """What it became, if that still runs for this law."""
        successor = self._became.get(test)
        return successor if successor in self._serving else None

    def _is_spare(self, test: Version, copies: set[Hashable]) -> bool:
        """Whether it was one of two tests that do the same, of which the other stays."""
        return test not in self._became and test.content in copies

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

    def _absorb(self) -> None:
        """Find lost checks whose values all live on in a new one of another form.

        Tests become the rows of a table, a table is unrolled or gains a column, two assertions
        are joined.
        """
        hosts: defaultdict[str, list[int]] = defaultdict(list)
        spare = {number: Counter(_values(check)) for number, (check, _) in self._gained.items()}
        for number, values in spare.items():
            for value in values:
                hosts[value].append(number)
        used: set[int] = set()
        unrolled: dict[Version, Version] = {}
        for old, lost in list(self._lost.items()):
            known = [hosts[value] for value in _values(lost.check) if value in hosts]
            for number in min(known, key=len, default=[])[:_MOST_CANDIDATES]:
                host = self._gained.get(number)
                if host and self._takes_in(host, spare[number], lost):
                    del self._lost[old]
                    if lost.check.is_row and host.check.is_row:
                        self._pairs.append((lost, self._gained.pop(number)))
                    else:
                        used.add(number)
                        unrolled |= {lost.test: host.test} if lost.check.is_row else {}
                    break
        for number in used:
            self._gained.pop(number, None)
        # The assertions that an unrolled table ran are now written out for each of its rows.
        for old, (check, test) in list(self._lost.items()):
            written_out = unrolled[test].checks if test in unrolled and not check.is_row else ()
            if any(one.relation is check.relation for one in written_out):
                del self._lost[old]

    def _takes_in(self, host: _OwnedCheck, spare: Counter[str], lost: _OwnedCheck) -> bool:
        """Whether a new check holds the lost one's values. Each expected value serves but once."""
        check, is_same_test = lost.check, host.test is self._successor(lost.test)
        if check.is_row and host.check.is_row:
            return is_same_test and not Counter(literals_in(check.subject)) - spare
        if not (check.is_row or host.check.is_row):
            is_equality = host.check.relation is Relation.EQUAL and values_in(check.expected)
            if not (is_same_test and is_equality):
                return False
        around = host.test.asserted_values if check.is_row or host.check.is_row else set()
        values = literals_in(check.subject) if check.is_row else _values(check)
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
        grown = {test for _, test in self._gained.values()}
        for (old, test), (new, holder) in self._pairs:
            harm = None if old.is_incidental else harm_of(old, new)
            if harm is None and new.conditions > old.conditions and holder not in grown:
                harm = Harm.CONDITIONAL if holder is self._successor(test) else None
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
                is_even = is_offset or (bool(own) and _outweighs(new, own))
                yield from _lost_from(test, successor, own, new or all_gains, is_even)
            elif own or test in stopped:
                yield self._gone(test, own, next(openers, None), is_offset)

    def _is_needless(self, check: Check, test: Version) -> bool:
        """Whether it is a row that its table had twice, or guards a call that is gone."""
        successor = self._successor(test)
        if successor is None:
            return False
        if check.guarded_call:
            return check.guarded_call not in successor.body
        return check.is_row and (check.subject, check.text) in successor.rows_as_written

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


def _held(tests: Iterable[Version]) -> dict[int, _OwnedCheck]:
    """Each check once, with the first test that has it."""
    held: dict[Hashable, _OwnedCheck] = {}
    for test in tests:
        for check in test.checks:
            held.setdefault(check.identity, _OwnedCheck(check, test))
    return dict(enumerate(held.values()))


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
