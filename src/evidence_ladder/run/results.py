"""How a suite stands after its attempt, and the reports that it leaves for `check`."""

import os
from collections.abc import Iterator, Sequence

from evidence_ladder.linking.merge import count_tests
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Manifest, Suite
from evidence_ladder.model.records import replace
from evidence_ladder.model.results import Failure
from evidence_ladder.model.runs import Shard, SuiteResult
from evidence_ladder.model.verdict import Decision
from evidence_ladder.model.words import code, count, shorten
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.freshness import Sources, sources_now
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.test_reports import TEST_FAILED
from evidence_ladder.runners.attempt import Attempt, FailureCause
from evidence_ladder.runners.job import Job
from evidence_ladder.runners.junit import write_suite_errors
from evidence_ladder.store import runs
from evidence_ladder.store.runs import OUTPUT, SuiteRecord, suite_folder, suite_record

_ERRORS = "errors.xml"
_MOST_LISTED = 20  # failed tests, or last lines of output
_ALL_SKIPPED = Failure("It ran nothing: every test was skipped, or checked nothing.", "")


def result_of(suite: Suite, attempt: Attempt) -> SuiteResult:
    findings = tuple(_findings(suite, attempt))
    status = Decision.FAIL if findings else Decision.PASS
    if attempt.error:
        status = Decision.ERROR
    listed = attempt.ran.listed if attempt.ran else ()
    checks = sum(test.checks for test in listed if test.own)
    return SuiteResult(
        suite.name,
        status,
        attempt.seconds,
        checks if listed else len(attempt.tests),
        count_tests(attempt.tests),
        findings,
        attempt.ran.unmeasured if attempt.ran else None,
    )


class ReportKeeper:
    """Leaves the reports of whole suites where `check` finds them. Make it before they start."""

    def __init__(
        self,
        tree: WorkTree,
        manifest: Manifest,
        suites: Sequence[Suite],
        shard: Shard | None = None,
    ) -> None:
        self.sources = sources_now(tree, manifest)
        for suite in suites:
            runs.withdraw(tree, suite, self.sources)
        runs.write_shard(tree, shard, suites, self.sources)

    def keep(self, job: Job, attempt: Attempt) -> None:
        """The job's folder is moved."""
        runs.keep(job.tree, job.folder, job.suite, _write_reports(job, attempt, self.sources))


def _write_reports(job: Job, attempt: Attempt, sources: Sources) -> SuiteRecord:
    """Complete the job's folder, so that whatever failed `run` fails `check` too."""
    write_atomically(os.path.join(job.folder, OUTPUT), attempt.output)
    if attempt.error or not attempt.ran:
        return suite_record(job.suite, sources, error=str(attempt.error))
    junit = [os.path.relpath(path, job.folder) for path in job.junit_files()]
    unreported = [
        error.failure for error in attempt.suite_errors if error.cause is not FailureCause.REPORTED
    ]
    if errors := [_ALL_SKIPPED] if attempt.ran_nothing else unreported:
        named = [Failure(_about(job.suite, error.message), _tail(error.text)) for error in errors]
        write_suite_errors(os.path.join(job.folder, _ERRORS), job.suite.name, named)
        junit.append(_ERRORS)
    coverage = [os.path.relpath(attempt.ran.coverage, job.folder)] if attempt.ran.coverage else []
    return suite_record(job.suite, sources, junit, coverage)


def _findings(suite: Suite, attempt: Attempt) -> Iterator[Finding]:
    def failure(message: str, next: str, detail: str = "") -> Finding:
        message = _about(suite, message)
        return TEST_FAILED.finding(message, next, suite.place, None, detail or None)

    if attempt.error:
        yield error_of(suite, attempt)
        return
    log = f"Its output is in {code(f'{suite_folder(suite.name)}/{OUTPUT}')}."
    if failed := attempt.failed:
        lines = [f"{test.id}: {_gist(test.failure)}" for test in failed[:_MOST_LISTED]]
        if len(failed) > _MOST_LISTED:
            lines.append(f"and {len(failed) - _MOST_LISTED:,} more")
        message = f"{count(len(failed), 'test')} failed."
        yield failure(message, f"Fix the code or the tests. {log}", "\n".join(lines))
    for cause, error in attempt.suite_errors:
        remedy = (
            "Fix the type errors." if cause is FailureCause.TYPECHECK else f"Fix the cause. {log}"
        )
        yield failure(error.message, remedy, _tail(error.text or attempt.output))
    if attempt.ran_nothing:
        yield failure(
            _ALL_SKIPPED.message, "Provide what the tests need to run, and add assertions."
        )


def error_of(suite: Suite, attempt: Attempt) -> Finding:
    """Say why an attempt left no report that can be used."""
    assert attempt.error
    finding = attempt.error.findings[0]
    return replace(
        finding,
        message=_about(suite, finding.message),
        file=suite.place.file,
        line=suite.place.line,
        detail=_tail(attempt.output) or None,
    )


def _about(suite: Suite, message: str) -> str:
    return f"Suite {code(suite.name)}: {message}"


def _gist(failure: Failure | None) -> str:
    said = (failure.message or failure.text).strip() if failure else ""
    return shorten(said.partition("\n")[0], 200) or "failed"


def _tail(output: str) -> str:
    return "\n".join(shorten(line, 500) for line in output.strip().splitlines()[-_MOST_LISTED:])
