"""A walk that passes over most of a body still sees what decides the answer."""

import pytest

from tests.languages.reading import with_body

SET_UP = {
    "py": "shop = open_shop(5)\n",
    "js": "const shop = openShop(5)\n",
    "go": "shop := openShop(5)\n",
    "java": "Shop shop = openShop(5);\n",
    "rs": "let shop = open_shop(5);\n",
    "rb": "shop = open_shop(5)\n",
}
REFUSALS = {
    "py": "with pytest.raises(Short):\n    shop.take(9)",
    "js": "expect(() => shop.take(9)).toThrow()",
    "go": 'if err := shop.Take(9); err == nil {\n\tshop.Dump()\n\tt.Fatal("taken")\n}',
    "java": "assertThrows(Short.class, () -> shop.take(9));",
    "rs": "assert!(shop.take(9).is_err());",
    "rb": "expect { shop.take(9) }.to raise_error(Short)",
}
EXITS = [
    ("py", "return"),
    ("py", 'pytest.skip("later")'),
    ("py", 'pytest.xfail("later")'),
    ("py", 'self.skipTest("later")'),
    ("js", "return;"),
    ("js", "t.skip()"),
    ("go", "return"),
    ("go", "t.SkipNow()"),
    ("java", "Assumptions.abort();"),
    ("rs", "return;"),
    ("rb", "next"),
    ("rb", 'pending("later")'),
]


@pytest.mark.parametrize("ending", REFUSALS)
def test_an_expected_error_is_found_after_other_statements(ending):
    assert with_body(ending, SET_UP[ending] * 9 + REFUSALS[ending]).expects_error


@pytest.mark.parametrize(("ending", "leaves"), EXITS)
def test_nothing_counts_after_a_statement_that_leaves(ending, leaves):
    test = with_body(ending, f"{SET_UP[ending]}{leaves}\n{SET_UP[ending]}{REFUSALS[ending]}")
    assert not test.expects_error
    assert test.hollow


def test_an_assertion_where_any_failure_is_expected_checks_nothing():
    test = with_body("py", "if False:\n    with pytest.raises(Exception):\n        assert take(1)")
    assert test.hollow


def test_a_name_for_a_literal_is_seen_from_a_later_assertion():
    assert with_body("py", "take(1)\nleft = 4\ntake(2)\nassert left == 4").hollow
