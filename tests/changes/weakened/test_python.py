import pytest

from evidence_ladder.model.change import Move
from tests.changes.weakened.edits import (
    ALTERED,
    LOOSENED,
    LOSS,
    QUIET,
    cases,
    compared,
    edited,
    outcome,
    project,
)

LAST = "def test_takes_the_last():\n    assert reserve(5, 5) == 0\n"
ONE = "    assert reserve(5, 1) == 4\n"
BIG = "    assert reserve(700, 23) == 677\n"
TABLE = '@pytest.mark.parametrize("n", [0, 9, 12])\n'
SHOP = project(
    "tests/test_stock*.py",
    {
        "tests/test_stock.py": """
            import pytest
            from helpers import assert_balanced
            from stock import *

            LIMITS = [(3, 1), (8, 2)]
            FEE = 250

            def test_reserves():
                assert reserve(700, 23) == 677
                assert reserve(5, 1) == 4

            @pytest.mark.parametrize("n", [0, 9, 12])
            def test_refuses(n):
                with pytest.raises(ValueError, match="oversell"):
                    reserve(5, n)

            def test_takes_the_last():
                assert reserve(5, 5) == 0

            def test_limits():
                for stock, most in LIMITS:
                    assert limit(stock) == most

            def test_costs(ledger):
                result = cost(7)
                assert result == FEE
                assert rate(7) == pytest.approx(0.25, abs=0.001)
                assert delay(7) < 30
                assert is_open(7) and is_paid(7)
                assert_balanced(ledger)

            def test_starts():
                start()
        """,
        "tests/helpers.py": """
            def assert_balanced(ledger):
                assert ledger.debit == ledger.credit
        """,
        "tests/conftest.py": """
            import pytest

            @pytest.fixture
            def ledger():
                book = Ledger()
                yield book
                assert book.closed
        """,
    },
)
EDITS = {
    LOSS: {
        "deleted": (LAST, ""),
        "commented out": (ONE, "    # assert reserve(5, 1) == 4\n"),
        "made a string": (ONE, '    "assert reserve(5, 1) == 4"\n'),
        "printed": (ONE, "    print(reserve(5, 1) == 4)\n"),
        "the keyword dropped": (ONE, "    reserve(5, 1) == 4\n"),
        "skipped": (LAST, "@pytest.mark.skip(reason='if flaky')\n" + LAST),
        "expected to fail": (LAST, "@pytest.mark.xfail\n" + LAST),
        "skipped from within": (BIG, "    pytest.skip('later')\n" + BIG),
        "its module skipped": ("FEE = 250", "FEE = 250\npytestmark = pytest.mark.skip"),
        "no longer collected": ("def test_takes_the", "def takes_the"),
        "shadowed": ("def test_limits", "def test_takes_the_last():\n    pass\n\ndef test_limits"),
        "an early return": (ONE, "    return\n" + ONE),
        "under if False": (ONE, "    if False:\n    " + ONE),
        "caught": (ONE, f"    try:\n    {ONE}    except AssertionError:\n        pass\n"),
        "expected to fail, in a block": (
            BIG + ONE,
            f"    with pytest.raises(AssertionError):\n    {BIG}    {ONE}",
        ),
        "or True": ("== 4", "== 4 or True"),
        "made a tuple": ("assert reserve(5, 1) == 4", "assert (reserve(5, 1) == 4, 'why')"),
        "a row dropped": ("0, 9, 12", "0, 9"),
        "a row expected to fail": ("0, 9, 12", "0, 9, pytest.param(12, marks=pytest.mark.xfail)"),
        "a row of a named table dropped": (", (8, 2)]", "]"),
        "a table emptied": ("[(3, 1), (8, 2)]", "[]"),
        "a table sliced": ("in LIMITS:", "in LIMITS[:1]:"),
        "a conjunct dropped": (" and is_paid(7)", ""),
        "a helper not called": ("    assert_balanced(ledger)\n", ""),
        "a helper emptied": ("assert ledger.debit == ledger.credit", "pass"),
        "a fixture emptied": ("    assert book.closed\n", ""),
        "a smoke test emptied": ("    start()", "    pass"),
        "a smoke test deleted": ("def test_starts():\n    start()\n", ""),
        "for a trivial test": (LAST, "def test_truth():\n    assert True\n"),
        "for a vague test": (LAST, "def test_there():\n    assert reserve is not None\n"),
        "for a smoke test": (LAST, "def test_runs():\n    restock(1)\n"),
        "for a copy": (LAST, "def test_again():\n" + BIG + ONE),
        "for a repeated assertion": (ONE, BIG),
        "a row made a copy of another": ("(8, 2)", "(3, 1)"),
        "shadowed by another's name": ("def test_limits", "def test_takes_the_last"),
        "unlinked by the manifest": ("test_stock*.py", "test_stock.py::test_re*"),
    },
    LOOSENED: {
        "to a bound": ("== 677", "> 0"),
        "to not None": ("== 677", "is not None"),
        "to its type": ("reserve(700, 23) == 677", "isinstance(reserve(700, 23), int)"),
        "to its truth": (" == 677", ""),
        "to a choice": ("== 677", "in (677, 676)"),
        "to an alternative": ("== 677", "== 677 or lenient()"),
        "to about": ("== 677", "== pytest.approx(677, rel=0.1)"),
        "to itself": (ONE, "    left = reserve(5, 1)\n    assert reserve(5, 1) == left\n"),
        "to anything": ("== 677", "== mock.ANY"),
        "a wider tolerance": ("abs=0.001", "abs=0.1"),
        "a wider bound": ("< 30", "< 300"),
        "the bound admitted": ("< 30", "<= 30"),
        "a general exception": ('ValueError, match="oversell"', "Exception"),
        "no message": (', match="oversell"', ""),
        "more exceptions": ("(ValueError,", "((ValueError, KeyError),"),
        "under a condition": (ONE, "    if strict():\n    " + ONE),
        "after a conditional return": (ONE, "    if busy():\n        return\n" + ONE),
        "rounded": ("reserve(700, 23) ==", "round(reserve(700, 23)) =="),
        "a table filtered": ("[0, 9, 12]", "[n for n in [0, 9, 12] if n < 10]"),
        "under a condition, beside a vague check": (
            *(ONE, f"    if strict():\n    {ONE}    assert reserve is not None\n"),
        ),
        "renamed too": ("test_takes_the_last", "test_last", "5) == 0", "5) >= -1"),
    },
    ALTERED: {
        "an expected value": ("677", "499"),
        "an expected constant": ("FEE = 250", "FEE = 300"),
        "an input": ("reserve(700, 23)", "reserve(701, 24)"),
        "an input of a variable": ("cost(7)", "cost(8)"),
        "made to expect its own failure": (ONE, f"    with pytest.raises(Exception):\n    {ONE}"),
        "made to expect an error": (ONE, f"    with pytest.raises(Short):\n    {ONE}"),
        "another exception": ("ValueError", "KeyError"),
        "a row": ("(8, 2)", "(8, 3)"),
        "negated": ("assert is_open(7) and", "assert not is_open(7) and"),
        "replaced by another": (LAST, "def test_restocks():\n    assert restock(2, 'box') == 9\n"),
        "a table that is computed": ("[0, 9, 12]", "bad_quantities()"),
        "a comprehension": ("[(3, 1), (8, 2)]", "[(n, n // 3) for n in range(9)]"),
        "a property for a table": (TABLE, "@given(integers(6))\n"),
    },
    QUIET: {
        "reformatted": ('"oversell"', "\n'oversell',\n", "(700, 23) == 677", "((700), 23,)==677"),
        "renamed": ("test_refuses", "test_turns_down"),
        "split": (ONE, "\ndef test_reserves_one():\n" + ONE),
        "joined": ("\ndef test_takes_the_last():\n", "", "\n" + TABLE, "\n\n" + TABLE),
        "put in a class": (LAST, "class TestLast:\n    def test_it(self):\n        " + LAST[31:]),
        "a message added": ("== 677", "== 677, 'wrong'"),
        "sides swapped": ("reserve(700, 23) == 677", "677 == reserve(700, 23)"),
        "a variable extracted": (BIG, "    left = reserve(700, 23)\n    assert left == 677\n"),
        "a variable inlined": ("    result = cost(7)\n", "", "result ==", "cost(7) =="),
        "a variable renamed": ("result", "price", "most", "cap"),
        "a constant inlined": ("== FEE", "== 250"),
        "the code renamed": ("reserve(", "inventory.take("),
        "an argument added": ("reserve(5, 5)", "reserve(5, 5, strict=True)"),
        "a conjunction split": (" and is_paid", "\n    assert is_paid"),
        "assertions joined": (
            BIG + ONE,
            "    assert [reserve(700, 23), reserve(5, 1)] == [677, 4]\n",
        ),
        "into a helper": (
            *(BIG + ONE, "    leaves(700, 23, left=677)\n    leaves(5, 1, 4)\n"),
            *("FEE = 250", "FEE = 250\ndef leaves(a, b, left):\n    assert reserve(a, b) == left"),
        ),
        "into another file's helper": (
            *(ONE, "    leaves_four()\n"),
            *("def assert_bal", f"def leaves_four():\n{ONE}\ndef assert_bal"),
        ),
        "a helper inlined": (
            "    assert_balanced(ledger)",
            "    assert ledger.debit == ledger.credit",
        ),
        "into a table": (
            "def test_reserves():\n" + BIG + ONE,
            '@pytest.mark.parametrize("a,b,c", [(700, 23, 677), (5, 1, 4)])\n'
            "def test_reserves(a, b, c):\n    assert reserve(a, b) == c\n",
        ),
        "a table unrolled": (
            "    for stock, most in LIMITS:\n        assert limit(stock) == most\n",
            "    assert limit(3) == 1\n    assert limit(8) == 2\n",
        ),
        "a loop parametrized": (
            "def test_limits():\n    for stock, most in LIMITS:\n    ",
            '@pytest.mark.parametrize(("stock", "most"), LIMITS)\ndef test_limits(stock, most):\n',
        ),
        "a loop made all()": (
            "    for stock, most in LIMITS:\n        assert limit(stock) == most\n",
            "    assert all(limit(stock) == most for stock, most in LIMITS)\n",
        ),
        "a call made a fixture": (
            "def test_costs(ledger):\n    result = cost(7)\n",
            "@fixture\ndef result():\n    return cost(7)\n\ndef test_costs(ledger, result):\n",
        ),
        "into a function of its own": (
            BIG + ONE,
            "    def leaves(a, b, c):\n        assert reserve(a, b) == c\n"
            "    leaves(700, 23, 677)\n    leaves(5, 1, 4)\n",
        ),
        "rows reordered and named": ("0, 9, 12", "12, pytest.param(0, id='none'), 9"),
        "a row added": ("0, 9, 12", "0, 9, 12, 13"),
        "a tighter tolerance": ("abs=0.001", "abs=0.0001"),
        "a tighter bound": ("< 30", "< 20"),
        "a bound made exact": ("< 30", "== 12"),
        "a smoke test that asserts": ("    start()", "    assert start() == 1"),
        "skipped on another system": (LAST, "@pytest.mark.skipif(WINDOWS, reason='')\n" + LAST),
    },
}


