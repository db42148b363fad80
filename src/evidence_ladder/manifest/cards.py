"""The laws of a Markdown file. A card is a heading that starts with an id, with fields below."""

import re
from typing import NamedTuple

from evidence_ladder.linking.ids import identity
from evidence_ladder.manifest.card_fields import (
    Label,
    Value,
    label_of,
    leading_id,
    read_fields,
    severity_in,
    with_plain_hyphens,
    without_notes,
)
from evidence_ladder.manifest.catalogs import mention, mentions_in, read_table
from evidence_ladder.manifest.entries import Form, LawEntry, prefix
from evidence_ladder.manifest.fields import Origin
from evidence_ladder.manifest.markdown import Heading, Indented, Table, TextLine, plain, read_blocks
from evidence_ladder.model.laws import UnreadLaw
from evidence_ladder.model.place import Place

_FIELD = re.compile(r"([^:：]{1,80})[:：](?!:)(?:(?:\*\*|__|\*|_)(?=\s|$))?")
_BOLD_FIELD = re.compile(r"\*\*([^*:：]{1,80})[:：]\*\*")
_NEXT_FIELD = re.compile(r"(?:\s[|/·]\s|[｜／]|<br ?/?>)(?=[^:：|/]{1,30}[:：](?!:))")
_MENTION = re.compile(r"(?<![A-Za-z0-9])(?:LAW|TERM)[-_\u2010-\u2015]\w")
_MISTYPED_ID = re.compile(
    r"[\W\d_]{0,16}(?:(?:LAW|TERM)(?![A-Z]| (?i:catalog|card|list|map|index|template)|\s*一覧)\W*\w"
    r"|(?i:law|term)[_.:/]\w)"
)
_ONE_LINE = (Label.SEVERITY, Label.OWNER, Label.ID, Label.TYPE)
_START_WITH_THE_ID = "Start the heading with the law's id, as in `## LAW-stock-non-negative`."


class _Card(NamedTuple):
    id: str
    heading: Heading
    values: list[Value]

    @property
    def is_meant(self) -> bool:
        """`## Non-goals` and `## Law-Driven Engineering` start with the shape of an id too."""
        start = prefix(self.id)
        if start in ("LAW", "TERM") or (start in ("law", "term") and self.values):
            return True
        has_severity = any(value.label is Label.SEVERITY for value in self.values)
        return has_severity and (start.isupper() or start in ("Law", "Term"))


class _OpenField(NamedTuple):
    """A field whose value may go on in the lines below."""

    label: Label
    indent: int  # lines that are indented further belong to it
    awaited: bool  # nothing of the value has come yet


def read_cards(text: str, origin: Origin) -> list[LawEntry]:
    """Return the cards and the catalogs' rows of one file, from the top."""
    reader = _Reader(origin)
    for block in read_blocks(text, origin):
        if isinstance(block, Heading):
            reader.heading(block)
        elif isinstance(block, Table):
            reader.table(block)
        elif isinstance(block, Indented):
            reader.indented(block)
        else:
            reader.text(block)
    reader.close_cards(0)
    return sorted(reader.entries, key=lambda entry: entry.place)


