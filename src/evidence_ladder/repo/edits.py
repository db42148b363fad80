"""What a change edits, told from syntax: layout and definitions that only moved are no edit."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from evidence_ladder.languages import Unparsable, language_of
from evidence_ladder.languages.kinds import Kind, ending, kind_of
from evidence_ladder.model.change import FileChange, Move, Transfer
from evidence_ladder.repo.definitions import (
    Definition,
    Source,
    SourcePair,
    features_of,
    match_definitions,
)
from evidence_ladder.repo.diff import alike, between, hunks, one_to_one, renames, rising
from evidence_ladder.repo.extractions import extractions
from evidence_ladder.repo.line_edits import line_edits
from evidence_ladder.syntax.statements import CLOSE, OPEN, Statement, words

_Spot = tuple[Source, int]  # a statement, by its index
# For each line of a statement that the base had too: the file and the lines that it had there.
Origins = Mapping[int, tuple[str, frozenset[int]]]
_ALIKE = 0.3  # the share of their features by which an edited statement is known again
_FEWEST_LINES = 3
_MOST_AROUND = 6  # lines, of each kind that may stand in for a line that no report lists


class Versions(NamedTuple):
    """A file in the base and in the change. A path is None where the file is not there."""

    old_path: str | None
    old: bytes
    path: str | None
    new: bytes


class Edits(NamedTuple):
    files: dict[str, FileChange]
    removed: dict[str, frozenset[int]]  # by old path, the lines that were edited or taken away
    moves: list[Move]
    transfers: list[Transfer]
    origins: dict[str, Origins]  # for the parsed files that were asked for


def find_edits(changed: Iterable[Versions], traced: Container[str] = ()) -> Edits:
    """Compare the files. For those in `traced`, also say where each line came from."""
    edits = Edits({}, {}, [], [], {})
    parsed, by_lines = [], []
    for versions in changed:
        old_path, old_data, path, data = versions
        if old_path and path and old_data == data and ending(old_path) == ending(path):
            edits.files[path] = FileChange(path, old_path, same_code=True)
            continue
        try:
            old, new = _source(old_path, old_data, "in the base, "), _source(path, data)
        except Unparsable as error:
            _add_by_lines(edits, versions, str(error))
            by_lines.append(versions)
            continue
        if old and new and new.has_code_of(old):
            edits.files[new.path] = FileChange(new.path, old_path, same_code=True)
            if new.path in traced:
                edits.origins[new.path] = _origins(zip(_spots(new), _spots(old), strict=True))
        else:
            parsed.append((old, new))
    _add_by_syntax(edits, parsed, traced)
    edits.transfers.extend(_moved_lines(by_lines, edits.removed, edits.files))
    return edits


def _add_by_syntax(edits: Edits, files: Sequence[SourcePair], traced: Container[str]) -> None:
    diff = _SyntaxDiff(files)
    for old, new in files:
        if old:
            edits.removed[old.path] = old.lines(diff.lost(old)) - old.test_lines
        if new:
            edits.files[new.path] = diff.file_change(old, new)
        if new and new.path in traced:
            edits.origins[new.path] = _origins(diff.counterparts(new))
    edits.moves.extend(diff.moves())
    edits.transfers.extend(diff.moved_code())
    edits.transfers.extend(extractions(files, diff.matches, diff.lost, diff.gained))


def _add_by_lines(edits: Edits, versions: Versions, reason: str) -> None:
    change, lost = line_edits(*versions)
    if versions.old_path:
        edits.removed[versions.old_path] = lost
    if versions.path:
        language = language_of(versions.path)
        is_unexpected = language and language.is_parsed
        edits.files[versions.path] = change._replace(unread=reason if is_unexpected else None)


def _source(path: str | None, data: bytes, where: str = "") -> Source | None:
    if path is None:
        return None
    language = language_of(path)
    if not (language and language.is_parsed):
        raise Unparsable(f"{where}its language is not parsed")
    try:
        return Source(language, path, data)
    except Unparsable as error:
        raise Unparsable(f"{where}{error}") from None


def _moved_lines(
    changed: Sequence[Versions],
    removed: Mapping[str, frozenset[int]],
    files: Mapping[str, FileChange],
) -> Iterator[Transfer]:
    """Among files that are not parsed, the new ones that are mostly what another has lost."""
    lost = {
        path: b"\n".join(line for n, line in enumerate(old.splitlines(), 1) if n in removed[path])
        for path, old, _, _ in changed
        if path and len(removed[path]) >= _FEWEST_LINES
    }
    new = {one.path: one.new for one in changed if one.path and not one.old_path}
    for path, old_path in renames(lost, new).items():
        yield Transfer(old_path, removed[old_path], path, frozenset(files[path].lines), None)


class _SyntaxDiff:
    """Matches definitions across files, and then the statements within each."""

    def __init__(self, files: Sequence[SourcePair]) -> None:
        self.matches = match_definitions(files)
        self._homes = {new: old for old, new in files if old and new}
        self._successors = {old: new for new, old in self._homes.items()}
        self._renames = {
            (old.own_name, new.own_name)
            for new, old in self.matches.items()
            if old.own_name != new.own_name
            and new.keeps_most_of(old)
            and not self._is_still_there(old)
        }
        self._was: dict[_Spot, _Spot] = {}  # for each new statement, the old one, edited or not
        self._relocated: set[_Spot] = set()  # the heads of definitions, which may stand anywhere
        for old_spots, new_spots in self._groups(files):
            self._match_statements(old_spots, new_spots)
        self._is = {old: new for new, old in self._was.items()}
        self._carried = self._carried_along()

    def moves(self) -> Iterator[Move]:
        for new, old in self._moved():
            yield Move(old.source.path, old.name, new.source.path, new.name)

    def moved_code(self) -> Iterator[Transfer]:
        code = (new for new in self._homes if kind_of(new.path) is not Kind.TEST)
        used = {token for source in code for one in source.statements for token in one.tokens}
        for new, old in self._moved():
            before, now = old.source.lines(old.heads), new.source.lines(new.indexes)
            if new.is_routine and not before <= old.source.test_lines:
                path, is_used = new.source.path, new.own_name in used
                yield Transfer(old.source.path, before, path, now, new.name, is_used)

    def counterparts(self, new: Source) -> Iterator[tuple[_Spot, _Spot]]:
        return ((spot, self._was[spot]) for spot in _spots(new) if spot in self._was)

    def lost(self, old: Source) -> list[int]:
        """The old statements that were edited, or are gone."""
        return [
            spot[1]
            for spot in _spots(old)
            if (not self._is_intact(self._is[spot]) if spot in self._is else _is_missed(spot))
        ]

    def gained(self, new: Source) -> list[int]:
        """The statements that are new, or were edited."""
        return [s[1] for s in _spots(new) if not self._is_intact(s) and s not in self._carried]

    def file_change(self, old: Source | None, new: Source) -> FileChange:
        lines: dict[int, tuple[int, ...]] = {}
        cuts = set(self._cuts(new))
        for one in new.definitions.values():
            if one in self.matches and not self._has_its_owner(one):
                cuts.update(new.lines(one.heads))
        for index in self.gained(new):
            spot, now = (new, index), new.statements[index]
            before = _statement(self._was[spot]) if spot in self._was else None
            if self._only_states_types(spot):
                cuts.add(new.line(index))
            elif before is None or not self._keeps_its_place(spot):
                lines |= _with_surroundings(new, index, range(len(now.tokens)))
            elif self._is_only_renamed(before, now, new):
                cuts.add(new.line(index))
            else:
                lines |= _with_surroundings(new, index, _edited_tokens(before, now))
        outermost = (one for one in new.definitions.values() if not one.owner and one.is_routine)
        return FileChange(
            new.path,
            old.path if old else None,
            {line: lines[line] for line in sorted(lines.keys() - new.test_lines)},
            frozenset(cuts - new.test_lines),
            test_lines=new.test_lines.intersection([*lines, *cuts]),
            routines=() if old else tuple(one.name for one in outermost),
        )

    def _moved(self) -> Iterator[tuple[Definition, Definition]]:
        for new, old in self.matches.items():
            if old.name != new.name or self._homes.get(new.source) is not old.source:
                yield new, old

    def _has_its_owner(self, new: Definition) -> bool:
        """Whether it is a member of what it was a member of, wherever that is now."""
        old = self.matches[new]
        if new.owner and old.owner:
            return self.matches.get(new.owner) is old.owner or new.owner.name == old.owner.name
        return new.owner is old.owner

    def _is_still_there(self, old: Definition) -> bool:
        successor = self._successors.get(old.source)
        return successor is not None and old.name in successor.definitions

    def _groups(self, files: Sequence[SourcePair]) -> Iterable[tuple[list[_Spot], list[_Spot]]]:
        """The old and new statements of each definition, less its members'; and each file's rest.

        A constant that stays with its neighbours is one of the rest, for their order may matter.
        """
        group_of: dict[_Spot, object] = {}
        for new, old in self.matches.items():
            is_home = self._homes.get(new.source) is old.source
            if (old.is_routine and new.is_routine) or not (is_home and self._has_its_owner(new)):
                group_of.update(((one.source, i), new) for one in (old, new) for i in one.indexes)
                self._relocated.update((new.source, index) for index in new.heads)
        groups: dict[object, tuple[list[_Spot], list[_Spot]]] = {}
        for versions in files:
            for side, source in enumerate(versions):
                for spot in _spots(source):
                    groups.setdefault(group_of.get(spot, versions), ([], []))[side].append(spot)
        for new, old in self.matches.items():
            if new in groups and len(old.heads) > 1:
                spots = ((old.source, index) for index in old.in_order_of(new))
                groups[new][0][:] = [spot for spot in spots if group_of[spot] is new]
        return groups.values()

    def _match_statements(self, olds: Sequence[_Spot], news: Sequence[_Spot]) -> None:
        before, after = ([_statement(spot) for spot in spots] for spots in (olds, news))
        old_at = new_at = 0
        found = hunks([one.tokens for one in before], [one.tokens for one in after])
        for removed, added in (*found, (range(len(olds), 0), range(len(news), 0))):
            same = zip(news[new_at : added.start], olds[old_at : removed.start], strict=True)
            self._was.update(same)
            self._was.update((news[j], olds[i]) for i, j in _edited(before, removed, after, added))
            old_at, new_at = removed.stop, added.stop

    def _is_intact(self, spot: _Spot) -> bool:
        old = self._was.get(spot)
        is_same = old is not None and _statement(old).tokens == _statement(spot).tokens
        return is_same and self._keeps_its_place(spot)

    def _keeps_its_place(self, spot: _Spot) -> bool:
        """Whether it stands under what it stood under, or under that and something new."""
        parent, old_parent = _parent(spot), _parent(self._was[spot])
        if spot in self._relocated and all(
            one is None or _statement(one).defines for one in (parent, old_parent)
        ):
            return True
        if parent and parent not in self._was:
            while parent and parent not in self._was:
                parent = _parent(parent)
            while old_parent and old_parent not in self._is:
                old_parent = _parent(old_parent)
        return (parent and self._was[parent]) == old_parent

    def _is_only_renamed(self, before: Statement, now: Statement, source: Source) -> bool:
        """Whether it differs only in names that the change renamed, or in who may use it."""
        old, new = before.tokens, now.tokens
        visibility = source.language.layout.visibility
        if now.defines and visibility.intersection(old) != visibility.intersection(new):
            old, new = (tuple(w for w in words(one) if w not in visibility) for one in (old, new))
        pairs = zip(old, new, strict=False)
        return len(old) == len(new) and all(a == b or (a, b) in self._renames for a, b in pairs)

    def _only_states_types(self, spot: _Spot) -> bool:
        """Whether it is all types, or differs from what it was only in its types."""
        runs = Source.without_types(*spot)
        is_in_place = spot in self._was and self._keeps_its_place(spot)
        return not runs or (is_in_place and runs == Source.without_types(*self._was[spot]))

    def _cuts(self, new: Source) -> Iterator[int]:
        """For each statement that is gone, the line of the one that it stood under, or 0."""
        for spot in self._gone_from.get(new, ()):
            parent = _parent(spot)
            yield new.line(self._is[parent][1]) if parent else 0

    @cached_property
    def _gone_from(self) -> Mapping[Source, list[_Spot]]:
        found: dict[Source, list[_Spot]] = {}
        for old in {source for source, _ in self._is} | self._successors.keys():
            for spot in _spots(old):
                parent = _parent(spot)
                home = self._is.get(parent, (None,))[0] if parent else self._successors.get(old)
                if spot not in self._is and home and _is_missed(spot):
                    found.setdefault(home, []).append(spot)
        return found

    def _carried_along(self) -> set[_Spot]:
        """What a file has copied from the top of another, with definitions that moved from it."""
        carried = set()
        known = cache(lambda origin: {_statement(spot).tokens for spot in _preamble(origin)})
        for source, origin in {(new.source, old.source) for new, old in self._moved()}:
            if self._homes.get(source) is not origin:
                carried |= {s for s in _preamble(source) if _statement(s).tokens in known(origin)}
        return carried - self._was.keys()


def _preamble(source: Source) -> Iterator[_Spot]:
    """The imports, the package's name, and the other plain statements outside any block."""
    for index, one in enumerate(source.statements):
        if index in source.imports or (one.parent is None and not one.defines):
            yield source, index


