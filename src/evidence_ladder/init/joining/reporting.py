"""For each tool, what makes the project's own command write JUnit XML and coverage."""

import posixpath
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.joining.invocations import UNKNOWN, Invocation
from evidence_ladder.init.joining.wrappers import tox_settings
from evidence_ladder.manifest.splices import YamlSplice
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs
from evidence_ladder.runners import (
    coverage_py,
    django,
    jest,
    maven,
    node,
    pytest,
    rspec,
    runner_named,
    vitest,
)
from evidence_ladder.runners.pytest_settings import pytest_settings
from evidence_ladder.runners.runner import Recipe, RecipeStep, Toolchain, suite_in, text_of
from evidence_ladder.runners.scripts import flag_value

_EXPRESSION = re.compile(r"\$\{\{.*?\}\}|\$\{?\w+\}?|\{\w+\}")
_INSTALL_GOTESTSUM = "GOTOOLCHAIN=auto go install gotest.tools/gotestsum@latest"
# A cached task writes no report, and turbo hides the variables that it does not know.
_WITHOUT_A_CACHE = {
    "turbo": {"TURBO_FORCE": "true", "TURBO_ENV_MODE": "loose"},
    "nx": {"NX_SKIP_NX_CACHE": "true"},
    "lerna": {"NX_SKIP_NX_CACHE": "true"},
}
_READABLE_COVERAGE = {
    "lcov": "lcov.info",
    "json": "coverage-final.json",
    "cobertura": "cobertura-coverage.xml",
    "clover": "clover.xml",
}


class Call(NamedTuple):
    """A command that runs tests, and what is known around it."""

    invocation: Invocation
    tree: Tree
    job_text: str  # all the values in its job
    reports: str = "reports"  # a folder that no other command of the job writes to

    @property
    def suite(self) -> Suite:
        return suite_in(self.invocation.tool, self.invocation.folder)

    def recipe(self, runner: str) -> Recipe:
        return runner_named(runner).recipe(self.tree, suite_in(runner, self.suite.directory))


class Reporting(NamedTuple):
    """The changes to a job. Report patterns start from the folder in which the tool runs."""

    junit: Sequence[str]
    coverage: Sequence[str] = ()
    edits: Sequence[YamlSplice] = ()  # of the step's script
    env: Mapping[str, str] = {}  # for the step
    install: Sequence[RecipeStep] = ()  # before it
    after: str = ""  # a script that turns what the tool left into the reports
    launcher: Sequence[str] = ()  # under which the proofs run
    # If the tool can write no report, another runs the tests again, after `install`.
    second_run: RecipeStep | None = None
    toolchain: Toolchain | None = None


def reporting_for(call: Call) -> Reporting:
    """Raises Unsure if the command cannot be made to write reports."""
    invocation = call.invocation
    if invocation.tool == UNKNOWN or "$" in invocation.folder:
        raise Unsure(f"`init` does not know how to make {_quoted(invocation)} write JUnit XML")
    return _BY_TOOL[invocation.tool](call)


def _quoted(invocation: Invocation) -> str:
    return code(" ".join(word.text for word in invocation.words), 60)


def _with_flags(invocation: Invocation, flags: Sequence[str]) -> list[YamlSplice]:
    if invocation.separator is None:
        raise Unsure(f"{_quoted(invocation)} would not pass report flags on to {invocation.tool}")
    end = invocation.words[-1].end
    return [YamlSplice(end, end, " ".join([invocation.separator, *flags]))] if flags else []


def _as_pattern(path: str) -> str:
    """Turn a report's path into a pattern that fits it whatever its variables hold."""
    path = re.sub(r"^(?:\./|(?:\$PWD|\{tox(?:inidir|_root)\})/)", "", path)
    if path.startswith(("/", "..", "$", "{")):
        raise Unsure(f"its report {code(path)} may lie outside the project")
    return _EXPRESSION.sub("*", path)


