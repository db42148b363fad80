"""The composite actions, in workflows that act runs.

act looks for the machine's outward address when it starts, so it gets a network of its own, with
nothing but loopback. The test starts this module in there, and the module starts the server.
"""

import json
import os
import re
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import yaml

from tests.init.test_own_runners import DJANGO
from tests.support.action import Runner, small_job, write_reports
from tests.support.github_server import PREFIX, REPO, TOKEN, GitHubServer
from tests.support.project import Project
from tests.support.tools import PATH, REPOSITORY, tool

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
PROVE_WORKFLOW = """\
on: pull_request
jobs:
  tests:
    runs-on: ubuntu-latest
    env: {PAY_API_KEY: madeup-9f8e7d6c5b4a}
    steps:
      - run: cp -R "$RESULTS/workspace/." .
      - run: python -m pip freeze --all >"$RESULTS/before" && echo "$PATH" >>"$RESULTS/before"
      - run: pytest --junitxml=reports/junit.xml --cov --cov-report=xml:reports/coverage.xml || true
        working-directory: my shop
      - name: A wrong launcher does not fail the job
        uses: ./gate/prove
        with: {working-directory: my shop, launcher: no-such-launcher run}
      - run: cp "my shop/reports/junit.xml" "$RESULTS/masked.xml"
      - uses: ./gate/prove
        with: {working-directory: my shop, budget: 120, launcher: env "LAUNCHED=by us"}
      - run: |
          python -m pip freeze --all >"$RESULTS/after" && echo "$PATH" >>"$RESULTS/after"
          cp -R "my shop/.evidence-ladder/proofs" "$RESULTS/proofs"
          git status --porcelain >"$RESULTS/status"
"""
# Each run of the shop's tests records what it was given.
RECORDING_CONFTEST = """
    import json, os, sys

    with open(os.path.join(os.environ["RESULTS"], "runs"), "a") as runs:
        print(json.dumps({"prefix": sys.prefix, **os.environ}), file=runs)
"""
LEAKING_TEST = """
    import os

    def test_pays():
        raise ConnectionError(f"refused {os.environ['PAY_API_KEY']}")
"""

# act can fetch no action, so these stand in for GitHub's.
STAND_INS = {
    "actions/checkout@v6": 'cp -R "$RESULTS/workspace/." .',
    "actions/upload-artifact@v7": """
        folder="$RESULTS/artifacts/${{ inputs.name }}" && mkdir -p "$folder"
        cp -R --parents $(echo "${{ inputs.path }}") "$folder"
    """,
    "actions/download-artifact@v8": """
        mkdir -p "${{ inputs.path }}"
        cp -R "$RESULTS"/artifacts/${{ inputs.pattern }} "${{ inputs.path }}"
    """,
}

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    here, lock = Project(tmp_path_factory.mktemp("wheels")), REPOSITORY / "requirements/runtime.txt"
    downloaded = here.run("pip", "download", "-q", "--no-deps", "--require-hashes", "-r", lock)
    assert downloaded.status == 0, downloaded.err
    return here.root


def in_its_own_network(scenario, folder, wheels):
    tool("act"), tool("ip")
    (folder / "wheels").symlink_to(wheels)
    as_root = ["--map-root-user"] if os.geteuid() else []
    script = 'ip link set lo up && exec "$0" -m tests.end_to_end.test_composite "$1" "$2"'
    command = ("sh", "-c", script, sys.executable, scenario.__name__, folder)
    ran = Project(REPOSITORY).run("unshare", "--net", *as_root, *command, timeout=600)
    assert ran.status == 0, ran.err
    return ran


def test_the_prove_action_proves_a_shallow_checkout_with_the_jobs_python(tmp_path, wheels):
    """The tests record their environment."""
    ran, here = in_its_own_network(a_changed_law, tmp_path, wheels), Project(tmp_path)

    assert ran.json == [0, [], []], ran.err
    kept = {law["id"]: law for law in json.loads(here.read("proofs/kept.json"))["laws"]}
    assert kept["LAW-discount-capped"]["flaws"], ran.err
    _, *proof_runs = map(json.loads, here.read("runs").splitlines())
    assert {(run["prefix"], run["LAUNCHED"]) for run in proof_runs} == {(sys.prefix, "by us")}
    assert TOKEN not in here.read("runs")
    assert ran.err.count("The proofs did not finish") >= 1
    assert "refused ***" in here.read("masked.xml")
    assert "9f8e7" not in here.read("masked.xml")
    assert (here.read("after"), here.read("status")) == (here.read("before"), "")


def test_the_composite_action_posts_its_verdict_and_leaves_the_jobs_python_alone(tmp_path, wheels):
    ran, here = in_its_own_network(a_weaker_gate, tmp_path, wheels), Project(tmp_path)

    status, (comment,), (commit_status,) = ran.json
    assert (status, commit_status["state"]) == (1, "failure"), ran.err
    assert "LAW-stock" in comment["body"]
    assert "::warning title=gate-weakened" in ran.err
    outputs = {"verdict": "fail", "gaps": "1", "report": ".evidence-ladder/verdict.json"}
    assert json.loads(here.read("outputs")) == outputs
    assert here.read("before") == here.read("after")


