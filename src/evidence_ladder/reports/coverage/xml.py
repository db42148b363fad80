"""The XML formats of coverage: Cobertura, JaCoCo and Clover."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

from evidence_ladder.model.coverage import Branches, CoverageReport, Format
from evidence_ladder.repo.files import MIB
from evidence_ladder.reports.coverage.records import (
    MEMO,
    BadValue,
    Function,
    LineRow,
    Record,
    branch_total,
    counted_branches,
    line_number,
    record_of,
    targeted_branches,
    was_hit,
    was_taken,
)
from evidence_ladder.reports.xml import DEPTH_LIMIT, Attributes, Closer, XmlStream

SOURCE_LIMIT = 1000  # each path is tried under each source

_FRACTION = re.compile(r"\(\s*([\w-]+)\s*/\s*([\w-]+)\s*\)")
_ACCESSOR = re.compile(r"(?:get|set|is)[A-Z]|component\d")
_OPEN, _CLOSE = "<lines>", "</lines>"
_PLAIN_ROW = re.compile(r'[ \t\n]*<line((?: [a-z][a-z-]*="[\w %(),./-]*")+) ?', re.ASCII)
_ATTRIBUTE = re.compile(r' ([a-z-]+)="([^"]*)"')


def read_cobertura(pieces: Iterable[str], name: str, skim: bool = True) -> CoverageReport:
    """As coverage.py, Istanbul, Coverlet and gcovr write it. `skim` changes only the speed."""
    reader = _Cobertura(name)
    _read_rows(reader.xml, reader.skimmed(pieces) if skim else pieces)
    return CoverageReport(name, Format.COBERTURA, reader.records, tuple(reader.sources))


class _Cobertura:
    def __init__(self, name: str) -> None:
        self.records: list[Record] = []
        self.sources: dict[str, None] = {}
        self._rows: list[LineRow] = []  # where a row goes just now
        self._method_rows: list[LineRow] = []
        self._functions: list[Function] = []
        self._lines_at = -1
        self._plain_rows = _PlainRows()
        self.xml = XmlStream(name)
        self.xml.openers = {
            "source": self._open_source,
            "class": self._open_class,
            "method": self._open_method,
            "lines": self._open_lines,
            "line": lambda attributes: self._rows.append(_cobertura_row(attributes)),
        }

    def skimmed(self, pieces: Iterable[str]) -> Iterator[str]:
        """Yield the text for the parser, less each <lines> list of plain rows, which is read here.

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
        xml = self.xml
        return self._lines_at == xml.end - len(_OPEN) and xml.depth < DEPTH_LIMIT

    def _take_plain_rows(self, body: str) -> bool:
        *texts, rest = body.split("/>")
        if rest.strip(" \t\n"):
            return False
        try:
            self._rows += list(map(self._plain_rows.__getitem__, texts))
        except BadValue:
            return False
        self.xml.skip(body)
        return True

    def _open_source(self, _: Attributes) -> Closer:
        text: list[str] = []

        def close() -> None:
            self.xml.listen(None)
            self.xml.openers = openers
            self.sources["".join(text).strip()] = None
            if len(self.sources) > SOURCE_LIMIT:
                raise BadValue(f"has more sources than the limit of {SOURCE_LIMIT:,}")

        openers, self.xml.openers = self.xml.openers, {}
        self.xml.listen(text.append)
        return close

    def _open_class(self, attributes: Attributes) -> Closer:
        if not attributes.get("filename"):
            raise BadValue("has a class with no `filename`")
        outer = self._rows, self._method_rows, self._functions
        self._rows, self._method_rows, self._functions = [], [], []

        def close() -> None:
            record = record_of(self._rows or self._method_rows, functions=self._functions)
            self.records.append((attributes["filename"], record))
            self._rows, self._method_rows, self._functions = outer

        return close

    def _open_method(self, _: Attributes) -> Closer:
        outer, self._rows = self._rows, []

        def close() -> None:
            """A line that ran in any method is not hidden by another method on that line."""
            rows, self._rows = self._rows, outer
            self._method_rows += rows
            ran = [Function(row.line, True) for row in rows if row.ran]
            self._functions += ran or [Function(row.line, False) for row in rows[:1]]

        return close

    def _open_lines(self, _: Attributes) -> None:
        self._lines_at = self.xml.offset


