"""JaCoCo's XML, which Kover and Pester write too."""

import posixpath
from collections.abc import Iterable
from functools import lru_cache

from evidence_ladder.model.coverage import CoverageReport, Format
from evidence_ladder.reports.coverage.rows import (
    MEMO,
    BadValue,
    Record,
    Row,
    amount,
    counted_branches,
    line_number,
    read_rows,
    record_of,
    was_hit,
)
from evidence_ladder.reports.xml import Attributes, Closer, Document


def read_jacoco(pieces: Iterable[str], name: str) -> CoverageReport:
    reader = _Reader(name)
    read_rows(reader.document, pieces)
    return CoverageReport(name, Format.JACOCO, reader.records)


class _Reader:
    def __init__(self, name: str) -> None:
        self.records: list[Record] = []
        self._package = ""
        self._rows: list[Row] = []
        self._has_code = False
        self.document = Document(name)
        self.document.openers = {
            "package": self._open_package,
            "sourcefile": self._open_file,
            "line": self._open_line,
            "counter": self._open_counter,
        }

    def _open_package(self, attributes: Attributes) -> None:
        self._package = attributes.get("name", "")

    def _open_file(self, attributes: Attributes) -> Closer:
        if not attributes.get("name"):
            raise BadValue("has a source file with no `name`")
        # Pester repeats the package's last folders in the file's name.
        path = posixpath.join(self._package, posixpath.basename(attributes["name"]))
        self._rows, self._has_code = [], False

        def close() -> None:
            # Code that was compiled without line numbers is unmeasured, not wholly covered.
            if self._rows or not self._has_code:
                self.records.append((path, record_of(self._rows)))

        return close

    def _open_line(self, attributes: Attributes) -> None:
        get = attributes.get
        self._rows.append(_row(get("nr"), get("ci", "0"), get("mb", "0"), get("cb", "0")))

    def _open_counter(self, _: Attributes) -> None:
        self._has_code = True


@lru_cache(MEMO)
def _row(number: str | None, instructions_run: str, missed: str, taken: str) -> Row:
    line, covered = line_number(number), amount(taken, "branch count")
    branches = counted_branches(line, amount(missed, "branch count") + covered, covered)
    return Row(line, was_hit(instructions_run), branches)
