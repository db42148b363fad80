"""Whether a test can fail, told the same way in every language."""

import pytest

from evidence_ladder.languages import language_of, parse
from evidence_ladder.testcode.walk import Walk
from tests.languages.reading import around, by_name, those, with_body

HOLLOW = {
    "py": [
        'print("TODO")\nlogging.getLogger(__name__).info("later {}".format(1))',
        "return\nassert take(5) == 9",
        "if True:\n    return\nassert take(5) == 9",
        "if False:\n    assert take(5) == 9",
        "for n in []:\n    assert take(n) == 9",
        "def check():\n    assert take(5) == 9",
        'assert (take(5) == 9, "a tuple")',
        "assert (n > 0 for n in take(5))",
        "assert take(5) == 9 or True",
        "left = take(5)\nassert left or not left",
        "assert len(take(5)) >= 0",
        "left = take(5)\nassert left == left",
        "ok = True\nassert ok",
        "take(5)\nassert True",
        "self.assertTrue(take(5) or True)",
        "with pytest.raises(ValueError):\n    raise ValueError",
        "try:\n    assert take(5) == 9\nexcept Exception as error:\n    print(error)",
        "try:\n    self.assertEqual(take(5), 9)\nexcept (KeyError, AssertionError):\n    undo()",
        "try:\n    check_left(5, 9)\nexcept:\n    pass",
        "try:\n    assert take(5) == 9\nexcept Exception as error:\n    print(repr(error))",
        "try:\n    assert take(5) == 9\nfinally:\n    return",
        "try:\n    take(5)\n    pytest.fail()\nexcept:\n    pass",
        "assert take(5) == 9 or 1 == 1",
        "with suppress(AssertionError):\n    assert take(5) == 9",
        'import logging\nlogging.info("at %s", datetime.now())',
        'assert {"left": take(5) == 9}',
        'assert f"left: {take(5)}"',
        "if 1 > 2:\n    assert take(5) == 9",
        "for n in range(0):\n    assert take(n) == 9",
        "cases = []  # add cases\nfor n in cases:\n    assert take(n) == 9",
        "def boom():\n    raise KeyError\ntake(boom)\nassert True",
    ],
    "js": [
        'console.log("TODO")',
        "return; expect(take(5)).toBe(9)",
        "if (false) { expect(take(5)).toBe(9) }",
        "const check = () => { expect(take(5)).toBe(9) }",
        "expect(take(5) === 9 || true).toBe(true)",
        "assert.ok(take(5) === 9 || true)",
        "expect(take(5) === 9)",
        "take(5); setTimeout(() => expect(left()).toBe(9), 10)",
        "expect(take(5)).toBeDefined",
        "take(5); t.pass()",
        "const left = take(5); expect(left).toBe(left)",
        "const ok = true; expect(ok).toBe(true)",
        "expect(take(5).length).toBeGreaterThanOrEqual(0)",
        "try { expect(take(5)).toBe(9) } catch (error) { console.error(error) }",
        "try { take(5); assert.fail() } catch {}",
        "await take(5).then((left) => expect(left).toBe(9)).catch(() => {})",
        "await take(5).then((left) => expect(left).toBe(9)).catch(console.error)",
        "await take(5).then((left) => expect(left).toBe(9)).catch((e) => console.log(e))",
        "await expect(take(5)).resolves.toBe(9).catch(() => {})",
        "const cases = []; cases.forEach((n) => expect(take(n)).toBe(9))",
        "expect.assertions(1); expect(true).toBe(true)",
        "expect([take(5)]).toBeTruthy()",
        'console.log("TODO"); done()',
        "await new Promise((resolve) => setTimeout(resolve, 10))",
    ],
    "go": [
        't.Parallel(); t.Log("TODO"); fmt.Println(1)',
        "return; if Take(5) != 9 { t.Fail() }",
        "if Take(5) != 9 && false { t.Fail() }",
        "assert.True(t, Take(5) == 9 || true)",
        "left := stock(t, 5); _ = left; assert.True(t, true)",
        "left := Take(5); assert.Equal(t, left, left)",
        "assert.GreaterOrEqual(t, len(Take(5)), 0)",
        "for _, n := range []int{} { if Take(n) != 9 { t.Fail() } }",
        "rows := []row{\n// TODO: Add test cases.\n}\n"
        "for _, row := range rows { t.Run(row.name, func(t *testing.T) { leaves(t, row) }) }",
    ],
    "java": [
        'System.out.println("TODO"); LOG.info("later");',
        "if (true) return; assertEquals(9, take(5));",
        "assertTrue(take(5) == 9 || true);",
        'take(5); assertTrue("a message", true);',
        "assertThat(take(5) == 9);",
        "try { assertEquals(9, take(5)); } catch (Throwable e) { log.warn(e.getMessage()); }",
        "try { assertEquals(9, take(5)); } catch (AssertionError e) { e.printStackTrace(); }",
        'LoggerFactory.getLogger(A.class).info("TODO");',
        "for (int n : List.of()) { assertEquals(9, take(n)); }",
        "Runnable r = () -> assertEquals(9, take(5));",
        "assertThrows(Refused.class, () -> { throw new Refused(); });",
    ],
    "rs": [
        "",
        'println!("TODO {}", 1);',
        "assert_eq!(2 + 2, 4);",
        "let result = 2 + 2; assert_eq!(result, 4);",
        "return; assert_eq!(take(5), 9);",
        "assert!(take(5) == 9 || true);",
        "let _ = std::panic::catch_unwind(|| assert_eq!(take(5), 9));",
        "let left = take(5); assert!(left.is_ok() || left.is_err());",
        "for n in vec![] { assert_eq!(take(n), 9); }",
    ],
    "rb": [
        "# later",
        'puts "TODO"',
        "expect(true).to be true",
        "assert true",
        "pass",
        "[].each { |n| expect(take(n)).to eq 9 }",
        "ok = true\nexpect(ok).to be true",
        "next\nexpect(take(5)).to eq 9",
        "expect(take(5)).to eq 9 unless true",
        "expect(take(5) == 9 || true).to be_truthy",
        "expect(take(5) == 9)",
        "expect(take(5)).to eq 9\nrescue RSpec::Expectations::ExpectationNotMetError\nnil",
        "begin\nassert_equal 9, take(5)\nrescue Exception => error\nputs error\nend",
    ],
}
SMOKE = {
    "py": ["take(5)", "print(take(5))", "take(5) == 9", "checkout(cart)", "import stock"],
    "js": ["take(5)", "console.log(await take(5))", "await stock.ready"],
    "go": ["Take(5)", 'if Take(5) != 9 { t.Log("wrong") }'],
    "java": ["Stock.take(5);", "new Stock(5);"],
    "rs": ["take(5);", 'println!("{}", take(5));'],
    "rb": ["Stock.take(5)", "subject"],
}
SOUND = {
    "py": [
        "if take is None:\n    return\nassert take(5) == 9",
        "if a:\n    return\nelif b:\n    pass\nelse:\n    return\nassert take(5) == 9",
        "while True:\n    take(5)\n    break\nassert left",
        "if take(5):\n    return\nassert False",
        "def check():\n    assert take(5) == 9\nrun(check)",
        "hit = False\ndef spy():\n    nonlocal hit\n    hit = True\nrun(spy)\nassert hit",
        "seen = []\ntake(seen)\nassert seen",
        "assert stock.count >= 0",
        'self.assertExists("a.txt")',
        'self.assertRendersEqual("a", "a")',
        "try:\n    assert take(5) == 9\nexcept KeyError:\n    pass",
        "try:\n    assert take(5) == 9\nexcept AssertionError:\n    undo()\n    raise",
        "try:\n    assert take(5) == 9\nexcept Exception as error:\n    errors.append(error)",
        "try:\n    take(5)\n    pytest.fail()\nexcept Exception:\n    pass",
        "try:\n    take(5)\nexcept Exception:\n    assert False",
        "self.leaves(5, 9)",
        "for _ in range(3):\n    with suppress(AssertionError):\n        assert take(5) == 9\n"
        "        return\nraise TimeoutError",
        "cases = []\nfill(cases)\nfor n in cases:\n    assert take(n) == 9",
        'assert f"{take(5)}"',
    ],
    "js": [
        "return check(); function check() { expect(take(5)).toBe(9) }",
        "try { expect(take(5)).toBe(9) } catch (error) { done(error) }",
        "try { take(5) } catch { expect(true).toBe(false) }",
        "expect.assertions(1); on('take', () => expect(true).toBe(true))",
        "await request(app).get('/').expect(200)",
        "taken = false; take(5); expect(taken).toBe(true)",
        "screen.getByText('9 left')",
        "try { take(9) } catch { return } throw new Error('no refusal')",
        "switch (take(5)) { case 9: break; default: throw new Error('wrong') }",
        "expect('A-1').toBeValidSku()",
        "setTimeout(() => { expect(left()).toBe(9); t.end() })",
        "setTimeout(() => expect(left()).toBe(9)); await sleep(5)",
        "setTimeout(() => expect(left()).toBe(9)); vi.runAllTimers()",
        "await new Promise((end) => { setTimeout(() => end(expect(left()).toBe(9))) })",
        "take(5).then((left) => expect(left).toBe(9)).catch((error) => done(error))",
        "take(5).then((left) => expect(left).toBe(9)).catch(done)",
        "expect([...take(5)]).not.toBeEmpty()",
    ],
    "go": [
        "leaves(t, 5, 9)",
        "if err := Take(5); err != nil { panic(err) }",
        'defer func() { recover() }(); Take(9); t.Fatal("no panic")',
        "if Take(5) != 9 { log.Fatal(1) }",
    ],
    "java": [
        'assertEquals("a message", 9, take(5));',
        'assertEquals("9", take(5), "a message");',
        'assertTrue("a message", take(5) == 9);',
        "try { assertEquals(9, take(5)); } catch (Exception e) {}",
        "then(take(5)).isEqualTo(9);",
        "verify(stock).take(5);",
        'assertThat("A-1", isValidSku());',
        'when().get("/").then().statusCode(200);',
    ],
    "rs": [
        "take(5).unwrap();",
        "take(5)?; Ok(())",
        "assert!(matches!(take(5), Some(n) if n > 0));",
        "leaves!(5 => 9);",
    ],
    "rb": [
        "is_expected.to be_valid",
        "_(take(5)).must_equal 9",
        "take(5).should == 9",
        "begin\nexpect(take(5)).to eq 9\nrescue => error\nputs error\nend",
        "raise 'wrong' unless Stock.take(5) == 9",
    ],
}


