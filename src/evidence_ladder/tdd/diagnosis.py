"""Saying what kind of failure a runner's words describe, and what to do about it."""

import re

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.model.cycle import Diagnosed, FailureKind, Step
from evidence_ladder.model.findings import Place
from evidence_ladder.model.results import Failure, TestResult
from evidence_ladder.model.words import code
from evidence_ladder.reports.stream import excerpt
from evidence_ladder.runners import all_runners
from evidence_ladder.runners.runner import ACTUAL, EXPECTED, Wording
from evidence_ladder.tdd.places import Places

IMPORT_ERROR_IN_RED = (
    "Import error: what the test imports does not exist yet. That is normal in RED."
)

_LONGEST_SEARCHED = 500  # characters of a line
_LISP_READER = "READ error during COMPILE-FILE"  # also for a symbol that does not exist
_OUR_OWN = Wording(
    signs=((FailureKind.TIMEOUT, r"^It timed out"),),
    comparisons=(rf"\bexpected: ?<{EXPECTED}> but was: ?<{ACTUAL}>",),  # JUnit, under any runner
)

_DIAGNOSES = {
    FailureKind.IMPORT_ERROR: "Import error: create what is imported, or correct its path or name.",
    FailureKind.NOT_DEFINED: "{name} is not defined: define or export it, or correct its spelling.",
    FailureKind.NOT_A_FUNCTION: (
        "What is called is not a function: write it, or check how it is exported and imported."
    ),
    FailureKind.NO_VALUE: (
        "A property of undefined, null, None or nil is used: return or set the missing value."
    ),
    FailureKind.ASSERTION: "An assertion failed{values}.",
    FailureKind.SNAPSHOT: (
        "Snapshot mismatch: fix the code, or update the snapshot if the change is meant."
    ),
    FailureKind.TIMEOUT: "Timeout: look for a missing await, an endless loop or a real wait.",
    FailureKind.TYPE_ERROR: "Type error: make the code's types what the tests and callers need.",
    FailureKind.SYNTAX_ERROR: "The code has a syntax error: correct it.",
    FailureKind.BROKEN_TEST: "The test itself has a syntax error: correct it.",
    FailureKind.OTHER: "Its message, or else the runner's output, has the cause.",
}

_PYTEST_ERROR_LINE = re.compile(r"^E(?: {1,3}(.*))?$", re.MULTILINE)
_NOISE = re.compile(r"\s*(?:at \S|❯ |=== RUN |--- FAIL: |● Test suite failed to run|⎯+$)")
_SAYS_NOTHING = ("Failed", "collection failure")  # gotestsum's and pytest's
# Where a parser stopped. The stack around it names the test, whichever file is at fault.
_PARSED_FILE = re.compile(
    r"""(?:File "|File: |At file: |SyntaxError: |╭─\[ ?|"file |^)"""
    r"""((?:[A-Za-z]:)?[^\s":(][^\n":(]*\.\w+)(?:[":(]|$)""",
    re.MULTILINE,
)
_PARSED_LINE = re.compile(r"(?:[:(]|\b[Ll]ine:? )(\d{1,9})")
_DIFF_HEAD = re.compile(r"^[ \t]*- (?:Expected|Snapshot).*\n\s*\+ Received.*\n\s*\n?", re.MULTILINE)


def diagnose(
    name: str,
    failure: Failure,
    step: Step,
    places: Places,
    test: TestResult | None = None,
    otherwise: FailureKind = FailureKind.OTHER,
) -> Diagnosed:
    failure = failure._replace(text=excerpt(failure.text))  # it may be a runner's whole output
    error = _error(failure)
    searched = "\n".join(line[:_LONGEST_SEARCHED] for line in error.split("\n"))
    kind, subject = _kind(searched) or (otherwise, None)
    place = places.of_failure(failure.text, test)
    if kind is FailureKind.SYNTAX_ERROR or _LISP_READER in error:
        place = _unparsed(searched, places) or place
    if kind is FailureKind.SYNTAX_ERROR and place and kind_of(place.file) is Kind.TEST:
        kind = FailureKind.BROKEN_TEST
    compared = kind in (FailureKind.ASSERTION, FailureKind.SNAPSHOT)
    expected, actual = (compared and expected_and_actual(searched)) or (None, None)
    values = f": expected {_brief(expected)}, got {_brief(actual)}" if expected and actual else ""
    diagnosis = _DIAGNOSES[kind].format(name=code(subject) if subject else "A name", values=values)
    if kind is FailureKind.IMPORT_ERROR and step is Step.RED:
        diagnosis = IMPORT_ERROR_IN_RED
    return Diagnosed(name, error, kind, diagnosis, place, expected, actual)


def _error(failure: Failure) -> str:
    """The whole message, without the stack and the source around it."""
    message = failure.message.strip()
    if lines := _PYTEST_ERROR_LINE.findall(failure.text):
        # The text holds every exception of a chain, and the message the one that ended the test.
        own = message and message not in _SAYS_NOTHING and not message.startswith("failed on ")
        return message if own else "\n".join(lines)
    kept = (line.rstrip() for line in failure.text.split("\n") if not _NOISE.match(line))
    text = "\n".join(kept).strip()
    if " ".join(message.split()) in " ".join(text.split()) or message in _SAYS_NOTHING:
        return text or message
    return f"{message}\n{text}".strip()


def _wordings() -> list[Wording]:
    return [*(runner.wording for runner in all_runners()), _OUR_OWN]


def _kind(error: str) -> tuple[FailureKind, str | None] | None:
    for kind, sign in (sign for wording in _wordings() for sign in wording.signs):
        if found := re.search(sign, error, re.MULTILINE):
            return kind, found.groupdict().get("name")
    return None


def _unparsed(error: str, places: Places) -> Place | None:
    if not (found := _PARSED_FILE.search(error)):
        return None
    line = _PARSED_LINE.search(error, found.end(1)) or re.search(r"Line: (\d{1,9})", error)
    return Place(places.file(found[1]), line and int(line[1]))


def _brief(value: str) -> str:
    return code(" ".join(value.split()), 80)


def expected_and_actual(error: str) -> tuple[str, str] | None:
    if head := _DIFF_HEAD.search(error):
        return _sides(error[head.end() :])
    for form in (form for wording in _wordings() for form in wording.comparisons):
        if found := re.search(form, error, re.MULTILINE):
            return found["expected"].strip(), found["actual"].strip()
    return None


def _sides(diff: str) -> tuple[str, str]:
    """Vitest and Jest mark the expected lines with `-` and the received with `+`."""
    lines = diff.partition("\n\n")[0].split("\n")
    if lines[0][:1] not in ("-", "+"):  # the head's pattern took this line's indent
        lines[0] = "  " + lines[0]
    expected, actual = (
        "\n".join(line[2:] for line in lines if not line.startswith(other)) for other in "+-"
    )
    return expected, actual