def _pytest(call: Call) -> Reporting:
    invocation = call.invocation
    folder, is_tox = invocation.folder, "tox" in invocation.wrappers
    preset = (
        re.findall(r"--(?:cov|junit)\S*", call.job_text)
        if "PYTEST_ADDOPTS" in call.job_text
        else []
    )
    settings = pytest_settings(
        lambda name: text_of(call.tree, folder, name), [*invocation.arguments, *preset]
    )
    options = _EXPRESSION.sub("$VALUE", settings.options).split()
    launcher = _tox_launcher(invocation) if is_tox else invocation.launcher
    junit = flag_value(options, "--junitxml", "--junit-xml")
    flags = [] if junit else [f"--junitxml={call.reports}/junit.xml"]
    sources = []
    if not invocation.under_coverage:
        sources = _as_imported(call, coverage_py.recipe_flags(call.tree, folder, settings))
    form = coverage_py.report_format(settings, sources)
    coverage, after, packages = f"{call.reports}/coverage.{form}", "", []
    if invocation.under_coverage:
        after = _write_coverage(launcher, coverage)
    elif sources:
        packages = ["pytest-cov"]
        flags += [*sources, "--cov-branch", "--cov-fail-under=0"]
        flags.append(f"--cov-report={form}:{coverage}")
    elif own := re.search(rf"--cov-report[= ]{form}(?::(\S+))?", " ".join(options)):
        coverage = own[1] or f"coverage.{form}"
    else:
        if "--cov-report" not in settings.options:
            flags.append("--cov-report=term")  # the default, which ours would replace
        flags.append(f"--cov-report={form}:{coverage}")
    reporting = Reporting(
        [_as_pattern(junit or f"{call.reports}/junit.xml")],
        [_as_pattern(coverage)],
        after=after,
        launcher=launcher,
    )
    if is_tox:
        env = {"PYTEST_ADDOPTS": " ".join(flags), "TOX_OVERRIDE": _tox_override(call, packages)}
        return reporting._replace(env=env)
    reporting = reporting._replace(install=_pip_install(call, packages))
    if invocation.separator is None:
        return reporting._replace(env={"PYTEST_ADDOPTS": " ".join(flags)})
    return reporting._replace(edits=_with_flags(invocation, flags))


def _as_imported(call: Call, sources: Sequence[str]) -> list[str]:
    """Name the packages in `src` instead of that folder, if the tests import an installed copy."""
    installs_a_copy = re.search(r"pip3? install (?!.*-e\b)(?:.* )?[\"']?\.", call.job_text)
    if "tox" not in call.invocation.wrappers and not installs_a_copy:
        return list(sources)
    start = posixpath.join(call.invocation.folder, "src/")
    packages = globs.select(f"{start}*/__init__.py", call.tree.paths)
    names = [f"--cov={path.split('/')[-2]}" for path in packages]
    return names if names and "--cov=src" in sources else list(sources)


def _write_coverage(launcher: Sequence[str], path: str) -> str:
    coverage, form = " ".join([*launcher, "coverage"]), path.rpartition(".")[2]
    return (
        f"{coverage} combine --append --keep || true\n"
        f"{coverage} {form} --ignore-errors --fail-under=0 -o {path}"
    )


def _tox_launcher(invocation: Invocation) -> list[str]:
    named = flag_value([word.text for word in invocation.words], "-e")
    environment = named if named and "," not in named else "py"
    return [*invocation.launcher, "tox", "exec", "-e", environment, "--"]


def _tox_override(call: Call, packages: Sequence[str]) -> str:
    """Have tox hand our flags to pytest, and install what they need."""
    settings = tox_settings(call.tree, call.invocation.folder)
    if re.search(r"^change_?dir|PYTEST_ADDOPTS *=", settings, re.MULTILINE):
        raise Unsure("tox sets pytest's folder or options itself")
    if packages and "uv-venv-lock" in settings:
        if "pytest-cov" not in text_of(call.tree, call.invocation.folder, "uv.lock"):
            raise Unsure("tox installs from a lock file that lacks pytest-cov")
        packages = []
    section = "testenv" if settings.startswith("[testenv") else "env_run_base"
    key = "passenv" if re.search("^passenv", settings, re.MULTILINE) else "pass_env"
    overrides = [f"{key}+=PYTEST_ADDOPTS", *(f"deps+={package}" for package in packages)]
    return ";".join(f"{section}.{override}" for override in overrides)


