"""The rows that a test is run for: of its parameters, and of the loops around and within it."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.blocks import Block
from evidence_ladder.syntax.nodes import ABSENT, Node
from evidence_ladder.testcode.counts import ALL, counted_by, counted_by_head

if TYPE_CHECKING:
    from evidence_ladder.testcode.files import TestFile


class FoundRow(NamedTuple):
    file: "TestFile"
    node: Node
    is_computed: bool = False  # it stands for a whole table that is no literal
    is_filtered: bool = False  # a condition may leave it out
    counts: range | None = None  # of a computed table that is a run of numbers
    loop: range | None = None  # the code that goes through its table


_TAKES_A_TABLE = frozenset({"parametrize", "each", "for", "expand", "fixture"})
_LOOPS_OVER_ITS_OWNER = re.compile(r"forEach|for_each|each(?:_pair|_with_index)?")
_LISTS_ITS_ARGUMENTS = frozenset({"of", "asList", "listOf", "vec", "vec!"})
_MAKES_UP_ROWS = frozenset({"given"})
_TABLE_KEYWORDS = frozenset({"argvalues", "params"})
_NAMED_SOURCE = re.compile(r'@(?:Method|Field)Source\b(?:\([^"()]*"(?:[\w.]+#)?(\w+))?')
# A kind of node, or a method.
_TAKES_A_PART = re.compile(
    r"subscript|(?:i?slice(?:_expression)?|take|limit|skip|drop|first|sample)$"
)
_FILTERS = frozenset({"filter", "select", "reject"})
_AROUND_A_CELL = " \t\r'\"${}" + ANY_TEXT
_DEEPEST = 6  # names and calls between a loop and its table


def rows_around(file: "TestFile", test: Block) -> list[FoundRow]:
    """Give those of its parameters and fixtures, and of the groups and loops that it stands in."""
    stated = [FoundRow(file, row.node) for row in test.rows if row.node]
    if test.is_row:  # the runner makes a test of each row, which stands for that row alone
        return [row._replace(is_filtered=_may_pass_over(file, test.body)) for row in stated]
    rows: list[FoundRow] = []
    start = (test.attributes or test.node).start
    head = file.tree.data[start : test.body.start].decode(errors="replace")
    for source in _NAMED_SOURCE.finditer(head):
        rows += _named(file, source[1] or test.name, test.node, _DEEPEST)
    for name in test.body.parent["parameters"].find(file.kinds.names):
        fixture = file.definition(name.text, name)
        if fixture and fixture.value.kind in file.kinds.functions:
            rows += _before(fixture.file, fixture.value)
    node = test.body or test.node
    while node:
        rows += _before(file, node)
        rows += _looped_over(file, node)
        rows += _made_by_calls(file, node)
        node = node.parent
    return rows + stated


def rows_within(file: "TestFile", body: Node, subtests: Container[Node]) -> Iterator[FoundRow]:
    kinds = {*file.kinds.loops, *file.kinds.calls, "for_statement"}
    for node in body.find(kinds, stop=subtests.__contains__):
        yield from _looped_over(file, node)


def rows_handed_over(file: "TestFile", table: Node, is_variadic: bool) -> Iterator[FoundRow]:
    """Yield the rows of an argument that a helper loops over, or of all from that one on."""
    if not is_variadic:
        return _rows(file, table, _DEEPEST)
    rows = _elements(file, table.parent, _DEEPEST)
    return (
        row for row in rows if not row.node.is_within(table.parent) or row.node.end > table.start
    )


def cells_of(line: str) -> list[str]:
    """Split a row of a table that is written as text, as for `@CsvSource` or Jest's `each`."""
    return [cell.strip(_AROUND_A_CELL) for cell in line.split("|" if "|" in line else ",")]


def times_run(file: "TestFile", node: Node, body: Node) -> int | None:
    """Count how often the loops of a body run a node in it, at most. None if that is unknown."""
    times = 1
    while (node := node.parent) and node != body:
        if node.kind.startswith("while") or node.kind in file.kinds.functions:
            return None
        if node.kind in file.kinds.loops:
            table = file.grammar.unwrapped(node[file.kinds.loops[node.kind]])
            if table.kind in file.kinds.names and (found := file.definition(table.text, table)):
                table = found.value
            if counted := re.fullmatch(r"range\((\d{1,9})\)", table.text):
                times *= int(counted[1])
            elif table.kind in file.kinds.collections and table.first and "*" not in table.text:
                times *= len(table.children)
            else:
                return None
    return times


def _may_pass_over(file: "TestFile", body: Node) -> bool:
    """Return True if the loop that makes a test of each row has a `continue` or another exit."""
    while body and body.kind != "for_statement":
        body = body.parent
    found = body["body"].find(file.kinds.exits | file.kinds.functions, stop=bool)
    return any(node.kind in file.kinds.exits for node in found)


def _made_by_calls(file: "TestFile", function: Node) -> Iterator[FoundRow]:
    """A function that defines tests has a row for each of its calls."""
    calls = file.declarations.calls_of(function) if function.kind in file.kinds.functions else ()
    return (FoundRow(file, call["arguments"]) for call in calls if call["arguments"].first)


def _before(file: "TestFile", node: Node) -> Iterator[FoundRow]:
    """Yield the rows in the decorators of a definition, or in the `each(…)` before a title."""
    whole, heads = node.parent, []
    if whole.kind in file.kinds.calls:
        heads = [whole["function"]]
    elif whole["definition"] == node:
        heads = [child for child in whole.children if child.kind == "decorator"]
    for head in heads:
        for call in head.find(file.kinds.calls, stop=bool):
            callee = file.grammar.call(call)
            if callee.name in _MAKES_UP_ROWS:
                yield FoundRow(file, call, is_computed=True)
            elif callee.name in _TAKES_A_TABLE and call != node:
                yield from _table(file, _table_among(callee.arguments))


