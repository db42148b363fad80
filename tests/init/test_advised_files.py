"""In a layout as real projects have it, the next action names a file that the runner loads."""

import re

import pytest

from tests.support.gate import judge


@pytest.mark.parametrize(
    ("code", "tests", "unit", "integration"),
    [
        (
            "b/src/main/java/shop/Cart.java",
            ["a/src/test/java/shop/till/TillTests.java"],
            "b/src/test/java/shop/CartTests.java",
            "b/src/test/java/shop/integration/CartTests.java",
        ),
        (
            "src/main/kotlin/shop/Cart.kt",
            [],
            "src/test/kotlin/shop/CartTest.kt",
            "src/test/kotlin/shop/integration/CartTest.kt",
        ),
        (
            "web/src/a.ts",
            ["cli/src/b.test.ts", "cli/src/c.test.ts", "web/src/d.test.ts"],
            "web/src/a.test.ts",
            "web/src/integration/a.test.ts",
        ),
        (
            "web/src/a.js",
            ["web/__tests__/b.js"],
            "web/__tests__/a.test.js",
            "web/__tests__/integration/a.test.js",
        ),
        ("api/shop/a.py", [], "api/tests/test_a.py", "api/tests/integration/test_a_integration.py"),
    ],
    ids=["a module with no tests", "Kotlin", "a package with one test", "__tests__", "a suite"],
)
def test_the_file_lies_in_the_project_of_the_code(project, code, tests, unit, integration):
    """No other package's folder, and none that the build leaves out."""
    for path in (code, *tests):
        project.write(path)
    laws = "policy: {S1: {L2: required, coverage: 0}}\n"
    laws += "suites: {api: {runner: pytest, directory: api}}\n"
    laws += f"laws: {{LAW-a: {{severity: S1, files: {code}}}}}"
    gaps = [one for one in judge(project, laws).findings("evidence-gap") if one["level"] == "error"]
    assert [re.findall("`(.*?)`", gap["next"])[1] for gap in gaps] == [unit, integration]
