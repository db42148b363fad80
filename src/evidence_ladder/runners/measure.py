"""Making a runner's coverage that of all the project's code, and of none of its tests."""

import json
import os
import posixpath
from collections.abc import Collection, Mapping
from typing import Any

from evidence_ladder.languages.kinds import Kind, ending, is_among_tests, kind_of
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.runners.job import Job
from evidence_ladder.testcode import read_tests


def code_in(tree: Tree, folder: str, endings: Collection[str]) -> list[str]:
    """Return the files of code below a folder, named from there."""
    start = posixpath.join(folder, "")
    return [
        path.removeprefix(start)
        for path in tree.paths
        if path.startswith(start) and ending(path) in endings and kind_of(path) is Kind.CODE
    ]


def read_report(path: str) -> dict[str, Any] | None:
    """Give a JSON report, if it is whole. Whoever reads one that a timeout cut off will say so."""
    try:
        with open(path, "rb") as file:
            document: dict[str, Any] = json.load(file)
    except (OSError, ValueError):
        return None
    return document


def without_tests(job: Job, files: Mapping[str, Any]) -> dict[str, Any]:
    """A report's entries, less those of tests and their support. Paths are from where it ran."""

    def is_test(written: str) -> bool:
        path = job.tree.relative(os.path.join(job.cwd, written))
        if kind_of(path) is not Kind.TEST or not job.tree.has(path):
            return False
        if is_among_tests(path):
            return True
        source = read_tests(path, job.tree.read(path))  # `ab_test.py` may be about A/B tests
        return bool(source.tests or source.classes or source.unread)

    return {written: entry for written, entry in files.items() if not is_test(written)}


def rewrite_report(path: str, document: object, *, is_empty: bool) -> None:
    """A report of no file is removed: nothing was measured."""
    if is_empty:
        os.unlink(path)
    else:
        write_atomically(path, json.dumps(document))
