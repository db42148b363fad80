"""A Markdown table with ID and Severity columns: one law a row."""

import re

from evidence_ladder.manifest.entries import Entry, Form
from evidence_ladder.manifest.fields import Origin
from evidence_ladder.manifest.labels import Label, label_of
from evidence_ladder.manifest.markdown import Table, plain
from evidence_ladder.manifest.prose import Value, leading_id, read_prose
from evidence_ladder.model.rules import Place
from evidence_ladder.model.words import code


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