def each(bodies):
    return pytest.mark.parametrize(
        ("ending", "body"), [(ending, body) for ending in bodies for body in bodies[ending]]
    )


@each(HOLLOW)
def test_a_test_that_cannot_fail_is_hollow(ending, body):
    """It only prints, or no assertion of it can count."""
    test = with_body(ending, body)
    assert (test.hollow, test.smoke, test.expects_error) == (True, False, False)


@each(SMOKE)
def test_a_test_that_calls_code_and_asserts_nothing_is_a_smoke_test(ending, body):
    test = with_body(ending, body)
    assert (test.hollow, test.smoke) == (False, True)


@each(SOUND)
def test_a_test_that_can_fail_is_neither(ending, body):
    test = with_body(ending, body)
    assert (test.hollow, test.smoke) == (False, False)


def test_calls_are_followed_into_helpers():
    text = """
        from tests.support import leaves_too
        from shop import take
        def leaves(n): deeper(n)
        def deeper(n): assert take(n) == 9
        def check(n): check(take(n))
        def test_local(): leaves(5)
        def test_imported(): leaves_too(5)
        def test_fixture(snap): snap(take(5))
        def test_idle(): check(5)
        """
    assert [name for name, test in by_name("test_a.py", text).items() if test.smoke] == [
        "test_idle"
    ]


