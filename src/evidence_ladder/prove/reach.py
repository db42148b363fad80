"""`prove reach`: each linked test executes some of its law's code."""

import posixpath
import re
from collections.abc import Collection, Sequence
from enum import Enum, auto

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.coverage import Coverage
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.proofs import Incomplete, ProofFinding, ProofResult
from evidence_ladder.model.words import code, count, percent, some
from evidence_ladder.prove.sandbox import Batch, ObservedRun, Sandbox, all_used, require_green
from evidence_ladder.prove.selection import LawTests, RunnableTest, batches, cannot_run
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import unite
from evidence_ladder.rules.measure import measure_code
from evidence_ladder.runners.detect import is_test_file
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.runners.provers.prover import LinesByFile, Trace

_LEAVES_THE_PROCESS = re.compile(
    rb"child_process|worker_threads|execa|\bfetch\(|supertest|axios|playwright|puppeteer|WebSocket"
    rb"""|["'](?:node:)?(?:net|https?|os/exec|net/http|database/sql)["']|grpc"""
)
_CONSTANT = re.compile(r"(?:export )?(?:const |let |var )?(\w+)(?:: [^=]+)? = ")
_FIELD = re.compile(r"\s+\w+(?:: [^=]+)? = (?:[\w.]+\(|\[)")


class _Reach(Enum):
    ON_TARGET = auto()
    TOGETHER = auto()  # it, or another test of the same run
    FOREIGN_ERROR = auto()  # it runs the code, but not where it expects its error
    OFF_TARGET = auto()
    UNSEEN = auto()  # it may run the code in another process, or rely on a declaration
    UNMEASURED = auto()
    NO_FUNCTION = auto()


class ReachProof:
    """`each` gives every test a run, where one run cannot tell them apart."""

    def __init__(
        self, tree: WorkTree, sandbox: Sandbox, *, each: bool, with_coverage: bool
    ) -> None:
        self._tree, self._sandbox = tree, sandbox
        self._each, self._with_coverage = each, with_coverage

    def prove(self, laws: Sequence[LawTests], by_all: Coverage | None) -> dict[str, ProofResult]:
        # Laws share their runs, unless each is to have the coverage of its own tests.
        groups = [[law] for law in laws] if self._with_coverage else [list(laws)]
        done = self._sandbox.each(
            "Measuring each law's tests", groups, lambda group: self._prove(group, by_all)
        )
        return {law: result for results in done for law, result in results.items()}

    def _prove(self, laws: Sequence[LawTests], by_all: Coverage | None) -> dict[str, ProofResult]:
        files = {path for law in laws for path in law.code.files}
        tests = [test for law in laws for test in law.tests]
        runs = {
            batch: self._measured(batch, laws[0], files, self._with_coverage)
            for batch in batches(test for test in tests if prover_of(test.suite).can_trace)
        }
        results = {}
        for law in laws:
            reach = dict.fromkeys(law.tests, _Reach.UNMEASURED)
            for batch, run in runs.items():
                for test in law.tests:
                    if test.suite == batch.suite and test.pick in batch.picks:
                        reach[test] = self._of_test(test, law, run, is_alone=len(batch.picks) == 1)
            tree = self._tree if self._with_coverage else None
            results[law.law.id] = _result(law, reach, list(runs.values()), by_all, tree)
        return results

    def _of_test(
        self, test: RunnableTest, law: LawTests, run: ObservedRun, is_alone: bool
    ) -> _Reach:
        found = _reach(test, law.code, run.trace)
        tells_apart = prover_of(test.suite).tells_tests_apart
        if found is _Reach.ON_TARGET and not (tells_apart or is_alone):
            found = _Reach.TOGETHER
        # An earlier test may have filled a cache, or a fixture that they share.
        is_unsure = found is _Reach.OFF_TARGET and tells_apart and not is_alone
        if is_unsure and run.trace and self._may_go_outside(test, run.trace):
            return _Reach.UNSEEN
        if is_unsure or (found is _Reach.TOGETHER and self._each):
            run = self._measured(test.alone, law, law.code.files, coverage=False)
            found = _reach(test, law.code, run.trace)
        if found in (_Reach.OFF_TARGET, _Reach.FOREIGN_ERROR) and run.trace:
            is_unseen = self._may_go_outside(test, run.trace)
            if is_unseen or self._may_use_declarations(test, law.code, run.trace):
                return _Reach.UNSEEN
        return found

    def _may_use_declarations(self, test: RunnableTest, law: LawCode, trace: Trace) -> bool:
        """Return True if the test may rely on code that runs on import: a model or a constant."""
        span = test.rows[0].span or range(0)
        lines = self._lines(test.rows[0].place.file) if test.rows[0].place else []
        words = set(re.findall(r"\w+", " ".join(lines[span.start - 1 : span.stop - 1])))
        for path, in_functions in trace.callable.items():
            for number, line in enumerate(self._lines(path) if path in law.files else [], 1):
                if number in in_functions or not law.holds(path, number):
                    continue
                constant = _CONSTANT.match(line)
                if _FIELD.match(line) or (constant and constant[1] in words):
                    return True
        return False

    def _lines(self, path: str) -> list[str]:
        return source_file(path, self._tree.read(path)).code_lines

    def _may_go_outside(self, test: RunnableTest, trace: Trace) -> bool:
        """Return True if the test may have started a process, or opened a connection."""
        if trace.went_outside is not None:
            return any(seen.is_picked_by(test.pick) for seen in trace.went_outside)
        folder = posixpath.dirname(test.pick.file)
        text = self._tree.read(test.pick.file)
        helpers = [
            path
            for path in self._tree.paths
            if kind_of(path) is Kind.TEST
            and (
                posixpath.dirname(path) == folder
                if path.endswith(".go")
                else not is_test_file(path)
            )
        ]
        return any(map(_LEAVES_THE_PROCESS.search, [text, *map(self._tree.read, helpers)]))

    def _measured(
        self, batch: Batch, law: LawTests, files: Collection[str], coverage: bool
    ) -> ObservedRun:
        run = self._sandbox.observe(batch, files, coverage=coverage)
        require_green(run.attempt, batch, f"The tests of {law.law.id}", "in a copy of the project")
        require_measured(run)
        return run


