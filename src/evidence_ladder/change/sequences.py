"""Comparing sequences and sets, in time that grows little faster than their length."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import pairwise
from typing import TypeVar

Hunk = tuple[range, range]  # indexes of old items, and of the new items in their place

_Key = TypeVar("_Key", bound=Hashable)
_Item = TypeVar("_Item")
_MOST_DEPTH = 24  # a part that is still unsettled below it counts as all changed
_MOST_HOLDERS = 20  # a feature that more sets hold says nothing of which is which
_MOST_NAMESAKES = 50


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Hunk]:
    """Find what differs, in order: match the rarest items first, then look between them."""
    pending = [(range(len(old)), range(len(new)), 0)]
    while pending:
        before, after, depth = pending.pop()
        for end in (0, -1):
            while before and after and old[before[end]] == new[after[end]]:
                before, after = (before[:-1], after[:-1]) if end else (before[1:], after[1:])
        anchors = _anchors(old, before, new, after) if depth < _MOST_DEPTH else []
        if anchors:
            parts = between(anchors, before, after)
            pending += [(*part, depth + 1) for part in parts if any(part)][::-1]
        elif before or after:
            yield before, after


def same_items(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """List the old and the new index of each item that no hunk touches."""
    pairs: list[tuple[int, int]] = []
    old_at = new_at = 0
    for removed, added in hunks(old, new):
        pairs += zip(range(old_at, removed.start), range(new_at, added.start), strict=True)
        old_at, new_at = removed.stop, added.stop
    pairs += zip(range(old_at, len(old)), range(new_at, len(new)), strict=True)
    return pairs


def paired(
    old: Iterable[_Item],
    new: Iterable[_Item],
    key: Callable[[_Item], Hashable],
    new_key: Callable[[_Item], Hashable] | None = None,
) -> Iterator[tuple[_Item, _Item]]:
    """Pair the items with equal keys, in order. A key of None pairs with nothing."""
    waiting: defaultdict[Hashable, deque[_Item]] = defaultdict(deque)
    for item in new:
        waiting[(new_key or key)(item)].append(item)
    for item in old:
        own = key(item)
        if own is not None and waiting.get(own):
            yield item, waiting[own].popleft()


def between(pairs: Sequence[tuple[int, int]], old: range, new: range) -> Iterator[Hunk]:
    """Yield what lies before, between and after rising pairs of indexes."""
    edges = [(old.start - 1, new.start - 1), *pairs, (old.stop, new.stop)]
    for (old_from, new_from), (old_to, new_to) in pairwise(edges):
        yield range(old_from + 1, old_to), range(new_from + 1, new_to)


def rising(pairs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the most pairs that keep their order on both sides."""
    ordered = sorted(pairs)
    ends: list[int] = []
    lengths = []
    for _, second in ordered:
        lengths.append(at := bisect_left(ends, second))
        ends[at : at + 1] = [second]
    kept: list[tuple[int, int]] = []
    for pair, length in zip(reversed(ordered), reversed(lengths), strict=True):
        if length == len(ends) - len(kept) - 1:
            kept.append(pair)
    return kept[::-1]


def _anchors(
    old: Sequence[Hashable], before: range, new: Sequence[Hashable], after: range
) -> list[tuple[int, int]]:
    if not (before and after):
        return []
    places: dict[Hashable, tuple[list[int], list[int]]] = {}
    for index in before:
        places.setdefault(old[index], ([], []))[0].append(index)
    for index in after:
        if new[index] in places:
            places[new[index]][1].append(index)
    shared = [both for both in places.values() if both[1]]
    rarest = min((max(map(len, both)) for both in shared), default=0)
    rare = (both for both in shared if max(map(len, both)) == rarest)
    return rising(pair for both in rare for pair in zip(*both, strict=False))


def alike(
    olds: Mapping[_Key, Set[Hashable]],
    news: Mapping[_Key, Set[Hashable]],
    name: Callable[[_Key], Hashable] = lambda key: key,
) -> Iterator[tuple[float, _Key, _Key]]:
    """Find the old sets of features most like each new one, and the share that both hold.

    Those of the same `name` are always among them.
    """
    holders: dict[Hashable, list[_Key]] = {}
    namesakes: dict[Hashable, list[_Key]] = {}
    for old, features in olds.items():
        namesakes.setdefault(name(old), []).append(old)
        for feature in features:
            holders.setdefault(feature, []).append(old)
    order = {old: number for number, old in enumerate(olds)}
    for new, features in news.items():
        telling = (holders[feature] for feature in features if feature in holders)
        shared = Counter(old for some in telling if len(some) <= _MOST_HOLDERS for old in some)
        likely = sorted(shared, key=lambda old: (-shared[old], len(olds[old]), order[old]))[:3]
        for old in dict.fromkeys([*likely, *namesakes.get(name(new), ())[:_MOST_NAMESAKES]]):
            size = max(len(features), len(olds[old]))
            yield len(features & olds[old]) / size if size else 1, old, new


def one_to_one(pairs: Iterable[tuple[_Key, _Key]]) -> dict[_Key, _Key]:
    """Return the old key for each new one. Of pairs that share a key, the first holds."""
    found: dict[_Key, _Key] = {}
    taken = set()
    for old, new in pairs:
        if new not in found and old not in taken:
            found[new] = old
            taken.add(old)
    return found


def renames(gone: Mapping[str, bytes], new: Mapping[str, bytes]) -> dict[str, str]:
    """For new files, the file that is gone with which they share half or more of their lines."""
    olds, news = ({path: _lines(data) for path, data in side.items()} for side in (gone, new))
    contents = {**gone, **new}
    scored = sorted(
        (-share, _name(old) != _name(path), path, old)
        for share, old, path in alike(olds, news, lambda path: (_name(path), contents[path]))
        if share >= 0.5
    )
    return one_to_one((old, path) for *_, path, old in scored)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _lines(data: bytes) -> set[bytes]:
    return set(map(bytes.strip, data.splitlines())) - {b""}
