"""Moved to reports/stream.py."""

from evidence_ladder.reports.stream import excerpt

__all__ = ["excerpt"]
