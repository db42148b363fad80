"""What each real runner says of each kind of failure. A test is named for the kind that it is."""

import pytest

from evidence_ladder.tdd.diagnosis import IMPORT_ERROR_IN_RED
from tests.support.suites import command, go_project, junit, lisp_project, manifest, node_project

EVERY_KIND = ("not-defined", "not-a-function", "no-value", "assertion", "timeout")
SCRIPT = """
test("not-defined", () => reserve(1));
test("not-a-function", () => ({}).reserve(1));
test("no-value", () => [][0].qty);
test("assertion", () => expect(3).toBe(4));
test("timeout", () => new Promise(() => {}), 5);
test("snapshot", () => expect("a").toMatchInlineSnapshot(`"b"`));
test("assertion on objects", () => expect({ a: 1, b: 2 }).toEqual({ a: 0, b: 2 }));
"""


def red(project, *arguments):
    return project.cli("tdd", "red", *arguments, "--format", "json").json


def places(step):
    return {(failure["location"], failure["kind"]) for failure in step["failures"]}


def lines(file, first, kinds):
    return {(f"{file}:{line}", kind) for line, kind in enumerate(kinds, first)}


def compared(step):
    return {(failure["expected"], failure["actual"]) for failure in step["failures"]}


def test_pytest(project):
    project.write(
        "tests/test_a.py",
        """
        def test_1(): reserve(1)
        def test_2(): print.__doc__(1)
        def test_3(): None.qty
        def test_4(): assert len("abc") == 4
        def test_5(): raise TimeoutError
        def test_6(): assert "NameError: name 'x' is not defined" == ""
        """,
    )
    project.write("tests/test_import.py", "import stock\n")
    project.write("tests/test_broken.py", "\n\ndef test(:\n")
    project.write("tests/test_code.py", "import broken\n")
    project.write("broken.py", "def reserve(\n")
    step = red(project)
    assert places(step) == lines("tests/test_a.py", 1, [*EVERY_KIND, "assertion"]) | {
        ("tests/test_import.py:1", "import-error"),
        ("tests/test_broken.py:2", "broken-test"),
        ("broken.py:1", "syntax-error"),
    }
    assert ("4", "3") in compared(step)
    assert (step["state"], step["judgment"]) == ("RED", "FAILURE")


@pytest.mark.parametrize(
    ("runner", "head", "load"),
    [
        ("vitest", 'import { expect, test } from "vitest";', "import {};"),
        ("jest", "", "require({});"),
    ],
)
def test_vitest_and_jest(project, runner, head, load):
    node_project(project, runner)
    project.write("test/a.test.js", (head + SCRIPT).encode())
    project.write("test/import.test.js", load.format('"../stock.js"'))
    project.write("test/broken.test.js", 'test("x", () => {')
    project.write("test/code.test.js", load.format('"../broken.js"'))
    project.write("broken.js", "function reserve( {")
    step = red(project)
    assert places(step) == lines("test/a.test.js", 2, [*EVERY_KIND, "snapshot", "assertion"]) | {
        ("test/import.test.js:1", "import-error"),
        ("test/broken.test.js:1", "broken-test"),
        ("broken.js:1", "syntax-error"),
    }
    assert ("4", "3") in compared(step)
    assert any('"a": 0' in (one or "") and '"a": 1' in other for one, other in compared(step))


def test_go(project):
    go_project(project)
    bodies = {
        "not-defined": "Reserve()",
        "not-a-function": "n := 1; n()",
        "no-value": "var p *int; t.Log(*p)",
        "assertion": 't.Errorf("Reserve() = %d, want %d", 3, 4)',
        "type-error": 'var n int = ""; t.Log(n)',
    }
    for kind, body in bodies.items():
        test = f'package a\nimport "testing"\nfunc TestA(t *testing.T) {{ {body} }}\n'
        project.write(f"{kind}/a_test.go", test)
    step = red(project)
    assert places(step) == {(f"{kind}/a_test.go:3", kind) for kind in bodies}
    assert ("4", "3") in compared(step)
    project.write("import/a_test.go", 'package a\nimport "example.com/shop/stock"\n')
    assert places(red(project, "import")) == {("import/a_test.go:2", "import-error")}
    project.write("broken/a_test.go", "package a\nfunc TestA( {")
    assert places(red(project, "broken")) == {("broken/a_test.go:2", "broken-test")}


