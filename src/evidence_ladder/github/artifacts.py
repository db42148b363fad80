"""Bringing what the test jobs uploaded into the checkout of the gate's job.

A pull request's tests wrote these files, and this job may push. So only reports, proofs and the
results of `run` are taken, and no report replaces a file of the checkout.
"""

import filecmp
import os
from collections.abc import Sequence
from pathlib import Path

from evidence_ladder.collect.facts import manifest_of
from evidence_ladder.github.workspace import Workspace
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import ReportPattern
from evidence_ladder.model.proofs import LawProof
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.model.words import code
from evidence_ladder.repo.worktree import WorkTree, files_matching
from evidence_ladder.store.proofs import load_proofs, proof_path, save_proofs
from evidence_ladder.store.runs import RUNS

ARTIFACT_PREFIX = "evidence-ladder-reports-"


def unpack_artifacts(folder: str, request: Request, workspace: Workspace) -> Request:
    """Copy the artifacts' files into the checkout, and return a request that names the reports."""
    artifacts = _artifacts_in(Path(request.root, folder).resolve(), folder)
    tree = WorkTree(request.root)
    manifest = manifest_of(request, tree, tree)
    workspace.make_state_folder()
    for kind in ProofKind:
        _take_proofs(kind, artifacts, workspace)
    for artifact in artifacts:
        for path in _files(artifact, f"{RUNS}/**/*"):
            workspace.copy(artifact / path, path)
    reports = _Reports(artifacts, workspace)
    junit = reports.take(request.junit or manifest.junit)
    coverage = reports.take(request.coverage or manifest.coverage)
    return request._replace(junit=junit, coverage=coverage) if reports.any_moved else request


def _artifacts_in(folder: Path, name: str) -> list[Path]:
    """List the artifacts. For a single one, actions/download-artifact makes no subfolder."""
    if not folder.is_dir() or not any(folder.iterdir()):
        raise UnusableInput(
            f"No test report was downloaded: {code(name)} is missing or empty.",
            "Read the test job's log. It stopped before its tests, or it uploaded no report.",
        )
    return sorted(path for path in folder.glob(f"{ARTIFACT_PREFIX}*") if path.is_dir()) or [folder]


def _files(artifact: Path, pattern: str) -> list[str]:
    """List the files that match, as paths from the artifact. A link leads to none."""
    paths = []
    for match in files_matching(pattern, str(artifact)):
        file = Path(os.path.normpath(match))
        if file.is_relative_to(artifact) and file.is_file() and file.resolve() == file:
            paths.append(file.relative_to(artifact).as_posix())
    return paths


class _Reports:
    """Puts each report where its job wrote it, or beside that place if it is taken."""

    def __init__(self, artifacts: Sequence[Path], workspace: Workspace) -> None:
        self._artifacts, self._workspace = artifacts, workspace
        self._placed: dict[Path, str] = {}
        self.any_moved = False

    def take(self, patterns: Sequence[ReportPattern]) -> tuple[ReportPattern, ...]:
        """Return a pattern for each file. One that matches none stays, to be reported later."""
        taken = []
        for pattern in patterns:
            glob = pattern.glob.removeprefix(os.path.join(self._workspace.root, ""))
            found = [
                pattern._replace(glob=self._place(artifact, path))
                for artifact in self._artifacts
                for path in _files(artifact, glob)
            ]
            taken += found or [pattern]
        return tuple(taken)

    def _place(self, artifact: Path, path: str) -> str:
        source = artifact / path
        if source not in self._placed:
            target = Path(path)
            while self._is_taken(target, source):
                target = target.parent / artifact.name / target.name
                self.any_moved = True
            self._workspace.copy(source, target.as_posix())
            self._placed[source] = target.as_posix()
        return self._placed[source]

    def _is_taken(self, target: Path, source: Path) -> bool:
        """Return False also for the same report, which an earlier step of ours has copied."""
        file = Path(self._workspace.root, target)
        if target.as_posix() in self._placed.values():
            return True
        return os.path.lexists(file) and not filecmp.cmp(file, source, shallow=False)


def _take_proofs(kind: ProofKind, artifacts: Sequence[Path], workspace: Workspace) -> None:
    """Of several jobs' proofs of one law, keep the one that shows most."""
    path = proof_path(kind)
    holders = [artifact for artifact in artifacts if _files(artifact, path)]
    if not holders:
        return
    workspace.copy(holders[0] / path, path)
    if len(holders) > 1:
        proofs: list[LawProof] = []
        for artifact in holders:
            proofs += load_proofs(WorkTree(str(artifact)), kind).values()
        laws = dict.fromkeys(proof.law for proof in proofs)
        save_proofs(WorkTree(workspace.root), kind, sorted(proofs, key=_how_telling), laws)
        workspace.give_to_owner(Path(workspace.root, path))


def _how_telling(proof: LawProof) -> tuple[bool, bool, bool]:
    """Rank a proof: nothing to prove, then unfinished, then proven, then refuted."""
    return bool(proof.findings), not proof.exempt, proof.incomplete is None
