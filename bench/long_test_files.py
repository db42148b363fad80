"""How the cost of judging one file of tests grows with its length."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.checks import PROGRAM, expect
from bench.covered_code import write
from bench.figures import Figure
from bench.processes import Command, seconds_side_by_side

_SIZES = (200, 2_000)  # tests
_File = tuple[str, str, list[tuple[str, str]]]  # its path, its text, and the cases of its report


def growth(folder: Path, rounds: int) -> Iterator[Figure]:
    """None of the tests runs the project's code, so all that stands around each is read too."""
    shapes: dict[str, Callable[[range], _File]] = {
        "tests in one `describe`": _describe,
        "rows in one Go table": _table,
    }
    for what, shape in shapes.items():
        commands = {
            str(size): _check(folder / f"{shape.__name__}{size}", *shape(range(size)))
            for size in _SIZES
        }
        small, large = seconds_side_by_side(commands, min(rounds, 3)).values()
        yield Figure(f"2,000 {what}, against 200", large, small, 12)


def _describe(numbers: range) -> _File:
    tests = (f"it('n{n}', () => {{ expect(Math.abs(-{n})).toBe({n}) }})\n" for n in numbers)
    text = f"describe('abs', () => {{\n{''.join(tests)}}})\n"
    return "abs.test.ts", text, [("abs.test.ts", f"abs &gt; n{n}") for n in numbers]


def _table(numbers: range) -> _File:
    rows = "".join(f'{{"n{n}", {n}}},\n' for n in numbers)
    text = (
        'package abs\nimport "testing"\nfunc TestAbs(t *testing.T) {\n'
        f"for _, row := range []struct{{ name string; n int }}{{\n{rows}}} {{\n"
        "t.Run(row.name, func(t *testing.T) { if max(row.n, 0) != row.n { t.Fail() } })\n}\n}\n"
    )
    names = ["TestAbs", *(f"TestAbs/n{n}" for n in numbers)]
    return "abs_test.go", text, [("example.com/abs", name) for name in names]


def _check(folder: Path, path: str, text: str, cases: list[tuple[str, str]]) -> Command:
    write(folder / path, text)
    write(folder / "go.mod", "module example.com/abs\n")
    write(folder / "code.py", "LIMIT = 1\n")
    law = f"{{severity: S3, files: [code.py], tests: [{path}]}}"
    write(folder / "laws.yaml", f"laws: {{LAW-abs: {law}}}\n")
    elements = (f'<testcase classname="{owner}" name="{name}"/>' for owner, name in cases)
    write(folder / "junit.xml", f"<testsuite>{''.join(elements)}</testsuite>")

    def verify(output: str) -> None:
        (law,) = json.loads(output)["laws"]
        expect((len(law["tests"]), law["evidence"]["L1"]["status"]), (len(cases), "off-target"))

    return Command((PROGRAM, "check", "--junit", "junit.xml", "--format", "json"), folder, verify)
