"""The built image, on a real forge."""

import shutil
from types import SimpleNamespace

import pytest
import yaml

from tests.support.action import REPORT_FLAGS, Runner, small_job
from tests.support.docs import blocks
from tests.support.gitea import GiteaRunner, Shop, gitea_server
from tests.support.github_server import GitHubServer, self_signed
from tests.support.image import COMMAND, NAME, added_mebibytes, built_image

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def engine():
    return built_image()


@pytest.fixture
def forge(engine, tmp_path):
    with gitea_server() as gitea:
        runner = GiteaRunner(gitea, engine, tmp_path / "runner")
        yield SimpleNamespace(gitea=gitea, runner=runner, shop=Shop(tmp_path / "shop", gitea))


def test_a_push_stores_a_baseline_a_pull_request_goes_red_and_a_fix_turns_it_green(forge):
    """LAW-same-verdict: [L2] in the container, as the command judges the same files."""
    gitea, runner, shop = forge.gitea, forge.runner, forge.shop
    inputs = {"baseline": "auto", "status": "laws", "html": "/github/runner_temp/out/laws.html"}

    def job():
        step = runner.next_job(**inputs)
        assert "Evidence Ladder::" not in step.log, step.log  # the title of the step's warnings
        return step

    def status(commit):
        statuses = gitea.api(f"commits/{commit}/statuses")
        return [one["status"] for one in statuses if one["context"] == "laws"]

    base = shop.push("Open the shop")
    assert (job().status, status(base)) == (0, ["success"])
    assert base in shop.git("ls-remote", gitea.git_url, "refs/evidence-ladder/*").split("\t")[1]

    shop.add_backorders()
    head = shop.propose("Take backorders")
    red = job()
    (comment,) = gitea.api("issues/1/comments")
    assert (red.status, red.report["base"], status(head)) == (1, base, ["failure"])
    assert {"uncovered-change", "coverage-drop"} <= set(red.rules)
    assert red.summary.strip() in comment["body"]
    assert "file=src/shop/stock.py" in red.commands("error")[0]
    owners = {path.lstat().st_uid for path in runner.workspace.root.parents[1].rglob("*")}
    assert owners == {runner.workspace.root.stat().st_uid}
    link = next(word for word in comment["body"].split("(") if "stock.py#L" in word).split(")")[0]
    gitea.make_public()
    assert "backorder" in gitea.session.get(link, timeout=60).text

    shop.test_backorders()
    head = shop.push("Test backorders", "topic")
    green = job()
    (edited,) = gitea.api("issues/1/comments")
    assert (green.status, edited["id"], status(head)) == (0, comment["id"], ["success"])
    assert green.summary.strip() in edited["body"]

    shop.git("remote", "add", "origin", gitea.git_url)
    reports = runner.workspace.root / "reports"
    (shop.root / "reports").symlink_to(reports)
    checked = shop.cli("check", "--base", base, "--baseline", "auto", "--format", "json").json
    for key in ("verdict", "laws", "change", "not_checked"):
        assert checked[key] == green.report[key]


def test_the_documented_step_proves_a_pull_request_for_the_images_comment(engine, tmp_path):
    """LAW-same-verdict: [L2] a proof of the job's Python holds in the image's."""
    (recipe,) = [text for text in blocks("docs/workflows.md", "yaml") if " prove " in text]
    command = yaml.safe_load(recipe)[2]["run"].splitlines()[-1]
    with GitHubServer(tmp_path / "server") as github:
        runner = Runner(tmp_path, github)
        runner.origin.copy("examples/shop").commit("Start")
        runner.origin.edit("src/shop/pricing.py", "percent) // 100", "percent) // 100 + 1")
        runner.origin.edit("tests/unit/test_pricing.py", "== price", "== price + 1")
        runner.propose()
        runner.pull_request()
        runner.workspace.git("fetch", "-q", "--depth=2", runner.origin.root, "refs/pull/7/merge")
        runner.workspace.run("pytest", *REPORT_FLAGS)
        proved = runner.workspace.run("sh", "-c", command)

        step = runner.run_image(engine)

    assert (proved.status, step.rules) == (1, ["law-changed"]), proved.out + proved.err
    assert "law-changed" in github.comments[0]["body"]
    (law,) = [law for law in step.report["laws"] if law["id"] == "LAW-discount-capped"]
    assert {"kept", "mutants", "reach"} <= law["proofs"].keys()


def test_the_images_git_reads_a_reftable_checkout_and_fetches_over_tls(engine, project, tmp_path):
    with GitHubServer(tmp_path / "server", self_signed(project)) as github:
        runner = small_job(tmp_path, github)
        runner.variables["SSL_CERT_FILE"] = str(project.root / "ca.pem")
        shutil.rmtree(runner.workspace.root / ".git/logs")  # which git cannot migrate
        migrate = ["git", "-c", "safe.directory=*", "refs", "migrate", "--ref-format=reftable"]
        done = engine.run(NAME, migrate, {tmp_path: tmp_path}, folder=runner.workspace.root)
        assert done.returncode == 0, done.stdout

        step = runner.run_image(engine)

    assert (step.status, step.report["base"], len(github.comments)) == (0, runner.base, 1)


def test_the_image_adds_under_110_mib_to_its_base(engine):
    assert added_mebibytes(engine) < 110


def test_the_image_reads_no_coverage_config_of_the_workspace(engine, project):
    project.write(".coveragerc", "[run]\nplugins = no_such_plugin\nbranch = perhaps\n")
    command = [*COMMAND, "--help"]
    variables = {"COVERAGE_PROCESS_START": "/github/workspace/.coveragerc"}

    done = engine.run(NAME, command, {project.root: "/github/workspace"}, variables)

    assert (done.returncode, done.stdout.split()[0]) == (0, "usage:")
