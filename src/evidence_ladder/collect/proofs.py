"""Reading the stored proofs, and working out what they would have to rest on now."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from evidence_ladder.languages.kinds import Kind, ending, is_source, kind_of
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Law
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.proofs import Basis, ProofFile
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.repo.freshness import BUILD_FILES, digest, proof_digest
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


def read_proofs(disk: WorkTree, tree: Tree, facts: Facts) -> dict[ProofKind, ProofFile]:
    """Read each kind's file. `tree` is what is being judged: the disk, or the index."""
    everything = cache(lambda: proof_digest(tree, facts.manifest))
    files = {}
    for kind in ProofKind:
        try:
            proofs = load_proofs(disk, kind)
        except UnusableInput as error:
            files[kind] = ProofFile(proof_path(kind), unread=str(error))
            continue
        bases = {}
        for law in facts.manifest.laws:
            if proof := proofs.get(law.id.casefold()):
                code, tests = facts.code[law.id].files, facts.links.by_law[law.id]
                bases[law.id] = basis_of(kind, law, code, tests, proof.used, tree, everything)
        files[kind] = ProofFile(proof_path(kind), proofs, bases)
    return files


def basis_of(
    kind: ProofKind,
    law: Law,
    code_files: Iterable[str],
    tests: Sequence[LinkedTest],
    used: Collection[str] | None,
    tree: Tree,
    everything: Callable[[], str],
) -> Basis:
    """What a proof rests on: the files that it `used`, or if those are unknown, `everything`."""
    # Other files are a law's only where a report measures them, and `prove` may have none.
    own = [path for path in code_files if kind_of(path) is Kind.CODE]
    own += [test.place.file for test in tests if test.place]
    sources = everything() if used is None else used_digest(tree, [*used, *own])
    patterns = _digest(map(str, law.files))
    if kind is ProofKind.TELEMETRY:
        return Basis(sources, patterns, "", _digest(law.signals or [None]))
    # A definition is the same test however a reporter spells its name or its parameters.
    linked = [str(test.place) if test.span else test.id for test in tests_that_ran(tests)]
    return Basis(sources, patterns, _digest([*linked, *(one.text for one in law.tests)]), "")


def used_entries(read: set[str], listed: set[str], compiled: Collection[str]) -> frozenset[str]:
    """The files that a run read, and a `folder/*.ending` wherever a new one would be read too.

    That is so for data in a folder that was listed, and for the `compiled` endings.
    """
    patterns = set()
    for path in read:
        folder = posixpath.dirname(path)
        if ending(path) in compiled:
            patterns.add(posixpath.join(folder, f"*.{ending(path)}"))
        elif not is_source(path) and not path.endswith(BUILD_FILES):
            near = listed.intersection((folder, posixpath.dirname(folder)))
            patterns.update(f"{one}/*{posixpath.splitext(path)[1]}" for one in near)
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
