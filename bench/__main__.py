"""Measure whole processes side by side. Exit 1 if a target is missed or a result is wrong."""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

import evidence_ladder
from bench import changes, checks, growth, guard, long_test_files, mutants, suites
from bench.figures import HEAD

PARTS = {
    "reading": checks.reading,
    "scaling": checks.scaling,
    "growth": growth.ten_times,
    "rewrites": changes.growth,
    "test-files": long_test_files.growth,
    "start-up": checks.start_up,
    "suites": suites.side_by_side,
    "guard": guard.before_an_edit,
    "mutants": mutants.against_the_peers,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    compileall.compile_dir(Path(evidence_ladder.__file__).parent, quiet=1)  # as an install does
    print(HEAD, flush=True)
    missed = False
    for part in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            for figure in PARTS[part](Path(folder), arguments.rounds):
                print(figure, flush=True)
                missed |= figure.is_missed
    return int(missed)


sys.exit(main())
