"""What a FiveAM run leaves, turned into the usual reports: JUnit, and LCOV from sb-cover."""

# Part of junitparser has no annotations.
# mypy: allow-untyped-calls

import html
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from junitparser import Error, Failure, Properties, Property, Skipped, TestCase, TestSuite
from msgspec import Struct

from evidence_ladder.model.place import Place
from evidence_ladder.model.results import FAILING, Outcome
from evidence_ladder.model.text import lenient_text
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.job import ListedTest
from evidence_ladder.runners.junit import plain, with_text, write_suite
from evidence_ladder.store.json import read_json

_PAGE_TITLE = re.compile(r"<h3>Coverage report: (.*?) <br")
_PAGE_LINE = re.compile(r"class='line-number'><code>(\d+)</code></div>(.*?)</div>", re.DOTALL)
_PAGE_SPAN = re.compile(r"<span class='state-(\d+)'>([^<]*)")
# sb-cover's states of a form. Each of a condition's two branches was taken, or not.
_NOT_MEASURED, _RAN, _NOT_RUN = ("0", "15"), "1", ("2", "10")
_BRANCHES = {"5": (1, 1), "6": (0, 1), "9": (1, 0), "10": (0, 0)}
_LAMBDA_LIST = re.compile(r"&key\b|&optional\b|[()]", re.IGNORECASE)
_MACRO = re.compile(r"\((?:defmacro|define-compiler-macro)\s", re.IGNORECASE)


class Testable(Struct):
    """A test or a suite."""

    id: str  # PACKAGE::NAME
    docstring: str | None

    @property
    def name(self) -> str:
        return self.id.partition("::")[2]


class LispCheck(Struct):
    outcome: Outcome
    reason: str
    signals: bool | None  # it expects a condition


class LispTest(Testable, rename="kebab"):
    file: str | None  # None for a library's test
    own: bool | None  # it is in the suite that was run; any other ran only as a dependency
    suites: list[Testable]  # all that would run it, outermost first
    depends_on: list[str]
    checks: list[LispCheck]

    def reasons(self, *outcomes: Outcome) -> list[str]:
        return [check.reason.strip() for check in self.checks if check.outcome in outcomes]


class DriverOutput(Struct, rename="kebab"):
    tests: Sequence[LispTest] = ()
    load_error: str | None = None  # the system did not compile
    refusal: str | None = None  # the system or the suite does not exist
    fatal: str | None = None  # the condition that ended SBCL


def read_output(path: str) -> DriverOutput:
    return read_json(path, "The FiveAM driver's output", DriverOutput, "Run the suite again.")


def list_tests(tests: Sequence[LispTest], tree: WorkTree) -> tuple[ListedTest, ...]:
    others = {holder.id for test in tests if not test.own for holder in (test, *test.suites)}

    @cache
    def lines(file: str) -> dict[str, int]:
        text = lenient_text(tree.read(file)) if tree.has(file) else ""
        return {name: line for name, line, _ in definitions(text)}

    return tuple(
        ListedTest(
            test.id,
            test.name.lower(),
            Place(test.file, lines(test.file).get(test.name.upper())) if test.file else None,
            bool(test.own),
            tuple(suite.name.lower() for suite in test.suites),
            tuple(id.partition("::")[2].lower() for id in test.depends_on if id in others),
            len(test.checks),
        )
        for test in tests
    )


def write_junit(
    path: str, name: str, tests: Sequence[LispTest], listed: Sequence[ListedTest]
) -> None:
    """Another suite's test is that suite's to report, unless it failed here as a dependency."""
    suite = TestSuite(plain(f"fiveam {name}"))  # the linker knows Lisp's names by this prefix
    suite.add_testcases(
        [
            _case(test, entry.place)
            for test, entry in zip(tests, listed, strict=True)
            if test.own or test.reasons(*FAILING)
        ]
    )
    write_suite(path, suite)


def _case(test: LispTest, place: Place | None) -> TestCase:
    classname = ".".join(suite.name for suite in test.suites) or test.id.partition("::")[0]
    case = TestCase(plain(test.name), plain(classname))
    if place:
        # junitparser has no attribute for either.
        case._elem.set("file", plain(place.file))
        if place.line:
            case._elem.set("line", str(place.line))
    properties = Properties()
    for testable in (*test.suites, test):
        for line in filter(None, map(str.strip, (testable.docstring or "").splitlines())):
            properties.add_property(Property("docstring", plain(line)))
    if any(check.signals for check in test.checks):
        properties.add_property(Property("violation", "true"))
    case.append(properties)
    if failed := test.reasons(*FAILING):
        kind = Error if test.reasons(Outcome.ERRORED) else Failure
        case.result = [with_text(kind, " ".join(failed[0].split()), "\n\n".join(failed))]
    elif skipped := test.reasons(Outcome.SKIPPED):
        case.result = [Skipped(plain(skipped[0]))]
    elif not test.checks:
        case.result = [Skipped("It made no check.")]
    return case


