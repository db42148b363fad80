import sys
import time

import pytest

from tests.support.action import small_job
from tests.support.github_server import GitHubServer


@pytest.fixture
def github(tmp_path):
    with GitHubServer(tmp_path / "server") as server:
        yield server


@pytest.fixture
def elsewhere(github):
    """A second server, which must never hear from the action."""
    with GitHubServer(github.folder) as server:
        yield server
    assert not server.calls + server.git_calls


@pytest.fixture
def runner(tmp_path, github):
    return small_job(tmp_path, github)


@pytest.fixture
def waits(monkeypatch):
    """The seconds that `runner.call` would have slept, in our code or in PyGithub's."""
    asked, sleep = [], time.sleep

    def record(seconds):
        is_polling_a_child = sys._getframe(1).f_globals["__name__"] == "subprocess"
        (sleep if is_polling_a_child else asked.append)(seconds)

    monkeypatch.setattr(time, "sleep", record)
    return asked
