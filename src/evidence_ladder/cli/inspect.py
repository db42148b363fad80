"""Say what one test or coverage report holds, as it is written."""

from argparse import ArgumentParser, Namespace
from collections import Counter

from evidence_ladder.cli.output import add_output_flags, emit, emit_json, result_terminal
from evidence_ladder.model.coverage import CoverageReport, Format
from evidence_ladder.model.results import JUnitReport, Outcome
from evidence_ladder.model.words import count, some
from evidence_ladder.render.terminal import Terminal
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import as_written, read_coverage
from evidence_ladder.reports.formats import OtherFormat, not_a_report, shape_of
from evidence_ladder.reports.junit import read_junit

EXAMPLES = """\
  evidence-ladder inspect reports/junit.xml
  evidence-ladder inspect coverage/lcov.info --format json
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a report in any supported format")
    parser.add_argument(
        "--root", metavar="DIR", default=".", help="the folder that input paths are relative to"
    )
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    tree = WorkTree(arguments.root)
    path, name = tree.absolute(arguments.file), tree.relative(arguments.file)
    shape = shape_of(path, name)
    if isinstance(shape, OtherFormat):
        raise not_a_report(name, shape)
    terminal = result_terminal(arguments)
    if shape.holds_tests:
        tests = read_junit(path, name)
        document, lines = _tests_json(tests), _tests_text(tests, terminal)
    else:
        coverage = read_coverage(path, name, tree)
        document, lines = _coverage_json(coverage), _coverage_text(coverage, terminal)
    if arguments.format == "json":
        emit_json(document, arguments)
    else:
        emit("\n".join(lines), arguments)
    return 0


def _counts(report: JUnitReport) -> dict[str, int]:
    """As written, a flaky case is one of those that passed."""
    outcomes = Counter(result.outcome for result in report.results)
    outcomes[Outcome.PASSED] += outcomes[Outcome.FLAKY]
    return {outcome.value: outcomes[outcome] for outcome in Outcome}


def _tests_json(report: JUnitReport) -> dict[str, object]:
    return {
        "format": report.format,
        "cases": len(report.results),
        **_counts(report),
        "faults": [failure.message for failure in report.suite_failures],
        "interrupted": report.interrupted,
    }


def _tests_text(report: JUnitReport, terminal: Terminal) -> list[str]:
    lines = terminal.paragraph(
        f"{report.path}: {report.format}, {count(len(report.results), 'case')}"
    )
    for word, number in _counts(report).items():
        among = " of those that passed" if word == Outcome.FLAKY and number else ""
        lines.append(f"  {word:<8} {number:,}{among}")
    for failure in report.suite_failures:
        lines += terminal.paragraph(failure.message, "  failure  ")
    if report.interrupted:
        lines += terminal.paragraph("A case has no name: the run was interrupted.", "  failure  ")
    return lines


def _unit(report: CoverageReport) -> str:
    return "statements" if report.format is Format.GO else "lines"


def _coverage_json(report: CoverageReport) -> dict[str, object]:
    files, tally = as_written(report)
    return {
        "format": report.format.value,
        "files": files,
        _unit(report): tally.lines,
        f"{_unit(report)}_covered": tally.lines_covered,
        "branches": tally.branches,
        "branches_covered": tally.branches_covered,
    }


def _coverage_text(report: CoverageReport, terminal: Terminal) -> list[str]:
    files, tally = as_written(report)
    rows = {_unit(report): f"{tally.lines_covered:,} of {tally.lines:,}"}
    if tally.branches:
        rows["branches"] = f"{tally.branches_covered:,} of {tally.branches:,}"
    if tally.total:
        rows["covered"] = f"{tally.percent:g}%"
    if any(report.sources):
        rows["sources"] = some(report.sources)
    if files:
        rows["paths"] = some(list(dict.fromkeys(path for path, _ in report.records)))
    lines = terminal.paragraph(f"{report.path}: {report.format}, {count(files, 'file')}")
    for label, text in rows.items():
        lines += terminal.paragraph(text, f"  {label:<11}")
    return lines
