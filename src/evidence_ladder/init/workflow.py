"""A new GitHub workflow: one job runs the tests and the proofs, and another judges."""

from evidence_ladder.init import steps
from evidence_ladder.init.survey import Survey
from evidence_ladder.manifest.splices import flow_list
from evidence_ladder.runners.runner import PLAIN_PATH

WORKFLOW_PATH = ".github/workflows/evidence-ladder.yml"
TEST_JOB = "tests"

_HEAD = """\
name: Evidence Ladder

on:
  pull_request:
    # `edited` is the only event for a change of the base branch.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: {branches}
  workflow_dispatch: # a run by hand stores a missing baseline

permissions: {{}}

concurrency: # Only a new commit on a pull request cancels a run.
  group: >-
    ${{{{ github.workflow }}}}-${{{{
    contains(fromJSON('["opened", "synchronize"]'), github.event.action)
    && github.event.pull_request.number || github.run_id }}}}
  cancel-in-progress: true

jobs:
  {test_job}:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:"""
_NO_RUNNER = [
    "- name: Run the tests",
    "  run: |",
    '    echo "Replace this step with one that runs the tests and writes JUnit XML."',
    "    exit 1",
]


def draft_workflow(survey: Survey, project: steps.Project) -> str:
    branch = survey.branch if PLAIN_PATH.fullmatch(survey.branch) else "main"
    test_steps = [
        *steps.checkout_step(),
        *_test_steps(survey),
        *steps.prove_step(project),
        *steps.upload_step(project, TEST_JOB),
    ]
    lines = [
        _HEAD.format(branches=flow_list([branch]), test_job=TEST_JOB),
        *steps.indented(test_steps, 6),
        "",
        *steps.indented(steps.gate_job(project, [TEST_JOB]), 2),
    ]
    return "\n".join(lines) + "\n"


def _test_steps(survey: Survey) -> list[str]:
    recipes = [setup.recipe for setup in survey.setups]
    if not recipes:
        return _NO_RUNNER
    lines = []
    for toolchain in dict.fromkeys(recipe.toolchain for recipe in recipes):
        lines += steps.toolchain_step(toolchain, survey.folder)
    for step in dict.fromkeys(step for recipe in recipes for step in recipe.install):
        lines += steps.run_step("Install", step, survey.folder)
    for number, setup in enumerate(survey.setups):
        lines += steps.run_step(f"Run {setup.runner.title}", setup.recipe.test, survey.folder)
        if number:  # an earlier runner's failure must not hide this one's results
            lines.append(f"  if: {steps.UNLESS_CANCELLED}")
    return lines
