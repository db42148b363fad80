"""FiveAM on SBCL, through the driver beside this file."""

import os
import posixpath
import re

from evidence_ladder.languages.kinds import Kind, ending, kind_of
from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.results import Failure
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code
from evidence_ladder.runners.job import Job, Ran
from evidence_ladder.runners.junit import write_faults, write_lisp_tests
from evidence_ladder.runners.lisp_results import read_lisp_results
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.runner import (
    ACTUAL,
    EXPECTED,
    NAME,
    Recipe,
    Runner,
    Step,
    Toolchain,
    Wording,
    suite_in,
    text_of,
    upwards,
)

_DRIVER = os.path.join(os.path.dirname(__file__), "fiveam.lisp")
_SYSTEM = re.compile(r"""\(\s*(?:asdf:+)?defsystem\s+(?:"|#?:)?([^\s"()]+)""", re.IGNORECASE)
_WORDING = Wording(
    signs=(
        (FailureKind.ASSERTION, r"^[ \t]*evaluated to\s*$|^Failed to signal | was NIL\.$"),
        (FailureKind.IMPORT_ERROR, r"Package \S+ does not exist|does not designate any package"),
        (FailureKind.NOT_DEFINED, rf"The (?:function|variable) {NAME} is (?:undefined|unbound)"),
        (FailureKind.NOT_DEFINED, rf"[Ss]ymbol {NAME} (?:not found|is not external) in"),
        (FailureKind.NOT_A_FUNCTION, r"is not of type\s+(?:\(OR )?FUNCTION\b"),
        (FailureKind.NO_VALUE, r"\sNIL\s+is not of type"),
        (FailureKind.TIMEOUT, r"^TIMEOUT: "),
        (FailureKind.SYNTAX_ERROR, r"READ error during COMPILE-FILE"),
    ),
    comparisons=(rf"evaluated to\s+{ACTUAL}\s+which is not\s+\S+\s+to\s+{EXPECTED}\.?\s*$",),
)


def _detect(tree: Tree, path: str) -> Suite | None:
    """The nearest system that depends on FiveAM."""
    definitions = [file for file in tree.paths if ending(file) == "asd"]
    for folder in upwards(posixpath.dirname(path)):
        here = (asd for asd in definitions if posixpath.dirname(asd) == folder)
        parts = _SYSTEM.split(text_of(tree, "", *here))
        for system, body in zip(parts[1::2], parts[2::2], strict=True):
            if re.search(r"""["':]fiveam["\s)]""", body, re.IGNORECASE):
                return suite_in("fiveam", folder)._replace(system=system.lower())
    return None


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    """FiveAM writes no report, so CI runs it through us, and `check` finds what `run` left."""
    install = "sudo apt-get update && sudo apt-get install --yes sbcl cl-fiveam"
    return Recipe(
        Toolchain("actions/setup-python@v6", ('python-version: "3.x"',)),
        (Step("", install), Step("", "python -m pip install evidence-ladder")),
        Step("", "evidence-ladder run"),
        junit=(),
    )


def _run(job: Job, processes: Processes) -> Ran:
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


RUNNER = Runner(
    name="fiveam",
    title="FiveAM",
    endings=("lisp",),
    collects=lambda path: kind_of(path) is Kind.TEST,
    project_files=(),
    detect=_detect,
    recipe=_recipe,
    run=_run,
    wording=_WORDING,
)
