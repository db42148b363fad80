"""Python: its symbols, and the assertions of pytest, unittest and their kin."""

import re
from collections.abc import Iterator

from evidence_ladder.languages.python.assertions import assertion_of, catch_of
from evidence_ladder.languages.python.tests import (
    DEFINITIONS,
    assigned,
    find_tests,
    namespace_statements,
    undecorated,
)
from evidence_ladder.syntax.assertions import Assertion, Catch
from evidence_ladder.syntax.blocks import FileOfTests, Surroundings
from evidence_ladder.syntax.grammar import LOGGING, Call, Grammar, NodeKinds, Symbol, kinds
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree
from evidence_ladder.syntax.parsing import overwrite

_STRING_OR_COMMENT = (
    rb'"""(?:[^\\]|\\.)*?(?:"""|\Z)|'
    rb"'''(?:[^\\]|\\.)*?(?:'''|\Z)|"
    rb""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|#[^\n]*+\n|\\\n"""
)
_TYPE_PARAMETERS = rb"\b(?:def|class|type) +\w+\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*+\])*+\])*+\]"


def _join_bracketed_lines(data: bytes) -> bytes:
    """The grammar takes a line in brackets that is indented too little for the end of a block."""
    depth = 0

    def joined(token: re.Match[bytes]) -> bytes:
        nonlocal depth
        depth += (token[0] in b"([{") - (token[0] in b")]}")
        return b" " if token[0] == b"\n" and depth > 0 else token[0]

    return re.sub(_STRING_OR_COMMENT + rb"|[][(){}\n]", joined, data, flags=re.DOTALL)


def _list_type_defaults(data: bytes) -> bytes:
    """The grammar knows no `class Box[T = int]`, but does know `class Box[T, int]`."""
    return re.sub(_TYPE_PARAMETERS, lambda found: found[0].replace(b"=", b","), data)


_NOT_WRITTEN = re.compile(r"pass$|raise NotImplementedError")

_ASSERT, _RETURN = re.compile(b"assert"), re.compile(b"return")


