"""Trying many mutants in one build of a compiled language, where a switch turns each one on."""

import json
import os
import re
from collections.abc import Callable, Sequence

from evidence_ladder.prove.mutation import Mutant, SavedFile
from evidence_ladder.prove.sandbox import Batch, Files, Sandbox, went_red
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.runners.provers.prover import MUTANT_FILE, Switched

_REFUSED = re.compile(re.escape(MUTANT_FILE).replace(re.escape("{}"), r"(\d+)"))


def killed_in_one_build(
    sandbox: Sandbox,
    batch: Batch,
    laid: Files,
    read: Callable[[str], bytes],
    mutants: Sequence[Mutant],
) -> dict[Mutant, bool]:
    """Say of each mutant whether these tests kill it. One that has no switch is left out.

    A mutant that the compiler refuses counts as killed, since no test can miss it.
    """
    pending = {n: mutant for n, mutant in enumerate(mutants, 1) if mutant.path not in laid}
    killed: dict[Mutant, bool] = {}
    while switched := _with_switches(batch, read, pending):
        numbers = sorted(number for file in switched.values() for number in file.numbers)
        plan = os.path.join(sandbox.new_folder(), "mutants.json")
        with open(plan, "w", encoding="utf-8") as file:
            json.dump(numbers, file)
        args = (*batch.suite.args, *prover_of(batch.suite).args_for_each_mutant(plan))
        suite = batch.suite._replace(args=args, timeout=batch.timeout * (len(numbers) + 1))
        sources = {path: file.source for path, file in switched.items()}
        attempt = sandbox.run(batch._replace(suite=suite), {**laid, **sources})
        if not went_red(attempt) and os.path.exists(f"{plan}.killed"):
            with open(f"{plan}.killed", encoding="utf-8") as file:
                dead = set(map(int, file))
            return killed | {pending[number]: number in dead for number in numbers}
        refused = {int(number) for number in _REFUSED.findall(attempt.output)} & pending.keys()
        if not refused:
            break
        killed |= {pending.pop(number): True for number in refused}
    return killed


def _with_switches(
    batch: Batch, read: Callable[[str], bytes], mutants: dict[int, Mutant]
) -> dict[str, Switched]:
    files = {}
    for path in sorted({mutant.path for mutant in mutants.values()}):
        own = {n: mutant.splices for n, mutant in mutants.items() if mutant.path == path}
        plain = SavedFile(path, read(path)).plain
        switched = prover_of(batch.suite).with_switches(path, plain, own)
        if switched.numbers:
            files[path] = switched
    return files
