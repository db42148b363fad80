"""Markdown law cards: a heading that starts with an id, and labelled fields below it."""

import re
from typing import NamedTuple

from evidence_ladder.linking.ids import identity
from evidence_ladder.manifest.entries import Entry, Form, prefix
from evidence_ladder.manifest.fields import Origin
from evidence_ladder.manifest.markdown import Heading, Table, Text, plain, read_blocks
from evidence_ladder.manifest.prose import (
    Label,
    Value,
    label_of,
    leading_id,
    read_prose,
    severity_in,
    without_notes,
)
from evidence_ladder.model.findings import Place
from evidence_ladder.model.words import code

_FIELD = re.compile(r"([^:：]{1,80})[:：](?!:)(?:(?:\*\*|__|\*|_)(?=\s|$))?")
_BOLD_FIELD = re.compile(r"\*\*([^*:：]{1,80})[:：]\*\*")
_NEXT_FIELD = re.compile(r"(?:\s[|/·]\s|[｜／]|<br ?/?>)(?=[^:：|/]{1,30}[:：](?!:))")
_MENTION = re.compile(r"(?<![A-Za-z0-9])(?:LAW|TERM)[-_]\w")
_ONE_LINE = (Label.SEVERITY, Label.OWNER, Label.ID)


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


def read_cards(text: str, origin: Origin) -> list[Entry]:
    """The cards and the catalogs' rows of one file, from the top."""
    reader = _Reader(origin)
    for block in read_blocks(text, origin):
        if isinstance(block, Heading):
            reader.heading(block)
        elif isinstance(block, Table):
            reader.table(block)
        else:
            reader.text(block)
    reader.close_cards(0)
    return sorted(reader.entries, key=lambda entry: entry.place)


class _Reader:
    def __init__(self, origin: Origin) -> None:
        self.entries: list[Entry] = []
        self._origin = origin
        self._cards: list[_Card] = []  # those that are open, outermost first
        self._field: _OpenField | None = None
        self._unclaimed_id = False  # the section names a law, but not as a card's heading does

    def heading(self, heading: Heading) -> None:
        self.close_cards(heading.level)
        self._field = None
        id = leading_id(heading.text)
        self._unclaimed_id = bool(_MENTION.search(heading.text)) and not (id and _MENTION.match(id))
        if id and all(identity(id) != identity(card.id) for card in self._cards):
            self._cards.append(_Card(id, heading, []))
        elif label := label_of(heading.text):
            self._field = _OpenField(label, -1, awaited=True)
        else:
            self._read_fields(Text(heading.line, heading.text, -1))

    def table(self, table: Table) -> None:
        self._field = None
        if entries := read_catalog(table, self._origin):
            self.entries += entries
            return
        # A card's fields may be set as a table: `| Severity | S0 |`.
        header_is_field = len(table.header.cells) == 2 and severity_in(table.header.cells[1])
        for row in [table.header] * bool(header_is_field) + table.rows:
            if len(row.cells) > 1 and (label := label_of(row.cells[0])):
                self._add(Value(label, row.cells[1], row.line))

    def text(self, text: Text) -> None:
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

    def close_cards(self, level: int) -> None:
        while self._cards and self._cards[-1].heading.level >= level:
            card = self._cards.pop()
            if card.is_meant:
                entry = read_prose(card.id, card.heading.line, Form.CARD, card.values, self._origin)
                self.entries.append(entry._replace(statement=entry.statement or _title(card)))
            elif self._cards:
                self._cards[-1].values.extend(card.values)

    def _read_fields(self, text: Text) -> bool:
        """Whether the line has a label of ours. `Severity: S1 | Owner: shop` has two."""
        first, *more = _NEXT_FIELD.split(text.text)
        later = list(filter(None, map(_labelled, more)))
        fields = list(filter(None, [_labelled(first if later else text.text), *later]))
        for label, value in fields:
            self._field = _OpenField(label, text.indent, awaited=not value)
            if value:
                self._add(Value(label, value, text.line))
        return bool(fields)

    def _add(self, value: Value) -> None:
        if value.label is Label.ID:
            named = identity(leading_id(value.text) or "")
            self._unclaimed_id |= bool(named) and all(named != identity(c.id) for c in self._cards)
        elif value.label is Label.SEVERITY and self._unclaimed_id and severity_in(value.text):
            self._origin.faults.add(
                "This severity belongs to no card: the heading above does not start with the id.",
                "Start that heading with the law's id, as in `## LAW-stock-non-negative`.",
                Place(self._origin.path, value.line),
            )
        elif self._cards:
            self._cards[-1].values.append(value)


def _labelled(text: str) -> tuple[Label, str] | None:
    field = _BOLD_FIELD.match(text.lstrip()) or _FIELD.match(text.lstrip())
    label = label_of(field[1]) if field else None
    return (label, text.lstrip()[field.end() :].strip()) if field and label else None


def _continues(field: _OpenField, text: Text) -> bool:
    if field.label in _ONE_LINE and not field.awaited:
        return False
    if text.indent > field.indent:
        return True
    is_prose = field.label is Label.STATEMENT and not text.bulleted
    return (field.awaited or is_prose) and not _FIELD.match(text.text)


def _title(card: _Card) -> str | None:
    """What the heading says after the id."""
    after = plain(card.heading.text).partition(card.id)[2]
    return without_notes(after).strip(" \u3000:：-–—]】") or None


def read_catalog(table: Table, origin: Origin) -> list[Entry]:
    """Nothing, if the table is of another kind."""
    labels = [label_of(cell) for cell in table.header.cells]
    column = _id_column(table, labels) if Label.SEVERITY in labels else None
    if column is None:
        return []
    entries = []
    for row in table.rows:
        cell = row.cells[column] if column < len(row.cells) else ""
        values = [
            Value(label, text, row.line)
            for label, text in zip(labels, row.cells, strict=False)
            if label and label is not Label.ID
        ]
        if id := leading_id(cell):
            entries.append(read_prose(id, row.line, Form.ROW, values, origin))
        elif any(one.label is Label.SEVERITY and re.search(r"\d", one.text) for one in values):
            origin.faults.add(
                f"This row of the catalog has a severity, but {code(plain(cell))} is not an id.",
                "Write an id such as `LAW-stock-non-negative`, or remove the row.",
                Place(origin.path, row.line),
            )
    return entries


def _id_column(table: Table, labels: list[Label | None]) -> int | None:
    """A table may have both `ID` and `Law`, with a row number or a title in one of them."""
    for row in table.rows:
        for column, (label, cell) in enumerate(zip(labels, row.cells, strict=False)):
            if label is Label.ID and leading_id(cell):
                return column
    return None
