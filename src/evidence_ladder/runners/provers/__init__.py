"""What `prove` needs of each runner: to pick single tests, to trace them, and to stay warm."""

from functools import cache
from importlib import import_module

from evidence_ladder.model.laws import Suite
from evidence_ladder.runners import runner_named
from evidence_ladder.runners.provers.prover import Prover


def prover_of(suite: Suite) -> Prover:
    """Return the `PROVER` of the module that the suite's runner names; else one that only picks."""
    return _load(runner_named(suite.runner).proving if suite.runner else None)


@cache
def _load(module: str | None) -> Prover:
    prover: Prover = import_module(module).PROVER if module else Prover()
    return prover
