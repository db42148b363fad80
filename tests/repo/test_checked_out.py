"""A file is as in its commit, though git or LFS gives it other bytes on checkout."""

import hashlib

import pytest

from evidence_ladder.repo.freshness import uncommitted_files
from evidence_ladder.repo.worktree import WorkTree

TABLE = b"ROWS = [1, 2]\n"
POINTER = (
    "version https://git-lfs.github.com/spec/v1\n"
    f"oid sha256:{hashlib.sha256(TABLE).hexdigest()}\nsize {len(TABLE)}\n"
)


@pytest.mark.parametrize(
    ("stored", "on_disk"),
    [
        (TABLE, TABLE.replace(b"\n", b"\r\n")),
        (b"# $Id$\n" + TABLE, b"# $Id: %b $\n%b" % (b"a" * 40, TABLE)),
        (POINTER.encode(), TABLE),
    ],
    ids=["line endings", "ident", "LFS"],
)
def test_it_is_uncommitted_only_once_it_is_edited(project, stored, on_disk):
    project.write("table.py", stored)
    project.commit()
    project.write("table.py", on_disk)
    assert not uncommitted_files(WorkTree(str(project.root)), ["table.py"])
    project.write("table.py", on_disk.replace(b"2]", b"3]"))
    assert uncommitted_files(WorkTree(str(project.root)), ["table.py"])
