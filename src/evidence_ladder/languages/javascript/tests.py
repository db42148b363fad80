"""The tests of a script, as Jest, Vitest, node:test, Mocha, Jasmine and Playwright define them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.languages.javascript.syntax import (
    FUNCTIONS,
    chain_of,
    first_name,
    first_parameter,
    key_of,
    unwrapped,
)
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.blocks import Block, Row, Surroundings
from evidence_ladder.syntax.conditions import Evaluator
from evidence_ladder.syntax.grammar import Grammar, as_reported, merge_unknowns
from evidence_ladder.syntax.nodes import ABSENT, Node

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
_THROWS_IF = re.compile(r"(?s)\A(?=.*\bif\b).*(?:[tT]hrow|[rR]eject)")
_CLASS_OR_ITS_NAME = re.compile(r"(?:[\w$]+\.)*([\w$]+)\.name|([A-Z][a-z][\w$]*)")
_SOUNDS_A_TEST = re.compile(r"[a-z]\w*Test|(?:test|it)[A-Z]\w*")
_EXTENDS = re.compile(r"[^=(]*= *\w+\.extend\b")
_NAME_IN_A_TITLE = re.compile(r"\$\{(?:[\w$]+\.)*([\w$]+)\.name\}")
_HOLDERS = {"call_expression", "function_declaration", "variable_declarator"}


class _Call(NamedTuple):
    """A call that defines a test or a group."""

    words: set[str]  # test, skip and each, of `test.skip.each`
    name: str
    rest: list[Node]  # the options, the function and the time limit, in any order


def find_blocks(language: Grammar, root: Node, around: Surroundings) -> list[Block]:
    return list(_ScriptTests(language, _aliases(root, around)).blocks_in(root))


class _ScriptTests:
    def __init__(self, language: Grammar, aliases: dict[str, str]) -> None:
        self._language, self._aliases = language, aliases
        self._starts = {*_GROUPS, *_TESTS, *aliases, "Deno"}
        names = "|".join(map(re.escape, sorted(self._starts)))
        self._may_hold_a_test = re.compile(rf"(?<![\w$])(?:{names})(?![\w$])".encode())

    def blocks_in(self, body: Node, context: str | None = None) -> Iterator[Block]:
        """`context` is the `t` of `t.test(...)` inside a test, and None outside any."""

        def is_block(node: Node) -> bool:
            return bool(self._call(node, context) or (context is None and _function_of(node)))

        for statement in body.children if body.kind in ("program", "statement_block") else [body]:
            if context is not None and not self._may_hold_a_test.search(statement.code):
                continue
            for node in statement.find(_HOLDERS, stop=is_block):
                if call := self._call(node, context):
                    yield self._block(node, call)._replace(under=[statement])
                elif context is None and (function := _function_of(node)):
                    yield from self._shared(node, function["body"])

    def _shared(self, node: Node, body: Node) -> Iterator[Block]:
        """Tests in a function of their own run in whichever groups call it, if any does."""
        if inner := list(self.blocks_in(body)):
            yield Block(
                node, ANY_TEXT, body, False, inner, collected=False, shared_as=node["name"].text
            )

    def _block(self, node: Node, call: _Call) -> Block:
        function = next((part for part in call.rest if part.kind in FUNCTIONS), ABSENT)
        body = function["body"]
        options = [part for part in call.rest if part.kind == "object"]
        settings = [pair for option in options for pair in option.children]
        skips, is_off = self._skips(node, call, settings, body)
        block = Block(
            node,
            call.name,
            body,
            tags=tuple(self._tags(settings)),
            skips=skips,
            disabled=is_off or len(options) == len(call.rest),  # then it has no function
            parameterized=bool(call.words & _TABLES),
            rows=self._table(node["function"]["arguments"], function),
        )
        if call.words & _GROUPS:
            return self._as_group(block)
        return block._replace(inner=list(self.blocks_in(body, first_parameter(function))))

    def _skips(
        self, node: Node, call: _Call, settings: list[Node], body: Node
    ) -> tuple[list[Node], bool]:
        """Return what may skip a test, and whether something surely does."""
        skips = [pair for pair in settings if key_of(pair["key"]) in _DISABLING]
        if call.words & (_DISABLING | {"skipIf", "runIf", "if"}):
            skips.append(node["function"])
        marks = self._marks_in(body)
        is_off = (
            bool(call.words & _DISABLING)
            or any(map(_is_switched_on, skips + marks))
            or any(not mark["arguments"].first for mark in marks)
        )
        return skips + marks, is_off

    def _table(self, arguments: Node, function: Node) -> list[Row]:
        cells = [cell for cell in arguments.children if cell.kind == "template_substitution"]
        return [Row(cell, {}) for cell in cells] or self._rows(arguments.first, function)

    def _as_group(self, block: Block) -> Block:
        body = block.body
        if body and not body.holds({"call_expression"}) and ANY_TEXT not in block.name:
            # `node --test` reports an empty group as a test that passed.
            return Block(block.node, block.name, body, collected=False)
        # `describe(Till.name)` and `describe(Till)` are most likely named "Till".
        written = block.node["arguments"].first.text
        title, names = _NAME_IN_A_TITLE.subn(r"\1", written.strip("`"))
        if named := _CLASS_OR_ITS_NAME.fullmatch(written):
            title = named[1] or named[2]
        elif not names or "${" in title:
            title = ""
        return block._replace(is_test=False, inner=list(self.blocks_in(body)), title=title or None)

    def _rows(self, table: Node, function: Node) -> list[Row]:
        """Return what each row of a literal table makes of a condition over an expected error."""
        rows, names = (
            table.children,
            [parameter["pattern"] or parameter for parameter in function["parameters"].children],
        )
        if table.kind != "array" or not _THROWS_IF.search(function.text):
            return []
        truth, found = Evaluator(self._language, {}).truth, []
        for row in rows:
            if row.kind == "array":
                values = {name.text: cell for name, cell in zip(names, row.children, strict=False)}
            else:
                values = {key_of(pair["key"]): pair["value"] for pair in row.children}
            known = {name: one for name, cell in values.items() if (one := truth(cell)) is not None}
            found.append(Row(ABSENT, known))
        return found

    def _marks_in(self, body: Node) -> list[Node]:
        """Playwright's `test.fail()` and its kin, as statements of a test or a group."""
        marks = []
        for call in (statement.first for statement in body.children):
            if call["function"]["property"].text in ("fail", "fixme", "skip"):
                owner = call["function"]["object"].text.removesuffix(".info()")
                is_test = self._aliases.get(owner, owner) in ("test", "testInfo")
                if is_test and not self._call(call, None):
                    marks.append(call)
        return marks

    def _tags(self, settings: list[Node]) -> Iterator[str]:
        for pair in settings:
            if key_of(pair["key"]) in ("tag", "tags"):
                yield from map(self._language.string, pair["value"].find({"string"}))

    def _call(self, node: Node, context: str | None) -> _Call | None:
        if node.kind != "call_expression":
            return None
        if (start := first_name(node)) and start not in self._starts and start != context:
            return None
        names, calls = chain_of(node)
        words = self._words_of(names, context)
        if not words or len(calls) != 1 + len(words & _CURRIED):
            return None
        arguments = [unwrapped(argument) for argument in calls[-1].children]
        if not arguments:
            return None
        name, rest = as_reported(self._language.string(arguments[0])), arguments[1:]
        has_function = any(part.kind in FUNCTIONS for part in rest)
        if not has_function and _may_be_another_call(name, rest, context):
            return None
        return _Call(words, _as_template(name) if words & _TABLES else name, rest)

    def _words_of(self, names: list[str], context: str | None) -> set[str]:
        """Return the words of a name such as `test.skip.each`. Empty if it is no test or group."""
        first, *others = names
        is_subtest = first in (context, "Deno") and first and others == ["test"]
        first = "test" if is_subtest else self._aliases.get(first, first)
        words = {first, *others}
        return words if first in _GROUPS | _TESTS and words <= _WORDS else set()


