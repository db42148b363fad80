"""Gradle, with JaCoCo where the build has it write XML."""

import posixpath
import re

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners import jvm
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


def _detect(tree: Tree, path: str) -> Suite | None:
    """The outermost build. A project that also has a pom.xml there is left to Maven."""
    builds = folders_with(tree, path, _PROJECT_FILES)
    if not builds or any(
        len(pom) >= len(builds[0]) for pom in folders_with(tree, path, ["pom.xml"])
    ):
        return None
    return suite_in("gradle", builds[-1])


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder = suite.directory
    scripts = (path for path in tree.paths if path.endswith((".gradle", ".gradle.kts")))
    build = text_of(
        tree, "", *(one for one in scripts if one.startswith(posixpath.join(folder, "")))
    )
    has_xml = "jacoco" in build and _WRITES_XML.search(build)
    words = [
        "./gradlew" if tree.has(posixpath.join(folder, "gradlew")) else "gradle",
        "--continue test",
        *["integrationTest"] * bool(_INTEGRATION_TASK.search(build)),
        *["jacocoTestReport"] * bool(has_xml),
    ]
    return Recipe(
        jvm.toolchain(tree, folder, build),
        (),
        RecipeStep(folder, " ".join(words)),
        (posixpath.join(folder, "**/build/test-results/*/TEST-*.xml"),),
        (posixpath.join(folder, "**/jacocoTestReport.xml"),) if has_xml else (),
    )


RUNNER = Runner(
    name="gradle",
    title="Gradle",
    endings=jvm.ENDINGS,
    collects=jvm.collects,
    project_files=_PROJECT_FILES,
    detect=_detect,
    recipe=_recipe,
)
