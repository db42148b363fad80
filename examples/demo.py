"""Run the shop's tests and judge them: first all of them, then with an S0 test left out."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SHOP = Path(__file__).parent / "shop"
TEST = "coverage run -m pytest -q --no-header --junitxml=reports/junit.xml"
LEFT_OUT = "tests/integration/test_orders.py"


def show(command: str, folder: Path) -> int:
    print(f"$ {command}", flush=True)
    program, *arguments = shlex.split(command)
    module = program.replace("-", "_")
    return subprocess.run([sys.executable, "-m", module, *arguments], cwd=folder).returncode


def judge(title: str, folder: Path) -> int:
    print(f"\n=== {title} ===\n", flush=True)
    if show(TEST, folder) or show("coverage xml -q -o reports/coverage.xml", folder):
        sys.exit("The shop's own tests did not pass.")
    return show("evidence-ladder check", folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        shop = Path(shutil.copytree(SHOP, Path(temporary, "shop")))
        green = judge("Every law has its evidence", shop)
        (shop / LEFT_OUT).unlink()
        red = judge(f"Without {LEFT_OUT}: the tests pass, the gate does not", shop)
    if (green, red) != (0, 1):
        sys.exit(f"Expected exit 0 and then 1, but got {green} and {red}.")


if __name__ == "__main__":
    main()
