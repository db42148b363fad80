"""JavaScript and TypeScript, with or without JSX, and the assertions of their test libraries."""

import re
from collections.abc import Iterator

from evidence_ladder.languages.javascript.syntax import (
    FUNCTIONS,
    Chain,
    chain_of,
    first_name,
    first_parameter,
    is_executable,
    named_in,
    unwrapped,
)
from evidence_ladder.languages.javascript.tests import find_blocks
from evidence_ladder.languages.javascript.waiting import is_not_awaited, is_too_late
from evidence_ladder.syntax.assertions import (
    Assertion,
    Catch,
    Relation,
    by_matcher,
    negated,
    relation_of_matcher,
)
from evidence_ladder.syntax.blocks import FileOfTests, Surroundings, end_of_preamble
from evidence_ladder.syntax.grammar import LOGGING, Call, Grammar, NodeKinds, Symbol, kinds
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree
from evidence_ladder.syntax.parsing import overwrite, parse_with

_TSX = "tree_sitter_typescript.language_tsx"
_GRAMMARS = {
    **dict.fromkeys(("ts", "mts", "cts"), ("tree_sitter_typescript.language_typescript",)),
    "tsx": (_TSX,),
}
_IMPORT = rb"""import\(\s*+(?:"[^"\n]*+"|'[^'\n]*+')\s*+\)"""
# Without this, `test.each<Row>` before a template is taken for two comparisons.
_TYPED_TABLE = overwrite(rb"(?<=\.each)<[^`()]{1,500}>(?=`)", b" ")
_CASTS = kinds("as_expression satisfies_expression non_null_expression")
_PREAMBLE = kinds("hash_bang_line import_statement lexical_declaration variable_declaration")

# Of Jest and Vitest, node:assert, Chai, Jasmine, AVA and Deno.
_EXPECTATION = re.compile(
    r"toThrow\w*|toHaveThrown|toBeRejected\w*|toReject\w*|rejects|rejected(?:With)?|isRejected"
    r"|[tT]hrows?(?:Async)?|assert(?:Throws|Rejects)|reverted(?:With\w*)?"
)
_EXPECT = re.compile(rb"(?:await )?(?:\w+\.)?expect(?:Async|\.soft|\.poll|\.element)?\s*[(<]")
_NEEDS_MORE = re.compile("to[A-Z]|(?:rejects|resolves|not)$")
_HOLDERS_OF_ASSERTS = kinds("chai t ctx context")
_IMPORTED_ALONE = kinds(
    "throws rejects assertThrows assertRejects ok equal strictEqual deepEqual deepStrictEqual "
    "notEqual notStrictEqual assertEquals fail"
)
# Testing Library's queries and waits throw, and a promise or callback that never ends times out.
_FAILING_CALLS = re.compile(r"(?:get|find)(?:All)?By[A-Z]\w*|waitFor\w*|reject|done")


def _end_before_generic_signatures(data: bytes) -> bytes:
    """With no semicolon before it, the `<T>` of `<T>(a: T): T` is taken for the line above's."""
    code = rb"^[ \t]*+[^/*\s][^\n]*+(?<=[\w>\])'\"])(?<!=>)\n"
    gap = rb"(?:[ \t]*+(?:[/*][^\n]*+)?\n)*+"
    signature = rb"<(?:\n|(?:const )?[A-Z]\w*+(?:>\(|,| extends | = ))"
    pattern = rb"(?m)(%b%b[ \t]*)[ \t](?=%b)" % (code, gap, signature)
    return re.sub(pattern, rb"\1;", re.sub(pattern, rb"\1;", data))  # matches may overlap


_ASSERTION_STARTS = _HOLDERS_OF_ASSERTS | _IMPORTED_ALONE | kinds("expect expectAsync assert")


