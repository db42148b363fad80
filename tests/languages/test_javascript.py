import pytest

from tests.languages.reading import by_name, read, those, with_body

FILE = "a.test.ts"


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (r"""it('a \'b\' \u00e9\x21 \u{1F600}\uD83D\uDE00', () => {})""", "a 'b' é! 😀😀"),
        ("test(`qty ${qty}${unit} left`, () => {})", "qty * left"),
        ('test("a " + (b + " c"), function () {})', "a * c"),
        ('test.each([1])("%i is 100%% of $row.qty", () => {})', "* is 100* of *"),
        ('test.concurrent.for([1])("case %#", () => {})', "case *"),
        ('test.each<Row>`a | b`("$a up", () => {})', "* up"),
        ('test("costs $5 or 5%s", () => {})', "costs $5 or 5%s"),
        ('test.skipIf(windows)("a", () => {})', "a"),
        ('test("a", checkStock)', "a"),
        ('describe.each([1])("d %s", () => { suite("e", () => it("a", f)) })', "d */e/a"),
        ("describe(Stock.name, () => { rows.forEach((row) => it(row.name, () => {})) })", "*/*"),
        ('test.describe.serial("d", () => { test("a", () => {}) })', "d/a"),
        ('Deno.test("a", () => {})', "a"),
        ('import { test as base } from "v"; const db = base.extend({}); db("a", () => {})', "a"),
        ('const maybe = hasDb ? it : it.skip; maybe("a", () => {})', "a"),
    ],
)
def test_a_test_is_named_as_far_as_the_source_tells(call, name):
    assert list(by_name(FILE, call)) == [name]


def test_calls_that_only_look_like_tests_are_passed_over():
    text = """
        test.beforeEach("set up", () => {});
        test.skip(isMobile, "not on phones");
        pattern.test("a");
        test.each([1])("a", async (pattern) => {
          pattern.test("b");
          test.skip();
          await test.step("c", () => {});
        });
        """
    assert list(by_name(FILE, text)) == ["a"]


def test_a_parent_is_a_test_and_the_scope_of_its_subtests():
    tests = by_name(
        FILE,
        """
        test("a", async (t) => {
          // on b
          await t.test("b", (inner) => inner.test("c", () => { assert.throws(f) }));
          await t.test("empty", () => {});
        });
        test("only starts", (t) => t.test("empty", () => {}));
        """,
    )
    assert [name for name, test in tests.items() if not test.hollow] == ["a", "a/b", "a/b/c"]
    assert [name for name, test in tests.items() if test.expects_error] == ["a/b/c"]
    assert {name: test.notes for name, test in tests.items() if test.notes} == {"a/b": ("on b",)}
    assert tests["a/empty"].scopes[0].notes == ()


def test_a_test_in_a_function_of_its_own_may_run_in_any_group_or_never():
    tests = by_name(FILE, 'function shared() { it("a", f) }\nconst more = () => it("b", f)')
    assert {name: test.collected for name, test in tests.items()} == {"*/a": False, "*/b": False}


def test_each_comment_goes_to_the_header_the_group_or_the_test_that_it_is_on():
    source = read(
        FILE,
        """
        /** @law LAW-file */
        import { f } from "./a"; // in the header

        /**
         * LAW-group
         */
        describe("d", () => {
          // atop the group

          let db; // on db
          // LAW-a: 在庫
          // more
          it("a", () => {
            f("// no comment"); /* inside */
          }); // after a
          it("b", f);

          // apart

          it("c", f);
          // above the loop
          for (const n of [1]) {
            it(`e ${n}`, f);
          }
        });
        """,
    )
    a = source.tests[0]
    assert source.header == ("@law LAW-file", "in the header")
    assert a.scopes[0].notes == ("LAW-group", "atop the group")
    assert [test.notes for test in source.tests] == [
        ("LAW-a: 在庫", "more", "inside", "after a"),
        (),
        (),
        ("above the loop",),
    ]
    assert (a.line, a.span) == (13, range(11, 16))


@pytest.mark.parametrize(
    "call",
    [
        *('test.todo("a")', 'it("a")', 'it.skip("a", f)', 'xit("a", f)', 'test.fails("a", f)'),
        *('test.failing.each([1])("a", f)', 'test("a", { todo: true }, f)'),
        *('test("a", () => { test.fail(); f() })', 'test("a", () => { test.fail(true, "why") })'),
        'test.describe("d", () => { test.fail(); test("a", f) })',
        *('test("a", { "skip": "why" }, f)', 'describe.skip("d", () => { it("a", f) })'),
    ],
)
def test_todos_skips_and_expected_failures_are_disabled(call):
    """Jest reports a todo as a pass, and Vitest an expected failure."""
    assert those("disabled", FILE, call)


