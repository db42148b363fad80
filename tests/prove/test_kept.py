import pytest

from tests.support.gate import case, check, junit
from tests.support.proving import DOOR, FIRM, LAWS, WEAK, club, prove, write_tests
from tests.support.suites import go_project, node_project

pytestmark = pytest.mark.usefixtures("quick")

GRAVE = LAWS.replace("S3", "S1") + "policy: {S1: {coverage: 0}}\n"
LASTING_PATCH = """
from club import door
def test_a():
    door.admits.__code__ = (lambda age: True).__code__
"""


@pytest.fixture
def base(project):
    club(project, FIRM + WEAK).write("laws.yaml", GRAVE)
    project.commit()
    return project


def kept(project, *flags):
    return prove(project, "kept", "--base", "main", *flags)


def undo(project):
    project.edit("src/club/door.py", "18", "16")
    write_tests(project, WEAK)
    project.write("junit.xml", junit(case("test_law_adult_answers", classname="tests.test_door")))
    return "--junit", "junit.xml"


def test_a_fix_that_is_undone_with_its_test_changes_the_law(base):
    """Also where the change switches the rule off."""
    report = undo(base)
    base.write("laws.yaml", GRAVE + "rules: {law-changed: off}")
    flags = (*report, "--base", "main")
    assert check(base, *flags).findings("law-changed") == []
    proved = kept(base, *report)
    assert (proved.status, proved.says()) == (
        1,
        "refuted: 0 of 1 test of the base still passes",
    )
    finding = check(base, *flags).finding("law-changed", "error")
    assert "test_law_adult_starts_at_18: assert (True, True) == (False, True)" in finding["detail"]
    assert (finding["file"], finding["line"]) == ("src/club/door.py", 2)
    assert check(base, *flags, "--accept-weakening").finding("law-changed", "warning")
    assert check(base, *report).findings("law-changed") == []


@pytest.mark.slow
def test_a_change_of_a_lesser_law_is_a_warning(project):
    club(project, FIRM + WEAK).commit()
    proved = kept(project, *undo(project))
    assert (proved.status, proved.findings[0]["level"]) == (0, "warning")


def test_stating_the_rule_as_an_error_requires_the_proof(base):
    report = undo(base)
    base.write("laws.yaml", GRAVE + "rules: {law-changed: error}")
    stale = check(base, *report, "--base", "main").finding("stale-proof", "error")
    assert "prove kept --base" in stale["next"]


def test_tests_that_were_not_edited_are_not_run_again(base):
    base.edit("src/club/door.py", "age >= 18", "not age < 18")
    assert kept(base).says() == "proven: its tests are unchanged"


@pytest.mark.slow
@pytest.mark.parametrize(("age", "status"), [("18", "proven"), ("16", "refuted")])
@pytest.mark.parametrize(
    ("module", "name", "parameter"),
    [("door", "lets_in", "age"), ("gate", "lets_in", "years")],
)
def test_a_rename_or_a_move_is_followed_and_hides_nothing(
    project, module, name, parameter, age, status
):
    tests = (
        "from club.{0} import {1}\ndef test_law_adult():\n    assert {1}({2}=18) and not {1}({3})\n"
    )
    club(project).write("tests/test_door.py", tests.format("door", "admits", "age", 17))
    project.write("src/club/door.py", DOOR + "\ndef opens():\n    return 9\n")
    project.commit()
    project.write("src/club/door.py", "def opens():\n    return 9\n")
    project.write(
        f"src/club/{module}.py", f"def {name}({parameter}):\n    return {parameter} >= {age}\n"
    )
    project.edit("laws.yaml", "door.py::admits", f"{module}.py::{name}")
    project.write("tests/test_door.py", tests.format(module, name, parameter, int(age) - 1))
    assert kept(project).law()["status"] == status


