"""Vitest, Jest and Go, for real."""

import pytest

from tests.support.gate import case, junit
from tests.support.proving import prove, snapshot
from tests.support.suites import go_project, node_project
from tests.support.tools import node_modules

DOOR = "export function admits(age: number) {\n  return age >= 18;\n}\n"


def laws(project, file):
    law = f"{{severity: S3, files: ['{file}']}}"
    project.write("laws.yaml", f"laws: {{LAW-adult: {law}, LAW-idle: {law}}}")


def vitest_club(project, source):
    """A workspace, whose package `@club/door` is a link in node_modules."""
    project.write("package.json", '{"type": "module", "devDependencies": {"vitest": "*"}}')
    project.write(
        "vitest.config.js",
        "export default {test: {reporters: [['junit', {outputFile: 'own.xml'}]]}}",
    )
    (project.root / "node_modules/@club").mkdir(parents=True)
    for name in ("vitest", "@vitest"):
        (project.root / "node_modules" / name).symlink_to(node_modules() / name)
    (project.root / "node_modules/@club/door").symlink_to("../../packages/door")
    project.write("packages/door/package.json", '{"name": "@club/door", "main": "door.ts"}')
    project.write("packages/door/door.ts", DOOR)
    laws(project, "packages/door/door.ts")
    project.write(
        "door.test.ts",
        f"""
        import {{ describe, expect, it }} from "vitest";
        import {{ admits }} from "{source}";
        describe("LAW-adult: the door", () => {{
          it.each([30, 40])("answers (%i)", (age) => expect(admits(age)).toBeDefined());
          it("exists", () => expect(admits).toBeDefined());
        }});
        it("starts at 18", () => expect(admits(18)).toBe(true));
        """,
    )
    names = [f"LAW-adult: the door > {name}" for name in ("answers (30)", "answers (40)", "exists")]
    cases = (case(name, classname="door.test.ts") for name in names)
    project.write("junit.xml", junit(*cases, suite="door.test.ts"))
    return "LAW-adult", "--junit", "junit.xml"


@pytest.mark.slow
def test_vitest_meets_the_mutants_through_a_workspace_link(project):
    flags = vitest_club(project, "@club/door")
    before = snapshot(project.root / "packages")
    proved = prove(project, "mutants", *flags)
    assert proved.says() == "refuted: 1 of 3 mutants killed"
    assert proved.findings[1]["detail"] == "- return age >= 18;\n+ return age > 18;"
    assert snapshot(project.root / "packages") == before
    assert sorted(path.name for path in (project.root / "node_modules").iterdir()) == [
        *("@club", "@vitest", "vitest")
    ]


def test_vitest_tests_are_told_apart_in_one_run(project):
    proved = prove(project, "reach", *vitest_club(project, "@club/door"))
    assert proved.says() == "refuted: 2 of 3 tests on target; coverage 100% by its own tests"
    assert proved.findings[0]["line"] == 5


@pytest.mark.slow
def test_an_import_of_the_original_by_its_full_path_is_refused(project):
    flags = vitest_club(project, project.root / "packages/door/door.ts")
    proved = prove(project, "mutants", *flags)
    assert (proved.status, "relative to the project" in proved.err) == (2, True)


def jest_club(project):
    node_project(project, "jest")
    project.write(".gitignore", "node_modules\n")
    project.write("door.js", "exports.admits = (age) => {\n  return age >= 16;\n};\n")
    tests = """
        const { admits } = require("./door");
        describe("LAW-adult: the door", () => {
          test("refuses 17", () => expect(admits(17)).toBe(false));
          test("admits 30", () => expect(admits(30)).toBe(true));
        });
        test("LAW-idle: exists", () => expect(admits).toBeDefined());
        """
    return "door.js", "door.test.js", tests


def go_club(project):
    go_project(project)
    project.write("door.go", "package shop\n\nfunc Admits(age int) bool {\n\treturn age >= 16\n}\n")
    tests = """
        package shop
        import "testing"
        func TestLawAdult(t *testing.T) {
            t.Run("refuses 17", func(t *testing.T) { if Admits(17) { t.Fail() } })
            t.Run("admits 30", func(t *testing.T) { if !Admits(30) { t.Fail() } })
        }
        func TestLawIdle(t *testing.T) { if t.Name() == "" { t.Fail() } }
        """
    return "door.go", "door_test.go", tests


@pytest.mark.parametrize(("runner", "build"), [("jest", jest_club), ("go", go_club)])
def test_reach_and_red_with_one_run_for_a_law(project, runner, build):
    door, file, tests = build(project)
    laws(project, door)
    project.commit()
    project.edit(door, "16", "18")
    project.write(file, tests)

    project.write(
        "laws.yaml", project.read("laws.yaml") + f"\nsuites: {{all: {{runner: {runner}}}}}"
    )
    assert project.cli("run").status == 0

    reach = prove(project, "reach")
    assert reach.law("LAW-adult")["status"] == "proven"
    assert "; coverage 100% by its own tests, 100% by all" in reach.says()
    assert ("reach it together" in reach.says()) == (runner == "go")
    assert reach.says("LAW-idle").startswith("refuted: 0 of 1 test on target")

    (finding,) = prove(project, "red", "LAW-adult", "--base", "main").findings
    assert (finding["rule"], finding["file"]) == ("never-red", file)
    assert "admits" in finding["message"]


def test_go_mutants_run_on_go_test_and_one_that_does_not_compile_is_not_counted(project):
    door, file, tests = go_club(project)
    joined = "\nfunc join(a, b string) (both string) {\n\tboth = a + b\n\treturn\n}\n"
    project.write(door, project.read(door).replace("16", "18") + joined)
    project.write(file, tests)
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S3, files: [door.go]}}")
    proved = prove(project, "mutants")
    assert proved.says() == "refuted: 2 of 3 mutants killed"
    assert [finding["detail"] for finding in proved.findings] == [
        "- return age >= 18\n+ return age > 18"
    ]


@pytest.mark.slow
def test_a_neighbour_with_a_like_name_kills_no_mutant_for_the_law(project):
    vitest_club(project, "@club/door")
    head = 'import { expect, it } from "vitest";\nimport { admits } from "@club/door";\n'
    weak, firm = "expect(admits(30)).toBeDefined()", "expect(admits(18)).toBe(true)"
    project.write("door.test.ts", f'{head}// LAW-adult\nit("works", () => {weak});')
    project.write(
        "more.test.ts",
        f'{head}// LAW-adult\nit.each([1])("age %i", () => {weak});\n'
        f'it("works", () => {firm});\nit("age limit", () => {firm});',
    )
    cases = (case("works", classname="door.test.ts"), case("age 1", classname="more.test.ts"))
    project.write("junit.xml", junit(*cases, suite="door.test.ts"))
    proved = prove(project, "mutants", "LAW-adult", "--junit", "junit.xml")
    assert proved.says() == "refuted: 1 of 3 mutants killed"
