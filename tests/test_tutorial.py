"""Follow docs/tutorial.md as a reader would, and compare the output that it shows."""

import re

import pytest

from tests.support.tools import REPOSITORY

AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Test"), ("EMAIL", "t@example.com"))
}


def write_file(project, block):
    comment, _, text = block.partition("\n")
    project.write(comment.removeprefix("# "), text)


def replace_the_laws(project, block):
    manifest, count = re.subn(r"(?ms)^laws:\n.*?\n(?=\n)", block, project.read("laws.yaml"))
    assert count == 1
    project.write("laws.yaml", manifest)


def apply_diff(project, block):
    header, old, new = block.splitlines()
    project.edit(header.removeprefix("--- "), old[1:], new[1:])


def run_commands(project, block):
    for step in re.split(r"(?m)^\$ ", block)[1:]:
        command, *shown = step.splitlines()
        ran = project.run("sh", "-c", command, env=AUTHOR)
        printed = " ".join(ran.out.split())
        is_red = any(line.startswith("FAIL") for line in shown)
        assert ran.status == is_red, f"{command}\n{ran.out}{ran.err}"
        for line in shown:
            assert " ".join(line.split()) in printed, f"{command}\n{ran.out}"


@pytest.mark.slow
def test_the_tutorial_works_as_written(project):
    steps = {
        "python": write_file,
        "yaml": replace_the_laws,
        "diff": apply_diff,
        "console": run_commands,
    }
    page = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page):
        steps[language](project, block)
    assert list((project.root / ".amendments/LAW-stock").glob("*.yaml"))
