"""The small faults that `prove mutants` can put into a source file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evidence_ladder.model.kinds import SCRIPTS, Language, language_of
from evidence_ladder.prove.faults.edits import Edit, FaultKind, Splice
from evidence_ladder.prove.faults.ids import ids_of
from evidence_ladder.prove.faults.saved import Lines, Saved
from evidence_ladder.prove.faults.showing import diff_of
from evidence_ladder.sources import code_lines
from evidence_ladder.sources.text import Unparsable as Unparsed

__all__ = ["Fault", "FaultKind", "Unparsed", "faults_in"]


class Fault(NamedTuple):
    """Its methods take the content that it was found in."""

    id: str
    path: str
    line: int
    last_line: int
    kind: FaultKind
    description: str  # a clause: "`<` becomes `<=`"
    splices: tuple[Splice, ...]

    def applied(self, content: bytes) -> bytes:
        return Saved(self.path, content).spliced(self.splices)

    def diff(self, content: bytes) -> str:
        return diff_of(Saved(self.path, content).plain, self.splices)


def faults_in(path: str, content: bytes) -> list[Fault] | None:
    """In the order of the file; None for a language that we cannot mutate. Raises Unparsed."""
    language = language_of(path)
    if language is Language.PYTHON:
        from evidence_ladder.prove.faults.python import edits_in
    elif language in SCRIPTS:
        from evidence_ladder.prove.faults.javascript import edits_in
    else:
        return None
    plain = Saved(path, content).plain
    try:
        edits = sorted(edits_in(path, plain.decode()), key=lambda edit: edit.splices)
    except RecursionError:
        raise Unparsed("it is nested too deeply") from None
    edits, lines = list(_distinct(edits, plain)), Lines(plain)
    faults = []
    for id, edit in zip(ids_of(path, edits, lines, code_lines(path, content)), edits, strict=True):
        first, last = lines.spanned(edit.splices[0].start, edit.splices[-1].end)
        splices = tuple(splice.set_apart(plain) for splice in edit.splices)
        faults.append(Fault(id, path, first, last, edit.kind, edit.description, splices))
    return faults


def _distinct(edits: Iterable[Edit], plain: bytes) -> Iterator[Edit]:
    seen = set()
    for edit in edits:
        essence = tuple(splice.trimmed(plain) for splice in edit.splices)
        if essence not in seen:
            seen.add(essence)
            yield edit
