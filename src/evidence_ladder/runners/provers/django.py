"""Django's own runner: it is traced and kept warm as pytest is."""

from collections.abc import Sequence

from evidence_ladder.runners.job import Job
from evidence_ladder.runners.provers.prover import Prover
from evidence_ladder.runners.provers.pytest import PytestProver


class DjangoProver(PytestProver):
    holds_database = True
    prepared = Prover.prepared
    quick_start = Prover.quick_start

    def warm_flags(self, job: Job) -> Sequence[str]:
        return ()


PROVER = DjangoProver()
