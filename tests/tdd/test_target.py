import pytest

from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.job import Pick
from evidence_ladder.tdd.target import select
from tests.support.suites import command, go_project, manifest, node_project

A, B = "tests/test_a.py", "other/test_b.py"


@pytest.fixture
def selected(project):
    project.write(A, "class TestA:\n    def test_x(self): pass\n")
    project.write(B)
    project.write("spec/stock_spec.lua")
    manifest(
        project, {"unit": {"runner": "pytest", "paths": ["tests"]}, "rb": command(paths=["spec"])}
    )

    def chosen(target):
        tree = WorkTree(project.root)
        selections = select(tree, load_manifest(tree).suites, target)
        return {suite.name: only for suite, only in selections}

    return chosen


@pytest.mark.parametrize(
    ("target", "found"),
    [
        (None, {"unit": (), "rb": ()}),
        ("unit", {"unit": ()}),
        ("tests", {"unit": (Pick(A),)}),
        (f"{A}::TestA", {"unit": (Pick(A, ("TestA",)),)}),
        (f"{A}::test_x", {"unit": (Pick(A, ("TestA",), "test_x"),)}),
        (B, {"pytest": (Pick(B),)}),
        ("spec/stock_spec.lua", {"rb": (Pick("spec/stock_spec.lua"),)}),
    ],
)
def test_a_target_is_a_suite_a_folder_a_file_or_a_test(selected, target, found):
    assert selected(target) == found


def test_a_folder_takes_in_the_tests_that_stand_in_its_code(project, selected):
    project.write("crate/Cargo.toml", "[package]")
    project.write("crate/src/lib.rs", "#[test]\nfn holds() { run() }")
    project.write("crate/src/main.rs", "fn main() {}")
    assert list(selected("crate").values()) == [(Pick("crate/src/lib.rs"),)]


def test_a_misspelt_target_gets_the_nearest(selected):
    with pytest.raises(UnusableInput) as refusal:
        selected("tests/tset_a.py")
    assert refusal.value.findings[0].next == f"Did you mean `{A}`?"


def test_a_project_with_no_known_runner_is_told_of_junit(project):
    ran = project.cli("tdd", "red")
    assert ran.status == 2
    assert "--junit FILE" in ran.err


def test_a_test_that_does_not_exist_is_no_red(project):
    project.write(A, "def test_x(): assert False\n")
    ran = project.cli("tdd", "red", f"{A}::test_y")
    assert ran.status == 2
    assert "not found" in ran.err


def summary(project, target):
    step = project.cli("tdd", "green", target, "--format", "json").json
    return step["state"], step["summary"]["passed"], step["coverage"]["statements"]


def test_go_runs_only_the_named_test(project):
    go_project(project)
    project.write("a.go", "package a\nfunc One() int { return 1 }\nfunc Two() int { return 2 }\n")
    tests = "func TestA(t *testing.T) { One() }\nfunc TestAB(t *testing.T) { t.Fail() }\n"
    project.write("a_test.go", f'package a\nimport "testing"\n{tests}')
    assert summary(project, "a_test.go::TestA") == ("GREEN", 1, 50)


def test_jest_runs_only_the_named_describe(project):
    node_project(project, "jest")
    tests = 'describe("a (1)", () => { test("x", () => {}) }); test("a 1 x", () => fail());'
    project.write("a.test.js", tests)
    assert summary(project, "a.test.js::a (1)") == ("GREEN", 1, None)
