"""The cycle so far, in .evidence-ladder/cycle.json."""

import contextlib
import os
from datetime import datetime

from evidence_ladder.model.cycle import (
    Cycle,
    Green,
    Judgment,
    LastStep,
    NextStep,
    State,
    Step,
    TestId,
)
from evidence_ladder.repo.files import STATE_FOLDER, state_folder, write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import Field, dumps, load

PATH = f"{STATE_FOLDER}/cycle.json"


def read_cycle(tree: WorkTree) -> Cycle:
    """A damaged file is refused: starting afresh unasked would lift a stop."""
    if not os.path.exists(tree.absolute(PATH)):
        return Cycle()
    document = load(tree.absolute(PATH), PATH, "Start afresh: `evidence-ladder tdd reset`.")
    document.require_version(1)
    return Cycle(
        document["last"].optional(_read_last),
        document["red_since"].optional(_read_moment),
        document["seen_red"].flag(),
        document["failures_in_a_row"].count(),
        document["green"].optional(_read_green),
    )


def write_cycle(tree: WorkTree, cycle: Cycle) -> None:
    last, green = cycle.last, cycle.green
    document = {
        "version": 1,
        "last": last
        and {**last._asdict(), "passed": _by_file(last.passed), "failed": _by_file(last.failed)},
        "red_since": cycle.red_since and cycle.red_since.isoformat(),
        "seen_red": cycle.seen_red,
        "failures_in_a_row": cycle.failures_in_a_row,
        "green": green and {**green._asdict(), "passed": _by_file(green.passed)},
    }
    state_folder(tree.root)
    write_atomically(tree.absolute(PATH), dumps(document) + "\n")


def clear_cycle(tree: WorkTree) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(tree.absolute(PATH))


def _by_file(tests: frozenset[TestId]) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for test in sorted(tests):
        files.setdefault(test.file, []).append(test.name)
    return files


def _read_tests(field: Field) -> frozenset[TestId]:
    return frozenset(
        TestId(file.text(), name.text())
        for file, names in field.members()
        for name in names.elements()
    )


def _read_last(field: Field) -> LastStep:
    return LastStep(
        field["step"].choice(Step),
        field["state"].choice(State),
        field["judgment"].choice(Judgment),
        field["next_step"].choice(NextStep),
        _read_tests(field["passed"]),
        _read_tests(field["failed"]),
    )


def _read_green(field: Field) -> Green:
    snapshots = {path.text(): digest.text() for path, digest in field["snapshots"].members()}
    return Green(field["target"].optional(Field.text), _read_tests(field["passed"]), snapshots)


def _read_moment(field: Field) -> datetime:
    with contextlib.suppress(ValueError):
        moment = datetime.fromisoformat(field.text())
        if moment.tzinfo:
            return moment
    return field.refuse("a time such as 2027-01-31T12:00:00+00:00")
