import os

import pytest

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.text import decode
from evidence_ladder.repo.files import read_bytes, write_atomically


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
    """LAW-nothing-lost: a reader that has the old file open still sees all of it."""
    file = tmp_path / "new/verdict.json"
    write_atomically(str(file), "old")
    with file.open() as reader:
        write_atomically(str(file), "new")
        assert (reader.read(), file.read_text()) == ("old", "new")


def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    """LAW-nothing-lost: [L3] the disk fills at the last step."""
    file = tmp_path / "verdict.json"
    file.write_text("old")

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(UnusableInput, match="No space left"):
        write_atomically(str(file), "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(file.name, "old")]


def test_a_device_is_written_to_and_never_replaced():
    """LAW-nothing-lost: `--output /dev/null` must leave the device as it is."""
    write_atomically(os.devnull, "text")
    assert not os.path.isfile(os.devnull)
