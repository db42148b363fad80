"""From a law that lacks its evidence to a green `check`, as a person would go."""

import json
import shlex

import pytest

from tests.support.docs import blocks
from tests.support.suites import manifest, node_project


def step(project, *arguments):
    judged = project.cli("tdd", *arguments, "--format", "json").json
    return f"{judged['state']} {judged['judgment']}", judged


def gate(project):
    assert project.cli("run").status == 0
    verdict = project.cli("check", "--format", "json").json
    return verdict["verdict"], verdict["laws"][0]["evidence"]["L1"]["status"]


def test_python(project):
    """The commands are those of the docs."""
    red, green, refactor = (
        shlex.split(line, comments=True)[2:]
        for line in blocks("docs/running.md", "sh")[1].splitlines()
    )
    laws = {"LAW-reserve-subtracts": {"severity": "S1", "files": ["stock.py"]}}
    manifest(project, {"unit": {"runner": "pytest", "paths": ["tests"], "safe": True}}, laws)
    project.write("tests/test_old.py", "def test_old(): assert int('1')\n")
    assert gate(project) == ("fail", "missing")

    project.write(
        "tests/test_stock.py",
        '''
        from stock import reserve

        def test_reserve():
            """LAW-reserve-subtracts"""
            assert reserve(5, 2) == 3
        ''',
    )
    assert step(project, *red)[0] == "RED SUCCESS"
    project.write("stock.py", "def reserve(stock, qty):\n    return stock + qty\n")
    assert step(project, *green)[0] == "RED FAILURE"
    project.edit("stock.py", "+", "-")
    assert step(project, *green)[0] == "GREEN SUCCESS"
    project.edit("stock.py", "qty", "quantity")
    outcome, judged = step(project, *refactor)
    assert (outcome, judged["nextStep"]) == ("GREEN SUCCESS", "complete")
    assert judged["coverage"] == {
        "statements": 100,
        "branches": None,
        "functions": None,
        "lines": 100,
    }

    assert project.cli("check").status == 2
    assert gate(project) == ("pass", "met")


@pytest.mark.slow
def test_typescript(project):
    """Passing tests do not hide a type error."""
    node_project(project, "vitest")
    laws = {"LAW-reserve-subtracts": {"severity": "S1", "files": ["src/stock.ts"]}}
    suite = {"runner": "vitest", "paths": ["src"], "safe": True, "typecheck": "tsc --noEmit"}
    manifest(project, {"web": suite}, laws)
    options = {"module": "preserve", "target": "es2022", "skipLibCheck": True, "types": []}
    project.write("tsconfig.json", json.dumps({"compilerOptions": options, "include": ["src"]}))
    head = 'import { expect, test } from "vitest";\n'
    project.write("src/old.test.ts", head + 'test("old", () => expect(Number("1")).toBe(1));')
    assert gate(project) == ("fail", "missing")

    title = "LAW-reserve-subtracts: leaves the rest"
    test = f'test("{title}", () => expect(reserve(5, 2)).toBe(3));'
    project.write("src/stock.test.ts", f'{head}import {{ reserve }} from "./stock";\n{test}')
    assert step(project, "red", "src/stock.test.ts")[0] == "RED SUCCESS"
    project.write("src/stock.ts", "export const reserve = (n: number, q: number): string => n - q;")
    outcome, judged = step(project, "green", f"src/stock.test.ts::{title}")
    assert (outcome, judged["summary"]["passed"]) == ("RED FAILURE", 1)
    assert [(one["kind"], one["location"]) for one in judged["failures"]] == [
        ("type-error", "src/stock.ts:1")
    ]
    project.edit("src/stock.ts", "string", "number")
    assert step(project, "green")[0] == "GREEN SUCCESS"
    outcome, judged = step(project, "refactor", "web")
    assert (outcome, judged["coverage"]["functions"]) == ("GREEN SUCCESS", 100)

    assert project.cli("check").status == 0  # on the reports that `refactor` left


def test_the_json_in_the_docs_is_what_a_project_with_no_manifest_gets(project):
    project.write(
        "tests/test_stock.py",
        "def test_reserve():\n    left = 2 + 3; assert left == 3\n",
    )
    judged, shown = step(project, "red")[1], json.loads(blocks("docs/running.md", "json")[1])
    shown["summary"]["duration"] = judged["summary"]["duration"]
    assert judged == shown


def test_coverage_is_null_where_there_are_only_tests_to_measure(project):
    project.write("tests/test_stock.py", "def test_reserve(): pass\n")
    assert set(step(project, "green")[1]["coverage"].values()) == {None}
