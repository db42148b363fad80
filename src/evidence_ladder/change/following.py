"""Laws follow their code: where a change has taken what each law's `files` named."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from evidence_ladder.change.base_tree import BaseTree
from evidence_ladder.change.exclusions import laws_hit
from evidence_ladder.change.guarded import Uses, changes_by_law
from evidence_ladder.change.omitted import Omissions
from evidence_ladder.languages.imports import Defined
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.law_code.finder import CodeFinder
from evidence_ladder.model.change import Change, ChangedFunction, Escape, FileChange, Transfer
from evidence_ladder.model.coverage import Coverage
from evidence_ladder.model.law_code import Followed, LawCode
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.laws import GRAVE, FilePattern, Law, Manifest
from evidence_ladder.model.place import Place
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.snapshot import Snapshot


def follow_laws(
    change: Change, manifest: Manifest, tree: Tree, coverage: Coverage | None
) -> tuple[dict[str, LawCode], Change]:
    """Find each law's code at its new place, and add to the change what it does to that code."""
    head = Snapshot(tree)
    follower = Follower(change, head, coverage)
    code = {law.id: follower.find(law.files) for law in manifest.laws}
    base_code, kept_code, code_before = {}, {}, {}
    escapes: list[Escape] = []
    earlier = earlier_laws(change.base_manifest, manifest)
    for law in manifest.laws:
        old = earlier.get(law.id)
        if old is None:
            continue
        before = code_before[law.id] = follower.before(old.files)
        entries = follower.new_places(old, before)
        escapes += follower.escapes(law, old, entries, code[law.id], before)
        has_other_files = list(map(str, old.files)) != list(map(str, law.files))
        if entries or code[law.id].followed or has_other_files:
            patterns = [*old.files, *follower.moved_exclusions(old.files).values()]
            base_code[law.id] = follower.find([*patterns, *entries])
            kept_code[law.id] = follower.now.find(patterns)
    functions, guarded_code = changes_by_law(change, manifest, head, code, code_before)
    return code, change._replace(
        files=_with_what_runs(change, tree, coverage, follower.now),
        base_code=base_code,
        kept_code=kept_code,
        functions=functions,
        guarded_code=guarded_code,
        undertested=frozenset(law for law in functions if _misses_a_line(functions[law], coverage)),
        escapes=tuple(escapes),
        config_exclusions=tuple(laws_hit(change.new_exclusion_patterns, code, tree)),
    )


def _misses_a_line(functions: Iterable[ChangedFunction], coverage: Coverage | None) -> bool:
    for function in functions:
        record = coverage.files.get(function.path) if coverage else None
        if record and any(line in function.lines for line in record.missed_lines):
            return True
    return False


def _with_what_runs(
    change: Change, tree: Tree, coverage: Coverage | None, finder: CodeFinder
) -> dict[str, FileChange]:
    """Correct which changed files have code to cover, by the reports and the coverage settings."""
    files, omitted = dict(change.files), Omissions(BaseTree(change, tree))
    for path, file in change.files.items():
        if not file.lines or kind_of(path) is Kind.TEST:
            continue
        if not file.executable:
            files[path] = file._replace(executable=finder.is_executable(path))
        elif coverage and path not in coverage.files and omitted.include(path):
            files[path] = file._replace(executable=False)
    return files


