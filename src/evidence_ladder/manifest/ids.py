"""How ids and severities are spelled."""

import re

from evidence_ladder.model.laws import Severity

ID = r"[^\W\d_][^\W_]*(?:-[^\W_]+(?:[._][^\W_]+)*)+"

_ID = re.compile(ID)
_SEPARATORS = str.maketrans("", "", "-_.")
_SEVERITIES = {
    spelling: severity
    for severity in Severity
    for spelling in (severity.value, severity.lower(), severity[1])
}

_SEVERITY_WORDS = {"critical": 0, "functional": 1, "high": 1, "quality": 2, "medium": 2, "low": 3}


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def prefix(id: str) -> str:
    return id.partition("-")[0]


def is_term(id: str) -> bool:
    return prefix(id).upper() == "TERM"


def identity(id: str) -> str:
    """What is left of an id in a test's name. Two laws never share it.

    A separator between digits stays: `TestLaw1_12` and `TestLaw11_2` can be told apart.
    """
    return re.sub(r"(?<=\d)[-_.](?=\d)", " ", id).translate(_SEPARATORS).casefold()


def parse_severity(text: str) -> Severity | None:
    return _SEVERITIES.get(text)


def severity_remedy(text: str) -> str:
    """The next action for text that is no severity."""
    slip = re.fullmatch(r"\D{0,9}([0-3])", text.replace("O", "0"))
    number = slip[1] if slip else _SEVERITY_WORDS.get(text.lower())
    guess = "" if number is None else f"Did you mean `S{number}`? "
    return f"{guess}Use one of S0 (critical), S1 (functional), S2 (quality) and S3."
