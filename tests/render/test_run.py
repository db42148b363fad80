import contextlib
import os
import re
import subprocess

import pytest

from tests.support.suites import command, junit, manifest
from tests.support.tools import tool


def test_the_result_is_a_table_then_the_failures_then_one_line(project):
    failing = command(report=junit(a="pass", b="assert 5 == 3\nmore", c="skip"))
    manifest(project, {"unit": failing, "web": command()})
    lines = re.sub(r"\d+\.\d s", "0.0 s", project.cli("run").out).strip().splitlines()
    assert lines[:3] == [
        "Suite  Status  Time   Checks",
        "unit   fail    0.0 s  3       1 failed, 1 skipped",
        "web    pass    0.0 s  1",
    ]
    assert "    | shop::b: assert 5 == 3" in lines
    assert lines[-1] == "FAIL  2 suites, 4 checks in 0.0 s"


def test_output_of_suites_is_never_interleaved_and_stays_text(project):
    talk = "echo {0}1; touch {0}; until [ -e a -a -e b ]; do sleep 0.01; done; echo {0}2"
    ending = "echo '::error::x ##[group]'; exit 1"
    manifest(project, {name: command(talk.format(name), ending, timeout=60) for name in "ab"})
    ran = project.cli("run", "--jobs", 2)
    assert re.findall(r"\| ([ab]\d)", ran.out + ran.err) == ["a1", "a2", "b1", "b2"]
    assert "##[" not in ran.out
    assert project.read(".evidence-ladder/runs/suite-a/output.log").startswith("a1\na2\n")


@pytest.mark.parametrize("words", [["run"], ["tdd", "green"]], ids=" ".join)
def test_a_log_says_now_and_then_what_is_still_running(project, monkeypatch, words):
    def show(text):
        shown.append(text)
        if text.startswith("Still running"):
            project.write("seen")

    shown = []
    monkeypatch.setattr("evidence_ladder.render.run._QUIET_SECONDS", 0.01)
    monkeypatch.setattr("evidence_ladder.cli.run.show_progress", show)
    monkeypatch.setattr("evidence_ladder.cli.tdd_cycle.show_progress", show)
    manifest(project, {"unit": command("until [ -e seen ]; do sleep 0.01; done", timeout=60)})
    ran = project.cli(*words, "--format", "json")
    assert shown[0] == "unit: started\n"
    assert re.fullmatch(r"Still running: unit \d+ s\n", shown[1])
    assert (ran.status, ran.json["version"]) == (0, 1)


def test_a_terminal_shows_what_is_running_and_then_erases_it(project):
    manifest(project, {"unit": command("until [ -e seen ]; do sleep 0.01; done", timeout=60)})
    ours, theirs = os.openpty()
    argv, env = [tool("evidence-ladder"), "run"], {**os.environ, "TERM": "xterm"}
    screen = b""
    with subprocess.Popen(argv, cwd=project.root, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while data := os.read(ours, 4096):
                screen += data
                if re.search(rb"unit \d+ s", screen):
                    project.write("seen")
    os.close(ours)
    assert b"\r\x1b[Kunit: \x1b[32mpass\x1b[0m in " in screen
