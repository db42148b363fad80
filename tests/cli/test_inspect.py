import json

from tests.reports.samples import COVERAGE, JUNIT, lcov, suite
from tests.support.docs import blocks
from tests.support.tools import outside_data


def test_junit_is_counted_as_written(project):
    project.write("junit.xml", JUNIT)
    assert project.cli("inspect", "junit.xml", "--format", "json").json == {
        "format": "junit",
        "cases": 4,
        "passed": 2,
        "failed": 1,
        "errored": 0,
        "skipped": 1,
        "flaky": 1,
        "faults": [],
        "interrupted": False,
    }


def test_go_has_statements_in_place_of_lines(project):
    project.write("api/cover.out", COVERAGE["go"])
    assert project.cli("inspect", "cover.out", "--root", "api", "--format", "json").json == {
        "format": "go",
        "files": 1,
        "statements": 3,
        "statements_covered": 2,
        "branches": 0,
        "branches_covered": 0,
    }


def test_the_text_tells_of_faults_and_interruption_without_failing(project):
    project.write("junit.xml", suite("<testcase/>", 'errors="2"'))
    ran = project.cli("inspect", "junit.xml")
    assert ran.status == 0
    assert "counts 2 errors" in ran.out
    assert "interrupted" in ran.out


def test_the_text_shows_where_paths_start(project):
    project.write("coverage.xml", COVERAGE["cobertura"])
    assert "  sources    src\n  paths      在庫.py\n" in project.cli("inspect", "coverage.xml").out


def test_a_path_cannot_command_the_terminal_or_the_runner(project):
    """A report's paths are shown, not obeyed."""
    project.write("lcov.info", lcov("\x1b[2J##[error]a.c", "DA:1,1"))
    assert "\\x1b[2J## [error]a.c" in project.cli("inspect", "lcov.info").out


def test_what_is_no_report_is_exit_2(project):
    """The message lists what can be read."""
    project.write("notes.txt", "hello")
    ran = project.cli("inspect", "notes.txt")
    assert ran.status == 2
    assert "`notes.txt` is not a report" in ran.err
    assert "LCOV" in ran.err


def test_the_example_in_the_docs_is_what_is_printed(project):
    [report], [session] = blocks("docs/reports.md", "lcov"), blocks("docs/reports.md", "console")
    command, _, output = session.partition("\n")
    project.write("coverage/lcov.info", report)
    assert project.cli(*command.split()[2:]).out == output


def test_other_projects_reports_give_their_recounted_answers(project):
    corpus = outside_data("corpus")
    for name, answer in json.loads((corpus / "expected.json").read_text()).items():
        ran = project.cli("inspect", corpus / name, "--format", "json")
        if answer.get("refuse"):
            assert (ran.status, name in ran.err) == (2, True), name
        else:
            expected = {key: value for key, value in answer.items() if value is not None}
            assert {key: ran.json.get(key) for key in expected} == expected, name


def test_real_reports_of_dotnet_and_ruby_give_their_recounted_figures(project):
    folder = outside_data("formats")
    for name, answer in json.loads((folder / "expected.json").read_text()).items():
        summary = project.cli("inspect", folder / name, "--format", "json").json
        assert {key: summary[key] for key in answer} == answer, name
