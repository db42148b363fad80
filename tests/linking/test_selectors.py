import json

import pytest

from tests.support.gate import case, judge

CASES = [
    case("test_a", classname="tests.test_stock"),
    case("test_a", classname="tests.test_stock.TestReserve"),
    case("test_rejects_x[1]", classname="tests.test_stock.TestReserve"),
    case("test_rejects_x[2]", classname="tests.test_stock.TestReserve"),
    case("test_twin", classname="tests.test_stock.TestReserve"),
    case("test_twin", classname="tests.test_stock.TestReserveAll"),
    case("test_api", classname="tests.api.test_http"),
    case("cart > adds", classname="web/cart.test.ts"),
    case("cart > adds twice", classname="web/cart.test.ts"),
    case("stock::tests::keeps", classname="shop"),
    case("testKeeps with data set #0", classname="App\\Tests\\StockTest"),
]
RESERVE = ["test_a", "test_rejects_x[1]", "test_rejects_x[2]", "test_twin"]


def laws(tests):
    return f"laws: {{LAW-stock: {{severity: S2, tests: {json.dumps(tests)}}}}}"


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("tests/api", ["test_api"]),
        ("tests/*/test_*.py", ["test_api"]),
        ("tests/test_stock.py::TestReserve", RESERVE),
        ("tests/test_stock.py::test_a", ["test_a"]),
        ("tests/test_stock.py::TestReserve::test_rejects_x", RESERVE[1:3]),
        ("tests/test_stock.py::TestReserve::test_rejects_x[2]", RESERVE[2:3]),
        ("tests/test_stock.py::*::test_rejects_*", RESERVE[1:3]),
        ("tests/test_stock.py::test_rejects_x", RESERVE[1:3]),
        ("*::test_api", ["test_api"]),
        ("tests.test_stock.TestReserve::test_rejects_x", RESERVE[1:3]),
        ("tests.test_stock.TestReserve", RESERVE),
        ("tests.api", ["test_api"]),
        ("web/cart.test.ts::cart::adds", ["cart > adds"]),
        ("web/cart.test.ts::cart > adds", ["cart > adds"]),
        ("web/cart.test.ts::cart", ["cart > adds", "cart > adds twice"]),
        ("shop::stock::tests::keeps", ["stock::tests::keeps"]),
        ("App\\Tests\\StockTest::testKeeps", ["testKeeps with data set #0"]),
        ("tests/test_stock.py::test_twin", []),
        ("tests/test_stock.py::TestRes", []),
        ("tests/test_st", []),
    ],
)
def test_a_selector_picks_just_what_it_names(project, selector, names, on_disk):
    for path in ("tests/test_stock.py", "tests/api/test_http.py", "web/cart.test.ts") * on_disk:
        project.write(path)
    verdict = judge(project, laws([selector]), *CASES)
    assert verdict.names() == names
    assert len(verdict.findings("stale-selector")) == (not names)


def test_a_selectors_key_states_the_level_or_the_violation(project):
    verdict = judge(
        project, laws({"L2": ["tests/api"], "violation": ["*::test_rejects_*"]}), *CASES
    )
    assert verdict.names("L2") == ["test_api"]
    assert verdict.names("violation") == verdict.names("L1") == RESERVE[1:3]


def test_a_selected_test_that_never_ran_is_not_run_and_its_selector_is_not_stale(project):
    project.write("tests/test_other.py", "def test_it():\n    assert f()")
    verdict = judge(project, laws(["tests/test_other.py::test_it"]), *CASES)
    assert (verdict.stands("L1"), verdict.findings("stale-selector")) == ("not-run", [])


def test_an_included_manifest_selects_within_its_own_folder(project):
    for service in "ab":
        project.write(f"{service}/tests/test_x.py", "def test_it():\n    assert f()")
    project.write("a/laws.yaml", laws(["tests/test_x.py"]))
    cases = [case("test_it", classname=f"{service}.tests.test_x") for service in "ab"]
    verdict = judge(project, "include: [a/laws.yaml]", *cases)
    assert list(verdict.law()["tests"]) == ["a.tests.test_x::test_it"]