class JavaScriptGrammar(Grammar):
    parsers = ("tree_sitter_javascript.language", _TSX)  # TSX reads most of Flow's types
    patches = (
        overwrite(rb"(?<=typeof )" + _IMPORT, b"_"),  # importOriginal<typeof import("./a")>()
        overwrite(_IMPORT + rb"(?=\.[A-Z])", b"_"),
        overwrite(rb"(?<=export )type(?= \*)|(?<=import )defer(?= \*)", b" "),
        overwrite(rb"""(?<=["'] )with \{ ?type: ?["']\w+["'] ?\}""", b" "),
        overwrite(
            rb"(?:(?<=<)|(?<=, )|(?<=  )|(?<=\t))(?:in out|in|out)(?= [A-Z]\w*(?:[,>\n]| =| ext))",
            b" ",
        ),
        _end_before_generic_signatures,
        overwrite(rb"(?<=<)<(?=[A-Z]\w*(?:>\(| extends ))[^<>]*>", b" "),  # `f<<T>(a: T) => T>()`
        overwrite(rb"\babstract(?=\??:)", b"_"),
        overwrite(rb"(?<=  )global(?= \{)", b" "),
        overwrite(rb"(?<=\\)[ux]", b"_"),  # String.raw`C:\users` holds no escape
        overwrite(rb"&", b"|"),  # bare in JSX text; as operators, the two fit the same places
    )
    kinds = NodeKinds(
        blocks=kinds("program statement_block else_clause class_body"),
        functions=FUNCTIONS
        | kinds("function_declaration generator_function_declaration method_definition"),
        classes=kinds("class class_declaration abstract_class_declaration"),
        calls=kinds("call_expression new_expression"),
        strings=kinds("string template_string"),
        parentheses=kinds("parenthesized_expression"),
        types=kinds("literal_type"),
        imports=kinds("import_statement"),
        names=kinds("identifier shorthand_property_identifier"),
        literals=kinds("true false null undefined number"),
        collections=kinds("array object pair"),
        operators=kinds("binary_expression unary_expression"),
        branches=kinds("if_statement while_statement"),
        loops={"for_in_statement": "right"},
        bindings={
            "variable_declarator": ("name", "value"),
            "assignment_expression": ("left", "right"),
            "augmented_assignment_expression": ("left", "right"),
            "public_field_definition": ("name", "value"),
            "field_definition": ("property", "value"),
            "enum_assignment": ("name", "value"),
        },
        exits=kinds("return_statement break_statement continue_statement"),
        throws=kinds("throw_statement"),
    )
    declaration_sign = re.compile(b"[={]")
    error_words = re.compile(rb"[Tt]hrow|[Rr]eject|revert|catch|\.then\(")
    idle_calls = re.compile(
        rf"{LOGGING}|console\.\w+|process\.std(?:out|err)\.write|t\.(?:log|diagnostic|comment|end)"
        r"|test\.(?:step|slow|setTimeout|info)|Promise\.resolve|JSON\.stringify"
        r"|Promise|setTimeout|Date(?:\.now)?"
    )
    skipping_calls = re.compile(
        r"(?:test|testInfo|t|this|ctx|context)\.(?:skip|fixme|todo)|test(?:Info)?\.fail|pending|skip"
    )

    def parse(self, path: str, text: str) -> SyntaxTree:
        parsers = _GRAMMARS.get(path.rpartition(".")[2].lower(), self.parsers)
        return parse_with(parsers, text, self.patches, always=[_TYPED_TABLE])

    def find_tests(self, tree: SyntaxTree, around: Surroundings) -> FileOfTests:
        return FileOfTests(
            find_blocks(self, tree.root, around), end_of_preamble(tree.root, _PREAMBLE)
        )

    def symbols(self, tree: SyntaxTree) -> Iterator[Symbol]:
        return named_in(tree.root)

    def is_executable(self, tree: SyntaxTree) -> bool:
        return is_executable(tree.root)

    def inline_tests(self, tree: SyntaxTree) -> list[Node]:
        """Return Vitest's `if (import.meta.vitest) {…}`, and each `Deno.test(…)`."""
        if b"import.meta.vitest" not in tree.data and b"Deno.test" not in tree.data:
            return []
        return [node for node in tree.root.children if _is_only_for_tests(node)]

    def call(self, node: Node) -> Call:
        arguments, callee = node["arguments"], node["function"] or node["constructor"]
        if arguments.kind == "arguments":
            listed = arguments.children
        else:  # a tagged template, or `new` with no brackets
            listed = [arguments] if arguments else []
        return Call(self.callee(callee, callee.end), listed)

    def assertion(self, node: Node) -> Assertion | None:
        if node.kind not in ("call_expression", "member_expression"):
            return None
        start = first_name(node)
        if start and start not in _ASSERTION_STARTS and b"should" not in node.code:
            return None
        chain = chain_of(node)
        if chain.names[-1] in ("catch", "then") and self.catch(node):
            return None
        names = chain.names[1:] if chain.names[0] in _HOLDERS_OF_ASSERTS else chain.names
        if names[:1] in (["expect"], ["expectAsync"]) and _EXPECT.match(node.data, node.start):
            return _expectation(node, Chain(names[1:], chain.arguments))
        if "should" in names[1:]:  # Chai's and Cypress's
            return Assertion(node, _relation(names[names.index("should", 1) + 1 :]))
        if node.kind != "call_expression" or len(chain.arguments) != 1 or not names:
            return None
        return self._plain_assertion(node, chain.names, names)

    def _plain_assertion(
        self, node: Node, written: list[str], names: list[str]
    ) -> Assertion | None:
        """Read one call, such as `t.assert.equal(a, b)`. `names` lacks a holder like that `t`."""
        name, arguments = names[-1], self.call(node).arguments
        if written in (["t", "plan"], ["expect", "assertions"], ["expect", "hasAssertions"]):
            return Assertion(node, Relation.COUNT, expected=tuple(arguments), catchable=False)
        if names[0] == "expect":
            return Assertion(node, Relation.FAILS) if name in ("fail", "unreachable") else None
        if names[0] == "assert" or (written == [name] and name in _IMPORTED_ALONE):
            return self._asserted(node, name, arguments)
        if written == ["t", name]:  # AVA's and tape's, which record a failure and do not throw
            assertion = self._asserted(node, name, arguments)._replace(catchable=False)
            if assertion.relation is not Relation.OTHER or name == "pass":
                return assertion._replace(live=name != "pass")
        return None

    def _asserted(self, node: Node, name: str, arguments: list[Node]) -> Assertion:
        if name == "fail":
            return Assertion(node, Relation.FAILS)
        if _EXPECTATION.fullmatch(name) and arguments:
            return Assertion(node, Relation.RAISES, arguments[0], tuple(arguments[1:]))
        if name in ("assert", "ok") and arguments:
            return self.claim(node, arguments[0])
        return by_matcher(node, name, arguments)

    def catch(self, node: Node) -> Catch | None:
        if node.kind == "try_statement" and node["handler"]:
            return Catch(node["body"].children, True, node["handler"])
        if node.kind == "call_expression" and node["function"]["property"].text == "catch":
            handler = unwrapped(node["arguments"].first)
            if handler["body"] or self.idle_calls.fullmatch(handler.text):
                then = node["function"]["object"]
                is_after_then = then["function"]["property"].text == "then"
                otherwise = unwrapped(then["arguments"].first)["body"] if is_after_then else ABSENT
                return Catch([node["function"]], True, handler, otherwise)
        if node.kind == "call_expression" and node["function"]["property"].text == "then":
            callbacks = [unwrapped(argument) for argument in node["arguments"].children]
            if len(callbacks) == 2 and all(callback["body"] for callback in callbacks):
                return Catch([node["function"]], False, callbacks[1], callbacks[0]["body"])
        return None

    def cast_value(self, node: Node) -> Node:
        return node.first if node.kind in _CASTS else ABSENT

    def skip_condition(self, call: Call) -> tuple[Node, bool]:
        first = next(iter(call.arguments), ABSENT)
        return (ABSENT if first.kind in self.kinds.strings else first), True

    def is_too_late(self, call: Node) -> bool:
        return is_too_late(call)

    def is_not_awaited(self, statement: Node) -> bool:
        return is_not_awaited(statement)

    def may_assert(self, call: Call, body: Node) -> bool:
        own = first_parameter(body.parent)
        values = (pair["value"] for argument in call.arguments for pair in argument.children)
        is_given = own and any(argument.text == own for argument in (*call.arguments, *values))
        return bool(is_given or own == call.callee or _FAILING_CALLS.fullmatch(call.name))


