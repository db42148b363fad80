"""Choosing the workflow and the jobs to join, and what to tell the user about them."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.init.joining import Unsure, edits
from evidence_ladder.init.joining.document import Document, listed, mapping
from evidence_ladder.init.joining.jobs import TestJob, TestStep, events_of, find_test_jobs
from evidence_ladder.init.joining.reporting.call import quoted
from evidence_ladder.init.steps import Project
from evidence_ladder.init.survey import Reports
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import ReportPattern
from evidence_ladder.model.text import decode
from evidence_ladder.model.words import code, some
from evidence_ladder.repo import globs
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.own_files import OwnFiles
from evidence_ladder.repo.worktree import WorkTree

WORKFLOWS = ".github/workflows/*.{yml,yaml}"
_USUAL_NAME = re.compile(r"(?:ci|tests?|main|build)\.\w+", re.IGNORECASE)


class Plan(NamedTuple):
    """The jobs to join, all of one workflow. There are none if `doubt` says why not."""

    workflow: Document
    jobs: Sequence[TestJob] = ()
    left_out: Sequence[TestJob] = ()  # they run other tests, which the gate will not see
    doubt: str = ""
    unjoined: Sequence[TestJob] = ()  # with a doubt: jobs that still show how the tests are run


class Joined(NamedTuple):
    documents: list[Document]  # that changed
    gate: str  # the job's name
    advice: list[str]


def plan_to_join(top: WorkTree, workflows: Mapping[str, Document], root: str) -> Plan | None:
    """Return None if no workflow runs the tests of the project in `root` before a merge."""
    files = OwnFiles(top)
    found = {
        path: find_test_jobs(files, workflow, workflows, root)
        for path, workflow in workflows.items()
        if _runs_before_a_merge(workflow)
    }
    everything = [job for jobs in found.values() for job in jobs]
    if not everything:
        return None
    jobs = max((_distinct_jobs(jobs) for jobs in found.values()), key=_merit)
    if not jobs:
        return _likeliest_doubt(everything)
    for document in (jobs[0].workflow, *(job.home for job in jobs)):
        if not _is_committed(top, document.path):
            return Plan(document, doubt="it has changes that are not committed", unjoined=jobs)
    return Plan(jobs[0].workflow, jobs, _left_out(everything, jobs))


def _likeliest_doubt(jobs: Sequence[TestJob]) -> Plan:
    doubtful = [job for job in jobs if job.doubts]
    likeliest = max(doubtful, key=lambda job: "test" in job.name + job.workflow.path)
    unjoined = [likeliest._replace(steps=list(likeliest.unjoined))] if likeliest.unjoined else []
    return Plan(likeliest.workflow, doubt=likeliest.doubts[0], unjoined=unjoined)


def _left_out(jobs: Sequence[TestJob], joined: Sequence[TestJob]) -> list[TestJob]:
    """List the jobs that run tests with a tool, or in a folder, that no joined job does."""
    seen = {suite for job in joined for suite in job.suites}
    return [job for job in jobs if not job.steps or not job.suites <= seen]


def read_workflows(top: WorkTree) -> tuple[dict[str, Document], list[UnusableInput]]:
    """Return the workflows by their paths, and an error for each that cannot be read."""
    workflows, errors = {}, []
    for path in globs.select(WORKFLOWS, top.paths):
        try:
            workflows[path] = Document(path, decode(top.read(path), path))
        except UnusableInput as error:
            errors.append(error)
    return workflows, errors


def _runs_before_a_merge(workflow: Document) -> bool:
    """Return True if pull requests start it, or if it is safe to have them start it."""
    events = events_of(workflow)
    if "pull_request" in events:
        types = listed(mapping(events["pull_request"]).get("types"))
        return not types or "synchronize" in types
    only_tests = len(mapping(workflow.data.get("jobs"))) == 1
    releases = re.search(r"secrets\.|publish|deploy|release|tags", workflow.text, re.IGNORECASE)
    return "push" in events and only_tests and not releases


def _is_committed(top: WorkTree, path: str) -> bool:
    git = Git(top.root)
    is_tracked = git.ask("cat-file", "-e", f"HEAD:{path}") is not None
    return is_tracked and git.ask("diff", "--quiet", "HEAD", "--", path) is not None


def _distinct_jobs(jobs: Sequence[TestJob]) -> list[TestJob]:
    """Keep one job of those that run the same tests, preferring one that has a database."""
    chosen = []
    covered: set[tuple[str, ...]] = set()
    for job in sorted(jobs, key=_is_less_usual):
        selections = {_selection(test) for test in job.steps}
        if not selections <= covered:
            chosen.append(job)
            covered |= selections
    if all(test.invocation.tool == "playwright" for job in chosen for test in job.steps):
        has_other_tests = any(job.doubts for job in jobs)
        return [] if has_other_tests else chosen
    return chosen


def _is_less_usual(job: TestJob) -> tuple[bool, ...]:
    is_experimental = bool(re.search("msrv|min|old|nightly|beta|miri|compat", job.name))
    return is_experimental, "services" not in job.data, "container" in job.data


def _selection(test: TestStep) -> tuple[str, ...]:
    """Tell apart the commands that run different tests, by the paths and filters that they name."""
    invocation = test.invocation
    named = []
    if not test.reporting.second_run and invocation.tool not in ("maven", "gradle"):
        for previous, word in zip(["", *invocation.arguments], invocation.arguments, strict=False):
            is_a_value = previous.startswith("-") and previous not in ("-m", "-k", "--project")
            if not word.startswith("-") and not is_a_value and word not in ("run", "test", "."):
                named.append(word)
    return (invocation.tool, invocation.folder, *named)


def _merit(jobs: Sequence[TestJob]) -> tuple[int, ...]:
    """Rank a workflow by how much of the project's testing the gate would see there."""
    if not jobs:
        return (-1,)
    tests = [test for job in jobs for test in job.steps]
    workflow = jobs[0].workflow
    return (
        "pull_request" in events_of(workflow),
        len({test.invocation.tool for test in tests} - {"playwright"}),
        not _has_paths_filter(workflow),
        any(test.reporting.coverage for test in tests),
        bool(_USUAL_NAME.fullmatch(posixpath.basename(workflow.path))),
        any("services" in job.data for job in jobs),
    )