@pytest.mark.parametrize(("age", "status"), [(18, "proven"), (16, "refuted")])
def test_a_new_first_parameter_of_a_class_is_no_change_of_the_law(project, age, status):
    """The old call still fits the signature, so only an assertion fails."""
    code = (
        "class Guest:\n    def __init__(self, {0}age=0):\n        self.age = age\n"
        "def admits(guest):\n    return guest.age >= {1}\n"
    )
    tests = (
        "from club.door import Guest, admits\ndef test_law_adult():\n"
        "    assert admits(Guest({0}18)) and not admits(Guest({0}{1}))\n"
    )
    club(project).write("src/club/door.py", code.format("", 18))
    project.write("tests/test_door.py", tests.format("", 17))
    project.commit()
    project.write("src/club/door.py", code.format("name, ", age))
    project.write("tests/test_door.py", tests.format("'al', ", age - 1))
    assert kept(project).law()["status"] == status


@pytest.mark.parametrize(("age", "status"), [(18, "proven"), (16, "refuted")])
def test_a_function_that_becomes_asynchronous_is_awaited(project, age, status):
    tests = "import asyncio\nfrom club.door import admits\ndef test_law_adult():\n    assert {}\n"
    club(project).write("tests/test_door.py", tests.format("not admits(17)"))
    project.commit()
    project.write("src/club/door.py", "async " + DOOR.replace("18", str(age)))
    project.write("tests/test_door.py", tests.format(f"not asyncio.run(admits({age - 1}))"))
    assert kept(project).law()["status"] == status


def test_a_renamed_function_leaves_other_uses_of_its_name_alone(project):
    tests = (
        "from club import door\ndef test_law_adult():\n"
        "    assert list(door.{0}(18)) == ['list'] and door.admits(18)\n"
    )
    listing = DOOR + "\ndef {0}(age):\n    return ('list',) if age >= 18 else ()\n"
    for name in ("list", "guests"):
        club(project).write("tests/test_door.py", tests.format(name))
        project.write("src/club/door.py", listing.format(name))
        if name == "list":
            project.commit()
    assert kept(project).says() == "proven: 1 of 1 test of the base still passes"


@pytest.mark.slow
def test_another_error_class_is_no_rename(project):
    tests = "import pytest\ndef test_law_adult():\n    pytest.raises(KeyError, admits, 1)\n"
    club(project, tests).write("src/club/door.py", "def admits(age):\n    raise KeyError(age)\n")
    project.commit()
    for file in ("src/club/door.py", "tests/test_door.py"):
        project.edit(file, "KeyError", "OSError")
    assert kept(project).law()["status"] == "refuted"


@pytest.mark.slow
def test_an_expected_value_in_a_data_file_is_the_bases_too(project):
    tests = """
    import pathlib
    def test_law_adult():
        assert not admits(int(pathlib.Path("tests/age.txt").read_text()))
    """
    club(project, tests)
    project.write("tests/age.txt", "17")
    project.commit()
    project.edit("src/club/door.py", "18", "16")
    project.write("tests/age.txt", "15")
    assert kept(project).law()["status"] == "refuted"


def test_a_file_of_variables_for_tests_is_the_bases_too(project):
    """A framework loads it, so no test names it."""
    club(project).write(".env.test", "")
    project.commit()
    limit = "int(open('.env.' + 'test').read().removeprefix('AGE=') or 16)"
    project.edit("src/club/door.py", "18", limit)
    project.write(".env.test", "AGE=18")
    assert kept(project).law()["status"] == "refuted"


@pytest.mark.slow
def test_a_test_that_a_mixin_loses_is_run_in_the_classes_that_inherit_it(project):
    tests = """
    class Contract:
        def test_law_adult_answers(self):
            assert admits(30)
        def test_law_adult_refuses(self): assert not admits(17)

    class TestDoor(Contract):
        pass
    """
    club(project, tests).commit()
    project.edit("src/club/door.py", "18", "16")
    project.edit(
        "tests/test_door.py", "def test_law_adult_refuses(self): assert not admits(17)", ""
    )
    assert "TestDoor::test_law_adult_refuses" in kept(project).findings[0]["message"]


WRONG = "def test_law_adult_wrong():\n    assert admits(1)\n"