def _pip_install(call: Call, packages: Sequence[str]) -> list[RecipeStep]:
    """Install packages into the environment that the tests run in."""
    if not packages:
        return []
    launcher = call.invocation.launcher
    environment = re.search(r"([\w./-]*)/bin/(?:activate|python|pytest)", call.job_text)
    if "uv" in launcher or re.search(r"\buv (?:sync|venv|pip)\b", call.job_text):
        is_system = "--system" in call.job_text and "uv" not in launcher
        pip = "uv pip install --system" if is_system else "uv pip install"
    elif environment and not launcher:
        pip = f"{environment[1]}/bin/python -m pip install"
    else:
        pip = "python -m pip install"
    return [RecipeStep(call.invocation.folder, " ".join([*launcher, pip, *packages]))]


def _django(call: Call) -> Reporting:
    """Run Django's tests under coverage.py, with a test runner that writes XML."""
    invocation, program = call.invocation, call.invocation.words[0]
    flag, first = django.xml_runner(call.tree, invocation.arguments)
    install = _pip_install(call, django.REPORT_PACKAGES)
    for command in first:
        install.append(RecipeStep(invocation.folder, " ".join([*invocation.launcher, command])))
    settings = pytest_settings(lambda name: text_of(call.tree, invocation.folder, name))
    coverage = f"{call.reports}/coverage.{coverage_py.report_format(settings)}"
    reporting = Reporting(
        [f"{call.reports}/TEST-*.xml"],
        [coverage],
        install=install,
        after=f"mkdir -p {call.reports} && mv TEST-*.xml {call.reports}\n"
        + _write_coverage(invocation.launcher, coverage),
        launcher=invocation.launcher,
    )
    if invocation.wrappers or program.value.endswith("django-admin"):
        start = (
            "manage.py"
            if call.tree.has(posixpath.join(invocation.folder, "manage.py"))
            else "-m django"
        )
        words = [*invocation.launcher, "python -m", django.MEASURED, start, *invocation.arguments]
        again = f"trap {shlex.quote(reporting.after)} EXIT\n{' '.join(words)} {flag} --parallel=1"
        return reporting._replace(after="", second_run=RecipeStep(invocation.folder, again))
    # coverage.py would not see into the workers.
    is_parallel = "--parallel" in " ".join(invocation.arguments)
    edits = _with_flags(invocation, [flag, "--parallel=1"] if is_parallel else [flag])
    if not invocation.under_coverage:
        is_module = not program.value.endswith(".py")
        has_python = any(word.text.startswith("python") for word in invocation.before)
        added = f"{django.MEASURED} -m " if is_module else f"-m {django.MEASURED} "
        edits.append(
            YamlSplice(program.start, program.start, added if has_python else f"python {added}")
        )
    return reporting._replace(edits=edits)


def _again_with_pytest(call: Call) -> Reporting:
    invocation = call.invocation
    recipe = call.recipe("pytest")
    command = " ".join([*invocation.launcher, recipe.test.text])
    return _from_recipe(call, recipe)._replace(
        install=_pip_install(call, pytest.PACKAGES),
        second_run=recipe.test._replace(text=command),
        launcher=invocation.launcher,
    )


def _from_recipe(call: Call, recipe: Recipe) -> Reporting:
    start = posixpath.join(call.invocation.folder, "")
    return Reporting(
        [pattern.replace(start, "", 1) for pattern in recipe.junit],
        [pattern.replace(start, "", 1) for pattern in recipe.coverage],
    )


