"""`prove mutants` against mutmut and Stryker: one module, the same tests, one worker. Linux only.

Each pair runs in one environment, which is installed for the purpose. Times are CPU seconds of the
whole command and all that it starts. `prove` finds the law's tests in a report, as it does in CI.
"""

import contextlib
import ctypes
import json
import os
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.figures import Figure

LENDING = Path(__file__).parent / "lending"
PYTHON_PACKAGES = ("mutmut>=3,<4", "pytest", "coverage")

_PR_SET_CHILD_SUBREAPER = 36
_LAWS = "laws: {LAW-lending: {severity: S3, files: [%s], tests: [%s]}}\n"
_PYPROJECT = """\
[tool.pytest.ini_options]
pythonpath = ["src"]
testpaths = ["tests"]

[tool.mutmut]
paths_to_mutate = ["src"]
"""
_STRYKER = {
    "testRunner": "vitest",
    "mutate": ["lending.ts"],
    "concurrency": 1,
    "incremental": True,
    "reporters": ["json"],
}


def against_the_peers(folder: Path, rounds: int) -> Iterator[Figure]:
    """One round: each is long enough to even out by itself."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)  # so that an orphan's time counts too
    yield from against_mutmut(folder / "python")
    yield from against_stryker(folder / "typescript")


def against_mutmut(project: Path) -> Iterator[Figure]:
    shutil.copytree(LENDING / "python", project)
    (project / "pyproject.toml").write_text(_PYPROJECT)
    (project / "laws.yaml").write_text(_LAWS % ("src/lending.py", "tests"))
    _run(project, sys.executable, "-m", "venv", ".venv")
    _run(project, ".venv/bin/pip", "install", *PYTHON_PACKAGES)
    _run(project, ".venv/bin/pytest", "--junitxml=junit.xml")
    ours = _ours(project)
    theirs = [_run(project, ".venv/bin/mutmut", "run", "--max-children=1")[0] for _ in range(2)]
    results = json.loads((project / "mutants/src/lending.py.meta").read_text())["exit_code_by_key"]
    assert None not in results.values()
    yield from _figures("Python", "mutmut", 1, ours, (*theirs, len(results)))


def against_stryker(project: Path) -> Iterator[Figure]:
    shutil.copytree(LENDING / "typescript", project)
    (project / "stryker.conf.json").write_text(json.dumps(_STRYKER))
    (project / "laws.yaml").write_text(_LAWS % ("lending.ts", "lending.test.ts"))
    _run(project, "npm", "ci")
    _run(project, "node_modules/.bin/vitest", "run", "--reporter=junit", "--outputFile=junit.xml")
    ours = _ours(project)
    theirs = [_run(project, "node_modules/.bin/stryker", "run")[0] for _ in range(2)]
    report = json.loads((project / "reports/mutation/mutation.json").read_text())
    mutants = report["files"]["lending.ts"]["mutants"]
    assert any(mutant["status"] == "Killed" for mutant in mutants)
    yield from _figures("TypeScript", "Stryker", 1.25, ours, (*theirs, len(mutants)))


def _ours(project: Path) -> tuple[float, float, int]:
    """The seconds of a first run and of a second, and the number of mutants."""
    command = (sys.executable, "-m", "evidence_ladder", "prove", "mutants", "--jobs=1")
    runs = [_run(project, *command, "--junit=junit.xml", "--format=json") for _ in range(2)]
    first, second = (json.loads(output)["laws"][0] for _, output in runs)
    assert first["figures"] == second["figures"]
    assert not first["figures"]["untried"]
    assert all(mutant["cached"] for mutant in second["mutants"])
    return runs[0][0], runs[1][0], len(first["mutants"])


def _figures(
    language: str, peer: str, target: float, ours: Sequence[float], theirs: Sequence[float]
) -> Iterator[Figure]:
    name = f"`prove mutants` on {language}, CPU for each of {ours[2]}, against {peer}'s {theirs[2]}"
    yield Figure(name, ours[0] / ours[2], theirs[0] / theirs[2], target)
    yield Figure("The same again with nothing changed, CPU in all", ours[1], theirs[1], 0.5)


def _run(folder: Path, *words: str) -> tuple[float, str]:
    """A command's CPU seconds, and its output."""
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "VIRTUAL_ENV": ""}
    before = _cpu_seconds()
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return _cpu_seconds() - before, done.stdout


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
