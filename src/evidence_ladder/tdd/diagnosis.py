"""Saying what kind of failure a runner's words describe, and what to do about it."""

import posixpath
import re
from collections.abc import Iterator

from evidence_ladder.languages.kinds import Kind, is_source, kind_of
from evidence_ladder.linking.locate import Locator
from evidence_ladder.model.cycle import Diagnosed, FailureKind, Step
from evidence_ladder.model.place import Place
from evidence_ladder.model.results import Failure
from evidence_ladder.model.words import code
from evidence_ladder.repo.foreign import is_third_party
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.stream import excerpt
from evidence_ladder.runners import all_runners
from evidence_ladder.runners.detect import runners_of
from evidence_ladder.runners.runner import ACTUAL, EXPECTED, Wording, text_of

IMPORT_ERROR_IN_RED = (
    "Import error: what the test imports does not exist yet. That is normal in RED."
)

_LONGEST_SEARCHED = 500  # characters of a line
# `path:12`, `path(12,3)` from tsc, and `"path", line 12` from Python.
_FRAME = re.compile(r"""(?<![^\s("'])([^\s("']{1,500}\.\w{1,6})(?::|\(|", line )(\d{1,9})""")
_OUR_OWN = Wording(
    signs=((FailureKind.TIMEOUT, r"^It timed out"),),
    comparisons=(rf"\bexpected: ?<{EXPECTED}> but was: ?<{ACTUAL}>",),  # JUnit, under any runner
)

_DIAGNOSES = {
    FailureKind.IMPORT_ERROR: "Import error: create what is imported, or correct its path or name.",
    FailureKind.NOT_DEFINED: "{name} is not defined: define or export it, or correct its spelling.",
    FailureKind.NOT_A_FUNCTION: (
        "The called value is not a function: write it, or check its export and import."
    ),
    FailureKind.NO_VALUE: (
        "A property of undefined, null, None or nil is used: return or set the missing value."
    ),
    FailureKind.ASSERTION: "An assertion failed{values}.",
    FailureKind.SNAPSHOT: (
        "Snapshot mismatch: fix the code, or update the snapshot if the change is intended."
    ),
    FailureKind.TIMEOUT: "Timeout: look for a missing await, an endless loop or a real wait.",
    FailureKind.TYPE_ERROR: "Type error: change the code's types to fit the tests and the callers.",
    FailureKind.SYNTAX_ERROR: "The code has a syntax error: correct it.",
    FailureKind.BROKEN_TEST: "The test itself has a syntax error: correct it.",
    FailureKind.OTHER: "See its message, or the runner's output, for the cause.",
}

_MISSING_IN_TEST = (
    "{name} is not defined in the test: import or define it, or correct its spelling."
)
_MISTAKE_IN_TEST = "The mistake is in the test itself: correct it."

_PYTEST_ERROR_LINE = re.compile(r"^E(?: {1,3}(.*))?$", re.MULTILINE)
_NOISE = re.compile(r"\s*(?:at \S|❯ |=== RUN |--- FAIL: |● Test suite failed to run|⎯+$)")
_SAYS_NOTHING = ("Failed", "collection failure")  # gotestsum's and pytest's
# Where a parser stopped. The stack around it names the test, whichever file is wrong.
_PARSED_FILE = re.compile(
    r"""(?:File "|File: |At file: |SyntaxError: |╭─\[ ?|"file |^)"""
    r"""((?:[A-Za-z]:)?[^\s":(][^\n":(]*\.\w+)(?:[":(]|$)""",
    re.MULTILINE,
)
_PARSED_LINE = re.compile(r"(?:[:(]|\b[Ll]ine:? )(\d{1,9})")
_DIFF_HEAD = re.compile(r"^[ \t]*- (?:Expected|Snapshot).*\n\s*\+ Received.*\n\s*\n?", re.MULTILINE)


