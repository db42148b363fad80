"""`tdd guard`, which runs before each edit of a coding agent, against starting Python."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.checks import PROGRAM, SHOP, expect
from bench.figures import Figure
from bench.processes import Command, seconds_side_by_side
from bench.workload import SIZES, Workload
from evidence_ladder.manifest import load_manifest
from evidence_ladder.repo.worktree import WorkTree


def before_an_edit(folder: Path, rounds: int) -> Iterator[Figure]:
    shop = shutil.copytree(SHOP, folder / "shop")
    large = Workload(folder / "large", SIZES["large"])
    untested = large.add_test_sources().untested[0]
    laws = {law.id: law for law in load_manifest(WorkTree(str(large.folder))).laws}
    commands = {
        "python": Command((sys.executable, "-c", "pass"), shop, str),
        "the example shop": _guard(shop, "src/shop/stock.py"),
        "1,000 laws, refused": _guard(large.folder, laws[untested].files[0].glob, untested),
    }
    took = seconds_side_by_side(commands, rounds * 4)
    for name, target in zip(list(commands)[1:], (8, 25), strict=True):
        title = f"`tdd guard`, {name}, against `python -c pass`"
        yield Figure(title, took[name], took["python"], target)


def _guard(folder: Path, file: str, *refused: str) -> Command:
    def verify(output: str) -> None:
        expect([one["law"] for one in json.loads(output)["refusals"]], list(refused))

    words = (PROGRAM, "tdd", "guard", file, "--format", "json")
    return Command(words, folder, verify, status=len(refused))
