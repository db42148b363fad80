"""The shapes of JavaScript that the other modules look for."""

from typing import NamedTuple

from evidence_ladder.languages.tree import Node

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
# They leave a value as it is. TypeScript's grammar takes `await f<T>()` for a call of `await f`.
WRAPPERS = frozenset(
    {"parenthesized_expression", "await_expression", "non_null_expression"}
    | {"as_expression", "satisfies_expression"}
)
_LONGEST_CHAIN = 16


class Chain(NamedTuple):
    """`expect(a).not.toBe(b)` has the names expect, not and toBe, and two lists of arguments."""

    names: list[str]  # the first is empty where the chain starts from no plain name
    arguments: list[Node]


def chain_of(node: Node) -> Chain:
    names, arguments = [], []
    for _ in range(_LONGEST_CHAIN):
        node = unwrapped(node)
        if node.kind == "member_expression":
            names.append(node["property"].text)
            node = node["object"]
        elif node.kind == "call_expression":
            arguments.append(node["arguments"])
            node = node["function"]
        else:
            break
    names.append(node.text if node.kind == "identifier" else "")
    return Chain(names[::-1], arguments[::-1])


def unwrapped(node: Node) -> Node:
    while node.kind in WRAPPERS:
        node = node.first
    return node


def key_of(node: Node) -> str:
    """A property's name, quoted or not."""
    return node.first.text if node.kind == "string" else node.text
