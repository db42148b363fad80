"""Whether a check that was edited asks the same, asks something else, or accepts more."""

import re
from collections import Counter
from collections.abc import Iterable

from evidence_ladder.change.negation import claim_of
from evidence_ladder.change.tolerances import (
    has_more_tolerance,
    numbers_in,
    only_allows_for_rounding,
)
from evidence_ladder.change.twists import is_negative, twist
from evidence_ladder.model.test_changes import Harm
from evidence_ladder.syntax.assertions import Relation, words_of
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.counts import takes_in
from evidence_ladder.testcode.tokens import LITERAL, Tokens, literals_in, values_in

_EXACT = 3
# How much of its subject a relation pins down.
_STRICTNESS: dict[Relation | None, int] = {
    Relation.EQUAL: _EXACT,
    **dict.fromkeys((Relation.NEAR, Relation.RAISES), 2),
    **dict.fromkeys((Relation.ORDER, Relation.CONTAINS), 1),
    **dict.fromkeys((Relation.UNEQUAL, Relation.TRUE, Relation.FALSE), 0),
}
_LOOSE = (Relation.ORDER, Relation.CONTAINS, Relation.UNEQUAL)
_NULL = {LITERAL + text for text in ("none", "null", "nil", "undefined")}
_NOTHING = _NULL | {LITERAL + '""', LITERAL + "0"}
_QUALIFIERS = {"once", "with", "times", "exactly", "only", "strict", "last", "nth", "ordered"}
_NEGATIVE = {"not", "never"}
_ANY_ERROR = re.compile(r"(?:Base|Runtime)?Exception|(?:Standard)?Error|Throwable")
_WILDCARD = re.compile(r"ANY|any|any[A-Z]\w*|[Aa]nything|\w+Containing|stringMatching")
_OF_KIND_ONLY = re.compile(
    r"callable|hasattr|typeof|instanceof|toBeDefined|toBeTypeOf"
    r"|(?i:\w*(?:is_?instance|instance_?of|not_?(?:none|null|nil)))"
)
# What keeps only a part of a value, such as its size or its elements in no order.
_LOSSY = re.compile(
    r"(?i:(?:(?:to)?ha(?:ve|s)_?)?(?:len|length|size))|sorted|set|round|abs|bool|keys"
    r"|assertCountEqual|ElementsMatch|match_array|contain_exactly"
)
_OF_A_PART = re.compile(
    r"(?i:has_?(?:prefix|suffix)|(?:starts?|ends?)_?with\??|contains\w*|includes?\??|equal_?fold"
    r"|equals?_?ignore_?case|match(?:es|string|\?)?|search|test)"
)
_FINDS_A_MESSAGE = re.compile(r"\bmatch\b|Regex|toThrow|Contain")  # a part of it will do
_ABOUT_CALLS = re.compile(r"(?i)call|^(?:assert|expect)")
_ALL, _ANY = {"all", "every"}, {"any", "some"}
_SKIPPING = re.compile(r"(?i:skip(?:if|ped)?|xfail|ignore|disabled|todo)")
_ALTERNATIVES = {Relation.TRUE: ("or", "||"), Relation.FALSE: ("and", "&&")}
_UPPER, _LOWER = (
    {"<", "<=", "less", "below", "most", "lt"},
    {">", ">=", "greater", "above", "least"},
)
_ARITHMETIC = {"+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"}


def harm_of(old: Check, new: Check) -> Harm | None:
    """None where the edit only respells the check, or makes it stricter."""
    if old.counts is not None and new.counts is not None:
        return None if takes_in(new.counts, old.counts) else Harm.CHANGED
    if only_allows_for_rounding(old, new):
        new = new._replace(relation=old.relation, expected=old.expected, written=old.written)
    if _is_recomputed(old.expected, new.expected) or _is_recomputed(old.subject, new.subject):
        return Harm.CHANGED
    return _harm_to_row(old, new) if old.is_row else _harm_to_assertion(old, new)


def _harm_to_assertion(old: Check, new: Check) -> Harm | None:
    if (old.subject, old.expected) == (new.expected, new.subject) and old.relation is new.relation:
        return Harm.CHANGED if _only_its_sides_trade_places(old, new) else None
    # `assertRaises(Short, take, 9)` and `try: take(9); assert False` have no subject to compare.
    if old.relation is new.relation is Relation.RAISES and set(old.subject) <= {LITERAL + "false"}:
        old, new = old._replace(subject=(), inputs=()), new._replace(expected=_all_values(new))
        if _keeps(new.expected, values_in(old.expected)):
            return None
    if _is_looser(old, new):
        return Harm.LOOSENED
    if harm := twist(old, new):
        return harm
    is_stricter = old.relation is new.relation is not Relation.UNEQUAL and _is_looser(new, old)
    is_as_strict = is_stricter or _expects_the_same(old, new) or _is_extended(old, new)
    is_same = _has_the_same_inputs(old, new) and is_as_strict
    return None if is_same else Harm.CHANGED


