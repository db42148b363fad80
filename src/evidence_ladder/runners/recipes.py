"""The recipes of the runners that a project uses."""

import posixpath
import re
from typing import NamedTuple

from evidence_ladder.repo.worktree import OwnFiles
from evidence_ladder.runners import runner_named
from evidence_ladder.runners.detect import infer_suites
from evidence_ladder.runners.runner import PLAIN_PATH, Toolchain, upwards
from evidence_ladder.runners.runner import Step as Command

__all__ = ["PLAIN_PATH", "Command", "Recipe", "recipes_for"]
_JAVA = Toolchain("actions/setup-java@v5", ("distribution: temurin", "java-version: 21"))


class Recipe(NamedTuple):
    name: str
    runner: str | None  # if `run` knows it
    toolchain: Toolchain
    install: tuple[Command, ...]
    test: Command
    junit: str  # from the root
    coverage: str | None
    lacks: str | None = None


def recipes_for(files: OwnFiles) -> list[Recipe]:
    recipes = []
    for suite in sorted(infer_suites(files), key=lambda suite: (suite.directory, suite.name)):
        runner = runner_named(suite.runner or "")
        one = runner.recipe(files, suite)
        if one.junit and runner.name != "maven":
            reports = (one.junit[0], one.coverage[0], one.lacks)
            recipes.append(Recipe(runner.title, runner.name, *one[:3], *reports))
    recipes += [_maven(files, folder) for folder in _outermost(files, r"pom\.xml")]
    recipes += [
        _gradle(files, f) for f in _outermost(files, r"(?:build|settings)\.gradle(?:\.kts)?")
    ]
    return [recipe for recipe in recipes if PLAIN_PATH.fullmatch(recipe.test.folder)]


def _outermost(files: OwnFiles, name: str) -> list[str]:
    """The folders that hold such a file. Those below one of them are its modules."""
    holders = {
        posixpath.dirname(p) for p in files.paths if re.fullmatch(name, posixpath.basename(p))
    }
    return sorted(one for one in holders if holders.isdisjoint(upwards(one)[1:]))


def _text(files: OwnFiles, folder: str, *names: str) -> str:
    return "\n".join(files.text(posixpath.join(folder, name)) for name in names)


def _maven(files: OwnFiles, folder: str) -> Recipe:
    maven = "./mvnw" if files.has(posixpath.join(folder, "mvnw")) else "mvn"
    jacoco = "org.jacoco:jacoco-maven-plugin"
    has_agent = "prepare-agent" in _text(files, folder, "pom.xml")  # a second one would crash
    goals = [f"{jacoco}:prepare-agent"] * (not has_agent) + ["verify", f"{jacoco}:report"]
    return Recipe(
        "Maven",
        None,
        _JAVA,
        (),
        Command(folder, " ".join([maven, "--batch-mode", *goals])),
        posixpath.join(folder, "**/target/*-reports/TEST-*.xml"),
        posixpath.join(folder, "**/target/site/jacoco/jacoco.xml"),
    )


def _gradle(files: OwnFiles, folder: str) -> Recipe:
    gradle = "./gradlew" if files.has(posixpath.join(folder, "gradlew")) else "gradle"
    build = _text(files, folder, "build.gradle", "build.gradle.kts")
    has_xml = "jacoco" in build and re.search(r"xml\.required\W+(?:set\()?true", build)
    return Recipe(
        "Gradle",
        None,
        _JAVA,
        (),
        Command(folder, f"{gradle} test" + (" jacocoTestReport" if has_xml else "")),
        posixpath.join(folder, "**/build/test-results/*/TEST-*.xml"),
        posixpath.join(folder, "**/jacocoTestReport.xml") if has_xml else None,
    )
