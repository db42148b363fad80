"""The program: `evidence-ladder`, and `python -m evidence_ladder`."""

import gc
import sys


def main() -> int:
    if sys.argv[1:2] == ["check"]:
        gc.disable()  # it ends soon, and makes next to no cycles
    from evidence_ladder import cli

    status = cli.main()
    gc.freeze()  # or Python searches everything for cycles on its way out
    return status


if __name__ == "__main__":
    raise SystemExit(main())
