"""A test that the change deleted is no evidence, whatever an old report says."""

import pytest

from tests.support.gate import case, judge

LAWS = "laws: {LAW-stock: {severity: S1}}\nrules: {test-weakened: off, untested-change: off}"
PYTHON = "def test_law_stock():\n    assert f()\n"
# The file, the law's test in it, what stands around that, and its class and name in a report.
TESTS = {
    "pytest": ("tests/test_a.py", PYTHON, "@", "tests.test_a", "test_law_stock[1]"),
    "jest": (
        "a.test.js",
        'it.each([1])("LAW-stock takes %i", (n) => { expect(f(n)).toBe(1); });',
        "@",
        "LAW-stock takes 1",
        "LAW-stock takes 1",
    ),
    "go": (
        "a/a_test.go",
        "func TestLawStock(t *testing.T) { f(t) }",
        "package a\n@",
        "a",
        "TestLawStock/1",
    ),
    "java": (
        "src/test/java/a/ATest.java",
        "@Test void lawStock() { f(); }",
        "class ATest {\n@\n}",
        "a.ATest",
        "lawStock()",
    ),
    "rust": ("src/lib.rs", "#[test]\nfn law_stock() { f(); }", "@", "shop", "law_stock"),
    "rspec": (
        "spec/a_spec.rb",
        'it("LAW-stock") { f }',
        "describe A do\n@\nend",
        "spec.a_spec",
        "A LAW-stock",
    ),
    "dotnet": (
        "A.Tests/ATests.cs",
        "[Fact] void LawStock() { F(); }",
        "class ATests {\n@\n}",
        "A.Tests.ATests",
        "LawStock",
    ),
    "kotlin": (
        "src/test/kotlin/ATest.kt",
        "@Test fun `LAW-stock holds`() { f() }",
        "class ATest {\n@\n}",
        "a.ATest",
        "LAW-stock holds()",
    ),
    "googletest": ("a_test.cc", "TEST(A, LawStock) { F(); }", "@", "A", "LawStock"),
}


def stands(project, classname, name, *flags):
    return judge(project, LAWS, case(name, classname=classname), flags=flags).stands("L1")


@pytest.mark.parametrize("runner", TESTS)
def test_a_test_counts_until_its_definition_or_its_file_is_gone(project, runner):
    """The report is of other code."""
    path, test, around, *reported = TESTS[runner]
    comment = "# " if path.endswith((".py", ".rb")) else "// "
    project.write("Cargo.toml", '[package]\nname = "shop"\n')
    project.write("laws.yaml", LAWS)
    file = project.write(path, around.replace("@", test))
    base = ("--base", project.commit())
    project.write(path, f"{comment}Edited.\n" + around.replace("@", test))
    assert stands(project, *reported, *base) == "met"
    project.write(path, around.replace("@", comment + test.replace("\n", " ")))
    assert stands(project, *reported, *base) == "missing"
    file.unlink()
    assert stands(project, *reported, *base) == "missing"


@pytest.mark.parametrize(
    ("now", "status"),
    [
        ({"tests/test_b.py": PYTHON}, "not-run"),
        ({"tests/test_a.py": "class TestB:\n    def test_law_stock(self): assert f()"}, "not-run"),
        ({"tests/test_a.py": "test_law_stock = contract_for(Stock)"}, "met"),
        (
            {
                "tests/test_a.py": "from shop.testing import *",
                "shop/testing.py": "__all__ = ['test_law_stock']",
            },
            "met",
        ),
    ],
    ids=["to another file", "into a class", "made by a helper", "imported"],
)
def test_a_moved_test_must_run_again_but_one_that_code_makes_is_believed(project, now, status):
    project.write("laws.yaml", LAWS)
    file = project.write("tests/test_a.py", PYTHON)
    base = project.commit()
    file.unlink()
    for path, text in now.items():
        project.write(path, text)
    assert stands(project, "tests.test_a", "test_law_stock", "--base", base) == status


ANY_TITLE = "for (const one of cases) it(one.title, () => { expect(f(one)).toBe(1); });\n"
TITLED = 'it("LAW-stock takes 1", () => { expect(f(1)).toBe(1); });\n'
PARENT = "package a\nfunc TestTake(t *testing.T) {\ncheck(t)\n@\n}\n"
SUBTEST = 't.Run("LAW-stock takes 1", func(t *testing.T) { check(t) })'


@pytest.mark.parametrize(
    ("path", "before", "after", "status"),
    [
        ("a.test.js", TITLED + ANY_TITLE, ANY_TITLE, "missing"),
        (
            "a.test.js",
            TITLED,
            'const cases = [{ title: "LAW-stock takes 1" }];\n' + ANY_TITLE,
            "met",
        ),
        ("a.test.js", TITLED, ANY_TITLE.replace("one.title", "`LAW-stock takes ${one}`"), "met"),
        ("a/a_test.go", PARENT.replace("@", SUBTEST), PARENT.replace("@", ""), "missing"),
    ],
    ids=["beside any title", "into a table", "into a template", "a subtest"],
)
def test_a_deleted_test_does_not_hide_behind_one_that_fits_any_name(
    project, path, before, after, status
):
    project.write("laws.yaml", LAWS)
    project.write(path, before)
    base = project.commit()
    project.write(path, after)
    reported = (path, "LAW-stock takes 1") if ".js" in path else ("a", "TestTake/LAW-stock_takes_1")
    assert stands(project, *reported, "--base", base) == status
