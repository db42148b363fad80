"""`prove kept` with each runner, for real: one small project, and the same changes to it."""

from typing import NamedTuple

import pytest

from tests.support import maven
from tests.support.proving import prove
from tests.support.suites import go_project, node_project
from tests.support.tools import tool

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick")]


class Club(NamedTuple):
    """The code admits from 18. The test `refuses` tries 17, and only its name links `answers`."""

    door: str
    code: str
    file: str
    head: str
    answers: str
    refuses: str
    tail: str = ""
    parameter: tuple[str, str] = ("(age", "(day, age")  # how the code gains one

    def tests(self, *parts):
        return "\n".join([self.head, *parts, self.tail]) + "\n"


SCRIPT = (
    'test("LAW-adult answers", () => {\n  expect(admits(30)).toBe(true);\n});',
    'test("refuses", () => {\n  expect(admits(17)).toBe(false);\n});',
)
PYTHON = Club(
    "door.py",
    "def admits(age):\n    return age >= 18\n",
    "test_door.py",
    "from door import admits\n",
    "def test_law_adult_answers():\n    assert admits(30)\n",
    "def test_refuses():\n    assert not admits(17)\n",
)
RUST = Club(
    "src/lib.rs",
    "pub fn admits(age: u8) -> bool {\n    age >= 18\n}\n",
    "tests/door.rs",
    "use club::admits;\n",
    "#[test]\nfn law_adult_answers() {\n    assert!(admits(30));\n}",
    "#[test]\nfn refuses() {\n    assert!(!admits(17));\n}",
    parameter=("(age", "(_day: u8, age"),
)
CLUBS = {
    "pytest": PYTHON,
    "run": PYTHON,
    "vitest": Club(
        "door.js",
        "export function admits(age) {\n  return age >= 18;\n}\n",
        "door.test.js",
        'import { expect, test } from "vitest";\nimport { admits } from "./door";',
        *SCRIPT,
    ),
    "jest": Club(
        "door.js",
        "function admits(age) {\n  return age >= 18;\n}\nmodule.exports = { admits };\n",
        "door.test.js",
        'const { admits } = require("./door");',
        *SCRIPT,
    ),
    "go": Club(
        "door.go",
        "package shop\n\nfunc admits(age int) bool {\n\treturn age >= 18\n}\n",
        "door_test.go",
        'package shop\n\nimport "testing"\n',
        "func TestLawAdultAnswers(t *testing.T) {\n\tif !admits(30) {\n\t\tt.Fail()\n\t}\n}\n",
        "func TestRefuses(t *testing.T) {\n\tif admits(17) {\n\t\tt.Fail()\n\t}\n}",
    ),
    "maven": Club(
        "src/main/java/Door.java",
        "class Door {\n  static boolean admits(int age) {\n    return age >= 18;\n  }\n}\n",
        "src/test/java/DoorTest.java",
        "import static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.Test;\n"
        "class DoorTest {",
        "  @Test\n  void lawAdultAnswers() {\n    assertTrue(Door.admits(30));\n  }",
        "  @Test\n  void refuses() {\n    assertFalse(Door.admits(17));\n  }",
        "}",
        ("(int age", "(int day, int age"),
    ),
    "nextest": RUST,
    "nextest in the code's file": RUST._replace(
        file="src/lib.rs", head="#[cfg(test)]\nmod tests {\nuse super::*;", tail="}"
    ),
    "rspec": Club(
        "lib/door.rb",
        "def admits(age)\n  age >= 18\nend\n",
        "spec/door_spec.rb",
        'require "door"\nRSpec.describe "door" do',
        '  it "LAW-adult answers" do\n    expect(admits(30)).to be true\n  end',
        '  it "refuses" do\n    expect(admits(17)).to be false\n  end',
        "end",
    ),
    "fiveam": Club(
        "door.lisp",
        "(defun admits (age)\n  (>= age 18))\n",
        "tests/door.lisp",
        "(fiveam:def-suite all)\n(fiveam:in-suite all)",
        "(fiveam:test law-adult-answers\n  (fiveam:is-true (admits 30)))",
        "(fiveam:test refuses\n  (fiveam:is-false (admits 17)))",
        parameter=("(age)", "(day age)"),
    ),
}


