"""A fault as a person reads it: the lines before and after."""

from collections.abc import Iterator, Sequence

from evidence_ladder.model.words import shorten
from evidence_ladder.prove.faults.edits import Splice

_MOST_LINES, _WIDTH, _LEAD = 5, 120, 40


def diff_of(plain: bytes, splices: Sequence[Splice]) -> str:
    start = plain.rfind(b"\n", 0, splices[0].start) + 1
    old = new = plain[start : plain.index(b"\n", splices[-1].end)]
    for splice in reversed(splices):
        new = new[: splice.start - start] + splice.text.encode() + new[splice.end - start :]
    before, after = old.decode(), new.decode()
    indent = before[: len(before) - len(before.lstrip())]
    same = len(plain[start : splices[0].start].decode())
    if same - len(indent) > _WIDTH - _LEAD and len(before.partition("\n")[0]) > _WIDTH:
        before, after = ("…" + text[same - _LEAD :] for text in (before, after))
    return "\n".join([*_marked("-", before, indent), *_marked("+", after, indent)])


def _marked(mark: str, text: str, indent: str) -> Iterator[str]:
    lines = [line.removeprefix(indent) for line in text.split("\n")]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 2 : -1] = ["…"]
    return (f"{mark} {shorten(line, _WIDTH)}".rstrip() for line in lines)
