"""The one error that users see."""

from evidence_ladder.model.rules import Finding, Place, Rule, Weight


class UnusableInput(Exception):
    """No result can be reached, which is exit 2. The message names the file and the cause."""

    def __init__(
        self, message: str, next: str, place: Place | None = None, more: tuple[Finding, ...] = ()
    ) -> None:
        super().__init__(message, next, place, more)  # all of them, so that it can be pickled
        self.findings = (Finding(Rule.UNUSABLE_INPUT, Weight.ERROR, message, next, place), *more)

    def __str__(self) -> str:
        return self.findings[0].message


def as_unusable(error: Exception) -> UnusableInput:
    """Word any error for users, who never see a traceback."""
    if isinstance(error, UnusableInput):
        return error
    if isinstance(error, OSError) and error.filename:
        return UnusableInput(
            f"{error.filename}: {error.strerror}", "Check the path and its permissions."
        )
    return UnusableInput(
        f"evidence-ladder itself failed: {type(error).__name__}: {error}",
        "Report this as a bug, with the command and its input files.",
    )
