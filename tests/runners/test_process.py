import os
import signal
import subprocess
import sys

import pytest

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.runners.process import Command, supervised
from tests.support.suites import command, is_running, manifest, wait_until
from tests.support.tools import tool

SLEEPER = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"


def shell(tmp_path, script, timeout=None):
    with supervised() as processes:
        return processes.run(Command(("/bin/sh", "-c", script), str(tmp_path)), timeout)


def test_both_streams_and_the_status_come_back(tmp_path):
    finished = shell(tmp_path, "echo one; echo two >&2; exit 3")
    assert (finished.status, finished.output, finished.timed_out) == (3, "one\ntwo\n", False)


def test_a_command_that_reads_its_input_does_not_wait(tmp_path):
    assert shell(tmp_path, "cat").status == 0


def test_a_very_long_output_keeps_its_start_and_its_end(tmp_path):
    output = shell(tmp_path, "echo start; yes | head -c 3000000; echo end").output
    assert output.startswith("start")
    assert output.endswith("end\n")
    assert len(output) < 1_100_000


def test_a_program_that_does_not_exist_is_refused(tmp_path):
    with supervised() as processes, pytest.raises(UnusableInput, match="could not be started"):
        processes.run(Command((str(tmp_path / "absent"),), str(tmp_path)))


def test_a_child_left_behind_is_ended(tmp_path):
    assert not is_running(int(shell(tmp_path, "sleep 600 & echo $!").output))


def test_a_timeout_ends_children_that_ignore_it_or_left_the_group(tmp_path):
    script = f'{sys.executable} -Sc "{SLEEPER}" & trap "" TERM; sleep 600 & echo $!; wait'
    finished = shell(tmp_path, script, timeout=1)
    assert finished.timed_out
    pids = [int(pid) for pid in finished.output.split()]
    assert pids
    wait_until(lambda: not any(map(is_running, pids)))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_ends_its_suites_and_leaves_no_earlier_report(project, number):
    """The pass before it does not stand in for it."""
    hang = "if [ -e hang ]; then sleep 600 & echo $! > new; mv new pid; wait; fi"
    manifest(project, {"unit": command(hang), "db": command(safe=False)})
    assert project.cli("run").status == 0
    project.write("hang")
    argv = [tool("evidence-ladder"), "run"]
    with subprocess.Popen(argv, cwd=project.root, stderr=subprocess.PIPE, text=True) as process:
        wait_until((project.root / "pid").exists)
        os.kill(process.pid, number)
        errors = process.communicate()[1]
    assert process.returncode == 2
    assert "Interrupted" in errors
    assert "db: started" not in errors
    assert not is_running(int(project.read("pid")))
    assert not list(project.root.glob(".evidence-ladder/**/junit.xml"))
    assert project.cli("check").status == 2