def _javascript(call: Call) -> Reporting:
    """Add flags to Jest's or Vitest's command, and keep the reports that it writes already."""
    invocation = call.invocation
    is_jest = invocation.tool == "jest"
    folders = invocation.packages or [invocation.folder]
    tools = ("jest",) if is_jest else ("vitest", "vite")
    suites = [call.suite._replace(directory=path, args=invocation.arguments) for path in folders]
    settings = " ".join(node.settings(call.tree, suite, *tools) for suite in suites)
    junit, flags, env = _javascript_junit(call)
    coverage = _own_javascript_coverage(call, settings)
    if not coverage:
        folder = f"{call.reports}/{invocation.tool}"
        coverage = f"{folder}/lcov.info"
        flags += _javascript_coverage_flags(call, folder, settings)
    # Jest writes its coverage below `rootDir`.
    is_moved = is_jest and re.search(r"(?<!<)rootDir|--config|-c ", settings)
    starts = _package_patterns(invocation)
    for wrapper in invocation.wrappers:
        env |= _WITHOUT_A_CACHE.get(wrapper, {})
    reporter = jest.JEST_JUNIT if is_jest else vitest.COVERAGE_PACKAGE
    return Reporting(
        [start + junit for start in starts],
        [f"**/{coverage}"] if is_moved else [start + coverage for start in starts],
        _with_flags(invocation, flags),
        env,
        node.steps_to_add(call.tree, invocation.folder, reporter, invocation.packages),
    )


def _package_patterns(invocation: Invocation) -> list[str]:
    """Say where a workspace's packages write their reports, as in `packages/*/`."""
    below = [posixpath.relpath(path, invocation.folder or ".") for path in invocation.packages]
    return list(dict.fromkeys(re.sub("[^/]+$", "*/", path) for path in below)) or [""]


def _javascript_junit(call: Call) -> tuple[str, list[str], dict[str, str]]:
    """Return the report's pattern, and the flags and variables that have it written."""
    arguments = call.invocation.arguments
    path = f"{call.reports}/junit-{call.invocation.tool}.xml"
    has_reporter = any("junit" in word for word in arguments)
    own = flag_value(arguments, "--outputFile", "--outputFile.junit")
    if own and has_reporter:
        return _as_pattern(own), [], {}
    # Another step may read the report that the project's settings ask for. It must stay there.
    if used := re.search(r"(?<![\w./*-])[\w./*-]*junit[\w./*-]*\.xml", call.job_text):
        return _as_pattern(used[0]), [], {}
    if "JEST_JUNIT_OUTPUT" in call.job_text or own:
        raise Unsure("it writes a test report already, and `init` cannot tell which")
    if call.invocation.tool == "vitest":
        return path, [f"--outputFile={path}"] if has_reporter else vitest.junit_flags(path), {}
    flags = [] if has_reporter else ["--reporters=default", "--reporters=jest-junit"]
    return path, flags, jest.junit_settings(path)


def _own_javascript_coverage(call: Call, settings: str) -> str | None:
    """Find the coverage report that the command writes already, if it is one that we read."""
    asked = any(
        re.match(r"--(?:coverage|collectCoverage)\b", word) for word in call.invocation.arguments
    )
    if not asked and not re.search(r"collectCoverage\W+true|coverage\W+enabled\W+true", settings):
        return None
    folder = re.search(r"(?:coverage|reports)Directory\W+(?:rootDir>/)?([\w./-]+)", settings)
    listed = re.findall(
        r"(?:overageReporters|coverage\.reporter|\breporter)\W*?(\[.*?\]|\w+)", settings, re.S
    )
    names = re.findall(r"[\w-]+", " ".join(listed)) or ["json"]
    for name in names:
        if file := _READABLE_COVERAGE.get(name.removesuffix("only")):
            return _as_pattern(posixpath.join(folder[1] if folder else "coverage", file))
    return None


