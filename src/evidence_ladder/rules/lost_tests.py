"""The tests that held a law in the baseline, and that this run lacks or did not run."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from evidence_ladder.languages.naming import bare_name
from evidence_ladder.linking.written_names import is_named_in
from evidence_ladder.model.links import LinkedTest, Status
from evidence_ladder.model.test_changes import TestEdit
from evidence_ladder.model.verdict import LawResult
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.inherited import in_baseline

_VARYING = re.compile(r"[0-9a-fA-F-]*\d[0-9a-fA-F-]*")  # a time, a port, an address, a UUID


def lost_tests(
    law: str, facts: Facts, told: Sequence[TestEdit]
) -> Iterator[tuple[str, Status | None]]:
    """Yield each such test with its status now, which is None if it is gone.

    It leaves out those that `told` names, and those that the sources show renamed or replaced.
    """
    before = in_baseline(law, facts)
    # A file that did not build or load takes its tests with it, and `test-failed` says so.
    if before is None or any(report.suite_failures for report in facts.reports):
        return
    now = {test.id: test.status for test in facts.links.by_law[law]}
    for name in _no_longer_passing(law, before, now, facts):
        status = now.get(name)
        if facts.affected and status in (None, Status.NOT_RUN):
            continue
        if any(is_named_in(name, edit.test.steps) for edit in told):
            continue
        if status is not None or not _is_succeeded(name, law, facts):
            yield name, status


def has_fewer_tests(law: str, facts: Facts) -> bool:
    before = in_baseline(law, facts)
    held = list(before.tests.values()).count(Status.MET) if before else 0
    return sum(test.status is Status.MET for test in facts.links.by_law[law]) < held


def gone_tests(names: Iterable[str], law: str, facts: Facts) -> list[str]:
    """Pick those of the baseline's tests that this run has under no name."""
    before, linked = in_baseline(law, facts), facts.links.by_law[law]
    present = {test.id for test in linked}
    gone = [name for name in names if name not in present]
    if not (gone and before):
        return gone
    new = [test for test in linked if test.id not in before.tests and test.status is Status.MET]
    for key in (_lasting_name, _lasting_bare_name):
        gone, new = _unpaired(gone, new, key)
    # A new name for a definition that nobody edited was made at run time, whatever it looks like.
    change = facts.change
    made_at_run_time = [
        test for test in new if change and test.span and not change.edits_test(test)
    ]
    return gone[len(made_at_run_time) :]


def _unpaired(
    gone: Iterable[str], new: Iterable[LinkedTest], key: Callable[[str], str]
) -> tuple[list[str], list[LinkedTest]]:
    """Pair each gone name with a new test of the same key, and return what is left of both."""
    waiting: dict[str, list[LinkedTest]] = {}
    for test in new:
        waiting.setdefault(key(test.id), []).append(test)
    unmatched = []
    for name in gone:
        if namesakes := waiting.get(key(name)):
            namesakes.pop()
        else:
            unmatched.append(name)
    return unmatched, [test for tests in waiting.values() for test in tests]


def selectors_are_behind(law: str, facts: Facts) -> bool:
    """Return True if `fix` would point a selector of the law at tests that the change moved."""
    followed = facts.change.followed_selectors if facts.change else {}
    own = [selector for other in facts.manifest.laws if other.id == law for selector in other.tests]
    known = {selector.text for selector in own}
    return any(now.text not in known for selector in own for now in followed.get(selector, ()))


def _is_succeeded(test_id: str, law: str, facts: Facts) -> bool:
    """Return True if the sources show a test that is gone only renamed, moved or replaced."""
    changes = facts.test_changes
    if own := [
        edit for edit in changes.edits.get(law, ()) if is_named_in(test_id, edit.test.steps)
    ]:
        return not any(edit.is_loss for edit in own)
    passed = [test.id for test in facts.links.by_law[law] if test.status is Status.MET]
    for test in changes.edited.get(law, ()):
        if test.now == (test.path, test.steps) or not is_named_in(test_id, test.steps):
            continue
        if test.now is None or selectors_are_behind(law, facts):
            return True
        if any(is_named_in(other, test.now[1]) for other in passed):
            return True
    return False


def _lasting_name(test_id: str) -> str:
    """Drop a test's class, and any part of its name that varies from run to run."""
    return _VARYING.sub("#", test_id.partition("::")[2] or test_id)


def _lasting_bare_name(test_id: str) -> str:
    """Drop its parameters too."""
    return _lasting_name(bare_name(test_id.partition("::")[2] or test_id))


def _no_longer_passing(
    law: str, before: LawResult, now: Mapping[str, Status], facts: Facts
) -> list[str]:
    """List the baseline's passing tests of a law that are gone, or neither pass nor fail now."""
    held = [name for name, status in before.tests.items() if status is Status.MET]
    idle = [name for name in held if now.get(name) not in (None, Status.MET, Status.FAILED)]
    gone = gone_tests(held, law, facts)
    if law in facts.test_changes.edited and not has_fewer_tests(law, facts):
        gone = []  # rows were edited or moved, which the sources have told
    return sorted([*idle, *gone])
