"""A path or a name in a report that fits several files is settled by all that is known."""

import pytest

from tests.support.gate import case, check, junit, lcov

PACKAGES = {"cart": "packages/cart/", "cart-api": "packages/cart_api/", "root": ""}


def measured(project, report, *paths):
    """Return the packages whose src/index.ts the report is credited to."""
    rows = [
        f"LAW-{name}: {{severity: S1, files: [{home}src/index.ts]}}"
        for name, home in PACKAGES.items()
    ]
    project.write("laws.yaml", f"laws: {{{', '.join(rows)}}}")
    for home in PACKAGES.values():
        project.write(f"{home}src/index.ts", "go();\n")
    project.write("packages/cart/src/basket.ts", "go();\n")
    project.write("junit.xml", junit(case("test_a")))
    project.write(report, "".join(lcov(path, [1]) for path in paths))
    verdict = check(project, "--junit", "junit.xml", "--coverage", report)
    return [name for name in PACKAGES if verdict.stands("coverage", f"LAW-{name}") == "met"]


@pytest.mark.parametrize(
    ("report", "package"),
    [
        ("coverage/packages/cart/lcov.info", "cart"),
        ("artifacts/coverage-cart-ubuntu/lcov.info", "cart"),
        ("reports/cart-api.info", "cart-api"),
        ("packages/cart_api/coverage/cart.info", "cart-api"),
        ("coverage/src/lcov.info", "root"),
    ],
)
def test_coverage_is_of_the_package_that_its_report_is_named_for(project, report, package):
    """One package's coverage is never another's."""
    assert measured(project, report, "src/index.ts") == [package]


def test_a_file_that_only_one_package_has_places_the_rest_of_the_report(project):
    assert measured(project, "lcov.info", "src/index.ts", "src/basket.ts") == ["cart"]


PYTHON = ("tests/test_api.py", 'def {}():\n    """LAW-{}"""\n    assert go()\n', "tests.test_api")
SCRIPT = ("api.test.js", '// LAW-{1}\nit("{0}", () => {{ expect(go()).toBe(1); }});', "api.test.js")


@pytest.mark.parametrize(("path", "source", "classname"), [PYTHON, SCRIPT], ids=["python", "js"])
@pytest.mark.parametrize("other", ["services/mail/", ""])
@pytest.mark.parametrize(
    ("other_test", "report"), [("test_letters", "junit.xml"), ("test_bills", "junit-bill.xml")]
)
def test_a_result_is_of_the_file_that_defines_it_or_that_its_report_names(
    project, path, source, classname, other, other_test, report
):
    project.write("laws.yaml", "laws: {LAW-bill: {severity: S1}, LAW-mail: {severity: S1}}")
    project.write(f"services/bill/{path}", source.format("test_bills", "bill"))
    project.write(other + path, source.format(other_test, "mail"))
    project.write(report, junit(case("test_bills", classname=classname)))
    verdict = check(project, "--junit", report)
    assert [verdict.stands("L1", law) for law in ("LAW-bill", "LAW-mail")] == ["met", "not-run"]


NESTED = """package shop;
class TillTest {
  @Nested @DisplayName("by day") class Open {
    /** LAW-day */
    @Test @DisplayName("counts") void counts() { assertEquals(1, Till.count()); }
  }
  @Nested @DisplayName("by night") class Closed {
    /** LAW-night */
    @Test @DisplayName("counts") void counts() { assertEquals(0, Till.count()); }
  }
}
"""


@pytest.mark.parametrize(("empty", "warnings"), [("TillTest", 0), ("SafeTest", 1)])
def test_surefires_file_name_tells_which_nested_class_a_phrase_means(project, empty, warnings):
    project.write("laws.yaml", "laws: {LAW-day: {severity: S1}, LAW-night: {severity: S1}}")
    project.write("src/test/java/shop/TillTest.java", NESTED)
    phrase = "TillTest by night"
    report = junit(case("counts", classname=phrase), suite=phrase)
    project.write("reports/TEST-shop.TillTest$Closed.xml", report)
    project.write(f"reports/TEST-shop.{empty}.xml", junit(suite=f"shop.{empty}"))
    verdict = check(project, "--junit", "reports/*.xml")
    assert [verdict.stands("L1", law) for law in ("LAW-day", "LAW-night")] == ["not-run", "met"]
    assert len(verdict.findings("empty-report")) == warnings
