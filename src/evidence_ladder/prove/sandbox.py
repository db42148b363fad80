"""Running tests in copies of the project, several at a time. The project itself is only read."""

import contextlib
import itertools
import math
import os
import re
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeVar

from evidence_ladder.collect.proofs import used_entries
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import replace
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.words import code, some
from evidence_ladder.prove.copy import Copy
from evidence_ladder.prove.copy_git import GIT_VARIABLES
from evidence_ladder.prove.copy_plan import CopyPlan, plan_copy
from evidence_ladder.prove.originals import originals_of
from evidence_ladder.prove.overlay import Overlay
from evidence_ladder.repo.temporary import temporary_folder
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.attempt import Attempt, attempt_suite
from evidence_ladder.runners.detect import reads
from evidence_ladder.runners.job import DEFAULT_TIMEOUT, Job, Pick
from evidence_ladder.runners.process import Confinement, Processes, supervised
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.runners.provers.import_guard import ImportGuard
from evidence_ladder.runners.provers.prover import Trace, Traced, TracedTest, Tracing
from evidence_ladder.runners.provers.server import Server, Servers
from evidence_ladder.runners.read_only import read_only

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_LAST_LINES = 20
_WRITE_REFUSED = re.compile(
    r"read-only file system|permission denied|operation not permitted|readonly database",
    re.IGNORECASE,
)

Files = Mapping[str, bytes | None]  # new contents for a copy; None removes a file
NO_FILES: Files = MappingProxyType({})


class OnProgress(Protocol):
    def __call__(self, work: str, done: int, total: int) -> None: ...


class Batch(NamedTuple):
    """Tests that one run of one runner takes. With no picks, the whole suite."""

    suite: Suite
    picks: tuple[Pick, ...] = ()

    @property
    def timeout(self) -> float:
        return self.suite.timeout or DEFAULT_TIMEOUT

    def within(self, seconds: float) -> "Batch":
        return self._replace(suite=self.suite._replace(timeout=seconds))


class ObservedRun(NamedTuple):
    """A run on the project's own code, and what it touched."""

    job: Job
    attempt: Attempt
    trace: Trace | None
    remedy: str  # what would make the runner measure, if it could and did not
    used: frozenset[str] | None  # as in ProofResult


class _Observation(NamedTuple):
    """An observed run that passed, with what was asked of it."""

    batch: Batch
    files: frozenset[str]
    laid: Files
    run: ObservedRun


class _Holder(NamedTuple):
    """A warm runner that keeps its fixtures, and so its copy and perhaps a database."""

    key: tuple[Batch, bool]
    server: Server
    set_up: set[TracedTest]  # the tests that have passed in it with no mutant


class OutOfTime(Exception):
    """The budget ended a run, or left no time to start it."""


