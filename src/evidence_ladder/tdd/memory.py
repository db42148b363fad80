"""What the cycle remembers of each test, and how a step compares with that. It reads nothing."""

import re
from datetime import datetime
from typing import NamedTuple

from evidence_ladder.model.cycle import (
    Cycle,
    Green,
    JudgedStep,
    Judgment,
    LastStep,
    Observation,
    RedTest,
    Step,
    TestId,
    by_file,
    names_of,
    tests_in,
)
from evidence_ladder.model.records import replace
from evidence_ladder.model.results import Outcome

# In the name of a table's row: an address, an id or a time, which the next run spells anew.
_VARYING = re.compile(r"0x[0-9a-f]{6,}|[0-9a-f]{8}-[0-9a-f-]{27}|\d\d:\d\d:[\d.]+", re.IGNORECASE)


class LeftRed(NamedTuple):
    """The red tests that a step did not show to pass as they were."""

    gone: list[TestId]
    rewritten: dict[TestId, str]  # each with an assertion that it lost
    skipped: list[TestId]
    not_run: list[TestId]


def left_red(seen: Observation, cycle: Cycle) -> LeftRed:
    left = LeftRed([], {}, [], [])
    skipped = seen.having(Outcome.SKIPPED)
    passed = set(map(_steady, seen.passed))
    for test, red in cycle.red.items():
        written, cases = seen.written.get(test), tests_in(red.cases)
        if written is None:
            # With no source to look in, a test that is not in the report may still exist.
            (left.not_run if test in cases and seen.target else left.gone).append(test)
        elif skipped & (cases or written.cases):
            left.skipped.append(test)
        elif lost := [
            text for key, text in red.assertions.items() if key not in written.assertions
        ]:
            left.rewritten[test] = lost[0]
        elif not written.cases:
            left.not_run.append(test)
        else:
            left.not_run.extend(case for case in cases if _steady(case) not in passed)
    return left


def only_tests_changed(seen: Observation, cycle: Cycle) -> bool:
    """Whether, since the last `red`, the tests were edited and nothing else was."""
    then, now = cycle.red_files, seen.files
    return bool(then and now and then.others == now.others and then.tests != now.tests)


def regressions(seen: Observation, cycle: Cycle) -> set[TestId]:
    """Tests that used to pass, and that fail or do not load though they were not edited."""
    broken = {
        case
        for written in seen.written.values()
        for case in written.cases
        if cycle.passing.get(case) == written.digest
    } & seen.failed
    green = set(cycle.passing.values())
    for tests in seen.unloaded:
        runnable = {test for test in tests if not seen.written[test].may_not_run}
        if all(seen.written[test].digest in green for test in runnable):
            broken |= runnable
    return broken


def new_and_passing(seen: Observation, cycle: Cycle) -> set[TestId]:
    """Tests that passed, and that neither an earlier step nor the last commit had."""
    return {
        case
        for test, written in seen.written.items()
        if test not in cycle.red and written.digest not in seen.committed
        for case in written.cases
        if case not in cycle.passing
    } & seen.passed


def still_red(seen: Observation, cycle: Cycle) -> dict[TestId, RedTest]:
    """After a proper `red`: the tests that it saw fail, and the earlier ones that still exist."""
    red = {test: known for test, known in cycle.red.items() if test in seen.written}
    old = seen.committed | set(cycle.passing.values())
    for tests in seen.unloaded:
        for test in _to_blame_for_not_loading(tests, seen, old):
            red[test] = RedTest({}, seen.written[test].assertions)
    failed = seen.failed
    only_types_failed = seen.typecheck_failed and not failed
    for test, written in seen.written.items():
        # Where only the typecheck fails, it is the new tests that it fails on.
        is_new = written.cases and written.digest not in old and not written.may_not_run
        if written.cases & failed or (only_types_failed and is_new):
            red[test] = RedTest(names_of(written.cases & failed), written.assertions)
    return red


def _to_blame_for_not_loading(
    tests: frozenset[TestId], seen: Observation, old_digests: frozenset[str]
) -> list[TestId]:
    """Choose the new tests of a file that did not load; if none is new, all of them."""
    runnable = [test for test in tests if not seen.written[test].may_not_run]
    return [test for test in runnable if seen.written[test].digest not in old_digests] or runnable


def moved_on(cycle: Cycle, judged: JudgedStep, now: datetime) -> Cycle:
    """Return the cycle after a step."""
    step, seen = judged.step, judged.observation
    passed, failed = names_of(seen.passed), names_of(seen.failed)
    last = LastStep(step, seen.state, judged.judgment, judged.next_step, passed, failed)
    cycle = replace(cycle, last=last)
    if step is Step.RED:
        cycle = replace(cycle, red_since=cycle.red_since or now)
    if judged.judgment is Judgment.FAILURE:
        return replace(cycle, failures_in_a_row=cycle.failures_in_a_row + 1)
    if step is Step.RED:
        red = by_file(still_red(seen, cycle))
        cycle = replace(cycle, seen_red=True, red_by_file=red, red_files=seen.files)
    elif step is not Step.CHARACTERIZE or not cycle.seen_red:
        cycle = replace(cycle, red_since=None, seen_red=False, red_by_file={}, red_files=None)
    if step is Step.GREEN:
        cycle = replace(cycle, green=Green(seen.target, passed, seen.snapshots))
    return replace(cycle, failures_in_a_row=0, passing_by_file=by_file(_passing(seen, cycle)))


def _passing(seen: Observation, cycle: Cycle) -> dict[TestId, str]:
    """A step that ran everything replaces what was known, so that deleted tests are forgotten."""
    is_whole = seen.target is None and not seen.failures
    failed, passed = seen.failed, seen.passed
    passing = {
        case: digest
        for case, digest in cycle.passing.items()
        if not is_whole and case not in failed
    }
    for test, written in seen.written.items():
        if test not in cycle.red:
            passing |= dict.fromkeys(written.cases & passed, written.digest)
    return passing


def _steady(case: TestId) -> TestId:
    return case._replace(name=_VARYING.sub("", case.name))