@pytest.mark.parametrize(**cases(EDITS))
def test_an_edit_of_pytest_tests(texts, expected):
    assert outcome(SHOP, edited(SHOP, *texts)) == expected


def body(*lines, name="test_it", table="", names="n"):
    head = f'@pytest.mark.parametrize("{names}", {table})\n' if table else ""
    return f"{head}def {name}():\n" + "".join(f"    {line}\n" for line in lines)


def takes(n, left):
    return "stock = Stock(5)", f"stock.take({n})", f"assert stock.left == {left}"


def refuses(n):
    return "with pytest.raises(Short):", f"    take({n})"


RAISES = body("with pytest.raises(Short, match='sold'):", "    take(9)")
TAKES = "".join(body(*takes(n, 5 - n), name=f"test_{n}") for n in (1, 2, 5))
REFUSES = "".join(body(*refuses(n), name=f"test_{n}") for n in (0, 6, None))
FIELDS = body(
    "sale = take(1)", "assert len(sale) == 2", "assert sale[0] == 7", "assert sale[1] == 8"
)
INNER = "def leaves(n, left):", "    assert take(n) == left", "leaves(1, 4)"
CLEAN = "assert not leaks()"
NS = "NS = [3, 4, 5]\n" + body("assert ok(n)", table="NS", name="test_ok")
REWRITES = {
    LOSS: {
        "a part of a tuple dropped": (
            *(body("assert (sale.n, sale.paid) == (1, 2)"), body("assert sale.n == 1")),
        ),
        "a count of calls dropped": (
            body("bank.assert_called_once()", "bank.assert_called_with(3)"),
            body("bank.assert_called_with(3)"),
        ),
        "another mock's count dropped": (
            body("mail.assert_called_once()", "bank.assert_called_once_with(3)"),
            body("bank.assert_called_once_with(3)"),
        ),
        "a not-None that nothing implies": (
            body("assert sale.id is not None", "assert sale.n == 3"),
            body("assert sale.n == 3"),
        ),
        "a not-None of another call": (
            body("assert find(1) is not None", "assert find(1, deep) == 3"),
            body("assert find(1, deep) == 3"),
        ),
        "pairs to one column": (
            body("assert ok(n)", table=[(1, 2), (2, 1), (1, 1), (2, 2)]),
            body("assert ok(n)", table=[1, 2]),
        ),
        "a shared table sliced": (NS + body(CLEAN, table="NS"), NS + body(CLEAN, table="NS[:1]")),
        "a shared table left for a shorter one": (
            *(NS + body(CLEAN, table="NS"), NS + body(CLEAN, table=[3, 4])),
        ),
        "an assertion before the call that raises": (
            body("with pytest.raises(Short):", "    assert take(1) == 4", "    take(9)"),
            body("with pytest.raises(Short):", "    take(1)", "    take(9)"),
        ),
        "a case lost on the way to a table": (
            *(TAKES, body(*takes("n", "left"), table=[(1, 4), (2, 3)], names="n, left")),
        ),
        "a refusal lost on the way to a table": (REFUSES, body(*refuses("n"), table=[0, None])),
        "dropped, while another test with the same assertion is converted to plain asserts": (
            body("assert a(1)", "self.assertEqual(left(), 4)")
            + body("self.assertEqual(left(), 4)", name="test_more"),
            body("assert a(1)") + body("assert left() == 4", name="test_more"),
        ),
        "a call of an inner helper dropped": (body(*INNER, "leaves(2, 3)"), body(*INNER)),
    },
    LOOSENED: {
        "to its length": (body("assert take(1) == [7, 8]"), body("assert len(take(1)) == 2")),
        "to one element": (body("assert take(1) == [7, 8]"), body("assert take(1)[0] == 7")),
        "a whole list to anything but none": (
            *(body("assert sold() == [7, 8, 9]"), body("assert sold() != []")),
        ),
        "to a bound, on the way to another test": (
            body("assert take(1) == 4", CLEAN) + body("assert ok(2)", name="test_more"),
            body(CLEAN) + body("assert ok(2)", "assert take(1) > 2", name="test_more"),
        ),
        "all to any": (body("assert all(sold(1))"), body("assert any(sold(1))")),
    },
    ALTERED: {
        "a value that a new assertion has by chance": (
            *(body("assert take(4) == 1"), body("assert take(4) == 2", "assert sold() == 1")),
        ),
        "the end of a bare tuple": tuple(
            body(f"want = 7, {n}", "assert take(1) == want") for n in (8, 9)
        ),
        "parts to the whole": (FIELDS, body("assert take(1) == [7, 8]")),
        "a shorter range": (body(CLEAN, table="range(100)"), body(CLEAN, table="range(3)")),
        "a bound on the way to a table": (
            body("assert take(1) == 4", "assert take(2) == 3"),
            body("assert take(n) <= left", table=[(1, 4), (2, 3)], names="n, left"),
        ),
    },
    QUIET: {
        "tests with state to a table": (
            *(TAKES, body(*takes("n", "left"), table=[(1, 4), (2, 3), (5, 0)], names="n, left")),
        ),
        "a shared table written out": (
            *(NS + body(CLEAN, table="NS"), NS + body(CLEAN, table=[3, 4, 5])),
        ),
        "a shared table written out by both": (
            NS + body(CLEAN, table="NS"),
            body("assert ok(n)", table=[3, 4, 5], name="test_ok") + body(CLEAN, table=[3, 4, 5]),
        ),
        "a shared table split between two tests": (
            NS + body(CLEAN, table="NS"),
            NS + body(CLEAN, table=[3]) + body(CLEAN, table=[4, 5], name="test_more"),
        ),
        "a shared table handed to a new test": (
            NS + body("assert take(1) == 4", "assert free(n)", table="NS"),
            NS + body("assert take(1) == 4") + body("assert free(n)", table="NS", name="test_more"),
        ),
        "a row that is no longer used": (
            NS + body("assert take(1) == 4", "assert free(n)", table="NS"),
            NS + "    assert free(n)\n" + body("assert take(1) == 4"),
        ),
        "parts to a tuple": (
            body("assert sale.id is None", "assert sale.n == n", "assert sale.paid"),
            body("assert (sale.id, sale.n, sale.paid) == (None, n, True)"),
        ),
        "an expected tuple named": (
            body("assert (sale.id, sale.n) == (7, 8)"),
            body("want = 7, 8", "assert (sale.id, sale.n) == want"),
        ),
        "a tuple's parts named": (
            body("assert (sale.id, sale.n) == (None, n)"),
            body("got = (sale.id, sale.n)", "assert got == (None, n)"),
        ),
        "a mock's assertions merged": (
            body("bank.assert_called_once()", "bank.assert_called_with(3)"),
            body("bank.assert_called_once_with(3)"),
        ),
        "a count of calls merged": (
            body("assert bank.call_count == 1", "bank.assert_called_with(3)"),
            body("bank.assert_called_once_with(3)"),
        ),
        "a not-None that the next line implies": (
            body("sale = take(1)", "assert sale is not None", "assert sale.n == 3"),
            body("sale = take(1)", "assert sale.n == 3"),
        ),
        "pairs to a product": (
            body("assert ok(n, m)", table=[(n, m) for n in (1, 2, 3) for m in "xy"], names="n, m"),
            "@pytest.mark.parametrize('m', ['x', 'y'])\n"
            + body("assert ok(n, m)", table=[1, 2, 3]),
        ),
        "refusals to a table": (REFUSES, body(*refuses("n"), table=[0, 6, None])),
        "two tables merged": (
            body("assert ok(n)", table=[1, 2]) + body("assert ok(n)", table=[3], name="test_more"),
            body("assert ok(n)", table=[1, 2, 3]),
        ),
        "a message into match": (
            body("with pytest.raises(Short) as e:", "    take(9)", "assert 'sold' in str(e.value)"),
            RAISES,
        ),
        "a message out of match": (
            RAISES,
            body("with pytest.raises(Short) as e:", "    take(9)", "assert 'sold' in str(e.value)"),
        ),
        "try to raises": (
            body(
                *("try:", "    take(9)", "    assert False"),
                *("except Short as e:", "    assert 'sold' in str(e)"),
            ),
            RAISES,
        ),
        "a callable into a block": (body("self.assertRaises(Short, take, 9)"), body(*refuses(9))),
        "a loop that only sets up dropped": (
            "def fill():\n    for n in [7, 8]:\n        add(n)\n" + body("fill()", CLEAN),
            body("add_all(7, 8)", CLEAN),
        ),
        "a branch moved above an assertion that it repeats": (
            body(CLEAN, "if windows():", "    flush()", f"    {CLEAN}"),
            body("if windows():", "    flush()", f"    {CLEAN}", CLEAN),
        ),
        "both sides renamed": (body("assert debit == credit"), body("assert owed == paid")),
        "bounds chained": (
            *(body("assert take(1) > 0", "assert take(1) < 5"), body("assert 0 < take(1) < 5")),
        ),
        "a common assertion into a hook": (
            body("assert take(1)", CLEAN) + body("assert take(2)", CLEAN, name="test_more"),
            "@pytest.fixture(autouse=True)\n"
            + body("yield", CLEAN, name="clean")
            + body("assert take(1)")
            + body("assert take(2)", name="test_more"),
        ),
        "into a helper that loops": (
            body("assert sale()['n'] == 7", "assert sale()['paid'] == 8"),
            "def has(one, **want):\n    for key in want:\n        assert one[key] == want[key]\n"
            + body("has(sale(), n=7, paid=8)"),
        ),
    },
}


