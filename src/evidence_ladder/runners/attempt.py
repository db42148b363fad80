"""Running one suite, and reading what came of it."""

import os
import signal
import time
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from evidence_ladder.linking.merge import MergedTest, merge_reports
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.results import FAILING, Failure, JUnitReport, Outcome
from evidence_ladder.model.words import code
from evidence_ladder.reports.junit import read_junit
from evidence_ladder.runners import runner_named
from evidence_ladder.runners.job import Job, Ran
from evidence_ladder.runners.junit import plain
from evidence_ladder.runners.process import Finished, Processes
from evidence_ladder.runners.shell import run_command, run_typecheck

_CANNOT_RUN = (126, 127)  # the shell's, for a command that is not executable, or not found


class FailureCause(StrEnum):
    """Of a failure that no test case shows."""

    REPORTED = "reported"  # the report itself has it, as for a package that did not compile
    EXIT_STATUS = "exit status"
    TIMEOUT = "timeout"
    TYPECHECK = "typecheck"


class SuiteError(NamedTuple):
    cause: FailureCause
    failure: Failure


class Attempt(NamedTuple):
    """With `error` there is no report that can be used, and nothing else is known."""

    tests: tuple[MergedTest, ...] = ()
    suite_errors: tuple[SuiteError, ...] = ()
    error: UnusableInput | None = None
    ran: Ran | None = None  # None if the runner never started
    seconds: float = 0.0
    reports: Sequence[JUnitReport] = ()

    @property
    def failed(self) -> list[MergedTest]:
        return [test for test in self.tests if test.outcome in FAILING]

    @property
    def ran_nothing(self) -> bool:
        return not self.suite_errors and all(test.outcome is Outcome.SKIPPED for test in self.tests)

    @property
    def output(self) -> str:
        return plain(self.ran.finished.output) if self.ran else ""


def attempt_suite(job: Job, processes: Processes) -> Attempt:
    """Run the suite's `typecheck` and its tests. Only an interruption raises."""
    started, ran = time.monotonic(), None
    try:
        type_errors = _type_errors(job, processes)
        run = runner_named(job.suite.runner).run if job.suite.runner else None
        ran = (run or run_command)(job, processes)
        attempt = attempt_in(_reports(job, ran.finished))
        errors = (*type_errors, *attempt.suite_errors, *_unreported(job, attempt, ran.finished))
        attempt = attempt._replace(suite_errors=errors)
    except UnusableInput as error:
        attempt = Attempt(error=error)
    return attempt._replace(ran=ran, seconds=time.monotonic() - started)


def attempt_in(reports: Sequence[JUnitReport]) -> Attempt:
    """Return what reports alone say. Raises UnusableInput if a run was cut short."""
    for report in reports:
        if report.interrupted:
            raise UnusableInput(
                f"The run that wrote {code(report.path)} was interrupted.",
                "Find what ended it early, such as `pytest.exit`, and run the tests again.",
            )
    errors = (
        SuiteError(FailureCause.REPORTED, failure)
        for report in reports
        for failure in report.suite_failures
    )
    seconds = sum(report.seconds or 0.0 for report in reports)
    return Attempt(tuple(merge_reports(reports)), tuple(errors), seconds=seconds, reports=reports)


def _reports(job: Job, finished: Finished) -> list[JUnitReport]:
    try:
        if not (paths := job.junit_files()):
            message = f"It {_ending(job, finished)} and wrote no report."
            raise UnusableInput(message, _remedy(job, finished))
        reports = [read_junit(path, os.path.basename(path)) for path in paths]
        if not any(
            report.results or report.suite_failures or report.interrupted for report in reports
        ):
            suspect = "the target's spelling" if job.only else "its `paths` and `args`"
            raise UnusableInput(
                f"It ran no test, and {_ending(job, finished)}.",
                f"Check {suspect}, and that the tests are named as its runner expects.",
            )
        return reports
    except UnusableInput:
        if not finished.timed_out:
            raise
        # Whatever is wrong with the report, this is why.
        raise UnusableInput(f"It {_ending(job, finished)}.", _remedy(job, finished)) from None


def _unreported(job: Job, attempt: Attempt, finished: Finished) -> list[SuiteError]:
    ending, output = _ending(job, finished), plain(finished.output)
    if finished.timed_out:
        return [SuiteError(FailureCause.TIMEOUT, Failure(f"It {ending}.", output))]
    if finished.status and not attempt.failed and not attempt.suite_errors:
        message = f"It {ending}, though its report shows no failure."
        return [SuiteError(FailureCause.EXIT_STATUS, Failure(message, output))]
    return []


def _type_errors(job: Job, processes: Processes) -> list[SuiteError]:
    finished = run_typecheck(job, processes)
    if finished is None or not (finished.status or finished.timed_out):
        return []
    message = f"Its typecheck, {code(job.suite.typecheck)}, {_ending(job, finished)}."
    if finished.timed_out or finished.status in _CANNOT_RUN:  # which is no type error
        raise UnusableInput(message, _remedy(job, finished))
    return [SuiteError(FailureCause.TYPECHECK, Failure(message, plain(finished.output)))]


def _ending(job: Job, finished: Finished) -> str:
    if finished.timed_out:
        return f"timed out after {job.timeout:g} s"
    if finished.status < 0:
        return f"was ended by signal {-finished.status} ({signal.strsignal(-finished.status)})"
    return f"exited with status {finished.status}"


def _remedy(job: Job, finished: Finished) -> str:
    if finished.timed_out:
        return "Find what hangs or waits, or raise the suite's `timeout`."
    if finished.status in _CANNOT_RUN:
        return "Install the command, or correct its name and permissions."
    if job.suite.run and not finished.status:
        return "Have the command write JUnit XML to the path that `{junit}` stands for."
    return "Fix what its output names, and run it again."