class Sandbox:
    """Runs tests in copies. Get one from `opened`."""

    def __init__(
        self,
        tree: WorkTree,
        watched: Collection[str],
        folder: str,
        processes: Processes,
        jobs: int,
        on_progress: OnProgress,
    ) -> None:
        self._tree, self._folder, self._processes = tree, folder, processes
        self._jobs, self._on_progress = jobs, on_progress
        self._plan: CopyPlan | None = None
        self._planning = threading.Lock()
        self._guard = ImportGuard(tree, watched, os.path.join(folder, "inside"))
        self._started = Servers()  # runners that wait before the project is loaded
        self._warm: defaultdict[Copy, Servers] = defaultdict(Servers)
        self._holders: dict[Copy, _Holder] = {}
        self._holding: set[tuple[Batch, bool]] = set()  # the warm runners that do so
        self._idle: dict[bool, list[Copy]] = {True: [], False: []}  # by whether a suite is safe
        self._observations: list[_Observation] = []
        self._numbers = itertools.count(1)
        self._alone = threading.Lock()
        self._passed: dict[tuple[Suite, Pick], float] = {}
        self.deadline = math.inf  # by `time.monotonic`. No run goes on past it.

    def each(
        self, work: str, items: Sequence[_Item], do: Callable[[_Item], _Result]
    ) -> list[_Result]:
        """Do something for each item, side by side. They start, and are returned, in order."""
        if not items:
            return []
        self._on_progress(work, 0, len(items))
        with self._processes.pool(self._jobs) as pool:
            futures = [pool.submit(do, item) for item in items]
            for done, future in enumerate(as_completed(futures), 1):
                if future.exception():  # raising it in here would end the later proofs too
                    pool.shutdown(cancel_futures=True)
                    break
                self._on_progress(work, done, len(items))
        return [future.result() for future in futures]

    @contextlib.contextmanager
    def turn(self, suite: Suite) -> Iterator[Copy]:
        """Borrow a clean copy. A suite that is not `safe` waits until no other such has one."""
        with contextlib.nullcontext() if suite.safe else self._alone:
            try:
                copy = self._idle[bool(suite.safe)].pop()
            except IndexError:
                copy = self._new_copy()
            copy.is_clean = False
            try:
                yield copy
            finally:
                if not copy.is_clean and copy not in self._holders:
                    copy.restore()
                self._idle[bool(suite.safe)].append(copy)

    def run(self, batch: Batch, files: Files) -> Attempt:
        """Run tests in a copy with these files changed."""
        with self.turn(batch.suite) as copy:
            return self.run_in(copy, batch, files, stop_early=False)

    def run_in(self, copy: Copy, batch: Batch, files: Files, *, stop_early: bool) -> Attempt:
        self._lay(copy, files)
        job = self._job(batch, copy, files)._replace(stop_early=stop_early)
        quick = prover_of(batch.suite).quick_start(job, self._processes, self._started)
        attempt = self._attempt(job, quick)
        shutil.rmtree(job.folder, ignore_errors=True)
        return attempt

    def observe(
        self,
        batch: Batch,
        files: Collection[str] = (),
        *,
        coverage: bool = False,
        laid: Files = NO_FILES,
    ) -> ObservedRun:
        """Run tests, and trace `files`. `coverage` asks for a report: of those, else of all.

        `laid` are files to change in the copy first.
        """
        prover = prover_of(batch.suite)
        sources = {path: self._tree.read(path) for path in files if reads(batch.suite, path)}
        with self.turn(batch.suite) as copy:
            self._release(copy)
            copy.forget_reads()
            self._lay(copy, laid)
            job = self._job(batch, copy, laid)
            if sources:
                traced = prover.traced(Tracing(job, sources, coverage, copy.put, self._attempt))
            else:
                traced = Traced(self._attempt(job._replace(coverage=coverage and not files)))
            read, listed = copy.reads()
        attempt = traced.attempt
        all_ran = all(test.outcome is not Outcome.SKIPPED for test in attempt.tests)
        if not laid and all_ran and not (attempt.error or went_red(attempt)):
            self._passed |= {(batch.suite, pick): attempt.seconds for pick in batch.picks}
        is_known = any(pick.file in read and pick.file not in sources for pick in batch.picks)
        used = used_entries(read, listed, prover.compiled_together) if is_known else None
        run = ObservedRun(job, *traced, used)
        if run.trace and not went_red(attempt):
            self._observations.append(_Observation(batch, frozenset(files), laid, run))
        return run

    def traced(self, batch: Batch, files: Collection[str], laid: Files = NO_FILES) -> ObservedRun:
        """Observe tests, unless a run that passed has traced them. That may have had others too."""
        for seen in self._observations:
            is_alike = seen.laid == laid and seen.batch.within(0).suite == batch.within(0).suite
            if is_alike and seen.files.issuperset(files) and _takes_all(seen.batch, batch):
                return seen.run._replace(trace=seen.run.trace and seen.run.trace.of(batch.picks))
        return self.observe(batch, files, laid=laid)

    def seconds_to_pass(self, batch: Batch) -> float | None:
        """Say how long an observed run took in which all these tests passed, if there was one."""
        known = [self._passed.get((batch.suite, pick), math.inf) for pick in batch.picks]
        return None if math.inf in known else max(known, default=None)

    def ask(
        self, copy: Copy, batch: Batch, laid: Files, mutated: Files, order: Mapping[str, Any]
    ) -> tuple[dict[str, Any] | None, float]:
        """Give an order to the process that keeps these tests loaded, and time its reply.

        Raises TimeoutError after the order's `seconds`.
        """
        key = batch, bool(laid)
        holder = self._holders.get(copy)
        if holder is None or holder.key != key:
            holder = None
            self._lay(copy, laid)
        server = self._warm[copy].get(key, lambda: self._start_warm(copy, batch, laid))
        self._holders.pop(copy, None)
        try:
            self._lay(copy, mutated)
            seconds, started = min(order["seconds"], self.seconds_left()), time.monotonic()
            reply = server.ask(order, seconds) if server else None
            taken = time.monotonic() - started
            if server and reply and reply.get("stays"):
                self._lay(copy, {path: self._tree.read(path) for path in mutated})
                set_up = {*order["tests"], *(holder.set_up if holder else ())}
                self._holders[copy] = _Holder(key, server, set_up)
                self._holding.add(key)
            return reply, taken
        except TimeoutError:
            self.seconds_left()  # raises OutOfTime, if that is why
            raise
        finally:
            if copy not in self._holders:
                if server and prover_of(batch.suite).holds_database:
                    server.close()
                copy.restore()

    def not_set_up(
        self, copy: Copy, batch: Batch, laid: Files, tests: Sequence[TracedTest]
    ) -> list[TracedTest]:
        """List the tests that must first run with no mutant, since their fixtures will be kept."""
        key, holder = (batch, bool(laid)), self._holders.get(copy)
        if key not in self._holding:
            return []
        set_up = holder.set_up if holder and holder.key == key else set()
        return [test for test in tests if test not in set_up]

    def end_warm(self, copy: Copy | None = None) -> None:
        """End the warm runners of a copy or of all, which may hold a port or a lock."""
        for own in [copy] if copy else list(self._warm):
            self._release(own)
            self._warm[own].close()

    def close(self) -> None:
        self.end_warm()
        self._started.close()

    def _start_warm(self, copy: Copy, batch: Batch, laid: Files) -> Server | None:
        job = self._job(batch.within(min(batch.timeout, self.seconds_left())), copy, laid)
        return prover_of(batch.suite).start_warm(job, self._processes)

    def _lay(self, copy: Copy, files: Files) -> None:
        self._release(copy)
        copy.is_clean = False
        for path, content in files.items():
            copy.put(path, content)

    def _release(self, copy: Copy) -> None:
        """End a runner that holds this copy, before any other runs there."""
        if holder := self._holders.pop(copy, None):
            holder.server.close()
            copy.restore()

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        return left

    def _job(self, batch: Batch, copy: Copy, laid: Files = NO_FILES) -> Job:
        copy.is_clean = False
        suite, folder, tree = batch.suite._replace(typecheck=None), self.new_folder(), copy.tree
        if any((content is None) == self._tree.has(path) for path, content in laid.items()):
            tree = WorkTree(tree.root)
            tree.paths = Overlay(self._tree, laid).paths
        env = self._guard.environment(tree, folder)
        job = Job(suite, tree, folder, batch.picks, home=self._tree.root, env=env)
        return prover_of(suite).prepared(job)

    def _attempt(self, job: Job, processes: Processes | None = None) -> Attempt:
        seconds_left = self.seconds_left()
        limited = job._replace(suite=job.suite._replace(timeout=min(job.timeout, seconds_left)))
        attempt = attempt_suite(limited, processes or self._processes)
        if timed_out(attempt) and seconds_left < job.timeout:
            raise OutOfTime
        self._guard.require_the_copy(job.tree, job.env)
        return attempt

    def _new_copy(self) -> Copy:
        """Make a copy. Before the first, and so before any run, protect the user's files."""
        with self._planning:
            if self._plan is None:
                self._plan, confinement = _confined(self._tree, self._folder)
                self._processes.confine(confinement)
        return Copy(self._tree, self._plan, self.new_folder())

    def new_folder(self) -> str:
        folder = os.path.join(self._folder, str(next(self._numbers)))
        os.mkdir(folder)
        return folder


