"""Judging what a step showed against what it expects, and moving the cycle on. Pure."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from evidence_ladder.model.cycle import (
    Clock,
    Cycle,
    FailureKind,
    Green,
    JudgedStep,
    Judgment,
    LastStep,
    NextStep,
    Observation,
    Snapshots,
    State,
    Step,
    TestId,
)
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.words import code, count, some

_ACTIONS = {
    Step.RED: (
        NextStep.IMPLEMENT,
        "Write the least code that passes, then run `evidence-ladder tdd green`.",
    ),
    Step.GREEN: (
        NextStep.REFACTOR,
        "Improve the code without changing what it does, then run `evidence-ladder tdd refactor`.",
    ),
    Step.REFACTOR: (
        NextStep.COMPLETE,
        "Commit, and start the next behaviour with `evidence-ladder tdd red`.",
    ),
}
MOST_FAILURES = 3
_WARN_AFTER = timedelta(minutes=5)
_STOP_AFTER = timedelta(minutes=15)
_SPLIT = (
    "Stop, and split the task into smaller steps: go back to the last green, run "
    "`evidence-ladder tdd reset`, and start with a test that asks for less."
)


def judge_step(
    step: Step, seen: Observation, cycle: Cycle, now: datetime
) -> tuple[JudgedStep, Cycle]:
    judge = {Step.RED: _red, Step.GREEN: _green, Step.REFACTOR: _refactor}[step]
    judged = judge(seen, cycle)
    after = _moved_on(cycle, judged, now)
    clock = read_clock(after, now)
    warnings = (*judged.warnings, *_flaky(seen), *filter(None, [clock.warning]))
    return judged._replace(warnings=warnings, stop=clock.stop), after


def _red(seen: Observation, cycle: Cycle) -> JudgedStep:
    if any(failure.kind is FailureKind.BROKEN_TEST for failure in seen.failures):
        reason = "The test itself has a syntax error, so its failure says nothing of the code."
        return _failure(Step.RED, seen, reason, "Correct the test")
    if seen.state is State.GREEN:
        reason = (
            "Every test passed at once, so none shows that anything is missing. Either the "
            "behaviour already exists, or the new test asserts too little, or it did not run."
        )
        return _failure(Step.RED, seen, reason, "Make the test ask for what the code lacks")
    broken = seen.failed & cycle.last.passed if cycle.last else frozenset()
    if broken and seen.passed:
        reason = f"{_tests(broken)} passed in the last step, and now failed: {_named(broken)}."
        return _failure(Step.RED, seen, reason, "Unless that is the new test, undo what broke it")
    if seen.state is State.PARTIAL:
        reason = (
            f"Some tests failed, but {len(seen.passed):,} passed. Make sure that the new ones are "
            "those that fail, or name them as the target."
        )
        return _held(Step.RED, seen, Judgment.WARNING, reason)
    what = "The typecheck" if seen.typecheck_failed else "Every test"
    return _held(Step.RED, seen, Judgment.SUCCESS, f"{what} failed, as is right before the code.")


def _green(seen: Observation, cycle: Cycle) -> JudgedStep:
    if seen.failures:
        reason = f"Every test should pass, but there {_failures(seen)}."
        return _failure(Step.GREEN, seen, reason, "Fix the code, not the tests")
    dodged = seen.having(Outcome.SKIPPED) & cycle.last.failed if cycle.last else frozenset()
    if dodged:
        reason = f"{_tests(dodged)} that failed did not pass, but got skipped: {_named(dodged)}."
        return _held(Step.GREEN, seen, Judgment.WARNING, reason)
    if not cycle.seen_red:
        reason = (
            "Every test passed, but no `red` saw one fail before, so nothing shows that they can."
        )
        return _held(Step.GREEN, seen, Judgment.WARNING, reason)
    return _held(Step.GREEN, seen, Judgment.SUCCESS, "Every test passed.")


def _refactor(seen: Observation, cycle: Cycle) -> JudgedStep:
    green = cycle.green
    if green is None:
        unknown = "There was no `green` to compare the tests and the snapshots with."
        return _kept(seen, frozenset())._replace(warnings=(unknown,))
    absent = green.passed - seen.passed - seen.failed
    gone = frozenset(test for test in absent if _takes_in(seen.target, green.target, test))
    judged = _kept(seen, gone)._replace(snapshots=Snapshots.UNCHANGED)
    warnings = []
    if unrun := absent - gone:
        warnings.append(f"This target leaves out {_tests(unrun)} that `green` ran.")
    if changed := _changed(green.snapshots, seen.snapshots):
        warnings.append(f"Snapshots changed, which a refactoring never needs: {changed}.")
        judged = judged._replace(snapshots=Snapshots.CHANGED)
    elif not seen.snapshots:
        judged = judged._replace(snapshots=Snapshots.NONE)
    if changed and judged.judgment is Judgment.SUCCESS:
        judged = judged._replace(judgment=Judgment.WARNING)
    return judged._replace(warnings=tuple(warnings))


def _kept(seen: Observation, gone: frozenset[TestId]) -> JudgedStep:
    if seen.failures:
        reason = f"A refactoring keeps every test passing, but there {_failures(seen)}."
        return _failure(Step.REFACTOR, seen, reason, "Undo the last change")
    if gone:
        reason = f"Since `green`, {_tests(gone)} went missing or got skipped: {_named(gone)}."
        remedy = "Bring back what is gone (after a renaming, run `green` first)"
        return _failure(Step.REFACTOR, seen, reason, remedy)
    return _held(Step.REFACTOR, seen, Judgment.SUCCESS, "Every test still passes.")


def _takes_in(target: str | None, earlier: str | None, test: TestId) -> bool:
    """Whether `target` would have run a test that the `earlier` target ran."""
    if target is None or target == earlier:
        return True
    return any(
        f"{path}/".startswith((f"{target}/", f"{target}::")) for path in (earlier, test.file)
    )


def _changed(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    return some([code(path) for path in sorted(dict(before.items() ^ now.items()))])


def _moved_on(cycle: Cycle, judged: JudgedStep, now: datetime) -> Cycle:
    step, seen = judged.step, judged.observation
    last = LastStep(step, seen.state, judged.judgment, judged.next_step, seen.passed, seen.failed)
    cycle = cycle._replace(last=last)
    if step is Step.RED:
        cycle = cycle._replace(red_since=cycle.red_since or now)
    if judged.judgment is Judgment.FAILURE:
        return cycle._replace(failures_in_a_row=cycle.failures_in_a_row + 1)
    if step is Step.GREEN:
        return Cycle(last, green=Green(seen.target, seen.passed, seen.snapshots))
    stopped = cycle.failures_in_a_row >= MOST_FAILURES  # which only `green` or `reset` lifts
    return cycle._replace(
        seen_red=cycle.seen_red or step is Step.RED,
        failures_in_a_row=cycle.failures_in_a_row if stopped else 0,
    )


def _held(step: Step, seen: Observation, judgment: Judgment, reason: str) -> JudgedStep:
    return JudgedStep(step, seen, judgment, reason, *_ACTIONS[step])


def _failure(step: Step, seen: Observation, reason: str, remedy: str) -> JudgedStep:
    action = f"{remedy}, then run `evidence-ladder tdd {step}` again."
    return JudgedStep(step, seen, Judgment.FAILURE, reason, NextStep.FIX, action)


def _flaky(seen: Observation) -> Iterator[str]:
    if flaky := seen.having(Outcome.FLAKY):
        yield f"{_tests(flaky)} passed only on a retry, which is no evidence: {_named(flaky)}."


def _failures(seen: Observation) -> str:
    number = len(seen.failures)
    return f"{'is' if number == 1 else 'are'} {count(number, 'failure')}"


def _tests(tests: frozenset[TestId]) -> str:
    return count(len(tests), "test")


def _named(tests: Iterable[TestId]) -> str:
    return some([code(test.name) for test in sorted(tests)], 5)


def read_clock(cycle: Cycle, now: datetime) -> Clock:
    lasted = max(now - (cycle.red_since or now), timedelta())
    clock = Clock(lasted.total_seconds() if cycle.red_since else None)
    red = f"RED has lasted {lasted // timedelta(minutes=1)} minutes"
    if lasted > _STOP_AFTER:
        return clock._replace(stop=f"{red}, past the limit of 15. {_SPLIT}")
    if lasted > _WARN_AFTER:
        clock = clock._replace(warning=f"{red}: past 5, the step may be too large. 15 is a stop.")
    if cycle.failures_in_a_row >= MOST_FAILURES:
        return clock._replace(stop=f"{cycle.failures_in_a_row} steps in a row failed. {_SPLIT}")
    return clock
