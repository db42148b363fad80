"""Writing a first manifest and workflow, and saying what in them is a guess."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.adopt.draft import EXAMPLE_ID, GUESSED_SEVERITY, draft_manifest
from evidence_ladder.adopt.edited import EditedTree
from evidence_ladder.adopt.survey import Reports, Survey, survey
from evidence_ladder.adopt.workflow import ACTION, WORKFLOW_PATH, draft_workflow
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.manifest.loading import USUAL_PATHS, is_markdown
from evidence_ladder.model import globs
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.words import code, count, some
from evidence_ladder.project.files import write_atomically
from evidence_ladder.project.worktree import WorkTree

_USUAL_JUNIT = "reports/junit*.xml"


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
    for fault in includes.left_out:
        yield f"Left out, until it is mended: {fault.place}: {fault.message} {fault.next}"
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
