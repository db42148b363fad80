"""pytest, from the project's own environment."""

import contextlib
import os
import posixpath
import re
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.repo.files import read_bytes
from evidence_ladder.runners import coverage_py
from evidence_ladder.runners.job import Job, Ran, existing
from evidence_ladder.runners.process import Command, Processes
from evidence_ladder.runners.pytest_settings import PytestSettings, parsed_tables, pytest_settings
from evidence_ladder.runners.runner import (
    ACTUAL,
    EXPECTED,
    NAME,
    Recipe,
    RecipeStep,
    Runner,
    Toolchain,
    Wording,
    nearest_folder,
    suite_in,
    text_of,
    version_file,
)

PACKAGES = ("pytest", "pytest-cov")

_FEW_TESTS = 20
_PROBE = """\
from importlib.util import find_spec
print(*filter(find_spec, ("pytest", "pytest_cov", "coverage", "xdist", "django")))
"""
_PROBE_SECONDS = 60
_PROJECT_FILES = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_TEST_FILE = re.compile(r"(?:^|/)test_[^/]*\.py$|_test\.py$")
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(r"(?:(?:dev|tests?)[-_])?requirements(?:[-_/](?:dev|tests?))?\.txt")
_RELATION = r"(?:[<>]=?|!=|is not|(?:not )?in)"
_WORDING = Wording(
    signs=(
        (FailureKind.SNAPSHOT, r"^(?:AssertionError: )?assert .*== snapshot\b"),
        (FailureKind.SNAPSHOT, r"^(?:AssertionError: )?assert .*\[[-+] received\]"),
        (FailureKind.ASSERTION, r"^[ \t]*AssertionError\b|^assert |^Failed: DID NOT "),
        (FailureKind.IMPORT_ERROR, r"^(?:ModuleNotFoundError|ImportError): "),
        (FailureKind.NOT_DEFINED, rf"^NameError: name {NAME} is not defined"),
        (FailureKind.NOT_DEFINED, rf"^[ \t]*fixture {NAME} not found"),
        (FailureKind.NO_VALUE, r"^\w+Error: .*'NoneType' object (?!is not callable)"),
        (FailureKind.NOT_DEFINED, rf"^AttributeError: .* has no attribute {NAME}"),
        (FailureKind.NOT_A_FUNCTION, r"^TypeError: .* object is not callable"),
        (FailureKind.TIMEOUT, r"^[\w.]*Timeout(?:Error|Expired)?\b|^Failed: Timeout"),
        (
            FailureKind.SYNTAX_ERROR,
            r"^[ \t]*File \".*\.py\".*\n(?:.*\n){0,2}(?:Syntax|Indentation|Tab)Error: ",
        ),
    ),
    comparisons=(
        rf"^(?:AssertionError: )?assert {ACTUAL} (?:==|is(?! not)) {EXPECTED}$",
        rf"^(?:AssertionError: )?assert {ACTUAL} (?P<expected>{_RELATION} .+)$",
        rf"^AssertionError: (?:\w+ differ: )?{ACTUAL} != {EXPECTED}(?: : .*)?$",  # unittest
    ),
    test_mistakes=(
        r"^NameError: name .* is not defined|^UnboundLocalError: ",
        r"^E?[ \t]*fixture .* not found",
        r"^AttributeError: module '(?:pytest|math|os|re|sys)' has no|attribute 'assert[A-Z]",
        r"^ImportError: cannot import name \S+ from (?:'pytest'|.*/python[\d.]+/(?!\w+-packages))",
        r"^TypeError: \S*\btest\w*\(\) takes 0 positional arguments",  # it lacks `self`
        r'function uses no argument|in "parametrize" the number of names|duplicate parametrization',
        r"not found in `markers`|^Failed: Unknown '\w+' mark",
        r'^Failed: Fixture ".*" called directly|Failed: ScopeMismatch|^Failed: async def functions',
    ),
    misfit=(
        r"name '\w+' is not defined|No module named|cannot import name|does not have the attribute"
        r"|(?<!'NoneType' object) has no attribute|unexpected keyword argument|multiple values for"
        r"|missing \d+ required|positional arguments? but \d|Can't instantiate abstract"
        r"|NOT NULL constraint failed|violates not-null constraint"
    ),
    imports_all=r"^from \S+ import \*",
    no_report=r"\AImportError while loading conftest",
)