class _PlainRows(dict[str, LineRow]):
    """The row for each text. Rows repeat from file to file, so each is read only once."""

    def __missing__(self, text: str) -> LineRow:
        if len(self) >= MEMO:
            self.clear()
        row = self[text] = _plain_row(text)
        return row


def _plain_row(text: str) -> LineRow:
    """Accepts only what is surely a well-formed element once `/>` is added."""
    plain = _PLAIN_ROW.fullmatch(text)
    pairs = _ATTRIBUTE.findall(plain[1]) if plain else []
    attributes = dict(pairs)
    if not pairs or len(attributes) < len(pairs):
        raise BadValue("has a row that is left to the parser")
    return _cobertura_row(attributes)


def _cobertura_row(attributes: Attributes) -> LineRow:
    line = line_number(attributes.get("number"))
    return LineRow(line, was_hit(attributes.get("hits")), _branches(line, attributes))


def _branches(line: int, attributes: Attributes) -> Branches | None:
    conditions = attributes.get("condition-coverage", "").strip()
    if not conditions:
        return None
    fraction = _FRACTION.search(conditions)
    if not fraction:  # a bare percentage says only whether some, and whether all, were taken
        written = conditions.rstrip("% ").replace(",", ".")
        percent = float(written) if was_taken(written) else 0
        is_branch = attributes.get("branch", "").lower() != "false"
        return Branches(line, 2, (percent > 0) + (percent >= 100)) if is_branch else None
    taken = branch_total(fraction[1], if_odd=0)
    total = branch_total(fraction[2], if_odd=taken + 1)
    missed = [name for name in attributes.get("missing-branches", "").split(",") if name]
    if missed and len(missed) == total - taken:
        return targeted_branches(line, total, missed)
    return counted_branches(line, total, taken)


def read_jacoco(pieces: Iterable[str], name: str) -> CoverageReport:
    """As JaCoCo, Kover and Pester write it."""
    reader = _Jacoco(name)
    _read_rows(reader.xml, pieces)
    return CoverageReport(name, Format.JACOCO, reader.records, modules=reader.modules)


class _Jacoco:
    def __init__(self, name: str) -> None:
        self.records: list[Record] = []
        self.modules: list[str] = []  # of each record: its innermost group
        self._groups = [""]
        self._package = ""
        self._rows: list[LineRow] = []
        self._has_code = False
        self._functions: dict[str, list[Function]] = {}  # of the package, by their file's name
        self._class_file = ""
        self._method_line = 0
        self.xml = XmlStream(name)
        self.xml.openers = {
            "class": self._open_class,
            "method": self._open_method,
            "report": self._open_group,  # named after its module
            "group": self._open_group,
            "package": self._open_package,
            "sourcefile": self._open_file,
            "line": self._open_line,
            "counter": self._open_counter,
        }

    def _open_group(self, attributes: Attributes) -> Closer:
        self._groups.append(attributes.get("name", ""))
        return self._groups.pop

    def _open_package(self, attributes: Attributes) -> None:
        self._package = attributes.get("name", "")
        self._functions = {}

    def _open_class(self, attributes: Attributes) -> None:
        self._class_file = attributes.get("sourcefilename", "")

    def _open_method(self, attributes: Attributes) -> Closer | None:
        # The compiler writes accessors, as for Kotlin's `val size = 1`.
        if "line" not in attributes or _ACCESSOR.match(attributes.get("name", "")):
            return None
        self._method_line = line_number(attributes["line"])
        return partial(setattr, self, "_method_line", 0)

    def _open_file(self, attributes: Attributes) -> Closer:
        if not attributes.get("name"):
            raise BadValue("has a source file with no `name`")
        # Pester repeats the package's last folders in the file's name.
        path = posixpath.join(self._package, posixpath.basename(attributes["name"]))
        self._rows, self._has_code = [], False

        def close() -> None:
            # Code that was compiled without line numbers is unmeasured, not wholly covered.
            if self._rows or not self._has_code:
                functions = self._functions.get(attributes["name"], [])
                self.records.append((path, record_of(self._rows, functions=functions)))
                self.modules.append(self._groups[-1])

        return close

    def _open_line(self, attributes: Attributes) -> None:
        get = attributes.get
        self._rows.append(_jacoco_row(get("nr"), get("ci", "0"), get("mb", "0"), get("cb", "0")))

    def _open_counter(self, attributes: Attributes) -> None:
        self._has_code = True
        if self._method_line and attributes.get("type", "").upper() == "METHOD":
            function = Function(self._method_line, was_taken(attributes.get("covered")))
            self._functions.setdefault(self._class_file, []).append(function)


