"""The faults of a manifest, gathered so that one run reports them all."""

from collections.abc import Collection
from typing import NoReturn

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.rules import Finding, Place, Rule, Weight
from evidence_ladder.model.words import code, nearest

MOST_FAULTS = 500


class Faults:
    def __init__(self) -> None:
        self._found: dict[Finding, None] = {}  # an ordered set

    def __len__(self) -> int:
        return len(self._found)

    def add(self, message: str, next: str, place: Place | None) -> None:
        self._found[Finding(Rule.UNUSABLE_INPUT, Weight.ERROR, message, next, place)] = None
        if len(self._found) >= MOST_FAULTS:
            self._raise(
                Finding(
                    Rule.UNUSABLE_INPUT,
                    Weight.ERROR,
                    f"Reading stopped after {MOST_FAULTS} faults.",
                    "Fix these, then run `evidence-ladder validate` to see the rest.",
                )
            )

    def absorb(self, error: UnusableInput) -> None:
        for finding in error.findings:
            self.add(finding.message, finding.next, finding.place)

    def raise_any(self) -> None:
        if self._found:
            self._raise()

    def _raise(self, *last: Finding) -> NoReturn:
        """File by file, from the top."""
        first, *more = sorted(self._found, key=_position)
        raise UnusableInput(first.message, first.next, first.place, (*more, *last))


def _position(finding: Finding) -> tuple[str, int]:
    return (finding.place.file, finding.place.line or 0) if finding.place else ("", 0)


def suggestion(word: str, choices: Collection[str]) -> str:
    """The next action for a word that is none of the choices."""
    close = nearest(word[:80], choices)
    listed = f"Use one of: {', '.join(choices)}."
    return f"Did you mean {code(close)}? {listed}" if close else listed
