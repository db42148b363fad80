"""The test job's `prove` step, and the gate's job that reads what it uploaded."""

import json
import os
import shutil
from unittest import mock

import pytest

from evidence_ladder.cli import prove_action
from tests.support.action import REPORT_FLAGS, Runner, write_reports
from tests.support.github_server import TOKEN, Reply
from tests.support.project import Project
from tests.support.tools import PATH

KEY = "madeup&9f8e7d6c5b4a"


@pytest.fixture
def downloads(runner, tmp_path):
    """The folder of the artifacts. The gate's own checkout has no reports."""
    shutil.rmtree(runner.workspace.root / "reports")
    runner.variables["RUNNER_TEMP"] = str(tmp_path / "temp")
    return Project(tmp_path / "temp/evidence-ladder")


def artifact(downloads, name):
    return Project(downloads.root / f"evidence-ladder-reports-{name}")


def prove_step(runner, tmp_path, secrets=(), **inputs):
    """Run the steps of prove/action.yml that follow the installation."""
    plan = str(tmp_path / "plan.json")
    budget = {"INPUT_BUDGET": inputs.pop("budget", "")}
    with mock.patch.dict(os.environ, runner.environment(inputs) | budget, clear=True):
        prove_action.main(["plan", plan])
    with mock.patch.dict(os.environ, {"PATH": PATH, **dict(secrets)}):
        prove_action.main(["prove", plan])


def test_a_single_artifact_is_judged_as_if_the_tests_had_run_in_this_job(runner, downloads):
    write_reports(downloads, ("test_law_stock", "no"))

    steps = [runner.call(artifacts=downloads.root) for _ in range(2)]

    for step in steps:
        assert "failed in `reports/junit.xml`" in step.log
        assert step.report["tests"]["total"] == 1


def test_the_legs_of_a_matrix_do_not_replace_each_others_reports(runner, downloads):
    """Both legs wrote reports/junit.xml."""
    write_reports(artifact(downloads, "a"), "test_law_stock")
    write_reports(artifact(downloads, "b"), ("test_law_stock", "on Windows"))
    write_reports(artifact(downloads, "c"), "test_law_stock", hits=0)

    step = runner.call(artifacts=downloads.root)

    assert "test-failed" in step.rules
    assert "evidence-ladder-reports-b" in step.summary
    assert step.report["missed"] == {}


def test_a_committed_report_does_not_stand_in_for_the_artifacts(runner, downloads):
    write_reports(runner.workspace, "test_law_stock")
    write_reports(downloads, "test_other")

    assert runner.call(artifacts=downloads.root).rules == ["evidence-gap"]


def test_an_artifact_changes_no_file_of_the_checkout(runner, downloads):
    write_reports(downloads, "test_law_stock")
    for path in ("laws.yaml", "src/stock.py", "src/new.py", ".git/config"):
        downloads.write(path, "broken")
    config = runner.workspace.read(".git/config")

    passed = runner.call(artifacts=downloads.root)
    refused = runner.call(artifacts=downloads.root, coverage=".git/config")

    assert (passed.status, refused.status) == (0, 2)
    assert runner.workspace.git("status", "--porcelain") == ""
    assert runner.workspace.read(".git/config") == config


@pytest.mark.parametrize("folder", [".", "missing"])
def test_without_an_artifact_there_is_no_verdict(runner, downloads, folder):
    """The test job stopped before its upload."""
    step = runner.call(artifacts=downloads.root / folder)

    assert (step.status, "No test report was downloaded" in step.summary) == (2, True)


@pytest.mark.parametrize(
    ("results", "said"),
    [("success failure", "job failed"), ("cancelled", "was cancelled"), ("skipped", "was skipped")],
)
def test_a_test_job_that_did_not_succeed_fails_the_check(runner, github, results, said):
    """The reports that it left show no failure."""
    assert runner.call(tests_result="success success").status == 0

    assert runner.call(tests_result=results).status == 1
    assert said in github.comments[0]["body"]