def holds_any(law: LawCode, lines: LinesByFile) -> bool:
    return any(law.holds(path, line) for path in law.files for line in lines.get(path, ()))


def require_measured(run: ObservedRun) -> None:
    """Raise UnusableInput if a runner that can measure did not."""
    if run.remedy and not run.attempt.error:
        suite = run.job.suite
        message = f"Suite {code(suite.name)} cannot measure coverage."
        raise UnusableInput(message, run.remedy, suite.place)


def _reach(test: RunnableTest, law: LawCode, trace: Trace | None) -> _Reach:
    if trace and holds_any(law, trace.called(test.pick)):
        while_raising = trace.called_while_raising(test.pick)
        is_violation = any(row.violation for row in test.rows)
        if is_violation and while_raising is not None and not holds_any(law, while_raising):
            return _Reach.FOREIGN_ERROR
        return _Reach.ON_TARGET
    if trace is None or law.files.keys() - law.inert - trace.callable.keys():
        return _Reach.UNMEASURED
    return _Reach.OFF_TARGET if holds_any(law, trace.callable) else _Reach.NO_FUNCTION


def _why_incomplete(law: LawTests, tests: dict[_Reach, list[RunnableTest]]) -> Incomplete | None:
    return (
        cannot_run([test.id for test in law.unrunnable])
        or _unmeasured(tests[_Reach.UNMEASURED])
        or _unseen(tests[_Reach.UNSEEN])
    )


def _own_percent(
    law: LawTests, runs: Sequence[ObservedRun], by_all: Coverage | None, tree: WorkTree | None
) -> float | None:
    """Return the coverage of the law's code by its own tests, if their runs measured it."""
    reports = [run.trace.report for run in runs if run.trace and run.trace.report]
    return _percent(law.code, unite(reports, tree), by_all) if reports and tree else None


