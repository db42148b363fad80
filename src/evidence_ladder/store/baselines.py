"""The verdicts that `baseline: auto` keeps in the repository, outside its branches.

Each is a commit with no parent and the one file `verdict.json`, under a ref of its own:

    refs/evidence-ladder/PROJECT/COMMIT/USE/MILLISECONDS

No two runs write the same ref, so none can lose another's entry, and a reader fetches only the
commit that it asks for. PROJECT is a hash of the project's place in the repository. USE is the
report's name, which keeps several uses of the action apart.
"""

import contextlib
import re
import time
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.repo.files import require_size
from evidence_ladder.repo.git import Git, GitFailed
from evidence_ladder.repo.scratch import ScratchRepository
from evidence_ladder.store.json import SIZE_LIMIT
from evidence_ladder.store.verdict import parse_verdict

KEPT = 100  # the latest entries of each use; those of a branch's tip are kept too
MOST_ANCESTORS = 100  # how far back to look for a baseline, when a commit has none
_MOST_PRUNED = 100  # by one push, whose command line is limited
_FILE = "verdict.json"
_ENTRY = re.compile(r"refs/evidence-ladder/\w+/(?P<commit>\w+)/(?P<use>[\w.-]+)/(?P<time>\d{1,20})")
_AUTHOR = ("-c", "user.name=evidence-ladder", "-c", "user.email=evidence-ladder@localhost")


class _StoredRef(NamedTuple):
    time: int
    commit: str
    use: str
    ref: str


class Baselines:
    """The entries of one project, which is told from others by its place in the repository."""

    def __init__(self, project: str) -> None:
        digest = sha256(project.encode("utf-8", "replace")).hexdigest()[:12]
        self._prefix = f"refs/evidence-ladder/{digest}"

    def fetch(self, scratch: ScratchRepository, commit: str) -> None:
        refs = f"{self._prefix}/{commit}/*"
        scratch.fetch(f"+{refs}:{refs}", history=True)  # a shallow fetch fails if nothing matches

    def fetch_nearest(
        self, scratch: ScratchRepository, commits: Iterable[str], use: str = "*"
    ) -> str | None:
        """Fetch the entries of the first of these commits that has one, and return that commit.

        A commit has none if its push started no run, as after `[skip ci]`, or if it is an earlier
        entry of a merge queue.
        """
        refs = scratch.remote_refs(f"{self._prefix}/*/{use}/*")
        stored = {entry.commit for entry in _oldest_first(refs)}
        for commit in commits:
            if commit in stored:
                self.fetch(scratch, commit)
                return commit
        return None

    def uses(self, git: Git, commit: str) -> dict[str, str]:
        """For each use that has an entry for the commit in this repository, its latest ref."""
        refs = git.ask("for-each-ref", "--format=%(refname)", f"{self._prefix}/{commit}/") or ""
        return {entry.use: entry.ref for entry in _oldest_first(refs.split())}

    def store(self, scratch: ScratchRepository, commit: str, use: str, verdict: str) -> None:
        """Push a verdict's JSON as a new entry, and prune the old ones."""
        git = scratch.git
        blob = git.run("hash-object", "-w", "--stdin", stdin=verdict.encode()).decode().strip()
        tree = git.run("mktree", stdin=f"100644 blob {blob}\t{_FILE}\n".encode()).decode().strip()
        entry = git.run(*_AUTHOR, "commit-tree", "-m", f"Verdict on {commit}", tree)
        ref = f"{self._prefix}/{commit}/{use}/{time.time_ns() // 1_000_000}"
        scratch.push(f"{entry.decode().strip()}:{ref}")
        with contextlib.suppress(GitFailed):  # another run may be pruning the same entries
            refs = scratch.remote_refs(f"{self._prefix}/*", "refs/heads/*")
            if old := _outdated(refs, use)[:_MOST_PRUNED]:
                scratch.push(*(f":{ref}" for ref in old))


def ancestors(git: Git, commit: str) -> list[str]:
    """List a commit and those before it on its branch, the nearest first."""
    listed = git.ask("rev-list", "--first-parent", f"--max-count={MOST_ANCESTORS}", commit, "--")
    return (listed or "").split()


def read_entry(git: Git, ref: str, commit: str) -> tuple[Verdict, bytes]:
    """Return the verdict under a ref, and its JSON. It is refused unless it is one of `commit`."""
    name, file = f"The stored baseline of {commit[:12]}", f"{ref}:{_FILE}"
    try:
        require_size(int(git.run("cat-file", "-s", file)), name, SIZE_LIMIT)
        data = git.run("cat-file", "blob", file)
        verdict = parse_verdict(data, name)
        if verdict.commit == commit:
            return verdict, data
        problem = f"{name} is a verdict on another commit."
    except GitFailed:
        problem = f"{name} has no {_FILE}."
    except UnusableInput as error:
        problem = str(error)
    raise UnusableInput(
        problem, f"Run that commit's job again, or delete the entry: `git push origin :{ref}`."
    )


def _oldest_first(refs: Iterable[str]) -> list[_StoredRef]:
    found = filter(None, map(_ENTRY.fullmatch, refs))
    return sorted(_StoredRef(int(ref["time"]), ref["commit"], ref["use"], ref[0]) for ref in found)


def _outdated(refs: Mapping[str, str], use: str) -> list[str]:
    entries = [entry for entry in _oldest_first(refs) if entry.use == use]
    latest = sorted({entry.commit: entry for entry in entries}.values())
    tips = {commit for ref, commit in refs.items() if ref.startswith("refs/heads/")}
    kept = {*latest[-KEPT:], *(entry for entry in latest if entry.commit in tips)}
    return [entry.ref for entry in entries if entry not in kept]
