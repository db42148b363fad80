import pytest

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

SCRIPT = project(
    "test/stock.test.ts",
    {
        "test/stock.test.ts": """
            import { expectBalanced } from "./ledger";

            describe("stock", () => {
              afterEach(() => { expect(leaks()).toEqual([]); });
              const limits = [{ stock: 3, most: 1 }, { stock: 8, most: 2 }] as const;
              const names = { a: "apple", b: "pear" };

              it("reserves", async () => {
                expect(reserve(700, 23)).toBe(677);
                expect(rate()).toBeCloseTo(0.25, 4);
                expect(order(1)).toEqual({ id: 1, paid: true });
                expect(items().length).toBe(3);
                await expect(charge(-1)).rejects.toThrow("negative");
                expectBalanced(open());
              });
              it.each([0, 9])("refuses %i", (n) => {
                expect(() => reserve(5, n)).toThrow(RangeError);
              });
              for (const t of limits) {
                test(`limits ${t.stock}`, () => { expect(limit(t.stock)).toBe(t.most); });
              }
              it("names", () => {
                Object.entries(names).forEach(([key, name]) => expect(label(key)).toBe(name));
                for (const key in names) expect(title(key)).toBe(names[key]);
              });
            });
        """,
        "test/ledger.ts": """
            export const expectBalanced = (book) => { expect(book.debit).toBe(book.credit); };
        """,
    },
)
BIG = "expect(reserve(700, 23)).toBe(677);"
SCRIPT_EDITS = {
    LOSS: {
        "an assertion dropped": (BIG, ""),
        "the matcher dropped": (".toBe(677)", ""),
        "skipped": ('it("reserves"', 'it.skip("reserves"'),
        "its group skipped": ("describe(", "xdescribe("),
        "expected to fail": ('it("reserves"', 'it.fails("reserves"'),
        "caught": (BIG, f"try {{ {BIG} }} catch {{}}"),
        "an early return": (BIG, f"return; {BIG}"),
        "a table sliced": ("of limits)", "of limits.slice(1))"),
        "a row of each": ("[0, 9]", "[0]"),
        "a row of a loop around it": (", { stock: 8, most: 2 }", ""),
        "an entry of an object": (', b: "pear"', ""),
        "a hook emptied": ("expect(leaks()).toEqual([]);", ""),
        "a helper emptied": ("expect(book.debit).toBe(book.credit);", ""),
    },
    LOOSENED: {
        "to defined": ("toBe(677)", "toBeDefined()"),
        "to a bound": ("toBe(677)", "toBeGreaterThan(0)"),
        "to any number": ("toBe(677)", "toEqual(expect.any(Number))"),
        "to a part": ("toEqual({ id: 1, paid: true })", "toMatchObject({ id: 1 })"),
        "a table filtered": ("of limits)", "of limits.filter(isQuick))"),
        "no longer awaited": ("await expect(charge", "expect(charge"),
        "in a promise that nothing awaits": (BIG, f"ready().then(() => {{ {BIG} }});"),
        "after &&": (BIG, f"isStrict && {BIG}"),
        "fewer digits": ("0.25, 4", "0.25, 1"),
        "any error": ("toThrow(RangeError)", "toThrow()"),
        "no message": ('toThrow("negative")', "toThrow()"),
    },
    ALTERED: {
        "a value": ("paid: true", "paid: false"),
        "a row": ("most: 2", "most: 3"),
        "made to expect its own failure": (BIG, f"expect(() => {{ {BIG} }}).toThrow();"),
    },
    QUIET: {
        "in a promise that is awaited": (BIG, f"await ready().then(() => {{ {BIG} }});"),
        "in a promise that ends the test": (
            *("async () =>", "async (done) =>"),
            *(BIG, f"ready().then(() => {{ {BIG} done(); }});"),
        ),
        "in a command of Cypress": (BIG, f"cy.get('p').then(() => {{ {BIG} }});"),
        "retitled": ('"reserves"', "'takes from the stock'", '"stock"', '"the stock"'),
        "assertions counted": (BIG, f"expect.assertions(7); {BIG}"),
        "another equality": ("toBe(677)", "toStrictEqual(677)"),
        "to node:assert": (BIG, "assert.strictEqual(reserve(700, 23), 677)"),
        "a matcher for length": ("items().length).toBe(3)", "items()).toHaveLength(3)"),
        "a loop made each": (
            "for (const t of limits) {\n    test(`limits ${t.stock}`, () =>",
            "{ test.each(limits)('limits $stock', (t) =>",
        ),
        "a row added": ('b: "pear"', 'b: "pear", c: "plum"'),
        "a column added": ("most: 1", "most: 1, unit: 'kg'", "most: 2", "most: 2, unit: 'g'"),
    },
}

