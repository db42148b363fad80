"""Running a law's tests on its mutants, so that neither a kill nor a survival is an accident.

A mutant first meets only the tests that reach its line, in a warm runner. A failure there counts
once that test has passed with no mutant and, straight after, failed with it again. The first time,
it must fail twice in a row, which a test that fails every second run does not. A mutant that
passes is a suspect, until all of the law's tests have passed on it in a new process.
"""

import contextlib
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache

from evidence_ladder.languages.naming import plain_title
from evidence_ladder.model.proofs import Incomplete
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code
from evidence_ladder.prove.copy import Copy
from evidence_ladder.prove.mutation import Mutant, applied_together
from evidence_ladder.prove.sandbox import (
    NO_FILES,
    Batch,
    ObservedRun,
    OutOfTime,
    Sandbox,
    require_green,
    timed_out,
    went_red,
)
from evidence_ladder.prove.selection import LawTests, batches
from evidence_ladder.prove.switches import killed_in_one_build
from evidence_ladder.prove.warm import NotWarm, Runs, WarmRunner
from evidence_ladder.runners import runner_named
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.job import Pick
from evidence_ladder.runners.provers.prover import TracedTest

TIMEOUT = "timeout"
COMPILER = "the compiler"  # it refused the mutant, which is thus no bug that a test could find
_UNLOADABLE = b")(\n"  # in any language


class Untried(Exception):
    """The budget has run out, or the tests no longer pass with no mutant."""