@pytest.fixture(scope="module")
def maven_options(tmp_path_factory):
    return maven.offline_options(tmp_path_factory.mktemp("maven"))


def set_up(project, runner, request):
    laws = f"laws: {{LAW-adult: {{severity: S1, files: [{CLUBS[runner].door}]}}}}\n"
    project.write(".gitignore", "node_modules\ntarget\nCargo.lock\n")
    if runner in ("vitest", "jest"):
        node_project(project, runner)
    elif runner == "go":
        go_project(project)
    elif runner == "run":
        laws += "suites: {all: {run: 'python -m pytest --junitxml={junit}'}}\n"
    elif runner == "maven":
        project.write("pom.xml", maven.pom("club"))
        project.write(".mvn/maven.config", request.getfixturevalue("maven_options"))
    elif runner.startswith("nextest"):
        tool("cargo-nextest")
        project.write("Cargo.toml", '[package]\nname = "club"\nversion = "0.1.0"\nedition = "2021"')
    elif runner == "rspec":
        tool("rspec")
    elif runner == "fiveam":
        tool("sbcl")
        components = '((:file "door") (:module "tests" :components ((:file "door"))))'
        system = f'(defsystem "club" :depends-on ("fiveam") :serial t :components {components})'
        project.write("club.asd", system)
    project.write("laws.yaml", laws)


@pytest.mark.parametrize("runner", CLUBS)
def test_each_runner_tells_a_changed_law_from_a_changed_interface(project, runner, request):
    club = CLUBS[runner]
    set_up(project, runner, request)

    def kept(code, tests):
        project.write(club.door, code)
        project.write(club.file, code + tests if club.file == club.door else tests)
        if code == club.code and tests == both:
            return project.commit()
        return prove(project, "kept", "--base", "main").says()

    def renamed(text):
        return text.replace("admits", "lets_in")

    def with_a_day(text):
        return text.replace("(30", "(1, 30").replace("(1" + "7", "(1, 17").replace("(15", "(1, 15")

    both, looser = club.tests(club.answers, club.refuses), club.code.replace("18", "16")
    if runner == "fiveam":
        with_a_day = lambda text: text.replace("(admits ", "(admits 1 ")  # noqa: E731
    kept(club.code, both)
    refuted, proven = "refuted: 1 of 2 tests", "proven: "
    assert kept(looser, club.tests(club.answers)).startswith("refuted: ")
    assert kept(renamed(club.code), renamed(both)).startswith(proven)
    assert kept(renamed(looser), renamed(both.replace("17", "15"))).startswith(refuted)
    assert kept(club.code.replace(*club.parameter), with_a_day(both)).startswith(proven)
    edited = with_a_day(both.replace("17", "15"))
    assert kept(looser.replace(*club.parameter), edited).startswith(refuted)


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_a_test_that_our_own_filter_skips_has_not_stopped_running(project, runner, request):
    club = CLUBS[runner]
    set_up(project, runner, request)
    refuses = club.refuses.replace('"refuses', '"LAW-adult refuses')
    project.write(club.door, club.code)
    project.write(club.file, club.tests(club.answers, refuses))
    project.commit()
    project.write(club.file, club.tests(club.answers, refuses.replace("toBe(", "toStrictEqual(")))
    assert prove(project, "kept", "--base", "main").says().startswith("proven: 1 of 1 test")


@pytest.mark.slow
def test_a_template_that_is_named_like_a_test_does_not_stop_the_others(project, request):
    club = CLUBS["rspec"]
    set_up(project, "rspec", request)
    project.write(club.door, club.code)
    project.write(club.file, club.tests(club.answers, club.refuses))
    project.write("lib/templates/door_spec.rb", "class <%= name %>Test < Base\nend\n")
    project.write(".rspec", "--color\n")
    project.commit()
    project.write(".rspec", "--example answers\n")
    project.edit(club.door, "18", "16")
    assert prove(project, "kept", "--base", "main").says().startswith("refuted: 1 of 2 tests")
