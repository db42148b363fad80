"""A rule, and how much its findings count."""

from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.place import Place

if TYPE_CHECKING:
    from evidence_ladder.model.findings import Finding, NotChecked


class Weight(StrEnum):
    """How much a finding counts: `level` in the JSON. Only a rule's setting is ever OFF."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"
    OFF = "off"


class SetBy(StrEnum):
    """Whose `rules` may change a rule's level."""

    MANIFEST = "manifest"
    BASE = "base"  # the base's manifest, so that a change cannot switch the rule off
    NOBODY = "nobody"


class Rule(NamedTuple):
    """One rule. `rules.registry` lists each, and the function that applies it."""

    id: str  # also the anchor of its section in docs/rules.md
    level: Weight  # unless `rules` sets another
    meaning: str
    remedy: str
    details: str = ""  # more Markdown, for the docs alone
    set_by: SetBy = SetBy.MANIFEST
    holds_in_prototypes: bool = False  # `[prototype]` does not make its errors warnings
    noun: tuple[str, str] | None = None  # how a headline counts its errors: one, and several

    def at(self, level: Weight) -> "Rule":
        """Return the same rule, for a finding that counts for more or less than its others."""
        return self._replace(level=level)

    def finding(
        self,
        message: str,
        next: str,
        place: Place | None = None,
        law: str | None = None,
        detail: str | None = None,
        edits: tuple[str, ...] = (),
    ) -> "Finding":
        from evidence_ladder.model.findings import Finding

        file, line = place or (None, None)
        return Finding(self.id, self.level, law, message, next, file, line, detail, edits=edits)

    def not_checked(self, reason: str) -> "NotChecked":
        from evidence_ladder.model.findings import NotChecked

        return NotChecked(self.id, reason)
