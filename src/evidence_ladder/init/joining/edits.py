"""The edits that add the gate to a workflow: its jobs' steps, rights and triggers."""

import posixpath
import re
from collections.abc import Sequence
from itertools import groupby

from evidence_ladder.init import steps
from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.joining.conditions import condition_of, holds_before_every_merge
from evidence_ladder.init.joining.document import Document, Keys, listed, mapping
from evidence_ladder.init.joining.jobs import (
    TestJob,
    TestStep,
    checkout_inputs,
    conditions_of,
    events_of,
    proving_leg,
    run_setting,
    texts_in,
)
from evidence_ladder.manifest.splices import YamlSplice, flow_list
from evidence_ladder.model.words import code
from evidence_ladder.runners.runner import RecipeStep

_USUAL_TYPES = ("opened", "synchronize", "reopened")
_PUSHES = re.compile(r"git push|auto-commit|add-and-commit|gh-pages|semantic-release|gh release")
_USES_THE_TOKEN = re.compile(  # some actions take it without being given it
    r"GITHUB_TOKEN|github\.token|/[\w-]*(?:report|comment|publish|reviewdog)[\w/-]*@", re.IGNORECASE
)
_OWN_GROUP_FOR_AN_EDIT = "${{ github.event.action == 'edited' && github.run_id || '' }}"


def add_test_steps(job: TestJob, project: steps.Project, proves: bool) -> None:
    """Make the job's tests write reports, and add the steps that prove and upload."""
    keys = ("jobs", job.home_name, "steps")
    leg = proving_leg(job)
    suffix = "-".join(dict.fromkeys([job.name, job.home_name]))
    if leg is not None:
        suffix += "-${{ strategy.job-index }}"
    last = job.steps[-1].number
    # Later steps come first, so that the numbers of the earlier ones stay right.
    job.home.insert(keys, last, steps.upload_step(project, suffix))
    job.home.insert(keys, last, _prove_step(job, project, leg, proves))
    for number, in_step in groupby(reversed(job.steps), lambda test: test.number):
        _edit_step(job, (*keys, number), list(in_step)[::-1], leg)


def _prove_step(job: TestJob, project: steps.Project, leg: int | None, proves: bool) -> list[str]:
    """Write the step. Where it is not to prove, it still masks the secrets in the reports."""
    env: dict[str, str] = {}
    launcher: Sequence[str] = ()
    for test in job.steps:
        step = job.data["steps"][test.number]
        env = {**mapping(step.get("env")), **test.invocation.variables, **env}
        launcher = launcher or _from_the_root(test, project.folder)
    inputs = [f"launcher: {steps.value_text(' '.join(launcher))}"] if launcher else []
    if not proves:
        inputs.append("base: none")
    elif leg is not None:
        inputs.append(f"base: ${{{{ strategy.job-index != {leg} && 'none' || '' }}}}")
    return steps.prove_step(project, _entries(env), inputs)


def _from_the_root(test: TestStep, root: str) -> Sequence[str]:
    """Tell a launcher where its project is, since the proofs start in the root."""
    launcher = list(test.reporting.launcher)
    folder = test.invocation.folder.removeprefix(root).strip("/")
    if folder and launcher[:1] in (["uv"], ["poetry"]):
        launcher.insert(1, f"--project {folder}")
    return launcher


def _edit_step(job: TestJob, keys: Keys, tests: Sequence[TestStep], leg: int | None) -> None:
    """Edit one step that runs tests, and add the steps that it needs before and after it."""
    number = tests[0].number
    condition = condition_of(job.data["steps"][number].get("if"))
    for test in reversed(tests):
        for lines in reversed(_steps_after(job, test, condition, leg)):
            job.home.insert(keys[:-1], number, lines)
    script = job.data["steps"][number]["run"]
    edits: list[YamlSplice] = []
    installs: list[RecipeStep] = []
    for test in tests:
        edits += test.reporting.edits
        if not test.reporting.second_run:
            installs += test.reporting.install
    installs = list(dict.fromkeys(installs))
    if installs and (not number or _installs_first(script, tests[0])):
        edits.insert(0, _installation_within(script, tests[0], installs))
        installs = []
    _edit_command(job, keys, tests, edits)
    for install in reversed(installs):
        if not _is_done_earlier(job, number, install):
            lines = _run_step(job, "Install what the test reports need", install, condition)
            job.home.insert(keys[:-1], number - 1, lines)


