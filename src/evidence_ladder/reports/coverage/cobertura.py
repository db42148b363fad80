"""Cobertura XML, as coverage.py, Istanbul, Coverlet, gcovr and many others write it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

from evidence_ladder.model.coverage import Branches, CoverageReport, Format
from evidence_ladder.repo.files import MIB
from evidence_ladder.reports.coverage.rows import (
    MEMO,
    BadValue,
    Record,
    Row,
    amount,
    counted_branches,
    line_number,
    number,
    read_rows,
    record_of,
    targeted_branches,
    was_hit,
)
from evidence_ladder.reports.xml import DEPTH_LIMIT, Attributes, Closer, Document

SOURCE_LIMIT = 1000  # each path is tried under each source

_FRACTION = re.compile(r"\(\s*(\d+)\s*/\s*(\d+)\s*\)")
_OPEN, _CLOSE = "<lines>", "</lines>"
_PLAIN_ROW = re.compile(r'[ \t\n]*<line((?: [a-z][a-z-]*="[\w %(),./-]*")+) ?', re.ASCII)
_ATTRIBUTE = re.compile(r' ([a-z-]+)="([^"]*)"')


def read_cobertura(pieces: Iterable[str], name: str, skim: bool = True) -> CoverageReport:
    """`skim` changes only the speed."""
    reader = _Reader(name)
    read_rows(reader.document, reader.skimmed(pieces) if skim else pieces)
    return CoverageReport(name, Format.COBERTURA, reader.records, tuple(reader.sources))


class _Reader:
    def __init__(self, name: str) -> None:
        self.records: list[Record] = []
        self.sources: dict[str, None] = {}
        self._rows: list[Row] = []  # where a row goes just now
        self._method_rows: list[Row] = []
        self._lines_at = -1
        self.document = Document(name)
        self.document.openers = {
            "source": self._open_source,
            "class": self._open_class,
            "method": self._open_method,
            "lines": self._open_lines,
            "line": lambda attributes: self._rows.append(_row(attributes)),
        }

    def skimmed(self, pieces: Iterable[str]) -> Iterator[str]:
        """The text for the parser, less each <lines> list of plain rows, which is read here.

        Nearly all of a report is such rows, and looking one up is quicker than parsing it.
        """
        held = ""
        for piece in pieces:
            *lists, held = (held + piece).split(_CLOSE)
            for text in lists:
                front, opening, body = text.rpartition(_OPEN)
                yield front + opening
                is_taken = opening and self._just_opened_lines() and self._take_plain_rows(body)
                yield _CLOSE if is_taken else body + _CLOSE
            if len(held) > MIB:
                yield held
                held = ""
        yield held

    def _just_opened_lines(self) -> bool:
        """Only the parser knows if that was a tag, or text in a comment or a CDATA section."""
        document = self.document
        return self._lines_at == document.end - len(_OPEN) and document.depth < DEPTH_LIMIT

    def _take_plain_rows(self, body: str) -> bool:
        *texts, rest = body.split("/>")
        if rest.strip(" \t\n"):
            return False
        try:
            self._rows += list(map(_plain_row, texts))
        except BadValue:
            return False
        self.document.skip(body)
        return True

    def _open_source(self, _: Attributes) -> Closer:
        text: list[str] = []

        def close() -> None:
            self.document.listen(None)
            self.document.openers = openers
            self.sources["".join(text).strip()] = None
            if len(self.sources) > SOURCE_LIMIT:
                raise BadValue(f"has more sources than the limit of {SOURCE_LIMIT:,}")

        openers, self.document.openers = self.document.openers, {}
        self.document.listen(text.append)
        return close

    def _open_class(self, attributes: Attributes) -> Closer:
        if not attributes.get("filename"):
            raise BadValue("has a class with no `filename`")
        outer = self._rows, self._method_rows
        self._rows, self._method_rows = [], []

        def close() -> None:
            self.records.append(
                (attributes["filename"], record_of(self._rows or self._method_rows))
            )
            self._rows, self._method_rows = outer

        return close

    def _open_method(self, _: Attributes) -> Closer:
        outer, self._rows = self._rows, self._method_rows
        return partial(setattr, self, "_rows", outer)

    def _open_lines(self, _: Attributes) -> None:
        self._lines_at = self.document.offset


@lru_cache(MEMO)
def _plain_row(text: str) -> Row:
    """Accepts only what is surely a well-formed element once `/>` is added."""
    plain = _PLAIN_ROW.fullmatch(text)
    pairs = _ATTRIBUTE.findall(plain[1]) if plain else []
    attributes = dict(pairs)
    if not pairs or len(attributes) < len(pairs):
        raise BadValue("has a row that is left to the parser")
    return _row(attributes)


def _row(attributes: Attributes) -> Row:
    line = line_number(attributes.get("number"))
    return Row(line, was_hit(attributes.get("hits")), _branches(line, attributes))


def _branches(line: int, attributes: Attributes) -> Branches | None:
    conditions = attributes.get("condition-coverage", "").strip()
    if not conditions:
        return None
    fraction = _FRACTION.search(conditions)
    if not fraction:  # a bare percentage says only whether some, and whether all, were taken
        percent = number(conditions.rstrip("% ").replace(",", "."), "condition coverage")
        is_branch = attributes.get("branch", "").lower() != "false"
        return Branches(line, 2, (percent > 0) + (percent >= 100)) if is_branch else None
    taken, total = (amount(digits, "branch count") for digits in fraction.groups())
    missed = [name for name in attributes.get("missing-branches", "").split(",") if name]
    if missed and len(missed) == total - taken:
        return targeted_branches(line, total, missed)
    return counted_branches(line, total, taken)