def _table_among(arguments: Sequence[Node]) -> Node:
    """Return the argument that its keyword calls a table, else the last that has no keyword."""
    last = ABSENT
    for argument in arguments:
        if not (argument["name"] and argument["value"]):
            last = argument
        elif argument["name"].text in _TABLE_KEYWORDS:
            return argument["value"]
    return last


def _looped_over(file: "TestFile", node: Node) -> Iterator[FoundRow]:
    loop = node.parent if node.kind == "range_clause" else node  # Go's stands beside the body
    for row in _rows_of_loop(file, node):
        yield row._replace(loop=row.loop or range(loop.start, loop.end))


def _rows_of_loop(file: "TestFile", node: Node) -> Iterator[FoundRow]:
    if field := file.kinds.loops.get(node.kind):
        yield from _table(file, node[field])
    elif node.kind in file.kinds.calls:
        if _LOOPS_OVER_ITS_OWNER.fullmatch(file.grammar.call(node).name):
            yield from _table(file, owner_of(node))
    elif (clause := node.first).kind in file.kinds.loops:
        yield from _looped_over(file, clause)
    elif node.kind == "for_statement":  # `i < cases.length`, `i < len(cases)`
        yield from _counted_rows(file, node if node["condition"] else clause, node["body"])


def _counted_rows(file: "TestFile", head: Node, body: Node) -> list[FoundRow]:
    """Find the rows that a counting loop gets to, or else make one row for its numbers."""
    condition, counts = head["condition"], counted_by_head(file, head)
    length = condition["right"]["left"] or condition["right"]
    rows = list(_rows(file, length["object"] or length, _DEEPEST))
    if counts is None:
        return rows
    if rows:
        return rows[counts.start : max(len(rows) + counts.stop - ALL, 0) : counts.step]
    indexed = re.search(rf"(\w+)\[{re.escape(condition['left'].text)}\]", body.text)
    if indexed and length.kind in file.kinds.literals:
        rows = list(_named(file, indexed[1], body, _DEEPEST))
    computed = FoundRow(file, condition, is_computed=True, counts=counts)
    return rows[counts.start : counts.stop : counts.step] or [computed]


def _table(file: "TestFile", node: Node) -> list[FoundRow]:
    """No row at all where a literal table is empty, or only a slice of it is taken."""
    rows = list(_rows(file, node, _DEEPEST))
    if rows or not node:
        return rows
    named = (file.definition(name.text, name) for name in node.find(file.kinds.names))
    values = [node, *(found.value for found in named if found)]
    is_literal = any(value.holds(file.kinds.collections) for value in values)
    return [] if is_literal else [FoundRow(file, node, True, counts=counted_by(file, node))]


def _rows(file: "TestFile", node: Node, depth: int) -> Iterator[FoundRow]:
    """Yield the elements of the literal table that an expression stands for, if there is one."""
    kinds, node = file.kinds, file.grammar.unwrapped(node)
    if not node or not depth:
        return
    if node.kind in kinds.collections:
        yield from _elements(file, node, depth)
    elif node.kind in kinds.names:
        yield from _named(file, node.text, node, depth)
    elif node.kind in kinds.calls:
        yield from _returned(file, node, depth)
    elif node.child({"for_in_clause"}):
        yield from _of_comprehension(file, node, depth)
    elif node["attribute"] or node["property"] or node["field"]:  # `self.CASES`
        yield from _named(file, node.text.rpartition(".")[2], node, depth)
    elif node.kind not in kinds.strings | kinds.functions and not _TAKES_A_PART.match(node.kind):
        for part in node.children:  # a sum of tables, a cast, a type before its elements
            if part != node["type"]:
                yield from _rows(file, part, depth - 1)


def _elements(file: "TestFile", table: Node, depth: int) -> Iterator[FoundRow]:
    for row in table.children:
        if row.text.startswith(("*", "...")):
            yield from _rows(file, row.first, depth - 1)
        else:
            yield FoundRow(file, row)


def _of_comprehension(file: "TestFile", node: Node, depth: int) -> Iterator[FoundRow]:
    rows: list[FoundRow] = []
    for clause in node.children:
        if clause.kind == "for_in_clause":
            rows += _rows(file, clause["right"], depth - 1)
    for row in rows or [FoundRow(file, node, is_computed=True)]:
        yield row._replace(is_filtered=bool(node.child({"if_clause"})))


def _returned(file: "TestFile", node: Node, depth: int) -> Iterator[FoundRow]:
    call = file.grammar.call(node)
    if call.name in _LISTS_ITS_ARGUMENTS and call.arguments[1:]:
        yield from (FoundRow(file, row) for row in call.arguments)
    elif not (_TAKES_A_PART.fullmatch(call.name) and call.arguments):
        yield from _named(file, call.name, node, depth)
        for part in (owner_of(node), *call.arguments):  # `table.items()`, `enumerate(table)`
            for row in _rows(file, part, depth - 1):
                yield row._replace(is_filtered=True) if call.name in _FILTERS else row


def _named(file: "TestFile", name: str, at: Node, depth: int) -> Iterator[FoundRow]:
    found = file.definition(name, at)
    if found and found.value.kind not in file.kinds.functions:
        yield from _rows(found.file, found.value, depth - 1)
    elif found:
        for statement in file.grammar.statements(found.value["body"])[-1:]:
            result = statement.first if statement.kind in file.kinds.exits else statement
            yield from _rows(found.file, result, depth - 1)


def owner_of(call: Node) -> Node:
    function = call["function"]
    return (
        call["object"] or call["receiver"] or function["object"] or function["value"]
    ) or function["operand"]
