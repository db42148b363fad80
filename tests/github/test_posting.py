import contextlib

import pytest

from evidence_ladder.github import api
from tests.support.action import write_reports
from tests.support.github_server import JOB_BOT, PREFIX, REPO, TOKEN, Call, Reply, refusal
from tests.support.rest_description import conform
from tests.support.tools import outside_data

RATE_LIMITED = "You have exceeded a secondary rate limit."


@pytest.fixture
def post(runner):
    """Run the action on the pull request, without the change."""
    return lambda **inputs: runner.call(base="none", **inputs)


def verbs(github):
    return [call.verb for call in github.calls]


def break_the_law(runner):
    write_reports(runner.workspace, "test_other")


def test_editing_our_comment_takes_four_requests_and_no_sleep(runner, github, waits):
    for _ in range(60):
        github.add_comment("ann", "Looks good")
    runner.call()
    github.calls.clear()

    runner.call(status="laws")

    assert verbs(github) == ["GET", "PATCH", "GET", "POST"]
    assert waits == []


@pytest.mark.parametrize("login", [JOB_BOT, "gatekeeper[bot]", "release-account"])
def test_our_comment_is_found_on_a_later_page_and_no_copy_is_edited(runner, github, post, login):
    github.login = login
    post()
    body = github.comments.pop()["body"]
    github.add_comment("ann", body)
    github.add_comment(None, body)  # a deleted account's
    github.add_comment("other[bot]", f"Somebody said:\n{body}")
    github.add_comment(login, "> " + body.replace("\n", "\n> "))
    for _ in range(120):
        github.add_comment("bob", "+1")
    github.add_comment(login, body)
    before = [comment["body"] for comment in github.comments]
    break_the_law(runner)

    runner.run(base="none")

    *others, ours = [comment["body"] for comment in github.comments]
    assert others == before[:-1]
    assert "failed" in ours


def test_a_persons_copy_is_not_taken_for_our_comment(github, post):
    post()
    copy = github.add_comment("ann", github.comments.pop()["body"])

    post()

    assert [comment["user"]["login"] for comment in github.comments] == ["ann", JOB_BOT]
    assert "PATCH" not in verbs(github)
    assert github.comments[0] == copy


def test_each_name_has_its_own_comment_and_report(github, post):
    names = ["", "api", "api 2", "api/2", "../x -->", "在庫"]

    reports = {post(name=name).outputs["report"] for name in names * 2}

    assert len(github.comments) == len(reports) == len(names)
    assert {report.rpartition("/")[0] for report in reports} == {".evidence-ladder"}


def test_comment_failure_is_silent_on_a_pass_but_clears_its_own_red(runner, github, post):
    post(comment="failure")
    assert not github.comments

    break_the_law(runner)
    post(comment="failure")
    write_reports(runner.workspace, "test_law_stock")
    post(comment="failure")

    (comment,) = github.comments
    assert "passed" in comment["body"]


def test_comment_off_asks_nothing_of_the_api(github, post):
    assert post(comment="off", token="").commands() == []
    assert not github.calls


def test_a_slow_run_does_not_overwrite_the_verdict_on_a_later_commit(runner, github, post):
    """Runs finish in any order."""
    earlier = runner.head
    runner.propose("Later")
    runner.pull_request()
    runner.variables["GITHUB_RUN_ID"] = "101"
    break_the_law(runner)
    post()

    runner.head, runner.variables["GITHUB_RUN_ID"] = earlier, "100"
    runner.pull_request()
    write_reports(runner.workspace, "test_law_stock")

    assert post().status == 0
    assert "failed" in github.comments[0]["body"]


@pytest.mark.parametrize("comment", ["always", "off"])
def test_a_slow_run_leaves_the_later_runs_verdict_on_the_same_commit(runner, github, post, comment):
    """A label was taken off, and its run has finished first."""
    runner.variables["GITHUB_RUN_ID"] = "101"
    break_the_law(runner)
    post(status="laws", comment=comment)
    before = str(github.comments)
    runner.variables["GITHUB_RUN_ID"] = "100"
    write_reports(runner.workspace, "test_law_stock")

    post(status="laws", comment=comment)
    post(status="other laws", comment="off")

    assert str(github.comments) == before
    assert [status["state"] for status in github.statuses] == ["failure", "success"]


def test_a_slow_failure_leaves_the_status_of_a_later_pass_that_made_no_comment(
    runner, github, post
):
    runner.variables["GITHUB_RUN_ID"] = "101"
    post(status="laws", comment="failure")
    runner.variables["GITHUB_RUN_ID"] = "100"
    break_the_law(runner)

    post(status="laws", comment="failure")

    assert [status["state"] for status in github.statuses] == ["success"]


@pytest.mark.parametrize("others", [0, 99])
def test_of_two_comments_that_two_runs_started_one_is_left(runner, github, post, others):
    """The second would stay green for ever."""
    for _ in range(others):
        github.add_comment("bob", "+1")
    post()
    github.add_comment(JOB_BOT, github.comments[-1]["body"])
    break_the_law(runner)
    github.calls.clear()

    post()

    assert ["failed" in comment["body"] for comment in github.comments[others:]] == [True]
    assert len(github.calls) <= 4