@contextlib.contextmanager
def opened(
    tree: WorkTree, watched: Collection[str], jobs: int | None, on_progress: OnProgress
) -> Iterator[Sandbox]:
    """Open a sandbox in a temporary folder. Tests must load the `watched` files from the copy."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(temporary_folder())
        processes = stack.enter_context(supervised())
        jobs = jobs or os.cpu_count() or 1
        sandbox = Sandbox(tree, watched, folder, processes, jobs, on_progress)
        yield stack.enter_context(contextlib.closing(sandbox))


def _confined(tree: WorkTree, folder: str) -> tuple[CopyPlan, Confinement]:
    """Plan a copy, and make what it links to read-only. If that cannot be done, link nothing."""
    plan = plan_copy(tree, folder)
    launcher = read_only(originals_of(plan), folder, temp=os.path.dirname(folder))
    environment = {name: value for name, value in os.environ.items() if name not in GIT_VARIABLES}
    if launcher is None:
        plan = plan_copy(tree, folder, may_link=False)
    elif not launcher.allows_temp_files:
        environment["TMPDIR"] = temp = os.path.join(folder, "tmp")
        os.mkdir(temp)
        java_options = environment.get("JAVA_TOOL_OPTIONS", "")  # Java ignores TMPDIR
        environment["JAVA_TOOL_OPTIONS"] = f'"-Djava.io.tmpdir={temp}" {java_options}'.strip()
    return plan, Confinement(launcher, environment, folder)


def _takes_all(batch: Batch, other: Batch) -> bool:
    own = set(batch.picks)
    return bool(other.picks) and all(pick in own or Pick(pick.file) in own for pick in other.picks)


def _wrote_outside(attempt: Attempt) -> bool:
    """Return True if a run seems to have failed because it may not write to the user's files."""
    return bool(_WRITE_REFUSED.search(attempt.output))