def _only_its_sides_trade_places(old: Check, new: Check) -> bool:
    """Return True for `a < b` and `b < a`, but not for `b > a`, nor where the order is idle."""
    if old.relation is Relation.ORDER and old.subject == old.expected:  # two equal values
        return _direction(old) != _direction(new)
    has_two_sides = old.relation in (Relation.ORDER, Relation.CONTAINS)
    return has_two_sides and old.written != new.written and _keeps(new.written, old.written)


def is_vague(check: Check) -> bool:
    """Return True if it asks only that something is there, or is of some kind."""
    if check.is_row or check.relation is Relation.RAISES:
        return False
    is_not_null = check.relation is Relation.UNEQUAL and _NOTHING.issuperset(check.expected)
    is_bare = check.relation is Relation.TRUE and len(check.subject) == 1
    if is_not_null or is_bare:
        return True
    is_a_chain = check.relation is Relation.OTHER and bool(numbers_in(check.expected))
    return not is_a_chain and any(map(_OF_KIND_ONLY.fullmatch, check.written))


def firmness(check: Check) -> int:
    """Rank a check: 0 if it is vague, 1 if many values pass it, as they do a bound, and else 2."""
    if is_vague(check):
        return 0
    has_wildcard = not check.is_row and _count(_WILDCARD, check.expected[:1])
    is_negated = check.relation is Relation.OTHER and is_negative(check)
    return 1 if check.relation in _LOOSE or has_wildcard or is_negated else 2


def implies(check: Check, other: Check) -> bool:
    """Say if `other` holds wherever `check` does, as "called" does beside "called with 3"."""
    if check.conditions > other.conditions or not other.subject:
        return False
    words, asked = _words(check), _words(other)
    if {"called", "with"} <= words and _NEGATIVE.isdisjoint(words | asked):
        return _implies_a_call(check, other)
    return _implies_not_null(check, other)


def _implies_a_call(check: Check, other: Check) -> bool:
    """Return True for `assert_called_once_with(3)` and `assert_called_once()` of one mock."""
    words, asked = _words(check), _words(other)
    mock = tuple(token for token in other.subject if token not in ("call_count", "called"))
    if mock != check.subject or "with" in asked or asked.isdisjoint({"called", "count"}):
        return False
    names = (token for token in other.written if token.isidentifier())
    if not all(name in check.written or _ABOUT_CALLS.search(name) for name in names):
        return False  # another mock, which was made in the same way
    is_once = "once" in asked or literals_in(other.expected) == (LITERAL + "1",)
    return "once" in words if is_once else not other.expected


def _implies_not_null(check: Check, other: Check) -> bool:
    """Return True for `sale.n == 3` and `sale is not None`."""
    if other.relation is not Relation.UNEQUAL or not _NULL.issuperset(other.expected):
        return False
    start, rest = check.subject[: len(other.subject)], check.subject[len(other.subject) :]
    if check.relation is not Relation.EQUAL or start != other.subject or not rest:
        return False
    # After a call, what follows may as well be one more argument.
    if "(" in other.text or rest[0] in ("or", "and", "if"):
        return False
    return rest[0] == "[" or rest[0].isidentifier()


def _lists_choices(check: Check) -> bool:
    """Return True for `kind in (1, 2)`, where more values ask less."""
    names = {token for token in check.expected if token.isidentifier()} - {"set", "frozenset"}
    is_one_of = not check.is_reversed and not {"in", "assertIn"}.isdisjoint(check.written)
    return is_one_of and not names


def _is_recomputed(old: Tokens, new: Tokens) -> bool:
    """Return True if only grouping or operators differ, as in `9 - (3 + 2)` and `9 - 3 + 2`."""

    def shape(tokens: Tokens) -> list[str]:
        return ["+" if token in _ARITHMETIC else token for token in tokens if token not in "()"]

    return old != new and shape(old) == shape(new) and not _ARITHMETIC.isdisjoint(old)


def _all_values(check: Check) -> Tokens:
    return values_in(check.subject + check.expected)


def _keeps(new: Iterable[str], old: Iterable[str]) -> bool:
    return not Counter(old) - Counter(new)


