"""An assertion that is turned into its opposite is reported, however either is spelled."""

from itertools import product

import pytest

from tests.changes.weakened.edits import QUIET, outcome, project

FILES = {
    "test_a.py": "def test_a(self):\n    {}\n",
    "a.test.ts": "it('a', () => {{ {} }})\n",
    "a_test.go": "package a\nfunc TestA(t *testing.T) {{\n{}\n}}\n",
    "ATest.java": "class ATest {{ @Test void a() {{ {}; }} }}\n",
    "a_spec.rb": "RSpec.describe A do\n  it('a') {{ {} }}\nend\n",
    "tests/a.rs": "#[test]\nfn a() {{ {}; }}\n",
}
# A file, the ways to make one claim, and the ways to deny it.
CLAIMS = [
    (
        "test_a.py",
        ["assert 'key' in log()", "self.assertIn('key', log())"],
        [
            "assert 'key' not in log()",
            "assert not 'key' in log()",
            "self.assertNotIn('key', log())",
            "self.assertFalse('key' in log())",
        ],
    ),
    ("test_a.py", ["assert key in log()"], ["assert key not in log()"]),
    ("test_a.py", ["assert kind(1) in (1, 2)"], ["assert kind(1) not in (1, 2)"]),
    ("test_a.py", ["self.assertRegex(log(), 'k')"], ["self.assertNotRegex(log(), 'k')"]),
    ("test_a.py", ["self.assertContains(page(), 'k')"], ["self.assertNotContains(page(), 'k')"]),
    ("test_a.py", ["assert log().startswith('k')"], ["assert not log().startswith('k')"]),
    ("test_a.py", ["assert isinstance(f(), A)"], ["assert not isinstance(f(), A)"]),
    ("test_a.py", ["self.assertIsInstance(f(), A)"], ["self.assertNotIsInstance(f(), A)"]),
    ("test_a.py", ["self.assertAlmostEqual(f(), 2)"], ["self.assertNotAlmostEqual(f(), 2)"]),
    ("test_a.py", ["assert f() == approx(2)"], ["assert f() != approx(2)"]),
    ("test_a.py", ["assert hasattr(f(), 'k')"], ["assert not hasattr(f(), 'k')"]),
    (
        "test_a.py",
        ["assert all(k in log() for k in f())"],
        ["assert all(k not in log() for k in f())"],
    ),
    ("test_a.py", ["assert f() and 'k' in log()"], ["assert f() and 'k' not in log()"]),
    ("test_a.py", ["pay.assert_called()"], ["pay.assert_not_called()"]),
    ("test_a.py", ["assert paid"], ["assert not paid"]),
    ("test_a.py", ["assert f() is not None"], ["assert f() is None"]),
    ("test_a.py", ["assert f() != 3"], ["assert f() == 3"]),
    (
        "a.test.ts",
        ["expect(log()).toContain('key')", "expect(log().includes('key')).toBe(true)"],
        ["expect(log()).not.toContain('key')", "expect(log().includes('key')).toBe(false)"],
    ),
    ("a.test.ts", ["expect(log()).toMatch(/k/)"], ["expect(log()).not.toMatch(/k/)"]),
    ("a.test.ts", ["assert.match(log(), /k/)"], ["assert.doesNotMatch(log(), /k/)"]),
    ("a.test.ts", ["assert.include(log(), 'k')"], ["assert.notInclude(log(), 'k')"]),
    ("a.test.ts", ["expect(log()).to.include('k')"], ["expect(log()).to.not.include('k')"]),
    ("a.test.ts", ["expect(f()).toBeCloseTo(2)"], ["expect(f()).not.toBeCloseTo(2)"]),
    ("a.test.ts", ["expect(f()).toHaveProperty('k')"], ["expect(f()).not.toHaveProperty('k')"]),
    ("a.test.ts", ["expect(f()).toBeInstanceOf(A)"], ["expect(f()).not.toBeInstanceOf(A)"]),
    (
        "a.test.ts",
        ["expect(f()).toMatchObject({ a: 1 })"],
        ["expect(f()).not.toMatchObject({ a: 1 })"],
    ),
    (
        "a.test.ts",
        ["expect(f().a).toBe(1)", "expect(f()!.a).toBe(1)"],
        ["expect(f().a).not.toBe(1)"],
    ),
    ("a.test.ts", ["expect(f(1, false)).toBe(1)"], ["expect(f(1)).not.toBe(1)"]),
    (
        "a.test.ts",
        ["expect(f()).toBeTruthy()", "expect(!!f()).toBe(true)"],
        ["expect(f()).toBeFalsy()"],
    ),
    ("a.test.ts", ["expect(f()).toBeDefined()"], ["expect(f()).not.toBeDefined()"]),
    (
        "a.test.ts",
        ["expect(f()).toEqual(expect.stringContaining('k'))"],
        ["expect(f()).toEqual(expect.not.stringContaining('k'))"],
    ),
    (
        "a_test.go",
        ['require.Contains(t, log(), "key")', 'if !strings.Contains(log(), "key") { t.Fatal() }'],
        ['require.NotContains(t, log(), "key")', 'if strings.Contains(log(), "key") { t.Fatal() }'],
    ),
    ("a_test.go", ['assert.Regexp(t, "k", log())'], ['assert.NotRegexp(t, "k", log())']),
    ("a_test.go", ["assert.Panics(t, run)"], ["assert.NotPanics(t, run)"]),
    ("a_test.go", ["assert.ErrorIs(t, f(), ErrA)"], ["assert.NotErrorIs(t, f(), ErrA)"]),
    ("a_test.go", ['assert.FileExists(t, "k")'], ['assert.NoFileExists(t, "k")']),
    (
        "a_test.go",
        ["if !ok() { t.Fatal() }", "if ok() { log() } else { t.Fatal() }"],
        ["if ok() { t.Fatal() }"],
    ),
    ("a_test.go", ["if f() != 3 { t.Fatal() }"], ["if f() == 3 { t.Fatal() }"]),
    (
        "a_test.go",
        ['Expect(log()).To(ContainSubstring("k"))'],
        ['Expect(log()).NotTo(ContainSubstring("k"))'],
    ),
    (
        "ATest.java",
        ['assertThat(log()).contains("key")', 'assertTrue(log().contains("key"))'],
        ['assertThat(log()).doesNotContain("key")', 'assertFalse(log().contains("key"))'],
    ),
    (
        "ATest.java",
        ['assertThat(log()).startsWith("k")'],
        ['assertThat(log()).doesNotStartWith("k")'],
    ),
    (
        "ATest.java",
        ['assertThat(f()).containsKey("k")'],
        ['assertThat(f()).doesNotContainKey("k")'],
    ),
    ("ATest.java", ["assertThat(f()).isIn(1, 2)"], ["assertThat(f()).isNotIn(1, 2)"]),
    (
        "ATest.java",
        ['assertThat(log(), containsString("k"))'],
        ['assertThat(log(), not(containsString("k")))'],
    ),
    ("ATest.java", ["verify(bank).pay(3)"], ["verify(bank, never()).pay(3)"]),
    (
        "a_spec.rb",
        ["expect(log).to include('k')"],
        ["expect(log).not_to include('k')", "expect(log).to_not include('k')"],
    ),
    ("a_spec.rb", ["expect(log).to match(/k/)"], ["expect(log).not_to match(/k/)"]),
    (
        "a_spec.rb",
        ["assert_includes log, 'k'"],
        ["refute_includes log, 'k'", "assert_not_includes log, 'k'"],
    ),
    ("a_spec.rb", ["assert_match(/k/, log)"], ["assert_no_match(/k/, log)"]),
    ("a_spec.rb", ["assert log =~ /k/"], ["assert log !~ /k/"]),
    (
        "a_spec.rb",
        ["expect { pay }.to change { total }"],
        ["expect { pay }.not_to change { total }"],
    ),
    ("tests/a.rs", ['assert!(log().contains("k"))'], ['assert!(!log().contains("k"))']),
    ("tests/a.rs", ["assert!(matches!(f(), A::B))"], ["assert!(!matches!(f(), A::B))"]),
    ("a_spec.rb", ["flunk unless ok(1)", "assert ok(1)"], ["flunk if ok(1)", "refute ok(1)"]),
    ("tests/a.rs", ["assert!(ok())", "if !ok() { panic!() }"], ["assert!(!ok())"]),
    ("tests/a.rs", ["assert_eq!(f(), 3)"], ["assert_ne!(f(), 3)"]),
]


def edit(path, old, new):
    return outcome(*(project(path, {path: FILES[path].format(claim)}) for claim in (old, new)))


def test_a_new_argument_that_is_false_denies_nothing():
    assert edit("a.test.ts", "expect(f(1)).toBe(1)", "expect(f(1, false)).toBe(1)") == QUIET


def test_a_claim_and_its_denial_may_both_be_respelled():
    old = "assert spec.contains(good)\n    assert not spec.contains(bad)"
    assert edit("test_a.py", old, "assert bad not in spec\n    assert good in spec") == QUIET


def pairs(choose):
    return [(path, *pair) for path, yes, no in CLAIMS for pair in choose(yes, no)]


@pytest.mark.parametrize(
    ("path", "old", "new"), pairs(lambda yes, no: [*product(yes, no), *product(no, yes)])
)
def test_the_opposite_claim_is_reported(path, old, new):
    assert edit(path, old, new) != QUIET


@pytest.mark.parametrize(
    ("path", "old", "new"),
    pairs(lambda *sides: [(a, b) for side in sides for a, b in product(side, side) if a != b]),
)
def test_the_same_claim_in_other_words_is_not(path, old, new):
    assert edit(path, old, new) == QUIET
