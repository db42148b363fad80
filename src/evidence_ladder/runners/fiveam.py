"""FiveAM on SBCL, through the driver beside this file."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence

from evidence_ladder.languages.kinds import Kind, ending, kind_of
from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.results import Failure
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.runners import fiveam_output
from evidence_ladder.runners.job import Job, Ran, existing
from evidence_ladder.runners.junit import write_suite_errors
from evidence_ladder.runners.measure import code_in
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.runner import (
    ACTUAL,
    EXPECTED,
    NAME,
    Recipe,
    RecipeStep,
    Runner,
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
    test_mistakes=(r"Unknown fixture",),
    misfit=(
        r"The (?:function|variable) \S+ is (?:undefined|unbound)|invalid number of arguments"
        r"|[Ss]ymbol \S+ (?:not found|is not external) in|Package \S+ does not exist"
    ),
)


def _detect(tree: Tree, path: str) -> Suite | None:
    """Return the nearest system that depends on FiveAM."""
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
    sbcl = RecipeStep("", "sudo apt-get update && sudo apt-get install --yes sbcl cl-fiveam")
    ladder = RecipeStep("", "python -m pip install git+https://github.com/OWNER/evidence-ladder@v0")
    return Recipe(
        Toolchain("actions/setup-python@v6", ('python-version: "3.x"',)),
        (sbcl, ladder),
        RecipeStep("", "evidence-ladder run"),
        junit=(),
    )


def _run(job: Job, processes: Processes) -> Ran:
    results, pages = (os.path.join(job.folder, name) for name in ("fiveam.json", "sb-cover"))
    definitions = [path for path in job.tree.paths if ending(path) == "asd"]
    folders = sorted({os.path.dirname(job.tree.absolute(path)) for path in definitions})
    measured = os.path.join(job.folder, "measured.txt")
    write_atomically(measured, "\n".join(code_in(job.tree, "", ["lisp"]) if job.coverage else ()))
    command = job.command(
        job.program("sbcl", "Install SBCL and FiveAM."),
        *("--noinform", *job.args, "--non-interactive", "--load", _DRIVER),
        LADDER_ROOT=os.path.join(job.tree.root, ""),
        LADDER_FOLDERS="\n".join([job.cwd, *folders]),
        LADDER_DEFINITIONS="\n".join(_misnamed_systems(job, definitions)),
        LADDER_SYSTEM=job.suite.system or "",
        LADDER_SUITE=job.suite.suite or "",
        LADDER_ONLY="\n".join(f"{pick.file}\t{''.join(pick.names[-1:])}" for pick in job.only),
        LADDER_MEASURED=measured,
        LADDER_PAGES=pages,
        LADDER_RESULTS=results,
        **_own_compiled_files(job),
    )
    finished = processes.run(command, job.timeout)
    if not os.path.exists(results):
        return Ran(finished)
    found = fiveam_output.read_output(results)
    _require_results(job, found)
    if found.load_error:
        message = f"System {code(job.suite.system)} did not load."
        error = Failure(message, f"{finished.output}\n{found.load_error}")
        write_suite_errors(job.junit, job.suite.name, [error])
        return Ran(finished)
    listed = fiveam_output.list_tests(found.tests, job.tree)
    fiveam_output.write_junit(job.junit, job.suite.name, found.tests, listed)
    coverage = os.path.join(job.folder, "lcov.info")
    write_atomically(coverage, fiveam_output.lcov_from_pages(pages, job.tree))
    shutil.rmtree(pages, ignore_errors=True)
    return Ran(finished, existing(coverage), listed=listed)


def _own_compiled_files(job: Job) -> dict[str, str]:
    """Compile a copy anew in each run. ASDF goes by file times, and a copy's files go back."""
    if job.home is None:
        return {}
    inherited = os.environ.get("ASDF_OUTPUT_TRANSLATIONS", "")
    rest = "" if inherited.startswith("(") else inherited
    return {"ASDF_OUTPUT_TRANSLATIONS": f"{job.tree.root}/:{job.folder}/compiled/:{rest}"}


def _misnamed_systems(job: Job, definitions: Sequence[str]) -> Iterator[str]:
    """Each system that ASDF would not find, as it is in another's file: its name, tab, the file."""
    for path in definitions:
        for system in _SYSTEM.findall(text_of(job.tree, "", path)):
            if f"{system.partition('/')[0]}.asd".lower() != posixpath.basename(path).lower():
                yield f"{system.lower()}\t{job.tree.absolute(path)}"


def _require_results(job: Job, found: fiveam_output.DriverOutput) -> None:
    if found.refusal:
        remedy = "Correct the suite's `system` and `suite`, and install what the system depends on."
        raise UnusableInput(found.refusal, remedy, job.suite.place)
    if found.fatal:
        message = f"SBCL stopped on {' '.join(found.fatal.split())}"
        raise UnusableInput(message, "Handle that condition, or fix its cause.", job.suite.place)


RUNNER = Runner(
    name="fiveam",
    title="FiveAM",
    endings=("lisp",),
    collects=lambda path: kind_of(path) is Kind.TEST,
    project_files=("*.asd",),
    detect=_detect,
    recipe=_recipe,
    run=_run,
    wording=_WORDING,
    assertions_in=lambda text: {
        name: checks for name, _, checks in fiveam_output.definitions(text)
    },
)
