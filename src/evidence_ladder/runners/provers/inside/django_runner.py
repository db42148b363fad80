"""The test runner that `manage.py test` is given: the project's own, which also writes JUnit XML.

A label may be a Python file. `LADDER_PICKS` may name a file that lists the tests to keep.
"""

from __future__ import annotations

import copy
import importlib
import json
import os
import re
import sys
import time
import traceback
import unittest
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement

_ROOT = os.environ["LADDER_ROOT"]
_JUNIT = os.environ["LADDER_JUNIT"]
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SET_UP = re.compile(r"setUp(?:Class|Module) \((.+)\)")
_RUNNER: Any = importlib.import_module("django.test.utils").get_runner(
    importlib.import_module("django.conf").settings, os.environ.get("LADDER_TEST_RUNNER") or None
)


class Runner(_RUNNER):  # type: ignore[misc]
    def build_suite(self, test_labels: Any = None, *others: Any, **options: Any) -> Any:
        self._labels = [_module_name(label) for label in test_labels or ()]
        suite = super().build_suite(self._labels, *others, **options)
        if not os.environ.get("LADDER_PICKS"):
            return suite
        with open(os.environ["LADDER_PICKS"], encoding="utf-8") as file:
            picks = tuple(f"{pick}::" for pick in json.load(file))
        return type(suite)(test for test in _tests_in(suite) if _is_picked(test, picks))

    def run_suite(self, suite: Any, **options: Any) -> Any:
        if os.environ.get("LADDER_FORK_AT"):
            importlib.import_module("django.db").connections.close_all()  # no fork may share one
            importlib.import_module("evidence_ladder_forking").serve_warm(_LoadedTests(suite))
            return unittest.TestResult()
        report = _Report(list(_tests_in(suite)), self._labels)

        class Reported(unittest.TestSuite):
            def run(self, result: Any, debug: bool = False) -> Any:
                report.listen_to(result)
                return super().run(result, debug)

        result = super().run_suite(Reported([suite]), **options)
        if not result.shouldStop or not result.wasSuccessful():  # else it was interrupted
            ElementTree(report.root).write(_JUNIT, "utf-8", True)
        return result


def _module_name(label: str) -> str:
    """Spell a file as the module that the project imports it as."""
    if not label.endswith(".py") or not os.path.isfile(label):
        return label
    path = os.path.realpath(label)
    folders = [os.path.realpath(folder) for folder in sys.path]
    around = [folder for folder in folders if path.startswith(folder + os.sep)]
    tops = [folder for folder in around if not os.path.exists(f"{folder}/__init__.py")]
    top = max(tops or around or [os.getcwd()], key=len)
    return os.path.relpath(path, top)[: -len(".py")].replace(os.sep, ".")


def _tests_in(suite: Any) -> Iterator[Any]:
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from _tests_in(item)
        else:
            yield item


def _did_not_load(test: Any) -> bool:
    return type(test).__module__ == "unittest.loader"


def _address(test: Any) -> tuple[str, str, str]:
    """Return a test's file from the root, its class and its name."""
    file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or _ROOT
    path = os.path.relpath(os.path.realpath(file), os.path.realpath(_ROOT))
    return path, type(test).__name__, test.id().rpartition(".")[2]


def _traced_test(test: Any) -> tuple[str, str, str]:
    file, group, name = _address(test)
    return file, f"{group} {name}", name


def _is_picked(test: Any, picks: tuple[str, ...]) -> bool:
    return _did_not_load(test) or ("::".join(_address(test)) + "::").startswith(picks)


class _LoadedTests:
    """Runs tests again and again, on the database that the runner has set up."""

    def __init__(self, suite: Any) -> None:
        self._tests = {_traced_test(test): test for test in _tests_in(suite)}

    def run(self, tests: Sequence[Any], on_pass: Callable[[], object]) -> bool:
        class Result(unittest.TestResult):
            def stopTest(self, test: Any) -> None:  # noqa: N802
                if self.wasSuccessful():
                    on_pass()

        result = Result()
        result.failfast = True
        unittest.TestSuite(copy.copy(self._tests[test]) for test in tests).run(result)
        return result.wasSuccessful()

    def knows(self, test: object) -> bool:
        return test in self._tests

    def has_slow_set_up(self) -> bool:
        return True  # Django imports its views, and compiles its templates, on first use

    def end(self) -> None:
        """Leave the database to the runner, which made it."""


class _Report:
    """Builds the XML from what the runner's result is told."""

    def __init__(self, tests: list[Any], labels: list[str]) -> None:
        self.root = Element("testsuite", name="django")
        self._tests, self._labels = tests, labels
        self._cases: dict[str, Element] = {}
        self._started = 0.0
        self._enter_test = getattr(sys.modules.get("sitecustomize"), "enter_test", lambda _: None)

    def listen_to(self, result: Any) -> None:
        listeners: dict[str, Callable[..., None]] = {
            "startTest": self._start,
            "stopTest": self._stop,
            "addError": self._fail,
            "addFailure": self._fail,
            "addSubTest": lambda test, _, error: self._fail(test, error) if error else None,
            "addSkip": lambda test, reason: self._add(test, "skipped", reason),
            "addExpectedFailure": lambda test, _: self._add(test, "skipped", "expected failure"),
            "addUnexpectedSuccess": lambda test: self._add(test, "failure", "unexpected success"),
        }
        for name, listener in listeners.items():
            setattr(result, name, _both(listener, getattr(result, name)))

    def _start(self, test: Any) -> None:
        self._case(test)
        self._started = time.monotonic()
        self._enter_test(_traced_test(test))

    def _stop(self, test: Any) -> None:
        self._enter_test(None)
        if self._started:
            self._case(test).set("time", f"{time.monotonic() - self._started:.3f}")
        self._started = 0.0

    def _fail(self, test: Any, error: Any) -> None:
        message = "".join(traceback.format_exception_only(*error[:2])).strip()
        text = "".join(traceback.format_exception(*error))
        if _did_not_load(test):  # as pytest reports it
            self._add(test, "error", "collection failure", text)
        else:
            self._add(test, "failure" if self._started else "error", message, text)

    def _add(self, test: Any, tag: str, message: str, text: str = "") -> None:
        """Note an outcome. That of a class's or a module's set-up goes to each of its tests."""
        tests = [getattr(test, "test_case", test)]
        if set_up := _SET_UP.fullmatch(test.id()):
            tests = [own for own in self._tests if own.id().startswith(f"{set_up[1]}.")] or tests
        for own in tests:
            outcome = SubElement(self._case(own), tag, message=_NOT_XML.sub("?", str(message)))
            outcome.text = _NOT_XML.sub("?", text)

    def _case(self, test: Any) -> Element:
        if test.id() not in self._cases:
            self._cases[test.id()] = SubElement(self.root, "testcase", self._names(test))
        return self._cases[test.id()]

    def _names(self, test: Any) -> dict[str, str]:
        if _did_not_load(test):
            module = test._testMethodName
            whole = (label for label in self._labels if label.endswith(f".{module}"))
            return {"classname": "", "name": next(whole, module)}
        if not isinstance(test, unittest.TestCase):  # a tear-down that failed
            return {"classname": "", "name": test.id()}
        group, _, name = test.id().rpartition(".")
        return {"classname": group, "name": name}


def _both(first: Callable[..., None], second: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        first(*arguments)
        return second(*arguments)

    return call
