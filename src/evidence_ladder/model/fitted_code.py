"""Code that a change has fitted to its tests."""

from enum import Enum, auto
from typing import NamedTuple

from evidence_ladder.model.place import Place


class Trick(Enum):
    ANSWERS_A_TEST = auto()  # it returns a test's expected value for that test's input
    DETECTS_THE_RUNNER = auto()
    EQUALS_EVERYTHING = auto()


class Fitting(NamedTuple):
    trick: Trick
    place: Place
    line: str  # the code at that place
    given: str = ""  # these three are of ANSWERS_A_TEST
    answer: str = ""
    test: Place | None = None
