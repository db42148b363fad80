"""A full disk, a closed stream and the like are exit 2 with the cause, and never called a bug."""

import errno
import json
import os
import sys

import pytest

from tests.support.gate import case, junit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and /proc")


@pytest.fixture
def green(project):
    project.write("laws.yaml", "reports: {junit: [j.xml]}\nlaws: {LAW-a: {severity: S1}}")
    project.write("j.xml", junit(case("test_law_a")))
    return project


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evidence-ladder check >/dev/full", "Standard output cannot be written: No space"),
        ("evidence-ladder check --format json >&-", "Standard output cannot be written: it is"),
        ("evidence-ladder --help >/dev/full", "No space left"),
        ("evidence-ladder check --format json --output /dev/full", "Free some space"),
        ("ulimit -f 0; evidence-ladder check --output v.txt", "v.txt cannot be written"),
        ("evidence-ladder check --junit gone 2>/dev/full", ""),
        ("evidence-ladder check --junit gone >&- 2>&-", ""),
    ],
)
def test_a_result_that_cannot_be_written_is_exit_2(green, command, cause):
    """A pass that nobody could read is no pass."""
    ran = green.run("sh", "-c", command)
    assert (ran.status, cause in ran.err) == (2, True)
    assert not any(word in ran.err for word in ("Traceback", "bug", "Exception"))


def test_a_closed_error_stream_does_not_change_a_verdict(green):
    assert green.run("sh", "-c", "evidence-ladder check 2>&-").status == 0


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (MemoryError(), "more memory"),
        (ImportError("_yaml.so: failed to map segment from shared object"), "more memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "Free some space"),
        (OSError(errno.EMFILE, "Too many open files", "j.xml"), "ulimit -n"),
        (FileNotFoundError(errno.ENOENT, "No usable temporary directory found"), "TMPDIR"),
    ],
)
def test_what_the_machine_lacks_is_named(green, monkeypatch, error, words):
    def fail(_):
        raise error

    monkeypatch.setattr("evidence_ladder.gate.collect", fail)
    ran = green.cli("check")
    assert (ran.status, words in ran.err, "bug" in ran.err) == (2, True, False)


@pytest.mark.parametrize("exists", [True, False])
def test_output_goes_through_a_link_and_leaves_it(green, exists):
    if exists:
        green.write("kept/v.json", "old").chmod(0o600)
    os.symlink("kept/v.json", green.root / "link")
    green.cli("check", "--format", "json", "--output", "link")
    assert (green.root / "link").is_symlink()
    assert json.loads(green.read("kept/v.json"))["verdict"] == "pass"
    assert not exists or (green.root / "kept/v.json").stat().st_mode & 0o777 == 0o600


def test_output_to_a_stream_adds_to_what_it_holds(green):
    os.symlink("/dev/stdout", green.root / "link")
    green.run("sh", "-c", "{ echo before; evidence-ladder check --output link; } >log")
    assert green.read("log").startswith("before\nPASS")


def test_output_to_a_stream_that_is_full_names_it(green):
    with open("/dev/full", "w") as full:
        ran = green.cli("check", "--output", f"/dev/fd/{full.fileno()}")
    assert (ran.status, "No space left" in ran.err) == (2, True)
