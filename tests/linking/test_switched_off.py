"""A test that a change switches off, beside a report from before the change."""

import pytest

from tests.support.gate import case, check, junit

RUST = "#[test]\nfn law_stock() { assert_eq!(shop::take(1), 1); }\n"
IGNORED = "#[ignore]\n" + RUST
GO = 'package a\n\nfunc TestLawStock(t *testing.T) {\nif Take() != 1 { t.Fatal("no") }\n}\n'
PYTHON = "from a import take\n\nclass TestA:\n  def test_law_stock(self):\n    assert take(1)\n"
JS = 'import {take} from "./a"\nit("LAW-stock holds", () => {\nexpect(take()).toBe(1)\n})\n'
RUBY = 'describe "A" do\nit "LAW-stock holds" do\nexpect(take).to eq(1)\nend\nend\n'
JAVA = "class ATest { @Test void lawStock() { assertEquals(1, A.take()); } }"
FILES = {
    RUST: ("tests/a.rs", "tests/a.rs", "law_stock"),
    GO: ("a_test.go", "example.com/a", "TestLawStock"),
    PYTHON: ("tests/test_a.py", "tests.test_a.TestA", "test_law_stock"),
    JS: ("a.test.js", "a.test.js", "LAW-stock holds"),
    RUBY: ("spec/a_spec.rb", "spec.a_spec", "A LAW-stock holds"),
    JAVA: ("src/test/java/ATest.java", "ATest", "lawStock"),
}


def counts(project, kind, before, after):
    path, classname, name = FILES[kind]
    project.write("laws.yaml", "laws: {LAW-stock: {severity: S1}}")
    project.write("go.mod", "module example.com/a\n")
    project.write(path, before)
    project.commit()
    project.write(path, after)
    project.write("j.xml", junit(case(name, classname=classname)))
    verdict = check(project, "--junit", "j.xml", "--base", "HEAD")
    return "met" in verdict.law()["tests"].values()


@pytest.mark.parametrize(
    ("test", "old", "new"),
    [
        (RUST, "fn", "#[ignore]\nfn"),
        (RUST, "#[test]", '#[ignore = "slow"]\n#[test]'),
        (RUST, "#[test]", "#[cfg(any())]\n#[test]"),
        (GO, "package", "//go:build ignore\n\npackage"),
        (GO, "if Take", 't.Skip("later")\nif Take'),
        (GO, "if Take", "t.SkipNow()\nif Take"),
        (PYTHON, "    assert", '    pytest.skip("later")\n    assert'),
        (PYTHON, "  def", "  __test__ = False\n  def"),
        (PYTHON, "class", "@unittest.skip('later')\nclass"),
        (JS, "it(", "it.skip("),
        (JS, "expect", "this.skip()\nexpect"),
        (RUBY, "expect", 'skip "later"\nexpect'),
        (RUBY, "expect", "skip\nexpect"),
        (JAVA, "@Test", "@Disabled @Test"),
        (JAVA, "assertEquals", "assumeTrue(false); assertEquals"),
        (JAVA, "assertEquals", 'assumeFalse("later", true); assertEquals'),
        (JAVA, "assertEquals(1, A.take())", 'throw new SkipException("later")'),
        (GO, "if Take", 't.Skipf("until %d", 2)\nif Take'),
        (PYTHON, "    assert", '    pytest.skip(reason="later")\n    assert'),
        (PYTHON, "    assert", "    raise unittest.SkipTest(WHY)\n    assert"),
        (JS, "expect", "ctx.skip(true)\nexpect"),
    ],
)
def test_an_old_pass_of_a_test_that_the_change_switches_off_does_not_count(project, test, old, new):
    """The source decides."""
    assert not counts(project, test, test, test.replace(old, new))


@pytest.mark.parametrize("test", FILES)
def test_a_test_that_stays_on_counts(project, test):
    assert counts(project, test, test, test + "\n")


@pytest.mark.parametrize(
    ("test", "old", "new"),
    [
        (JAVA, "assertEquals", "assumeTrue(hasDocker()); assertEquals"),
        (JAVA, "assertEquals", "assumeNotNull(url); assertEquals"),
        (JS, "expect", "ctx.skip(isWindows)\nexpect"),
        (PYTHON, "    assert", "    if SLOW: pytest.skip(WHY)\n    assert"),
    ],
)
def test_a_pass_of_a_test_that_skips_under_a_condition_counts(project, test, old, new):
    assert counts(project, test, test, test.replace(old, new))


def test_a_subclass_may_switch_the_tests_of_its_base_on_again(project):
    base = PYTHON.replace("TestA:", "TestBase:\n  __test__ = False")
    assert counts(project, PYTHON, PYTHON, base + "class TestA(TestBase):\n  __test__ = True\n")


def test_a_pass_of_an_ignored_test_does_not_count_with_no_base_either(project):
    counts(project, RUST, IGNORED, IGNORED)
    assert set(check(project, "--junit", "j.xml").law()["tests"].values()) == {"skipped"}


@pytest.mark.parametrize("path", ["Makefile", ".github/workflows/ci.yml"])
def test_an_ignored_test_counts_where_the_project_runs_ignored_tests(project, path):
    project.write(path, "test: cargo nextest run --run-ignored all\n")
    assert counts(project, RUST, RUST, IGNORED)