def _javascript_coverage_flags(call: Call, folder: str, settings: str) -> list[str]:
    """Turn coverage on. Thresholds that the command did not apply before stay off."""
    arguments = " ".join(call.invocation.arguments)
    is_new = "--coverage" not in arguments
    turns_thresholds_on = is_new and "hreshold" in settings
    if call.invocation.tool == "jest":
        flags = ["--coverage", *jest.coverage_flags("lcovonly", folder)]
        return [*flags, f'"{jest.NO_THRESHOLDS}"'] if turns_thresholds_on else flags
    flags = vitest.coverage_flags("lcovonly", folder)
    if not is_new:
        flags.remove("--coverage.enabled")
    return flags + vitest.NO_THRESHOLDS if turns_thresholds_on else flags


def _playwright(call: Call) -> Reporting:
    if flag_value(call.invocation.arguments, "--reporter") or re.search(
        "blob|report", call.job_text
    ):
        raise Unsure("its Playwright reporters are in use")
    path = posixpath.join(call.invocation.folder, call.reports, "junit-playwright.xml")
    return Reporting(
        [f"L2={call.reports}/junit-playwright.xml"],
        edits=_with_flags(call.invocation, ["--reporter=list,junit"]),
        env={"PLAYWRIGHT_JUNIT_OUTPUT_NAME": "${{ github.workspace }}/" + path},
    )


def _go(call: Call) -> Reporting:
    invocation = call.invocation
    program, arguments = invocation.words[0], invocation.arguments
    if invocation.wrappers or "-json" in arguments or program.value.endswith("richgo"):
        return _again_with_gotestsum(call)
    junit = flag_value(arguments, "--junitfile")
    profile = flag_value(arguments, "-coverprofile", "--coverprofile")
    flags = [] if profile else [f"-coverprofile={call.reports}/coverage-go.out"]
    if not flag_value(arguments, "-coverpkg") and not profile:
        flags.append("-coverpkg=./...")
    junit_flag = f"--junitfile {call.reports}/junit-go.xml"
    install = f"mkdir -p {call.reports}"
    if program.value.endswith("gotestsum"):
        dashes = next((word for word in invocation.words if word.text == "--"), None)
        edits = [] if junit else [YamlSplice(program.end, program.end, f" {junit_flag}")]
        if dashes and flags:
            edits.append(YamlSplice(dashes.end, dashes.end, " ".join(["", *flags])))
        elif flags:
            edits += _with_flags(invocation, ["--", *flags, "./..."])
    else:
        test = invocation.words[1]
        edits = [
            YamlSplice(program.start, program.start, f"gotestsum {junit_flag} --raw-command -- "),
            YamlSplice(test.end, test.end, " ".join(["", "-json", *flags])),
        ]
        install += f" && {_INSTALL_GOTESTSUM}"
    return Reporting(
        [_as_pattern(junit or f"{call.reports}/junit-go.xml")],
        [_as_pattern(profile or f"{call.reports}/coverage-go.out")],
        edits,
        install=[RecipeStep(invocation.folder, install)],
    )


def _again_with_gotestsum(call: Call) -> Reporting:
    """Run the tests again, since no variable makes a `go test` in a Makefile write reports."""
    recipe = call.recipe("go")
    flags = re.findall(r"-short\b|-tags[= ][\w,]+", " ".join(call.invocation.arguments))
    return _from_recipe(call, recipe)._replace(
        install=[RecipeStep(call.invocation.folder, _INSTALL_GOTESTSUM)],
        second_run=recipe.test._replace(text=" ".join([recipe.test.text, *flags])),
    )


def _maven(call: Call) -> Reporting:
    """Surefire always writes its reports. JaCoCo's goals go around the project's own."""
    invocation = call.invocation
    reporting = _from_recipe(call, call.recipe("maven"))
    if invocation.wrappers:
        return reporting._replace(coverage=())
    *agent, _, report = maven.with_coverage(maven.poms_text(call.tree, invocation.folder), "")
    edits = _with_flags(invocation, [report])
    if agent and "prepare-agent" not in " ".join(invocation.arguments):
        end = invocation.words[0].end
        edits.append(YamlSplice(end, end, f" {agent[0]}"))
    return reporting._replace(edits=edits)


