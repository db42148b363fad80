import pytest

from tests.support.gate import case, check, judge, junit

LAWS = "laws: {LAW-stock: {severity: S1}, LAW-price: {severity: S3}}"
BODY = "assert reserve(1)"


def source(project, text, path="tests/test_stock.py"):
    project.write(path, text.replace("BODY", BODY))


@pytest.mark.parametrize(
    "one",
    [
        case("test_law_stock_holds"),
        case("test_it", classname="tests.test_a.TestLawStock"),
        case("test_it", classname="tests.test_law_stock"),
        case("test_it", law="law-price, LAW-stock"),
        case("LAW-stock: holds > deep", classname="test/a.test.ts"),
    ],
)
def test_a_report_alone_can_link_a_test(project, one):
    assert judge(project, LAWS, one).stands("L1") == "met"


def test_a_suites_name_links_its_tests(project):
    project.write("laws.yaml", LAWS)
    project.write("j.xml", junit(case("holds", classname="Stock"), suite="LAW-stock"))
    assert check(project, "--junit", "j.xml").stands("L1") == "met"


def test_jests_suite_name_links_nothing_since_it_is_only_the_first_describe(project):
    project.write("laws.yaml", LAWS)
    project.write("j.xml", junit(case("other thing", classname="other thing"), suite="LAW-stock"))
    assert check(project, "--junit", "j.xml").stands("L1") == "missing"


@pytest.mark.parametrize(
    "text",
    [
        'def test_it():\n    """LAW-stock: holds."""\n    BODY',
        'def test_it():\n    """Holds.\n\n    @law LAW-stock\n    """\n    BODY',
        "# LAW-stock\ndef test_it():\n    BODY",
        '"""@law LAW-stock"""\nimport os\n\ndef test_it():\n    BODY',
        '@pytest.mark.law("LAW-stock")\ndef test_it():\n    BODY',
        'pytestmark = pytest.mark.law("LAW-stock")\ndef test_it():\n    BODY',
    ],
)
def test_the_source_can_link_a_test_and_all_its_parameters(project, text):
    source(project, text)
    verdict = judge(project, LAWS, case("test_it[1]"), case("test_it[a::b]"))
    assert verdict.names() == ["test_it[1]", "test_it[a::b]"]
    assert verdict.stands("L1") == "met"


@pytest.mark.parametrize(
    "text",
    [
        "# TODO: cover LAW-stock\ndef test_it():\n    BODY",
        '"""LAW-stock: a header needs the tag."""\nimport os\n\ndef test_it():\n    BODY',
        'def test_it():\n    assert name() == "LAW-stock"',
        'def helper():\n    """LAW-stock"""\n\ndef test_it():\n    BODY',
    ],
)
def test_a_passing_mention_never_links(project, text):
    """Naming a law is not testing it."""
    source(project, text)
    noise = "<system-out>LAW-stock</system-out>"
    assert judge(project, LAWS, case("test_it", body=noise)).stands("L1") == "missing"


def test_a_same_named_test_in_another_class_is_no_evidence(project):
    """One's pass is never the other's evidence."""
    source(
        project,
        '''
        class TestA:
            def test_it(self):
                """LAW-stock"""
                BODY
        class TestB:
            def test_it(self):
                BODY
        ''',
    )
    passed = case("test_it", classname="tests.test_stock.TestB")
    failed = case("test_it", "failed", classname="tests.test_stock.TestA")
    assert judge(project, LAWS, passed).stands("L1") == "not-run"
    verdict = judge(project, LAWS, passed, failed)
    assert (verdict.stands("L1"), verdict.json["tests"]["total"]) == ("failed", 2)
    finding = verdict.finding("test-failed")
    assert (finding["file"], finding["line"], finding["law"]) == (
        "tests/test_stock.py",
        2,
        "LAW-stock",
    )


def test_a_same_named_test_in_another_file_is_no_evidence(project):
    source(project, 'def test_it():\n    """LAW-stock"""\n    BODY', "a/tests/test_stock.py")
    source(project, "def test_it():\n    BODY", "b/tests/test_stock.py")
    project.write("laws.yaml", LAWS)
    for folder in ("a/", "b/", ""):
        project.write(f"{folder}junit.xml", junit(case("test_it")))
    assert check(project, "--junit", "a/junit.xml").stands("L1") == "met"
    assert check(project, "--junit", "b/junit.xml").stands("L1") == "not-run"
    assert check(project, "--junit", "junit.xml").stands("L1") == "not-run"


def test_an_heir_inherits_its_bases_links_unless_it_overrides_the_test(project):
    base = 'class Contract:\n    def test_it(self):\n        """LAW-stock"""\n        BODY'
    source(project, base, "tests/contract.py")
    source(
        project,
        """
        class TestKept(Contract):
            pass
        class TestOverridden(Contract):
            def test_it(self):
                BODY
        """,
    )
    heirs = [f"tests.test_stock.{name}" for name in ("TestKept", "TestOverridden")]
    verdict = judge(project, LAWS, *(case("test_it", classname=name) for name in heirs))
    assert verdict.law()["tests"] == {"tests.test_stock.TestKept::test_it": "met"}