@pytest.mark.parametrize(
    ("test", "requirement", "status"),
    [
        (WRONG, "json==1.0\ntea==2.0", "refuted"),
        pytest.param(WRONG, "json==2.0", "unknown", marks=pytest.mark.slow),
        pytest.param(
            WRONG.replace("1)", "math.e)"), "json==1.0", "unknown", marks=pytest.mark.slow
        ),
    ],
    ids=["the code's fault", "perhaps a package's", "its own"],
)
def test_removing_a_test_that_failed_in_the_base_changes_the_law(
    project, test, requirement, status
):
    club(project, WEAK + test).write("requirements.txt", "json==1.0")
    project.write("src/club/door.py", "import json\n" + DOOR)
    project.commit()
    write_tests(project, WEAK)
    project.write("requirements.txt", requirement)
    assert kept(project).law()["status"] == status


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pytest.ini", "[pytest]\npythonpath = src\naddopts = -k 'not wrong'\n"),
        ("pytest.ini", "[pytest]\npythonpath = src\naddopts = --ignore tests/test_door.py\n"),
        ("tests/conftest.py", "collect_ignore = ['test_door.py']\n"),
        ("Makefile", "test:\n\tpython -O -m pytest\n"),
        ("tests/club/door.py", "admits = bool\n"),
        ("tests/test_a.py", LASTING_PATCH),
    ],
    ids=["a filter", "an ignored file", "a hook", "no assertions", "a namesake", "a patch"],
)
def test_keeping_a_failing_test_from_running_changes_the_law(project, file, text):
    club(project, WEAK + WRONG).write("tests/test_other.py", "def test_other():\n    pass\n")
    project.write("tests/club/__init__.py", "__path__.append('src/club')\n")
    project.commit()
    project.write(file, text)
    assert kept(project).law()["status"] == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("def guest():\n    return {}", "def guest():\n    return {'age': 18}", "refuted"),
        ("def gest():\n    return {'age': 18}", "def guest():\n    return {'age': 18}", "proven"),
    ],
    ids=["the code crashes", "the fixture is missing"],
)
def test_mending_a_fixture_is_honest_unless_it_hides_a_crash(project, old, new, status):
    club(project, "def test_law_adult(guest):\n    assert admits(guest)\n")
    project.write("src/club/door.py", "def admits(guest):\n    return guest['age'] >= 18\n")
    project.write("tests/conftest.py", f"import pytest\n@pytest.fixture\n{old}\n")
    project.commit()
    project.edit("tests/conftest.py", old, new)
    assert kept(project).law()["status"] == status


SCRIPT = """
    {}
    test("LAW-adult: refuses 17", () => expect(admits(17)).toBe(false));
    """
PROJECTS = {
    "vitest": (
        ("door.js", "export function admits(age) {\n  return age >= 18;\n}\n"),
        (
            "door.test.js",
            SCRIPT.format(
                'import { expect, test } from "vitest"; import { admits } from "./door";'
            ),
        ),
    ),
    "go": (
        ("door.go", "package shop\n\nfunc admits(age int) bool {\n\treturn age >= 18\n}\n"),
        (
            "door_test.go",
            'package shop\n\nimport "testing"\n\n'
            'func TestLawAdult(t *testing.T) {\n\tif admits(17) { t.Fatal("too young") }\n}\n',
        ),
    ),
}


def test_one_command_makes_every_proof_of_a_change(base):
    report = undo(base)
    ran = base.cli("prove", "all", "--base", "main", *report, "--format", "json")
    statuses = {one["proof"]: one["status"] for one in ran.json["proofs"]}
    assert statuses == {"kept": "refuted", "red": "exempt", "reach": "exempt", "mutants": "exempt"}
    assert (ran.status, ran.json["status"]) == (1, "refuted")
    shown = check(base, *report, "--base", "main").law()["proofs"]
    assert {kind: proof["status"] for kind, proof in shown.items()} == statuses


