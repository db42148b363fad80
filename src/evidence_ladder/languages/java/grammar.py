"""Java: its symbols, and the tests and assertions of JUnit 3, 4 and 5, TestNG and AssertJ."""

import re
from collections.abc import Iterator
from functools import lru_cache

from evidence_ladder.syntax.assertions import (
    Assertion,
    Catch,
    Relation,
    by_matcher,
    relation_of_matcher,
)
from evidence_ladder.syntax.blocks import Block, FileOfTests, Row, Surroundings, end_of_preamble
from evidence_ladder.syntax.grammar import (
    LOGGING,
    Call,
    Grammar,
    NodeKinds,
    Symbol,
    kinds,
)
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree, overwrite

_TYPES = frozenset(
    f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")
)
_PREAMBLE = kinds("package_declaration import_declaration")
_CODE = kinds("block constructor_body lambda_expression argument_list")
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

# Of JUnit, TestNG, AssertJ and Reactor.
_EXPECTATION = re.compile(
    r"assertThrows(?:Exactly)?|expectThrows|(?:assertThat|then)ThrownBy"
    r"|catch(?:Throwable|Exception)\w*|(?:assertThat|then)(?!No[A-Z])\w*Exception(?:OfType)?"
    r"|(?:expect|verify)Error\w*"
)
_CATCH_ALL = re.compile(r"\b(?:Throwable|Error|Assertion(?:Failed)?Error|ComparisonFailure)\b")
_LONGEST_CHAIN = 16


class _Modifiers:
    """The keywords and annotations of a declaration."""

    def __init__(self, declaration: Node) -> None:
        modifiers = declaration.child({"modifiers"})
        self.keywords = modifiers.tokens
        self.annotations = [
            (one["name"].text.rpartition(".")[2], one) for one in modifiers.children
        ]
        self.names = {name for name, _ in self.annotations}

    def argument(self, annotation: str, key: str = "value") -> Node:
        for argument in dict(self.annotations).get(annotation, ABSENT)["arguments"].children:
            if (argument["key"].text or "value") == key:
                return argument["value"] or argument
        return ABSENT


