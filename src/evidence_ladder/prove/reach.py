"""`prove reach`: each linked test executes some of its law's code."""

from collections.abc import Sequence
from typing import NamedTuple

from evidence_ladder.model.coverage import Coverage
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Runner
from evidence_ladder.model.proofs import Incomplete, ProofFinding, ProofResult
from evidence_ladder.model.words import code, count, percent, some
from evidence_ladder.prove.sandbox import Batch, Sandbox
from evidence_ladder.prove.selection import Case, Member, batches, cannot_run
from evidence_ladder.prove.traces import Contexts, Lines, Trace, trace_contexts, trace_run
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import unite
from evidence_ladder.rules.measure import measure_code


class _Group(NamedTuple):
    """Tests of one law that were measured as one."""

    members: Sequence[Member]
    trace: Trace


def prove_reach(
    cases: Sequence[Case], by_all: Coverage | None, tree: WorkTree, sandbox: Sandbox, each: bool
) -> dict[str, ProofResult]:
    """`each`: a run for each test, not for each law, where the runner has no contexts."""
    groups: dict[str, list[_Group]] = {case.law.id: [] for case in cases}
    contexts = _pytest_contexts(cases, tree, sandbox)
    runs: list[tuple[Case, Sequence[Member]]] = []
    for case in cases:
        for batch in batches(case.cast.members):
            members = [member for member in case.cast.members if member.pick in batch.picks]
            if found := contexts.get(batch.suite.name):
                own = found.report(batch.picks, case.code.files, sandbox.new_folder())
                for member in members:
                    trace = own._replace(called=found.called([member.pick]))
                    if _any_in(trace.callable, case.code) and not _any_in(trace.called, case.code):
                        # An earlier test may have filled a cache, or a fixture that they share.
                        runs.append((case, [member]))
                    else:
                        groups[case.law.id].append(_Group([member], trace))
                groups[case.law.id].append(_Group([], own))
            else:
                runs += [(case, [member]) for member in members] if each else [(case, members)]

    def measured(run: tuple[Case, Sequence[Member]]) -> Trace:
        files, (batch,) = run[0].code.files, batches(run[1])
        if batch.suite.runner != Runner.PYTEST:
            return trace_run(batch, files, tree, sandbox)
        alone = trace_contexts(batch, files, tree, sandbox)
        return Trace(alone.callable, alone.called(batch.picks), None)

    traces = sandbox.each("Measuring tests on their own", runs, measured)
    for (case, group), trace in zip(runs, traces, strict=True):
        groups[case.law.id].append(_Group(group, trace))
    return {case.law.id: _result(case, groups[case.law.id], by_all, tree) for case in cases}


def _pytest_contexts(
    cases: Sequence[Case], tree: WorkTree, sandbox: Sandbox
) -> dict[str, Contexts]:
    """One run of each suite serves all laws."""
    files = {path for case in cases for path in case.code.files}
    members = (member for case in cases for member in case.cast.members)
    runs = batches(member for member in members if member.suite.runner == Runner.PYTEST)

    def measured(batch: Batch) -> tuple[str, Contexts]:
        return batch.suite.name, trace_contexts(batch, files, tree, sandbox)

    return dict(sandbox.each("Measuring the laws' tests", runs, measured))


def _any_in(lines: Lines, law: LawCode) -> bool:
    return any(law.holds(path, line) for path in law.files for line in lines.get(path, ()))


def _result(
    case: Case, groups: Sequence[_Group], by_all: Coverage | None, tree: WorkTree
) -> ProofResult:
    on_target, findings = 0, []
    unseen: list[Member] = []
    files = case.code.files.keys() - case.code.inert
    for members, trace in groups:
        if _any_in(trace.called, case.code):
            on_target += len(members)
        elif files - trace.callable.keys():
            unseen += members
        elif _any_in(trace.callable, case.code):
            findings += [_off_target(case, member) for member in members]
    incomplete = cannot_run(case.cast.unrunnable) or _unseen(unseen)
    if not (on_target or findings or incomplete):
        return ProofResult.nothing_to_prove("its code has no function to call")
    total = len(case.cast.members) + len(case.cast.unrunnable)
    summary = f"{on_target:,} of {count(total, 'test')} on target"
    together = any(len(one) > 1 and _any_in(trace.called, case.code) for one, trace in groups)
    if together:
        summary = f"{on_target:,} of {count(total, 'test')} reach it together (`--each` tries each)"
    reports = {id(trace.report): trace.report for _, trace in groups if trace.report}
    own = _percent(case.code, unite(reports.values(), tree), by_all)
    everyone = _percent(case.code, by_all, None)
    if own is not None:
        summary += f"; coverage {percent(own)} by its own tests"
        summary += f", {percent(everyone)} by all" if everyone is not None else ""
    figures = {"tests": total, "on_target": on_target, "own_coverage": own, "coverage": everyone}
    return ProofResult(summary, tuple(findings), incomplete, figures=figures)


def _percent(law: LawCode, coverage: Coverage | None, like: Coverage | None) -> float | None:
    """Over the lines that `like` measures, since a project may exclude some."""
    files = dict(law.files)
    for path in files.keys() & (like.files if like else ()):
        if like and (lines := like.files[path].lines):
            files[path] = frozenset(line for line in lines if law.holds(path, line))
    measure = measure_code(law._replace(files=files), coverage, ())
    return measure.tally.percent if measure.tally.total and not measure.unmeasured else None


def _unseen(members: Sequence[Member]) -> Incomplete | None:
    if not members:
        return None
    if all(member.suite.runner == Runner.FIVEAM for member in members):
        return Incomplete("FiveAM measures no coverage", "Leave `off-target` a warning.")
    return Incomplete(
        f"the runner of {some([member.title for member in members])} does not measure all of "
        "the law's code",
        "Take that code out of the coverage tool's exclusions, or link a test in its language.",
    )


def _off_target(case: Case, member: Member) -> ProofFinding:
    named = some([code(pattern) for pattern in case.law.files if not pattern.excludes])
    return ProofFinding(
        f"{member.title} is a test of {case.law.id}, and executes none of its code.",
        f"Make the test call {named}, or correct its link or the law's `files`. Code is not seen "
        "in a process that is forked, or started with another environment.",
        member.test.place,
    )
