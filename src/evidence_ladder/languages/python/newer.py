"""Respelling newer syntax for Python 3.11, so that the verdict does not hang on the interpreter.

Every statement keeps its lines and its indent.
"""

import re
from collections.abc import Iterator

from evidence_ladder.languages.python.tokens import token_spans

Edit = tuple[int, int, str]

_STATEMENT = r"(?m)(?:^[ \t]*+|(?<=[:;] ))"
_NAME = r"(?!(?:in|is|or|and|if|else)\b)\w++"  # `type` may be a variable: `type in [a, b]`
_TYPE_PARAMETERS = re.compile(rf"\b(?:def|class|type) ++{_NAME} *+(?=\[)")  # 3.12
_BRACKET = re.compile(r"[\[\]]")
# The group of each can go: `type X = int` is then an assignment, and `except A, B:` catches B.
_DISPENSABLE = (
    re.compile(rf"{_STATEMENT}(type ++)(?={_NAME} *+[=\[])"),  # 3.12
    re.compile(r"(?m)^[ \t]*+except\b\*? *+(?=[\w.]++ *+,)((?:[\w. ]++,)++)[\w. ]++:"),  # 3.14
    re.compile(rf"{_STATEMENT}(lazy ++)(?=(?:import|from) )"),  # 3.15
)
_CALL_IN_FIELD = re.compile(r"\{[^{}(]*+\(")


def respelled(text: str) -> str:
    spans = list(token_spans(text))
    code = _edited(text, [(start, end, "\0" * (end - start)) for start, end in spans])
    edits = list(_type_parameters(text, code))
    for pattern in _DISPENSABLE:
        edits += ((*found.span(1), "") for found in pattern.finditer(code))
    edits += (
        (start, end, _plain_f_string(text[start:end]))
        for start, end in spans
        if text[start].isalpha()
    )
    return _edited(text, sorted(edits))


def _type_parameters(text: str, code: str) -> Iterator[Edit]:
    end = 0
    while name := _TYPE_PARAMETERS.search(code, end):
        depth = 0
        for bracket in _BRACKET.finditer(code, name.end()):
            depth += 1 if bracket[0] == "[" else -1
            if not depth:
                end = bracket.end()
                break
        else:
            return
        yield name.end(), end, "\\\n" * text.count("\n", name.end(), end)


def _plain_f_string(string: str) -> str:
    """All that the readers ask of one is whether it holds a call, another field or none."""
    if string[-1] not in "\"'":  # left open, which no version allows
        return string
    fields = string.replace("{{", "")
    field = "{_()}" if _CALL_IN_FIELD.search(fields) else "{_}" if "{" in fields else ""
    return 'f"""' + field + "\n" * string.count("\n") + '"""'


def _edited(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        if start >= position:
            pieces += text[position:start], replacement
            position = end
    return "".join([*pieces, text[position:]])