def _has_the_same_inputs(old: Check, new: Check) -> bool:
    if _keeps(new.inputs, old.inputs) or _keeps(new.subject, literals_in(old.subject)):
        return True
    # Another matcher may take as its argument what was a part of the subject.
    return old.relation is not new.relation and _keeps(_all_values(new), _all_values(old))


def _is_extended(old: Check, new: Check) -> bool:
    """Return True if a snapshot only gains entries, and so does the input that it is made from."""
    before, now = (_lines_in(check.expected) for check in (old, new))
    added = Counter(now) - Counter(before)
    if old.relation is not new.relation or len(before) < 2 or not _keeps(now, before):
        return False
    if not added:
        return old.written == new.written
    gained = Counter(literals_in(new.subject)) - Counter(literals_in(old.subject))
    inputs = [value.strip(LITERAL) for value in gained]
    return all(any(value and value in line for value in inputs) for line in added)


def _lines_in(expected: Tokens) -> list[str]:
    lines = (line for value in literals_in(expected) for line in value.split("\n"))
    return [line.strip(" ,") for line in lines]


def _harm_to_row(old: Check, new: Check) -> Harm | None:
    def skips(row: Check) -> int:
        return sum(bool(_SKIPPING.fullmatch(token)) for token in row.subject)

    if skips(new) > skips(old):
        return Harm.SKIPPED
    before, now = literals_in(old.untitled), literals_in(new.subject)
    return None if _keeps(now, before) and _keeps_constants(old, new) else Harm.CHANGED


def _keeps_constants(old: Check, new: Check) -> bool:
    """A constant may be spelled out, and a type dropped, but not one swapped for another."""
    before, now = (set(values_in(row.subject)) for row in (old, new))
    lost, gained = before - now, now - before
    return not lost or not any(token[0] != LITERAL for token in gained)


def _expects_the_same(old: Check, new: Check) -> bool:
    before, now = values_in(old.expected), values_in(new.expected)
    if old.relation is new.relation:
        if old.relation is Relation.ORDER and _direction(old) * _direction(new) < 0:
            return False
        is_narrowed = old.relation is Relation.RAISES and not _any_error(new) and _any_error(old)
        is_open = old.relation in (Relation.RAISES, Relation.OTHER)
        return sorted(before) == sorted(now) or is_narrowed or (is_open and _keeps(now, before))
    if claim_of(old) == claim_of(new):  # `not a.contains(b)` and `b not in a`
        return _keeps(_all_values(new), literals_in(_all_values(old)))
    pair = {old.relation, new.relation}
    if pair in ({Relation.TRUE, Relation.FALSE}, {Relation.EQUAL, Relation.UNEQUAL}):
        return is_vague(old)
    if Relation.RAISES in pair and pair.isdisjoint({Relation.OTHER, Relation.FAILS}):
        return new.relation is not Relation.FALSE and not now and not before
    was_null = old.relation is Relation.FALSE and not _NULL.isdisjoint(old.written)
    if was_null and new.relation is Relation.EQUAL and literals_in(now):
        return _NULL.issuperset(literals_in(now))  # `is None` and `== 0`
    is_tightened = _STRICTNESS.get(new.relation, 0) > _STRICTNESS.get(old.relation, _EXACT)
    return is_tightened or _keeps(_all_values(new), set(before) - _NOTHING)


def _is_looser(old: Check, new: Check) -> bool:
    if new.subject and new.subject == new.expected and old.subject != old.expected:
        return True  # by way of a variable, it compares a value with itself
    if is_vague(new) and not is_vague(old) and old.relation is not Relation.TRUE:
        return True
    if _count(_WILDCARD, new.expected) > _count(_WILDCARD, old.expected):
        return True
    if _checks_only_a_part(old, new):
        return True
    if old.relation is not new.relation:
        return _has_a_weaker_relation(old, new)
    return _asks_less(old, new)


def _asks_less(old: Check, new: Check) -> bool:
    """Compare two checks of one relation."""
    before, now = set(values_in(old.expected)), set(values_in(new.expected))
    match old.relation:
        case Relation.RAISES:
            return _accepts_more_errors(old, new)
        case Relation.NEAR:
            return has_more_tolerance(old, new)
        case Relation.ORDER:
            return _has_a_wider_bound(old, new)
        case Relation.CONTAINS if _lists_choices(old) and _lists_choices(new):
            return now > before
        case Relation.CONTAINS:
            return now < before or _is_part_of(literals_in(new.expected), literals_in(old.expected))
        case Relation.TRUE | Relation.FALSE:
            words = _ALTERNATIVES[old.relation]
            return sum(map(new.subject.count, words)) > sum(map(old.subject.count, words))
        case Relation.OTHER if _words(new) < _words(old) and now <= before:
            return now < before or not _QUALIFIERS.isdisjoint(_words(old) - _words(new))
    return False


