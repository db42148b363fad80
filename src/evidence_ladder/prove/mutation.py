"""The mutants of a source file: their text, their ids, and how they are shown."""

import hashlib
import re
from base64 import b32encode
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.languages import Unparsable, code_lines, language_of
from evidence_ladder.model.text import encoding_of, exact_encoding
from evidence_ladder.model.words import shorten
from evidence_ladder.syntax.mutation import Edit, MutantKind, Splice, spliced
from evidence_ladder.syntax.mutator import edits_in

_UNDECODED = re.compile("[\ud800-\udfff]")
_MOST_LINES, _WIDTH, _LEAD = 5, 120, 40


class SavedFile:
    """A source as it was saved, beside `plain`, its text as UTF-8 with plain newlines."""

    def __init__(self, path: str, content: bytes) -> None:
        self._content, self._codec = content, _codec(path, content)
        self._errors = "surrogatepass" if self._codec[-3:] in ("-le", "-be") else "surrogateescape"
        try:
            self._text = content.decode(self._codec, self._errors)
        except (UnicodeError, LookupError):
            raise Unparsable(f"it is not {self._codec.upper()} text") from None
        text = re.sub("\r\n?", "\n", _UNDECODED.sub("\ufffd", self._text.removeprefix("\ufeff")))
        self.plain = (text if text.endswith("\n") else text + "\n").encode()

    def spliced(self, splices: Sequence[Splice]) -> bytes:
        """The file with these splices. Every byte outside them stays as it is."""
        content = self._content
        for start, end, text in reversed(splices):
            new = text.encode(self._codec)
            content = content[: self._offset(start)] + new + content[self._offset(end) :]
        return content

    def _offset(self, plain_offset: int) -> int:
        index = len(self.plain[:plain_offset].decode()) + self._text.startswith("\ufeff")
        for pair in re.finditer("\r\n", self._text):
            if pair.start() >= index:
                break
            index += 1
        return len(self._text[:index].encode(self._codec, self._errors))


def _codec(path: str, content: bytes) -> str:
    """The file's codec, as one that reads a byte order mark as a character and writes none."""
    if encoding_of(content) == "utf-8" and (language := language_of(path)):
        return language.encoding(content)  # which the source may declare
    return exact_encoding(content)


class LineStarts:
    """Where each line starts. Lines count from 1."""

    def __init__(self, plain: bytes) -> None:
        starts = list(re.finditer(rb"(?m)^[ \t]*", plain))
        self._starts = [start.start() for start in starts]
        self._indented = [start.end() for start in starts]

    def spanned(self, start: int, end: int) -> tuple[int, int]:
        return bisect_right(self._starts, start), bisect_right(self._starts, max(start, end - 1))

    def place(self, offset: int) -> tuple[int, int]:
        """Its line, and how far it is past that line's indent."""
        line = bisect_right(self._starts, offset)
        return line, offset - self._indented[line - 1]


class Mutant(NamedTuple):
    """One small bug. Its methods take the content that it was found in."""

    id: str
    path: str
    line: int
    last_line: int
    kind: MutantKind
    description: str  # a clause: "`<` becomes `<=`"
    splices: tuple[Splice, ...]

    @property
    def lines(self) -> range:
        return range(self.line, self.last_line + 1)

    def applied(self, content: bytes) -> bytes:
        return SavedFile(self.path, content).spliced(self.splices)

    def diff(self, content: bytes) -> str:
        return diff_of(SavedFile(self.path, content).plain, self.splices)


def mutants_in(path: str, content: bytes, *, of_limits: bool = False) -> list[Mutant] | None:
    """A file's mutants in order, or None in a language that has none. Raises Unparsable."""
    language = language_of(path)
    if language is None or not language.has_mutants:
        return None
    if language.is_declarations(path):
        return []
    plain = SavedFile(path, content).plain
    try:
        tree = language.grammar.parse(path, plain.decode())
        if line := tree.spoiled_line(tree.root):  # its mutants would be missing from the proof
            raise Unparsable(f"line {line}: syntax that cannot be parsed")
        found = edits_in(tree.root, language.dialect, of_limits=of_limits)
        edits = sorted(found, key=lambda edit: edit.splices)
    except RecursionError:
        raise Unparsable("it is nested too deeply") from None
    edits, lines = list(_distinct(edits, plain)), LineStarts(plain)
    mutants = []
    for id, edit in zip(ids_of(path, edits, lines, code_lines(path, content)), edits, strict=True):
        first, last = lines.spanned(edit.splices[0].start, edit.splices[-1].end)
        splices = tuple(splice.set_apart(plain) for splice in edit.splices)
        mutants.append(Mutant(id, path, first, last, edit.kind, edit.description, splices))
    return mutants


def without_overlap(mutants: Iterable[Mutant]) -> list[list[Mutant]]:
    """Sort mutants into few groups, each of which can be applied together."""
    groups: list[list[Mutant]] = []
    for mutant in sorted(mutants, key=lambda mutant: (mutant.path, mutant.splices)):
        for group in groups:
            if (group[-1].path, group[-1].splices[-1].end) < (mutant.path, mutant.splices[0].start):
                group.append(mutant)
                break
        else:
            groups.append([mutant])
    return groups


def applied_together(mutants: Iterable[Mutant], read: Callable[[str], bytes]) -> dict[str, bytes]:
    """Each file with all of its mutants in it."""
    splices: dict[str, list[Splice]] = {}
    for mutant in mutants:
        splices.setdefault(mutant.path, []).extend(mutant.splices)
    return {path: SavedFile(path, read(path)).spliced(sorted(own)) for path, own in splices.items()}


def _distinct(edits: Iterable[Edit], plain: bytes) -> Iterator[Edit]:
    seen = set()
    for edit in edits:
        essence = tuple(splice.trimmed(plain) for splice in edit.splices)
        if essence not in seen:
            seen.add(essence)
            yield edit


def ids_of(path: str, edits: Sequence[Edit], lines: LineStarts, code: Sequence[str]) -> list[str]:
    """Each edit's id, without any line's number or indent. `code` is the lines less comments."""
    digests = [_digest(line.strip()) if line.strip() else "" for line in code]
    keys, twins = [], dict[str, list[tuple[int, int]]]()
    for index, edit in enumerate(edits):
        first, last = lines.spanned(*edit.context)
        line, column = lines.place(edit.splices[0].start)
        before, rest = "".join(digests[first - 1 : line - 1]), "".join(digests[line - 1 : last])
        new = "".join(splice.text for splice in edit.splices)
        keys.append(_digest(path, edit.scope, edit.kind, before, rest, column, new))
        twins.setdefault(keys[-1], []).append((index, first))
    for key, group in twins.items():
        if len(group) > 1:
            # Equal lines in one function. When one comes, goes or moves, none may inherit an id.
            for rank, (index, first) in enumerate(group):
                above = next((digests[at] for at in range(first - 2, -1, -1) if digests[at]), "")
                keys[index] = _digest(key, above, rank, len(group))
    return [f"{edit.kind}-{key[:8]}" for edit, key in zip(edits, keys, strict=True)]


def _digest(*parts: object) -> str:
    data = "\0".join(map(str, parts)).encode(errors="backslashreplace")
    return b32encode(hashlib.sha256(data).digest()[:10]).decode().lower()


def diff_of(plain: bytes, splices: Sequence[Splice]) -> str:
    start = plain.rfind(b"\n", 0, splices[0].start) + 1
    end = plain.index(b"\n", splices[-1].end)
    before, after = plain[start:end].decode(), spliced(plain, splices, start, end).decode()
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
