"""`prove reach`: each linked test executes some of its law's code."""

from collections.abc import Sequence
from enum import Enum, auto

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
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.runners.provers.prover import LinesByFile, Trace


class _Reach(Enum):
    ON_TARGET = auto()
    TOGETHER = auto()  # it, or another test of the same run
    OFF_TARGET = auto()
    UNMEASURED = auto()
    NO_FUNCTION = auto()


def prove_reach(
    laws: Sequence[LawTests], by_all: Coverage | None, tree: WorkTree, sandbox: Sandbox, each: bool
) -> dict[str, ProofResult]:
    """Prove each law. `each` gives every test a run, where one run cannot tell them apart."""

    def prove(law: LawTests) -> ProofResult:
        runs, reach = [], {}
        for batch in batches(law.tests):
            runs.append(run := _measured(batch, law, sandbox, coverage=True))
            tells_apart = prover_of(batch.suite).tells_tests_apart or len(batch.picks) == 1
            for test in (test for test in law.tests if test.pick in batch.picks):
                found = _reach(test, law.code, run.trace)
                if found is _Reach.ON_TARGET and not tells_apart:
                    found = _Reach.TOGETHER
                # An earlier test may have filled a cache, or a fixture that they share.
                is_unsure = found is _Reach.OFF_TARGET and tells_apart and len(batch.picks) > 1
                if is_unsure or (found is _Reach.TOGETHER and each):
                    found = _reach(test, law.code, _measured(test.alone, law, sandbox).trace)
                reach[test] = found
        return _result(law, reach, runs, by_all, tree)

    results = sandbox.each("Measuring each law's tests", laws, prove)
    return {law.law.id: result for law, result in zip(laws, results, strict=True)}


def holds_any(law: LawCode, lines: LinesByFile) -> bool:
    return any(law.holds(path, line) for path in law.files for line in lines.get(path, ()))


def require_measured(run: ObservedRun) -> None:
    """Raise UnusableInput if a runner that can measure did not."""
    if run.remedy and not run.attempt.error:
        suite = run.job.suite
        message = f"Suite {code(suite.name)} cannot measure coverage."
        raise UnusableInput(message, run.remedy, suite.place)


def _measured(batch: Batch, law: LawTests, sandbox: Sandbox, coverage: bool = False) -> ObservedRun:
    run = sandbox.observe(batch, law.code.files, coverage=coverage)
    require_green(run.attempt, batch, f"The tests of {law.law.id}", "in a copy of the project")
    require_measured(run)
    return run


def _reach(test: RunnableTest, law: LawCode, trace: Trace | None) -> _Reach:
    if trace and holds_any(law, trace.called(test.pick)):
        return _Reach.ON_TARGET
    if trace is None or law.files.keys() - law.inert - trace.callable.keys():
        return _Reach.UNMEASURED
    return _Reach.OFF_TARGET if holds_any(law, trace.callable) else _Reach.NO_FUNCTION


def _result(
    law: LawTests,
    reach: dict[RunnableTest, _Reach],
    runs: Sequence[ObservedRun],
    by_all: Coverage | None,
    tree: WorkTree,
) -> ProofResult:
    tests = {kind: [test for test in reach if reach[test] is kind] for kind in _Reach}
    on_target = sum(len(test.rows) for test in tests[_Reach.ON_TARGET] + tests[_Reach.TOGETHER])
    findings = tuple(_off_target(law, test) for test in tests[_Reach.OFF_TARGET])
    incomplete = cannot_run([test.id for test in law.unrunnable])
    incomplete = incomplete or _unmeasured(tests[_Reach.UNMEASURED])
    if not (on_target or findings or incomplete):
        return ProofResult.nothing_to_prove("its code has no function to call")
    total = sum(len(test.rows) for test in law.tests) + len(law.unrunnable)
    summary = f"{on_target:,} of {count(total, 'test')} "
    summary += "reach it together (`--each` tries each)" if tests[_Reach.TOGETHER] else "on target"
    reports = [run.trace.report for run in runs if run.trace and run.trace.report]
    own = _percent(law.code, unite(reports, tree), by_all) if reports else None
    everyone = _percent(law.code, by_all, None)
    if own is not None:
        summary += f"; coverage {percent(own)} by its own tests"
        summary += f", {percent(everyone)} by all" if everyone is not None else ""
    figures = {"tests": total, "on_target": on_target, "own_coverage": own, "coverage": everyone}
    return ProofResult(summary, findings, incomplete, figures=figures, used=all_used(runs))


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


def _off_target(law: LawTests, test: RunnableTest) -> ProofFinding:
    named = some([code(pattern) for pattern in law.law.files if not pattern.excludes])
    return ProofFinding.at(
        f"{test.title} is a test of {law.law.id}, and executes none of its code.",
        f"Make the test call {named}, or correct its link or the law's `files`. Code is not seen "
        "in a process that is forked, or started with another environment.",
        test.rows[0].place,
    )
