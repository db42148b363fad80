"""Edits that keep all the values of a check, and yet change what it claims."""

import re
from collections import Counter

from evidence_ladder.change.negation import DENIALS, are_opposites
from evidence_ladder.model.test_changes import Harm
from evidence_ladder.syntax.assertions import Relation, words_of
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tokens import LITERAL, Tokens, values_in

_NOTHING = {LITERAL + text for text in ("none", "null", "nil", "undefined", "false", "0", '""')}
_IS_EMPTY = re.compile(r"(?i:(?:is_?)?(?:empty|none|nil|null|blank)\??)|is_err")
_IS_THERE = re.compile(r"is_some|is_ok|isPresent|present\?|any\?")
_SIZES = frozenset({"len", "length", "size", "count"})
_OF_A_MATCHER = re.compile(r"(?:to|be|have|is|assert|should|must|refute|wont|not|never)(?![a-z])")
_NEGATIONS = DENIALS | {"invalid", "disabled", "hidden"}
_LENIENT = frozenset({"ignoring", "ignore", "least", "most"})
_OF_AN_ERROR = re.compile(r"(?i)rais|throw|reject|err|exception|panic|fail|refus")
_OPERATORS = frozenset({"+", "-", "*", "/", "//", "%", "??", "||", "or"})
_CLAMPS = frozenset({"min", "max", "Min", "Max", "floor", "ceil", "trunc", "Floor", "Ceil"})
_TIDIES = re.compile(
    r"[lr]?strip|[tT]rim\w*|(?:lower|upper|down|up)(?:case)?|[tT]o_?(?i:lower|upper)\w*|casefold"
    r"|unwrap_or\w*|orElse|slice|substring|[rR]eplace(?:All)?|gsub|clamp"
)
_BLURS = re.compile(r"[sS]ort(?:ed)?|toSorted|[rR]ound|toFixed|[aA]bs|[sS]et|to_set|uniq")
_KEY_SIGNS = (":", "=", "=>")
_IN_ANY_ORDER = re.compile(r"(?i)set|sorted|count|match|contain|order|^\{[^:]*$")


def twist(old: Check, new: Check) -> Harm | None:
    """Compare two versions of an assertion."""
    if _is_reversed(old, new) or _is_rearranged(old, new) or _plants_its_value(old, new):
        return Harm.CHANGED
    if _adjusts_its_subject(old, new) or _tidies_both(old, new) or _is_more_lenient(old, new):
        return Harm.LOOSENED
    return None


def emptiness(check: Check) -> tuple[Tokens, bool] | None:
    """Return the value that a check says is empty, null or false, or is not; and which of these."""
    subject, relation = check.subject, check.relation
    if not subject:
        return None
    if relation in (Relation.EQUAL, Relation.UNEQUAL) and check.expected:
        value = tuple(token for token in subject if token not in _SIZES)
        if check.expected == (f"{LITERAL}true",):
            return value, relation is Relation.UNEQUAL
        if all(token in _NOTHING or token in ("None", *"[]{}") for token in check.expected):
            return value, relation is Relation.EQUAL
    if relation is Relation.RAISES and subject[-1] == "is_err":
        return subject[:-1], True
    if relation not in (Relation.TRUE, Relation.FALSE):
        return None
    if _IS_EMPTY.fullmatch(subject[-1]):
        return subject[:-1], relation is Relation.TRUE
    return subject[:-1] if _IS_THERE.fullmatch(subject[-1]) else subject, relation is Relation.FALSE


def _is_reversed(old: Check, new: Check) -> bool:
    """Return True for `is_err` and `is_ok`, `toThrow` and `not.toThrow`, and the like."""
    if are_opposites(old, new):
        return True
    before, now = emptiness(old), emptiness(new)
    if before and now and before[0] == now[0] and before[1] != now[1]:
        is_tightened = new.relation is Relation.EQUAL and not before[1]  # `is not None`, `== 0`
        return not is_tightened
    if new.relation is not Relation.OTHER:
        return False
    if old.relation is Relation.RAISES:
        return is_negative(new) or not any(map(_OF_AN_ERROR.search, _names(new.written)))
    is_alike = old.relation is Relation.OTHER and old.subject == new.subject
    return is_alike and is_negative(old) != is_negative(new)


def is_negative(check: Check) -> bool:
    matchers = [name for name in check.written if _OF_A_MATCHER.match(name)]
    matchers = [name for name in matchers if name != "isNotNull"]  # one more link of a chain
    words = [word for name in matchers for word in words_of(name)]
    is_never = "times" in [*words, *check.expected] and f"{LITERAL}0" in check.expected
    return (sum(word in _NEGATIONS for word in words) + is_never) % 2 == 1


