"""Writing a first manifest and workflow, and saying what in them is a guess."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evidence_ladder.init.steps import ACTION_OWNER, Project
from evidence_ladder.init.survey import LawInSource, Reports, Survey, survey
from evidence_ladder.init.workflow import WORKFLOW_PATH, draft_workflow
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.manifest.editing import EditedTree
from evidence_ladder.manifest.entries import is_term
from evidence_ladder.manifest.loading import USUAL_PATHS, is_markdown
from evidence_ladder.manifest.splices import flow_list, scalar
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest, ReportPattern, Severity
from evidence_ladder.model.words import code, count, some
from evidence_ladder.repo import globs
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners import RUNNABLE, all_runners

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
#   S0, critical:   needs {}, and 100% coverage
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
_IGNORE_REPORTS = "# Test reports are written here, and are not committed.\n*\n!.gitignore\n"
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
    ignored: list[str]  # folders of reports that were given a .gitignore


def start(
    tree: WorkTree, manifest_path: str | None, given: Reports, library: bool = False
) -> Start:
    """Nothing is overwritten. `given` reports replace those that would be guessed."""
    found = survey(tree)
    path = manifest_path or find_manifest(tree) or USUAL_PATHS[0]
    texts, guesses, steps, ignored = {}, list(_about_runners(found)), [], []
    if not os.path.lexists(tree.absolute(path)):
        _require_place_for_yaml(path)
        texts[path] = draft_manifest(found, _reports(found, given), library)
        guesses += [*_about_reports(found, given), *_about_laws(found)]
        steps.append(_review(found, path))
        ignored = _folders_to_ignore(tree, found)
    elif library:
        steps.append(f"In {code(path)}, set `policy: {{S0: {{L2: optional, L4: optional}}}}`.")
    manifest = load_manifest(EditedTree(tree, texts), path)
    workflow = _workflow_path(tree)
    if not os.path.lexists(tree.absolute(workflow)):
        unusual = None if path in USUAL_PATHS else path
        project = Project(found.folder, unusual, Reports.of(found.setups), _stated(manifest))
        texts[workflow] = draft_workflow(found, project)
        steps += _workflow_steps(found)
    for file, text in texts.items():
        write_atomically(tree.absolute(file), text)
    for folder in ignored:
        write_atomically(tree.absolute(f"{folder}/.gitignore"), _IGNORE_REPORTS)
    kept = [file for file in (path, workflow) if file not in texts]
    has_reports = found.reports.junit or given.junit
    commands = [] if has_reports else [str(setup.recipe.test) for setup in found.setups]
    return Start(manifest, list(texts), kept, guesses if texts else [], steps, commands, ignored)


def _require_place_for_yaml(path: str) -> None:
    if is_markdown(path):
        raise UnusableInput(
            f"{code(path)} does not exist, and `init` writes only YAML.",
            "Leave --manifest out, or name a .yaml file.",
        )


def _folders_to_ignore(tree: WorkTree, found: Survey) -> list[str]:
    """The `reports` folders of the recipes, unless git ignores them or they hold other files."""
    git = Git(tree.root)
    written = (
        ReportPattern.parse(pattern).glob for one in found.setups for pattern in one.recipe.junit
    )
    folders = {posixpath.dirname(path) for path in written}
    on_disk = (*found.reports.junit, *found.reports.coverage)
    return [
        folder
        for folder in sorted(folders)
        if posixpath.basename(folder) == "reports"
        and not (os.path.isfile(tree.absolute(folder)) or os.path.islink(tree.absolute(folder)))
        and not os.path.lexists(tree.absolute(f"{folder}/.gitignore"))
        and git.ask("check-ignore", "--", f"{folder}/junit.xml") is None
        and all(globs.matches_any(on_disk, path) for path in globs.select(folder, tree.paths))
    ]


def _workflow_path(tree: WorkTree) -> str:
    """That of any workflow that already uses the gate."""
    workflows = globs.select(".github/workflows/*.{yml,yaml}", tree.paths)
    using = (path for path in workflows if b"/evidence-ladder@" in tree.read(path))
    return next(using, WORKFLOW_PATH)


def _reports(found: Survey, given: Reports) -> Reports:
    """Reports on disk show how the team runs its tests, so `check` works on them at once."""
    usual = found.reports if found.reports.junit or given.junit else Reports.of(found.setups)
    fallback = () if found.setups else (_USUAL_JUNIT,)
    return Reports(given.junit or usual.junit or fallback, given.coverage or usual.coverage)


def _stated(manifest: Manifest) -> Reports:
    junit = (f"{one.level}={one.glob}" if one.level else one.glob for one in manifest.junit)
    return Reports(tuple(junit), tuple(pattern.glob for pattern in manifest.coverage))


def _about_runners(found: Survey) -> Iterator[str]:
    runners = [
        f"{runner.title} in {code(suite.directory)}" if suite.directory else runner.title
        for runner, suite, _ in found.setups
    ]
    if runners:
        yield f"The tests run with {some(runners, 8)}."
    else:
        *titles, last = sorted((runner.title for runner in all_runners()), key=str.lower)
        yield f"No tests of {', '.join(titles)} or {last} were found."


def _about_reports(found: Survey, given: Reports) -> Iterator[str]:
    reports = _reports(found, given)
    if not reports.junit:
        yield "The reports will be those that `evidence-ladder run` leaves."
        return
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
        yield f"Left out, until it is fixed: {error.place}: {error.message} {error.next}"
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
    tests = "" if found.setups else ", and fill in the step that runs the tests"
    yield f"In {code(WORKFLOW_PATH)}, replace {ACTION_OWNER} with the action's owner{tests}."
    packages = (name for setup in found.setups for name in (setup.recipe.lacks or "").split())
    if lacking := dict.fromkeys(map(code, packages)):
        yield f"Add {' and '.join(lacking)} to the development dependencies, for the reports."
    if found.folder:
        yield "Move that file to `.github/workflows/` at the top of the repository."


def draft_manifest(survey: Survey, reports: Reports, library: bool) -> str:
    s0 = (
        "unit and violation tests"
        if library
        else "unit, violation and integration tests, telemetry"
    )
    terms = [mention for mention in survey.mentions if is_term(mention.id)]
    laws = [mention for mention in survey.mentions if not is_term(mention.id)]
    no_entries = _ADDING_TO_A_CARD if survey.includes.ids else "" if terms else _EXAMPLE
    sections: list[Iterable[str]] = [
        _reports_section(reports) if reports.junit else [],
        _include(survey),
        [_ABOUT_LAWS.format(s0), *(_entries(laws) if laws else [no_entries])],
        ["terms:", *_entries(terms)] if terms else [],
        [_LIBRARY_POLICY if library else _POLICY],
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


def _entries(mentions: Iterable[LawInSource]) -> Iterator[str]:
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
    suites = [setup.suite for setup in survey.setups if setup.runner.run]
    if suites:
        yield "suites: # for `evidence-ladder run`; those that are `safe` run side by side"
    for suite in suites:
        runner = suite.runner or ""
        name = "-".join([*re.findall(r"\w+", suite.directory), runner])[-64:].lstrip("-")
        values = {key: getattr(suite, key) for key in ("runner", "directory", *RUNNABLE[runner])}
        keys = ", ".join(f"{key}: {scalar(value)}" for key, value in values.items() if value)
        if suite.args:
            keys += f", args: {flow_list(suite.args)}"
        yield f"  {name}: {{{keys}, safe: false}}"
