"""A runner for the tests' Gitea, which plays the steps of the workflow that Gitea hands it.

Each job gets a checkout of its own, and only artifacts pass from one to the next. `run` steps and
our `prove` action run in bash, and our main action runs in the built image. GitHub's own actions
cannot be fetched, so the methods below do what their documentation says.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import yaml

from tests.support.action import input_variables, read_step
from tests.support.gitea import REPO, eventually
from tests.support.image import COMMAND, NAME
from tests.support.project import Project
from tests.support.tools import REPOSITORY
from tests.support.workflows import PROVE_ACTION

RUNNER_USER = 1001
_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")
_AFTER_A_FAILURE = ("always()", "${{ !cancelled() }}")


class GiteaRunner:
    """It registers and takes jobs as act_runner does, and lays them out as GitHub's runner does.

    `tools` is a folder for what jobs install. Runners may share it, to install that only once.
    """

    def __init__(self, gitea, engine, folder, tools):
        self.gitea, self.engine, self.folder, self.tools = gitea, engine, folder, tools
        self._headers = {}
        token = gitea.api("actions/runners/registration-token", name="tests")["token"]
        runner = self._call("Register", name="tests", token=token, labels=["ubuntu-latest"])
        self._headers = {f"x-runner-{key}": runner["runner"][key] for key in ("uuid", "token")}

    def next_run(self, **inputs):
        """Play both jobs of a run, and return the gate's step, which also gets `inputs`."""
        self.tests = self._next_job({})
        self.gate = self._next_job(inputs)
        return self.gate.verdict

    def _next_job(self, inputs):
        task = eventually(lambda: self._call("FetchTask").get("task"), "a job")
        job = Job(self, task, inputs)
        job.play()
        result = "RESULT_FAILURE" if job.failed else "RESULT_SUCCESS"
        self._call("UpdateTask", state={"id": task["id"], "result": result})
        return job

    def _call(self, method, **message):
        address = f"{self.gitea.url}/api/actions/runner.v1.RunnerService/{method}"
        reply = self.gitea.session.post(address, json=message, headers=self._headers, timeout=60)
        assert reply.ok, reply.text
        return reply.json()


