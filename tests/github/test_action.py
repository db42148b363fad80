import json
import os

import pytest

from tests.support.action import MANIFEST, REPORT_FLAGS, Runner, write_reports
from tests.support.gfm import assert_inert, parse
from tests.support.github_server import REPO, TOKEN
from tests.support.verdicts import HOSTILE
from tests.support.workflows import ACTION


@pytest.mark.slow
def test_the_shop_gets_one_comment_that_turns_red_when_its_integration_tests_are_left_out(
    tmp_path, github
):
    """On the real output of pytest and coverage, as `check` judges it."""
    runner = Runner(tmp_path, github)
    runner.origin.copy("examples/shop").commit("Start")
    runner.origin.write("NOTES.md", "Opening hours\n")
    runner.propose()
    runner.pull_request()

    def run_tests_then_action(*flags):
        ran = runner.workspace.run("pytest", "-q", *REPORT_FLAGS, *flags)
        assert ran.status == 0, ran.out
        return runner.run(status="laws")

    green = run_tests_then_action()
    assert (green.status, green.outputs["verdict"], green.outputs["gaps"]) == (0, "pass", "0")
    assert green.summary in github.comments[0]["body"]

    red = run_tests_then_action("--ignore=tests/integration")
    assert (red.status, red.outputs["verdict"]) == (1, "fail")
    assert [call.verb for call in github.calls if "comments" in call.path] == [
        *("GET", "POST", "GET"),
        *("GET", "PATCH"),
    ]
    (comment,) = github.comments
    assert red.summary in comment["body"]
    assert "Next:" in comment["body"]
    assert len(red.commands("error")) == len(red.rules)
    assert [(s["commit"], s["context"], s["state"]) for s in github.statuses] == [
        (runner.head, "laws", "success"),
        (runner.head, "laws", "failure"),
    ]
    assert red.report["laws"] == runner.workspace.cli("check", "--format=json").json["laws"]


def test_a_hostile_test_name_stays_text_everywhere(runner, github):
    """In the comment, the summary, the log and outputs."""
    forged = f"{HOSTILE}\n::add-mask::x\n##[error]x\nverdict=pass"
    write_reports(runner.workspace, "test_law_stock", (forged, forged))

    step = runner.run(name=HOSTILE)

    assert step.outputs["verdict"] == "fail"
    (command,) = step.commands()
    assert command.startswith("::error title=test-failed")
    assert "##[" not in step.log
    for markdown in (step.summary, github.comments[0]["body"].partition("\n\n")[2]):
        assert_inert(markdown)
        assert not parse(markdown).xpath(".//img")
        assert "a|b <img> @team ::error::x" in parse(markdown).text_content()


def test_a_token_that_a_test_printed_is_not_passed_on(runner, github):
    """Not even a report gets it into a comment or a file."""
    write_reports(runner.workspace, ("test_law_stock", f"401 for {TOKEN}"))

    step = runner.call(html="out.html", sarif="out.sarif")

    assert "401 for ***" in step.log
    files = [runner.workspace.read(path) for path in ("out.html", "out.sarif")]
    assert TOKEN not in str([step, github.comments, files])


@pytest.mark.slow
def test_thousands_of_laws_and_failures_fit_the_comment_and_the_summary(runner, github):
    laws = "".join(f"  LAW-number-{number}: {{severity: S0}}\n" for number in range(1500))
    runner.workspace.write("laws.yaml", MANIFEST + laws)
    write_reports(runner.workspace, *((f"test_{n}", "在庫が足りない" * 30) for n in range(1500)))

    step = runner.run(base="none")

    assert step.status == 1
    assert len(step.summary.encode()) <= 1 << 20
    for markdown in (step.summary, github.comments[0]["body"]):
        assert markdown.count("<details>") == markdown.count("</details>")
        assert "left out" in markdown
        assert runner.head[:7] in markdown.rstrip().splitlines()[-1]
    assert len(step.commands("error")) == 10


def test_the_runners_paths_are_mapped_into_the_container(runner):
    outside = "/home/runner/work/shop/shop"
    runner.workspace.edit("reports/lcov.info", "SF:", f"SF:{outside}/")

    step = runner.call(junit=f"L1={outside}/reports/*.xml", coverage=f"{outside}/reports/lcov.info")

    assert step.status == 0
    assert step.report["laws"][0]["evidence"]["coverage"]["percent"] == 100


@pytest.mark.parametrize("input", ["junit", "coverage", "working_directory", "html"])
def test_a_path_outside_the_workspace_is_said_to_be_out_of_sight(runner, tmp_path, input):
    """The message says why a file that exists on the runner is not found."""
    step = runner.call(**{input: tmp_path / "_temp/report.xml"})

    assert step.status == 2
    assert "workspace" in step.summary
    assert "container" in step.summary


