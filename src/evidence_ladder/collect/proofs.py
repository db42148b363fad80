"""Reading the stored proofs, and working out what they would have to rest on now."""

import hashlib
import posixpath
import re
from collections.abc import Collection, Iterable, Sequence

from evidence_ladder.languages.kinds import Kind, ending, is_among_tests, is_source, kind_of
from evidence_ladder.model.change import Change
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.proofs import Basis, LawProof, ProofFile
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.model.words import code
from evidence_ladder.repo.commits import StoredTree
from evidence_ladder.repo.files import PROOFS_FOLDER
from evidence_ladder.repo.freshness import BUILD_FILES, digest, file_digest, proof_digest
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.proofs import tests_that_ran
from evidence_ladder.runners.runner import upwards
from evidence_ladder.store.proofs import load_proofs, proof_path

# Files that a runner looks for above those that it loads, or that say which packages it gets.
_SETTINGS = re.compile(
    r"conftest\.py|__init__\.py|pytest\.toml|.*\.config\.\w+|requirements.*\.txt|go\.sum"
    r"|.*[.-]lock(?:\.json|\.yaml)?"
)
_WORKFLOW = re.compile(r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml$")
_PROVE_STEP = re.compile(rb"^[\s-]*uses:\s*\S+/evidence-ladder/prove@", re.MULTILINE)


def read_proofs(
    disk: WorkTree, tree: Tree, facts: Facts, is_expected: bool = False
) -> dict[ProofKind, ProofFile]:
    """Read each kind's file. `tree` is what is being judged: the disk, or the index."""
    files, bases = {}, Bases(tree, facts.manifest)
    tracked = (Git(disk.root).ask("ls-files", "-z", "--", PROOFS_FOLDER) or "").split("\0")
    for kind in ProofKind:
        file = ProofFile(proof_path(kind), is_expected=is_expected)
        if file.path in tracked:
            unread = f"{code(file.path)} is ignored, because git tracks it."
            files[kind] = file._replace(unread=unread, is_expected=True)
            continue
        try:
            proofs = load_proofs(disk, kind)
        except UnusableInput as error:
            files[kind] = file._replace(unread=str(error))
            continue
        now = {
            law.id: bases.of(proof, kind, law, facts.code[law.id].files, facts.links.by_law[law.id])
            for law in facts.manifest.laws
            if (proof := proofs.get(law.id.casefold()))
        }
        files[kind] = file._replace(proofs=proofs, bases=now)
    return files


def makes_proofs(change: Change) -> bool:
    """Return True if a workflow of the base has the `prove` action."""
    base = change.base_tree
    if not isinstance(base, StoredTree):
        return False
    top = StoredTree(base.git, base.everything, "")
    return any(
        _PROVE_STEP.search(top.read(path)) for path in filter(_WORKFLOW.match, base.everything)
    )


class Bases:
    """Works out what proofs rest on, in one tree."""

    def __init__(self, tree: Tree, manifest: Manifest) -> None:
        self._tree, self._manifest = tree, manifest
        self._everything: dict[frozenset[str], str] = {}

    def of(
        self,
        proof: LawProof,
        kind: ProofKind,
        law: Law,
        code_files: Iterable[str],
        tests: Sequence[LinkedTest],
    ) -> Basis:
        """Hash the files that it `used`; if those are unknown, all sources."""
        # An uncommitted file counts again once it is neither as it was seen, nor as committed.
        aside = frozenset(
            path for path, own in proof.uncommitted.items() if file_digest(self._tree, path) in own
        )
        tree = _Without(self._tree, aside)
        if proof.used is not None:
            # Other files are a law's only where a report measures them, and `prove` may have none.
            own = [path for path in code_files if kind_of(path) is Kind.CODE]
            own += [test.place.file for test in tests if test.place]
            sources = used_digest(tree, [path for path in (*proof.used, *own) if path not in aside])
        elif aside in self._everything:
            sources = self._everything[aside]
        else:
            sources = self._everything[aside] = proof_digest(tree, self._manifest)
        patterns, selectors = _digest(map(str, law.files)), [entry.text for entry in law.tests]
        if kind is ProofKind.TELEMETRY:
            return Basis(sources, patterns, "", _digest(law.signals or [None]))
        if proof.base:  # the gate may have the reports of more jobs, and the sources hold the links
            return Basis(sources, patterns, _digest(selectors), "")
        # A definition is the same test however a reporter spells its name or its parameters.
        linked = [str(test.place) if test.span else test.id for test in tests_that_ran(tests)]
        return Basis(sources, patterns, _digest([*linked, *selectors]), "")


class _Without:
    """A Tree less some files."""

    def __init__(self, tree: Tree, hidden: Collection[str]) -> None:
        self._tree, self._hidden = tree, hidden
        self.paths = [path for path in tree.paths if path not in hidden]

    def has(self, path: str) -> bool:
        return path not in self._hidden and self._tree.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        return self._tree.read(path, limit)


def may_be_in_a_basis(path: str) -> bool:
    name = posixpath.basename(path)
    is_setting = name.endswith(BUILD_FILES) or _SETTINGS.fullmatch(name) is not None
    return is_setting or is_source(path) or is_among_tests(path)


def used_entries(read: set[str], listed: set[str], compiled: Collection[str]) -> frozenset[str]:
    """Give the files that a run read, and a `folder/*.ending` wherever a new one would be read too.

    That is so for data in a folder that was listed, and for the `compiled` endings.
    """
    patterns = set()
    for path in read:
        folder = posixpath.dirname(path)
        if ending(path) in compiled:
            patterns.add(posixpath.join(folder, f"*.{ending(path)}"))
        elif not is_source(path) and not path.endswith(BUILD_FILES):
            near = listed.intersection((folder, posixpath.dirname(folder)))
            patterns.update(f"{home}/*{posixpath.splitext(path)[1]}" for home in near)
    return frozenset(read | patterns)


def used_digest(tree: Tree, used: Collection[str]) -> str:
    """Hash the files that tests used, and the settings in the folders above them."""
    patterns = [entry.split("*", 1) for entry in used if "*" in entry]
    above = {folder for entry in used for folder in upwards(posixpath.dirname(entry))}
    paths = set(filter(tree.has, used))
    for path in tree.paths:
        folder, _, name = path.rpartition("/")
        is_setting = folder in above and (name.endswith(BUILD_FILES) or _SETTINGS.fullmatch(name))
        if is_setting or any(
            path.startswith(start) and path.endswith(end) for start, end in patterns
        ):
            paths.add(path)
    return digest(tree, sorted(paths))


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(sorted(set(map(ascii, parts)))).encode()).hexdigest()