@pytest.mark.parametrize(
    ("helper", "body", "is_hollow"),
    [
        ('print("TODO")', "check()", True),
        ("pass", "check()", True),
        ("assert True", "check(take(5))", True),
        ("with suppress(Exception): assert take(5) == 9", "check()", True),
        ('print("TODO")', "check(take(5))", False),
        ("print(take(5))", "check()", False),
        ("return stock.left", "check()", False),
    ],
)
def test_a_helper_that_cannot_fail_counts_as_if_it_were_written_out(helper, body, is_hollow):
    text = f"def check(n=0):\n    {helper}\ndef test_a():\n    {body}"
    test = by_name("test_a.py", text)["test_a"]
    assert (test.hollow, test.smoke) == (is_hollow, not is_hollow)


def test_a_test_whose_function_is_given_by_name_is_judged_by_that_function():
    text = """
        import { elsewhere } from "./more"
        function todo() { console.log("TODO") }
        const takes = () => { expect(take(5)).toBe(9) }
        const refuses = () => { expect(() => take(9)).toThrow() }
        const run = () => {}
        it("todo", todo); it("takes", takes); it("refuses", refuses); it("imported", elsewhere)
        for (const run of cases) it("shadowed", run)
        """
    assert those("hollow", "a.test.js", text) == ["todo"]
    assert those("expects_error", "a.test.js", text) == ["refuses"]


def test_a_long_sum_is_not_too_deep():
    assert with_body("java", "Stock.take(" + '"a" + ' * 2000 + "1);").smoke


def test_a_test_of_equality_may_compare_a_value_with_itself():
    text = "def test_eq_is_reflexive():\n    a = Money(1)\n    assert a == a"
    assert not by_name("test_a.py", text)["test_eq_is_reflexive"].hollow


@pytest.mark.parametrize(
    ("ending", "body", "claim"),
    [
        ("py", "assert not (left != 9)", "EQUAL left 9"),
        ("py", "self.assertGreater(left, 9)", "ORDER left 9"),
        ("js", "expect(left).not.toBe(9)", "UNEQUAL left 9"),
        ("js", "expect(left).toBeTruthy()", "TRUE left"),
        ("go", 'if left != 9 { t.Errorf("no") }', "EQUAL left 9"),
        ("go", 'require.Equal(t, 9, left, "no")', "EQUAL left 9"),
        ("java", "assertThat(left).isCloseTo(9);", "NEAR left 9"),
        ("java", "assertNotNull(left);", "TRUE left"),
        ("rs", 'assert_ne!(left, 9, "no");', "UNEQUAL left 9"),
        ("rb", "expect(left).to include(9)", "CONTAINS left 9"),
        ("rb", "refute_equal 9, left", "UNEQUAL left 9"),
    ],
)
def test_an_assertion_has_a_relation_a_subject_and_what_it_expects(ending, body, claim):
    path, text = around(ending, body)
    language, tree = language_of(path).grammar, parse(path, text.encode())
    (found,) = Walk(language, next(tree.root.find(language.kinds.functions))["body"]).assertions
    operands = (node.text for node in (found.subject, *found.expected))
    assert " ".join([found.relation.name, *operands]) == claim
