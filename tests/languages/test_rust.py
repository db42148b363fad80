import pytest

from evidence_ladder.languages import outline
from evidence_ladder.languages.table import RUST
from evidence_ladder.model.laws import Level
from evidence_ladder.testcode import read_tests
from tests.languages.reading import by_name, read, saved, symbols, those, with_body

FILE = "src/stock.rs"
STOCK = """
    //! @law LAW-file
    pub const LIMIT: u32 = 9;
    #[derive(Debug)]
    pub struct Stock<T>(T);
    impl<T> Stock<T> {
        pub fn take(&self) -> u32 {
            1
        }
        #[cfg(test)]
        fn sample() {}
    }
    impl<T> Drop for crate::Stock<T> { fn drop(&mut self) {} }

    /// LAW-module
    #[cfg(all(test, unix))]
    mod tests {
        fn take() {}

        /// LAW-a: holds
        #[tokio::test(flavor = "multi_thread")]
        #[ignore]
        async fn takes() {
            assert_eq!(take(), 1); // inside
        }
    }
    """


def test_tests_are_read_with_their_modules_and_comments():
    source = read(FILE, STOCK)
    (test,) = source.tests
    assert source.header == ("@law LAW-file",)
    assert (test.steps, test.scopes[0].notes) == (("tests", "takes"), ("LAW-module",))
    assert (test.notes, test.line, test.span) == (("LAW-a: holds", "inside"), 22, range(19, 25))
    assert not test.disabled, "`--run-ignored` runs it"


def test_a_type_takes_in_its_methods_and_tests_are_no_symbols():
    assert symbols(FILE, STOCK) == {
        "LIMIT": [(2, 2)],
        "Stock": [(3, 4), (5, 11), (12, 12)],
        "Stock.take": [(6, 8)],
        "Stock.drop": [(12, 12)],
    }


def test_what_only_a_test_build_has_is_told_from_the_code():
    """It is neither covered code nor a signal."""
    lines = {line for span in outline(FILE, saved(STOCK)).test_lines for line in span}
    assert lines == {9, 10, *range(15, 26)}
    assert outline(FILE, b"#![cfg(test)]\nfn a() {}\n").test_lines == (range(1, 3),)
    assert not outline(FILE, b'#[cfg(any(test, feature = "a"))]\nfn a() {}').test_lines
    assert not outline(FILE, b"#[cfg(not(test))]\nfn a() {}").test_lines


def test_tests_of_tables_and_of_proptest_are_found():
    text = """
        #[rstest]
        #[case(1)]
        fn a(#[case] n: u32) { assert!(take(n)); }
        #[test_case(1 => 2)]
        fn b(n: u32) -> u32 { take(n) }
        proptest! {
            // LAW-c
            #[test]
            fn c(n in 0..9u32) { prop_assert!(take(n)); }
        }
        """
    tests = by_name(FILE, text)
    assert {name: test.parameterized for name, test in tests.items()} == {
        "a": True,
        "b": True,
        "c": False,
    }
    assert (tests["c"].notes, those("smoke", FILE, text)) == (("LAW-c",), [])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("assert!(take(9).is_err());", True),
        ("assert!(!take(9).is_ok());", True),
        ("assert_eq!(take(9), Err(Empty));", True),
        ("assert!(matches!(take(9), Err(Empty { .. })));", True),
        ("let error = take(9).unwrap_err();", True),
        ("assert_eq!(take(9).unwrap_err().code, 3);", True),
        ("let Err(error) = take(9) else { panic!() };", True),
        ('match take(9) { Err(Empty) => {} other => panic!("{other:?}") }', True),
        ("if take(9).is_ok() { panic!() }", True),
        ("assert!(!take(1).is_err());", False),
        ("assert_ne!(take(1), Err(Empty));", False),
        ("match take(1) { Ok(_) => {} Err(error) => panic!() }", False),
        ("take(1).unwrap();", False),
    ],
)
def test_expecting_an_error_is_seen(body, expected):
    assert with_body("rs", body).expects_error is expected


def test_should_panic_counts_only_if_the_test_runs_code():
    text = """
        #[test] #[should_panic(expected = "empty")] fn a() { take(9); }
        #[test] #[should_panic] fn b() { todo!() }
        """
    assert (those("expects_error", FILE, text), those("hollow", FILE, text)) == (["a"], ["b"])


@pytest.mark.parametrize(
    ("path", "level"),
    [
        *(("tests/till.rs", Level.L2), ("crates/shop/tests/it/till.rs", Level.L2)),
        *(("src/tests/till.rs", None), ("src/till/tests.rs", None)),
    ],
)
def test_a_crate_s_tests_folder_is_l2(path, level):
    assert read_tests(path, b"").level is level


def test_a_new_test_goes_where_cargo_builds_it():
    files = [RUST.test_file("shop/src/till/mod.rs", "", one) for one in ("", "integration")]
    assert files == ["shop/src/till/mod.rs", "shop/tests/till.rs"]
