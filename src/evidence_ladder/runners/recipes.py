"""How each runner that a project uses is installed, and made to write its reports."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.model.laws import Runner
from evidence_ladder.repo.own_files import OwnFiles
from evidence_ladder.runners.infer import PYTHON_PROJECT, infer_suites, upwards

# Only such names are put in a workflow, where `${{` and quotes have meanings of their own.
PLAIN_PATH = re.compile(r"(?:\w[\w./@+ -]*)?")

_TEST_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(r"(?:(?:dev|tests?)[-_])?requirements(?:[-_/](?:dev|tests?))?\.txt")


class Toolchain(NamedTuple):
    """The action that sets a language up on GitHub's runner."""

    action: str
    inputs: tuple[str, ...]


_PYTHON = Toolchain("actions/setup-python@v6", ('python-version: "3.x"',))
_NODE = Toolchain("actions/setup-node@v6", ("node-version: 22",))
_GO = Toolchain("actions/setup-go@v6", ("go-version: stable",))
_JAVA = Toolchain("actions/setup-java@v5", ("distribution: temurin", "java-version: 21"))


class Command(NamedTuple):
    folder: str
    text: str
    comment: str = ""

    def __str__(self) -> str:
        return f'(cd "{self.folder}" && {self.text})' if self.folder else self.text


class Recipe(NamedTuple):
    name: str
    runner: Runner | None  # if `run` knows it
    toolchain: Toolchain
    install: tuple[Command, ...]
    test: Command
    junit: str  # from the root
    coverage: str | None
    lacks: str | None = None  # a package that the reports need, and that package.json does not have


class _Packages(NamedTuple):
    """How a JavaScript package manager is told what to do."""

    lock: str
    install: str
    add: str
    execute: str


_NPM = _Packages("package-lock.json", "npm ci", "npm install --no-save", "npx")
_PACKAGES = (
    _NPM,
    _Packages("pnpm-lock.yaml", "corepack enable && pnpm install", "pnpm add -D", "pnpm exec"),
    _Packages("yarn.lock", "corepack enable && yarn install", "yarn add -D", "yarn"),
)


class _Reporter(NamedTuple):
    package: str
    sign: str  # in a package.json that has it, or one that does as well
    version: str = ""


_JEST_JUNIT = _Reporter("jest-junit", "jest-junit")
_VITEST_COVERAGE = _Reporter(
    "@vitest/coverage-v8",
    "@vitest/coverage-",
    '''@"$(node -p "require('vitest/package.json').version")"''',
)
_UNLOCKED = "# zizmor: ignore[adhoc-packages] Remove this step once package.json has it."


def recipes_for(files: OwnFiles) -> list[Recipe]:
    makers = {Runner.PYTEST: _pytest, Runner.VITEST: _vitest, Runner.JEST: _jest, Runner.GO: _go}
    suites = sorted(infer_suites(files), key=lambda suite: (suite.directory, suite.name))
    recipes = [makers[one.runner](files, one.directory) for one in suites if one.runner in makers]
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


def _pytest(files: OwnFiles, folder: str) -> Recipe:
    config = _text(files, folder, *PYTHON_PROJECT)
    junit = _configured("--junit-?xml[= ]", config) or "reports/junit.xml"
    coverage = _configured("--cov-report[= ]xml:", config) or "reports/coverage.xml"
    install = " ".join(["python -m pip install pytest pytest-cov", *_python_needs(files, folder)])
    measure = "" if re.search(r"--cov[= ]", config) else " --cov"  # a bare one undoes their choice
    test = f"python -m pytest --junitxml={junit}{measure} --cov-branch --cov-report=xml:{coverage}"
    return Recipe(
        "pytest",
        Runner.PYTEST,
        _PYTHON,
        (Command(folder, install),),
        Command(folder, test),
        posixpath.join(folder, junit),
        posixpath.join(folder, coverage),
    )


def _configured(flag: str, config: str) -> str | None:
    found = re.search(rf"{flag}(?:\./)?(\w[\w./-]*\.xml)\b", config)
    return found[1] if found else None


def _python_needs(files: OwnFiles, folder: str) -> Iterator[str]:
    """More arguments for pip."""
    try:
        pyproject = tomllib.loads(_text(files, folder, "pyproject.toml"))
    except (tomllib.TOMLDecodeError, RecursionError):
        pyproject = {}
    if {"project", "build-system"} & set(pyproject) or files.has(
        posixpath.join(folder, "setup.py")
    ):
        extra = _test_group(pyproject, "project", "optional-dependencies")
        yield f"-e '.[{extra}]'" if extra else "-e ."
    if group := _test_group(pyproject, "dependency-groups"):
        yield f"--group {group}"
    start = posixpath.join(folder, "")
    for path in files.paths:
        if path.startswith(start) and _REQUIREMENTS.fullmatch(path, len(start)):
            yield f"-r {path.removeprefix(start)}"


def _test_group(table: object, *keys: str) -> str | None:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return next((name for name in _TEST_GROUPS if isinstance(table, dict) and name in table), None)


def _vitest(files: OwnFiles, folder: str) -> Recipe:
    test = (
        "vitest run --reporter=default --reporter=junit --outputFile.junit={junit} "
        "--coverage.enabled --coverage.reporter=lcovonly --coverage.reportOnFailure "
        "--coverage.reportsDirectory={coverage}"
    )
    return _node(files, folder, Runner.VITEST, _VITEST_COVERAGE, "{execute} " + test)


def _jest(files: OwnFiles, folder: str) -> Recipe:
    test = (
        "JEST_JUNIT_OUTPUT_FILE={junit} JEST_JUNIT_ADD_FILE_ATTRIBUTE=true {execute} jest "
        "--reporters=default --reporters=jest-junit "
        "--coverage --coverageReporters=lcovonly --coverageDirectory={coverage}"
    )
    return _node(files, folder, Runner.JEST, _JEST_JUNIT, test)


def _node(files: OwnFiles, folder: str, runner: Runner, reporter: _Reporter, test: str) -> Recipe:
    locks = (
        (top, packages)
        for top in upwards(folder)
        for packages in _PACKAGES
        if files.has(posixpath.join(top, packages.lock))
    )
    top, packages = next(locks, (folder, _NPM._replace(install="npm install")))
    install = [Command(top, packages.install)]
    lacks = all(reporter.sign not in _text(files, one, "package.json") for one in (folder, top))
    if lacks:
        add = f"{packages.add} {reporter.package}{reporter.version}"
        install.append(Command(folder, add, _UNLOCKED))
    junit, coverage = f"reports/junit-{runner}.xml", f"reports/{runner}"
    return Recipe(
        runner.title(),
        runner,
        _NODE,
        tuple(install),
        Command(folder, test.format(execute=packages.execute, junit=junit, coverage=coverage)),
        posixpath.join(folder, junit),
        posixpath.join(folder, coverage, "lcov.info"),
        reporter.package if lacks else None,
    )


def _go(files: OwnFiles, folder: str) -> Recipe:
    junit, coverage = "reports/junit-go.xml", "reports/coverage-go.out"
    test = f"gotestsum --junitfile {junit} -- -coverpkg=./... -coverprofile={coverage} ./..."
    return Recipe(
        "Go",
        Runner.GO,
        _GO,
        (Command(folder, "go install gotest.tools/gotestsum@latest"),),
        Command(folder, f"mkdir -p reports && {test}"),
        posixpath.join(folder, junit),
        posixpath.join(folder, coverage),
    )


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
