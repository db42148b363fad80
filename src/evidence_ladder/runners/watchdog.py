"""Ending the programs that we started, also when we are killed and cannot do it ourselves."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable

import psutil

MARK = "LADDER_STARTED_BY"  # a variable by which a daemon is found, which has left its group

_GRACE_SECONDS = 2.0  # between SIGTERM and SIGKILL, for a script's own clean-up
# A shell waits, since it costs next to nothing. Python starts only if we never said "done".
_SCRIPT = """
while read -r line; do
    [ "$line" = done ] && exit
    lines="$lines $line"
done
exec "$@" $lines
"""


class Watchdog:
    """A process that ends our process groups when its pipe from us closes without a farewell."""

    def __init__(self, mark: str) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "watchdog", sys.executable, "-P", __file__, mark],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )

    def watch(self, group: int) -> None:
        self._say(f"+{group}")

    def forget(self, group: int) -> None:
        self._say(f"-{group}")

    def dismiss(self) -> None:
        self._process.communicate(b"done\n")

    def _say(self, line: str) -> None:
        if self._process.stdin and not self._process.stdin.closed:
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(f"{line}\n".encode())


def end_groups(groups: Iterable[int]) -> None:
    """End these process groups, and those of their descendants that have left them."""
    alive = {group for group in groups if _signal(group, 0)}
    if not alive:
        return
    alive = _with_descendants(alive)
    for group in alive:
        _signal(group, signal.SIGTERM)
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline and _members(alive):
        time.sleep(0.02)
    for group in _with_descendants(alive):
        _signal(group, signal.SIGKILL)


def marked_groups(mark: str) -> set[int]:
    """Find the groups of the processes that were started with this mark."""
    groups = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == mark:
                groups.add(os.getpgid(process.pid))
    return groups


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
    """Return None for a zombie, which lingers in a container whose first process reaps nothing."""
    try:
        return None if process.status() == psutil.STATUS_ZOMBIE else os.getpgid(process.pid)
    except (psutil.Error, OSError):
        return None


def _end_what_is_left(mark: str, *lines: str) -> None:
    groups = set()
    for number in map(int, lines):
        if number > 0:
            groups.add(number)
        else:
            groups.discard(-number)
    end_groups(groups | marked_groups(mark))


if __name__ == "__main__":
    _end_what_is_left(*sys.argv[1:])