def _gradle(call: Call) -> Reporting:
    reporting = _from_recipe(call, call.recipe("gradle"))
    if not reporting.coverage or "jacocoTestReport" in call.invocation.arguments:
        return reporting
    return reporting._replace(edits=_with_flags(call.invocation, ["jacocoTestReport"]))


def _cargo(call: Call) -> Reporting:
    """`cargo test` writes no JUnit XML, so nextest runs the tests again."""
    recipe = call.recipe("nextest")
    features = re.findall(
        r"--all-features|--no-default-features|--features[= ][\w,/-]+",
        " ".join(call.invocation.arguments),
    )
    return _from_recipe(call, recipe)._replace(
        toolchain=recipe.toolchain,
        install=recipe.install,
        second_run=recipe.test._replace(text=" ".join([recipe.test.text, *features])),
    )


def _rspec(call: Call) -> Reporting:
    invocation = call.invocation
    if invocation.wrappers:
        raise Unsure(f"{_quoted(invocation)} runs RSpec from another file")
    folder, program = invocation.folder, invocation.words[0]
    junit = flag_value(invocation.arguments, "--out", "-o")
    edits = []
    if not junit or "RspecJunitFormatter" not in " ".join(invocation.arguments):
        junit = f"{call.reports}/junit-rspec.xml"
        edits = _with_flags(invocation, rspec.format_flags(junit))
    install = []
    if lacking := call.recipe("rspec").lacks:
        unfreeze = [f"bundle config set --local {name} false" for name in ("deployment", "frozen")]
        install += [*unfreeze, f"bundle add {lacking}"]
    elif not call.tree.has(posixpath.join(folder, "Gemfile")):
        install.append("gem install rspec_junit_formatter simplecov")
    helpers = text_of(
        call.tree, folder, "spec/spec_helper.rb", "spec/rails_helper.rb", ".simplecov"
    )
    coverage, env = "coverage/.resultset.json", {}
    if not re.search(r"^SimpleCov\.start", helpers, re.MULTILINE):
        # SimpleCov must start before `.rspec` has any code loaded.
        starter = f"./{call.reports}/simplecov.rb"
        script = f'require "bundler/setup" if File.exist?("Gemfile"); {rspec.START_SIMPLECOV}'
        install.append(f"mkdir -p {call.reports} && echo '{script}' > {starter}")
        edits.append(YamlSplice(program.start, program.start, f"ruby -r{starter} -S "))
        env = {"SIMPLECOV_DIR": "coverage"}
    steps = [RecipeStep(folder, "\n".join(install))] if install else []
    return Reporting([_as_pattern(junit)], [coverage], edits, env, steps)


def _phpunit(call: Call) -> Reporting:
    paths = {"--log-junit": "junit-phpunit.xml"}
    if re.search("pcov|xdebug", call.job_text):  # without one, asking for coverage is an error
        paths["--coverage-clover"] = "clover.xml"
    flags, patterns = [], []
    for flag, name in paths.items():
        own = flag_value(call.invocation.arguments, flag)
        patterns.append(_as_pattern(own or f"{call.reports}/{name}"))
        if not own:
            flags.append(f"{flag} {call.reports}/{name}")
    return Reporting(patterns[:1], patterns[1:], _with_flags(call.invocation, flags))


_BY_TOOL: dict[str, Callable[[Call], Reporting]] = {
    "pytest": _pytest,
    "django": _django,
    "unittest": _again_with_pytest,
    "jest": _javascript,
    "vitest": _javascript,
    "playwright": _playwright,
    "go": _go,
    "maven": _maven,
    "gradle": _gradle,
    "cargo": _cargo,
    "rspec": _rspec,
    "phpunit": _phpunit,
}