def _aliases(root: Node, around: Surroundings) -> dict[str, str]:
    """`import { test as base }`, and `const dbTest = base.extend(...)`, here or imported."""
    aliases: dict[str, str] = {}
    for statement in root.children:
        if statement.kind == "import_statement":
            for name in statement.find({"import_specifier"}):
                if name["alias"] and name["name"].text in _GROUPS | _TESTS:
                    aliases[name["alias"].text] = name["name"].text
                elif _SOUNDS_A_TEST.fullmatch(name.text) and (found := around.lookup(name.text)):
                    aliases |= {name.text: "test"} if _EXTENDS.match(found[0].text) else {}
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


def _is_switched_on(mark: Node) -> bool:
    """`todo: true`, `skip: "why"` or `test.fail(true, "why")`, but not a condition."""
    value = mark["value"] or (
        mark["arguments"].first if mark["function"]["property"].text in _DISABLING else ABSENT
    )
    return value.kind == "true" or (value.kind == "string" and bool(value.first))


def _as_template(name: str) -> str:
    return merge_unknowns(_PLACEHOLDER.sub(ANY_TEXT, name))


def _may_be_another_call(name: str, rest: list[Node], context: str | None) -> bool:
    """Tell a pattern's `test(text)` or Playwright's `test.skip(when)` from a test with no body."""
    return context is not None or name == ANY_TEXT or any("string" in part.kind for part in rest)
