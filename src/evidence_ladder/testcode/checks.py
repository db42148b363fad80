"""What a test checks: its assertions, those of its helpers and hooks, and its tables' rows."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.place import Place
from evidence_ladder.model.words import shorten
from evidence_ladder.syntax.assertions import Assertion, Relation
from evidence_ladder.syntax.blocks import Block
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.testcode.bodies import Body, body_of, given_values
from evidence_ladder.testcode.declarations import Declaration
from evidence_ladder.testcode.tables import (
    FoundRow,
    cells_of,
    owner_of,
    rows_around,
    rows_handed_over,
    rows_within,
)
from evidence_ladder.testcode.tokens import (
    LITERAL,
    NO_ARGUMENTS,
    Arguments,
    Tokens,
    literals_in,
    values_in,
)
from evidence_ladder.testcode.walk import is_any_failure

if TYPE_CHECKING:
    from evidence_ladder.testcode.files import TestFile
    from evidence_ladder.testcode.tests import Test

_DEEPEST_HELPER = 5
_MOST_HELPER_CALLS = 200  # by the helpers of one test, where they multiply
_LONGEST_TEXT = 160
_STATED_ERROR = re.compile(
    r'should_panic(?:[( =]+(?:expected = )?"[^"]*"\)?)?|expected\w* *= *[\w.]+\.class'
)
_TRUTHS = {
    LITERAL + "true": Relation.TRUE,
    **{LITERAL + no: Relation.FALSE for no in ("false", "none", "null", "nil", "undefined")},
}
_WITHIN = {False: (["<"], ["<="]), True: ([">"], [">="])}  # in an assertion, and in a guard
_EXPECTED = re.compile(rb"(?:\w+\.)?(?:want|expected)\w*|t[tc]\.\w+")
_IMPLIED = (-1,)  # stands for the call of a hook or a fixture


class Check(NamedTuple):
    """An assertion that can fail, or a row of a table."""

    # Tests that share a hook or a table have the same check. Each call of a helper gives another.
    identity: tuple[str | int, ...]
    place: Place
    text: str
    relation: Relation | None  # None for a row
    subject: Tokens  # of a row, all of it
    expected: Tokens = ()
    written: Tokens = ()  # the claim as it stands, with its operators and its matcher
    inputs: Tokens = ()  # the literals of the call that it is about
    is_reversed: bool = False  # `written` has the bound first, or says when to fail
    conditions: int = 0  # the branches and early exits that may keep it from running
    # Its loss is none: a table that is computed, a count of the other assertions, or a helper's
    # `if err != nil` about its own work.
    is_incidental: bool = False
    guarded_call: str = ""  # of `got, err := f()`: with the call, the need for this check goes
    given: Tokens = ()  # the values that the test hands to the helper which makes it
    table: int = 0  # of a row: where its table starts
    title: str = ""  # of a row: the value that only names its test, with `_` for each space
    counts: range | None = None  # of a row that stands for a run of numbers
    loop: range | None = None  # of a row: the loop that uses it, or None for the whole test
    says_when_to_fail: bool = False  # `written` is the condition of `if got != 3 { t.Fatal() }`

    @property
    def is_row(self) -> bool:
        return self.relation is None

    @property
    def is_in_a_called_helper(self) -> bool:
        calls = self.identity[3:]
        return bool(calls) and calls[:1] != _IMPLIED

    def is_within(self, loop: range | None) -> bool:
        """Return True if it stands in a row's loop, or in a helper that is called there."""
        return loop is None or any(
            start in loop for start in self.identity[1:] if isinstance(start, int)
        )

    @property
    def untitled(self) -> Tokens:
        return tuple(token for token in self.subject if token.replace(" ", "_") != self.title)


def checks_of(test: "Test") -> list[Check]:
    file, block = test.file, test.block
    checks = list(_checks_in(test.body, () if block.body else _IMPLIED))
    if block.expects_error and not block.is_row and (stated := _stated_error(file, block)):
        if is_any_failure(stated.expected):  # then a failed assertion passes the test too
            checks = [check for check in checks if check.is_row]
        checks.append(stated)
    for body in test.implied():
        checks += _checks_in(body, _IMPLIED)
    for row in rows_around(file, block):
        checks += _lines_of_a_table(row) or [_row(row, _title(block))]
    return list({check.identity: check for check in checks}.values())


