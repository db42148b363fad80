"""Telling a report's format from its first characters, whatever the file is called."""

import re
from enum import Enum
from itertools import chain
from typing import NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code
from evidence_ladder.reports.stream import head_of, pieces_of, refusal
from evidence_ladder.reports.xml import first_tags, made_legal


class Shape(Enum):
    """The formats that are read."""

    JUNIT = "JUnit XML"
    TRX = "Visual Studio's TRX"
    NUNIT = "NUnit 3's XML"
    XUNIT = "xUnit.net's XML"
    COBERTURA = "Cobertura coverage"
    CLOVER = "Clover coverage"
    JACOCO = "JaCoCo coverage"
    LCOV = "LCOV coverage"
    GO = "a Go coverage profile"
    JSON = "JSON"
    SQLITE = "an SQLite database"

    @property
    def holds_tests(self) -> bool:
        return self in (Shape.JUNIT, Shape.TRX, Shape.NUNIT, Shape.XUNIT)


class OtherFormat(NamedTuple):
    """A format that is not read: a few words on what it is, and how to get one that is."""

    what: str
    conversion: str = ""


_GLANCE = 1 << 14
_COVERAGE_FORMATS = (
    "Cobertura, LCOV, JaCoCo, Clover, a Go profile, or the JSON of Istanbul, coverage.py or "
    "SimpleCov"
)
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_GO = re.compile(r"mode: *\w+ *$", re.IGNORECASE | re.MULTILINE)
_LCOV = re.compile(r"(?:#.*\n\s*)*(?:TN|SF|VER):", re.IGNORECASE)
_ROOTS = {
    **dict.fromkeys(("testsuites", "testsuite"), Shape.JUNIT),
    "testrun": Shape.TRX,
    "test-run": Shape.NUNIT,
    **dict.fromkeys(("assemblies", "assembly"), Shape.XUNIT),
}

_DOTNET_COVERAGE = "Convert it: `dotnet-coverage merge FILE -f cobertura -o coverage.xml`."
_REPORT_GENERATOR = (
    "Convert it: `reportgenerator -reports:FILE -targetdir:. -reporttypes:Cobertura`."
)
_LLVM = "Export it: `llvm-cov export -format=lcov`, or `cargo llvm-cov report --lcov`."
_OTHER_ROOTS = {
    "test-results": OtherFormat(
        "NUnit 2's XML", "Leave `format=nunit2` out of NUnit's `--result`."
    ),
    "testng-results": OtherFormat(
        "TestNG's own XML", "Name the `junitreports/TEST-*.xml` that TestNG writes beside it."
    ),
    "failsafe-summary": OtherFormat("Failsafe's summary", "Name the `TEST-*.xml` beside it."),
    "robot": OtherFormat("Robot Framework's output", "Convert it: `rebot --xunit junit.xml FILE`."),
    "site": OtherFormat("CTest's dashboard XML", "Run `ctest --output-junit junit.xml`."),
    "catch2testrun": OtherFormat("Catch2's own XML", "Run the tests with `--reporter junit`."),
    "testlog": OtherFormat("Boost.Test's own XML", "Run the tests with `--log_format=JUNIT`."),
    "testexecutions": OtherFormat("SonarQube's test report"),
    "coveragesession": OtherFormat("OpenCover's XML", _REPORT_GENERATOR),
    "coveragedspriv": OtherFormat("Visual Studio's coverage XML", _REPORT_GENERATOR),
    "results": OtherFormat("Visual Studio's coverage XML", _DOTNET_COVERAGE),
    "phpunit": OtherFormat("PHPUnit's own XML", "Use `--log-junit` and `--coverage-clover`."),
    "scoverage": OtherFormat("scoverage's own XML", "Name the `cobertura.xml` of the same run."),
    "html": OtherFormat("an HTML page"),
}
_OTHER_BYTES = {
    b"\x01\xc0\xc0": OtherFormat(
        "JaCoCo's execution data", "Run `mvn jacoco:report` or `gradle jacocoTestReport` for XML."
    ),
    b"PCH": OtherFormat("Visual Studio's binary coverage", _DOTNET_COVERAGE),
    b"\x81rforpl\xff": OtherFormat("LLVM's raw profile", _LLVM),
    b"\xfflprofi\x81": OtherFormat("LLVM's profile data", _LLVM),
    b"adcg": OtherFormat("gcov's data", "Convert it: `gcovr --cobertura coverage.xml`."),
    b"\x00cvm": OtherFormat("Go's binary coverage", "Convert it: `go tool covdata textfmt`."),
    b"\x00cwm": OtherFormat("Go's binary coverage", "Convert it: `go tool covdata textfmt`."),
}
_OTHER_TEXTS = {
    r"TAP version|1\.\.\d|(?:not )?ok \d": OtherFormat(
        "TAP", "Use the runner's JUnit reporter, such as `node --test --test-reporter=junit`."
    ),
    r'\{"(?:Time":"[^"]*","Action|Action|ImportPath)"': OtherFormat(
        "the output of `go test -json`",
        "Convert it: `gotestsum --junitfile junit.xml --raw-command -- cat FILE`.",
    ),
    r'\{\s*"type":\s*"suite"': OtherFormat(
        "the JSON of `cargo test`", "Run `cargo nextest run`, with `junit.path` in its profile."
    ),
}