def all_used(runs: Sequence[ObservedRun]) -> tuple[str, ...] | None:
    """What several runs used, or None if that is unknown for any."""
    known = [run.used for run in runs if run.used is not None]
    return tuple(sorted(frozenset().union(*known))) if len(known) == len(runs) else None


def went_red(attempt: Attempt) -> bool:
    """A test failed, or the run crashed or never ended. Raises if the runner did not start."""
    if attempt.error and not attempt.ran:
        raise attempt.error
    return bool(attempt.failed or attempt.suite_errors or attempt.error)


def timed_out(attempt: Attempt) -> bool:
    return bool(attempt.ran and attempt.ran.finished.timed_out)


def time_limit(clean_seconds: float) -> float:
    """How long tests that took so long may run on other code, before that is an endless loop."""
    return 3 * clean_seconds + 5


def require_green(attempt: Attempt, batch: Batch, whose: str, when: str) -> None:
    """Raise UnusableInput unless all picks ran and passed, or they would seem to catch bugs."""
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
            "Run `prove` with the test job's services and variables, so that no test is skipped.",
        )


def refusal(message: str, attempt: Attempt, place: Place, action: str = "") -> UnusableInput:
    """An error about a run, with the end of what the runner printed."""
    action = action or (
        "Make them pass. If they pass in the project, they depend on other tests or on the "
        "project's own path."
    )
    if attempt.error:
        message, action = f"{message} {attempt.error}", attempt.error.findings[0].next
    if _wrote_outside(attempt):
        message += " A write was refused."
        action = (
            "`prove` runs tests in a copy, where the project itself, its installed packages and "
            "its large ignored files are read-only. Have the tests write to a temporary folder."
        )
    error = UnusableInput(message, action, place)
    error.findings = (replace(error.findings[0], detail=last_lines(attempt) or None),)
    return error


def last_lines(attempt: Attempt) -> str:
    return "\n".join(attempt.output.strip().split("\n")[-_LAST_LINES:])
