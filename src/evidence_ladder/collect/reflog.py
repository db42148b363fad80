"""Asking git's reflog which commit a report was written on."""

import re
from functools import cache

from evidence_ladder.model.change import Change
from evidence_ladder.repo.commits import StoredTree, commit_tree
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.times import SLACK_SECONDS
from evidence_ladder.repo.worktree import WorkTree

_REFLOG_ENTRY = re.compile(r"^(\w+) HEAD@\{(\d+)\}$", re.MULTILINE)


class History:
    """What was checked out when, from git's reflog. That tells an edit from a mere touch."""

    def __init__(self, git: Git, change: Change | None) -> None:
        self._git = git
        self._base = change.base if change else None
        self._base_tree = change.base_tree if change else None
        log = git.ask("log", "--walk-reflogs", "--format=%H %gd", "--date=unix", "HEAD") or ""
        self._latest_first: list[tuple[str, int]] = [
            (commit, int(time)) for commit, time in _REFLOG_ENTRY.findall(log)
        ]
        self._tree = cache(self._read_tree)

    def reaches(self, time: float) -> bool:
        """Return True if this checkout already existed at that time."""
        return any(since + SLACK_SECONDS < time for _, since in self._latest_first)

    def edited_since(self, time: float, paths: list[str], disk: WorkTree) -> list[str]:
        """Return those of the files that differ from the commit that was checked out then."""
        if not paths or not (commit := self._commit_at(time)):
            return paths
        then, not_ignored = self._tree(commit), frozenset(disk.paths)
        return [
            path for path in paths if path in not_ignored and not then.holds(path, disk.read(path))
        ]

    def _commit_at(self, time: float) -> str | None:
        for commit, since in self._latest_first:
            if since <= time:
                return commit
        first = self._latest_first[-1][0] if self._latest_first else None
        return self._base or first or self._git.commit("HEAD")

    def _read_tree(self, commit: str) -> StoredTree:
        if commit == self._base and isinstance(self._base_tree, StoredTree):
            # The base tree is seen from where the project was then, and it may have moved since.
            return StoredTree(self._git, self._base_tree.everything, self._git.prefix)
        return commit_tree(self._git, commit, self._git.prefix)
