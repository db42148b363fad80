"""The workflow that `init` writes, on a real forge and with the built image."""

import posixpath
import shutil
from types import SimpleNamespace

import pytest

from tests.support.action import small_job
from tests.support.gitea import KEEPER, Shop, eventually, gitea_server
from tests.support.gitea_runner import GiteaRunner
from tests.support.github_server import GitHubServer, self_signed
from tests.support.image import COMMAND, NAME, added_mebibytes, built_image

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def engine():
    return built_image()


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    return tmp_path_factory.mktemp("tools")


@pytest.fixture
def forge(engine, tools, tmp_path):
    with gitea_server() as gitea:
        runner = GiteaRunner(gitea, engine, tmp_path / "runner", tools)
        yield SimpleNamespace(gitea=gitea, runner=runner, shop=Shop(tmp_path / "shop", gitea))


def test_a_push_stores_a_baseline_a_pull_request_goes_red_and_a_fix_turns_it_green(forge):
    """In the container, as the command judges the same files."""
    gitea, runner, shop = forge.gitea, forge.runner, forge.shop
    inputs = {"status": "laws", "html": "/github/runner_temp/out/laws.html"}

    def job():
        step = runner.next_run(**inputs)
        logs = runner.tests.log + step.log
        assert "Evidence Ladder::" not in logs, logs  # the title of our steps' own warnings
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
    owners = {path.lstat().st_uid for path in runner.gate.workspace.root.parents[1].rglob("*")}
    assert owners == {runner.gate.workspace.root.stat().st_uid}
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
    for folder in ("reports", ".evidence-ladder"):
        shutil.copytree(runner.gate.workspace.root / folder, shop.root / folder, dirs_exist_ok=True)
    checked = shop.cli("check", "--base", base, "--baseline", "auto", "--format", "json").json
    for key in ("verdict", "laws", "change", "not_checked"):
        assert checked[key] == green.report[key]


def test_a_dropped_guard_is_red_until_it_is_amended_and_red_again_on_a_further_weakening(forge):
    """The proofs of the test job hold in the gate's job, in the image."""
    gitea, runner, shop = forge.gitea, forge.runner, forge.shop
    base = shop.push("Open the shop")
    assert runner.next_run().status == 0

    shop.drop_the_oversell_guard()
    shop.propose("Take backorders")
    red = runner.next_run()
    (law,) = [law for law in red.report["laws"] if law["id"] == "LAW-stock-non-negative"]
    generated = [job.workspace.root / "src/shop/_version.py" for job in (runner.tests, runner.gate)]
    assert not runner.tests.failed, runner.tests.log
    assert [file.exists() for file in generated] == [True, False]
    assert (red.status, "law-changed" in red.rules) == (1, True), runner.tests.log + red.log
    assert law["proofs"]["kept"]["status"] == "refuted"
    assert "stale-proof" not in red.log
    assert not gitea.api("pulls/1")["requested_reviewers"]

    amendments = shop.amend(base)
    shop.push("Amend the law", "topic")
    green = runner.next_run()
    assert (green.status, green.rules) == (0, []), green.log
    assert ".amendments/LAW-stock-non-negative" in map(posixpath.dirname, amendments)
    assert "The warehouse now takes backorders" in gitea.api("issues/1/comments")[0]["body"]
    asked = eventually(lambda: gitea.api("pulls/1")["requested_reviewers"], "a review request")
    assert [user["login"] for user in asked] == [KEEPER]

    shop.allow_empty_orders()
    shop.push("Allow empty orders", "topic")
    red_again = runner.next_run()
    (comment,) = gitea.api("issues/1/comments")
    assert (red_again.status, "law-changed" in red_again.rules) == (1, True), red_again.log
    assert red_again.summary.strip() in comment["body"]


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
