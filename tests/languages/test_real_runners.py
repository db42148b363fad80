"""The names that a reader foresees are the names that the runner reports."""

import json
from fnmatch import fnmatchcase

from tests.languages.reading import full_name, read


def assert_one_to_one(reported, foreseen):
    assert len(reported) == len(foreseen)
    assert [pair for pair in zip(reported, foreseen, strict=True) if not fnmatchcase(*pair)] == []


def test_go_test_spells_subtests_as_foreseen(project):
    text = r"""
        package a

        import ("fmt"; "testing")

        func TestA(t *testing.T) {
            t.Run("a b\tc\u3000在庫\x01\a\u200b", func(t *testing.T) {
                t.Run(`raw\n`+"/d", func(t *testing.T) {})
            })
            t.Run("", func(t *testing.T) {})
            t.Run(fmt.Sprintf("qty %d is 5%%", 3), func(t *testing.T) {})
        }
        """
    project.write("go.mod", "module example.com/a\n")
    project.write("a_test.go", text)
    ran = project.run("go", "test", "-json", "-vet=off")
    events = map(json.loads, ran.out.splitlines())
    reported = [event["Test"] for event in events if event["Action"] == "run"]
    assert_one_to_one(reported, [full_name(test) for test in read("a_test.go", text).tests])


def test_vitest_spells_tables_as_foreseen(project):
    text = r"""
        import { describe, test } from "vitest";

        describe.each([{ shop: { id: 1 } }])("shop $shop.id", () => {
          test.each([[1, "a"]])("%i of %s is 5%%, row %#", () => {});
          test.for([2])("for %d", () => {});
          test("costs $5 \u00e9" + ` ${1 + 1}`, () => {});
          test.todo("later");
        });
        """
    project.write("a.test.ts", text)
    project.link_node_modules()
    project.run(
        "node", "node_modules/vitest/vitest.mjs", "run", "--reporter=json", "--outputFile=o"
    )
    (file,) = json.loads(project.read("o"))["testResults"]
    reported = [test["fullName"] for test in file["assertionResults"]]
    assert_one_to_one(reported, [full_name(test, " ") for test in read("a.test.ts", text).tests])
