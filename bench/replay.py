"""Judge each merged change of a repository against the one before, as the gate would have.

The manifest is laid over every commit. Where a change is red, `fix` is run and the change is
judged again; its edit then stays, as it would in the project.

The test command is the repository's own code: replay only what you would run yourself.
"""

import argparse
import hashlib
import io
import json
import shlex
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from evidence_ladder import cli

MANIFEST = "laws.yaml"
REPORTS = "reports"  # the folder that the test command writes, and the manifest's `reports` name
_PROSE = (".md", ".rst")
_AUTHOR = ("-c", "user.name=replay", "-c", "user.email=replay@example.invalid")

Verdict = dict[str, Any]


class Checkout:
    """A clone that the replay is free to overwrite."""

    def __init__(self, repository: Path, folder: Path) -> None:
        self.folder = folder
        if not folder.exists():
            clone = ["git", "clone", "--quiet", "--shared", "--no-checkout", repository, folder]
            subprocess.run(clone, check=True)
            (folder / ".git/info").mkdir(exist_ok=True)
            (folder / ".git/info/exclude").write_text(f"/{REPORTS}/\n")

    def git(self, *words: str) -> str:
        command = ["git", *_AUTHOR, *words]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def file(self, commit: str, path: str) -> bytes:
        return subprocess.check_output(["git", "show", f"{commit}:{path}"], cwd=self.folder)

    def show(self, commit: str) -> None:
        """Make the files those of `commit`, and leave HEAD where it is."""
        self.git("read-tree", "--reset", "-u", commit)
        self.git("clean", "-qfdx")

    def commit(self, *parents: str) -> str:
        """Commit the files as they are, and move HEAD there."""
        self.git("add", "--all")
        self.git("add", "--force", MANIFEST)
        flags = [word for parent in parents for word in ("-p", parent)]
        commit = self.git("commit-tree", self.git("write-tree"), *flags, "-m", "Replay")
        self.git("update-ref", "--no-deref", "HEAD", commit)
        return commit

    def ladder(self, *words: str) -> bytes:
        """Run a command of ours in this process, and return its standard output."""
        out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with chdir(self.folder), redirect_stdout(out):
            cli.main(list(words))
        out.seek(0)
        return out.buffer.read()


class Reports:
    """Each commit's reports, made once and kept. Commits that differ only in prose share them."""

    def __init__(self, repository: Path, keep: Path, command: str) -> None:
        self._checkout = Checkout(repository, keep / "tested")
        self._keep, self._command = keep / REPORTS, command

    def of(self, commit: str) -> Path:
        listing = self._checkout.git("ls-tree", "-r", commit).splitlines()
        inputs = [row for row in listing if not (row.endswith(_PROSE) or "\t.github/" in row)]
        kept = self._keep / hashlib.sha256("\n".join(inputs).encode()).hexdigest()[:16]
        if not kept.exists():
            self._checkout.show(commit)
            made = self._checkout.folder / REPORTS
            made.mkdir()
            with (made / "output.log").open("w") as log:
                subprocess.run(self._command, shell=True, cwd=made.parent, stdout=log, stderr=log)
            self._keep.mkdir(exist_ok=True)
            made.rename(kept)
        return kept


class Judged(NamedTuple):
    commit: str
    verdict: Verdict  # after `fix`, where that was run
    was_fixed: bool = False

    def rules(self, level: str) -> list[str]:
        return sorted({one["rule"] for one in self.verdict["findings"] if one["level"] == level})

    @property
    def outcome(self) -> str:
        if self.verdict["verdict"] != "pass":
            return "red" if self.verdict["verdict"] == "fail" else "no verdict"
        return "warning" if self.rules("warning") else "fixed" if self.was_fixed else "quiet"


