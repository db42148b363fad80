"""Measuring whole processes: their time, and the peak memory of all of them. Linux only."""

import contextlib
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Command(NamedTuple):
    words: Sequence[str | Path]
    folder: Path
    verify: Callable[[str], object]  # raises if the output is wrong
    status: int | None = 0  # None for a verdict that may pass or fail


def seconds_side_by_side(commands: Mapping[str, Command], rounds: int) -> dict[str, float]:
    """Medians. The commands take turns, so that a busy moment slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            times[name].append(_run(command, lambda process: process.wait()))
    return {name: statistics.median(all_rounds[1:]) for name, all_rounds in times.items()}


def cpu_seconds(command: Command) -> float:
    """Run a command once, and add up the CPU time of all its processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    _run(command, lambda process: process.wait())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_mebibytes(command: Command) -> float:
    """Each process's own peak, added up: pages that a fork shares count twice.

    The median of three runs: a child that is seen only before its `exec` shows its parent's peak.
    """
    return statistics.median(sum(_peaks_of_a_run(command)) for _ in range(3))


def largest_mebibytes(command: Command) -> float:
    """Run a command once, and return the peak of its largest process."""
    return max(_peaks_of_a_run(command))


def _peaks_of_a_run(command: Command) -> list[float]:
    peaks: dict[int, int] = {}

    def watch(process: subprocess.Popen[bytes]) -> None:
        while process.poll() is None:
            _sample(process.pid, peaks)
            time.sleep(0.001)

    _run(command, watch)
    return [peak / 1024 for peak in peaks.values()]


def _run(command: Command, wait: Callable[[subprocess.Popen[bytes]], object]) -> float:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command.words, cwd=command.folder, stdout=out, stderr=log)
        wait(process)
        elapsed = time.perf_counter() - started
        out.seek(0)
        log.seek(0)
        allowed = (0, 1) if command.status is None else (command.status,)
        if process.returncode not in allowed:
            raise SystemExit(f"{command.words} gave exit {process.returncode}:\n{log.read()}")
        command.verify(out.read())
    return elapsed


def _sample(pid: int, peaks: dict[int, int]) -> None:
    with contextlib.suppress(OSError):  # it has just ended
        if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks[pid] = int(peak[1])
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            _sample(int(child), peaks)
