"""What an assertion claims, in terms that hold for every language and library."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from evidence_ladder.syntax.nodes import ABSENT, Node


class Relation(Enum):
    EQUAL = auto()
    NEAR = auto()  # equal within a tolerance
    UNEQUAL = auto()
    ORDER = auto()
    CONTAINS = auto()  # also a match, a prefix or a subset
    TRUE = auto()  # also "is not null"
    FALSE = auto()  # also "is null" and "is no error"
    RAISES = auto()  # the code refuses, with an exception or an error value
    FAILS = auto()  # the test fails if it gets here
    COUNT = auto()  # so many assertions must run
    OTHER = auto()


class Assertion(NamedTuple):
    node: Node
    relation: Relation
    subject: Node = ABSENT  # absent where it may check more than its arguments
    expected: tuple[Node, ...] = ()
    live: bool = True  # False if it is unreachable, always true, or caught and dropped
    catchable: bool = True  # False if the usual catch-all does not stop its failure
    says_when_to_fail: bool = False  # as the condition of `if got != 3 { t.Fatal() }` does


class Catch(NamedTuple):
    """A construct that handles errors, such as `try`."""

    guarded: Sequence[Node]  # the statements whose errors it handles
    stops_failures: bool  # whether it also catches a failed assertion
    handler: Node = ABSENT  # the clause that then runs
    otherwise: Node = ABSENT  # the clause that runs if there was no error


_OPERATORS = {
    **dict.fromkeys(("==", "===", "is"), Relation.EQUAL),
    **dict.fromkeys(("!=", "!==", "is not"), Relation.UNEQUAL),
    **dict.fromkeys(("<", "<=", ">", ">="), Relation.ORDER),
    **dict.fromkeys(("in", "=~"), Relation.CONTAINS),
}
_OPPOSITES = {
    Relation.EQUAL: Relation.UNEQUAL,
    Relation.UNEQUAL: Relation.EQUAL,
    Relation.ORDER: Relation.ORDER,
    Relation.TRUE: Relation.FALSE,
    Relation.FALSE: Relation.TRUE,
}
# By what is left of a matcher's name without words such as "assert", "to" and "be".
_MATCHERS = {
    Relation.TRUE: "|ok|true|truthy|defined|present|exists?",
    Relation.FALSE: "false|falsy|falsey|null|none|nil|undefined|empty|zero|noerror",
    Relation.EQUAL: "eq|eql|same|(?:contains)?exactly|(?:deep|strict|deepstrict|array|iterable"
    "|list|dict|set|tuple|count|sequence|multiline|frame|series)?equals?(?:to|values)?",
    Relation.UNEQUAL: "ne",
    Relation.NEAR: r"almostequals?|close(?:to)?|allclose|in(?:delta|epsilon)|approx\w*|within",
    Relation.ORDER: r"(?:greater|less)\w*|above|below|least|most|[gl]te?|positive|negative",
    Relation.CONTAINS: r"in|contains?(?:equal|string)?|includes?|match(?:es|object)?|regexp?"
    r"|subset|(?:start|end)s?with",
}
_FILLERS = frozenset({"assert", "must", "should", "to", "be", "is", "debug", "prop"})
_NEGATIONS = frozenset({"not", "refute", "wont"})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_AMBIGUOUS = re.compile(r"(?i)exist|present|defined|empty|contain|include|match|with|ok$")
_ONE_OPERAND = (Relation.TRUE, Relation.FALSE)


def words_of(name: str) -> list[str]:
    """Return the words of a name in any case style, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def negated(relation: Relation) -> Relation:
    return _OPPOSITES.get(relation, Relation.OTHER)


def relation_of_operator(operator: str) -> Relation | None:
    return _OPERATORS.get(operator)


@lru_cache(maxsize=1024)
def relation_of_matcher(name: str) -> Relation:
    """By the names that assertion libraries share: `assertNotEqual`, `toBeTruthy`, `must_equal`."""
    words = words_of(name)
    rest = "".join(word for word in words if word not in _FILLERS | _NEGATIONS)
    if not rest and not {"be", "is"}.isdisjoint(words):  # `toBe`, `assertIs`
        relation = Relation.EQUAL
    else:
        fitting = (
            candidate for candidate, pattern in _MATCHERS.items() if re.fullmatch(pattern, rest)
        )
        relation = next(fitting, Relation.OTHER)
    return relation if _NEGATIONS.isdisjoint(words) else negated(relation)


def by_matcher(
    node: Node, name: str, arguments: Sequence[Node], *, expected_first: bool = False
) -> Assertion:
    """Return an assertion such as `assertEqual(a, b)`. One of an unknown name has no subject."""
    relation = relation_of_matcher(name)
    count = 1 if relation in _ONE_OPERAND else 2
    # A project's own `assertExists("a.txt")` checks more than its arguments.
    may_be_own = _AMBIGUOUS.search(name) and all(
        argument.text[0] in "\"'" for argument in arguments
    )
    if relation is Relation.OTHER or len(arguments) < count or may_be_own:
        return Assertion(node, Relation.OTHER, expected=tuple(arguments))
    operands = list(arguments[:count])
    subject = operands.pop(-1 if expected_first and relation is not Relation.ORDER else 0)
    tolerance = arguments[count:] if relation is Relation.NEAR else ()
    return Assertion(node, relation, subject, (*operands, *tolerance))
