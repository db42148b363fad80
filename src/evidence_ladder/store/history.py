"""The timing history: a JSON list of the last runs, oldest first. Nothing here ever raises."""

import itertools
import os

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.place import Place
from evidence_ladder.model.runs import RunTiming
from evidence_ladder.model.suite_rules import HISTORY_RESET
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import STATE_FOLDER, write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import as_json, locked, read_json
from evidence_ladder.store.json_text import dumps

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
            return []  # `add` will meet the same error, and say so

    def add(self, run: RunTiming) -> None:
        try:
            with locked(os.path.dirname(self._path)):
                runs = [*self._read_or_reset(), run][-KEPT_RUNS:]
                write_atomically(self._path, dumps([as_json(kept) for kept in runs]) + "\n")
        except (OSError, UnusableInput):
            self._warn(
                f"This run's times could not be written to {code(self._name)}.",
                "Check that `timing_history` names a file, its permissions and the free space.",
            )

    def _read_or_reset(self) -> list[RunTiming]:
        if not os.path.isfile(self._path):
            return []
        try:
            return read_json(self._path, self._name, list[RunTiming], "")
        except UnusableInput as error:
            endings = (".corrupt" + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
            ending = next(end for end in endings if not os.path.lexists(self._path + end))
            os.rename(self._path, self._path + ending)
            self._warn(
                f"{error} A new timing history was started.",
                f"The old file is now {code(self._name + ending)}: delete it, or fix it and put "
                "it back.",
            )
            return []

    def _warn(self, message: str, next: str) -> None:
        place = Place(self._name)
        self.findings.append(HISTORY_RESET.finding(message, next, place))
