"""Whether two assertions say the same thing, but for a "not".

- assert "key" not in log()
+ self.assertIn("key", log())
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.syntax.assertions import words_of
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tokens import LITERAL

_NOT = "not"
DENIALS = frozenset({_NOT, "no", "never", "refute", "wont", "false", "falsy", "falsey"})
_WITH_A_DENIAL = {
    "!": (_NOT,),
    "not in": (_NOT, "in"),
    "is not": (_NOT,),
    "!~": (_NOT, "in"),
    "=~": ("in",),
    "!=": (_NOT, "=="),
    "!==": (_NOT, "==="),
}
_FILLER = re.compile(r"assert|expect|require|should|must|that|to|be|is|does|true|truthy|t|strings")
_MEANS_IN = re.compile(r"contains?|includes?|match(?:es)?|regexp?")
_MACRO = re.compile(r"\w![(\[{]")  # whose `!` denies nothing
_TRUTHS = {LITERAL + "true": "true", LITERAL + "false": "false"}


class Claim(NamedTuple):
    words: frozenset[str]
    is_denied: bool


def are_opposites(old: Check, new: Check) -> bool:
    before, now = claim_of(old), claim_of(new)
    return before.words == now.words and before.is_denied != now.is_denied


def claim_of(check: Check) -> Claim:
    words = list(_words(check))
    denials = sum(word in DENIALS for word in words) + check.says_when_to_fail
    if check.place.file.endswith(".rs"):
        denials -= len(_MACRO.findall(check.text))
    telling = (word for word in words if word not in DENIALS and not _FILLER.fullmatch(word))
    # `startsWith` is denied by `doesNotStartWith`.
    stems = ("in" if _MEANS_IN.fullmatch(word) else word.removesuffix("s") for word in telling)
    return Claim(frozenset(stems), denials % 2 == 1)


def _words(check: Check) -> Iterator[str]:
    for token in check.written:
        if token in _TRUTHS and token not in check.subject + check.expected:  # `toBe(false)`
            yield _TRUTHS[token]
        elif token.isidentifier():
            yield from words_of(token)
        else:
            yield from _WITH_A_DENIAL.get(token, (token,))
