"""Digests of the project's files, by which a later step sees what was edited."""

import hashlib
import os
import re

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.model.cycle import (
    FileDigests,
)
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.freshness import digest
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.detect import is_test_file

_SNAPSHOT_FILE = re.compile(r"(?:^|/)__snapshots__/|\.(?:snap|ambr|golden)$")
_INLINE = re.compile(rb"InlineSnapshot\(\s*`((?:[^`\\]|\\.)*+)`", re.DOTALL)


def file_digests(tree: WorkTree) -> FileDigests:
    """Sources count by their content. Any other file may be large, and counts by its time."""
    tests = digest(tree, [path for path in tree.paths if kind_of(path) is Kind.TEST])
    sources = digest(tree, [path for path in tree.paths if kind_of(path) is Kind.CODE])
    others = (path for path in tree.paths if kind_of(path) is Kind.OTHER)
    times = [(path, os.lstat(tree.absolute(path)).st_mtime_ns) for path in others]
    return FileDigests(tests, hashlib.sha256(ascii((sources, times)).encode()).hexdigest())


def snapshot_digests(tree: Tree) -> dict[str, str]:
    digests = {}
    for path in tree.paths:
        if _SNAPSHOT_FILE.search(path):
            content = tree.read(path).replace(b"\r\n", b"\n")
        elif is_test_file(path):
            # Moving or indenting a test changes nothing that it expects.
            inline = (b" ".join(text.split()) for text in _INLINE.findall(tree.read(path)))
            content = b"\0".join(sorted(inline))
        else:
            continue
        if content:
            digests[path] = hashlib.sha256(content).hexdigest()
    return digests
