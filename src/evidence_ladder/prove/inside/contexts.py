"""A pytest plugin that gives each test its own context in coverage.py: its definition and case."""

from __future__ import annotations

import os
from collections.abc import Iterator

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    module = next((node for node in item.listchain() if isinstance(node, pytest.File)), item)
    file = os.path.relpath(os.path.realpath(module.path), os.environ["LADDER_COPY"])
    _switch(f"{file}::{item.nodeid.partition('::')[2].partition('[')[0]}\n{item.name}")
    yield
    _switch("")


def _switch(context: str) -> None:
    from coverage import Coverage

    os.environ["LADDER_TEST"] = context
    if coverage := Coverage.current():
        coverage.switch_context(context)
