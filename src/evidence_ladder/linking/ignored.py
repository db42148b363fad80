"""Tests that are marked `#[ignore]`, which an old report may still show as passed.

Such tests are often run on purpose, so a pass is taken for an old one only if no file of the
project asks for ignored tests.
"""

import re
from contextlib import suppress

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.files import MIB

REASON = "it is marked `#[ignore]`, and no script or workflow of the project runs ignored tests"

_RUNS_IGNORED = re.compile(rb"--(?:include-|run-)?ignored\b")
_MAY_HOLD_COMMANDS = re.compile(
    r"(?:^|/)[^./]+$|\.(?:ya?ml|toml|mk|just|sh|bash|ps1|bat|cmd|nix)$|(?:^|/)xtask/"
)


def runs_ignored_tests(tree: Tree) -> bool:
    for path in filter(_MAY_HOLD_COMMANDS.search, tree.paths):
        with suppress(UnusableInput):  # too large for a script
            if _RUNS_IGNORED.search(tree.read(path, MIB)):
                return True
    return False
