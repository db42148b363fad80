"""Which function, class or constant of the base became which of the change."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from evidence_ladder.change.sequences import alike
from evidence_ladder.change.versions import ALIKE, Definition, Source, SourcePair
from evidence_ladder.syntax.statements import words

_ALIKE_NAMESAKES = 0.25
_FEW_FEATURES = 4  # a body this small may be anywhere by chance

_Pair = tuple[Definition, Definition]  # in the base, and now


def match_definitions(files: Sequence[SourcePair]) -> dict[Definition, Definition]:
    """Give the old definition for each new one that has one, each before its members."""
    olds = [definition for old, _ in files if old for definition in old.definitions.values()]
    news = [definition for _, new in files if new for definition in new.definitions.values()]
    homes = {new: old for old, new in files if old and new}
    in_place = _by_name(homes)
    arrived = [definition for definition in news if definition not in in_place]
    moved = _moved(olds, arrived, in_place, homes) if arrived else {}
    taken = set(moved.values())
    found = {new: old for new, old in in_place.items() if old not in taken} | moved
    return {definition: found[definition] for definition in news if definition in found}


def _by_name(homes: Mapping[Source, Source]) -> dict[Definition, Definition]:
    found = {}
    for new, old in homes.items():
        for name, definition in new.definitions.items():
            if name in old.definitions:
                found[definition] = old.definitions[name]
    return found


def _moved(
    olds: Sequence[Definition],
    arrived: Sequence[Definition],
    in_place: Mapping[Definition, Definition],
    homes: Mapping[Source, Source],
) -> dict[Definition, Definition]:
    """Find the old definition for those that have a new name or a new file."""
    # A function may move, and leave a stub under its name.
    stubs = {old for new, old in in_place.items() if _is_stub_of(new, old)}
    staying = set(in_place.values()) - stubs
    gone = [definition for definition in olds if definition not in staying]
    if not gone:
        return {}
    candidates = [
        *_by_likeness(gone, arrived, homes, stubs),
        *_by_callers([old for old in gone if old not in stubs], arrived, homes),
    ]
    return {new: old for old, new in _with_members(candidates, set(gone), set(arrived))}


def _is_stub_of(new: Definition, old: Definition) -> bool:
    is_no_shorter = len(new.indexes) >= len(old.indexes) > 2
    return not (is_no_shorter or new.keeps_most_of(old))


def _by_likeness(
    gone: Sequence[Definition],
    arrived: Sequence[Definition],
    homes: Mapping[Source, Source],
    stubs: set[Definition],
) -> list[_Pair]:
    """List classes before their members, and then the likeliest pairs first."""
    olds = {old: old.features() for old in gone}
    news = {new: new.features() for new in arrived}
    scored = []
    for share, old, new in alike(olds, news, lambda definition: definition.own_name):
        is_namesake, is_home = old.own_name == new.own_name, homes.get(new.source) is old.source
        is_telling = is_namesake or is_home or len(olds[old]) >= _FEW_FEATURES
        is_alike = share >= (ALIKE if old in stubs else _least_share(old, new))
        if is_alike and is_telling and _are_of_one_kind(old, new, share):
            are_classes = bool(old.members and new.members)
            likeness = share + 0.25 if is_namesake else share
            scored.append(((not are_classes, -likeness, not is_home), old, new))
    return [(old, new) for _, old, new in sorted(scored, key=lambda row: row[0])]


def _least_share(old: Definition, new: Definition) -> float:
    if old.own_name != new.own_name:
        return ALIKE
    return 0 if _has_its_signature(new, old) else _ALIKE_NAMESAKES


def _are_of_one_kind(old: Definition, new: Definition, share: float) -> bool:
    if old.source.grammar is not new.source.grammar or old.is_routine != new.is_routine:
        return False
    return bool(old.members) == bool(new.members) or share == 1 or old.own_name == new.own_name


def _has_its_signature(new: Definition, old: Definition) -> bool:
    """Return True if it has the same full name, and the same head with something to tell it by."""
    heads = {new.source.statements[index].tokens for index in new.heads}
    old_heads = {old.source.statements[index].tokens for index in old.heads}
    is_telling = any(len(words(head)) > _FEW_FEATURES for head in heads)
    return new.name == old.name and heads == old_heads and is_telling


def _by_callers(
    gone: Sequence[Definition], arrived: Sequence[Definition], homes: Mapping[Source, Source]
) -> Iterator[_Pair]:
    """Find functions that were rewritten and renamed: their callers change only in the name."""
    olds, news = _by_own_name(gone), _by_own_name(arrived)
    if not (olds and news):
        return
    for new_source, old_source in homes.items():
        before = dict(_uses(old_source, olds))
        if before:
            for use, new in _uses(new_source, news):
                if use in before:
                    yield before[use], new


def _by_own_name(definitions: Sequence[Definition]) -> dict[str, Definition]:
    """Index the functions and classes whose name no other of them has."""
    counts = Counter(definition.own_name for definition in definitions)
    return {
        definition.own_name: definition
        for definition in definitions
        if definition.is_routine and counts[definition.own_name] == 1
    }


def _uses(
    source: Source, named: Mapping[str, Definition]
) -> Iterator[tuple[tuple[str, ...], Definition]]:
    """Yield the statements that call one of those names, with the name left out."""
    for statement in source.statements:
        names = named.keys() & set(statement.tokens)
        if len(names) == 1 and not statement.defines and "(" in statement.tokens:
            (name,) = names
            yield tuple("" if token == name else token for token in statement.tokens), named[name]


def _with_members(
    pairs: Iterable[_Pair], gone: set[Definition], arrived: set[Definition]
) -> Iterator[_Pair]:
    """Yield each pair of which both are still free, and then their members of one name."""
    for old, new in pairs:
        if old in gone and new in arrived:
            gone.remove(old)
            arrived.remove(new)
            yield old, new
            names = [name for name in old.members if name in new.members]
            members = [(old.members[name], new.members[name]) for name in names]
            yield from _with_members(members, gone, arrived)
