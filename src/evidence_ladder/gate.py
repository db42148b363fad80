"""The engine behind `check`, the action and the Python API."""

import os

from evidence_ladder.collect.excerpts import with_excerpts
from evidence_ladder.collect.facts import collect
from evidence_ladder.model.errors import UnusableInput, as_unusable
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.repo.clock import today
from evidence_ladder.rules.verdict import judge


def reach_verdict(request: Request) -> Verdict:
    """Raises UnusableInput where none can be reached."""
    facts = collect(request)
    verdict = judge(facts)
    # The files on disk need not be those that are staged.
    return verdict if request.staged else with_excerpts(verdict, facts, request.root)


def error_verdict(error: UnusableInput, commit: str | None = None) -> Verdict:
    return Verdict(
        decision=Decision.ERROR, date=today(), commit=commit, laws=(), findings=error.findings
    )


def verdict_or_error(request: Request) -> Verdict:
    """Whoever waits for a verdict gets one, even after a crash of ours."""
    try:
        return reach_verdict(request)
    except Exception as error:
        if os.environ.get("EVIDENCE_LADDER_TRACEBACK") and not isinstance(error, UnusableInput):
            raise
        return error_verdict(as_unusable(error))
