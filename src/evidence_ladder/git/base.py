"""The commit that a change starts from."""

from evidence_ladder.git.command import Git, GitFailed
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code


def folder_in_repository(git: Git) -> str:
    """Empty at the top, else it ends with a slash."""
    try:
        prefix = git.run("rev-parse", "--show-prefix")
    except GitFailed as error:
        raise UnusableInput(
            f"The change cannot be judged: {error}",
            "Run in a git checkout, with git installed; or leave out `--base` and `--staged`.",
        ) from None
    return prefix.decode("utf-8", "surrogateescape").removesuffix("\n")


def merge_base(git: Git, ref: str, *, is_known: bool) -> str:
    """`is_known`: the caller has made sure that `ref` is the merge base itself."""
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
    """The branch that `ref` is, less its remote."""
    full = git.ask("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", ref) or ""
    if full.startswith("refs/remotes/"):
        return full.split("/", 3)[-1]
    return full.removeprefix("refs/heads/") if full.startswith("refs/heads/") else None
