"""The jobs of the project's workflows that run tests on a pull request."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.joining.conditions import condition_of, may_skip_a_pull_request
from evidence_ladder.init.joining.document import Document, listed, mapping
from evidence_ladder.init.joining.invocations import UNKNOWN, Invocation, find_invocations
from evidence_ladder.init.joining.reporting import reporting_for
from evidence_ladder.init.joining.reporting.call import Call, Reporting
from evidence_ladder.init.joining.wrappers import inside
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code
from evidence_ladder.runners.runner import text_of

_NOT_FOR_THE_GATE = re.compile(  # a step that runs only on Windows, or never for a pull request
    r"(?:== *'|startsWith\([\w.]+, *')windows|== *'(?:push|schedule|refs/)", re.IGNORECASE
)
_NOT_LINUX = re.compile("windows|macos", re.IGNORECASE)
_MOST_LEGS = 256


class TestStep(NamedTuple):
    number: int  # among its job's steps
    invocation: Invocation
    reporting: Reporting


class TestJob(NamedTuple):
    workflow: Document  # that a pull request starts
    name: str  # of the job there
    home: Document  # that holds the steps: the same one, or a reusable workflow that the job calls
    home_name: str
    steps: list[TestStep]  # those that can write reports
    doubts: list[str]  # why others cannot, or why the job cannot be joined
    unjoined: Sequence[TestStep] = ()  # its steps, if the job itself is the obstacle

    @property
    def data(self) -> dict[str, Any]:
        return mapping(self.home.data["jobs"][self.home_name])

    @property
    def suites(self) -> set[tuple[str, str]]:
        """Return each tool that it runs, with the folder."""
        return {(test.invocation.tool, test.invocation.folder) for test in self.steps}


def events_of(workflow: Document) -> dict[str, Any]:
    on = workflow.data.get("on")
    return on if isinstance(on, dict) else dict.fromkeys(map(str, listed(on)))


def find_test_jobs(
    tree: Tree, workflow: Document, workflows: Mapping[str, Document], root: str
) -> list[TestJob]:
    """List the jobs that run tests of the project in the folder `root`."""
    found = []
    for name, job in mapping(workflow.data.get("jobs")).items():
        called = str(mapping(job).get("uses", ""))
        home = workflows.get(called.removeprefix("./")) if called else workflow
        if home is None:
            if re.search(r"tests?\b|\bci\b", f"{name} {called.split('/')[-1]}"):
                doubt = f"its tests run in another repository's workflow, {code(called)}"
                found.append(TestJob(workflow, name, workflow, name, [], [doubt]))
            continue
        for home_name in mapping(home.data.get("jobs")) if called else [name]:
            test_job = TestJob(workflow, name, home, home_name, [], [])
            _find_test_steps(tree, test_job, root)
            if test_job.steps and (obstacle := _obstacle(test_job)):
                test_job = test_job._replace(steps=[], doubts=[obstacle], unjoined=test_job.steps)
            if test_job.steps or test_job.doubts:
                found.append(test_job)
    return found


def _find_test_steps(tree: Tree, job: TestJob, root: str) -> None:
    """Fill in the job's `steps` and `doubts`."""
    job_text = "\n".join(texts_in(job.data))
    seen: Counter[tuple[str, str]] = Counter()
    edited = set()  # a wrapper may run tests twice, but is one command to edit
    for number, invocation in _invocations(tree, job, root):
        suite, command = (invocation.tool, invocation.folder), (number, invocation.words[0].start)
        if command in edited:
            continue
        reports = f"reports/{seen[suite] + 1}" if seen[suite] else "reports"
        try:
            reporting = reporting_for(Call(invocation, tree, job_text, reports))
        except Unsure as doubt:
            job.doubts.append(str(doubt))
            continue
        if not (seen[suite] and reporting.second_run):
            job.steps.append(TestStep(number, invocation, reporting))
        seen[suite] += 1
        edited.add(command)


