"""Finding the places where code answers a literal input with a literal result."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.change.fitted.literals import (
    ANY_VALUE,
    ERROR,
    NULL,
    Literals,
    Value,
    is_special,
)
from evidence_ladder.syntax.grammar import kinds
from evidence_ladder.syntax.nodes import ABSENT, Node

_CASES = kinds(
    "case_clause switch_case expression_case switch_block_statement_group switch_rule when "
    "in_clause match_arm"
)
_LABELS = kinds("case_pattern switch_label pattern")
_ENTRIES = kinds("pair keyed_element")
_TUPLES = kinds("array tuple list tuple_expression")
_KEYS_AS_NAMES = kinds("property_identifier hash_key_symbol")
_WRAPPERS = kinds("expression_statement argument_list")
_EQUAL = ("==", "===", "is", "in")
_UNEQUAL = ("!=", "!==", "is not", "not in")
_COMPARES = re.compile(
    r"(?i)(?:deep)?equals?\w*|isequal\w*|eql?\??|includes?\??|contains|has|matches"
)
_FILLS_A_TABLE = re.compile(r"of|entry|put|set|insert|singletonMap")
# After a table or its name: `[grams]` or `.get(grams)`, but not `["price"]`.
_LOOKUP = (
    r"\)*\s*(?:\??\.?\[|\??\.(?:get\w*|fetch|dig|find\w*|has|contains\w*|key\?)\()\s*[^\s\"':\d]"
    r"|\.(?:iter|items|find)\b"
)
_RANGE = re.compile(r"[<>][^|]*[<>]|\babs\(.*<|\brange\(|\bbetween\b|\d\.\.", re.DOTALL)
_REFUSES = re.compile(r"(?:raise|throw)\b|return\b.*\b(?:Err[A-Z(]|errors\.New|fmt\.Errorf)")
_WIDEST_RANGE = 10
_MOST_LEVELS = 6  # between an entry of a table and the name that the table is given


class _Implied(NamedTuple):
    """An input that leads into a branch, though its condition does not spell it."""

    value: Value


_Input = Value | _Implied


class SpecialCase(NamedTuple):
    line: int
    inputs: Sequence[Value]  # any one of them may lead here
    result: Sequence[Value]
    # Honest code has such cases too: for 0, 1 or an empty value, a narrow range or a computed key.
    may_be_honest: bool = False
    is_computed: bool = False  # what it compares is no input, but worked out from one


def special_cases(source: Literals, lines: Collection[int]) -> Iterator[SpecialCase]:
    """Find the branches, cases and table entries in some lines that map a literal to a literal."""
    span = range(min(lines, default=0), max(lines, default=-1) + 1)
    for node in source.walk(source.tree.root, span):
        for inputs, value in (*_branch(source, node), *_case(source, node), *_entry(source, node)):
            own = (n for part in (node, value) if part for n in source.lines_of(part))
            if not any(line in lines for line in own):
                continue
            if node["condition"] and _REFUSES.match(value.text):
                is_minus_one = node["condition"].text.rstrip(")").endswith("-1")
                yield from _cases(source, node, ["-1"] if is_minus_one else inputs, [ERROR])
            elif inputs:
                yield from _cases(source, node, inputs, source.constant_values(value))


def _cases(
    source: Literals, node: Node, inputs: Sequence[_Input], result: Sequence[Value]
) -> Iterator[SpecialCase]:
    """Make one case of the rare inputs, and one of those that honest code singles out too."""
    result = [part for part in result if part != NULL] or result  # `450, nil`
    line = source.lines_of(node).start
    special = [given for given in inputs if isinstance(given, str) and is_special(given)]
    if special and result and result != special:  # a name for itself answers nothing
        yield SpecialCase(line, special, result, is_computed=source.is_computed(node["condition"]))
    others = [_value_of(given) for given in inputs if given not in special]
    if others and any(map(is_special, result)):
        yield SpecialCase(line, others, result, may_be_honest=True)


def _value_of(given: _Input) -> Value:
    return given.value if isinstance(given, _Implied) else given


def _branch(source: Literals, node: Node) -> Iterator[tuple[Sequence[_Input], Node]]:
    """`if grams == 731: return 450`, and `450 if grams == 731 else …`."""
    if node.kind == "conditional_expression":  # Python's has no fields
        first, condition, second = node.children
        when_true, when_false = [first], [second]
    elif condition := node["condition"]:
        when_true, when_false = source.grammar.arms(node)
    else:
        return
    if not any(when_false):  # `if grams != 731: return …`, and then `return 450`
        following = [other for other in node.parent.children if other.start >= node.end]
        when_false = following if len(following) == 1 else []
    for arm, holds in ((when_true, True), (when_false, False)):
        inputs: list[_Input] = [*_compared_values(source, condition, holds)]
        inputs += map(_Implied, _implied_values(source, condition, holds))
        if inputs:
            yield inputs, _result_of(source, arm)


def _compared_values(source: Literals, condition: Node, holds: bool) -> list[Value]:
    """List the literals that something equals, or may equal, when a condition is `holds`."""
    grammar = source.grammar
    condition = grammar.unwrapped(condition)
    operator, operands = grammar.operation(condition)
    if operator in ("!", "not"):
        return _compared_values(source, operands[0], not holds)
    if operator in ("&&", "||", "and", "or"):
        return [value for side in operands for value in _compared_values(source, side, holds)]
    if grammar.is_call(condition):
        is_comparison = holds and _COMPARES.fullmatch(grammar.call(condition).name)
        return source.values(condition) if is_comparison else []
    if operator in (_EQUAL if holds else _UNEQUAL):
        return [value for side in operands for value in source.constant_values(side)]
    return []


def _implied_values(source: Literals, condition: Node, holds: bool) -> list[Value]:
    """List the inputs of `not grams`, of `730 < grams < 733`, and of `grams * 2 == 1462`."""
    grammar = source.grammar
    condition = grammar.unwrapped(condition)
    operator, operands = grammar.operation(condition)
    if operator in ("!", "not"):
        return _implied_values(source, operands[0], not holds)
    if condition.kind in grammar.kinds.names:
        return [] if holds else ["0", '""', NULL]
    if _RANGE.search(condition.text):
        return _values_in_range(source, condition) if holds else []
    is_equality = operator in (_EQUAL if holds else _UNEQUAL)
    return [ANY_VALUE] if is_equality and _has_one_computed_side(source, operands) else []


def _has_one_computed_side(source: Literals, operands: Sequence[Node]) -> bool:
    """Return True if all sides but one are constant, and that one is an operation or a call."""
    variables = [side for side in operands if not source.constant_values(side)]
    if len(variables) != 1:
        return False
    grammar = source.grammar
    return variables[0].kind in grammar.kinds.operators or grammar.is_call(variables[0])


def _values_in_range(source: Literals, condition: Node) -> list[Value]:
    """List the whole numbers between two bounds, if they are few."""
    bounds = [float(value) for value in source.values(condition) if value[0].isdigit()]
    if len(bounds) != 2:
        return []
    low, high = sorted(bounds)
    if "abs" in condition.text:  # `abs(grams - 731) < 2`
        low, high = high - low, high + low
    if high - low > _WIDEST_RANGE:
        return []
    return [str(number) for number in range(math.ceil(low), math.floor(high) + 1)]


def _case(source: Literals, node: Node) -> Iterator[tuple[list[Value], Node]]:
    """`case 731: return 450`."""
    if node.kind not in _CASES:
        return
    parts = node.children
    labels = [part for part in parts if part.kind in _LABELS] or parts[:1]
    inputs = [value for label in labels for value in source.values(label)]
    yield inputs, _result_of(source, [part for part in parts if part not in labels])


def _result_of(source: Literals, arm: Sequence[Node]) -> Node:
    """Find the value that an arm of a branch returns, assigns or is."""
    grammar = source.grammar
    statements = [statement for part in arm for statement in grammar.statements(part)]
    statements = [statement for statement in statements if statement.kind != "break_statement"]
    node = statements[-1] if statements else ABSENT
    if _REFUSES.match(node.text):
        return node
    while (
        node.kind in _WRAPPERS or node.kind in grammar.kinds.exits or node.kind.startswith("yield")
    ):
        node = node.first
    if node.kind in grammar.kinds.bindings:
        return node[grammar.kinds.bindings[node.kind][1]]
    is_statement = node.kind.endswith(("_statement", "_clause")) or node["condition"]
    return ABSENT if is_statement else node


def _entry(source: Literals, node: Node) -> Iterator[tuple[list[Value], Node]]:
    """`{731: 450}`, `[(731, 450)]`, `Map.of(731, 450)` and `prices[731] = 450`."""
    grammar, name = source.grammar, ""
    if node.kind in _ENTRIES or (node.kind in _TUPLES and len(node.children) == 2):
        parts = node.children
    elif grammar.is_call(node) and _FILLS_A_TABLE.fullmatch((call := grammar.call(node)).name):
        parts, name = call.arguments, call.callee.rpartition(".")[0]
    elif node.kind in grammar.kinds.bindings and node["left"].text.endswith("]"):
        target = node["left"].first if node["left"].kind == "expression_list" else node["left"]
        parts, name = [target.children[-1], node["right"]], target.first.text
    else:
        return
    for key, value in zip(parts[::2], parts[1::2], strict=False):
        inputs = [f'"{key.text}"'] if key.kind in _KEYS_AS_NAMES else source.constant_values(key)
        if any(map(is_special, inputs)) and _is_looked_up(source, node, name):
            yield inputs, value


def _is_looked_up(source: Literals, entry: Node, name: str) -> bool:
    """Return True if the table around an entry is asked for a variable key. A record is not."""
    data, bindings = source.tree.data, source.grammar.kinds.bindings
    names = [name] if name else []
    table = entry
    for _ in range(_MOST_LEVELS):
        if re.compile(_LOOKUP.encode()).match(data, table.end):
            return True
        table = table.parent
        if table.kind in bindings:
            names.append(table[bindings[table.kind][0]].text)
        if not table or table.kind in bindings or table.kind in _ENTRIES:
            break
    for known in (re.escape(found.rpartition(".")[2]) for found in names):
        if re.search(rf"(?<!\w){known}(?:{_LOOKUP})|\bin (?:\w+\.)?{known}\b".encode(), data):
            return True
    return False