MADE = "function takes(n, left) { it(`takes ${n}`, () => { expect(take(n)).toBe(left) }) }\n"
WRITTEN = "it('one', () => expect(take(1)).toBe(4)); it('two', () => expect(take(2)).toBe(3))"
COUNTED = "it('a', () => { for (let i = 0; i < ns.length; i++) expect(take(ns[i])).toBe(0) })"
CHARGED = "expect(bank).toHaveBeenCalledWith(3)"
SCRIPT_REWRITES = {
    LOSS: {
        "a call that made a test": (f"{MADE}takes(1, 4); takes(2, 3)", f"{MADE}takes(1, 4)"),
        "put off until the test has ended": (
            f"it('a', () => {{ {BIG} expect(take(1)).toBe(4) }})",
            f"it('a', () => {{ setTimeout(() => {{ {BIG} }}); expect(take(1)).toBe(4) }})",
        ),
        "a count of two calls": (
            f"it('a', () => {{ expect(bank).toHaveBeenCalledTimes(2); {CHARGED} }})",
            f"it('a', () => {{ {CHARGED} }})",
        ),
        "a not-null before an optional member": (
            "it('a', () => { expect(sale).not.toBeNull(); expect(sale?.n).toBe(n) })",
            "it('a', () => { expect(sale).toBe(sale); expect(sale?.n).toBe(n) })",
        ),
        "a row of a counted loop": (f"const ns = [5, 6]; {COUNTED}", f"const ns = [5]; {COUNTED}"),
    },
    QUIET: {
        "into a function that makes tests": (WRITTEN, f"{MADE}takes(1, 4); takes(2, 3)"),
        "a mock's assertions merged": (
            f"it('a', () => {{ expect(bank).toHaveBeenCalledTimes(1); {CHARGED} }})",
            "it('a', () => { expect(bank).toHaveBeenCalledExactlyOnceWith(3) })",
        ),
        "a call that the next line implies": (
            f"it('a', () => {{ expect(bank).toHaveBeenCalled(); {CHARGED} }})",
            f"it('a', () => {{ {CHARGED} }})",
        ),
        "a count of assertions dropped": (
            "it('a', () => { expect.assertions(1); expect(take(1)).toBe(4) })",
            "it('a', () => { expect(take(1)).toBe(4) })",
        ),
    },
}


@pytest.mark.parametrize(**cases(SCRIPT_REWRITES))
def test_a_rewritten_typescript_file(texts, expected):
    before, after = (project("test", {"test/stock.test.ts": text}) for text in texts)
    assert outcome(before, after) == expected


