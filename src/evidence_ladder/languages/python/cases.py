"""The tests that unittest's plain `TestCase` reports as passed, without running their bodies."""

import re

from evidence_ladder.syntax.blocks import Surroundings
from evidence_ladder.syntax.nodes import Node

_IMPORTS_TEST_CASE = re.compile(rb"from unittest import (?:\([^)]*|[^\n]*)\bTestCase\b(?! as)")
_RUNS_TESTS_ITSELF = re.compile(
    rb"def (?:run|__call__|_callTestMethod|__init__|__init_subclass__|__getattribute__)\b"
)
_ONLY_MARKS = re.compile(r"@(?:\w+\.)*(?:patch|skip\w*|mark\.(?!asyncio|anyio|trio)\w+)\b")
_DEEPEST_BASE = 8


def why_it_never_runs(test: Node, around: Surroundings) -> str:
    """Say so for a coroutine or a generator in a class that surely neither awaits nor iterates."""
    function = test["definition"] or test
    if function.text.startswith("async"):
        what = "a coroutine"
    elif "yield" in function.text and _is_generator(function["body"]):
        what = "a generator"
    else:
        return ""
    owner = test.parent.parent
    if owner.kind != "class_definition" or _is_wrapped(function):
        return ""
    if not _is_plain_case(owner, around, _DEEPEST_BASE):
        return ""
    return f"it is {what}, whose body a plain TestCase never runs"


def _is_generator(body: Node) -> bool:
    inside = body.find({"yield", "function_definition", "lambda"}, stop=bool)
    return any(node.kind == "yield" for node in inside)


def _is_wrapped(definition: Node) -> bool:
    decorators = definition.parent.children[:-1] if definition.parent["definition"] else ()
    return not all(_ONLY_MARKS.match(decorator.text) for decorator in decorators)


def _is_plain_case(owner: Node, around: Surroundings, depth: int) -> bool | None:
    """Return True for unittest's `TestCase`, False for a plain mixin, and None if unknown."""
    if not depth or owner.kind != "class_definition" or _is_wrapped(owner):
        return None
    if _RUNS_TESTS_ITSELF.search(owner.data, owner.start, owner.end):
        return None
    is_case = False
    for base in owner["superclasses"].children:
        is_imported = base.text == "TestCase" and _IMPORTS_TEST_CASE.search(owner.data)
        if base.text == "unittest.TestCase" or is_imported:
            is_case = True
        elif base.text != "object":
            found = around.lookup(base.text)
            if found is None:
                return None
            of_base = _is_plain_case(found[0]["definition"] or found[0], found[1], depth - 1)
            if of_base is None:
                return None
            is_case |= of_base
    return is_case
