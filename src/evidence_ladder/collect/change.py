"""Reading a change: its base, the files that differ from it, and what they edit."""

import contextlib
import gc
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from evidence_ladder.change.diff import MANY_FILES, Diff, Versions
from evidence_ladder.change.exclusions import CONFIG_NAMES, marks_in, new_patterns, with_marks
from evidence_ladder.change.sequences import renames
from evidence_ladder.collect.base_laws import read_base
from evidence_ladder.languages.kinds import (
    Kind,
    ending,
    is_among_tests,
    is_data,
    is_source,
    kind_of,
)
from evidence_ladder.model.change import Change, FileChange
from evidence_ladder.model.change_rules import GATE_WEAKENED, UNCOVERED_CHANGE, UNTESTED_CHANGE
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import NotChecked
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.place import Place
from evidence_ladder.model.request import Request
from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, some
from evidence_ladder.repo import globs
from evidence_ladder.repo.commits import (
    Checkout,
    StoredTree,
    commit_tree,
    index_tree,
    read_checkout,
)
from evidence_ladder.repo.differences import Differences
from evidence_ladder.repo.files import MIB, TooLarge
from evidence_ladder.repo.foreign import is_foreign
from evidence_ladder.repo.freshness import BUILD_FILES
from evidence_ladder.repo.git import Git, branch_named, merge_base

_BUNDLE_SIZE = MIB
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
    prefix = git.prefix
    if request.base is None:
        commit = git.commit("HEAD")
    else:
        commit = merge_base(git, request.base, is_known=request.base_is_merge_base)
    stored = commit_tree(git, commit, prefix)
    base, earlier, unread = read_base(stored, manifest, tree, named=bool(request.manifest))
    checkout = _as_staged(git) if request.staged else read_checkout(git)
    submodules = _submodules(base, checkout)
    inner = tuple(f"{path}/" for path in submodules)
    present = [path for path in tree.paths if not path.startswith(inner)]
    missing = sorted(set(base.paths).difference(present, checkout.sparse))
    named = _named(filter(None, (manifest, earlier)), [*present, *missing], tree, base)

    if request.committed_only:
        present = [path for path in present if path in checkout.tracked]
    differences = Differences(base, tree, checkout.unedited)
    changed, too_large = _changed(base, tree, differences, named, present, missing)
    _refuse_a_laws_file(too_large, manifest)
    change = _compared(commit, base, tree, changed, [manifest, earlier])._replace(
        base_manifest=earlier,
        unread_base_laws=unread,
        target_branch=_target_branch(request, git, earlier),
        accept_weakening=request.accept_weakening,
        new_exclusion_patterns=tuple(_exclusion_patterns(base, tree, differences))
        if earlier
        else (),
    )

    if len(changed) > MANY_FILES:
        gc.collect()  # the statements that were compared point at each other, and take much memory

    not_checked = (
        *([] if earlier else [GATE_WEAKENED.not_checked(unread or "the base has no manifest")]),
        *_unjudged(f"of a source of more than {SIZE_LIMIT // MIB} MiB", too_large),
        *_unjudged("within a submodule", (path for path, moved in submodules.items() if moved)),
        *_unjudged("outside the sparse checkout", _unseen(checkout.sparse, base, tree, named)),
        *_compared_by_lines(change.files.values()),
    )
    others = [path for path in (*present, *missing) if not is_source(path)]
    return _with_kinds(change, named, others, differences)._replace(not_checked=not_checked)


def _as_staged(git: Git) -> Checkout:
    """Describe the checkout that the index would give: nothing is edited or left out."""
    entries = index_tree(git, git.prefix).entries
    return Checkout(entries, entries, {})


def _unseen(
    sparse: Mapping[str, object], base: StoredTree, tree: Tree, named: Collection[str]
) -> Iterator[str]:
    """Yield the changed files that would be judged, but that a sparse checkout leaves out."""
    for path, entry in sparse.items():
        is_changed = entry != base.entries.get(path)
        if is_changed and not tree.has(path) and (is_source(path) or path in named):
            yield path


def _compared(
    commit: str | None,
    base: Tree,
    tree: Tree,
    changed: Sequence[Versions],
    manifests: Sequence[Manifest | None],
) -> Change:
    bundles, parsed = [], []
    for file in changed:
        if _is_a_bundle(file, *manifests):
            bundles.append(file)
        else:
            parsed.append(file)
    marks = marks_in(parsed, tree)
    diff = Diff(changed, traced=marks, unparsed=bundles)
    return Change(
        commit,
        base,
        with_marks(diff, marks, base, tree),
        tuple(file.old_path for file in changed if file.old_path and not file.path),
        diff.removed,
        tuple(diff.moves),
        tuple(diff.transfers),
        changed_functions=tuple(diff.functions),
        gained_statements=diff.gained_statements,
        lost_statements=diff.lost_statements,
        kept_in_memory=diff.files_of_tests,
    )


def _with_kinds(
    change: Change, named: Collection[str], others: Sequence[str], differences: Differences
) -> Change:
    """Say whether the change holds code, tests or their config. `others` are all but sources."""
    files = change.files.values()
    edited = [file.path for file in files if not file.same_code or file.old_path != file.path]
    edited += change.deleted
    other_files = tuple(filter(differences.includes, others))
    return change._replace(
        has_code=any(kind_of(path) is Kind.CODE or path in named for path in edited),
        has_tests=Kind.TEST in map(kind_of, edited)
        or any(file.test_lines for file in files)
        or any(map(is_among_tests, other_files)),
        test_config=tuple(filter(_configures_tests, dict.fromkeys([*edited, *other_files]))),
        other_files=other_files,
    )