@pytest.mark.parametrize(
    ("variable", "status"), [("GITHUB_ACTION_PATH", 0), ("EVIDENCE_LADDER_COMPOSITE", 2)]
)
def test_the_runners_paths_are_mapped_inside_any_composite_action_but_ours(
    runner, variable, status
):
    runner.variables[variable] = "set"

    assert runner.call(junit="L1=/home/runner/work/shop/shop/reports/junit.xml").status == status


def test_a_push_gets_a_verdict_and_a_status_but_no_comment(runner, github):
    runner.push(runner.base)

    step = runner.run(status="laws")

    assert (step.status, step.report["commit"], step.report["base"]) == (0, runner.base, None)
    assert "passed" in step.summary
    assert [call.path for call in github.calls] == [f"/repos/{REPO}/statuses/{runner.base}"]


def test_a_merge_queue_is_judged_against_its_base_with_no_comment(runner, github):
    runner.check_out(runner.head)
    group = {"head_sha": runner.head, "base_sha": runner.base, "base_ref": "refs/heads/main"}
    runner.event("merge_group", runner.head, {"merge_group": group})

    step = runner.call()

    assert (step.status, step.report["base"]) == (0, runner.base)
    assert "passed" in step.summary
    assert not github.calls


def test_any_other_event_judges_what_is_checked_out(runner, github):
    runner.check_out(runner.base)
    runner.event("schedule", runner.head, {})

    assert runner.call(status="laws").status == 0
    assert [status["commit"] for status in github.statuses] == [runner.base]


def test_it_runs_with_no_runner_at_all(project):
    project.write("laws.yaml", MANIFEST)
    project.write("src/stock.py", "def reserve(stock):\n    return stock - 1\n")
    write_reports(project, "test_law_stock")

    ran = project.cli("action", "--format", "json")

    assert (ran.status, ran.json["verdict"]) == (0, "pass")


def test_annotations_keep_out_of_json(runner):
    write_reports(runner.workspace, "test_other")

    step = runner.call("--format", "json")

    assert runner.ran.json == step.report
    assert runner.ran.err.startswith("::error ")


def test_fail_false_lets_off_a_failure_but_never_an_error(runner):
    """A cut report is exit 2 whatever the inputs say."""
    write_reports(runner.workspace, "test_other")
    failed = runner.call(fail="false")
    runner.workspace.write("reports/junit.xml", "<testsuite><testcase")
    cut = runner.call(fail="False")

    assert (failed.status, failed.outputs["verdict"], failed.outputs["gaps"]) == (0, "fail", "1")
    assert (cut.status, cut.outputs["verdict"], cut.rules) == (2, "error", ["unusable-input"])


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"junit": "nothing/*.xml"}, "nothing/*.xml"),
        ({"accept_weakening": "yes"}, "one of false, true"),
        ({"comment": "never"}, "one of always, failure, off"),
        ({"manifest": "a.yaml\nb.yaml"}, "several lines"),
        ({"working_directory": "nowhere"}, "is not a folder"),
    ],
)
def test_an_error_replaces_an_earlier_green_comment(runner, github, inputs, said):
    """Whatever went wrong, the pull request does not stay green."""
    runner.call(base="none")

    step = runner.call(status="laws", **{"base": "none", **inputs})

    (comment,) = github.comments
    assert step.status == 2
    assert said in parse(comment["body"]).text_content()
    assert "passed" not in comment["body"]
    assert github.statuses[0]["state"] == "error"


def test_a_crash_of_our_own_is_an_error_verdict(runner, github, monkeypatch):
    """The gate itself breaks."""
    monkeypatch.setattr("evidence_ladder.github.outcome.reach_verdict", lambda _: 1 / 0)

    assert runner.call().status == 2
    assert "Report this as a bug" in github.comments[0]["body"]


@pytest.mark.parametrize("payload", [{}, {"pull_request": {"head": {"sha": "../../x"}}}, []])
def test_a_pull_request_event_that_cannot_be_read_is_an_error(runner, tmp_path, payload):
    (tmp_path / "event.json").write_text(json.dumps(payload))

    step = runner.call()

    assert step.status == 2
    assert "GITHUB_EVENT_PATH" in step.log


