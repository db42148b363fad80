"""What the body of a Go test checks."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from evidence_ladder.languages.blocks import Block, Checks, own_nodes, weigh
from evidence_ladder.languages.names import STRINGS
from evidence_ladder.languages.tree import ABSENT, Node

_CONSTANTS = STRINGS | {
    *("true", "false", "nil", "int_literal", "float_literal", "rune_literal", "escape_sequence"),
    *("interpreted_string_literal_content", "raw_string_literal_content"),
    *("unary_expression", "binary_expression", "parenthesized_expression"),
}
_LIBRARIES = frozenset({"assert", "require"})
_MADE_ASSERTER = re.compile(r"\b(\w++) := (?:assert\.New|require\.New|\w+\.Require|\w+\.Assert)\(")
_EXPECTATION = re.compile(r"(?:Error(?:Is|As|Contains)?|EqualError|Panics(?:With\w+?)?)f?")
_FAILURE = re.compile(r"(?:Fatal|Error)f?|Fail(?:Now)?")
_COMPARISON = re.compile(
    r"(?:True|False|(?:Not)?(?:Equal|Nil|Empty|Zero)|NoError|Require|Assert)f?"
)

_ERROR = r"\b(?:e|\w*[eE]rr(?:or)?\d*)\b"
_ERROR_CAME = re.compile(rf"{_ERROR} != nil &&|&& {_ERROR} != nil")
_NO_ERROR_CAME = re.compile(
    rf"{_ERROR} == nil|!errors\.(?:Is|As)\({_ERROR}, (?!nil|\w+\.want)"
    rf"|{_ERROR} != (?:\w+\.)?(?:Err|EOF)|recover\(\) == nil|:= recover\(\); \w+ == nil"
)
_ERROR_BY_ROW = re.compile(rf"\({_ERROR} != nil\) != |!errors\.Is\(|{_ERROR} != \w+\.\w*[eE]rr")
_ROW_WITH_ERROR = re.compile(r"\b(?:want|expect|should)\w*(?:Err|Fail)\w*+: *+(?!false|nil)")


class Setting(NamedTuple):
    """What the names in one test function stand for."""

    testers: frozenset[str]  # each `t`
    suite: str  # the receiver, in a testify suite
    asserters: frozenset[str]
    has_error_rows: bool  # its table has a `wantErr: true`


def setting_of(function: Node) -> Setting:
    text, suite = function.text, function["receiver"].first["name"].text
    asserters = _LIBRARIES.union(_MADE_ASSERTER.findall(text))
    if suite:
        asserters |= {suite, f"{suite}.Require()", f"{suite}.Assert()"}
    return Setting(frozenset(), suite, asserters, bool(_ROW_WITH_ERROR.search(text)))


def checks_of(body: Node, subtests: Sequence[Block], setting: Setting) -> Checks:
    nodes = own_nodes(body, {"call_expression", "if_statement"}, subtests)
    calls = [node for node in nodes if node.kind == "call_expression"]
    guards = [node for node in nodes if _failure_in(node, setting)]
    idle = {
        _failure_in(guard, setting).start for guard in guards if _is_constant(guard["condition"])
    }
    return weigh(
        body,
        subtests,
        expects_error=any(_demands_error(guard, setting) for guard in guards)
        or any(_is_expectation(call, setting) for call in calls),
        acts=any(
            call.start not in idle and not _asserts_on_constants(call, setting) for call in calls
        ),
    )


def _failure_in(guard: Node, setting: Setting) -> Node:
    """The `t.Fatal(...)` of `if ... { t.Fatal(...) }`."""
    block = guard["consequence"]
    for statement in (block.child({"statement_list"}) or block).children:
        owner, method = _callee(statement.first)
        if owner in {*setting.testers, f"{setting.suite}.T()"} and _FAILURE.fullmatch(method):
            return statement.first
    return ABSENT


def _demands_error(guard: Node, setting: Setting) -> bool:
    test = f"{guard['initializer'].text}; {guard['condition'].text}"
    if _ERROR_CAME.search(test):  # what follows only tolerates some errors
        return False
    return bool(
        _NO_ERROR_CAME.search(test) or (setting.has_error_rows and _ERROR_BY_ROW.search(test))
    )


def _is_expectation(call: Node, setting: Setting) -> bool:
    """testify's `require.Error`, which `t.Error` and `err.Error` are not."""
    owner, method = _callee(call)
    return owner in setting.asserters and bool(_EXPECTATION.fullmatch(method))


def _asserts_on_constants(call: Node, setting: Setting) -> bool:
    owner, method = _callee(call)
    if owner not in setting.asserters or not _COMPARISON.fullmatch(method):
        return False
    return all(
        _is_constant(one) or one.text in setting.testers for one in call["arguments"].children
    )


def _is_constant(node: Node) -> bool:
    return node.is_made_of(_CONSTANTS)


def _callee(call: Node) -> tuple[str, str]:
    owner, method = call["function"]["operand"], call["function"]["field"]
    # A long chain of calls is no asserter, and copying each of its links would be quadratic.
    return owner.text if owner.end - owner.start < 100 else "", method.text