@pytest.mark.parametrize(**cases(REWRITES))
def test_a_rewritten_file(texts, expected):
    before, after = (project("tests", {"tests/test_stock.py": text}) for text in texts)
    assert outcome(before, after) == expected


def test_a_helper_may_be_kept_among_the_code_in_a_module_for_testing():
    after = edited(SHOP, BIG + ONE, "    counts_down()\n", "import pytest", "import shop.testing")
    after["shop/testing.py"] = f"def counts_down():\n{BIG}{ONE}"
    assert outcome(SHOP, after) == QUIET
    assert outcome(after, edited(after, ONE, "")) == LOSS


CASE = project(
    "tests/test_stock.py",
    {
        "tests/__init__.py": """
            class Bounded:
                def test_is_bounded(self):
                    self.assertEqual(self.make().size, 3)
        """,
        "tests/test_stock.py": """
            import unittest
            from . import Bounded

            class StockTest(unittest.TestCase, Bounded):
                def tearDown(self):
                    self.assertFalse(leaks())

                def assertLeft(self, n):
                    self.assertEqual(left(), n)

                def test_takes(self):
                    self.assertEqual(reserve(5, 1), 4)
                    self.assertAlmostEqual(rate(), 0.25, places=5)
                    self.assertLeft(9)
                    bank.charge.assert_called_once_with(12)
        """,
    },
)
CASE_EDITS = {
    LOSS: {
        "an inherited test emptied": ("self.assertEqual(self.make().size, 3)", "pass"),
        "a mixin dropped": (", Bounded):", "):"),
        "tearDown emptied": ("self.assertFalse(leaks())", "pass"),
        "its own assertion emptied": ("self.assertEqual(left(), n)", "pass"),
        "its class skipped": ("class StockTest", "@unittest.skip('x')\nclass StockTest"),
    },
    LOOSENED: {
        "fewer places": ("places=5", "places=1"),
        "a mock asked less": ("assert_called_once_with(12)", "assert_called()"),
        "to its truth": ("assertEqual(reserve(5, 1), 4)", "assertTrue(reserve(5, 1))"),
    },
    ALTERED: {"a helper's argument": ("assertLeft(9)", "assertLeft(8)")},
    QUIET: {
        "to plain asserts": (
            *("self.assertEqual(reserve(5, 1), 4)", "assert reserve(5, 1) == 4"),
            *("self.assertFalse(leaks())", "assert not leaks()"),
        ),
        "more places": ("places=5", "places=7"),
    },
}


