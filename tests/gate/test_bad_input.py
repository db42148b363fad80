import os

import pytest

from tests.support.gate import case, check, judge, junit, lcov

LAWS = "laws: {LAW-stock: {severity: S1}}"
GOOD = junit(case("test_law_stock"))


@pytest.fixture(autouse=True)
def _a_passing_project(project):
    project.write("laws.yaml", LAWS)
    project.write("good.xml", GOOD)


def refusal(verdict):
    assert (verdict.status, verdict.json["laws"], verdict.json["tests"]) == (2, [], None)
    return verdict.finding("unusable-input", "error")["message"]


@pytest.mark.parametrize("flag", ["--junit", "--coverage"])
@pytest.mark.parametrize(
    "content",
    ["", " \n", GOOD[:-9], "<html/>", "not a report", b"\0\1\2", lcov("a.py", [1])[:-14]],
)
def test_a_bad_report_is_exit_2_even_beside_a_good_one(project, flag, content):
    """A report that was cut off, or is none."""
    project.write("bad.report", content)
    assert "bad.report" in refusal(check(project, "--junit", "good.xml", flag, "bad.report"))


@pytest.mark.parametrize("flag", ["--junit", "--coverage"])
@pytest.mark.parametrize("pattern", ["gone.xml", "out/**/*.xml", "empty"])
def test_a_pattern_that_matches_nothing_is_exit_2(project, flag, pattern):
    (project.root / "empty").mkdir()
    assert pattern in refusal(check(project, "--junit", "good.xml", flag, pattern))


def test_a_pipe_is_not_waited_on(project):
    os.mkfifo(project.root / "pipe.xml")
    assert "pipe.xml" in refusal(check(project, "--junit", "pipe.xml"))


def test_no_report_is_exit_2(project):
    assert "No JUnit report" in refusal(check(project))


def test_a_report_with_no_test_is_exit_2_alone_and_a_warning_among_others(project):
    project.write("none.xml", junit())
    assert "no test at all in `none.xml`" in refusal(check(project, "--junit", "none.xml"))
    verdict = check(project, "--junit", "*.xml")
    assert (verdict.status, verdict.finding("empty-report", "warning")["file"]) == (0, "none.xml")


def test_an_interrupted_run_is_exit_2(project):
    verdict = judge(project, LAWS, case("test_law_stock"), '<testcase time="0"/>')
    assert "interrupted" in refusal(verdict)


def test_a_bad_manifest_is_exit_2_with_its_line(project):
    verdict = judge(project, "laws:\n  LAW-stock:\n    severity: S4")
    assert "S4" in refusal(verdict)
    assert verdict.finding("unusable-input")["line"] == 3


def test_in_text_an_error_goes_to_standard_error_alone(project):
    ran = project.cli("check", "--junit", "gone.xml")
    assert (ran.status, ran.out, "Next:" in ran.err) == (2, "", True)


def test_an_error_replaces_an_earlier_green_output_file(project):
    for report, word in (("good.xml", "PASS"), ("gone.xml", "ERROR")):
        project.cli("check", "--junit", report, "--output", "verdict.txt")
        assert project.read("verdict.txt").startswith(word)


def test_wrong_usage_still_gives_a_verdict_document(project):
    assert "--nonsense" in refusal(check(project, "--nonsense"))


def test_a_fault_of_ours_is_exit_2_and_no_traceback(project, monkeypatch):
    """The judge itself breaks."""
    monkeypatch.delenv("EVIDENCE_LADDER_TRACEBACK", raising=False)
    monkeypatch.setattr("evidence_ladder.gate.judge", lambda facts: 1 / 0)
    ran = project.cli("check", "--junit", "good.xml", "--format", "json")
    assert (ran.status, ran.json["verdict"], "Traceback" in ran.err) == (2, "error", False)


def test_colour_codes_in_a_failure_are_no_reason_to_drop_a_report(project):
    body = "<failure>\x1b[31mboom&#27;[0m\n" + "line\n" * 30 + "the cause</failure>"
    finding = judge(project, LAWS, case("test_law_stock", body=body)).finding("test-failed")
    lines = finding["detail"].split("\n")
    assert (lines[0], lines[-1], len(lines)) == ("boom", "the cause", 12)


def test_check_never_runs_the_projects_code(project):
    trap = "open('ran', 'w')"
    for path in ("conftest.py", "tests/test_stock.py", "stock.py", "plugin.py"):
        project.write(path, trap)
    project.write(".coveragerc", "[run]\nplugins = plugin")
    laws = "laws: {LAW-stock: {severity: S1, files: [stock.py], telemetry: ran}}"
    assert judge(project, laws, case("test_law_stock"), coverage=lcov("stock.py", [1])).status == 0
    assert not (project.root / "ran").exists()
