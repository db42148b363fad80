"""Python, through `ast`."""

from evidence_ladder.model.source import Focus, TestSource
from evidence_ladder.sources.python.definitions import find_tests
from evidence_ladder.sources.python.symbols import outline

__all__ = ["outline", "read_tests"]


def read_tests(path: str, text: str, focus: Focus | None) -> TestSource:
    return find_tests(path, text)
