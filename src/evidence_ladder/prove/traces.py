"""Running tests under a coverage tool, to see which of the laws' code they execute."""

import ast
import glob
import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from typing import NamedTuple

from coverage import CoverageData

from evidence_ladder.languages.kinds import Language
from evidence_ladder.languages.python.syntax import parse
from evidence_ladder.languages.text import Unparsable, source_text
from evidence_ladder.model.coverage import CoverageReport
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Runner
from evidence_ladder.model.words import code
from evidence_ladder.prove.import_guard import CONTEXTS_PLUGIN
from evidence_ladder.prove.linked import coverage_of
from evidence_ladder.prove.sandbox import Batch, Sandbox, refusal, require_green
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import read_coverage, unite
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.detect import reads
from evidence_ladder.runners.job import Job, Pick, escaped

Lines = Mapping[str, Collection[int]]  # by file
_Arcs = dict[str, dict[str, set[tuple[int, int]]]]  # by context, then by file
_WHOSE, _WHEN = "The laws' tests", "in a copy of the project"


class Trace(NamedTuple):
    """Only lines inside functions count: the others run on import, for any test."""

    callable: Lines  # has each file that was measured
    called: Lines
    report: CoverageReport | None


class Contexts(NamedTuple):
    """One run of pytest, test by test."""

    tree: WorkTree
    callable: Lines
    arcs: _Arcs

    def called(self, picks: Collection[Pick]) -> Lines:
        arcs = self._of(self._contexts(picks), self.callable)
        return {
            path: {line for arc in arcs[path] for line in arc if line in self.callable[path]}
            for path in arcs
        }

    def report(self, picks: Collection[Pick], files: Collection[str], folder: str) -> Trace:
        """As if only these tests had run."""
        arcs = self._of(["", *self._contexts(picks)], [f for f in files if f in self.callable])
        report, path = None, os.path.join(folder, "own")
        with closing(CoverageData(path)) as data:
            data.add_arcs({self.tree.absolute(file): arcs[file] for file in arcs})
            data.touch_files([self.tree.absolute(file) for file in arcs])
        with suppress(UnusableInput):  # it is in a newer Python than ours: then there is no figure
            report = read_coverage(path, "coverage", self.tree)
        return Trace(self.callable, self.called(picks), report)

    def _contexts(self, picks: Collection[Pick]) -> list[str]:
        contexts = []
        for pick in picks:
            cases = [f"{pick.id}\n{case}" for case in pick.cases]
            contexts += cases if cases and all(map(self.arcs.__contains__, cases)) else [pick.id]
        return contexts

    def _of(self, contexts: list[str], files: Collection[str]) -> dict[str, set[tuple[int, int]]]:
        arcs: dict[str, set[tuple[int, int]]] = {path: set() for path in files}
        for context in contexts:
            for path in self.arcs.get(context, {}).keys() & arcs.keys():
                arcs[path] |= self.arcs[context][path]
        return arcs


def trace_contexts(
    batch: Batch, files: Collection[str], tree: WorkTree, sandbox: Sandbox
) -> Contexts:
    files = [path for path in files if reads(batch.suite, path)]
    suite = batch.suite._replace(args=(*batch.suite.args, "-p", CONTEXTS_PLUGIN))
    with sandbox.turn(suite) as copy:
        job = sandbox.job(batch._replace(suite=suite), copy)
        # Its sys.monitoring core, the default from Python 3.14, cannot switch contexts.
        env = {"LADDER_MEASURE": job.folder, "LADDER_TEST": "", "COVERAGE_CORE": "ctrace"}
        attempt = sandbox.attempt(job._replace(env={**job.env, **env}))
    written = glob.glob(os.path.join(glob.escape(job.folder), "contexts.*"))
    if not written and "No module named 'coverage'" in attempt.output:
        raise _unmeasured(batch, "install coverage beside pytest")
    require_green(attempt, batch, _WHOSE, _WHEN)
    if not written:
        action = "Let the tests' Python read `PYTHONPATH`, by which coverage.py is started."
        raise refusal("coverage.py measured nothing.", attempt, batch.suite.place, action)
    arcs: _Arcs = {}
    for path in written:
        _add_arcs(arcs, path, {copy.tree.absolute(file): file for file in files})
    return Contexts(tree, {path: _in_functions(tree.read(path)) for path in files}, arcs)


