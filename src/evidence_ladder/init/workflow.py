"""A GitHub workflow that runs the tests and then the gate."""

import posixpath
from collections.abc import Iterator
from textwrap import indent

from evidence_ladder.init.survey import Reports, Survey
from evidence_ladder.manifest.editing import flow_list, scalar
from evidence_ladder.runners.recipes import PLAIN_PATH, Command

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
    recipes = survey.recipes
    for toolchain in dict.fromkeys(recipe.toolchain for recipe in recipes):
        yield from (f"- uses: {toolchain.action}", "  with:")
        yield from (f"    {line}" for line in toolchain.inputs)
    for command in dict.fromkeys(command for recipe in recipes for command in recipe.install):
        yield from _run_step("Install", command, survey.folder)
    for number, recipe in enumerate(recipes):
        yield from _run_step(f"Run {recipe.name}", recipe.test, survey.folder)
        if number:
            yield _EVEN_AFTER_A_FAILURE
    if not recipes:
        yield _NO_RUNNER


def _run_step(name: str, command: Command, root: str) -> Iterator[str]:
    yield f"- name: {scalar(f'{name} in {command.folder}' if command.folder else name)}"
    if folder := posixpath.join(root, command.folder).rstrip("/"):
        yield f"  working-directory: {scalar(folder)}"
    yield from (f"  run: | {command.comment}".rstrip(), f"    {command.text}")


def _gate_step(survey: Survey, manifest: str | None, stated: Reports) -> Iterator[str]:
    yield from ("- name: Judge the laws", _EVEN_AFTER_A_FAILURE, f"  uses: {ACTION}", "  with:")
    if survey.folder:
        yield f"    working-directory: {scalar(survey.folder)}"
    if manifest:
        yield f"    manifest: {scalar(manifest)}"
    written = Reports.of(survey.recipes)
    for name, patterns, usual in zip(Reports._fields, written, stated, strict=True):
        if patterns and patterns != usual:
            yield f"    {name}: |"
            yield from (f"      {pattern}" for pattern in patterns)
    yield _USUAL_INPUTS
