"""Taking over a change's edits of how a test calls the code, and not of what the test checks."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from difflib import SequenceMatcher
from typing import NamedTuple

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.source import ANY_TEXT, SourceTest
from evidence_ladder.model.text import lenient_text
from evidence_ladder.prove.helper_users import ACTS_ON_OTHERS
from evidence_ladder.prove.hunks import Hunk, edited, encoded, import_lines, lines_of
from evidence_ladder.testcode import read_tests

_WORD = re.compile(r"\w+")
# The name of what a test mocks. It says where the code is, so it is no value of the test.
_MOCKED = re.compile(
    r"""(\b(?:patch|setattr|mock|spyOn)(?:\.object)?\(\s*[\w., ]*)(["'][\w./@-]+["'])"""
)
_NAMED_ARGUMENT = re.compile(r"\s*(\w+) ?[=:].*,\n")
_TOKEN = re.compile(
    r"`[^`\n]*`|'{3}.*?'{3}|\"{3}.*?\"{3}|"
    r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|-?\d[\w.]*|\w+|[=!<>]=+|=>|->|:=|\S"""
)
_SPACED_TOKEN = re.compile(rf"{_TOKEN.pattern}|\s+")
_OPPOSITES = {"true": "false", "false": "true", "True": "False", "False": "True"}
# What a test puts in and expects, and its own name.
_VALUE = re.compile(
    r"""(?P<text>["'`].+)|(?P<number>-?\d.*)|(?P<truth>(?i:true|false))"""
    r"|(?P<comparison>[=!<>]=+|[<>])|(?P<negation>not|!)|(?P<name>[Tt]est\w+)"
    r"|(?P<check>(?i:assert|expect|require|raises|should|signals)\w*|to[A-Z]\w+|Fatalf?|Errorf?)"
    r"|(?P<error>\w*(?:Error|Exception)|Err[A-Z]\w*)"
)
_QUOTED = re.compile(r"^('{3}|\"{3}|['\"])(.*)\1$")
_LITERALS = frozenset({"text", "number", "truth"})
# What would let a test pass without the code's help.
_ESCAPE = re.compile(
    r"(?i:skip)|xfail|\braises\b|assert(?:Raises|Throws)|toThrow|\b(?:except|catch|rescue|suppress)\b"
    r"|\b(?:outcome|excinfo|exitstatus)\b|^\s*return;?$",
    re.MULTILINE,
)
_WAY_OUT = re.compile(rf"{_ESCAPE.pattern}|\b(?:patch|monkeypatch|spyOn|mock)\b", re.MULTILINE)


class Scope(NamedTuple):
    """Which of a file's edits are taken over."""

    lines: Collection[int] | None = None  # only those in the definitions around these lines
    names: Set[str] = frozenset()  # and around the uses of these names
    new_words: Set[str] | None = None  # only the parts of a line that have one of these words
    with_mocks: bool = False


def ported(path: str, old: bytes | None, new: bytes, scope: Scope) -> bytes | None:
    """Take over the edits in a scope, but none of a value, a check or the way a test ends."""
    way_out = _ESCAPE if scope.with_mocks else _WAY_OUT
    if old is None:
        text = lenient_text(new)
        return None if ACTS_ON_OTHERS.search(text) or way_out.search(text) else new
    if b"\0" in old + new:
        return old
    text = source_file(path, old).text
    wanted = _wanted_lines(path, old, scope)
    if not wanted:
        return old
    old_imports, new_imports = import_lines(text), import_lines(source_file(path, new).text)
    old_words = set(_WORD.findall(text))
    old_tests, new_tests = read_tests(path, old).tests, read_tests(path, new).tests
    # A test keeps its title, by which its results are compared.
    titles = {test.steps for test in new_tests}
    heads = {t.line for t in old_tests if t.steps not in titles and ANY_TEXT in "".join(t.steps)}
    old_titles = {test.steps for test in old_tests}
    of_other_tests = {n for test in new_tests if test.steps not in old_titles for n in test.span}

    def choose(hunk: Hunk) -> str:
        is_import = _are_all(hunk.old, hunk.old_lines, old_imports) and _are_all(
            hunk.new, hunk.new_lines, new_imports
        )
        if not hunk.old:
            hunk = _less_whole_tests(hunk, new_tests)
        elif hunk.old.isspace() and of_other_tests.intersection(hunk.new_lines):
            return hunk.old  # the base's version of that test was taken out
        if scope.new_words is not None and (hunk.old or old_tests or is_import):
            hunk = _only_with(scope.new_words, hunk)
        if is_import:
            is_used = scope.lines is None or not wanted.intersection(hunk.old_lines)
            return hunk.old if is_used and not hunk.new.strip() else hunk.new
        if heads.intersection(hunk.old_lines) or _gains(ACTS_ON_OTHERS, hunk):
            return hunk.old
        argument = _NAMED_ARGUMENT.fullmatch(hunk.old)
        if argument and argument[1] in scope.names and not hunk.new:  # its parameter is gone
            return ""
        near = hunk.old_lines or range(hunk.old_lines.start - 1, hunk.old_lines.start + 1)
        if wanted.intersection(near):
            return hunk.old if _gains(way_out, hunk) else _with_old_values(hunk)
        is_new_helper = not hunk.old and _defines_only_new_names(hunk.new, old_words)
        return hunk.new if is_new_helper else hunk.old

    gone = [test.span for test in old_tests if test.steps not in titles]
    return edited(path, old, new, lambda hunk: _beside_whole_tests(hunk, gone, choose))


def _beside_whole_tests(hunk: Hunk, spans: Iterable[range], choose: Callable[[Hunk], str]) -> str:
    """Keep the tests that a hunk removes whole, and choose for the lines before or after them."""
    whole = {n for span in spans if set(span) <= set(hunk.old_lines) for n in span}
    lines = dict(zip(hunk.old_lines, lines_of(hunk.old), strict=True))
    others = [number for number, line in lines.items() if number not in whole and line.strip()]
    rest = range(others[0], others[-1] + 1) if others else range(0)
    if not (whole and rest and hunk.new.strip()) or whole.intersection(rest):
        return choose(hunk)
    before = "".join(line for number, line in lines.items() if number < rest.start)
    after = "".join(line for number, line in lines.items() if number >= rest.stop)
    edit = hunk._replace(old_lines=rest, old="".join(lines[number] for number in rest))
    return before + choose(edit) + after


def with_other_new_values(path: str, old: bytes, new: bytes, other: Callable[[str], str]) -> bytes:
    """Replace each value that porting has added to a line."""

    def choose(hunk: Hunk) -> str:
        tokens = _TOKEN.findall(hunk.new)
        for at in _differing_values(_TOKEN.findall(hunk.old), tokens)[1]:
            tokens[at] = other(tokens[at])
        return _with_tokens(hunk.new, tokens)

    return edited(path, old, new, choose)


def flipped(value: str) -> str:
    return _OPPOSITES.get(value, value)


def numbers_in(content: bytes) -> set[str]:
    return set(filter(is_number, _TOKEN.findall(lenient_text(content))))


def is_number(value: str) -> bool:
    return _kind_of_value(value) == "number"


def _wanted_lines(path: str, content: bytes, scope: Scope) -> set[int]:
    file = source_file(path, content)
    lines = lines_of(file.text)
    if scope.lines is None or not file.is_parsed:  # then we do not know where its tests are
        return set(range(len(lines) + 1))
    uses = [n for n, line in enumerate(lines, 1) if scope.names & set(_WORD.findall(line))]
    return _around(path, content, {*scope.lines, *uses})


def _gains(pattern: re.Pattern[str], hunk: Hunk) -> bool:
    return len(pattern.findall(hunk.new)) > len(pattern.findall(hunk.old))


def _less_whole_tests(hunk: Hunk, tests: Iterable[SourceTest]) -> Hunk:
    """Leave out the new tests. One of them could hide a test of the base."""
    spans = (test.span for test in tests if test.line in hunk.new_lines)
    # An insertion may start with the closing lines of the test before it, and end without its own.
    added = {(n - hunk.new_lines.start) % len(hunk.new_lines) for span in spans for n in span}
    lines = enumerate(lines_of(hunk.new))
    return hunk._replace(new="".join(line for at, line in lines if at not in added))


def _only_with(words: Set[str], hunk: Hunk) -> Hunk:
    """Keep the edits that have one of these words, such as a fake's new method.

    With `lock`, the edit of `{get: a => a}` to `{get: a => -a, lock}` gives `{get: a => a, lock}`.
    """
    if not hunk.old.count("\n") == hunk.new.count("\n") == 1:
        return hunk if words & set(_WORD.findall(hunk.new)) else hunk._replace(new=hunk.old)
    old, new = _SPACED_TOKEN.findall(hunk.old), _SPACED_TOKEN.findall(hunk.new)
    pieces, was, now = [], "", ""
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        was, now = was + "".join(old[old_start:old_end]), now + "".join(new[new_start:new_end])
        if _open_brackets(was) == _open_brackets(now):  # else it goes on in the next edit
            pieces.append(_with_named_items(words, was, now))
            was = now = ""
    return hunk._replace(new="".join([*pieces, was]))


def _with_named_items(words: Set[str], old: str, new: str) -> str:
    """Split one edit that alters an item of a list, and also appends another."""
    commas = (at for at, sign in enumerate(new) if sign == "," and not _open_brackets(new[:at]))
    end = len(new) if "," in old else next(commas, len(new))
    if words & set(_WORD.findall(new[:end])):
        return new
    return old + new[end:] if words & set(_WORD.findall(new[end:])) else old


def _open_brackets(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def _are_all(text: str, numbers: range, allowed: Collection[int]) -> bool:
    lines = zip(numbers, lines_of(text), strict=True)
    return all(number in allowed or not line.strip() for number, line in lines)


def _defines_only_new_names(text: str, old_words: set[str]) -> bool:
    defined = re.findall(
        r"^(?:(?:def|class|func|function|const|var|let) )?(\w+) ?[(=:]", text, re.M
    )
    starts_at_the_margin = not text.lstrip("\n")[:1].isspace()
    is_harmless = not _WAY_OUT.search(text) and "autouse" not in text
    return bool(defined) and starts_at_the_margin and is_harmless and old_words.isdisjoint(defined)


def _with_old_values(hunk: Hunk) -> str:
    """Return the new text with the old values; or the old text, if the new one checks less."""
    new = _TOKEN.findall(hunk.new)
    targets = (mocked[2] for mocked in _MOCKED.finditer(hunk.new))
    old = _MOCKED.sub(lambda mocked: mocked[1] + next(targets, mocked[2]), hunk.old)
    lost, gained = _differing_values(_TOKEN.findall(old), new)
    if hunk.old and any(new[at] in ("not", "!") for at in gained):
        return hunk.old
    removed = []
    for value in lost:
        if alike := [at for at in gained if _kind_of_value(new[at]) == _kind_of_value(value)]:
            nearest = min(alike, key=lambda at: _distance(value, new[at]))
            gained.remove(nearest)
            new[nearest] = value
        else:
            removed.append(_kind_of_value(value))
    # A value may go with a parameter that is gone, but not with a check or a row.
    is_shorter = hunk.new.count("\n") < hunk.old.count("\n")
    if removed and (is_shorter or gained or not _LITERALS.issuperset(removed)):
        return hunk.old
    return _with_tokens(hunk.new, new)


def _with_tokens(text: str, tokens: Sequence[str]) -> str:
    replacements = iter(tokens)
    return _TOKEN.sub(lambda _: next(replacements), text)


def _differing_values(old: list[str], new: list[str]) -> tuple[list[str], list[int]]:
    """Find the values that only the old tokens have, and where those are that only the new have."""
    unmatched = [token for token in old if _kind_of_value(token)]
    gained = []
    for at, token in enumerate(new):
        if same := [value for value in unmatched if _spelled(value) == _spelled(token)]:
            unmatched.remove(same[0])
        elif _kind_of_value(token):
            gained.append(at)
    return unmatched, gained


def _spelled(token: str) -> str:
    """Write a text with one kind of quotes, whichever it has."""
    return _QUOTED.sub(r'"\2"', token)


def _kind_of_value(token: str) -> str | None:
    found = _VALUE.fullmatch(token)
    return found.lastgroup if found else None


def _distance(old: str, new: str) -> float:
    try:
        return abs(float(old) - float(new))
    except ValueError:
        return 1 - SequenceMatcher(None, old, new).ratio()


def _around(path: str, content: bytes, lines: Collection[int]) -> set[int]:
    """Widen each line to the outermost test around it, else to the innermost definition."""
    tests = [test.span for test in read_tests(path, content).tests]
    symbols = [span for own in source_file(path, content).outline.symbols.values() for span in own]
    found = set(lines)
    for line in lines:
        test = max((span for span in tests if line in span), key=len, default=None)
        found.update(test or min((span for span in symbols if line in span), key=len, default=()))
    return found


def without(path: str, content: bytes, lines: Collection[int]) -> bytes:
    """Blank out the tests or helpers around these lines."""
    file = source_file(path, content)
    removed = _around(path, content, lines)
    if kind_of(path) is Kind.CODE:
        removed &= {number for span in file.outline.test_lines for number in span}
    kept = ("\n" if n in removed else line for n, line in enumerate(lines_of(file.text), 1))
    return encoded(path, "".join(kept), content)
