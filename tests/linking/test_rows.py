"""Parameters, the rows of tables, and subtests."""

import pytest

from tests.support.gate import case, check, judge, junit

LAWS = "laws: {LAW-stock: {severity: S1}}"


def selecting(selector):
    return f"laws: {{LAW-stock: {{severity: S1, tests: ['{selector}']}}}}"


@pytest.mark.parametrize("value", ["[L2]", "[violation]", "a violation"])
@pytest.mark.parametrize(
    "name",
    [
        "test_it[@]",
        "test_it[1-@]@group",
        "keeps(String)[1][@]",
        'Keeps(word: "@")',
        "testKeeps with data set @",
        "[1] @",
    ],
)
def test_a_value_in_a_reported_name_states_nothing(project, name, value):
    """Data is not a claim."""
    one = case(name.replace("@", value, 1), law="LAW-stock")
    verdict = judge(project, LAWS, one, case("test_it[L2]", law="LAW-stock"))
    assert (verdict.stands("L2"), verdict.stands("violation")) == ("missing", "missing")


def test_a_value_in_a_title_states_nothing_but_the_title_itself_does(project):
    project.write(
        "a.test.js",
        """
        it.each(["L2", "violation"])("LAW-stock takes [%s]", (v) => { expect(f(v)).toBe(1); });
        it.each([1])("LAW-stock [L3] loses %i", (v) => { expect(f(v)).toBe(1); });
        """,
    )
    titles = ("takes [L2]", "takes [violation]", "[L3] loses 1")
    verdict = judge(project, LAWS, *(case(f"LAW-stock {t}", classname="a.test.js") for t in titles))
    assert [len(verdict.names(kind)) for kind in ("L1", "violation", "L2", "L3")] == [2, 0, 0, 1]


@pytest.mark.parametrize(
    ("selector", "picked"),
    [
        ("tests/test_stock.py::*refund*", []),
        ("tests.test_stock::test_*refund*", []),
        ("*::*refund*", []),
        ("tests/test_stock.py::test_*[ref*]", ["test_label[refund]"]),
        ("tests/test_stock.py::*label", ["test_label[refund]", "test_label[sale]"]),
    ],
)
def test_a_star_reaches_into_parameters_only_after_a_bracket(project, selector, picked):
    verdict = judge(
        project, selecting(selector), case("test_label[refund]"), case("test_label[sale]")
    )
    assert (verdict.names(), bool(verdict.findings("stale-selector"))) == (picked, not picked)


@pytest.mark.parametrize(("pattern", "is_picked"), [("*refund*", False), ("labels *", True)])
def test_a_star_does_not_reach_into_a_titles_values(project, pattern, is_picked):
    project.write(
        "a.test.js", 'it.each(["refund"])("labels %s", (v) => { expect(f(v)).toBe(1); });'
    )
    one = case("labels refund", classname="a.test.js")
    verdict = judge(project, selecting(f"a.test.js::{pattern}"), one)
    assert (bool(verdict.names()), not verdict.findings("stale-selector")) == (is_picked,) * 2


def test_only_the_row_that_expects_an_error_is_a_violation_test(project):
    project.write(
        "tests/test_stock.py",
        """
        @pytest.mark.parametrize("n, outcome", [
            pytest.param(1, nullcontext(), id="one"),
            pytest.param(9, pytest.raises(ValueError), id="many"),
            pytest.param(0, nullcontext(), id="none", marks=pytest.mark.xfail),
        ])
        def test_law_stock(n, outcome):
            with outcome:
                assert reserve(5, n)
        """,
    )
    verdict = judge(project, LAWS, *(case(f"test_law_stock[{r}]") for r in ("one", "many", "none")))
    assert verdict.names("violation") == ["test_law_stock[many]"]
    assert verdict.law()["tests"]["tests.test_stock::test_law_stock[none]"] == "skipped"


SUBTESTS = """
    def test_law_stock(subtests):
        if NO_DATABASE:
            pytest.skip("no database")
        for n in range(3):
            with subtests.test(n=n):
                if n in SLOW:
                    pytest.skip("slow")
                assert reserve(5, n)
"""


@pytest.mark.parametrize(
    ("lines", "tests", "status"),
    [([7], 4, "met"), ([7, 7], 4, "met"), ([7, 7, 7], 4, "skipped"), ([3], 9, "skipped")],
)
def test_a_skipped_subtest_skips_its_test_only_if_none_passed(project, lines, tests, status):
    project.write("tests/test_stock.py", SUBTESTS)
    project.write("laws.yaml", LAWS)
    skips = "".join(f"<skipped>/ci/tests/test_stock.py:{line}: why</skipped>" for line in lines)
    report = junit(case("test_law_stock", body=skips))
    totals = f'"pytest" tests="{tests}" skipped="{len(lines)}"'
    project.write("j.xml", report.replace('"pytest"', totals))
    assert check(project, "--junit", "j.xml").stands("L1") == status


@pytest.mark.parametrize(
    ("rows", "ids"),
    [
        ("(1, nullcontext()), (9, pytest.raises(ValueError))", ("1-error0", "9-error1")),
        ("(0.5, None), (9.5, errors.StockError)", ("0.5-None", "9.5-StockError")),
    ],
)
def test_a_row_is_known_by_the_id_that_pytest_makes_for_it(project, rows, ids):
    project.write(
        "tests/test_stock.py",
        f"""
        @pytest.mark.parametrize("n, error", [{rows}])
        def test_law_stock(n, error):
            with {"error" if "raises" in rows else "nullcontext()"}:
                assert reserve(5, n)
            if {"False" if "raises" in rows else "error"}:
                pytest.raises(error, reserve, 5, n)
        """,
    )
    verdict = judge(project, LAWS, *(case(f"test_law_stock[{one}]") for one in ids))
    assert verdict.names("violation") == [f"test_law_stock[{ids[1]}]"]


@pytest.mark.parametrize(("flag", "status"), [("false", "missing"), ("true", "met")])
@pytest.mark.parametrize(
    ("row", "given"), [("[1, @]", "n, bad"), ("{ n: 1, bad: @ }", "{ n, bad }")]
)
def test_a_scripts_table_tests_a_violation_only_if_a_row_does(project, row, given, flag, status):
    body = "if (bad) expect(() => f(n)).toThrow(); else expect(f(n)).toBe(1);"
    table = f'it.each([{row.replace("@", flag)}])("LAW-stock", ({given}) => {{ {body} }});'
    project.write("a.test.js", table)
    verdict = judge(project, LAWS, case("LAW-stock", classname="a.test.js"))
    assert (verdict.stands("L1"), verdict.stands("violation")) == ("met", status)


def test_the_name_of_a_go_row_is_a_value(project):
    project.write("go.mod", "module shop\n")
    project.write(
        "a_test.go",
        """
        package shop
        func TestLawStock(t *testing.T) {
            for _, row := range []struct{ kind string }{{"[L2]"}, {"violation"}} {
                t.Run(row.kind, func(t *testing.T) { check(t, row) })
            }
        }
        """,
    )
    names = ("TestLawStock", "TestLawStock/[L2]", "TestLawStock/violation")
    verdict = judge(project, LAWS, *(case(name, classname="shop") for name in names))
    assert [len(verdict.names(kind)) for kind in ("L1", "violation", "L2")] == [3, 0, 0]
