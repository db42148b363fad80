"""Which check of the base became which of the change, in steps from the surest to the loosest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from evidence_ladder.change.negation import claim_of
from evidence_ladder.change.sequences import paired
from evidence_ladder.change.strictness import implies
from evidence_ladder.change.test_versions import Version
from evidence_ladder.change.twists import is_negative, twist
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tokens import LITERAL, Tokens, literals_in, values_in

MOST_CANDIDATES = 40  # for one lost check, so that the time grows no faster than the checks
_ALIKE = 1 / 3  # the share of their words by which an edited check is known again


class Held(NamedTuple):
    check: Check
    test: Version


def held_by(tests: Iterable[Version]) -> list[Held]:
    """List each check once, with the first test that has it."""
    held: dict[Hashable, Held] = {}
    for test in tests:
        for check in test.checks:
            held.setdefault(check.identity, Held(check, test))
    return list(held.values())


def exact(check: Check) -> Hashable:
    return check.relation, check.subject, check.expected


def values(check: Check) -> Tokens:
    return values_in(check.subject + check.expected)


class Matching:
    """Each step takes what it can explain out of `lost` and `gained`, and may add to `pairs`.

    `successors` has what each test of the base became. A step's docstring shows a check before
    and after a change that it explains.
    """

    def __init__(
        self,
        lost: Sequence[Held],
        gained: Sequence[Held],
        successors: Mapping[Version, Version | None],
    ) -> None:
        self.lost, self.gained = dict(enumerate(lost)), dict(enumerate(gained))
        self.pairs: list[tuple[Held, Held]] = []  # an old check and a new one, to be compared
        self.written_out: list[tuple[Held, Held]] = []  # a row, and the assertion that it became
        self._successors = successors
        self._rows_went_to: dict[Version, Version] = {}
        self._pair_respelled()
        self._pair_moved()
        self._pair_counts()
        self._drop_rows_of_products()
        self._drop_implied()
        self._pair_reworded()
        self._pair_renamed()
        self._pair_renamed_and_moved()
        self._drop_assertions_that_became_rows()
        self._pair_by_subject()
        self._pair_by_text()
        self._pair_twisted()
        self._drop_regrouped()
        self._drop_assertions_of_moved_tables()
        self._pair_by_call()
        self._pair_alike()
        self._pair_rows_by_first_value()
        self._pair_rows_in_place()
        self._pair_expected_errors()

    def _pair_respelled(self) -> None:
        """Pair the same claim in the same test.

        - self.assertEqual(take(1), 4)
        + assert take(1) == 4
        """
        self._pair(lambda check: (exact(check), check.written), within=True)  # the untouched
        self._pair(exact, within=True)

    def _pair_moved(self) -> None:
        """Pair the same claim in another test.

        - def test_a(): assert take(1) == 4
        + def test_b(): assert take(1) == 4
        """
        self._pair(exact, within=False)

    def _pair_counts(self) -> None:
        """Pair the loops of one test that count.

        - for (let n = 0; n <= 50; n++)
        + for (let n = 0; n < 5; n++)
        """
        self._pair(lambda check: check.counts is not None or None, within=True)

    def _drop_rows_of_products(self) -> None:
        """Drop the rows of which each value is now a row of another of several stacked tables.

        - @parametrize("n, m", [(1, "x"), (2, "x")])
        + @parametrize("n", [1, 2]) @parametrize("m", ["x"])
        """
        singles: dict[tuple[Version | None, str], int] = {}
        for number, (check, test) in self.gained.items():
            if check.is_row and len(check.subject) == 1:
                singles[test, check.subject[0]] = number
        used: set[int] = set()
        for old, (check, test) in list(self.lost.items()):
            if singles and check.is_row:
                keys = [(self._successors[test], v) for v in check.subject if v not in "[]"]
                found = [singles[key] for key in keys if key in singles]
                tables = {self.gained[number].check.table for number in found}
                if 1 < len(keys) == len(tables):
                    del self.lost[old]
                    used.update(found)
        for number in used:
            del self.gained[number]

    def _drop_implied(self) -> None:
        """Drop an assertion that another of its test implies.

        - assert sale is not None; assert sale.n == 3
        + assert sale.n == 3
        """
        for old, (check, test) in list(self.lost.items()):
            successor = self._successors[test]
            if successor and not check.is_row:
                others = successor.assertions[:MOST_CANDIDATES]
                if any(implies(other, check) for other in others):
                    del self.lost[old]

    def _pair_reworded(self) -> None:
        """Pair two ways to say, within one test, that something is in something, or is not.

        - assert spec.contains(version)
        + assert version in spec
        """

        def claim(check: Check) -> Hashable:
            own = claim_of(check)
            return (own, tuple(sorted(values(check)))) if "in" in own.words else None

        self._pair(claim, within=True)

    def _pair_renamed(self) -> None:
        """Pair checks of one test that differ only in names.

        - assert debit == credit
        + assert owed == paid
        """

        def shape(check: Check) -> Hashable:
            return check.relation, len(check.subject + check.expected), values(check)

        self._pair(shape, within=True)

    def _pair_renamed_and_moved(self) -> None:
        """Pair checks with the same literals, in any test.

        - def test_a(): assert reserve(5, 1) == 4
        + def test_b(): assert shop.stock.take(5, 1) == 4
        """

        def literals(check: Check) -> Hashable:
            return (check.relation, values(check)) if literals_in(values(check)) else None

        self._pair(literals, within=False)

    def _drop_assertions_that_became_rows(self) -> None:
        """Drop the assertions whose values are a new row. The table's own assertion adds nothing.

        - assert take(1) == 4; assert take(2) == 3
        + for n, left in [(1, 4), (2, 3)]: assert take(n) == left
        """
        staying = {
            (test, check.subject)
            for check, test in self.gained.values()
            if not check.is_row and literals_in(check.expected)
        }
        lost = [
            number
            for number, (check, test) in self.lost.items()
            if not check.is_row and (self._successors[test], check.subject) not in staying
        ]
        rows = [number for number, held in self.gained.items() if held.check.is_row]
        # A row that takes in an assertion's value as a new column is still its old row's heir.
        lost += (number for number, held in self.lost.items() if held.check.is_row)
        tables = self._absorb(lost, rows)
        tables -= {test for check, test in self.gained.values() if check.is_row}
        tables -= {new for old, new in self._successors.items() if old.rows}
        for number, (check, test) in list(self.gained.items()):
            if test in tables and not literals_in(check.expected):
                del self.gained[number]

    def _pair_by_subject(self) -> None:
        """Pair the assertions of one test about one value.

        - assert sold() == [7, 8, 9]
        + assert sold() != []
        """

        def subject(check: Check) -> Hashable:
            is_implied = not check.subject and len(check.written) == 2  # `assert_response 403`
            return check.written[0] if is_implied else check.subject or None

        self._pair(lambda check: None if check.is_row else subject(check), within=True)

    def _pair_by_text(self) -> None:
        """Pair the assertions that read the same, where their variables have other values.

        - order = Order(3); total = 30; assert cost(order) == total
        + order = Basket("ab"); total = 0; assert cost(order) == total
        """
        self._pair(lambda check: check.written or None, within=True)

    def _pair_twisted(self) -> None:
        """Pair an assertion with one that expects the same of a subject that is bent to fit.

        - assert take(5, 2) == 3
        + assert min(take(5, 2), 3) == 3
        """
        waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
        for number, (check, test) in self.gained.items():
            waiting[test, check.relation, literals_in(check.expected)].append(number)
        for old, (check, test) in list(self.lost.items()):
            others = waiting[self._successors[test], check.relation, literals_in(check.expected)]
            for number in others[:MOST_CANDIDATES]:
                if not check.is_row and twist(check, self.gained[number].check):
                    others.remove(number)
                    self.pairs.append((self.lost.pop(old), self.gained.pop(number)))
                    break

    def _drop_regrouped(self) -> None:
        """Drop what is unrolled, gains a column, is joined or goes into a helper, values and all.

        - for n in (1, 2): assert ok(n)
        + assert ok(1); assert ok(2)
        """
        self._absorb(list(self.lost), list(self.gained))

    def _drop_assertions_of_moved_tables(self) -> None:
        """Drop the assertion of a table that is now written out, or is part of another's.

        - def test_a(): for n in [1]: assert ok(n);  def test_b(): for n in [2]: assert ok(n)
        + def test_a(): for n in [1, 2]: assert ok(n)
        """
        for (check, test), (_, holder) in self.pairs:
            is_merged = check.is_row and not check.is_incidental and not self._successors[test]
            if is_merged and len(holder.assertions) >= len(test.assertions):
                self._rows_went_to[test] = holder
        for old, (check, test) in list(self.lost.items()):
            heir = self._rows_went_to.get(test)
            if heir and not check.is_row and _has_one_for(check, heir):
                del self.lost[old]

    def _pair_by_call(self) -> None:
        """Pair assertions about one call with the same inputs, in any test.

        - def test_a(): assert take(1) == 4
        + def test_b(): assert take(1) > 0
        """
        self._pair(lambda check: check.subject if check.inputs else None, within=False)

    def _pair_alike(self) -> None:
        """Pair what is left within each test, where many of the words and values are the same.

        - assert reserve(700, 23) == 677
        + assert reserve(700, 24) == 676
        """
        waiting: defaultdict[Version | None, dict[int, set[str]]] = defaultdict(dict)
        for number, (check, test) in self.gained.items():
            waiting[test][number] = _words(check)
        for old, (check, test) in list(self.lost.items()):
            others, own = waiting[self._successors[test]], _words(check)
            likeness = {
                number: len(own & words) / len(own | words)
                for number, words in islice(others.items(), MOST_CANDIDATES)
                if self.gained[number].check.is_row is check.is_row and own & words
            }
            best = max(likeness, key=likeness.__getitem__, default=None)
            if best is not None and likeness[best] >= _ALIKE:
                del others[best]
                self.pairs.append((self.lost.pop(old), self.gained.pop(best)))

    def _pair_rows_by_first_value(self) -> None:
        """Pair the rows of one test that start with the same input or name.

        - {"", true, "0.0.0.0"}
        + {"", false, ""}
        """

        def first_value(check: Check) -> Hashable:
            if not check.is_row or check.is_incidental:
                return None
            return literals_in(check.subject)[:1] or None

        self._pair(first_value, within=True)

    def _pair_rows_in_place(self) -> None:
        """Pair the plain values of a table that keeps its length.

        - @ValueSource(ints = {0, -5})
        + @ValueSource(ints = {-1, -5})
        """
        lost, gained = _plain_rows(self.lost), _plain_rows(self.gained)
        for test, olds in lost.items():
            successor = self._successors[test]
            news = gained.pop(successor, []) if successor else []
            if len(news) == len(olds):
                for old, new in zip(olds, news, strict=True):
                    self.pairs.append((self.lost.pop(old), self.gained.pop(new)))

    def _pair_expected_errors(self) -> None:
        """Pair the errors that one test expects, however it expects them.

        - try: take(9); assert False  except Short: pass
        + with pytest.raises(Short): take(9)
        """
        self._pair(lambda check: check.relation is Relation.RAISES or None, within=True)

    def _pair(self, key: Callable[[Check], Hashable], *, within: bool) -> None:
        """Pair lost with gained checks by a key: within each test, or among all of the law's."""
        if not (self.lost and self.gained):
            return

        def old_key(number: int) -> Hashable:
            check, test = self.lost[number]
            own = key(check)
            return None if own is None else (self._successors[test] if within else None, own)

        def new_key(number: int) -> Hashable:
            check, test = self.gained[number]
            return test if within else None, key(check)

        # Where a test makes one claim twice, the unconditional ones belong together.
        olds = sorted(self.lost, key=lambda number: self.lost[number].check.conditions)
        news = sorted(self.gained, key=lambda number: self.gained[number].check.conditions)
        for old, new in list(paired(olds, news, old_key, new_key)):
            self.pairs.append((self.lost.pop(old), self.gained.pop(new)))

    def _absorb(self, lost: Sequence[int], gained: Sequence[int]) -> set[Version]:
        """Drop each lost check whose values all live on in a gained one. Give those ones' tests."""
        spare: dict[int, Counter[str]] = {}
        hosts: dict[str, list[int]] = {}
        for number in gained:
            check = self.gained[number].check
            spare[number] = Counter(values(check)) | Counter(check.given)
            for value in spare[number]:
                hosts.setdefault(value, []).append(number)
        used: set[int] = set()
        for old in lost:
            held = self.lost[old]
            known = sorted((hosts[v] for v in values(held.check) if v in hosts), key=len)
            for number in islice(chain(*known), MOST_CANDIDATES):
                host = self.gained.get(number)
                if host is None or not self._takes_in(host, spare[number], held):
                    continue
                del self.lost[old]
                if held.check.is_row and host.check.is_row:
                    self.pairs.append((held, self.gained.pop(number)))
                else:
                    used.add(number)
                    if held.check.is_row:
                        self._rows_went_to[held.test] = host.test
                        self.written_out.append((held, host))
                break
        return {self.gained.pop(number).test for number in used & self.gained.keys()}

    def _takes_in(self, host: Held, spare: Counter[str], lost: Held) -> bool:
        """Return True if a new check holds the lost one's values. Each expected one serves once."""
        check, successor = lost.check, self._successors[lost.test]
        if check.is_row and host.check.is_row:
            is_same_test = successor in (host.test, None)
            return is_same_test and not Counter(literals_in(check.subject)) - spare
        if check.is_row:
            inputs, around = literals_in(check.subject), host.test.asserted_values
        elif host.check.is_row and _has_one_for(check, host.test):
            inputs, around = values(check), host.test.asserted_values
        elif host.test is successor and _may_join(check, host.check):
            inputs, around = values(check), set()
        else:
            return False
        if host.check.given and not check.is_row:  # a helper may spell the subject in its own way
            inputs = ()
        needed = Counter(set(values_in(check.expected)) - around)
        if needed - spare or not all(value in spare or value in around for value in inputs):
            return False
        spare.subtract(needed)
        return True


