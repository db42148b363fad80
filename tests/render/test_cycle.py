import pytest

from tests.support.gfm import assert_inert, parse
from tests.support.suites import junit

MARKUP = "@octocat #1 <img src=x> `` ``` [a](b) <!-- x\n::error::x\n##[group]\n# Judgment"


def shown(project, form, step="green", **tests):
    report = project.write("j.xml", junit(**tests).encode())
    return project.cli("tdd", step, "--junit", report, "--format", form).out


@pytest.mark.parametrize("ending", ["pass", "fail"])
def test_markdown_has_every_section_and_a_closing_line(project, ending):
    markdown = shown(project, "markdown", a=ending)
    sections = parse(markdown).xpath("h3/text()")
    assert sections == ["Summary", "Failures", "Judgment", "Diagnosis", "Next step"]
    assert markdown.endswith("\n*End of the TDD report.*\n")


def test_markdown_keeps_a_long_message_whole(project):
    message = "\n".join(f"line {number} ``` " + "x" * 5 * number + "." for number in range(50))
    assert parse(shown(project, "markdown", a=message)).xpath("string(pre)") == message + "\n"


def test_names_and_messages_stay_text(project):
    tests = {MARKUP: f"AssertionError: assert {MARKUP} == {'`' * 300}"}
    markdown = shown(project, "markdown", **tests)
    assert_inert(markdown)
    assert not parse(markdown).xpath("//img | //a | //h1")
    text = shown(project, "text", **tests)
    assert "##[" not in text
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())


def test_text_ends_with_the_judgment_and_the_next_step(project):
    assert shown(project, "text", a="assert 5 == 3", b="pass").splitlines() == [
        "failed shop::a",
        "    | assert 5 == 3",
        "  An assertion failed: expected `3`, got `5`.",
        "",
        "State  PARTIAL (GREEN_EXPECTED)",
        "Tests  2 tests: 1 passed, 1 failed, in 0.0s",
        "",
        "FAILURE: Every test should pass, but there is 1 failure.",
        "Next (fix): Fix the code, not the tests, then run `evidence-ladder tdd green` again.",
    ]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_stop_takes_the_place_of_the_next_step_in_the_report_and_the_status(project, form):
    assert "No cycle" in project.cli("tdd", "status", "--format", form).out
    *_, report = (shown(project, form, "red", a="pass") for _ in range(3))
    status = project.cli("tdd", "status", "--format", form).out
    assert "split the task" in report
    assert "split the task" in status
    assert "red, GREEN, FAILURE" in status