def test_a_joined_workflow_runs_from_the_tests_to_the_comment(tmp_path, wheels):
    ran = in_its_own_network(a_joined_workflow, tmp_path, wheels)

    status, (comment,), _ = ran.json
    assert status == 1, ran.err
    assert "fails on the new code, so the change breaks LAW-stock-reserve" in comment["body"]
    assert "**Owner:** `shop/leads`" in comment["body"]


def a_joined_workflow(folder, github):
    """Let `init` join a Django project's workflow, and propose to break its law."""
    runner = Runner(folder, github)
    shop = runner.origin
    for path, text in DJANGO.items():
        shop.write(path, text)
    shop.commit("Start")
    shop.run("evidence-ladder", "init", "--owner", "shop/leads")
    shop.write("laws.yaml", re.sub(r"(?m)^  # (?=LAW|  )", "  ", shop.read("laws.yaml")))
    shop.commit("Add the gate")
    shop.edit("shop/stock.py", "settings.LIMIT", "settings.LIMIT + 1")
    shop.edit("shop/tests.py", "(6)", "(7)")
    runner.propose()
    runner.pull_request()
    # The job installs into an environment of its own, which also sees our packages.
    venv.create(folder / "venv")
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "ours.pth").write_text(sysconfig.get_path("purelib"))
    workflow = shop.read(".github/workflows/ci.yml").replace("actions/", "stand-in/")
    return runner, workflow.replace("ladder@v0", "ladder/composite@v0")


def local_actions(folder):
    """Return the flags that have act take our actions, and the stand-ins, from folders."""
    flags = [f"--local-repository=OWNER/evidence-ladder@v0={folder}/workspace/gate"]
    for name, script in STAND_INS.items():
        name = name.replace("actions/", "stand-in/")
        step = {"shell": "bash", "run": script}
        action = {"name": name, "runs": {"using": "composite", "steps": [step]}}
        action["inputs"] = {key: {} for key in ("name", "path", "pattern")}
        Project(folder / name).write("action.yml", yaml.safe_dump(action))
        flags.append(f"--local-repository={name}={folder / name}")
    return flags


def a_weaker_gate(folder, github):
    """Start a job on a pull request that weakens the gate and leaves a gap."""
    runner = small_job(folder, github)
    runner.origin.edit("laws.yaml", "laws:", "rules: {coverage-drop: off}\nlaws:")
    runner.propose()
    runner.pull_request()
    write_reports(runner.workspace, "test_other")
    return runner, WORKFLOW


def a_changed_law(folder, github):
    """Start a job on a pull request that changes a law's code, and makes its test agree."""
    runner = Runner(folder, github)
    shop = Project(runner.origin.root / "my shop").copy("examples/shop")
    shop.write(".gitignore", "reports/\n.coverage\n__pycache__/\n")
    shop.write("conftest.py", RECORDING_CONFTEST)
    shop.write("tests/integration/test_leak.py", LEAKING_TEST)
    runner.origin.commit("Start")
    shop.edit("src/shop/pricing.py", "percent) // 100", "percent) // 100 + 1")
    shop.edit("tests/unit/test_pricing.py", "== price", "== price + 1")
    runner.propose()
    runner.pull_request()
    return runner, PROVE_WORKFLOW


def run_act(scenario, folder):
    """Run the scenario's workflow. Print act's exit status, and what the server got."""
    with GitHubServer(folder / "server") as github:
        runner, workflow = scenario(folder, github)
        for name in ("composite", "prove", "requirements", "src"):
            shutil.copytree(REPOSITORY / name, runner.workspace.root / "gate" / name)
        runner.workspace.write(".git/info/exclude", "gate/\n")
        (folder / "workflow.yml").write_text(workflow)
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
        if (folder / "venv").exists():
            variables["PATH"] = f"{folder}/venv/bin:{PATH}"
        ran = runner.workspace.run(
            *("act", "pull_request", "--platform=ubuntu-latest=-self-hosted"),
            *("--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-"),
            *(f"--workflows={folder}/workflow.yml", f"--eventpath={folder}/event.json"),
            f"--secret=GITHUB_TOKEN={TOKEN}",
            *local_actions(folder),
            *(f"--env={name}={value}" for name, value in variables.items()),
            env={"ACT_DISABLE_VERSION_CHECK": "1", "HOME": str(folder), "XDG_CACHE_HOME": ""},
            timeout=500,
        )
    print(ran.out + ran.err, file=sys.stderr)
    print(json.dumps([ran.status, github.comments, github.statuses]))


if __name__ == "__main__":
    run_act(globals()[sys.argv[1]], Path(sys.argv[2]))
