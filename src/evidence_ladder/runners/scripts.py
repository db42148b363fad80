"""The commands of a shell script, with where each word stands. Nothing is run or expanded."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_PART_OF_A_WORD = (
    r"\$\{\{.*?\}\}"  # an expression of a workflow
    r"|\{\{.*?\}\}"  # of a justfile
    r"|\$\((?:[^()]|\([^()]*\))*\)"
    r"|'[^']*'|`[^`]*`"
    r'|"(?:\$\{\{.*?\}\}|\\.|[^"\\])*+"'
    r"|\\[^\n]|[^\s;&|()<>\\]"
)
_TOKEN = re.compile(
    r"(?P<ignored>\\\n|#[^\n]*|<<-?\s*['\"]?(?P<mark>\w+).*?\n\s*(?P=mark)\b"
    r"|(?:\d|&)?[<>]+&?[ \t]*[^\s;&|]+)"  # also a here-document and a redirection
    r"|(?P<end>[\n;&|()]+)"
    rf"|(?P<word>(?:{_PART_OF_A_WORD})+)",
    re.DOTALL,
)
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")


class Word(NamedTuple):
    text: str  # as written, with its quotes
    start: int
    end: int

    @property
    def value(self) -> str:
        return _QUOTED.sub(r"\1\2", self.text)


def commands_in(script: str) -> list[list[Word]]:
    """Split a script into its simple commands: `a -x && b > log` has `a -x` and `b`."""
    commands: list[list[Word]] = [[]]
    for token in _TOKEN.finditer(script):
        if token["word"]:
            commands[-1].append(Word(token[0], token.start(), token.end()))
        elif token["end"]:
            commands.append([])
    return [command for command in commands if command]


def flag_value(words: Sequence[str], *flags: str) -> str | None:
    """Return the value of the first of these flags, written as `--flag=a` or as `--flag a`."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if flag in flags:
            return value if equals else following
    return None
