"""pytest, from the project's own environment."""

import contextlib
import json
import os
import re
import shutil
import sys
import time
from typing import NamedTuple

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.runners.job import Job, Ran, existing
from evidence_ladder.runners.process import Command, Processes

_PROBE = """\
from importlib.util import find_spec
print(*(name for name in ("pytest", "pytest_cov", "coverage", "xdist") if find_spec(name)))
"""
_PROBE_SECONDS = 60
CONFIG_FILES = (
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    *("pyproject.toml", "setup.cfg", "tox.ini", ".coveragerc"),
)
_ASKS_FOR_COVERAGE = re.compile(r"^[^#;\n]*--cov(?![\w-])", re.MULTILINE)
_RUN_SECTION = re.compile(
    r"^\[(?:tool\.coverage\.|coverage:)?run\](.*?)(?=^\[|\Z)", re.MULTILINE | re.DOTALL
)
_NAMES_SOURCES = re.compile(r"^\s*(?:source|include)\w*\s*[=:]", re.MULTILINE)


class Python(NamedTuple):
    path: str
    modules: frozenset[str]  # those of the probe's that it has


_probed: dict[str, Python] = {}


def run_pytest(job: Job, processes: Processes) -> Ran:
    python = find_python(job, processes)
    settings = _settings(job)
    pytest = [
        *("-m", "pytest", f"--junitxml={job.junit}", "--color=no"),
        "--exitfirst" if job.stop_early else "--continue-on-collection-errors",
        *job.args,
        *("::".join([job.from_cwd(pick.file), *pick.names]) for pick in job.picks()),
    ]
    report = os.path.join(job.folder, "coverage.json")
    data = os.path.join(job.folder, ".coverage")  # suites that share one would overwrite it
    env = {"COVERAGE_FILE": data, **({"PYTHONDONTWRITEBYTECODE": "1"} if _just_saved(job) else {})}

    def run(*argv: str) -> Ran:
        return Ran(processes.run(job.command(python.path, *argv, **env), job.timeout))

    has_plugin = "pytest_cov" in python.modules and _is_loaded("cov", settings)
    serial = ["-n0"] if "xdist" in python.modules and _is_loaded("xdist", settings) else []
    if not job.coverage:
        # Workers take longer to start than a few tests take to fail.
        return run(*pytest, *["--no-cov"] * has_plugin, *serial * job.stop_early)
    if has_plugin:
        ran = run(*pytest, *_plugin_flags(job, settings), f"--cov-report=json:{report}")
    elif "coverage" in python.modules:
        source = [] if _names_sources(settings) else ["--source=."]
        # On its own, coverage.py would not see into xdist's workers.
        ran = run("-m", "coverage", "run", "--branch", *source, *pytest, *serial)
        if not os.path.exists(data):  # `parallel` is set
            run("-m", "coverage", "combine")
        run("-m", "coverage", "json", "--ignore-errors", "-o", report)
    else:
        return run(*pytest)._replace(unmeasured="install pytest-cov beside pytest")
    if existing(report):
        chosen = _names_sources(settings) or _ASKS_FOR_COVERAGE.search(settings)
        _name_files_from_root(report, job, with_tests=bool(chosen))
    return ran._replace(coverage=existing(report))


def find_python(job: Job, processes: Processes) -> Python:
    """The first interpreter with pytest: the active venv's, the project's, the PATH's, ours."""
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
        if path not in _probed:
            probe = processes.run(Command((path, "-c", _PROBE), job.folder), _PROBE_SECONDS)
            modules = frozenset(probe.output.split() if probe.status == 0 else ())
            if "pytest" not in modules:
                continue
            _probed[path] = Python(path, modules)
        return _probed[path]
    raise UnusableInput(
        "pytest is not in the active virtual environment, in .venv or on the PATH.",
        "Install it in the project's environment: pip install pytest pytest-cov",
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


def _settings(job: Job) -> str:
    """All the text that may hold options of pytest or coverage.py."""
    texts = [os.environ.get("PYTEST_ADDOPTS", ""), *job.suite.args]
    for name in CONFIG_FILES:
        for path in job.nearby(name)[:1]:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                texts.append(file.read())
    return "\n".join(texts)


def _is_loaded(plugin: str, settings: str) -> bool:
    if os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD") or "--disable-plugin-autoload" in settings:
        return bool(re.search(rf"-p\W*(?:pytest_)?{plugin}\b", settings))
    return f"no:{plugin}" not in settings and f"no:pytest_{plugin}" not in settings


def _names_sources(settings: str) -> bool:
    return any(map(_NAMES_SOURCES.search, _RUN_SECTION.findall(settings)))


def _plugin_flags(job: Job, settings: str) -> list[str]:
    """A `fail_under` counts only where the project's own pytest would have applied it."""
    if _ASKS_FOR_COVERAGE.search(settings):
        return ["--cov-branch", *["--cov-fail-under=0"] * bool(job.only)]
    # Without a source, files that no test imports would be left out of the total.
    return [
        "--cov" if _names_sources(settings) else "--cov=.",
        "--cov-branch",
        "--cov-fail-under=0",
    ]


def _name_files_from_root(report: str, job: Job, with_tests: bool) -> None:
    """coverage.py names them from where it ran, and two packages may both have a src/app.py.

    Where the whole directory was measured by our choice, the tests would flatter the total.
    """
    try:
        with open(report, encoding="utf-8") as file:
            document = json.load(file)
    except ValueError:
        return  # cut off by a timeout, which whoever reads it will say
    files = {
        job.tree.relative(os.path.join(job.cwd, path)): lines
        for path, lines in document["files"].items()
    }
    document["files"] = {
        path: lines for path, lines in files.items() if with_tests or kind_of(path) is not Kind.TEST
    }
    if document["files"]:
        write_atomically(report, json.dumps(document))
    else:
        os.unlink(report)
