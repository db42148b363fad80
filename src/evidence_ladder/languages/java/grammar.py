"""Java: its symbols, and the tests and assertions of JUnit 3, 4 and 5, TestNG and AssertJ."""

import re
from collections.abc import Iterator
from functools import lru_cache

from evidence_ladder.languages.java.tests import TYPES, JavaTests, members
from evidence_ladder.syntax.assertions import (
    Assertion,
    Catch,
    Relation,
    by_matcher,
    relation_of_matcher,
)
from evidence_ladder.syntax.blocks import FileOfTests, Surroundings, end_of_preamble
from evidence_ladder.syntax.grammar import (
    LOGGING,
    Call,
    Grammar,
    NodeKinds,
    Symbol,
    kinds,
)
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree
from evidence_ladder.syntax.parsing import overwrite

_PREAMBLE = kinds("package_declaration import_declaration")
_CODE = kinds("block constructor_body lambda_expression argument_list")

# Of JUnit, TestNG, AssertJ and Reactor.
_EXPECTATION = re.compile(
    r"assertThrows(?:Exactly)?|expectThrows|(?:assertThat|then)ThrownBy"
    r"|catch(?:Throwable|Exception)\w*|(?:assertThat|then)(?!No[A-Z])\w*Exception(?:OfType)?"
    r"|(?:expect|verify)Error\w*|isCompletedExceptionally"
)
_CATCH_ALL = re.compile(r"\b(?:Throwable|Error|Assertion(?:Failed)?Error|ComparisonFailure)\b")
_TEST_MARK = re.compile(rb"@(?=(?:Parameterized)?Test\b)")
_FAILURE = re.compile(r"fail(?:Because\w+)?")
_LONGEST_CHAIN = 16
_A_DELTA = re.compile(r"\.?\d.*|[\w.]*(?i:eps|delta|toler|precision)\w*")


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
        classes=TYPES,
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
    binding_sign = None  # an enum's constant has none
    error_words = re.compile(rb"[Tt]hrow|ThatCode|Exception|Error|catch|expect")
    idle_calls = re.compile(
        rf"{LOGGING}|System\.(?:out|err)\.\w+|.*\.printStackTrace|Thread\.sleep|String\.format"
        r"|(?:Logger|LoggerFactory|LogManager)\.getLogger"
    )
    skipping_calls = re.compile(
        r"(?:Assum\w+\.)?assume[A-Z]\w*|Assumptions\.abort"
        r"|(?:Skip|TestAborted|AssumptionViolated)Exception"
    )

    def find_tests(self, tree: SyntaxTree, around: Surroundings) -> FileOfTests:
        tests = JavaTests(self, around)
        blocks = list(tests.blocks(tree.root))
        header_end = end_of_preamble(tree.root, _PREAMBLE)
        return FileOfTests(blocks, header_end, plain_functions=tests.plain_methods)

    def inline_tests(self, tree: SyntaxTree) -> list[Node]:
        """Return each `@Test` method, or the whole of an inner class that holds such."""
        found = []
        for annotation in tree.opened_by(_TEST_MARK, ("marker_annotation", "annotation")):
            method = annotation.parent.parent
            owner = method.inside_of(TYPES)
            found.append(owner if owner.parent.inside_of(TYPES) else method)
        return list(dict.fromkeys(found))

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
        return _expected_error(chain) or self._of_chain(chain)

    def _of_chain(self, chain: list[Node]) -> Assertion | None:
        node, start = chain[0], chain[-1]
        name, arguments = start["name"].text, start["arguments"].children
        owner = start["object"].text.rpartition(".")[2]
        if _FAILURE.fullmatch(name) and (not owner or "Assert" in owner):
            return Assertion(node, Relation.FAILS)
        is_bdd = name == "then" and owner in ("", "BDDAssertions") and len(chain) > 1
        if (name == "assertThat" or is_bdd) and arguments:
            claim = _fluent(chain, arguments)
            return claim._replace(live=False) if _is_never_reported(owner, node.data) else claim
        if name.startswith("assert") and name[6:7].isupper():
            return self._of_junit(node, name, arguments)
        return _of_mockito(chain, arguments) if name == "verify" else None

    def _of_junit(self, node: Node, name: str, arguments: list[Node]) -> Assertion:
        count = 1 if relation_of_matcher(name) in (Relation.TRUE, Relation.FALSE) else 2
        if len(arguments) > count and arguments[0].text.startswith('"'):
            last = arguments[-1]  # JUnit 4 puts a message first, and JUnit 5 last
            if count == 1 or not (last.text.startswith('"') or last.kind == "lambda_expression"):
                arguments = arguments[1:]
        if name in ("assertTrue", "assertFalse") and arguments:
            return self.claim(node, arguments[0], name == "assertTrue")
        has_delta = len(arguments) == 3 and _A_DELTA.fullmatch(arguments[2].text)
        is_near = name == "assertEquals" and has_delta and not arguments[0].text.startswith('"')
        return by_matcher(node, "assertClose" if is_near else name, arguments, expected_first=True)

    def catch(self, node: Node) -> Catch | None:
        if not node.kind.startswith("try_"):
            return None
        handlers = [child for child in node.children if child.kind == "catch_clause"]
        catching = (handler for handler in handlers if _CATCH_ALL.search(handler.first.text))
        handler = next(catching, ABSENT)
        return Catch(node["body"].children, bool(handler), handler) if handlers else None

    def cast_value(self, node: Node) -> Node:
        is_cast = node.kind == "cast_expression" and node["type"].text[0].isupper()
        return node["value"] if is_cast else ABSENT  # `(int) price` computes

    def skip_condition(self, call: Call) -> tuple[Node, bool]:
        if not call.name.startswith("assume"):
            return ABSENT, True
        conditions = (node for node in call.arguments if node.kind not in self.kinds.strings)
        condition = next(conditions, ABSENT)  # JUnit 4 puts a message first
        is_a_truth = call.name in ("assumeTrue", "assumeFalse")
        return condition if is_a_truth else condition.parent, call.name == "assumeFalse"

    def may_assert(self, call: Call, body: Node) -> bool:
        """An inherited method may. Awaitility's waits do, and so does REST Assured's `then()`."""
        is_inherited = "." not in call.callee and call.callee[:1].islower() and _inherits(body.data)
        return is_inherited or call.name in ("until", "untilAsserted") or ").then()." in call.callee


