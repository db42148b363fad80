"""A test that expects a status of 400 to 499 expects the server to refuse."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from evidence_ladder.syntax.assertions import Assertion, Relation, words_of
from evidence_ladder.syntax.blocks import Block, Row
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.testcode.bodies import Body
from evidence_ladder.testcode.focus import places_of
from evidence_ladder.testcode.tables import rows_around, rows_within
from evidence_ladder.testcode.walk import Walk, sounds_asserting

if TYPE_CHECKING:
    from evidence_ladder.testcode.files import TestFile

_REFUSALS = (
    "bad_?request|unauthori[sz]ed|payment_?required|forbidden|not_?found|method_?not_?allowed"
    "|not_?acceptable|conflict|gone|precondition_?(?:failed|required)|unsupported_?media_?type"
    "|(?:payload|content|request_?entity)_?too_?large|unprocessable\\w*|too_?many_?requests"
)
# `403`, `HTTP_403_FORBIDDEN`, `http.StatusForbidden`, `:forbidden`, `status().isForbidden()`.
_REFUSAL = re.compile(
    r"(?<![\w.-])4\d\d(?![\w.])|HTTP_4\d\d|is4xx|(?:is|be)_client_error"
    rf"|(?:(?:[Ss]tatus(?:Codes?)?|codes)(?:\(\))?(?:\.|::)?(?:is)?|SC_|HTTP_|[( ]:)"
    rf"(?i:{_REFUSALS})\b"
)
_STATUS = re.compile(
    r"[Ss]tatus|STATUS|\b(?:w|rr|rec\w*|res\w*|r|last_response)\.(?:[Cc]ode\b|getCode)"
    r"|assert_response|must_respond_with|[rR]esponseCode"
)
_HINTS = (b"tatus", b"TATUS", b"Code", b".code", b"respon", b"_client_error")
_ANY_HINT = re.compile(b"|".join([*map(re.escape, _HINTS), rb"\.expect\("]))
# Checks that say it all by themselves: `be_forbidden`, `response.forbidden?`, `respond_with(403)`.
_SAYS_SO = re.compile(
    rf"respon\w*\)?\.(?:to be_|should be_)?(?:{_REFUSALS}|client_error)\b|\.is_client_error\b"
    rf"|\.assert_status_(?:{_REFUSALS})\b|\.to respond_with[( ](?:4\d\d|:(?:{_REFUSALS}))\b"
    rf"|\.HTTPStatusCode\(t,.*, (?:4\d\d|http\.Status(?i:{_REFUSALS}))\)"
    r"|\bstatus_code=4\d\d\)$|\b400 <= \S*status\w* < 500|[Ss]tatus == [\"']4\d\d [A-Z]"
)
_SUPERTEST = re.compile(r"\)\s*\.expect\(\s*4\d\d\b")
_POSITIVE = (Relation.TRUE, Relation.CONTAINS, Relation.EQUAL, Relation.OTHER)
_CHECKING_LINKS = (".then().", "xpectStatus()", ".Expect().")
_NEGATIONS = frozenset({"not", "refute", "wont", "ne", "less", "below"})
_ABOUT_OTHER_THINGS = re.compile(r"\blen\(|\.(?:length|size|count)\b")
_LONGEST_CLAIM = 2000


def may_be_in(body: Body) -> bool:
    """Look quickly: False only for a body that checks no status."""
    if body.may_check_a_status is None:
        code = body.node.code
        text = body.node.text if any(hint in code for hint in _HINTS) else ""
        has_a_hint = bool(text and (_STATUS.search(text) or _SAYS_SO.search(text)))
        body.may_check_a_status = has_a_hint or b".expect(4" in code
    return body.may_check_a_status


def is_expected(body: Body, known: Mapping[str, bool]) -> bool:
    """Return True if a check demands such a status. `known` settles some conditions."""
    if not may_be_in(body):
        return False
    return _is_demanded(body, body.walk_knowing(known, list(places_of(_ANY_HINT, body.node))))


def _is_demanded(body: Body, walk: Walk) -> bool:
    if _SUPERTEST.search(body.node.text):
        for call, is_dropped in walk.calls:
            is_expectation = call["function"]["property"].text == "expect" and not is_dropped
            if is_expectation and re.fullmatch(r"4\d\d", call["arguments"].first.text):
                return True
    checks = [item.node for item in walk.assertions if item.live and item.relation in _POSITIVE]
    for call, is_dropped in walk.calls:
        if not is_dropped and "assert" in body.file.grammar.call(call).callee:
            checks.append(call)
    if any(_SAYS_SO.search(node.text[:_LONGEST_CLAIM]) for node in checks):
        return True
    for operands in _status_checks(body, walk):
        if any(_is_refusal(body.written(operand)) for operand in operands):
            return True
    return False


def is_in_row(body: Body, row: Row) -> bool:
    """Return True if a row has such a status, and the body compares the status with a variable."""
    return may_be_in(body) and bool(_REFUSAL.search(row.node.text) and _open_statuses(body))


def is_in_some_row(body: Body, test: Block) -> bool:
    """Do the same for the tables of a test whose rows its runner's names do not tell apart."""
    if not _open_statuses(body):
        return False
    rows = (*rows_around(body.file, test), *rows_within(body.file, body.node, body.apart))
    return any(_REFUSAL.search(row.node.text) for row in rows)