def _is_only_for_tests(statement: Node) -> bool:
    if statement.kind == "if_statement":
        is_vitests = unwrapped(statement["condition"]).text == "import.meta.vitest"
        return is_vitests and not statement["alternative"]
    return statement.first["function"].text == "Deno.test"


def _expectation(node: Node, chain: Chain) -> Assertion:
    """`expect(a).not.toBe(b)`, from the names that follow `expect`."""
    names = [name for name in chain.names if name not in ("soft", "poll", "element")]
    subject = chain.arguments[0].first if chain.arguments else ABSENT
    expected = tuple(
        argument for arguments in chain.arguments[1:] for argument in arguments.children
    )
    # `expect(a)` checks nothing, nor does a matcher of Jest's that is not called.
    is_uncalled = not names or (node.kind != "call_expression" and _NEEDS_MORE.match(names[-1]))
    is_statement = is_uncalled and node.parent.kind in ("expression_statement", "await_expression")
    relation = _relation(names)
    if relation is Relation.ORDER and not expected:
        relation = Relation.OTHER
    return Assertion(node, relation, subject, expected, not is_statement, "soft" not in chain.names)


def _relation(names: list[str]) -> Relation:
    before_not = names[: names.index("not")] if "not" in names else names
    if any(map(_EXPECTATION.fullmatch, before_not)):
        return Relation.RAISES
    relation = relation_of_matcher(names[-1]) if names else Relation.OTHER
    return negated(relation) if "not" in names else relation


JAVASCRIPT = GRAMMAR = JavaScriptGrammar()
