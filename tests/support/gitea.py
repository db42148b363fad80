"""A real Gitea on a loopback port, and a runner for it that starts the action's image.

Gitea itself queues each job, and gives it its event and its token.
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from tests.support.action import REPORT_FLAGS, input_variables, read_step
from tests.support.image import COMMAND, NAME
from tests.support.project import Project
from tests.support.tools import tool

OWNER, PASSWORD = "acme", "only-on-this-loopback-port"
REPO = f"{OWNER}/shop"
RUNNER_USER = 1001
_SERVER_USER = 65534  # Gitea refuses to run as root
_CONFIG = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
console.STDERR = true
"""
# The runner below does what these steps say.
WORKFLOW = """\
on:
  push: {branches: [main]}
  pull_request:
jobs:
  laws:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: pytest --junitxml=reports/junit.xml --cov --cov-report=xml:reports/coverage.xml
      - uses: OWNER/evidence-ladder@v0
"""
_BACKORDER = "            quantity = min(quantity, self.stock)\n"
_BACKORDER_TEST = '''

def test_a_backorder_takes_what_there_is():
    """LAW-stock-non-negative: the rest is not taken from the stock."""
    tea = Product("tea", stock=5)
    tea.reserve(6, backorder=True)
    assert tea.stock == 0
'''


def eventually(ask, what):
    """The first answer that is not empty."""
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if answer := ask():
                return answer
        time.sleep(0.2)
    raise AssertionError(f"timed out waiting for {what}")


class Gitea:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.git_url = f"http://{OWNER}:{PASSWORD}@127.0.0.1:{port}/{REPO}.git"
        self.session = requests.Session()
        self.session.trust_env = False

    def make_public(self):
        self.api(f"/repos/{REPO}", "PATCH", private=False)

    def api(self, path, verb="POST", **body):
        """Without a body, a GET. A path that does not start with `/` is the repository's."""
        path = path if path.startswith("/") else f"/repos/{REPO}/{path}"
        reply = self.session.request(
            verb if body else "GET",
            f"{self.url}/api/v1{path}",
            json=body or None,
            auth=(OWNER, PASSWORD),
            timeout=60,
        )
        assert reply.ok, reply.text
        return reply.json()


