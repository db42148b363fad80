"""The steps and the job that the gate adds to a workflow, whether that is new or the project's."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from evidence_ladder.init.survey import Reports
from evidence_ladder.manifest.splices import flow_list, scalar
from evidence_ladder.model.laws import ReportPattern
from evidence_ladder.repo import globs
from evidence_ladder.repo.files import STATE_FOLDER
from evidence_ladder.runners.runner import RecipeStep, Toolchain

ACTION_OWNER = "OWNER"
GATE_JOB = "laws"
UNLESS_CANCELLED = "${{ !cancelled() }}"

_ARTIFACT = "evidence-ladder-reports"
_DOWNLOADS = "${{ runner.temp }}/evidence-ladder"


class Project(NamedTuple):
    """What both actions are told about the project."""

    folder: str  # its root, from the top of the repository
    manifest: str | None  # the path, if it is an unusual one
    written: Reports  # by the workflow's tests
    stated: Reports  # in the manifest


def checkout_step(inputs: Sequence[str] = ()) -> list[str]:
    return [
        "- uses: actions/checkout@v6",
        *section("with", ["persist-credentials: false", *inputs]),
    ]


def toolchain_step(toolchain: Toolchain, root: str) -> list[str]:
    inputs = list(toolchain.inputs)
    if toolchain.version_file:
        name, path = toolchain.version_file
        inputs.append(f"{name}: {scalar(posixpath.join(root, path))}")
    lines = [f"- uses: {toolchain.action}"]
    if inputs:
        lines += ["  with:", *indented(inputs, 4)]
    return lines


def run_step(name: str, step: RecipeStep, root: str) -> list[str]:
    title = f"{name} in {step.folder}" if step.folder else name
    lines = [f"- name: {scalar(title)}"]
    if folder := posixpath.join(root, step.folder).rstrip("/"):
        lines.append(f"  working-directory: {scalar(folder)}")
    return [*lines, f"  run: | {step.comment}".rstrip(), *indented(step.text.split("\n"), 4)]


def prove_step(project: Project, env: Sequence[str] = (), inputs: Sequence[str] = ()) -> list[str]:
    """Write the step that runs the proofs. `env` has the lines of the test step's variables."""
    return [
        "- name: Prove the change",
        f"  if: {UNLESS_CANCELLED}",
        f"  uses: {ACTION_OWNER}/evidence-ladder/prove@v0",
        *section("with", [*_project_inputs(project), *inputs]),
        *section("env", env),
    ]


def upload_step(project: Project, suffix: str) -> list[str]:
    """Write the step that hands the reports and the proofs to the gate's job.

    An artifact starts at the folder that all its paths share, so naming the proofs' folder also
    keeps each report at its path from the project's root.
    """
    reports = project.written if project.written.junit else project.stated
    paths = []
    for pattern in (*reports.junit, *reports.coverage):
        paths += [
            "/".join(parts) for parts in globs.alternatives(ReportPattern.parse(pattern).glob)
        ]
    paths.append(f"{STATE_FOLDER}/proofs")
    if not project.written.junit:
        paths.append(f"{STATE_FOLDER}/runs")
    paths = [posixpath.join(project.folder, path) for path in paths]
    if any(path.startswith("**") and path.endswith((".info", ".json")) for path in paths):
        paths.append("!**/node_modules/**")
    inputs = [
        f"name: {_ARTIFACT}-{suffix}",
        *_text_block("path", paths),
        "include-hidden-files: true",
        "overwrite: true",
    ]
    return [
        "- name: Upload the reports and proofs",
        f"  if: {UNLESS_CANCELLED}",
        "  uses: actions/upload-artifact@v7",
        *section("with", inputs),
    ]


def gate_job(
    project: Project,
    needs: Sequence[str],
    name: str = GATE_JOB,
    runs_on: str = "ubuntu-latest",
    checkout: Sequence[str] = (),
    conditions: Sequence[str] = (),
) -> list[str]:
    """Write the job that judges. It may write to the repository, so it runs no project code."""
    when = " && ".join(["always()", *(f"({condition})" for condition in conditions)])
    if conditions:
        when = value_text("${{ " + when + " }}")
    inputs = [
        *_project_inputs(project),
        f"artifacts: {_DOWNLOADS}",
        "tests-result: ${{ join(needs.*.result, ' ') }}",
        "baseline: auto",
    ]
    steps = [
        *checkout_step(checkout),
        "- uses: actions/download-artifact@v8",
        "  continue-on-error: true # the next step then fails, and says so in its comment",
        *section("with", [f"pattern: {_ARTIFACT}-*", f"path: {_DOWNLOADS}"]),
        f"- uses: {ACTION_OWNER}/evidence-ladder@v0",
        *section("with", inputs),
    ]
    return [
        f"{name}: # Make this the required check. It runs none of the project's code.",
        f"  needs: {flow_list(needs)}",
        f"  if: {when} # GitHub counts a skipped check as passed",
        f"  runs-on: {runs_on}",
        "  timeout-minutes: 10",
        "  permissions:",
        "    contents: write # for the baseline, which only a push stores",
        "    pull-requests: write # for the comment",
        *section("steps", steps),
    ]


def value_text(value: str) -> str:
    """Write a value as YAML. An expression stays without quotes, as workflows usually have it."""
    is_plain = (
        re.fullmatch(r"(?:\$\{\{|--\w|[A-Za-z][\w.+-]*[ :/=]).*[^\s:]", value)
        and value.isprintable()
    )
    return value if is_plain and ": " not in value and " #" not in value else scalar(value)


def indented(lines: Sequence[str], depth: int) -> list[str]:
    return [" " * depth + line if line else "" for line in lines]


def _project_inputs(project: Project) -> list[str]:
    """Write the inputs that differ from the defaults and from the manifest."""
    inputs = []
    if project.folder:
        inputs.append(f"working-directory: {scalar(project.folder)}")
    if project.manifest:
        inputs.append(f"manifest: {scalar(project.manifest)}")
    for name, written, stated in zip(Reports._fields, project.written, project.stated, strict=True):
        if written and written != stated:
            inputs += _text_block(name, written)
    return inputs


def section(key: str, lines: Sequence[str]) -> list[str]:
    return [f"  {key}:", *indented(lines, 4)] if lines else []


def _text_block(key: str, lines: Sequence[str]) -> list[str]:
    return [f"{key}: |", *indented(list(dict.fromkeys(lines)), 2)]
