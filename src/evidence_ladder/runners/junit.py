"""Writing JUnit for what has no writer of its own: FiveAM, and errors outside any test."""

# Part of junitparser has no annotations.
# mypy: allow-untyped-calls

import io
import re
from collections.abc import Iterable

from junitparser import Error, Failure, JUnitXml, TestSuite

from evidence_ladder.model import results
from evidence_ladder.model.text import without_colours
from evidence_ladder.repo.files import write_atomically

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def plain(text: str) -> str:
    """Without colour codes, or characters that XML cannot hold."""
    return _NOT_XML.sub("\ufffd", without_colours(text))


def write_suite_errors(path: str, name: str, errors: Iterable[results.Failure]) -> None:
    """Write errors directly in the suite: they fail a `check`, and are not counted as tests."""
    suite = TestSuite(plain(name))
    for error in errors:
        suite.append(with_text(Error, error.message, error.text))
    write_suite(path, suite)


def with_text(kind: type[Error | Failure], message: str, text: str) -> Error | Failure:
    result = kind(plain(message))
    result.text = plain(text)
    return result


def write_suite(path: str, suite: TestSuite) -> None:
    report = JUnitXml()
    report.add_testsuite(suite)
    data = io.BytesIO()
    report.write(data)
    write_atomically(path, data.getvalue())
