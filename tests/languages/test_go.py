import pytest

from evidence_ladder.model.laws import Level
from tests.languages.reading import by_name, read, those, with_body

FILE = "a_test.go"


def test_only_the_functions_that_go_test_runs_are_tests():
    text = """
        package a
        func Test(t *testing.T) {}
        func Test_a(t *testing.T) {}
        func Testify(t *testing.T) {}
        func TestMain(m *testing.M) {}
        func BenchmarkA(b *testing.B) {}
        func FuzzA(f *testing.F) {}
        func ExampleUnchecked() {}
        func ExampleA() {
            // Output: 1
        }
        """
    assert list(by_name(FILE, text)) == ["Test", "Test_a", "FuzzA", "ExampleA"]


def test_a_parent_is_a_test_and_the_scope_of_its_subtests():
    tests = by_name(
        FILE,
        """
        // @law LAW-file
        package a

        // LAW-a
        func TestA(t *testing.T) {
            // on b
            t.Run("b c", func(inner *testing.T) {
                inner.Run(`d`, checkStock)
            })
            server.Run("not", aTest)
            // on each row
            for _, row := range rows {
                t.Run(row.name, func(t *testing.T) { require.Error(t, f(row)) })
                t.Run(fmt.Sprintf("%03d is 5%%", row.qty), func(t *testing.T) {})
            }
        }
        """,
    )
    assert {name: test.notes for name, test in tests.items()} == {
        "TestA": ("LAW-a",),
        "TestA/b_c": ("on b",),
        "TestA/b_c/d": (),
        "TestA/*": ("on each row",),
        "TestA/*_is_5%": ("on each row",),
    }
    assert tests["TestA/b_c"].scopes[0].notes == ("LAW-a",)
    assert [name for name, test in tests.items() if test.hollow] == ["TestA/*_is_5%"]
    assert [name for name, test in tests.items() if test.expects_error] == ["TestA/*"]


def test_the_methods_of_a_testify_suite_run_under_the_function_that_starts_it():
    tests = by_name(
        FILE,
        """
        package a

        // LAW-stock
        type StockSuite struct{ suite.Suite }

        func (s *StockSuite) SetupTest() {}
        func (s *StockSuite) TestA() {
            s.Run("b", func() { s.Require().Error(f()) })
        }
        func (s *OrderSuite) TestC() { s.ErrorIs(f(), ErrEmpty) }
        func (s *ElsewhereSuite) TestD() { s.T().Error("no") }

        func TestShop(t *testing.T) {
            suite.Run(t, new(StockSuite))
            suite.Run(t, &OrderSuite{})
        }
        """,
    )
    assert {name: test.expects_error for name, test in tests.items()} == {
        "TestShop": False,
        "TestShop/TestA": False,
        "TestShop/TestA/b": True,
        "TestShop/TestC": True,
        "*/TestD": False,
    }
    assert tests["TestShop/TestA"].scopes[0].notes == ("LAW-stock",)
    assert tests["TestShop/TestC"].scopes[0].notes == ()


