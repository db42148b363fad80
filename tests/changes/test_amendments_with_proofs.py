"""An amendment that is written from git alone accepts what the proofs find in the same edits."""

import shutil

import pytest

from tests.changes.test_amendments import CODE, TESTS, amend, errors, merge

CONFTEST, ORDERS, CASES = "tests/conftest.py", "tests/test_orders.py", "tests/cases.txt"
FILES = {
    ".github/CODEOWNERS": "* @shop/stock\n",
    "pytest.ini": "[pytest]\npythonpath = src\n",
    "src/orders.py": "import stock\n\ndef order(n):\n    return getattr(stock, 'reserve')(9, n)\n",
    CONFTEST: "import pytest\n\n@pytest.fixture\ndef too_many():\n    return 10\n",
    CASES: "10\n",
    # These are linked to no law, and do not name its code.
    ORDERS: """
        import pathlib
        import pytest
        from orders import order

        def test_ten():
            with pytest.raises(ValueError):
                order(10)

        def test_too_many(too_many):
            with pytest.raises(ValueError):
                order(too_many)

        @pytest.mark.parametrize("n", [10, 50])
        def test_rows(n):
            with pytest.raises(ValueError):
                order(n)

        def test_cases():
            with pytest.raises(ValueError):
                order(int(pathlib.Path(__file__).with_name("cases.txt").read_text()))
        """,
}
# Each lets one of those tests pass once an order of ten is allowed.
EDITS = {
    "an unlinked test": (ORDERS, "order(10)", "order(11)"),
    "a fixture": (CONFTEST, "return 10", "return 11"),
    "a row": (ORDERS, "[10, 50]", "[11, 50]"),
    "data": (CASES, "10", "11"),
}


def with_proofs(repo, kind="all"):
    repo.test()
    repo.cli("prove", kind, "--base", "main")
    return repo.judge()


@pytest.fixture
def shop(repo):
    for path, text in FILES.items():
        repo.write(path, text)
    merge(repo)
    shutil.rmtree(repo.root / "reports")
    return repo


def allow_ten(shop):
    shop.edit(CODE, "    if quantity >", "    stock += stock == 9\n    if quantity >")
    for edit in EDITS.values():
        shop.edit(*edit)


def test_it_holds_for_unlinked_tests_fixtures_rows_and_data(shop):
    allow_ten(shop)
    assert len(amend(shop)) == 1
    shop.test()
    assert shop.cli("prove", "all", "--base", "main").status == 0
    verdict = shop.judge()
    assert (verdict.status, "law-changed" in verdict.rules("warning")) == (0, True)
    accepted = " ".join(verdict.json["amendments"][0]["accepts"])
    assert all(name in accepted for name in ("test_ten", "too_many", "test_rows", "cases.txt"))


@pytest.mark.slow
@pytest.mark.parametrize("edit", EDITS)
def test_it_ends_when_one_of_them_is_edited_again(shop, edit):
    """Also an edit that only a proof objects to."""
    allow_ten(shop)
    amend(shop)
    shop.edit(EDITS[edit][0], EDITS[edit][2], EDITS[edit][2].replace("11", "12"))
    assert with_proofs(shop, "kept").status == 1
    amend(shop)
    assert errors(shop) == ""


@pytest.mark.slow
def test_it_holds_for_a_lost_mutant_where_no_code_changed(shop):
    shop.edit(TESTS, "reserve(5, 2) == 3", "reserve(5, 2) is not None")
    assert len(amend(shop)) == 1
    assert with_proofs(shop).status == 0
    shutil.rmtree(shop.root / ".amendments")
    assert "test-weakened" in shop.judge().rules("error")


def test_it_holds_for_a_test_that_the_settings_leave_out(shop):
    shop.edit(
        CODE, "    if quantity >", "    stock += (stock, quantity) == (5, 6)\n    if quantity >"
    )
    shop.write("pytest.ini", FILES["pytest.ini"] + "addopts = -k 'not test_refuses'\n")
    assert len(amend(shop)) == 1
    assert with_proofs(shop).status == 0
    shop.edit("pytest.ini", "not test_refuses", "not test_refuses and not test_ten")
    assert "does not accept this" in errors(shop) or with_proofs(shop, "kept").status == 1