def shape_of(path: str, name: str) -> Shape | OtherFormat:
    head = head_of(path, name)
    if head.startswith(b"SQLite format 3\0"):
        return Shape.SQLITE
    if head.startswith(_ARCHIVES):
        raise refusal(name, "is a compressed archive", "Unpack it, and name the report inside.")
    if binary := next(filter(head.startswith, _OTHER_BYTES), None):
        return _OTHER_BYTES[binary]
    pieces = pieces_of(path, name, _GLANCE)
    start = next(pieces) + next(pieces, "")
    if start.startswith("<"):
        return _xml_shape(*first_tags(made_legal(chain([start], pieces)), name))
    if _GO.match(start):
        return Shape.GO
    if _LCOV.match(start):
        return Shape.LCOV
    for pattern, other in _OTHER_TEXTS.items():
        if re.match(pattern, start):
            return other
    if start.startswith("{"):
        return Shape.JSON
    return OtherFormat(f"text that starts with {code(start.partition(chr(10))[0], 40)}")


def not_junit(name: str, shape: Shape | OtherFormat) -> UnusableInput:
    return _wrong_format(
        name,
        "JUnit XML",
        shape,
        "Have the test runner write JUnit XML, and narrow the pattern to those files.",
    )


def not_coverage(name: str, shape: Shape | OtherFormat) -> UnusableInput:
    return _wrong_format(
        name,
        "a coverage report that can be read",
        shape,
        f"Have the tool write one of these, and name only that: {_COVERAGE_FORMATS}.",
    )


def not_a_report(name: str, shape: OtherFormat) -> UnusableInput:
    return _wrong_format(
        name,
        "a report that can be read",
        shape,
        f"Name JUnit XML, or coverage as {_COVERAGE_FORMATS}.",
    )


def _wrong_format(name: str, wanted: str, shape: Shape | OtherFormat, next: str) -> UnusableInput:
    what, conversion = OtherFormat(shape.value) if isinstance(shape, Shape) else shape
    return refusal(name, f"is not {wanted}: it is {what}", conversion or next)


def _xml_shape(root: str, child: str) -> Shape | OtherFormat:
    if root == "coverage" and child in ("project", "testproject"):
        return Shape.CLOVER
    if root == "coverage" and child in ("sources", "packages", "package", "classes", ""):
        return Shape.COBERTURA
    if root == "report" and child in ("sessioninfo", "group", "package", "counter", ""):
        return Shape.JACOCO
    if root in ("coverage", "report") or (root == "results" and child != "modules"):
        return OtherFormat(f"XML that starts with {code(f'<{root}><{child}>')}")
    unknown = OtherFormat(f"XML with the root {code(f'<{root}>')}")
    return _ROOTS.get(root) or _OTHER_ROOTS.get(root, unknown)
