"""Telling code that the tests only loaded from code that they called."""

import re
from collections.abc import Mapping

from evidence_ladder.languages import language_of, outline
from evidence_ladder.model.coverage import Coverage, FileCoverage
from evidence_ladder.model.law_code import Lines
from evidence_ladder.model.tree import Tree
from evidence_ladder.rules.measure import measured_file

_ONLY_FUNCTIONS_ARE_MEASURED = (".go", ".rs")
_RETURN = re.compile(rb"\n[ \t]+return\b")


def is_idle(files: Mapping[str, Lines], coverage: Coverage | None, tree: Tree) -> bool:
    """Return True if the code has functions and no line of them ran, as after a mere import."""
    records = {path: record for path in files if (record := measured_file(coverage, path))}
    if not any(record.missed for record in records.values()):
        return False
    has_missed_function = False
    for path, record in records.items():
        lines, data = files[path], tree.read(path)
        ran = _lines_that_ran(record, lines)
        if ran and _may_have_run_a_function(path, data, ran):
            return False
        bodies = outline(path, data).functions
        if any(ran.intersection(body) for body in bodies):
            return False
        missed = set(record.missed) if lines is None else lines.intersection(record.missed)
        has_missed_function |= any(missed.intersection(body) for body in bodies)
    return has_missed_function


def _lines_that_ran(record: FileCoverage, lines: Lines) -> set[int]:
    ran = set(record.run_lines) if record.blocks else set(record.lines).difference(record.missed)
    return ran if lines is None else ran & lines


def _may_have_run_a_function(path: str, data: bytes, ran: set[int]) -> bool:
    """Settle the usual case without parsing: a line that starts with `return` ran."""
    language = language_of(path)
    if path.endswith(_ONLY_FUNCTIONS_ARE_MEASURED) or not (language and language.is_parsed):
        return True
    line, counted_to = 1, 0
    for found in _RETURN.finditer(data):
        line += data.count(b"\n", counted_to, found.end())
        counted_to = found.end()
        if line in ran:
            return True
    return False
