"""Running the base's version of a law's tests on mutants of the change's code."""

import contextlib
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.text import lenient_text
from evidence_ladder.prove.adapting import Adapter
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import TestsByFile
from evidence_ladder.prove.mutation import Mutant, applied_together, mutants_in
from evidence_ladder.prove.reruns import Reruns, Row, may_be_among
from evidence_ladder.prove.sandbox import Files, Sandbox, went_red
from evidence_ladder.prove.switches import killed_in_one_build
from evidence_ladder.prove.trials import did_not_build
from evidence_ladder.prove.warm import NotWarm, Runs, WarmRunner, reaching
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.runners.provers.prover import Trace
from evidence_ladder.syntax.mutation import MutantKind

# Outside a function, such a mutant mostly breaks every test or none, and each needs a new process.
_CRASH_ON_IMPORT = (MutantKind.CALL, MutantKind.ARGUMENT)
_ASSIGNMENT = re.compile(
    r"\s*(?:(?:export|const|var|let|static|readonly|private|public)\s+)*(\w+)[^=(]*=(?!=)"
)


class SharedRun(NamedTuple):
    """The base's tests of all laws in one suite. They share their first run and a warm runner."""

    suite: Suite
    tests: TestsByFile
    code: Collection[str]  # the files to trace
    laid: Files  # over the change: the base's tests, adapted where they cannot call its code

    @classmethod
    def of(
        cls,
        side: BaseSide,
        sandbox: Sandbox,
        suite: Suite,
        tests: TestsByFile,
        code: Collection[str],
    ) -> "SharedRun":
        reruns = Reruns(side, sandbox, suite)
        attempt = sandbox.traced(reruns.batch(tests), code, side.files).attempt
        if not went_red(attempt):
            return cls(suite, tests, code, side.files)
        first = reruns.read(attempt, side.files)
        adapted = Adapter(side).until_they_fit(tests, first, reruns).files
        # No mutant would reach a copy of the code.
        runs_a_copy = any(content for path, content in adapted.items() if path not in side.files)
        return cls(suite, tests, code, side.files if runs_a_copy else adapted)