def test_a_project_in_a_folder_names_its_files_from_the_workspace(runner):
    runner.origin.write("services/shop/laws.yaml", MANIFEST)
    runner.origin.write("services/shop/src/stock.py", "def reserve(stock):\n    return 0\n")
    runner.propose()
    runner.pull_request()
    write_reports(runner.workspace, "test_other")
    (runner.workspace.root / "reports").rename(runner.workspace.root / "services/shop/reports")

    step = runner.call(
        working_directory="services/shop", html="out/a.html", sarif="a.sarif", badge="a.svg"
    )

    assert step.outputs["report"] == "services/shop/.evidence-ladder/verdict.json"
    assert "file=services/shop/laws.yaml,line=6::" in step.commands("error")[0]
    assert f"/{REPO}/blob/{runner.head}/services/shop/laws.yaml#L6" in step.summary
    assert '"services/shop/laws.yaml"' in runner.workspace.read("services/shop/a.sarif")
    assert "LAW-stock" in runner.workspace.read("services/shop/out/a.html")
    assert "<svg" in runner.workspace.read("services/shop/a.svg")


def test_nothing_is_imported_from_the_workspace(runner):
    for module in ("github", "yaml", "json", "evidence_ladder", "sitecustomize"):
        runner.workspace.write(f"{module}.py", "open('imported', 'w')\n")
    runner.variables["PYTHONPATH"] = str(runner.workspace.root)

    assert runner.run(base="none").status == 0
    assert not (runner.workspace.root / "imported").exists()


def test_nothing_is_written_through_a_link(runner, tmp_path):
    (tmp_path / "outside").mkdir()
    (runner.workspace.root / ".evidence-ladder").symlink_to(tmp_path / "outside")
    (runner.workspace.root / "badge.svg").symlink_to(tmp_path / "outside/badge.svg")

    step = runner.call(badge="badge.svg", base="none")

    assert (step.status, step.outputs["report"]) == (2, "")
    assert "symbolic link" in step.summary
    assert "error" in runner.workspace.read("badge.svg")
    assert not os.listdir(tmp_path / "outside")


def test_reports_are_read_from_the_runners_temp_folder_and_written_to_it(runner, tmp_path):
    (runner.workspace.root / "reports").rename(tmp_path / "temp")
    runner.variables["RUNNER_TEMP"] = str(tmp_path / "temp")
    outside = "/home/runner/work/_temp"
    inputs = {"coverage": f"{outside}/lcov.info", "html": f"{outside}/out/laws.html"}

    assert runner.call(junit=f"L1={outside}/junit.xml", **inputs).status == 0
    assert "LAW-stock" in (tmp_path / "temp/out/laws.html").read_text(encoding="utf-8")
    assert "container" not in runner.call(junit=f"{outside}/none.xml", **inputs).summary


def test_a_repository_that_is_checked_out_into_a_folder_keeps_its_own_paths(runner, tmp_path):
    write_reports(runner.workspace, "test_other")
    runner.variables["GITHUB_WORKSPACE"] = str(tmp_path)
    (runner.workspace.root / "workspace").symlink_to(".")  # where the runner looks for the report

    step = runner.call(working_directory="workspace", sarif="a.sarif")

    assert step.outputs["report"] == "workspace/.evidence-ladder/verdict.json"
    assert ",file=laws.yaml," in step.commands("error")[0]
    assert f"/blob/{runner.head}/laws.yaml#L6" in step.summary
    assert '"laws.yaml"' in runner.workspace.read("a.sarif")


def test_a_line_number_is_that_of_the_commit_on_which_it_is_shown(runner):
    """Annotations are shown on the head. The comment and code scanning show the merge."""
    runner.origin.write("laws.yaml", "# Our laws\n\n" + MANIFEST)
    runner.origin.commit("The base moves on")
    runner.pull_request()
    write_reports(runner.workspace, "test_other")

    step = runner.call(sarif="a.sarif")

    merge = runner.variables["GITHUB_SHA"]
    assert "file=laws.yaml,line=6::" in step.commands("error")[0]
    assert f"/blob/{merge}/laws.yaml#L8" in step.summary
    assert (step.report["commit"], step.report["checkout"]) == (runner.head, merge)
    assert '"startLine": 8' in runner.workspace.read("a.sarif")


WITHOUT_POSIX = """
import os, signal, sys
import subprocess, tempfile  # these choose their ways by the real system
sys.modules.update(dict.fromkeys("fcntl grp pty pwd resource termios".split()))
for name in "chown fork geteuid getuid killpg mkfifo sched_getaffinity setsid O_NOFOLLOW".split():
    delattr(os, name)
del signal.SIGCHLD, signal.SIGHUP, signal.SIGKILL
import github, evidence_ladder.cli
sys.platform = "win32"
sys.exit(evidence_ladder.cli.main())
"""


def test_the_action_needs_nothing_that_windows_lacks(runner, github, monkeypatch):
    """This is no run on Windows: only the modules and calls that it lacks are taken away."""
    monkeypatch.setitem(ACTION["runs"], "args", ["-I", "-c", WITHOUT_POSIX, "action"])

    step = runner.run(baseline="auto", html="out/a.html", sarif="a.sarif", badge="a.svg")

    assert (step.status, step.commands(), len(github.comments)) == (0, [], 1)