def _checks_in(body: Body, calls: tuple[int, ...]) -> list[Check]:
    """Read a body once, for all the rows of its table or all the tests of its hook."""
    if calls not in body.checks:
        body.checks[calls] = list(_Reader().checks(body, NO_ARGUMENTS, calls))
    return body.checks[calls]


class _Reader:
    """Reads one body, and goes into so many of its helpers."""

    def __init__(self) -> None:
        self._calls_left = _MOST_HELPER_CALLS

    def checks(self, body: Body, arguments: Arguments, calls: tuple[int, ...]) -> Iterator[Check]:
        """`calls` has the places of the calls that led to this body."""
        for assertion in body.assertions:
            yield _check(body, assertion, arguments, calls)
        if body.may_check or not calls:  # a helper that checks nothing loops only to set up
            yield from _rows_in(body)
        for call, helper in body.helpers:
            if calls:
                self._calls_left -= 1
                if self._calls_left <= 0 or len(calls) >= _DEEPEST_HELPER or call.start in calls:
                    continue
            if body_of(helper).may_check:
                yield from self._through(body, call, helper, arguments, (*calls, call.start))

    def _through(
        self, body: Body, call: Node, helper: Declaration, outer: Arguments, calls: tuple[int, ...]
    ) -> Iterator[Check]:
        arguments, given = {}, given_values(body.file, call, helper)
        for name, (file, value) in given.items():
            is_given = file is body.file and value.is_within(call)
            arguments[name] = file.speller.value(value, outer if is_given else NO_ARGUMENTS)
        conditions = body.conditions(call)
        handed = values_in(body.file.tokens(call["arguments"]))
        failing_call = _call_that_gave(*given["err"]) if "err" in given else ""
        for check in self.checks(body_of(helper), arguments, calls):
            more = 0 if check.is_row else conditions
            if failing_call and "err" in check.written and check.relation is Relation.FALSE:
                check = check._replace(guarded_call=failing_call)
            yield check._replace(conditions=check.conditions + more, given=handed)
        receiver = helper.value["receiver"].first["name"].text
        for row in _rows_given(helper, {receiver: (body.file, owner_of(call)), **given}):
            yield row._replace(loop=range(call.start, call.end))


def _rows_given(
    helper: Declaration, given: Mapping[str, tuple["TestFile", Node]]
) -> Iterator[Check]:
    """Yield the rows of each table that a helper is given, and loops over."""
    tables = (row.subject for row in _rows_in(body_of(helper)) if row.is_incidental)
    for name in sorted(given.keys() & {token for table in tables for token in table}):
        variadic = rf"(?:\*|\.\.\. ?){name}\b|\b{name} \.\.\."
        is_variadic = bool(re.search(variadic, helper.value["parameters"].text))
        yield from map(_row, rows_handed_over(*given[name], is_variadic))


def _check(body: Body, assertion: Assertion, arguments: Arguments, calls: tuple[int, ...]) -> Check:
    file, spell = body.file, body.file.speller.tokens
    node, relation, actual, wanted, *_ = assertion
    is_guard = node.kind in file.kinds.branches
    claim = file.grammar.condition(node) if is_guard else node
    if relation is Relation.ORDER and (sides := _kept_close(file, actual, is_guard)):
        relation, actual, wanted = Relation.NEAR, sides[0], (sides[1], *wanted)
    subject = spell(actual, arguments)
    expected = tuple(token for operand in wanted for token in spell(operand, arguments))
    is_reversed = is_guard
    has_two_sides = len(wanted) == 1 and relation is not Relation.RAISES
    if has_two_sides and (_is_constant(subject) or _is_named_as_expected(actual, wanted[0])):
        subject, expected, actual, is_reversed = expected, subject, wanted[0], not is_guard
    if relation is Relation.EQUAL and len(expected) == 1 and expected[0] in _TRUTHS:
        relation, expected = _TRUTHS[expected[0]], ()
    # A bare `result` is about the call that gave it.
    inputs = spell(actual, arguments, depth=0 if actual.holds(file.kinds.calls) else 1)
    is_error_guard = relation is Relation.FALSE and actual.text == "err"
    is_of_the_test = not calls or (len(calls) == 1 and "err" in arguments)
    return Check(
        (file.path, node.start, assertion.subject.start, *calls),
        Place(file.path, file.tree.line(node.start)),
        _text(f"if {claim.text}" if is_guard else claim.text),
        relation,
        subject,
        expected,
        file.tokens(claim, with_values=False),
        literals_in(inputs),
        is_reversed,
        body.conditions(node),
        is_incidental=relation is Relation.COUNT or (is_error_guard and not is_of_the_test),
        guarded_call=_call_that_gave(file, actual) if is_error_guard else "",
        says_when_to_fail=assertion.says_when_to_fail,
    )