def _refuse_a_laws_file(too_large: Iterable[str], manifest: Manifest) -> None:
    """A change to a law's code, or to a test, cannot pass without being read."""
    for path in too_large:
        if kind_of(path) is Kind.TEST or any(_names(law, path) for law in manifest.laws):
            raise UnusableInput(
                f"{code(path)} has changed, and is over the limit of {SIZE_LIMIT // MIB} MiB "
                "for a source file.",
                "Split it. If it is generated, keep it out of the tests' folders, and exclude it "
                "from the laws' `files` with `!`.",
                Place(path),
            )


def _is_a_bundle(file: Versions, *manifests: Manifest | None) -> bool:
    """Return True for a huge source that holds no test and no law's code: it is not parsed."""
    if max(len(file.old), len(file.new)) <= _BUNDLE_SIZE:
        return False
    laws = [law for manifest in manifests if manifest for law in manifest.laws]
    paths = filter(None, (file.old_path, file.path))
    return not any(kind_of(p) is Kind.TEST or any(_names(law, p) for law in laws) for p in paths)


def _names(law: Law, path: str) -> bool:
    matching = [entry for entry in law.files if globs.matches_any([entry.glob], path)]
    return bool(matching) and not any(entry.excludes and not entry.symbol for entry in matching)


def _target_branch(request: Request, git: Git, earlier: Manifest | None) -> str | None:
    target = request.target_branch
    if target is None and earlier and earlier.prototype_branches:
        target = branch_named(git, request.base or "HEAD")
    return target and target.removeprefix("refs/heads/")


def _named(manifests: Iterable[Manifest], paths: Iterable[str], tree: Tree, base: Tree) -> set[str]:
    """The files that laws name outright, and text of unknown kinds that their patterns match."""
    patterns = (entry for manifest in manifests for law in manifest.laws for entry in law.files)
    named = {entry.glob for entry in patterns if not entry.excludes}
    others = globs.PathSet(sorted(p for p in paths if not is_source(p) and not is_data(p)))
    taken = {path for glob in named for path in others.select(glob)}
    return named | {path for path in taken if _is_text(path, tree if tree.has(path) else base)}


def _is_text(path: str, tree: Tree) -> bool:
    try:
        return b"\0" not in tree.read(path, SIZE_LIMIT)
    except TooLarge:
        return False


def _changed(
    base: StoredTree,
    tree: Tree,
    differences: Differences,
    named: Collection[str],
    present: Iterable[str],
    missing: Sequence[str],
) -> tuple[list[Versions], list[str]]:
    """Read both versions of each changed source. Also list those that are too large to read."""
    edited = _edited(base, differences, named, present, missing)
    gone = [path for path in missing if is_source(path) or path in named]
    gone = [path for path in gone if not base.entries[path].is_link]

    too_large = base.larger_than(SIZE_LIMIT, [*gone, *edited])
    differing: dict[str, bytes] = {}
    for path in edited:
        with contextlib.suppress(TooLarge):
            if path not in too_large:
                differing[path] = tree.read(path, SIZE_LIMIT)
    too_large.update(path for path in edited if path not in differing)
    gone = [path for path in gone if path not in too_large]
    return _paired(base, differing, gone, named), sorted(too_large)


def _edited(
    base: StoredTree,
    differences: Differences,
    named: Collection[str],
    present: Iterable[str],
    missing: Sequence[str],
) -> list[str]:
    """List the new and edited files that are sources, or that a manifest names or may follow."""
    endings = {ending(path) for path in missing if path in named} - {""}
    edited = []
    for path in present:
        may_be_renamed = ending(path) in endings and not base.has(path)
        is_judged = is_source(path) or path in named or may_be_renamed
        if is_judged and differences.includes(path):
            edited.append(path)
    return [path for path in edited if not os.path.islink(f"{base.git.folder}/{path}")]


def _paired(
    base: StoredTree, differing: Mapping[str, bytes], gone: Sequence[str], named: Collection[str]
) -> list[Versions]:
    """Give each file its version in the base, which may have had another name."""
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


def _configures_tests(path: str) -> bool:
    return path.endswith(BUILD_FILES) or bool(_TEST_CONFIG.search(path))


def _exclusion_patterns(
    base: StoredTree, tree: Tree, differences: Differences
) -> Iterator[tuple[Place, str]]:
    for path in tree.paths:
        if posixpath.basename(path) in CONFIG_NAMES and differences.includes(path):
            old = base.read(path) if base.has(path) else b""
            yield from new_patterns(path, old, tree.read(path))


def _unjudged(where: str, paths: Iterable[str]) -> list[NotChecked]:
    names = [code(path) for path in paths]
    reason = f"the change {where} is not judged: {some(names)}"
    return [rule.not_checked(reason) for rule in (UNTESTED_CHANGE, UNCOVERED_CHANGE) if names]


def _compared_by_lines(files: Iterable[FileChange]) -> Iterator[NotChecked]:
    if unread := [f"{code(file.path)} ({file.unread})" for file in files if file.unread]:
        yield UNCOVERED_CHANGE.not_checked(
            "what does not parse is compared by lines, so its formatting and moved code count as "
            f"changes: {some(unread)}"
        )


def _submodules(base: StoredTree, checkout: Checkout) -> dict[str, bool]:
    """Return each submodule, and whether it points at another commit than in the base."""
    return {
        path: entry != base.entries.get(path)
        for path, entry in checkout.tracked.items()
        if entry.is_submodule and not is_foreign(path)
    }
