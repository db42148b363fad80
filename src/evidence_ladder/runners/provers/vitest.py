"""Vitest, for `prove`. It is kept warm by inside/vitest_server.mjs."""

from collections.abc import Collection

from evidence_ladder.runners.job import Job, escaped
from evidence_ladder.runners.provers.node import NodeProver


class VitestProver(NodeProver):
    def coverage_flags(self, job: Job, files: Collection[str]) -> list[str]:
        # Version 5 matches a file's path from its project's root; earlier ones, its full path.
        patterns = [escaped(job.tree.absolute(path)) for path in files]
        patterns += [f"**/{escaped(path.rpartition('/')[2])}" for path in files]
        included = (f"--coverage.include={pattern}" for pattern in dict.fromkeys(patterns))
        return ["--coverage.allowExternal", *included]


PROVER = VitestProver()
