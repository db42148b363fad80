"""The program: `evidence-ladder`, and `python -m evidence_ladder`."""

import gc
import os
import sys


def main() -> int:
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        # Reports, manifests and git all spell paths in UTF-8, whatever the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if sys.argv[1:2] == ["check"]:
        gc.disable()  # it ends soon, and makes next to no cycles
    from evidence_ladder import cli

    status = cli.main()
    gc.freeze()  # or Python searches everything for cycles on its way out
    return status


if __name__ == "__main__":
    raise SystemExit(main())
