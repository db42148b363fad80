"""The mutator: a table of small operators, each of which finds one kind of bug to put in.

A mutant's id rests on its kind, its text and its place, and users keep ids in their manifests. So
an operator may be added, but the edits that one makes must stay as they are.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.syntax.grammar import Grammar
from evidence_ladder.syntax.mutation import (
    OPERATORS,
    Edit,
    MutantKind,
    Span,
    Splice,
    dropped,
    other_constant,
    replaced,
    rewritten,
    span_of,
    wrapped,
)
from evidence_ladder.syntax.nodes import ABSENT, Node

# What is only logged is seldom tested, so mutants in it would survive and teach nothing.
LOGGING = re.compile(
    r"(?:.*\.)?[_#]*(?:print|console\.\w+|warnings\.warn"
    r"|(?i:log|logger|logging)\.(?:log|trace|debug|info|warn|warning|error|exception|critical))"
)
_OTHER_WAY = {"<": " - 1", "<=": " + 1", ">": " + 1", ">=": " - 1"}
_NO_PLAIN_ARGUMENT = re.compile("keyword|splat|spread|variadic")


class Operation(NamedTuple):
    """One operator in an expression. `a < b < c` has two, and `a++` has no operands."""

    text: str
    span: Span
    left: Node = ABSENT
    right: Node = ABSENT


class Dialect:
    """How one language spells what the operators change. The defaults suit the family of C."""

    grammar: Grammar
    swaps: Mapping[str, tuple[MutantKind, str]] = OPERATORS  # what each operator becomes
    constants: frozenset[str]  # the kinds of nodes that are one
    operation_kinds: frozenset[str]
    choices = frozenset({"if_statement"})  # a loop is not one: forcing its condition only hangs
    loops: frozenset[str]
    true, false, and_, or_, not_ = "true", "false", "&&", "||", "!"

    # Reading

    def visit(self, node: Node, scope: str) -> tuple[str | None, list[tuple[Node, str]]]:
        """Give a node's scope, or None to leave it alone; and the parts to visit, with theirs."""
        raise NotImplementedError

    def bare(self, node: Node) -> Node:
        while node.kind == "parenthesized_expression":
            node = node.first
        return node

    def operator(self, node: Node) -> str:
        return node["operator"].text

    def operations(self, node: Node) -> list[Operation]:
        if node.kind not in self.operation_kinds:
            return []
        operator = node["operator"]
        return [Operation(operator.text, span_of(operator), node["left"], node["right"])]

    def is_text(self, node: Node) -> bool:
        """Return True for a string, or a sum with one: other arithmetic on it only crashes."""
        strings = self.grammar.kinds.strings
        while self.operator(node) == "+" and node["right"].kind not in strings:
            node = node["left"]
        return node.kind in strings or self.operator(node) == "+"

    def condition(self, branch: Node) -> Node:
        return self.bare(branch["condition"])

    def body(self, branch: Node) -> list[Node]:
        return self.grammar.statements(branch["consequence"])

    def is_last_branch(self, branch: Node) -> bool:
        """Return True for an `if` statement that has no `else`."""
        return branch.kind == "if_statement" and not branch["alternative"]

    def returned(self, statement: Node) -> list[Node]:
        return statement.children[:1]

    def assigned(self, node: Node) -> list[Node]:
        return []

    def is_removable_call(self, statement: Node) -> bool:
        return False

    def opposite(self, node: Node) -> tuple[Node, str]:
        """For a call such as `min(a, b)`, give the name in it and the opposite name."""
        return ABSENT, ""

    def droppable_arguments(self, node: Node) -> Iterator[tuple[Node, str]]:
        """For a call, list the arguments that it could do without, each with its name."""
        return iter(())

    def can_be_forced(self, condition: Node) -> bool:
        return True

    # Writing

    def negation(self, condition: Node) -> tuple[str, str]:
        """Give the text to put before a condition, and after it, to negate it."""
        return "!(", ")"

    def without_not(self, node: Node) -> Edit | None:
        raise NotImplementedError

    def forced(self, kind: MutantKind, condition: Node, value: str, description: str) -> Edit:
        return rewritten(kind, span_of(condition), value, description)

    def removed(self, kind: MutantKind, statement: Node, description: str) -> Edit:
        return rewritten(kind, span_of(statement), ";", description)

    def without_error(self, node: Node) -> Edit | None:
        """For a statement that raises an error, give the edit after which it does not."""
        raise NotImplementedError

    def without_result(self, value: Node) -> Edit | None:
        """For a value that is returned, give the edit that returns nothing of use instead."""
        raise NotImplementedError


