"""`go test`, through gotestsum."""

import os

from evidence_ladder.runners.job import Job, Pick, Ran, existing, name_pattern
from evidence_ladder.runners.process import Processes


def run_go(job: Job, processes: Processes) -> Ran:
    job.program("go", "Install Go.")
    gotestsum = job.program("gotestsum", "Install it: go install gotest.tools/gotestsum@latest")
    picks = job.picks()
    profile = os.path.join(job.folder, "coverage.out")
    command = job.command(
        *(gotestsum, f"--junitfile={job.junit}", "--"),
        "-count=1",  # a cached result is not a run
        *([f"-coverprofile={profile}", "-coverpkg=./..."] if job.coverage else []),
        *["-failfast"] * job.stop_early,
        *_name_filter(picks),
        *(dict.fromkeys(_packages(job, pick.file) for pick in picks) or ["./..."]),
        *job.args,
    )
    return Ran(processes.run(command, job.timeout), existing(profile))


def _packages(job: Job, path: str) -> str:
    if os.path.isdir(job.tree.absolute(path)):
        return os.path.join(".", os.path.normpath(os.path.join(job.from_cwd(path), "...")))
    return os.path.join(".", os.path.dirname(job.from_cwd(path)))


def _name_filter(picks: list[Pick]) -> list[str]:
    """Go splits the pattern at each `|`, and each of those at `/` into levels of subtests."""
    if not picks or not all(pick.names for pick in picks):
        return []
    paths = dict.fromkeys("/".join(pick.names).replace(" ", "_") for pick in picks)
    patterns = ("/".join(f"^{name_pattern(name)}$" for name in path.split("/")) for path in paths)
    return ["-run=" + "|".join(patterns)]
