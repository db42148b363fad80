"""The coverage that `run` leaves: all the code that the project does not omit, and no test."""

import pytest

from tests.support.suites import go_project, manifest, node_project, run


def lines(project, runner):
    manifest(project, {"unit": {"runner": runner, "safe": True}})
    status, result = run(project)
    assert status == 0, result
    coverage = project.cli("check", "--format", "json").json["coverage"]
    return coverage["lines_covered"], coverage["lines"]


@pytest.mark.parametrize(
    ("options", "settings", "counted"),
    [
        ("", "", (2, 6)),
        ("--cov", "", (2, 6)),
        ("--cov=shop --cov tests", "", (2, 5)),
        ("", "[run]\nsource = shop\n[report]\nomit = */plugins/*", (2, 2)),
    ],
)
def test_pytest(project, options, settings, counted):
    project.write("pytest.ini", f"[pytest]\npythonpath = src\naddopts = {options}\n")
    project.write(".coveragerc", settings)
    project.write("src/shop/__init__.py")
    project.write("src/shop/stock.py", "def left(n):\n    return n\n")
    project.write("src/shop/plugins/tax.py", "A = 1\nB = 2\nC = 3\n")
    project.write("tools/release.py", "print(1)\n")
    project.write("tests/conftest.py", "HELP = 1\n")
    project.write("tests/test_a.py", "from shop.stock import left\ndef test_a(): assert left(1)\n")
    assert lines(project, "pytest") == counted


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runner", "export", "head", "config"),
    [
        (
            "vitest",
            "export const left =",
            'import { test, expect } from "vitest"; import { left } from "./help.js";',
            "export default { test: { coverage: { thresholds: { lines: 100 } } } };",
        ),
        (
            "jest",
            "exports.left =",
            'const { left } = require("./help.js");',
            "module.exports = { coverageThreshold: { global: { lines: 100 } } };",
        ),
    ],
    ids=["vitest", "jest"],
)
def test_javascript(project, runner, export, head, config):
    node_project(project, runner)
    project.write(f"{runner}.config.js", config)
    project.write("src/stock.js", f"{export} (n) => n;\n")
    project.write("src/tax.js", "let rate = 1;\nrate += 1;\n")
    helper = {"vitest": 'export * from "{}";', "jest": 'module.exports = require("{}");'}[runner]
    project.write("src/__mocks__/help.js", helper.format("../stock.js"))
    test = head.replace("./help", "./__mocks__/help") + 'test("a", () => expect(left(1)).toBe(1));'
    project.write("src/stock.test.js", test)
    assert lines(project, runner) == (1, 3)


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_a_test_finds_the_packages_that_pnpm_hoists(project, runner):
    """pnpm's own launchers put them on NODE_PATH."""
    node_project(project, runner)
    project.write("web/package.json", "{}")
    project.write("web/node_modules/.pnpm/node_modules/hoisted/index.js", "")
    project.write("web/a.test.js", 'test("a", () => { require.resolve("hoisted") });')
    args = ["--globals"] if runner == "vitest" else []
    manifest(project, {"unit": {"runner": runner, "directory": "web", "args": args}})
    status, result = run(project)
    assert status == 0, result


@pytest.mark.slow
def test_go(project):
    go_project(project)
    project.write("stock/stock.go", "package stock\n\nfunc Left(n int) int { return n }\n")
    project.write("tax/tax.go", "package tax\n\nfunc Rate() int { return 1 }\n")
    test = 'package stock\nimport "testing"\nfunc TestA(t *testing.T) { Left(1) }\n'
    project.write("stock/stock_test.go", test)
    assert lines(project, "go") == (1, 2)
