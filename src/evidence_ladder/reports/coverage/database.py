"""A `.coverage` file, through coverage.py's own API.

It holds only what ran. What could have run comes from the sources, which coverage.py parses and
never imports. All of it happens on copies, with no configuration and so with no plugins.
"""

import ast
import os
import shutil
import sqlite3
import tempfile
import warnings
from array import array
from collections.abc import Collection, Iterator

from coverage import Coverage, CoverageData
from coverage.exceptions import CoverageException

from evidence_ladder.languages.kinds import ending
from evidence_ladder.model.coverage import CoverageReport, FileCoverage, Format
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import MIB
from evidence_ladder.reports.coverage.json import read_json
from evidence_ladder.reports.coverage.mapping import Mapper, RootedTree
from evidence_ladder.reports.coverage.records import Record
from evidence_ladder.reports.stream import cut_off, head_of, pieces_of, refusal

_EXPORT = "Run `coverage xml` where the tests ran, and name the report that it writes."
_DAMAGE = (CoverageException, sqlite3.Error, TypeError, ValueError, AttributeError, AssertionError)


def read_database(path: str, name: str, tree: RootedTree) -> CoverageReport:
    page_size = int.from_bytes(head_of(path, name)[16:18])
    if os.path.getsize(path) % max(page_size, 1):  # SQLite would read the lost part as zeros
        raise cut_off(name)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # coverage.py writes to a database that lacks its tables.
        data = CoverageData(shutil.copyfile(path, os.path.join(folder, "data")))
        try:
            data.read()
            records = _records(data, name, tree, os.path.realpath(folder))
        except _DAMAGE as error:
            cause = str(error).replace(data.data_filename(), name)
            raise refusal(name, f"cannot be read by coverage.py: {code(cause)}", _EXPORT) from None
        finally:
            data.close()
    return CoverageReport(name, Format.COVERAGE_DATA, records)


def _records(data: CoverageData, name: str, tree: RootedTree, folder: str) -> list[Record]:
    written = sorted(path for path in data.measured_files() if not data.file_tracer(path))
    found = Mapper(tree).map(written, name)
    if not any(found.values()):
        raise refusal(
            name,
            "measures no file of this project, and cannot be read without the sources",
            f"Name the project's folder with `--root`. Or else: {_EXPORT}",
        )
    records = []
    for index, (path, files) in enumerate(found.items()):
        if len(files) != 1:  # with no source there is nothing to count, but it may be ambiguous
            records.append((path, FileCoverage()))
        elif ending(files[0]) in ("py", "pyw") or "." not in os.path.basename(files[0]):
            copy = os.path.join(folder, f"source{index}.py")
            with open(copy, "wb") as file:
                file.write(tree.read(files[0], 64 * MIB))
            try:
                records.append((path, _analysed(data, path, copy)))
            except (CoverageException, SyntaxError, UnicodeError, RecursionError, MemoryError):
                cause = f"measures {code(files[0])}, which this version of Python cannot parse"
                raise refusal(name, cause, _EXPORT) from None
    return records


def _analysed(data: CoverageData, path: str, source: str) -> FileCoverage:
    analyser = Coverage(data_file=None, config_file=False)
    measured = analyser.get_data()
    report = source + ".json"
    try:
        if data.has_arcs():
            measured.add_arcs({source: data.arcs(path) or []})
        else:
            measured.add_lines({source: data.lines(path) or []})
        measured.touch_file(source)
        analyser.json_report([source], outfile=report)
        excluded = analyser.analysis2(source)[2]
    finally:
        measured.close(force=True)
    record = read_json(pieces_of(report, path), path).records[0][1]
    with open(source, "rb") as file:
        module = ast.parse(file.read())
    return _as_its_python_counts(record, module, set(data.lines(path) or ()), set(excluded))


def _bare_annotations(module: ast.Module) -> Iterator[tuple[ast.ClassDef, ast.AnnAssign]]:
    for holder in ast.walk(module):
        if isinstance(holder, ast.ClassDef):
            for node in holder.body:
                if isinstance(node, ast.AnnAssign) and not node.value:
                    yield holder, node


def _as_its_python_counts(
    record: FileCoverage, module: ast.Module, ran: Collection[int], excluded: Collection[int]
) -> FileCoverage:
    """Count a class's bare annotations, such as `size: int`, as the Python that ran the tests does.

    They are statements only before 3.14, and the data does not say which Python wrote it. One that
    did not run, though its class did, is no statement.
    """
    lines, missed = set(record.lines), set(record.missed)
    for holder, node in _bare_annotations(module):
        if node.lineno in excluded:
            continue
        lines.discard(node.lineno)
        missed.discard(node.lineno)
        if holder.lineno not in ran:
            lines.add(node.lineno)
            missed.add(node.lineno)
        elif any(line in ran for line in range(node.lineno, (node.end_lineno or 0) + 1)):
            lines.add(node.lineno)
    return record._replace(lines=array("I", sorted(lines)), missed=array("I", sorted(missed)))
