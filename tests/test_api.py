import inspect

import evidence_ladder
from tests.support.docs import blocks
from tests.support.gate import case, judge


def test_the_public_surface_is_what_was_promised():
    assert evidence_ladder.__all__ == ["__version__", "check"]
    assert list(inspect.signature(evidence_ladder.check).parameters) == [
        *("root", "manifest", "junit", "coverage", "base", "staged", "baseline"),
        *("target_branch", "accept_weakening", "only_new", "affected"),
    ]


def test_one_call_gives_what_the_command_prints(project):
    """The API and the command line."""
    printed = judge(project, "laws: {LAW-a: {severity: S1}}", case("test_law_a")).json
    assert evidence_ladder.check(project.root, junit="junit.xml") == printed
    assert evidence_ladder.check(project.root, junit=[project.root / "junit.xml"]) == printed


def test_bad_input_is_an_error_verdict(tmp_path):
    assert evidence_ladder.check(tmp_path / "nowhere")["verdict"] == "error"


def test_the_example_in_the_docs_runs_and_its_types_check(project):
    judge(project, "laws: {LAW-a: {severity: S1}}")
    project.write("example.py", *blocks("docs/commands.md", "python"))
    assert "Add `test_law_a" in project.run("python", "example.py").out
    project.write("wrong.py", project.read("example.py").replace("junit=", "juint="))
    lines = project.run("mypy", "--strict", "--follow-imports=silent", ".").out.splitlines()
    assert {line.partition(":")[0] for line in lines[:-1]} == {"wrong.py"}
