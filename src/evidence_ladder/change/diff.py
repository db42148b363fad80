"""What a change edits, told from syntax: layout and definitions that only moved are no edit."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from evidence_ladder.change.extractions import extractions, is_a_stand_in
from evidence_ladder.change.line_edits import line_edits, raw_line_edits
from evidence_ladder.change.sequences import renames
from evidence_ladder.change.statements import Spot, StatementDiff, spots
from evidence_ladder.change.syntax_edits import SyntaxEdits
from evidence_ladder.change.test_paths import may_hold_tests
from evidence_ladder.change.unchanged import unchanged_parts
from evidence_ladder.change.versions import Source, SourcePair
from evidence_ladder.languages import Unparsable, language_of
from evidence_ladder.languages.kinds import Kind, ending, kind_of
from evidence_ladder.languages.source import SourceFile, source_file
from evidence_ladder.model.change import (
    ChangedFunction,
    EditedStatement,
    FileChange,
    Move,
    Origin,
    Transfer,
)
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.same_code import surely_same_code
from evidence_ladder.testcode import read_tests

MANY_FILES = 50  # so many that no tree would last until its next use
_FEWEST_LINES = 3  # that are known again in another file which is not parsed
_WORD = re.compile(rb"[\w$]+")


class Versions(NamedTuple):
    """A file in the base and in the change. A path is None where the file is not there."""

    old_path: str | None
    old: bytes
    path: str | None
    new: bytes


class Diff:
    """Says what became of each file and each definition. It parses each version once.

    For the files in `traced`, `origins` also says where each line came from. Those in
    `unparsed` are compared by their raw lines.
    """

    def __init__(
        self,
        changed: Iterable[Versions],
        traced: Container[str] = (),
        unparsed: Container[Versions] = (),
    ) -> None:
        self.files: dict[str, FileChange] = {}
        self.removed: dict[str, frozenset[int]] = {}  # by old path, lines edited or taken away
        self.functions: list[ChangedFunction] = []
        self.gained_statements: dict[str, tuple[EditedStatement, ...]] = {}
        self.lost_statements: dict[str, tuple[EditedStatement, ...]] = {}
        self.moves: list[Move] = []
        self.transfers: list[Transfer] = []
        self.origins: dict[str, dict[int, Origin]] = {}
        self.files_of_tests: list[SourceFile] = []  # what was read of one lasts while it is kept
        changed = list(changed)
        self._traced, self._keeps_trees = traced, len(changed) <= MANY_FILES
        self._parsed: list[SourcePair] = []
        self._unparsed: list[Versions] = []
        for versions in changed:
            if versions in unparsed:
                self._add_lines(versions, *raw_line_edits(*versions))
            else:
                self._read(versions)
        self._compare_statements()
        self.transfers += self._moved_lines()

    def _read(self, versions: Versions) -> None:
        old_path, old_data, path, data = versions
        if old_path and path and old_data == data and ending(old_path) == ending(path):
            self.files[path] = FileChange(path, old_path, same_code=True)
            return
        old_file = source_file(old_path, old_data) if old_path else None
        new_file = source_file(path, data) if path else None
        try:
            self._read_statements(old_file, new_file)
        except Unparsable as error:
            self._compare_lines(versions, str(error))
        if not self._keeps_trees:
            is_same = path in self.files and self.files[path].same_code
            for file in filter(None, (old_file, new_file)):
                if may_hold_tests(file.path) and not is_same:
                    self._read_ahead(file)
                elif file is old_file:  # the laws' code is followed through the new one's
                    file.drop_symbols()
                file.drop_tree()

    def _read_ahead(self, file: SourceFile) -> None:
        """Take from a tree what the comparison of tests will ask of each changed file."""
        read_tests(file.path, file.data)
        _ = file.symbols, file.imports
        self.files_of_tests.append(file)

    def _read_statements(self, old_file: SourceFile | None, new_file: SourceFile | None) -> None:
        if old_file and new_file and self._is_reformatted(old_file, new_file):
            self.files[new_file.path] = FileChange(new_file.path, old_file.path, same_code=True)
            return
        old, new = _sources(old_file, new_file)
        if old and new and new.has_code_of(old):
            self.files[new.path] = FileChange(new.path, old.path, same_code=True)
            if new.path in self._traced:
                self.origins[new.path] = _origins(zip(spots(new), spots(old), strict=True))
            return
        known: dict[tuple[str, ...], tuple[str, ...]] = {}
        for source in filter(None, (old, new)):
            source.describe(known)
        self._parsed.append((old, new))

    def _is_reformatted(self, old: SourceFile, new: SourceFile) -> bool:
        """Return True if that is plain to see, and nobody asks where each line came from."""
        if new.path in self._traced or old.language is not new.language:
            return False
        with _in_the_base():
            old_tree = old.tree
        return surely_same_code(new.grammar, old_tree, new.tree)

    def _compare_statements(self) -> None:
        diff = StatementDiff(self._parsed)
        edits = SyntaxEdits(diff)
        for old, new in self._parsed:
            if old:
                lines = frozenset(spot.line for spot in diff.lost[old])
                self.removed[old.path] = lines - old.test_lines
            if new:
                self.files[new.path] = edits.file_change(old, new)
            if new and new.path in self._traced:
                known = [spot for spot in spots(new) if spot in diff.was]
                self.origins[new.path] = _origins((spot, diff.was[spot]) for spot in known)
        self.functions += edits.functions()
        for new, gained in diff.gained.items():
            if may_hold_tests(new.path):
                self.gained_statements[new.path] = edits.statements(gained)
        for old, lost in diff.lost.items():
            if may_hold_tests(old.path):
                self.lost_statements[old.path] = edits.statements(lost)
        for before, now in diff.moved():
            self.moves.append(Move(before.source.path, before.name, now.source.path, now.name))
        self.transfers += _moved_routines(diff)
        self.transfers += extractions(diff)
        self._parsed = []

    def _compare_lines(self, versions: Versions, reason: str) -> None:
        change, function = line_edits(*versions)
        self._unparsed.append(versions)
        language = language_of(change.path)
        is_unexpected = language is not None and language.is_parsed
        self._add_lines(
            versions, change._replace(unread=reason if is_unexpected else None), function
        )

    def _add_lines(self, versions: Versions, change: FileChange, function: ChangedFunction) -> None:
        if not change.same_code:
            self.functions.append(function)
        if versions.old_path:
            self.removed[versions.old_path] = function.removed
        if versions.path:
            self.files[versions.path] = change

    def _moved_lines(self) -> Iterator[Transfer]:
        """Find the new files, among those not parsed, that are mostly what another has lost."""
        lost, new = {}, {}
        for old_path, old_data, path, data in self._unparsed:
            if path and not old_path:
                new[path] = data
            elif old_path and len(self.removed[old_path]) >= _FEWEST_LINES:
                lines = enumerate(old_data.splitlines(), 1)
                lost[old_path] = b"\n".join(
                    line for n, line in lines if n in self.removed[old_path]
                )
        for path, old_path in renames(lost, new).items():
            added = frozenset(self.files[path].lines)
            yield Transfer(old_path, self.removed[old_path], path, added, None)


def _sources(old_file: SourceFile | None, new_file: SourceFile | None) -> SourcePair:
    """Split both versions into statements, but for what they share. Raises Unparsable."""
    old_parts: list[Node] = []
    new_parts: list[Node] = []
    if old_file and new_file:
        with _in_the_base():
            old_root = old_file.tree.root
        if old_file.grammar is new_file.grammar:
            same = unchanged_parts(new_file.grammar, old_root, new_file.tree.root)
            old_parts, new_parts = [old for old, _ in same], [new for _, new in same]
    with _in_the_base():
        old = Source(old_file, old_parts) if old_file else None
    return old, Source(new_file, new_parts) if new_file else None


@contextmanager
def _in_the_base() -> Iterator[None]:
    try:
        yield
    except Unparsable as error:
        raise Unparsable(f"in the base, {error}") from None


def _moved_routines(diff: StatementDiff) -> Iterator[Transfer]:
    """Yield the functions and classes that have another name or file."""
    moved = [(old, new) for old, new in diff.moved() if new.is_routine]
    is_among_tests = any(kind_of(new.source.path) is Kind.TEST for _, new in moved)
    in_code = _words_in_code(list(diff.homes)) if is_among_tests else set()
    for old, new in moved:
        before, now = old.source.lines(old.heads), new.source.lines(new.indexes)
        is_of_a_fake = (new.owner or new.members) and is_a_stand_in(new, old.source, diff)
        if not (is_of_a_fake or before <= old.source.test_lines):
            path = new.source.path
            module = path.rpartition("/")[2].partition(".")[0]  # as in `from impl import *`
            is_used = kind_of(path) is not Kind.TEST or not in_code.isdisjoint(
                [new.own_name, module]
            )
            yield Transfer(old.source.path, before, path, now, new.name, is_used)


def _words_in_code(sources: Sequence[Source]) -> set[str]:
    found: set[bytes] = set()
    for source in sources:
        if kind_of(source.path) is not Kind.TEST:
            found.update(_WORD.findall("\n".join(source.file.code_lines).encode()))
    return {word.decode() for word in found}


def _origins(pairs: Iterable[tuple[Spot, Spot]]) -> dict[int, Origin]:
    found = {}
    for new, old in pairs:
        lines, old_lines = Source.unchanged_lines(*new), Source.unchanged_lines(*old)
        if lines and old_lines:
            for line, old_line in zip(lines, old_lines, strict=False):
                found[line] = Origin(old.source.path, frozenset([old_line]))
        else:
            origin = Origin(old.source.path, Source.token_lines(*old))
            found |= dict.fromkeys(Source.token_lines(*new), origin)
    return found
