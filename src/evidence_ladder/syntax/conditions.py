"""What the source alone says of a condition or an assertion: always true, always false, or open."""

import re
from collections.abc import Mapping, Sequence
from operator import eq, ge, gt, le, lt, ne
from typing import TYPE_CHECKING

from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.assertions import Assertion, Relation
from evidence_ladder.syntax.nodes import Node

if TYPE_CHECKING:
    from evidence_ladder.syntax.grammar import Grammar

_FALSE = frozenset({"False", "false", "None", "null", "nil", "undefined", "0", '""', "''"})
_TRUTH_VALUES = frozenset({"True", "true", "False", "false"})
_TRUE_UNLESS_EMPTY = frozenset(
    {"tuple", "list", "set", "dictionary", "array", "object"}
    | {"generator_expression", "lambda", "arrow_function"}
)
_COMPARISONS = {"==": eq, "===": eq, "!=": ne, "!==": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_KEYS = frozenset({"property_identifier", "hash_key_symbol"})
_SMALL_NUMBER = re.compile(r"\d{1,18}")
_SIZE = re.compile(r"len\(.*\)|.*\.(?:length|(?:length|size|len)\(\))", re.DOTALL)
_AT_LEAST = re.compile(r"Greater(?:ThanOr|Or)?Equal|\.least\(")
_CONTRARIES = ({"==", "!="}, {"===", "!=="}, {"is", "is not"}, {"in", "not in"})
_CONTRARY_METHODS = ({"is_ok()", "is_err()"}, {"is_some()", "is_none()"})


def truth_of_literal(text: str) -> bool:
    return text not in _FALSE


class Evaluator:
    """`known` says of some expressions, by their text, whether they are true: a row of a table."""

    def __init__(self, grammar: "Grammar", known: Mapping[str, bool]) -> None:
        self._grammar, self._kinds, self._known = grammar, grammar.kinds, known

    def surely_fails(self, assertion: Assertion) -> bool:
        """`assert False` and `expect(true).toBe(false)` are ways to say "fail"."""
        _, relation, subject, expected, *_ = assertion
        literals = self._kinds.literals
        if subject.kind not in literals:
            return False
        if relation is Relation.EQUAL:
            return any(
                operand.kind in literals and operand.text != subject.text for operand in expected
            )
        wanted = _truth_wanted(assertion)
        return wanted is not None and truth_of_literal(subject.text) is not wanted

    def surely_holds(self, assertion: Assertion) -> bool:
        _, relation, subject, expected, *_ = assertion
        if relation is Relation.RAISES:
            row_wants_none = any(self._known.get(operand.text) is False for operand in expected)
            return row_wants_none or self._only_throws(subject, expected)
        if not subject:
            return False
        wanted = _truth_wanted(assertion)
        if wanted is not None and subject.text not in self._known and self.truth(subject) is wanted:
            return True
        if relation is Relation.ORDER and expected[0].text == "0" and _SIZE.fullmatch(subject.text):
            return bool(self.truth(subject.parent) or _AT_LEAST.search(assertion.node.text))
        if relation is Relation.OTHER and not expected and subject.text not in _TRUTH_VALUES:
            return False  # a matcher of the project's own: `expect("A-1").toBeValidSku()`
        return self.is_constant(subject) and all(map(self.is_constant, expected))

    def is_constant(self, node: Node) -> bool:
        kinds, pending = self._kinds, [node]
        composite = (kinds.operators, kinds.collections, kinds.parentheses)
        while pending:
            node = pending.pop()
            if node.kind in kinds.strings:
                if node.holds(kinds.names | kinds.calls):
                    return False
            elif any(node.kind in kinds for kinds in composite):
                pending += node.children
            elif node.kind not in kinds.literals and node.kind not in _KEYS:
                return False
        return True

    def truth(self, node: Node) -> bool | None:
        """Say whether a condition is always true or always false. None if only a run can tell."""
        node = self._grammar.unwrapped(node)
        if node.kind in self._kinds.literals:
            return truth_of_literal(node.text)
        if self._known and node.text in self._known:
            return self._known[node.text]
        if node.kind in _TRUE_UNLESS_EMPTY:
            return True if node.first and not re.search("splat|spread", node.first.kind) else None
        if node.kind in self._kinds.strings:
            has_text = bool(self._grammar.string(node).strip(ANY_TEXT))
            return has_text if has_text or self.is_constant(node) else None
        return self._truth_of_operation(*self._grammar.operation(node))

    def _truth_of_operation(self, operator: str, operands: Sequence[Node]) -> bool | None:
        if operator in ("!", "not"):
            truth = self.truth(operands[0])
            return None if truth is None else not truth
        if operator in ("or", "||", "and", "&&"):
            return self._truth_of_either(operands, decisive=operator in ("or", "||"))
        if operator in _COMPARISONS and all(
            _SMALL_NUMBER.fullmatch(side.text) for side in operands
        ):
            return bool(_COMPARISONS[operator](*(int(side.text) for side in operands)))
        if len(operands) == 2 and not truth_of_literal(operands[1].text):
            return self._against_nothing(operator, operands[0].text)
        return None

    def _truth_of_either(self, operands: Sequence[Node], *, decisive: bool) -> bool | None:
        """One true operand settles `or`, and one false operand settles `and`."""
        truths = {self.truth(operand) for operand in operands}
        if decisive in truths or self._are_contrary(*operands):
            return decisive
        return None if None in truths else not decisive

    def _are_contrary(self, left: Node, right: Node) -> bool:
        """`a` and `not a`, or `a == b` and `a != b`."""
        (first, ones), (second, others) = map(self._grammar.operation, (left, right))
        if second in ("!", "not"):
            return others[0].text == left.text
        (one, _, method), (other, _, its) = left.text.rpartition("."), right.text.rpartition(".")
        if one == other and {method, its} in _CONTRARY_METHODS:
            return True
        same = [operand.text for operand in ones] == [operand.text for operand in others]
        return same and {first, second} in _CONTRARIES

    def _against_nothing(self, operator: str, left: str) -> bool | None:
        """A comparison with zero, null or the empty string."""
        is_size = bool(_SIZE.fullmatch(left))
        if is_size and operator in (">=", "<"):
            return operator == ">="
        truth = self._known.get(left.removeprefix("len(").removesuffix(")") if is_size else left)
        if truth is None or operator not in ("==", "is", "!=", "is not", ">"):
            return None
        return truth is (operator not in ("==", "is"))

    def _only_throws(self, code: Node, expected: Sequence[Node]) -> bool:
        """Return True if the test raises the very error that it expects, and runs nothing else."""
        code = code["body"] if code.kind in self._kinds.functions else code
        statements = self._grammar.statements(code)
        if len(statements) != 1 or not self._grammar.is_throw(throw := statements[0]):
            return False
        calls_more = len(list(throw.find(self._kinds.calls))) > 1
        return not calls_more and all(
            operand.text.removesuffix(".class") in throw.text for operand in expected
        )


def _truth_wanted(assertion: Assertion) -> bool | None:
    """What an assertion asks of its subject, if that is only to be true or false."""
    if assertion.relation is Relation.EQUAL and len(assertion.expected) == 1:
        value = assertion.expected[0]
        is_short = value.end - value.start <= len("false")
        return truth_of_literal(value.text) if is_short and value.text in _TRUTH_VALUES else None
    return {Relation.TRUE: True, Relation.FALSE: False}.get(assertion.relation)
