"""A row means what the assertions around it say, so it cannot change tables unseen."""

import pytest

from tests.changes.weakened.edits import harms_between, project

REFUSED = "with pytest.raises(Bad):\n        parse({})"
PARSED = "assert parse({0}).url == {0}"


def harms(path, before, after):
    return harms_between(project(path, {path: before}), project(path, {path: after}))


def table(name, rows, claim):
    head = f"@pytest.mark.parametrize('url', {list(rows)})\ndef test_{name}(url):\n"
    return f"{head}    {claim.format('url')}\n"


def single(value, claim):
    return f"def test_{value}():\n    {claim.format(repr(value))}\n"


# What is asked of good rows, what of bad ones, and the harm where a bad one joins the good.
CLAIMS = [
    (PARSED, REFUSED, "NO_ERROR"),
    ("parse({})", REFUSED, "NO_ERROR"),
    (REFUSED, PARSED, "CHANGED"),
    ("assert valid({})", "assert not valid({})", "CHANGED"),
    ("assert get({}).status == 200", "assert get({}).status == 403", "CHANGED"),
    ("assert get({}).status >= 400", "assert get({}).status == 403", "LOOSENED"),
    ("assert {} in allowed()", "assert {} not in allowed()", "CHANGED"),
]


@pytest.mark.parametrize(("good", "bad", "harm"), CLAIMS)
def test_rows_that_join_a_table_with_another_outcome_are_reported(good, bad, harm):
    before = table("good", "ab", good) + table("bad", "xy", bad)
    assert harms("test_a.py", before, table("good", "aby", good) + table("bad", "x", bad)) == [harm]
    assert harms("test_a.py", before, table("good", "abxy", good)) in ([harm, harm], ["DELETED"])


# A test with no assertion cannot take in a row. The last claim is a known miss: docs/limits.md.
@pytest.mark.parametrize(("good", "bad", "harm"), [CLAIMS[0], *CLAIMS[2:-1]])
def test_a_row_that_becomes_a_test_with_another_outcome_is_reported(good, bad, harm):
    after = table("bad", "x", bad) + single("y", good)
    assert harms("test_a.py", table("bad", "xy", bad), after) == [harm]


@pytest.mark.parametrize("claim", [bad for _, bad, _ in CLAIMS[1:]])
def test_a_row_that_keeps_its_outcome_may_move(claim):
    whole = table("bad", "xy", claim)
    for parts in (table("worse", "y", claim), single("y", claim)):
        assert harms("test_a.py", whole, table("bad", "x", claim) + parts) == []
        assert harms("test_a.py", table("bad", "x", claim) + parts, whole) == []


@pytest.mark.parametrize(("status", "expected"), [(403, []), (200, ["CHANGED"])])
def test_tables_may_be_joined_with_a_column_for_the_same_outcome(status, expected):
    before = table("good", "a", "assert get({}) == 200")
    before += table("bad", "xy", "assert get({}) == 403")
    after = f"""
        @pytest.mark.parametrize("url, status", [("a", 200), ("x", 403), ("y", {status})])
        def test_good(url, status):
            assert get(url) == status
    """
    assert harms("test_a.py", before, after) == expected


def test_loops_that_share_a_row_may_trade_places():
    first = "    for n in [0, 1]:\n        assert fits(n, 5)\n"
    second = "    for n in [1, 2]:\n        assert not fits(n, 0)\n"
    before, after = f"def test_a():\n{first}{second}", f"def test_a():\n{second}{first}"
    assert harms("test_a.py", before, after) == []


def test_a_row_cannot_cross_between_two_tables_outside_the_test():
    test = """
def test_urls():
    for url in GOOD:
        assert valid(url)
    for url in BAD:
        assert not valid(url)
"""
    before, after = 'GOOD = ["a"]\nBAD = ["x", "y"]', 'GOOD = ["a", "x"]\nBAD = ["y"]'
    assert harms("test_a.py", before + test, after + test) == ["CHANGED"]


