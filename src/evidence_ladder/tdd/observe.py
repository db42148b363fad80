"""Running a step's tests, or reading their report, and diagnosing what failed."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.model.coverage import Format, Tally
from evidence_ladder.model.cycle import Diagnosed, FailureKind, Observation, Percents, Step, TestId
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.results import Failure, TestResult
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import read_coverage, unite
from evidence_ladder.reports.junit import read_junit
from evidence_ladder.run.results import error_of
from evidence_ladder.runners.attempt import Attempt, Cause, SuiteError, attempt_in, attempt_suite
from evidence_ladder.runners.detect import is_test_file
from evidence_ladder.runners.job import Job
from evidence_ladder.runners.process import supervised
from evidence_ladder.store.json import Field, load
from evidence_ladder.store.runs import draft_folder
from evidence_ladder.tdd.diagnosis import diagnose
from evidence_ladder.tdd.places import Places
from evidence_ladder.tdd.target import select

_CONFTEST = "ImportError while loading conftest"
_GO_COMPILER = re.compile(r"^\S+\.go:\d+:\d+: .*", re.MULTILINE)
_SNAPSHOT_FILE = re.compile(r"(?:^|/)__snapshots__/|\.(?:snap|ambr|golden)$")
_INLINE = re.compile(rb"InlineSnapshot\(\s*`((?:[^`\\]|\\.)*+)`", re.DOTALL)


class _Part(NamedTuple):
    name: str  # of the suite, or of the report
    directory: str
    attempt: Attempt


def observe_report(tree: WorkTree, step: Step, target: str | None, path: str) -> Observation:
    attempt = attempt_in([read_junit(tree.absolute(path), path)])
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
        fault = SuiteError(Cause.REPORTED, Failure("", attempt.output))
        return attempt._replace(error=None, suite_errors=(fault,))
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
        any(
            fault.cause is Cause.TYPECHECK for part in parts for fault in part.attempt.suite_errors
        ),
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
        elif not part.attempt.suite_errors:
            yield diagnose(_name(test.result), Failure("", "\n".join(compiler)), step, places)
    for cause, failure in part.attempt.suite_errors:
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


def percents(tree: WorkTree, paths: Sequence[str]) -> Percents:
    reports = [read_coverage(path, tree.relative(path), tree) for path in paths]
    total = unite(reports, tree).total
    lines = _percent(total.lines_covered, total.lines)
    branches = _percent(total.branches_covered, total.branches)
    formats = {report.format for report in reports}
    if formats == {Format.GO}:  # what it counts in place of lines
        return Percents(statements=lines)
    if formats == {Format.COVERAGE_JSON}:  # to coverage.py the two are one
        return Percents(lines, branches, None, lines)
    if formats == {Format.ISTANBUL} and len(paths) == 1:
        document = load(paths[0], "The coverage report", "Run the step again.")
        return Percents(_istanbul(document, "s"), branches, _istanbul(document, "f"), lines)
    return Percents(branches=branches, lines=lines)


def _istanbul(document: Field, key: str) -> float | None:
    """No law is judged by statements or functions, so the reader of reports leaves them out."""
    hits = [count.number() for _, file in document.members() for _, count in file[key].members()]
    return _percent(sum(hit > 0 for hit in hits), len(hits))


def _percent(covered: int, total: int) -> float | None:
    return Tally(total, covered).percent if total else None


def snapshot_digests(tree: Tree) -> dict[str, str]:
    digests = {}
    for path in tree.paths:
        if _SNAPSHOT_FILE.search(path):
            content = tree.read(path).replace(b"\r\n", b"\n")
        elif is_test_file(path):
            # Moving or indenting a test changes nothing that it expects.
            inline = (b" ".join(text.split()) for text in _INLINE.findall(tree.read(path)))
            content = b"\0".join(sorted(inline))
        else:
            continue
        if content:
            digests[path] = hashlib.sha256(content).hexdigest()
    return digests