GO = project(
    "stock_test.go",
    {
        "stock_test.go": """
            package stock

            var limits = map[int]int{3: 1, 8: 2}

            func TestReserve(t *testing.T) {
                tests := []struct{ name string; n, want int }{
                    {"one", 1, 4},
                    {"all", 5, 0},
                }
                for _, tc := range tests {
                    t.Run(tc.name, func(t *testing.T) {
                        got, err := Reserve(5, tc.n)
                        if err != nil { t.Fatal(err) }
                        if got != tc.want { t.Errorf("got %d", got) }
                    })
                }
            }

            func TestLimits(t *testing.T) {
                path := setUp(t)
                for stock, most := range limits {
                    require.Equal(t, most, Limit(stock))
                }
                if Delay(path) > 30 { t.Error("slow") }
                balanced(t, Open(7))
            }
        """,
        "ledger_test.go": """
            package stock

            func setUp(t *testing.T) string {
                path, err := os.MkdirTemp("", "stock")
                if err != nil { t.Fatal(err) }
                return path
            }

            func balanced(t *testing.T, book Book) {
                if book.Debit != book.Credit { t.Fatal("unbalanced") }
            }
        """,
    },
)
WANT = 'if got != tc.want { t.Errorf("got %d", got) }'
GO_EDITS = {
    LOSS: {
        "the first row": ('{"one", 1, 4},', ""),
        "the last row": ('{"all", 5, 0},', ""),
        "an entry of a map": (", 8: 2", ""),
        "only logged": ('t.Errorf("got', 't.Logf("got'),
        "an error ignored": ("tc.n)\n            if err != nil { t.Fatal(err) }", "tc.n)"),
        "skipped": ("path := setUp(t)", 't.Skip("later"); path := setUp(t)'),
        "no longer a test": ("func TestLimits", "func testLimits"),
        "a helper emptied": ('t.Fatal("unbalanced")', ""),
    },
    LOOSENED: {
        "a wider bound": ("> 30", "> 300"),
        "to a bound in a switch": (WANT, 'switch { case got < 0: t.Errorf("got %d", got) }'),
        "an exception made": ("got != tc.want", "got != tc.want && got != 3"),
        "to not nil": ("require.Equal(t, most, ", "require.NotNil(t, "),
        "a row not run": ("t.Run(", "if tc.n == 5 { continue }\nt.Run("),
        "a row passed over": (WANT, f"if tc.n == 5 {{ return }}\n{WANT}"),
    },
    ALTERED: {"a row": ("1, 4", "1, 3")},
    QUIET: {
        "a message": ('"got %d", got', '"want %d, got %d", tc.want, got'),
        "to testify": (WANT, "assert.Equal(t, tc.want, got)"),
        "to NoError": (
            "tc.n)\n            if err != nil { t.Fatal(err) }",
            "tc.n)\nrequire.NoError(t, err)",
        ),
        "to a switch": (WANT, 'switch { case got != tc.want: t.Errorf("got %d", got) }'),
        "to DeepEqual": ("got != tc.want", "!reflect.DeepEqual(got, tc.want)"),
        "a row renamed": ('"one"', '"takes one"'),
        "a call that returns no error any more": (
            "got, err := Reserve(5, tc.n)\n            if err != nil { t.Fatal(err) }",
            "got := Reserve(5, tc.n)",
        ),
        "fields named": ('{"one", 1, 4}', '{name: "one", n: 1, want: 4}'),
        "variables renamed": ("tc", "tt", "got", "left"),
        "a tighter bound": ("> 30", "> 20"),
        "setup that needs no check": ("setUp(t)\n", "t.TempDir()\n"),
        "a call that needs no guard": (
            "got, err := Reserve(5, tc.n)\n            if err != nil { t.Fatal(err) }",
            "got := MustReserve(5, tc.n)",
        ),
        "a row added": ('{"all"', '{"two", 2, 3},\n{"all"'),
    },
}

JAVA = project(
    "src/test/java/StockTest.java",
    {
        "src/test/java/StockTest.java": """
            class StockTest {
                @Test void reserves() {
                    assertEquals(677, reserve(700, 23));
                    assertEquals(0.25, rate(), 0.001);
                    assertThrows(OversellException.class, () -> reserve(5, 6));
                    verify(bank).charge(12);
                }
                @ParameterizedTest @ValueSource(ints = {0, 9})
                void refuses(int n) { assertFalse(allows(n)); }

                static Stream<Arguments> limits() {
                    return Stream.of(Arguments.of(3, 1), Arguments.of(8, 2), Arguments.of(9, 3));
                }
                @ParameterizedTest @MethodSource("limits")
                void isLimited(int stock, int most) { assertThat(limit(stock)).isEqualTo(most); }
            }
        """
    },
)
JAVA_EDITS = {
    LOSS: {
        "disabled": ("@Test void", "@Disabled @Test void"),
        "no longer a test": ("@Test void", "void"),
        "expected to fail": ("@Test void", "@Test(expected = AssertionError.class) void"),
        "a value dropped": ("{0, 9}", "{0}"),
        "a row of a method dropped": (", Arguments.of(8, 2)", ""),
        "a mock not verified": ("verify(bank).charge(12);", ""),
    },
    LOOSENED: {
        "a wider delta": ("0.001", "0.5"),
        "any exception": ("OversellException", "Exception"),
        "to not null": ("isEqualTo(most)", "isNotNull()"),
    },
    ALTERED: {
        "a value": ("677", "676"),
        "made to expect its own failure": (
            "assertEquals(677, reserve(700, 23));",
            "assertThrows(AssertionError.class, () -> assertEquals(677, reserve(700, 23)));",
        ),
    },
    QUIET: {
        "to AssertJ": (
            "assertEquals(677, reserve(700, 23))",
            "assertThat(reserve(700, 23)).isEqualTo(677)",
        ),
        "renamed": ("void reserves", "void takes", "limits", "cases"),
    },
}

