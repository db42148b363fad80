"""Go: a coverage profile measures a whole run, so each test that is told apart needs its own."""

import hashlib
import posixpath
import sys
from collections.abc import Mapping, Sequence

from evidence_ladder.languages import parse
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.source import SourceTest
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import unite
from evidence_ladder.runners.job import Job, Pick
from evidence_ladder.runners.provers.import_guard import inside_file
from evidence_ladder.runners.provers.prover import (
    MUTANT_FILE,
    Prover,
    Switched,
    Trace,
    Traced,
    TracedTest,
    Tracing,
    coverage_of,
    with_args,
)
from evidence_ladder.syntax.mutation import Splice, spliced
from evidence_ladder.syntax.nodes import Node

_FUNCTIONS = ("function_declaration", "method_declaration")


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

    def with_switches(
        self, path: str, source: bytes, mutants: Mapping[int, Sequence[Splice]]
    ) -> Switched:
        """Start each function with a `switch` that runs a mutated copy of its body instead."""
        if not path.endswith(".go"):
            return Switched(source)
        tree, name = parse(path, source), posixpath.basename(path)
        switch = f"ladderMutant{hashlib.sha256(path.encode()).hexdigest()[:8]}"
        edits: list[Splice] = []
        numbers: list[int] = []
        for node in tree.root.children:
            if node.kind == "package_clause":
                edits.append(Splice(node.end, node.end, '; import ladderOs "os"'))
            body = node["body"] if node.kind in _FUNCTIONS else None
            if not body or "recover(" in body.text:  # in a copy, it may recover nothing
                continue
            own = [n for n, splices in mutants.items() if body.start < splices[0].start < body.end]
            if own:
                cases = "".join(_case(number, node, source, mutants[number]) for number in own)
                place = f"/*line {name}:{tree.line(body.start)}*/"
                text = f"switch {switch} {{{cases}}};{place}"
                edits.append(Splice(body.start + 1, body.start + 1, text))
                numbers += own
        setting = f'var {switch} = ladderOs.Getenv("LADDER_MUTANT")\n'
        return Switched(spliced(source, edits, 0, len(source)) + setting.encode(), numbers)

    def args_for_each_mutant(self, plan: str) -> Sequence[str]:
        words = (sys.executable, "-I", inside_file("each_mutant.py"), plan)
        return ["-timeout=0", "-exec=" + " ".join(f'"{word}"' for word in words)]


def _case(number: int, function: Node, source: bytes, splices: Sequence[Splice]) -> str:
    body, result = function["body"], function["result"]
    mutated = spliced(source, splices, body.start, body.end).decode()
    call = f"return func() {result.text} {mutated}()" if result else f"func() {mutated}(); return"
    return f'\ncase "{number}": /*line {MUTANT_FILE.format(number)}:1:1*/ {call}\n'


PROVER = GoProver()