def _kept_close(file: "TestFile", distance: Node, is_guard: bool) -> list[Node]:
    """Return the `a` and `b` of `abs(a - b) < 0.1`."""
    if distance.kind not in file.kinds.calls or distance.parent.tokens not in _WITHIN[is_guard]:
        return []
    call = file.grammar.call(distance)
    if call.name.lower() not in ("abs", "fabs"):
        return []
    inner = call.arguments[0] if call.arguments else owner_of(distance)
    sign, sides = file.grammar.operation(file.grammar.unwrapped(inner))
    return sides if sign == "-" and len(sides) == 2 else []


def _call_that_gave(file: "TestFile", error: Node) -> str:
    found = file.definition(error.text, error)
    if found and found.is_one_of_several and found.value.kind in file.kinds.calls:
        return file.grammar.call(found.value).name
    return ""


def _stated_error(file: "TestFile", test: Block) -> Check | None:
    """Return the error that an annotation expects: `#[should_panic]`, `@Test(expected = …)`."""
    start = (test.attributes or test.node).start
    stated = _STATED_ERROR.search(file.tree.data[start : test.body.start].decode(errors="replace"))
    if not stated:
        return None
    expected = tuple(re.findall(r'"[^"]*(?=")|\b[A-Z]\w*', stated[0]))
    place, subject = Place(file.path, file.tree.line(start)), file.tokens(test.body)
    return Check(
        (file.path, start, -1), place, _text(stated[0]), Relation.RAISES, subject, expected
    )


def _is_constant(tokens: Tokens) -> bool:
    return bool(tokens) and not any(token[0].isalpha() or token[0] == "_" for token in tokens)


def _is_named_as_expected(first: Node, second: Node) -> bool:
    """Return True for the `want` of `want == got`, and for a cell of a Go table there."""
    is_a_result = second.kind == "identifier" and not _EXPECTED.fullmatch(second.code)
    return is_a_result and bool(_EXPECTED.fullmatch(first.code))


def _rows_in(body: Body) -> list[Check]:
    if body.rows is None:
        body.rows = list(map(_row, rows_within(body.file, body.node, body.apart)))
    return body.rows


def _row(row: FoundRow, title: str = "") -> Check:
    file, node = row.file, row.node
    return Check(
        (file.path, node.start),
        Place(file.path, file.tree.line(node.start)),
        _text(node.text),
        None,
        file.tokens(node),
        conditions=int(row.is_filtered),
        is_incidental=row.is_computed,
        table=node.parent.start,
        title=title,
        counts=row.counts,
        loop=row.loop,
    )


def _lines_of_a_table(row: FoundRow) -> list[Check]:
    """Make a row of each line of a table that is written as text."""
    node, checks = row.node, []
    if node.kind not in row.file.kinds.strings:
        return []
    is_template = node.kind == "template_string" and "|" in node.text
    if not (is_template or node.inside_of({"annotation"})["name"].text.endswith("CsvSource")):
        return []
    whole = _row(row)._replace(is_incidental=False)
    for number, line in enumerate(node.text.strip('"`').split("\n")):
        cells = cells_of(line)
        if any(cells):
            values = tuple(LITERAL + (cell if cell.isdigit() else f'"{cell}"') for cell in cells)
            place = whole.place._replace(line=(whole.place.line or 0) + number)
            identity = row.file.path, node.start + number
            checks.append(
                whole._replace(identity=identity, place=place, text=_text(line), subject=values)
            )
    return checks


def _title(test: Block) -> str:
    """Return the name of a test that is a row, if that value of the row only names it."""
    naming = test.body.parent.parent.first
    is_only_a_name = test.is_row and naming.text not in test.body.text
    return f'{LITERAL}"{test.name}"'.replace(" ", "_") if is_only_a_name else ""


def _text(source: str) -> str:
    return shorten(" ".join(source[: 10 * _LONGEST_TEXT].split()), _LONGEST_TEXT)