def test_fiveam(project):
    lisp_project(
        project,
        """
        (test not-defined (is (release 1)))
        (test not-a-function (is (funcall (read-from-string "5"))))
        (test no-value (is (1+ (read-from-string "nil"))))
        (test assertion (is (= 4 (shop:reserve 5 2))))
        (test timeout (sb-ext:with-timeout 0.01 (sleep 600)))
        """,
    )
    step = red(project)
    assert places(step) == lines("tests.lisp", 6, EVERY_KIND)
    assert ("4", "3") in compared(step)
    assert places(red(project, "tests.lisp::assertion")) == {("tests.lisp:9", "assertion")}


@pytest.mark.parametrize(
    ("test", "kind", "judgment"),
    [
        ("(test a (is (shop:release 1)))", "not-defined", "SUCCESS"),
        ("(test a (is", "broken-test", "FAILURE"),
    ],
)
def test_a_lisp_file_that_cannot_be_read(project, test, kind, judgment):
    lisp_project(project, test)
    step = red(project)
    assert (places(step), step["judgment"]) == ({("tests.lisp:6", kind)}, judgment)


def test_a_conftest_that_imports_missing_code_is_a_proper_red(project):
    project.write("tests/conftest.py", "import stock\n")
    project.write("tests/test_a.py", "def test_a(): pass\n")
    step = red(project)
    assert (places(step), step["judgment"]) == (
        {("tests/conftest.py:1", "import-error")},
        "SUCCESS",
    )


@pytest.mark.parametrize(
    ("text", "kind", "expected", "actual"),
    [
        ("Failed: Timeout >1.0s", "timeout", None, None),
        ("E       fixture 'stock' not found", "not-defined", None, None),
        ("panic: test timed out after 1s", "timeout", None, None),
        ("assert [+ received] == [- snapshot]", "snapshot", "[- snapshot]", "[+ received]"),
        ("AssertionError: 1 != 2", "assertion", "2", "1"),
        ("assert -1 >= 0", "assertion", ">= 0", "-1"),
        ("a_test.go:9: expected 1, got 2", "assertion", "1", "2"),
        ("AssertionError: expected:<1> but was:<2>", "assertion", "1", "2"),
        ("SyntaxError: Unexpected end of JSON input", "other", None, None),
        ("SyntaxError: './a' does not provide an export named 'b'", "import-error", None, None),
    ],
)
def test_the_words_of_plugins_and_other_runners(project, text, kind, expected, actual):
    [failure] = red(project, "--junit", project.write("j.xml", junit(a=text)))["failures"]
    assert (failure["kind"], failure["expected"], failure["actual"]) == (kind, expected, actual)


def test_an_import_error_has_one_wording_in_red_and_is_quoted_after_it(project):
    report = project.write("j.xml", junit(a="Error: Cannot find module './stock'"))
    assert red(project, "--junit", report)["failures"][0]["diagnosis"] == IMPORT_ERROR_IN_RED
    for form in ("text", "markdown"):
        assert "./stock" not in project.cli("tdd", "red", "--junit", report, "--format", form).out
    assert "./stock" in project.cli("tdd", "green", "--junit", report).out


def test_a_failure_that_names_no_place_is_placed_at_its_test(project):
    project.write("tests/test_a.py", "\n\nclass TestA:\n    def test_b(self): pass\n")
    case = '<testcase classname="tests.test_a.TestA" name="test_b[1]"><failure/></testcase>'
    report = project.write("j.xml", f"<testsuite>{case}</testsuite>")
    assert places(red(project, "--junit", report)) == {("tests/test_a.py:3", "other")}


def test_a_typecheck_in_unknown_words_is_a_type_error_however_much_it_says(project):
    typecheck = "echo wrong; yes '' | head -c 900000; echo types; exit 1"
    manifest(project, {"unit": command(typecheck=typecheck)})
    step = red(project)
    assert (step["state"], step["judgment"]) == ("RED", "SUCCESS")
    assert places(step) == {(None, "type-error")}