class Follower:
    """Looks entries of `files` up in the base, and finds their code again in the change."""

    def __init__(self, change: Change, head: Snapshot, coverage: Coverage | None = None) -> None:
        self.now, self._base = CodeFinder(head.tree, coverage), CodeFinder(change.base_tree, None)
        self._head = head
        self._change, self._renamed = change, change.renamed
        edited = (file.old_path for file in change.files.values() if not file.same_code)
        self._unlinked = self._base.real_paths.unlinked_in(self.now.real_paths)
        touched = [*edited, *self._renamed, *change.deleted, *self._unlinked]
        self._touched = frozenset(filter(None, touched))
        self._has_unread_files = any(file.unread and file.lines for file in change.files.values())
        self._moves = {(move.old_path, move.old_name): move for move in change.moves}
        self._transfers: dict[str, list[Transfer]] = {}
        for transfer in change.transfers:
            self._transfers.setdefault(transfer.old_path, []).append(transfer)

    def find(self, patterns: Sequence[FilePattern]) -> LawCode:
        """Find what the entries name, or named before the change renamed, moved or deleted it."""
        found = self.now.find(patterns)
        followed = [
            Followed(stale.pattern, tuple(entry for entry in now if not self._holds(found, entry)))
            for stale in found.stale
            if (now := self._successors(stale.pattern, patterns)) is not None
        ]
        if not followed:
            return found
        gone = {move.pattern for move in followed}
        entries = [pattern for pattern in patterns if pattern not in gone]
        entries += [entry for move in followed for entry in move.now]
        entries += self.moved_exclusions(patterns).values()
        return self.now.find(entries)._replace(followed=tuple(followed))

    def before(self, patterns: Sequence[FilePattern]) -> LawCode:
        """Return what the entries named in the base, in the files that the change touches."""
        return LawCode(self._base.lines_of(patterns, among=self._touched))

    def moved_exclusions(self, patterns: Iterable[FilePattern]) -> dict[FilePattern, FilePattern]:
        """For each entry with `!` whose file, symbol or folder has moved: the entry for it now."""
        exclusions = (
            pattern for pattern in patterns if pattern.excludes and (self._renamed or self._moves)
        )
        gone = (pattern for pattern in exclusions if not self.now.named_by(pattern))
        return {pattern: now for pattern in gone if (now := self._moved_exclusion(pattern))}

    def new_places(self, law: Law, before: LawCode) -> list[FilePattern]:
        """Make entries for the law's code that has moved out of the reach of its `files`."""
        has_moves = self._renamed or self._moves or self._transfers or self._unlinked
        if not before.files or not has_moves:
            return []
        found = self._lines(law.files)
        entries = [entry for path in before.files for entry in self._moved_from(path, law.files)]
        unlinked = self._unlinked.intersection(before.files).difference(self._change.deleted)
        entries += [FilePattern(path, law.place) for path in sorted(unlinked)]
        if law.severity in GRAVE:
            entries += self._taken_from(before, self._lines([*law.files, *entries]), law.place)
        return [entry for entry in dict.fromkeys(entries) if not self._holds(found, entry)]

    def escapes(
        self, law: Law, old: Law, entries: Sequence[FilePattern], now: LawCode, before: LawCode
    ) -> Iterator[Escape]:
        """Yield those of the new places that the law's `files` do not take in."""
        exclusions = [pattern for pattern in old.files if pattern.excludes]
        exclusions += self.moved_exclusions(exclusions).values()
        leaving: dict[Defined, frozenset[int]] = {}
        if entries:
            for transfer in self._leaving(before):
                holder = Defined(transfer.path, transfer.name or "")
                leaving[holder] = leaving.get(holder, frozenset()) | transfer.lines
        for entry in entries:
            # What was excluded before it moved is not lost. What moved into an exclusion is.
            named = self.now.lines_of([entry, *exclusions]) or self.now.named_by(entry)
            if entry.symbol and (lines := leaving.get(Defined(entry.glob, entry.symbol))):
                named = {entry.glob: lines}
            if not now.takes_in(named) and self.now.is_executable(entry.glob):
                helps = self._lines([*law.files, entry]).takes_in(named)
                place = Place(entry.glob, min(named.get(entry.glob) or (), default=None))
                is_used = helps and self._still_uses(now, entry, leaving)
                located = entry._replace(place=law.place)
                yield Escape(law.id, located, place, LawCode(named), not helps, is_used)

    def _still_uses(self, law: LawCode, entry: FilePattern, moved: Iterable[Defined]) -> bool:
        """Return True if a function of the law uses all the code that moved to an entry."""
        there = {
            defined
            for defined in moved
            if defined.path == entry.glob
            and entry.symbol in (None, defined.symbol, *_owners(defined.symbol))
        }
        if not there or not all(defined.symbol for defined in there):
            return False
        has_functions = any(self._head.file(path).outline.functions for path in law.files)
        return has_functions and Uses(self._head, there).of(law) == there

    def _successors(
        self, pattern: FilePattern, others: Sequence[FilePattern]
    ) -> list[FilePattern] | None:
        """Find what replaces an entry that names nothing. None if the change is not why."""
        if not self._is_emptied_by_the_change(pattern):
            return None
        before = self.before([pattern, *(entry for entry in others if entry.excludes)])
        entries = list(filter(None, (self._moved(pattern, path) for path in before.files)))
        if glob := with_renamed_folder(pattern.glob, self._renamed, self._base.paths):
            whole = pattern._replace(glob=glob)
            reached = LawCode(self.now.named_by(whole))
            entries = [whole, *(entry for entry in entries if not self._holds(reached, entry))]
        entries += self._taken_from(before, self._lines(entries), pattern.place)
        # What seems to be gone may have moved into a file that does not parse.
        return None if self._has_unread_files and not entries else entries

    def _is_emptied_by_the_change(self, pattern: FilePattern) -> bool:
        """Return False too if its symbol may still be there, in a file that no longer parses."""
        named = self._base.named_by(pattern) if self.before([pattern]).files else {}
        if not named or not self._touched.issuperset(named):
            return False
        files = (self._change.files.get(self._renamed.get(path, path)) for path in named)
        return not (pattern.symbol and any(file and file.unread for file in files))

    def _moved(self, pattern: FilePattern, path: str) -> FilePattern | None:
        """Make the entry for one file's part of what `pattern` named, if that is elsewhere now."""
        if pattern.symbol and (move := self._moves.get((path, pattern.symbol))):
            return pattern._replace(glob=move.path, symbol=move.name)
        entry = pattern._replace(glob=self._renamed.get(path, path))
        return entry if path in self._renamed and self.now.named_by(entry) else None

    def _moved_from(self, path: str, patterns: Iterable[FilePattern]) -> Iterator[FilePattern]:
        """Yield the new entry for each part of a file that an entry named, and that has left it."""
        for pattern in patterns:
            names_it = pattern.glob == path or globs.matches(pattern.glob, path)
            if names_it and not pattern.excludes:
                now = self._moved(pattern, path)
                if now and not self._still_defines(pattern, path):
                    yield now

    def _moved_exclusion(self, pattern: FilePattern) -> FilePattern | None:
        if pattern.glob in self._touched:
            return self._moved(pattern, pattern.glob)
        glob = with_renamed_folder(pattern.glob, self._renamed, self._base.paths)
        if glob is None:
            return None
        entry = pattern._replace(glob=glob)
        moved = {self._renamed.get(path) for path in self._base.named_by(pattern)}
        return entry if moved.issuperset(self.now.named_by(entry)) else None

    def _still_defines(self, pattern: FilePattern, path: str) -> bool:
        return bool(pattern.symbol and self.now.named_by(pattern._replace(glob=path)))

    def _leaving(self, before: LawCode) -> Iterator[Transfer]:
        for path in before.files:
            for transfer in self._transfers.get(path, ()):
                if any(before.holds(path, line) for line in transfer.old_lines):
                    yield transfer

    def _taken_from(self, before: LawCode, now: LawCode, place: Place) -> list[FilePattern]:
        """Return the fewest entries for the functions outside `now` that took lines of `before`."""
        names: dict[str, set[str | None]] = {}
        by_symbol = set()
        for transfer in self._leaving(before):
            is_for_tests = kind_of(transfer.path) is Kind.TEST and not transfer.is_used
            if not is_for_tests and not now.takes_in({transfer.path: transfer.lines}):
                names.setdefault(transfer.path, set()).add(transfer.name)
                by_symbol.update([transfer.path] if before.files[transfer.old_path] else [])
        entries = []
        for path, taken in sorted(names.items()):
            symbols = sorted(filter(None, taken))
            routines = self._change.files[path].routines
            if None in taken or (path not in by_symbol and routines and taken >= set(routines)):
                entries.append(FilePattern(path, place))
            else:
                outermost = (symbol for symbol in symbols if taken.isdisjoint(_owners(symbol)))
                entries += [FilePattern(path, place, symbol) for symbol in outermost]
        return entries

    def _lines(self, patterns: Sequence[FilePattern]) -> LawCode:
        return LawCode(self.now.lines_of(patterns))

    def _holds(self, code: LawCode, entry: FilePattern) -> bool:
        return code.takes_in(self.now.named_by(entry))


def with_renamed_folder(glob: str, renamed: Mapping[str, str], base: globs.PathSet) -> str | None:
    """Respell a pattern whose folder was renamed, unless it would match files of the base too."""
    old_path = next((old for old in base.select(glob) if old != glob and old in renamed), None)
    if old_path is None:
        return None
    old, new = old_path.split("/"), renamed[old_path].split("/")
    while old[1:] and new[1:] and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    folder = "/".join(old)
    respelled = "/".join(new) + glob.removeprefix(folder)
    is_within = f"{glob}/".startswith(f"{folder}/")
    return respelled if is_within and not base.select(respelled) else None


def _owners(symbol: str) -> Iterator[str]:
    while symbol := symbol.rpartition(".")[0]:
        yield symbol
