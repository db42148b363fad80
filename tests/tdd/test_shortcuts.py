"""What the cycle remembers of a test's source, and the shortcuts that this refuses."""

from xml.sax.saxutils import quoteattr

import pytest

from tests.support.suites import go_project, junit, lisp_project, node_project

RED = """
import pytest
from seats import book

FULL = 0

def assert_free(seats, number):
    assert seats == number

def test_old():
    assert book(9, 0) == 9

@pytest.mark.parametrize("taken", [2])
def test_new(taken):
    wanted = 3
    assert book(5, taken) == wanted
    assert book(2, 2) == FULL
    assert_free(book(4, 3), 1)
"""
_ENDINGS = {"pass": "", "fail": "<failure/>", "skip": "<skipped/>"}


def step(project, *arguments):
    return project.cli("tdd", *arguments, "--format", "json").json


def reported(project, name, *target, old="pass", new=None):
    """A step on the report that pytest would have written."""
    endings = {"test_old": old, "test_new[2]": new}
    cases = (
        f'<testcase classname="test_seats" name="{test}">{_ENDINGS[ending]}</testcase>'
        for test, ending in endings.items()
        if ending
    )
    report = project.write("j.xml", f"<testsuite>{''.join(cases)}</testsuite>")
    return step(project, name, *target, "--junit", report)


@pytest.fixture
def red(project):
    project.write("test_seats.py", RED)
    assert reported(project, "red", new="fail")["nextStep"] == "implement"
    return project


@pytest.mark.parametrize("name", ["green", "refactor"])
@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("== wanted", ">= wanted", "`assert book(5, taken) == wanted`"),
        ("wanted = 3", "wanted = 5", "`assert book(5, taken) == wanted`"),
        ("FULL = 0", "FULL = 2", "`assert book(2, 2) == FULL`"),
        ("[2])", "[0])", "`2`"),
        ("3), 1)", "3), 4)", "`assert seats == number`"),
        ("seats == number", "seats", "`assert seats == number`"),
        ("    assert book(2", "    return\n    assert book(2", "`assert book(2, 2) == FULL`"),
        ("test_new", "test_other", "deleted or renamed: `test_new`"),
    ],
)
def test_a_red_test_that_was_made_to_pass_earns_nothing(red, name, old, new, said):
    red.edit("test_seats.py", old, new)
    judged = reported(red, name, new=None if "renamed" in said else "pass")
    assert (judged["judgment"], said in judged["reason"]) == ("FAILURE", True), judged["reason"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("book(5, taken)", "book(  # five seats\n        5,\n        (taken),\n    )"),
        ('"taken", [2]', "'taken', [2, 2]"),
        ("    wanted = 3\n", "    book(1, 1)\n    wanted = 3\n    assert book(1, 0)\n"),
        ("== 9", "> 8"),
    ],
)
def test_its_layout_and_its_setup_may_change_and_it_may_ask_for_more(red, old, new):
    red.edit("test_seats.py", old, new)
    assert reported(red, "green", new="pass")["judgment"] == "SUCCESS"


def test_a_red_test_that_did_not_run_is_asked_for_until_it_does(red):
    judged = reported(red, "green", "test_seats.py::test_old")
    assert (judged["judgment"], judged["reason"]) == (
        "FAILURE",
        "A red test did not run: `test_new`.",
    )
    assert reported(red, "green", new="pass")["judgment"] == "SUCCESS"


def test_a_wrong_test_is_corrected_by_showing_it_red_again(red):
    red.edit("test_seats.py", "wanted = 3", "wanted = 4")
    assert "undo the code" in reported(red, "green", new="pass")["next"]
    assert reported(red, "red", new="fail")["nextStep"] == "implement"
    assert reported(red, "green", new="pass")["judgment"] == "SUCCESS"


def test_characterize_is_no_way_around_green(red):
    assert reported(red, "characterize", "test_seats.py", new="pass")["judgment"] == "FAILURE"


def test_a_green_test_may_be_red_again_only_once_it_is_edited(red):
    reported(red, "green", new="pass")
    assert [reported(red, "red", new="fail")["judgment"] for _ in "12"] == ["FAILURE"] * 2
    red.edit("test_seats.py", "FULL = 0", "FULL = None")
    assert reported(red, "red", new="fail")["nextStep"] == "implement"


def test_an_older_test_that_passes_beside_the_red_one_is_no_warning_in_the_text(project):
    def ending():
        reported(project, "red", new="fail")
        project.cli("tdd", "reset")
        return project.cli("tdd", "red", "--junit", "j.xml").out.splitlines()[-2]

    project.write("test_seats.py", RED)
    assert ending().startswith("WARNING: Some tests failed, but 1 passed that may be new")
    project.write("test_seats.py", RED.partition("@")[0])
    project.commit()
    project.write("test_seats.py", RED)
    assert ending().startswith("SUCCESS: There is 1 failure, as expected before the code")
    project.write("test_seats.py", RED.partition("@")[0].replace("def test_", "def test_renamed_"))
    project.commit()
    project.write("test_seats.py", RED)
    assert ending().startswith("SUCCESS")
    project.write("test_seats.py", RED.partition("@")[0].replace("assert ", "assert not "))
    project.commit()
    project.write("test_seats.py", RED)
    assert ending().startswith("WARNING")


