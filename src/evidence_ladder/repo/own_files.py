"""Moved to repo/worktree.py and repo/foreign.py."""

from evidence_ladder.repo import foreign
from evidence_ladder.repo.worktree import OwnFiles

__all__ = ["FOREIGN_FOLDERS", "OwnFiles"]
FOREIGN_FOLDERS = foreign.FOREIGN_FOLDERS | foreign.BORROWED_FOLDERS
