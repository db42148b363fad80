"""Running pytest many times for the price of one start, which is most of what a mutant costs."""

import contextlib
import json
import os
import socket
import sys
import time
from collections.abc import Callable, Hashable
from typing import BinaryIO, NamedTuple

from evidence_ladder.prove.import_guard import FORKING_PLUGIN
from evidence_ladder.runners.job import Job
from evidence_ladder.runners.process import Command, Finished, Processes, read_output
from evidence_ladder.runners.pytest import CONFIG_FILES

_PYTEST = ("-m", "pytest")
_START_SECONDS = 60


class _Parent(NamedTuple):
    channel: socket.socket
    replies: BinaryIO
    end: Callable[[], None]


class Forks:
    """The waiting pytests of all copies. A copy is used by one thread at a time."""

    def __init__(self, processes: Processes) -> None:
        self._processes = processes
        self._parents: dict[Hashable, _Parent | None] = {}  # None: it would not be forked

    def processes_for(self, job: Job) -> Processes:
        # On macOS, a fork that goes on without `exec` may crash in the system's libraries.
        return _Forking(self, job) if sys.platform == "linux" else self._processes

    def run(self, job: Job, command: Command, timeout: float | None) -> Finished:
        if command.argv[1:3] != _PYTEST or not timeout:
            return self._processes.run(command, timeout)
        key = (command.argv[0], command.cwd, job.suite.args, *_configured(job))
        if key not in self._parents:
            self._parents[key] = self._start(command)
        if parent := self._parents[key]:
            finished = _fork(parent, command, timeout, os.path.join(job.folder, "output"))
            if not finished or finished.timed_out:
                del self._parents[key]
                _end(parent)
            if finished:
                return finished
        return self._processes.run(command, timeout)

    def close(self) -> None:
        for parent in filter(None, self._parents.values()):
            parent.replies.close()
            parent.channel.close()

    def _start(self, command: Command) -> _Parent | None:
        ours, theirs = socket.socketpair()
        with theirs:
            env = {**command.env, "LADDER_CHANNEL": str(theirs.fileno())}
            served = Command((*command.argv, "-p", FORKING_PLUGIN), command.cwd, env)
            parent = _Parent(ours, ours.makefile("rb"), self._processes.start(served, theirs))
        ours.settimeout(_START_SECONDS)
        with contextlib.suppress(OSError):
            if parent.replies.readline():
                return parent
        _end(parent)
        return None


class _Forking(Processes):
    def __init__(self, forks: Forks, job: Job) -> None:
        super().__init__()
        self._forks, self._job = forks, job

    def run(self, command: Command, timeout: float | None = None) -> Finished:
        return self._forks.run(self._job, command, timeout)


def _configured(job: Job) -> list[str]:
    """The folders from which pytest may have taken its settings, before it is forked."""
    folder = os.path.commonpath([pick.file for pick in job.only])
    found = []
    while folder:
        if any(job.tree.has(f"{folder}/{name}") for name in (*CONFIG_FILES, "setup.py")):
            found.append(folder)
        folder = os.path.dirname(folder)
    return found


def _fork(parent: _Parent, command: Command, timeout: float, path: str) -> Finished | None:
    """None if the parent is gone."""
    order = {"args": command.argv[3:], "cwd": command.cwd, "env": command.env}
    started = time.monotonic()
    with open(path, "w+b") as output:
        try:
            parent.channel.settimeout(timeout)
            line = json.dumps({**order, "output": path, "timeout": timeout}) + "\n"
            parent.channel.sendall(line.encode())
            status, timed_out = int(parent.replies.readline()), False
        except TimeoutError:
            status, timed_out = -1, True
        except (OSError, ValueError):
            return None
        return Finished(status, read_output(output), time.monotonic() - started, timed_out)


def _end(parent: _Parent) -> None:
    parent.end()
    parent.replies.close()
    parent.channel.close()
