"""Moved to detect.py."""

from evidence_ladder.runners.detect import holds, infer_suites, is_test_file, reads, suite_for

__all__ = ["holds", "infer_suites", "is_test_file", "reads", "suite_for"]