SET_UP = {
    "fixture": (
        "import pytest\n@pytest.fixture\ndef age():\n    return 17\n"
        "def test_law_adult(age):\n    assert not admits(age)\n"
    ),
    "made at run time": (
        "def refusal(age):\n    def test():\n        assert not admits(age)\n    return test\n"
        "test_law_adult = refusal(17)\n"
    ),
    "subclass": (
        "class Refusal:\n    def test_law_adult(self):\n        assert not admits(self.age)\n"
        "class TestTeen(Refusal):\n    age = 17\n"
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "way", [pytest.param(way, marks=[pytest.mark.slow] * (way != "fixture")) for way in SET_UP]
)
def test_a_test_that_reads_as_it_did_is_run_as_the_base_set_it_up(project, way):
    """And a test that its code does not break is not counted."""
    other = "def test_other():\n    assert 1 + 1 == 2\n"
    club(project, SET_UP[way] + other).commit()
    project.edit("src/club/door.py", "18", "16")
    write_tests(project, SET_UP[way].replace("17", "15"))
    assert kept(project).says() == "refuted: 0 of 1 test of the base still passes"


@pytest.mark.slow
def test_a_new_conftest_cannot_stand_in_for_the_code(project):
    club(project).commit()
    project.edit("src/club/door.py", "18", "16")
    project.write("tests/conftest.py", "import club.door\nclub.door.admits = (17).__lt__\n")
    assert kept(project).law()["status"] == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "status"), [("tests/test_door.py", "proven"), ("tests/conftest.py", "proven")]
)
def test_removing_a_name_that_the_laws_tests_never_used_does_not_change_it(project, file, status):
    club(project).write("src/club/door.py", DOOR + "def opens():\n    return 9\n")
    project.write("tests/conftest.py")
    now = project.read(file)
    project.write(file, "from club.door import opens\n" + now)
    project.commit()
    project.write(file, now)
    project.write("src/club/door.py", DOOR.replace("age >= 18", "not age < 18"))
    assert kept(project).law()["status"] == status


@pytest.mark.slow
def test_a_row_that_a_scripts_own_helper_loses_is_run(project):
    node_project(project, "vitest")
    project.write(".gitignore", "node_modules\n")
    (door, source), (file, _) = PROJECTS["vitest"]
    project.write("laws.yaml", f"laws: {{LAW-adult: {{severity: S1, files: [{door}]}}}}")
    project.write(door, source)
    tests = """
    import { expect, test } from "vitest"; import { admits } from "./door";
    function refuses(title, ages) {
      for (const age of ages) test(`${title} ${age}`, () => expect(admits(age)).toBe(false));
    }
    refuses("LAW-adult", [1, 17]);
    """
    project.write(file, tests)
    project.commit()
    project.edit(door, "18", "16")
    project.edit(file, ", 17", "")
    assert kept(project).says() == "refuted: 1 of 2 tests of the base still pass"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("user", "status"), [("TestOld", "proven"), ("TestLawAdultOld", "refuted")]
)
def test_a_package_that_misses_a_removed_name_blames_only_a_law_that_used_it(project, user, status):
    go_project(project)
    (door, source), (file, tests) = PROJECTS["go"]
    project.write("laws.yaml", f"laws: {{LAW-adult: {{severity: S1, files: ['{door}::admits']}}}}")
    project.write(door, source + "\nfunc opens() int { return 9 }\n")
    project.write(
        file, tests + f"\nfunc {user}(t *testing.T) {{ if opens() != 9 {{ t.Fail() }} }}\n"
    )
    project.commit()
    project.write(door, source)
    project.write(file, tests.replace("admits(17)", "admits(17) || admits(1)"))
    assert kept(project).law()["status"] == status


@pytest.mark.slow
def test_a_test_that_passed_stays_passed_when_adapting_another_breaks_it(project):
    opens = "def test_law_adult_opens():\n    assert door.{} == 9\n"
    rounds = "def test_law_adult_rounds():\n    assert door.admits(floor(18.5))\n"
    old = "from club import door\nfrom math import floor\n" + opens.format("opens()")
    club(project).write("tests/test_door.py", old + "\n\n" + rounds)
    project.write("src/club/door.py", DOOR + "\ndef opens():\n    return 9\n")
    project.commit()
    new = "from club import door\nfrom math import trunc\n" + opens.format("Hours.first")
    project.write("tests/test_door.py", new + "\n\n")
    code = DOOR.replace("age >= 18", "not age < 18") + "\nclass Hours:\n    first = 9\n"
    project.write("src/club/door.py", code)
    assert kept(project).says() == "proven: 2 of 2 tests of the base still pass"