def _edit_command(
    job: TestJob, keys: Keys, tests: Sequence[TestStep], edits: Sequence[YamlSplice]
) -> None:
    if edits:
        job.home.edit_text((*keys, "run"), edits)
        if _may_run_on_windows(job) and not run_setting(job, job.home.value(keys), "shell"):
            job.home.set((*keys, "shell"), "bash")  # PowerShell would split or drop some flags
    env = {name: value for test in tests for name, value in test.reporting.env.items()}
    for name, value in env.items():
        job.home.set((*keys, "env", name), _after_the_old_value(job, tests[0].number, name, value))


def _installs_first(script: str, test: TestStep) -> bool:
    """Return True if the script sets up the project's packages itself, before it runs the tests."""
    before = script[: test.invocation.words[0].start]
    return bool(
        re.search(r"\b(?:install|npm ci|uv sync|venv)\b(?!/)|^yarn\s*(?:$|&)", before, re.MULTILINE)
    )


def _installation_within(script: str, test: TestStep, installs: Sequence[RecipeStep]) -> YamlSplice:
    """Put the installation into the script, just before the command that runs the tests."""
    start = [*test.invocation.before, *test.invocation.words][0]
    before = script[: start.start].rstrip(" \t\\")
    is_in_a_plain_list = re.search(r"(?:^|\n|&&|;)\Z", before)
    if not is_in_a_plain_list or start.text in ("if", "then", "else", "do", "!"):
        raise Unsure("one step both installs the project and runs its tests")
    commands = []
    for install in installs:
        path = posixpath.relpath(install.folder or ".", test.invocation.folder or ".")
        in_one_line = install.text.replace("\n", " && ")
        commands.append(str(RecipeStep("" if path == "." else path, in_one_line)))
    separator = " && " if before.rstrip().endswith("&&") else "; "
    return YamlSplice(start.start, start.start, " && ".join(commands) + separator)


def _is_done_earlier(job: TestJob, number: int, install: RecipeStep) -> bool:
    """Return True if an earlier test step, which always runs, gets the same installation."""
    for test in job.steps:
        is_unconditional = "if" not in job.data["steps"][test.number]
        if test.number < number and is_unconditional and install in test.reporting.install:
            return True
    return False


def _steps_after(job: TestJob, test: TestStep, condition: str, leg: int | None) -> list[list[str]]:
    reporting = test.reporting
    conditions = ["!cancelled()", f"({condition})"] if condition else ["!cancelled()"]
    if reporting.after:
        script = RecipeStep(test.invocation.folder, reporting.after)
        return [_run_step(job, "Write the test reports", script, " && ".join(conditions))]
    if not reporting.second_run:
        return []
    if leg is not None:
        conditions = ["!cancelled()", f"strategy.job-index == {leg}"]
    only_if = " && ".join(conditions)
    added = []
    if reporting.toolchain:
        added.append([*steps.toolchain_step(reporting.toolchain, ""), _if_line(only_if)])
    for install in reporting.install:
        added.append(_run_step(job, "Install what the test reports need", install, only_if))
    env = {**mapping(job.data["steps"][test.number].get("env")), **test.invocation.variables}
    again = _run_step(job, "Run the tests with reports", reporting.second_run, only_if)
    return [*added, [*again, *steps.section("env", _entries(env))]]


def _run_step(job: TestJob, name: str, script: RecipeStep, condition: str) -> list[str]:
    if not script.folder and run_setting(job, {}, "working-directory"):
        script = script._replace(folder=".")
    lines = steps.run_step(name, script, "")
    if condition:
        lines.insert(1, _if_line(condition))
    if _may_run_on_windows(job) and not run_setting(job, {}, "shell"):
        lines.append("  shell: bash")
    return lines


def _if_line(condition: str) -> str:
    return "  if: " + steps.value_text("${{ " + condition + " }}")


def _may_run_on_windows(job: TestJob) -> bool:
    return "windows" in str(job.data.get("strategy")).lower()


