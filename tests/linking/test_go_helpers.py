"""Subtests that a Go test starts through a helper."""

import pytest

from tests.support.gate import case, check, junit

SOURCE = """package a

func checkStore(t *testing.T, store Store) {
	// LAW-stock
	t.Run("refuses", func(t *testing.T) {
		if _, err := store.Take(9); err == nil { t.Fatal("no error") }
	})
	t.Run("LAW-stock is empty", func(t *testing.T) {})
	t.Run("is named", func(t *testing.T) { checkName(t, store) })
	if false { checkStore(t, store) }
}

func TestMemory(t *testing.T) { checkStore(t, NewMemory()) }

func TestDisk(t *testing.T) {
	t.Run("cold", func(t *testing.T) { checkStore(t, NewDisk()) })
}
"""


@pytest.mark.parametrize("law", ["LAW-stock", "INV-7"])
def test_they_are_read_for_each_test_that_calls_the_helper(project, law):
    project.write("laws.yaml", f"laws: {{{law}: {{severity: S1}}}}")
    project.write("go.mod", "module example.com/a\n")
    project.write("a_test.go", SOURCE.replace("LAW-stock", law))
    subtests = ("", "/refuses", f"/{law}_is_empty", "/is_named")
    names = [test + subtest for test in ("TestMemory", "TestDisk/cold") for subtest in subtests]
    project.write("j.xml", junit(*(case(name, classname="example.com/a") for name in names)))
    verdict = check(project, "--junit", "j.xml")
    assert {name.partition("::")[2]: status for name, status in verdict.law()["tests"].items()} == {
        "TestMemory/refuses": "met",
        "TestDisk/cold/refuses": "met",
        f"TestMemory/{law}_is_empty": "hollow",
        f"TestDisk/cold/{law}_is_empty": "hollow",
    }
    assert verdict.stands("violation") == "met"
