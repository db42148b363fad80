import pytest

from tests.support.gate import check
from tests.support.proving import club
from tests.support.suites import go_project, node_project

pytestmark = pytest.mark.usefixtures("quick")


def suggest(project, *words):
    ran = project.cli("suggest", *words, "--format", "json")
    assert ran.status == 0, ran.err
    return {law.pop("id"): law for law in ran.json["laws"]}


@pytest.fixture
def unlinked(project):
    club(
        project,
        "def test_adult():\n    assert admits(18)\ndef test_child():\n    assert not admits(1)\n",
    )
    project.write("src/club/bar.py", "def price():\n    return 3\n\ndef hours():\n    return 8\n")
    project.write(
        "tests/test_night.py",
        """
        import pytest
        from club import bar, door

        class TestEntry:
            @pytest.mark.parametrize("age", [18, 30])
            def test_drinks(self, age):
                assert door.admits(age) and bar.hours()

        def test_law_price():
            assert bar.price() == 3

        def test_law_adult_in_name_only():
            assert door.admits
        """,
    )
    project.edit("laws.yaml", "}}", "}, LAW-price: {severity: S3}}  # ours")
    return project


def test_tests_and_code_are_proposed_in_the_fewest_entries_and_written(unlinked):
    before = unlinked.read("laws.yaml")
    found = suggest(unlinked)
    assert found["LAW-adult"] == {
        "tests": ["tests/test_door.py", "tests/test_night.py::TestEntry"],
        "files": [],
        "off_target": ["tests/test_night.py::test_law_adult_in_name_only"],
        "note": None,
    }
    assert found["LAW-price"]["files"] == ["src/club/bar.py::price"]
    assert unlinked.read("laws.yaml") == before

    assert "Added to laws.yaml" in unlinked.cli("suggest", "--write").out
    assert "# ours" in unlinked.read("laws.yaml")
    unlinked.run("pytest", "--junitxml=junit.xml")
    assert len(check(unlinked, "--junit", "junit.xml").law("LAW-adult")["tests"]) == 5
    assert [law["tests"] for law in suggest(unlinked).values()] == [[], []]


def test_code_that_everything_runs_does_not_get_the_whole_suite(project):
    club(project, "def test_admits_adults():\n    assert admits(18)\n")
    project.write(
        "src/club/bar.py", "from club.door import admits\ndef serves(n):\n    return admits(n)\n"
    )
    tests = (f"def test_{n}():\n    assert serves({n})\n" for n in range(20, 40))
    project.write("tests/test_bar.py", "from club.bar import serves\n" + "".join(tests))
    project.write("laws.yaml", project.read("laws.yaml") + "suites: {all: {run: 'make {junit}'}}")
    found = suggest(project)["LAW-adult"]
    assert found["tests"] == ["tests/test_door.py"]
    assert found["note"].startswith("21 tests run its code")


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_a_scripts_tests_are_told_apart_and_their_selectors_link_them(project, runner):
    node_project(project, runner)
    is_module = runner == "vitest"
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S3, files: [door.js]}}")
    project.write(
        "door.js", ("export const " if is_module else "exports.") + "admits = (age) => age >= 18;"
    )
    imports = 'import { describe, expect, it } from "vitest"; import { admits } from "./door";'
    project.write(
        "door.test.js",
        (imports if is_module else 'const { admits } = require("./door");')
        + """
        describe("the door", () => {
          it.each([18, 30])("admits %i", (age) => expect(admits(age)).toBe(true));
          it("age > 17", () => expect(admits(18)).toBe(true)); it.todo("b");
          it("exists", () => expect(admits).toBeDefined());
        });
        """,
    )
    table, single = suggest(project, "--write")["LAW-adult"]["tests"]
    assert (table, single.startswith("door.test.js::the door::age")) == (
        "door.test.js::the door::admits *",
        True,
    )
    assert "3 of 3 tests on target" in project.cli("prove", "reach").out


@pytest.mark.slow
def test_go_tests_are_traced_one_by_one(project):
    go_project(project)
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S3, files: [door.go]}}")
    project.write("door.go", "package shop\n\nfunc Admits(age int) bool {\n\treturn age >= 18\n}\n")
    project.write(
        "door_test.go",
        """
        package shop
        import "testing"
        func TestDoor(t *testing.T) {
            t.Run("child", func(t *testing.T) { if Admits(1) { t.Fail() } })
        }
        func TestIdle(t *testing.T) { if t.Name() == "" { t.Fail() } }
        """,
    )
    assert suggest(project)["LAW-adult"]["tests"] == ["door_test.go::TestDoor"]


@pytest.mark.slow
def test_code_that_only_a_hook_runs_is_not_said_to_be_untested(project):
    node_project(project, "jest")
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S3, files: [door.js]}}")
    project.write("door.js", "exports.admits = (age) => age >= 18;")
    project.write(
        "door.test.js",
        'let seen; beforeAll(() => { seen = require("./door").admits(18); });\n'
        'it("admits", () => expect(seen).toBe(true));',
    )
    assert suggest(project)["LAW-adult"]["note"].startswith("Only the set-up of door.test.js")


def test_many_tests_get_few_selectors(project):
    tests = (f"def test_{n}():\n    assert admits({n + 18})\n" for n in range(12))
    idle = (f"def test_idle_{n}():\n    assert admits\n" for n in range(40))
    club(project, "".join([*tests, *idle]))
    found = suggest(project)["LAW-adult"]
    assert 0 < len(found["tests"]) <= 8
    assert found["note"].startswith("12 tests run its code")


@pytest.mark.slow
@pytest.mark.parametrize(
    "runner",
    [
        "pytest",
        pytest.param("vitest", marks=pytest.mark.slow),
        pytest.param("jest", marks=pytest.mark.slow),
    ],
)
def test_a_test_whose_error_comes_from_other_code_is_not_proposed(project, runner):
    calls = {"own": "admits({})", "other": "[].nothing({})"}
    if runner == "pytest":
        test = "def test_{}():\n    admits(1)\n    with pytest.raises(Exception):\n        {}\n"
        club(project, "import pytest\n" + "".join(test.format(*pair) for pair in calls.items()))
    else:
        node_project(project, runner)
        project.write("laws.yaml", "laws: {LAW-adult: {severity: S3, files: [door.js]}}")
        export = "export const " if runner == "vitest" else "exports."
        project.write("door.js", export + "admits = (age) => age.toFixed() >= 18;")
        head = 'import { expect, it } from "vitest"; import { admits } from "./door";\n'
        head = head if runner == "vitest" else 'const { admits } = require("./door");\n'
        test = 'it("{}", () => {{ admits(1); expect(() => {}).toThrow(); }});\n'
        project.write("door.test.js", head + "".join(test.format(*p) for p in calls.items()))
    (selector,) = suggest(project)["LAW-adult"]["tests"]
    assert selector.endswith("own")
