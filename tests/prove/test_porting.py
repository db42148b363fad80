"""What a test of the base takes over from the change, when it cannot call the code."""

import pytest

from evidence_ladder.prove.inline_tests import with_base_tests
from evidence_ladder.prove.porting import ported, with_additions, without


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
    assert ported("test_a.py", in_a_test(old), in_a_test(new), [2], set()) == in_a_test(expected)


def test_an_argument_on_a_line_of_its_own_goes_with_its_parameter():
    old, new = in_a_test("fee(\n    10,\n    day=3,\n)"), in_a_test("fee(\n    10,\n)")
    assert ported("test_a.py", old, new, [2], {"day"}) == new
    assert ported("test_a.py", old, new, [2], set()) == old


def test_a_test_keeps_its_title():
    test = (
        "for (const n of all) {{\n  test({}, () => {{\n    expect(fee({})).toBe(1);\n  }});\n}}\n"
    )
    old, new = test.format("String(n)", "n"), test.format("`fee of ${n}`", "day, n")
    adapted = ported("a.test.js", old.encode(), new.encode(), [], {"fee"})
    assert adapted.decode() == test.format("String(n)", "day, n")


def test_only_the_tests_that_do_not_fit_are_touched():
    old = b"from a import fee\ndef test_a():\n    fee(1)\ndef test_b():\n    tax(1)\n"
    new = b"from b import fee\ndef test_a():\n    fee(x, 1)\ndef test_b():\n    vat(1)\n"
    assert ported("test_a.py", old, new, [], {"fee"}) == new.replace(b"vat", b"tax")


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
    assert with_additions("tests/settings.py", old, new) == expected


def test_a_test_that_does_not_compile_is_taken_out_and_the_lines_keep_their_numbers():
    source = b"package a\nfunc TestA(t *testing.T) {\n\tgone()\n}\nfunc TestB(t *testing.T) {}\n"
    assert without("a_test.go", source, [3]) == b"package a\n\n\n\nfunc TestB(t *testing.T) {}\n"


def test_a_rust_file_gets_the_test_module_of_the_base():
    tests = b"#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { assert!(fee() == 1); }\n}\n"
    old, new = b"fn fee() -> u8 { 1 }\n", b"fn fee() -> u8 { 2 }\n"
    assert with_base_tests("src/a.rs", old + tests, new) == new + tests
    assert with_base_tests("src/a.rs", old + tests, new + tests) == new + tests
