"""The program: `evidence-ladder`, and `python -m evidence_ladder`."""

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
    # Large reports become millions of tuples. Searching them for cycles as often as Python would,
    # and once more on its way out, makes the benchmark's large check over 15% slower.
    gc.set_threshold(2_000_000)
    from evidence_ladder import cli

    status = cli.main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(main())
