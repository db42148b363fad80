"""Which function, class or constant of the base became which of the change."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from evidence_ladder.languages import Language
from evidence_ladder.languages.source import source_file
from evidence_ladder.repo.diff import alike
from evidence_ladder.syntax.statements import (
    CLOSE,
    OPEN,
    Statement,
    nested,
    words,
)

_ALIKE = 0.5  # the share of their features that two definitions need to be the same one
_ALIKE_NAMESAKES = 0.25
_FEW_FEATURES = 4  # a body this small may be anywhere by chance


class Source:
    """One version of a file, parsed. Raises Unparsable."""

    def __init__(self, language: Language, path: str, data: bytes) -> None:
        file = source_file(path, data)
        self.language, self.path = language.grammar, path
        self.tree, self.statements = file.tree, file.statements

    def line(self, index: int) -> int:
        return self.tree.line(self.statements[index].start)

    def lines(self, indexes: Iterable[int]) -> frozenset[int]:
        return frozenset(map(self.line, indexes))

    def token_lines(self, index: int) -> frozenset[int]:
        return frozenset(map(self.tree.line, self.statements[index].offsets))

    def has_code_of(self, other: "Source") -> bool:
        ours, theirs = ([(s.tokens, s.parent) for s in one.statements] for one in (self, other))
        return ours == theirs

    def without_types(self, index: int) -> list[object]:
        """What is left of a statement to run."""
        one = self.statements[index]
        return nested(
            token
            for token, offset in zip(one.tokens, one.offsets, strict=True)
            if token in (OPEN, CLOSE) or not bisect_right(self._type_edges, offset) % 2
        )

    @cached_property
    def _type_edges(self) -> list[int]:
        return sorted(edge for span in self.language.layout.types(self.tree.root) for edge in span)

    @cached_property
    def imports(self) -> set[int]:
        """The indexes of the statements that import, outside any block."""
        nodes = (one for one in self.tree.root.children if one.kind in self.language.kinds.imports)
        return {index for node in nodes for index in self._within(node.start, node.end)}

    @cached_property
    def test_lines(self) -> frozenset[int]:
        """Those of the tests that stand among its code."""
        tests = self.language.inline_tests(self.tree)
        return frozenset(line for one in tests for line in self.tree.lines(one.start, one.end))

    @cached_property
    def definitions(self) -> dict[str, "Definition"]:
        """By name, each before its members."""
        held: dict[str, set[int]] = {}
        for name, start, end in self.language.symbols(self.tree):
            held.setdefault(name, set()).update(self._within(start, end))
        found: dict[str, Definition] = {}
        for name in sorted(filter(held.get, held), key=lambda name: name.count(".")):
            owner = found.get(name.rpartition(".")[0])
            found[name] = Definition(self, name, sorted(held[name]), owner)
        return found

    def _within(self, start: int, end: int) -> list[int]:
        low, high = (bisect_left(self._starts, (offset, 0)) for offset in (start, end))
        return [index for _, index in self._starts[low:high]]

    @cached_property
    def _starts(self) -> list[tuple[int, int]]:
        return sorted((one.start, index) for index, one in enumerate(self.statements))


# The old and the new version of a file. One that is new or deleted lacks one.
SourcePair = tuple[Source | None, Source | None]


class Definition:
    """All that a file defines under one name."""

    def __init__(
        self, source: Source, name: str, indexes: list[int], owner: "Definition | None"
    ) -> None:
        self.source, self.name, self.owner = source, name, owner
        self.indexes = indexes  # of its statements, with those of its members
        self.own_name = name.rpartition(".")[2]
        self.members: dict[str, Definition] = {}
        if owner:
            owner.members[self.own_name] = self

    @property
    def statements(self) -> list[Statement]:
        return [self.source.statements[index] for index in self.indexes]

    @cached_property
    def heads(self) -> set[int]:
        """Its statements that stand under no other of them."""
        inside = set(self.indexes)
        return {i for i in inside if self.source.statements[i].parent not in inside}

    @cached_property
    def is_routine(self) -> bool:
        """Whether it is a function or a class, whose place among its neighbours is no matter."""
        return any(self.source.statements[index].defines for index in self.heads)

    def keeps_most_of(self, old: "Definition") -> bool:
        return len(old.features & self.features) >= _ALIKE * len(old.features)

    def in_order_of(self, new: "Definition") -> list[int]:
        """Its statements, with its overloads in the order that they have in `new`."""
        if len(self.heads) < 2 or not self.source.language.layout.has_overloads:
            return self.indexes
        ranks = {new.source.statements[head].tokens: head for head in new.heads}
        rank, ranked = -1, []
        for index, statement in zip(self.indexes, self.statements, strict=True):
            rank = ranks.get(statement.tokens, rank) if index in self.heads else rank
            ranked.append((rank, index))
        return [index for _, index in sorted(ranked)]

    @cached_property
    def features(self) -> set[tuple[str, str]]:
        """Those of its body; or where it has none, of all but its name."""
        body = [self.source.statements[i] for i in self.indexes if i not in self.heads]
        found = features_of(body or self.statements)
        return {pair for pair in found if self.own_name not in pair}


def features_of(statements: Iterable[Statement]) -> set[tuple[str, str]]:
    """The pairs of words that stand side by side, by which code is known after an edit."""
    return {pair for one in statements for pair in pairwise(["", *words(one.tokens)])}


def match_definitions(
    files: Sequence[SourcePair],
) -> dict[Definition, Definition]:
    """Give the old definition for each new one that has one, each before its members."""
    olds = [one for old, _ in files if old for one in old.definitions.values()]
    news = [one for _, new in files if new for one in new.definitions.values()]
    in_place = {
        one: old.definitions[name]
        for old, new in files
        if old and new
        for name, one in new.definitions.items()
        if name in old.definitions
    }
    # A function may move, and leave a stub under its name.
    stubs = {old: new for new, old in in_place.items() if _is_stub_of(new, old)}
    staying = set(in_place.values()) - stubs.keys()
    gone = [one for one in olds if one not in staying]
    arrived = [one for one in news if one not in in_place]
    homes = {new: old for old, new in files if old and new}
    candidates = [
        *_by_likeness(gone, arrived, homes, stubs),
        *_by_callers([one for one in gone if one not in stubs], arrived, files),
    ]
    moved = {new: old for old, new in _with_members(candidates, set(gone), set(arrived))}
    taken = set(moved.values())
    found = {new: old for new, old in in_place.items() if old not in taken} | moved
    return {one: found[one] for one in news if one in found}


def _is_stub_of(new: Definition, old: Definition) -> bool:
    is_no_shorter = len(new.indexes) >= len(old.indexes) > 2
    return not (is_no_shorter or new.keeps_most_of(old))


def _by_likeness(
    gone: Sequence[Definition],
    arrived: Sequence[Definition],
    homes: Mapping[Source, Source],
    stubs: Mapping[Definition, Definition],
) -> list[tuple[Definition, Definition]]:
    """Classes come before their members, and then the likeliest."""
    olds, news = ({one: one.features for one in side} for side in (gone, arrived))
    scored = []
    for share, old, new in alike(olds, news, lambda one: one.own_name):
        is_namesake, is_home = old.own_name == new.own_name, homes.get(new.source) is old.source
        least = _ALIKE
        if is_namesake and old not in stubs:
            least = 0 if _has_its_signature(new, old) else _ALIKE_NAMESAKES
        is_telling = is_namesake or is_home or len(old.features) >= _FEW_FEATURES
        is_one_kind = (
            old.source.language is new.source.language
            and old.is_routine == new.is_routine
            and (bool(old.members) == bool(new.members) or share == 1 or is_namesake)
        )
        if share >= least and is_telling and is_one_kind:
            rank = not (old.members and new.members), -share - is_namesake / 4, not is_home
            scored.append((rank, old, new))
    return [(old, new) for _, old, new in sorted(scored, key=lambda each: each[0])]


def _has_its_signature(new: Definition, old: Definition) -> bool:
    """Whether it has the same full name, and the same head with something to tell it by."""
    ours, theirs = ({one.source.statements[i].tokens for i in one.heads} for one in (new, old))
    is_telling = any(len(words(head)) > _FEW_FEATURES for head in ours)
    return new.name == old.name and ours == theirs and is_telling


def _by_callers(
    gone: Sequence[Definition],
    arrived: Sequence[Definition],
    files: Sequence[SourcePair],
) -> Iterator[tuple[Definition, Definition]]:
    """A function may be rewritten as it is renamed. Its callers then change only in its name."""
    olds, news = _by_own_name(gone), _by_own_name(arrived)
    for old, new in files if olds and news else ():
        before = dict(_uses(old, olds)) if old and new else {}
        if new and before:
            yield from ((before[use], one) for use, one in _uses(new, news) if use in before)


def _by_own_name(definitions: Sequence[Definition]) -> dict[str, Definition]:
    counts = Counter(one.own_name for one in definitions)
    return {one.own_name: one for one in definitions if one.is_routine and counts[one.own_name] < 2}


def _uses(
    source: Source, named: Mapping[str, Definition]
) -> Iterator[tuple[tuple[str, ...], Definition]]:
    """The statements that use one of those names, with the name left out."""
    for one in source.statements:
        names = named.keys() & set(one.tokens)
        if len(names) == 1 and not one.defines and "(" in one.tokens:
            (name,) = names
            yield tuple("" if token == name else token for token in one.tokens), named[name]


def _with_members(
    pairs: Iterable[tuple[Definition, Definition]], gone: set[Definition], arrived: set[Definition]
) -> Iterator[tuple[Definition, Definition]]:
    """Each pair of which both are still free, and then their members of one name."""
    for old, new in pairs:
        if old in gone and new in arrived:
            gone.remove(old)
            arrived.remove(new)
            yield old, new
            shared = (
                (m, new.members[name]) for name, m in old.members.items() if name in new.members
            )
            yield from _with_members(shared, gone, arrived)
