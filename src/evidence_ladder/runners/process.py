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

import psutil

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.files import MIB

_GRACE_SECONDS = 2.0  # between SIGTERM and SIGKILL, for a script's own clean-up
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


class Processes:
    """Runs commands, from any number of threads. Get one from `supervised`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False

    def run(self, command: Command, timeout: float | None = None) -> Finished:
        """Raises UnusableInput if it cannot start, and KeyboardInterrupt after `stop`."""
        # A file, not a pipe: a grandchild that kept a pipe open would keep us waiting.
        with tempfile.TemporaryFile() as output:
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

    def _start(self, command: Command, output: IO[bytes], *shared: int) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._stopped:
                raise KeyboardInterrupt
            try:
                process = subprocess.Popen(
                    command.argv,
                    cwd=command.cwd,
                    env={**os.environ, "PWD": command.cwd, **command.env},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                    pass_fds=shared,
                )
            except (OSError, ValueError) as error:
                raise UnusableInput(
                    f"{command.argv[0]} could not be started: {error}.",
                    "Check that it is installed, and that the suite's directory exists.",
                ) from None
            self._running.add(process)
            return process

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


@contextlib.contextmanager
def supervised() -> Iterator[Processes]:
    """Inside, SIGTERM and SIGHUP act as Ctrl-C does: all ends, and KeyboardInterrupt is raised.

    The handler ends the processes before it raises, so a thread pool can be left in any order.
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
        processes.stop()
        for number, handler in before.items():
            signal.signal(number, handler)


def _end(processes: list[subprocess.Popen[bytes]]) -> None:
    """End each one's process group, and those of its descendants that have left it."""
    groups = {process.pid for process in processes if _signal(process.pid, 0)}
    if not groups:
        return
    groups = _with_descendants(groups)
    for group in groups:
        _signal(group, signal.SIGTERM)
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline and _members(groups):
        time.sleep(0.02)
    for group in _with_descendants(groups):
        _signal(group, signal.SIGKILL)
    for process in processes:
        process.wait()


def _signal(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _with_descendants(groups: set[int]) -> set[int]:
    found = set(groups)
    for member in _members(groups):
        with contextlib.suppress(psutil.Error):
            found.update(filter(None, map(_group_of, member.children(recursive=True))))
    return found


def _members(groups: set[int]) -> list[psutil.Process]:
    return [process for process in psutil.process_iter() if _group_of(process) in groups]


def _group_of(process: psutil.Process) -> int | None:
    """None for a zombie, which lingers in a container whose first process reaps nothing."""
    try:
        return None if process.status() == psutil.STATUS_ZOMBIE else os.getpgid(process.pid)
    except (psutil.Error, OSError):
        return None


def read_output(output: IO[bytes]) -> str:
    size = output.seek(0, os.SEEK_END)
    output.seek(0)
    data = output.read(_KEPT_OUTPUT if size <= _KEPT_OUTPUT else _KEPT_OUTPUT // 2)
    if size > _KEPT_OUTPUT:
        output.seek(size - _KEPT_OUTPUT // 2)
        data += f"\n[{size - _KEPT_OUTPUT:,} bytes left out]\n".encode()
        data += output.read(_KEPT_OUTPUT // 2)
    return data.decode("utf-8", "replace")
