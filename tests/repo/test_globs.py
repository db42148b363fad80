from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ladder.repo import globs


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/deep/a.py", False),
        ("src/**/*.py", "src/a.py", True),
        ("**/types.ts", "types.ts", True),
        ("src", "src/deep/a.py", True),
        ("src", "src2/a.py", False),
        ("src/*.{ts,tsx}", "src/a.tsx", True),
        ("app/[id]/page.ts", "app/[id]/page.ts", True),
        ("**/" * 40 + "b", "a/" * 60 + "c", False),
    ],
)
def test_patterns_match_as_in_a_shell(pattern, path, matches):
    assert globs.matches(pattern, path) is matches


def test_the_last_matching_pattern_decides():
    assert not globs.matches_any(["src", "!src/new"], "src/new/a.py")
    assert globs.matches_any(["src", "!src/new"], "src/old/a.py")


def _joined(names):
    return st.lists(st.sampled_from(names), min_size=1, max_size=3).map("/".join)


@settings(max_examples=200)
@given(
    _joined(["a", "ab", "*", "**", "a*", "*b", "{a,b}", "{a,b/ab}", "[ab]", "[id]", "a?b", "[a"]),
)
def test_selecting_from_sorted_paths_equals_trying_each(pattern):
    names = ["a", "ab", "b", "a.b", "[id]", "[a"]
    paths = sorted("/".join(way) for depth in (1, 2, 3) for way in product(names, repeat=depth))
    matching = [path for path in paths if globs.matches(pattern, path)]
    assert globs.select(pattern, paths) == globs.PathSet(paths).select(pattern) == matching
