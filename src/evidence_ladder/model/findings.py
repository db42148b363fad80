"""Rules, and the findings that they give."""

from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta

from evidence_ladder.model.records import Count, Record, doc

# A stored verdict may hold the rule of a later release, so only the form of an id is checked.
RuleId = Annotated[str, Meta(pattern=r"^[a-z]+(-[a-z]+)*(?![\s\S])", max_length=64)]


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


class Place(NamedTuple):
    """A file, relative to the root with forward slashes, and perhaps a line of it."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def is_inside_root(self) -> bool:
        """A report, or a file that a stranger's verdict names, may lie anywhere."""
        names = self.file.replace("\\", "/").split("/")
        return bool(names[0]) and not names[0].endswith(":") and ".." not in names


class Finding(Record, frozen=True, rename={"weight": "level"}):
    """What is wrong, where, and the next action. Both texts are plain, never markup."""

    rule: RuleId
    weight: Weight
    law: str | None
    message: Annotated[str, doc("What is wrong.")]
    next: Annotated[str, doc("The next action.")]
    file: str | None
    line: Count | None
    detail: Annotated[str | None, doc("Lines to show as they are: a diff, a failure's text.")]
    inherited: Annotated[bool, doc("A gap that the baseline has too.")] = False
    excerpt: Annotated[str | None, doc("Numbered lines of the code in question.")] = None
    amended: Annotated[bool, doc("An error that an amendment makes a warning.")] = False
    edits: tuple[str, ...] = ()  # the keys of the edits that it objects to; not in the JSON

    @property
    def place(self) -> Place | None:
        return Place(self.file, self.line) if self.file else None


class NotChecked(Record, frozen=True):
    rule: RuleId
    reason: str


class Rule(NamedTuple):
    """One rule, declared beside the function that applies it, and listed in `rules.registry`."""

    id: str  # also the anchor of its section in docs/rules.md
    level: Weight  # unless `rules` sets another
    meaning: str
    remedy: str
    details: str = ""  # more Markdown, for the docs alone
    set_by: SetBy = SetBy.MANIFEST
    holds_in_prototypes: bool = False  # `[prototype]` does not make its errors warnings
    noun: tuple[str, str] | None = None  # how a headline counts its errors: one, and several

    def at(self, level: Weight) -> "Rule":
        """The same rule, for a finding that counts for more or less than its others."""
        return self._replace(level=level)

    def finding(
        self,
        message: str,
        next: str,
        place: Place | None = None,
        law: str | None = None,
        detail: str | None = None,
        edits: tuple[str, ...] = (),
    ) -> Finding:
        file, line = place or (None, None)
        return Finding(self.id, self.level, law, message, next, file, line, detail, edits=edits)

    def not_checked(self, reason: str) -> NotChecked:
        return NotChecked(self.id, reason)