class Job:
    def __init__(self, runner, task, gate_inputs):
        self._runner, self._context, self._gate_inputs = runner, task["context"], gate_inputs
        self._work = runner.folder / f"job-{task['id']}"
        self._artifacts = runner.folder / f"artifacts-{self._context['run_id']}"
        self.workspace, self._temp = (
            Project(self._work / "shop/shop"),
            Project(self._work / "_temp"),
        )
        self.failed, self.log, self.verdict = False, "", None
        (job,) = yaml.load(b64decode(task["workflowPayload"]), yaml.BaseLoader)["jobs"].values()
        self._steps = job["steps"]
        results = [need["result"] for need in task.get("needs", {}).values()]
        self._values = {
            "runner.temp": str(self._temp.root),
            "github.token": self._context["token"],
            "join(needs.*.result, ' ')": " ".join(results).replace("RESULT_", "").lower(),
        }
        event = self._temp.write("workflow/event.json", json.dumps(self._context["event"]).encode())
        told = ("api_url", "event_name", "ref", "repository", "run_id", "server_url", "sha")
        self._variables = {
            **{f"GITHUB_{name.upper()}": self._context[name] for name in told},
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_OUTPUT": str(self._temp.write("file_commands/output")),
            "GITHUB_STEP_SUMMARY": str(self._temp.write("file_commands/summary")),
            "GITHUB_WORKSPACE": str(self.workspace.root),
            "RUNNER_TEMP": str(self._temp.root),
            "RUNNER_WORKSPACE": str(self._work / "shop"),
        }
        self._path = os.defpath

    def play(self):
        actions = {
            "actions/checkout": self._checkout,
            "actions/setup-python": self._setup_python,
            "actions/upload-artifact": self._upload,
            "actions/download-artifact": self._download,
            "OWNER/evidence-ladder/prove": self._prove,
            "OWNER/evidence-ladder": self._judge,
        }
        for step in self._steps:
            if self.failed and step.get("if") not in _AFTER_A_FAILURE:
                continue
            if "run" in step:
                self._bash(step["run"], self._expanded(step.get("env", {})))
            else:
                actions[step["uses"].partition("@")[0]](self._expanded(step.get("with", {})))

    def _expanded(self, texts):
        return {
            name: _EXPRESSION.sub(lambda found: self._values[found[1]], text)
            for name, text in texts.items()
        }

    def _bash(self, script, variables):
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.workspace.root,
            env={**os.environ, "PATH": self._path, **self._variables, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        self.log += done.stdout + done.stderr
        self.failed |= bool(done.returncode)

    def _checkout(self, inputs):
        assert inputs == {"persist-credentials": "false"}
        gitea, git = self._runner.gitea, self.workspace.git
        git("init", "-q")
        git("remote", "add", "origin", f"{gitea.url}/{REPO}")
        git("fetch", "-q", "--depth=1", gitea.git_url, self._context["ref"])
        git("checkout", "-q", "--detach", self._context["sha"])

    def _setup_python(self, _inputs):
        """Put a Python on the PATH in which nothing of ours is installed."""
        folder = self._runner.tools / "python"
        if not folder.exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        self._path = f"{folder}/bin:{self._path}"

    def _upload(self, inputs):
        """Store the files, with their paths from the folder that all the patterns share."""
        root, patterns = self.workspace.root, inputs["path"].split()
        shared = root / os.path.commonpath(patterns)
        artifact = Project(self._artifacts / inputs["name"])
        for match in (match for pattern in patterns for match in root.glob(pattern)):
            for file in filter(Path.is_file, [match, *match.rglob("*")]):
                is_hidden = any(part.startswith(".") for part in file.relative_to(root).parts)
                if not is_hidden or inputs.get("include-hidden-files") == "true":
                    artifact.write(file.relative_to(shared), file.read_bytes())

    def _download(self, inputs):
        artifacts = list(self._artifacts.glob(inputs["pattern"]))
        for artifact in artifacts:
            subfolder = artifact.name if len(artifacts) > 1 else ""
            shutil.copytree(artifact, Path(inputs["path"], subfolder), dirs_exist_ok=True)

    def _prove(self, inputs):
        defaults = {name: spec.get("default", "") for name, spec in PROVE_ACTION["inputs"].items()}
        for name, value in self._expanded(defaults | inputs).items():
            self._values[f"inputs.{name}"] = value
        install, *others = PROVE_ACTION["runs"]["steps"]
        outputs = self._runner.tools / "installed"
        if not outputs.exists():
            places = {"GITHUB_OUTPUT": str(outputs), "RUNNER_TEMP": str(self._runner.tools)}
            self._bash(install["run"], {"GITHUB_ACTION_PATH": str(REPOSITORY / "prove"), **places})
        for name, value in (line.split("=", 1) for line in outputs.read_text().splitlines()):
            self._values[f"steps.install.outputs.{name}"] = value
        for step in others:
            self._bash(step["run"], self._expanded(step["env"]))

    def _judge(self, inputs):
        self._temp.write("home/.keep")
        mounts = {self.workspace.root: "/github/workspace"}
        for name in ("home", "workflow", "file_commands"):
            mounts[self._temp.root / name] = f"/github/{name}"
        mounts[self._temp.root] = "/github/runner_temp"
        variables = self._variables | {"HOME": "/github/home"}
        variables |= input_variables(inputs | self._gate_inputs, self._context["token"])
        for outside, inside in mounts.items():  # the runner maps a path at the start of a value
            for name, value in variables.items():
                if value.startswith(str(outside)):
                    variables[name] = inside + value.removeprefix(str(outside))
        if not os.geteuid():  # else the files are another user's than the container's already
            for path in self._work.rglob("*"):
                os.lchown(path, RUNNER_USER, RUNNER_USER)
        done = self._runner.engine.run(NAME, COMMAND, mounts, variables, "/github/workspace")
        commands = self._temp.root / "file_commands"
        self.verdict = read_step(done.returncode, done.stdout, commands, self.workspace)
        self.failed |= bool(done.returncode)