def test_a_test_that_passes_at_once_is_sent_to_characterize_which_stops_the_clock(project):
    project.write("test_seats.py", RED)
    advice = reported(project, "red", "test_seats.py")["next"]
    assert advice.endswith("run `evidence-ladder tdd characterize test_seats.py`.")
    assert reported(project, "characterize", "test_seats.py")["judgment"] == "SUCCESS"
    status = step(project, "status")
    assert (status["redSeconds"], status["failuresInARow"]) == (None, 0)


def test_characterize_refuses_a_hollow_test_and_says_when_it_cannot_tell(project):
    project.write("test_seats.py", "def test_old():\n    assert True\n")
    assert "whatever the code did" in reported(project, "characterize", "test_seats.py")["reason"]
    report = project.write("j.xml", junit(a="pass"))
    assert (
        "may assert nothing" in step(project, "characterize", ".", "--junit", report)["warnings"][0]
    )


def test_a_star_import_leaves_a_missing_name_to_the_code(project):
    project.write("seats.py")
    project.write("test_seats.py", "from seats import *\ndef test_a():\n    assert book(1)\n")
    assert step(project, "red")["judgment"] == "SUCCESS"


@pytest.mark.parametrize(
    "test", ["(): math.floor(book(1))", "(tmp_pth): book(1)", "(): pytest.raisse(book)"]
)
def test_a_test_that_no_code_could_fix_is_no_red(project, test):
    project.write("seats.py", "def book(n): return n\n")
    project.write("test_seats.py", f"import pytest\nfrom seats import book\ndef test_a{test}\n")
    assert step(project, "red")["reason"].startswith("No code could make")


@pytest.mark.parametrize(
    ("body", "is_placeholder"),
    [
        ("assert False", 1),
        ("book(1); pytest.fail('later')", 1),
        ("assert book(1) == 2", 0),
        ("if book(1): pytest.fail('booked')", 0),
        ("if book(1): return\n    assert False", 0),
    ],
)
def test_a_red_that_only_stands_in_for_a_test_fails(project, body, is_placeholder):
    project.write("test_seats.py", f"def test_new():\n    {body}\n")
    case = '<testcase classname="test_seats" name="test_new"><failure/></testcase>'
    report = project.write("j.xml", f"<testsuite>{case}</testsuite>")
    red = step(project, "red", "--junit", report)
    assert red["judgment"] == ("FAILURE" if is_placeholder else "SUCCESS")
    assert ("whatever the code does: `test_new`" in red["reason"]) == is_placeholder


@pytest.mark.parametrize(
    ("body", "judgment"),
    [("return rate", "SUCCESS"), ("return eval('(')", "SUCCESS"), ("return (", "FAILURE")],
)
def test_an_error_in_the_code_is_a_red_unless_the_code_does_not_parse(project, body, judgment):
    project.write("seats.py", f"def book(n): {body}\n")
    project.write("test_seats.py", "from seats import book\ndef test_a(): assert book(1)\n")
    assert step(project, "red")["judgment"] == judgment


def test_green_code_that_no_longer_loads_is_no_red(project):
    project.write("seats.py", "def book(n): return n\n")
    project.write("test_seats.py", "from seats import book\ndef test_a():\n    assert book(1)\n")
    step(project, "green")
    project.write("seats.py")
    assert "passed before" in step(project, "red")["reason"]


def test_a_misspelt_matcher_is_no_red(project):
    project.write("a.test.js", 'test("a", () => expect(book()).toBee(1));')
    case = '<testcase classname="a.test.js" name="a"><failure message="Invalid Chai property: x"/>'
    report = project.write("j.xml", f"<testsuite>{case}</testcase></testsuite>")
    assert step(project, "red", "--junit", report)["reason"].startswith("No code could make")


def test_junit_takes_a_glob(project):
    project.write("out/a.xml", junit(a="pass"))
    project.write("out/b.xml", junit(b="fail"))
    assert step(project, "green", "--junit", "out/*.xml")["summary"]["total"] == 2
    assert "matches no file" in step(project, "green", "--junit", "in/*.xml")["error"]


def go(project):
    go_project(project)
    project.write("seats.go", "package seats\n")
    test = 'func TestBook(t *testing.T) {\n\tif Book(5) != 4 {\n\t\tt.Fatal("wrong")\n\t}\n}\n'
    project.write("seats_test.go", f'package seats\n\nimport "testing"\n\n{test}')
    code = "package seats\nfunc Book(n int) int { return n - %d }\n"
    return "seats_test.go", "seats.go", code, ('"wrong"', "fmt.Sprint(1)")


