"""The one error that users see."""

import errno
from functools import cached_property
from typing import TYPE_CHECKING

from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Rule, SetBy, Weight

if TYPE_CHECKING:
    from evidence_ladder.model.findings import Finding

UNUSABLE_INPUT = Rule(
    "unusable-input",
    Weight.ERROR,
    meaning="There is no verdict: an input is missing, empty, truncated, malformed or stale.",
    remedy="Fix the file that the finding names. This rule cannot be turned off.",
    set_by=SetBy.NOBODY,
)

_MORE_MEMORY = "Give the job more memory, or raise its limit."
_REMEDIES: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Free some space on that disk."),
    **dict.fromkeys((errno.EMFILE, errno.ENFILE), "Raise the limit on open files: `ulimit -n`."),
    **dict.fromkeys((errno.EPIPE, errno.EBADF), "Keep the stream open, or use `--output`."),
    errno.EAGAIN: "Raise the limit on processes, or run fewer at once.",
    errno.EFBIG: "Raise the limit on a file's size: `ulimit -f`.",
    errno.ENOMEM: _MORE_MEMORY,
    errno.EROFS: "Write to a file system that is not read-only.",
}


class UnusableInput(Exception):
    """No result can be reached, which is exit 2. The message names the file and the cause."""

    def __init__(
        self, message: str, next: str, place: Place | None = None, more: "tuple[Finding, ...]" = ()
    ) -> None:
        super().__init__(message, next, place, more)  # all of them, so that it can be pickled

    @cached_property
    def findings(self) -> "tuple[Finding, ...]":
        message, next, place, more = self.args
        return (UNUSABLE_INPUT.finding(message, next, place), *more)

    def __str__(self) -> str:
        return self.findings[0].message


def as_unusable(error: Exception) -> UnusableInput:
    """Word any error for users, who never see a traceback."""
    if isinstance(error, UnusableInput):
        return error
    if _is_out_of_memory(error):
        return UnusableInput("There is too little memory to go on.", _MORE_MEMORY)
    if isinstance(error, OSError):
        cause = error.strerror or str(error) or type(error).__name__
        subject = error.filename or "The system refused"
        return UnusableInput(f"{subject}: {cause}.", remedy_for(error))
    return UnusableInput(
        f"evidence-ladder itself failed: {type(error).__name__}: {error}",
        "Report this as a bug, with the command and its input files.",
    )


def remedy_for(error: OSError) -> str:
    """Return the next action for an error of the operating system."""
    if "temporary directory" in str(error):
        return "Set TMPDIR to a folder that can be written, and has free space."
    return _REMEDIES.get(error.errno, "Check the path and its permissions.")


def _is_out_of_memory(error: Exception) -> bool:
    """Short of memory, Python also fails to load a library or to start a thread."""
    signs = ("failed to map segment", "cannot allocate memory", "can't start new thread")
    if isinstance(error, ImportError | RuntimeError):
        return any(sign in str(error).lower() for sign in signs)
    return isinstance(error, MemoryError)
