"""Which laws govern a file, a folder or a line, found from the sources alone."""

import os
from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from evidence_ladder.change.guarded import changes_by_law
from evidence_ladder.collect.facts import collect_before_any_run
from evidence_ladder.languages import outline
from evidence_ladder.languages.kinds import is_source
from evidence_ladder.model.change import Change, ChangedFunction
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.place import Place
from evidence_ladder.repo import globs
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.facts import Facts
from evidence_ladder.runners.by_hand import commands_for
from evidence_ladder.snapshot import Snapshot


class Role(StrEnum):
    """What a place is to a law."""

    CODE = "code"  # its `files` name it
    USED = "used"  # its code uses it or, if it has no `files`, its tests import it
    TESTS = "tests"


class GoverningLaw(NamedTuple):
    law: Law
    role: Role
    tests: list[LinkedTest]
    commands: list[str]  # which run those tests


def laws_at(place: Place, manifest: Manifest, tree: WorkTree) -> list[GoverningLaw]:
    """List the gravest first. A file that does not exist yet has the laws that it would get."""
    facts = collect_before_any_run(manifest, tree)
    exists = os.path.exists(tree.absolute(place.file))
    users = _laws_that_use(place, facts, tree)
    found = []
    for law in sorted(manifest.laws, key=lambda law: law.severity):
        tests = list(facts.links.by_law[law.id])
        if _holds(facts.code[law.id], place) if exists else _would_hold(law, place.file):
            role = Role.CODE
        elif law.id in users:
            role = Role.USED
        elif any(_is_at(test, place) for test in tests):
            role = Role.TESTS
        else:
            continue
        files = (test.place.file for test in tests if test.place)
        found.append(GoverningLaw(law, role, tests, commands_for(tree, manifest.suites, files)))
    return found


def _laws_that_use(place: Place, facts: Facts, tree: WorkTree) -> Collection[str]:
    """Ask which laws `check` would call touched, if the definitions at this place were edited."""
    path = place.file
    if not (is_source(path) and tree.has(path)):
        return ()
    edited = []
    for name, spans in outline(path, tree.read(path)).symbols.items():
        for lines in spans:
            if place.line is None or place.line in lines:
                line = frozenset([place.line or lines.start])
                edited.append(ChangedFunction(name, path, lines, "edited", path, edited=line))
    change = Change(None, tree, {}, changed_functions=tuple(edited))
    functions, _ = changes_by_law(change, facts.manifest, Snapshot(tree), facts.code, {})
    return functions.keys()


def _holds(code: LawCode, place: Place) -> bool:
    if place.line:
        return code.holds(place.file, place.line)
    return any(_is_within(path, place.file) for path in code.files)


def _would_hold(law: Law, path: str) -> bool:
    whole_files = [pattern for pattern in law.files if not pattern.symbol]
    matching = [pattern for pattern in whole_files if globs.matches(pattern.glob, path)]
    return bool(matching) and not any(pattern.excludes for pattern in matching)


def _is_at(test: LinkedTest, place: Place) -> bool:
    if test.place is None or not _is_within(test.place.file, place.file):
        return False
    return place.line is None or test.span is None or place.line in test.span


def _is_within(path: str, file_or_folder: str) -> bool:
    return file_or_folder in (".", path) or path.startswith(f"{file_or_folder}/")