@pytest.mark.parametrize(
    ("body", "hollow"),
    [
        ("", True),
        ("// later", True),
        ("_ = 1", True),
        ("assert.True(t, true)", True),
        ('if 1+1 != 2 { t.Fatal("no") }', True),
        ('t.Run("a", func(t *testing.T) {})', True),
        ("Reserve(1)", False),
        ("_ = new(1)", False),
        ("assert.Equal(t, 1, stock)", False),
        ('assert.FileExists(t, "a")', False),
        ('if stock != 2 { t.Fatal("no") }', False),
        ('t.Run("a", func(t *testing.T) { Reserve(1) })', False),
    ],
)
def test_a_test_that_checks_nothing_is_hollow(body, hollow):
    """An empty test is told from a real one."""
    assert with_body("go", body).hollow is hollow


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("require.Error(t, err)", True),
        ("assert.PanicsWithValue(t, 1, f)", True),
        ("r := require.New(t); r.EqualError(err, `no`)", True),
        ('if _, err := f(); err == nil { t.Fatal("accepted") }', True),
        ('if !errors.Is(err, ErrEmpty) { t.Errorf("got %v", err) }', True),
        ("if err != shop.ErrEmpty { t.Fail() }", True),
        ("defer func() { if r := recover(); r == nil { t.Fail() } }()", True),
        ("_ = row{wantErr: true}; if (err != nil) != c.wantErr { t.Fail() }", True),
        ("_ = row{wantErr: false}; if (err != nil) != c.wantErr { t.Fail() }", False),
        ("if err != nil { t.Error(err.Error()) }", False),
        ("if err != nil && err != io.EOF { t.Fatal(err) }", False),
        ("if err != nil && !errors.Is(err, ErrGone) { t.Fatal(err) }", False),
        ("if !errors.As(take(9), &short) { t.Fatal() }", True),
        ("if !errors.Is(take(9), nil) { t.Fatal() }", False),
        ("if !os.IsNotExist(err) { t.Fatal(err) }", True),
        ("require.True(t, errors.Is(take(9), ErrShort))", True),
        ("require.False(t, errors.Is(take(9), ErrShort))", False),
        ("must.Error(t, take(9))", True),
        ("qt.Assert(t, qt.ErrorIs(take(9), ErrShort))", True),
        ("qt.Assert(t, qt.IsNil(take(9)))", False),
        ('c.Assert(err, gc.ErrorMatches, "short")', True),
        ("if err == nil { return }", False),
        ('if stock == nil { t.Fatal("none") }', False),
        ("require.NoError(t, err); assert.NotPanics(t, f); log.Error(err)", False),
    ],
)
def test_expecting_an_error_is_seen(body, expected):
    assert with_body("go", body).expects_error is expected


TABLE = """
    package a
    type row struct { name string; n int; wantErr bool; err error; ok bool }
    func TestA(t *testing.T) {
        rows := []row{
            {name: "one", n: 1, ok: true},
            // LAW-a
            {"too many", 9, true, ErrEmpty, false},
        }
        for _, tc := range rows {
            t.Run(tc.name, func(t *testing.T) { err := Take(tc.n); %s })
        }
    }
    """


@pytest.mark.parametrize(
    "check",
    [
        "if (err != nil) != tc.wantErr { t.Fail() }",
        "if (err == nil) != tc.ok { t.Fail() }",
        "if !errors.Is(err, tc.err) { t.Fail() }",
        "if err != tc.err { t.Fail() }",
        "if tc.wantErr && err == nil { t.Fail() }",
        "if tc.err != nil { require.Error(t, err) }",
        "if tc.ok { require.NoError(t, err); return }; require.Error(t, err)",
        "require.ErrorIs(t, err, tc.err)",
        "assert.Equal(t, tc.wantErr, err != nil)",
    ],
)
def test_only_the_row_that_wants_an_error_expects_one(check):
    """With that row skipped, the others test no violation."""
    assert those("expects_error", FILE, TABLE % check) == ["TestA/too_many"]


def test_a_comment_on_a_row_is_that_row_s_alone():
    notes = {name: test.notes for name, test in by_name(FILE, TABLE % "").items()}
    assert notes == {"TestA": (), "TestA/one": (), "TestA/too_many": ("LAW-a",)}


def test_rows_are_named_by_a_map_s_keys_or_by_a_format():
    text = """
        package a
        var rows = map[string]declaredElsewhere{"a b": {n: 1}, other: {n: 2}}
        func TestA(t *testing.T) {
            for key, tc := range rows {
                t.Run(fmt.Sprintf("%s=%d", key, tc.n), func(t *testing.T) {})
            }
        }
        """
    assert list(by_name(FILE, text)) == ["TestA", "TestA/a_b=1", "TestA/*=*"]


@pytest.mark.parametrize(
    ("constraint", "level"),
    [
        ("//go:build integration", Level.L2),
        ("//go:build linux && (integration || e2e)", Level.L2),
        ("// +build integration,linux", Level.L2),
        ("//go:build !integration", None),
        ("//go:build integration || unit", None),
        ("//go:build !(integration || e2e)", None),
    ],
)
def test_a_file_that_is_built_only_under_an_integration_tag_is_l2(constraint, level):
    assert read(FILE, f"{constraint}\n\npackage a").level is level