def _detect(tree: Tree, path: str) -> Suite | None:
    # Any Python tool may have a pyproject.toml.
    if not path.endswith(".py") and "pytest" not in path + text_of(tree, "", path):
        return None
    return suite_in("pytest", nearest_folder(tree, path, _PROJECT_FILES) or "")


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder = suite.directory
    settings = pytest_settings(lambda name: text_of(tree, folder, name))
    junit = _configured("--junit-?xml[= ]", settings) or "reports/junit.xml"
    sources = coverage_py.recipe_flags(tree, folder, settings)
    form = coverage_py.report_format(settings, sources)
    coverage = _configured(f"--cov-report[= ]{form}:", settings) or f"reports/coverage.{form}"
    install = " ".join(["python -m pip install", *PACKAGES, *pip_arguments(tree, folder)])
    test = [
        f"python -m pytest --junitxml={junit}",
        *map(shlex.quote, suite.args),
        *sources,
        f"--cov-branch --cov-report={form}:{coverage}",
    ]
    return Recipe(
        toolchain(tree, folder),
        (RecipeStep(folder, install),),
        RecipeStep(folder, " ".join(test)),
        (posixpath.join(folder, junit),),
        (posixpath.join(folder, coverage),),
        *lacking(tree, folder, PACKAGES),
    )


def listed_packages(tree: Tree, folder: str) -> str:
    """Return the text of the files that may list a project's packages."""
    requirements = globs.select(
        posixpath.join(folder, "{*requirements*,requirements/*}"), tree.paths
    )
    listed = text_of(tree, folder, *_PROJECT_FILES, "setup.py", "Pipfile")
    return listed + text_of(tree, "", *requirements)


def lacking(
    tree: Tree, folder: str, packages: Sequence[str]
) -> tuple[str | None, RecipeStep | None]:
    """Name the packages that the project's files do not list, and the command that adds them."""
    listed = listed_packages(tree, folder)
    if re.search(r"(?<![\[.])coverage|--cov|pytest-cov", listed):  # a table of settings is no sign
        listed += " pytest-cov"  # `run` can measure with coverage.py alone
    else:
        listed = listed.replace("coverage", "")
    names = " ".join(name for name in packages if name not in listed)
    if not names:
        return None, None
    add = "python -m pip install"
    if version_file(tree, folder, "uv.lock"):
        add = "uv add --dev"
    elif version_file(tree, folder, "poetry.lock"):
        add = "poetry add --group dev"
    return names, RecipeStep(folder, f"{add} {names}")


def toolchain(tree: Tree, folder: str) -> Toolchain:
    action = "actions/setup-python@v6"
    pinned = version_file(tree, folder, ".python-version")
    if not pinned and "requires-python" in text_of(tree, folder, "pyproject.toml"):
        pinned = version_file(tree, folder, "pyproject.toml")
    if pinned:
        return Toolchain(action, version_file=("python-version-file", pinned))
    return Toolchain(action, ('python-version: "3.x"',))


def _configured(flag: str, settings: PytestSettings) -> str | None:
    found = re.search(rf"{flag}(?:\./)?(\w[\w./-]*\.(?:xml|json))\b", settings.options)
    return found[1] if found else None


def pip_arguments(tree: Tree, folder: str) -> Iterator[str]:
    pyproject = parsed_tables("pyproject.toml", text_of(tree, folder, "pyproject.toml"))
    if {"project", "build-system"} & set(pyproject) or tree.has(posixpath.join(folder, "setup.py")):
        extra = _test_group(pyproject.get("project.optional-dependencies", ()))
        yield f"-e '.[{extra}]'" if extra else "-e ."
    if group := _test_group(pyproject.get("dependency-groups", ())):
        yield f"--group {group}"
    start = posixpath.join(folder, "")
    for path in tree.paths:
        if path.startswith(start) and _REQUIREMENTS.fullmatch(path, len(start)):
            yield f"-r {path.removeprefix(start)}"


def _test_group(groups: Container[str]) -> str | None:
    return next((name for name in _TEST_GROUPS if name in groups), None)


class Interpreter(NamedTuple):
    path: str
    modules: frozenset[str]  # those of the probe's that it has


_probed: dict[str, Interpreter] = {}


