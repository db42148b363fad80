"""Running the base's version of a law's tests on mutants of the change's code."""

import re
from collections.abc import Sequence
from functools import cached_property

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.text import lenient_text
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import TestsByFile
from evidence_ladder.prove.mutation import Mutant, applied_together, mutants_in
from evidence_ladder.prove.reruns import Reruns, Row
from evidence_ladder.prove.sandbox import Batch, Sandbox, time_limit, went_red
from evidence_ladder.prove.trials import did_not_build, reaching
from evidence_ladder.runners.provers.prover import Trace
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.mutation import MutantKind

# Outside a function, such a mutant mostly breaks every test or none, and each needs a new process.
_CRASH_ON_IMPORT = (MutantKind.CALL, MutantKind.ARGUMENT)
_ASSIGNMENT = re.compile(
    r"\s*(?:(?:export|const|var|let|static|readonly|private|public)\s+)*(\w+)[^=(]*=(?!=)"
)


class OldTests:
    """The base's tests of one law and one suite that the change disturbs, on the change's code."""

    def __init__(
        self, side: BaseSide, sandbox: Sandbox, suite: Suite, tests: TestsByFile, files: list[str]
    ) -> None:
        self._side, self._tests, self._head = side, tests, Snapshot(side.head)
        self._batch = Batch(suite, tuple(p for batch in side.batches(tests) for p in batch.picks))
        run = sandbox.observe(self._batch, files, laid=side.files)
        self._batch = self._batch.within(time_limit(run.attempt.seconds))
        self._sandbox, self._reruns = sandbox, Reruns(side, sandbox, suite)
        self._trace: Trace | None = run.trace
        # One that fails with no mutant is for `kept` to report.
        rows = self._reruns.read(run.attempt, side.files).rows.values()
        self.witnesses = [row for row in rows if row.passed]

    def may_kill(self, mutant: Mutant) -> bool:
        trace = self._trace
        if not self.witnesses:
            return False
        # Tests that are seen to run nothing may run the code in a way that is not traced.
        if trace is None or not self._lines_run or mutant.path in self._side.files:
            return True
        is_in_function = mutant.line in trace.callable.get(mutant.path, ())
        if is_in_function and reaching(trace, mutant) != set():
            return True
        return mutant.kind not in _CRASH_ON_IMPORT and self._constant_of(mutant) in self._words

    def is_set_on_import(self, mutant: Mutant) -> bool:
        """Return True if a mutant lies outside every function."""
        measured = self._trace.callable.get(mutant.path) if self._trace else None
        return measured is not None and mutant.line not in measured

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
        files = {**self._side.files, **mutated}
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
        twins = mutants_in(mutant.path, self._side.tree.read(mutant.path)) or ()
        return next((twin for twin in twins if twin.id == mutant.id), mutant._replace(splices=()))
