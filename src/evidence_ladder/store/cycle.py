"""The cycle so far, in .evidence-ladder/cycle.json."""

import contextlib
import json
import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NotRequired, TypedDict, TypeVar

from evidence_ladder.model.cycle import (
    Cycle,
    FileDigests,
    Green,
    Judgment,
    LastStep,
    NextStep,
    RedTest,
    State,
    Step,
    TestId,
)
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.repo.files import STATE_FOLDER, read_bytes, state_folder, write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import dumps, read_json

PATH = f"{STATE_FOLDER}/cycle.json"

_START_AFRESH = "Start afresh: `evidence-ladder tdd reset`."
_Value = TypeVar("_Value")
_Names = dict[str, list[str]]  # of tests, by their files


class _StoredStep(TypedDict):
    step: Step
    state: State
    judgment: Judgment
    next_step: NextStep
    passed: _Names
    failed: _Names


class _StoredGreen(TypedDict):
    target: str | None
    passed: _Names
    snapshots: dict[str, str]


class _StoredRed(TypedDict):
    cases: _Names
    assertions: dict[str, str]


class _StoredCycle(TypedDict):
    last: _StoredStep | None
    red_since: datetime | None
    seen_red: bool
    failures_in_a_row: int
    green: _StoredGreen | None
    red: NotRequired[dict[str, dict[str, _StoredRed]]]
    passing: NotRequired[dict[str, dict[str, str]]]
    red_files: NotRequired[FileDigests | None]


def read_cycle(tree: WorkTree) -> Cycle:
    """A damaged file is refused: starting afresh unasked would lift a stop."""
    if not os.path.exists(tree.absolute(PATH)):
        return Cycle()
    stored = read_json(tree.absolute(PATH), PATH, _StoredCycle, _START_AFRESH, newest=1)
    last, green, since = stored["last"], stored["green"], stored["red_since"]
    if since and not since.tzinfo:
        raise UnusableInput(f"{PATH}: red_since has no time zone.", _START_AFRESH, Place(PATH))
    red = _by_test(stored.get("red", {}))
    return Cycle(
        _last_step(last) if last else None,
        since,
        stored["seen_red"],
        stored["failures_in_a_row"],
        Green(green["target"], _tests(green["passed"]), green["snapshots"]) if green else None,
        {test: RedTest(_tests(one["cases"]), one["assertions"]) for test, one in red.items()},
        _by_test(stored.get("passing", {})),
        stored.get("red_files"),
    )


def read_clock_state(tree: WorkTree) -> Cycle:
    """Only what can stop the cycle. The guard has no time to check what it will not use."""
    with contextlib.suppress(UnusableInput, ValueError, LookupError, TypeError, RecursionError):
        stored = json.loads(read_bytes(tree.absolute(PATH), PATH))
        since = stored["red_since"] and datetime.fromisoformat(stored["red_since"])
        if stored["version"] == 1 and (since is None or (since and since.tzinfo)):
            return Cycle(red_since=since, failures_in_a_row=int(stored["failures_in_a_row"]))
    return read_cycle(tree)


def write_cycle(tree: WorkTree, cycle: Cycle) -> None:
    last, green = cycle.last, cycle.green
    red = {test: {**one._asdict(), "cases": _names(one.cases)} for test, one in cycle.red.items()}
    document = {
        "version": 1,
        "last": last
        and {**last._asdict(), "passed": _names(last.passed), "failed": _names(last.failed)},
        "red_since": cycle.red_since and cycle.red_since.isoformat(),
        "seen_red": cycle.seen_red,
        "failures_in_a_row": cycle.failures_in_a_row,
        "green": green and {**green._asdict(), "passed": _names(green.passed)},
        "red": _by_file(red),
        "passing": _by_file(cycle.passing),
        "red_files": cycle.red_files,
    }
    state_folder(tree.root)
    write_atomically(tree.absolute(PATH), dumps(document) + "\n")


def clear_cycle(tree: WorkTree) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(tree.absolute(PATH))


def _last_step(last: _StoredStep) -> LastStep:
    judged = (last["step"], last["state"], last["judgment"], last["next_step"])
    return LastStep(*judged, _tests(last["passed"]), _tests(last["failed"]))


def _by_file(values: Mapping[TestId, _Value]) -> dict[str, dict[str, _Value]]:
    files: dict[str, dict[str, _Value]] = {}
    for test in sorted(values):
        files.setdefault(test.file, {})[test.name] = values[test]
    return files


def _by_test(files: Mapping[str, Mapping[str, _Value]]) -> dict[TestId, _Value]:
    return {TestId(file, name): one for file in files for name, one in files[file].items()}


def _names(tests: Iterable[TestId]) -> _Names:
    return {file: list(names) for file, names in _by_file(dict.fromkeys(tests)).items()}


def _tests(files: _Names) -> frozenset[TestId]:
    return frozenset(TestId(file, name) for file, names in files.items() for name in names)