def test_a_late_run_removes_the_twin_with_the_older_verdict(runner, github, post):
    post()
    later = github.add_comment(JOB_BOT, github.comments[0]["body"].replace("run 100", "run 102"))
    runner.variables["GITHUB_RUN_ID"] = "101"

    post()

    assert (github.comments, "PATCH" in verbs(github)) == ([later], False)


def test_a_long_thread_is_not_read_to_its_end(github, post):
    post()
    for _ in range(450):
        github.add_comment("bob", "+1")
    github.calls.clear()

    post(status="laws")

    assert verbs(github) == ["GET", "GET", "PATCH", "GET", "POST"]


@pytest.mark.parametrize("file", ["GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"])
def test_a_file_of_the_runners_that_cannot_be_written_stops_no_comment(runner, github, post, file):
    """The disk is full."""
    post()
    break_the_law(runner)
    runner.variables[file] = "/dev/full"

    with contextlib.suppress(AssertionError):  # the runner finds no outputs
        post(fail="false")

    assert (runner.ran.status, "No space left" in runner.ran.err) == (2, True)
    assert "failed" in github.comments[0]["body"]


def test_a_text_that_the_server_rejects_is_replaced_by_the_bare_verdict(runner, github, post):
    """Else the earlier green would stay."""
    post()
    break_the_law(runner)
    github.fail("PATCH", refusal(422, "Body is too long"))

    assert "too long" in post().commands("warning")[0]
    assert "**fail**" in github.comments[0]["body"]


def test_a_reply_that_drips_is_given_up_and_the_status_is_still_set(github, post, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT", 0.5)
    monkeypatch.setattr(api, "DEADLINE", 2)
    github.fail("GET", Reply(200, drips=True), times=1)

    (warning,) = post(status="laws").commands("warning")

    assert "did not answer (TimeoutError)" in warning
    assert len(github.statuses) == 1


def test_nothing_is_sent_once_the_deadline_has_passed(github, post, monkeypatch):
    monkeypatch.setattr(api, "DEADLINE", 0.2)
    github.fail("GET", Reply(200, drips=True))

    assert "over 0.2 seconds in all" in post(status="laws").commands("warning")[0]
    assert "POST" not in verbs(github)


def test_nothing_is_sent_during_a_rate_limit(github, post):
    github.fail("GET", refusal(403, RATE_LIMITED, retry_after=3600))

    (warning,) = post(status="laws").commands("warning")

    assert (verbs(github), ": write" in warning) == (["GET"], False)


@pytest.mark.parametrize("reply", [refusal(500, "Broken"), refusal(401, "Bad credentials"), None])
def test_only_a_refusal_names_a_permission(github, post, waits, reply):
    github.fail("GET", reply, times=10)

    assert "pull-requests" not in post().commands("warning")[0]


@pytest.mark.parametrize(("source", "remedy"), [("ann/shop", "`publish`"), (REPO, "Dependabot")])
def test_a_read_only_token_is_one_warning_and_the_same_exit_status(runner, github, source, remedy):
    """GitHub refuses the comment and the status."""
    runner.pull_request(source=source)
    github.read_only = True
    green = runner.call(status="laws")
    break_the_law(runner)
    red = runner.run(status="laws")

    assert (green.status, red.status) == (0, 1)
    assert "failed" in red.summary
    assert red.commands("error")
    (warning,) = red.commands("warning")
    for words in ("403", "not accessible", "`pull-requests: write`", "`statuses: write`", remedy):
        assert words in warning


@pytest.mark.parametrize("reply", [Reply(502, b"<html>Bad Gateway"), None], ids=["502", "hang-up"])
def test_a_comment_whose_answer_was_lost_is_not_posted_twice(github, post, waits, reply):
    github.fail("POST", reply, after_acting=True)

    step = post()

    assert (step.status, step.commands(), len(github.comments), waits) == (0, [], 1, [1])


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (refusal(403, RATE_LIMITED, retry_after=7), 7),
        (refusal(403, RATE_LIMITED), 60),
        (refusal(403, "Spent", x_ratelimit_remaining=0, x_ratelimit_reset=1), 1),
        (refusal(503, "Unavailable"), 1),
    ],
)
def test_a_passing_refusal_is_waited_out(github, post, waits, reply, seconds):
    github.fail("POST", reply)

    assert post().commands() == []
    assert (waits, len(github.comments)) == ([seconds], 1)


@pytest.mark.parametrize(
    "reply",
    [
        refusal(403, RATE_LIMITED, retry_after=3600),
        refusal(429, RATE_LIMITED, retry_after=14),
        refusal(403, "Spent", x_ratelimit_remaining=0, x_ratelimit_reset=2**40),
        refusal(500, "Broken"),
    ],
)
def test_the_wait_for_a_lasting_refusal_is_bounded(github, post, waits, reply):
    """The API stays down."""
    github.fail("POST", reply, times=100)

    step = post(status="laws")

    (warning,) = step.commands("warning")
    assert step.status == 0
    assert "run the job again" in warning
    assert sum(waits) <= api.DEADLINE
    assert verbs(github).count("POST") <= 6