def _spots(source: Source | None) -> list[_Spot]:
    return [(source, index) for index in range(len(source.statements))] if source else []


def _origins(pairs: Iterable[tuple[_Spot, _Spot]]) -> Origins:
    found = {}
    for (new, index), (old, old_index) in pairs:
        origin = old.path, old.token_lines(old_index)
        found.update(dict.fromkeys(new.token_lines(index), origin))
    return found


def _is_missed(spot: _Spot) -> bool:
    """Formatters take away the imports that nothing uses."""
    return spot[1] not in spot[0].imports


def _statement(spot: _Spot) -> Statement:
    return spot[0].statements[spot[1]]


def _parent(spot: _Spot) -> _Spot | None:
    index = _statement(spot).parent
    return None if index is None else (spot[0], index)


def _edited(
    before: Sequence[Statement], removed: range, after: Sequence[Statement], added: range
) -> list[tuple[int, int]]:
    """Which of the statements that were removed became which of those added in their place."""
    if not (removed and added) or len(removed) == len(added) == 1:
        return list(zip(removed, added, strict=False))
    olds = {index: features_of([before[index]]) for index in removed}
    news = {index: features_of([after[index]]) for index in added}
    scored = sorted(alike(olds, news), key=lambda each: -each[0])
    pairs = one_to_one((old, new) for share, old, new in scored if share >= _ALIKE)
    known = rising((old, new) for new, old in pairs.items())
    rest = (part for part in between(known, removed, added) if len(part[0]) == len(part[1]))
    return [*known, *(pair for part in rest for pair in zip(*part, strict=True))]