def _plain_rows(checks: Mapping[int, Held]) -> dict[Version, list[int]]:
    """Find each test's rows that are a single literal."""
    rows: dict[Version, list[int]] = {}
    for number, (check, test) in checks.items():
        if check.is_row and not check.is_incidental and len(literals_in(check.subject)) == 1:
            rows.setdefault(test, []).append(number)
    return rows


def _may_join(old: Check, new: Check) -> bool:
    """Return True if `new` is an equality, lists that field, or is a helper's of the same kind."""
    stays_in_place = old.is_in_a_called_helper == new.is_in_a_called_helper
    if stays_in_place and old.written != new.written and _blanked(old) == _blanked(new):
        return False  # it is the same assertion with another value
    is_of_its_owner = old.relation is Relation.EQUAL and old.subject[:-1] == new.subject != ()
    lists_it = is_of_its_owner and old.subject[-1] in new.expected and not is_negative(new)
    is_in_a_helper = bool(new.given) and new.relation is old.relation
    denies_its_value = old.relation is Relation.UNEQUAL or is_negative(old)
    is_equality = new.relation is Relation.EQUAL and not denies_its_value
    is_as_exact = lists_it or is_in_a_helper or is_equality
    return is_as_exact and bool(values_in(old.expected))


def _blanked(check: Check) -> list[str]:
    return [LITERAL if token[0] == LITERAL else token for token in check.written]


def _has_one_for(old: Check, test: Version) -> bool:
    """Return True if a test has an assertion of that kind, an equality, or `all(…)` around it."""
    words = {*old.subject, *old.expected}
    return any(
        check.relation in (old.relation, Relation.EQUAL) or words <= set(check.subject)
        for check in test.assertions[:MOST_CANDIDATES]
    )


def _words(check: Check) -> set[str]:
    tokens = check.subject + check.expected
    return {token for token in tokens if token[0] == LITERAL or token[0].isalnum()}