@pytest.mark.parametrize("body", ["pass", "assert True", '"""Later."""', "assert 1 == 1"])
def test_a_test_that_checks_nothing_is_hollow(project, body):
    source(project, f"def test_it():\n    {body}")
    verdict = judge(project, LAWS, case("test_it", law="LAW-stock"))
    assert verdict.stands("L1") == "hollow"
    assert verdict.finding("evidence-gap", "error")["file"] == "tests/test_stock.py"


def test_a_source_that_does_not_parse_is_unread_and_never_hollow(project):
    source(project, "def test_law_stock(:\n    pass")
    verdict = judge(project, LAWS, case("test_law_stock"))
    assert verdict.stands("L1") == "met"
    assert verdict.finding("unread-source")["file"] == "tests/test_stock.py"


def test_a_weak_test_is_a_warning_while_others_hold_the_law(project):
    source(project, "def test_law_stock_a():\n    BODY\ndef test_law_stock_b():\n    BODY")
    verdict = judge(project, LAWS, case("test_law_stock_a"))
    assert verdict.status == 0
    assert (verdict.finding("weak-test")["line"], verdict.finding("weak-test")["level"]) == (
        3,
        "warning",
    )


def test_an_unknown_id_is_reported_once_with_the_nearest(project):
    verdict = judge(project, LAWS, case("test_a", law="LAW-stok"), case("test_b", law="LAW-stok"))
    assert "Did you mean LAW-stock?" in verdict.finding("unknown-law")["next"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_source_links_however_it_was_saved(project, encoding):
    text = f'def test_it():\r\n    """LAW-stock: 在庫"""\r\n    {BODY}\r\n'
    project.write("tests/test_stock.py", text.encode(encoding))
    assert judge(project, LAWS, case("test_it")).stands("L1") == "met"


def test_java_links_by_javadoc_method_and_display_name(project):
    project.write(
        "src/test/java/com/shop/StockTest.java",
        """
        package com.shop;
        class StockTest {
          /** LAW-stock: refuses */
          @ParameterizedTest void refuses(int n) { assertThrows(E.class, () -> reserve(n)); }
          @Nested class Empty {
            // LAW-stock
            @Test @DisplayName("is zero") void zero() { assertEquals(0, stock()); }
          }
          // LAW-stock
          @Test void forgotten() { assertEquals(0, stock()); }
        }
        """,
    )
    verdict = judge(
        project,
        LAWS,
        case("refuses(int)[1]", classname="com.shop.StockTest"),
        case("is zero", classname="com.shop.StockTest$Empty"),
    )
    assert verdict.law()["tests"] == {
        "com.shop.StockTest$Empty::is zero": "met",
        "com.shop.StockTest::forgotten": "not-run",
        "com.shop.StockTest::refuses(int)[1]": "met",
    }
    assert verdict.names("violation") == ["refuses(int)[1]"]


def test_a_jest_title_that_two_files_share_counts_only_if_both_ran(project):
    """The report does not say which of the two it holds."""
    project.write("a.test.js", '// LAW-stock\ntest("works", () => { expect(f()).toBe(1); });')
    project.write("b.test.js", 'test("works", () => { expect(g()).toBe(1); });')
    project.write("laws.yaml", LAWS)
    works = case(" works", classname=" works")
    for cases, status in [([works], "not-run"), ([works, works], "met")]:
        project.write("j.xml", junit(*cases, suite="undefined"))
        assert check(project, "--junit", "j.xml").stands("L1") == status


def test_a_title_made_at_run_time_is_found_by_its_fixed_parts(project):
    project.write(
        "a.test.ts",
        """
        // LAW-stock
        describe("reserve", () => {
          it.each([1, 2])("takes %i", (n) => { expect(reserve(n)).toBe(n); });
        });
        """,
    )
    cases = [case(f"reserve > takes {n}", classname="a.test.ts") for n in (1, 2)]
    assert list(judge(project, LAWS, *cases).law()["tests"].values()) == ["met", "met"]


def test_go_table_tests_take_their_parents_comment_and_their_own_file(project):
    project.write("svc/go.mod", "module example.com/shop\n")
    project.write(
        "svc/integration/a_test.go",
        """
        package integration
        // LAW-stock
        func TestReserve(t *testing.T) {
            for _, c := range cases { t.Run(c.name, func(t *testing.T) { check(t, c) }) }
        }
        """,
    )
    package = "example.com/shop/integration"
    verdict = judge(
        project,
        LAWS,
        case("TestReserve", "failed", package),
        case("TestReserve/one_over#01", "failed", package),
    )
    assert verdict.names("L2") == ["TestReserve", "TestReserve/one_over#01"]
    assert {one["file"] for one in verdict.findings("test-failed")} == {"svc/integration/a_test.go"}


def test_a_test_that_only_its_files_header_links_is_examined_like_any_other(project):
    """No test is passed over that could matter."""
    source(project, "# @law LAW-stock\n\ndef test_it():\n    pass\ndef test_law_price():\n    BODY")
    verdict = judge(project, LAWS, case("test_it"), case("test_law_price"))
    assert verdict.law()["tests"]["tests.test_stock::test_it"] == "hollow"