class Trials:
    """Tries mutants until a deadline. Any method may raise Untried."""

    def __init__(self, tree: Tree, sandbox: Sandbox, deadline: float) -> None:
        self._read, self._sandbox, self.deadline = cache(tree.read), sandbox, deadline
        self._warm = WarmRunner(sandbox, self._read, self._seconds_left)
        self._runs: dict[str, list[Runs]] = {}
        self._steady: set[TracedTest | str] = set()  # tests that failed twice in a row on a mutant
        self._unchecked: dict[Runs, set[Pick]] = {}  # killers that have not passed since
        self.dirty: Incomplete | None = None  # why no more mutants are tried

    def start(
        self, law: LawTests, everyone: Sequence[LawTests], *, may_share: bool = False
    ) -> list[ObservedRun]:
        """Run a law's tests with no mutant. `everyone` are the laws that share a warm runner.

        With `may_share`, an earlier run of these tests among others will do.
        """
        observed, runs = [], []
        for batch in batches(law.tests):
            run = self._observe(batch, law.code.files, may_share)
            if went_red(run.attempt) and run.trace:  # tracing itself may be the cause
                run = self._observe(batch, ())
            require_green(run.attempt, batch, f"The tests of {law.law.id}", "with no mutant")
            picks = (t.pick for other in everyone for t in other.tests if t.suite == batch.suite)
            loaded = batch._replace(picks=tuple(dict.fromkeys(picks)))
            observed.append(run)
            runs.append(Runs(batch, run.trace, run.attempt.seconds, loaded))
        self._runs[law.law.id] = runs
        return observed

    def killer(self, law: LawTests, mutant: Mutant) -> str | None:
        """Return what kills a mutant, among the tests that reach it."""
        if law.law.id not in self._runs:
            raise Untried
        for runs in self._runs[law.law.id]:
            tests = runs.reaching(mutant)
            if tests == []:
                continue
            with self._turn(runs) as copy:
                try:
                    found = self._warm_killer(copy, runs, tests, mutant)
                    name = _name(found, law) if isinstance(found, TracedTest) else found
                except NotWarm:
                    name = self._cold_killer(copy, runs, tests, mutant)
            if name:
                return name
        return None

    def killed_together(self, law: LawTests, mutants: Sequence[Mutant]) -> dict[Mutant, bool]:
        """Say which mutants the tests kill, of those that can all be tried in one build."""
        killed: dict[Mutant, bool] = {}
        unknown: set[Mutant] = set()
        for runs in self._runs[law.law.id]:
            own = [m for m in mutants if not killed.get(m) and runs.reaching(m) != []]
            batch = runs.batch.within(runs.limit)
            with self._within(runs.limit):
                found = killed_in_one_build(self._sandbox, batch, NO_FILES, self._read, own)
            unknown.update(set(own) - found.keys())
            killed |= found
        return {m: is_dead for m, is_dead in killed.items() if is_dead or m not in unknown}

    def is_soon_killed(self, law: LawTests, most: int | None, mutant: Mutant) -> bool:
        """Try a mutant once, on the `most` tests that reach it, the latest killers first.

        No run without the mutant follows a kill, so call `require_clean` after the last one.
        """
        for runs in self._runs[law.law.id]:
            tests = runs.reaching(mutant)
            if tests is None and not runs.stays_cold:
                tests = runs.calling(mutant)  # what also runs on import needs no new process yet
            if tests == []:
                continue
            with self._turn(runs) as copy:
                try:
                    is_killed = self._is_soon_killed_warm(
                        copy, runs, runs.to_run_warm(tests)[:most], mutant
                    )
                except NotWarm:
                    is_killed = bool(self._steady_killer(copy, runs.batch, runs.limit, mutant))
                    self._unchecked.setdefault(runs, set()).update(runs.batch.picks)
            if is_killed:
                return True
        return False

    def _is_soon_killed_warm(
        self, copy: Copy, runs: Runs, tests: list[TracedTest], mutant: Mutant
    ) -> bool:
        tests = self._warm.usable(copy, runs, tests)
        result = self._warm.run(copy, runs, tests, mutant)
        if not result.failed:
            return result.timed_out
        if result.failed not in self._steady:
            return bool(self._warm_killer(copy, runs, tests, mutant))
        runs.put_first(result.failed)
        if result.shares_process:  # an earlier mutant may be the cause
            self._warm.require_pass(copy, runs, [result.failed])
            return True
        own = filter(result.failed.is_picked_by, runs.batch.picks)
        self._unchecked.setdefault(runs, set()).update(own)
        return True

    def require_clean(self) -> None:
        """See that the killers still pass with no mutant: one may have left something behind."""
        while self._unchecked:
            runs, picks = self._unchecked.popitem()
            tests = [test for test in runs.warmed if any(map(test.is_picked_by, picks))]
            with self._turn(runs) as copy:
                try:
                    self._warm.require_pass(copy, runs, runs.to_run_warm(sorted(tests)))
                except NotWarm:
                    self._passing(copy, runs, picks)

    def confirm(
        self, law: LawTests, suspects: Sequence[Mutant]
    ) -> Iterable[tuple[Mutant, str | None]]:
        """Run all of a law's tests on suspects that do not overlap, and give each one's killer.

        One run settles them all if it passes. If not, each half gets a run of its own.
        """
        if self._passes(law, applied_together(suspects, self._read)):
            yield from ((mutant, None) for mutant in suspects)
        elif len(suspects) > 1:
            yield from self.confirm(law, suspects[: len(suspects) // 2])
            yield from self.confirm(law, suspects[len(suspects) // 2 :])
        else:
            for runs in self._runs[law.law.id]:
                with self._turn(runs) as copy:
                    name = self._cold_killer(copy, runs, None, suspects[0])
                if name:
                    break
            yield suspects[0], name

    def loads(self, law: LawTests, path: str) -> bool:
        """Return True if the law's tests load a file at all, and not a build of it."""
        traces = (runs.trace for runs in self._runs[law.law.id] if runs.trace)
        ran = any(path in lines for trace in traces for lines in trace.by_test.values())
        return ran or not self._passes(law, {path: _UNLOADABLE})

    def unlinked_killers(
        self, law: LawTests, others: Batch, survivors: Sequence[Mutant]
    ) -> Iterable[tuple[Mutant, str]]:
        """For each survivor that has one, a selector of a test among `others` that kills it."""
        run = self._observe(others, law.code.files)
        runs = Runs(others, run.trace, run.attempt.seconds, others)
        runs.tests = [
            test for test in runs.tests if not any(test.is_picked_by(t.pick) for t in law.tests)
        ]
        for mutant in survivors:
            if tests := runs.reaching(mutant):
                with contextlib.suppress(NotWarm), self._turn(runs) as copy:
                    found = self._warm_killer(copy, runs, tests, mutant)
                    if isinstance(found, TracedTest) and found.title:
                        yield mutant, f"{found.file}: {found.title}"

    def _warm_killer(
        self, copy: Copy, runs: Runs, tests: list[TracedTest] | None, mutant: Mutant
    ) -> TracedTest | str | None:
        tests = runs.to_run_warm(tests)
        self._warm.warm_up(copy, runs, tests if runs.warmed else runs.tests)
        result = self._warm.run(copy, runs, tests, mutant)
        if result.timed_out:
            self._warm.require_pass(copy, runs, tests)
            return TIMEOUT
        if not result.failed:
            return None
        failed = result.failed
        witness = [failed] if failed.title else [next(t for t in tests if t.file == failed.file)]
        self._warm.require_pass(copy, runs, witness)
        for _ in range(1 if failed in self._steady else 2):
            if not self._warm.run(copy, runs, witness, mutant).failed:
                raise NotWarm
        self._steady.add(failed)
        runs.put_first(failed)
        return failed

    def _cold_killer(
        self, copy: Copy, runs: Runs, tests: Sequence[TracedTest] | None, mutant: Mutant
    ) -> str | None:
        """Run tests with no mutant, then with it, each time in a new process."""
        picks = [
            pick for pick in runs.batch.picks if any(t.is_picked_by(pick) for t in tests or ())
        ]
        return self._steady_killer(copy, self._passing(copy, runs, picks), runs.limit, mutant)

    def _passing(self, copy: Copy, runs: Runs, wanted: Collection[Pick]) -> Batch:
        """Give a batch with these tests that has just passed with no mutant, in a new process."""
        whole = runs.batch
        picks = tuple(pick for pick in whole.picks if pick in wanted)
        # A few tests may need the others, and a run that fails may clean up after an earlier one.
        for batch in (whole._replace(picks=picks or whole.picks), whole):
            control = self._cold(copy, batch, runs.limit, {})
            if not went_red(control):
                return batch
            self._sandbox.end_warm(copy)
        self.dirty = self.dirty or _dirty(control)
        raise Untried

    def _steady_killer(self, copy: Copy, batch: Batch, limit: float, mutant: Mutant) -> str | None:
        """Run tests on a mutant in a new process. A test's first kill must happen twice."""
        files = applied_together([mutant], self._read)
        attempt = self._cold(copy, batch, limit, files)
        if not went_red(attempt):
            return None
        if timed_out(attempt):
            return TIMEOUT
        if did_not_build(attempt, batch):
            return COMPILER
        name = attempt.failed[0].id if attempt.failed else batch.picks[0].file
        if name not in self._steady and not went_red(self._cold(copy, batch, limit, files)):
            self.dirty = self.dirty or _flaky(name)
            raise Untried
        self._steady.add(name)
        return name

    def _passes(self, law: LawTests, files: Mapping[str, bytes]) -> bool:
        for runs in self._runs[law.law.id]:
            with self._turn(runs) as copy:
                if went_red(self._cold(copy, runs.batch, runs.limit, files)):
                    return False
        return True

    def _cold(self, copy: Copy, batch: Batch, limit: float, files: Mapping[str, bytes]) -> Attempt:
        with self._within(limit) as seconds:
            attempt = self._sandbox.run_in(copy, batch.within(seconds), files, stop_early=True)
        copy.restore()
        if timed_out(attempt) and seconds < limit:
            raise Untried
        return attempt

    def _observe(self, batch: Batch, files: Iterable[str], may_share: bool = False) -> ObservedRun:
        observe = self._sandbox.traced if may_share else self._sandbox.observe
        with self._within(batch.timeout) as seconds:
            run = observe(batch.within(seconds), list(files))
        if timed_out(run.attempt) and seconds < batch.timeout:
            raise Untried
        return run

    @contextlib.contextmanager
    def _turn(self, runs: Runs) -> Iterator[Copy]:
        with self._within(runs.limit), self._sandbox.turn(runs.batch.suite) as copy:
            yield copy

    @contextlib.contextmanager
    def _within(self, limit: float) -> Iterator[float]:
        """Give the seconds that a run may take. The sandbox's own deadline may end it too."""
        try:
            yield min(limit, self._seconds_left())
        except OutOfTime:
            raise Untried from None

    def _seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0 or self.dirty:
            raise Untried
        return left


def _name(traced: TracedTest, law: LawTests) -> str:
    """Return a test's id in the reports; its file, where that did not load."""
    rows = [row for test in law.tests if traced.is_picked_by(test.pick) for row in test.rows]
    same = (row for row in rows if plain_title(row.name) in (traced.case, traced.title))
    return next(same, rows[0]).id if rows else traced.file


def did_not_build(attempt: Attempt, batch: Batch) -> bool:
    """Return True if the compiler refused the code, so that no test ran on it."""
    wording = runner_named(batch.suite.runner).wording if batch.suite.runner else None
    return any(sign in attempt.output for sign in wording.unbuilt) if wording else False


def _flaky(name: str) -> Incomplete:
    return Incomplete(
        f"{code(name)} is flaky: it failed with a mutant, and then passed with the same one",
        "Make the test give the same result on every run.",
    )


def _dirty(control: Attempt) -> Incomplete:
    who = code(control.failed[0].id) if control.failed else "a test"
    return Incomplete(
        f"{who} now fails even without a mutant: a run left something behind, or it is flaky",
        "Have the tests reset what they share outside the project, such as a database, before "
        "they start. Reset it once by hand, and prove it again.",
    )
