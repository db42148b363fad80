"""The pytest plugin of `prove`. It picks tests, tells coverage.py which one runs, and forks.

With `LADDER_FORK_AT=start`, pytest stops where its plugins are loaded and none of the project is,
and each fork is a whole run. With `collected`, each fork only runs tests that are loaded already,
after the mutant's code has been swapped into the functions that hold it. If the session's
fixtures are slow, as a database's migrations are, one fork keeps them for many mutants.
"""

from __future__ import annotations

import ast
import atexit
import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import IO, Any, NoReturn

import pytest

_SPARE_SECONDS = 30  # after which a run ends itself, should `prove` have been killed
_SLOW_SET_UP_SECONDS = 0.5
_PROBE = "__import__('sys').ladder_reached = True"
_FORK_AT = os.environ.pop("LADDER_FORK_AT", "")
_CHANNEL = os.environ.pop("LADDER_CHANNEL", "")
_COPY = os.path.join(os.environ["LADDER_COPY"], "")


def _file_and_names(item: pytest.Item) -> tuple[str, list[str]]:
    module = next((node for node in item.listchain() if isinstance(node, pytest.File)), item)
    file = os.path.relpath(os.path.realpath(module.path), _COPY)
    return file, item.nodeid.partition("::")[2].partition("[")[0].split("::")


