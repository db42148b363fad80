"""The contract's table, the clock and the stop rule, from reports."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.suites import junit

RED, PARTIAL, GREEN = {"a": "fail"}, {"a": "fail", "b": "pass"}, {"a": "pass", "b": "pass"}


class Cycle:
    def __init__(self, project):
        self.project = project
        self.now = datetime(2027, 1, 31, 12, tzinfo=UTC)

    def wait(self, **time):
        self.now += timedelta(**time)

    def __call__(self, step, tests=None, *target):
        report = () if tests is None else ("--junit", self.project.write("j.xml", junit(**tests)))
        ran = self.project.cli("tdd", step, *target, *report, "--format", "json")
        return {**ran.json, "exit": ran.status}


@pytest.fixture
def tdd(project, monkeypatch):
    cycle = Cycle(project)
    monkeypatch.setattr("evidence_ladder.cli.tdd.now", lambda: cycle.now)
    return cycle


def brief(step):
    return f"{step['state']} {step['judgment']} {step['nextStep']} {step['exit']}"


@pytest.mark.parametrize(
    ("step", "tests", "judged"),
    [
        ("red", RED, "RED SUCCESS implement 0"),
        ("red", {"a": "fail", "b": "skip"}, "RED SUCCESS implement 0"),
        ("red", PARTIAL, "PARTIAL WARNING implement 0"),
        ("red", GREEN, "GREEN FAILURE fix 1"),
        ("green", RED, "RED FAILURE fix 1"),
        ("green", PARTIAL, "PARTIAL FAILURE fix 1"),
        ("green", GREEN, "GREEN SUCCESS refactor 0"),
        ("refactor", RED, "RED FAILURE fix 1"),
        ("refactor", PARTIAL, "PARTIAL FAILURE fix 1"),
        ("refactor", GREEN, "GREEN SUCCESS complete 0"),
    ],
)
def test_each_step_is_judged_by_the_table(tdd, step, tests, judged):
    tdd("red", RED)
    assert brief(tdd(step, tests)) == judged


@pytest.mark.parametrize("tests", [{}, {"a": "skip"}])
def test_no_test_run_is_no_step(tdd, tests):
    assert tdd("green", tests)["exit"] == 2
    assert tdd("status")["step"] is None


def test_a_test_that_passes_at_once_is_told_why_that_fails(tdd):
    assert "already exists" in tdd("red", GREEN)["reason"]


def test_red_fails_if_it_broke_a_test_that_passed(tdd):
    tdd("green", GREEN)
    step = tdd("red", {"a": "pass", "b": "fail", "new": "fail"})
    assert brief(step) == "PARTIAL FAILURE fix 1"
    assert "`shop::b`" in step["reason"]


def test_green_warns_unless_a_red_saw_a_failure(tdd):
    assert brief(tdd("green", GREEN)) == "GREEN WARNING refactor 0"
    tdd("red", GREEN)
    assert brief(tdd("green", GREEN)) == "GREEN WARNING refactor 0"


def test_green_fails_if_the_failing_test_was_skipped_instead(tdd):
    tdd("red", PARTIAL)
    assert tdd("green", {"a": "skip", "b": "pass"})["judgment"] == "FAILURE"


@pytest.mark.parametrize("tests", [{"a": "pass"}, {"a": "pass", "b": "skip"}])
def test_refactor_fails_for_as_long_as_a_test_is_gone(tdd, tests):
    tdd("green", GREEN)
    for _ in range(2):
        step = tdd("refactor", tests)
        assert brief(step) == "GREEN FAILURE fix 1"
        assert "`shop::b`" in step["reason"]
    assert tdd("refactor", GREEN)["judgment"] == "SUCCESS"


@pytest.mark.parametrize(
    ("target", "judgment"),
    [("./tests/a/", "FAILURE"), ("tests", "FAILURE"), (".", "FAILURE"), ("tests/a/b", "SUCCESS")],
)
def test_a_narrower_target_loses_no_test_but_says_what_it_leaves_out(tdd, target, judgment):
    tdd("green", GREEN, "tests/a")
    step = tdd("refactor", {"a": "pass"}, target)
    assert (step["judgment"], bool(step["warnings"])) == (judgment, judgment == "SUCCESS")


@pytest.mark.parametrize(
    ("path", "before", "after", "said"),
    [
        ("__snapshots__/a.snap", "one\n", "one\r\n", "unchanged"),
        ("__snapshots__/a.snap", "one", "two", "changed"),
        ("a.test.ts", "toMatchInlineSnapshot(`1`)", "x; toMatchInlineSnapshot(` 1`)", "unchanged"),
        ("a.test.ts", "toMatchInlineSnapshot(`1`)", "toMatchInlineSnapshot(`2`)", "changed"),
        ("a.test.ts", "one", "two", "none"),
    ],
)
def test_refactor_says_whether_the_snapshots_changed(tdd, project, path, before, after, said):
    project.write(path, before.encode())
    tdd("green", GREEN)
    project.write(path, after.encode())
    step = tdd("refactor", GREEN)
    assert (step["snapshots"], step["judgment"] == "WARNING") == (said, said == "changed")


def test_the_clock_runs_from_the_first_red_warns_at_five_and_stops_at_fifteen(tdd):
    tdd("red", RED)
    tdd.wait(minutes=5)
    assert tdd("red", RED)["warnings"] == []
    tdd.wait(minutes=10)
    step = tdd("red", RED)
    assert (len(step["warnings"]), step["stop"], step["exit"]) == (1, None, 0)
    tdd.wait(seconds=1)
    step = tdd("red", RED)
    assert brief(step) == "RED FAILURE fix 1"
    assert "split the task" in step["stop"]
    status = tdd("status")
    assert (status["redSeconds"], status["stop"], status["exit"]) == (901, step["stop"], 1)


def test_three_failures_in_a_row_are_a_stop_that_stays(tdd):
    assert [bool(tdd("green", RED)["stop"]) for _ in range(3)] == [False, False, True]
    assert tdd("red", RED)["exit"] == 1


def test_failures_that_are_not_in_a_row_are_no_stop(tdd):
    steps = [tdd(step, RED) for step in ("green", "green", "red", "green", "green")]
    assert not any(step["stop"] for step in steps)


@pytest.mark.parametrize("clearing", [("green", GREEN), ("reset",)])
def test_green_or_reset_clears_the_clock_and_the_failures(tdd, clearing):
    for step in ("red", "green", "green", "green"):
        tdd(step, RED)
    tdd.wait(hours=1)
    cleared = tdd(*clearing)
    assert (cleared["stop"], cleared["exit"]) == (None, 0)
    status = tdd("status")
    assert (status["redSeconds"], status["failuresInARow"]) == (None, 0)