class PythonGrammar(Grammar):
    parsers = ("tree_sitter_python.language",)
    patches = (
        _join_bracketed_lines,
        _list_type_defaults,
        overwrite(rb"(?<=\blazy) (?=import |from )", b";"),
        overwrite(rb"(?<=[=,n] )\*(?=[(\[{])", b" "),  # `a = *(b), c` and `return *[a], b`
    )
    kinds = NodeKinds(
        blocks=kinds("module block else_clause"),
        functions=kinds("function_definition lambda"),
        classes=kinds("class_definition"),
        calls=kinds("call"),
        strings=kinds("string concatenated_string"),
        parentheses=kinds("parenthesized_expression"),
        imports=kinds("import_statement import_from_statement future_import_statement"),
        names=kinds("identifier"),
        literals=kinds("integer float true false none ellipsis"),
        collections=kinds("list tuple set dictionary pair expression_list"),
        operators=kinds(
            "binary_operator boolean_operator comparison_operator not_operator unary_operator"
        ),
        branches=kinds("if_statement elif_clause while_statement"),
        loops={"for_statement": "right"},
        bindings={"assignment": ("left", "right"), "augmented_assignment": ("left", "right")},
        exits=kinds("return_statement break_statement continue_statement"),
        throws=kinds("raise_statement"),
    )
    declaration_sign = re.compile(b"=|def ")
    error_words = re.compile(rb"aises|except|assertFailure")
    idle_calls = re.compile(
        rf"{LOGGING}|print|(?:pprint\.)?pp(?:rint)?|sys\.std(?:out|err)\.\w+|warnings\.warn"
        r"|(?:time\.|asyncio\.)?sleep|logging\.\w+|traceback\.\w+|.*[\"']\.format|.*\.subTest"
        r"|(?:datetime\.)+now|time\.time"
    )
    skipping_calls = re.compile(r"pytest\.(?:skip|xfail)|self\.skipTest|(?:unittest\.)?SkipTest")

    def find_tests(self, tree: SyntaxTree, around: Surroundings) -> FileOfTests:
        return find_tests(self, tree, around)

    def symbols(self, tree: SyntaxTree) -> Iterator[Symbol]:
        return _symbols(tree.root, "", variables=True)

    def is_executable(self, tree: SyntaxTree) -> bool:
        code = [node for node in tree.root.children if not self.is_docstring(node)]
        if any(node.kind in DEFINITIONS for node in code):
            code = [node for node in code if node.kind not in self.kinds.imports]
        return not all(map(self._is_stub, code))

    def _is_stub(self, node: Node) -> bool:
        """Return True for `...`, and for a function or a protocol that holds nothing else."""
        if node.kind not in DEFINITIONS:
            return node.end - node.start == len("...") and node.text == "..."
        definition = undecorated(node)
        body = [part for part in definition["body"].children if not self.is_docstring(part)]
        if definition.kind == "class_definition":
            if not re.search(r"\b(?:Protocol|ABC|ABCMeta)\b", definition["superclasses"].text):
                return False
            body = [part for part in body if not part.first["type"] or part.first["right"]]
        return all(self._is_stub(part) or _NOT_WRITTEN.match(part.text) for part in body)

    def inline_tests(self, tree: SyntaxTree) -> list[Node]:
        if b"def test" not in tree.data:
            return []
        return [node for node in tree.root.children if _is_surely_a_test(undecorated(node))]

    def remarks(self, tree: SyntaxTree) -> list[Node]:
        statements = tree.root.find({"expression_statement"}, stop=bool)
        remarks = [*tree.comments, *filter(self.is_docstring, statements)]
        return sorted(remarks, key=lambda node: node.start)

    def is_docstring(self, node: Node) -> bool:
        """Return True if it is a statement that is only a plain string."""
        if node.kind != "expression_statement" or node.first.kind not in self.kinds.strings:
            return False
        return len(node.children) == 1 and not node.holds({"interpolation"})

    def call(self, node: Node) -> Call:
        arguments = node["arguments"]
        listed = arguments.children if arguments.kind == "argument_list" else [arguments]
        return Call(self.callee(node, arguments.start), listed)

    def assertion(self, node: Node) -> Assertion | None:
        return assertion_of(self, node)

    def catch(self, node: Node) -> Catch | None:
        return catch_of(node)

    def cast_value(self, node: Node) -> Node:
        if node.kind != "call" or node["function"].code not in (b"cast", b"typing.cast", b"t.cast"):
            return ABSENT
        arguments = node["arguments"].children
        return arguments[1] if len(arguments) == 2 else ABSENT

    def may_assert(self, call: Call, body: Node) -> bool:
        """A fixture that is itself called is most often a helper."""
        parameters = body.parent["parameters"].children
        return call.callee in (parameter.first.text or parameter.text for parameter in parameters)


def _is_surely_a_test(node: Node) -> bool:
    """Return False for code that is only named like one: `def test_connection(host)`."""
    if node.kind == "class_definition":
        is_case = any(base.text.endswith("TestCase") for base in node["superclasses"].children)
        return is_case and "def test" in node.text
    if not node["name"].text.startswith("test_") or node["parameters"].first:
        return False
    checks = any(node.find({"assert_statement"}, sign=_ASSERT)) or "pytest.raises(" in node.text
    return checks and not any(node.find({"return_statement"}, sign=_RETURN))


def _symbols(body: Node, prefix: str, variables: bool) -> Iterator[Symbol]:
    for statement, _ in namespace_statements(body):
        if statement.kind in DEFINITIONS:
            node = undecorated(statement)
            name = prefix + node["name"].text
            yield name, statement.start, _end_of_code(node)
            yield from _symbols(node["body"], f"{name}.", node.kind == "class_definition")
        elif variables:
            for name, _ in assigned(statement):
                yield prefix + name, statement.start, statement.end


def _end_of_code(node: Node) -> int:
    """Return where a definition ends, less the comments that end its body."""
    if node.data.find(b"#", node.data.rfind(b"\n", 0, node.end), node.end) < 0:
        return node.end
    while node.kind not in PYTHON.kinds.strings and (parts := node.parts):
        node = parts[-1]
    return node.end


PYTHON = GRAMMAR = PythonGrammar()
