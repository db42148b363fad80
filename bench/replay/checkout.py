"""Lay out commits in a clone that the replay is free to overwrite."""

import os
import resource
import subprocess
from collections.abc import Sequence
from pathlib import Path

REPORTS = "reports"  # the folder that the test command writes, and the manifest's `reports` name
STATE = ".evidence-ladder"
_AUTHOR = ("-c", "user.name=replay", "-c", "user.email=replay@example.invalid")
# With one date, the same files give the same commit, so that kept proofs stay fresh.
_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-01-01T00:00:00Z")


class Checkout:
    def __init__(self, repository: Path, folder: Path, links: Sequence[Path]) -> None:
        self.folder, self._links = folder, links
        if not folder.exists():
            clone = ["git", "clone", "--quiet", "--shared", "--no-checkout", repository, folder]
            subprocess.run(clone, check=True)
        ignored = [REPORTS, STATE, *(link.name for link in links)]
        (folder / ".git/info").mkdir(exist_ok=True)
        (folder / ".git/info/exclude").write_text("".join(f"/{name}\n" for name in ignored))

    def git(self, *words: str) -> str:
        command, environment = ["git", *_AUTHOR, *words], os.environ | _DATES
        return subprocess.check_output(command, cwd=self.folder, env=environment, text=True).strip()

    def show(self, commit: str) -> None:
        """Make the files those of `commit`, and leave HEAD where it is."""
        self.git("read-tree", "--reset", "-u", commit)
        self.git("clean", "-qfdx")
        for link in self._links:
            (self.folder / link.name).symlink_to(link.resolve())

    def add(self, path: str, content: bytes) -> None:
        """Write a file and track it, even if the project ignores it."""
        (self.folder / path).parent.mkdir(exist_ok=True)
        (self.folder / path).write_bytes(content)
        self.git("add", "--force", path)

    def commit(self, *parents: str) -> str:
        """Commit the files as they are, and move HEAD there."""
        self.git("add", "--all")
        flags = [word for parent in parents for word in ("-p", parent)]
        commit = self.git("commit-tree", self.git("write-tree"), *flags, "-m", "Replay")
        self.git("update-ref", "--no-deref", "HEAD", commit)
        return commit

    def timed(self, command: Sequence[str], output: Path) -> float:
        """Run a command, and return the CPU seconds that it and its children took."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with output.open("w") as log:
            subprocess.run(command, cwd=self.folder, stdout=log, stderr=log)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
