"""What a repository already has: runners, reports, files of laws, and ids in its sources."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evidence_ladder.adopt.includes import Includes, find_includes
from evidence_ladder.adopt.mentions import Mention, mentions_in
from evidence_ladder.adopt.own_files import FOREIGN_FOLDERS, OwnFiles
from evidence_ladder.adopt.recipes import Recipe, recipes_for
from evidence_ladder.git.command import Git
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.project.worktree import WorkTree
from evidence_ladder.reports.formats import Shape, shape_of

_REPORT_NAME = re.compile(
    r"\.(?:xml|info|lcov|out|cov|coverprofile)$|^cover(?:age)?(?:-final)?\.(?:json|txt)$"
    r"|^\.coverage$",
    re.IGNORECASE,
)
# One run is often written in several formats. The first of these is enough.
_COVERAGE_SHAPES = (
    *(Shape.COBERTURA, Shape.LCOV, Shape.JACOCO, Shape.GO),
    *(Shape.CLOVER, Shape.JSON, Shape.SQLITE),
)


class Reports(NamedTuple):
    """Patterns, as the manifest has them."""

    junit: tuple[str, ...] = ()
    coverage: tuple[str, ...] = ()

    @classmethod
    def of(cls, recipes: Iterable[Recipe]) -> "Reports":
        pairs = [(recipe.junit, recipe.coverage) for recipe in recipes]
        return cls(tuple(junit for junit, _ in pairs), tuple(one for _, one in pairs if one))


class Survey(NamedTuple):
    recipes: list[Recipe]
    reports: Reports  # those that lie on disk
    includes: Includes
    mentions: list[Mention]  # of ids that are not among those
    branch: str
    folder: str  # the root, from the top of its repository


def survey(tree: WorkTree) -> Survey:
    files, git = OwnFiles(tree), Git(tree.root)
    includes = find_includes(files)
    remote = git.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    usual = (name for name in ("main", "master", "trunk") if git.commit(f"refs/heads/{name}"))
    return Survey(
        recipes_for(files),
        _reports(tree),
        includes,
        mentions_in(files, includes.ids),
        remote.removeprefix("origin/") or next(usual, "main"),
        (git.ask("rev-parse", "--show-prefix") or "").rstrip("/"),
    )


def _reports(tree: WorkTree) -> Reports:
    junit: list[str] = []
    coverage: dict[str, dict[Shape, list[str]]] = {}
    for path in sorted(_named_like_reports(tree)):
        try:
            shape = shape_of(tree.absolute(path), path)
        except UnusableInput:
            continue
        if shape is Shape.JUNIT:
            junit.append(path)
        elif isinstance(shape, Shape):
            coverage.setdefault(posixpath.dirname(path), {}).setdefault(shape, []).append(path)
    if any(Shape.SQLITE not in shapes for shapes in coverage.values()):
        coverage.get("", {}).pop(Shape.SQLITE, None)  # what the other was made from
    best = (found[min(found, key=_COVERAGE_SHAPES.index)] for found in coverage.values() if found)
    return Reports(_as_patterns(junit), tuple(path for paths in best for path in paths))


def _named_like_reports(tree: WorkTree) -> Iterator[str]:
    """Git mostly ignores reports, so the tree does not list them."""
    for folder, folders, names in os.walk(tree.root):
        folders[:] = [] if "pyvenv.cfg" in names else set(folders) - FOREIGN_FOLDERS
        for name in filter(_REPORT_NAME.search, names):
            yield tree.relative(os.path.join(folder, name))


def _as_patterns(junit: list[str]) -> tuple[str, ...]:
    """Surefire and Gradle write a file for each class, and shards a file for each number."""
    patterns = {
        path: re.sub(r"(?<=TEST-)[^/]+(?=\.xml$)|\d+(?=\.xml$)", "*", path) for path in junit
    }
    uses = Counter(patterns.values())
    return tuple(
        dict.fromkeys(
            pattern if uses[pattern] > 1 or "TEST-" in path else path
            for path, pattern in patterns.items()
        )
    )
