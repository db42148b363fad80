"""Make the costly things once, and keep them: each commit's reports, and each change's proofs."""

import hashlib
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from bench.replay.checkout import REPORTS, STATE, Checkout

_PROSE = (".md", ".rst")
_OUTPUT, _CPU = "output.log", "cpu.txt"


def cpu_of(kept: Path) -> float:
    """Return the CPU seconds that it took to make a folder of reports or of proofs."""
    return float((kept / _CPU).read_text())


class Reports:
    """Commits that differ only in prose share their reports."""

    def __init__(self, checkout: Checkout, keep: Path, command: str) -> None:
        self._checkout, self._keep, self._command = checkout, keep, command

    def of(self, commit: str) -> Path:
        listing = self._checkout.git("ls-tree", "-r", commit).splitlines()
        inputs = [row for row in listing if not (row.endswith(_PROSE) or "\t.github/" in row)]
        kept = self._keep / hashlib.sha256("\n".join(inputs).encode()).hexdigest()[:16]
        if not kept.exists():
            self._checkout.show(commit)
            _make(self._checkout, ["sh", "-c", self._command], REPORTS, kept)
        return kept


class Proofs:
    def __init__(self, checkout: Checkout, keep: Path, flags: Sequence[str]) -> None:
        self._checkout, self._keep, self._flags = checkout, keep, flags

    def lay_out(self, name: str, base: str) -> Path:
        """Put the proofs of the checkout's change where `check` finds them."""
        kept = self._keep / f"{name}-{self._checkout.git('rev-parse', '--short=8', 'HEAD')}"
        if not kept.exists():
            command = [sys.executable, "-m", "evidence_ladder", "prove", "all", "--base", base]
            _make(self._checkout, [*command, *self._flags], STATE, kept)
        shutil.copytree(kept, self._checkout.folder / STATE)
        return kept


def _make(checkout: Checkout, command: Sequence[str], folder: str, kept: Path) -> None:
    made = checkout.folder / folder
    made.mkdir()
    seconds = checkout.timed(command, made / _OUTPUT)
    (made / _CPU).write_text(f"{seconds:.2f}")
    kept.parent.mkdir(exist_ok=True)
    made.rename(kept)
