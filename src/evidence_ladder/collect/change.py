"""The change from a base to the working tree or the index."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from evidence_ladder.collect.exclusions import (
    CONFIG_NAMES,
    exclusions,
    laws_hit,
    new_patterns,
    patterns_for,
    patterns_in_force,
)
from evidence_ladder.collect.law_code import CodeFinder
from evidence_ladder.languages.kinds import Kind, ending, is_data, is_source, kind_of
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.model.change import Change, FileChange
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import FilePattern, Law, Manifest
from evidence_ladder.model.request import Request
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, some
from evidence_ladder.repo import globs
from evidence_ladder.repo.commits import StoredTree, commit_tree, index_tree
from evidence_ladder.repo.diff import file_change, renames
from evidence_ladder.repo.git import Git, branch_named, folder_in_repository, merge_base
from evidence_ladder.rules.changes import UNCOVERED_CHANGE, UNTESTED_CHANGE
from evidence_ladder.rules.weakening import GATE_WEAKENED

_MOST_CANDIDATES = 200


def read_change(request: Request, git: Git, manifest: Manifest, tree: Tree) -> Change:
    """As far as it can be told without the reports. `with_code` adds the rest."""
    prefix = folder_in_repository(git)
    commit = git.commit("HEAD")
    if request.base is not None:
        commit = merge_base(git, request.base, is_known=request.base_is_merge_base)
    stored = commit_tree(git, commit, prefix)
    base, earlier, doubt = earlier_manifest(stored, manifest, tree, named=bool(request.manifest))
    submodules = _submodules(base, git, prefix)
    inner = tuple(f"{path}/" for path in submodules)
    paths = [path for path in _code_paths(manifest, tree) if not path.startswith(inner)]
    files, deleted = _compare(base, tree, paths, git.folder)
    doubts = [GATE_WEAKENED.not_checked(doubt)] if doubt else []
    if moved := [code(path) for path, has_moved in submodules.items() if has_moved]:
        reason = f"the change within a submodule is not judged: {some(moved)}"
        doubts += [
            UNTESTED_CHANGE.not_checked(reason),
            UNCOVERED_CHANGE.not_checked(reason),
        ]
    target = request.target_branch
    if target is None and earlier and earlier.prototype_branches:
        target = branch_named(git, request.base or "HEAD")
    target = target and target.removeprefix("refs/heads/")
    return Change(
        commit,
        base,
        files,
        deleted,
        has_code=any(kind_of(path) is not Kind.TEST for path in (*files, *deleted)),
        has_tests=any(kind_of(path) is Kind.TEST for path in (*files, *deleted)),
        base_manifest=earlier,
        target_branch=target,
        accept_weakening=request.accept_weakening,
        not_checked=tuple(doubts),
        new_exclusion_patterns=tuple(_exclusion_patterns(base, tree)) if earlier else (),
    )


def with_code(
    change: Change, manifest: Manifest, laws: Mapping[str, LawCode], finder: CodeFinder, tree: Tree
) -> Change:
    files = {
        path: one._replace(executable=finder.is_executable(path)) if one.lines else one
        for path, one in change.files.items()
    }
    return change._replace(
        files=files,
        edited_laws=frozenset(law for law, found in laws.items() if change.edits(found)),
        base_code=dict(_base_code(change, manifest, finder)),
        config_exclusions=tuple(laws_hit(change.new_exclusion_patterns, laws, tree)),
    )


def _code_paths(manifest: Manifest, tree: Tree) -> list[str]:
    """Sources, and any other text that a law takes in: it may be a language that we do not know."""
    named = {one.glob for law in manifest.laws for one in law.files if not one.excludes}
    others = [path for path in tree.paths if not is_source(path) and not is_data(path)]
    taken = {path for glob in named for path in globs.select(glob, others)}
    named.update(path for path in taken if b"\0" not in tree.read(path))
    return [path for path in tree.paths if is_source(path) or path in named]


def _compare(
    base: StoredTree, tree: Tree, paths: Iterable[str], root: str
) -> tuple[dict[str, FileChange], tuple[str, ...]]:
    differing: dict[str, bytes] = {}
    for path in paths:
        entry, data = base.entries.get(path), tree.read(path)
        if not (entry and entry.holds(data)) and not os.path.islink(f"{root}/{path}"):
            differing[path] = data
    present = set(tree.paths)
    endings = {ending(path) for path in differing} - {""}
    missing = (path for path in base.paths if path not in present)
    gone = [path for path in missing if is_source(path) or ending(path) in endings]
    base.load([*gone, *differing])
    new = {path: data for path, data in differing.items() if not base.has(path)}
    renamed = renames({path: base.read(path) for path in gone}, new)
    configs = patterns_in_force(tree) if differing else {}
    files = {}
    for path, data in differing.items():
        old_path = renamed.get(path) if path in new else path
        old = base.read(old_path) if old_path else b""
        if old_path != path or old.splitlines() != data.splitlines():
            marks = tuple(exclusions(old, data, patterns_for(path, configs)))
            files[path] = file_change(path, old_path, old, data)._replace(exclusions=marks)
    return files, tuple(sorted(set(gone) - set(renamed.values())))


def _exclusion_patterns(base: StoredTree, tree: Tree) -> Iterator[tuple[Place, str]]:
    for path in tree.paths:
        if path.rpartition("/")[2] in CONFIG_NAMES:
            entry, data = base.entries.get(path), tree.read(path)
            if not (entry and entry.holds(data)):
                yield from new_patterns(path, base.read(path) if base.has(path) else b"", data)


def _submodules(base: StoredTree, git: Git, prefix: str) -> dict[str, bool]:
    """Each one, and whether it points at another commit than in the base."""
    before = {path: entry for path, entry in base.entries.items() if entry.is_submodule}
    if not before and not os.path.exists(
        os.path.join(git.folder, "../" * prefix.count("/"), ".gitmodules")
    ):
        return {}
    now = index_tree(git, prefix).entries
    return {path: entry != before.get(path) for path, entry in now.items() if entry.is_submodule}


def _base_code(
    change: Change, manifest: Manifest, finder: CodeFinder
) -> Iterator[tuple[str, LawCode]]:
    base = change.base_manifest
    renamed = {
        one.old_path: path
        for path, one in change.files.items()
        if one.old_path and one.old_path != path
    }
    if base is None or (base is manifest and not renamed):
        return
    earlier = {law.id.casefold(): law for law in base.laws}
    for law in manifest.laws:
        if old := earlier.get(law.id.casefold()):
            patterns = list(_following(old, renamed))
            if list(map(str, patterns)) != list(map(str, law.files)):
                yield law.id, finder.find(patterns)


def _following(law: Law, renamed: Mapping[str, str]) -> Iterator[FilePattern]:
    """The law's entries, made to name its files where they have moved to."""
    olds = sorted(renamed)
    for pattern in law.files:
        moved = globs.select(pattern.glob, olds)
        if pattern.glob not in renamed:
            yield pattern
        for old in moved:
            # Under a test's name or folder, it may match the pattern and yet be left out.
            is_disguised = kind_of(old) is Kind.CODE and kind_of(renamed[old]) is not Kind.CODE
            if is_disguised or not globs.matches(pattern.glob, renamed[old]):
                yield pattern._replace(glob=renamed[old])


