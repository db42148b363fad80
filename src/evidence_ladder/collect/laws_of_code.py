"""Which laws govern a file, a folder or a line, found from the sources alone."""

import os
from typing import NamedTuple

from evidence_ladder.collect.facts import collect_before_any_run
from evidence_ladder.model.findings import Place
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.repo import globs
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.by_hand import commands_for


class GoverningLaw(NamedTuple):
    law: Law
    is_code: bool  # else the place holds only its tests
    tests: list[LinkedTest]
    commands: list[str]  # which run those tests


def laws_at(place: Place, manifest: Manifest, tree: WorkTree) -> list[GoverningLaw]:
    """List the gravest first. A file that does not exist yet has the laws that it would get."""
    facts = collect_before_any_run(manifest, tree)
    exists = os.path.exists(tree.absolute(place.file))
    found = []
    for law in sorted(manifest.laws, key=lambda law: law.severity):
        tests = list(facts.links.by_law[law.id])
        is_code = _holds(facts.code[law.id], place) if exists else _would_hold(law, place.file)
        if is_code or any(_is_at(test, place) for test in tests):
            files = (test.place.file for test in tests if test.place)
            commands = commands_for(tree, manifest.suites, files)
            found.append(GoverningLaw(law, is_code, tests, commands))
    return found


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
