"""Whether reports and proofs are of the code as it is now.

What we stored ourselves is told by a digest of the sources. Other reports have only file times.
"""

import hashlib
import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from evidence_ladder.languages.kinds import is_among_tests, is_source
from evidence_ladder.model.change import Change
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.records import Record
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.commits import StoredTree, commit_tree
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.times import Outdated, file_times
from evidence_ladder.repo.worktree import WorkTree

# Not source code, but they decide what the tests do. Stored digests depend on this list.
BUILD_FILES = (
    *("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", ".coveragerc"),
    *("package.json", "tsconfig.json", "go.mod", "pom.xml", "Cargo.toml", ".asd", ".snap"),
)
_TEST_DATA = (".csv", ".json", ".toml", ".tsv", ".txt", ".yaml", ".yml")


class Sources(Record, frozen=True):
    """The sources that a run saw. The last two tell if it also stands for a part of its edits."""

    digest: str  # of all of them
    committed: str = ""  # the digest of those that were as in HEAD
    uncommitted: Mapping[str, str] = {}  # the digest of each of the others


def digest(tree: Tree, paths: Iterable[str]) -> str:
    """Hash the files' names and contents, whatever their line endings."""
    hashed = hashlib.sha256()
    for path in paths:
        content = tree.read(path).replace(b"\r\n", b"\n")
        hashed.update(b"%s\0%d\0" % (path.encode("utf-8", "surrogateescape"), len(content)))
        hashed.update(content)
    return hashed.hexdigest()


def sources_digest(tree: Tree, manifest: Manifest) -> str:
    """Hash all that tests depend on: not docs, the manifest, or data that no law names."""
    return digest(tree, _sources(tree, manifest))


def proof_digest(tree: Tree, manifest: Manifest) -> str:
    """Hash the tests' data too. `run` cannot count that: its tests may write such files."""
    data = [path for path in tree.paths if path.endswith(_TEST_DATA) and is_among_tests(path)]
    return sources_digest(tree, manifest) + (digest(tree, data) if data else "")


def sources_now(disk: WorkTree, manifest: Manifest) -> Sources:
    paths, head = _sources(disk, manifest), head_tree(disk)
    if head is None:
        return Sources(digest(disk, paths))
    same = [path for path in paths if head.holds(path, disk.read(path))]
    others = sorted({*paths, *_sources(head, manifest)}.difference(same))
    return Sources(
        digest(disk, paths), digest(disk, same), {path: file_digest(disk, path) for path in others}
    )


def uncommitted_files(disk: WorkTree, paths: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Hash those of the files that are not as in HEAD: as they are on disk, and as committed."""
    head = head_tree(disk)
    if head is None:
        return {}
    differing = [p for p in paths if disk.has(p) and not head.holds(p, disk.read(p))]
    head.load(differing)
    return {path: (file_digest(disk, path), file_digest(head, path)) for path in differing}


class Freshness:
    """Decides whether a stored run is of the sources on disk or, if one is given, in the index."""

    def __init__(self, disk: WorkTree, manifest: Manifest, index: Tree | None = None) -> None:
        self._disk, self._manifest, self._index = disk, manifest, index
        self.set_aside: set[str] = set()  # edits that an accepted run saw, and that are not staged

    def accepts(self, recorded: Sources) -> bool:
        return recorded.digest == self._on_disk or self._saw_what_is_staged(recorded)

    def _saw_what_is_staged(self, recorded: Sources) -> bool:
        """Before it calls us, a hook may have stashed the edits that are not staged."""
        index = self._index
        if index is None or (head := head_tree(self._disk)) is None:
            return False
        paths = _sources(index, self._manifest)
        if digest(index, [p for p in paths if p not in recorded.uncommitted]) != recorded.committed:
            return False
        others = [p for p, seen in recorded.uncommitted.items() if file_digest(index, p) != seen]
        if any(file_digest(index, path) != file_digest(head, path) for path in others):
            return False
        self.set_aside.update(others)
        return True

    @cached_property
    def _on_disk(self) -> str:
        return sources_digest(self._disk, self._manifest)


def outdated_for_commit(
    disk: WorkTree, reports: Sequence[str], change: Change, tested: Collection[str]
) -> Outdated | None:
    """Find a report that is older than a staged change. `tested` are the files that it names."""
    oldest, written = _oldest(disk, reports)
    newer = [path for path, time in file_times(disk, change.files).items() if time > written]
    report_folders = {"", *map(os.path.dirname, reports)}
    for path in (*change.deleted, *change.renamed):
        # Taking a file away changes its folder's time. So does writing a report there.
        folder = path
        while folder and not os.path.isdir(disk.absolute(folder)):
            folder = os.path.dirname(folder)
        is_later = folder not in report_folders and file_times(disk, [folder])[folder] > written
        if not os.path.exists(disk.absolute(path)) and (path in tested or is_later):
            newer.append(path)
    return Outdated(oldest, newer) if newer else None


def _sources(tree: Tree, manifest: Manifest) -> list[str]:
    named = {pattern.glob for law in manifest.laws for pattern in law.files}
    return [p for p in tree.paths if is_source(p) or p.endswith(BUILD_FILES) or p in named]


def file_digest(tree: Tree, path: str) -> str:
    """Hash one file. The hash of a missing one is empty."""
    return digest(tree, [path]) if tree.has(path) else ""


def head_tree(disk: WorkTree) -> StoredTree | None:
    git = Git(disk.root)
    commit = git.commit("HEAD")
    return commit_tree(git, commit, git.prefix) if commit else None


def _oldest(disk: WorkTree, reports: Iterable[str]) -> tuple[str, float]:
    return min(file_times(disk, reports).items(), key=lambda pair: pair[1], default=("", math.inf))
