"""The composite action, in a workflow that act runs.

act looks for the machine's outward address when it starts, so it gets a network of its own, with
nothing but loopback. The test starts this module in there, and the module starts the server.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.action import small_job, write_reports
from tests.support.github_server import PREFIX, REPO, TOKEN, GitHubServer
from tests.support.project import Project
from tests.support.tools import REPOSITORY, tool

WORKFLOW = """\
on: pull_request
jobs:
  laws:
    runs-on: ubuntu-latest
    steps:
      - run: cp -R "$RESULTS/workspace/." . # act's own checkout leaves out .git
      - run: python3 -m pip freeze --all >"$RESULTS/before" && echo "$PATH" >>"$RESULTS/before"
      - uses: ./gate/composite
        id: ladder
        with: {accept-weakening: true, status: laws}
      - if: always()
        run: |
          python3 -m pip freeze --all >"$RESULTS/after" && echo "$PATH" >>"$RESULTS/after"
          echo '${{ toJSON(steps.ladder.outputs) }}' >"$RESULTS/outputs"
"""


@pytest.mark.slow
def test_the_composite_action_posts_its_verdict_and_leaves_the_jobs_python_alone(tmp_path):
    tool("act"), tool("ip")
    lock, here = REPOSITORY / "requirements/runtime.txt", Project(tmp_path)
    downloaded = here.run("pip", "download", "-q", "--dest=wheels", "--require-hashes", "-r", lock)
    assert downloaded.status == 0, downloaded.err
    as_root = ["--map-root-user"] if os.geteuid() else []
    script = 'ip link set lo up && exec "$0" -m tests.end_to_end.test_composite "$1"'

    ran = Project(REPOSITORY).run(
        "unshare", "--net", *as_root, "sh", "-c", script, sys.executable, tmp_path, timeout=600
    )

    assert ran.status == 0, ran.err
    status, (comment,), (commit_status,) = ran.json
    assert (status, commit_status["state"]) == (1, "failure"), ran.err
    assert "LAW-stock" in comment["body"]
    assert "::warning title=gate-weakened" in ran.err
    outputs = {"verdict": "fail", "gaps": "1", "report": ".evidence-ladder/verdict.json"}
    assert json.loads(here.read("outputs")) == outputs
    assert here.read("before") == here.read("after")


def run_act(folder):
    """On a pull request that weakens the gate and leaves a gap. Prints what the server got."""
    with GitHubServer(folder / "server") as github:
        runner = small_job(folder, github)
        runner.origin.edit("laws.yaml", "laws:", "rules: {coverage-drop: off}\nlaws:")
        runner.propose()
        runner.pull_request()
        write_reports(runner.workspace, "test_other")
        for name in ("composite", "requirements", "src"):
            shutil.copytree(REPOSITORY / name, runner.workspace.root / "gate" / name)
        runner.workspace.write(".git/info/exclude", "gate/\n")
        (folder / "workflow.yml").write_text(WORKFLOW)
        # The first Python that it finds has to be the one for which the wheels were downloaded.
        tools = Project(folder / "tools/Python/3.15.0/x64/bin")
        (tools.root / "python").symlink_to(sys.executable)
        variables = {
            "GITHUB_API_URL": github.url + PREFIX,
            "GITHUB_SERVER_URL": github.url,
            "GITHUB_REPOSITORY": REPO,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": folder / "wheels",
            "RESULTS": folder,
            "RUNNER_TOOL_CACHE": folder / "tools",
        }
        ran = runner.workspace.run(
            *("act", "pull_request", "--platform=ubuntu-latest=-self-hosted"),
            *("--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-"),
            *(f"--workflows={folder}/workflow.yml", f"--eventpath={folder}/event.json"),
            f"--secret=GITHUB_TOKEN={TOKEN}",
            *(f"--env={name}={value}" for name, value in variables.items()),
            env={"ACT_DISABLE_VERSION_CHECK": "1", "HOME": str(folder), "XDG_CACHE_HOME": ""},
            timeout=500,
        )
    print(ran.out + ran.err, file=sys.stderr)
    print(json.dumps([ran.status, github.comments, github.statuses]))


if __name__ == "__main__":
    run_act(Path(sys.argv[1]))
