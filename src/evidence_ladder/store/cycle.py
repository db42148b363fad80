"""The cycle so far, in .evidence-ladder/cycle.json."""

import contextlib
import os

from evidence_ladder.model.cycle import NEW_CYCLE, Cycle
from evidence_ladder.repo.files import CYCLE_FILE, state_folder, write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import as_json, read_json
from evidence_ladder.store.json_text import dumps


def read_cycle(tree: WorkTree) -> Cycle:
    """Read the cycle. A damaged file is refused, since starting again would lift a stop."""
    if not os.path.exists(tree.absolute(CYCLE_FILE)):
        return NEW_CYCLE
    remedy = "Start a new cycle: `evidence-ladder tdd reset`."
    return read_json(tree.absolute(CYCLE_FILE), CYCLE_FILE, Cycle, remedy, newest=1)


def write_cycle(tree: WorkTree, cycle: Cycle) -> None:
    state_folder(tree.root)
    write_atomically(tree.absolute(CYCLE_FILE), dumps(as_json(cycle)) + "\n")


def clear_cycle(tree: WorkTree) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(tree.absolute(CYCLE_FILE))
