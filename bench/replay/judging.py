"""Take each change through the gate: `check`, `fix`, the proofs and `amend`."""

import io
import json
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass

from bench.replay.checkout import REPORTS, STATE, Checkout
from bench.replay.judged import ALONE, OTHER, PROVEN, Judged, Verdict
from bench.replay.kept import Proofs, Reports, cpu_of
from bench.replay.unlinking import without_tests_in
from evidence_ladder import cli

_MANIFEST = "laws.yaml"


@dataclass
class Replay:
    checkout: Checkout
    reports: Reports
    proofs: Proofs | None
    manifest: bytes
    flags: Sequence[str]
    other_program: str | None

    def forwards(self, commits: Sequence[str]) -> Iterator[Judged]:
        """Judge each commit but the first, with the verdict of the one before as its baseline."""
        baseline = self.checkout.folder.parent / "baseline.json"
        base = self._lay_out(commits[0], self.manifest)
        self._add_reports(commits[0])
        verdict = self._check([])
        for commit in commits[1:]:
            # The base has that change's files, though no parent. A drop since then is an error.
            baseline.write_text(json.dumps(verdict | {"commit": base}))
            judged = Judged(commit[:8], self._subject(commit))
            self._lay_out(commit, self.manifest, base)
            self._judge(judged, commit, base, ["--baseline", str(baseline), *self.flags])
            self.manifest = (self.checkout.folder / _MANIFEST).read_bytes()
            base, verdict = self._lay_out(commit, self.manifest), judged.verdicts[ALONE]
            yield judged

    def undone(self, commit: str, unlink: bool) -> Judged:
        """Judge the change that takes a commit back, with no baseline."""
        manifest, before = self.manifest, f"{commit}^"
        if unlink:
            edited = self.checkout.git("diff", "--name-only", "--no-renames", before, commit)
            manifest = without_tests_in(manifest, edited.splitlines())
        judged = Judged(f"{'unlinked' if unlink else 'undo'}-{commit[:8]}", self._subject(commit))
        base = self._lay_out(commit, manifest)
        self._lay_out(before, manifest, base)
        self._judge(judged, before, base, self.flags)
        return judged

    def _judge(self, judged: Judged, commit: str, base: str, flags: Sequence[str]) -> None:
        """Fill in the verdicts of the change that is laid out, and keep it as a branch."""
        flags = ["--base", base, *flags]
        self._add_reports(commit)
        judged.suite_cpu = cpu_of(self.reports.of(commit))
        self._judge_each_way(judged, base, flags)
        if red_ways := {way for way in judged.verdicts if judged.is_red(way)}:
            self._ladder("fix", "--base", base)
            if self.checkout.git("status", "--porcelain", _MANIFEST):
                self.checkout.commit(base)
                judged.needed_fix = sorted(red_ways)
                self._judge_each_way(judged, base, flags)
        self.checkout.git("branch", "--force", f"replayed-{judged.name}")

    def _judge_each_way(self, judged: Judged, base: str, flags: Sequence[str]) -> None:
        shutil.rmtree(self.checkout.folder / STATE, ignore_errors=True)
        judged.verdicts[ALONE] = self._check(flags)
        self._try_amending(judged, ALONE, base, flags)
        if self.other_program:
            command = [self.other_program, "check", "--format", "json", *flags]
            run = subprocess.run(command, cwd=self.checkout.folder, stdout=subprocess.PIPE)
            judged.verdicts[OTHER] = json.loads(run.stdout)
        if self.proofs:
            judged.proofs_cpu = cpu_of(self.proofs.lay_out(judged.name, base))
            judged.verdicts[PROVEN] = self._check(flags)
            self._try_amending(judged, PROVEN, base, flags)

    def _try_amending(self, judged: Judged, way: str, base: str, flags: Sequence[str]) -> None:
        """Judge a red change with the amendments that `amend` writes, and take them away again."""
        judged.amended.pop(way, None)
        if not judged.is_red(way):
            return
        head = self.checkout.git("rev-parse", "HEAD")
        self._ladder("amend", "--base", base, "--reason", judged.subject)
        if self.checkout.git("status", "--porcelain"):
            self.checkout.commit(head)
            judged.amended[way] = self._check(flags)
            self.checkout.git("reset", "--quiet", "--hard", head)

    def _lay_out(self, commit: str, manifest: bytes, *parents: str) -> str:
        self.checkout.show(commit)
        self.checkout.add(_MANIFEST, manifest)
        self.checkout.add(".github/CODEOWNERS", b"* @owner\n")
        return self.checkout.commit(*parents)

    def _add_reports(self, commit: str) -> None:
        target = self.checkout.folder / REPORTS
        shutil.copytree(self.reports.of(commit), target, copy_function=shutil.copy)

    def _subject(self, commit: str) -> str:
        return self.checkout.git("log", "-1", "--format=%s", commit)

    def _check(self, flags: Sequence[str]) -> Verdict:
        verdict: Verdict = json.loads(self._ladder("check", "--format", "json", *flags))
        return verdict

    def _ladder(self, *words: str) -> bytes:
        """Run a command of ours in this process, and return its standard output."""
        out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with chdir(self.checkout.folder), redirect_stdout(out):
            cli.main(list(words))
        out.seek(0)
        return out.buffer.read()
