"""What `go test -exec` starts: it runs a test binary once for each mutant that is built into it.

    each_mutant.py PLAN BINARY FLAG...

PLAN lists the mutants' numbers, and those that are killed are added to PLAN.killed. The first run
and the last have no mutant. If either fails, so does this program, and no kill counts.
"""

from __future__ import annotations

import json
import os
import resource
import signal
import subprocess
import sys
import time

_SPARE_CPU_SECONDS, _SPARE_SECONDS = 1, 5


def _passes(command: list[str], mutant: int, cpu: int, seconds: float | None) -> bool:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (cpu, cpu))

    process = subprocess.Popen(
        [command[0], "-test.failfast", *command[1:]],
        env={**os.environ, "LADDER_MUTANT": str(mutant)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=limit if mutant else None,
    )
    signal.signal(signal.SIGALRM, lambda *_: process.kill())
    signal.setitimer(signal.ITIMER_REAL, seconds or 0)
    process.wait()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return process.returncode == 0


def main(plan: str, command: list[str]) -> None:
    started = time.monotonic()
    if not _passes(command, 0, 0, None):
        sys.exit("The tests fail with no mutant.")
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = round(3 * (used.ru_utime + used.ru_stime)) + _SPARE_CPU_SECONDS
    seconds = 3 * (time.monotonic() - started) + _SPARE_SECONDS
    with open(plan, encoding="utf-8") as file:
        mutants = json.load(file)
    with open(f"{plan}.killed", "a", buffering=1, encoding="utf-8") as killed:
        is_steady = False
        for mutant in mutants:
            if _passes(command, mutant, cpu, seconds):
                continue
            if not is_steady and _passes(command, mutant, cpu, seconds):
                sys.exit("The tests are flaky.")
            is_steady = True
            killed.write(f"{mutant}\n")
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