def _accepts_more_errors(old: Check, new: Check) -> bool:
    """Return True for a shorter message, a more general class, or one more class."""
    before, now = set(values_in(old.expected)), set(values_in(new.expected))
    is_shorter = _is_part_of(literals_in(new.expected), literals_in(old.expected))
    is_of_one_kind = len(before ^ now) == 2
    if is_shorter and is_of_one_kind and _FINDS_A_MESSAGE.search(" ".join(new.written)):
        return True
    is_general = _any_error(new) and not _any_error(old)
    names_a_kind = any(not literals_in((value,)) for value in before)
    has_more_kinds = names_a_kind and now > before and not literals_in(tuple(now - before))
    return now < before or is_general or has_more_kinds


def _checks_only_a_part(old: Check, new: Check) -> bool:
    """As `len(x) == 2` does for `x == [a, b]`, and `any(…)` for `all(…)`."""
    if old.relation is Relation.TRUE:
        lost, gained = set(old.subject) - set(new.subject), set(new.subject) - set(old.subject)
        return bool(lost & _ALL and gained & _ANY)
    if old.relation is not Relation.EQUAL or not _keeps(new.subject, old.subject):
        return False
    before, now = set(values_in(old.expected)), set(values_in(new.expected))
    was_lossy, is_lossy = (_count(_LOSSY, check.subject + check.written) for check in (old, new))
    is_part = len(new.subject) > len(old.subject) and bool(now) and now < before
    return is_part or (bool(before) and bool(is_lossy) and not was_lossy)


def pins_the_whole_of(whole: Check, part: Check) -> bool:
    """Say if `whole` compares all of a value, of which `part` looks at a field or an element."""
    is_exact = whole.relation is Relation.EQUAL or "snapshot" in _words(whole)
    is_wider = 0 < len(whole.subject) < len(part.subject) and _keeps(part.subject, whole.subject)
    return is_exact and is_wider and bool(whole.expected) and not _count(_WILDCARD, whole.expected)


def _has_a_weaker_relation(old: Check, new: Check) -> bool:
    if old.relation not in _STRICTNESS or new.relation not in _STRICTNESS:
        return False
    if Relation.RAISES in (old.relation, new.relation):
        return False
    if new.relation in _ALTERNATIVES:
        if any(word in new.subject for word in _ALTERNATIVES[new.relation]):
            return True
        if _count(_OF_A_PART, new.subject) > _count(_OF_A_PART, old.subject):
            return old.relation is Relation.EQUAL
        # `a == b` says what `equal(a, b)` does, and `a == []` what `not a` does.
        asked = [token for token in old.expected if token not in _NOTHING and token not in "[]{}"]
        if _keeps(new.subject, asked) and (asked or new.relation is Relation.FALSE):
            return False
    return _STRICTNESS[new.relation] < _STRICTNESS[old.relation]


def _any_error(check: Check) -> bool:
    return any(map(_ANY_ERROR.fullmatch, check.expected)) and not literals_in(check.expected)


def _count(pattern: re.Pattern[str], tokens: Tokens) -> int:
    return sum(bool(pattern.fullmatch(token)) for token in tokens)


def _words(check: Check) -> set[str]:
    return {word for token in check.written if token[0] != LITERAL for word in words_of(token)}


def _is_part_of(new: Tokens, old: Tokens) -> bool:
    return len(new) == len(old) == 1 and new != old and new[0].strip(LITERAL) in old[0]


def _direction(check: Check) -> int:
    """1 where the subject must stay under its bound, -1 where over, and 0 if that is unclear."""
    words = _words(check).union(check.written)
    direction = (not words.isdisjoint(_UPPER)) - (not words.isdisjoint(_LOWER))
    return -direction if check.is_reversed != ("not" in words) else direction


def _has_a_wider_bound(old: Check, new: Check) -> bool:
    direction = _direction(new)
    if not direction or direction != _direction(old):
        return False
    before, now = numbers_in(old.expected), numbers_in(new.expected)
    if before != now:
        return len(before) == len(now) == 1 and (now[0] - before[0]) * direction > 0
    is_guard = new.text.startswith("if ")
    admits, admitted = (
        not {"<=", ">=", "equal"}.isdisjoint(_words(check).union(check.written))
        for check in (new, old)
    )
    return admits != admitted and admits != is_guard and is_guard == old.text.startswith("if ")