@pytest.mark.parametrize(
    "call",
    [
        *('it.only("a", f)', 'it.skipIf(ci)("a", f)'),
        *('test("a", () => { test.fail(ci, "why") })', 'test("a", () => { if (ci) test.fail() })'),
        *('it("a", { skip: ci }, f)', 'it("a", { todo: false }, f)'),
    ],
)
def test_a_test_that_may_run_is_not_disabled(call):
    assert not read(FILE, call).tests[0].disabled


@pytest.mark.parametrize(
    "body",
    [
        *("", "/* later */", "const a = 1", "expect(1 + 1).toBe(2)", "assert(true)"),
        *("expect([1]).not.toEqual({ a: 'b' })", "t.assert.ok(1)", "expect(true).to.be.true"),
    ],
)
def test_a_test_that_checks_nothing_is_hollow(body):
    """An empty test is told from a real one."""
    assert with_body("js", body).hollow


@pytest.mark.parametrize(
    "body",
    [
        *("reserve()", "new Stock(1)", "expect(stock).toBe(1)", "expect(1).toBe(stock)"),
        *("expect(`${a}`).toBe('')", "expect({ a }).toEqual({})", "stock.should.be.ok"),
        "if (stock < 0) throw error",
    ],
)
def test_a_test_that_calls_or_checks_something_is_not_hollow(body):
    assert not with_body("js", body).hollow


def test_a_test_whose_function_is_elsewhere_is_not_hollow():
    assert not those("hollow", FILE, 'test("a", checkStock); test("b", withDb(() => {}))')


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("expect(f).toThrow()", True),
        ("expect(f).toThrowErrorMatchingSnapshot()", True),
        ("await expect(f()).rejects.toMatchObject({})", True),
        ("await expect<Stock>(f()).rejects.not.toBe(1)", True),
        ("assert.throws(f)", True),
        ("await assert.rejects(f)", True),
        ("throws(f)", True),
        ("expect(f).to.throw(Error)", True),
        ("try { f(); expect.unreachable() } catch (error) { check(error) }", True),
        ("expect.assertions(1); try { f() } catch (error) { expect(error.code).toBe(1) }", True),
        ("t.plan(1); try { f() } catch (error) { t.assert.ifError(error) } t.ok(a)", False),
        ("expect(f).not.toThrow()", False),
        ("await expect(f()).resolves.not.toThrow()", False),
        ("await expect(f()).resolves.toBe(1)", False),
        ("expect(f).to.not.throw()", False),
        ("assert.doesNotThrow(f)", False),
        ("sinon.stub(db, 'save').rejects(new Error())", False),
        ("try { f() } catch { assert.fail() }", False),
        ("f('expect(f).toThrow()') /* toThrow() */", False),
    ],
)
def test_expecting_an_error_is_seen(body, expected):
    assert with_body("js", body).expects_error is expected


@pytest.mark.parametrize(
    ("path", "statement"),
    [
        ("a.test.ts", "const a = <Stock>b;"),
        ("a.test.mts", 'const a = await importOriginal<typeof import("./a")>();'),
        ("a.test.ts", 'let a: import("./a").Stock[];'),
        ("a.test.ts", 'export type * from "./a"; export * from "./b" with { type: "json" };'),
        ("a.test.ts", "interface Box<in out T> {\n  <A>(a: A): A\n  <B>(b: B): B\n}"),
        ("a.test.ts", "type F = {\n  (): A\n\n  /** B */\n  <\n    B\n  >(b: B): B\n}"),
        ("a.test.ts", r"const a = String.raw`C:\users\xy`;"),
        ("a.test.ts", "same<<T>(a: T) => T>()"),
        ("a.test.tsx", 'render(<a href="/?a=1&b=2">Q&A</a> as Link);'),
        ("a.test.jsx", "render(<p>it's // text</p>);"),
        ("a.test.js", "function flow(a: number): void {}"),
        ("a.TEST.CJS", "#!/usr/bin/env node"),
    ],
)
def test_every_dialect_is_read_even_where_the_grammar_lags(path, statement):
    assert list(by_name(path, f'{statement}\ntest("Q&A", () => {{}})')) == ["Q&A"]


def test_playwright_s_tags_are_read_from_the_test_and_its_groups():
    text = 'test.describe("d", { tag: "@e2e" }, () => { test("a", { tag: ["@LAW-a"] }, f) })'
    assert read(FILE, text).tests[0].tags == ("@e2e", "@LAW-a")
