"""The single edits that a change is made of, and how a finding names those that it objects to."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from evidence_ladder.model.place import Place

# In `Finding.edits`: the finding is about the law's changed functions alone.
LAW_CODE = "code"


def edit_key(path: str, steps: Sequence[str] = ()) -> str:
    """Name a test or a helper by its file and scopes in the base. A path alone names a file."""
    return "::".join([path, *steps])


class Effect(Enum):
    """What an edit of the gate does to the verdict."""

    WEAKENS = auto()  # an error
    IS_LISTED = auto()  # a warning, so that the reviewer sees it
    NONE = auto()  # no finding of its own, though another rule may object to it


class GateEdit(NamedTuple):
    """An edit of the manifest, or of something else that decides what counts as evidence."""

    what: str  # completes "The change …"
    place: Place
    subject: str  # what is edited, such as `severity`. Amendments store it, so it never changes.
    state: Sequence[object]  # the edit in full, free of line numbers and wording
    law: str | None = None
    effect: Effect = Effect.WEAKENS
    action: str | None = None  # if there is a better fix than undoing it
    detail: str | None = None

    @property
    def key(self) -> str:
        return gate_key(self.subject)


def gate_key(subject: str) -> str:
    return f"gate:{subject}"