class JavaGrammar(Grammar):
    parsers = ("tree_sitter_java.language",)
    patches = (
        overwrite(rb"(?<=import )module(?= \w)|(?<=case )final(?= )", b" "),
        overwrite(rb"(?:(?<=case )|(?<=instanceof ))(?:\w++\.)++(?=\w+\()", b" "),  # `a.Box(…)`
        overwrite(rb"(?<= _)(?:, [\w.]++ _)++", b" "),  # `case A _, B _`
        overwrite(rb"@\w++(?= ?\.\.\.)", b" "),  # `String @Nullable ... names`
    )
    kinds = NodeKinds(
        blocks=kinds("program block constructor_body class_body interface_body"),
        functions=kinds(
            "method_declaration constructor_declaration compact_constructor_declaration "
            "lambda_expression"
        ),
        classes=_TYPES,
        calls=kinds("method_invocation object_creation_expression"),
        strings=kinds("string_literal"),
        parentheses=kinds("parenthesized_expression"),
        imports=kinds("import_declaration"),
        names=kinds("identifier"),
        literals=kinds(
            "true false null_literal character_literal decimal_integer_literal "
            "hex_integer_literal decimal_floating_point_literal"
        ),
        collections=kinds("array_initializer element_value_array_initializer"),
        operators=kinds("binary_expression unary_expression"),
        branches=kinds("if_statement while_statement"),
        loops={"enhanced_for_statement": "value"},
        bindings={
            "variable_declarator": ("name", "value"),
            "assignment_expression": ("left", "right"),
            "enum_constant": ("name", "arguments"),
        },
        exits=kinds("return_statement break_statement continue_statement"),
        throws=kinds("throw_statement"),
    )
    error_words = re.compile(rb"[Tt]hrow|Exception|Error|catch|expect")
    idle_calls = re.compile(
        rf"{LOGGING}|System\.(?:out|err)\.\w+|.*\.printStackTrace|Thread\.sleep|String\.format"
        r"|(?:Logger|LoggerFactory|LogManager)\.getLogger"
    )
    skipping_calls = re.compile(r"(?:Assum\w+\.)?assume[A-Z]\w*|Assumptions\.abort")

    def find_tests(self, tree: SyntaxTree, around: Surroundings) -> FileOfTests:
        return FileOfTests(list(self._blocks(tree.root)), end_of_preamble(tree.root, _PREAMBLE))

    def _blocks(self, body: Node, junit3: bool = False) -> Iterator[Block]:
        for node in _members(body):
            if node.kind in _TYPES:
                yield self._class(node)
            elif node.kind == "method_declaration" and node["body"]:
                modifiers = _Modifiers(node)
                by_name = junit3 and "public" in modifiers.keywords
                if (by_name and node["name"].text.startswith("test")) or modifiers.names & _TESTS:
                    yield self._method(node, modifiers)

    def _class(self, node: Node) -> Block:
        modifiers, bases = _Modifiers(node), tuple(_bases(node))
        junit3 = any(base.endswith("TestCase") for base in bases)
        return self._annotated(node, modifiers)._replace(
            is_test=False,
            inner=list(self._blocks(node["body"], junit3)),
            bases=bases,
            collected=node.kind != "interface_declaration" and "abstract" not in modifiers.keywords,
        )

    def _method(self, node: Node, modifiers: _Modifiers) -> Block:
        repeated = sorted(modifiers.names & _ROW_NAMES.keys())
        pattern = modifiers.argument(repeated[0], "name") if repeated else ABSENT
        errors = (modifiers.argument("Test", key) for key in ("expected", "expectedExceptions"))
        return self._annotated(node, modifiers)._replace(
            label=node["name"],
            expects_error=any(errors),
            parameterized=bool(repeated),
            rows=[Row(row, {}) for row in _rows(modifiers)],
            row_name=self.string(pattern) if pattern else next(map(_ROW_NAMES.get, repeated), None),
        )

    def _annotated(self, node: Node, modifiers: _Modifiers) -> Block:
        title, enabled = modifiers.argument("DisplayName"), modifiers.argument("Test", "enabled")
        tagging = [one for name, one in modifiers.annotations if name in _TAGGING]
        tags = (
            self.string(tag) if tag.kind == "string_literal" else tag.first.text
            for holder in (*tagging, modifiers.argument("Test", "groups"))
            for tag in holder.find({"string_literal", "class_literal"})
        )
        skips = [one for name, one in modifiers.annotations if _SKIPPING.fullmatch(name)]
        return Block(
            node,
            node["name"].text,
            node["body"],
            tags=tuple(tags),
            title=self.string(title).strip() if title else None,
            skips=skips + [enabled] * (enabled.kind == "false"),
            disabled=enabled.kind == "false" or bool(modifiers.names & _DISABLING),
        )

    def symbols(self, tree: SyntaxTree) -> Iterator[Symbol]:
        return _symbols(tree.root, "")

    def is_executable(self, tree: SyntaxTree) -> bool:
        return tree.root.holds(_CODE)

    def is_call(self, node: Node) -> bool:
        return node.kind in self.kinds.calls or node.kind == "method_reference"

    def call(self, node: Node) -> Call:
        if node.kind == "object_creation_expression":
            return Call(self.callee(node["type"], node["type"].end), node["arguments"].children)
        return super().call(node)

    def assertion(self, node: Node) -> Assertion | None:
        if node.kind == "assert_statement":
            return self.claim(node, node.first)
        if node.kind == "throw_statement" and node.first["type"].text.startswith("Assertion"):
            return Assertion(node, Relation.FAILS)
        if node.kind != "method_invocation":
            return None
        chain = [node]  # the last call first, back to the `assertThat(a)` that starts it
        while chain[-1]["object"].kind == "method_invocation" and len(chain) < _LONGEST_CHAIN:
            chain.append(chain[-1]["object"])
        name, arguments = chain[-1]["name"].text, chain[-1]["arguments"].children
        owner = chain[-1]["object"].text.rpartition(".")[2]
        is_rule = name == "expect" and owner and node["arguments"].first.kind == "class_literal"
        if is_rule or any(_EXPECTATION.fullmatch(link["name"].text) for link in chain):
            code = next((one for one in arguments if one.kind == "lambda_expression"), ABSENT)
            return Assertion(
                node, Relation.RAISES, code, tuple(one for one in arguments if one != code)
            )
        if re.fullmatch(r"fail(?:Because\w+)?", name) and (not owner or "Assert" in owner):
            return Assertion(node, Relation.FAILS)
        is_bdd = name == "then" and owner in ("", "BDDAssertions") and len(chain) > 1
        if (name == "assertThat" or is_bdd) and arguments:
            return _fluent(chain, arguments)
        if re.match("assert[A-Z]", name):
            return self._of_junit(node, name, arguments)
        if name == "verify" and len(chain) > 1:  # Mockito's
            return Assertion(
                node, Relation.OTHER, expected=(*arguments, *node["arguments"].children)
            )
        return None

    def _of_junit(self, node: Node, name: str, arguments: list[Node]) -> Assertion:
        count = 1 if relation_of_matcher(name) in (Relation.TRUE, Relation.FALSE) else 2
        if len(arguments) > count and arguments[0].text.startswith('"'):
            last = arguments[-1]  # JUnit 4 puts a message first, and JUnit 5 last
            if count == 1 or not (last.text.startswith('"') or last.kind == "lambda_expression"):
                arguments = arguments[1:]
        if name in ("assertTrue", "assertFalse") and arguments:
            return self.claim(node, arguments[0], name == "assertTrue")
        has_delta = len(arguments) == 3 and arguments[2].kind == "decimal_floating_point_literal"
        is_near = name == "assertEquals" and has_delta and not arguments[0].text.startswith('"')
        return by_matcher(node, "assertClose" if is_near else name, arguments, expected_first=True)

    def catch(self, node: Node) -> Catch | None:
        if not node.kind.startswith("try_"):
            return None
        handlers = [one for one in node.children if one.kind == "catch_clause"]
        catching = (one for one in handlers if _CATCH_ALL.search(one.first.text))
        handler = next(catching, ABSENT)
        return Catch(node["body"].children, bool(handler), handler) if handlers else None

    def may_assert(self, call: Call, body: Node) -> bool:
        """An inherited method may. Awaitility's waits do, and so does REST Assured's `then()`."""
        is_inherited = "." not in call.callee and call.callee[:1].islower() and _inherits(body.data)
        return is_inherited or call.name in ("until", "untilAsserted") or ").then()." in call.callee