class Replay:
    def __init__(self, checkout: Checkout, reports: Reports, manifest: Path, flags: Sequence[str]):
        self._checkout, self._reports, self._flags = checkout, reports, flags
        self._manifest = manifest.read_bytes()

    def forwards(self, commits: Sequence[str]) -> Iterator[Judged]:
        """Each commit but the first, with the verdict of the one before as its baseline."""
        baseline = self._checkout.folder.parent / "baseline.json"
        base = self._lay_out(commits[0])
        verdict = self._check()
        for commit in commits[1:]:
            baseline.write_text(json.dumps(verdict))
            judged = self._judge(commit, base, "--baseline", str(baseline), *self._flags)
            base, verdict = self._checkout.git("rev-parse", "HEAD"), judged.verdict
            self._checkout.git("branch", "--force", f"replayed-{commit[:8]}")
            yield judged

    def undone(self, commit: str) -> Judged:
        """The change that takes a replayed commit back, with its manifest and no baseline.

        It is kept as the branch `undo-<commit>`.
        """
        self._manifest = self._checkout.file(f"replayed-{commit[:8]}", MANIFEST)
        judged = self._judge(f"{commit}^", self._lay_out(commit))._replace(commit=commit)
        self._checkout.git("branch", "--force", f"undo-{commit[:8]}")
        return judged

    def _judge(self, commit: str, base: str, *flags: str) -> Judged:
        self._lay_out(commit, base)
        verdict = self._check("--base", base, *flags)
        if verdict["verdict"] == "fail":
            self._checkout.ladder("fix", "--base", base)
            fixed = (self._checkout.folder / MANIFEST).read_bytes()
            if fixed != self._manifest:
                self._manifest = fixed
                self._checkout.commit(base)
                return Judged(commit, self._check("--base", base, *flags), was_fixed=True)
        return Judged(commit, verdict)

    def _lay_out(self, commit: str, *parents: str) -> str:
        checkout = self._checkout
        checkout.show(commit)
        (checkout.folder / MANIFEST).write_bytes(self._manifest)
        shutil.copytree(
            self._reports.of(commit), checkout.folder / REPORTS, copy_function=shutil.copy
        )
        return checkout.commit(*parents)

    def _check(self, *flags: str) -> Verdict:
        verdict: Verdict = json.loads(self._checkout.ladder("check", "--format", "json", *flags))
        return verdict


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench.replay", description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("range", help="FIRST..LAST, followed along first parents")
    parser.add_argument("--manifest", type=Path, help="without one, only collect the reports")
    parser.add_argument("--test", required=True, help=f"a shell command that fills {REPORTS}/")
    parser.add_argument("--keep", type=Path, required=True, help="for clones, reports and verdicts")
    parser.add_argument("--flags", default="", help="more flags for `check`: --flags=--only-new")
    parser.add_argument(
        "--undo",
        nargs="+",
        default=[],
        metavar="COMMIT",
        help="after a replay: judge these reversed",
    )
    return parser


def main(words: Sequence[str] | None = None) -> None:
    arguments = _parser().parse_args(words)
    repository, keep = arguments.repository.resolve(), arguments.keep.resolve()
    (keep / "verdicts").mkdir(parents=True, exist_ok=True)
    reports = Reports(repository, keep, arguments.test)
    checkout = Checkout(repository, keep / "judged")
    commits = checkout.git("rev-list", "--first-parent", "--reverse", arguments.range).split()
    if not commits:
        raise SystemExit(f"{arguments.range} holds no commit.")
    commits.insert(0, checkout.git("rev-parse", f"{commits[0]}^"))
    if arguments.manifest is None:
        for commit in commits:
            reports.of(commit)
        return
    replay = Replay(checkout, reports, arguments.manifest, shlex.split(arguments.flags))
    changes = map(replay.undone, arguments.undo) if arguments.undo else replay.forwards(commits)
    outcomes: Counter[str] = Counter()
    for judged in changes:
        name = "undo-" * bool(arguments.undo) + judged.commit[:8]
        (keep / "verdicts" / f"{name}.json").write_text(json.dumps(judged.verdict, indent=1))
        outcomes[judged.outcome] += 1
        rules = ", ".join([*map(str.upper, judged.rules("error")), *judged.rules("warning")])
        subject = checkout.git("log", "-1", "--format=%s", judged.commit)
        print(f"{name}  {judged.outcome:<8} {subject[:60]:<60}  {rules}".rstrip(), flush=True)
    counts = ", ".join(f"{number} {outcome}" for outcome, number in sorted(outcomes.items()))
    print(f"{outcomes.total()} changes: {counts}")


if __name__ == "__main__":
    main()