def _after_the_old_value(job: TestJob, number: int, name: str, value: str) -> str:
    """Keep the options that a variable holds already."""
    separator = {"PYTEST_ADDOPTS": " ", "TOX_OVERRIDE": ";"}.get(name)
    for holder in (job.data["steps"][number], job.data, job.home.data):
        old = mapping(holder.get("env")).get(name)
        if old and separator:
            return f"{old}{separator}{value}"
    return value


def _entries(values: dict[str, str]) -> list[str]:
    return [f"{name}: {steps.value_text(str(value or ''))}" for name, value in values.items()]


def limit_rights(job: TestJob) -> str | None:
    """Take the right to push from a job that runs a pull request's code. Return any advice."""
    workflow, keys = job.workflow, ("jobs", job.name, "permissions")
    own = workflow.value(keys)
    rights = workflow.data.get("permissions") if own is None else own
    text = "\n".join(texts_in(job.data))
    if rights is not None and not _may_push(rights):
        return None
    calls_a_writer = job.home is not workflow and "write" in job.home.text
    must_keep_rights = _PUSHES.search(text) or calls_a_writer or rights == "write-all"
    if must_keep_rights and _may_push(rights):
        raise Unsure(f"the job {code(job.name)} runs a pull request's code with the right to push")
    if isinstance(own, dict):
        workflow.set((*keys, "contents"), "read")
        return None
    if rights or not (must_keep_rights or _USES_THE_TOKEN.search(text)):
        workflow.set(keys, {**mapping(rights), "contents": "read"})
        return None
    return (
        f"Give the job {code(job.name)} `permissions` with `contents: read`, and whatever else its "
        "steps need. It runs a pull request's code, so it should not be able to push."
    )


def _may_push(rights: object) -> bool:
    return rights == "write-all" or mapping(rights).get("contents") == "write"


def add_triggers(workflow: Document) -> None:
    """Run the workflow again when a pull request gets another base, and in a merge queue."""
    events = events_of(workflow)
    if not isinstance(workflow.data["on"], dict):
        workflow.set(("on",), events)
    keys = ("on", "pull_request", "types")
    types = listed(workflow.value(keys))
    if not types:
        workflow.set(keys, [*_USUAL_TYPES, "edited"])
    elif "edited" not in types:
        workflow.append(keys, "edited")
    if "merge_group" not in events:
        workflow.set(("on", "merge_group"), None)
    if "edited" not in types:
        _spare_runs_from_edits(workflow, ("concurrency",))
        for name in workflow.data["jobs"]:
            _spare_runs_from_edits(workflow, ("jobs", name, "concurrency"))


def _spare_runs_from_edits(workflow: Document, keys: Keys) -> None:
    """Keep an edit of a pull request's title from cancelling the run on the same commit."""
    if isinstance(workflow.value(keys), dict):
        keys = (*keys, "group")
    group = workflow.value(keys)
    if isinstance(group, str) and re.search(r"ref|sha|number", group):
        workflow.set(keys, group.strip() + _OWN_GROUP_FOR_AN_EDIT)


def add_gate(workflow: Document, jobs: Sequence[TestJob], project: steps.Project) -> str:
    """Add the job that judges, and return its name."""
    name = steps.GATE_JOB
    while name in workflow.data["jobs"]:
        name += "-gate"
    labels = listed(jobs[0].data.get("runs-on"))
    is_self_hosted = "self-hosted" in labels and "${{" not in str(labels)
    runs_on = flow_list(labels) if is_self_hosted else "ubuntu-latest"
    # The reports are of the files that the tests' job had.
    inputs = checkout_inputs(jobs[0])
    same: dict[str, str] = {
        key: inputs[key] for key in ("ref", "submodules", "lfs") if key in inputs
    }
    checkout = [
        line for line in _entries(same) if not re.search(r"matrix\.|inputs\.|needs\.", line)
    ]
    needs = list(dict.fromkeys(job.name for job in jobs))
    # Where the tests skip a push or a schedule, so must the gate, or it would fail that run.
    conditions = [
        condition
        for job in needs
        for condition in conditions_of(workflow, job)
        if holds_before_every_merge(condition) and "needs." not in condition
    ]
    gate = steps.gate_job(project, needs, name, runs_on, checkout, list(dict.fromkeys(conditions)))
    workflow.add_entry(("jobs",), gate)
    return name
