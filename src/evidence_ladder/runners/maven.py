"""Maven, with Surefire, Failsafe and JaCoCo."""

import glob
import os
import posixpath
import re
import shutil
from collections.abc import Sequence
from xml.etree import ElementTree

from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners import jvm
from evidence_ladder.runners.job import Job, Pick, Ran
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.runner import (
    ACTUAL,
    EXPECTED,
    Recipe,
    RecipeStep,
    Runner,
    Wording,
    folders_with,
    suite_in,
    text_of,
)

_JACOCO = "org.jacoco:jacoco-maven-plugin"
_JACOCO_VERSION = "0.8.14"
_JUNIT = "target/*-reports/TEST-*.xml"  # Surefire's, and Failsafe's, which count as L2
_COVERAGE = "target/site/jacoco/jacoco.xml"
_FAILSAFE_TEST = re.compile(r"(?:^|/)(?:IT[A-Z]\w*|\w+IT|\w+ITCase)\.\w+$")
_OWN_ARG_LINE = re.compile(
    r"<configuration>(?:(?!</configuration>).)*<argLine>(?![^<]*[@$]\{)", re.S
)
_COMPILER = r"^\[ERROR\] \S.*\.java:\[\d+,\d+\] (?:error: )?"
_WORDING = Wording(
    signs=(
        (FailureKind.ASSERTION, r"^(?:[\w.]+\.)?(?:Assertion\w*Error|ComparisonFailure)\b"),
        (FailureKind.IMPORT_ERROR, rf"{_COMPILER}package \S+ does not exist"),
        (FailureKind.NOT_DEFINED, r"^(?:\[ERROR\])? +symbol: +\w+ (?P<name>[\w$]+)"),
        (FailureKind.NOT_DEFINED, rf"{_COMPILER}cannot find symbol"),
        (FailureKind.NO_VALUE, r"^java\.lang\.NullPointerException"),
        (FailureKind.TIMEOUT, r"^[\w.]+\.(?:Timeout|TestTimedOut)Exception"),
        (FailureKind.SYNTAX_ERROR, rf"{_COMPILER}(?:.* expected$|illegal start|reached end of)"),
        (FailureKind.TYPE_ERROR, _COMPILER),
    ),
    comparisons=(
        rf"expected: ?<{EXPECTED}> but was: ?<{ACTUAL}>$",
        rf"^expected: {EXPECTED}\n *but was: {ACTUAL}$",  # AssertJ
    ),
    misfit=rf"{_COMPILER}|^(?:\[ERROR\])? +symbol: ",
    no_report=r"COMPILATION ERROR",
)


def _detect(tree: Tree, path: str) -> Suite | None:
    """The outermost build: those below it are its modules."""
    builds = folders_with(tree, path, ["pom.xml"])
    return suite_in("maven", builds[-1]) if builds else None


def poms_text(tree: Tree, folder: str) -> str:
    start = posixpath.join(folder, "")
    poms = (path for path in tree.paths if path.startswith(start) and path.endswith("pom.xml"))
    return re.sub(r"(?s)<!--.*?-->", "", text_of(tree, "", *poms))


def with_coverage(poms: str, phase: str) -> list[str]:
    """The goals that run a phase under JaCoCo, in the project's own version if it has one."""
    plugin = _JACOCO if "jacoco-maven-plugin" in poms else f"{_JACOCO}:{_JACOCO_VERSION}"
    always = re.sub(r"(?s)<profiles>.*?</profiles>", "", poms)
    applied = re.sub(r"(?s)<pluginManagement>.*?</pluginManagement>", "", always)
    has_agent = "prepare-agent" in always and "jacoco-maven-plugin" in applied
    agent = [] if has_agent else [f"{plugin}:prepare-agent"]  # a second one would crash
    return [*agent, phase, f"{plugin}:report"]


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder = suite.directory
    poms = poms_text(tree, folder)
    maven = "./mvnw" if tree.has(posixpath.join(folder, "mvnw")) else "mvn"
    command = " ".join([maven, "--batch-mode", "--fail-at-end", *with_coverage(poms, "verify")])
    hint = "# For coverage, put @{argLine} in the pom's <argLine>."
    return Recipe(
        jvm.toolchain(tree, folder, poms),
        (),
        RecipeStep(folder, command, hint if _OWN_ARG_LINE.search(poms) else ""),
        (posixpath.join(folder, "**", _JUNIT),),
        (posixpath.join(folder, "**", _COVERAGE),),
    )