def test_a_persons_token_posts_no_second_comment_while_its_name_is_unknown(github, post, waits):
    github.login = "release-account"
    post()
    github.fail("GET", Reply(200, github.comments))
    github.fail("GET", refusal(503, "Unavailable"))

    post()

    assert (waits, len(github.comments)) == ([1], 1)


def test_a_list_that_never_ends_is_given_up(github, post):
    github.fail("GET", Reply(200, [], {"Link": '<more>; rel="next"'}), times=200)

    assert "over 100 pages" in post().commands("warning")[0]


def test_a_comment_deleted_meanwhile_is_posted_again(github, post):
    post()
    github.fail("GET", Reply(200, [github.comments.pop()]))
    github.fail("PATCH", refusal(404, "Not Found"))

    assert post().commands() == []
    assert verbs(github)[-3:] == ["PATCH", "POST", "GET"]


def test_a_comment_that_may_not_be_edited_is_not_doubled(github, post):
    post()
    github.read_only = True

    assert len(post().commands("warning")) == 1
    assert verbs(github)[-1] == "PATCH"


@pytest.mark.parametrize("body", [b"<html>Sign in", {"message": "Hello"}, [{"user": 1}]])
def test_an_answer_that_is_not_githubs_is_a_warning(github, post, body):
    github.fail("GET", Reply(200, body))

    step = post()

    assert (step.status, len(step.commands("warning")), github.comments) == (0, 1, [])


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({"INPUT_TOKEN": ""}, "`token` is empty"), ({"GITHUB_API_URL": ""}, "GITHUB_API_URL")],
)
def test_without_a_token_or_an_address_nothing_is_sent(runner, github, post, variables, cause):
    runner.variables.update(variables)

    assert cause in post().commands("warning")[0]
    assert not github.calls


def test_a_malformed_token_is_refused_without_being_shown(post):
    """An HTTP library's complaint would quote it."""
    step = post(token=f"{TOKEN} é")

    assert step.status == 2
    assert TOKEN not in str(step)


def test_a_refusal_that_quotes_the_token_or_a_command_is_defused(github, post):
    """The server's own words go into our warning."""
    github.fail("POST", refusal(422, f"Bad {TOKEN}\n::error::x"))

    step = post()

    assert TOKEN not in step.log
    assert step.commands() == step.commands("warning")


@pytest.mark.parametrize("status", [301, 302, 307])
def test_the_token_follows_no_redirect_to_another_host(github, elsewhere, post, status):
    """`elsewhere` hears nothing."""
    address = f"http://localhost:{elsewhere.server_port}{PREFIX}/repos/{REPO}/issues/7/comments"
    github.fail("GET", refusal(status, "Moved", location=address))

    step = post()

    assert (step.status, len(step.commands("warning"))) == (0, 1)


def test_the_token_follows_no_link_to_a_next_page(github, elsewhere, post):
    """Pages are asked for by number."""
    github.next_page_host = elsewhere.url
    for _ in range(101):
        github.add_comment("bob", "+1")

    post()

    assert [call.query.get("page") for call in github.calls] == ["1", "2", None, "1", "2"]


@pytest.mark.parametrize(
    ("path", "body", "reply"),
    [
        ("/statuses/abc", {"state": "green"}, {}),
        ("/statuses/abc", {"state": "success", "name": "laws"}, {}),
        ("/status/abc", {"state": "success"}, {}),
        ("/statuses/abc", {"state": "success"}, {"id": "one"}),
    ],
)
def test_the_server_holds_requests_and_replies_to_githubs_description(path, body, reply):
    outside_data("github")
    with pytest.raises(AssertionError, match="description"):
        conform(Call("POST", f"/repos/{REPO}{path}", {}, body, None), Reply(201, reply))


@pytest.mark.parametrize(("rival", "kept"), [(99, "run 100"), (101, "run 101")])
def test_two_runs_that_start_a_comment_at_once_leave_the_later_ones(github, post, rival, kept):
    """The other's comment arrives after this run has looked."""
    post()
    github.comments[0]["body"] = github.comments[0]["body"].replace("run 100", f"run {rival}")
    github.fail("GET", Reply(200, []))

    post()

    assert [kept in comment["body"] for comment in github.comments] == [True]


def test_an_older_green_leaves_the_status_of_a_later_red_that_could_not_comment(
    runner, github, post
):
    """The comment shows no sign of the later run."""
    post()
    runner.variables["GITHUB_RUN_ID"] = "101"
    break_the_law(runner)
    github.fail("PATCH", refusal(403, "No"))
    post(status="laws")
    runner.variables["GITHUB_RUN_ID"] = "100"
    write_reports(runner.workspace, "test_law_stock")

    post(status="laws")

    assert [status["state"] for status in github.statuses] == ["failure"]
