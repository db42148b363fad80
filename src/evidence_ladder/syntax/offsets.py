"""Places in a file, as a sorted list of offsets."""

from bisect import bisect_left
from collections.abc import Sequence


def any_between(offsets: Sequence[int], start: int, end: int) -> bool:
    index = bisect_left(offsets, start)
    return index < len(offsets) and offsets[index] < end
