"""The program: `evidence-ladder`, and `python -m evidence_ladder`."""

import atexit
import gc
import os
import signal
import sys


def main() -> int:
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        # Reports, manifests and git all spell paths in UTF-8, whatever the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if hasattr(signal, "SIGCHLD"):
        # If the parent ignores it, every program that we run would seem to exit with 0.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # Large reports become millions of tuples. Searching them for cycles as often as Python would
    # makes the benchmark's large check over 15% slower.
    gc.set_threshold(2_000_000)
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # first, so that it runs after every other clean-up
    from evidence_ladder import cli

    statuses.append(cli.main())
    return statuses[0]


def _leave(statuses: list[int]) -> None:
    """End the process without freeing its modules and objects one by one, as Python would.

    All output is flushed as it is written. With no status, the command was cut short.
    """
    if statuses:
        os._exit(statuses[0])


if __name__ == "__main__":
    raise SystemExit(main())
