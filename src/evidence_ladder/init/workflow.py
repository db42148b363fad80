"""A GitHub workflow that runs the tests and then the gate."""

import posixpath
from collections.abc import Iterator
from textwrap import indent

from evidence_ladder.init.survey import Reports, Survey
from evidence_ladder.manifest.splices import flow_list, scalar
from evidence_ladder.runners.runner import PLAIN_PATH, RecipeStep, Toolchain

WORKFLOW_PATH = ".github/workflows/evidence-ladder.yml"
ACTION = "OWNER/evidence-ladder@v0"

_HEAD = """\
name: Evidence Ladder

on:
  pull_request:
    # A change of base fires only `edited`.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:
  push:
    branches: {branches}

permissions: {{}}

concurrency: # no push's run is cancelled, since it stores a baseline
  group: ${{{{ github.workflow }}}}-${{{{ github.event.pull_request.number || github.run_id }}}}
  cancel-in-progress: true

jobs:
  laws:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # for the baseline, which only a push stores
      pull-requests: write # for the verdict's comment
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
"""
_EVEN_AFTER_A_FAILURE = "  if: ${{ !cancelled() }}"
_USUAL_INPUTS = """\
    comment: always # or failure, or off
    baseline: auto
    # A merge queue's event has no labels. Its pull requests have passed this check already.
    accept-weakening: >-
      ${{ github.event_name == 'merge_group'
      || contains(github.event.pull_request.labels.*.name, 'accept-weakening') }}"""
_NO_RUNNER = """\
- name: Run the tests
  run: |
    echo "Replace this step with one that runs the tests and writes JUnit XML."
    exit 1"""


def draft_workflow(survey: Survey, manifest: str | None, stated: Reports) -> str:
    """`manifest` is its path if that is an unusual one, and `stated` the reports that it names."""
    branch = survey.branch if PLAIN_PATH.fullmatch(survey.branch) else "main"
    steps = "\n".join([*_test_steps(survey), *_gate_step(survey, manifest, stated), ""])
    return _HEAD.format(branches=flow_list([branch])) + indent(steps, " " * 6)


def _test_steps(survey: Survey) -> Iterator[str]:
    recipes = [setup.recipe for setup in survey.setups]
    for toolchain in dict.fromkeys(recipe.toolchain for recipe in recipes):
        yield from _toolchain_step(toolchain, survey.folder)
    for step in dict.fromkeys(step for recipe in recipes for step in recipe.install):
        yield from _run_step("Install", step, survey.folder)
    for number, setup in enumerate(survey.setups):
        yield from _run_step(f"Run {setup.runner.title}", setup.recipe.test, survey.folder)
        if number:
            yield _EVEN_AFTER_A_FAILURE
    if not recipes:
        yield _NO_RUNNER


def _toolchain_step(toolchain: Toolchain, root: str) -> Iterator[str]:
    inputs = list(toolchain.inputs)
    if toolchain.version_file:
        name, path = toolchain.version_file
        inputs.append(f"{name}: {scalar(posixpath.join(root, path))}")
    yield f"- uses: {toolchain.action}"
    if inputs:
        yield from ("  with:", *(f"    {line}" for line in inputs))


def _run_step(name: str, step: RecipeStep, root: str) -> Iterator[str]:
    yield f"- name: {scalar(f'{name} in {step.folder}' if step.folder else name)}"
    if folder := posixpath.join(root, step.folder).rstrip("/"):
        yield f"  working-directory: {scalar(folder)}"
    yield from (f"  run: | {step.comment}".rstrip(), indent(step.text, " " * 4))


def _gate_step(survey: Survey, manifest: str | None, stated: Reports) -> Iterator[str]:
    yield from ("- name: Judge the laws", _EVEN_AFTER_A_FAILURE, f"  uses: {ACTION}", "  with:")
    if survey.folder:
        yield f"    working-directory: {scalar(survey.folder)}"
    if manifest:
        yield f"    manifest: {scalar(manifest)}"
    written = Reports.of(survey.setups)
    for name, patterns, usual in zip(Reports._fields, written, stated, strict=True):
        if patterns and patterns != usual:
            yield f"    {name}: |"
            yield from (f"      {pattern}" for pattern in patterns)
    yield _USUAL_INPUTS
