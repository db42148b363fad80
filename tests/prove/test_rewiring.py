"""A test of the base that only lacks the change's new set-up does not refute a law."""

import pytest

from tests.support.proving import prove
from tests.support.suites import go_project, node_project

pytestmark = pytest.mark.usefixtures("quick")

CODE = """\
import mail

def refund(order, cents):
    if cents > order["price"]:
        raise ValueError(cents)
    mail.send(cents)
    return cents
"""
TESTS = """\
from unittest.mock import patch
import pytest
from shop import refund

def test_refund():
    order = {"price": 500}
    with patch("mail.send"):
        assert refund(order, 500) == 500
        with pytest.raises(ValueError):
            refund(order, 501)
"""
IMPORTED = [("import mail", "from mail import send"), ("mail.send(", "send(")]
RETARGETED = [('"mail.send"', '"shop.send"')]


def edited(text, edits):
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("code", "tests", "status"),
    [
        (IMPORTED, RETARGETED, "unknown"),
        (
            [("    return", "    mail.copy()\n    return")],
            [('send")', 'send"), patch("mail.copy")')],
            "unknown",
        ),
        ([('"price"', '"total"')], [('"price"', '"total"')], "proven"),
        ([*IMPORTED, ("cents >", "cents - 9 >")], [*RETARGETED, ("501", "510")], "refuted"),
        (
            [("cents):", "cents, force=False):"), ('"]:', '"] or not force:')],
            [("500) ==", "500, force=True) ==")],
            "refuted",
        ),
        (
            [("cents):", "cents, check):"), ("if cents", "if check and cents")],
            [("500) ==", "500, True) =="), ("501)", "501, True)")],
            "refuted",
        ),
        (
            [("    mail.send", '    if order["void"]:\n        raise OSError\n    mail.send')],
            [("500}", '500, "void": False}')],
            "proven",
        ),
        (
            [("cents):", "cents, paid):"), ('order["price"]', "paid + 9")],
            [("500) ==", "500, 491) =="), ("501)", "501, 491)")],
            "refuted",
        ),
        (
            [("cents):", "cents, paid):"), ('order["price"]', "paid")],
            [("500) ==", "500, 500) =="), ("501)", "501, 500)")],
            "proven",
        ),
        (
            [("cents):", "cents, clerk):")],
            [("500) ==", "500, 77) =="), ("501)", "501, 77)")],
            "proven",
        ),
    ],
    ids=[
        "a mock's target",
        "a new mock",
        "a key's name",
        "a new limit too",
        "a new refusal",
        "a guard behind a flag",
        "a flag for a new guard",
        "a new number that hides a moved limit",
        "the base's number as an argument",
        "a new number that decides nothing",
    ],
)
def test_only_the_set_up_is_taken_over(project, code, tests, status):
    law = "laws: {LAW-refund: {severity: S1, files: [shop.py], tests: [test_shop.py]}}"
    project.write("laws.yaml", law)
    project.write("pytest.ini", "[pytest]\n")
    project.write("mail.py", "def send(*_):\n    raise OSError\ncopy = send\n")
    project.write("shop.py", CODE)
    project.write("test_shop.py", TESTS)
    project.commit()
    project.write("shop.py", edited(CODE, code))
    project.write("test_shop.py", edited(TESTS, tests))
    assert prove(project, "kept", "--base", "main").law()["status"] == status


GO_CODE = """\
package shop

type Store interface {
	Left() int
}

func Fits(store Store, n int) bool {
	return n <= store.Left()
}
"""
GO_TESTS = """\
package shop

import "testing"

type five struct{}

func (five) Left() int { return 5 }

func TestFits(t *testing.T) {
	if Fits(five{}, 6) {
		t.Fatal("oversold")
	}
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(("spare", "status"), [(0, "proven"), (1, "refuted")])
def test_a_fake_may_gain_the_method_that_its_interface_gains(project, spare, status):
    go_project(project)
    project.write("laws.yaml", "laws: {LAW-a: {severity: S1, files: [a.go], tests: [a_test.go]}}")
    project.write("a.go", GO_CODE)
    project.write("a_test.go", GO_TESTS)
    project.commit()
    code = [("int\n}", "int\n\tClose()\n}"), ("store.Left()", f"store.Left()+{spare}")]
    tests = [("5 }\n", "5 }\nfunc (five) Close()    {}\n"), ("6)", f"{6 + spare})")]
    project.write("a.go", edited(GO_CODE, code))
    project.write("a_test.go", edited(GO_TESTS, tests))
    assert prove(project, "kept", "--base", "main").law()["status"] == status


JS_CODE = """\
function pay(cents) {
  return { paid: cents, note: "taken in full" };
}
module.exports = { pay };
"""
JS_TESTS = """\
const { pay } = require("./a");
test("pays", () => {
  expect(pay(5).paid).toBe(5);
  expect(pay(5).note).toBe("taken in full");
});
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "status"), [(("paid", "settled"), "proven"), (("full", "part"), "refuted")]
)
def test_a_scripts_member_may_be_renamed_but_not_a_word_of_its_text(project, edit, status):
    node_project(project, "jest")
    project.write("laws.yaml", "laws: {LAW-a: {severity: S1, files: [a.js], tests: [a.test.js]}}")
    project.write("a.js", JS_CODE)
    project.write("a.test.js", JS_TESTS)
    project.commit()
    project.write("a.js", edited(JS_CODE, [edit]))
    project.write("a.test.js", edited(JS_TESTS, [edit]))
    assert prove(project, "kept", "--base", "main").law()["status"] == status


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "status"), [("Fits(Box{N: 6})", "proven"), ("!isFull(Box{N: 6})", "unknown")]
)
def test_go_tests_that_no_longer_compile_are_adapted_or_unknown(project, call, status):
    """The new test ends in the same lines as the one before it."""
    code = "package shop\ntype Box struct{ N int }\nfunc Fits(b Box) bool { return b.N < 6 }\n"
    test = "func Test{}(t *testing.T) {{\n\tif {} {{\n\t\tt.Fatal({})\n\t}}\n}}\n"
    head = 'package shop\nimport "testing"\n'
    go_project(project)
    project.write("laws.yaml", "laws: {LAW-a: {severity: S1, files: [a.go], tests: [a_test.go]}}")
    project.write("a.go", code)
    project.write("a_test.go", head + test.format("Six", "Fits(Box{6})", "t.Name()"))
    project.commit()
    new_code = code.replace("N int", "N, M int") + "func isFull(b Box) bool { return !Fits(b) }\n"
    project.write("a.go", new_code)
    tests = test.format("Six", call, "t.Name()") + test.format("Ten", "Fits(Box{N: 10})", "10")
    project.write("a_test.go", head + tests)
    assert prove(project, "kept", "--base", "main").law()["status"] == status
