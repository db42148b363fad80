import os
import shutil

import pytest

from tests.support.action import small_job, write_reports
from tests.support.docs import blocks
from tests.support.github_server import REPO, TOKEN, GitHubServer, Reply, refusal, self_signed
from tests.support.tools import PATH, tool


def weaken_the_gate(runner):
    runner.origin.edit("laws.yaml", "S1", "S2")
    runner.propose()


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def give_away(runner):
    """Make the checkout another user's. Only root can; git has a switch for the others."""
    if os.geteuid():
        runner.variables["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
        return
    for path in (runner.workspace.root, *runner.workspace.root.rglob("*")):
        os.lchown(path, 1001, 1001)


def test_the_change_is_judged_in_a_shallow_checkout_of_another_users(runner):
    """The repository is as it was, and its owner can remove our files."""
    weaken_the_gate(runner)
    runner.pull_request()
    give_away(runner)
    before = files_in(runner.workspace.root / ".git")

    step = runner.run(html="out/deep/laws.html")

    assert (step.status, step.rules) == (1, ["gate-weakened"])
    assert (step.report["commit"], step.report["base"]) == (runner.head, runner.base)
    assert files_in(runner.workspace.root / ".git") == before
    owners = {path.lstat().st_uid for path in runner.workspace.root.rglob("*")}
    assert owners == {runner.workspace.root.stat().st_uid}


def test_accept_weakening_makes_it_a_warning(runner):
    weaken_the_gate(runner)
    runner.pull_request()

    step = runner.call(accept_weakening="true")

    assert step.status == 0
    assert "gate-weakened" in step.commands("warning")[0]


def test_base_none_fetches_nothing(runner, github):
    weaken_the_gate(runner)
    runner.pull_request()

    step = runner.call(base="None")

    assert (step.status, step.report["base"], github.git_calls) == (0, None, [])


def test_the_base_is_the_one_that_was_tested_and_not_the_events(runner):
    runner.origin.edit("laws.yaml", "S1", "S2")
    newer = runner.origin.commit("Somebody else's change")
    runner.pull_request()

    step = runner.call()

    assert (step.status, step.report["base"]) == (0, newer)


@pytest.mark.parametrize("is_merge", [True, False], ids=["the merge", "the branch"])
def test_an_earlier_step_may_commit_on_top_of_the_checkout(runner, is_merge):
    newer = runner.origin.commit("Main moves on")
    runner.pull_request()
    if not is_merge:
        runner.check_out(runner.head)
    runner.workspace.commit("Format")

    step = runner.call()

    assert (step.status, step.report["base"]) == (0, newer if is_merge else runner.base)


def test_prototype_is_read_from_the_pull_requests_own_commit(runner):
    runner.propose("Try it [prototype]")
    runner.pull_request()
    write_reports(runner.workspace, "test_other")

    step = runner.call()

    assert (step.status, step.outputs["gaps"]) == (0, "1")


def test_the_baseline_is_an_earlier_runs_report(runner):
    runner.push(runner.base)
    baseline = runner.call().outputs["report"]
    runner.origin.write("pytest.ini", "[pytest]\n")
    runner.propose()
    runner.pull_request()
    write_reports(runner.workspace, "test_law_stock", hits=0)

    assert "coverage-drop" in runner.call(baseline=baseline).rules


def test_a_baseline_from_another_commit_is_said_to_be_so(runner):
    baseline = runner.call().outputs["report"]

    summary = runner.call(baseline=baseline).summary

    assert runner.head[:7] in next(line for line in summary.splitlines() if "baseline" in line)


def test_the_recipe_for_other_ci_judges_the_same_change(runner):
    """The command on a full clone, and the action on a shallow one."""
    weaken_the_gate(runner)
    runner.pull_request()
    step = runner.call()
    runner.workspace.git("fetch", "-q", "--unshallow", runner.origin.root, "main:origin/main")

    ran = runner.workspace.run("sh", "-c", blocks("docs/workflows.md", "sh")[-1])

    assert ran.status == step.status == 1
    assert runner.workspace.read("verdict.md").splitlines()[0] == step.summary.splitlines()[0]


def test_a_checkout_that_holds_the_base_needs_no_fetch(runner, github):
    runner.workspace.git("fetch", "-q", "--depth=2", runner.origin.root, "refs/pull/7/merge")

    assert runner.call().report["base"] == runner.base
    assert not github.git_calls


def test_a_checkout_without_the_bases_files_borrows_them(runner):
    weaken_the_gate(runner)
    runner.pull_request()
    runner.origin.git("config", "uploadpack.allowFilter", "true")
    shutil.rmtree(runner.workspace.root / ".git")
    url = f"file://{runner.origin.root}"
    runner.workspace.git("clone", "-q", "--filter=blob:none", "--branch=topic", url, "../partial")
    (runner.workspace.root.parent / "partial/.git").rename(runner.workspace.root / ".git")

    assert runner.call().rules == ["gate-weakened"]


def test_a_change_outside_a_sparse_checkout_is_not_passed_over(runner):
    """The law's code is changed where the job cannot see it."""
    runner.origin.edit("src/stock.py", "- 1", "- 2")
    runner.propose()
    runner.origin.git("config", "uploadpack.allowFilter", "true")
    shutil.rmtree(runner.workspace.root / ".git")
    shutil.rmtree(runner.workspace.root / "src")
    runner.workspace.git("init", "-q")
    runner.workspace.git("remote", "add", "origin", f"file://{runner.origin.root}")
    runner.workspace.git("sparse-checkout", "set", "docs")
    runner.workspace.git("fetch", "-q", "--depth=1", "--filter=blob:none", "origin", "topic")
    runner.workspace.git("checkout", "-qf", runner.head)
    runner.pull_request(check_out=False)

    report = runner.call().report

    assert report["verdict"] != "error"
    assert report["laws"][0]["touched"] or "sparse" in str(report["not_checked"])


@pytest.mark.parametrize("compare", [None, refusal(404, "Not Found")], ids=["api", "git"])
@pytest.mark.parametrize("base", ["", "origin/main", "HEAD~2"])
def test_a_checkout_of_the_branch_itself_is_judged_from_the_merge_base(
    runner, github, base, compare
):
    start = runner.base
    runner.origin.git("switch", "-q", "topic")
    runner.head = runner.origin.commit("More")
    runner.origin.git("switch", "-q", "main")
    runner.base = runner.origin.commit("Main moves on")
    runner.pull_request()
    runner.check_out(runner.head)
    github.fail("GET", compare, times=bool(compare))

    assert runner.call(base=base).report["base"] == start


def test_a_full_clone_finds_the_merge_base_by_itself(runner, github):
    runner.workspace.git("fetch", "-q", "--unshallow", runner.origin.root, "main:origin/main")
    runner.workspace.git("checkout", "-q", runner.head)

    assert runner.call(base="main", comment="off").report["base"] == runner.base
    assert not github.calls + github.git_calls


def test_a_push_can_name_the_commit_before_it(runner):
    runner.push(runner.head, "refs/heads/topic")

    assert runner.call(base=runner.base).report["base"] == runner.base


def test_a_mirror_on_the_runners_own_disk_is_fetched_from(runner, github):
    runner.workspace.git("config", f"url.{github.folder}.insteadOf", github.url)
    give_away(runner)

    assert runner.call().report["base"] == runner.base
    assert not github.git_calls


def test_the_base_of_a_sha256_repository_is_fetched(tmp_path, github, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    runner = small_job(tmp_path, github)

    assert len(runner.call().report["base"]) == 64


def test_a_server_that_is_down_is_not_blamed_on_a_permission(runner, github):
    github.git_reply = Reply(500, b"")

    step = runner.call()

    assert (step.status, "500" in step.summary, "contents" in step.summary) == (2, True, False)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", None])
def test_a_private_certificate_authority_is_trusted_by_git_and_the_api(tmp_path, project, variable):
    with GitHubServer(tmp_path / "server", self_signed(project)) as github:
        runner = small_job(tmp_path, github)
        for unseen in ("CURL_CA_BUNDLE", "GIT_SSL_CAINFO"):
            runner.variables[unseen] = "/a file that the container does not see"
        runner.variables[variable or "UNUSED"] = str(project.root / "ca.pem")
        step = runner.call()

    if variable:
        assert (step.report["base"], len(github.comments)) == (runner.base, 1)
    else:
        assert ["SSL_CERT_FILE" in command for command in step.commands()] == [True, True]
        assert "contents" not in step.log
        assert "pull-requests" not in step.log


def test_a_base_that_cannot_be_fetched_is_an_error_with_the_remedy(runner, github):
    """The server refuses the fetch."""
    github.git_reply = Reply(403, b"")

    step = runner.run()

    assert step.status == 2
    for remedy in ("contents: read", "fetch-depth: 2", "base: none"):
        assert remedy in github.comments[0]["body"]


@pytest.mark.parametrize("variable", ["INPUT_TOKEN", "GITHUB_SERVER_URL"])
def test_without_a_token_or_a_server_a_private_base_cannot_be_had(runner, github, variable):
    runner.variables[variable] = ""

    assert runner.call().status == 2
    assert not any(call.authorization for call in github.git_calls)


@pytest.mark.parametrize("base", ["no-such-branch", "--upload-pack=x", "0" * 40])
def test_a_base_that_does_not_exist_is_an_error_with_the_remedy(runner, base):
    step = runner.call(base=base)

    assert step.status == 2
    assert "fetch-depth: 0" in step.summary


def test_a_workspace_with_no_repository_is_an_error_with_the_remedy(runner):
    shutil.rmtree(runner.workspace.root / ".git")

    step = runner.call()

    assert step.status == 2
    assert "actions/checkout" in step.summary


def test_the_base_branchs_green_is_not_posted_as_the_pull_requests(runner):
    """`pull_request_target` checks out the base by default."""
    runner.pull_request(event="pull_request_target")
    runner.check_out(runner.base)
    runner.variables["GITHUB_SHA"] = runner.base

    step = runner.call(base="none")

    assert step.status == 2
    assert "publish" in step.summary


def test_no_git_config_makes_the_action_run_a_program(runner, tmp_path):
    runner.origin.edit("src/stock.py", "- 1", "- 2")
    runner.origin.write(".gitattributes", "* diff=ours filter=ours\n")
    runner.propose()
    runner.pull_request()
    program = runner.origin.write("../program", f"#!/bin/sh\necho $0 $@ >>{tmp_path}/ran\n")
    program.chmod(0o755)
    for key in (
        *("core.fsmonitor", "core.askPass", "core.sshCommand", "core.alternateRefsCommand"),
        *("credential.helper", "remote.origin.uploadpack", "uploadpack.packObjectsHook"),
        *("diff.external", "diff.ours.command", "diff.ours.textconv"),
        *("filter.ours.clean", "filter.ours.smudge", "filter.ours.process"),
    ):
        runner.workspace.git("config", key, program)
        runner.workspace.git("config", "--file", tmp_path / ".gitconfig", key, program)
    os.utime(runner.workspace.root / "src/stock.py", (1, 1))  # so that git would look at it again

    assert runner.call().report["base"] == runner.base
    assert not (tmp_path / "ran").exists()


def test_the_checkouts_config_cannot_send_the_token_elsewhere(runner, github, elsewhere, tmp_path):
    """`elsewhere` hears nothing."""
    runner.workspace.git("remote", "set-url", "origin", f"{elsewhere.url}/{REPO}")
    for scope in ("--local", f"--file={tmp_path}/.gitconfig"):
        runner.workspace.git("config", scope, f"url.{elsewhere.url}.insteadOf", github.url)
        runner.workspace.git("config", scope, "http.proxy", elsewhere.url)

    assert runner.call().report["base"] == runner.base


def test_a_fetch_follows_no_redirect(runner, github, elsewhere):
    """`elsewhere` hears nothing."""
    address = f"{elsewhere.url}/{REPO}/info/refs?service=git-upload-pack"
    github.git_reply = Reply(302, b"", {"Location": address})

    assert runner.call().status == 2


def test_the_token_is_on_no_command_line(runner, github, tmp_path):
    """Every user of a runner can read those."""
    script = f'#!/bin/sh\necho "$@" >>{tmp_path}/commands\nexec {tool("git")} "$@"\n'
    git = runner.origin.write("../bin/git", script)
    git.chmod(0o755)
    runner.variables["PATH"] = f"{git.parent}:{PATH}"

    step = runner.call()

    commands = (tmp_path / "commands").read_text()
    assert "fetch" in commands
    for secret in (TOKEN, github.git_calls[0].authorization.split()[1]):
        assert secret not in commands + str(step)
