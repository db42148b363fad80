"""Trying mutants in a runner that keeps the tests loaded, so that none pays for its start."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evidence_ladder.prove.copy import Copy
from evidence_ladder.prove.mutation import Mutant
from evidence_ladder.prove.sandbox import NO_FILES, Batch, Files, OutOfTime, Sandbox, time_limit
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.runners.provers.prover import Trace, TracedTest

_SPARE_CPU_SECONDS = 0.5


class NotWarm(Exception):
    """The warm runner cannot be relied on for this mutant."""


class WarmResult(NamedTuple):
    passed: int
    failed: TracedTest | None = None
    timed_out: bool = False
    is_reached: bool = True  # False if a cache or a kept fixture stood in for the mutated line
    shares_process: bool = False  # with earlier mutants, which may have left something behind


class Runs:
    """Tests that one run takes, and what is known of running them.

    `loaded` is all that their warm runner holds, and `laid` are files to change in the copy.
    """

    def __init__(
        self,
        batch: Batch,
        trace: Trace | None,
        seconds: float,
        loaded: Batch,
        laid: Files = NO_FILES,
    ) -> None:
        self.batch, self.trace, self.limit = batch, trace, time_limit(seconds)
        self.loaded, self.laid = loaded, laid
        self.tests = [test for test in trace.by_test if test.title] if trace else []
        self.warmed: set[TracedTest] = set()  # those that were seen to pass in the warm runner
        self.cold: set[TracedTest] = set()  # and those that were seen not to
        self.warm_seconds = 0.0  # that those took there
        self.stays_cold = False  # they do not pass warm

    def reaching(self, mutant: Mutant) -> list[TracedTest] | None:
        """List the tests that run a mutant's lines. None if those may run outside any test."""
        found = reaching(self.trace, mutant)
        return None if found is None else [test for test in self.tests if test in found]

    def calling(self, mutant: Mutant) -> list[TracedTest] | None:
        """List the tests that run a mutant's lines themselves. None if that is not measured."""
        if not self.trace or not prover_of(self.batch.suite).tells_tests_apart:
            return None
        if prover_of(self.batch.suite).reloads_modules or mutant.path not in self.trace.callable:
            return None
        lines, by_test = set(mutant.lines), self.trace.by_test
        return [t for t in self.tests if not lines.isdisjoint(by_test[t].get(mutant.path, ()))]

    def to_run_warm(self, tests: list[TracedTest] | None) -> list[TracedTest]:
        """Choose what the warm runner runs for a mutant that these tests reach."""
        if tests is None and prover_of(self.batch.suite).reloads_modules:
            tests = self.tests
        if not tests or self.stays_cold:
            raise NotWarm
        return tests

    def put_first(self, killer: TracedTest) -> None:
        """Give the next mutant to the test that killed the last."""
        self.tests = sorted(self.tests, key=lambda test: test != killer)


def reaching(trace: Trace | None, mutant: Mutant) -> set[TracedTest] | None:
    """Find the tests that run a mutant's lines. None if those may run outside any test."""
    if not trace or mutant.line not in trace.callable.get(mutant.path, ()):
        return None
    lines, found = set(mutant.lines), set()
    for test, ran in trace.by_test.items():
        if not lines.isdisjoint(ran.get(mutant.path, ())):
            found.add(test)
    return found if all(test.title for test in found) else None


class WarmRunner:
    """Any method may raise NotWarm or OutOfTime."""

    def __init__(
        self, sandbox: Sandbox, read: Callable[[str], bytes], seconds_left: Callable[[], float]
    ) -> None:
        self._sandbox, self._read, self._seconds_left = sandbox, read, seconds_left

    def warm_up(self, copy: Copy, runs: Runs, tests: Sequence[TracedTest]) -> None:
        """See that the tests pass in the warm runner, and time them there."""
        tests = [test for test in tests if test not in runs.warmed]
        if not tests:
            return
        try:
            runs.warm_seconds += self.require_pass(copy, runs, tests)
        except NotWarm:
            runs.stays_cold = not runs.warmed
            raise
        runs.warmed.update(tests)

    def usable(self, copy: Copy, runs: Runs, tests: Sequence[TracedTest]) -> list[TracedTest]:
        """Warm up those of the tests that pass in the warm runner, and list them."""
        tests = [test for test in tests if test not in runs.cold]
        try:
            self.warm_up(copy, runs, tests)
        except NotWarm:
            for test in tests:
                try:
                    self.warm_up(copy, runs, [test])
                except NotWarm:
                    runs.cold.add(test)
            runs.stays_cold = not runs.warmed
        if usable := [test for test in tests if test in runs.warmed]:
            return usable
        raise NotWarm

    def require_pass(self, copy: Copy, runs: Runs, tests: Sequence[TracedTest]) -> float:
        """Run tests with no mutant, and return the seconds that they took."""
        result, seconds = self._ask(copy, runs, tests, None)
        if result.passed != len(tests) or result.failed or result.timed_out:
            raise NotWarm
        return seconds

    def run(
        self, copy: Copy, runs: Runs, tests: Sequence[TracedTest], mutant: Mutant
    ) -> WarmResult:
        """Run tests on a mutant, up to the first failure."""
        if strangers := self._sandbox.not_set_up(copy, runs.loaded, runs.laid, tests):
            self.require_pass(copy, runs, strangers)
        return self._ask(copy, runs, tests, mutant)[0]

    def _ask(
        self, copy: Copy, runs: Runs, tests: Sequence[TracedTest], mutant: Mutant | None
    ) -> tuple[WarmResult, float]:
        seconds = min(runs.limit, self._seconds_left())
        # CPU time, unlike the clock, does not run faster on a busy machine.
        usual = runs.warm_seconds if runs.warmed.issuperset(tests) else runs.limit
        order = {"tests": tests, "seconds": seconds, "cpu": 3 * usual + _SPARE_CPU_SECONDS}
        mutated = {}
        if mutant:
            mutated[mutant.path] = mutant.applied(self._read(mutant.path))
            order |= {"file": copy.tree.absolute(mutant.path), "line": mutant.line}
        try:
            reply, taken = self._sandbox.ask(copy, runs.loaded, runs.laid, mutated, order)
        except TimeoutError:
            if seconds < runs.limit:
                raise OutOfTime from None
            return WarmResult(0, timed_out=True), seconds
        if not reply:
            raise NotWarm
        result = WarmResult(
            reply["passed"],
            TracedTest(*reply["failed"]) if reply["failed"] else None,
            reply["timed_out"],
            is_reached=reply.get("reached", True),
            shares_process=reply.get("reused", False),
        )
        return result, taken
