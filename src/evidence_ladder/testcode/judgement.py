"""Whether a test can fail, and whether it expects an error, by itself or through its helpers."""

import re
from bisect import insort
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from evidence_ladder.languages.imports import OWN_OBJECT
from evidence_ladder.languages.kinds import serves_tests
from evidence_ladder.model.source import Judgement
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.syntax.blocks import Block, Row
from evidence_ladder.syntax.conditions import Evaluator
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.offsets import any_between
from evidence_ladder.testcode import http_statuses
from evidence_ladder.testcode.bodies import Body, body_of, given_values, own_body
from evidence_ladder.testcode.declarations import Declaration
from evidence_ladder.testcode.tables import times_run
from evidence_ladder.testcode.walk import sounds_asserting

if TYPE_CHECKING:
    from evidence_ladder.testcode.files import TestFile

_SOUND, _HOLLOW, _SMOKE = Judgement(), Judgement(hollow=True), Judgement(smoke=True)
_DEEPEST_HELPER = 8
# What runs code without a call. A class's statement runs its bases' hooks.
_ACTS = frozenset({"import_statement", "import_from_statement", "await", "await_expression"})
_ACTS |= {"with_statement", "generic_function"}  # the latter has the compiler check its types
_MEMBERS = ("attribute", "subscript")  # Python's may be properties
_TEST_SUPPORT = re.compile(
    r"(?<![@a-z:])(?:tests?|specs?|testing|conftest|helpers?|support|test_?(?:util|helper)s?)"
    r"(?![a-z]|$)|/.*(?:helper|util)s?$|(?:^|\.)(?:tests?|testing|conftest|helpers?)$",
    re.IGNORECASE,
)
_NAMES_AN_ERROR = re.compile(r"Err|Exception|[Ff]ail|[Ii]nvalid")


def judge(file: "TestFile", test: Block) -> Judgement:
    """Judge a test. One whose body we cannot see, or cannot parse, is taken to be sound."""
    if any(judge(file, rival).hollow for rival in test.rivals):
        return _HOLLOW
    body = own_body(file, test)
    if not body.node:
        return Judgement(test.expects_error)
    if line := body.file.tree.spoiled_line(body.node):
        return Judgement(test.expects_error, unread=f"line {line}: invalid syntax")
    expects_error = (test.expects_error and bool(body.walk.calls)) or _expects_error(body, {})
    judgement = _SOUND if expects_error or test.self_checking else _by_assertions(body, test)
    if judgement.hollow:
        return judgement._replace(always_skips=body.walk.always_skips)
    judgement = _for_skipped_subtests(judgement, body, test)
    if test.rows:
        return _by_row(judgement, body, test)
    is_refusal = expects_error or http_statuses.is_in_some_row(body, test)
    return judgement._replace(expects_error=is_refusal)


def surely_asserts(file: "TestFile", test: Block) -> bool:
    """Return True for the usual test, which is known to be sound without judging it all."""
    with suppress(RecursionError):
        body = own_body(file, test)
        return bool(body.node) and not test.rivals and _by_assertions(body, test) == _SOUND
    return False


def _for_skipped_subtests(judgement: Judgement, body: Body, test: Block) -> Judgement:
    """Add what tells whether it checked anything, should a report say that subtests skipped."""
    if test.inner:
        # `require.NoError(t, err)` only guards the set-up.
        has_its_own = any(assertion.relation is not Relation.FALSE for assertion in body.assertions)
        judgement = judgement._replace(checks_beside_subtests=has_its_own)
    if test.row_skips:
        runs = [times_run(body.file, subtest, body.node) for subtest in test.unnamed_subtests]
        if all(runs):
            judgement = judgement._replace(subtests=sum(filter(None, runs)))
    return judgement


def _by_row(judgement: Judgement, body: Body, test: Block) -> Judgement:
    """Say which rows of a table expect an error."""
    errors = [row for row in test.rows if _row_expects_error(body, row)]
    names = tuple(row.name for row in errors if row.name)
    is_by_row = 0 < len(errors) < len(test.rows) and len(names) == len(errors)
    return judgement._replace(
        expects_error=test.expects_error or bool(errors), error_rows=names if is_by_row else None
    )


# Whether it can fail


