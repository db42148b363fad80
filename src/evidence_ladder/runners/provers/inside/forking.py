"""Serving orders from forks of a Python test runner, as `provers/server.py` sends them.

A warm run swaps the mutant's code into the functions that hold it, and runs tests that are loaded
already. If their set-up is slow, as a database's migrations are, one fork stays for many mutants.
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
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FunctionType
from typing import IO, Any, NoReturn, Protocol

FORK_AT = os.environ.pop("LADDER_FORK_AT", "")

_SPARE_SECONDS = 30  # after which a run ends itself, should `prove` have been killed
_PROBE = "__import__('sys').ladder_reached = True"
_CHANNEL = os.environ.pop("LADDER_CHANNEL", "")
_COPY = os.path.join(os.environ["LADDER_COPY"], "")


class LoadedTests(Protocol):
    def run(self, tests: Sequence[tuple[str, ...]], on_pass: Callable[[], object]) -> bool:
        """Run tests up to the first failure, and return True if there was none."""

    def knows(self, test: tuple[str, ...]) -> bool: ...

    def has_slow_set_up(self) -> bool: ...

    def end(self) -> None:
        """Tear down what all tests share."""


def serve_warm(tests: LoadedTests) -> None:
    with tempfile.TemporaryFile(buffering=0) as log:
        _WarmRun(tests, log).serve()


def loaded_files() -> set[str]:
    """List the files of the project that have been imported."""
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


def forked_order() -> Any:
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
    """The forks of a runner that has loaded its tests.

    A fork writes one byte to `log` for each test that passes, so that even a crash tells which
    test it was in.
    """

    def __init__(self, tests: LoadedTests, log: IO[bytes]) -> None:
        self._tests, self._log = tests, log
        self._loaded: dict[str, CodeType | None] = {}
        self._functions: dict[str, list[FunctionType]] = {}
        self._swapped: list[tuple[FunctionType, CodeType]] = []
        self._find_functions()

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
                if not self._run(order, is_first=not number):
                    break
                line.sendall(b"r" if hasattr(sys, "ladder_reached") else b"-")
        finally:
            try:
                self._tests.end()
                atexit._run_exitfuncs()
            finally:
                os._exit(0)

    def _run(self, order: Any, is_first: bool) -> bool:
        """Load the mutant, and run the tests up to the first failure. Return True to stay."""
        tests = [tuple(test) for test in order["tests"]]
        vars(sys).pop("ladder_reached", None)
        if not all(map(self._tests.knows, tests)) or not self._swap(order):
            return False
        self._log.write(json.dumps(tests).encode() + b"\n")
        signal.setitimer(signal.ITIMER_PROF, order["cpu"])
        have_passed = self._tests.run(tests, lambda: self._log.write(b"."))
        signal.setitimer(signal.ITIMER_PROF, 0)
        while self._swapped:
            function, code = self._swapped.pop()
            function.__code__ = code
        if order.get("file"):  # a module that was imported with the mutant in it would keep it
            stays = not is_first and order["file"] in self._loaded
        else:
            stays = have_passed and self._tests.has_slow_set_up()
            stays = stays and (not is_first or self._tests.run(tests[:1], lambda: None))
        if stays:
            self._find_functions()
        return stays

    def _find_functions(self) -> None:
        """Note the functions of the project's files that were imported since the last call."""
        new = {file: _compiled(file) for file in loaded_files() - self._loaded.keys()}
        self._loaded.update(new)
        if not new:
            return
        for found in gc.get_objects():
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
            if isinstance(block, list):
                for child in block:
                    if isinstance(child, ast.stmt) and child.lineno <= line <= (
                        child.end_lineno or 0
                    ):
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