_TOKEN = re.compile(r'#\|.*?\|#|;[^\n]*|#\\.|"(?:[^"\\]|\\.)*+"|[()]|[^\s()";]+', re.DOTALL)
_DEFINES = ("TEST", "DEF-TEST")
_CHECKS = ("IS", "IS-TRUE", "IS-FALSE", "IS-EVERY", "SIGNALS", "FINISHES", "FOR-ALL", "FAIL")


def definitions(text: str) -> Iterator[tuple[str, int, list[str]]]:
    """Yield each test in a file: its name in capitals, its line, and its checks without layout."""
    words: list[str] = []
    open_forms: list[tuple[int, int]] = []  # where each starts among the words, and its line
    checks: list[str] = []
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        word = token[0]
        if word.startswith((";", "#|")):
            continue
        words.append(word if word.startswith(('"', "#\\")) else word.upper())
        if word == "(":
            line += text.count("\n", counted, token.start())
            counted = token.start()
            open_forms.append((len(words) - 1, line))
        elif word == ")" and open_forms:
            start, first_line = open_forms.pop()
            head = words[start + 1].rpartition(":")[2]
            if head in _CHECKS:
                checks.append(" ".join(words[start:]))
            elif head in _DEFINES:
                name = next((word for word in words[start + 2 : start + 4] if word != "("), "")
                yield name.rpartition(":")[2], first_line, checks
            if head in _DEFINES or not open_forms:
                checks = []


def lcov_from_pages(folder: str, tree: WorkTree) -> str:
    """LCOV from sb-cover's HTML, which is the one report that every SBCL can write."""
    records = []
    for page in sorted(Path(folder).glob("*.html")):
        text = lenient_text(page.read_bytes())
        if title := _PAGE_TITLE.search(text):
            records += [f"SF:{tree.relative(title[1])}", *_lcov_lines(text), "end_of_record"]
    return "".join(f"{line}\n" for line in records)


def _page_lines(page: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Yield each line's number, and its pieces of text with their states.

    A parameter's default counts as run: sb-cover never credits one that is a constant.
    """
    depth = 0  # of parentheses, from a lambda list's `&key` or `&optional` on
    for number, markup in _PAGE_LINE.findall(page):
        spans = []
        for state, escaped in _PAGE_SPAN.findall(markup):
            text = html.unescape(escaped).replace("\xa0", " ")
            spans.append((_RAN if depth and state in _NOT_RUN else state, text))
            for mark in _LAMBDA_LIST.findall(text):
                depth = depth + {"(": 1, ")": -1}.get(mark, 0) if depth else int(mark[0] == "&")
        yield number, spans


def _lcov_lines(page: str) -> Iterator[str]:
    """A line is missed if a form on it did not run, unless one of its own branches shows that."""
    in_macro = False
    for number, spans in _page_lines(page):
        source = "".join(text for _, text in spans)
        if source.startswith("("):
            in_macro = bool(_MACRO.match(source))  # it runs in the compiler, unmeasured
        forms = [span for span in spans if span[0] not in _NOT_MEASURED and span[1].strip(" )")]
        if in_macro or not forms or source.lstrip().startswith(";"):
            continue
        states = [state for state, _ in forms]
        if set(states) == {_RAN} and not source.lstrip().startswith("("):
            continue  # a docstring, or more of the form above
        branches = [
            _BRANCHES[state] for state, text in forms if state in _BRANCHES and text[0] not in " )"
        ]
        yield from _lcov_records(number, states, branches)


def _lcov_records(
    number: str, states: Sequence[str], branches: Sequence[Sequence[int]]
) -> Iterator[str]:
    """Write the records of one line, from the states of its forms and the arms of its branches."""
    shown = any(sum(taken) == 1 for taken in branches)
    missed = states[0] in _NOT_RUN or (not shown and any(state in _NOT_RUN for state in states))
    yield f"DA:{number},{int(not missed)}"
    for block, taken in enumerate(branches):
        yield from (f"BRDA:{number},{block},{arm},{hit}" for arm, hit in enumerate(taken))
