"""The tests of a Java file, by the conventions of JUnit 3, 4 and 5 and of TestNG."""

from collections.abc import Iterator

from evidence_ladder.languages.blocks import Block
from evidence_ladder.languages.java.checks import checks_of
from evidence_ladder.languages.names import spelled
from evidence_ladder.languages.tree import ABSENT, Node

TYPES = frozenset(
    f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")
)

_TESTS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate"} | {
    *("Theory", "Property", "RetryingTest", "CartesianTest")
}
_DISABLING = {"Disabled", "Ignore", "ExpectedToFail"}
_INHERITANCE = {"superclass", "super_interfaces", "extends_interfaces"}


class _Modifiers:
    def __init__(self, declaration: Node) -> None:
        self._node = declaration.child({"modifiers"})
        self.annotations = {
            annotation["name"].text.rpartition(".")[2]: annotation["arguments"]
            for annotation in self._node.children
        }

    def has(self, keyword: str) -> bool:
        return keyword in self._node.tokens

    def argument(self, annotation: str, key: str = "value") -> Node:
        for argument in self.annotations.get(annotation, ABSENT).children:
            if (argument["key"].text or "value") == key:
                return argument["value"] or argument
        return ABSENT

    @property
    def title(self) -> str | None:
        title = self.argument("DisplayName")
        return spelled(title).strip() if title else None

    @property
    def disabled(self) -> bool:
        switched_off = self.argument("Test", "enabled").kind == "false"
        return switched_off or not _DISABLING.isdisjoint(self.annotations)


def members(body: Node) -> Iterator[Node]:
    for node in body.children:
        yield from node.children if node.kind == "enum_body_declarations" else [node]


def find_blocks(body: Node, junit3: bool = False) -> Iterator[Block]:
    for node in members(body):
        if node.kind in TYPES:
            yield _class(node)
        elif node.kind == "method_declaration" and node["body"]:
            modifiers = _Modifiers(node)
            by_name = junit3 and modifiers.has("public") and node["name"].text.startswith("test")
            if by_name or not _TESTS.isdisjoint(modifiers.annotations):
                yield _method(node, modifiers)


def _class(node: Node) -> Block:
    modifiers, bases = _Modifiers(node), tuple(_bases(node))
    junit3 = any(base.endswith("TestCase") for base in bases)
    return Block(
        node,
        node["name"].text,
        node["body"],
        inner=list(find_blocks(node["body"], junit3)),
        title=modifiers.title,
        bases=bases,
        disabled=modifiers.disabled,
        collected=node.kind != "interface_declaration" and not modifiers.has("abstract"),
    )


def _method(node: Node, modifiers: _Modifiers) -> Block:
    checks = checks_of(node["body"])
    if modifiers.argument("Test", "expected") or modifiers.argument("Test", "expectedExceptions"):
        checks = checks._replace(expects_error=True)
    return Block(
        node,
        node["name"].text,
        node["body"],
        checks,
        label=node["name"],
        title=modifiers.title,
        disabled=modifiers.disabled,
    )


def _bases(node: Node) -> Iterator[str]:
    for clause in node.children:
        if clause.kind in _INHERITANCE:
            for base in (clause.child({"type_list"}) or clause).children:
                yield base.text.partition("<")[0].rpartition(".")[2].strip()
