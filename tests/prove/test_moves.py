"""The base's tests follow code that is moved, renamed and given another signature at once."""

import re

import pytest

from tests.support.proving import prove
from tests.support.suites import go_project

pytestmark = pytest.mark.usefixtures("quick")

FEE = """\
def fee(cents, rate):
    if cents < 0:
        raise ValueError(cents)
    share = cents // 100 * rate
    return max(share, 25)
"""
HEAD = "import json\nfrom fees import fee\n\n"
LOW = "def test_low():\n    assert fee(100, 2) == 25\n    assert fee(1300, 2) == 26\n"
HIGH = "def test_high():\n    assert fee(5000, 2) == json.load(open('tests/fees.json'))\n"


def kept(project):
    return prove(project, "kept", "--base", "main").law()["status"]


def reordered(tests, name):
    return re.sub(r"fee\((\d+), 2\)", rf"{name}(2, \1)", tests)


@pytest.fixture
def bank(project):
    project.write("laws.yaml", "laws: {LAW-fee: {severity: S1, files: ['*.py'], tests: [tests]}}")
    project.write("pytest.ini", "[pytest]\npythonpath = .\n")
    project.write("fees.py", FEE)
    project.write("tests/fees.json", "100")
    project.write("tests/test_fees.py", HEAD + LOW + HIGH)
    project.commit()
    return project


def test_a_renamed_module_does_not_rename_the_data_file_that_shares_its_name(bank):
    bank.git("mv", "fees.py", "tariff.py")
    bank.git("mv", "tests/fees.json", "tests/cases.json")
    bank.edit("tests/test_fees.py", "from fees", "from tariff")
    bank.edit("tests/test_fees.py", "fees.json", "cases.json")
    assert kept(bank) == "proven"


@pytest.mark.parametrize(("least", "status"), [("25", "proven"), ("26", "refuted")])
def test_a_function_may_be_renamed_and_reordered_at_once(bank, least, status):
    bank.write("fees.py", FEE.replace("fee(cents, rate)", "cost(rate, cents)").replace("25", least))
    tests = (HEAD + LOW + HIGH).replace("import fee", "import cost").replace("25", least)
    bank.write("tests/test_fees.py", reordered(tests, "cost"))
    assert kept(bank) == status


def test_a_test_takes_its_new_call_from_the_file_that_it_went_to(bank):
    bank.edit("fees.py", "cents, rate", "rate, cents")
    bank.write("tests/test_fees.py", HEAD + reordered(HIGH, "fee"))
    bank.write("tests/test_low.py", HEAD + reordered(LOW, "fee"))
    assert kept(bank) == "proven"


GO_CODE = """\
package {package}

// {name} says if so many guests have room.
func {name}(guests int) bool {{
	if guests < 1 {{
		return false
	}}
	return guests <= {beds}
}}
"""
GO_TEST = """\
package {package}

import "testing"

func TestFull(t *testing.T) {{
	if {name}({beds} + 1) {{
		t.Fatal("overbooked")
	}}
}}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "beds", "status"),
    [("Fits", 4, "proven"), ("HasRoom", 4, "proven"), ("Fits", 5, "refuted")],
)
def test_go_code_may_move_to_another_package(project, name, beds, status):
    def write(**words):
        folder = words["package"]
        law = f"{{severity: S1, files: [{folder}/a.go], tests: [{folder}/a_test.go]}}"
        project.write("laws.yaml", f"laws: {{LAW-beds: {law}}}")
        project.write(f"{folder}/a.go", GO_CODE.format(**words))
        project.write(f"{folder}/a_test.go", GO_TEST.format(**words))

    go_project(project)
    write(package="booking", name="Fits", beds=4)
    project.commit()
    project.git("mv", "booking", "rooms")
    write(package="rooms", name=name, beds=beds)
    assert kept(project) == status


@pytest.mark.slow
def test_a_go_helper_that_joins_another_package_does_not_keep_a_rename_from_being_followed(project):
    helper = "func Title(name string) string {\n\tshown := prefix + name\n\treturn shown\n}\n"
    words = {"package": "booking", "name": "Fits", "beds": 4}
    go_project(project)
    law = "{severity: S1, files: [booking/a.go], tests: [booking/a_test.go]}"
    project.write("laws.yaml", f"laws: {{LAW-beds: {law}}}")
    project.write("booking/a.go", GO_CODE.format(**words))
    project.write("booking/a_test.go", GO_TEST.format(**words))
    project.write("booking/title.go", f'package booking\nconst prefix = "Dr "\n{helper}')
    project.write("text/prefix.go", 'package text\nconst prefix = "Dr "\n')
    project.commit()
    project.git("rm", "-q", "booking/title.go")
    project.write("text/title.go", f"package text\n{helper}")
    project.write("booking/a.go", GO_CODE.format(**words | {"name": "HasRoom"}))
    project.write("booking/a_test.go", GO_TEST.format(**words | {"name": "HasRoom"}))
    assert kept(project) == "proven"
