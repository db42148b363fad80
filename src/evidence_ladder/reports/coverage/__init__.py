"""Coverage reports: reading one, whatever its format, and uniting several."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import repeat

from evidence_ladder.model.coverage import Coverage, CoverageReport, FileCoverage, Tally
from evidence_ladder.repo.report_paths import Candidates, normal
from evidence_ladder.reports.coverage import xml
from evidence_ladder.reports.coverage.mapping import Mapper, RootedTree, in_module
from evidence_ladder.reports.coverage.records import unite_records
from evidence_ladder.reports.formats import OtherFormat, Shape, not_coverage, shape_of
from evidence_ladder.reports.stream import pieces_of

_XML_READERS = {
    Shape.COBERTURA: xml.read_cobertura,
    Shape.JACOCO: xml.read_jacoco,
    Shape.CLOVER: xml.read_clover,
}


def read_coverage(path: str, name: str, tree: RootedTree) -> CoverageReport:
    """Read one report. `name` is what messages call it, and its folder helps to map its paths."""
    shape = shape_of(path, name)
    if isinstance(shape, OtherFormat) or shape.holds_tests:
        raise not_coverage(name, shape)
    if shape is Shape.SQLITE:
        from evidence_ladder.reports.coverage.database import read_database

        return read_database(path, name, tree)
    if shape is Shape.JSON:
        from evidence_ladder.reports.coverage.json import read_json

        return read_json(pieces_of(path, name), name)
    if shape in (Shape.LCOV, Shape.GO):
        from evidence_ladder.reports.coverage.lines import read_go, read_lcov

        read_lines = read_lcov if shape is Shape.LCOV else read_go
        return read_lines(pieces_of(path, name), name)
    return _XML_READERS[shape](pieces_of(path, name), name)


def unite(reports: Iterable[CoverageReport], tree: RootedTree) -> Coverage:
    """Map each report's paths to the project's files, and unite the records of each file."""
    mapper = Mapper(tree)
    ours: dict[str, list[FileCoverage]] = {}
    others: dict[tuple[str, str], list[FileCoverage]] = {}
    unsure: dict[Candidates, str] = {}
    for report in sorted(reports, key=lambda report: report.path):
        found = mapper.map((path for path, _ in report.records), report.path, report.sources)
        for module, written, record in _with_modules(report):
            candidates = in_module(found[written], module)
            if len(candidates) == 1:
                ours.setdefault(candidates[0], []).append(record)
            else:
                others.setdefault((module, normal(written)), []).append(record)
                unsure.setdefault(candidates, written)
    files = {path: unite_records(ours[path]) for path in sorted(ours)}
    ambiguous = {path: written for candidates, written in unsure.items() for path in candidates}
    return Coverage(files, ambiguous, _sum([*files.values(), *map(unite_records, others.values())]))


def as_written(report: CoverageReport) -> tuple[int, Tally]:
    """Count the files that have something to run, and total them, with no path mapped."""
    files: dict[tuple[str, str], list[FileCoverage]] = {}
    for module, written, record in _with_modules(report):
        files.setdefault((module, normal(written)), []).append(record)
    united = [unite_records(records) for records in files.values()]
    return sum(not file.is_empty for file in united), _sum(united)


def _with_modules(report: CoverageReport) -> Iterator[tuple[str, str, FileCoverage]]:
    modules = report.modules or repeat("")
    return ((module, *record) for module, record in zip(modules, report.records, strict=False))


def _sum(files: Iterable[FileCoverage]) -> Tally:
    return reduce(Tally.plus, (file.tally() for file in files), Tally())
