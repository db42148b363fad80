"""The runner: it checks out a repository, and starts the action as action.yml describes it."""

import json
import os
import subprocess
import sys
from typing import NamedTuple
from unittest import mock
from xml.etree.ElementTree import Element, SubElement, tostring

from evidence_ladder.repo.secrets import environment_secrets
from tests.support.github_server import PREFIX, REPO, TOKEN
from tests.support.image import COMMAND, NAME
from tests.support.project import Project
from tests.support.rest_description import overlay, published
from tests.support.tools import PATH
from tests.support.workflows import ACTION

REPORT_FLAGS = ("--junitxml=reports/junit.xml", "--cov", "--cov-report=xml:reports/coverage.xml")
MANIFEST = """\
reports:
  junit: [reports/junit.xml]
  coverage: [reports/lcov.info]
prototype_branches: [main]
laws:
  LAW-stock: {severity: S1, files: [src/stock.py]}
"""
_EXAMPLES = {
    "merge_group": "merge_group.checks_requested",
    "pull_request": "pull_request.synchronize",
    "pull_request_target": "pull_request.opened",
    "push": "push.new-branch",
    "workflow_run": "workflow_run.completed",
}


class Step(NamedTuple):
    status: int
    log: str
    summary: str
    outputs: dict
    report: dict | None

    def commands(self, kind=""):
        """The lines of the log that the runner would obey."""
        lines = [line.strip() for line in self.log.splitlines()]
        return [line for line in lines if line.startswith(f"::{kind}") or "##[" in line]

    @property
    def rules(self):
        return [f["rule"] for f in self.report["findings"] if f["level"] == "error"]


class Runner:
    """`origin` is the repository on the server, and `workspace` the job's checkout of it."""

    def __init__(self, folder, github):
        self.github, self._folder = github, folder
        self.origin = Project(github.folder / REPO)
        self.workspace = Project(folder / "workspace")
        self.variables = {"GITHUB_RUN_ID": "100"}
        self.base = self.head = None

    def propose(self, message="Change"):
        """Commit what has changed in `origin` to a branch, as a pull request against main."""
        self.base = self.origin.git("rev-parse", "main")
        self.origin.git("switch", "-q", "-C", "topic")
        self.head = self.origin.commit(message)
        self.origin.git("switch", "-q", "main")

    def pull_request(self, *, source=REPO, event="pull_request", check_out=True):
        """Start a job on the pull request: its checkout is a merge of the branch into main."""
        tree = self.origin.git("merge-tree", "--write-tree", "main", "topic")
        merge = self.origin.git("commit-tree", tree, "-p", "main", "-p", "topic", "-m", "Merge")
        self.origin.git("update-ref", "refs/pull/7/merge", merge)
        if check_out:
            self.check_out(merge)
        head = {"sha": self.head, "ref": "topic", "repo": {"full_name": source}}
        pull = {"number": 7, "head": head, "base": {"sha": self.base, "ref": "main"}}
        self.event(event, merge, {"pull_request": pull})

    def push(self, commit, ref="refs/heads/main", **payload):
        """Start a job on a commit that was pushed."""
        self.check_out(commit)
        self.event("push", commit, {"ref": ref, **payload})

    def check_out(self, commit):
        """As actions/checkout does by default."""
        if not (self.workspace.root / ".git").exists():
            self.workspace.git("init", "-q")
            self.workspace.git("remote", "add", "origin", f"{self.github.url}/{REPO}")
        self.workspace.git("fetch", "-q", "--depth=1", f"file://{self.origin.root}", commit)
        self.workspace.git("checkout", "-q", "--detach", commit)

    def event(self, name, commit, payload):
        example = published(f"events/{_EXAMPLES[name]}.json") if name in _EXAMPLES else None
        file = self._folder / "event.json"
        file.write_text(json.dumps(overlay(example, payload)))
        self.variables.update(
            GITHUB_EVENT_NAME=name, GITHUB_EVENT_PATH=str(file), GITHUB_SHA=commit
        )

    def run(self, **inputs):
        """Start the image's entry point, as a process."""
        done = subprocess.run(
            [sys.executable, *ACTION["runs"]["args"]],
            cwd=self.workspace.root,
            env=self.environment(inputs),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        return read_step(done.returncode, done.stdout + done.stderr, self._folder, self.workspace)

    def call(self, *flags, **inputs):
        """The same in this process, which is quick and counts for coverage."""
        with mock.patch.dict(os.environ, self.environment(inputs), clear=True):
            environment_secrets.cache_clear()
            self.ran = self.workspace.cli("action", *flags)
        environment_secrets.cache_clear()
        return read_step(self.ran.status, self.ran.out + self.ran.err, self._folder, self.workspace)

    def run_image(self, engine, **inputs):
        """The same in the built image, which sees the files where they are."""
        variables = self.environment(inputs)
        del variables["PATH"]
        done = engine.run(NAME, COMMAND, {self._folder: self._folder}, variables)
        return read_step(done.returncode, done.stdout, self._folder, self.workspace)

    def environment(self, inputs):
        for file in ("summary", "output"):
            (self._folder / file).write_bytes(b"")
        return {
            "PATH": PATH,
            "HOME": str(self._folder),
            "GITHUB_REPOSITORY": REPO,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_API_URL": self.github.url + PREFIX,
            "GITHUB_WORKSPACE": str(self.workspace.root),
            "GITHUB_STEP_SUMMARY": str(self._folder / "summary"),
            "GITHUB_OUTPUT": str(self._folder / "output"),
            "RUNNER_WORKSPACE": "/home/runner/work/shop",
            **input_variables(inputs, TOKEN),
            **self.variables,
        }


def input_variables(inputs, token):
    """The inputs as a runner passes them, with the defaults of action.yml."""
    values = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
    given = {name.replace("_", "-"): str(value) for name, value in inputs.items()}
    assert given.keys() <= values.keys()
    return {
        f"INPUT_{name.upper()}": value.replace("${{ github.token }}", token)
        for name, value in (values | given).items()
    }


def read_step(status, log, folder, workspace):
    """What a step has left in the files `output` and `summary` of a folder."""
    assert "Traceback" not in log, log
    lines = (folder / "output").read_text(encoding="utf-8").splitlines()
    assert [line.partition("=")[0] for line in lines] == list(ACTION["outputs"]), log
    outputs = dict(line.split("=", 1) for line in lines)
    report = json.loads(workspace.read(outputs["report"])) if outputs["report"] else None
    return Step(status, log, (folder / "summary").read_text(encoding="utf-8"), outputs, report)


def write_reports(project, *cases, hits=1):
    """For the project of `small_job`. Each case is a name, or a name and a failure's text."""
    suite = Element("testsuite")
    for case in cases:
        name, failure = (case, None) if isinstance(case, str) else case
        element = SubElement(suite, "testcase", classname="tests.test_stock", name=name)
        if failure:
            SubElement(element, "failure", message=failure).text = failure
    project.write("reports/junit.xml", tostring(suite))
    project.write("reports/lcov.info", f"SF:src/stock.py\nDA:1,1\nDA:2,{hits}\nend_of_record\n")


def small_job(folder, github):
    """A pull request that changes only the docs of a project with one law, which is met."""
    runner = Runner(folder, github)
    runner.origin.write("laws.yaml", MANIFEST)
    runner.origin.write("src/stock.py", "def reserve(stock):\n    return stock - 1\n")
    runner.origin.write(".gitignore", "reports/\n")
    runner.origin.commit("Start")
    runner.origin.write("README.md", "A shop\n")
    runner.propose()
    runner.pull_request()
    write_reports(runner.workspace, "test_law_stock")
    return runner
