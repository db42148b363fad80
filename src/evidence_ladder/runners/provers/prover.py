"""The part of a runner that `prove` uses, with defaults that suit any runner."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.languages.naming import plain_title
from evidence_ladder.linking.selectors import fits_pieces
from evidence_ladder.model.coverage import CoverageReport
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.source import ANY_TEXT, SourceTest
from evidence_ladder.reports.coverage import read_coverage
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.job import Job, Pick
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.provers.server import Server, Servers
from evidence_ladder.syntax.mutation import Splice

LinesByFile = Mapping[str, Collection[int]]
MUTANT_FILE = "ladder-mutant-{}.go"  # the name under which a compiler reports a mutant's errors


class TracedTest(NamedTuple):
    """A test as it ran. With no title it is a file's set-up; with no file, the run's."""

    file: str
    title: str  # its scopes and its name, with spaces between them
    case: str = ""  # the name with its parameters, where the title lacks them

    def is_picked_by(self, pick: Pick) -> bool:
        if self.file != pick.file or not self.title:
            return False
        title, pieces = plain_title(self.title), plain_title(*pick.names).split(ANY_TEXT)
        if pieces[1:]:
            others = (plain_title(*names) for names in pick.lookalikes)
            return fits_pieces(pieces, title) and title not in others
        return title == pieces[0] or not pick.names

    def is_under(self, pick: Pick) -> bool:
        """Return True if a run of this pick takes this test, down to its case."""
        return self.is_picked_by(pick) and (not pick.cases or self.case in pick.cases)


class Trace(NamedTuple):
    """Which lines each test ran. Only lines in functions count: the others run on import."""

    callable: LinesByFile  # has each file that was measured
    by_test: Mapping[TracedTest, LinesByFile]
    report: CoverageReport | None = None
    # For each test that expected an error of a block of code: the lines that the block ran.
    while_raising: Mapping[TracedTest, LinesByFile] = {}
    # The tests that started a process or opened a connection. None if the runner cannot tell.
    went_outside: Collection[TracedTest] | None = None

    def of(self, picks: Sequence[Pick]) -> "Trace":
        """Keep the lines of these tests, and those that ran outside any test."""
        by_file: dict[str, list[Pick]] = {}
        for pick in picks:
            by_file.setdefault(pick.file, []).append(pick)
        by_test = {}
        for test, lines in self.by_test.items():
            if not test.title or any(test.is_under(pick) for pick in by_file.get(test.file, ())):
                by_test[test] = lines
        return self._replace(by_test=by_test)

    def called_while_raising(self, pick: Pick) -> LinesByFile | None:
        """Return None if the test expected no error of a block, as far as we can tell."""
        own = [files for test, files in self.while_raising.items() if test.is_picked_by(pick)]
        return _united(own) if own else None

    def called(self, pick: Pick) -> LinesByFile:
        """Return the lines that a test ran, with the set-up of its file."""
        set_up = (pick.file, "", "")
        tests = self.by_test.items()
        return _united(files for test, files in tests if test.is_picked_by(pick) or test == set_up)


def _united(parts: Iterable[LinesByFile]) -> LinesByFile:
    lines: dict[str, set[int]] = {}
    for files in parts:
        for path, numbers in files.items():
            lines.setdefault(path, set()).update(numbers)
    return lines


class Tracing(NamedTuple):
    """What a prover is given to trace one run in a copy of the project."""

    job: Job
    sources: Mapping[str, bytes]  # the files to measure
    with_report: bool  # a coverage report is wanted too
    put: Callable[[str, bytes], None]  # changes a file of the copy
    attempt: Callable[[Job], Attempt]


class Traced(NamedTuple):
    attempt: Attempt
    trace: Trace | None = None  # None if the runner measured nothing
    remedy: str = ""  # what would make it measure


class Switched(NamedTuple):
    """A source that holds many mutants. `LADDER_MUTANT` turns on the one with that number."""

    source: bytes
    numbers: Sequence[int] = ()


class Prover:
    """How one runner's tests are picked, traced and rerun."""

    can_trace = False
    tells_tests_apart = False  # one traced run shows what each of its tests executed
    inherits_tests = False  # a test of a class also runs as a test of each subclass
    one_name_filter = False  # it applies one list of names to every file of a run
    reloads_modules = False  # kept warm, it still runs the code outside functions anew
    holds_database = False  # kept warm, it has set one up, which no other run can then do
    compiled_together: tuple[str, ...] = ()  # endings of files that count without being imported

    def pick(self, test: LinkedTest, file: str, defined: Sequence[SourceTest]) -> Pick:
        """Return what runs a reported test. `defined` are all the tests in its file's source."""
        own = [source for source in defined if test.place and source.line == test.place.line]
        steps = own[0].steps if len(own) == 1 else test.name.strip().split(" > ")
        return self.pick_defined(file, steps, defined)

    def pick_defined(self, file: str, steps: Sequence[str], defined: Sequence[SourceTest]) -> Pick:
        """Return what runs the test that a source defines under these scopes and this name."""
        return Pick(file, tuple(steps[:-1]), steps[-1])

    def case_of(self, name: str) -> str | None:
        """Return the parameters in a reported name, if one case of a test can be run alone."""
        return None

    def prepared(self, job: Job) -> Job:
        """Return the job, with all that keeps the runner to its picks."""
        return job

    def traced(self, tracing: Tracing) -> Traced:
        """Run a job once, and measure it."""
        return Traced(tracing.attempt(tracing.job))

    def quick_start(self, job: Job, processes: Processes, servers: Servers) -> Processes:
        """Return what runs the job as a new process would, but sooner."""
        return processes

    def start_warm(self, job: Job, processes: Processes) -> Server | None:
        """Start a process that keeps the job's tests loaded, and reruns them on request.

        It is asked `{tests, file, line, cpu, seconds}`: TracedTests to run up to the first failure,
        where the mutant is if there is one, and two limits. It answers `{passed, failed,
        timed_out}`: a count, a TracedTest or null, and a flag; or `{}` if it cannot load a mutant.
        If a run may keep its set-up for the next, it adds the flags `{stays, reused, reached}`.
        """
        return None

    def with_switches(
        self, path: str, source: bytes, mutants: Mapping[int, Sequence[Splice]]
    ) -> Switched:
        """Build as many of these mutants into a source as can be. That spares each a build."""
        return Switched(source)

    def args_for_each_mutant(self, plan: str) -> Sequence[str]:
        """Make a run try each mutant of a plan, as `inside/each_mutant.py` describes."""
        return ()

    def with_optional_imports(self, source: bytes) -> bytes:
        """Return a test file in which a missing name fails only the tests that use it."""
        return source


def with_args(job: Job, args: Iterable[str], **env: str) -> Job:
    suite = job.suite._replace(args=(*job.suite.args, *args))
    return job._replace(suite=suite, env={**job.env, **env})


def coverage_of(job: Job, attempt: Attempt) -> CoverageReport | None:
    """Return the report of a run in a copy, with its files named as in the project."""
    if not attempt.ran or not attempt.ran.coverage:
        return None
    name = posixpath.join(job.suite.directory, "coverage")
    report = read_coverage(attempt.ran.coverage, name, job.tree)
    copy = os.path.join(job.tree.root, "")
    home = os.path.join(job.home or copy, "")
    return report._replace(
        records=[(path.replace(copy, home, 1), record) for path, record in report.records],
        sources=tuple(f"{path}/".replace(copy, home, 1).rstrip("/") for path in report.sources),
    )
