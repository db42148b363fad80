"""Running a step's tests, or reading their report, and diagnosing what failed."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.model.cycle import Diagnosed, FailureKind, Observation, Step, TestId
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.results import Failure, TestResult
from evidence_ladder.project.worktree import WorkTree
from evidence_ladder.reports.junit import read_junit
from evidence_ladder.store.runs import draft_folder
from evidence_ladder.suites.attempt import Attempt, Cause, Fault, attempt_in, attempt_suite
from evidence_ladder.suites.job import Job
from evidence_ladder.suites.process import supervised
from evidence_ladder.suites.standing import error_of
from evidence_ladder.tdd.coverage import percents
from evidence_ladder.tdd.diagnosis import diagnose
from evidence_ladder.tdd.places import Places
from evidence_ladder.tdd.snapshots import snapshot_digests
from evidence_ladder.tdd.target import select

_CONFTEST = "ImportError while loading conftest"
_GO_COMPILER = re.compile(r"^\S+\.go:\d+:\d+: .*", re.MULTILINE)


class _Part(NamedTuple):
    name: str  # of the suite, or of the report
    directory: str
    attempt: Attempt


def observe_report(tree: WorkTree, step: Step, target: str | None, path: str) -> Observation:
    attempt = attempt_in(read_junit(tree.absolute(path), path))
    return _observation(tree, step, target, [_Part(path, "", attempt)])


def observe_run(
    tree: WorkTree,
    step: Step,
    target: str | None,
    suites: Sequence[Suite],
    starting: Callable[[Suite], None],
) -> Observation:
    parts = []
    with supervised() as processes, contextlib.ExitStack() as folders:
        for suite, only in select(tree, suites, target):
            starting(suite)
            folder = folders.enter_context(draft_folder(tree))
            job = Job(suite, tree, folder, only, coverage=step is not Step.RED)
            attempt = _usable(suite, attempt_suite(job, processes))
            parts.append(_Part(suite.name, suite.directory, attempt))
        runs = filter(None, (part.attempt.ran for part in parts))
        coverage = percents(tree, [ran.coverage for ran in runs if ran.coverage])
    # The tests may have written snapshots, so the files are listed again.
    return _observation(WorkTree(tree.root), step, target, parts)._replace(coverage=coverage)


def _usable(suite: Suite, attempt: Attempt) -> Attempt:
    if not attempt.error:
        return attempt
    if attempt.output.startswith(_CONFTEST):  # a proper RED, for which pytest writes no report
        fault = Fault(Cause.REPORTED, Failure("", attempt.output))
        return attempt._replace(error=None, faults=(fault,))
    attempt.error.findings = (error_of(suite, attempt),)
    raise attempt.error


def _observation(
    tree: WorkTree, step: Step, target: str | None, parts: Sequence[_Part]
) -> Observation:
    if all(part.attempt.ran_nothing for part in parts):
        skipped = any(part.attempt.tests for part in parts)
        raise UnusableInput(
            "No test ran" + (": all were skipped, or made no check." if skipped else "."),
            "Check the target's spelling, and that its tests are not skipped.",
        )
    tests = {}
    failures: list[Diagnosed] = []
    for part in parts:
        places = Places(tree, part.directory)
        for test in part.attempt.tests:
            tests[TestId(places.file_of(test.result), _name(test.result))] = test.outcome
        failures += _failures(part, step, places)
    return Observation(
        target,
        tests,
        tuple(failures),
        sum(part.attempt.seconds for part in parts),
        any(fault.cause is Cause.TYPECHECK for part in parts for fault in part.attempt.faults),
        snapshots=snapshot_digests(tree),
    )


def _failures(part: _Part, step: Step, places: Places) -> Iterator[Diagnosed]:
    output = part.attempt.output
    # Go's report says only that something did not compile, and its output says what.
    compiler = dict.fromkeys(_GO_COMPILER.findall(output))
    for test in part.attempt.failed:
        failure = test.failure or Failure("", "")
        if not (compiler and failure.text.endswith(("[build failed]", "[setup failed]"))):
            yield diagnose(_name(test.result), failure, step, places, test.result)
        elif not part.attempt.faults:
            yield diagnose(_name(test.result), Failure("", "\n".join(compiler)), step, places)
    for cause, failure in part.attempt.faults:
        name = f"{part.name} ({'typecheck' if cause is Cause.TYPECHECK else 'outside any test'})"
        if cause is Cause.TYPECHECK:
            yield diagnose(name, failure, step, places, otherwise=FailureKind.TYPE_ERROR)
        elif cause is Cause.REPORTED and compiler:
            yield from (diagnose(name, Failure("", line), step, places) for line in compiler)
        else:
            yield diagnose(name, failure._replace(text=failure.text or output), step, places)


def _name(result: TestResult) -> str:
    """Jest repeats a test's name as its class."""
    parts = (result.classname.strip(), result.name.strip())
    return "::".join(dict.fromkeys(filter(None, parts)))