def _traced_test(item: pytest.Item) -> tuple[str, str, str]:
    file, names = _file_and_names(item)
    return file, " ".join(names), item.name


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Keep only the picks: `addopts` may name a folder, and a law may own only some cases."""
    if not os.environ.get("LADDER_PICKS"):
        return
    with open(os.environ["LADDER_PICKS"], encoding="utf-8") as picks:
        wanted: dict[str, list[str]] = json.load(picks)  # each test's cases; none means all
    by_test: dict[str, list[pytest.Item]] = {}
    for item in items:
        file, names = _file_and_names(item)
        by_test.setdefault("::".join([file, *names]), []).append(item)
    kept: set[pytest.Item] = set()
    for test in wanted.keys() & by_test.keys():
        cases = set(wanted[test])
        # Where a case is not found, its id changes from run to run.
        is_exact = cases and cases <= {item.name for item in by_test[test]}
        kept.update(item for item in by_test[test] if not is_exact or item.name in cases)
    if wanted.keys() <= by_test.keys():  # else some test is named in a way that we do not know
        items[:] = [item for item in items if item in kept]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> Iterator[None]:
    """Give each test its own context in coverage.py."""
    enter_test = getattr(sys.modules.get("sitecustomize"), "enter_test", lambda _: None)
    enter_test(_traced_test(item))
    yield
    if nextitem is None:  # each switch writes to the disk
        enter_test(None)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    """Do not trace what a plugin sets up once, such as a database: that doubles its time."""
    tracer, module = sys.gettrace(), sys.modules.get(fixturedef.func.__module__)
    is_installed = "site-packages" in str(getattr(module, "__file__", ""))
    is_paused = os.environ.get("LADDER_MEASURE") and fixturedef.scope == "session" and is_installed
    if is_paused:
        sys.settrace(None)
    yield
    if is_paused:
        sys.settrace(tracer)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # before the output is captured
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Iterator[None]:
    if _FORK_AT == "start":
        if _loaded_files():
            os._exit(0)
        importlib.import_module("pdb")  # or pytest would, in each fork
        order = _forked_order() or os._exit(0)
        os.chdir(order["cwd"])
        os.environ.update(order["env"])
        with open(order["output"], "ab") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        sys.argv[1:] = order["args"]
        # The project's `addopts` stand before what we were started with.
        ours = len(args) - len(early_config.invocation_params.args)
        args[ours:] = ["--no-header", *order["args"]]
        early_config.known_args_namespace.file_or_dir = parser.parse_known_args(args).file_or_dir
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> Iterator[None]:
    if _FORK_AT == "collected":
        if session.testsfailed:
            os._exit(0)
        with tempfile.TemporaryFile(buffering=0) as log:
            _WarmRun(session, log).serve()
        session.items = []  # the session ends as usual, and so stops what its start began
    yield


def _loaded_files() -> set[str]:
    """The files of the project that have been imported."""
    files = (str(getattr(module, "__file__", "")) for module in list(sys.modules.values()))
    return {file for file in files if file.startswith(_COPY) and "site-packages" not in file}


def _orders(channel: socket.socket) -> Iterator[Any]:
    """Say that we are ready, and read each order. A process with threads cannot be forked."""
    if threading.active_count() > 1:
        os._exit(0)
    gc.freeze()
    _send(channel, {})
    with channel.makefile("rb") as lines:
        yield from map(json.loads, lines)


def _channel() -> socket.socket:
    """Open a duplicate, so that the socket stays open until the process has ended."""
    return socket.socket(fileno=os.dup(int(_CHANNEL)))


def _send(channel: socket.socket, message: object) -> None:
    channel.sendall(json.dumps(message).encode() + b"\n")


def _fork() -> int:
    child = os.fork()
    if not child:
        os.close(int(_CHANNEL))
        os.setsid()
        importlib.invalidate_caches()
    return child


def _forked_order() -> Any:
    """Fork for each order. Returns that order in the fork, and None in the parent at the end."""
    with _channel() as channel:
        for order in _orders(channel):
            child = _fork()
            if not child:
                return order
            _send(channel, {"status": _wait(child, order["seconds"])})
    return None


def _wait(child: int, seconds: float) -> int:
    def end(*_: object) -> None:
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)

    before = signal.signal(signal.SIGALRM, end)
    signal.alarm(int(seconds) + _SPARE_SECONDS)
    _, status = os.waitpid(child, 0)
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)
    end()  # whatever it left running
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)


class _WarmRun:
    """The forks of a pytest that has collected its tests.

    A fork writes one byte to `log` for each test that passes, so that even a crash tells which
    test it was in.
    """

    def __init__(self, session: pytest.Session, log: IO[bytes]) -> None:
        self._session, self._log = session, log
        self._items = {_traced_test(item): item for item in session.items}
        self._loaded: dict[str, CodeType | None] = {}
        self._functions: dict[str, list[FunctionType]] = {}
        self._swapped: list[tuple[FunctionType, CodeType]] = []
        self._set_up_seconds = 0.0
        self._find_functions()
        session.config.option.maxfail = 0  # or pytest ends the session's fixtures at a failure
        session.config.pluginmanager.register(self)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        started = time.monotonic()
        yield
        if fixturedef.scope == "session":
            self._set_up_seconds += time.monotonic() - started

    def serve(self) -> None:
        """In the parent: hand each order to the fork that has stayed, or to a new one."""
        child, line = 0, None
        with _channel() as channel:
            for order in _orders(channel):
                is_reused = line is not None
                if line is None:
                    line, theirs = socket.socketpair()
                    child = _fork()
                    if not child:
                        channel.close()
                        line.close()
                        self._work(theirs)
                    theirs.close()
                answer, status = _answer(line, order), 0
                if not answer:
                    line.close()
                    line, status = None, _wait(child, 0)
                _send(channel, self._reply(status, answer, is_reused))
        if line:
            line.close()
            _wait(child, 0)

    def _work(self, line: socket.socket) -> NoReturn:
        """In the fork: run the first order, and more for as long as that is safe and quicker."""
        try:
            atexit._clear()
            for number, order in enumerate(map(json.loads, line.makefile("rb"))):
                items = [self._items[tuple(test)] for test in order["tests"]]
                if not self._run(order, items, is_first=not number):
                    break
                line.sendall(b"r" if hasattr(sys, "ladder_reached") else b"-")
        finally:
            try:
                self._session._setupstate.teardown_exact(None)
                atexit._run_exitfuncs()
            finally:
                os._exit(0)

    def _run(self, order: Any, items: list[pytest.Item], is_first: bool) -> bool:
        """Load the mutant, and run the tests up to the first failure. Return True to stay."""
        vars(sys).pop("ladder_reached", None)
        if not self._swap(order):
            return False
        self._log.write(json.dumps(order["tests"]).encode() + b"\n")
        signal.setitimer(signal.ITIMER_PROF, order["cpu"])
        for item, following in zip(items, [*items[1:], self._session]):  # noqa: B905
            if not self._passes(item, following):
                break
            self._log.write(b".")
        if order.get("file"):  # a module that was imported with the mutant in it would keep it
            stays = not is_first and order["file"] in self._loaded
        else:
            stays = self._set_up_seconds > _SLOW_SET_UP_SECONDS and not self._session.testsfailed
            stays = stays and (not is_first or self._passes(items[0], self._session))
        if stays:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._reset()
        return stays

    def _passes(self, item: pytest.Item, following: Any) -> bool:
        # Wording a failure takes longer than most tests.
        item.repr_failure = lambda *_, **__: "failed"  # type: ignore[method-assign]
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        return not self._session.testsfailed

    def _reset(self) -> None:
        """Take the mutant out, and end all fixtures but the session's."""
        while self._swapped:
            function, code = self._swapped.pop()
            function.__code__ = code
        self._session._setupstate.teardown_exact(self._session)  # type: ignore[arg-type]
        self._session.testsfailed = 0
        self._find_functions()

    def _find_functions(self) -> None:
        """Note the functions of the project's files that were imported since the last call."""
        new = {file: _compiled(file) for file in _loaded_files() - self._loaded.keys()}
        self._loaded.update(new)
        for found in gc.get_objects() if new else ():
            if type(found) is FunctionType and found.__code__.co_filename in new:
                self._functions.setdefault(found.__code__.co_filename, []).append(found)

    def _reply(self, status: int, answer: bytes, is_reused: bool) -> object:
        """In the parent: say what became of the last order."""
        self._log.seek(0)
        ordered, _, passed = self._log.read().partition(b"\n")
        self._log.seek(0)
        self._log.truncate()
        if not ordered:
            return {}
        return {
            "passed": len(passed),
            "failed": [*json.loads(ordered), None][len(passed)],
            "timed_out": status == -signal.SIGPROF,
            "stays": bool(answer),
            "reused": is_reused,
            "reached": answer == b"r" or not is_reused,
        }

    def _swap(self, order: Any) -> bool:
        """Give the functions around the mutated line the code that their file has now."""
        file, line = order.get("file"), order.get("line")
        if file not in self._loaded:
            return True  # it will be imported as it is now
        old, new = (_around(code, line) for code in (self._loaded[file], _compiled(file, line)))
        for function in self._functions.get(file, ()):
            for way, code in old.items():
                if function.__code__ == code and way in new:
                    if code.co_freevars != new[way].co_freevars:
                        return False
                    self._swapped.append((function, function.__code__))
                    function.__code__ = new[way]
        return bool(self._swapped)