def _run(job: Job, processes: Processes) -> Ran:
    wrapper = os.path.join(job.cwd, "mvnw")
    maven = wrapper if os.access(wrapper, os.X_OK) else job.program("mvn", "Install Maven.")
    poms = poms_text(job.tree, job.suite.directory)
    phase, filters = _selection(job, has_failsafe="maven-failsafe-plugin" in poms)
    before = _written(job)
    command = job.command(
        *(maven, "--batch-mode", "-Dstyle.color=never", *filters),
        # The reports name the failures; the later modules and JaCoCo still have to run.
        "-Dsurefire.skipAfterFailureCount=1" if job.stop_early else "-Dmaven.test.failure.ignore",
        *job.args,
        *(with_coverage(poms, phase) if job.coverage else [phase]),
    )
    for data in _in_modules(job, "target/jacoco.exec") if job.coverage else ():
        os.remove(data)  # JaCoCo would add this run to the last one
    finished = processes.run(command, job.timeout)
    fresh = sorted(path for path, stamp in _written(job).items() if before.get(path) != stamp)
    coverage = [path for path in fresh if path.endswith("jacoco.xml")]
    for path in (path for path in fresh if path not in coverage):
        copy = os.path.join(job.junit, os.path.relpath(path, job.cwd))
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        shutil.copyfile(path, copy)
    return Ran(finished, _joined(coverage, job) if job.coverage and coverage else None)


def _selection(job: Job, has_failsafe: bool) -> tuple[str, list[str]]:
    """The phase to run up to, and the flags that pick the tests."""
    picks = [
        pick._replace(file=file)
        for pick in job.picks()
        for file in job.tree.paths
        if file == pick.file or (file.startswith(f"{pick.file}/") and jvm.collects(file))
    ]
    if not picks:
        return "verify", []
    integration = [one for one in picks if has_failsafe and _FAILSAFE_TEST.search(one.file)]
    filters = [f"-Dtest={_patterns([one for one in picks if one not in integration])}"]
    filters += [f"-Dit.test={_patterns(integration)}"] * bool(integration)
    # A module may hold none of them. The names of these settings differ between versions.
    filters += [
        f"-D{name}failIfNoSpecifiedTests=false" for name in ("surefire.", "it.", "failsafe.")
    ]
    return "verify" if integration else "test", [*filters, "-DfailIfNoTests=false"]


def _patterns(picks: Sequence[Pick]) -> str:
    patterns = []
    for pick in picks:
        path = re.sub(r"^(?:.*/)?src/\w+/\w+/|\.\w+$", "", pick.file)
        nested = "".join(f"${scope}" for scope in pick.scopes[1:])
        patterns += (
            [f"{path}{nested}#{pick.name}"] if pick.name else [path + nested, f"{path}{nested}$*"]
        )
    return ",".join(dict.fromkeys(patterns)) or "NoUnitTest"


def _in_modules(job: Job, pattern: str) -> list[str]:
    poms = (job.tree.absolute(path) for path in job.tree.paths if path.endswith("pom.xml"))
    folders = {os.path.dirname(pom) for pom in poms if pom.startswith(os.path.join(job.cwd, ""))}
    return [path for one in folders for path in glob.glob(f"{glob.escape(one)}/{pattern}")]


def _written(job: Job) -> dict[str, int]:
    """The reports in the modules' own folders, which no flag can move, with their times."""
    paths = [*_in_modules(job, _JUNIT), *_in_modules(job, _COVERAGE)]
    return {path: os.stat(path).st_mtime_ns for path in paths}


def _joined(reports: Sequence[str], job: Job) -> str:
    """One JaCoCo report, with a group for each module."""
    target = os.path.join(job.folder, "jacoco.xml")
    if len(reports) == 1:
        return shutil.copyfile(reports[0], target)
    whole = ElementTree.Element("report", name=job.suite.name)
    for path in reports:
        module = os.path.basename(os.path.dirname(path.removesuffix(_COVERAGE)))
        ElementTree.SubElement(whole, "group", name=module).extend(
            ElementTree.parse(path).iterfind("package")
        )
    ElementTree.ElementTree(whole).write(target, encoding="utf-8")
    return target


RUNNER = Runner(
    name="maven",
    title="Maven",
    endings=jvm.ENDINGS,
    collects=jvm.collects,
    project_files=("pom.xml",),
    detect=_detect,
    recipe=_recipe,
    run=_run,
    wording=_WORDING,
)
