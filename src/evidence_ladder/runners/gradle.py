"""Gradle, with JaCoCo where the build has it write XML."""

import os
import posixpath
import re

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.runners import jvm
from evidence_ladder.runners.job import Job, Ran
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.runner import (
    Recipe,
    RecipeStep,
    Runner,
    folders_with,
    suite_in,
    text_of,
)

_BUILDS = ("build.gradle", "build.gradle.kts")
_PROJECT_FILES = (*_BUILDS, "settings.gradle", "settings.gradle.kts")
_INTEGRATION_TASK = re.compile(
    r"""\b(?:task |register(?:<\w+>)?\(["'])integrationTest\b"""
    r"|\bintegrationTest(?:\(JvmTestSuite| by (?:tasks\.)?registering)"
)
_WRITES_XML = re.compile(r"\bxml\W+(?:required|(?:is)?[Ee]nabled)\W+(?:set\W+)?true")
_JUNIT = "build/test-results/*/TEST-*.xml"
_COVERAGE = "build/reports/jacoco/test/jacocoTestReport.xml"
# Tests always run, and a failure stops neither the other modules nor JaCoCo: the reports name it.
_INIT_SCRIPT = """\
def wanted = System.getenv("LADDER_TESTS").readLines()
gradle.projectsEvaluated {
    gradle.rootProject.allprojects {
        tasks.withType(Test).configureEach {
            outputs.upToDateWhen { false }
            ignoreFailures = true
            if (wanted) {
                filter.failOnNoMatchingTests = false
                filter.setIncludePatterns(wanted as String[])
            }
        }
        tasks.withType(JacocoReport).configureEach {
            outputs.upToDateWhen { false }
            reports.xml.required = true
        }
    }
}
"""


def _detect(tree: Tree, path: str) -> Suite | None:
    """Return the outermost build. A project that also has a pom.xml there is left to Maven."""
    builds = folders_with(tree, path, _PROJECT_FILES)
    if not builds or any(
        len(pom) >= len(builds[0]) for pom in folders_with(tree, path, ["pom.xml"])
    ):
        return None
    return suite_in("gradle", builds[-1])


def _build_text(tree: Tree, folder: str) -> str:
    scripts = (path for path in tree.paths if path.endswith((".gradle", ".gradle.kts")))
    start = posixpath.join(folder, "")
    return text_of(tree, "", *(path for path in scripts if path.startswith(start)))


def _test_tasks(build: str) -> list[str]:
    return ["test", "integrationTest"] if _INTEGRATION_TASK.search(build) else ["test"]


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder = suite.directory
    build = _build_text(tree, folder)
    has_xml = "jacoco" in build and _WRITES_XML.search(build)
    gradle = "./gradlew" if tree.has(posixpath.join(folder, "gradlew")) else "gradle"
    words = [gradle, "--continue", *_test_tasks(build)]
    if has_xml:
        words.append("jacocoTestReport")
    return Recipe(
        jvm.toolchain(tree, folder, build),
        (),
        RecipeStep(folder, " ".join(words)),
        (posixpath.join(folder, "**", _JUNIT),),
        (posixpath.join(folder, "**/jacocoTestReport.xml"),) if has_xml else (),
    )


def _run(job: Job, processes: Processes) -> Ran:
    wrapper = os.path.join(job.cwd, "gradlew")
    gradle = wrapper if os.access(wrapper, os.X_OK) else job.program("gradle", "Install Gradle.")
    build = _build_text(job.tree, job.suite.directory)
    script = os.path.join(job.folder, "init.gradle")
    write_atomically(script, _INIT_SCRIPT)
    tasks = _test_tasks(build)
    has_jacoco = "jacoco" in build
    if job.coverage and has_jacoco:
        tasks.append("jacocoTestReport")
    modules = jvm.Modules(job, _PROJECT_FILES, _JUNIT, _COVERAGE)
    # A daemon would outlive the run, and could write outside a proof's copy.
    command = job.command(
        *(gradle, "--no-daemon", "--no-build-cache", "--console=plain", "--continue"),
        *("--init-script", script, *job.args, *tasks),
        LADDER_TESTS="\n".join(_patterns(job)),
    )
    ran = modules.collect(processes.run(command, job.timeout))
    if job.coverage and not has_jacoco:
        return ran._replace(unmeasured="apply Gradle's `jacoco` plugin")
    return ran


def _patterns(job: Job) -> list[str]:
    """Name the picked tests as Gradle's filter does."""
    patterns = []
    for pick in jvm.picks_by_file(job):
        outermost = posixpath.basename(pick.file).partition(".")[0]
        name = "$".join(pick.scopes or [outermost])
        patterns += [f"{name}.{pick.name}"] if pick.name else [name, f"{name}$*"]
    return patterns


RUNNER = Runner(
    name="gradle",
    title="Gradle",
    endings=jvm.ENDINGS,
    collects=jvm.collects,
    project_files=_PROJECT_FILES,
    detect=_detect,
    recipe=_recipe,
    run=_run,
    wording=jvm.WORDING,
)
