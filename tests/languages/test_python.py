import warnings

import pytest

from evidence_ladder.model.source import Marker
from evidence_ladder.testcode import read_tests
from tests.languages.reading import by_name, read, saved, those, with_body

FILE = "test_a.py"


def test_each_note_goes_to_the_header_the_class_or_the_test_that_it_is_on():
    source = read(
        FILE,
        '''
        """@law LAW-file"""
        # in the header
        import pytest

        # above the class
        class TestStock:
            """On the class."""

            # above the test
            @pytest.mark.slow
            def test_a(self):  # beside it
                """First line.

                LAW-a: third line
                """
                check("# no comment")
                # at its end

            # apart

            def test_b(self): check()
        ''',
    )
    first, second = source.tests
    assert source.header == ("@law LAW-file", "in the header")
    assert first.scopes[0].notes == ("On the class.", "above the class")
    assert first.notes == (
        *("First line.", "LAW-a: third line"),
        *("above the test", "beside it", "at its end"),
    )
    assert (first.line, first.span) == (11, range(9, 18))
    assert second.notes == ()


def test_markers_with_literal_arguments_are_read_from_test_class_and_module():
    source = read(
        FILE,
        """
        pytestmark = [pytest.mark.slow, pytest.mark.law("LAW-module")]
        pytestmark += [mark.law("LAW-more")]

        @pytest.mark.law("LAW-class", level="L2")
        class TestStock:
            @pytest.mark.law("LAW-a", "LAW-b", violation=True)
            @pytest.mark.law(COMPUTED)
            @other.law("LAW-no-mark")
            def test_a(self): ...
        """,
    )
    assert source.markers == (Marker(("LAW-module",)), Marker(("LAW-more",)))
    assert source.tests[0].scopes[0].markers == (Marker(("LAW-class",), "L2"),)
    assert source.tests[0].markers == (Marker(("LAW-a", "LAW-b"), None, True),)


@pytest.mark.parametrize(
    "body",
    [
        *("pass", "...", '"""LAW-a"""', "assert True", "assert 1 + 1 == 2", "assert 1, reason"),
        *("self.assertEqual(1, 1)", "stock = 5", "return"),
    ],
)
def test_a_test_that_checks_nothing_is_hollow(body):
    """An empty test is told from a real one."""
    assert with_body("py", body).hollow


@pytest.mark.parametrize(
    "body",
    [
        *("reserve()", "assert stock", "assert 1 == shop.stock", "assert shop.stock > 0"),
        *("self.assertStock(3)", "self.assertTrue(ok)", "mock.assert_called_with(1)"),
        "if stock < 0:\n    raise AssertionError",
    ],
)
def test_a_test_that_calls_or_checks_something_is_not_hollow(body):
    assert not with_body("py", body).hollow


def test_the_empty_body_of_a_scenario_is_not_hollow():
    assert not those("hollow", FILE, '@scenario("a.feature", "Oversell")\ndef test_a(): pass')


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("with pytest.raises(E):\n    f()", True),
        ("with raises(E):\n    f()", True),
        ("self.assertRaisesRegex(E, 'a', f)", True),
        ("try:\n    f()\n    assert False\nexcept E:\n    pass", True),
        ("try:\n    f()\n    raise AssertionError\nexcept E:\n    pass", True),
        ("try:\n    f()\nexcept E:\n    pass\nelse:\n    self.fail()", True),
        ("try:\n    f()\nexcept E:\n    pytest.fail('raised')", False),
        ("with does_not_raise():\n    f()", False),
        ("f('pytest.raises(E)')  # pytest.raises(E)", False),
    ],
)
def test_expecting_an_error_is_seen(body, expected):
    assert with_body("py", body).expects_error is expected


def test_a_shadowed_test_is_judged_by_the_definition_that_runs():
    """A second function of the same name hides the first."""
    tests = by_name(
        FILE,
        """
        def test_a(): check()
        def test_a(): pass

        class TestHidden:
            def test_b(self): check()
        class TestHidden: ...

        def test_deleted(): check()
        del test_deleted
        def test_replaced(): check()
        test_replaced = None
        def test_wrapped(): check()
        test_wrapped = slow(test_wrapped)

        if WINDOWS:
            def test_either(): pass
        else:
            def test_either(): check()
        """,
    )
    assert {name: test.hollow for name, test in tests.items()} == {
        "test_a": True,
        "test_wrapped": False,
        "test_either": True,
    }


def test_only_what_pytest_would_collect_is_collected():
    text = """
        @pytest.fixture
        def test_client(): ...
        async def test_function():
            def test_inner(): ...
        class Mixin:
            def test_a(self): ...
        class Stock(unittest.TestCase):
            def test_a(self): ...
        class TestBuilt:
            def __init__(self): ...
            def test_a(self): ...
        class TestOff:
            __test__ = False
            def test_a(self): ...
        class TestAbstract(ABC):
            @abstractmethod
            def store(self): ...
            def test_a(self): ...
        class TestConcrete(TestAbstract):
            def store(self): ...
            def test_b(self): ...
        """
    assert those("collected", FILE, text) == [
        "test_function",
        "Stock/test_a",
        "TestConcrete/test_b",
    ]
    assert read(FILE, text).classes[-1][-1].bases == ("TestAbstract",)


