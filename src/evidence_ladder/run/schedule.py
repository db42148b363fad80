"""A whole `run`: the safe suites side by side, then the others one at a time."""

import time
from collections.abc import Sequence
from concurrent.futures import as_completed
from datetime import UTC, datetime
from typing import Protocol

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest, Suite
from evidence_ladder.model.runs import RunResult, RunTiming, Shard, SuiteTiming
from evidence_ladder.model.verdict import Decision
from evidence_ladder.model.words import code, nearest, some
from evidence_ladder.repo.files import state_folder
from evidence_ladder.repo.freshness import Freshness
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.run.classification import misclassified
from evidence_ladder.run.results import ReportKeeper, result_of
from evidence_ladder.run.timing import longest_first, share_of, slowness
from evidence_ladder.runners.attempt import Attempt, attempt_suite
from evidence_ladder.runners.detect import infer_suites
from evidence_ladder.runners.job import Job
from evidence_ladder.runners.process import Processes, supervised
from evidence_ladder.store import runs
from evidence_ladder.store.history import History


class Watcher(Protocol):
    """Told of each suite, from any thread."""

    def started(self, name: str) -> None: ...

    def ended(self, name: str, status: Decision | None = None) -> None: ...


def run_suites(
    tree: WorkTree,
    manifest: Manifest,
    watcher: Watcher,
    names: Sequence[str] = (),
    jobs: int = 1,
    shard: Shard | None = None,
) -> RunResult:
    if not manifest.suites:
        raise _no_suites(manifest, tree)
    suites = _chosen(manifest, names)
    state_folder(tree.root)
    history = History(tree, manifest.timing_history)
    earlier = history.read()
    if shard:
        suites = share_of(shard, suites, earlier)
    safe = longest_first([suite for suite in suites if suite.safe], earlier)
    with supervised() as processes:
        keeper = ReportKeeper(tree, manifest, suites, shard)
        run = _Run(tree, keeper, processes, watcher)
        safe_wall = run.phase(safe, jobs)
        unsafe_wall = run.phase([suite for suite in suites if not suite.safe], 1)
    results = tuple(result_of(suite, run.attempts[suite.name]) for suite in suites)
    result = RunResult(results, safe_wall, unsafe_wall, shard=shard)
    timing = _timing(result, manifest)
    if timing.suites and not shard:  # an entry from one shard would change the next one's share
        history.add(timing)
    findings = (
        *misclassified(tree, manifest.suites, run.attempts),
        *slowness(timing, earlier, suites),
        *history.findings,
    )
    stale = not Freshness(WorkTree(tree.root), manifest).accepts(keeper.sources)
    return result._replace(findings=findings, stale=stale)


class _Run:
    def __init__(
        self, tree: WorkTree, keeper: ReportKeeper, processes: Processes, watcher: Watcher
    ) -> None:
        self._tree, self._processes, self._watcher = tree, processes, watcher
        self._keeper = keeper
        self.attempts: dict[str, Attempt] = {}

    def phase(self, suites: Sequence[Suite], jobs: int) -> float:
        """Run them, starting in this order, and return the seconds that it took."""
        if not suites:
            return 0.0
        started = time.monotonic()
        with self._processes.pool(jobs) as pool:
            for future in as_completed([pool.submit(self._suite, suite) for suite in suites]):
                future.result()
        return time.monotonic() - started

    def _suite(self, suite: Suite) -> None:
        self._watcher.started(suite.name)
        with runs.draft_folder(self._tree) as draft:
            job = Job(suite, self._tree, draft, coverage=True)
            attempt = self.attempts[suite.name] = attempt_suite(job, self._processes)
            self._keeper.keep(job, attempt)
        self._watcher.ended(suite.name, result_of(suite, attempt).status)


def _no_suites(manifest: Manifest, tree: WorkTree) -> UnusableInput:
    """Offer the first suite that the project's tests imply."""
    keys = 'run: "./test.sh {junit}"'
    for suite in infer_suites(tree)[:1]:
        stated = {"runner": suite.runner, "directory": suite.directory, "system": suite.system}
        keys = ", ".join(f"{key}: {value}" for key, value in stated.items() if value)
    return UnusableInput(
        f"{code(manifest.path)} has no `suites`.",
        f"Add one, such as {code(f'suites: {{unit: {{{keys}, safe: true}}}}')}.",
        manifest.place("suites"),
    )


def _chosen(manifest: Manifest, names: Sequence[str]) -> list[Suite]:
    known = {suite.name.casefold(): suite.name for suite in manifest.suites}
    for name in names:
        if name.casefold() not in known:
            close = nearest(name, known.values())
            listed = some([code(name) for name in known.values()], 20)
            raise UnusableInput(
                f"There is no suite {code(name)}.",
                f"Did you mean {code(close)}?" if close else f"Name one of {listed}.",
                manifest.place("suites"),
            )
    wanted = {name.casefold() for name in names} or known
    return [suite for suite in manifest.suites if suite.name.casefold() in wanted]


def _timing(result: RunResult, manifest: Manifest) -> RunTiming:
    """The time of a suite that crashed or never started says nothing of its next run."""
    suites = {
        suite.name: SuiteTiming(round(suite.elapsed, 3), suite.checks)
        for suite in result.suites
        if suite.status is not Decision.ERROR
    }
    return RunTiming(
        datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"),
        round(result.total_wall, 3),
        round(result.safe_wall, 3),
        round(result.unsafe_wall, 3),
        suites,
        partial=len(suites) < len(manifest.suites),
    )
