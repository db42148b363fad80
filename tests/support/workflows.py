"""Linting a workflow with the tools that its users will run on it."""

import re
import subprocess
import tempfile
from pathlib import Path

import yaml

from tests.support.tools import REPOSITORY, tool

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text(encoding="utf-8"))
PROVE_ACTION = yaml.safe_load((REPOSITORY / "prove/action.yml").read_text(encoding="utf-8"))
_OURS = re.compile(r"\./(composite|prove)?|.*/evidence-ladder(/composite|/prove)?@.*")


def our_steps(text):
    """The steps of a workflow that use this action."""
    jobs = yaml.load(text, yaml.BaseLoader)["jobs"].values()  # to a workflow, `off` is a word
    steps = [step for job in jobs for step in job.get("steps", [])]
    return [step for step in steps if _OURS.fullmatch(step.get("uses", ""))]


def lint_inputs(text):
    """Fail unless our actions have every input that a workflow gives them."""
    for step in our_steps(text):
        action = PROVE_ACTION if "/prove" in step["uses"] else ACTION
        unknown = set(step.get("with", {})) - set(action["inputs"])
        assert not unknown, f"action.yml has no input named {sorted(unknown)}"


def lint_workflow(text):
    """Fail unless actionlint, zizmor and `lint_inputs` find nothing.

    zizmor is told only that a tag is pin enough.
    """
    lint_inputs(text)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, ".github/workflows/workflow.yml")
        file.parent.mkdir(parents=True)
        file.write_text(text, encoding="utf-8")
        lint("actionlint", "-no-color", file, cwd=folder)
        zizmor(file)


def zizmor(path):
    config = REPOSITORY / ".github/zizmor.yml"
    lint("zizmor", "--offline", "--strict-collection", "--quiet", "--config", config, path)


def lint(program, *arguments, cwd=REPOSITORY):
    done = subprocess.run([tool(program), *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, f"{program}:\n{done.stdout}{done.stderr}"