def _is_rearranged(old: Check, new: Check) -> bool:
    """Return True if values only trade places or signs: `[1, 2]` and `[2, 1]`, `2` and `-2`."""
    if old.relation is not new.relation:
        return False
    for before, now in ((old.subject, new.subject), (old.expected, new.expected)):
        if before != now and _without("-", before) == _without("-", now):
            return True
        if before != now and Counter(before) == Counter(now) and _shape(before) == _shape(now):
            is_a_set = any(map(_IN_ANY_ORDER.search, [*_names(new.written), "".join(now)[:200]]))
            (keyed, listed), (keyed_now, listed_now) = _by_place(before), _by_place(now)
            if keyed != keyed_now or (listed != listed_now and not (is_a_set or keyed)):
                return True
    return False


def _by_place(tokens: Tokens) -> tuple[Counter[tuple[str, str]], list[str]]:
    """Sort literals into those that have a key, and those that have only their order."""
    keyed, listed = Counter[tuple[str, str]](), []
    for index, token in enumerate(tokens):
        if token[0] != LITERAL or tokens[index + 1 : index + 2] in [(s,) for s in _KEY_SIGNS]:
            continue
        if index > 1 and tokens[index - 1] in _KEY_SIGNS:
            keyed[tokens[index - 2], token] += 1
        else:
            listed.append(token)
    return keyed, listed


def _adjusts_its_subject(old: Check, new: Check) -> bool:
    """Return True if the result is now bent to fit: `f() - 4`, `min(f(), 3)`, `f().strip()`."""
    if old.relation is not new.relation or old.expected != new.expected:
        return False
    if old.relation is Relation.RAISES or not values_in(old.expected):
        return False
    before, after = _around(old.subject, new.subject)
    is_one_more_argument = after[:1] == ("-",) and bool(old.inputs)  # a call would be in brackets
    before, after = _without("(", before), _without(")", after)
    if after and after[0] in _OPERATORS and not is_one_more_argument:
        return True
    is_sliced = after[:1] == ("[",) and ":" in after
    is_wrapped = bool(before) and before[-1] in _OPERATORS | _CLAMPS
    return is_sliced or is_wrapped or ("=" not in after and any(map(_TIDIES.fullmatch, after)))


def _around(part: Tokens, whole: Tokens) -> tuple[Tokens, Tokens]:
    """Return what stands before and after a part. That is nothing if the part is not there."""
    for start, token in enumerate(whole):
        end = start + len(part)
        if part[:1] == (token,) and whole[start:end] == part:
            return whole[:start], whole[end:]
    return (), ()


def _tidies_both(old: Check, new: Check) -> bool:
    """Return True if both sides are now sorted, rounded or trimmed before they are compared."""
    gained = set(new.written).intersection(new.subject, new.expected).difference(old.subject)
    return any(_BLURS.fullmatch(name) or _TIDIES.fullmatch(name) for name in gained)


def _plants_its_value(old: Check, new: Check) -> bool:
    """Return True if `bill.owed == 3` is now asked of a bill that was given `owed: 3`."""
    if old.expected != new.expected or not old.subject or old.subject[-1:] != new.subject[-1:]:
        return False
    field, value = old.subject[-1], "".join(old.expected)
    is_given = (field, value) in _by_place(new.subject)[0]
    return is_given and value not in old.subject


def _is_more_lenient(old: Check, new: Check) -> bool:
    if old.relation is new.relation is Relation.RAISES:
        gained = Counter(new.subject) - Counter(old.subject)
        has_a_wildcard = "_" in gained and len(values_in(new.subject)) < len(values_in(old.subject))
        has_another_source = any(
            name in ("raise", "throw") or (name in old.subject and f"{name}(" in new.text)
            for name in gained
        )
        is_extended = bool(old.subject) and not Counter(old.subject) - Counter(new.subject)
        either = "&&" if new.text.startswith("if ") else "|"
        has_an_alternative = new.written.count(either) > old.written.count(either)
        return has_a_wildcard or has_an_alternative or (is_extended and has_another_source)
    if new.relation is not Relation.OTHER:
        return False
    gained = Counter(_names(new.written)) - Counter(_names(old.written))
    qualifiers = (name for name in gained if re.match(r"is[A-Z]|equalTo|at[LM_]", name))
    return "or" in gained or any(_LENIENT.intersection(words_of(name)) for name in qualifiers)


def _names(tokens: Tokens) -> list[str]:
    return [token for token in tokens if token[0].isalpha()]


def _shape(tokens: Tokens) -> list[str]:
    return [token for token in tokens if token[0] != LITERAL and not token[0].isalpha()]


def _without(sign: str, tokens: Tokens) -> Tokens:
    return tuple(token for token in tokens if token != sign)
