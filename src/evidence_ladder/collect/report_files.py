"""Which reports a verdict is to be reached from."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Level, Manifest, ReportPattern
from evidence_ladder.model.request import Request
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import STATE_FOLDER
from evidence_ladder.repo.worktree import WorkTree, files_matching
from evidence_ladder.reports.formats import Shape, shape_of

if TYPE_CHECKING:
    from evidence_ladder.repo.freshness import Freshness


class ReportFiles(NamedTuple):
    """Paths are from the root where they lie below it."""

    junit: Mapping[str, Level | None]
    coverage: Sequence[str]
    from_run: bool = False  # `run` left them, for the sources as they are now
    directories: Mapping[str, str] = {}  # where each one's tests ran, if that is known
    missing: Sequence[UnusableInput] = ()  # for each pattern that matches no file
    may_be_empty: bool = False  # only the affected tests were run, and there may be none


def find_reports(
    request: Request, manifest: Manifest, tree: WorkTree, freshness: "Freshness | None" = None
) -> ReportFiles:
    """Find those asked for; else the manifest's or those that `run` left, whichever are newer."""
    stored = None if request.junit else _left_by_run(manifest, tree, freshness)
    junit, missing = _find(
        "JUnit", () if stored else request.junit or manifest.junit, tree, request
    )
    if not stored and not junit:
        raise missing[0] if missing else _no_report(manifest)
    stated = () if stored and stored.coverage else manifest.coverage
    coverage, missing_coverage = _find("coverage", request.coverage or stated, tree, request)
    if stored:
        files = stored._replace(coverage=list(coverage) or stored.coverage)
    else:
        files = _told_apart(junit, list(coverage), tree)
    return files._replace(missing=missing + missing_coverage, may_be_empty=request.affected)


def _find(
    kind: str, patterns: Iterable[ReportPattern], tree: WorkTree, request: Request
) -> tuple[dict[str, Level | None], list[UnusableInput]]:
    found, unmatched = _matches(patterns, tree)
    return found, [_no_match(pattern, kind, tree, request.mounts) for pattern in unmatched]


def _told_apart(junit: dict[str, Level | None], coverage: list[str], tree: WorkTree) -> ReportFiles:
    """Sort the files that both patterns match, as `reports/*.xml` may, by their content."""
    for path in junit.keys() & coverage:
        shape = shape_of(tree.absolute(path), path)
        if not (isinstance(shape, Shape) and shape.holds_tests):
            junit = _without(path, junit)
        elif len(coverage) > 1:
            coverage.remove(path)
    return ReportFiles(junit, coverage)


def _without(path: str, junit: dict[str, Level | None]) -> dict[str, Level | None]:
    """Leave one report out, unless it is the only one: reading it then gives the right error."""
    return {other: level for other, level in junit.items() if other != path} or junit


def _left_by_run(
    manifest: Manifest, tree: WorkTree, freshness: "Freshness | None"
) -> ReportFiles | None:
    if not manifest.suites or not os.path.isdir(tree.absolute(STATE_FOLDER)):
        return None
    from evidence_ladder.store.runs import stored_at, stored_reports

    written = stored_at(tree)
    own = (path for pattern in manifest.junit for path in files_matching(pattern.glob, tree.root))
    if written is None or any(
        os.path.getmtime(path) > written for path in own if STATE_FOLDER not in path
    ):
        return None
    stored = stored_reports(tree, manifest, freshness)
    return stored and ReportFiles(dict(stored.junit), stored.coverage, True, stored.directories)


def _matches(
    patterns: Iterable[ReportPattern], tree: WorkTree
) -> tuple[dict[str, Level | None], list[ReportPattern]]:
    """Each file once, with the lowest level stated for it; and the patterns that match none."""
    unmatched = []
    names: dict[str, list[str]] = {}
    levels: dict[str, list[Level]] = {}
    for pattern in patterns:
        found = files_matching(pattern.glob, tree.root)
        if not found:
            unmatched.append(pattern)
        for path in found:
            real = os.path.realpath(path)
            names.setdefault(real, []).append(tree.relative(path))
            levels.setdefault(real, []).extend([pattern.level] if pattern.level else [])
    files = sorted((min(names[real]), min(levels[real], default=None)) for real in names)
    return dict(files), unmatched


def _no_report(manifest: Manifest) -> UnusableInput:
    action = "Name one with `--junit`, the action's `junit` or the manifest's `reports`."
    if manifest.suites:
        action = f"Run `evidence-ladder run` first. Or {action[0].lower()}{action[1:]}"
    return UnusableInput("No JUnit report was given.", action, manifest.place("reports"))


def _no_match(
    pattern: ReportPattern, kind: str, tree: WorkTree, mounts: Sequence[str]
) -> UnusableInput:
    message = f"The {kind} pattern {code(pattern.glob)} matches no file"
    full = os.path.normpath(tree.absolute(pattern.glob))
    if mounts and not any(full.startswith(os.path.join(os.path.realpath(m), "")) for m in mounts):
        return UnusableInput(
            f"{message}: the action's container sees only the workspace and `runner.temp`.",
            "Write the report into one of them, or use the composite action.",
            pattern.place,
        )
    return UnusableInput(
        f"{message}.",
        "Run the tests first, so that they write it; or correct the pattern, which starts from "
        "the project's root.",
        pattern.place,
    )