@lru_cache(MEMO)
def _jacoco_row(number: str | None, instructions_run: str, missed: str, taken: str) -> LineRow:
    line, covered = line_number(number), branch_total(taken, if_odd=0)
    branches = counted_branches(line, branch_total(missed, if_odd=1) + covered, covered)
    return LineRow(line, was_hit(instructions_run), branches)


def read_clover(pieces: Iterable[str], name: str) -> CoverageReport:
    """As OpenClover, PHPUnit and Istanbul write it."""
    reader = _Clover(name)
    _read_rows(reader.xml, pieces)
    return CoverageReport(name, Format.CLOVER, reader.records)


class _Clover:
    def __init__(self, name: str) -> None:
        self.records: list[Record] = []
        self._rows: list[LineRow] = []
        self._branches: Counter[int] = Counter()  # by line, which may hold several conditions
        self._taken: Counter[int] = Counter()
        self._functions: list[Function] = []
        self._has_code = False
        self.xml = XmlStream(name)
        self.xml.openers = {
            "file": self._open_file,
            "line": self._open_line,
            "metrics": self._open_metrics,
        }

    def _open_file(self, attributes: Attributes) -> Closer:
        path = attributes.get("path") or attributes.get("name")
        if not path:
            raise BadValue("has a file with no `path` or `name`")
        self._rows, self._branches, self._taken, self._has_code = [], Counter(), Counter(), False
        self._functions = []

        def close() -> None:
            branches = [Branches(at, n, self._taken[at]) for at, n in self._branches.items() if n]
            # A summary that lists no lines leaves the file unmeasured, not wholly covered.
            if self._rows or not self._has_code:
                self.records.append((path, record_of(self._rows, branches, self._functions)))

        return close

    def _open_metrics(self, attributes: Attributes) -> None:
        self._has_code |= attributes.get("statements", "0") != "0"

    def _open_line(self, attributes: Attributes) -> None:
        kind = attributes.get("type", "").lower()
        line = line_number(attributes.get("num"))
        if kind == "method":
            self._functions.append(Function(line, was_taken(attributes.get("count"))))
            return
        if kind != "cond":
            self._rows.append(LineRow(line, was_hit(attributes.get("count"))))
            return
        true, false = attributes.get("truecount", "0"), attributes.get("falsecount", "0")
        if "count" in attributes:  # Istanbul: how many branches were taken, and how many were not
            taken = branch_total(true, if_odd=0)
            total, ran = taken + branch_total(false, if_odd=1), was_hit(attributes["count"])
        else:  # OpenClover: how often the condition was true, and how often false
            taken = was_taken(true) + was_taken(false)
            total, ran = 2, taken > 0
        self._rows.append(LineRow(line, ran))
        self._branches[line] += total
        self._taken[line] += taken


def _read_rows(xml: XmlStream, pieces: Iterable[str]) -> None:
    try:
        xml.read(pieces)
    except BadValue as error:
        raise error.refusal(xml.name, xml.line) from None
