"""Bringing Go code that moved to another package back to the base's tests of it.

A Go test uses its folder's code without an import, so no edit of the test can follow the move.
"""

import posixpath
import re

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.sandbox import Files

_PACKAGE_CLAUSE = re.compile(rb"^(?:\xef\xbb\xbf)?package +\w+", re.MULTILINE)


def copies_in_old_packages(side: BaseSide) -> Files:
    """Copy the change's files of each package that code moved to, into the one that it left."""
    change, copies = side.change, dict[str, bytes | None]()
    moved = {*change.renamed.items(), *((move.old_path, move.path) for move in change.moves)}
    for old_path, new_path in sorted(moved):
        old_folder, new_folder = posixpath.dirname(old_path), posixpath.dirname(new_path)
        if not _is_go_code(old_path) or old_folder == new_folder:
            continue
        clause = _PACKAGE_CLAUSE.search(change.base_tree.read(old_path))
        for path in filter(_is_go_code, filter(side.head.has, side.whole_base)):
            if clause and posixpath.dirname(path) == new_folder:
                copy = posixpath.join(old_folder, f"moved_{posixpath.basename(path)}")
                copies[copy] = _PACKAGE_CLAUSE.sub(clause[0], side.head.read(path), count=1)
    return copies


def _is_go_code(path: str) -> bool:
    return path.endswith(".go") and kind_of(path) is Kind.CODE
