"""Read the command line, and print a row for each change."""

import argparse
import json
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import bench.replay
from bench.replay.checkout import REPORTS, Checkout
from bench.replay.judged import Judged, totals
from bench.replay.judging import Replay
from bench.replay.kept import Proofs, Reports


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench.replay", description=bench.replay.__doc__)
    add = parser.add_argument
    add("repository", type=Path)
    add("range", nargs="?", help="FIRST..LAST, followed along first parents")
    add("--undo", nargs="+", metavar="COMMIT", help="instead of a range: judge these reversed")
    add("--unlink", action="store_true", help="with --undo: unlink the test files that each edits")
    add("--manifest", type=Path, required=True)
    add("--test", required=True, help=f"a shell command that fills {REPORTS}/")
    add("--keep", type=Path, required=True, help="for clones, reports, proofs and verdicts")
    add("--link", type=Path, action="append", default=[], help="a folder such as node_modules")
    add("--flags", default="", help="more flags for `check`: --flags=--only-new")
    add("--prove", nargs="?", const="", metavar="FLAGS", help="run `prove all` too")
    add("--other", metavar="PROGRAM", help="run the `check` of another release too")
    return parser


def main(words: Sequence[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(words)
    if bool(arguments.range) == bool(arguments.undo):
        parser.error("give either a range or --undo")
    repository, keep = arguments.repository.resolve(), arguments.keep.resolve()
    tested = Checkout(repository, keep / "tested", arguments.link)
    judged = Checkout(repository, keep / "judged", arguments.link)
    reports = Reports(tested, keep / "reports", arguments.test)
    proofs = None
    if arguments.prove is not None:
        proofs = Proofs(judged, keep / "proofs", shlex.split(arguments.prove))
    manifest, flags = arguments.manifest.read_bytes(), shlex.split(arguments.flags)
    replay = Replay(judged, reports, proofs, manifest, flags, arguments.other)
    if arguments.undo:
        commits = _git(repository, "rev-parse", *arguments.undo)
        _report((replay.undone(commit, arguments.unlink) for commit in commits), keep)
    else:
        _report(replay.forwards(_commits(repository, arguments.range)), keep)


def _git(repository: Path, *words: str) -> list[str]:
    """Ask the repository itself, since a clone has another HEAD and other branches."""
    return subprocess.check_output(["git", *words], cwd=repository, text=True).split()


def _commits(repository: Path, commit_range: str) -> list[str]:
    """List a range's commits, oldest first, after the one that it starts from."""
    commits = _git(repository, "rev-list", "--first-parent", "--reverse", commit_range)
    if not commits:
        raise SystemExit(f"{commit_range} holds no commit.")
    return [*_git(repository, "rev-parse", f"{commits[0]}^"), *commits]


def _report(changes: Iterable[Judged], keep: Path) -> None:
    (keep / "verdicts").mkdir(exist_ok=True)
    seen = []
    for change in changes:
        seen.append(change)
        (keep / "verdicts" / f"{change.name}.json").write_text(json.dumps(asdict(change), indent=1))
        print(change.row(), flush=True)
    print(*totals(seen), sep="\n")


if __name__ == "__main__":
    main()