class _Reader:
    def __init__(self, origin: Origin) -> None:
        self.entries: list[LawEntry] = []
        self._origin = origin
        self._cards: list[_Card] = []  # those that are open, outermost first
        self._field: _OpenField | None = None
        self._unclaimed_id = False  # the section names a law, but not as a card's heading does
        self._mistyped: Heading | None = None  # of the open section, if it is like `LAW pay`
        self._other_law = False  # a line of the section starts with the id of no open card

    def heading(self, heading: Heading) -> None:
        self.close_cards(heading.level)
        self._field = None
        id = leading_id(heading.text)
        self._unclaimed_id = bool(_MENTION.search(heading.text)) and not (id and _MENTION.match(id))
        self._other_law = False
        if id or (self._mistyped and heading.level <= self._mistyped.level):
            self._mistyped = None
        if not id and _MISTYPED_ID.match(with_plain_hyphens(heading.text[:500])):
            self._mistyped = heading
        if id and all(identity(id) != identity(card.id) for card in self._cards):
            self._cards.append(_Card(id, heading, []))
        elif label := label_of(heading.text):
            self._field = _OpenField(label, -1, awaited=True)
        else:
            self._read_fields(TextLine(heading.line, heading.text, -1))

    def table(self, table: Table) -> None:
        self._field = None
        if entries := read_table(table, self._origin):
            self.entries += entries
            return
        self.entries += mentions_in(table, self._origin)
        # A card's fields may be set as a table: `| Severity | S0 |`.
        header_is_field = len(table.header.cells) == 2 and severity_in(table.header.cells[1])
        rows = [table.header, *table.rows] if header_is_field else table.rows
        for row in rows:
            if len(row.cells) > 1 and (label := label_of(row.cells[0])):
                self._add(Value(label, row.cells[1], row.line))

    def indented(self, block: Indented) -> None:
        """An example, unless an open card still lacks its severity or a field its value."""
        card = self._cards[-1] if self._cards else None
        is_lacking = card and not any(value.label is Label.SEVERITY for value in card.values)
        is_awaited = card and self._field and self._field.awaited
        if (is_lacking or is_awaited) and not any(
            line.text.startswith(("#", "|")) for line in block.lines
        ):
            for line in block.lines:
                self.text(line)

    def text(self, text: TextLine) -> None:
        field = self._field
        if not text.text:
            self._field = field if field and field.awaited else None
        elif self._read_fields(text):
            return
        elif field and _continues(field, text):
            self._add(Value(field.label, text.text, text.line))
            # A list that is level with its label goes on as if it were indented.
            indent = min(field.indent, text.indent - 1) if text.bulleted else field.indent
            self._field = _OpenField(field.label, indent, awaited=False)
        else:
            self._field = None
            self._note_a_law_in(text)
            unread = self._origin.errors.unread
            above = Place(self._origin.path, text.line - 1)
            if unread and unread[-1].place == above and severity_in(text.text):
                unread.pop()  # a list of what each severity means

    def _note_a_law_in(self, text: TextLine) -> None:
        """A line such as `**LAW-pay**` or `- LAW-pay (S0)`, which is neither a card nor a row."""
        id = leading_id(text.text) if "LAW" in text.text or "TERM" in text.text else None
        if id and _MENTION.match(id) and all(identity(id) != identity(c.id) for c in self._cards):
            self._other_law = True
            if re.search(r"\bS[0-3]\b", text.text):
                place = Place(self._origin.path, text.line)
                self.entries.append(mention(id, place, text.text))

    def close_cards(self, level: int) -> None:
        while self._cards and self._cards[-1].heading.level >= level:
            card = self._cards.pop()
            if card.is_meant:
                entry = read_fields(
                    card.id, card.heading.line, Form.CARD, card.values, self._origin
                )
                self.entries.append(entry._replace(statement=entry.statement or _title(card)))
            elif self._cards:
                self._cards[-1].values.extend(card.values)
            else:
                for value in card.values:
                    self._pass_over(value)

    def _read_fields(self, text: TextLine) -> bool:
        """Return True if the line has a label of ours. `Severity: S1 | Owner: shop` has two."""
        first, *more = _NEXT_FIELD.split(text.text)
        later = list(filter(None, map(_labelled, more)))
        fields = list(filter(None, [_labelled(first if later else text.text), *later]))
        in_scope = self._field and self._field.label is Label.SCOPE
        if in_scope and self._field and text.indent > self._field.indent:
            fields = [field for field in fields if field[0] is not Label.FILE]
        for label, value in fields:
            self._field = _OpenField(label, text.indent, awaited=not value)
            if value:
                self._add(Value(label, value, text.line))
        return bool(fields)

    def _add(self, value: Value) -> None:
        if value.label is Label.ID:
            named = identity(leading_id(value.text) or "")
            self._unclaimed_id |= bool(named) and all(named != identity(c.id) for c in self._cards)
        elif _is_severity(value) and (self._unclaimed_id or self._mistyped):
            self._origin.errors.add(
                "This severity belongs to no card: the heading above does not start with an id.",
                _START_WITH_THE_ID,
                Place(self._origin.path, value.line),
            )
        elif not self._cards:
            self._pass_over(value)
        else:
            values = self._cards[-1].values
            if self._other_law and _is_severity(value) and any(map(_is_severity, values)):
                self._pass_over(value)
            values.append(value)

    def _pass_over(self, value: Value) -> None:
        """Warn of a field that is of no card, if it makes its section look like a law."""
        is_meaning = value.label in (Label.STATEMENT, Label.DESCRIPTION)
        if _is_severity(value) or (is_meaning and self._mistyped):
            what = "severity" if _is_severity(value) else "statement"
            self._origin.errors.unread.append(
                UnreadLaw(
                    f"This {what} belongs to no card, so no law is read from it.",
                    f"{_START_WITH_THE_ID} If it is an example, put it in a code block.",
                    Place(self._origin.path, value.line),
                    severity_in(value.text) if _is_severity(value) else None,
                )
            )


def _is_severity(value: Value) -> bool:
    return value.label is Label.SEVERITY and severity_in(value.text) is not None


def _labelled(text: str) -> tuple[Label, str] | None:
    field = _BOLD_FIELD.match(text.lstrip()) or _FIELD.match(text.lstrip())
    label = label_of(field[1]) if field else None
    return (label, text.lstrip()[field.end() :].strip()) if field and label else None


def _continues(field: _OpenField, text: TextLine) -> bool:
    if field.label in _ONE_LINE and not field.awaited:
        return False
    if text.indent > field.indent:
        return True
    is_prose = field.label is Label.STATEMENT and not text.bulleted
    return (field.awaited or is_prose) and not _FIELD.match(text.text)


def _title(card: _Card) -> str | None:
    """What the heading says after the id."""
    text = plain(card.heading.text)
    after = (text if card.id in text else with_plain_hyphens(text)).partition(card.id)[2]
    return without_notes(after).strip(" \u3000:：-–—]】") or None
