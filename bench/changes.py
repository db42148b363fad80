"""How the cost of judging a change grows with a file that is rewritten from top to bottom."""

import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.checks import PROGRAM, expect
from bench.figures import Figure
from bench.processes import Command, seconds_side_by_side

_SIZES = (1_000, 10_000)  # lines
_REPORT = '<testsuite><testcase classname="tests.test_a" name="test_law_a"/></testsuite>'
_Rewrite = Callable[[list[str]], list[str]]

# Each takes a file's functions. Only the last is an edit.
_REWRITES: dict[str, _Rewrite] = {
    "reformatted": lambda functions: [one.replace("'", '"') for one in functions],
    "reordered": lambda functions: functions[::-1],
    "renamed and edited": lambda functions: [
        one.replace("def f", "def g").replace("return", "return 2 *") for one in functions
    ],
}


def growth(folder: Path, rounds: int) -> Iterator[Figure]:
    for name, rewrite in _REWRITES.items():
        commands = {
            str(lines): _check(folder / f"{name}-{lines}", lines, rewrite, "edited" in name)
            for lines in _SIZES
        }
        small, large = seconds_side_by_side(commands, rounds).values()
        yield Figure(f"one file {name}: 10,000 lines, against 1,000", large, small, 12)


def _check(folder: Path, lines: int, rewrite: _Rewrite, is_edit: bool) -> Command:
    functions = [f"def f{number}():\n    return 'a{number}'\n" for number in range(lines // 2)]
    folder.mkdir()
    (folder / "laws.yaml").write_text("laws: {LAW-a: {severity: S3}}\n")
    (folder / "junit.xml").write_text(_REPORT)
    (folder / "code.py").write_text("".join(functions))
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    for words in (("init",), ("add", "."), (*identity, "commit", "-m", "Start")):
        subprocess.run(("git", *words), cwd=folder, check=True, capture_output=True)
    (folder / "code.py").write_text("".join(rewrite(functions)))
    command = (PROGRAM, "check", "--junit", "junit.xml", "--base", "HEAD", "--format", "json")
    return Command(command, folder, partial(_verify, is_edit))


def _verify(is_edit: bool, output: str) -> None:
    rules = {finding["rule"] for finding in json.loads(output)["findings"]}
    expect("untested-change" in rules, is_edit)