def _run(job: Job, processes: Processes) -> Ran:
    python = find_python(job, processes)
    settings = settings_of(job)
    pytest = [
        *("-m", "pytest", f"--junitxml={job.junit}", "--color=no"),
        "--exitfirst" if job.stop_early else "--continue-on-collection-errors",
        *job.args,
        *("::".join([job.from_cwd(pick.file), *pick.names]) for pick in job.picks()),
    ]
    report = os.path.join(job.folder, "coverage.json")
    run = python_runner(job, processes, python)
    has_plugin = "pytest_cov" in python.modules and _is_loaded("cov", settings)
    serial = ["-n0"] if "xdist" in python.modules and _is_loaded("xdist", settings) else []
    if not job.coverage:
        # Workers take longer to start than a few tests take to run, and each may need a database.
        are_few = 0 < len(job.only) <= _FEW_TESTS and all(pick.name for pick in job.only)
        flags = ["--no-cov"] if has_plugin else []
        if job.stop_early or are_few:
            flags += serial
        return run(*pytest, *flags)
    if has_plugin:
        ran = run(*pytest, *coverage_py.plugin_flags(job, settings), f"--cov-report=json:{report}")
    elif "coverage" in python.modules:
        # On its own, coverage.py would not see into xdist's workers.
        ran = coverage_py.run_measured([*pytest, *serial], report, job, settings, run)
    else:
        return run(*pytest)._replace(unmeasured="install pytest-cov beside pytest")
    coverage_py.complete_report(report, job, settings, run)
    return ran._replace(coverage=existing(report))


def python_runner(job: Job, processes: Processes, python: Interpreter) -> Callable[..., Ran]:
    """Return a function that runs the project's Python with some arguments."""
    env = {"COVERAGE_FILE": coverage_py.data_file(job)}
    if _just_saved(job):
        env["PYTHONDONTWRITEBYTECODE"] = "1"
    return lambda *argv: Ran(processes.run(job.command(python.path, *argv, **env), job.timeout))


def find_python(job: Job, processes: Processes, module: str = "pytest") -> Interpreter:
    """The first interpreter with the module: the active venv's, the project's, the PATH's, ours."""
    venvs = [os.environ.get("VIRTUAL_ENV"), *job.nearby(".venv"), *job.nearby("venv")]
    folders = [os.path.join(venv, "bin") for venv in venvs if venv]
    if script := shutil.which("pytest"):
        folders.append(os.path.dirname(os.path.realpath(script)))  # pipx links to its own venv
    candidates = [
        shutil.which(name, path=folder)
        for folder in (*folders, None)
        for name in ("python", "python3")
    ]
    for path in map(os.path.abspath, filter(None, [*candidates, sys.executable])):
        if path not in _probed or module not in _probed[path].modules:
            probe = processes.run(Command((path, "-c", _PROBE), job.folder), _PROBE_SECONDS)
            modules = frozenset(probe.output.split() if probe.status == 0 else ())
            if module not in modules:
                continue
            _probed[path] = Interpreter(path, modules)
        return _probed[path]
    raise UnusableInput(
        f"{module} is not in the active virtual environment, in .venv or on the PATH.",
        "Install it in the project's environment: pip install pytest pytest-cov"
        if module == "pytest"
        else "Install the project's packages, or activate the environment that has them.",
        job.suite.place,
    )


def _just_saved(job: Job) -> bool:
    """Bytecode is dated in whole seconds: it would hide a second edit in the same second."""
    moment = time.time() - 1
    for path in job.tree.paths:
        with contextlib.suppress(OSError):
            if path.endswith(".py") and os.path.getmtime(job.tree.absolute(path)) > moment:
                return True
    return False


def settings_of(job: Job) -> PytestSettings:
    def read(name: str) -> str:
        return "".join(lenient_text(read_bytes(path, name)) for path in job.nearby(name)[:1])

    return pytest_settings(read, [os.environ.get("PYTEST_ADDOPTS", ""), *job.suite.args])


def _is_loaded(plugin: str, settings: PytestSettings) -> bool:
    options = settings.options
    if os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD") or "--disable-plugin-autoload" in options:
        return bool(re.search(rf"-p\W*(?:pytest_)?{plugin}\b", options))
    return f"no:{plugin}" not in options and f"no:pytest_{plugin}" not in options


RUNNER = Runner(
    name="pytest",
    title="pytest",
    endings=("py",),
    collects=lambda path: bool(_TEST_FILE.search(path)),
    project_files=(*_PROJECT_FILES, "manage.py"),
    detect=_detect,
    recipe=_recipe,
    run=_run,
    wording=_WORDING,
    proving="evidence_ladder.runners.provers.pytest",
)