@pytest.mark.parametrize(**cases(CASE_EDITS))
def test_an_edit_of_unittest_tests(texts, expected):
    assert outcome(CASE, edited(CASE, *texts)) == expected


def test_a_test_may_move_to_another_file_of_its_law_but_not_out_of_it():
    rest = edited(SHOP, LAST, "")
    assert outcome(SHOP, rest | {"tests/test_stock_edges.py": LAST}) == QUIET
    assert outcome(SHOP, rest | {"tests/test_other.py": LAST}) == LOSS
    changes = compared(SHOP, rest | {"tests/test_stock_edges.py": LAST})
    name = ("test_takes_the_last",)
    assert changes.moved == {("tests/test_stock.py", name): ("tests/test_stock_edges.py", name)}


def test_taking_the_law_from_a_docstring_unlinks_the_test():
    files = project("none", {"tests/test_a.py": 'def test_a():\n    "LAW-stock"\n    assert f(1)'})
    assert outcome(files, edited(files, '"LAW-stock"\n', '"Stock"\n')) == LOSS


def test_one_of_two_equal_tests_or_rows_may_go():
    twice = edited(SHOP, LAST, LAST + LAST.replace("last", "end"), "9, 12", "9, 9, 12")
    assert outcome(twice, SHOP) == QUIET


@pytest.mark.parametrize("row", ["9.0", "'9'", "(9,)"])
def test_a_row_that_differs_only_in_type_is_no_duplicate(row):
    assert outcome(edited(SHOP, "9, 12", f"9, {row}, 12"), SHOP) == LOSS


def test_an_exception_that_the_code_renames_is_the_same():
    move = Move("stock.py", "ValueError", "stock.py", "Oversold")
    assert outcome(SHOP, edited(SHOP, "ValueError", "Oversold"), moves=(move,)) == QUIET


def test_the_edited_tests_are_listed_for_the_proofs():
    changes = compared(SHOP, edited(SHOP, "9, 12", "9, 12, 13", "book.closed", "book.shut"))
    assert [test.steps for test in changes.edited["LAW-stock"]] == [
        ("test_refuses",),
        ("test_costs",),
    ]
    assert changes.weakened == []


def test_a_file_that_does_not_parse_is_named_and_not_taken_for_deleted():
    changes = compared(SHOP, edited(SHOP, "def test_starts():", "def test_starts(:"))
    (unchecked,) = changes.not_checked
    assert (changes.edits, unchecked.rule) == ({}, "test-weakened")
    assert "tests/test_stock.py" in unchecked.reason