@lru_cache(maxsize=4)
def _inherits(data: bytes) -> bool:
    return b" extends " in data or b" implements " in data


def _fluent(chain: list[Node], arguments: list[Node]) -> Assertion:
    """AssertJ's `assertThat(a).isEqualTo(b)`, and Hamcrest's `assertThat(a, is(b))`."""
    node, links = chain[0], chain[-2::-1]
    subject = arguments[0]
    if not links and len(arguments) > 1:
        *_, subject, matcher = arguments
        while matcher["name"].text == "is" and matcher["arguments"].first["name"]:
            matcher = matcher["arguments"].first
        if not matcher["name"]:
            return Assertion(node, Relation.OTHER, subject, (matcher,))
        links = [matcher]
    links = [link for link in links if link["name"].text not in ("as", "describedAs")]
    if not links:  # as a statement, it checks nothing
        return Assertion(
            node, Relation.OTHER, subject, live=node.parent.kind != "expression_statement"
        )
    expected = tuple(one for link in links for one in link["arguments"].children)
    relation = relation_of_matcher(links[-1]["name"].text)
    is_whole = len(links) == 1 and (expected or relation is not Relation.ORDER)
    return Assertion(node, relation if is_whole else Relation.OTHER, subject, expected)


def _rows(modifiers: _Modifiers) -> Iterator[Node]:
    """The values that annotations give a parameterized test."""
    for name, annotation in modifiers.annotations:
        if name in ("NullSource", "EmptySource", "NullAndEmptySource"):
            yield annotation
        elif (
            name in ("ValueSource", "CsvSource", "EnumSource") and "EXCLUDE" not in annotation.text
        ):
            for values in annotation.find({"element_value_array_initializer"}, stop=bool):
                yield from values.children
            yield from modifiers.argument(name, "textBlock").find({"string_literal"})


def _members(body: Node) -> Iterator[Node]:
    for node in body.children:
        yield from node.children if node.kind == "enum_body_declarations" else [node]


def _bases(node: Node) -> Iterator[str]:
    for clause in node.children:
        if clause.kind in _INHERITANCE:
            for base in (clause.child({"type_list"}) or clause).children:
                yield base.text.partition("<")[0].rpartition(".")[2].strip()


def _symbols(body: Node, prefix: str) -> Iterator[Symbol]:
    for node in _members(body):
        if node.kind in _PREAMBLE:
            continue
        for name in filter(None, (one["name"].text for one in node.all("declarator") or [node])):
            yield prefix + name, node.start, node.end
        if node.kind in _TYPES:
            yield from _symbols(node["body"], f"{prefix}{node['name'].text}.")


JAVA = GRAMMAR = JavaGrammar()
