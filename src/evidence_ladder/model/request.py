"""What a caller asks of the gate."""

from typing import NamedTuple

from evidence_ladder.model.laws import ReportPattern


class Request(NamedTuple):
    """Paths are relative to `root`, or absolute."""

    root: str = "."
    manifest: str | None = None
    junit: tuple[ReportPattern, ...] = ()  # if any, they replace the manifest's
    coverage: tuple[ReportPattern, ...] = ()
    base: str | None = None
    staged: bool = False
    baseline: str | None = None
    target_branch: str | None = None
    accept_weakening: bool = False
    only_new: bool = False  # a gap that the baseline has too is a warning
    affected: bool = False  # only the tests that the change affects were run
    commit_message: str | None = None  # the file that holds the message of what is staged
    only_law: str | None = None  # the sources of other laws' tests need not be read
    # For the action, whose checkout is a merge commit with no history:
    head: str | None = None  # the commit to name in the verdict, and to read `[prototype]` from
    base_is_merge_base: bool = False
    expects_proofs: bool = False  # where the base's workflow makes proofs, their lack is no pass
    committed_only: bool = False  # a file that the job left in the checkout is no change
    borrowed_objects: str | None = None  # a git object folder that holds what the checkout lacks
    mounts: tuple[str, ...] = ()  # the folders that the action's container sees
