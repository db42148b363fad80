import pytest

from tests.support.gate import case, check, judge, junit

LAWS = "laws: {LAW-stock: {severity: S2}}"


def levels(verdict):
    return [level for level in ("L1", "L2", "L3") if verdict.evidence(level)["tests"]]


@pytest.mark.parametrize(
    ("one", "level"),
    [
        (case("test_law_stock"), "L1"),
        (case("test_law_stock", level="l3"), "L3"),
        (case("LAW-stock [L2] holds"), "L2"),
        (case("LAW-stock [L3] holds", level="L2"), "L2"),
        (case("test_law_stock", classname="tests.integration.test_a"), "L2"),
        (case("test_law_stock", classname="tests.failure_injection.test_a"), "L3"),
        (case("test_law_stock", classname="tests.e2e.test_a", level="L1"), "L1"),
        (case("test_law_stock", classname="tests.test_integration"), "L1"),
        (case("lawStock", classname="com.shop.chaos.StockTest"), "L3"),
        (case("LAW-stock", classname="test/E2E/a.test.ts"), "L2"),
        (case("LAW-stock", classname="a", file="/srv/integration/shop/a.test.ts"), "L1"),
        (case("TestLawStock", classname="example.com/chaos/shop"), "L1"),
    ],
)
def test_a_test_has_one_level(project, one, level):
    assert levels(judge(project, LAWS, one)) == [level]


def test_each_source_of_a_level_gives_way_to_the_one_before(project):
    project.write("e2e/j.xml", junit(case("test_law_stock")))
    project.write("laws.yaml", LAWS)
    assert levels(check(project, "--junit", "e2e/j.xml")) == ["L2"]
    project.write("laws.yaml", LAWS + "\nlevels: {L3: [tests]}")
    assert levels(check(project, "--junit", "e2e/j.xml")) == ["L3"]
    assert levels(check(project, "--junit", "L1=e2e/j.xml")) == ["L1"]
    project.write("tests/test_stock.py", 'def test_law_stock():\n    """[L2]"""\n    assert f()')
    assert levels(check(project, "--junit", "L1=e2e/j.xml")) == ["L2"]


def test_of_two_reports_the_lower_level_holds_but_one_that_skipped_the_test_says_nothing(project):
    project.write("laws.yaml", LAWS)
    project.write("ran.xml", junit(case("test_law_stock")))
    project.write("again.xml", junit(case("test_law_stock")))
    project.write("skipped.xml", junit(case("test_law_stock", "skipped")))
    assert levels(check(project, "--junit", "L3=ran.xml", "L2=again.xml")) == ["L2"]
    assert levels(check(project, "--junit", "ran.xml", "L2=skipped.xml")) == ["L1"]
    assert levels(check(project, "--junit", "L2=ran.xml", "L1=skipped.xml")) == ["L2"]


def test_a_folder_above_the_root_sets_no_level(project):
    """Where the checkout lies makes no difference."""
    project.write("integration/laws.yaml", LAWS)
    report = project.write("integration/j.xml", junit(case("test_law_stock")))
    assert levels(check(project, "--root", "integration", "--junit", report)) == ["L1"]


@pytest.mark.parametrize(
    ("one", "status"),
    [
        (case("test_law_stock_violation"), "met"),
        (case("test_law_stock_violation[3]"), "met"),
        (case("TestLawStockViolation"), "met"),
        (case("LAW-stock [violation] refuses"), "met"),
        (case("LAW-stock: a violation [L2]"), "met"),
        (case("test_law_stock", violation="true"), "met"),
        (case("test_law_stock_casino_violation"), "met"),
        (case("test_law_stock_violation", violation="false"), "missing"),
        (case("test_law_stock_no_violation"), "missing"),
        (case("TestLawStockWithoutViolation"), "missing"),
        (case("test_law_stock_violation_counter"), "missing"),
    ],
)
def test_a_violation_test_is_stated(project, one, status):
    assert judge(project, LAWS, one).stands("violation") == status


def test_a_test_that_expects_an_error_is_a_violation_test_and_keeps_its_level(project):
    project.write("tests/test_stock.py", "def test_it():\n    with pytest.raises(E):\n        f()")
    verdict = judge(project, LAWS, case("test_it", law="LAW-stock"))
    assert (verdict.stands("violation"), verdict.stands("L1")) == ("met", "met")


def java(project, name, heading=""):
    body = f"{heading} @Test void sells() {{ assertEquals(1, sell()); }}"
    project.write(f"src/test/java/shop/{name}.java", f"class {name} {{\n{body}\n}}")
    return case("sells", classname=f"shop.{name}", law="LAW-stock")


@pytest.mark.parametrize(
    ("name", "heading", "folder", "level"),
    [
        ("TillIT", "", "", "L2"),
        ("TillTest", '@Tag("Integration")', "", "L2"),
        ("TillTest", '@Tag("slow")', "", "L1"),
        ("TillTest", "", "target/failsafe-reports/", "L2"),
        ("TillIT", '@Tag("L3")', "", "L3"),
        ("TillIT", "", "chaos/", "L3"),
        ("AUDIT", "", "", "L1"),
    ],
)
def test_a_convention_gives_l2_where_nothing_else_speaks(project, name, heading, folder, level):
    project.write("laws.yaml", LAWS)
    project.write(f"{folder}j.xml", junit(java(project, name, heading), suite=""))
    assert levels(check(project, "--junit", f"{folder}j.xml")) == [level]
    project.write("laws.yaml", LAWS + "\nlevels: {L1: [src]}")
    assert levels(check(project, "--junit", f"{folder}j.xml")) == [
        "L3" if "L3" in heading else "L1"
    ]


def test_a_tag_links_only_if_it_is_an_id(project):
    project.write(
        "a.spec.ts",
        """
        test("sells", { tag: ["@LAW-stock", "@LAW-stok"] }, () => { expect(sell()).toBe(1); });
        test("buys", { tag: "@not-LAW-stock" }, () => { expect(buy()).toBe(1); });
        """,
    )
    verdict = judge(
        project, LAWS, *(case(name, classname="a.spec.ts") for name in ("sells", "buys"))
    )
    assert verdict.names() == ["sells"]
    assert "LAW-stok" in verdict.finding("unknown-law")["message"]


@pytest.mark.parametrize("tagged", ["L2=t.xml", "integration/t.xml"])
def test_a_tagged_go_run_takes_no_test_from_a_plain_one(project, tagged):
    """A unit test that ran again is no integration test."""
    project.write("laws.yaml", LAWS)
    project.write("a/a_test.go", "package a\nfunc TestLawStock(t *testing.T) { check(t) }")
    for report in ("plain.xml", tagged.removeprefix("L2=")):
        project.write(report, junit(case("TestLawStock", classname="a"), suite="a"))
    assert levels(check(project, "--junit", "plain.xml", tagged)) == ["L1"]
    assert levels(check(project, "--junit", tagged)) == ["L2"]
