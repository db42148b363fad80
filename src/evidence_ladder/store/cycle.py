"""The cycle so far, in .evidence-ladder/cycle.json."""

import contextlib
import os

from evidence_ladder.model.cycle import NEW_CYCLE, Cycle
from evidence_ladder.repo.files import STATE_FOLDER, state_folder, write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import as_json, dumps, read_json

PATH = f"{STATE_FOLDER}/cycle.json"


def read_cycle(tree: WorkTree) -> Cycle:
    """Read the cycle. A damaged file is refused, since starting again would lift a stop."""
    if not os.path.exists(tree.absolute(PATH)):
        return NEW_CYCLE
    remedy = "Start a new cycle: `evidence-ladder tdd reset`."
    return read_json(tree.absolute(PATH), PATH, Cycle, remedy, newest=1)


def write_cycle(tree: WorkTree, cycle: Cycle) -> None:
    state_folder(tree.root)
    write_atomically(tree.absolute(PATH), dumps(as_json(cycle)) + "\n")


def clear_cycle(tree: WorkTree) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(tree.absolute(PATH))
