"""Go: a coverage profile measures a whole run, so each test that is told apart needs its own."""

from collections.abc import Sequence

from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.source import SourceTest
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import unite
from evidence_ladder.runners.job import Job, Pick
from evidence_ladder.runners.provers.prover import (
    Prover,
    Trace,
    Traced,
    TracedTest,
    Tracing,
    coverage_of,
    with_args,
)


class GoProver(Prover):
    can_trace = True
    compiled_together = ("go",)

    def pick(self, test: LinkedTest, file: str, defined: Sequence[SourceTest]) -> Pick:
        return self.pick_defined(file, test.name.strip().split("/"), defined)

    def prepared(self, job: Job) -> Job:
        return with_args(job, ["-vet=off"])  # it is slow, and refuses some mutants

    def traced(self, tracing: Tracing) -> Traced:
        job = tracing.job._replace(coverage=True)
        attempt = tracing.attempt(job)
        report = coverage_of(job, attempt)
        if report is None:
            return Traced(attempt, remedy="Let `go test` write a coverage profile.")
        # Go measures functions only, and leaves out a package that the tests do not import.
        measured = unite([report], WorkTree(job.home or job.tree.root)).files
        inside = {
            path: range(1, source.count(b"\n") + 2)
            for path, source in tracing.sources.items()
            if not job.from_cwd(path).startswith("..")
        }
        called = {path: measured[path].run_lines for path in inside if path in measured}
        by_test = {TracedTest(pick.file, " ".join(pick.names)): called for pick in job.only}
        return Traced(attempt, Trace(inside, by_test, report))


PROVER = GoProver()