class Earlier(NamedTuple):
    tree: StoredTree  # the base, seen from the project's root as it was then
    manifest: Manifest | None
    doubt: str | None = None  # why there is none


def earlier_manifest(base: StoredTree, manifest: Manifest, tree: Tree, *, named: bool) -> Earlier:
    """`named`: the manifest was named outright, and not found in its usual place."""
    usual = find_manifest(base)
    path = manifest.path if base.has(manifest.path) and (named or not usual) else None
    path = path or (None if named else usual)
    if path is None:
        moved = _moved(base, manifest, usual)
        return moved or Earlier(base, None, "the base has no manifest")
    if manifest.sources == (path,) and base.read(path) == tree.read(path):
        return Earlier(base, manifest)
    try:
        return Earlier(base, load_manifest(base, path))
    except UnusableInput as error:
        return Earlier(base, None, f"the base's manifest is unusable: {error}")


def _moved(base: StoredTree, manifest: Manifest, usual: str | None) -> Earlier | None:
    """A manifest that is gone from its place, or the usual one, that has some of these laws."""
    top = base.git.folder.removesuffix(base.prefix.rstrip("/").replace("/", os.sep))
    name = posixpath.basename(manifest.path)
    gone = [
        path
        for path in base.everything
        if path.endswith((".yaml", ".yml", name)) and not os.path.exists(os.path.join(top, path))
    ]
    gone.sort(key=lambda path: (posixpath.basename(path) != name, len(path)))
    ids = {law.id.casefold() for law in manifest.laws}
    for path in [*([base.prefix + usual] if usual else []), *gone[:_MOST_CANDIDATES]]:
        earlier = StoredTree(base.git, base.everything, _root_of(path, base, manifest))
        try:
            found = load_manifest(earlier, path.removeprefix(earlier.prefix))
        except UnusableInput:
            continue
        if any(law.id.casefold() in ids for law in found.laws):
            return Earlier(earlier, found)
    return None


def _root_of(path: str, base: StoredTree, manifest: Manifest) -> str:
    """The same root, unless the whole project has moved."""
    if path.startswith(base.prefix) and not path.endswith(f"/{manifest.path}"):
        return base.prefix
    if f"/{path}".endswith(f"/{manifest.path}"):
        folder = path.removesuffix(manifest.path)
        named = (one.glob for law in manifest.laws for one in law.files)
        return base.prefix if path.startswith(base.prefix) and any(map(base.has, named)) else folder
    return path[: path.rfind("/") + 1]
