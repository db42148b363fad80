"""Markdown tables with a law in each row: catalogs, vocabulary catalogs and grounding maps."""

import re
from collections.abc import Iterator, Sequence

from evidence_ladder.manifest.card_fields import Label, Value, label_of, leading_id, read_fields
from evidence_ladder.manifest.entries import Form, LawEntry, is_term, parse_severity, prefix
from evidence_ladder.manifest.fields import Origin
from evidence_ladder.manifest.markdown import Table, plain
from evidence_ladder.model.laws import UnreadLaw
from evidence_ladder.model.place import Place
from evidence_ladder.model.words import code

_GROUNDING = {
    *(Label.TEST, Label.UNIT_TEST, Label.INTEGRATION_TEST, Label.FAILURE_TEST),
    *(Label.VIOLATION_TEST, Label.TELEMETRY, Label.TERMS),
}
_MEANINGS = {Label.STATEMENT, Label.DESCRIPTION}
_VOCABULARY = {*_MEANINGS, Label.OWNER, Label.TYPE, Label.SEVERITY}
_SEVERITY = re.compile(r"[\W_]*[SsＳ][0-3０-３](?!\w)")
_LIKE_AN_ID = re.compile(r"[\W_]*(?:LAW|TERM)(?![A-Z])\W*\w")
_WRITE_AN_ID = "Write an id such as `LAW-stock-non-negative`, or remove the row."


def read_table(table: Table, origin: Origin) -> list[LawEntry]:
    """Return an entry for each row. None, if the table has no column of ids."""
    labels = [label_of(cell) for cell in table.header.cells]
    column = _id_column(table, labels)
    if column is None:
        return []
    headers = {plain(cell).lower() for cell in table.header.cells}
    entries = []
    for row in table.rows:
        cell = row.cells[column] if column < len(row.cells) else ""
        values = [
            Value(label, text, row.line)
            for label, text in zip(labels, row.cells, strict=False)
            if label and label is not Label.ID
        ]
        id = leading_id(cell)
        if not id:
            _check_row_without_id(plain(cell), values, Place(origin.path, row.line), origin)
        elif form := _form_of_row(id, labels, headers):
            entries.append(_read_row(id, row.line, form, values, origin))
    return entries


def _form_of_row(id: str, labels: Sequence[Label | None], headers: set[str]) -> Form | None:
    """Tell from the table's columns whether a row is of a catalog, a vocabulary or a map."""
    if Label.SEVERITY in labels:
        return Form.ROW
    is_vocabulary = {"meaning", "context", "type"} <= headers
    if (is_term(id) or is_vocabulary) and not _MEANINGS.isdisjoint(labels):
        return Form.VOCABULARY
    if _is_usual(id) or "law id" in headers:
        return Form.MAP
    return None


def _read_row(id: str, line: int, form: Form, values: list[Value], origin: Origin) -> LawEntry:
    if form is Form.VOCABULARY:
        values = [value for value in map(_type_as_severity, values) if value.label in _VOCABULARY]
        return read_fields(id, line, form, values, origin)._replace(is_term=True)
    if form is Form.MAP:
        values = [value for value in values if value.label in _GROUNDING]
    return read_fields(id, line, form, values, origin)


def mentions_in(table: Table, origin: Origin) -> Iterator[LawEntry]:
    """The ids that stand beside a severity in any other table. They must be defined elsewhere."""
    for row in [table.header, *table.rows]:
        if any(map(_SEVERITY.match, row.cells)):
            for id in filter(None, map(leading_id, row.cells)):
                if _is_usual(id):
                    yield mention(id, Place(origin.path, row.line), " ".join(row.cells))


def mention(id: str, place: Place, line: str) -> LawEntry:
    """Make the entry for an id that stands beside a severity, and defines no law."""
    gravest = min(re.findall(r"\bS[0-3]\b", line.upper()), default="")
    return LawEntry(id, place, Form.MAP, is_term(id), severity_beside=parse_severity(gravest))


def _is_usual(id: str) -> bool:
    return prefix(id).upper() in ("LAW", "TERM")


def _id_column(table: Table, labels: Sequence[Label | None]) -> int | None:
    """A table may have both `ID` and `Law`, with a row number or a title in one of them."""
    for is_an_id in (leading_id, _LIKE_AN_ID.match):
        for row in table.rows:
            for column, (label, cell) in enumerate(zip(labels, row.cells, strict=False)):
                if label is Label.ID and is_an_id(cell):
                    return column
    return None


def _type_as_severity(value: Value) -> Value:
    is_severity = value.label is Label.TYPE and _SEVERITY.match(value.text)
    return value._replace(label=Label.SEVERITY) if is_severity else value


def _check_row_without_id(cell: str, values: Sequence[Value], place: Place, origin: Origin) -> None:
    if any(value.label is Label.SEVERITY and re.search(r"\d", value.text) for value in values):
        message = f"This row of the catalog has a severity, but {code(cell)} is not an id."
        origin.errors.add(message, _WRITE_AN_ID, place)
    elif _LIKE_AN_ID.match(cell):
        message = f"{code(cell)} is not an id, so this row is not read."
        origin.errors.unread.append(UnreadLaw(message, _WRITE_AN_ID, place))
