"""Reading a change: its base, the files that differ from it, and what they edit."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.change.diff import Diff, Versions
from evidence_ladder.change.exclusions import CONFIG_NAMES, marks_in, new_patterns, with_marks
from evidence_ladder.change.sequences import renames
from evidence_ladder.languages.kinds import (
    Kind,
    ending,
    is_among_tests,
    is_data,
    is_source,
    kind_of,
)
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.model.change import Change, FileChange
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import NotChecked, Place
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.request import Request
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, some
from evidence_ladder.repo import globs
from evidence_ladder.repo.commits import (
    StoredTree,
    commit_tree,
    index_tree,
    outside_sparse_checkout,
)
from evidence_ladder.repo.freshness import BUILD_FILES
from evidence_ladder.repo.git import Git, branch_named, folder_in_repository, merge_base
from evidence_ladder.rules.changes import UNCOVERED_CHANGE, UNTESTED_CHANGE
from evidence_ladder.rules.weakening import GATE_WEAKENED

_MOST_CANDIDATES = 200
# Besides BUILD_FILES: what picks the tests, their dependencies and their environment.
_TEST_CONFIG = re.compile(
    r"(?:^|/)(?:[^/]*\.config\.\w+|\.[^/]*rc(?:\.\w+)?|(?:conftest|setup|noxfile)\.py|\.rspec"
    r"|[^/]*[.-]lock(?:\.\w+)?|(?:requirements|constraints)[^/]*(?:/[^/]*)?\.(?:txt|in)|go\.(?:sum|work)"
    r"|(?:ts|js)config[^/]*\.json|[^/]*\.(?:gradle(?:\.kts)?|\w*proj|runsettings|gemspec)|\.simplecov"
    r"|Makefile|Gemfile|Rakefile|Pipfile|nextest\.toml|phpunit\.xml[^/]*|composer\.json|\.env[^/]*"
    r"|CMakeLists\.txt|junit-platform\.properties|(?:docker-)?compose[^/]*\.ya?ml)$"
    r"|^\.github/workflows/"
)


def read_change(request: Request, git: Git, manifest: Manifest, tree: Tree) -> Change:
    """Read all that needs no report. `following.follow_laws` adds what it does to each law."""
    prefix = folder_in_repository(git)
    commit = git.commit("HEAD")
    if request.base is not None:
        commit = merge_base(git, request.base, is_known=request.base_is_merge_base)
    stored = commit_tree(git, commit, prefix)
    base, earlier, unread = _with_manifest(stored, manifest, tree, named=bool(request.manifest))
    submodules = _submodules(base, git, prefix)
    sparse = {} if request.staged else outside_sparse_checkout(git)
    inner = tuple(f"{path}/" for path in submodules)
    present = [path for path in tree.paths if not path.startswith(inner)]
    missing = sorted(set(base.paths).difference(present, sparse))
    named = _named(filter(None, (manifest, earlier)), [*present, *missing], tree, base)

    changed = _changed(base, tree, named, present, missing, git.folder)
    marks = marks_in(changed, tree)
    edits = Diff(changed, traced=marks)
    change = Change(
        commit,
        base,
        with_marks(edits, marks, base, tree),
        tuple(one.old_path for one in changed if one.old_path and not one.path),
        edits.removed,
        tuple(edits.moves),
        tuple(edits.transfers),
        changed_functions=tuple(edits.functions),
        base_manifest=earlier,
        target_branch=_target_branch(request, git, earlier),
        accept_weakening=request.accept_weakening,
        new_exclusion_patterns=tuple(_exclusion_patterns(base, tree)) if earlier else (),
    )

    unseen = (p for p, entry in sparse.items() if entry != base.entries.get(p) and not tree.has(p))
    not_checked = (
        *([GATE_WEAKENED.not_checked(unread)] if unread else []),
        *_unjudged("within a submodule", (path for path, moved in submodules.items() if moved)),
        *_unjudged(
            "outside the sparse checkout", (p for p in unseen if is_source(p) or p in named)
        ),
        *_compared_by_lines(change.files.values()),
    )
    others = [path for path in (*present, *missing) if not is_source(path)]
    return _with_kinds(change, named, others, base, tree)._replace(not_checked=not_checked)


def _with_kinds(
    change: Change, named: Collection[str], others: Sequence[str], base: StoredTree, tree: Tree
) -> Change:
    """Say whether the change holds code, tests or their config. `others` are all but sources."""
    files = change.files.values()
    edited = [one.path for one in files if not one.same_code or one.old_path != one.path]
    edited += change.deleted
    config = (path for path in dict.fromkeys([*edited, *others]) if _configures_tests(path))
    return change._replace(
        has_code=any(kind_of(path) is Kind.CODE or path in named for path in edited),
        has_tests=Kind.TEST in map(kind_of, edited)
        or any(one.test_lines for one in files)
        or any(_differs(path, base, tree) for path in filter(is_among_tests, others)),
        test_config=tuple(path for path in config if _differs(path, base, tree)),
    )


def _target_branch(request: Request, git: Git, earlier: Manifest | None) -> str | None:
    target = request.target_branch
    if target is None and earlier and earlier.prototype_branches:
        target = branch_named(git, request.base or "HEAD")
    return target and target.removeprefix("refs/heads/")


def _named(manifests: Iterable[Manifest], paths: Iterable[str], tree: Tree, base: Tree) -> set[str]:
    """The files that laws name outright, and text of unknown kinds that their patterns match."""
    patterns = (one for manifest in manifests for law in manifest.laws for one in law.files)
    named = {one.glob for one in patterns if not one.excludes}
    others = globs.PathSet(sorted(p for p in paths if not is_source(p) and not is_data(p)))
    taken = {path for glob in named for path in others.select(glob)}
    return named | {p for p in taken if b"\0" not in (tree if tree.has(p) else base).read(p)}


def _changed(
    base: StoredTree,
    tree: Tree,
    named: Collection[str],
    present: Iterable[str],
    missing: Sequence[str],
    root: str,
) -> list[Versions]:
    """Both versions of each source that is new, edited, renamed or deleted."""
    differing: dict[str, bytes] = {}
    endings = {ending(path) for path in missing if path in named} - {""}
    for path in present:
        if is_source(path) or path in named or (ending(path) in endings and not base.has(path)):
            data = tree.read(path)
            if not base.holds(path, data) and not os.path.islink(f"{root}/{path}"):
                differing[path] = data
    gone = [path for path in missing if is_source(path) or path in named]
    base.load([*gone, *differing])
    new = {path: data for path, data in differing.items() if not base.has(path)}
    renamed = renames({path: base.read(path) for path in gone}, new)
    changed = [Versions(p, base.read(p), None, b"") for p in sorted({*gone} - {*renamed.values()})]
    for path, data in differing.items():
        old_path = renamed.get(path) if path in new else path
        old = base.read(old_path) if old_path else b""
        is_other = old_path != path or old.splitlines() != data.splitlines()
        if is_other and (old_path or is_source(path) or path in named):
            changed.append(Versions(old_path, old, path, data))
    return changed


def _differs(path: str, base: StoredTree, tree: Tree) -> bool:
    return not (tree.has(path) and base.holds(path, tree.read(path)))


def _configures_tests(path: str) -> bool:
    return path.endswith(BUILD_FILES) or bool(_TEST_CONFIG.search(path))


def _exclusion_patterns(base: StoredTree, tree: Tree) -> Iterator[tuple[Place, str]]:
    for path in tree.paths:
        if posixpath.basename(path) in CONFIG_NAMES and _differs(path, base, tree):
            old = base.read(path) if base.has(path) else b""
            yield from new_patterns(path, old, tree.read(path))


def _unjudged(where: str, paths: Iterable[str]) -> list[NotChecked]:
    names = [code(path) for path in paths]
    reason = f"the change {where} is not judged: {some(names)}"
    return [rule.not_checked(reason) for rule in (UNTESTED_CHANGE, UNCOVERED_CHANGE) if names]


def _compared_by_lines(files: Iterable[FileChange]) -> Iterator[NotChecked]:
    if unread := [f"{code(one.path)} ({one.unread})" for one in files if one.unread]:
        yield UNCOVERED_CHANGE.not_checked(
            "what does not parse is compared by lines, so its formatting and moved code count as "
            f"changes: {some(unread)}"
        )


def _submodules(base: StoredTree, git: Git, prefix: str) -> dict[str, bool]:
    """Each submodule, and whether it points at another commit than in the base."""
    before = {path: entry for path, entry in base.entries.items() if entry.is_submodule}
    listing = os.path.join(git.folder, "../" * prefix.count("/"), ".gitmodules")
    if not before and not os.path.exists(listing):
        return {}
    now = index_tree(git, prefix).entries
    return {path: entry != before.get(path) for path, entry in now.items() if entry.is_submodule}


class Base(NamedTuple):
    tree: StoredTree  # the base, seen from the project's root as it was then
    manifest: Manifest | None
    unread: str | None = None  # why there is none


def _with_manifest(base: StoredTree, manifest: Manifest, tree: Tree, *, named: bool) -> Base:
    """Find the base's manifest. `named` says that ours was not looked for in the usual place."""
    usual = find_manifest(base)
    path = manifest.path if base.has(manifest.path) and (named or not usual) else None
    path = path or (None if named else usual)
    if path is None:
        moved = _moved(base, manifest, usual)
        return moved or Base(base, None, "the base has no manifest")
    if manifest.sources == (path,) and base.read(path) == tree.read(path):
        return Base(base, manifest)
    try:
        return Base(base, load_manifest(base, path))
    except UnusableInput as error:
        return Base(base, None, f"the base's manifest is unusable: {error}")


def _moved(base: StoredTree, manifest: Manifest, usual: str | None) -> Base | None:
    """Find a manifest with some of these laws: the usual one, or one gone from its place."""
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
            return Base(earlier, found)
    return None


def _root_of(path: str, base: StoredTree, manifest: Manifest) -> str:
    """The root of the base's manifest at `path`: ours, unless the whole project has moved."""
    if path.startswith(base.prefix) and not path.endswith(f"/{manifest.path}"):
        return base.prefix
    if f"/{path}".endswith(f"/{manifest.path}"):
        folder = path.removesuffix(manifest.path)
        named = (one.glob for law in manifest.laws for one in law.files)
        return base.prefix if path.startswith(base.prefix) and any(map(base.has, named)) else folder
    return path[: path.rfind("/") + 1]
