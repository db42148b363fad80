"""Running one suite, and reading what came of it."""

import os
import signal
import time
from enum import StrEnum
from typing import NamedTuple

from evidence_ladder.linking.merge import MergedTest, merge_reports
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.results import FAILING, Failure, JUnitReport, Outcome
from evidence_ladder.model.words import code
from evidence_ladder.reports.junit import read_junit
from evidence_ladder.runners import run_tests
from evidence_ladder.runners.job import Job, Ran
from evidence_ladder.runners.junit import plain
from evidence_ladder.runners.process import Finished, Processes
from evidence_ladder.runners.shell import run_typecheck

_CANNOT_RUN = (126, 127)  # the shell's, for a command that is not executable, or not found


class Cause(StrEnum):
    """Of a failure that no test case shows."""

    REPORTED = "reported"  # the report itself has it, as for a package that did not compile
    EXIT_STATUS = "exit status"
    TIMEOUT = "timeout"
    TYPECHECK = "typecheck"


class SuiteError(NamedTuple):
    cause: Cause
    failure: Failure


class Attempt(NamedTuple):
    """With `error` there is no report that can be used, and no test or fault."""

    tests: tuple[MergedTest, ...] = ()
    faults: tuple[SuiteError, ...] = ()
    error: UnusableInput | None = None
    ran: Ran | None = None  # None if the runner never started
    seconds: float = 0.0

    @property
    def failed(self) -> list[MergedTest]:
        return [test for test in self.tests if test.outcome in FAILING]

    @property
    def ran_nothing(self) -> bool:
        return not self.faults and all(test.outcome is Outcome.SKIPPED for test in self.tests)

    @property
    def output(self) -> str:
        return plain(self.ran.finished.output) if self.ran else ""


def attempt_suite(job: Job, processes: Processes) -> Attempt:
    """Run the suite's `typecheck` and its tests. Only an interruption raises."""
    started, ran = time.monotonic(), None
    try:
        type_faults = _type_faults(job, processes)
        ran = run_tests(job, processes)
        attempt = attempt_in(_report(job, ran.finished))
        faults = (*type_faults, *attempt.faults, *_unreported(job, attempt, ran.finished))
        attempt = attempt._replace(faults=faults)
    except UnusableInput as error:
        attempt = Attempt(error=error)
    return attempt._replace(ran=ran, seconds=time.monotonic() - started)


def attempt_in(report: JUnitReport) -> Attempt:
    """What a report alone says. Raises UnusableInput if its run was cut short."""
    if report.interrupted:
        raise UnusableInput(
            f"The run that wrote {code(report.path)} was interrupted.",
            "Find what ended it early, such as `pytest.exit`, and run the tests again.",
        )
    faults = tuple(SuiteError(Cause.REPORTED, failure) for failure in report.faults)
    return Attempt(tuple(merge_reports([report])), faults, seconds=report.seconds or 0.0)


def _report(job: Job, finished: Finished) -> JUnitReport:
    try:
        if not os.path.exists(job.junit):
            message = f"It {_ending(job, finished)} and wrote no report."
            raise UnusableInput(message, _remedy(job, finished))
        report = read_junit(job.junit, os.path.basename(job.junit))
        if not report.results and not report.faults and not report.interrupted:
            suspect = "the target's spelling" if job.only else "its `paths` and `args`"
            raise UnusableInput(
                f"It ran no test, and {_ending(job, finished)}.",
                f"Check {suspect}, and that the tests are named as its runner expects.",
            )
        return report
    except UnusableInput:
        if not finished.timed_out:
            raise
        # Whatever is wrong with the report, this is why.
        raise UnusableInput(f"It {_ending(job, finished)}.", _remedy(job, finished)) from None


def _unreported(job: Job, attempt: Attempt, finished: Finished) -> list[SuiteError]:
    ending, output = _ending(job, finished), plain(finished.output)
    if finished.timed_out:
        return [SuiteError(Cause.TIMEOUT, Failure(f"It {ending}.", output))]
    if finished.status and not attempt.failed and not attempt.faults:
        message = f"It {ending}, though its report shows no failure."
        return [SuiteError(Cause.EXIT_STATUS, Failure(message, output))]
    return []


def _type_faults(job: Job, processes: Processes) -> list[SuiteError]:
    finished = run_typecheck(job, processes)
    if finished is None or not (finished.status or finished.timed_out):
        return []
    message = f"Its typecheck, {code(job.suite.typecheck)}, {_ending(job, finished)}."
    if finished.timed_out or finished.status in _CANNOT_RUN:  # which is no type error
        raise UnusableInput(message, _remedy(job, finished))
    return [SuiteError(Cause.TYPECHECK, Failure(message, plain(finished.output)))]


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
    return "Mend what its output names, and run it again."
