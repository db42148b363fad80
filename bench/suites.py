"""`run`: four safe suites with four jobs, against the same suites one at a time."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.checks import PROGRAM, expect
from bench.covered_code import write
from bench.figures import Figure
from bench.processes import Command, seconds_side_by_side

_WORK = {"wait": "time.sleep(2)", "compute": "sum(n * n for n in range(3_000_000))"}


def side_by_side(folder: Path, rounds: int) -> Iterator[Figure]:
    for kind, work in _WORK.items():
        together, apart = _safe_phases(_project(folder / kind, work), min(rounds, 3))
        target = 0.5 if kind == "wait" else None  # computing is bound by the cores
        yield Figure(f"`run`, four suites that {kind}, against one job", together, apart, target)


def _project(folder: Path, work: str) -> Path:
    manifest = "laws:\n  LAW-a: {severity: S3}\nsuites:\n"
    for name in "abcd":
        write(folder / f"tests/{name}/test_{name}.py", f"import time\ndef test_it():\n  {work}\n")
        manifest += f"  {name}: {{runner: pytest, paths: [tests/{name}], safe: true}}\n"
    write(folder / "laws.yaml", manifest)
    return folder


def _safe_phases(folder: Path, rounds: int) -> tuple[float, float]:
    walls: dict[str, list[float]] = {"4": [], "1": []}

    def command(jobs: str) -> Command:
        def record(output: str) -> None:
            run = json.loads(output)
            expect([suite["checks"] for suite in run["suites"].values()], [1] * 4)
            walls[jobs].append(run["safe-wall"])

        return Command((PROGRAM, "run", "--jobs", jobs, "--format", "json"), folder, record)

    seconds_side_by_side({jobs: command(jobs) for jobs in walls}, rounds)
    return median(walls["4"][1:]), median(walls["1"][1:])
