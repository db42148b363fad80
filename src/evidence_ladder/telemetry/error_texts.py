"""The text of an exception is no telemetry: whoever catches it may never show it."""

import re
from collections.abc import Sequence

from evidence_ladder.syntax.grammar import Grammar
from evidence_ladder.syntax.nodes import Node

_ERROR_CLASS = r"(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception)"
_MAKES_AN_ERROR = re.compile(
    rf"{_ERROR_CLASS}\.(?:new|[A-Z]\w*)|x?errors\.(?:New|Errorf|Wrapf?|WithMessagef?)|fmt\.Errorf"
    r"|status\.Errorf?|panic|unreachable|assert\w*|Err|bail|ensure|anyhow|raise|fail"
    r"|.*\.(?:expect|ok_or)|(?:\w+\.)?(?:requireNonNull|checkArgument|checkState)"
)
_ONLY_FORMATS = re.compile(
    r"(?:.*\.)?(?:format|formatted|Sprintf?|into|to_string|to_owned|reject)|_|next"
)


def is_error_text(grammar: Grammar, around: Sequence[Node]) -> bool:
    """Return True if some code only goes into an error. `around` are the nodes that hold it."""
    is_in_an_error = False
    for node in around:
        if grammar.is_throw(node) or node.kind == "assert_statement":
            is_in_an_error = True
        elif node.kind == "attribute_item":  # Rust's `#[error("…")]`
            is_in_an_error |= node.text.startswith("#[error(")
        elif node.kind == "explicit_constructor_invocation" or node.kind in grammar.kinds.calls:
            if _makes_an_error(grammar, node):
                is_in_an_error = True
            elif not _ONLY_FORMATS.fullmatch(grammar.call(node).callee):
                return False  # it may be what logs the text, or the error
    return is_in_an_error


def is_error_line(line: str, name: str) -> bool:
    """Return True if a line of a language that we do not parse throws, before it has the name."""
    return bool(re.search(r"\b(?:throw|raise|fatalError)\b[^;]*$", line.partition(name)[0]))


def _makes_an_error(grammar: Grammar, call: Node) -> bool:
    callee = grammar.call(call).callee
    if callee.startswith("super"):
        head = call.inside_of(grammar.kinds.classes).text.partition("\n")[0]
        return bool(re.search("Error|Exception", head))
    if grammar.is_throw(call.parent) or _MAKES_AN_ERROR.fullmatch(callee):
        return True
    # `log.Error(…)` and `metrics.RecordError(…)` are no classes.
    is_made = "." not in callee or call.text.startswith("new ") or call.kind == "call"
    return is_made and bool(re.fullmatch(_ERROR_CLASS, callee)) and not _is_go(call)


def _is_go(call: Node) -> bool:
    """Its exported functions start with a capital, as classes do elsewhere."""
    return call.kind == "call_expression" and call["arguments"].kind == "argument_list"
