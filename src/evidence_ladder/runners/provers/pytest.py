"""pytest: coverage.py's contexts tell its tests apart, and forks spare it the start."""

import contextlib
import glob
import json
import os
import posixpath
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence

from evidence_ladder.languages import Unparsable, parse
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.naming import bare_name
from evidence_ladder.languages.table import PYTHON
from evidence_ladder.linking.merge import TestClass
from evidence_ladder.model.coverage import CoverageReport
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.source import SourceTest
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import read_coverage
from evidence_ladder.runners import runner_named
from evidence_ladder.runners.job import Job, Pick
from evidence_ladder.runners.process import Command, Finished, Processes, read_output
from evidence_ladder.runners.provers.import_guard import PYTEST_PLUGIN
from evidence_ladder.runners.provers.prover import (
    LinesByFile,
    Prover,
    Trace,
    Traced,
    TracedTest,
    Tracing,
    with_args,
)
from evidence_ladder.runners.provers.server import Server, Servers
from evidence_ladder.runners.pytest_settings import CONFIG_FILES
from evidence_ladder.runners.runner import text_of, upwards
from evidence_ladder.syntax.nodes import Node

_RUNS_TESTS = (("-m", "pytest"), ("manage.py", "test"))
_START_SECONDS, _LEAST_SECONDS = 60, 0.01
_RAISING = "raising "  # starts the context of a block that is expected to raise
# On macOS, a fork that goes on without `exec` may crash in the system's libraries.
_CAN_FORK = sys.platform == "linux"


class PytestProver(Prover):
    can_trace = True
    tells_tests_apart = True
    inherits_tests = True

    def pick(self, test: LinkedTest, file: str, defined: Sequence[SourceTest]) -> Pick:
        scopes = TestClass(file, test.classname, (), {}).address.scopes
        return Pick(file, scopes, bare_name(test.name))

    def case_of(self, name: str) -> str | None:
        return name.removeprefix(bare_name(name)) or None

    def prepared(self, job: Job) -> Job:
        if any(kind_of(pick.file) is Kind.CODE for pick in job.only):
            job = with_args(job, ["--doctest-modules"])
        if not job.only or not all(pick.name for pick in job.only):
            return with_args(job, ["-p", PYTEST_PLUGIN], LADDER_PICKS="")
        wanted: dict[str, list[str]] = {}
        for pick in job.only:
            wanted.setdefault(pick.id, []).extend(pick.cases)
        wanted |= {pick.id: [] for pick in job.only if not pick.cases}
        path = os.path.join(job.folder, "picks.json")
        write_atomically(path, json.dumps(wanted))
        return with_args(job, ["-p", PYTEST_PLUGIN], LADDER_PICKS=path)

    def traced(self, tracing: Tracing) -> Traced:
        job = tracing.job
        # Its sys.monitoring core, the default from Python 3.14, cannot switch contexts.
        env = {"LADDER_MEASURE": job.folder, "LADDER_TEST": "", "COVERAGE_CORE": "ctrace"}
        env["LADDER_BRANCHES"] = "1" * tracing.with_report
        attempt = tracing.attempt(with_args(job, (), **env))
        written = glob.glob(os.path.join(glob.escape(job.folder), "contexts.*"))
        if not written:
            remedy = "Install coverage beside pytest, and let the tests' Python read `PYTHONPATH`."
            return Traced(attempt, remedy=remedy)
        return Traced(attempt, _read_trace(written, tracing))

    def quick_start(self, job: Job, processes: Processes, servers: Servers) -> Processes:
        def run(command: Command, timeout: float) -> Finished:
            key = (command.argv[0], command.cwd, job.suite.args, *_settings_around(job))
            end, to_start = time.monotonic() + timeout, min(timeout, _START_SECONDS)
            server = servers.get(key, lambda: _serving(command, "start", processes, to_start))
            left = max(end - time.monotonic(), _LEAST_SECONDS)
            finished = server and _forked(server, command, left, f"{job.folder}/output")
            return finished or processes.run(command, left)

        return _Intercepted(processes, run) if _CAN_FORK and job.only else processes

    def start_warm(self, job: Job, processes: Processes) -> Server | None:
        servers = []

        def start(command: Command, timeout: float) -> Finished:
            servers.append(_serving(command, "collected", processes, timeout))
            return Finished(0, "", 0.0)

        run = runner_named(str(job.suite.runner)).run
        if _CAN_FORK and run:
            job = with_args(job, self.warm_flags(job))._replace(stop_early=True)
            run(job, _Intercepted(processes, start))
        return next(iter(servers), None)

    def warm_flags(self, job: Job) -> Sequence[str]:
        return [f"--basetemp={job.folder}/tmp", "--assert=plain", "--tb=no"]

    def with_optional_imports(self, source: bytes) -> bytes:
        """Each line keeps its number."""
        try:
            tree = parse("test.py", source)
        except Unparsable:
            return source
        data = tree.data
        for node in reversed(_imports(tree.root)):
            script = _optional(node)
            padding = "\n" * node.text.count("\n")
            data = data[: node.start] + f"exec({script!a}{padding})".encode() + data[node.end :]
        return data.decode().encode(PYTHON.encoding(data), "backslashreplace")