class Diagnoser:
    """Explains the failures of a suite that ran in `directory`, perhaps on another machine."""

    def __init__(self, tree: WorkTree, locator: Locator, directory: str, step: Step) -> None:
        self._tree, self._locator, self._step = tree, locator, step
        self._report = posixpath.join(directory, "report")

    def diagnose(
        self,
        name: str,
        failure: Failure,
        test: Place | None = None,
        otherwise: FailureKind = FailureKind.OTHER,
    ) -> Diagnosed:
        """`test` is where the failed test is defined, as far as that is known."""
        failure = failure._replace(text=excerpt(failure.text))  # it may be a runner's whole output
        error = _error(failure)
        searched = "\n".join(line[:_LONGEST_SEARCHED] for line in error.split("\n"))
        frames = self.frames(failure.text, test)
        place = frames[0] if frames else test
        wordings = _wordings(place)
        signs = list(_signs(searched, wordings))
        kind, subject = signs[0] if signs else (otherwise, None)
        if kind is not FailureKind.ASSERTION and (FailureKind.SYNTAX_ERROR, None) in signs:
            place = self._where_parsing_stopped(searched) or place
        if kind is FailureKind.SYNTAX_ERROR and place and _is_test(place):
            kind = FailureKind.BROKEN_TEST
        if kind in (FailureKind.ASSERTION, FailureKind.SNAPSHOT):
            expected, actual = _compared(searched, wordings) or (None, None)
            diagnosis = _DIAGNOSES[kind].format(values=_values(expected, actual))
            return Diagnosed(name, error, kind, diagnosis, place, expected, actual)
        is_mistake = self._is_test_mistake(searched, _origins(frames, place, kind), wordings)
        diagnosis = self._advice(kind, subject, is_mistake)
        is_mistake |= kind is FailureKind.BROKEN_TEST
        return Diagnosed(name, error, kind, diagnosis, place, is_test_mistake=is_mistake)

    def _advice(self, kind: FailureKind, subject: str | None, is_test_mistake: bool) -> str:
        template = _DIAGNOSES[kind]
        if is_test_mistake:
            template = _MISSING_IN_TEST if subject else _MISTAKE_IN_TEST
        elif kind is FailureKind.IMPORT_ERROR and self._step is Step.RED:
            template = IMPORT_ERROR_IN_RED
        return template.format(name=code(subject) if subject else "A name")

    def frames(self, text: str, test: Place | None = None) -> list[Place]:
        """Return the project's lines in a stack, those of tests first."""
        folder = posixpath.dirname(test.file) if test else ""
        frames = [
            Place(self._file(path, folder), int(line))
            for path, line in _FRAME.findall(text)
            if is_source(path) and not is_third_party(path.replace("\\", "/"))
        ]
        known = [frame for frame in frames if self._tree.has(frame.file) and frame.is_inside_root]
        return sorted(known or frames, key=lambda frame: not _is_test(frame))

    def _file(self, written: str, folder: str = "") -> str:
        """Give the project's name for it, or as it was written. A bare name may be in `folder`."""
        beside = posixpath.normpath(posixpath.join(folder, written))
        if folder and "/" not in written and self._tree.has(beside):
            return beside
        return self._locator.file(written, self._report) or written.replace("\\", "/")

    def _where_parsing_stopped(self, error: str) -> Place | None:
        if not (found := _PARSED_FILE.search(error)):
            return None
        line = _PARSED_LINE.search(error, found.end(1)) or re.search(r"Line: (\d{1,9})", error)
        return Place(self._file(found[1]), line and int(line[1]))

    def _is_test_mistake(self, error: str, frames: list[Place], wordings: list[Wording]) -> bool:
        if not frames or not all(map(_is_test, frames)):
            return False
        source = text_of(self._tree, "", *{frame.file for frame in frames})
        return any(
            re.search(mistake, error, re.MULTILINE)
            for wording in wordings
            if not (wording.imports_all and re.search(wording.imports_all, source, re.MULTILINE))
            for mistake in wording.test_mistakes
        )


def _origins(frames: list[Place], place: Place | None, kind: FailureKind) -> list[Place]:
    """Say where an error may have been raised. With no stack, a missing name may be the code's."""
    if not frames and place and kind is FailureKind.OTHER:
        return [place]
    return frames


def _values(expected: str | None, actual: str | None) -> str:
    return f": expected {_brief(expected)}, got {_brief(actual)}" if expected and actual else ""


def _is_test(place: Place) -> bool:
    return kind_of(place.file) is Kind.TEST


def _error(failure: Failure) -> str:
    """Return the whole message, without the stack and the source around it."""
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


def _wordings(place: Place | None) -> list[Wording]:
    """Return those of the file's own runners. Without a file, a report may be any runner's."""
    runners = (place and runners_of(place.file)) or all_runners()
    return [*(runner.wording for runner in runners), _OUR_OWN]


def _signs(error: str, wordings: list[Wording]) -> Iterator[tuple[FailureKind, str | None]]:
    """Yield each kind that the words fit, with the name that they are about."""
    for wording in wordings:
        for kind, sign in wording.signs:
            if found := re.search(sign, error, re.MULTILINE):
                yield kind, found.groupdict().get("name")


def _brief(value: str) -> str:
    return code(" ".join(value.split()), 80)


def _compared(error: str, wordings: list[Wording]) -> tuple[str, str] | None:
    """Return the expected and the actual value."""
    if head := _DIFF_HEAD.search(error):
        return _sides(error[head.end() :])
    for form in (form for wording in wordings for form in wording.comparisons):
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