def _result(
    law: LawTests,
    reach: dict[RunnableTest, _Reach],
    runs: Sequence[ObservedRun],
    by_all: Coverage | None,
    tree: WorkTree | None,
) -> ProofResult:
    """Without a `tree`, there is no figure for the coverage."""
    tests = {kind: [test for test in reach if reach[test] is kind] for kind in _Reach}
    reaching = [*tests[_Reach.ON_TARGET], *tests[_Reach.TOGETHER], *tests[_Reach.FOREIGN_ERROR]]
    on_target = sum(len(test.rows) for test in reaching)
    findings = tuple(_off_target(law, test) for test in tests[_Reach.OFF_TARGET])
    findings += tuple(_foreign_error(law, test) for test in tests[_Reach.FOREIGN_ERROR])
    incomplete = _why_incomplete(law, tests)
    if not (on_target or findings or incomplete):
        return ProofResult.nothing_to_prove("its code has no function to call")
    total = sum(len(test.rows) for test in law.tests) + len(law.unrunnable)
    summary = f"{on_target:,} of {count(total, 'test')} "
    summary += "reach it together (`--each` tries each)" if tests[_Reach.TOGETHER] else "on target"
    own = _own_percent(law, runs, by_all, tree)
    everyone = _percent(law.code, by_all, None)
    if own is not None:
        summary += f"; coverage {percent(own)} by its own tests"
        summary += f", {percent(everyone)} by all" if everyone is not None else ""
    figures = {"tests": total, "on_target": on_target, "own_coverage": own, "coverage": everyone}
    return ProofResult(
        summary,
        findings,
        incomplete,
        figures=figures,
        used=all_used(runs) if runs else None,
        off_target=tuple(row.id for test in tests[_Reach.OFF_TARGET] for row in test.rows),
        foreign_errors=tuple(row.id for test in tests[_Reach.FOREIGN_ERROR] for row in test.rows),
    )


def _percent(law: LawCode, coverage: Coverage | None, like: Coverage | None) -> float | None:
    """The law's coverage over the lines that `like` measures, since a project may exclude some."""
    files = dict(law.files)
    for path in files.keys() & (like.files if like else ()):
        if like and (lines := like.files[path].lines):
            files[path] = frozenset(line for line in lines if law.holds(path, line))
    measure = measure_code(law._replace(files=files), coverage, ())
    return measure.tally.percent if measure.tally.total and not measure.unmeasured else None


def _unmeasured(tests: Sequence[RunnableTest]) -> Incomplete | None:
    if not tests:
        return None
    return Incomplete(
        f"the runner of {some([test.title for test in tests])} does not measure all of the law's "
        "code",
        "Link a test that pytest, Vitest, Jest or Go runs in the language of that code, or leave "
        "`off-target` a warning.",
    )


def _unseen(tests: Sequence[RunnableTest]) -> Incomplete | None:
    if not tests:
        return None
    return Incomplete(
        f"{some([test.title for test in tests])} may use the law's code in a way that cannot "
        "be traced: "
        "in another process, or through a model or a constant",
        "Check by hand that it uses that code. The test still counts.",
    )


def _off_target(law: LawTests, test: RunnableTest) -> ProofFinding:
    return ProofFinding.at(
        f"{test.title} is a test of {law.law.id}, and executes none of its code.",
        f"Make the test call {_named_code(law)}, or correct its link or the law's `files`. Until "
        "then it does not count.",
        test.rows[0].place,
    )


def _foreign_error(law: LawTests, test: RunnableTest) -> ProofFinding:
    return ProofFinding.at(
        f"{test.title} is not a violation test of {law.law.id}: the error that it expects is not "
        "raised by the law's code or anything that code calls.",
        f"Call {_named_code(law)} where the test expects its error, or correct its link.",
        test.rows[0].place,
    )


def _named_code(law: LawTests) -> str:
    return some([code(pattern) for pattern in law.law.files if not pattern.excludes])
