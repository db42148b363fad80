"""Running other programs so that none of them, and nothing that they start, outlives us."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO, NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.files import MIB
from evidence_ladder.runners.read_only import Launcher
from evidence_ladder.runners.watchdog import MARK, Watchdog, end_groups, marked_groups

_KEPT_OUTPUT = MIB


class Command(NamedTuple):
    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str] = {}  # added to our own


class Finished(NamedTuple):
    status: int  # negative where a signal ended it
    output: str  # both streams; the middle of a very long one is left out
    seconds: float
    timed_out: bool = False


class Confinement(NamedTuple):
    """What keeps programs apart from the user's files."""

    launcher: Launcher | None  # None on a system that cannot restrict a program
    environment: Mapping[str, str]  # instead of our own
    folder: str  # which they can write to


class Processes:
    """Runs commands, from any number of threads. Get one from `supervised`."""

    def __init__(self) -> None:
        self._confinement: Confinement | None = None
        self._mark = os.urandom(8).hex()
        self._watchdog: Watchdog | None = None
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False

    def confine(self, confinement: Confinement) -> None:
        """Confine every program that is started from now on."""
        self._confinement = confinement

    def run(self, command: Command, timeout: float | None = None) -> Finished:
        """Raises UnusableInput if it cannot start, and KeyboardInterrupt after `stop`."""
        # A file, not a pipe: a grandchild that kept a pipe open would keep us waiting.
        folder = self._confinement.folder if self._confinement else None
        with tempfile.TemporaryFile(dir=folder) as output:
            started = time.monotonic()
            process = self._start(command, output)
            in_time = self._wait(process, timeout)
            seconds = time.monotonic() - started
            if self._stopped:
                raise KeyboardInterrupt
            return Finished(process.returncode, read_output(output), seconds, timed_out=not in_time)

    def start(self, command: Command, shared: socket.socket) -> Callable[[], None]:
        """Leave it running, with its end of a socket. What is returned ends it, as does `stop`."""
        with open(os.devnull, "wb") as output:
            process = self._start(command, output, shared.fileno())
        return lambda: self._finish(process)

    @contextlib.contextmanager
    def pool(self, jobs: int) -> Iterator[ThreadPoolExecutor]:
        """Threads to run commands from. An exception ends them all."""
        with ThreadPoolExecutor(jobs) as pool:
            try:
                yield pool
            except BaseException:
                self.stop()  # or leaving the pool would wait for the rest
                pool.shutdown(cancel_futures=True)
                raise

    def stop(self) -> None:
        """End all that is running, and start nothing more."""
        with self._lock:
            self._stopped = True
            _end(list(self._running))

    def close(self) -> None:
        """Stop, and end the daemons of confined runs too: a later build must not find them."""
        self.stop()
        if self._confinement and self._confinement.launcher:
            self._confinement.launcher.thread.shutdown()
        if self._watchdog:
            if self._confinement:
                end_groups(marked_groups(self._mark))
            self._watchdog.dismiss()

    def _start(self, command: Command, output: IO[bytes], *shared: int) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._stopped:
                raise KeyboardInterrupt
            try:
                self._watchdog = self._watchdog or Watchdog(self._mark)
                process = self._spawn(command, output, shared)
            except (OSError, ValueError) as error:
                raise UnusableInput(
                    f"{command.argv[0]} could not be started: {error}.",
                    "Check that it is installed, and that the suite's directory exists.",
                ) from None
            self._running.add(process)
            self._watchdog.watch(process.pid)
            return process

    def _spawn(
        self, command: Command, output: IO[bytes], shared: tuple[int, ...]
    ) -> subprocess.Popen[bytes]:
        inherited = self._confinement.environment if self._confinement else os.environ
        launcher = self._confinement.launcher if self._confinement else None

        def spawn() -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                (*launcher.prefix, *command.argv) if launcher else command.argv,
                cwd=command.cwd,
                env={**inherited, "PWD": command.cwd, MARK: self._mark, **command.env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                pass_fds=shared,
            )

        return launcher.thread.submit(spawn).result() if launcher else spawn()

    def _wait(self, process: subprocess.Popen[bytes], timeout: float | None) -> bool:
        # Popen.wait(timeout) polls, which would add up to 50 ms to every command.
        waiter = threading.Thread(target=process.wait, daemon=True)
        try:
            waiter.start()
            waiter.join(None if timeout is None else min(timeout, threading.TIMEOUT_MAX))
            return not waiter.is_alive()
        finally:
            self._finish(process)

    def _finish(self, process: subprocess.Popen[bytes]) -> None:
        _end([process])
        with self._lock:
            self._running.discard(process)
            if self._watchdog:
                self._watchdog.forget(process.pid)


@contextlib.contextmanager
def supervised() -> Iterator[Processes]:
    """Inside, SIGTERM and SIGHUP act as Ctrl-C does: all ends, and KeyboardInterrupt is raised.

    The handler ends the processes before it raises, so a thread pool can be left in any order.
    After SIGKILL, a watchdog ends them.
    """
    if os.name != "posix":
        raise UnusableInput(
            "Running tests needs Linux or macOS.",
            "Use WSL, or run the tests yourself and pass the report with --junit.",
        )
    processes = Processes()

    def interrupt(_number: int, _frame: object) -> None:
        if not interrupted.is_set():  # a second Ctrl-C must not cut the clean-up short
            interrupted.set()
            stopper = threading.Thread(target=processes.stop)  # this thread may hold the lock
            stopper.start()
            raise KeyboardInterrupt

    interrupted = threading.Event()
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                before[number] = signal.signal(number, interrupt)
    try:
        yield processes
    finally:
        processes.close()
        for number, handler in before.items():
            signal.signal(number, handler)


def _end(processes: list[subprocess.Popen[bytes]]) -> None:
    end_groups(process.pid for process in processes)
    for process in processes:
        process.wait()


def read_output(output: IO[bytes]) -> str:
    size = output.seek(0, os.SEEK_END)
    output.seek(0)
    data = output.read(_KEPT_OUTPUT if size <= _KEPT_OUTPUT else _KEPT_OUTPUT // 2)
    if size > _KEPT_OUTPUT:
        output.seek(size - _KEPT_OUTPUT // 2)
        data += f"\n[{size - _KEPT_OUTPUT:,} bytes left out]\n".encode()
        data += output.read(_KEPT_OUTPUT // 2)
    return data.decode("utf-8", "replace")
