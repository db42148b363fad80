"""Clover XML, as OpenClover, PHPUnit and Istanbul write it."""

from collections import Counter
from collections.abc import Iterable

from evidence_ladder.model.coverage import Branches, CoverageReport, Format
from evidence_ladder.reports.coverage.rows import (
    BadValue,
    Record,
    Row,
    amount,
    line_number,
    read_rows,
    record_of,
    was_hit,
)
from evidence_ladder.reports.xml import Attributes, Closer, Document


def read_clover(pieces: Iterable[str], name: str) -> CoverageReport:
    reader = _Reader(name)
    read_rows(reader.document, pieces)
    return CoverageReport(name, Format.CLOVER, reader.records)


class _Reader:
    def __init__(self, name: str) -> None:
        self.records: list[Record] = []
        self._rows: list[Row] = []
        self._branches: Counter[int] = Counter()  # by line, which may hold several conditions
        self._taken: Counter[int] = Counter()
        self._has_code = False
        self.document = Document(name)
        self.document.openers = {
            "file": self._open_file,
            "line": self._open_line,
            "metrics": self._open_metrics,
        }

    def _open_file(self, attributes: Attributes) -> Closer:
        path = attributes.get("path") or attributes.get("name")
        if not path:
            raise BadValue("has a file with no `path` or `name`")
        self._rows, self._branches, self._taken, self._has_code = [], Counter(), Counter(), False

        def close() -> None:
            branches = [Branches(at, n, self._taken[at]) for at, n in self._branches.items() if n]
            # A summary that lists no lines leaves the file unmeasured, not wholly covered.
            if self._rows or not self._has_code:
                self.records.append((path, record_of(self._rows, branches)))

        return close

    def _open_metrics(self, attributes: Attributes) -> None:
        self._has_code |= attributes.get("statements", "0") != "0"

    def _open_line(self, attributes: Attributes) -> None:
        kind = attributes.get("type", "").lower()
        if kind == "method":
            return
        line = line_number(attributes.get("num"))
        if kind != "cond":
            self._rows.append(Row(line, was_hit(attributes.get("count"))))
            return
        true, false = attributes.get("truecount", "0"), attributes.get("falsecount", "0")
        if "count" in attributes:  # Istanbul: how many branches were taken, and how many were not
            taken = amount(true, "branch count")
            total, ran = taken + amount(false, "branch count"), was_hit(attributes["count"])
        else:  # OpenClover: how often the condition was true, and how often false
            taken = was_hit(true) + was_hit(false)
            total, ran = 2, taken > 0
        self._rows.append(Row(line, ran))
        self._branches[line] += total
        self._taken[line] += taken
