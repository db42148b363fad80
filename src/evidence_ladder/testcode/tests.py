"""One test, as its source has it. What it checks is read when that is first asked for."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from evidence_ladder.model.source import Judgement, SourceTest
from evidence_ladder.syntax.assertions import Assertion
from evidence_ladder.syntax.blocks import Block
from evidence_ladder.syntax.nodes import TOO_DEEP, Node
from evidence_ladder.testcode.bodies import Body, body_of, own_body

if TYPE_CHECKING:
    from evidence_ladder.testcode.checks import Check
    from evidence_ladder.testcode.files import TestFile

_HOOK = re.compile(r"(?:^|[@.\s])(?i:set_?up|tear_?down|before|after)|autouse")
_LONGEST_HEAD = 160


class Test:
    """Hollow, violation, weakening and the cycle's digest all come from its bodies."""

    def __init__(self, file: "TestFile", source: SourceTest, block: Block) -> None:
        self.file, self.source, self.block = file, source, block

    @property
    def body(self) -> Body:
        return own_body(self.file, self.block)

    @cached_property
    def judgement(self) -> Judgement:
        from evidence_ladder.testcode.judgement import judge
        from evidence_ladder.testcode.reach import is_self_contained

        try:
            judgement = judge(self.file, self.block)
            if not (judgement.hollow or judgement.unread):
                return judgement._replace(is_self_contained=is_self_contained(self))
        except RecursionError:
            return Judgement(unread=TOO_DEEP)
        return judgement

    @property
    def hollow(self) -> bool:
        from evidence_ladder.testcode.judgement import surely_asserts

        return not surely_asserts(self.file, self.block) and self.judgement.hollow

    @property
    def smoke(self) -> bool:
        return self.judgement.smoke

    @property
    def expects_error(self) -> bool:
        return self.judgement.expects_error

    @cached_property
    def checks(self) -> "list[Check]":
        """Read its assertions, those of its helpers and hooks, and the rows of its tables."""
        from evidence_ladder.testcode.checks import checks_of

        return checks_of(self)

    @property
    def assertions(self) -> list[Assertion]:
        """Return the assertions in its own body that can fail."""
        return self.body.assertions

    @property
    def skips(self) -> list[Node]:
        """Return the marks and calls that skip it or expect it to fail, also under a condition."""
        return [*self.block.skips, *self.body.walk.skips]

    @property
    def surely_fails(self) -> bool:
        return self.body.walk.surely_fails

    @property
    def preparations(self) -> list[tuple["TestFile", Node, list[Node]]]:
        """Return the body of each of its fixtures, hooks and helpers, with the calls that skip."""
        helpers = (body_of(helper) for _, helper in self.body.helpers)
        return [(body.file, body.node, body.walk.skips) for body in (*self.implied(), *helpers)]

    @property
    def bodies(self) -> list[tuple["TestFile", Node]]:
        """Return its own body, and those of its fixtures, hooks and helpers."""
        own = self.body.file, self.body.node
        return [own, *((file, body) for file, body, _ in self.preparations)]

    def implied(self) -> Iterator[Body]:
        """Yield what runs for it without a call: its hooks and its fixtures."""
        file = self.file
        for scope, hook in file.hooks:
            if self.block.node.is_within(scope):
                yield file.body(hook["body"])
        for name in self.block.body.parent["parameters"].find(file.kinds.names):
            fixture = file.definition(name.text, name)
            if fixture and fixture.is_function:
                yield body_of(fixture)


def hooks_in(file: "TestFile") -> Iterator[tuple[Node, Node]]:
    """Yield the functions that a runner calls around tests, each after the block that it serves."""
    kinds, tests = file.kinds, {test.block.node for test in file.tests}
    definitions = kinds.functions | kinds.calls | {"decorated_definition"}
    for function in file.tree.root.find(definitions, stop=tests.__contains__):
        if function.kind not in kinds.functions or function in tests:
            continue
        statement = function
        while statement.parent.kind not in kinds.blocks and statement.parent.parent:
            if statement.parent.parent.kind in kinds.classes:
                break
            statement = statement.parent
        head = file.tree.data[statement.start : function["body"].start].decode(errors="replace")
        if _HOOK.search(head[:_LONGEST_HEAD].partition('"')[0].partition("'")[0]):
            yield statement.parent, function