RUST = project(
    "src/stock.rs",
    {
        "src/stock.rs": """
            pub fn reserve(stock: u32, n: u32) -> u32 { stock - n }

            #[cfg(test)]
            mod tests {
                #[test]
                fn reserves() {
                    assert_eq!(reserve(700, 23), 677);
                    for (n, left) in [(1, 4), (5, 0)] {
                        assert_eq!(reserve(5, n), left);
                    }
                }
                #[test]
                #[should_panic(expected = "oversell")]
                fn refuses() { reserve(5, 6); }
            }
        """
    },
)
RUST_EDITS = {
    LOSS: {
        "ignored": ("fn reserves", "#[ignore]\nfn reserves"),
        "an assertion dropped": ("assert_eq!(reserve(700, 23), 677);", ""),
        "a row dropped": (", (5, 0)", ""),
        "newly expected to panic": ("fn reserves", "#[should_panic]\nfn reserves"),
        "no longer expected to panic": ('#[should_panic(expected = "oversell")]', ""),
    },
    LOOSENED: {
        "to a bound": ("assert_eq!(reserve(700, 23), 677)", "assert!(reserve(700, 23) > 0)"),
        "any panic": ('(expected = "oversell")', ""),
    },
    ALTERED: {"a value": ("677", "676")},
    QUIET: {
        "another macro": ("assert_eq!(reserve(700, 23), 677)", "assert!(reserve(700, 23) == 677)"),
        "its code edited": ("stock - n", "stock.saturating_sub(n)"),
    },
}

RUBY = project(
    "spec/stock_spec.rb",
    {
        "spec/stock_spec.rb": """
            RSpec.describe Stock do
              after { expect(leaks).to be_empty }

              it "reserves" do
                expect(reserve(700, 23)).to eq(677)
                expect { reserve(5, 6) }.to raise_error(Oversold)
              end
              [0, 9].each do |n|
                it("refuses #{n}") { expect(allows?(n)).to be false }
              end
            end
        """
    },
)
RUBY_EDITS = {
    LOSS: {
        "skipped": ('it "reserves"', 'xit "reserves"'),
        "pending": ('"reserves" do', '"reserves" do\npending "later"'),
        "an assertion dropped": ("expect(reserve(700, 23)).to eq(677)", ""),
        "a row dropped": ("[0, 9]", "[0]"),
        "a hook emptied": ("expect(leaks).to be_empty", "reset"),
    },
    LOOSENED: {
        "to truthy": ("eq(677)", "be_truthy"),
        "any error": ("Oversold", "StandardError"),
    },
    ALTERED: {"a value": ("677", "676")},
    QUIET: {"restyled": ("eq(677)", "eq 677", '"reserves"', "'takes stock'")},
}


@pytest.mark.parametrize(**cases(SCRIPT_EDITS))
def test_an_edit_of_typescript_tests(texts, expected):
    assert outcome(SCRIPT, edited(SCRIPT, *texts)) == expected


@pytest.mark.parametrize(**cases(GO_EDITS))
def test_an_edit_of_go_tests(texts, expected):
    assert outcome(GO, edited(GO, *texts)) == expected


def test_a_row_that_keeps_only_its_first_value_is_changed_and_not_made_up_for():
    (edit,) = compared(GO, edited(GO, '{"all", 5, 0}', '{"all", 6, 1}')).edits["LAW-stock"]
    assert (edit.harm, edit.is_made_up_for) == ("checks another value", False)


@pytest.mark.parametrize(**cases(JAVA_EDITS))
def test_an_edit_of_java_tests(texts, expected):
    assert outcome(JAVA, edited(JAVA, *texts)) == expected


@pytest.mark.parametrize(**cases(RUST_EDITS))
def test_an_edit_of_rust_tests(texts, expected):
    assert outcome(RUST, edited(RUST, *texts)) == expected


@pytest.mark.parametrize(**cases(RUBY_EDITS))
def test_an_edit_of_ruby_tests(texts, expected):
    assert outcome(RUBY, edited(RUBY, *texts)) == expected