def _by_assertions(body: Body, test: Block) -> Judgement:
    if _starts_with_a_sound_subtest(body, test) or body.asserts:
        return _SOUND
    walk = body.walk
    has_idle_assertions = any(not item.live or body.is_own(item) for item in walk.assertions)
    is_any_dropped = False
    for is_dropped in _checking_calls(body, only_statements=has_idle_assertions):
        if not is_dropped:
            return _SOUND
        is_any_dropped = True
    if walk.throws_in_the_end:
        return _SOUND
    is_hollow = is_any_dropped or has_idle_assertions or _does_nothing(body)
    return _with_subtests(body, test, _HOLLOW if is_hollow else _SMOKE)


def _starts_with_a_sound_subtest(body: Body, test: Block) -> bool:
    first = next((inner for inner in test.inner if inner.is_test), None)
    return first is not None and surely_asserts(body.file, first) and body.reaches(first.node)


def _checking_calls(body: Body, *, only_statements: bool) -> Iterator[bool]:
    """Yield, for each call that may fail, whether its failure is caught and dropped.

    Beside assertions that cannot fail, a call whose value is kept only sets the test up.
    """
    for call, is_dropped in body.calls(body.walk):
        if not (only_statements and _is_kept(body, call)) and _may_fail(body, call):
            yield is_dropped


def _with_subtests(body: Body, test: Block, own: Judgement) -> Judgement:
    """A test is as good as the best of the subtests that it reaches."""
    for subtest in test.inner:
        if subtest.is_test and subtest.node not in body.walk.unreached:
            judgement = _SOUND if surely_asserts(body.file, subtest) else judge(body.file, subtest)
            if judgement.smoke:
                own = _SMOKE
            elif not judgement.hollow:
                return _SOUND
    return own


def _is_kept(body: Body, call: Node) -> bool:
    holder = call.parent
    while holder.kind in ("await", "await_expression", "expression_list"):
        holder = holder.parent
    return holder.kind in body.file.kinds.bindings


def _may_fail(body: Body, node: Node, depth: int = _DEEPEST_HELPER) -> bool:
    """Return True if a call is of a helper that asserts, or of unseen code that may."""
    file, call = body.file, body.file.grammar.call(node)
    helper = file.helper(node)
    if helper:
        bodies = [body_of(function) for function in helper.candidates]
        if any(_can_fail(inner, depth - 1) for inner in bodies):
            return True
        if helper.is_certain:  # `def assert_ok(reply): reply.raise_for_status()`
            is_named_so = call.name.startswith("assert")
            return is_named_so and any(
                inner.walk.calls and not inner.walk.assertions for inner in bodies
            )
    if sounds_asserting(call.callee) or file.grammar.may_assert(call, body.node):
        return True
    is_inherited = call.callee.rpartition(".")[0] in (*OWN_OBJECT, "super", "super()")
    return (is_inherited and not helper) or _is_from_support(file, call.callee.partition(".")[0])


def _can_fail(helper: Body, depth: int) -> bool:
    if not helper.node:  # it is abstract; but in Ruby, it is empty
        return not helper.file.path.endswith(".rb")
    if not depth or helper.file.tree.spoiled_line(helper.node):
        return True
    if helper.can_fail is None:
        helper.can_fail = False  # in case it calls itself
        walk = helper.walk
        helper.can_fail = (
            helper.asserts
            or any(assertion.relation is Relation.FAILS for assertion in walk.assertions)
            or walk.throws_in_the_end
            or any(_may_fail(helper, call, depth) for call, lost in helper.calls(walk) if not lost)
        )
    return helper.can_fail


def _is_from_support(file: "TestFile", name: str) -> bool:
    """Return True for what is imported from the tests' support, or from a library for tests."""
    imports = file.version.imports_by_name.get(name, ())
    if not imports:
        return False
    defined = file.files.imports.definition(file.path, name)
    if defined and serves_tests(defined.path):
        return True
    is_unknown_neighbour = not defined and re.fullmatch(r"\.+[\w.]*", imports[0].module)
    return bool(is_unknown_neighbour or _TEST_SUPPORT.search(imports[0].module))


def _does_nothing(body: Body) -> bool:
    """Return True if a body runs no code, or only helpers that run none or cannot fail."""
    calls = body.calls(body.walk)
    if not calls:
        return bool(body.walk.prints) or not _acts(body)
    is_idle = not any(call["function"].kind in _ACTS for call, _ in calls)
    for call, _ in calls:
        helper = body.file.helper(call)
        if not (helper and helper.is_certain and len(helper.candidates) == 1):
            is_idle = False
            continue
        inner = body_of(helper.candidates[0])
        if inner.walk.assertions and not _can_fail(inner, _DEEPEST_HELPER):
            return True
        uses_names = inner.node.holds(inner.file.kinds.names) and not inner.walk.prints
        if inner.walk.calls or uses_names:
            is_idle = False
    return is_idle


