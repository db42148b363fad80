"""The project's snapshots, as digests that `green` and `refactor` can compare."""

import hashlib
import re

from evidence_ladder.model.tree import Tree
from evidence_ladder.suites.infer import is_test_file

_SNAPSHOT_FILE = re.compile(r"(?:^|/)__snapshots__/|\.(?:snap|ambr|golden)$")
_INLINE = re.compile(rb"InlineSnapshot\(\s*`((?:[^`\\]|\\.)*+)`", re.DOTALL)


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
