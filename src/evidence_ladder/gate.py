"""The engine behind `check`, the action and the Python API."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

from evidence_ladder.collect.excerpts import with_excerpts
from evidence_ladder.collect.facts import collect
from evidence_ladder.model.errors import UnusableInput, as_unusable
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.repo.clock import today
from evidence_ladder.rules.verdict import judge


def reach_verdict(request: Request) -> Verdict:
    """Raises UnusableInput where none can be reached."""
    with _no_cycle_collection():
        facts = collect(request)
        verdict = judge(facts)
    # The files on disk need not be those that are staged.
    return verdict if request.staged else with_excerpts(verdict, facts, request.root)


def error_verdict(error: UnusableInput, commit: str | None = None) -> Verdict:
    return Verdict(Decision.ERROR, today(), commit, findings=error.findings)


def verdict_or_error(request: Request) -> Verdict:
    """Whoever waits for a verdict gets one, even after a fault of ours."""
    try:
        return reach_verdict(request)
    except Exception as error:
        if os.environ.get("EVIDENCE_LADDER_TRACEBACK") and not isinstance(error, UnusableInput):
            raise
        return error_verdict(as_unusable(error))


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
