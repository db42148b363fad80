"""Writing a first manifest and workflow, and saying what in them is a guess."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evidence_ladder.init.survey import Mention, Reports, Survey, survey
from evidence_ladder.init.workflow import ACTION, WORKFLOW_PATH, draft_workflow
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.manifest.editing import EditedTree, flow_list, scalar
from evidence_ladder.manifest.entries import is_term
from evidence_ladder.manifest.loading import USUAL_PATHS, is_markdown
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest, Severity
from evidence_ladder.model.words import code, count, some
from evidence_ladder.repo import globs
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.worktree import WorkTree

_USUAL_JUNIT = "reports/junit*.xml"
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


class Start(NamedTuple):
    manifest: Manifest
    written: list[str]
    kept: list[str]  # were there already
    guesses: list[str]
    next: list[str]
    test_commands: list[str]  # that write the reports, if there are none yet


def start(tree: WorkTree, manifest_path: str | None, given: Reports) -> Start:
    """Nothing is overwritten. `given` reports replace those that would be guessed."""
    found = survey(tree)
    path = manifest_path or find_manifest(tree) or USUAL_PATHS[0]
    texts, guesses, steps = {}, list(_about_runners(found)), []
    if not os.path.lexists(tree.absolute(path)):
        _require_place_for_yaml(path)
        texts[path] = draft_manifest(found, _reports(found, given))
        guesses += [*_about_reports(found, given), *_about_laws(found)]
        steps.append(_review(found, path))
    manifest = load_manifest(EditedTree(tree, texts), path)
    workflow = _workflow_path(tree)
    if not os.path.lexists(tree.absolute(workflow)):
        unusual = None if path in USUAL_PATHS else path
        texts[workflow] = draft_workflow(found, unusual, _stated(manifest))
        steps += _workflow_steps(found)
    for file, text in texts.items():
        write_atomically(tree.absolute(file), text)
    kept = [file for file in (path, workflow) if file not in texts]
    has_reports = found.reports.junit or given.junit
    commands = [] if has_reports else [str(recipe.test) for recipe in found.recipes]
    return Start(manifest, list(texts), kept, guesses if texts else [], steps, commands)


def _require_place_for_yaml(path: str) -> None:
    if is_markdown(path):
        raise UnusableInput(
            f"{code(path)} does not exist, and `init` writes only YAML.",
            "Leave --manifest out, or name a .yaml file.",
        )


def _workflow_path(tree: WorkTree) -> str:
    """That of any workflow that already uses the gate."""
    workflows = globs.select(".github/workflows/*.{yml,yaml}", tree.paths)
    using = (path for path in workflows if b"/evidence-ladder@" in tree.read(path))
    return next(using, WORKFLOW_PATH)


def _reports(found: Survey, given: Reports) -> Reports:
    """Reports on disk show how the team runs its tests, so `check` works on them at once."""
    usual = found.reports if found.reports.junit or given.junit else Reports.of(found.recipes)
    return Reports(given.junit or usual.junit or (_USUAL_JUNIT,), given.coverage or usual.coverage)


def _stated(manifest: Manifest) -> Reports:
    return Reports(*(tuple(p.glob for p in one) for one in (manifest.junit, manifest.coverage)))


def _about_runners(found: Survey) -> Iterator[str]:
    runners = [
        f"{recipe.name} in {code(recipe.test.folder)}" if recipe.test.folder else recipe.name
        for recipe in found.recipes
    ]
    if runners:
        yield f"The tests run with {some(runners, 8)}."
    else:
        yield "No tests of pytest, Vitest, Jest, Go, Maven or Gradle were found."


def _about_reports(found: Survey, given: Reports) -> Iterator[str]:
    reports = _reports(found, given)
    if not given.junit:
        when = "are" if found.reports.junit else "will be"
        yield f"The reports {when} {some(list(map(code, reports.junit + reports.coverage)), 6)}."
    if not reports.coverage:
        yield "No coverage report was found, so the code of each law is unmeasured."


def _about_laws(found: Survey) -> Iterator[str]:
    includes = found.includes
    if includes.ids:
        where = some(list(map(code, includes.patterns)))
        yield f"Included {count(len(includes.ids), 'law')} from {where}."
    for error in includes.left_out:
        yield f"Left out, until it is mended: {error.place}: {error.message} {error.next}"
    if named := [mention.id for mention in found.mentions if mention.is_spelled_out]:
        yield f"The sources name {some(named, 5)}."
    if cut := [mention.id for mention in found.mentions if not mention.is_spelled_out]:
        yield f"The names of tests suggest {some(cut, 5)}. Check where each id ends."
    if any(mention.severity is None for mention in found.mentions):
        yield f"Where no source gives a severity, it is {GUESSED_SEVERITY}."
    if not found.mentions and not includes.ids:
        yield f"No law was found, so {EXAMPLE_ID} stands in."


def _review(found: Survey, path: str) -> str:
    if found.mentions or found.includes.ids:
        return f"In {code(path)}, check each law's `severity`, and name its `files`."
    return f"In {code(path)}, replace {EXAMPLE_ID} with a rule that this project must keep."


def _workflow_steps(found: Survey) -> Iterator[str]:
    owner = ACTION.partition("/")[0]
    tests = "" if found.recipes else ", and fill in the step that runs the tests"
    yield f"In {code(WORKFLOW_PATH)}, replace {owner} with the action's owner{tests}."
    if lacking := dict.fromkeys(code(recipe.lacks) for recipe in found.recipes if recipe.lacks):
        yield f"Add {' and '.join(lacking)} to `devDependencies`, for the reports."
    if found.folder:
        yield "Move that file to `.github/workflows/` at the top of the repository."


def draft_manifest(survey: Survey, reports: Reports) -> str:
    terms = [mention for mention in survey.mentions if is_term(mention.id)]
    laws = [mention for mention in survey.mentions if not is_term(mention.id)]
    no_entries = _ADDING_TO_A_CARD if survey.includes.ids else "" if terms else _EXAMPLE
    sections: list[Iterable[str]] = [
        _reports_section(reports),
        _include(survey),
        [_ABOUT_LAWS, *(_entries(laws) if laws else [no_entries])],
        ["terms:", *_entries(terms)] if terms else [],
        _suites(survey),
    ]
    texts = ("".join(f"{line}\n" for line in section) for section in sections)
    return "\n".join(filter(None, [_HEAD, *texts, _TAIL]))


def _reports_section(reports: Reports) -> Iterator[str]:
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
