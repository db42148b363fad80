"""The tests of a Java file, as JUnit 3, 4 and 5 and TestNG mark them."""

import re
from collections.abc import Iterator

from evidence_ladder.syntax.blocks import Block, Row, Surroundings
from evidence_ladder.syntax.grammar import Grammar, kinds
from evidence_ladder.syntax.nodes import ABSENT, Node

TYPES = frozenset(
    f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")
)
_INHERITANCE = kinds("superclass super_interfaces extends_interfaces")

# How each annotation that makes several tests names them, unless it is given a `name`.
_ROW_NAMES = {
    **dict.fromkeys(
        ("ParameterizedTest", "CartesianTest", "RetryingTest"), "[{index}] {arguments}"
    ),
    **dict.fromkeys(("TestFactory", "TestTemplate"), "{0}"),
    "RepeatedTest": "repetition {currentRepetition} of {totalRepetitions}",
}
_TESTS = {*_ROW_NAMES, "Test", "Theory", "Property"}
_DISABLING = kinds("Disabled Ignore ExpectedToFail")
_SKIPPING = re.compile(r"(?:Disabled|Enabled)\w*|Ignore|ExpectedToFail")
_TAGGING = kinds("Tag Tags Category")

# These compose no others, and make no test of a method.
_KNOWN = re.compile(
    r"(?:Before|After)\w*|Override|Deprecated|SuppressWarnings|SafeVarargs|DisplayName|Tags?"
    r"|(?:Disabled|Enabled)\w*|Ignore|Timeout|Order|Nested|\w+Source|Retention|Target|Documented"
    r"|Bean|DataProvider|Parameters|Mock\w*|PostConstruct"
)
_DEEPEST_ANNOTATION = 4


class _Modifiers:
    """The keywords and annotations of a declaration, with those that its annotations compose."""

    def __init__(self, declaration: Node, around: Surroundings) -> None:
        self.keywords = declaration.child({"modifiers"}).tokens
        self.unknown: list[str] = []  # annotations whose declarations we cannot see
        self.annotations = list(self._on(declaration, around, _DEEPEST_ANNOTATION))
        self.names = {name for name, _ in self.annotations}

    def _on(
        self, declaration: Node, around: Surroundings, depth: int
    ) -> Iterator[tuple[str, Node]]:
        for annotation in declaration.child({"modifiers"}).children:
            written = annotation["name"].text
            name = written.rpartition(".")[2]
            yield name, annotation
            if depth and name not in _TESTS and not _KNOWN.fullmatch(name):
                outer = declaration.parent.inside_of(TYPES)["name"].text
                found = around.lookup(written) or around.lookup(f"{outer}.{written}")
                if found and found[0].kind == "annotation_type_declaration":
                    yield from self._on(*found, depth - 1)
                else:
                    self.unknown.append(name)

    def argument(self, annotation: str, key: str = "value") -> Node:
        for argument in dict(self.annotations).get(annotation, ABSENT)["arguments"].children:
            if (argument["key"].text or "value") == key:
                return argument["value"] or argument
        return ABSENT


