"""Telling, from the sources alone, which function a test is about."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

from evidence_ladder.init.drafts.functions import (
    HANDLERS,
    STATUS,
    Function,
    all_functions,
    code_of,
    errors_in,
    messages_in,
    parsed,
    words_of,
)
from evidence_ladder.languages.imports import Defined
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.model.source import ANY_TEXT, SourceTest
from evidence_ladder.repo import globs
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.testcode.tests import Test

FILLERS = ("test", "tests", "spec", "case", "view", "handler", "resource", "endpoint")

_VERBS = "get|post|put|patch|delete"
_REQUEST = re.compile(rf"""\b({_VERBS})\(\s*f?["'`](/[^"'`?]*)""")
# `client.get(reverse("shop:order_detail"))`, in Django; `url_for` in Flask and Starlette.
_NAMED_ROUTE = re.compile(
    rf"""\.(?:{_VERBS})\(\s*(?:\w+\.)?(?:reverse|url_for|url_path_for)"""
    r"""\(\s*["'](?:\w+:)*([\w.-]+)["']"""
)
_DJANGO_ROUTE = re.compile(r"""([\w.]+?)(?:\.as_view\([^()]*\))?\)*,\s*name=["']([\w.-]+)""")
_ROUTE = re.compile(rf"""@(?:\w+\.)?(route|{_VERBS})(?:Mapping)?\(\s*["'](/[^"']+)""", re.I)
_PLACEHOLDER = re.compile(r"<[^>]*>|\{[^}]*\}|:\w+")
_SAYS_REFUSED = re.compile(
    r"(?<!not-)\b(?:rejects?|refuses?|forbids|denie[sd]|cannot|has-errors)\b"
)
# These may not be in the reports at all.
_NEEDS_A_BROWSER = re.compile(r"@playwright/test|\bselenium\b|\bplaywright\.|\bcy\.visit")
_STARTS_PROGRAMS = re.compile(
    r"\b(?:child_process|execa|tinyexec|subprocess|os/exec|ProcessBuilder|assert_cmd|Open3)\b"
)
_SKIPS_ITSELF = re.compile(r"\.Skipf?\(|\bskip(?:Test|If|Unless|if)?\b")


class Sign(IntEnum):
    """What shows that a test is about a function, from the weakest to the surest."""

    CALL = 0  # but it may only set the test up
    TITLE = 1
    SURE = 2  # its message, its route's name, or a call and the title together


class Match(NamedTuple):
    """A test that is about a function."""

    path: str
    source: SourceTest
    text: str
    is_refusal: bool  # it expects the function to refuse
    sign: Sign

    @property
    def selector(self) -> str:
        steps = list(self.source.steps)
        while len(steps) > 1 and not steps[-1].strip(ANY_TEXT):
            steps.pop()
        return re.sub(f"{ANY_TEXT}+", "*", "::".join([self.path, *steps]))


class _Test(NamedTuple):
    file: SourceFile
    source: SourceTest
    span: range  # of bytes
    text: str
    judged: Test  # its checks are read only when asked for, which is slow

    @property
    def titles(self) -> list[str]:
        """List its names, from its own to its file's."""
        return [*reversed(self.source.steps), _stem(self.file.path)]

    def is_named_after(self, function: Function) -> bool:
        subject = _subject(function)
        return bool(subject) and any(f"-{subject}-" in f"-{_slug(t)}-" for t in self.titles)


def tests_by_function(snapshot: Snapshot) -> dict[Function, list[Match]]:
    matcher = _Matcher(snapshot)
    found: dict[Function, list[Match]] = defaultdict(list)
    for test in _all_tests(snapshot):
        answer = matcher.function_of(test)
        if answer and not test.judged.hollow:
            function, is_refusal, sign = answer
            says_so = function.decides and _SAYS_REFUSED.search(_slug(test.source.name))
            match = Match(test.file.path, test.source, test.text, is_refusal or bool(says_so), sign)
            found[function].append(match)
    return found


def _all_tests(snapshot: Snapshot) -> Iterator[_Test]:
    """Yield the tests that an ordinary run is sure to include."""
    for path in snapshot.paths:
        may_hold_tests = kind_of(path) is Kind.TEST or path.endswith(".rs")
        file = parsed(snapshot, path) if may_hold_tests else None
        if file is None or _NEEDS_A_BROWSER.search(file.text):
            continue
        for test in snapshot.tests(path):
            source = test.source
            span = file.tree.bytes_of(source.span)
            text = file.tree.data[span.start : span.stop].decode(errors="replace")
            if source.collected and not source.disabled and not _SKIPS_ITSELF.search(text):
                yield _Test(file, source, span, text, test)
        file.drop_tree()


class _Matcher:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._by_name: dict[str, list[Function]] = defaultdict(list)
        self._by_message: dict[str, list[Function]] = defaultdict(list)
        self._by_stem: dict[tuple[str, str], list[Function]] = defaultdict(list)
        self._views: dict[str, list[Function]] = defaultdict(list)
        self._routes: list[tuple[str, re.Pattern[str], Function]] = []
        self._in_file: dict[str, list[Function]] = defaultdict(list)
        for function in all_functions(snapshot):
            self._in_file[function.path].append(function)
            self._by_name[function.name].append(function)
            self._by_stem[_slug(_stem(function.path)), _subject(function)].append(function)
            for message in messages_in(function.refusals):
                self._by_message[message].append(function)
            if re.search(rf"{STATUS}|PermissionDenied|Http404|\(\s*request\b", function.text):
                self._views[_subject(function)].append(function)
            for verb, path in _ROUTE.findall(function.text):
                pattern = "[^/]+".join(map(re.escape, _PLACEHOLDER.split(path)))
                if re.search(r"\w", _PLACEHOLDER.sub("", path)):
                    self._routes.append((verb.lower(), re.compile(f"{pattern}$"), function))

    @cached_property
    def _django_routes(self) -> dict[str, list[Function]]:
        """Find the functions, or the handlers of the class, that each route's name leads to."""
        routes: dict[str, list[Function]] = defaultdict(list)
        for path in globs.select("**/{*urls.py,urls/*.py}", self._snapshot.paths):
            file = parsed(self._snapshot, path)
            for view, name in _DJANGO_ROUTE.findall(file.text if file else ""):
                meant = self._snapshot.imports.definition(path, view) or Defined("")
                symbols = [meant.symbol, *(f"{meant.symbol}.{method}" for method in HANDLERS)]
                routes[name] += [
                    function for function in self._in_file[meant.path] if function.symbol in symbols
                ]
        return routes

    def function_of(self, test: _Test) -> tuple[Function, bool, Sign] | None:
        """Return the function, whether the test expects it to refuse, and how we know."""
        if function := self._quoted(test):
            return function, True, Sign.SURE
        called = [*self._called(test), *self._requested(test)]
        # The last call is the one under test: the earlier ones set it up.
        named = [function for function in reversed(called) if test.is_named_after(function)]
        raising = [function for function in reversed(called) if _may_raise(function, test)]
        both = [function for function in named if function in raising]
        if both:
            function, sign = both[0], Sign.SURE
        elif view := self._view_of(test):
            function = self._with_its_class(view)
            sign = Sign.SURE if _NAMED_ROUTE.search(test.text) else Sign.TITLE
        elif named:
            function, sign = named[0], Sign.SURE
        elif raising:
            function, sign = raising[0], Sign.CALL
        else:
            return None
        return function, test.judged.expects_error, sign

    def _quoted(self, test: _Test) -> Function | None:
        """Find the one function that refuses with a message which the test quotes."""
        for message in messages_in(test.text):
            sources = self._by_message.get(message, [])
            if len(sources) == 1 and self._is_in_the_language_of(sources[0], test):
                return None if self._runs_elsewhere(sources[0], test) else sources[0]
        return None

    def _runs_elsewhere(self, function: Function, test: _Test) -> bool:
        """Return True if the test runs it in a child process, where coverage is not measured."""
        if not _STARTS_PROGRAMS.search(test.file.text):
            return False
        return function.path not in self._snapshot.imports.files_of(test.file.path)

    def _with_its_class(self, view: Function) -> Function:
        """Widen a handler that refuses nothing to its class, whose mixins and hooks do."""
        owner, _, name = view.symbol.rpartition(".")
        if name not in HANDLERS or view.refuses_itself:
            return view
        file = self._snapshot.file(view.path)
        spans: Sequence[range] = file.outline.symbols.get(owner, ())
        span = next((span for span in spans if view.lines.start in span), None)
        return code_of(file, owner, span) if span else view

    def _is_in_the_language_of(self, function: Function, test: _Test) -> bool:
        return self._snapshot.file(function.path).language is test.file.language

    def _called(self, test: _Test) -> list[Function]:
        """List the functions that a test calls: by an imported name, or as a method."""
        meanings = (self._meanings(name, test.file.path) for name in _names_in_order(test))
        return [functions[0] for functions in meanings if len(functions) == 1]

    def _meanings(self, name: str, path: str) -> list[Function]:
        """List what a name may call: what the file imports under it, or else a method nearby."""
        parts = name.split(".")
        last = parts[-2] if name.endswith(".new") else parts[-1].rstrip("!?")
        namesakes = self._by_name.get(last, [])
        if not namesakes:
            return []
        imports = self._snapshot.imports
        meant = imports.definition(path, name) or Defined("")
        in_its_file = [function for function in namesakes if function.path == meant.path]
        exact = [function for function in in_its_file if function.is_within(meant.symbol)]
        if exact or last in HANDLERS:
            return exact
        near = [path, *imports.files_of(path)]
        methods = [function for function in namesakes if "." in function.symbol]
        return [method for method in methods if method.path in near]

    def _requested(self, test: _Test) -> Iterator[Function]:
        """Yield the handlers whose routes fit the addresses that a test asks for."""
        for verb, address in _REQUEST.findall(test.text):
            fitting = {
                function
                for method, route, function in self._routes
                if method in (verb, "route") and route.search(address)
            }
            if len(fitting) == 1:
                yield from fitting

    def _view_of(self, test: _Test) -> Function | None:
        """Find the view that a test makes a request to: by the route's name, or by the test's."""
        verbs = re.findall(
            rf"(?:client\.|\bapp\.|perform\(|self\.|^\s*)({_VERBS})[( ]", test.text, re.M
        )
        if not verbs and not re.search(rf"{STATUS}|status_code", test.text):
            return None
        path = test.file.path
        if routes := _NAMED_ROUTE.findall(test.text):
            by_name = self._views.get(_slug(routes[-1].rpartition(".")[2]), [])
            return _nearest(self._django_routes.get(routes[-1], by_name), path, verbs)
        for title in test.titles:
            words = _slug(title).split("-")
            for length in range(len(words), 0 if len(words) == 1 else 1, -1):
                start = "-".join(words[:length])
                own = self._by_stem.get((_slug(_stem(path)), start))
                if nearest := _nearest(own or self._views.get(start, []), path, verbs):
                    return nearest if self._is_in_the_language_of(nearest, test) else None
        return None


def _may_raise(function: Function, test: _Test) -> bool:
    """Return True if it refuses, and not only with other errors than the test names."""
    expected = set(errors_in(test.text))
    raised = set(errors_in(function.text))
    return function.refuses_itself and bool(expected & raised or not (expected and raised))


def _names_in_order(test: _Test) -> list[str]:
    """List the names that a test uses, with the methods that it calls on results."""
    names = {*test.file.tree.names_in(test.span), *re.findall(r"[)\]]\s*\.(\w+)", test.text)}
    return sorted(names, key=lambda name: (test.text.rfind(name.rpartition(".")[2]), name))


def _nearest(functions: Sequence[Function], path: str, verbs: Sequence[str]) -> Function | None:
    """Pick the handler for the last verb that shares the most folders with a file, if only one."""
    other_verbs = set(_VERBS.split("|")) - set(verbs[-1:])
    fitting = [function for function in functions if function.name not in other_verbs]
    fitting = [function for function in fitting if function.refuses_itself] or fitting
    shared = [len(posixpath.commonpath([function.path, path])) for function in fitting]
    if not shared or shared.count(max(shared)) > 1:
        return None
    return fitting[shared.index(max(shared))]


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


@cache
def _slug(name: str) -> str:
    return "-".join(word for word in words_of(name) if word not in FILLERS)


def _subject(function: Function) -> str:
    """Name a function as its tests would: `CheckoutView.post` is `checkout`."""
    *owners, name = function.symbol.split(".")
    return _slug(owners[-1] if owners and name in HANDLERS else function.name)