def _edited_tokens(before: Statement, now: Statement) -> list[int]:
    """The indexes of the new tokens; and where some are only gone, of the one before them."""
    kept = [index for index, token in enumerate(now.tokens) if token not in (OPEN, CLOSE)]
    old, new = words(before.tokens), words(now.tokens)
    if old == new:  # only the grouping differs
        kept, old, new = list(range(len(now.tokens))), list(before.tokens), list(now.tokens)
    return [kept[at] for _, added in hunks(old, new) for at in added or [max(added.start - 1, 0)]]


def _with_surroundings(
    source: Source, index: int, tokens: Iterable[int]
) -> dict[int, tuple[int, ...]]:
    """The line of each token, with the lines of its expressions, its statement and its parents."""
    statement, wanted = source.statements[index], set(tokens)
    lines = [source.tree.line(offset) for offset in statement.offsets]
    outer = [source.line(index), *list(dict.fromkeys(lines))[:_MOST_AROUND]]
    spot: _Spot | None = (source, index)
    for _ in range(_MOST_AROUND):
        if spot := spot and _parent(spot):
            outer.append(source.line(spot[1]))
    found: dict[int, tuple[int, ...]] = {}
    opened: list[int] = []
    for at, (token, line) in enumerate(zip(statement.tokens, lines, strict=True)):
        if at in wanted and line not in found:
            around = dict.fromkeys([*opened[: -_MOST_AROUND - 1 : -1], *outer])
            found[line] = tuple(other for other in around if other != line)
        if token == OPEN:
            opened.append(line)
        elif token == CLOSE:
            del opened[-1:]
    return found
