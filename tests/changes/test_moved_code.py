"""Code that moves into a helper stays its law's, and with proofs the move blocks nobody."""

import pytest

from tests.changes.conftest import LAWS, STOCK

CODE, TESTS = "src/stock.py", "tests/test_stock.py"
GUARD = "    if quantity > stock:\n        raise ValueError(quantity)\n"
VET = f"def vet(stock, quantity):\n{GUARD}\n"
CALLS_VET = STOCK.replace(GUARD, "    vet(stock, quantity)\n")
NESTED = (
    "def lacks(stock, quantity):\n    return quantity > stock\n\n"
    + VET.replace("quantity > stock", "lacks(stock, quantity)")
    + CALLS_VET
)
MOVES = {
    "a helper": {CODE: VET + CALLS_VET},
    "a helper's helper": {CODE: NESTED},
    "another file": {CODE: f"from checks import vet\n{CALLS_VET}", "src/checks.py": VET},
}


@pytest.fixture
def shop(repo):
    repo.write("laws.yaml", LAWS.replace("stock.py", "stock.py::reserve"))
    repo.write("pytest.ini", "[pytest]\npythonpath = src\n")
    merge(repo)
    return repo


def merge(repo):
    repo.commit()
    repo.git("branch", "-f", "main")


def with_proofs(repo, files):
    for path, text in files.items():
        repo.write(path, text)
    repo.test()
    repo.cli("prove", "kept", "--base", "main")
    return repo.judge()


@pytest.mark.slow
@pytest.mark.parametrize("move", MOVES)
def test_it_is_a_warning_and_a_later_edit_of_the_helper_touches_the_law(shop, move):
    verdict = with_proofs(shop, MOVES[move])
    assert (verdict.status, verdict.rules("warning")) == (0, {"gate-weakened"})
    merge(shop)
    shop.edit(list(MOVES[move])[-1], "quantity > stock", "quantity > stock + 1")
    shop.edit(TESTS, "reserve(5, 6)", "reserve(5, 7)")
    assert "test-weakened" in shop.judge().rules("error")


def test_code_whose_later_edits_would_not_touch_the_law_has_left_it(shop):
    files = {
        "src/engine.py": STOCK.replace("reserve", "take"),
        "src/steps.py": "from engine import take\n\nSTEPS = [take]\n",
        CODE: "from steps import STEPS\n\ndef reserve(*given):\n    return STEPS[0](*given)\n",
    }
    assert "gate-weakened" in with_proofs(shop, files).rules("error")


def test_new_lines_in_the_helper_need_the_laws_coverage(shop):
    untested = (
        "    if quantity < 0:\n" + "        print(stock)\n" * 2 + "        raise KeyError\n\n"
    )
    verdict = with_proofs(shop, {CODE: VET.rstrip() + "\n" + untested + CALLS_VET})
    assert {"uncovered-change", "gate-weakened"} <= verdict.rules("error")


def test_a_helper_with_several_callers_is_not_part_of_any(shop):
    shop.write(CODE, NESTED + "\ndef label(stock):\n    return lacks(stock, 1)\n")
    merge(shop)
    assert shop.cli("explain", f"{CODE}:2", "--format", "json").json["laws"] == []


def test_a_law_whose_file_is_renamed_is_touched(shop):
    shop.git("mv", CODE, "src/store.py")
    assert shop.judge().json["laws"][0]["touched"]
