"""Vitest, for `prove`. It is kept warm by inside/vitest_server.mjs."""

from collections.abc import Collection

from evidence_ladder.runners.job import Job, escaped
from evidence_ladder.runners.provers.node import NodeProver


class VitestProver(NodeProver):
    def coverage_flags(self, job: Job, files: Collection[str]) -> list[str]:
        included = (f"--coverage.include={escaped(job.tree.absolute(path))}" for path in files)
        return ["--coverage.allowExternal", *included]


PROVER = VitestProver()