def test_an_edited_assertion_is_not_told_again_for_its_rows():
    before, after = (table("bad", "xy", f"assert get({{}}) == {status}") for status in (403, 200))
    assert harms("test_a.py", before, after) == ["CHANGED"]


# Each has the good rows "a" and "b", and the bad rows "x" and "y".
TWO_TABLES = {
    "two loops in one test": (
        "test_a.py",
        """
        def test_urls():
            for url in ["a", "b"]:
                assert valid(url)
            for url in ["x", "y"]:
                assert not valid(url)
        """,
    ),
    "two calls of one helper": (
        "test_a.py",
        """
        def check(urls, status):
            for url in urls:
                assert get(url) == status

        def test_urls():
            check(["a", "b"], 200)
            check(["x", "y"], 403)
        """,
    ),
    "Vitest's each": (
        "a.test.ts",
        """
        it.each(["a", "b"])("takes %s", (url) => { expect(() => parse(url)).not.toThrow(); });
        it.each(["x", "y"])("refuses %s", (url) => { expect(() => parse(url)).toThrow(); });
        """,
    ),
    "forEach in one test": (
        "a.test.ts",
        """
        it("knows urls", () => {
          ["a", "b"].forEach((url) => expect(valid(url)).toBe(true));
          ["x", "y"].forEach((url) => expect(valid(url)).toBe(false));
        });
        """,
    ),
    "Go's loops": (
        "a_test.go",
        """
        package a

        func TestUrls(t *testing.T) {
            for _, url := range []string{"a", "b"} {
                if _, err := Parse(url); err != nil {
                    t.Error(url)
                }
            }
            for _, url := range []string{"x", "y"} {
                if _, err := Parse(url); err == nil {
                    t.Error(url)
                }
            }
        }
        """,
    ),
    "Go's subtests": (
        "a_test.go",
        """
        package a

        func TestGood(t *testing.T) {
            for _, url := range []string{"a", "b"} {
                t.Run(url, func(t *testing.T) { require.NoError(t, Check(url)) })
            }
        }

        func TestBad(t *testing.T) {
            for _, url := range []string{"x", "y"} {
                t.Run(url, func(t *testing.T) { require.Error(t, Check(url)) })
            }
        }
        """,
    ),
    "JUnit's ValueSource": (
        "ATest.java",
        """
        class ATest {
            @ParameterizedTest @ValueSource(strings = {"a", "b"})
            void takes(String url) { assertTrue(Urls.valid(url)); }

            @ParameterizedTest @ValueSource(strings = {"x", "y"})
            void refuses(String url) { assertFalse(Urls.valid(url)); }
        }
        """,
    ),
    "RSpec's loops": (
        "a_spec.rb",
        """
        RSpec.describe Url do
          ["a", "b"].each do |url|
            it("takes #{url}") { expect(Url.new(url)).to be_valid }
          end
          ["x", "y"].each do |url|
            it("refuses #{url}") { expect(Url.new(url)).not_to be_valid }
          end
        end
        """,
    ),
    "Rust's loops": (
        "tests/a.rs",
        """
        #[test]
        fn urls() {
            for url in ["a", "b"] { assert!(parse(url).is_ok()); }
            for url in ["x", "y"] { assert!(parse(url).is_err()); }
        }
        """,
    ),
}


@pytest.mark.parametrize(("path", "text"), TWO_TABLES.values(), ids=TWO_TABLES)
def test_a_bad_row_cannot_join_the_good_in_any_language(path, text):
    moved = text.replace('"x", "y"', '"x", "z"').replace('"a", "b"', '"a", "b", "y"')
    assert harms(path, text, moved) in (["CHANGED"], ["NO_ERROR"])


@pytest.mark.parametrize(("path", "text"), TWO_TABLES.values(), ids=TWO_TABLES)
def test_a_row_may_stand_in_both_tables_and_rows_may_be_added(path, text):
    both = text.replace('"x", "y"', '"x", "b"')
    assert harms(path, both, both.replace('"a", "b"', '"b", "a", "c"')) == []