@lru_cache(maxsize=4)
def _inherits(data: bytes) -> bool:
    return b" extends " in data or b" implements " in data


def _expected_error(chain: list[Node]) -> Assertion | None:
    """Read `assertThrows(…)` and its kin, and JUnit 4's `thrown.expect(Short.class)`."""
    node, start = chain[0], chain[-1]
    is_rule = start["name"].text == "expect" and bool(start["object"])
    is_rule = is_rule and node["arguments"].first.kind == "class_literal"
    names = [link["name"].text for link in chain]
    is_rule |= names[-1] == "assertThatCode" and "isInstanceOf" in names
    if not (is_rule or any(map(_EXPECTATION.fullmatch, names))):
        return None
    code = start["arguments"].child({"lambda_expression"})
    given = (argument for link in reversed(chain) for argument in link["arguments"].children)
    code = code or node["arguments"].child({"lambda_expression"})  # `….isThrownBy(() -> f())`
    expected = tuple(argument for argument in given if argument != code)
    # `assertThatExceptionOfType(Short.class);` waits for an `isThrownBy` that never comes.
    is_unfinished = len(chain) == 1 and start["name"].text.endswith(
        ("Exception", "ExceptionOfType")
    )
    is_idle = is_unfinished and not code and node.parent.kind == "expression_statement"
    return Assertion(node, Relation.RAISES, code, expected, live=not is_idle)


def _is_never_reported(owner: str, file: bytes) -> bool:
    """Return True for AssertJ's soft assertions, in a file that never calls `assertAll`."""
    is_soft = bool(owner) and f"{owner} = new SoftAssertions(".encode() in file
    return is_soft and b"assertAll" not in file


def _of_mockito(chain: list[Node], arguments: list[Node]) -> Assertion | None:
    """Read `verify(till).open()`. A bare `verify(till);` checks nothing."""
    node = chain[0]
    if len(chain) > 1:
        given = (argument for argument in arguments if argument.text != "times(1)")
        return Assertion(node, Relation.OTHER, expected=(*given, *node["arguments"].children))
    if b"Mockito." in node.data:
        return Assertion(node, Relation.OTHER, live=node.parent.kind != "expression_statement")
    return None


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
    expected = tuple(argument for link in links for argument in link["arguments"].children)
    relation = relation_of_matcher(links[-1]["name"].text)
    is_whole = len(links) == 1 and (expected or relation is not Relation.ORDER)
    return Assertion(node, relation if is_whole else Relation.OTHER, subject, expected)


def _symbols(body: Node, prefix: str) -> Iterator[Symbol]:
    for node in members(body):
        if node.kind in _PREAMBLE:
            continue
        for name in filter(
            None, (declarator["name"].text for declarator in node.all("declarator") or [node])
        ):
            yield prefix + name, node.start, node.end
        if node.kind in TYPES:
            yield from _symbols(node["body"], f"{prefix}{node['name'].text}.")


JAVA = GRAMMAR = JavaGrammar()