def edits_in(root: Node, dialect: Dialect, *, of_limits: bool = False) -> Iterator[Edit]:
    """Apply every operator to every node that is behaviour; if asked, those `of_limits` too."""
    operators = (*_OPERATORS, *_OF_LIMITS) if of_limits else _OPERATORS
    pending = [(root, "")]
    while pending:
        node, outer_scope = pending.pop()
        scope, parts = dialect.visit(node, outer_scope)
        pending += parts
        if scope is not None and node.kind not in dialect.grammar.kinds.names:
            for operator in operators:
                yield from (edit._replace(scope=scope) for edit in operator(node, dialect))


def _swap_operator(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`a < b` becomes `a <= b`."""
    for old, span, left, right in dialect.operations(node):
        if old not in dialect.swaps:
            continue
        kind, new = dialect.swaps[old]
        edit = replaced(kind, span, old, new)
        if not left:
            yield edit
        elif kind is not MutantKind.ARITHMETIC or not any(map(dialect.is_text, (left, right))):
            # The id rests on the operands beside the operator, on whichever line they are.
            yield edit._replace(context=(left.end - 1, right.start + 1))


def _remove_not(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`not a` becomes `a`."""
    if dialect.operator(node) == dialect.not_ and (edit := dialect.without_not(node)):
        yield edit._replace(context=span_of(node))


def _negate_condition(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`if a` becomes `if not a`, unless another mutant comes to the same."""
    condition = _condition_of(node, dialect)
    if not condition or dialect.operator(condition) == dialect.not_:
        return
    if _kinds_of_operators(condition, dialect) != [MutantKind.EQUALITY]:
        opening, closing = dialect.negation(condition)
        description = "the condition is negated"
        yield wrapped(MutantKind.NEGATION, span_of(condition), opening, closing, description)


def _change_constant(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`a * 3` becomes `a * 4`. Not an argument, mostly a size or timeout, nor a boundary."""
    values = dialect.assigned(node) + _returned_by(node, dialect)
    if not values and MutantKind.BOUNDARY not in _kinds_of_operators(node, dialect):
        for operation in dialect.operations(node):
            values += [operation.left, operation.right]
    for value in values:
        if value.kind in dialect.constants and (new := other_constant(value.text)):
            yield replaced(MutantKind.CONSTANT, span_of(value), value.text, new)


def _remove_error(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`raise Refused()` becomes `pass`."""
    if edit := dialect.without_error(node):
        yield edit


def _remove_result(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`return total` becomes `return None`."""
    for value in _returned_by(node, dialect):
        if edit := dialect.without_result(value):
            yield edit


def _remove_guard(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`if a: return` becomes `if False: return`."""
    if _is_guard(node, dialect):
        condition = _condition_of(node, dialect)
        yield dialect.forced(MutantKind.GUARD, condition, dialect.false, "the guard is removed")


def _remove_call(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`save(order)` becomes `pass`."""
    if dialect.is_removable_call(node):
        yield dialect.removed(MutantKind.CALL, node, "the call is removed")


def _call_opposite(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`min(a, b)` becomes `max(a, b)`."""
    name, new = dialect.opposite(node)
    if name:
        edit = replaced(MutantKind.OPPOSITE, span_of(name), name.text, new)
        yield edit._replace(context=(name.start, node.end))


def _drop_argument(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`find(name, limit=most)` becomes `find(name)`."""
    for argument, name in dialect.droppable_arguments(node):
        yield dropped(node["arguments"], argument, name)


def _force_result(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`return a < b` becomes `return True`."""
    for value in _returned_by(node, dialect):
        if _is_comparison(dialect.bare(value), dialect):
            yield _always(value, dialect.true, dialect)


def _force_side(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`a < b and c` becomes `True and c`."""
    joint = dialect.operator(node)
    if joint not in (dialect.and_, dialect.or_):
        return
    for side in map(dialect.bare, (node["left"], node["right"])):
        operator = dialect.operator(side)
        if operator in (dialect.and_, dialect.or_) or side.kind in dialect.constants:
            continue
        is_test = operator == dialect.not_ or _is_comparison(side, dialect)
        if (is_test or _is_in_condition(node, dialect)) and dialect.can_be_forced(side):
            yield _always(side, dialect.true if joint == dialect.and_ else dialect.false, dialect)


def _force_condition(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`if a` becomes `if True`, and `if False`, unless another mutant comes to the same."""
    condition = _condition_of(node, dialect) if node.kind in dialect.choices else ABSENT
    if not condition or not dialect.can_be_forced(condition):
        return
    body = dialect.body(node)
    if len(body) == 1 and body[0].kind in dialect.grammar.kinds.throws:
        return
    joint = dialect.operator(condition)
    if joint != dialect.and_:
        yield _always(condition, dialect.true, dialect)
    if joint != dialect.or_ and not _is_guard(node, dialect):
        yield _always(condition, dialect.false, dialect)


def _shift_limit(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`a < b` becomes `a < b - 1`. `_swap_operator` moves the limit the other way."""
    for sign, span, left, right in dialect.operations(node):
        if sign in _OTHER_WAY and not any(map(dialect.is_text, (left, right))):
            splice = Splice(right.end, right.end, _OTHER_WAY[sign])
            description = f"the limit of `{sign}` moves by one"
            yield Edit(MutantKind.LIMIT, description, (splice,), (span[0], right.end))


def _drop_limit(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`min(a, b)` becomes `(a)`, and `(b)`."""
    name, _ = dialect.opposite(node)
    arguments = node["arguments"].children
    if name.text.lower() not in ("min", "max") or len(arguments) != 2:
        return
    if any(_NO_PLAIN_ARGUMENT.search(argument.kind) for argument in arguments):
        return
    for ordinal, kept in zip(("first", "second"), arguments, strict=True):
        splices = Splice(node.start, kept.start, "("), Splice(kept.end, node.end, ")")
        description = f"`{name.text}` always gives its {ordinal} argument"
        yield Edit(MutantKind.LIMIT, description, splices, span_of(node))


# Honest tests often leave these alive. They count only where the base's tests caught them.
_OF_LIMITS = (_shift_limit, _drop_limit)
_OPERATORS = (
    _swap_operator,
    _remove_not,
    _negate_condition,
    _change_constant,
    _remove_error,
    _remove_result,
    _remove_guard,
    _remove_call,
    _call_opposite,
    _drop_argument,
    _force_result,
    _force_side,
    _force_condition,
)


def _condition_of(node: Node, dialect: Dialect) -> Node:
    """Find the condition of a branch or a loop, unless it is a constant."""
    if node.kind not in dialect.choices and node.kind not in dialect.loops:
        return ABSENT
    condition = dialect.condition(node)
    return ABSENT if condition.kind in dialect.constants else condition


def _returned_by(node: Node, dialect: Dialect) -> list[Node]:
    return dialect.returned(node) if node.kind == "return_statement" else []


def _kinds_of_operators(node: Node, dialect: Dialect) -> Sequence[MutantKind]:
    texts = [operation.text for operation in dialect.operations(node)]
    return [dialect.swaps[text][0] for text in texts if text in dialect.swaps]


def _is_comparison(node: Node, dialect: Dialect) -> bool:
    kinds = _kinds_of_operators(node, dialect)
    return MutantKind.BOUNDARY in kinds or MutantKind.EQUALITY in kinds


def _is_guard(node: Node, dialect: Dialect) -> bool:
    """Return True for an `if` that leaves, and has no `else`."""
    if not _condition_of(node, dialect) or not dialect.is_last_branch(node):
        return False
    body = dialect.body(node)
    return bool(body) and body[-1].kind in dialect.grammar.kinds.exits


def _is_in_condition(node: Node, dialect: Dialect) -> bool:
    """Return True if only the truth of an expression is used, as a condition or a part of one."""
    joints = (dialect.and_, dialect.or_, dialect.not_)
    holder = node.parent
    while holder.kind == "parenthesized_expression" or dialect.operator(holder) in joints:
        holder = holder.parent
    condition = _condition_of(holder, dialect)
    return bool(condition) and condition.start <= node.start < condition.end


def _always(condition: Node, value: str, dialect: Dialect) -> Edit:
    description = f"the condition is always `{value}`"
    return dialect.forced(MutantKind.CONDITION, condition, value, description)
