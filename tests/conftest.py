import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.project import Project
from tests.support.tools import NO_OUTSIDE_DATA

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Keep the collector from searching the thousands of collected tests for cycles.

    Also let it run seldom, as the program does.
    """
    gc.freeze()
    gc.set_threshold(100_000)


def pytest_terminal_summary(terminalreporter):
    """These skip even where nothing else may, so a green run must not hide them."""
    skipped = terminalreporter.stats.get("skipped", [])
    if unrun := sum(NO_OUTSIDE_DATA in str(report.longrepr) for report in skipped):
        line = f"DID NOT RUN: {unrun} tests of outside data, since {NO_OUTSIDE_DATA}"
        terminalreporter.write_line(line, yellow=True, bold=True)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    """No test sees the token, the API address or the repository of whatever runs it."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "INPUT_", "GIT_", "RUNNER_")) or name == "NO_COLOR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
