"""Each recipe in docs/reports.md, run for real: green, and red once a law's test is gone."""

import pytest

from tests.support.docs import blocks
from tests.support.gate import check
from tests.support.tools import tool


def run_recipe(project, word):
    (recipe,) = [block for block in blocks("docs/reports.md", "sh") if word in block]
    return project.run(
        "sh", "-ec", recipe, env={"COVERAGE_FILE": ".coverage", "GOFLAGS": "-count=1"}
    )


def passes_then_fails(project, word, test_file, gap):
    green = run_recipe(project, word)
    assert (green.status, "PASS: " in green.out) == (0, True), green.out + green.err
    (project.root / test_file).unlink()
    red = run_recipe(project, word)
    assert (red.status, gap in red.out) == (1, True), red.out + red.err


@pytest.mark.parametrize("word", ["coverage run --branch --source=src", "python -m pytest"])
def test_pytest(project, word):
    """The example shop."""
    project.copy("examples/shop")
    passes_then_fails(project, word, "tests/integration/test_orders.py", "no integration test")


@pytest.mark.slow
def test_vitest(project):
    project.copy("examples/cart").link_node_modules()
    (project.root / "vitest.config.ts").unlink()
    passes_then_fails(project, "vitest", "test/integration/checkout.test.ts", "no integration test")
    reports = ("--junit", "reports/junit-vitest.xml", "--coverage", "reports/vitest/lcov.info")
    assert check(project, *reports).stands("violation") == "met"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("word", "header"), [("jest", ""), ("node --test", 'const { test } = require("node:test");')]
)
def test_jest_and_node(project, word, header):
    project.link_node_modules()
    project.write("package.json", "{}")
    project.write("laws.yaml", "laws: {LAW-stock: {severity: S1, files: [src]}}")
    project.write("src/stock.js", "exports.left = (stock, n) => stock - n;\n")
    header += 'const assert = require("node:assert");\nconst { left } = require("../src/stock");\n'
    body = "() => { assert.equal(left(5, 2), 3); });\n"
    project.write("test/a.test.js", f'{header}// LAW-stock\ntest("takes", {body}')
    project.write("test/b.test.js", f'{header}test("other", {body}')
    passes_then_fails(project, word, "test/a.test.js", "no unit test")


@pytest.mark.slow
def test_gotestsum(project):
    tool("go"), tool("gotestsum")
    project.write("go.mod", "module example.com/shop\n\ngo 1.19\n")
    project.write(
        "laws.yaml", "laws: {LAW-stock: {severity: S1, files: [stock/stock.go::Reserve]}}"
    )
    project.write(
        "stock/stock.go",
        """
        package stock

        func Reserve(stock, n int) (int, bool) {
            if n > stock {
                return stock, false
            }
            return stock - n, true
        }
        """,
    )
    for name, quantity, left in (("Takes", 2, 3), ("Refuses", 6, 5)):
        project.write(
            f"stock/{name.lower()}_test.go",
            f"""
            package stock

            import "testing"

            // LAW-stock
            func Test{name}(t *testing.T) {{
                if left, _ := Reserve(5, {quantity}); left != {left} {{
                    t.Fatal(left)
                }}
            }}
            """,
        )
    passes_then_fails(project, "gotestsum", "stock/refuses_test.go", "is 66.6% covered")


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("describe('LAW-a: holds', () => {})", "hollow"),
        ("test('LAW-a refuses \"x\"', () => {})", "hollow"),
        ("// LAW-a\ntest('refuses \"x\"', () => { String(1) })", "met"),
        ("// LAW-a\n// test('old', () => {})\ntest('other', () => { String(1) })", "missing"),
    ],
)
def test_nodes_quirks_neither_make_evidence_nor_lose_it(project, source, status):
    project.write("laws.yaml", "laws: {LAW-a: {severity: S1}}")
    project.write("a.test.mjs", f"import {{ test, describe }} from 'node:test';\n\n{source}\n")
    project.write("j.xml", project.run(tool("node"), "--test", "--test-reporter=junit").out)
    assert check(project, "--junit", "j.xml").stands("L1") == status
