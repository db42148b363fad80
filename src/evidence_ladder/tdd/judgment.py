"""Judging what a step showed against what it expects. It reads nothing."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime

from evidence_ladder.model.cycle import (
    Cycle,
    FailureKind,
    JudgedStep,
    Judgment,
    NextStep,
    Observation,
    Snapshots,
    State,
    Step,
    TestId,
    tests_in,
)
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.words import code, count, some
from evidence_ladder.tdd import memory
from evidence_ladder.tdd.clock import read_clock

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
        "Run `evidence-ladder check` if the project has laws, then commit. Start the next "
        "behaviour with `evidence-ladder tdd red`.",
    ),
    Step.CHARACTERIZE: (
        NextStep.COMPLETE,
        "Run `evidence-ladder run && evidence-ladder check` to see what is still missing.",
    ),
}
_IF_IT_WAS_WRONG = (
    " If the test was wrong, undo the code, correct the test, and run `evidence-ladder tdd red`."
)


def judge_step(
    step: Step, seen: Observation, cycle: Cycle, now: datetime
) -> tuple[JudgedStep, Cycle]:
    """Return the judgment, and the cycle after it. At a stop, only a `green` can succeed."""
    judged = _JUDGES[step](seen, cycle)
    is_stopped = read_clock(cycle, now).stop is not None
    if is_stopped and step is not Step.GREEN and judged.judgment is not Judgment.FAILURE:
        judged = _failure(step, seen, "The cycle has stopped, so this step does not count.", "")
    after = memory.moved_on(cycle, judged, now)
    clock = read_clock(after, now)
    warnings = (*judged.warnings, *_flaky(seen), *filter(None, [clock.warning]))
    action = clock.stop or judged.action
    return judged._replace(warnings=warnings, stop=clock.stop, action=action), after


def _red(seen: Observation, cycle: Cycle) -> JudgedStep:
    if refusal := _improper_red(seen, cycle):
        return refusal
    judgment = Judgment.SUCCESS
    if seen.state is not State.PARTIAL:
        what = "The typecheck" if seen.typecheck_failed else "Every test"
        reason = f"{what} failed, as expected before the code is written."
    elif new := memory.new_and_passing(seen, cycle):
        judgment = Judgment.WARNING
        reason = (
            f"Some tests failed, but {len(new):,} passed that may be new: {_named(new)}. Make "
            "sure that the new tests are the ones that fail, or name them as the target."
        )
    else:
        reason = (
            f"There {_failures(seen)}, as expected before the code is written, and "
            f"{count(len(seen.passed), 'older test')} passed."
        )
    judged = _held(Step.RED, seen, judgment, reason)
    if dropped := cycle.red.keys() - memory.still_red(seen, cycle).keys():
        warning = (
            f"These red tests no longer exist, so `green` will not need them: {_named(dropped)}."
        )
        return judged._replace(warnings=(warning,))
    return judged


def _improper_red(seen: Observation, cycle: Cycle) -> JudgedStep | None:
    kinds = {failure.kind for failure in seen.failures}
    if FailureKind.BROKEN_TEST in kinds:
        reason = "The test itself has a syntax error, so its failure says nothing of the code."
        return _failure(Step.RED, seen, reason, "Correct the test")
    if mistake := next((failure for failure in seen.failures if failure.is_test_mistake), None):
        reason = f"No code could make {code(mistake.name)} pass: the mistake is in the test."
        return _failure(Step.RED, seen, reason, "Correct the test, as its diagnosis says")
    if placeholders := _placeholders(seen):
        reason = f"This test fails whatever the code does: {_named(placeholders)}."
        return _failure(Step.RED, seen, reason, "Assert on what the code returns")
    if FailureKind.SYNTAX_ERROR in kinds:
        reason = "The code does not parse, so every test would fail, whatever it asserts."
        return _failure(Step.RED, seen, reason, "Correct the syntax error")
    if seen.state is State.GREEN:
        reason = (
            "Every test passed at once, so none shows that anything is missing. Either the "
            "behaviour already exists, or the new test asserts too little, or it did not run."
        )
        judged = _failure(
            Step.RED, seen, reason, "Make the test assert behaviour that the code does not have yet"
        )
        other = _command(Step.GREEN, None)
        if not cycle.red:
            other = _command(Step.CHARACTERIZE, seen.target or "FILE")
        return judged._replace(action=f"{judged.action} If the code is there already, run {other}.")
    if broken := memory.regressions(seen, cycle):
        reason = f"{_tests(broken)} passed before, and now failed with no edit: {_named(broken)}."
        judged = _failure(Step.RED, seen, reason, "Undo what broke it")
        more = " If new test data is meant to fail it, run `evidence-ladder tdd reset` first."
        return judged._replace(action=judged.action + more)
    return None


def _placeholders(seen: Observation) -> list[TestId]:
    """Find the failed tests that no code can pass, such as `assert False`."""
    failed = seen.failed
    return [id for id, test in seen.written.items() if test.cannot_pass and test.cases & failed]


def _green(seen: Observation, cycle: Cycle) -> JudgedStep:
    if seen.failures:
        reason = f"Every test should pass, but there {_failures(seen)}."
        if any(failure.is_test_mistake for failure in seen.failures):
            return _failure(Step.GREEN, seen, reason, "Correct the test, but not what it asserts")
        return _failure(Step.GREEN, seen, reason, "Fix the code, not the tests")
    if unearned := _unearned(Step.GREEN, seen, cycle):
        return unearned
    if not cycle.seen_red:
        reason = (
            "Every test passed, but `tdd red` saw none of them fail first, so nothing shows that "
            "they can fail."
        )
        return _held(Step.GREEN, seen, Judgment.WARNING, reason)
    return _held(Step.GREEN, seen, Judgment.SUCCESS, "Every test passed.")


def _unearned(step: Step, seen: Observation, cycle: Cycle) -> JudgedStep | None:
    """Give the failure of a step in which nothing failed, but a red test did not pass as it was."""
    left = memory.left_red(seen, cycle)
    if left.gone:
        reason = f"A red test was deleted or renamed: {_named(left.gone)}."
        remedy = "Put it back under the same name"
    elif left.rewritten:
        test, assertion = min(left.rewritten.items())
        reason = f"{code(test.name)} was red with {code(assertion)}, which was removed or changed."
        remedy = "Put that back, and make the code pass it"
    elif left.skipped:
        reason = f"A red test was skipped, so it did not pass: {_named(left.skipped)}."
        remedy = "Remove the skip, and make the code pass it"
    elif left.not_run:
        reason = f"A red test did not run: {_named(left.not_run)}."
        if seen.target:
            action = f"Run {_command(step, None)} on a path that includes it, or with no path."
            return JudgedStep(step, seen, Judgment.FAILURE, reason, NextStep.FIX, action)
        remedy = "Restore any parameters that it lost, and make sure that a suite runs it"
    elif memory.only_tests_changed(seen, cycle):
        reason = f"Only tests have changed since this was red: {_named(cycle.red)}."
        action = (
            "Undo that edit, and make the code pass it. If the code needs no change, run "
            "`evidence-ladder tdd reset`, then `evidence-ladder tdd characterize FILE`."
        )
        return JudgedStep(step, seen, Judgment.FAILURE, reason, NextStep.FIX, action)
    else:
        return None
    judged = _failure(step, seen, reason, remedy)
    return judged._replace(action=judged.action + _IF_IT_WAS_WRONG)


def _characterize(seen: Observation, cycle: Cycle) -> JudgedStep:
    step = Step.CHARACTERIZE
    ran = {test: written for test, written in seen.written.items() if written.cases & seen.passed}
    if seen.failures:
        reason = f"A test of code that exists should pass, but there {_failures(seen)}."
        judged = _failure(step, seen, reason, "Make it expect what the code does")
        other = f" If the code is what is wrong, run {_command(Step.RED, seen.target)}."
        return judged._replace(action=judged.action + other)
    if hollow := [test for test, written in ran.items() if written.hollow]:
        reason = f"{_tests(hollow)} would pass whatever the code did: {_named(hollow)}."
        return _failure(step, seen, reason, "Call the code, and assert on what it does")
    if red := ran.keys() & cycle.red.keys():
        reason = f"Use `tdd green` for a test that was red in this cycle: {_named(red)}."
        action = f"Run {_command(Step.GREEN, seen.target)}."
        return JudgedStep(step, seen, Judgment.FAILURE, reason, NextStep.FIX, action)
    judged = _held(step, seen, Judgment.SUCCESS, "Every test passed on the code as it is.")
    if unread := [test for test, written in ran.items() if not written.digest]:
        warning = f"No source could be read for {_named(unread)}, so it may assert nothing."
        return judged._replace(warnings=(warning,))
    return judged


def _refactor(seen: Observation, cycle: Cycle) -> JudgedStep:
    green = cycle.green
    if green is None:
        unknown = "There was no `green` to compare the tests and the snapshots with."
        return _kept(seen, cycle, frozenset())._replace(warnings=(unknown,))
    absent = tests_in(green.passed) - seen.passed - seen.failed
    gone = frozenset(test for test in absent if _includes(seen.target, green.target, test))
    judged = _kept(seen, cycle, gone)._replace(snapshots=Snapshots.UNCHANGED)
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


def _kept(seen: Observation, cycle: Cycle, gone: frozenset[TestId]) -> JudgedStep:
    if seen.failures:
        reason = f"A refactoring keeps every test passing, but there {_failures(seen)}."
        return _failure(Step.REFACTOR, seen, reason, "Undo the last change")
    if unearned := _unearned(Step.REFACTOR, seen, cycle):
        return unearned
    if gone:
        reason = f"Since `green`, {_tests(gone)} disappeared or got skipped: {_named(gone)}."
        remedy = "Restore the tests (if you renamed one, run `tdd green` first)"
        return _failure(Step.REFACTOR, seen, reason, remedy)
    return _held(Step.REFACTOR, seen, Judgment.SUCCESS, "Every test still passes.")


def _includes(target: str | None, earlier: str | None, test: TestId) -> bool:
    """Return True if `target` would have run a test that the `earlier` target ran."""
    if target is None or target == earlier:
        return True
    return any(
        f"{path}/".startswith((f"{target}/", f"{target}::")) for path in (earlier, test.file)
    )


def _changed(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    return some([code(path) for path in sorted(dict(before.items() ^ now.items()))])


_JUDGES = {
    Step.RED: _red,
    Step.GREEN: _green,
    Step.REFACTOR: _refactor,
    Step.CHARACTERIZE: _characterize,
}


def _held(step: Step, seen: Observation, judgment: Judgment, reason: str) -> JudgedStep:
    return JudgedStep(step, seen, judgment, reason, *_ACTIONS[step])


def _failure(step: Step, seen: Observation, reason: str, remedy: str) -> JudgedStep:
    action = f"{remedy}, then run {_command(step, seen.target)} again."
    return JudgedStep(step, seen, Judgment.FAILURE, reason, NextStep.FIX, action)


def _command(step: Step, target: str | None) -> str:
    """A target that a message would have to shorten or respell is left for the user to fill in."""
    if target and code(target) != f"`{target}`":
        target = "TARGET"
    return f"`{shlex.join(['evidence-ladder', 'tdd', step, *filter(None, [target])])}`"


def _flaky(seen: Observation) -> Iterator[str]:
    if flaky := seen.having(Outcome.FLAKY):
        yield f"{_tests(flaky)} passed only on a retry, which is no evidence: {_named(flaky)}."


def _failures(seen: Observation) -> str:
    number = len(seen.failures)
    return f"{'is' if number == 1 else 'are'} {count(number, 'failure')}"


def _tests(tests: Collection[TestId]) -> str:
    return count(len(tests), "test")


def _named(tests: Iterable[TestId]) -> str:
    return some([code(test.name) for test in sorted(tests)], 5)
