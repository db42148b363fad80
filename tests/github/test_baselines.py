"""`baseline: auto`, and `check --baseline auto`."""

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

from evidence_ladder.repo.git import Git
from evidence_ladder.repo.scratch import Remote, scratch_repository
from evidence_ladder.store import baselines
from tests.support.action import write_reports
from tests.support.github_server import TOKEN, Reply

CHECK = ("check", "--format", "json", "--baseline", "auto")


def stored(runner):
    """The commit of each entry on the server."""
    refs = runner.origin.git("for-each-ref", "--format=%(refname)", "refs/evidence-ladder")
    return sorted(ref.split("/")[3] for ref in refs.split())


def store_the_base(runner, **inputs):
    """Run on a push of the base. The next job is the pull request's, whose coverage has dropped."""
    runner.push(runner.base)
    step = runner.call(baseline="auto", **inputs)
    runner.origin.edit("src/stock.py", "- 1", "- 2")
    runner.propose()
    runner.pull_request()
    write_reports(runner.workspace, "test_law_stock", hits=0)
    return step


def rules(verdict):
    return [finding["rule"] for finding in verdict["findings"]]


def why_not_checked(verdict):
    return " ".join(one["reason"] for one in verdict["not_checked"])


def test_a_push_stores_what_a_pull_request_only_reads(runner):
    assert store_the_base(runner).commands() == []

    assert "coverage-drop" in runner.call(baseline="auto").rules
    assert stored(runner) == [runner.base]
    assert runner.origin.git("branch", "--format=%(refname:short)").split() == ["main", "topic"]


def test_the_verdict_of_another_commit_or_name_is_never_used(runner):
    store_the_base(runner)
    named = runner.call(baseline="auto", name="web")
    runner.origin.commit("The base moves on")
    runner.pull_request()

    for step in (named, runner.call(baseline="auto")):
        assert "no baseline" in why_not_checked(step.report)
        assert not step.commands("warning")


def test_a_second_run_on_a_commit_replaces_the_first(runner):
    store_the_base(runner)
    runner.push(runner.base)
    runner.call(baseline="auto")  # it fails, and is stored all the same
    runner.pull_request()

    assert "coverage-drop" not in runner.call(baseline="auto").rules
    assert stored(runner) == [runner.base]


@pytest.mark.parametrize(
    ("ref", "inputs"),
    [
        ("refs/heads/main", {"baseline": "base.json"}),
        ("refs/heads/main", {"baseline": "auto", "junit": "none.xml"}),
        ("refs/tags/v1", {"baseline": "auto"}),
    ],
    ids=["a file", "an error", "a tag"],
)
def test_what_is_no_baseline_is_not_stored(runner, ref, inputs):
    runner.push(runner.base, ref)
    runner.call(**inputs)

    assert stored(runner) == []


def test_a_checkout_of_another_commit_is_not_stored_as_the_pushed_one(runner):
    runner.push(runner.base)
    runner.check_out(runner.head)

    assert (runner.call(baseline="auto").status, stored(runner)) == (0, [])


def test_a_baseline_stores_no_failure_text(runner):
    """A failing test printed it."""
    write_reports(runner.workspace, ("test_law_stock", f"401 for {TOKEN}"))
    store_the_base(runner)

    shown = runner.origin.git("log", "--patch", "--glob=refs/evidence-ladder")
    assert ("test-failed" in shown, "401 for" in shown, TOKEN in shown) == (True, False, False)


@pytest.mark.parametrize("is_refused", [True, False])
def test_a_baseline_that_cannot_be_stored_is_one_warning(runner, github, is_refused):
    github.read_only, github.git_reply = is_refused, None if is_refused else Reply(500, b"")

    step = store_the_base(runner)

    (warning,) = step.commands()
    assert (step.status, "`contents: write`" in warning) == (0, is_refused)
    assert warning.startswith("::warning")


def test_a_baseline_that_cannot_be_fetched_is_a_warning_and_not_checked(runner, github):
    store_the_base(runner)
    runner.workspace.git("fetch", "-q", "--depth=2", runner.origin.root, "refs/pull/7/merge")
    github.git_reply = Reply(500, b"")

    step = runner.call(baseline="auto")

    assert "baseline was not fetched" in step.commands("warning")[-1]
    assert "no baseline" in why_not_checked(step.report)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text, base: text[:-20], "not valid JSON"),
        (lambda text, base: text.replace(base, "0" * 40), "another commit"),
        (None, "has no verdict.json"),
    ],
)
def test_what_is_read_back_is_validated(runner, project, spoil, said):
    """Whoever may push can write an entry."""
    text = json.dumps(store_the_base(runner).report)
    ref = runner.origin.git("for-each-ref", "--format=%(refname)", "refs/evidence-ladder")
    project.write("verdict.json" if spoil else "other", spoil(text, runner.base) if spoil else "")
    project.commit()
    project.git("push", "-qf", runner.origin.root, f"HEAD:{ref}")

    step = runner.call(baseline="auto")

    assert (step.status, said in step.log, f":{ref}" in step.log) == (2, True, True)


