"""Ginkgo's specs, and Gomega's assertions."""

import re
from collections.abc import Iterator

from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.assertions import Assertion, Relation, negated, relation_of_matcher
from evidence_ladder.syntax.blocks import Block
from evidence_ladder.syntax.grammar import Grammar, as_reported
from evidence_ladder.syntax.nodes import ABSENT, Node

_NODE = re.compile(r"([FPX]?)(Describe(?:Table)?|Context|When|It|Specify|Entry)")
_EXPECTING = re.compile(r"(?:Expect|Eventually|Consistently)(?:WithOffset)?|Ω")
_HOLDS = {"To": True, "Should": True, "NotTo": False, "ToNot": False, "ShouldNot": False}
_ERROR_CAME = re.compile(r"HaveOccurred|MatchError\w*|Panic(?:With)?")
_STATEMENTS = {"var_declaration", "expression_statement"}


def specs_in(go: Grammar, node: Node, table_body: Node = ABSENT) -> Iterator[Block]:
    """Yield the groups and specs below a node. An `Entry` runs the body of its table."""
    for call in node.find({"call_expression"}, stop=_kind_of):
        if kind := _kind_of(call):
            yield _block(go, call, kind, table_body)


def _kind_of(call: Node) -> re.Match[str] | None:
    return _NODE.fullmatch(_name(call)) if call["arguments"].first else None


def _name(call: Node) -> str:
    return (call["function"]["field"] or call["function"]).text


def _block(go: Grammar, call: Node, kind: re.Match[str], table_body: Node) -> Block:
    title, *others = call["arguments"].children
    function = next((node for node in others if node.kind == "func_literal"), ABSENT)
    body = function["body"].child({"statement_list"}) or function["body"]
    name = as_reported(go.string(title))
    labels = (
        label for node in others if _name(node) == "Label" for label in node["arguments"].children
    )
    is_pending = kind[1] in ("P", "X") or any(node.text.endswith("Pending") for node in others)
    block = Block(
        call,
        ANY_TEXT + name if kind[2] == "When" else name,  # some versions put "when " before it
        table_body if kind[2] == "Entry" else body,
        under=[] if kind[2] == "Entry" else [call.inside_of(_STATEMENTS)],
        tags=tuple(map(go.string, labels)),
        skips=[call["function"]] if is_pending else [],
        disabled=is_pending,
    )
    if kind[2] in ("It", "Specify", "Entry"):
        return block
    if kind[2] == "DescribeTable":
        entries = (entry for node in others for entry in specs_in(go, node, body))
        return block._replace(body=ABSENT, is_test=False, inner=list(entries))
    return block._replace(is_test=False, inner=list(specs_in(go, body)))


def gomega_assertion(node: Node) -> Assertion | None:
    """Read `Expect(a).To(Equal(b))`, if a call is that."""
    holds = _HOLDS.get(node["function"]["field"].text)
    if holds is None:
        return None
    start, about_the_error = node["function"]["operand"], False
    while start.kind == "call_expression" and not _EXPECTING.fullmatch(_name(start)):
        about_the_error |= _name(start) == "Error"
        start = start["function"]["operand"]
    if start.kind != "call_expression":
        return None
    arguments, matcher = start["arguments"].children, node["arguments"].first
    subject = next(iter(arguments[1:] if "WithOffset" in _name(start) else arguments), ABSENT)
    name, expected = _name(matcher), tuple(matcher["arguments"].children)
    is_error = about_the_error or subject.text == "err"
    if name == "Succeed" or (name == "BeNil" and is_error):
        name, holds = "HaveOccurred", not holds
    if _ERROR_CAME.fullmatch(name):
        return Assertion(node, Relation.RAISES if holds else Relation.FALSE, subject, expected)
    relation = relation_of_matcher(name) if name else Relation.OTHER
    if relation is Relation.OTHER or (relation is Relation.ORDER and not expected):
        return Assertion(node, Relation.OTHER, subject, (matcher,))
    return Assertion(node, relation if holds else negated(relation), subject, expected)