def _answer(line: socket.socket, order: Any) -> bytes:
    """Give a fork an order. It answers only if it stays."""
    try:
        line.settimeout(order["seconds"] + _SPARE_SECONDS)
        _send(line, order)
        return line.recv(1)
    except OSError:
        return b""


def _compiled(file: str, probed_line: int = 0) -> CodeType | None:
    """Compile a file, with a probe before the innermost statement that holds a line."""
    try:
        with open(file, "rb") as source:
            text = source.read()
        module = _with_probe(ast.parse(text), probed_line) if probed_line else text
        return compile(module, file, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError):
        return None


def _with_probe(module: ast.Module, line: int) -> ast.Module:
    holders = []
    for node in ast.walk(module):
        for _, block in ast.iter_fields(node):
            for child in block if isinstance(block, list) else ():
                if isinstance(child, ast.stmt) and child.lineno <= line <= (child.end_lineno or 0):
                    holders.append((block, child))
    for block, statement in holders[-1:]:
        probe = ast.parse(_PROBE).body[0]
        for node in ast.walk(probe):
            ast.copy_location(node, statement)
        block.insert(block.index(statement), probe)
    return module


def _around(module: CodeType | None, line: int) -> dict[object, CodeType]:
    """The code objects that may hold a line, each by the way to it: the last to start before it."""
    found: dict[object, CodeType] = {}
    pending: list[tuple[object, CodeType]] = [((), module)] if module else []
    for way, outer in pending:
        inner = [code for code in outer.co_consts if isinstance(code, CodeType)]
        last = max((code.co_firstlineno for code in inner if code.co_firstlineno < line), default=0)
        near = [code for code in inner if last <= code.co_firstlineno <= line]
        for rank, code in enumerate(near):
            key = (way, code.co_name, rank, len(near))
            found[key] = code
            pending.append((key, code))
    return found