def jest(project):
    node_project(project, "jest")
    test = 'test("books", () => { expect(book(5)).toBe(4); });'
    project.write("seats.test.js", f'const {{ book }} = require("./seats");\n{test}\n')
    return "seats.test.js", "seats.js", "exports.book = (n) => n - %d;", ("const", "// const")


def fiveam(project):
    lisp_project(project, "(test books (is (= 4 (shop:book 5))))")
    code = project.read("stock.lisp").replace("#:reserve", "#:book #:reserve")
    return "tests.lisp", "stock.lisp", code + "(defun book (n) (- n %d))", ("(test", "#<(test")


@pytest.mark.slow
@pytest.mark.parametrize("runner", [go, jest, fiveam])
def test_a_test_that_did_not_load_is_remembered_by_its_source(project, runner):
    test, file, code, mistake = runner(project)
    written = project.read(test)
    project.edit(test, *mistake)
    assert step(project, "red")["next"].startswith("Correct the test")
    project.write(test, written)
    assert step(project, "red")["judgment"] == "SUCCESS"
    project.write(file, code % 0)
    project.edit(test, "4", "5")
    assert "removed or changed" in step(project, "green")["reason"]
    project.write(file, code % 1)
    project.write(test, written)
    assert step(project, "green")["judgment"] == "SUCCESS"


@pytest.mark.parametrize("mark", ["fails", "failing"])
def test_a_red_test_that_is_now_expected_to_fail_earns_nothing(project, mark):
    def judged(name, call, ending):
        project.write("a.test.js", f'{call}("a", () => expect(book()).toBe(1));')
        case = f'<testcase classname="a.test.js" name="a">{ending}</testcase>'
        report = project.write("j.xml", f"<testsuite>{case}</testsuite>")
        return step(project, name, "--junit", report)

    assert judged("red", "test", "<failure/>")["judgment"] == "SUCCESS"
    assert "was skipped" in judged("green", f"test.{mark}", "")["reason"]


@pytest.mark.parametrize(
    ("file", "error", "is_mistake"),
    [
        ("test_a.py", "In test_a.py::test_a: function uses no argument 'w'", True),
        ("test_a.py", 'test_a.py::test_a: in "parametrize" the number of names (2):', True),
        ("test_a.py", "TypeError: TestA.test_a() takes 0 positional arguments but 1 was", True),
        ("test_a.py", "TypeError: book() takes 0 positional arguments but 1 was given", False),
        ("test_a.py", "AttributeError: 'TestA' object has no attribute 'assertEqaul'", True),
        ("test_a.py", "AttributeError: 'Seat' object has no attribute 'assert_free'", False),
        ("test_a.py", "ImportError: cannot import name 'D' from 'os' (/python3.11/os.py)", True),
        ("test_a.py", "ImportError: cannot import name 'D' from 'os' (/src/os.py)", False),
        ("test_a.py", 'Failed: Fixture "n" called directly.', True),
        ("test_a.py", "Failed: async def functions are not natively supported.", True),
        ("a.test.js", "TypeError: vi.fnn is not a function", True),
        ("a.test.js", "TypeError: unit.price is not a function", False),
        ("a.test.js", "Your test suite must contain at least one test.", True),
        ("a_test.go", "./a_test.go:1:5: t.E undefined (type *testing.T has no field E)", True),
        ("a_test.go", "./a_test.go:1:5: s.E undefined (type *Seat has no field E)", False),
        ("a_test.go", "./a_test.go:1:6: TestA redeclared in this block", True),
    ],
)
def test_a_misuse_of_the_runner_is_no_red(project, file, error, is_mistake):
    project.write(file)
    failure = f"<failure message={quoteattr(error)}>{file}:1: here</failure>"
    case = f'<testcase classname="a" name="a" file="{file}">{failure}</testcase>'
    report = project.write("j.xml", f"<testsuite>{case}</testsuite>")
    reason = step(project, "red", "--junit", report)["reason"]
    assert reason.startswith("No code could make") == is_mistake


def test_a_green_that_no_change_of_the_code_made_earns_nothing(project):
    project.write("seats.py", "def book(): return 0\n")
    project.write("test_seats.py", "import seats\ndef test_a():\n    assert seats.book()\n")
    assert step(project, "red")["judgment"] == "SUCCESS"
    project.write("conftest.py", "import seats\nseats.book = lambda: 1\n")
    assert step(project, "green")["reason"].startswith("Only tests have changed")
    project.write("seats.py", "def book(): return 1\n")
    project.write("conftest.py")
    assert step(project, "green")["judgment"] == "SUCCESS"
