import os
import subprocess
import sys

import pytest

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.text import decode
from evidence_ladder.repo.files import read_bytes, write_atomically, write_together


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_text_is_the_same_however_it_was_saved(encoding):
    assert decode("a: 在庫\r\nb\r\n".encode(encoding), "f") == "a: 在庫\nb\n"


def test_undecodable_text_is_refused_with_its_line():
    with pytest.raises(UnusableInput, match=r"f is not UTF-8 text: see line 2"):
        decode(b"a\n\xff\xfa", "f")


def test_a_pipe_is_refused_and_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UnusableInput, match="not a regular file"):
        read_bytes(str(tmp_path / "pipe"), "pipe")


def test_a_write_replaces_the_file_whole(tmp_path):
    """A reader that has the old file open still sees all of it."""
    file = tmp_path / "new/verdict.json"
    write_atomically(str(file), "old")
    with file.open() as reader:
        write_atomically(str(file), "new")
        assert (reader.read(), file.read_text()) == ("old", "new")


def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    """The disk fills at the last step."""
    file = tmp_path / "verdict.json"
    file.write_text("old")

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(UnusableInput, match="No space left"):
        write_atomically(str(file), "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(file.name, "old")]


def test_a_device_is_written_to_and_never_replaced():
    """`--output /dev/null` must leave the device as it is."""
    write_atomically(os.devnull, "text")
    assert not os.path.isfile(os.devnull)


@pytest.mark.parametrize("fails_at", ["draft", "replacement"])
def test_files_that_belong_together_are_all_written_or_none(tmp_path, monkeypatch, fails_at):
    """The last of three files cannot be written."""
    first, new, last = (tmp_path / name for name in ("first.yaml", "new.yaml", "last/laws.yaml"))
    first.write_text("old")
    if fails_at == "draft":
        last.parent.write_text("a file, where a folder is needed")
    replace = os.replace

    def refuse_the_last(source, target):
        if target == str(last):
            raise PermissionError(13, "Permission denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse_the_last)
    with pytest.raises(UnusableInput, match=r"laws\.yaml cannot be written"):
        write_together({str(path): "new" for path in (first, new, last)})
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["first.yaml", "last"]
    assert first.read_text() == "old"


def test_the_next_write_removes_what_a_killed_one_left(tmp_path):
    """The process is killed before it moves its draft."""
    script = """
import os, sys
from evidence_ladder.repo.files import write_atomically
os.replace = lambda *_: os.kill(os.getpid(), 9)
write_atomically(sys.argv[1], "half")
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "verdict.json"], check=False)
    assert len(list(tmp_path.glob(".*.tmp"))) == 1
    others = {".notes.tmp", f".laws.yaml.{os.getppid()}-0123456789ab.tmp"}  # the last is in use
    for name in others:
        (tmp_path / name).touch()

    write_atomically(str(tmp_path / "verdict.json"), "whole")

    assert {path.name for path in tmp_path.iterdir()} == {"verdict.json", *others}
