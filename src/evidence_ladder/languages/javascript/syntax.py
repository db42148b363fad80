"""The shapes of JavaScript: chains of calls, definitions, and what has nothing to run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.syntax.nodes import Node

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
# They leave a value as it is. TypeScript's grammar takes `await f<T>()` for a call of `await f`.
WRAPPERS = frozenset(
    {"parenthesized_expression", "await_expression", "non_null_expression"}
    | {"as_expression", "satisfies_expression"}
)
_LONGEST_CHAIN = 16
_TYPES = {"interface_declaration", "type_alias_declaration", "function_signature"}
_NAMESPACES = {"internal_module", "module"}
_CLASSES = {"class_declaration", "abstract_class_declaration", "class"}
_ROUTINES = {"function_declaration", "generator_function_declaration", "method_definition"}
_SIGNATURES = {"method_signature", "abstract_method_signature"}
_DECLARATIONS = _TYPES | _NAMESPACES | _CLASSES | _ROUTINES | _SIGNATURES | {"enum_declaration"}
# The field that holds the name, for each kind of node that gives one to a value.
_BINDINGS = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "field_definition": "property",
    "pair": "key",
}
_CARRIERS = {
    *("export_statement", "ambient_declaration", "expression_statement"),
    *("lexical_declaration", "variable_declaration"),
}
_INERT = _TYPES | {
    *("import_statement", "import_alias", "ambient_declaration"),
    *("empty_statement", "hash_bang_line", "string"),
}
_FIRST_NAME = re.compile(rb"(?!await\b)[\w$]+(?=[.(])")
_EXPORTS = re.compile(r"^(?:module\.)?exports(?:\.|$)|(?<=\.)prototype\.")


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


def first_name(chain: Node) -> str | None:
    """Return the word that a chain starts with, without reading it. None if that does not tell."""
    found = _FIRST_NAME.match(chain.data, chain.start)
    return found[0].decode() if found else None


def unwrapped(node: Node) -> Node:
    while node.kind in WRAPPERS:
        node = node.first
    return node


def first_parameter(function: Node) -> str:
    """Return its name: `done`, or the `t` that asserts. Empty if there is none."""
    parameter = function["parameter"] or function["parameters"].first
    return (parameter["pattern"] or parameter).text


def key_of(node: Node) -> str:
    """Return a property's name, quoted or not."""
    return node.first.text if node.kind == "string" else node.text


def named_in(
    body: Node, prefix: str = "", variables: bool = True
) -> Iterator[tuple[str, int, int]]:
    """Yield each name, with where its definition starts and ends."""
    decorators: list[Node] = []  # TypeScript's grammar puts a method's before it, not in it
    for statement in body.children:
        if statement.kind == "decorator":
            decorators.append(statement)
            continue
        found = list(_definitions(statement))
        for name, node, value in found:
            if not (variables or value.kind in FUNCTIONS | _DECLARATIONS):
                continue
            first, last = (
                ([*decorators, statement][0], statement) if len(found) == 1 else (node, node)
            )
            if name:
                yield prefix + name, first.start, last.end
            yield from _members(value, f"{prefix}{name}." if name else prefix)
        decorators = []


def _members(value: Node, prefix: str) -> Iterator[tuple[str, int, int]]:
    if value.kind == "object":
        yield from named_in(value, prefix)
    elif value.kind in _CLASSES | _NAMESPACES:
        yield from named_in(value["body"], prefix)
    elif value["body"].kind == "statement_block":
        yield from named_in(value["body"], prefix, variables=False)


def _definitions(node: Node) -> Iterator[tuple[str, Node, Node]]:
    """Yield the name, the definition and the value of all that a statement or member defines."""
    if node.kind in _DECLARATIONS:
        yield key_of(node["name"]), node, node
    elif node.kind in _BINDINGS:
        name = node[_BINDINGS[node.kind]]
        if not name.kind.endswith("_pattern"):
            yield key_of(name), node, unwrapped(node["value"])
    elif node.kind == "assignment_expression" and _EXPORTS.search(node["left"].text):
        value = unwrapped(node["right"])
        yield _EXPORTS.sub("", node["left"].text) or value["name"].text, node, value
    elif node.kind == "export_statement" and node["value"]:
        yield "default", node, unwrapped(node["value"])
    elif node.kind in _CARRIERS:
        for child in node.children:
            yield from _definitions(child)


def is_executable(body: Node) -> bool:
    """Imports and re-exports do not count: coverage tools find no statement in them."""
    return any(map(_runs, body.children))


def _runs(node: Node) -> bool:
    if node.kind in _NAMESPACES:
        return is_executable(node["body"])
    if node.kind == "expression_statement":
        return _runs(node.first)
    if node.kind == "export_statement":
        listed = node["source"] or node.child({"export_clause"})
        return not listed and _runs(node["declaration"] or node.first)
    if node.kind == "abstract_class_declaration":
        return any(member.kind not in _SIGNATURES for member in node["body"].children)
    return node.kind not in _INERT
