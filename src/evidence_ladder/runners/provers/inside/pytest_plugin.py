"""The pytest plugin of `prove`. It picks tests, tells coverage.py which one runs, and forks.

With `LADDER_FORK_AT=start`, pytest stops where its plugins are loaded and none of the project is,
and each fork is a whole run. With `collected`, each fork is a warm run, as in `forking.py`.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pytest

_SLOW_SET_UP_SECONDS = 0.5
_COPY = os.path.join(os.environ["LADDER_COPY"], "")
_forking = importlib.import_module("evidence_ladder_forking")


def _file_and_names(item: pytest.Item) -> tuple[str, list[str]]:
    module = next((node for node in item.listchain() if isinstance(node, pytest.File)), item)
    file = os.path.relpath(os.path.realpath(module.path), _COPY)
    return file, item.nodeid.partition("::")[2].partition("[")[0].split("::")


def _traced_test(item: pytest.Item) -> tuple[str, str, str]:
    file, names = _file_and_names(item)
    return file, " ".join(names), item.name


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Keep only the picks: `addopts` may name a folder, and a law may own only some cases."""
    if not os.environ.get("LADDER_PICKS"):
        return
    with open(os.environ["LADDER_PICKS"], encoding="utf-8") as picks:
        wanted: dict[str, list[str]] = json.load(picks)  # each test's cases; none means all
    by_test: dict[str, list[pytest.Item]] = {}
    for item in items:
        file, names = _file_and_names(item)
        by_test.setdefault("::".join([file, *names]), []).append(item)
    kept: set[pytest.Item] = set()
    for test in wanted.keys() & by_test.keys():
        cases = set(wanted[test])
        # Where a case is not found, its id changes from run to run.
        is_exact = cases and cases <= {item.name for item in by_test[test]}
        kept.update(item for item in by_test[test] if not is_exact or item.name in cases)
    if wanted.keys() <= by_test.keys():  # else some test is named in a way that we do not know
        items[:] = [item for item in items if item in kept]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> Iterator[None]:
    """Give each test its own context in coverage.py."""
    enter_test = getattr(sys.modules.get("sitecustomize"), "enter_test", lambda _: None)
    enter_test(_traced_test(item))
    yield
    if nextitem is None:  # each switch writes to the disk
        enter_test(None)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    """Do not trace what a plugin sets up once, such as a database: that doubles its time."""
    tracer, module = sys.gettrace(), sys.modules.get(fixturedef.func.__module__)
    is_installed = "site-packages" in str(getattr(module, "__file__", ""))
    is_paused = os.environ.get("LADDER_MEASURE") and fixturedef.scope == "session" and is_installed
    if is_paused:
        sys.settrace(None)
    yield
    if is_paused:
        sys.settrace(tracer)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # before the output is captured
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Iterator[None]:
    if _forking.FORK_AT == "start":
        if _forking.loaded_files():
            os._exit(0)
        importlib.import_module("pdb")  # or pytest would, in each fork
        order = _forking.forked_order() or os._exit(0)
        os.chdir(order["cwd"])
        os.environ.update(order["env"])
        with open(order["output"], "ab") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        sys.argv[1:] = order["args"]
        # The project's `addopts` stand before what we were started with.
        ours = len(args) - len(early_config.invocation_params.args)
        args[ours:] = ["--no-header", *order["args"]]
        early_config.known_args_namespace.file_or_dir = parser.parse_known_args(args).file_or_dir
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> Iterator[None]:
    if _forking.FORK_AT == "collected":
        if session.testsfailed:
            os._exit(0)
        _forking.serve_warm(_LoadedTests(session))
        session.items = []  # the session ends as usual, and so stops what its start began
    yield


class _LoadedTests:
    """Runs collected tests again and again, and keeps the session's fixtures between runs."""

    def __init__(self, session: pytest.Session) -> None:
        self._session, self._set_up_seconds = session, 0.0
        self._items = {_traced_test(item): item for item in session.items}
        session.config.option.maxfail = 0  # or pytest ends those fixtures at a failure
        session.config.pluginmanager.register(self)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        started = time.monotonic()
        yield
        if fixturedef.scope == "session":
            self._set_up_seconds += time.monotonic() - started

    def run(self, tests: Sequence[Any], on_pass: Callable[[], object]) -> bool:
        session: Any = self._session
        session.testsfailed, items = 0, [self._items[test] for test in tests]
        for item, following in zip(items, [*items[1:], session]):  # noqa: B905
            # Wording a failure takes longer than most tests.
            item.repr_failure = lambda *_, **__: "failed"  # type: ignore[method-assign]
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if session.testsfailed:
                session._setupstate.teardown_exact(session)
                return False
            on_pass()
        return True

    def knows(self, test: object) -> bool:
        return test in self._items

    def has_slow_set_up(self) -> bool:
        return self._set_up_seconds > _SLOW_SET_UP_SECONDS

    def end(self) -> None:
        self._session._setupstate.teardown_exact(None)
