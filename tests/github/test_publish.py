import json

import pytest

from evidence_ladder.github.outcome import SIZE_LIMIT
from evidence_ladder.store.verdict import verdict_json
from tests.support import verdicts
from tests.support.action import write_reports
from tests.support.gfm import assert_inert
from tests.support.github_server import REPO

FORK = "ann/shop"


def open_pull_request(github, number, source, commit):
    label = f"{source.partition('/')[0]}:topic"
    head = {"label": label, "ref": "topic", "sha": commit, "repo": {"full_name": source}}
    github.pulls.append({"number": number, "head": head})


def start_publishing(runner, source=FORK):
    """The second workflow starts. Its event lists no pull request."""
    open_pull_request(runner.github, 7, source, runner.head)
    run = {
        "id": 100,
        "head_sha": runner.head,
        "head_branch": "topic",
        "head_repository": {"full_name": source} if source else None,
        "pull_requests": [],
    }
    runner.event("workflow_run", runner.base, {"workflow_run": run})
    runner.variables["GITHUB_RUN_ID"] = "200"


def upload(runner, verdict, /, **changes):
    document = {**verdict_json(verdict), "commit": runner.head, **changes}
    runner.workspace.write("verdict.json", json.dumps(document).encode())


GREEN = verdicts.verdict(verdicts.law())


def test_a_forks_verdict_is_posted_by_the_second_workflow_without_a_status(runner, github):
    runner.pull_request(source=FORK)
    write_reports(runner.workspace, "test_other")
    judged = runner.call(comment="off")
    open_pull_request(github, 5, "ann/other-fork", runner.head)
    start_publishing(runner)

    step = runner.run(publish=judged.outputs["report"], status="laws")

    (comment,) = github.comments
    assert (step.status, step.report) == (1, judged.report)
    assert comment["issue_url"].endswith("/7")
    assert judged.summary in comment["body"]
    assert "not judged again" in comment["body"]
    assert not github.statuses


def test_a_branchs_verdict_sets_the_status_in_five_requests(runner, github):
    runner.call()
    github.calls.clear()
    start_publishing(runner, REPO)

    runner.call(publish=".evidence-ladder/verdict.json", status="laws")

    assert [call.verb for call in github.calls] == ["GET", "GET", "PATCH", "GET", "POST"]
    assert [(s["commit"], s["state"]) for s in github.statuses] == [(runner.head, "success")]


def test_a_forks_error_is_posted_too(runner, github):
    runner.workspace.write("reports/junit.xml", "")
    report = runner.call(comment="off").outputs["report"]
    start_publishing(runner)

    assert runner.call(publish=report).status == 2
    assert "junit.xml" in github.comments[0]["body"]


def test_a_strangers_words_stay_text(runner, github):
    """Every string in the file is the fork's to choose."""
    start_publishing(runner)
    upload(runner, verdicts.full_verdict(f"{verdicts.HOSTILE}\n::add-mask::x"), pull_request=1)

    step = runner.call(publish="verdict.json")

    assert github.comments[0]["issue_url"].endswith("/7")
    assert_inert(github.comments[0]["body"].partition("\n\n")[2])
    assert step.commands() == step.commands("error title=") + step.commands("warning title=")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"commit": verdicts.COMMIT}, "another commit"),
        ({"commit": None}, "another commit"),
        ({"laws": []}, "lists no law"),
        ({"verdict": "great"}, "`verdict`"),
        ({"padding": " " * SIZE_LIMIT}, "size limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_this_commits_verdict_is_refused(runner, github, changes, said):
    """It is exit 2, and starts no comment."""
    start_publishing(runner)
    upload(runner, GREEN, **changes)

    step = runner.call(publish="verdict.json")

    assert (step.status, github.comments) == (2, [])
    assert said in step.summary


def test_a_missing_file_replaces_an_earlier_green(runner, github):
    start_publishing(runner)
    upload(runner, GREEN)
    runner.call(publish="verdict.json")

    assert runner.call(publish="never-uploaded.json").status == 2
    assert "no verdict could be reached" in github.comments[0]["body"]


def test_a_pull_request_that_has_moved_on_gets_no_comment(runner, github):
    start_publishing(runner)
    upload(runner, GREEN)
    github.pulls[0]["head"]["sha"] = runner.base

    assert (runner.call(publish="verdict.json").status, github.comments) == (0, [])


def test_a_deleted_fork_gets_neither_comment_nor_status(runner, github):
    start_publishing(runner, source="")
    upload(runner, GREEN)

    assert (runner.call(publish="verdict.json", status="laws").status, github.calls) == (0, [])


def test_publishing_needs_an_event_that_names_a_commit(runner):
    runner.event("schedule", runner.base, {})
    upload(runner, GREEN)

    assert "workflow_run" in runner.call(publish="verdict.json").summary