def trace_run(batch: Batch, files: Collection[str], tree: WorkTree, sandbox: Sandbox) -> Trace:
    """For runners that measure a run only as a whole."""
    files = [path for path in files if reads(batch.suite, path)]
    if not files or batch.suite.runner == Runner.FIVEAM:
        return Trace({}, {}, None)
    with sandbox.turn(batch.suite) as copy:
        job = sandbox.job(batch, copy)._replace(coverage=True)
        job = job._replace(suite=job.suite._replace(args=(*job.suite.args, *_scope(job, files))))
        attempt = sandbox.attempt(job)
    require_green(attempt, batch, _WHOSE, _WHEN)
    if attempt.ran and attempt.ran.unmeasured:
        raise _unmeasured(batch, attempt.ran.unmeasured)
    report = coverage_of(job, attempt)
    if report is None or batch.suite.runner != Runner.GO:
        return Trace(*_functions(job, attempt), report)
    # Go measures functions only, and leaves out a package that the tests do not import.
    measured = unite([report], tree).files
    inside = [path for path in files if not job.from_cwd(path).startswith("..")]
    return Trace(
        {path: range(1, tree.read(path).count(b"\n") + 2) for path in inside},
        {path: measured[path].run_lines for path in inside if path in measured},
        report,
    )


def _scope(job: Job, files: Collection[str]) -> Iterator[str]:
    """So that a file which no test loads is in the report too."""
    if job.suite.runner == Runner.VITEST:
        yield "--coverage.allowExternal"
        yield from (f"--coverage.include={escaped(job.tree.absolute(path))}" for path in files)
    elif job.suite.runner == Runner.JEST:
        yield from (f"--collectCoverageFrom={escaped(job.from_cwd(path))}" for path in files)


def _functions(job: Job, attempt: Attempt) -> tuple[Lines, Lines]:
    """The first lines of all functions in Istanbul's report, and of those that were called."""
    if not attempt.ran or not attempt.ran.coverage:
        return {}, {}
    with open(attempt.ran.coverage, encoding="utf-8") as file:
        document = json.load(file)
    every: dict[str, set[int]] = {}
    called: dict[str, set[int]] = {}
    for written, entry in document.items():
        path, entry = job.tree.relative(written), entry.get("data", entry)
        lines = {key: one["loc"]["start"]["line"] for key, one in entry["fnMap"].items()}
        every[path] = set(lines.values())
        called[path] = {
            line
            for key, line in lines.items()
            # Before version 4, Vitest makes up this function for a file that was not loaded.
            if entry["f"][key] and entry["fnMap"][key]["name"] != "(empty-report)"
        }
    return every, called


def _add_arcs(arcs: _Arcs, path: str, files: Mapping[str, str]) -> None:
    with closing(CoverageData(path)) as data:
        data.read()
        measured = data.measured_files() & files.keys()
        for context in data.measured_contexts():
            data.set_query_context(context)
            found = {files[file]: data.arcs(file) or () for file in measured}
            for key in {context, context.partition("\n")[0]}:  # the case, and all of its test
                by_file = arcs.setdefault(key, {})
                for file in filter(found.get, found):
                    by_file.setdefault(file, set()).update(found[file])


def _in_functions(source: bytes) -> Collection[int]:
    try:
        nodes = list(ast.walk(parse(source_text(source, Language.PYTHON))))
    except (Unparsable, RecursionError):
        return range(1, source.count(b"\n") + 2)
    lines: set[int] = set()
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            first = node.body if isinstance(node, ast.Lambda) else node.body[0]
            lines.update(range(first.lineno, (node.end_lineno or first.lineno) + 1))
    return lines


def _unmeasured(batch: Batch, remedy: str) -> UnusableInput:
    return UnusableInput(
        f"Suite {code(batch.suite.name)} cannot measure coverage.",
        f"{remedy[0].upper()}{remedy[1:]}.",
        batch.suite.place,
    )