@contextmanager
def gitea_server():
    """With one user, who has one empty private repository."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder:
        # The server's user may not be able to reach the program where it is installed.
        program = shutil.copy(tool("gitea"), folder)
        variables = {"PATH": os.defpath, "HOME": folder, "USER": "gitea"}
        options = {"cwd": folder, "env": variables, "stdout": subprocess.DEVNULL}
        config = Path(folder, "app.ini")
        config.write_text(_CONFIG.format(port=port))
        if not os.geteuid():
            options |= {"user": _SERVER_USER, "group": _SERVER_USER, "extra_groups": []}
            for path in (folder, config):
                os.chown(path, _SERVER_USER, _SERVER_USER)
        gitea = [program, "--work-path", folder, "--config", config]
        user = [f"--username={OWNER}", f"--password={PASSWORD}", "--email=acme@example.com"]
        subprocess.run([*gitea, "migrate"], check=True, **options)
        subprocess.run([*gitea, "admin", "user", "create", "--admin", *user], check=True, **options)
        with subprocess.Popen([*gitea, "web"], **options) as process:
            try:
                server = Gitea(port)
                eventually(lambda: server.api("/version"), "Gitea to start")
                server.api("/user/repos", name="shop", private=True, default_branch="main")
                yield server
            finally:
                process.kill()


class GiteaRunner:
    """It registers and takes jobs as act_runner does, and lays them out as GitHub's runner does."""

    def __init__(self, gitea, engine, folder):
        self._gitea, self._engine, self._folder = gitea, engine, folder
        self._headers = {}
        token = gitea.api("actions/runners/registration-token", name="tests")["token"]
        runner = self._call("Register", name="tests", token=token, labels=["ubuntu-latest"])
        self._headers = {f"x-runner-{key}": runner["runner"][key] for key in ("uuid", "token")}

    def next_job(self, **inputs):
        """Check out, run the tests, and then the action with these inputs."""
        task = eventually(lambda: self._call("FetchTask").get("task"), "a job")
        context, work = task["context"], self._folder / f"job-{task['id']}"
        self.workspace = workspace = Project(work / "shop/shop")
        workspace.git("init", "-q")
        workspace.git("remote", "add", "origin", f"{self._gitea.url}/{REPO}")
        workspace.git("fetch", "-q", "--depth=1", self._gitea.git_url, context["ref"])
        workspace.git("checkout", "-q", "--detach", context["sha"])
        workspace.run("pytest", "-q", *REPORT_FLAGS)

        step = self._run_action(context, work, inputs)

        result = "RESULT_FAILURE" if step.status else "RESULT_SUCCESS"
        self._call("UpdateTask", state={"id": task["id"], "result": result})
        return step

    def _run_action(self, context, work, inputs):
        temp = Project(work / "_temp")
        temp.write("home/.keep")
        temp.write("workflow/event.json", json.dumps(context["event"]).encode())
        temp.write("file_commands/summary")
        temp.write("file_commands/output")
        mounts = {self.workspace.root: "/github/workspace", temp.root: "/github/runner_temp"}
        mounts |= {folder: f"/github/{folder.name}" for folder in temp.root.iterdir()}
        told = ("api_url", "event_name", "ref", "repository", "run_id", "server_url", "sha")
        variables = {
            **{f"GITHUB_{name.upper()}": context[name] for name in told},
            **input_variables(inputs, context["token"]),
            "GITHUB_EVENT_PATH": "/github/workflow/event.json",
            "GITHUB_OUTPUT": "/github/file_commands/output",
            "GITHUB_STEP_SUMMARY": "/github/file_commands/summary",
            "GITHUB_WORKSPACE": "/github/workspace",
            "HOME": "/github/home",
            "RUNNER_TEMP": "/github/runner_temp",
            "RUNNER_WORKSPACE": work / "shop",
        }
        if not os.geteuid():  # else the files are another user's than the container's already
            for path in work.rglob("*"):
                os.lchown(path, RUNNER_USER, RUNNER_USER)
        done = self._engine.run(NAME, COMMAND, mounts, variables, "/github/workspace")
        return read_step(done.returncode, done.stdout, temp.root / "file_commands", self.workspace)

    def _call(self, method, **message):
        address = f"{self._gitea.url}/api/actions/runner.v1.RunnerService/{method}"
        reply = self._gitea.session.post(address, json=message, headers=self._headers, timeout=60)
        assert reply.ok, reply.text
        return reply.json()


class Shop(Project):
    """A developer's clone of the example shop, which is pushed to Gitea."""

    def __init__(self, root, gitea):
        super().__init__(root)
        self._gitea = gitea
        self.copy("examples/shop")
        self.write(".gitignore", "reports/\n.coverage\n__pycache__/\n")
        self.write(".gitea/workflows/laws.yml", WORKFLOW)

    def push(self, message, branch="main"):
        commit = self.commit(message)
        self.git("push", "-q", self._gitea.git_url, f"HEAD:refs/heads/{branch}")
        return commit

    def propose(self, title):
        """Open pull request 1."""
        commit = self.push(title, "topic")
        eventually(lambda: len(self._gitea.api("branches")) == 2, "the branch")
        self._gitea.api("pulls", title=title, head="topic", base="main")
        return commit

    def add_backorders(self):
        """A branch of an S0 law's code that no test takes."""
        file, check = "src/shop/stock.py", "        if quantity > self.stock:\n"
        self.edit(file, "quantity: int)", "quantity: int, backorder: bool = False)")
        self.edit(file, check, f"        if backorder:\n{_BACKORDER}{check}")

    def test_backorders(self):
        file = "tests/unit/test_stock.py"
        self.write(file, (self.read(file) + _BACKORDER_TEST).encode())
