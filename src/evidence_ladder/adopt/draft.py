"""A first manifest, commented for someone who has not read the docs yet."""

import re
from collections.abc import Iterable, Iterator

from evidence_ladder.adopt.mentions import Mention
from evidence_ladder.adopt.scalars import flow_list, scalar
from evidence_ladder.adopt.survey import Reports, Survey
from evidence_ladder.manifest.ids import is_term
from evidence_ladder.model.laws import Severity

EXAMPLE_ID = "LAW-example"
GUESSED_SEVERITY = Severity.S1

_HEAD = """\
# The laws that this project must keep. `evidence-ladder check` judges the evidence for them,
# and `evidence-ladder validate` checks this file alone.
version: 1
"""
_ABOUT_LAWS = """\
# A test holds a law if its name, or the start of its docstring or comment, has the law's id.
#   S0, critical:   needs unit, violation and integration tests, telemetry, and 100% coverage
#   S1, functional: needs a unit test, and 80% coverage of its `files`
#   S2 and S3:      need nothing
laws:"""
_EXAMPLE = f"""\
  {EXAMPLE_ID}: # Replace it with a rule of your own.
    severity: S3
    statement: Stock is never below zero
    # files: [src/shop/stock.py::Product.reserve]
    # tests: [tests/test_stock.py::TestReserve]
    # telemetry: law.stock.non_negative.violated_total"""
_ADDING_TO_A_CARD = """\
  # An entry with no severity adds to a card:
  # LAW-stock-non-negative: {files: [src/shop/stock.py]}"""
_TAIL = """\
# legacy: [src/old/**] # coverage is asked of changed lines only
# ignore: [scripts/**] # not code, for the rules about a change
"""


def draft_manifest(survey: Survey, reports: Reports) -> str:
    terms = [mention for mention in survey.mentions if is_term(mention.id)]
    laws = [mention for mention in survey.mentions if not is_term(mention.id)]
    no_entries = _ADDING_TO_A_CARD if survey.includes.ids else "" if terms else _EXAMPLE
    sections: list[Iterable[str]] = [
        _reports(reports),
        _include(survey),
        [_ABOUT_LAWS, *(_entries(laws) if laws else [no_entries])],
        ["terms:", *_entries(terms)] if terms else [],
        _suites(survey),
    ]
    texts = ("".join(f"{line}\n" for line in section) for section in sections)
    return "\n".join(filter(None, [_HEAD, *texts, _TAIL]))


def _reports(reports: Reports) -> Iterator[str]:
    yield "reports: # where the tests write them; --junit and --coverage replace these"
    yield f"  junit: {flow_list(reports.junit)}"
    if reports.coverage:
        yield f"  coverage: {flow_list(reports.coverage)}"
    else:
        yield "  # coverage: [reports/coverage.xml]"


def _include(survey: Survey) -> Iterator[str]:
    if survey.includes.patterns:
        yield "include: # more files of laws"
        yield from (f"  - {scalar(pattern)}" for pattern in survey.includes.patterns)


def _entries(mentions: Iterable[Mention]) -> Iterator[str]:
    for mention in mentions:
        where = scalar(str(mention.place)).strip('"')
        how = "named in" if mention.is_spelled_out else "guessed from a test's name in"
        yield f"  {mention.id}: # {how} {where}"
        yield f"    severity: {mention.severity or f'{GUESSED_SEVERITY} # a guess'}"
        yield "    # statement: The rule, in a sentence"
        if mention.files:
            yield f"    files: {flow_list(mention.files)} # the code that names it"
        else:
            yield "    # files: [the code that keeps it]"
        if mention.telemetry:
            yield f"    telemetry: {scalar(mention.telemetry)}"


def _suites(survey: Survey) -> Iterator[str]:
    recipes = [recipe for recipe in survey.recipes if recipe.runner]
    if recipes:
        yield "suites: # for `evidence-ladder run`; those that are `safe` run side by side"
    for recipe in recipes:
        folder = recipe.test.folder
        name = "-".join([*re.findall(r"\w+", folder), str(recipe.runner)])[-64:].lstrip("-")
        directory = f", directory: {scalar(folder)}" if folder else ""
        yield f"  {name}: {{runner: {recipe.runner}{directory}, safe: false}}"
