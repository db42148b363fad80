#!/usr/bin/env bash
# Install the locked dependencies into an environment of our own, below RUNNER_TEMP, and name its
# Python in the step's outputs. The job's own Python, PATH and packages stay as they are.
#   install.sh [LEVEL]    LEVEL is that of the annotation if it fails: error, or warning
set -euo pipefail
shopt -s nullglob

source=$(cd "$(dirname "$0")/.." && pwd)
temp=${RUNNER_TEMP//\\//}
tools=${RUNNER_TOOL_CACHE:-$temp} && tools=${tools//\\//}
cd "$temp" # the workspace is a pull request's code, and may choose a Python by `.python-version`
unset PIP_TARGET PIP_PREFIX PIP_ROOT PIP_USER PIP_PYTHON PIP_CONSTRAINT
unset COVERAGE_PROCESS_START COVERAGE_PROCESS_CONFIG

# The newest first, since a Python reads no syntax that is newer than itself.
candidates=()
for version in 3.15 3.14 3.13 3.12 3.11; do
  candidates+=("$tools"/Python/"$version".*/{x64,arm64}/{bin/python,python.exe} "python$version")
done

venv=$(mktemp -d "$temp/evidence-ladder-XXXXXX")
for candidate in "${candidates[@]}" python3 python; do
  if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' &>/dev/null &&
    "$candidate" -I -m venv --clear "$venv" &>/dev/null; then
    python=$venv/bin/python
    [ -e "$python" ] || python=$venv/Scripts/python.exe
    break
  fi
done
if [ -z "${python:-}" ]; then
  echo "::${1:-error} title=Evidence Ladder::The runner has no Python 3.11 or later with venv.%0ANext:" \
    "Run actions/setup-python first, with update-environment: false."
  exit 2
fi

"$python" -I -m pip install --quiet --disable-pip-version-check --no-compile \
  --no-deps --require-hashes --only-binary :all: -r "$source/requirements/runtime.txt"

"$python" -I - "$source/src" <<'PYTHON'
import os, pathlib, sys, sysconfig

packages = pathlib.Path(sysconfig.get_path("purelib"))
(packages / "evidence_ladder.pth").write_bytes(os.fsencode(sys.argv[1]))
# This one would obey COVERAGE_PROCESS_START, and read the pull request's config.
for hook in packages.glob("*coverage.pth"):
    hook.unlink()
PYTHON

printf 'python=%s\nfolder=%s\n' "$python" "$venv" >>"$GITHUB_OUTPUT"
