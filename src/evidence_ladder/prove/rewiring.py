"""Telling a test that lacks the change's new set-up from one that finds other behaviour.

Code that gains a dependency, or imports one otherwise, makes the base's tests crash: a fake lacks
a method, a field is nil, a mock misses its target. That says nothing of the law.
"""

import re

from evidence_ladder.languages.kinds import is_source
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.laws import Suite
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.porting import with_additions, with_new_set_up
from evidence_ladder.prove.reruns import is_failed_check, places_in
from evidence_ladder.prove.sandbox import Files

_REFUSES = re.compile(r"\b(?:raise|throw|panic|assert)\b")


def may_lack_set_up(failure: str, suite: Suite, side: BaseSide) -> bool:
    """Return False if a check failed, or if a law's code raised the error on purpose."""
    if is_failed_check(failure, suite):
        return False
    for code in side.change.guarded_code.values():
        for path, numbers in places_in(failure, filter(side.head.has, code.files)).items():
            lines = enumerate(source_file(path, side.head.read(path)).code_lines, 1)
            passed = (text for line, text in lines if line in numbers and code.holds(path, line))
            if any(map(_REFUSES.search, passed)):
                return False
    return True


def rewired(side: BaseSide) -> Files:
    """Give the base's tests the change's set-up. They keep their inputs and their checks."""
    files = dict(side.files)
    for path, old in side.files.items():
        newer = side.change.renamed.get(path, path)
        if path in side.settings or not side.head.has(newer):
            continue
        new = side.head.read(newer)
        if old and is_source(path):
            files[path] = with_new_set_up(path, old, new)
        elif side.is_helper_or_data(path):
            files[path] = with_additions(path, old, new)
    return files
