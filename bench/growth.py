"""Inputs that could grow badly, each at a size and at ten times it."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.checks import PROGRAM, expect
from bench.covered_code import write
from bench.figures import Figure
from bench.processes import Command, peak_mebibytes, seconds_side_by_side

_FUNCTIONS = 40  # in each script, each with three statements and two branches
_ISTANBUL = "coverage-final.json"


def ten_times(folder: Path, rounds: int) -> Iterator[Figure]:
    builders: dict[str, tuple[Callable[[Path, int], Command], int]] = {
        "laws with `**/` patterns": (_patterns, 80),
        "files in Istanbul's JSON": (_istanbul, 300),
    }
    for what, (build, size) in builders.items():
        commands = {str(n): build(folder / f"{build.__name__}{n}", n) for n in (size, 10 * size)}
        small, large = seconds_side_by_side(commands, min(rounds, 3)).values()
        yield Figure(f"{10 * size:,} {what}, against {size}", large, small, 12)
    largest = commands[str(10 * size)]
    mebibytes = (largest.folder / _ISTANBUL).stat().st_size / (1 << 20)
    yield Figure(
        "the same in memory, against the report", peak_mebibytes(largest), mebibytes, 3, "MiB"
    )


def _patterns(folder: Path, laws: int) -> Command:
    """Each law names its code and its 20 tests by patterns, and four in five tests have no law."""
    entries = (
        f"  LAW-{n}: {{severity: S2, files: ['**/rule_{n}.py'], "
        f"tests: ['**/test_{n}.py::*::test_*']}}\n"
        for n in range(laws)
    )
    write(folder / "laws.yaml", "laws:\n" + "".join(entries))
    for n in range(laws):
        write(folder / f"src/rule_{n}.py", "LIMIT = 1\n")
    _write_tests(folder, 5 * laws, [f"test_case_{n}" for n in range(20)])

    def verify(output: str) -> None:
        expect([len(law["tests"]) for law in json.loads(output)["laws"]], [20] * laws)

    return Command((PROGRAM, "check", "--junit", "junit.xml", "--format", "json"), folder, verify)


def _istanbul(folder: Path, files: int) -> Command:
    def place(line: int) -> dict[str, dict[str, int]]:
        return {"start": {"line": line, "column": 2}, "end": {"line": line, "column": 30}}

    script = "".join(
        f"function sign{n}(x) {{\n  if (x < 0)\n    return -1;\n  return 1;\n}}\n"
        for n in range(_FUNCTIONS)
    )
    statements = dict(enumerate(place(5 * n + at) for n in range(_FUNCTIONS) for at in (2, 3, 4)))
    branches = {
        n: {"type": "if", "loc": place(5 * n + 2), "locations": [place(5 * n + 2)] * 2}
        for n in range(_FUNCTIONS)
    }
    entry = {"statementMap": statements, "s": dict.fromkeys(statements, 1)}
    entry |= {"branchMap": branches, "b": {n: [1, 1] for n in branches}}
    paths = [f"src/part{n // 25}/sign{n}.js" for n in range(files)]
    for path in paths:
        write(folder / path, script)
    write(folder / _ISTANBUL, json.dumps(dict.fromkeys(paths, entry)))
    write(folder / "laws.yaml", "laws: {LAW-sign: {severity: S1, files: [src/part0]}}\n")
    _write_tests(folder, 1, ["test_law_sign"])

    def verify(output: str) -> None:
        expect(json.loads(output)["coverage"]["branches_covered"], 2 * _FUNCTIONS * files)

    reports = ("--junit", "junit.xml", "--coverage", _ISTANBUL)
    return Command((PROGRAM, "check", *reports, "--format", "json"), folder, verify)


def _write_tests(folder: Path, modules: int, names: list[str]) -> None:
    source = "".join(f"def {name}():\n    assert rule(1)\n" for name in names)
    for n in range(modules):
        write(folder / f"tests/test_{n}.py", source)
    cases = (
        f'<testcase classname="tests.test_{n}" name="{name}"/>'
        for n in range(modules)
        for name in names
    )
    write(folder / "junit.xml", f'<testsuite name="pytest">{"".join(cases)}</testsuite>')
