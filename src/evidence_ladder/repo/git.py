"""Running git so that the repository's own config cannot make it run anything else."""

import os
import subprocess
from collections.abc import Mapping
from functools import cached_property

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code

_SETTINGS = {
    "safe.directory": "*",  # the action's checkout belongs to another user
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
}
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",  # a partial clone would fetch, through the config's helpers
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class GitFailed(UnusableInput):
    """Git is missing, or said no."""


class Git:
    """Runs git in one folder. Settings travel in the environment, where `ps` does not show them."""

    def __init__(
        self,
        folder: str,
        settings: Mapping[str, str] | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder
        self.settings = {**_SETTINGS, **(settings or {})}
        self.environment = {**_ENVIRONMENT, **(environment or {})}

    def run(self, *arguments: str, stdin: bytes = b"", timeout: float | None = None) -> bytes:
        environment = {**os.environ, **self.environment}
        if "GIT_DIR" in os.environ and "GIT_WORK_TREE" not in os.environ:
            # A hook in a linked worktree sets it, and git would take our folder for the top.
            del environment["GIT_DIR"]
        if "GIT_INDEX_FILE" in os.environ:  # a hook's is relative to where the hook started
            environment["GIT_INDEX_FILE"] = self._hook_index()
        environment.update(self.environment, GIT_CONFIG_COUNT=str(len(self.settings)))
        for number, (key, value) in enumerate(self.settings.items()):
            environment[f"GIT_CONFIG_KEY_{number}"] = key
            environment[f"GIT_CONFIG_VALUE_{number}"] = value
        try:
            done = subprocess.run(
                ["git", "--no-pager", *arguments],
                cwd=self.folder,
                env=environment,
                input=stdin,
                capture_output=True,
                timeout=timeout,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitFailed(
                f"git could not be run: {error}", "Install git, and check the folder."
            ) from None
        if done.returncode:
            said = " ".join(done.stderr.decode("utf-8", "replace").split())
            raise GitFailed(f"git {arguments[0]} failed: {said}", "Fix what git reports.")
        return done.stdout

    def ask(self, *arguments: str) -> str | None:
        """Run git for its answer. None if it fails."""
        try:
            return self.run(*arguments).decode("utf-8", "surrogateescape").removesuffix("\n")
        except GitFailed:
            return None

    @cached_property
    def prefix(self) -> str:
        """Git's folder from the repository's top: empty, or with a slash at its end."""
        try:
            prefix = self.run("rev-parse", "--show-prefix")
        except GitFailed as error:
            raise UnusableInput(
                f"The change cannot be judged: {error}",
                "Run in a git checkout, with git installed; or leave out `--base` and `--staged`.",
            ) from None
        return prefix.decode("utf-8", "surrogateescape").removesuffix("\n")

    def commit(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def parents(self, commit: str) -> list[str]:
        """Read a commit's parents from the commit: a shallow clone hides them from `rev-parse`."""
        headers = (self.ask("cat-file", "commit", commit) or "").partition("\n\n")[0]
        return [line[7:] for line in headers.split("\n") if line.startswith("parent ")]

    def commit_and_message(self, ref: str) -> tuple[str | None, str]:
        """Read a commit's id and message by one call, since every verdict waits for it."""
        try:
            said = self.run("cat-file", "--batch", stdin=f"{ref}^{{commit}}\n".encode())
        except GitFailed:
            return None, ""
        head, _, body = said.decode("utf-8", "replace").partition("\n")
        return (head.split()[0], body.partition("\n\n")[2]) if body else (None, "")

    @staticmethod
    def _hook_index() -> str:
        index = os.environ["GIT_INDEX_FILE"]
        return os.path.abspath(index) if os.path.exists(index) else index


def merge_base(git: Git, ref: str, *, is_known: bool) -> str:
    """Find where HEAD left `ref`. `is_known` says that `ref` is that commit itself."""
    commit = git.commit(ref)
    if commit is None:
        branch = ref.removeprefix("origin/")
        raise UnusableInput(
            f"The base {code(ref)} is not a commit in this clone.",
            f"Correct it, or fetch it: {code(f'git fetch origin {branch}')}. A shallow clone "
            "needs `--unshallow` too, or `fetch-depth: 0` in actions/checkout.",
        )
    found = commit if is_known else git.ask("merge-base", commit, "HEAD")
    # A shallow clone hides HEAD's parents from `merge-base`.
    if found or commit in git.parents("HEAD"):
        return found or commit
    raise UnusableInput(
        f"The base {code(ref)} and HEAD have no commit in common in this clone.",
        "Fetch the history: `git fetch --unshallow`, or `fetch-depth: 0` in actions/checkout.",
    )


def branch_named(git: Git, ref: str) -> str | None:
    """Name the branch that `ref` is, less its remote."""
    full = git.ask("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", ref) or ""
    if full.startswith("refs/remotes/"):
        return full.split("/", 3)[-1]
    return full.removeprefix("refs/heads/") if full.startswith("refs/heads/") else None
