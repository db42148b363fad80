"""Other spellings of one value or one claim, as a linter or a new test library brings them."""

import re
from itertools import takewhile

from evidence_ladder.change.arithmetic import worked_out
from evidence_ladder.change.twists import emptiness
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.syntax.numbers import number
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tokens import LITERAL, Tokens, literals_in

_CONTAINERS = frozenset({"List", "Arrays", "String", "Vec", "Integer", "Long", "Ok", "Err", "Some"})
_PLACEHOLDER = re.compile(rf"%[-\d.]*[sdvr]|\{{\d*\}}|{ANY_TEXT}")
_BUILDS_TEXT = frozenset({"+", "%", "format", "Sprintf", "formatted"})
_CELL = re.compile(r"\[\d\]")
_HTTP_METHOD = re.compile(r"Method(Get|Head|Post|Put|Patch|Delete|Options|Connect|Trace)")
_ONCE = re.compile(r' times "1(?= )')  # which Mockito's `verify` implies
_OF_CALLS = {"call_args", "call_args_list", "await_args", "calls", "lastCall"}
_ARGUMENTS = r"(?:(?:call|await)_args(?:_list\[-?\d+\])?|mock\.(?:calls\[\d+\]|lastCall)!?)"
_NAMED_ARGUMENT = re.compile(rf"{_ARGUMENTS}(?:\.kwargs|\[\d\](?:\[[\"']|!?\??\.\w))")
_NUMBERED_ARGUMENT = re.compile(rf"{_ARGUMENTS}(?:\.args|\[0\](?=\[))?\[\d\](?![\[.])")
# Arguments that say what is done anyway, and that linters take away.
_DEFAULTS = {"open": {"r", "rt"}, "encode": {"utf-8", "utf8"}, "decode": {"utf-8", "utf8"}}
_ONE_CALL = {"toHaveBeenCalledOnce", "calledOnce", "assert_called_once", "once"}


def is_restyled(old: Check, new: Check) -> bool:
    """Return True for two ways to expect an error, a plain value, or calls of a mock."""
    if not (old.written and new.written):
        return False
    if old.subject == new.subject and old.expected[1:] == ("class",):
        return f"assertThat{old.expected[0]}" in new.written
    if old.relation is Relation.EQUAL and "toMatchInlineSnapshot" in new.written:
        was, shown = ("".join(check.expected).strip(LITERAL) for check in (old, new))
        return (old.subject, was) == (new.subject, shown) and "not" not in new.written
    if _ONCE.sub("", " ".join(old.written)) == " ".join(new.written) != " ".join(old.written):
        return old.expected == new.expected
    before, now = emptiness(old), emptiness(new)
    if before and before == now and before[1]:
        return old.subject != new.subject or {old.relation, new.relation} == {Relation.FALSE}
    return old.subject == new.subject and _calls(old) is not None and _calls(old) == _calls(new)


def _calls(check: Check) -> int | None:
    if "toHaveBeenCalledTimes" in check.written and "not" not in check.written:
        return {f"{LITERAL}0": 0, f"{LITERAL}1": 1}.get("".join(check.expected))
    if check.written[-2:] == ("not", "toHaveBeenCalled"):
        return 0
    return 1 if check.written[-1] in _ONE_CALL and "not" not in check.written else None


def plainly(check: Check, other: Check) -> Check:
    """Spell a check's values in one way, and as another check does where that has a choice."""
    names = {token.lower() for token in other.subject + other.expected if token.isidentifier()}
    names -= {token.lower() for token in check.subject + check.expected}
    has_cells = all(_CELL.search(side.text) for side in (check, other))
    builds_text = any(map(_builds_text, (check, other)))

    by_keyword = any(_NAMED_ARGUMENT.search(side.text) for side in (check, other))
    by_place = any(_NUMBERED_ARGUMENT.search(side.text) for side in (check, other))

    def plain(tokens: Tokens) -> Tokens:
        if by_keyword and by_place:  # which argument has which name, only the code says
            tokens = tuple(takewhile(lambda token: token not in _OF_CALLS, tokens))
        tokens = _without_defaults(tokens)
        kept = tuple(_plain(token) for token in tokens if not _has_a_name(token, names))
        return _with_one_text(kept) if builds_text else kept

    subject, expected = (
        plain(worked_out(_without_tables(tokens, has_cells), check.place.file, check.text))
        for tokens in (check.subject, check.expected)
    )
    inputs = () if by_keyword and by_place else plain(check.inputs)
    return check._replace(subject=subject, expected=expected, inputs=inputs)


def _without_tables(tokens: Tokens, keeps_cells: bool) -> Tokens:
    """Spell `CASES[i]` as `row`, since rows are compared by themselves. So too `CASES[i][2]`."""
    spelled: list[str] = []
    for token in tokens:
        spelled.append(token)
        is_a_cell = not keeps_cells and token == "]" and spelled[-4:-2] == ["row", "["]
        if is_a_cell or spelled[-3:] == ["[", "i", "]"]:
            spelled[-4:] = ["row"]
    return tuple(spelled)


def _without_defaults(tokens: Tokens) -> Tokens:
    idle = {value for name in _DEFAULTS.keys() & set(tokens) for value in _DEFAULTS[name]}
    return tuple(t for t in tokens if t[0] != LITERAL or t.strip('"').lower() not in idle)


def _plain(token: str) -> str:
    if token in _CONTAINERS:
        return token.lower()
    if method := _HTTP_METHOD.fullmatch(token):
        return f'{LITERAL}"{method[1].upper()}"'
    is_a_number = token[0] == LITERAL and token[1:2].isdigit()
    return LITERAL + (number(token[1:]) or token[1:]) if is_a_number else token


def _has_a_name(token: str, names: set[str]) -> bool:
    """Return True for the `"n"` of `sale["n"]` beside `sale.n`."""
    return token[0] == LITERAL and token.strip('":').lower() in names


def _builds_text(check: Check) -> bool:
    tokens = check.subject + check.expected
    has_text = any(token.startswith(LITERAL * 2) for token in tokens)
    return has_text and not _BUILDS_TEXT.isdisjoint(tokens)


def _with_one_text(tokens: Tokens) -> Tokens:
    """Join the strings, less their placeholders: `"a " + x` is `"a %s" % x`."""
    strings = [token for token in literals_in(tokens) if token.startswith(LITERAL * 2)]
    if not strings:
        return tokens
    text = "".join(_PLACEHOLDER.sub("", string[2:-1]) for string in strings).replace("%q", '""')
    others = (token for token in tokens if token not in strings and token not in _BUILDS_TEXT)
    return (f'{LITERAL}"{text}"', *others)
