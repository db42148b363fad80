"""Writing a first manifest, the workflow and CODEOWNERS, and saying what is left to do."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field

from evidence_ladder.init import first_run, messages
from evidence_ladder.init.drafts.laws import draft_laws
from evidence_ladder.init.first_manifest import draft_manifest
from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.joining.join import (
    WORKFLOWS,
    Plan,
    join,
    plan_to_join,
    read_workflows,
    reports_of,
)
from evidence_ladder.init.joining.suites import setups_as_in_ci
from evidence_ladder.init.owners import owner_lines
from evidence_ladder.init.steps import GATE_JOB, Project
from evidence_ladder.init.survey import Reports, Survey, survey
from evidence_ladder.init.workflow import WORKFLOW_PATH, draft_workflow
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.manifest.editing import EditedTree, diff, encoded_like
from evidence_ladder.manifest.loading import USUAL_PATHS, is_markdown
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest, ReportPattern
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs
from evidence_ladder.repo.files import write_together
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.own_files import OwnFiles
from evidence_ladder.repo.worktree import WorkTree

_THE_ACTION = "/evidence-ladder@"
_USUAL_JUNIT = "reports/junit*.xml"
_IGNORE_REPORTS = "# Test reports are written here, and are not committed.\n*\n!.gitignore\n"


@dataclass
class Start:
    """What `init` did. Paths are from the project's root. A step's later lines are to be pasted."""

    manifest: Manifest
    written: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    diff: str = ""  # of those that were edited
    kept: list[str] = field(default_factory=list)  # they were there already
    ignored: list[str] = field(default_factory=list)  # folders of reports, now with a .gitignore
    guesses: list[str] = field(default_factory=list)
    next: list[str] = field(default_factory=list)  # the steps to take before the tests are run
    test_commands: list[str] = field(default_factory=list)  # none if the reports are there
    needs_of_tests: str = ""  # a sentence on the services and variables that CI gives them
    gate_steps: list[str] = field(default_factory=list)  # that make the gate a required check


def start(
    tree: WorkTree,
    manifest_path: str | None,
    given: Reports,
    library: bool = False,
    owner: str | None = None,
) -> Start:
    """Set the gate up. `given` reports replace those that would be guessed.

    No file is replaced: a workflow and CODEOWNERS only gain lines. All are written, or none.
    """
    path = manifest_path or find_manifest(tree) or USUAL_PATHS[0]
    setting_up = _SettingUp(tree, path)
    if os.path.lexists(tree.absolute(path)):
        setting_up.keep_manifest(library)
    else:
        setting_up.write_manifest(given, library)
    if not given.junit:
        setting_up.say_how_to_test()
    setting_up.add_gate()
    setting_up.add_owners(owner)
    return setting_up.save()


class _SettingUp:
    def __init__(self, tree: WorkTree, manifest_path: str) -> None:
        self._tree, self._path = tree, manifest_path
        self._found = survey(tree)
        self._top = WorkTree(tree.root.removesuffix(self._found.folder) or tree.root)
        self._texts: dict[str, str] = {}  # by their paths from the top of the repository
        self._result = Start(Manifest(manifest_path, ()))
        workflows, self._unread = read_workflows(self._top)
        self._plan = plan_to_join(self._top, workflows, self._found.folder)
        self._written = Reports.of(self._found.setups)  # by the workflow's tests
        if self._plan and self._plan.jobs:
            self._written = reports_of(self._plan.jobs, self._found.folder)
            found = self._found
            setups = setups_as_in_ci(OwnFiles(tree), found.setups, self._plan.jobs, found.folder)
            self._found = found._replace(setups=setups)

    def keep_manifest(self, library: bool) -> None:
        self._result.manifest = load_manifest(self._tree, self._path, may_be_empty=True)
        self._result.kept.append(self._path)
        if not self._result.manifest.laws:
            self._result.next.append(messages.add_a_law(self._path))
        if library:
            policy = "`policy: {S0: {L2: optional, L4: optional}}`"
            self._result.next.append(f"In {code(self._path)}, set {policy}.")

    def write_manifest(self, given: Reports, library: bool) -> None:
        if is_markdown(self._path):
            raise UnusableInput(
                f"{code(self._path)} does not exist, and `init` writes only YAML.",
                "Leave --manifest out, or name a .yaml file.",
            )
        found, result = self._found, self._result
        drafts = [] if found.mentions or found.includes.ids else draft_laws(self._tree)
        reports = self._reports(given)
        text = draft_manifest(found, drafts, reports, library)
        edited = EditedTree(self._tree, {self._path: text})
        result.manifest = load_manifest(edited, self._path, may_be_empty=True)
        self._texts[posixpath.join(found.folder, self._path)] = text
        result.guesses += [
            messages.about_runners(found),
            *messages.about_reports(found, reports, given),
            *messages.about_laws(found, drafts),
        ]
        result.next.append(messages.review_the_laws(found, drafts, self._path))
        result.ignored = _folders_to_ignore(self._tree, found, self._written.junit)

    def _reports(self, given: Reports) -> Reports:
        """Prefer reports on disk: they show how the team runs its tests."""
        found = self._found
        usual = found.reports if found.reports.junit or given.junit else self._written
        fallback = () if found.setups else (_USUAL_JUNIT,)
        return Reports(given.junit or usual.junit or fallback, given.coverage or usual.coverage)

    def add_gate(self) -> None:
        if path := self._workflow_with_the_gate():
            self._result.kept.append(path)
            return
        self._result.guesses += map(messages.about_unread_workflow, self._unread)
        unusual = None if self._path in USUAL_PATHS else self._path
        project = Project(
            self._found.folder, unusual, self._written, _stated(self._result.manifest)
        )
        if self._plan:
            self._join(self._plan, project)
            return
        self._texts[posixpath.join(project.folder, WORKFLOW_PATH)] = draft_workflow(
            self._found, project
        )
        self._result.guesses += messages.about_new_workflow(self._found)
        self._result.gate_steps += messages.finish_new_workflow(self._found)
        self._result.gate_steps.append(messages.protect_the_branch(self._found.branch, GATE_JOB))

    def _workflow_with_the_gate(self) -> str | None:
        for path in globs.select(WORKFLOWS, self._tree.paths):
            if path == WORKFLOW_PATH or _THE_ACTION in lenient_text(self._tree.read(path)):
                return path
        if folder := self._found.folder:
            for path in globs.select(WORKFLOWS, self._top.paths):
                text = lenient_text(self._top.read(path))
                if _THE_ACTION in text and f"working-directory: {folder}" in text:
                    return self._from_the_root(path)
        return WORKFLOW_PATH if os.path.lexists(self._tree.absolute(WORKFLOW_PATH)) else None

    def _join(self, plan: Plan, project: Project) -> None:
        steps, path = self._result.gate_steps, self._from_the_root(plan.workflow.path)
        try:
            joined = join(plan, project)
        except Unsure as doubt:
            needs = list(dict.fromkeys(job.name for job in plan.jobs or plan.unjoined))
            steps += messages.join_by_hand(path, str(doubt), needs, self._found, project)
            steps.append(messages.protect_the_branch(self._found.branch, GATE_JOB))
            return
        self._texts.update((document.path, document.text) for document in joined.documents)
        self._result.guesses.append(messages.about_joined_jobs(plan.jobs, path))
        paths = [self._from_the_root(document.path) for document in joined.documents]
        steps += [messages.name_the_actions_owner(paths), *joined.advice]
        steps.append(messages.protect_the_branch(self._found.branch, joined.gate))

    def add_owners(self, owner: str | None) -> None:
        path = posixpath.join(self._found.folder, self._path)
        missing = owner_lines(self._top, path, self._result.manifest.laws, owner)
        steps = self._result.gate_steps
        if missing.text:
            self._texts[missing.path] = missing.text
            if not steps:
                steps.append(messages.protect_the_branch(self._found.branch, None))
        elif missing.lines:
            steps.insert(-1, messages.add_owners(self._from_the_root(missing.path), missing))

    def say_how_to_test(self) -> None:
        result = self._result
        jobs = (self._plan.jobs or self._plan.unjoined) if self._plan else ()
        if not self._found.reports.junit:
            result.test_commands = first_run.test_commands(
                self._tree, self._found, result.manifest, jobs
            )
        result.needs_of_tests = first_run.needs_of_tests(jobs)

    def save(self) -> Start:
        top, result = self._top, self._result
        old = {path: text for path, text in self._texts.items() if top.has(path)}
        result.diff = diff(top, old)
        result.edited = [self._from_the_root(path) for path in old]
        result.written = [self._from_the_root(path) for path in self._texts if path not in old]
        contents: dict[str, str | bytes] = {}
        for path, text in self._texts.items():
            content = encoded_like(top.read(path), text) if path in old else text
            contents[os.path.realpath(top.absolute(path))] = content
        for folder in result.ignored:
            contents[self._tree.absolute(f"{folder}/.gitignore")] = _IGNORE_REPORTS
        write_together(contents)
        return result

    def _from_the_root(self, path: str) -> str:
        return posixpath.relpath(path, self._found.folder or ".")


def _folders_to_ignore(tree: WorkTree, found: Survey, junit: Sequence[str]) -> list[str]:
    """List the `reports` folders to come, unless git ignores them or they hold other files."""
    on_disk = (*found.reports.junit, *found.reports.coverage)
    paths = [
        ReportPattern.parse(pattern).glob.replace("reports/**/", "reports/") for pattern in junit
    ]
    folders = []
    for folder in sorted(set(map(posixpath.dirname, paths))):
        if posixpath.basename(folder) != "reports" or "*" in folder:
            continue
        full = tree.absolute(folder)
        if os.path.isfile(full) or os.path.islink(full) or os.path.lexists(f"{full}/.gitignore"):
            continue
        is_ignored = Git(tree.root).ask("check-ignore", "--", f"{folder}/junit.xml") is not None
        files = globs.select(folder, tree.paths)
        if not is_ignored and all(globs.matches_any(on_disk, path) for path in files):
            folders.append(folder)
    return folders


def _stated(manifest: Manifest) -> Reports:
    return Reports(tuple(map(str, manifest.junit)), tuple(map(str, manifest.coverage)))