def _acts(body: Body) -> bool:
    for statement in body.node.children:
        used = statement.first["left"] if statement.first.kind == "assignment" else statement.first
        if used.kind in _MEMBERS:
            return True
    for node in body.node.find(_ACTS | body.file.kinds.classes | {"decorator"}):
        if node.kind not in body.file.kinds.classes:
            return True
        if node["superclasses"].first or node["superclass"] or node.child({"class_heritage"}):
            return True
    return False


# Whether it expects an error


def _row_expects_error(body: Body, row: Row) -> bool:
    return (
        row.expects_error or _expects_error(body, row.known) or http_statuses.is_in_row(body, row)
    )


def _expects_error(body: Body, known: Mapping[str, bool], depth: int = _DEEPEST_HELPER) -> bool:
    """Return True if a body fails unless the code refuses. `known` settles some conditions."""
    return body.errors.of(
        known, lambda values: depth > 0 and _asserts_an_error(body, values, depth)
    )


def _asserts_an_error(body: Body, known: Mapping[str, bool], depth: int) -> bool:
    if body.error_places:
        assertions = body.walk_knowing(known, body.error_places).assertions
        if any(item.live and item.relation is Relation.RAISES for item in assertions):
            return True
    if http_statuses.is_expected(body, known):
        return True
    if places := _uses_of_refusing_helpers(body, depth):
        for call, is_dropped in body.calls(body.walk_knowing(known, places)):
            if is_dropped or not any_between(places, call.start, call.end):
                continue
            helper = body.followed(call)
            if helper and _helper_expects_error(body, call, helper, known, depth - 1):
                return True
    return False


def _uses_of_refusing_helpers(body: Body, depth: int) -> list[int]:
    """Find, with no walk, where a body names a helper that may expect an error."""
    if body.refusing_helpers is None:
        body.refusing_helpers = []
        node, file = body.node, body.file
        for name in sorted(file.helper_names_in(node)):
            for use in node.uses_of(name.encode()):
                if _may_call_a_refusing_helper(body, use, depth):
                    insort(body.refusing_helpers, use.start)
    return body.refusing_helpers


def _may_call_a_refusing_helper(body: Body, name: Node, depth: int) -> bool:
    call = name.parent
    if call.kind == "token_tree":  # only a walk reads the arguments of a macro
        return True
    if body.file.grammar.is_call(name):
        call = name
    while call.is_within(body.node) and not body.file.grammar.is_call(call):
        call = call.parent
    helper = body.followed(call)
    if helper is None:
        return False
    inner = body_of(helper)
    return http_statuses.may_be_in(inner) or _expects_error(inner, {}, depth - 1)


def _helper_expects_error(
    body: Body, call: Node, helper: Declaration, known: Mapping[str, bool], depth: int
) -> bool:
    inner = body_of(helper)
    given = given_values(body.file, call, helper)
    if http_statuses.is_handed_over(inner, given):
        return True
    if not _expects_error(inner, {}, depth):
        return False
    # `check(5)` expects no error of `def check(n, error=None)`, though `check(9, ValueError)` does.
    inside = _known_inside(body, {name: value for name, (_, value) in given.items()}, known)
    if not _expects_error(inner, inside, depth):
        return False
    raising = [item.node for item in inner.assertions if item.relation is Relation.RAISES]
    if not raising or not all(map(inner.conditions, raising)):
        return True
    # What depends on a value that we cannot read counts only if the call names an error.
    return any(inside.values()) or bool(_NAMES_AN_ERROR.search(call["arguments"].text))


def _known_inside(
    caller: Body, given: Mapping[str, Node], known: Mapping[str, bool]
) -> dict[str, bool]:
    """Say which of a helper's parameters, and of their fields, are surely true or false."""
    truth, inside = Evaluator(caller.file.grammar, known).truth, {}
    for name, value in given.items():
        if (holds := truth(value)) is not None:
            inside[name] = holds
        for field, is_set in known.items():  # `run(t, tc)` has the fields of `tc`
            if field.startswith(f"{value.text}."):
                inside[name + field.removeprefix(value.text)] = is_set
    return inside
