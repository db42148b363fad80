"""The pytest plugin of `prove`. It picks tests, tells coverage.py which one runs, and forks.

With `LADDER_FORK_AT=start`, pytest stops where its plugins are loaded and none of the project is,
and each fork is a whole run. With `collected`, each fork only runs tests that are loaded already,
after the mutant's code has been swapped into the functions that hold it.
"""

from __future__ import annotations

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
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import IO, Any, NoReturn

import pytest

_SPARE_SECONDS = 30  # after which a run ends itself, should `prove` have been killed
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


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # before the output is captured
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Iterator[None]:
    if _FORK_AT == "start":
        if _loaded_files():
            os._exit(0)
        importlib.import_module("pdb")  # or pytest would, in each fork
        order = _serve(lambda status: {"status": status}) or os._exit(0)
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
        warm = _WarmRun(session, tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        if order := _serve(warm.reply):
            warm.run(order)
        session.items = []  # the session ends as usual, and so stops what its start began
    yield


def _loaded_files() -> set[str]:
    """The files of the project that have been imported."""
    files = (str(getattr(module, "__file__", "")) for module in list(sys.modules.values()))
    return {file for file in files if file.startswith(_COPY) and "site-packages" not in file}


def _serve(reply: Callable[[int], object]) -> Any:
    """Fork for each order. Returns that order in the fork, and None in the parent at the end."""
    if threading.active_count() > 1:
        os._exit(0)
    gc.freeze()
    # A duplicate, so that the socket stays open until the process has ended.
    with socket.socket(fileno=os.dup(int(_CHANNEL))) as channel, channel.makefile("rb") as orders:
        channel.sendall(b"{}\n")
        for order in map(json.loads, orders):
            child = os.fork()
            if not child:
                os.close(int(_CHANNEL))
                os.setsid()
                importlib.invalidate_caches()
                return order
            channel.sendall(json.dumps(reply(_wait(child, order["seconds"]))).encode() + b"\n")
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
        self._loaded = {file: _compiled(file) for file in _loaded_files()}
        self._functions: dict[str, list[FunctionType]] = {}
        for one in gc.get_objects():
            if type(one) is FunctionType and one.__code__.co_filename in self._loaded:
                self._functions.setdefault(one.__code__.co_filename, []).append(one)

    def run(self, order: Any) -> NoReturn:
        """In the fork: load the mutant, and run the ordered tests up to the first failure."""
        try:
            tests = [tuple(test) for test in order["tests"]]
            if self._items.keys() >= set(tests) and self._swap(order):
                self._log.write(json.dumps(tests).encode() + b"\n")
                atexit._clear()
                signal.setitimer(signal.ITIMER_PROF, order["cpu"])
                self._run_items([self._items[test] for test in tests])
                self._session._setupstate.teardown_exact(None)
                atexit._run_exitfuncs()
        finally:
            os._exit(0)

    def _run_items(self, items: list[pytest.Item]) -> None:
        for item, following in zip(items, [*items[1:], None]):  # noqa: B905
            # Wording a failure takes longer than most tests.
            item.repr_failure = lambda *_, **__: "failed"  # type: ignore[method-assign]
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if self._session.testsfailed:
                return
            self._log.write(b".")

    def reply(self, status: int) -> object:
        """In the parent: what became of the last fork."""
        self._log.seek(0)
        ordered, _, passed = self._log.read().partition(b"\n")
        self._log.seek(0)
        self._log.truncate()
        if not ordered:
            return {}
        failed = [*json.loads(ordered), None][len(passed)]
        return {"passed": len(passed), "failed": failed, "timed_out": status == -signal.SIGPROF}

    def _swap(self, order: Any) -> bool:
        """Give the functions around the mutated line the code that their file has now."""
        file, line = order.get("file"), order.get("line")
        if file not in self._loaded:
            return True  # it will be imported as it is now
        old, new = (_around(code, line) for code in (self._loaded[file], _compiled(file)))
        swapped = False
        for function in self._functions.get(file, ()):
            for way, code in old.items():
                if function.__code__ == code and way in new:
                    if code.co_freevars != new[way].co_freevars:
                        return False
                    function.__code__, swapped = new[way], True
        return swapped


def _compiled(file: str) -> CodeType | None:
    try:
        with open(file, "rb") as source:
            return compile(source.read(), file, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError):
        return None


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
