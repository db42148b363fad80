"""Django's own runner: it is traced as pytest is, and each run is a new process."""

from evidence_ladder.runners.provers.prover import Prover
from evidence_ladder.runners.provers.pytest import PytestProver


class DjangoProver(PytestProver):
    prepared = Prover.prepared
    quick_start = Prover.quick_start
    start_warm = Prover.start_warm


PROVER = DjangoProver()