def _has_paths_filter(workflow: Document) -> bool:
    filters = mapping(events_of(workflow).get("pull_request"))
    return "paths" in filters or "paths-ignore" in filters


def reports_of(jobs: Sequence[TestJob], root: str) -> Reports:
    """List the reports that the jobs will write, as patterns from the project's root."""
    junit, coverage = [], []
    for job in jobs:
        for test in job.steps:
            folder = test.invocation.folder.removeprefix(root).strip("/")
            junit += [_from_the_root(text, folder) for text in test.reporting.junit]
            coverage += [_from_the_root(text, folder) for text in test.reporting.coverage]
    return Reports(_merged(junit), _merged(coverage))


def _from_the_root(text: str, folder: str) -> str:
    pattern = ReportPattern.parse(text)
    return str(pattern._replace(glob=posixpath.join(folder, pattern.glob)))


def _merged(patterns: Sequence[str]) -> tuple[str, ...]:
    """Give `reports/junit.xml` and `reports/2/junit.xml` one pattern: either step may not run."""
    plain = [re.sub(r"\breports/\d+/", "reports/", pattern) for pattern in patterns]
    numbered = {new for old, new in zip(patterns, plain, strict=True) if old != new}
    merged = [
        path.replace("reports/", "reports/**/") if path in numbered else path for path in plain
    ]
    return tuple(dict.fromkeys(merged))


def join(plan: Plan, project: Project) -> Joined:
    """Edit the plan's documents. Raises Unsure if any edit cannot be made safely."""
    if plan.doubt:
        raise Unsure(plan.doubt)
    workflow = plan.workflow
    advice = _advice(plan)
    proven: set[tuple[str, str]] = set()
    for job in plan.jobs:
        own = Reports(*map(_among, project.written, reports_of([job], project.folder)))
        edits.add_test_steps(job, project._replace(written=own), proves=not job.suites <= proven)
        proven |= job.suites
        if about_rights := edits.limit_rights(job):
            advice.append(about_rights)
    edits.add_triggers(workflow)
    gate = edits.add_gate(workflow, plan.jobs, project)
    return Joined(list(dict.fromkeys([workflow, *(job.home for job in plan.jobs)])), gate, advice)


def _among(all_patterns: Sequence[str], own: Sequence[str]) -> tuple[str, ...]:
    """Spell one job's patterns as the whole workflow's list does."""
    wider = [pattern.replace("reports/", "reports/**/") for pattern in own]
    return tuple(pattern for pattern in all_patterns if pattern in own or pattern in wider)


def _advice(plan: Plan) -> list[str]:
    path, advice = code(plan.workflow.path), []
    if _has_paths_filter(plan.workflow):
        advice.append(
            f"Remove the `paths` filter from {path}. A pull request that it leaves out never gets "
            "the required check, and so cannot be merged."
        )
    if "push" not in events_of(plan.workflow):
        advice.append(
            f"Have {path} run on a push to your main branch too. That run stores the baseline, "
            "without which the gate cannot see a drop in coverage."
        )
    for job in plan.jobs:
        for test in job.steps:
            if test.reporting.second_run:
                command = quoted(test.invocation)
                advice.append(
                    f"{command} writes no JUnit XML, so a new step runs those tests again. "
                    "You may be able to remove the old step."
                )
    if plan.left_out:
        names = [
            f"{code(job.name)} in {code(posixpath.basename(job.workflow.path))}"
            for job in plan.left_out
        ]
        advice.append(
            f"The gate does not see the tests that run in {some(list(dict.fromkeys(names)))}. "
            "If your laws need them, upload their reports too."
        )
    return advice
