"""`check` beside its yardsticks. Every verdict is compared with the workload's answers."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.figures import Figure
from bench.processes import Command, peak_mebibytes, seconds_side_by_side
from bench.workload import SIZES, Answers, Workload

PROGRAM = Path(sys.executable).with_name("evidence-ladder")
SHOP = Path(__file__).parents[1] / "examples/shop"
_PEERS = Path(__file__).with_name("peers.py")


def check(folder: Path, answers: Answers, *flags: str, coverage: str = "coverage.xml") -> Command:
    reports = ("--junit", "reports/*/junit-*.xml", "--coverage", f"reports/{coverage}")
    words = (PROGRAM, "check", *reports, "--format", "json", *flags)
    return Command(words, folder, partial(_verify, answers, "--base" in flags), status=1)


def reading(folder: Path, rounds: int) -> Iterator[Figure]:
    usual, large = (Workload(folder / size, SIZES[size]) for size in ("usual", "large"))
    sources, changed = (Workload(folder / name, SIZES["large"]) for name in ("sources", "changed"))
    _commit_and_change(changed.folder)
    commands = {
        "large": check(large.folder, large.answers),
        "peers": _peers(large),
        "expat": Command((sys.executable, _PEERS, "expat"), large.folder, str),
        "usual": check(usual.folder, usual.answers),
        "usual peers": _peers(usual),
        "`--base`, 20 files changed": check(changed.folder, changed.answers, "--base", "HEAD"),
        "LCOV": check(large.folder, large.answers, coverage="lcov.info"),
        "a selector on every law": check(
            large.folder, large.add_selectors("selectors.yaml"), "--manifest", "selectors.yaml"
        ),
        "test sources": check(sources.folder, sources.add_test_sources()),
    }
    took = seconds_side_by_side(commands, rounds)
    yield Figure("large, against junitparser and lxml", took["large"], took["peers"], 0.7)
    ours, theirs = (peak_mebibytes(commands[name]) for name in ("large", "peers"))
    yield Figure("the same, in memory", ours, theirs, 0.25, "MiB")
    yield Figure(
        "large, against expat with no handlers (aim: 3×)", took["large"], took["expat"], None
    )
    yield Figure("usual, against junitparser and lxml", took["usual"], took["usual peers"], 1.2)
    yield Figure("large, against usual", took["large"], took["usual"], 10)
    for name in list(commands)[5:]:
        target = 2 if name == "test sources" else 1.5
        yield Figure(f"large with {name}, against large", took[name], took["large"], target)


def scaling(folder: Path, rounds: int) -> Iterator[Figure]:
    workloads = {size: Workload(folder / size, SIZES[size]) for size in ("large", "huge")}
    commands = {size: check(one.folder, one.answers) for size, one in workloads.items()}
    took = seconds_side_by_side(commands, min(rounds, 3))
    yield Figure("huge, against large", took["huge"], took["large"], 10)
    yield Figure("huge, against 1 GiB", peak_mebibytes(commands["huge"]), 1024, 1, "MiB")


def start_up(folder: Path, rounds: int) -> Iterator[Figure]:
    shop = shutil.copytree(SHOP, folder / "shop")
    for command in ("run -m pytest --junitxml=reports/junit.xml", "xml -o reports/coverage.xml"):
        _call(shop, sys.executable, "-m", "coverage", *command.split())
    _commit(shop)
    commands = {
        "shop": Command((PROGRAM, "check"), shop, lambda out: expect(out[:4], "PASS")),
        "python": Command((sys.executable, "-c", "pass"), shop, str),
    }
    took = seconds_side_by_side(commands, rounds * 8)
    yield Figure("the example shop, against `python -c pass`", took["shop"], took["python"], 8)


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"A wrong result: {found}, where {wanted} is right.")


def _verify(answers: Answers, has_base: bool, output: str) -> None:
    verdict = json.loads(output)
    rungs = [law["evidence"][level] for law in verdict["laws"] for level in ("L1", "L2", "L3")]
    found = Answers(
        verdict["tests"]["total"],
        verdict["tests"]["skipped"],
        tuple(verdict["coverage"].values()),
        sorted(law["id"] for law in verdict["laws"] if law["status"] == "gap"),
        sum(len(rung["tests"]) for rung in rungs),
    )
    expect(found, answers)
    expect(verdict["change"] and verdict["change"]["files"], 20 if has_base else None)


def _peers(workload: Workload) -> Command:
    tests, skipped, (lines, covered, _, _), _, _ = workload.answers
    wanted = f"{tests} {skipped} {lines} {covered}\n"
    words = (sys.executable, _PEERS, "junitparser")
    return Command(words, workload.folder, lambda out: expect(out, wanted))


def _commit_and_change(folder: Path) -> None:
    _commit(folder)
    for path in sorted(folder.glob("src/*/*.py"))[::250]:
        path.write_text(path.read_text().replace("total *= SCALE", "total *= -SCALE", 1))


def _commit(folder: Path) -> None:
    (folder / ".gitignore").write_text("reports/\n")
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    for words in (("init",), ("add", "."), (*identity, "commit", "-m", "Start")):
        _call(folder, "git", *words)


def _call(folder: Path, *words: str) -> None:
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
