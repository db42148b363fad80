"""What the tests need from the machine. A test skips, and says why, where something is missing."""

import os
import shutil
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
NO_OUTSIDE_DATA = "EVIDENCE_LADDER_TEST_DATA does not name a folder with corpus/ and github/"


def lacking(reason):
    """`.ci/run` installs everything, so there a skip would only hide a fault."""
    if os.environ.get("EVIDENCE_LADDER_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def tool(name):
    return shutil.which(name, path=PATH) or lacking(f"{name} is not installed")


def node_modules():
    tool("node")
    folder = REPOSITORY / "tests/node/node_modules"
    return folder if folder.is_dir() else lacking("run `npm ci` in tests/node")


def outside_data(path):
    """A file or folder of other projects' test data, which this repository does not hold."""
    folder = os.environ.get("EVIDENCE_LADDER_TEST_DATA")
    if not folder:
        pytest.skip(NO_OUTSIDE_DATA)
    return Path(folder, path)
