"""The text of a first manifest."""

import re
from collections.abc import Sequence

from evidence_ladder.init.drafts.laws import Draft, as_comments
from evidence_ladder.init.survey import LawInSource, Reports, Survey
from evidence_ladder.manifest.entries import is_term
from evidence_ladder.manifest.splices import flow_list, scalar
from evidence_ladder.model.laws import Severity
from evidence_ladder.runners import RUNNABLE

GUESSED_SEVERITY = Severity.S1

_HEAD = """\
# The laws that this project must keep. `evidence-ladder check` judges the evidence for them,
# and `evidence-ladder validate` checks this file alone.
version: 1
"""
_ABOUT_LAWS = """\
# A test counts for a law if the law lists it, or if its name or comment has the law's id.
#   S0, critical:   needs {}, and 100% coverage
#   S1, functional: needs a unit test, and 80% coverage of its `files`
#   S2 and S3:      need nothing"""
_ABOUT_DRAFTS = """\
# The laws below are drafts, guessed from your tests. Most are about what a function refuses.
# To keep one, remove the `# ` before its lines, and put the rule in its `statement`."""
_HOW_TO_WRITE_ONE = """\
  # LAW-stock-non-negative:
  #   severity: S1
  #   statement: Stock is never below zero
  #   files: [src/shop/stock.py::Product.reserve]
  #   tests: [tests/test_stock.py::TestReserve]"""
_ADDING_TO_A_CARD = """\
  # An entry with no severity adds to a card:
  # LAW-stock-non-negative: {files: [src/shop/stock.py]}"""
_POLICY = """\
policy:
  # changed: 80 # a floor for the coverage of all changed lines
  drop: 2 # points of coverage that the project may lose in one change
  S1: {drop: 5} # the same for an S1 law; an S0 law loses none"""
_LIBRARY_POLICY = """\
policy: # A library has no production of its own: no telemetry (L4), and no integration tests (L2).
  # changed: 80 # a floor for the coverage of all changed lines
  drop: 2 # points of coverage that the project may lose in one change
  S0: {L2: optional, L4: optional}
  S1: {L2: optional, L4: optional, drop: 5}
  S2: {L4: optional}"""
_TAIL = """\
# legacy: [src/old/**] # coverage is asked of changed lines only
# ignore: [scripts/**] # not code, for the rules about a change
"""


def draft_manifest(survey: Survey, drafts: Sequence[Draft], reports: Reports, library: bool) -> str:
    terms = [mention for mention in survey.mentions if is_term(mention.id)]
    sections = [
        _reports_section(reports),
        _include_section(survey.includes.patterns),
        _laws_section(survey, drafts, library),
        ["terms:", *_entries(terms)] if terms else [],
        [_LIBRARY_POLICY if library else _POLICY],
        _suites_section(survey),
    ]
    texts = ["\n".join(lines) + "\n" for lines in sections if lines]
    return "\n".join([_HEAD, *texts, _TAIL])


def _reports_section(reports: Reports) -> list[str]:
    if not reports.junit:
        return []
    coverage = "  # coverage: [reports/coverage.xml]"
    if reports.coverage:
        coverage = f"  coverage: {flow_list(reports.coverage)}"
    return [
        "reports: # where the tests write them; --junit and --coverage replace these",
        f"  junit: {flow_list(reports.junit)}",
        coverage,
    ]


def _include_section(patterns: Sequence[str]) -> list[str]:
    if not patterns:
        return []
    return ["include: # more files of laws", *(f"  - {scalar(pattern)}" for pattern in patterns)]


def _laws_section(survey: Survey, drafts: Sequence[Draft], library: bool) -> list[str]:
    needs = "unit, violation and integration tests, telemetry"
    about = _ABOUT_LAWS.format("unit and violation tests" if library else needs)
    if drafts:
        return [about, "#", _ABOUT_DRAFTS, "laws:", *as_comments(drafts)]
    if laws := [mention for mention in survey.mentions if not is_term(mention.id)]:
        return [about, "laws:", *_entries(laws)]
    return [about, "laws:", _ADDING_TO_A_CARD if survey.includes.ids else _HOW_TO_WRITE_ONE]


def _entries(mentions: Sequence[LawInSource]) -> list[str]:
    lines = []
    for mention in mentions:
        where = scalar(str(mention.place)).strip('"')
        how = "named in" if mention.is_spelled_out else "guessed from a test's name in"
        lines += [
            f"  {mention.id}: # {how} {where}",
            f"    severity: {mention.severity or f'{GUESSED_SEVERITY} # a guess'}",
            "    # statement: The rule, in a sentence",
        ]
        if mention.files:
            lines.append(f"    files: {flow_list(mention.files)} # the code that names it")
        else:
            lines.append("    # files: [the code that keeps it]")
        if mention.telemetry:
            lines.append(f"    telemetry: {scalar(mention.telemetry)}")
    return lines


def _suites_section(survey: Survey) -> list[str]:
    lines = []
    for runner, suite, _ in survey.setups:
        if not runner.run:
            continue
        name = "-".join([*re.findall(r"\w+", suite.directory), runner.name])[-64:].lstrip("-")
        keys = ("runner", "directory", *RUNNABLE[runner.name])
        entries = [f"{key}: {scalar(getattr(suite, key))}" for key in keys if getattr(suite, key)]
        if suite.args:
            entries.append(f"args: {flow_list(suite.args)}")
        lines.append(f"  {name}: {{{', '.join(entries)}, safe: false}}")
    heading = "suites: # for `evidence-ladder run`; those that are `safe` run side by side"
    return [heading, *lines] if lines else []
