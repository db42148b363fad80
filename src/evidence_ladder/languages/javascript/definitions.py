"""The tests of a script, as Jest, Vitest, node:test, Mocha, Jasmine and Playwright define them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.languages.blocks import Block, Checks
from evidence_ladder.languages.javascript.checks import checks_of
from evidence_ladder.languages.javascript.syntax import FUNCTIONS, chain_of, key_of, unwrapped
from evidence_ladder.languages.names import STRINGS, merge_unknowns, spelled
from evidence_ladder.languages.tree import ABSENT, Node
from evidence_ladder.model.source import ANY_TEXT

_GROUPS = {"describe", "suite", "context", "fdescribe", "xdescribe", "xcontext"}
_TESTS = {"it", "test", "specify", "fit", "xit", "xtest", "xspecify"}
_DISABLING = {"skip", "todo", "fails", "failing", "fail", "fixme", "expectFailure"} | {
    name for name in _GROUPS | _TESTS if name.startswith("x")
}
_TABLES = {"each", "for"}
_CURRIED = _TABLES | {"skipIf", "runIf", "if", "prop"}  # called once before the name is given
_MODIFIERS = {"only", "concurrent", "sequential", "serial", "parallel", "shuffle"}
_WORDS = _GROUPS | _TESTS | _DISABLING | _CURRIED | _MODIFIERS

# Even `%%` is not certain: Vitest may print `% undefined` for it.
_PLACEHOLDER = re.compile(r"%[%sdifjoOpc#$]|\$(?:#|\w+(?:\.\w+)*)")
_HOLDERS = {"call_expression", "function_declaration", "variable_declarator"}


class _Call(NamedTuple):
    """A call that defines a test or a group."""

    words: set[str]  # test, skip and each, of `test.skip.each`
    name: str
    rest: list[Node]  # the options, the function and the time limit, in any order


def find_blocks(root: Node) -> list[Block]:
    return list(_Finder(_aliases(root)).blocks_in(root))


class _Finder:
    def __init__(self, aliases: dict[str, str]) -> None:
        self._aliases = aliases

    def blocks_in(self, body: Node, context: str | None = None) -> Iterator[Block]:
        """`context` is the `t` of `t.test(...)` inside a test, and None outside any."""

        def is_block(node: Node) -> bool:
            return bool(self._call(node, context) or (context is None and _function_of(node)))

        for statement in body.children if body.kind in ("program", "statement_block") else [body]:
            for node in statement.find(_HOLDERS, stop=is_block):
                if call := self._call(node, context):
                    yield self._block(node, call)._replace(under=statement)
                elif context is None and (function := _function_of(node)):
                    yield from self._shared(node, function["body"])

    def _shared(self, node: Node, body: Node) -> Iterator[Block]:
        """Tests in a function of their own run in whichever groups call it, if any does."""
        if inner := list(self.blocks_in(body)):
            yield Block(node, ANY_TEXT, body, inner=inner, collected=False)

    def _block(self, node: Node, call: _Call) -> Block:
        function = next((part for part in call.rest if part.kind in FUNCTIONS), ABSENT)
        body = function["body"]
        options = [part for part in call.rest if part.kind == "object"]
        has_no_function = len(options) == len(call.rest)
        disabled = has_no_function or bool(call.words & _DISABLING) or any(map(_disables, options))
        if call.words & _GROUPS:
            inner = list(self.blocks_in(body))
            if body and not any(body.find({"call_expression"})) and ANY_TEXT not in call.name:
                # `node --test` reports an empty group as a test that passed.
                return Block(node, call.name, body, Checks(hollow=True), collected=False)
            return Block(node, call.name, body, None, inner, disabled=disabled)
        parameter = function["parameter"] or function["parameters"].first
        inner = list(self.blocks_in(body, (parameter["pattern"] or parameter).text))
        return Block(node, call.name, body, checks_of(body, inner), inner, disabled=disabled)

    def _call(self, node: Node, context: str | None) -> _Call | None:
        if node.kind != "call_expression":
            return None
        (first, *others), calls = chain_of(node)
        is_subtest = first in (context, "Deno") and first and others == ["test"]
        first = "test" if is_subtest else self._aliases.get(first, first)
        words = {first, *others}
        if first not in _GROUPS | _TESTS or not words <= _WORDS:
            return None
        arguments = [unwrapped(argument) for argument in calls[-1].children]
        if not arguments or len(calls) != 1 + len(words & _CURRIED):
            return None
        name, rest = spelled(arguments[0]), arguments[1:]
        # Without a function, it may be a pattern's `test(text)` or Playwright's `test.skip(when)`.
        if not any(part.kind in FUNCTIONS for part in rest) and (
            context is not None or name == ANY_TEXT or any(part.kind in STRINGS for part in rest)
        ):
            return None
        return _Call(words, _as_template(name) if words & _TABLES else name, rest)


def _aliases(root: Node) -> dict[str, str]:
    """`import { test as base }`, and `const dbTest = base.extend(...)`."""
    aliases: dict[str, str] = {}
    for statement in root.children:
        if statement.kind == "import_statement":
            for name in statement.find({"import_specifier"}):
                if name["alias"] and name["name"].text in _GROUPS | _TESTS:
                    aliases[name["alias"].text] = name["name"].text
        for variable in (statement["declaration"] or statement).children:
            if variable.kind == "variable_declarator" and (meant := _meant(variable, aliases)):
                aliases[variable["name"].text] = meant
    return aliases


def _meant(variable: Node, aliases: dict[str, str]) -> str | None:
    value = variable["value"]
    first, *others = chain_of(value["consequence"] or value).names  # `hasDb ? test : test.skip`
    first = aliases.get(first, first)
    return first if first in _GROUPS | _TESTS and {*others} <= _WORDS | {"extend"} else None


def _function_of(node: Node) -> Node:
    if node.kind == "function_declaration":
        return node
    return node["value"] if node["value"].kind in FUNCTIONS else ABSENT


def _disables(options: Node) -> bool:
    """`{ todo: true }` or `{ skip: "why" }`, but not a condition."""
    return any(
        key_of(option["key"]) in _DISABLING
        and (
            option["value"].kind == "true"
            or (option["value"].kind == "string" and option["value"].first)
        )
        for option in options.children
    )


def _as_template(name: str) -> str:
    return merge_unknowns(_PLACEHOLDER.sub(ANY_TEXT, name))