def _imports(module: Node) -> list[Node]:
    kinds = ("import_statement", "import_from_statement")
    return [node for node in module.children if node.kind in kinds]


def _optional(statement: Node) -> str:
    """Return an import statement as one `try` for each of its names."""
    names, opening = statement.children, "import"
    if statement.kind == "import_from_statement":
        names, opening = names[1:], f"from {names[0].text} import"
    return "".join(
        f"try: {opening} {' '.join(name.text.split())}\nexcept ImportError: pass\n"
        for name in names
        if name.kind != "line_continuation"
    )


def _read_trace(data_files: Sequence[str], tracing: Tracing) -> Trace:
    from coverage import CoverageData

    copy = tracing.job.tree
    files = {copy.absolute(path): path for path in tracing.sources}
    in_functions = {path: _function_lines(path, data) for path, data in tracing.sources.items()}
    by_context: dict[str, dict[str, set[int]]] = {}
    arcs: dict[str, set[tuple[int, int]]] = {path: set() for path in tracing.sources}
    for data_file in data_files:
        with contextlib.closing(CoverageData(data_file)) as data:
            data.read()
            for measured in data.measured_files() & files.keys():
                path = files[measured]
                arcs[path].update(data.arcs(measured) or () if tracing.with_report else ())
                for line, contexts in data.contexts_by_lineno(measured).items():
                    if line in in_functions[path]:
                        for context in contexts:
                            by_context.setdefault(context, {}).setdefault(path, set()).add(line)
    notes = _notes(tracing.job)
    by_test: dict[TracedTest, dict[str, set[int]]] = {}
    while_raising: dict[TracedTest, LinesByFile] = {test: {} for test in notes["raises"]}
    for context, lines in by_context.items():
        test = TracedTest(*json.loads(context.removeprefix(_RAISING) or '["", ""]'))
        for path, numbers in lines.items():
            by_test.setdefault(test, {}).setdefault(path, set()).update(numbers)
        if context.startswith(_RAISING):
            while_raising[test] = lines
    report = _report(arcs, tracing.job) if tracing.with_report else None
    return Trace(in_functions, by_test, report, while_raising, notes["outside"])


def _notes(job: Job) -> dict[str, set[TracedTest]]:
    """Read which tests the plugin saw expect an error, or leave their process."""
    notes: dict[str, set[TracedTest]] = {"raises": set(), "outside": set()}
    path = os.path.join(job.folder, "notes")
    with contextlib.suppress(FileNotFoundError), open(path, encoding="utf-8") as file:
        for line in file:
            kind, _, test = line.partition(" ")
            notes[kind].add(TracedTest(*json.loads(test)))
    return notes


def _report(arcs: dict[str, set[tuple[int, int]]], job: Job) -> CoverageReport | None:
    from coverage import CoverageData

    home, path = WorkTree(job.home or job.tree.root), os.path.join(job.folder, "own")
    with contextlib.closing(CoverageData(path)) as data:
        data.add_arcs({home.absolute(file): arcs[file] for file in arcs})
        data.touch_files([home.absolute(file) for file in arcs])
    try:
        return read_coverage(path, "coverage", home)
    except UnusableInput:
        return None  # it is in a newer Python than ours: then there is no figure


def _function_lines(path: str, source: bytes) -> Collection[int]:
    try:
        tree = parse(path, source)
    except Unparsable:
        return range(1, source.count(b"\n") + 2)
    bodies = (function["body"] for function in tree.root.find(PYTHON.grammar.kinds.functions))
    return {line for body in bodies for line in tree.lines((body.first or body).start, body.end)}


class _Intercepted(Processes):
    """Hands the command that runs the tests to a function, and runs any other."""

    def __init__(self, processes: Processes, run: Callable[[Command, float], Finished]) -> None:
        super().__init__()
        self._processes, self._run = processes, run

    def run(self, command: Command, timeout: float | None = None) -> Finished:
        if command.argv[1:3] in _RUNS_TESTS and timeout:
            return self._run(command, timeout)
        return self._processes.run(command, timeout)


def _serving(command: Command, fork_at: str, processes: Processes, seconds: float) -> Server:
    env = {**command.env, "LADDER_FORK_AT": fork_at}
    return Server(processes, command._replace(env=env), seconds)


def _settings_around(job: Job) -> Iterator[tuple[str, str]]:
    """Yield the settings that pytest may have read before it is forked, each with its path."""
    for folder in upwards(os.path.commonpath([pick.file for pick in job.only])):
        for path in (posixpath.join(folder, name) for name in (*CONFIG_FILES, "setup.py")):
            if job.tree.has(path):
                yield path, text_of(job.tree, "", path)


def _forked(server: Server, command: Command, timeout: float, path: str) -> Finished | None:
    """Run the command in a fork of the server. None if that is gone."""
    order = {"args": command.argv[3:], "cwd": command.cwd, "env": command.env, "output": path}
    started = time.monotonic()
    with open(path, "w+b") as output:
        try:
            reply, timed_out = server.ask({**order, "seconds": timeout}, timeout), False
        except TimeoutError:
            reply, timed_out = {"status": -1}, True
        if reply is None:
            return None
        return Finished(reply["status"], read_output(output), time.monotonic() - started, timed_out)


PROVER = PytestProver()
