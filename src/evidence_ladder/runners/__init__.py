"""One module for each runner. Each has a function that takes a Job and runs it, once."""

from evidence_ladder.model.laws import Runner
from evidence_ladder.runners.fiveam import run_fiveam
from evidence_ladder.runners.go import run_go
from evidence_ladder.runners.job import Job, Ran
from evidence_ladder.runners.node import run_jest, run_vitest
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.pytest import run_pytest
from evidence_ladder.runners.shell import run_command

_RUNNERS = {
    Runner.PYTEST: run_pytest,
    Runner.VITEST: run_vitest,
    Runner.JEST: run_jest,
    Runner.GO: run_go,
    Runner.FIVEAM: run_fiveam,
    None: run_command,
}


def run_tests(job: Job, processes: Processes) -> Ran:
    """Raises UnusableInput if the runner is missing, or one of the suite's paths is."""
    return _RUNNERS[job.suite.runner](job, processes)
