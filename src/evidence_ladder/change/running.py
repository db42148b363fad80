"""Tests that did not run, and whether the change is why."""

import re
from collections.abc import Collection, Mapping, Sequence

from evidence_ladder.change.guards import Tests
from evidence_ladder.change.support import PICKS_TESTS, folder_served_by, selecting_edits
from evidence_ladder.change.test_paths import is_test_code
from evidence_ladder.change.test_versions import Version
from evidence_ladder.model.change import Change
from evidence_ladder.model.links import LinkedTest, Links, Status
from evidence_ladder.model.tree import Tree

_IDLE = (Status.SKIPPED, Status.NOT_RUN)
_SKIPS = re.compile(r"(?i:skip|xfail|pending|exclu)|\s-short\b")


def left_out_tests(
    linked: Sequence[LinkedTest], change: Change, tree: Tree
) -> dict[LinkedTest, str]:
    """Find the tests that did not run, each with an edited file that selects it."""
    idle = [test for test in linked if test.status in _IDLE and test.place]
    edits = selecting_edits(change, tree) if idle else {}
    found: dict[LinkedTest, str] = {}
    for path, text in edits.items():
        folder = folder_served_by(path)
        only_skips = is_test_code(path) and not PICKS_TESTS.search(text)
        for test in idle:
            is_dropped = test.status is Status.NOT_RUN and not only_skips
            is_skipped = test.status is Status.SKIPPED and bool(_SKIPS.search(text))
            is_below = test.place is not None and test.place.file.startswith(folder)
            if test.name in text or (is_below and (is_dropped or is_skipped)):
                found.setdefault(test, path)
    return found


def mark_silenced(
    links: Links,
    after: Tests,
    became: Mapping[Version, Version],
    left_out: Mapping[LinkedTest, str],
    suspects: Collection[Version],
) -> None:
    """Mark the new tests that did not run, and the old ones that the change keeps from running."""
    results = list(after.versions_of(test for tests in links.by_law.values() for test in tests))
    ran = {version for linked, version in results if linked.status not in _IDLE}
    predecessors = {new: old for old, new in became.items()}
    for linked, new in results:
        if new in ran or new.is_silenced:
            continue
        old, is_skipped = predecessors.get(new), linked.status is Status.SKIPPED
        if old is None:
            new.is_silenced = True  # a new test that did not run adds nothing
        elif old in suspects and new.has_more_to_stop_it_than(old, was_skipped=is_skipped):
            new.is_silenced = True
        elif linked in left_out and not (is_skipped and old.skips):
            new.is_silenced, new.left_out_by = True, left_out[linked]
