"""Telling a report's format from its first characters, whatever the file is called."""

import re
from enum import Enum
from itertools import chain

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code
from evidence_ladder.reports.colours import made_legal
from evidence_ladder.reports.text import head_of, pieces_of, refusal
from evidence_ladder.reports.xml import first_tags

COVERAGE_FORMATS = "Cobertura, LCOV, JaCoCo, Clover, a Go profile, Istanbul's or coverage.py's"

_GLANCE = 1 << 14
_GO = re.compile(r"mode: *\w+ *$", re.IGNORECASE | re.MULTILINE)
_LCOV = re.compile(r"(?:#.*\n\s*)*(?:TN|SF|VER):", re.IGNORECASE)
_OTHER_ROOTS = {
    "testrun": "Visual Studio's TRX",
    "test-run": "NUnit's own XML",
    "test-results": "NUnit's own XML",
    "assemblies": "xUnit.net's own XML",
    "testng-results": "TestNG's own XML",
    "coveragesession": "OpenCover's XML",
    "html": "an HTML page",
}


class Shape(Enum):
    JUNIT = "JUnit XML"
    COBERTURA = "Cobertura coverage"
    CLOVER = "Clover coverage"
    JACOCO = "JaCoCo coverage"
    LCOV = "LCOV coverage"
    GO = "a Go coverage profile"
    JSON = "JSON"
    SQLITE = "an SQLite database"


def shape_of(path: str, name: str) -> Shape | str:
    """For a file that we cannot read, a few words on what it is."""
    if head_of(path, name).startswith(b"SQLite format 3\0"):
        return Shape.SQLITE
    pieces = pieces_of(path, name, _GLANCE)
    start = next(pieces) + next(pieces, "")
    if start.startswith("<"):
        return _xml_shape(*first_tags(made_legal(chain([start], pieces)), name))
    if start.startswith("{"):
        return Shape.JSON
    if _GO.match(start):
        return Shape.GO
    if _LCOV.match(start):
        return Shape.LCOV
    return f"text that starts with {code(start.partition(chr(10))[0], 40)}"


def not_junit(name: str, shape: Shape | str) -> UnusableInput:
    return refusal(
        name,
        f"is not JUnit XML: it is {_words(shape)}",
        "Have the test runner write JUnit XML, and narrow the pattern to those files.",
    )


def not_coverage(name: str, shape: Shape | str) -> UnusableInput:
    return refusal(
        name,
        f"is not a coverage report that can be read: it is {_words(shape)}",
        f"Have the tool write one of these, and name only that: {COVERAGE_FORMATS} JSON.",
    )


def not_a_report(name: str, shape: str) -> UnusableInput:
    return refusal(
        name,
        f"is not a report that can be read: it is {shape}",
        f"Name JUnit XML, or coverage as {COVERAGE_FORMATS} JSON.",
    )


def _words(shape: Shape | str) -> str:
    return shape.value if isinstance(shape, Shape) else shape


def _xml_shape(root: str, child: str) -> Shape | str:
    if root in ("testsuites", "testsuite"):
        return Shape.JUNIT
    if root == "coverage" and child in ("project", "testproject"):
        return Shape.CLOVER
    if root == "coverage" and child in ("sources", "packages", "package", "classes", ""):
        return Shape.COBERTURA
    if root == "report" and child in ("sessioninfo", "group", "package", "counter", ""):
        return Shape.JACOCO
    if root in ("coverage", "report"):
        return f"XML that starts with {code(f'<{root}><{child}>')}"
    return _OTHER_ROOTS.get(root, f"XML with the root {code(f'<{root}>')}")
