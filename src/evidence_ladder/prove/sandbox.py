"""The copies in which tests are run, several at a time. The project itself is only read."""

import contextlib
import itertools
import json
import os
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from typing import NamedTuple, Protocol, TypeVar

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import Runner, Suite
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.words import code, some
from evidence_ladder.prove.copy import Copy, layout_of
from evidence_ladder.prove.forks import Forks
from evidence_ladder.prove.import_guard import PICKS_PLUGIN, Lookout
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.attempt import Attempt, attempt_suite
from evidence_ladder.runners.job import Job, Pick
from evidence_ladder.runners.process import Processes, supervised

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_LAST_LINES = 20


class Watcher(Protocol):
    def __call__(self, work: str, done: int, total: int) -> None: ...


class Batch(NamedTuple):
    """Tests that one run of one runner takes. With no picks, the whole suite."""

    suite: Suite
    picks: tuple[Pick, ...] = ()


class Sandbox:
    """Get one from `opened`."""

    def __init__(
        self,
        tree: WorkTree,
        watched: Collection[str],
        folder: str,
        processes: Processes,
        jobs: int,
        watcher: Watcher,
    ) -> None:
        self._tree, self._folder, self._processes = tree, folder, processes
        self._jobs, self._watcher = jobs, watcher
        self._layout = layout_of(tree, folder)
        self._lookout = Lookout(tree, watched, os.path.join(folder, "inside"))
        self._forks = Forks(processes)
        self._idle: list[Copy] = []
        self._numbers = itertools.count(1)
        self._alone = threading.Lock()

    def each(
        self, work: str, items: Sequence[_Item], do: Callable[[_Item], _Result]
    ) -> list[_Result]:
        """Started in the order given, which is also that of the results."""
        if not items:
            return []
        self._watcher(work, 0, len(items))
        with self._processes.pool(self._jobs) as pool:
            futures = [pool.submit(do, item) for item in items]
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                self._watcher(work, done, len(items))
        return [future.result() for future in futures]

    @contextlib.contextmanager
    def turn(self, suite: Suite, files: Mapping[str, bytes | None] = {}) -> Iterator[Copy]:
        """A copy with these files changed. A suite that is not `safe` waits for the others."""
        with contextlib.nullcontext() if suite.safe else self._alone:
            try:
                copy = self._idle.pop()
            except IndexError:
                copy = Copy(self._tree, self._layout, self.new_folder())
            for path, content in files.items():
                copy.put(path, content)
            yield copy
            copy.restore()
            self._idle.append(copy)

    def job(self, batch: Batch, copy: Copy) -> Job:
        suite = batch.suite._replace(typecheck=None)
        job = Job(suite, copy.tree, self.new_folder(), batch.picks, home=self._tree.root)
        return _kept_to_its_picks(job) if suite.runner == Runner.PYTEST and job.only else job

    def attempt(self, job: Job, *, one_of_many: bool = False) -> Attempt:
        """Raises UnusableInput if the tests did not use the copy's code."""
        notes = os.path.join(job.folder, "strays.txt")
        env = {**self._lookout.environment(job.tree, notes), **job.env}
        processes = self._forks.processes_for(job) if one_of_many else self._processes
        attempt = attempt_suite(job._replace(env=env), processes)
        self._lookout.require_no_stray(job.tree, notes)
        return attempt

    def close(self) -> None:
        self._forks.close()

    def new_folder(self) -> str:
        folder = os.path.join(self._folder, str(next(self._numbers)))
        os.mkdir(folder)
        return folder


def _kept_to_its_picks(job: Job) -> Job:
    wanted: dict[str, list[str]] = {}
    for pick in job.only:
        wanted.setdefault(pick.id, []).extend(pick.cases)
    wanted |= {pick.id: [] for pick in job.only if not pick.cases}
    path = os.path.join(job.folder, "picks.json")
    write_atomically(path, json.dumps(wanted))
    suite = job.suite._replace(args=(*job.suite.args, "-p", PICKS_PLUGIN))
    return job._replace(suite=suite, env={"LADDER_PICKS": path})


@contextlib.contextmanager
def opened(
    tree: WorkTree, watched: Collection[str], jobs: int, watcher: Watcher
) -> Iterator[Sandbox]:
    """`watched` are the files that the tests must load from the copy."""
    with (
        tempfile.TemporaryDirectory(
            prefix="evidence-ladder-", ignore_cleanup_errors=True
        ) as folder,
        supervised() as processes,
    ):
        sandbox = Sandbox(tree, watched, os.path.realpath(folder), processes, jobs, watcher)
        with contextlib.closing(sandbox):
            yield sandbox


def went_red(attempt: Attempt) -> bool:
    """A test failed, or the run crashed or never ended. Raises if the runner did not start."""
    if attempt.error and not attempt.ran:
        raise attempt.error
    return bool(attempt.failed or attempt.suite_errors or attempt.error)


def timed_out(attempt: Attempt) -> bool:
    return bool(attempt.ran and attempt.ran.finished.timed_out)


def patience(clean_seconds: float) -> float:
    """How long tests that took so long may run on other code, before that is an endless loop."""
    return 3 * clean_seconds + 5


def require_green(attempt: Attempt, batch: Batch, whose: str, when: str) -> None:
    """Tests that fail anyway would seem to notice every mutant."""
    place = Place(batch.picks[0].file)
    if went_red(attempt):
        names = some([code(test.id) for test in attempt.failed])
        raise refusal(f"{whose} fail {when}{f': {names}' if names else ''}.", attempt, place)
    ran = sum(test.outcome is not Outcome.SKIPPED for test in attempt.tests)
    if ran < len({pick._replace(cases=()) for pick in batch.picks}):
        raise refusal(
            f"{whose} did not all run in a copy of the project: {ran:,} of {len(batch.picks):,}.",
            attempt,
            place,
            "Run `prove` where the tests run, with all that keeps them from being skipped.",
        )


def refusal(message: str, attempt: Attempt, place: Place, action: str = "") -> UnusableInput:
    """With the end of what the runner printed."""
    action = action or (
        "Make them pass. If they pass in the project, they need something that its copy lacks, "
        "such as `.git`, or they depend on other tests."
    )
    if attempt.error:
        message, action = f"{message} {attempt.error}", attempt.error.findings[0].next
    error = UnusableInput(message, action, place)
    output = "\n".join(attempt.output.strip().split("\n")[-_LAST_LINES:])
    error.findings = (error.findings[0]._replace(detail=output or None),)
    return error
