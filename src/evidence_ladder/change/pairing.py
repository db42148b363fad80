"""Which test of the change each test of the base became."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from evidence_ladder.change.sequences import paired
from evidence_ladder.change.test_versions import Version

_TOO_COMMON = 20  # a check that more new tests share says nothing of which one is meant

_Key = Callable[[Version], Hashable]


def counterparts(
    before: Sequence[Version], after: Sequence[Version], renamed: Mapping[str, str]
) -> dict[Version, Version]:
    """For each test of the base, find the test that it became, if there is one.

    `renamed` has the new path of each file that was renamed. The checks of a test are read only
    if it is no longer where it was.
    """
    became: dict[Version, Version] = {}

    def unpaired() -> tuple[list[Version], list[Version]]:
        taken = set(became.values())
        olds = [test for test in before if test not in became]
        news = [test for test in after if test not in taken]
        return (olds, news) if olds and news else ([], [])

    def pair(key: _Key, new_key: _Key | None = None) -> None:
        became.update(paired(*unpaired(), key, new_key))

    def new_place(test: Version) -> Hashable:
        path, steps = test.path
        return renamed.get(path, path), steps

    # Titles need not be unique, so those that are also unedited go first.
    pair(lambda old: (new_place(old), old.text), lambda new: (new.path, new.text))
    pair(new_place, lambda new: new.path)
    pair(lambda test: (test.test.steps, test.text))
    pair(lambda test: test.content if test.checks or test.only_runs_code else None)
    pair(lambda test: test.test.steps)
    became.update(_by_shared_checks(*unpaired()))
    return became


def _by_shared_checks(
    before: Sequence[Version], after: Sequence[Version]
) -> Iterator[tuple[Version, Version]]:
    """Pair a test that was renamed and edited with the new one that has most of its checks."""
    holders: defaultdict[Hashable, list[Version]] = defaultdict(list)
    for test in after:
        for trait in _traits(test):
            holders[trait].append(test)
    taken: set[Version] = set()
    for test in before:
        traits = _traits(test)
        votes: Counter[Version] = Counter()
        for trait in traits:
            if len(holders[trait]) <= _TOO_COMMON:
                votes.update(other for other in holders[trait] if other not in taken)
        best = min(votes, key=lambda other: (-votes[other], other.place), default=None)
        if best and 2 * votes[best] >= len(traits):
            taken.add(best)
            yield test, best


def _traits(test: Version) -> set[Hashable]:
    checks = (check for check in test.checks if not check.is_incidental)
    subjects = {check.subject or check.expected for check in checks}
    return {test.test.name, *(subjects or test.literals)}  # a Go example has only its values