def is_handed_over(helper: Body, given: Mapping[str, tuple["TestFile", Node]]) -> bool:
    """Return True if a call gives such a status to a helper that compares the status with it."""
    names = [name for name, (_, value) in given.items() if _is_refusal(value)]
    return bool(names) and not _open_statuses(helper).isdisjoint(names)


def _is_refusal(value: Node) -> bool:
    """A string or a call is no status, though it may hold `403`: `get("/orders/404")`."""
    text = value.text[:_LONGEST_CLAIM]
    if text[:1] in "\"'":  # Rails gives the code as a string
        return bool(re.fullmatch(r".4\d\d.", text))
    return bool(_REFUSAL.search(" " + re.sub(r'"[^"\n]*"|\'[^\'\n]*\'', '""', text)))


def _open_statuses(body: Body) -> set[str]:
    """Return the variables that the body compares a status with."""
    if not may_be_in(body):
        return set()
    operands = (node for operands in _status_checks(body, body.walk) for node in operands)
    variables = (node.text for node in operands if re.fullmatch(r"[a-z][\w.]*", node.text))
    return set(variables)


def _status_checks(body: Body, walk: Walk) -> Iterator[list[Node]]:
    """Yield, for each check of a status, what may be the status that it demands."""
    for assertion in walk.assertions:
        if assertion.live and _demands_a_status(body, assertion):
            yield _demanded(body, assertion)
    for call, is_dropped in walk.calls:
        callee, arguments = body.file.grammar.call(call)
        name = callee.rpartition(".")[2]
        is_check = sounds_asserting(name) or any(link in callee for link in _CHECKING_LINKS)
        if is_check and not is_dropped and _NEGATIONS.isdisjoint(words_of(name)):
            if _STATUS.search(name):
                yield arguments
            elif "xpectStatus()" in callee:
                yield [call]
            else:
                yield [argument for argument in arguments if _STATUS.search(argument.text)]


def _demands_a_status(body: Body, assertion: Assertion) -> bool:
    if assertion.relation in (Relation.UNEQUAL, Relation.FALSE, Relation.FAILS):
        return False
    grammar, node = body.file.grammar, assertion.node
    is_guard = node.kind in grammar.kinds.branches
    text = (grammar.condition(node) if is_guard else node).text[:_LONGEST_CLAIM]
    text = re.sub(r'"[^"\n]* [^"\n]*"', '""', text)  # a message may speak of a status
    about = text + node["initializer"].text  # `if got, want := w.Code, 403; got != want`
    if not _STATUS.search(about) or _ABOUT_OTHER_THINGS.search(assertion.subject.text):
        return False
    if assertion.relation is Relation.ORDER:  # only `>= 400` demands a refusal
        return bool(re.search(r"< *400" if is_guard else r">= *400|(?:reater|least).*400", text))
    return is_guard or _NEGATIONS.isdisjoint(
        words_of(re.sub(r"(?i)not_?(?=found|al|ac)", "", text))
    )


def _demanded(body: Body, assertion: Assertion) -> list[Node]:
    """Leave out the request, whose arguments may hold any number."""
    operands = [node for node in (assertion.subject, *assertion.expected) if node]
    if not operands:  # Chai's `res.should.have.status(403)`
        return assertion.node["arguments"].children
    if assertion.relation is Relation.TRUE:
        return [] if assertion.subject.holds(body.file.kinds.literals) else operands
    kinds = body.file.kinds
    return [
        node
        for node in operands
        if not node.holds(kinds.calls) or (node != assertion.subject and _is_matcher(node))
    ]


def _is_matcher(node: Node) -> bool:
    return bool(re.match(r"have_http_status|is\(|equalTo|status\(|[\w.]*Status\w*[.:]", node.text))
