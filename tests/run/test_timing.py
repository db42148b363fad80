import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.runs import RunTiming, Shard, SuiteTiming
from evidence_ladder.run.timing import share_of, slowness


def suites(*names):
    return [Suite(name, Place("laws.yaml")) for name in names]


def timing(total=1.0, partial=False, **seconds):
    times = {name: SuiteTiming(elapsed, 1) for name, elapsed in seconds.items()}
    return RunTiming("2026-02-19T12:00:00", total, total, 0, times, partial)


def shares(total, every, history):
    shards = (Shard(number, total) for number in range(1, total + 1))
    return [[suite.name for suite in share_of(shard, every, history)] for shard in shards]


def slow(now, history):
    return [finding.rule for finding in slowness(now, history, suites("a"))]


@given(st.dictionaries(st.sampled_from("abcdefg"), st.floats(0, 1e4)), st.integers(1, 9))
def test_every_suite_is_in_exactly_one_shard(seconds, total):
    found = shares(total, suites(*"abcde"), [timing(**seconds)])
    assert sorted(name for share in found for name in share) == list("abcde")


def test_shards_are_balanced_by_the_history():
    history = [timing(a=1, b=2, c=6, d=3)]
    assert shares(2, suites(*"abcd"), history) == [["c"], ["a", "b", "d"]]


def test_without_a_history_suites_are_dealt_in_turn():
    assert shares(2, suites(*"abc"), []) == [["a", "c"], ["b"]]


@pytest.mark.parametrize(
    ("earlier", "now", "found"),
    [
        ([1] * 5, 2.1, ["slow-suite"]),
        ([1] * 5, 2.0, []),
        ([1] * 4, 9, []),
        ([0.1] * 5, 0.5, []),
        ([1, 1, 50, 1, 1], 3, ["slow-suite"]),
        ([1] * 9 + [3] * 5, 3, []),
    ],
)
def test_a_suite_is_slow_past_twice_the_median_of_five(earlier, now, found):
    assert slow(timing(a=now), [timing(a=seconds) for seconds in earlier]) == found


def test_a_run_is_slow_past_one_and_a_half_times():
    assert slow(timing(3.1), [timing(2)] * 5) == ["slow-run"]
    assert slow(timing(3.0), [timing(2)] * 5) == []


def test_a_whole_run_is_not_compared_with_runs_of_some_suites():
    assert slow(timing(9), [timing(9)] * 5 + [timing(1, partial=True)] * 5) == []
    assert slow(timing(9, partial=True), [timing(1)] * 5) == []
