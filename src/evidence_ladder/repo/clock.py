"""The day by which waivers and proofs are judged. It is UTC's, so that all machines agree."""

from datetime import UTC, date, datetime


def today() -> date:
    return datetime.now(UTC).date()
