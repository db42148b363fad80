"""A pytest plugin that keeps only the tests that were asked for.

A path in `addopts` adds a whole folder to them, and a law may own only some of a test's parameters.
"""

from __future__ import annotations

import json
import os

import pytest


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    with open(os.environ["LADDER_PICKS"], encoding="utf-8") as file:
        wanted: dict[str, list[str]] = json.load(file)  # each test's cases; none means all
    by_test: dict[str, list[pytest.Item]] = {}
    for item in items:
        by_test.setdefault(definition_of(item), []).append(item)
    kept: set[pytest.Item] = set()
    for test in wanted.keys() & by_test.keys():
        cases = set(wanted[test])
        # Where a case is not found, its id changes from run to run.
        is_exact = cases and cases <= {item.name for item in by_test[test]}
        kept.update(item for item in by_test[test] if not is_exact or item.name in cases)
    if wanted.keys() <= by_test.keys():  # else some test is named in a way that we do not know
        items[:] = [item for item in items if item in kept]


def definition_of(item: pytest.Item) -> str:
    module = next((node for node in item.listchain() if isinstance(node, pytest.File)), item)
    file = os.path.relpath(os.path.realpath(module.path), os.environ["LADDER_COPY"])
    return f"{file}::{item.nodeid.partition('::')[2].partition('[')[0]}"
