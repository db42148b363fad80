"""Coverage reports: reading one, whatever its format, and uniting several."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import cast

from evidence_ladder.model.coverage import Coverage, CoverageReport, FileCoverage, Tally
from evidence_ladder.repo.report_paths import Candidates, normal
from evidence_ladder.reports.coverage.mapping import Mapper, RootedTree
from evidence_ladder.reports.coverage.union import unite_records
from evidence_ladder.reports.formats import Shape, not_coverage, shape_of
from evidence_ladder.reports.text import pieces_of

_Reader = Callable[[Iterable[str], str], CoverageReport]


def read_coverage(path: str, name: str, tree: RootedTree) -> CoverageReport:
    """`name` is what messages call the file, and its folder helps to map the paths in it."""
    shape = shape_of(path, name)
    if shape is Shape.SQLITE:
        from evidence_ladder.reports.coverage.database import read_database

        return read_database(path, name, tree)
    if isinstance(shape, str) or shape is Shape.JUNIT:
        raise not_coverage(name, shape)
    return _reader(shape)(pieces_of(path, name), name)


def _reader(shape: Shape) -> _Reader:
    """Each format has a module of its name, which is imported when a report needs it."""
    format = shape.name.lower()
    return cast(_Reader, getattr(import_module(f"{__name__}.{format}"), f"read_{format}"))


def unite(reports: Iterable[CoverageReport], tree: RootedTree) -> Coverage:
    mapper = Mapper(tree)
    ours: dict[str, list[FileCoverage]] = {}
    others: dict[str, list[FileCoverage]] = {}
    doubts: dict[Candidates, str] = {}
    for report in sorted(reports, key=lambda report: report.path):
        found = mapper.map((path for path, _ in report.records), report.path, report.sources)
        for written, record in report.records:
            candidates = found[written]
            if len(candidates) == 1:
                ours.setdefault(candidates[0], []).append(record)
            else:
                others.setdefault(normal(written), []).append(record)
                doubts.setdefault(candidates, written)
    files = {path: unite_records(ours[path]) for path in sorted(ours)}
    ambiguous = {path: written for candidates, written in doubts.items() for path in candidates}
    return Coverage(files, ambiguous, _sum([*files.values(), *map(unite_records, others.values())]))


def as_written(report: CoverageReport) -> tuple[int, Tally]:
    """How many files have something to run, and their total, with no path mapped."""
    files: dict[str, list[FileCoverage]] = {}
    for written, record in report.records:
        files.setdefault(normal(written), []).append(record)
    united = [unite_records(records) for records in files.values()]
    return sum(any(file) for file in united), _sum(united)


def _sum(files: Iterable[FileCoverage]) -> Tally:
    return Tally(*map(sum, zip(*(file.tally() for file in files), strict=True)))