def _invocations(tree: Tree, job: TestJob, root: str) -> Iterator[tuple[int, Invocation]]:
    """Yield the commands that run the project's tests on a pull request, with their steps."""
    for number, step in enumerate(map(mapping, listed(job.data.get("steps")))):
        if _NOT_FOR_THE_GATE.search(str(step.get("if"))):
            continue
        if action := _action_that_tests(tree, step):
            job.doubts.append(f"its tests run inside the action {code(action)}")
        folder = inside("", str(run_setting(job, step, "working-directory") or "."))
        script = str(step.get("run") or "")
        for invocation in find_invocations(tree, script, "$unknown" if folder is None else folder):
            if not root or f"{invocation.folder}/".startswith(f"{root}/"):
                yield number, invocation


def _action_that_tests(tree: Tree, step: Mapping[str, Any]) -> str | None:
    """Name the step's action if it is one of the project's own, and runs tests."""
    action = str(step.get("uses", ""))
    folder = inside("", action) if action.startswith("./") else None
    if not folder:
        return None
    try:
        runs = Document(action, text_of(tree, folder, "action.yml", "action.yaml")).data.get("runs")
    except UnusableInput:
        return None
    for inner in listed(mapping(runs).get("steps")):
        found = find_invocations(tree, str(mapping(inner).get("run") or ""), "")
        if any(invocation.tool != UNKNOWN for invocation in found):
            return action
    return None


def _obstacle(job: TestJob) -> str | None:
    """Say why the gate cannot wait for this job, though its commands could write reports."""
    name = code(job.name)
    if "windows" in str(job.data.get("runs-on")).lower():
        return f"the job {name} runs only on Windows"
    conditions = [*conditions_of(job.workflow, job.name), *conditions_of(job.home, job.home_name)]
    if any(map(may_skip_a_pull_request, conditions)):
        return (
            f"the job {name} is skipped for some pull requests, by its own `if` or that of a job "
            "that it needs, and the gate would fail those"
        )
    if "path" in checkout_inputs(job):
        return f"the job {name} checks the project out into a folder of its own"
    if job.home is not job.workflow and "strategy" in job.workflow.data["jobs"][job.name]:
        return f"the job {name} calls a reusable workflow from a matrix"
    return None


def conditions_of(workflow: Document, name: str) -> Iterator[str]:
    """Yield the `if` of a job, and of each job without which it does not run."""
    jobs = dict(workflow.data["jobs"])
    pending = [name]
    while pending:
        job = mapping(jobs.pop(pending.pop(), None))
        condition = condition_of(job.get("if"))
        yield condition
        if not re.search(r"always\(\)|cancelled\(\)", condition):
            pending += map(str, listed(job.get("needs")))


def checkout_inputs(job: TestJob) -> dict[str, Any]:
    """Return the inputs with which the job checks out the project itself."""
    for step in map(mapping, listed(job.data.get("steps"))):
        inputs = mapping(step.get("with"))
        if str(step.get("uses")).startswith("actions/checkout@") and "repository" not in inputs:
            return inputs
    return {}


def run_setting(job: TestJob, step: Mapping[str, Any], key: str) -> Any:
    """Look up a step's `shell` or `working-directory`, which its job or workflow may set."""
    if key in step:
        return step[key]
    for holder in (job.data, job.home.data):
        defaults = mapping(mapping(holder.get("defaults")).get("run"))
        if key in defaults:
            return defaults[key]
    return None


def proving_leg(job: TestJob) -> int | None:
    """Return the number of the matrix's first leg on Linux, or None if there is no matrix."""
    matrix = mapping(job.data.get("strategy")).get("matrix")
    if matrix is None:
        return None
    axes = dict(mapping(matrix))
    included, excluded = listed(axes.pop("include", None)), listed(axes.pop("exclude", None))
    combinations = itertools.product(*map(listed, axes.values()))
    legs = []
    for values in itertools.islice(combinations, _MOST_LEGS):
        leg = dict(zip(axes, values, strict=True))
        if not any(all(item in leg.items() for item in mapping(rule).items()) for rule in excluded):
            legs.append(leg)
    for number, leg in enumerate(legs if axes else included):
        if not _NOT_LINUX.search(str(leg)):
            return number
    return 0


def texts_in(value: Any) -> Iterator[str]:
    """Yield every key and text within a value."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield key
            yield from texts_in(inner)
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)
    elif value is not None:
        yield value
