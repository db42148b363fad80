"""Jest, for `prove`. It is kept warm by inside/jest_server.mjs."""

from collections.abc import Collection

from evidence_ladder.runners.job import Job, escaped
from evidence_ladder.runners.provers.node import NodeProver


class JestProver(NodeProver):
    def coverage_flags(self, job: Job, files: Collection[str]) -> list[str]:
        return [f"--collectCoverageFrom={escaped(job.from_cwd(path))}" for path in files]


PROVER = JestProver()