class JavaTests:
    def __init__(self, java: Grammar, around: Surroundings) -> None:
        self._java, self._around = java, around
        self.plain_methods: list[str] = []  # that would be tests, if they had the annotation

    def blocks(self, body: Node, owner: Block | None = None) -> Iterator[Block]:
        for node in members(body):
            if node.kind in TYPES:
                yield self._class(node)
            elif node.kind == "method_declaration" and node["body"]:
                yield self._method(node, owner)

    def _class(self, node: Node) -> Block:
        modifiers = _Modifiers(node, self._around)
        is_concrete = node.kind != "interface_declaration" and "abstract" not in modifiers.keywords
        block = self._annotated(node, modifiers)._replace(
            is_test="Test" in modifiers.names, bases=tuple(_bases(node)), collected=is_concrete
        )
        return block._replace(is_test=False, inner=list(self.blocks(node["body"], block)))

    def _method(self, node: Node, owner: Block | None) -> Block:
        """`owner` is a test itself where TestNG's `@Test` on a class marks its public methods."""
        modifiers, name = _Modifiers(node, self._around), node["name"].text
        bases = owner.bases if owner else ()
        is_public = "public" in modifiers.keywords
        is_junit3 = name.startswith("test") and any(base.endswith("TestCase") for base in bases)
        if modifiers.names & _TESTS or (is_public and is_junit3):
            return self._test(node, modifiers)
        if node["type"].kind == "void_type":
            if _may_be_a_test(name, modifiers, owner):
                return self._test(node, modifiers)._replace(collected=False)
            if not (bases and is_public):  # under JUnit 4, it may override one
                self.plain_methods.append(name)
        return Block(node, "", ABSENT, is_test=False)  # its comments are not its class's

    def _test(self, node: Node, modifiers: _Modifiers) -> Block:
        repeated = sorted(modifiers.names & _ROW_NAMES.keys())
        row_name = None
        if repeated:
            pattern = modifiers.argument(repeated[0], "name")
            row_name = self._java.string(pattern) if pattern else _ROW_NAMES[repeated[0]]
        errors = (modifiers.argument("Test", key) for key in ("expected", "expectedExceptions"))
        return self._annotated(node, modifiers)._replace(
            label=node["name"],
            signature=_signature(node),
            expects_error=any(errors),
            parameterized=bool(repeated),
            rows=[Row(row, {}) for row in _rows(modifiers) if row.data is node.data],
            row_name=row_name,
        )

    def _annotated(self, node: Node, modifiers: _Modifiers) -> Block:
        title, enabled = modifiers.argument("DisplayName"), modifiers.argument("Test", "enabled")
        skips = [mark for name, mark in modifiers.annotations if _SKIPPING.fullmatch(name)]
        is_hidden = node.kind == "method_declaration" and "private" in modifiers.keywords
        if enabled.kind == "false":
            skips.append(enabled)
        return Block(
            node,
            node["name"].text,
            node["body"],
            tags=tuple(self._tags(modifiers)),
            title=self._java.string(title).strip() if title else None,
            skips=skips,
            disabled=enabled.kind == "false" or is_hidden or bool(modifiers.names & _DISABLING),
        )

    def _tags(self, modifiers: _Modifiers) -> Iterator[str]:
        holders = [mark for name, mark in modifiers.annotations if name in _TAGGING]
        for holder in (*holders, modifiers.argument("Test", "groups")):
            for tag in holder.find({"string_literal", "class_literal"}):
                yield self._java.string(tag) if tag.kind == "string_literal" else tag.first.text


def members(body: Node) -> Iterator[Node]:
    for node in body.children:
        yield from node.children if node.kind == "enum_body_declarations" else [node]


def _rows(modifiers: _Modifiers) -> Iterator[Node]:
    """Yield the values that annotations give a parameterized test."""
    for name, annotation in modifiers.annotations:
        if name in ("NullSource", "EmptySource", "NullAndEmptySource"):
            yield annotation
        elif (
            name in ("ValueSource", "CsvSource", "EnumSource") and "EXCLUDE" not in annotation.text
        ):
            for values in annotation.find({"element_value_array_initializer"}, stop=bool):
                yield from values.children
            yield from modifiers.argument(name, "textBlock").find({"string_literal"})


def _signature(method: Node) -> str:
    """Spell a method with the plain names of its parameters' types, as reports do."""
    types = (parameter["type"].text for parameter in method["parameters"].children)
    plain = (re.sub(r"<.*>|\w+\.|\s", "", text) for text in types)
    return f"{method['name'].text}({','.join(plain)})"


def _bases(node: Node) -> Iterator[str]:
    for clause in node.children:
        if clause.kind in _INHERITANCE:
            for base in (clause.child({"type_list"}) or clause).children:
                yield base.text.partition("<")[0].strip()


def _may_be_a_test(name: str, modifiers: _Modifiers, owner: Block | None) -> bool:
    """Return True if an unknown annotation, its class or a base class may make a method a test."""
    if modifiers.unknown:
        return True
    if owner is None or modifiers.annotations or "public" not in modifiers.keywords:
        return False
    return owner.is_test or (bool(owner.bases) and name.startswith("test"))
