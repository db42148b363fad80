"""Which statement of the base became which of the change, across all changed files."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from evidence_ladder.change.definitions import match_definitions
from evidence_ladder.change.sequences import alike, between, hunks, one_to_one, rising
from evidence_ladder.change.versions import Definition, Source, SourcePair, features_of
from evidence_ladder.syntax.statements import Statement, words

_ALIKE = 0.3  # the share of their features by which an edited statement is known again


class Spot(NamedTuple):
    """A statement, by its place in a file's list."""

    source: Source
    number: int

    @property
    def statement(self) -> Statement:
        return self.source.statements[self.number]

    @property
    def parent(self) -> "Spot | None":
        number = self.statement.parent
        return None if number is None else Spot(self.source, number)

    @property
    def line(self) -> int:
        return self.source.line(self.number)

    @property
    def holder(self) -> Definition | None:
        return self.source.holders.get(self.number)


def spots(source: Source) -> list[Spot]:
    return [Spot(source, number) for number in range(len(source.statements))]


class StatementDiff:
    """Matches definitions across files, and then the statements within each."""

    def __init__(self, files: Sequence[SourcePair]) -> None:
        self.files = files
        self.matches = match_definitions(files)  # the old definition for each new one
        self.homes = {new: old for old, new in files if old and new}
        self.successors = {old: new for new, old in self.homes.items()}
        self.was: dict[Spot, Spot] = {}  # for each new statement, the old one, edited or not
        self._heads: set[Spot] = set()  # of definitions, which may stand anywhere
        for old_spots, new_spots in self._groups():
            self._match(old_spots, new_spots)
        self.became = {old: new for new, old in self.was.items()}
        self._renames = self._renamed_names()
        copied = self._copied_preambles()
        # The new statements that are new or edited, and the old ones that are edited or gone.
        self.gained = {new: self._gained(new, copied) for _, new in files if new}
        self.lost = {old: self._lost(old) for old, _ in files if old}

    def moved(self) -> Iterator[tuple[Definition, Definition]]:
        """Yield the old and the new version of each definition with a new name or file."""
        for new, old in self.matches.items():
            if old.name != new.name or self.homes.get(new.source) is not old.source:
                yield old, new

    def has_its_owner(self, new: Definition) -> bool:
        """Return True if it is a member of what it was a member of, wherever that is now."""
        old = self.matches[new]
        if new.owner and old.owner:
            return self.matches.get(new.owner) is old.owner or new.owner.name == old.owner.name
        return new.owner is old.owner

    def keeps_its_place(self, spot: Spot) -> bool:
        """Return True if it stands under what it stood under, or under that and something new."""
        parent, old_parent = spot.parent, self.was[spot].parent
        if spot in self._heads and _holds_definitions(parent) and _holds_definitions(old_parent):
            return True
        if parent and parent not in self.was:
            while parent and parent not in self.was:
                parent = parent.parent
            while old_parent and old_parent not in self.became:
                old_parent = old_parent.parent
        return (parent and self.was[parent]) == old_parent

    def is_only_renamed(self, spot: Spot) -> bool:
        """Return True if it differs only in names that the change renamed, or in who may use it."""
        old, new = self.was[spot].statement.tokens, spot.statement.tokens
        visibility = spot.source.grammar.layout.visibility
        if spot.statement.defines and visibility.intersection(old) != visibility.intersection(new):
            old = tuple(word for word in words(old) if word not in visibility)
            new = tuple(word for word in words(new) if word not in visibility)
        return len(old) == len(new) and all(
            before == now or (before, now) in self._renames
            for before, now in zip(old, new, strict=True)
        )

    def only_states_types(self, spot: Spot) -> bool:
        """Return True if it is all types, or differs from what it was only in its types."""
        runs = Source.without_types(*spot)
        if not runs:
            return True
        is_in_place = spot in self.was and self.keeps_its_place(spot)
        return is_in_place and runs == Source.without_types(*self.was[spot])

    def cut_at(self, gone: Spot) -> tuple[Source, int] | None:
        """Find where a statement is missing now: the line that it stood under, or line 0."""
        if gone.parent is None:
            successor = self.successors.get(gone.source)
            return (successor, 0) if successor else None
        above = self.became.get(gone.parent)
        return (above.source, above.line) if above else None

    def _gained(self, new: Source, copied: set[Spot]) -> list[Spot]:
        return [spot for spot in spots(new) if not self._is_intact(spot) and spot not in copied]

    def _lost(self, old: Source) -> list[Spot]:
        lost = []
        for spot in spots(old):
            if spot in self.became:
                if not self._is_intact(self.became[spot]):
                    lost.append(spot)
            elif spot.number not in old.imports:  # formatters take away those that nothing uses
                lost.append(spot)
        return lost

    def _is_intact(self, spot: Spot) -> bool:
        old = self.was.get(spot)
        if old is None or old.statement.tokens != spot.statement.tokens:
            return False
        return self.keeps_its_place(spot)

    def _renamed_names(self) -> set[tuple[str, str]]:
        renames = set()
        for new, old in self.matches.items():
            if old.own_name != new.own_name and new.keeps_most_of(old):
                successor = self.successors.get(old.source)
                if successor is None or old.name not in successor.definitions:
                    renames.add((old.own_name, new.own_name))
        return renames

    def _groups(self) -> Iterable[tuple[list[Spot], list[Spot]]]:
        """List the old and new statements of each definition, less its members'; and the rest.

        A constant that stays with its neighbours is one of the rest, for their order may matter.
        """
        group_of = self._definition_of_each_statement()
        groups: dict[object, tuple[list[Spot], list[Spot]]] = {}
        for pair in self.files:
            for side, source in enumerate(pair):
                if source:
                    for spot in spots(source):
                        groups.setdefault(group_of.get(spot, pair), ([], []))[side].append(spot)
        for new, old in self.matches.items():
            if new in groups and len(old.heads) > 1:
                ordered = (Spot(old.source, number) for number in old.in_order_of(new))
                groups[new][0][:] = [spot for spot in ordered if group_of[spot] is new]
        return groups.values()

    def _definition_of_each_statement(self) -> dict[Spot, object]:
        """Give the old and new statements of each compared definition its new version."""
        group_of: dict[Spot, object] = {}
        for new, old in self.matches.items():
            stays = self.homes.get(new.source) is old.source and self.has_its_owner(new)
            if (old.is_routine and new.is_routine) or not stays:
                for definition in (old, new):
                    for number in definition.indexes:
                        group_of[Spot(definition.source, number)] = new
                self._heads.update(Spot(new.source, number) for number in new.heads)
        return group_of

    def _match(self, olds: Sequence[Spot], news: Sequence[Spot]) -> None:
        before, after = [spot.statement for spot in olds], [spot.statement for spot in news]
        old_at = new_at = 0
        for removed, added in hunks([s.tokens for s in before], [s.tokens for s in after]):
            same = zip(news[new_at : added.start], olds[old_at : removed.start], strict=True)
            self.was.update(same)
            for old_index, new_index in _edited(before, removed, after, added):
                self.was[news[new_index]] = olds[old_index]
            old_at, new_at = removed.stop, added.stop
        self.was.update(zip(news[new_at:], olds[old_at:], strict=True))

    def _copied_preambles(self) -> set[Spot]:
        """Find what a file copied from the top of another, with definitions that moved from it."""
        copied = set()
        known = cache(lambda origin: {spot.statement.tokens for spot in _preamble(origin)})
        for origin, source in {(old.source, new.source) for old, new in self.moved()}:
            if self.homes.get(source) is not origin:
                copied |= {s for s in _preamble(source) if s.statement.tokens in known(origin)}
        return copied - self.was.keys()


def _holds_definitions(parent: Spot | None) -> bool:
    return parent is None or parent.statement.defines


def _preamble(source: Source) -> Iterator[Spot]:
    """Yield the imports, the package's name, and the other plain statements outside any block."""
    for spot in spots(source):
        if spot.number in source.imports or not (spot.parent or spot.statement.defines):
            yield spot


def _edited(
    before: Sequence[Statement], removed: range, after: Sequence[Statement], added: range
) -> list[tuple[int, int]]:
    """Find which of the statements that were removed became which of those added in their place."""
    if not (removed and added) or len(removed) == len(added) == 1:
        return list(zip(removed, added, strict=False))
    olds = {index: features_of([before[index]]) for index in removed}
    news = {index: features_of([after[index]]) for index in added}
    scored = sorted(alike(olds, news), key=lambda row: -row[0])
    similar = one_to_one((old, new) for share, old, new in scored if share >= _ALIKE)
    pairs = rising((old, new) for new, old in similar.items())
    for old_gap, new_gap in list(between(pairs, removed, added)):
        if len(old_gap) == len(new_gap):
            pairs += zip(old_gap, new_gap, strict=True)
    return pairs