def test_a_skip_without_a_condition_disables():
    """A report from before the mark shows a pass."""
    text = """
        @pytest.mark.skip(reason="later")
        def test_a(): ...
        @pytest.mark.skipif(WINDOWS, reason="later")
        def test_b(): ...
        @testing.skip("oracle")
        def test_c(): ...
        @pytest.mark.skip
        class TestD:
            def test_d(self): ...
        @unittest.skip("its heirs set __unittest_skip__ back")
        class Base(TestCase):
            def test_e(self): ...
            @unittest.skip("later")
            def test_f(self): ...
        if FAST:
            def test_g(): ...
        else:
            @pytest.mark.skip
            def test_g(): ...
        """
    assert those("disabled", FILE, text) == ["test_a", "TestD/test_d", "Base/test_f"]


def test_an_xfail_without_a_condition_disables():
    text = """
        @pytest.mark.xfail(reason="known")
        def test_a(): ...
        @pytest.mark.xfail(WINDOWS, reason="known")
        def test_b(): ...
        @pytest.mark.xfail
        class TestC:
            def test_c(self): ...
        """
    assert those("disabled", FILE, text) == ["test_a", "TestC/test_c"]


@pytest.mark.parametrize(
    "statement",
    [
        "type Pair[T] = tuple[T, T]",
        "class Box[T: (int, str) = int,\n  *Ts](Base[T]): ...",
        'label = f"{row["#"]} {row["a"]:{width}} {{"',
        'label = f"{\n  stock  # of "all"\n}"',
        "label = f'{'\\n'.join(rows)}'",
        'query = t"select {name}"',
        "try: f()\nexcept KeyError, a.Error: pass",
        "lazy import json",
        "a, b = *(one for one in c), 1",
        "def f():\n    return (a +\nb)",
    ],
)
def test_syntax_newer_than_the_interpreter_is_read(statement):
    """On Python 3.11 as on any later one."""
    (test,) = read(FILE, f"{statement}\n# LAW-a\ndef test_a[T](): assert f'{{stock}}'\n").tests
    assert (test.notes, test.line, test.hollow) == (("LAW-a",), statement.count("\n") + 3, False)


def test_a_variable_named_type_is_no_alias_beside_newer_syntax():
    assert read(FILE, "ok = type in [1, 2]\ndef test_a[T](): f()\n").unread is None


def test_the_parser_s_warnings_neither_leak_nor_become_errors():
    with warnings.catch_warnings(record=True, action="error") as caught:
        source = read_tests(FILE, saved('def test_a(): assert "\\d" if 1else 2'))
    assert (caught, source.unread) == ([], None)


def test_a_declared_encoding_is_honoured():
    data = '# -*- coding: shift_jis -*-\n\ndef test_a():\n    """在庫表"""\n'.encode("shift_jis")
    assert read_tests(FILE, data).tests[0].notes == ("在庫表",)


@pytest.mark.parametrize("coding", ["utf-16", "nonesuch", "hex"])
def test_a_declared_encoding_that_cannot_be_right_is_passed_over(coding):
    assert list(by_name(FILE, f"# coding: {coding}\ndef test_a(): ...")) == ["test_a"]


def test_each_row_of_a_table_says_whether_it_expects_an_error_or_a_failure():
    text = """
        @pytest.mark.parametrize("n, error", [(1, None), pytest.param(9, ValueError, id="many")])
        def test_a(n, error):
            if error:
                with pytest.raises(error): take(n)
            else:
                assert take(n)
        @pytest.mark.parametrize("n, outcome", [(1, nullcontext()), (9, raises(E))], ids=["a", "b"])
        def test_b(n, outcome):
            with outcome: take(n)
        @pytest.mark.parametrize("n", [1, pytest.param(-9, marks=pytest.mark.xfail)])
        def test_c(n): assert take(n)
        """
    rows = [(one.expects_error, one.error_rows, one.failing_rows) for one in read(FILE, text).tests]
    assert rows == [(True, ("many",), ()), (True, ("b",), ()), (False, None, ("-9",))]


@pytest.mark.parametrize(
    ("subtest", "more", "lines"),
    [
        ("if n: pytest.skip()\n    if CI: pytest.skip()", "", (4,)),
        ("pytest.importorskip(n)", "", (4,)),
        ("pytest.skip()", "", ()),
        ("pytest.skip()", "with self.subTest(): assert take(5)", (4,)),
        ("if n: self.skipTest()", "", (4, 0, 1)),
        ("if n: pytest.xfail()", "", (4, 0, 1)),
        ("if n: self.skipTest()", "if CI: self.skipTest()", (4,)),
    ],
)
def test_a_skip_that_spares_some_subtests_is_told_from_one_that_spares_none(subtest, more, lines):
    body = f"for n in ns:\n  with self.subTest(n):\n    {subtest}\n{more}"
    assert with_body("py", body).row_skips == lines


@pytest.mark.parametrize("before", ["@skipIf(CI)", "def setUp(self): self.skipTest('no database')"])
def test_a_skip_with_no_place_of_its_own_may_be_of_the_whole_test(before):
    text = f"""
        class A(TestCase):
            {before}
            def test_a(self):
                for n in ns:
                    with self.subTest(n):
                        if n: self.skipTest()
        """
    assert read(FILE, text).tests[0].row_skips == (6,)
