"""Taking over a change's edits of how a test calls the code, and not of what the test checks."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.source import ANY_TEXT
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


def with_additions(path: str, old: bytes | None, new: bytes) -> bytes | None:
    """Return a helper or a data file with what the change adds to it, but for hooks and mocks."""
    if old is None:
        text = lenient_text(new)
        return None if ACTS_ON_OTHERS.search(text) or _WAY_OUT.search(text) else new

    def choose(hunk: Hunk) -> str:
        is_addition = hunk.new and not ACTS_ON_OTHERS.search(hunk.new)
        return _with_old_values(hunk) if is_addition else hunk.old

    return old if b"\0" in old + new else edited(path, old, new, choose)


def with_new_set_up(path: str, old: bytes, new: bytes) -> bytes:
    """Take over each edit, new mocks too, but none of a value, a check or the way a test ends."""
    imports = import_lines(source_file(path, old).text)

    def choose(hunk: Hunk) -> str:
        if hunk.old.strip() and _are_all(hunk.old, hunk.old_lines, imports):
            return hunk.new
        return _with_old_values(hunk, _ESCAPE)

    return edited(path, old, new, choose)


def ported(path: str, old: bytes, new: bytes, lines: Collection[int], names: set[str]) -> bytes:
    """Take over the edits of imports, of the definitions around `lines`, and of uses of `names`."""
    text = source_file(path, old).text
    uses = [n for n, line in enumerate(lines_of(text), 1) if names & set(_WORD.findall(line))]
    if not lines and not uses:
        return old
    wanted = _around(path, old, {*lines, *uses})
    old_imports, new_imports = import_lines(text), import_lines(source_file(path, new).text)
    old_words = set(_WORD.findall(text))

    # A test keeps its title, by which its results are compared.
    titles = {test.steps for test in read_tests(path, new).tests}
    tests = read_tests(path, old).tests
    heads = {t.line for t in tests if t.steps not in titles and ANY_TEXT in "".join(t.steps)}

    def choose(hunk: Hunk) -> str:
        if _are_all(hunk.old, hunk.old_lines, old_imports) and _are_all(
            hunk.new, hunk.new_lines, new_imports
        ):
            is_still_needed = not hunk.new.strip() and not wanted.intersection(hunk.old_lines)
            return hunk.old if is_still_needed else hunk.new
        near = hunk.old_lines or range(hunk.old_lines.start - 1, hunk.old_lines.start + 1)
        if heads.intersection(hunk.old_lines):
            return hunk.old
        argument = _NAMED_ARGUMENT.fullmatch(hunk.old)
        if argument and argument[1] in names and not hunk.new:  # its parameter is gone
            return ""
        if wanted.intersection(near):
            return _with_old_values(hunk)
        is_new_helper = not hunk.old and _defines_only_new_names(hunk.new, old_words)
        return hunk.new if is_new_helper else hunk.old

    return edited(path, old, new, choose)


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


def _with_old_values(hunk: Hunk, way_out: re.Pattern[str] = _WAY_OUT) -> str:
    """Return the new text with the old values; or the old text, if the new one checks less."""
    if len(way_out.findall(hunk.new)) > len(way_out.findall(hunk.old)):
        return hunk.old
    found = list(_TOKEN.finditer(hunk.new))
    new = [token[0] for token in found]
    targets = (mocked[2] for mocked in _MOCKED.finditer(hunk.new))
    old = _MOCKED.sub(lambda mocked: mocked[1] + next(targets, mocked[2]), hunk.old)
    lost, gained = _differing_values(_TOKEN.findall(old), new)
    is_one_line = hunk.old.count("\n") == hunk.new.count("\n") == 1
    if is_one_line and any(new[at] in ("not", "!") for at in gained):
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
    pieces, done = [], 0
    for place, token in zip(found, new, strict=True):
        pieces += [hunk.new[done : place.start()], token]
        done = place.end()
    return "".join([*pieces, hunk.new[done:]])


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
