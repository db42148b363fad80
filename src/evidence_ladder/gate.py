"""The engine behind `check`, the action and the Python API."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from evidence_ladder.collect.facts import collect, today
from evidence_ladder.judge.verdict import judge
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Decision, Verdict


def reach_verdict(request: Request) -> Verdict:
    """Raises UnusableInput where none can be reached."""
    with _no_cycle_collection():
        return judge(collect(request))


def error_verdict(error: UnusableInput, commit: str | None = None) -> Verdict:
    return Verdict(Decision.ERROR, today(), commit, findings=error.findings)


def verdict_or_error(request: Request) -> Verdict:
    try:
        return reach_verdict(request)
    except UnusableInput as error:
        return error_verdict(error)


@contextmanager
def _no_cycle_collection() -> Iterator[None]:
    """Large reports become millions of tuples, in no cycle, which it would search over and over."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
