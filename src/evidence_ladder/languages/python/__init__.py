"""Python, through `ast`."""

from evidence_ladder.languages.python.definitions import find_tests
from evidence_ladder.languages.python.symbols import outline
from evidence_ladder.languages.text import Unparsable
from evidence_ladder.model.source import Focus, TestSource

__all__ = ["outline", "read_tests"]


def read_tests(path: str, text: str, focus: Focus | None) -> TestSource:
    return (focus and _from_excerpt(path, text, focus)) or find_tests(path, text)


def _from_excerpt(path: str, text: str, focus: Focus) -> TestSource | None:
    from evidence_ladder.languages.python.excerpt import excerpt

    kept = excerpt(text, focus)
    if kept is None:
        return None
    try:
        source = find_tests(path, kept.text)
    except Unparsable:
        return None
    # A test is called hollow only once all of its file is known to parse.
    doubtful = any(test.hollow or not kept.cuts.isdisjoint(test.span) for test in source.tests)
    return None if doubtful else source
