import os
import pty
import subprocess

import pytest

from evidence_ladder.render.terminal import Terminal, inert
from tests.support.gate import case, junit
from tests.support.tools import tool

HOSTILE = "a|b <img> @team ::error::x\n::stop-commands::y ##[error]z \u202e"


def write(project, *cases, laws="LAW-stock: {severity: S1}"):
    project.write("laws.yaml", f"reports: {{junit: [j.xml]}}\nlaws: {{{laws}}}")
    project.write("j.xml", junit(*cases))


def in_a_terminal(project, **env):
    ours, theirs = pty.openpty()
    command = [tool("evidence-ladder"), "check"]
    subprocess.run(
        command, cwd=project.root, stdout=theirs, env={**os.environ, "TERM": "xterm", **env}
    )
    try:
        return os.read(ours, 1 << 16).decode()
    finally:
        os.close(ours), os.close(theirs)


def test_it_reads_as_verdict_reason_next_action_and_ladder(project):
    write(project, case("test_other"))
    out = project.cli("check").out
    parts = [
        "FAIL: 1 gap in 1 law",
        "has no unit test (L1)",
        "Next: Add `test_law_stock",
        "✗ missing",
    ]
    places = [out.index(part) for part in parts]
    assert (places[0], places) == (0, sorted(places))


def test_colour_is_only_for_a_terminal_and_never_under_no_color(project):
    write(project, case("test_other"))
    assert "\x1b[" in in_a_terminal(project)
    assert "FAIL" in (plain := in_a_terminal(project, NO_COLOR="1"))
    assert "\x1b" not in plain + project.run("evidence-ladder", "check").out


def test_a_hostile_name_is_no_command_to_a_runner_or_a_terminal(project):
    """In the text report."""
    write(project, case(HOSTILE, body="<failure>::error::x\n::error::y</failure>"))
    out = project.cli("check").out
    assert "@team" in out
    assert not [line for line in out.splitlines() if line.strip().startswith("::")]
    assert ("##[" in out, "\u202e" in out, inert("\x1b[2J")) == (False, False, "\\x1b[2J")


@pytest.mark.parametrize("locale", ["C", "ja_JP.eucJP"])
def test_the_output_is_the_same_in_any_locale(project, locale):
    """A process in another locale."""
    write(project, case("LAW-在庫", "failed"), laws="LAW-在庫: {severity: S1}")
    env = {"LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert project.run("evidence-ladder", "check", env=env).out == project.cli("check").out


def test_a_long_report_is_cut_and_says_by_how_much(project):
    laws = ", ".join(f"LAW-{n}: {{severity: S3}}" for n in range(60))
    write(project, *(case(f"test_{n}", "failed") for n in range(103)), laws=laws)
    out = project.cli("check").out
    assert ("3 more errors" in out, "10 more laws with no gap" in out) == (True, True)


def test_columns_line_up_with_wide_characters_and_text_wraps_to_the_width():
    terminal = Terminal(width=34)
    assert terminal.table([[("在庫", None), ("a", None)], [("x", None), ("b", None)]]) == [
        "在庫  a",
        "x     b",
    ]
    assert terminal.paragraph("word " * 8, "> ") == ["> " + "word " * 5 + "word", "  word word"]


@pytest.mark.parametrize(("no_color", "colour"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_is_refused(monkeypatch, no_color, colour):
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    with open(ours, "rb"), open(theirs, "w") as stream:
        assert Terminal.of(stream).colour is colour
