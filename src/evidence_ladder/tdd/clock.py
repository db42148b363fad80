"""The RED clock and the stop rule."""

from datetime import datetime, timedelta

from evidence_ladder.model.cycle import Clock, Cycle

_MOST_FAILURES = 3
_WARN_AFTER = timedelta(minutes=5)
_STOP_AFTER = timedelta(minutes=15)
_LIMIT = "The cycle stops after 15 minutes."
_SPLIT = (
    "Stop, and split the task into smaller steps: run `evidence-ladder tdd reset`, go back to "
    "the last green, and start with a test that asks for less."
)


def read_clock(cycle: Cycle, now: datetime) -> Clock:
    lasted = max(now - (cycle.red_since or now), timedelta())
    clock = Clock(lasted.total_seconds() if cycle.red_since else None)
    red = f"RED has lasted {lasted // timedelta(minutes=1)} minutes"
    if lasted > _STOP_AFTER:
        return clock._replace(stop=f"{red}. {_LIMIT} {_SPLIT}")
    if lasted > _WARN_AFTER:
        clock = clock._replace(warning=f"{red}, so the step may be too large. {_LIMIT}")
    if cycle.failures_in_a_row >= _MOST_FAILURES:
        return clock._replace(stop=f"{cycle.failures_in_a_row} steps in a row failed. {_SPLIT}")
    return clock
