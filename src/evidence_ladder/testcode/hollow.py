"""Whether a test can fail, by its own assertions or by those of its helpers."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.syntax.blocks import Block
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree
from evidence_ladder.testcode.descriptions import Checks
from evidence_ladder.testcode.walk import Walk, sounds_asserting

if TYPE_CHECKING:
    from evidence_ladder.syntax.grammar import Grammar

_TEST_SUPPORT = re.compile(
    r"(?<![@a-z:])(?:tests?|specs?|testing|conftest|helpers?|support|test_?(?:util|helper)s?)"
    r"""(?![a-z"'])|^from \.|(?:helper|util)s?["']""",
    re.IGNORECASE,
)
# What runs code without a call.
_ACTS = frozenset({"import_statement", "import_from_statement", "await", "await_expression"})
_OWN_OBJECT = ("self", "this", "cls", "super", "super()")


class Examiner:
    """Judges the tests of one file, following their calls into its helpers."""

    def __init__(self, grammar: "Grammar", tree: SyntaxTree) -> None:
        self._grammar, self._tree = grammar, tree
        self._asserting: dict[str, bool] = {}
        self._checks: dict[Node, Checks] = {}
        self._errors_by_row: dict[tuple[Node, frozenset[tuple[str, bool]]], bool] = {}

    def walk(self, test: Block, known: Mapping[str, bool] | None = None) -> Walk:
        return Walk(self._grammar, test.body, {one.node for one in test.inner}, known)

    def checks(self, test: Block) -> Checks:
        """What a test's body checks. One whose body is written in another file is not judged."""
        if not test.body:
            test = test._replace(body=self._body_given_by_name(test))
        if not test.body:
            return Checks(test.expects_error)
        if test.body not in self._checks:
            self._checks[test.body] = self._judge(test)
        checks = self._checks[test.body]
        if any(self.checks(rival).hollow for rival in test.rivals):
            return Checks(hollow=True)
        if not test.rows or checks.hollow:
            return checks
        errors = tuple(row.expects_error or self._raises(test, row.known) for row in test.rows)
        return checks._replace(expects_error=test.expects_error or any(errors), error_rows=errors)

    def _body_given_by_name(self, test: Block) -> Node:
        """Of `it("takes", takes)`, if the name means one function throughout the file."""
        for argument in test.node["arguments"].children:
            if argument.kind in self._grammar.kinds.names and self._mentions[argument.text] == 1:
                return self._functions.get(argument.text, [ABSENT])[0]
        return ABSENT

    @cached_property
    def _mentions(self) -> Counter[str]:
        """How often each name is written other than in a call."""
        kinds = self._grammar.kinds
        return Counter(
            name.text
            for name in self._tree.root.find(kinds.names)
            if name.parent.kind not in kinds.calls and name.parent.parent.kind not in kinds.calls
        )

    def _raises(self, test: Block, known: Mapping[str, bool]) -> bool:
        key = test.body, frozenset(known.items())
        if key not in self._errors_by_row:
            self._errors_by_row[key] = _expects_error(self.walk(test, known))
        return self._errors_by_row[key]

    def _judge(self, test: Block) -> Checks:
        walk = self.walk(test)
        expects_error = _expects_error(walk) or (test.expects_error and bool(walk.calls))
        if expects_error or test.self_checking or any(one.live for one in walk.assertions):
            return Checks(expects_error)
        # Beside assertions that cannot fail, a call whose value is kept only sets the test up.
        calls = [one for one in walk.calls if not (walk.assertions and self._is_kept(one[0]))]
        helpers = [dropped for call, dropped in calls if self._asserts(call, test.body)]
        subtests = (one for one in test.inner if one.is_test and one.node not in walk.unreached)
        inner = list(map(self.checks, subtests))
        is_sound = walk.throws_unless_spared or not all(helpers)
        if is_sound or any(not (one.hollow or one.smoke) for one in inner):
            return Checks()
        is_hollow = bool(helpers) or self._is_vain(walk, test.body)
        is_hollow &= all(one.hollow for one in inner)
        return Checks(hollow=is_hollow, smoke=not is_hollow)

    def _is_vain(self, walk: Walk, body: Node) -> bool:
        """Whether a body that cannot fail by an assertion has some, or else runs no code."""
        if walk.assertions:
            return True
        if not walk.calls:
            return bool(walk.prints) or not body.holds(_ACTS)
        acts = False
        for call, _ in walk.calls:
            helper, *others = self._functions.get(self._grammar.call(call).callee, [ABSENT])
            inner = Walk(self._grammar, ABSENT if others else helper)
            if inner.assertions:
                return True
            is_idle = inner.prints or not helper.holds(self._grammar.kinds.names)
            acts |= bool(not helper or others or inner.calls or not is_idle)
        return not acts

    def _is_kept(self, call: Node) -> bool:
        holder = call.parent
        while holder.kind in ("await", "await_expression", "expression_list"):
            holder = holder.parent
        return holder.kind in self._grammar.kinds.bindings

    def _asserts(self, node: Node, body: Node) -> bool:
        """Whether a call is of a helper that may assert."""
        call = self._grammar.call(node)
        owner, _, name = call.callee.rpartition(".")
        if name in self._functions and ((asserts := self._helper_asserts(name)) or not owner):
            return asserts
        if sounds_asserting(call.callee) or self._grammar.may_assert(call, body):
            return True
        is_inherited = owner in _OWN_OBJECT and name not in self._functions
        return is_inherited or call.callee.partition(".")[0] in self._imported_helpers

    def _helper_asserts(self, name: str) -> bool:
        if name not in self._asserting:
            self._asserting[name] = False  # in case it calls itself
            self._asserting[name] = any(map(self._body_asserts, self._functions[name]))
        return self._asserting[name]

    def _body_asserts(self, body: Node) -> bool:
        walk = Walk(self._grammar, body)
        calls = (call for call, dropped in walk.calls if not dropped)
        return not body or walk.can_fail or any(self._asserts(call, body) for call in calls)

    @cached_property
    def _functions(self) -> dict[str, list[Node]]:
        """The bodies of the file's functions, by name."""
        kinds, root = self._grammar.kinds.functions, self._tree.root
        named = [(function["name"].text, function) for function in root.find(kinds)]
        named += ((name, value) for name, value, _ in self._grammar.bindings(root))
        bodies: dict[str, list[Node]] = {}
        for name, function in named:
            if name and function.kind in kinds:
                bodies.setdefault(name, []).append(function["body"])
        return bodies

    @cached_property
    def _imported_helpers(self) -> set[str]:
        kinds = self._grammar.kinds
        imports = (one for one in self._tree.root.children if one.kind in kinds.imports)
        return {
            name.text
            for statement in imports
            if _TEST_SUPPORT.search(statement.text)
            for name in statement.find(kinds.names)
        }


def _expects_error(walk: Walk) -> bool:
    return any(one.live and one.relation is Relation.RAISES for one in walk.assertions)
