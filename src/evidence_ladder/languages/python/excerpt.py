"""A module less the tests that do not matter, with the rest on the lines where it was.

Parsing is nearly all the cost of reading a module, and most tests name no law. The excerpt goes
to the same reader as a whole module does. A cut in the wrong place leaves a bracket or an indent
unmatched, so the excerpt does not parse and the whole is read.
"""

import re
from typing import NamedTuple

from evidence_ladder.languages.scanner import PYTHON_STRING
from evidence_ladder.model.source import Focus

_CODE = r"""[^\n"'#\\]*+"""
_LINE = rf"{_CODE}(?:\n|(?:(?:{PYTHON_STRING}|#[^\n]*+|\\.){_CODE})++\n?|.?)"
_DEEPER = r"(?P=indent)[ \t]"
_GAP = rf"(?:[ \t]*+\n|(?!{_DEEPER})[ \t]*+#[^\n]*+\n)*+"
_REST = rf"{_LINE}(?:(?:{_DEEPER}|{_GAP}(?:{_DEEPER}|[ \t]*+[)\]}}])){_LINE})*+"
# A function with its comments and decorators, or else any one line.
_PIECE = re.compile(
    rf"\n*+(?P<indent>[ \t]*+)(?:(?:#[^\n]*+\n|@{_REST}\n*+)(?P=indent)(?![ \t]))*+"
    rf"(?:(?:async[\s\\]++)?def[\s\\]++(?P<name>\w++){_REST}|{_LINE})",
    re.DOTALL,
)
_DEFINED = re.compile(r"(?:def|class)[\s\\]++(test\w*+)")
_STAND_IN = "def _():0"


class Excerpt(NamedTuple):
    text: str
    cuts: set[int]  # the line where each run of tests was taken out


def excerpt(text: str, focus: Focus) -> Excerpt | None:
    """None where nothing can safely be left out."""
    lowered = text.lower()
    # A form feed resets the indent, and any method may be what makes a class concrete.
    if len(lowered) != len(text) or "\f" in text or "abstractmethod" in text:
        return None
    mentions = [mention.start() for mention in focus.mention.finditer(lowered)]
    spare = _spare_tests(text, mentions, focus.names)
    if not spare:
        return None
    kept = _without(text, spare)
    # Of two definitions of one name the later runs, so both must be seen.
    names = set(_DEFINED.findall(kept.text))
    unrelated = [test for test in spare if test["name"] not in names]
    return kept if len(unrelated) == len(spare) else _without(text, unrelated)


def _spare_tests(text: str, mentions: list[int], names: frozenset[str]) -> list[re.Match[str]]:
    spare = []
    ahead = iter(mentions)
    mention = next(ahead, len(text))
    for piece in _PIECE.finditer(text):
        name = piece["name"]
        if mention < piece.end():
            if not (name and name.startswith("test")):  # it may speak for a class or the module
                return []
            while mention < piece.end():
                mention = next(ahead, len(text))
        elif name and name.startswith("test") and name not in names:
            spare.append(piece)
    return spare


def _without(text: str, tests: list[re.Match[str]]) -> Excerpt:
    """Each run of neighbours gives way to one stand-in, which ends a header as they did."""
    pieces: list[str] = []
    cuts, line, position = set(), 1, 0
    for start, end in _runs(tests):
        line += text.count("\n", position, start)
        cuts.add(line)
        breaks = text.count("\n", start, end)
        pieces += text[position:start], _STAND_IN, "\n" * breaks
        line, position = line + breaks, end
    return Excerpt("".join([*pieces, text[position:]]), cuts)


def _runs(tests: list[re.Match[str]]) -> list[tuple[int, int]]:
    starts, ends, indent = [], [0], None
    for test in tests:
        start, end = test.span()
        if start == ends[-1] and test["indent"] == indent:
            ends[-1] = end
        else:
            indent = test["indent"]
            starts.append(test.end("indent"))
            ends.append(end)
    return list(zip(starts, ends[1:], strict=True))
