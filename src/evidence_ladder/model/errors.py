"""The one error that users see."""

from evidence_ladder.model.findings import Finding, Place, Rule, SetBy, Weight

UNUSABLE_INPUT = Rule(
    "unusable-input",
    Weight.ERROR,
    meaning="No verdict could be reached: an input is missing, empty, cut, malformed or stale.",
    remedy="Fix the file that the finding names. This rule cannot be turned off.",
    set_by=SetBy.NOBODY,
)


class UnusableInput(Exception):
    """No result can be reached, which is exit 2. The message names the file and the cause."""

    def __init__(
        self, message: str, next: str, place: Place | None = None, more: tuple[Finding, ...] = ()
    ) -> None:
        super().__init__(message, next, place, more)  # all of them, so that it can be pickled
        self.findings = (UNUSABLE_INPUT.finding(message, next, place), *more)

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
