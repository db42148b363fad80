"""Reading the amendments that a change adds, and the CODEOWNERS of its base."""

import os
from collections.abc import Iterator

from evidence_ladder.manifest.amendments import is_amendment, read_amendment
from evidence_ladder.model.amendments import AmendmentFile, Amendments, amendments_folder
from evidence_ladder.model.change import Change
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.request import Request
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs
from evidence_ladder.repo.codeowners import CodeOwners, read_codeowners
from evidence_ladder.repo.commits import StoredTree, commit_tree
from evidence_ladder.repo.git import Git


def read_amendments(request: Request, git: Git, change: Change, tree: Tree) -> Amendments | None:
    """Return None where the base has no manifest, so that there is nothing to amend."""
    base = change.base_tree
    if change.base_manifest is None or not isinstance(base, StoredTree):
        return None
    # The base decides the folder, or a change could move it to one that its author owns.
    folder = amendments_folder(change.base_manifest.path)
    is_one_commit = request.base is None
    files = tuple(_files(folder, base, tree, git.folder, is_one_commit))
    owners = _codeowners(request, git, change, base)
    prefix = git.prefix
    flags = _flags(request, change, git.folder, prefix)
    return Amendments(owners, folder, prefix, base.prefix, flags, files, is_one_commit)


def _flags(request: Request, change: Change, root: str, prefix: str) -> list[str]:
    """Spell the flags for an author, who has neither the paths nor the refs of a CI job."""
    base = request.base
    if base is None or request.base_is_merge_base:
        base = f"origin/{change.target_branch or 'HEAD'}"
    flags = ["--base", base]
    folder = prefix.rstrip("/") if os.path.isabs(request.root) else request.root
    if folder not in ("", "."):
        flags += ["--root", folder]
    if request.manifest:
        flags += ["--manifest", os.path.relpath(os.path.join(root, request.manifest), root)]
    return flags


def _codeowners(request: Request, git: Git, change: Change, base: StoredTree) -> CodeOwners:
    """Read the latest commit of the base branch, as the forge does, and not the merge base."""
    latest = git.commit(request.base) if request.base else change.base
    if latest == change.base:
        return read_codeowners(StoredTree(git, base.everything, ""))
    return read_codeowners(commit_tree(git, latest, ""))


def _files(
    folder: str, base: StoredTree, tree: Tree, root: str, is_one_commit: bool
) -> Iterator[AmendmentFile]:
    """Read the files that differ from the base. An earlier change's is history, and is not read."""
    before, now = (
        [path for path in globs.starting_with(folder, side.paths) if is_amendment(path, folder)]
        for side in (base, tree)
    )
    removed = set(before).difference(now)
    removed_items = None
    for path in now:
        if base.holds(path, tree.read(path)):
            continue
        amendment = read_amendment(tree, path)
        if removed_items is None:
            removed_items = dict(_items_of(base, sorted(removed)))
        problem = None
        if base.has(path) and not is_one_commit:
            problem = "It was merged with an earlier change, and only a new amendment counts."
        elif old_path := removed_items.get(amendment.items):
            problem = f"It is the earlier amendment {code(old_path)} under another name."
        elif _is_stored_elsewhere(root, path):
            problem = "It is a link or lies in a submodule, so its text is not reviewed here."
        is_new = is_one_commit or not (base.has(path) or amendment.items in removed_items)
        yield AmendmentFile(path, amendment, problem, is_new)


def _items_of(base: StoredTree, paths: list[str]) -> Iterator[tuple[object, str]]:
    base.load(paths)
    for path in paths:
        try:
            yield read_amendment(base, path).items, path
        except UnusableInput:
            continue  # to delete a damaged file is the fix for it


def _is_stored_elsewhere(root: str, path: str) -> bool:
    full = os.path.normpath(os.path.join(root, path))
    if os.path.realpath(full) != full:
        return True
    while path := os.path.dirname(path):
        if os.path.exists(os.path.join(root, path, ".git")):
            return True
    return False
