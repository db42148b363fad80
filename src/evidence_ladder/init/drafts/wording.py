"""A first id and statement for a law, from the names of its tests and from its code."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.init.drafts.functions import (
    CONSTRUCTORS,
    Function,
    errors_in,
    strings_in,
    words_of,
)
from evidence_ladder.init.drafts.matching import FILLERS, Match
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.words import one_line, shorten

_LONGEST_STATEMENT = 140
_LONGEST_CONDITION = 70
_MOST_WORDS_OF_A_CASE = 3
_REFUSING_VERB = re.compile(
    r"(?:must )?(?:throw|raise|reject|refuse|fail|den(?:y|ie)|forbid|prevent|require|validate|check"
    r"|block|disallow|panic|obey|enforce)s?\b|errors |(?:must not|does not|cannot|can't|never) "
    r"|(?:must )?(?:return|render|respond)s?(?: with)? (?:an? )?(?:4\d\d|error)"
)
_VERB = re.compile(r"(?:must|cannot|can|does) |(?!\w+(?:ss|us|is|as)\b)[a-z]+s ")
_BAD_CASE = re.compile(
    r"\b(?:invalid|bad|wrong|missing|unknown|empty|duplicate|expired|non|not|no|without|too|anon"
    r"|anonymous|unauthorized|incorrect|malformed|negative|blank|existing|exists|denied)\b"
)
_SMALL_WORD = re.compile(
    r"an?|the|it|is|are|be|been|has|have|to|of|in|on|at|for|with|when|if|and|or|as|by|using|passing"
    r"|that|must|(?:throw|raise|return|error|check|validate)s?|refuses|rejects?|fails|exception"
    r"|please|this|your?|was|doesnt|isnt|unable|failed"
)
_SAYS_NO_MORE = re.compile(
    r"src|lib|init|index|mod|main|views?|utils?|helpers?|parser|core|internal|app"
)
_OUTCOME = re.compile(r" (?:raises?|throws?|fails?|returns?)\b.*")
_STATUSES = {
    r"\b403\b|_403_|Forbidden|:forbidden": ("without permission (403)", "permission"),
    r"\b401\b|_401_|Unauthorized|:unauthorized": ("without a login (401)", "login"),
    r"\b404\b|_404_|:not_found": ("for what it cannot find (404)", "not found"),
}
_IN_WORDS = {
    r"\b(?:self|this)\.|@": "",
    r" !==? ": " is not ",
    r" ===? ": " is ",
    r" && ": " and ",
    r" \|\| ": " or ",
    r"!(?=[\w(])": "not ",
}


class Wording(NamedTuple):
    id: str
    statement: str


def wording(function: Function, tests: Sequence[Match]) -> Wording:
    """Word the law. `tests` has those that expect a refusal first, if there are any."""
    subject = _subject(function)
    own = [word for word in words_of(subject) if word not in FILLERS or word == "case"]
    predicate, case = next(_predicates(function, tests, own))
    telling = [
        word
        for word in words_of(case.replace("'", ""))
        if not _SMALL_WORD.fullmatch(word) and word not in own
    ]
    words = [*own, *telling[: min(_MOST_WORDS_OF_A_CASE, max(7 - len(own), 0))]]
    while words[1:] and words[-1] in ("not", "non", "no", "too"):
        words.pop()
    id = "-".join(["LAW", *(dict.fromkeys(words) or ["draft"])])
    return Wording(id, shorten(f"{subject} {predicate}", _LONGEST_STATEMENT))


def _subject(function: Function) -> str:
    """Name a function for people. One with a short name gets that of its module too."""
    left_out = (*CONSTRUCTORS, "dispatch", "call", "__call__", "handle", "handler")
    subject = ".".join(name for name in function.symbol.split(".")[-2:] if name not in left_out)
    subject = subject or function.symbol
    if len(words_of(subject)) > 1:
        return subject
    for module in reversed(posixpath.splitext(function.path)[0].split("/")):
        if words_of(module) == words_of(subject):
            break
        if not _SAYS_NO_MORE.fullmatch(module.strip("_")):
            return f"{module}.{subject}"
    return subject


def _predicates(
    function: Function, tests: Sequence[Match], own: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Yield what the function must do, the best wording first, each with words for the id."""
    if refusals := [test for test in tests if test.is_refusal]:
        yield from _what_it_refuses(function, refusals, own)
    titles = [title for test in tests if (title := _title(test, own))]
    for title in titles:
        if _VERB.match(title):
            yield title, title
    if titles:
        yield f"handles these cases: {'; '.join(list(dict.fromkeys(titles))[:3])}", ""
    yield "gives the results that its tests expect", ""


