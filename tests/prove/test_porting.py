"""What a test of the base takes over from the change, when it cannot call the code."""

import pytest

from evidence_ladder.prove.inline_tests import with_base_tests
from evidence_ladder.prove.porting import Scope, flipped, ported, with_other_new_values, without


def in_a_test(body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f"def test_fee():\n{lines}".encode()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("assert fee(10) == 1", "assert fee(day, 10) == 1", "assert fee(day, 10) == 1"),
        ("assert fee(10) == 1", "assert fee(0, 12) == 1", "assert fee(0, 10) == 1"),
        ("assert fee(10) == 1", "assert fee(day, 10) >= 2", "assert fee(day, 10) == 1"),
        ("assert fee(10, True) == 1", "assert fee(10) == 1", "assert fee(10) == 1"),
        ("assert fee(10)", "assert not fee(day, 10)", "assert fee(10)"),
        ("assert fee(10)", "d = today()\nassert not fee(d, 10)", "assert fee(10)"),
        ("assert fee(10)", "d = today()\nassert fee(d, 10)", "d = today()\nassert fee(d, 10)"),
        ("assert fee(10)", "pytest.skip()\nassert fee(10)", "assert fee(10)"),
        ("assert fee(1)\nassert fee(2)", "assert fee(1)", "assert fee(1)\nassert fee(2)"),
        ("raises(KeyError, fee)", "raises(OSError, fee, day)", "raises(KeyError, fee, day)"),
        (
            "assert fee('''a''') == 1",
            'assert fee(day, """a""") == 2',
            'assert fee(day, """a""") == 1',
        ),
        ("patch('a.rate', 'x')", "patch('b.rate', 'y')", "patch('b.rate', 'x')"),
    ],
)
def test_a_call_is_taken_over_and_a_value_is_not(old, new, expected):
    assert ported("test_a.py", in_a_test(old), in_a_test(new), Scope([2])) == in_a_test(expected)


def test_an_argument_on_a_line_of_its_own_goes_with_its_parameter():
    old, new = in_a_test("fee(\n    10,\n    day=3,\n)"), in_a_test("fee(\n    10,\n)")
    assert ported("test_a.py", old, new, Scope([2], {"day"})) == new
    assert ported("test_a.py", old, new, Scope([2])) == old


def test_a_test_keeps_its_title():
    test = (
        "for (const n of all) {{\n  test({}, () => {{\n    expect(fee({})).toBe(1);\n  }});\n}}\n"
    )
    old, new = test.format("String(n)", "n"), test.format("`fee of ${n}`", "day, n")
    adapted = ported("a.test.js", old.encode(), new.encode(), Scope([], {"fee"}))
    assert adapted.decode() == test.format("String(n)", "day, n")


def test_only_the_tests_that_do_not_fit_are_touched():
    old = b"from a import fee\ndef test_a():\n    fee(1)\ndef test_b():\n    tax(1)\n"
    new = b"from b import fee\ndef test_a():\n    fee(x, 1)\ndef test_b():\n    vat(1)\n"
    assert ported("test_a.py", old, new, Scope([], {"fee"})) == new.replace(b"vat", b"tax")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (b"APPS = ['a']\n", b"APPS = ['a', 'b']\n", b"APPS = ['a', 'b']\n"),
        (b"LIMIT = 1\nDEBUG = 0\n", b"LIMIT = 2\n", b"LIMIT = 1\nDEBUG = 0\n"),
        (b"import a\n", b"import a\na.fee = abs\n", b"import a\n"),
        (None, b"FIELDS = ['day']\n", b"FIELDS = ['day']\n"),
        (None, b"def pytest_runtest_call(): ...\n", None),
    ],
)
def test_a_helper_gains_settings_and_no_hooks(old, new, expected):
    assert ported("tests/settings.py", old, new, Scope(new_words={"b"})) == expected


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("db = Fake(get=lambda k: k.lower(), lock=f())", "db = Fake(get=lambda k: k, lock=f())"),
        ("db = lock(Fake(get=lambda k: k))", "db = lock(Fake(get=lambda k: k))"),
        ("db = Fake(get=lambda k: k.lower())", "db = Fake(get=lambda k: k)"),
    ],
)
def test_a_fake_gains_a_method_and_keeps_its_behaviour(new, expected):
    old = in_a_test("db = Fake(get=lambda k: k)")
    adapted = ported("test_a.py", old, in_a_test(new), Scope(new_words={"lock"}))
    assert adapted == in_a_test(expected)


def test_a_new_test_is_not_taken_over():
    old = in_a_test("assert fee(1)")
    assert ported("test_a.py", old, old + in_a_test("lock()"), Scope()) == old


def test_a_test_that_was_taken_out_does_not_come_back_as_the_change_wrote_it():
    old = without("test_a.py", b"import shop\n" + in_a_test("assert fee(1) == 1"), {3})
    new = b"import shop\n" + in_a_test("assert fee(day, 1) == 2")
    assert b"fee" not in ported("test_a.py", old, new, Scope())


def test_only_a_new_flag_is_flipped():
    old, new = in_a_test("fee(True)"), in_a_test("fee(True, check=True)")
    assert with_other_new_values("test_a.py", old, new, flipped) == in_a_test(
        "fee(True, check=False)"
    )


def test_a_test_that_does_not_compile_is_taken_out_and_the_lines_keep_their_numbers():
    source = b"package a\nfunc TestA(t *testing.T) {\n\tgone()\n}\nfunc TestB(t *testing.T) {}\n"
    assert without("a_test.go", source, [3]) == b"package a\n\n\n\nfunc TestB(t *testing.T) {}\n"


def test_a_rust_file_gets_the_test_module_of_the_base():
    tests = b"#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { assert!(fee() == 1); }\n}\n"
    old, new = b"fn fee() -> u8 { 1 }\n", b"fn fee() -> u8 { 2 }\n"
    assert with_base_tests("src/a.rs", old + tests, new) == new + tests
    assert with_base_tests("src/a.rs", old + tests, new + tests) == new + tests