class OldTests:
    """The base's tests of one law and one suite that the change disturbs, on the change's code."""

    def __init__(
        self, side: BaseSide, sandbox: Sandbox, tests: TestsByFile, shared: SharedRun
    ) -> None:
        self._side, self._tests, self._head = side, tests, side.head_sources
        self._sandbox, self._reruns = sandbox, Reruns(side, sandbox, shared.suite)
        self._laid = laid = shared.laid
        batch, loaded = self._reruns.batch(tests), self._reruns.batch(shared.tests)
        run = sandbox.traced(loaded, shared.code, laid)
        # Another law's tests may have kept them from running.
        if loaded != batch and went_red(run.attempt):
            run, loaded = sandbox.traced(batch, shared.code, laid), batch
        self._trace: Trace | None = run.trace and run.trace.of(batch.picks)
        self._runs = Runs(batch, self._trace, run.attempt.seconds, loaded, laid)
        self._batch = batch.within(self._runs.limit)
        self._warm = WarmRunner(sandbox, side.head.read, sandbox.seconds_left)
        self._bodies: dict[str, list[range]] = {}
        # One that fails with no mutant is for `kept` to report.
        rows = self._reruns.read(run.attempt, laid).rows.values()
        self.witnesses = [row for row in rows if row.passed and may_be_among(row, tests)]

    def may_kill(self, mutant: Mutant) -> bool:
        trace = self._trace
        if not self.witnesses:
            return False
        # Tests that are seen to run nothing may run the code in a way that is not traced.
        if trace is None or not self._lines_run or mutant.path in self._side.files:
            return True
        if mutant.line in trace.callable.get(mutant.path, ()) and self._is_in_function(mutant):
            return reaching(trace, mutant) != set()
        return mutant.kind not in _CRASH_ON_IMPORT and self._constant_of(mutant) in self._words

    def needs_new_process(self, mutant: Mutant) -> bool:
        """Return True if a mutant lies outside every function, where no runner can swap it in."""
        is_reloaded = prover_of(self._batch.suite).reloads_modules
        return bool(self._trace) and not is_reloaded and not self._is_in_function(mutant)

    def killed_quickly(self, mutants: Sequence[Mutant]) -> dict[Mutant, bool]:
        """Say which mutants the tests kill, of those that need no build or process of their own."""
        laid = self._laid
        killed = {mutant: False for mutant in mutants if not self.may_kill(mutant)}
        rest = [m for m in mutants if m not in killed and m.path not in laid]
        killed |= killed_in_one_build(self._sandbox, self._batch, laid, self._side.head.read, rest)
        for mutant in rest:
            if mutant not in killed:
                with contextlib.suppress(NotWarm):
                    killed[mutant] = self._is_killed_warm(mutant)
        return killed

    def _is_killed_warm(self, mutant: Mutant) -> bool:
        runs = self._runs
        tests = runs.to_run_warm(runs.reaching(mutant))
        with self._sandbox.turn(runs.batch.suite) as copy:
            self._warm.warm_up(copy, runs, tests)
            result = self._warm.run(copy, runs, tests, mutant)
        if result.failed:
            runs.put_first(result.failed)
        elif not result.is_reached:
            raise NotWarm
        return bool(result.failed or result.timed_out)

    def _is_in_function(self, mutant: Mutant) -> bool:
        if mutant.path not in self._bodies:
            file = self._head.file(mutant.path)
            functions = file.language.grammar.kinds.functions if file.language else ()
            bodies = (node["body"] for node in file.tree.root.find(functions))
            self._bodies[mutant.path] = [range(body.start, body.end) for body in bodies if body]
        return any(mutant.splices[0].start in body for body in self._bodies[mutant.path])

    def _constant_of(self, mutant: Mutant) -> str | None:
        """Name the constant or the class attribute whose value holds a mutant."""
        file = self._head.file(mutant.path)
        spans = [span for spans in file.symbols.values() for span in spans]
        starts = [span.start for span in spans if mutant.splices[0].start in span]
        for first in (mutant.line, file.tree.line(max(starts, default=mutant.splices[0].start))):
            if found := _ASSIGNMENT.match(file.text.split("\n")[first - 1]):
                return found[1]
        return None

    @cached_property
    def _lines_run(self) -> set[tuple[str, int]]:
        by_test = self._trace.by_test.values() if self._trace else ()
        return {(path, n) for ran in by_test for path, lines in ran.items() for n in lines}

    @cached_property
    def _words(self) -> set[str]:
        """Collect the names in the tests, and in the lines that they run."""
        texts = [lenient_text(self._side.tree.read(path)) for path in self._tests]
        for path in {path for path, _ in self._lines_run}:
            lines = enumerate(self._head.file(path).text.split("\n"), 1)
            texts += [line for number, line in lines if (path, number) in self._lines_run]
        return set(re.findall(r"\w+", "\n".join(texts)))

    def killers(self, mutants: Sequence[Mutant]) -> list[Row]:
        """Run the tests on mutants that do not overlap, and list the witnesses that notice."""
        if not self.witnesses:
            return []
        mutated = applied_together(map(self._as_in_the_base, mutants), self._side.tree.read)
        files = {**self._laid, **mutated}
        attempt = self._sandbox.run(self._batch, files)
        is_refused = len(mutants) == 1 and did_not_build(attempt, self._batch)
        if not went_red(attempt) or is_refused:
            return []
        ran, failed = ({test.id for test in tests} for tests in (attempt.tests, attempt.failed))
        if all(row.id in ran for row in self.witnesses) and len(ran) == len(attempt.tests):
            return [row for row in self.witnesses if row.id in failed]
        rerun = self._reruns.read(attempt, files)  # slower, and knows a test whose id has changed
        return [row for row in self.witnesses if not rerun.passes(row)]

    def steady(self, killers: Sequence[Row], mutant: Mutant) -> list[Row]:
        """Keep the killers that fail with the mutant once more, and then pass without it."""
        again, without = self.killers([mutant]), self.killers([])
        return [row for row in killers if row in again and row not in without]

    def _as_in_the_base(self, mutant: Mutant) -> Mutant:
        """Find a mutant's place in a file of code that has the base's doctests laid into it."""
        if mutant.path not in self._side.files:
            return mutant
        twins = mutants_in(mutant.path, self._side.tree.read(mutant.path), of_limits=True) or ()
        return next((twin for twin in twins if twin.id == mutant.id), mutant._replace(splices=()))
