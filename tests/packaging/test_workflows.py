"""The action's own files, this project's workflows, and every workflow that the docs show."""

import json
import re
from textwrap import indent

import pytest
import yaml

from evidence_ladder.github.job import WorkflowJob
from evidence_ladder.github.settings import Inputs, read_inputs
from tests.support.docs import PAGES, blocks
from tests.support.tools import REPOSITORY
from tests.support.workflows import ACTION, PROVE_ACTION, lint, lint_inputs, lint_workflow, zizmor

AROUND_STEPS = """\
on: pull_request
permissions: {}
jobs:
  tests:
    runs-on: ubuntu-latest
    steps: [run: make test]
  example:
    needs: tests
    runs-on: ubuntu-latest
    steps:
"""


def documented_workflows():
    """A block that shows only steps is given a job to stand in."""
    for page in PAGES:
        for number, block in enumerate(blocks(page, "yaml"), 1):
            if re.search(r"^ *(- )?uses: ", block, re.MULTILINE):
                is_whole = re.search(r"^jobs:", block, re.MULTILINE)
                text = block if is_whole else AROUND_STEPS + indent(block, " " * 6)
                yield pytest.param(text, id=f"{page.name}-{number}")


@pytest.mark.parametrize("text", list(documented_workflows()))
def test_a_workflow_in_the_docs_passes_the_linters(text):
    lint_workflow(text)


def test_the_linters_do_object():
    with pytest.raises(AssertionError, match="no input named"):
        lint_workflow(AROUND_STEPS + "      - {uses: ./, with: {juint: a.xml}}\n")
    with pytest.raises(AssertionError, match="zizmor"):
        lint_workflow(AROUND_STEPS + "      - uses: actions/checkout@v6\n")


def test_our_own_workflows_pass_the_linters():
    lint("actionlint", "-no-color", *REPOSITORY.glob(".github/workflows/*.yml"))
    zizmor(REPOSITORY / ".github")
    lint_inputs((REPOSITORY / ".github/workflows/ci.yml").read_text())


def test_no_job_of_ours_that_runs_on_a_pull_request_may_push():
    jobs = yaml.safe_load((REPOSITORY / ".github/workflows/ci.yml").read_text())["jobs"]
    (writer,) = [job for job in jobs.values() if job["permissions"]["contents"] == "write"]

    assert re.findall(r"event_name (..) '(\w+)'", writer["if"]) == [
        ("==", "push"),
        ("==", "workflow_dispatch"),
    ]


@pytest.mark.parametrize(
    ("schema", "file"),
    [
        ("github-actions", "action.yml"),
        ("github-actions", "composite/action.yml"),
        ("github-actions", "prove/action.yml"),
        ("dependabot", ".github/dependabot.yml"),
    ],
)
def test_a_file_that_github_reads_fits_its_schema(schema, file):
    lint("check-jsonschema", "--builtin-schema", f"vendor.{schema}", file)


def test_the_dockerfile_passes_hadolint():
    lint("hadolint", "Dockerfile")


def test_the_code_reads_the_inputs_of_action_yml_with_the_same_defaults():
    defaults = {
        f"INPUT_{name.upper()}": spec.get("default", "") for name, spec in ACTION["inputs"].items()
    }
    stated, unset = (read_inputs(given, WorkflowJob.of({}))[0] for given in (defaults, {}))

    assert [name.replace("-", "_") for name in ACTION["inputs"]] == list(Inputs._fields)
    assert stated._replace(token=None) == unset._replace(token=None)


def test_the_composite_action_has_the_same_inputs_and_outputs_and_passes_each_on():
    composite = yaml.safe_load((REPOSITORY / "composite/action.yml").read_text(encoding="utf-8"))
    variables = composite["runs"]["steps"][-1]["env"]

    assert composite["inputs"] == ACTION["inputs"]
    assert composite["outputs"] == {
        name: {**spec, "value": f"${{{{ steps.judge.outputs.{name} }}}}"}
        for name, spec in ACTION["outputs"].items()
    }
    for name in ACTION["inputs"]:
        assert variables[f"INPUT_{name.upper()}"] == f"${{{{ inputs.{name} }}}}"
    zizmor(REPOSITORY / "composite/action.yml")
    zizmor(REPOSITORY / "prove/action.yml")


def test_action_yml_starts_what_the_image_starts():
    dockerfile = (REPOSITORY / "Dockerfile").read_text()
    program, *arguments = json.loads(re.search(r"^ENTRYPOINT (.*)", dockerfile, re.M)[1])

    assert ACTION["runs"]["entrypoint"].endswith(f"/{program}")
    assert ACTION["runs"]["args"] == arguments


def test_the_manual_lists_every_input_and_output():
    page = (REPOSITORY / "docs/workflows.md").read_text(encoding="utf-8")
    page = page.partition("## The actions")[2].partition("### The prove action")[0]

    assert re.findall(r"^\| `([\w-]+)` \|", page, re.M) == [*ACTION["inputs"], *ACTION["outputs"]]


def test_a_release_tags_a_commit_whose_action_pulls_the_image(project, tmp_path):
    script, image = REPOSITORY / ".github/release.sh", "registry.example/acme/gate@sha256:0"
    project.write("action.yml", (REPOSITORY / "action.yml").read_bytes())
    project.write("prove/action.yml", (REPOSITORY / "prove/action.yml").read_bytes())
    project.git("init", "-q", "--bare", tmp_path / "remote")

    def release(version):
        project.write("src/evidence_ladder/__init__.py", f'__version__ = "{version}"\n')
        project.commit()
        assert project.run(script, "version").out == f"{version}\n"
        project.git("config", "remote.origin.url", tmp_path / "remote")
        assert project.run(script, "tag", image).status == 0
        project.git("switch", "-q", "main")
        project.git("fetch", "-q", "origin", "+refs/tags/*:refs/tags/*")

    release("0.1.0")
    release("0.2.0")

    released = yaml.safe_load(project.git("show", "v0.2.0:action.yml"))
    assert released == {**ACTION, "runs": {**ACTION["runs"], "image": f"docker://{image}"}}
    assert project.git("rev-parse", "v0") == project.git("rev-parse", "v0.2.0")
    assert yaml.safe_load(project.read("action.yml")) == ACTION
    assert yaml.safe_load(project.git("show", "v0:prove/action.yml")) == PROVE_ACTION
    # This is how `pre-commit autoupdate` looks for a release.
    assert project.git("describe", "--tags", "--abbrev=0", "main") == "source-v0.2.0"
    assert "has been released" in project.run(script, "version").err
