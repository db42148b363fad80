"""`prove mutants` on the shop with 200 unrelated tests, against the whole suite for each mutant.

The yardstick is given every advantage but the one being measured: as many runs at once, bytecode
that is already cached, copies that are already made, and one run for a mutant that two laws share.
Both start as in CI, after the tests have run once; `prove` finds the laws' tests in that report.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.checks import SHOP
from bench.figures import Figure
from evidence_ladder.collect.law_code import CodeFinder
from evidence_ladder.manifest import load_manifest
from evidence_ladder.prove.mutants import mutants_of
from evidence_ladder.prove.mutation import Mutant
from evidence_ladder.prove.selection import Case, Cast
from evidence_ladder.repo.worktree import WorkTree

_LEFT_BEHIND = shutil.ignore_patterns("reports", "__pycache__", ".*")
_ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}


def against_the_whole_suite(folder: Path, rounds: int) -> Iterator[Figure]:
    """One round: each is long enough to even out by itself."""
    for seconds, words in ((0.02, "of 20 ms"), (0, "that take no time")):
        name = f"`prove mutants` beside 200 tests {words}, against the whole suite for each"
        yield Figure(name, *_measure(folder / str(seconds), seconds), 0.2)


def _measure(folder: Path, seconds_a_test: float) -> tuple[float, float]:
    shop = Path(shutil.copytree(SHOP, folder / "shop", ignore=_LEFT_BEHIND))
    test = "def test_{0}():\n    time.sleep({1})\n    assert str({0}) == '{0}'\n"
    for file in range(20):
        tests = (test.format(number, seconds_a_test) for number in range(10))
        (shop / f"tests/unit/test_other_{file}.py").write_text("\n".join(["import time", *tests]))
    reports = ("--junitxml=reports/junit.xml", "--cov", "--cov-report=xml:reports/coverage.xml")
    assert _run(shop, "pytest", "-q", *reports).returncode == 0

    started = time.perf_counter()
    proven = _run(shop, "evidence_ladder", "prove", "mutants", "--format", "json")
    ours = time.perf_counter() - started
    assert proven.returncode == 0, proven.stderr

    found_mutants = _mutants(shop)
    copies = [_mutated(shop, mutant, folder / mutant.id) for mutant in found_mutants]
    started = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = list(pool.map(lambda copy: _run(copy, "pytest", "-q"), copies))
    theirs = time.perf_counter() - started

    laws = json.loads(proven.stdout)["laws"]
    assert not any(law["figures"]["untried"] for law in laws), proven.stdout
    survivors = {
        mutant.id for mutant, run in zip(found_mutants, runs, strict=True) if not run.returncode
    }
    assert survivors <= {mutant for law in laws for mutant in law["survivors"]}
    return ours, theirs


def _mutants(shop: Path) -> list[Mutant]:
    tree = WorkTree(str(shop))
    finder = CodeFinder(tree, None)
    cases = [Case(law, finder.find(law.files), Cast()) for law in load_manifest(tree, None).laws]
    return list(
        dict.fromkeys(mutant for case in cases for mutant in mutants_of(case, None, tree)[0])
    )


def _mutated(shop: Path, mutant: Mutant, copy: Path) -> Path:
    file = Path(shutil.copytree(shop, copy), mutant.path)
    file.write_bytes(mutant.applied(file.read_bytes()))
    shutil.rmtree(file.parent / "__pycache__", ignore_errors=True)
    return copy


def _run(folder: Path, *words: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", *words]
    return subprocess.run(command, cwd=folder, env=_ENVIRONMENT, capture_output=True, text=True)
