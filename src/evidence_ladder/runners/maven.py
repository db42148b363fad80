"""Maven, with Surefire, Failsafe and JaCoCo."""

import os
import posixpath
import re
from collections.abc import Sequence

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners import jvm
from evidence_ladder.runners.job import Job, Pick, Ran
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.runner import (
    Recipe,
    RecipeStep,
    Runner,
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


def _detect(tree: Tree, path: str) -> Suite | None:
    """Return the outermost build: those below it are its modules."""
    builds = folders_with(tree, path, ["pom.xml"])
    return suite_in("maven", builds[-1]) if builds else None


def poms_text(tree: Tree, folder: str) -> str:
    start = posixpath.join(folder, "")
    poms = (path for path in tree.paths if path.startswith(start) and path.endswith("pom.xml"))
    return re.sub(r"(?s)<!--.*?-->", "", text_of(tree, "", *poms))


def with_coverage(poms: str, phase: str) -> list[str]:
    """Give the goals that run a phase under JaCoCo, in the project's own version if it has one."""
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
    modules = jvm.Modules(job, ["pom.xml"], _JUNIT, _COVERAGE)
    command = job.command(
        *(maven, "--batch-mode", "-Dstyle.color=never", *filters),
        # The reports name the failures; the later modules and JaCoCo still have to run.
        "-Dsurefire.skipAfterFailureCount=1" if job.stop_early else "-Dmaven.test.failure.ignore",
        *job.args,
        *(with_coverage(poms, phase) if job.coverage else [phase]),
    )
    if job.coverage:
        for data in modules.files("target/jacoco.exec"):
            os.remove(data)  # JaCoCo would add this run to the last one
    return modules.collect(processes.run(command, job.timeout))


def _selection(job: Job, has_failsafe: bool) -> tuple[str, list[str]]:
    """Return the phase to run up to, and the flags that pick the tests."""
    picks = jvm.picks_by_file(job)
    if not picks:
        return "verify", []
    integration = [pick for pick in picks if has_failsafe and _FAILSAFE_TEST.search(pick.file)]
    filters = [f"-Dtest={_patterns([pick for pick in picks if pick not in integration])}"]
    if integration:
        filters.append(f"-Dit.test={_patterns(integration)}")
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


RUNNER = Runner(
    name="maven",
    title="Maven",
    endings=jvm.ENDINGS,
    collects=jvm.collects,
    project_files=("pom.xml",),
    detect=_detect,
    recipe=_recipe,
    run=_run,
    wording=jvm.WORDING,
)