def test_pushes_at_once_lose_nothing_and_old_entries_go_unless_a_branch_needs_them(
    runner, monkeypatch
):
    def store(commit):
        checkout = Git(str(runner.workspace.root))
        with scratch_repository(checkout, [Remote(str(runner.origin.root))]) as scratch:
            baselines.Baselines(".").store(scratch, commit, "verdict", "{}")

    earlier, later = [runner.base, *(digit * 40 for digit in "123")], ["4" * 40, "5" * 40]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store, earlier))
    assert stored(runner) == sorted(earlier)

    monkeypatch.setattr(baselines, "KEPT", 2)
    for commit in later:
        store(commit)
    assert stored(runner) == sorted([runner.base, *later])


def test_with_only_new_a_branchs_old_gap_fails_neither_its_pushes_nor_its_pull_requests(runner):
    write_reports(runner.workspace, "test_other")
    runner.push(runner.base)
    first = runner.call(baseline="auto", only_new="true")
    runner.pull_request()
    proposed = runner.call(baseline="auto", only_new="true")
    runner.push(runner.head, before=runner.base)
    merged = runner.call(baseline="auto", only_new="true")

    assert [step.status for step in (first, proposed, merged)] == [1, 0, 0]


def with_an_old_gap_and_commits_that_started_no_run(runner):
    write_reports(runner.workspace, "test_other")
    runner.push(runner.base)
    runner.call(baseline="auto", only_new="true")
    return [runner.origin.commit(f"Release {number} [skip ci]") for number in range(3)][-1]


def test_only_new_takes_the_nearest_ancestors_baseline_in_the_action_and_the_command(runner):
    """The base's push started no run."""
    with_an_old_gap_and_commits_that_started_no_run(runner)
    runner.pull_request()

    assert runner.call(baseline="auto", only_new="true").status == 0

    clone = runner.workspace
    clone.git("fetch", "-q", "--unshallow", runner.origin.root, "main:origin/main")
    clone.git("remote", "set-url", "origin", runner.origin.root)
    assert clone.cli(*CHECK, "--base", "origin/main", "--only-new").status == 0


def test_only_new_passes_a_merge_queues_entry_that_builds_on_another(runner):
    with_an_old_gap_and_commits_that_started_no_run(runner)
    runner.origin.git("switch", "-q", "-c", "gh-readonly-queue/main/pr-8")
    first, second = runner.origin.commit("First"), runner.origin.commit("Second")
    runner.check_out(second)
    group = {"base_sha": first, "head_sha": second, "base_ref": "refs/heads/main"}
    runner.event("merge_group", second, {"merge_group": group})

    assert runner.call(baseline="auto", only_new="true").status == 0


def test_only_new_names_the_missing_baseline_and_a_run_by_hand_stores_it(runner):
    write_reports(runner.workspace, "test_other")
    failed = runner.call(baseline="auto", only_new="true")
    runner.check_out(runner.base)
    runner.event("workflow_dispatch", runner.base, {})
    runner.call(baseline="auto")
    runner.pull_request()

    assert f"No baseline is stored for the base {runner.base[:12]}" in failed.commands("warning")[0]
    assert (failed.status, runner.call(baseline="auto", only_new="true").status) == (1, 0)


def test_affected_needs_the_stored_baseline_and_then_carries_a_law(runner):
    write_reports(runner.workspace, "test_other")
    assert runner.call(baseline="auto", affected="true").status == 2
    write_reports(runner.workspace, "test_law_stock")
    runner.push(runner.base)
    runner.call(baseline="auto")
    runner.pull_request()
    write_reports(runner.workspace, "test_other", hits=0)

    step = runner.call(baseline="auto", affected="true")

    assert (step.status, step.report["laws"][0]["carried"]) == (0, True)


@pytest.fixture
def clone(runner):
    """A developer's, on the pull request's branch, once the base has been stored."""
    store_the_base(runner, name="shop")
    runner.workspace.git("fetch", "-q", "--unshallow", runner.origin.root, "main:origin/main")
    return runner.workspace


def test_check_fetches_it_with_the_clones_credentials_and_changes_nothing(clone):
    """The command finds the baseline that the action stored."""
    basic = b64encode(f"x-access-token:{TOKEN}".encode()).decode()
    clone.git("config", "http.extraHeader", f"Authorization: Basic {basic}")
    refs = clone.git("for-each-ref")

    assert "coverage-drop" in rules(clone.cli(*CHECK, "--base", "origin/main").json)
    assert clone.git("for-each-ref") == refs


def test_check_needs_no_server_once_the_clone_has_fetched_the_entries(runner, github, clone):
    clone.git("fetch", "-q", runner.origin.root, "refs/evidence-ladder/*:refs/evidence-ladder/*")
    github.git_calls.clear()

    assert "coverage-drop" in rules(clone.cli(*CHECK, "--base", "origin/main").json)
    assert not github.git_calls


def test_check_says_why_it_has_none(runner, clone):
    """Git's complaint quotes the remote's address."""
    clone.git("config", f"url.http://{TOKEN}@.insteadOf", "http://")
    refused = clone.cli(*CHECK, "--base", "origin/main").json
    runner.push(runner.base)
    runner.call(baseline="auto", name="web")
    clone.git("remote", "set-url", "origin", "../server/acme/shop")
    ambiguous = clone.cli(*CHECK, "--base", "origin/main").json

    assert TOKEN not in str(refused)
    assert "could not be fetched" in why_not_checked(refused)
    assert "each of verdict-shop, verdict-web" in why_not_checked(ambiguous)
    assert "needs `--base`" in why_not_checked(clone.cli(*CHECK).json)
