"""A row means what the assertions around it say. In another table, it may mean the opposite.

- good = ["a"];       bad = ["x", "y"]
+ good = ["a", "y"];  bad = ["x"]
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.change.matching import MOST_CANDIDATES, Held, Matching
from evidence_ladder.change.strictness import harm_of
from evidence_ladder.change.test_versions import Version
from evidence_ladder.change.twists import is_negative
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import Harm
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tokens import LITERAL, Tokens, literals_in

_TRUTH_OF: dict[Relation | None, Tokens] = {
    Relation.TRUE: (LITERAL + "true",),
    Relation.FALSE: (LITERAL + "false",),
}


class MovedRow(NamedTuple):
    test: Version
    harm: Harm
    place: Place
    before: str
    after: str


class _OtherOutcome(NamedTuple):
    harm: Harm
    before: Check  # the assertion that the row was for
    now: Check | None  # None where it now only runs code


class MovedRows:
    """The rows that a matching has found again, each with the row or assertion that it became."""

    def __init__(self, matching: Matching, successors: Mapping[Version, Version]) -> None:
        self._successors = successors
        self._paired = {(old.check.identity, new.check.identity) for old, new in matching.pairs}
        self._lost = {check.identity for check, _ in matching.lost.values()}
        self._moves = [
            (old, new)
            for old, new in (*matching.pairs, *matching.written_out)
            if old.check.is_row and not old.check.is_incidental and self._may_have_moved(old, new)
        ]

    def with_another_outcome(self) -> Iterator[MovedRow]:
        # Equal rows of several tables may have been paired crosswise.
        heirs: defaultdict[Tokens, list[Held]] = defaultdict(list)
        for row, now in self._moves:
            heirs[row.check.subject].append(now)
        for row, now in self._moves:
            found = self._other_outcome(row, now)
            others = heirs[row.check.subject][:MOST_CANDIDATES]
            if found and all(self._other_outcome(row, other) for other in others):
                before = f"{found.before.text}  with {row.check.text}"
                after = found.now.text if found.now else ""
                if after and now.check.is_row:
                    after += f"  with {now.check.text}"
                yield MovedRow(row.test, found.harm, now.check.place, before, after)

    def _may_have_moved(self, row: Held, now: Held) -> bool:
        is_for_the_whole_test = now.check.is_row and not (row.check.loop or now.check.loop)
        stays = now.test is self._successors.get(row.test)
        return not (is_for_the_whole_test and stays and row.check.subject == now.check.subject)

    def _other_outcome(self, row: Held, now: Held) -> _OtherOutcome | None:
        """Leave out an assertion that was edited or lost: that is told once, for all its rows."""
        for found in _other_outcomes(row, now):
            before = found.before.identity
            is_edited = found.now is not None and (before, found.now.identity) in self._paired
            if not (is_edited or before in self._lost):
                return found
        return None


def _other_outcomes(row: Held, now: Held) -> Iterator[_OtherOutcome]:
    olds, news = _assertions_for(row, row.check), _assertions_for(now, row.check)
    old_errors, new_errors = (list(filter(_expects_error, checks)) for checks in (olds, news))
    if old_errors and not new_errors:
        is_gone = now.test.only_runs_code or any(map(_is_understood, news))
        if is_gone and not old_errors[0].conditions:
            yield _OtherOutcome(Harm.NO_ERROR, old_errors[0], news[0] if news else None)
    elif new_errors and not old_errors and not new_errors[0].conditions:
        for old in filter(_is_understood, olds):
            if old.subject[0] in new_errors[0].subject:
                yield _OtherOutcome(Harm.CHANGED, old, new_errors[0])
    else:
        yield from filter(None, (_other_value(old, news, row.check, now.check) for old in olds))


def _assertions_for(held: Held, row: Check) -> list[Check]:
    """Give those in a row's loop, or those that spell out its values."""
    check, assertions = held.check, held.test.assertions[:MOST_CANDIDATES]
    if check.is_row:
        return [own for own in assertions if own.is_within(check.loop) and not own.is_incidental]
    values = set(literals_in(row.subject))
    return [check, *(other for other in assertions if values <= set(other.subject))]


def _other_value(
    old: Check, news: Sequence[Check], row: Check, heir: Check
) -> _OtherOutcome | None:
    """Find the harm, if there are new assertions about the same call and none asks as much."""
    lead = old.subject[:1]
    if not lead or old.conditions:
        return None
    about_it = [new for new in news if lead == new.subject[:1] or lead == new.expected[:1]]
    harms = [_harm(old, new, row, heir) for new in about_it]
    return _OtherOutcome(harms[0], old, about_it[0]) if harms and harms[0] and all(harms) else None


def _harm(old: Check, new: Check, row: Check, heir: Check) -> Harm | None:
    if new.conditions:
        return None
    if _expects_a_cell(old):  # the row has its own outcome, unless that is only its input
        expects_its_input = set(old.expected) <= set(old.subject)
        if not expects_its_input or _expects_a_cell(new) or new.expected == row.subject:
            return None
    if heir.is_row and row.subject != heir.subject and _expects_a_cell(new):
        stated = _TRUTH_OF.get(old.relation) or literals_in(old.expected)
        return None if set(stated) <= set(heir.subject) else Harm.CHANGED
    if len(old.subject) == len(new.subject):  # a value or another name stands for the row's
        new = new._replace(subject=old.subject, inputs=old.inputs)
    return harm_of(old, new)


def _expects_a_cell(check: Check) -> bool:
    return check.relation is Relation.EQUAL and any(map(str.isidentifier, check.expected))


def _expects_error(check: Check) -> bool:
    return check.relation is Relation.RAISES


def _is_understood(check: Check) -> bool:
    """Return False for what may be an unknown way to expect an error."""
    is_open = check.relation in (Relation.OTHER, Relation.FAILS) and not is_negative(check)
    return bool(check.subject) and not is_open