def _what_it_refuses(
    function: Function, refusals: Sequence[Match], own: Sequence[str]
) -> Iterator[tuple[str, str]]:
    for test in refusals:
        title = re.sub(r"^handles ", "refuses ", _title(test, own))
        if _REFUSING_VERB.match(title) and " " in title:
            yield title, title
    cases = [case for test in refusals for case in _bad_cases(test, own)]
    if messages := _messages(function, refusals)[:2]:
        yield "refuses with " + " or ".join(f'"{text}"' for text in messages), messages[0]
    if guards := _guards(function)[:2]:
        has_one_case = len(list(function.guards())) == 1 and cases
        yield "refuses when " + ", or when ".join(guards), cases[0] if has_one_case else ""
    if cases and function.refuses_itself:
        yield f"refuses this case: {cases[0]}", cases[0]
    yield from _what_tests_expect(refusals)


def _what_tests_expect(refusals: Sequence[Match]) -> Iterator[tuple[str, str]]:
    for status, (request, case) in _STATUSES.items():
        expected = re.compile(rf"(?:assert|expect).*(?:{status})")
        if any(expected.search(test.text) for test in refusals):
            yield f"refuses a request {request}", case
    for test in refusals:
        for error in errors_in(test.text):
            yield f"refuses with {error}", ""
    yield "refuses invalid input", ""


def _title(test: Match, own: Sequence[str]) -> str:
    """Return a test's name as words, without the function's name or `it` at its start."""
    steps = [step for step in test.source.steps if step.strip(ANY_TEXT)]
    title = (test.source.title or (steps or [""])[-1]).replace(ANY_TEXT, "…")
    words = title.split() if " " in title else words_of(title)
    while words and set(words_of(words[0])) <= {*own, *FILLERS, "it"}:
        words.pop(0)
    text = " ".join(words)
    if text[1:2].islower():  # else it starts with an acronym
        text = text[0].lower() + text[1:]
    return re.sub(r"^should\b", "must", text)


def _bad_cases(test: Match, own: Sequence[str]) -> Iterator[str]:
    """Yield what the names of a test and of its group say is wrong, such as `non owner`."""
    for step in reversed(test.source.steps[-2:]):
        case = " ".join(word for word in words_of(step) if word not in (*own, *FILLERS, "it"))
        case = _OUTCOME.sub("", case)
        if _BAD_CASE.search(case) and " " in case:
            yield case


def _messages(function: Function, tests: Sequence[Match]) -> list[str]:
    """List what the function says when it refuses. What a test quotes comes first."""
    messages = []
    for text in strings_in(function.refusals):
        text = one_line(re.sub(r"\$?\{[^}]*\}|#\{[^}]*\}|%[(\w)]*[a-z]", "…", text))
        text = text.replace("\\n", " ").rstrip(".,:… ")
        if len(re.findall(r"\b[A-Za-z]{2,} ", text)) > 1 and len(text) <= _LONGEST_CONDITION:
            messages.append(text.replace('"', "").replace("\\", ""))
    quoted = [text for text in messages if any(text in test.text for test in tests)]
    return list(dict.fromkeys(quoted or messages))


def _guards(function: Function) -> list[str]:
    """List the conditions of its refusals that say something by themselves."""
    guards = []
    for condition in function.guards():
        for pattern, words in _IN_WORDS.items():
            condition = re.sub(pattern, words, condition)
        is_telling = re.search(r"[.(<>]| is | in ", condition)
        passes_an_error_on = re.search(r"\berr\b", condition)
        if is_telling and not passes_an_error_on and len(condition) <= _LONGEST_CONDITION:
            guards.append(condition)
    return list(dict.fromkeys(guards))
