"""Time `check --base` on any git repository, against parsing what it must read once.

It works on a copy, where it writes 50 laws, and reports from the names of the real tests. No
test is run. It exits 1 if a target is missed.
"""

import argparse
import compileall
import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import evidence_ladder
from bench.checks import PROGRAM, expect
from bench.figures import HEAD, Figure
from bench.processes import Command, cpu_seconds, largest_mebibytes
from bench.real_project import RealProject

_MOST_TIMES_PARSING = 6
_MOST_MEBIBYTES = 300
_PARSE_ONCE = Path(__file__).with_name("parse_once.py")


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.repository", description=__doc__)
    parser.add_argument("path", type=Path, help="a checkout; it is only read")
    parser.add_argument("--since", metavar="COMMIT", help="also time all its changes since then")
    parser.add_argument("--formatter", metavar="COMMAND", help="also time what this one changes")
    parser.add_argument("--files", type=int, default=1000, help="how many files the sweep edits")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the copy there")
    arguments = parser.parse_args(words)
    compileall.compile_dir(Path(evidence_ladder.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as scratch:
        project = RealProject(arguments.path, arguments.keep or Path(scratch, "copy"))
        print(f"{len(project.laws)} laws and {project.tests:,} tests. Times are CPU seconds.\n")
        print(HEAD, flush=True)
        missed = False
        for name in _changes(project, arguments):
            for figure in _measure(project, name, arguments.rounds):
                print(figure, flush=True)
                missed |= figure.is_missed
    return int(missed)


def _changes(project: RealProject, arguments: argparse.Namespace) -> Iterator[str]:
    """Make each change in turn, and yield its name."""
    project.make_usual_change()
    yield "a usual change"
    if arguments.formatter:
        project.make_reformatted(arguments.formatter)
        yield "a formatter's sweep"
    if arguments.files:
        project.make_sweep(arguments.files)
        yield "a sweep of edits"
    if arguments.since:
        project.make_changes_since(arguments.since)
        yield f"all since {arguments.since}"


def _measure(project: RealProject, name: str, rounds: int) -> Iterator[Figure]:
    words = (PROGRAM, "check", "--base", "HEAD", "--format", "json")
    check = Command(words, project.folder, partial(_verify, project), status=None)
    changed = project.changed()
    jobs = project.folder / "reports/to-parse.json"
    jobs.write_text(json.dumps(project.to_parse(changed)))
    parse = Command((sys.executable, _PARSE_ONCE, jobs), project.folder, str)
    ours, yardstick = [], []
    for _ in range(rounds):
        ours.append(cpu_seconds(check))
        yardstick.append(cpu_seconds(parse))
    title = f"{name}, {len(changed):,} files, against parsing once"
    yield Figure(title, statistics.median(ours), statistics.median(yardstick), _MOST_TIMES_PARSING)
    peak = largest_mebibytes(check)
    yield Figure(
        f"its largest process, against {_MOST_MEBIBYTES} MiB", peak, _MOST_MEBIBYTES, 1, "MiB"
    )


def _verify(project: RealProject, output: str) -> None:
    verdict = json.loads(output)
    expect(len(verdict["laws"]), len(project.laws))
    expect(verdict["change"]["files"] > 0, True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
