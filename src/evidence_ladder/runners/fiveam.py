"""FiveAM on SBCL, through the driver beside this file."""

import os

from evidence_ladder.languages.kinds import ending
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.results import Failure
from evidence_ladder.model.words import code
from evidence_ladder.runners.job import Job, Ran
from evidence_ladder.runners.junit import write_faults, write_lisp_tests
from evidence_ladder.runners.lisp_results import read_lisp_results
from evidence_ladder.runners.process import Processes

_DRIVER = os.path.join(os.path.dirname(__file__), "fiveam.lisp")


def run_fiveam(job: Job, processes: Processes) -> Ran:
    results = os.path.join(job.folder, "fiveam.json")
    definitions = (job.tree.absolute(path) for path in job.tree.paths if ending(path) == "asd")
    command = job.command(
        job.program("sbcl", "Install SBCL and FiveAM."),
        *("--noinform", *job.args, "--non-interactive", "--load", _DRIVER),
        LADDER_ROOT=os.path.join(job.tree.root, ""),
        LADDER_FOLDERS="\n".join([job.cwd, *sorted(set(map(os.path.dirname, definitions)))]),
        LADDER_SYSTEM=job.suite.system or "",
        LADDER_SUITE=job.suite.suite or "",
        LADDER_ONLY="\n".join(f"{pick.file}\t{''.join(pick.names[-1:])}" for pick in job.only),
        LADDER_RESULTS=results,
    )
    finished = processes.run(command, job.timeout)
    if not os.path.exists(results):
        return Ran(finished)
    found = read_lisp_results(results, job.tree)
    if found.refusal:
        raise UnusableInput(
            found.refusal,
            "Correct the suite's `system` and `suite`, and install what the system depends on.",
            job.suite.place,
        )
    if found.load_error:
        message = f"System {code(job.suite.system)} did not load."
        fault = Failure(message, f"{finished.output}\n{found.load_error}")
        write_faults(job.junit, job.suite.name, [fault])
    else:
        write_lisp_tests(job.junit, job.suite.name, found.tests)
    return Ran(finished, lisp_tests=found.tests)