def test_a_failed_test_is_not_reported_again_as_a_failed_job(runner):
    write_reports(runner.workspace, "test_law_stock", ("test_other", "no"))

    assert runner.call(tests_result="failure").rules == ["test-failed"]


def test_a_cancelled_job_stores_no_baseline(runner):
    runner.push(runner.base)
    runner.call(baseline="auto", tests_result="cancelled")

    assert runner.origin.git("for-each-ref", "refs/evidence-ladder") == ""


def test_a_change_is_proved_in_a_shallow_checkout_and_judged_in_another(tmp_path, github):
    tests = Runner(tmp_path / "tests", github)
    tests.origin.copy("examples/shop").commit("Start")
    tests.origin.edit("src/shop/pricing.py", "percent) // 100", "percent) // 100 + 1")
    tests.origin.edit("tests/unit/test_pricing.py", "== price", "== price + 1")
    tests.propose()
    tests.pull_request()
    tests.workspace.run("pytest", *REPORT_FLAGS)
    gate = Runner(tmp_path / "gate", github)
    gate.base, gate.head = tests.base, tests.head
    gate.pull_request()

    prove_step(tests, tmp_path)
    for name in ("a", "b"):
        shutil.copytree(tests.workspace.root, tmp_path / f"down/evidence-ladder-reports-{name}")
    idle = tmp_path / "down/evidence-ladder-reports-b/.evidence-ladder/proofs/kept.json"
    stored = json.loads(idle.read_text())
    stored["laws"] = [law | {"flaws": [], "exempt": True} for law in stored["laws"]]
    idle.write_text(json.dumps(stored))
    step = gate.call(artifacts=tmp_path / "down")

    assert "law-changed" in step.rules
    (law,) = [law for law in step.report["laws"] if law["id"] == "LAW-discount-capped"]
    assert law["proofs"]["kept"]["status"] == "refuted"
    assert not [
        path
        for path in tmp_path.glob("base-*/*")
        if TOKEN in str(path.is_file() and path.read_bytes())
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_test_job_masks_its_secrets_in_what_it_uploads(runner, tmp_path, encoding):
    """The gate's job does not have these variables."""
    names = (f"test_law_stock[{KEY}]", "connects to swordfish")
    write_reports(runner.workspace, *((name, f"denied: {KEY} swordfish") for name in names))
    report = runner.workspace.root / "reports/junit.xml"
    report.write_bytes(report.read_text().encode(encoding))
    proof = {"id": "LAW-stock", "flaws": [{"message": f"got {KEY}"}]}
    runner.workspace.write(".evidence-ladder/proofs/red.json", json.dumps({"laws": [proof]}))
    written = report.stat().st_mtime_ns

    prove_step(runner, tmp_path, {"PAY_KEY": KEY, "DB_PASSWORD": "swordfish"}, base="none")

    uploaded = report.read_text(encoding) + runner.workspace.read(
        ".evidence-ladder/proofs/red.json"
    )
    assert ("9f8e7" in uploaded, report.stat().st_mtime_ns) == (False, written)
    assert "`tests.test_stock::connects to swordfish` failed" in str(runner.call().report)
    assert "`denied: *** ***`" in str(runner.call().report)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [({"base": "no-such-branch"}, "no-such-branch"), ({"budget": "soon"}, "seconds")],
)
def test_a_proof_that_cannot_start_is_a_warning_and_the_reports_are_still_masked(
    runner, github, tmp_path, capfd, inputs, cause
):
    write_reports(runner.workspace, ("test_law_stock", KEY))
    github.fail("GET", Reply(404, {"message": "Not Found"}))

    prove_step(runner, tmp_path, {"PAY_KEY": KEY}, **inputs)

    (warning,) = [line for line in capfd.readouterr().err.splitlines() if line.startswith("::")]
    assert (warning.split()[0], cause in warning) == ("::warning", True)
    assert "9f8e7" not in runner.workspace.read("reports/junit.xml")
