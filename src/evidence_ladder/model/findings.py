"""What rules find, and what they could not check."""

from typing import Annotated

from msgspec import Meta

from evidence_ladder.model.place import Place
from evidence_ladder.model.records import Count, Record, doc
from evidence_ladder.model.rule import Weight

# A stored verdict may hold the rule of a later release, so only the form of an id is checked.
RuleId = Annotated[str, Meta(pattern=r"^[a-z]+(-[a-z]+)*(?![\s\S])", max_length=64)]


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


def fault_of(finding: Finding) -> object:
    """Return a key that is equal for findings which blame one edit, each for another law."""
    if finding.detail is None:
        return finding
    return finding.rule, finding.weight, finding.amended, finding.place, finding.detail
