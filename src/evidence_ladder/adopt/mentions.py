"""The law ids that a project's tests and code already use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from evidence_ladder.adopt.own_files import OwnFiles
from evidence_ladder.manifest.ids import identity
from evidence_ladder.model.ids import IdIndex
from evidence_ladder.model.kinds import Kind, is_source, kind_of
from evidence_ladder.model.laws import Severity
from evidence_ladder.model.rules import Place

_LITERAL = re.compile(
    r"(?<![A-Za-z0-9-])((?:LAW|TERM)(?:-(?:[A-Za-z0-9]+(?:\.\d+)*|[^\W\x00-\x7f]++))++)"
    r"(?!-?[{<$%])(?:[\s:(\[]{1,3}(?:[Ss]everity:? *)?(S[0-3])\b)?"
)
_TEST_NAME = re.compile(r"\b(?:test_law_|[Tt]est_?(?:Law|LAW)_?(?=[A-Z0-9_]))([A-Za-z0-9_]+)")
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_SIGNAL = re.compile(r"""["']law[._]([\w.]{1,200}?)[._]violat[a-z]*(?:[._]total)?["']""")


class Mention(NamedTuple):
    id: str
    place: Place  # the first
    severity: Severity | None = None  # as in `LAW-a (S0)`
    files: tuple[str, ...] = ()  # the code that names it
    telemetry: str | None = None
    is_spelled_out: bool = True  # False where the id is cut from the names of tests


def mentions_in(files: OwnFiles, known: Sequence[str]) -> list[Mention]:
    found: dict[str, Mention] = {}
    names: dict[str, Place] = {}
    signals: dict[str, str] = {}
    for path in filter(is_source, files.paths):
        text, kind = files.text(path), kind_of(path)
        for literal, place in _matches(_LITERAL, text, path):
            mention = found.get(identity(literal[1])) or Mention(literal[1], place)
            severity = mention.severity or (Severity(literal[2]) if literal[2] else None)
            is_new_code = kind is Kind.CODE and path not in mention.files[-1:]
            code = (*mention.files, path) if is_new_code else mention.files
            found[identity(mention.id)] = mention._replace(severity=severity, files=code)
        if kind is Kind.TEST:
            for name, place in _matches(_TEST_NAME, text, path):
                names.setdefault(name[0], place)
        elif kind is Kind.CODE:
            signals |= {identity(f"law-{one[1]}"): one[0][1:-1] for one in _SIGNAL.finditer(text)}
    index = IdIndex([*known, *(mention.id for mention in found.values())])
    unlinked = ((name, place) for name, place in names.items() if not index.in_name(name).known)
    for mention in _cut_from_names(unlinked):
        found.setdefault(identity(mention.id), mention)
    taken = set(map(identity, known))
    return [
        mention._replace(telemetry=signals.get(key))
        for key, mention in sorted(found.items())
        if key not in taken
    ]


def _matches(
    pattern: re.Pattern[str], text: str, path: str
) -> Iterator[tuple[re.Match[str], Place]]:
    line, counted = 1, 0
    for match in pattern.finditer(text):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        yield match, Place(path, line)


def _cut_from_names(names: Iterable[tuple[str, Place]]) -> Iterator[Mention]:
    """Nothing marks where the id ends in a name, so it is what names that start alike share."""
    alike: dict[tuple[str, ...], tuple[Place, list[list[str]]]] = {}
    for name, place in names:
        words = [word.lower() for word in _WORD.findall(_TEST_NAME.sub(r"\1", name))]
        if len(words) > 1 and words[-1] == "violation":
            words.pop()
        if words:
            words = words[:1] if words[0].isdigit() else words
            alike.setdefault(tuple(words[:2]), (place, []))[1].append(words)
    for place, spellings in alike.values():
        columns = takewhile(lambda words: len(set(words)) == 1, zip(*spellings, strict=False))
        shared = (words[0] for words in columns)
        yield Mention("-".join(["LAW", *shared]), place, is_spelled_out=False)
