"""Each runner, for real, through `run` and `check`."""

import os

import pytest

from tests.support.project import Project
from tests.support.suites import command, go_project, junit, manifest, node_project, run


def judged(project):
    """The L1 status and the coverage of the law, and the count of tests."""
    status, result = run(project)
    assert (status, result["findings"]) == (0, []), result
    verdict = project.cli("check", "--format", "json").json
    evidence = verdict["laws"][0]["evidence"]
    assert verdict["tests"]["total"] == sum(one["checks"] for one in result["suites"].values())
    return evidence["L1"]["status"], evidence["coverage"]["percent"], verdict["tests"]["total"]


def law(code):
    return {"LAW-stock": {"severity": "S1", "files": [code]}}


def test_pytest_suites_each_measure_their_part_of_the_coverage(project):
    project.write("api/stock.py", "def left(n):\n    if n < 0:\n        return 0\n    return n\n")
    for name, number in (("low", -1), ("high", 0)):
        test = f"from stock import left\ndef test_law_stock():\n    assert left({number}) == 0\n"
        project.write(f"api/tests/test_{name}.py", test)
    suite = {"runner": "pytest", "directory": "api", "safe": True}
    suites = {name: {**suite, "paths": [f"api/**/test_{name}.py"]} for name in ("low", "high")}
    manifest(project, suites, law("api/stock.py"))
    assert judged(project) == ("met", 100, 2)
    assert project.cli("check", "--format", "json").json["coverage"]["lines"] == 4


def test_pytest_without_its_coverage_plugin_is_measured_by_coverage_py(project):
    project.write("stock.py", "LIMIT = 1\n")
    project.write("test_a.py", "import stock\ndef test_law_stock():\n    assert stock.LIMIT\n")
    suite = {"runner": "pytest", "args": ["-p", "no:cov", "-p", "no:pytest_cov"], "safe": True}
    manifest(project, {"unit": suite}, law("stock.py"))
    assert judged(project) == ("met", 100, 1)


def test_the_projects_own_coverage_floor_fails_a_pytest_suite(project):
    """The report shows only passes."""
    project.write("pytest.ini", "[pytest]\naddopts = --cov=. --cov-fail-under=100\n")
    project.write("stock.py", "LIMIT = 1\n")
    project.write("test_a.py", "def test_a(): pass\n")
    manifest(project, {"unit": {"runner": "pytest", "safe": True}})
    assert (project.cli("run").status, project.cli("check").status) == (1, 1)


def test_vitest_runs_its_paths_once_and_no_lookalikes(project):
    node_project(project, "vitest")
    project.write("src/stock.ts", "export const left = (n: number) => Math.max(n, 0);\n")
    project.write(
        "src/stock.test.ts",
        """
        import { expect, test } from "vitest";
        import { left } from "./stock";
        test("LAW-stock: never below zero", () => expect(left(-1)).toBe(0));
        """,
    )
    project.write("old/src/other.test.ts", "throw new Error('not this suite');")
    suite = {"runner": "vitest", "paths": ["src"], "args": ["--watch"], "safe": True}
    manifest(project, {"web": suite, "old": command(paths=["old"])}, law("src/stock.ts"))
    assert judged(project) == ("met", 100, 2)


def test_jest_leaves_junit_and_coverage(project):
    node_project(project, "jest")
    project.write("src/stock.js", "exports.left = (n) => Math.max(n, 0);\n")
    project.write(
        "src/stock.test.js",
        'test("LAW-stock: no less", () => expect(require("./stock").left(-1)).toBe(0));',
    )
    suite = {"runner": "jest", "paths": ["src"], "args": ["--watchAll"], "safe": True}
    manifest(project, {"web": suite}, law("src/stock.js"))
    assert judged(project) == ("met", 100, 1)


def test_go_leaves_junit_and_coverage_and_fails_when_it_does_not_compile(project):
    go_project(project)
    project.write("stock/stock.go", "package stock\n\nfunc Left(n int) int { return n }\n")
    project.write(
        "stock/stock_test.go",
        """
        package stock

        import "testing"

        func TestLawStock(t *testing.T) { if Left(1) != 1 { t.Fail() } }
        """,
    )
    suite = {"runner": "go", "paths": ["stock"], "safe": True}
    manifest(project, {"go": suite}, law("stock/stock.go"))
    assert judged(project) == ("met", 100, 1)
    project.edit("stock/stock.go", "Left", "Right")
    ran = project.cli("run")
    assert (ran.status, project.cli("check").status) == (1, 1)
    assert "undefined: Left" in ran.out


@pytest.mark.parametrize(
    ("suite", "said"),
    [
        ({"runner": "go"}, "`go` is not on the PATH"),
        ({"runner": "vitest"}, "`node` is not on the PATH"),
        ({"runner": "fiveam", "system": "shop"}, "`sbcl` is not on the PATH"),
        ({"runner": "pytest", "paths": ["tests/gone"]}, "`tests/gone` matches no test file"),
    ],
)
def test_a_missing_runner_or_path_is_an_error_with_a_remedy(project, monkeypatch, suite, said):
    monkeypatch.setenv("PATH", os.devnull)
    manifest(project, {"unit": suite})
    status, result = run(project)
    [finding] = result["suites"]["unit"]["findings"]
    assert status == 2
    assert said in finding["message"]
    assert finding["next"]


@pytest.mark.parametrize("placeholder", ["{junit}", '"{junit}"', "'{junit}'"])
def test_the_reports_path_stays_one_word_however_it_is_quoted(tmp_path, placeholder):
    project = Project(tmp_path / 'it\'s a "$(touch oops)" folder')
    script = command()["run"].replace("{junit}", placeholder)
    manifest(project, {"unit": {"run": script}})
    assert run(project)[0] == 0
    assert not (project.root / "oops").exists()


def test_a_command_may_make_a_folder_of_reports(project):
    project.write("a.xml", junit(test_a="pass"))
    project.write("b.xml", junit(test_b="fail"))
    manifest(project, {"unit": {"run": "mkdir -p {junit}/b; cp a.xml {junit}; cp b.xml {junit}/b"}})
    assert (run(project)[0], project.cli("check").status) == (1, 1)
    assert project.cli("check", "--format", "json").json["tests"]["total"] == 2
