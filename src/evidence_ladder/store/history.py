"""The timing history: a JSON list of the last runs, oldest first. Nothing here ever raises."""

import itertools
import os

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding, Place, Rule, SetBy, Weight
from evidence_ladder.model.runs import RunTiming, SuiteTiming
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import STATE_FOLDER, write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import Field, dumps, load, locked

HISTORY_RESET = Rule(
    "history-reset",
    Weight.WARNING,
    meaning="The timing history could not be read, so it was kept aside and started afresh.",
    remedy="Delete the copy that was kept aside, or fix it and put it back.",
    set_by=SetBy.NOBODY,
)


USUAL_PATH = f"{STATE_FOLDER}/timing-history.json"
KEPT_RUNS = 50


class History:
    def __init__(self, tree: WorkTree, path: str | None = None) -> None:
        self._name = path or USUAL_PATH
        self._path = os.path.realpath(tree.absolute(self._name))
        self.findings: list[Finding] = []  # what went wrong with the file

    def read(self) -> list[RunTiming]:
        if not os.path.exists(self._path):
            return []
        try:
            with locked(os.path.dirname(self._path)):
                return self._read_or_reset()
        except OSError:
            return []  # `add` will meet the same fault, and say so

    def add(self, run: RunTiming) -> None:
        try:
            with locked(os.path.dirname(self._path)):
                runs = [*self._read_or_reset(), run][-KEPT_RUNS:]
                write_atomically(self._path, dumps([_run_json(run) for run in runs]) + "\n")
        except (OSError, UnusableInput):
            self._warn(
                f"This run's times could not be written to {code(self._name)}.",
                "Check that `timing_history` names a file, its permissions and the free space.",
            )

    def _read_or_reset(self) -> list[RunTiming]:
        if not os.path.isfile(self._path):
            return []
        try:
            return [_read_run(run) for run in load(self._path, self._name, "").elements()]
        except UnusableInput as error:
            endings = (".corrupt" + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
            ending = next(end for end in endings if not os.path.lexists(self._path + end))
            os.rename(self._path, self._path + ending)
            self._warn(
                f"{error} The timing history starts afresh.",
                f"It was kept as {code(self._name + ending)}: delete that, or mend it and put "
                "it back.",
            )
            return []

    def _warn(self, message: str, next: str) -> None:
        place = Place(self._name)
        self.findings.append(HISTORY_RESET.finding(message, next, place))


def _run_json(run: RunTiming) -> dict[str, object]:
    return {
        "timestamp": run.timestamp,
        "total-wall": round(run.total_wall, 3),
        "safe-wall": round(run.safe_wall, 3),
        "unsafe-wall": round(run.unsafe_wall, 3),
        "suites": {
            name: {"elapsed": round(suite.elapsed, 3), "checks": suite.checks}
            for name, suite in run.suites.items()
        },
        **({"partial": True} if run.partial else {}),
    }


def _read_run(field: Field) -> RunTiming:
    return RunTiming(
        field["timestamp"].text(),
        _seconds(field["total-wall"]),
        _seconds(field["safe-wall"]),
        _seconds(field["unsafe-wall"]),
        {
            name.text(): SuiteTiming(_seconds(suite["elapsed"]), suite["checks"].count())
            for name, suite in field["suites"].members()
        },
        bool(field["partial"].optional(Field.flag)),
    )


def _seconds(field: Field) -> float:
    if field.number() < 0:
        field.refuse("zero or more")
    return field.number()
