"""Reading a change: its base, what its files edit, and what could not be judged."""

import gc
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from evidence_ladder.change.diff import MANY_FILES, Diff, Versions
from evidence_ladder.change.exclusions import CONFIG_NAMES, marks_in, new_patterns, with_marks
from evidence_ladder.collect.base_laws import read_base
from evidence_ladder.collect.changed_files import ChangedFiles
from evidence_ladder.languages.kinds import Kind, is_among_tests, kind_of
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
from evidence_ladder.repo.commits import StoredTree, commit_tree
from evidence_ladder.repo.files import MIB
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
    if request.base is None:
        commit = git.commit("HEAD")
    else:
        commit = merge_base(git, request.base, is_known=request.base_is_merge_base)
    stored = commit_tree(git, commit, git.prefix)
    base, earlier, unread = read_base(stored, manifest, tree, named=bool(request.manifest))
    manifests = [manifest, earlier] if earlier else [manifest]

    files = ChangedFiles(request, base, tree, manifests)
    changed, too_large = files.read()
    _refuse_a_laws_file(too_large, manifest)
    change = _with_kinds(_compared(commit, base, tree, changed, manifests), files)
    if len(changed) > MANY_FILES:
        gc.collect()  # the statements that were compared point at each other, and take much memory

    not_checked = [
        *_unjudged(f"of a source of more than {SIZE_LIMIT // MIB} MiB", too_large),
        *_unjudged("within a submodule", files.moved_submodules()),
        *_unjudged("outside the sparse checkout", files.unseen()),
        *_compared_by_lines(change.files.values()),
    ]
    if earlier:
        patterns = tuple(_exclusion_patterns(base, tree, files))
        change = change._replace(new_exclusion_patterns=patterns)
    else:
        not_checked.insert(0, GATE_WEAKENED.not_checked(unread or "the base has no manifest"))
    return change._replace(
        base_manifest=earlier,
        unread_base_laws=unread,
        target_branch=_target_branch(request, git, earlier),
        accept_weakening=request.accept_weakening,
        not_checked=tuple(not_checked),
    )


def _compared(
    commit: str | None,
    base: Tree,
    tree: Tree,
    changed: Sequence[Versions],
    manifests: Sequence[Manifest],
) -> Change:
    bundles, parsed = [], []
    for file in changed:
        if _is_a_bundle(file, manifests):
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


def _with_kinds(change: Change, changed: ChangedFiles) -> Change:
    """Say whether the change holds code, tests or their config."""
    files = change.files.values()
    edited = [file.path for file in files if not file.same_code or file.old_path != file.path]
    edited += change.deleted
    other_files = changed.other_than_sources()
    return change._replace(
        has_code=any(kind_of(path) is Kind.CODE or path in changed.named for path in edited),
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


def _is_a_bundle(file: Versions, manifests: Sequence[Manifest]) -> bool:
    """Return True for a huge source that holds no test and no law's code: it is not parsed."""
    if max(len(file.old), len(file.new)) <= _BUNDLE_SIZE:
        return False
    laws = [law for manifest in manifests for law in manifest.laws]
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


def _configures_tests(path: str) -> bool:
    return path.endswith(BUILD_FILES) or bool(_TEST_CONFIG.search(path))


def _exclusion_patterns(
    base: StoredTree, tree: Tree, files: ChangedFiles
) -> Iterator[tuple[Place, str]]:
    for path in tree.paths:
        if posixpath.basename(path) in CONFIG_NAMES and files.includes(path):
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
