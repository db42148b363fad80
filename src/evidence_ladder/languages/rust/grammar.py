"""Rust: its symbols, its tests, also those inside a file of code, and its assertions."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from evidence_ladder.syntax.assertions import Assertion, Catch, Relation, by_matcher
from evidence_ladder.syntax.blocks import Block, FileOfTests, Row, Surroundings, end_of_preamble
from evidence_ladder.syntax.grammar import Call, Grammar, NodeKinds, Symbol, kinds
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree
from evidence_ladder.syntax.parsing import overwrite

_GRAMMAR = "tree_sitter_rust.language"
_PREAMBLE = kinds("use_declaration extern_crate_declaration inner_attribute_item")
_HOLDERS = kinds("mod_item impl_item trait_item")
_TABLES = kinds("rstest test_case test_matrix parameterized")
_TESTS = _TABLES | kinds("test quickcheck proptest wasm_bindgen_test test_log")
_NEVER_BUILT = re.compile(r"#\[cfg\((?:any\(\)|false|FALSE)\)\]")
_ROW = re.compile(r"#\[(?:case|test_case)\b")
_ONLY_FOR_TESTS = re.compile(
    r"cfg\(\s*(?:test|all\((?:[^()]*,)?\s*test\s*(?:,.*)?\))\s*\)", re.DOTALL
)
_LAZY = re.compile(r"(?:\w+::)*Lazy(?:Lock)?::new\b")
_LAZY_STATIC = re.compile(rb"(?:lazy_static::)?lazy_static!")
_STATIC_REF = re.compile(rb"(?s)static ref (\w+)(?:(?!static ref ).)*")

_FAILURES = kinds("panic unreachable todo unimplemented")
_ASSERTING = re.compile(r"(?:debug_|prop_)?assert(?:_\w+)?")
_ERROR_CAME = re.compile(
    r"(?<!!)\.is_err(?:_and)?\(|^(?:let )?Err\(|^(?:assert_)?matches!\(.*?,\s*Err\(|\.err\(\)$",
    re.DOTALL,
)
_NO_ERROR_CAME = re.compile(r"\.is_ok\(\)$|^let Ok\(")
_UNWRAPPING = re.compile(r"(?:unwrap|expect)_err")


class RustGrammar(Grammar):
    parsers = (_GRAMMAR,)
    patches = (
        overwrite(rb"\b(?:un)?safe(?= (?:fn|static|extern) )", b" "),
        overwrite(rb"(?<=&)raw\b(?! +(?:const|mut)\b)", b"_"),  # a variable named `raw`
        overwrite(rb"(?<![\w'])(?:str|try|gen)(?=!)", b"_"),  # macros named like keywords
        overwrite(rb"[~$]", b"_"),  # in a macro's tokens
    )
    kinds = NodeKinds(
        blocks=kinds("source_file block declaration_list else_clause"),
        functions=kinds("function_item closure_expression"),
        classes=kinds("impl_item trait_item mod_item"),
        calls=kinds("call_expression macro_invocation"),
        strings=kinds("string_literal raw_string_literal"),
        parentheses=kinds("parenthesized_expression"),
        imports=kinds("use_declaration extern_crate_declaration"),
        names=kinds("identifier"),
        literals=kinds("boolean_literal integer_literal float_literal char_literal"),
        collections=kinds("array_expression tuple_expression"),
        operators=kinds("binary_expression unary_expression"),
        branches=kinds("if_expression while_expression"),
        loops={"for_expression": "value"},
        bindings={
            **dict.fromkeys(("const_item", "static_item"), ("name", "value")),
            "let_declaration": ("pattern", "value"),
            "assignment_expression": ("left", "right"),
        },
        exits=kinds("return_expression break_expression continue_expression"),
    )
    error_words = re.compile(rb"[Ee]rr|is_ok|Ok\(|!(?<!assert_eq!)(?<!assert!)(?<!vec!)\(")
    idle_calls = re.compile(
        r"e?print(?:ln)?|dbg|format|vec|Ok|Some|(?:(?:std\.)?thread\.)?sleep"
        r"|(?:(?:log|tracing)\.)?(?:trace|debug|info|warn|error)"
    )

    def find_tests(self, tree: SyntaxTree, around: Surroundings) -> FileOfTests:
        return FileOfTests(
            list(self._blocks(tree.root)),
            end_of_preamble(tree.root, _PREAMBLE),
            plain_functions=_named_only_once(list(_unmarked_functions(tree.root)), tree.data),
        )

    def _blocks(self, body: Node) -> Iterator[Block]:
        for node, attributes in _items(body):
            names = [_name_of(attribute) for attribute in attributes]
            block = Block(
                node,
                node["name"].text,
                node["body"],
                attributes=next(iter(attributes), ABSENT),
                disabled=any(_NEVER_BUILT.fullmatch(mark.text) for mark in attributes),
            )
            if node.kind == "mod_item" and (inner := list(self._blocks(node["body"]))):
                yield block._replace(is_test=False, inner=inner)
            elif node.kind == "function_item" and not _TESTS.isdisjoint(names):
                yield block._replace(
                    # An ignored test is often run on purpose, so the mark does not disable it.
                    skips=[
                        attribute
                        for attribute in attributes
                        if re.search(r"\bignore\b", attribute.text)
                    ],
                    is_ignored="ignore" in names,
                    expects_error="should_panic" in names,
                    # QuickCheck checks the result, and so does `#[test_case(1 => 2)]`.
                    self_checking=node["return_type"].text in ("bool", "TestResult")
                    or any("=>" in attribute.text for attribute in attributes),
                    rows=[
                        Row(attribute, {}) for attribute in attributes if _ROW.match(attribute.text)
                    ],
                    parameterized=not _TABLES.isdisjoint(names),
                    collected=not any(map(_is_conditional, attributes)),
                )
            elif "macro_invocation" in (node.kind, node.first.kind):
                yield from _tests_in_macro(
                    node.first if node.kind == "expression_statement" else node
                )

    def symbols(self, tree: SyntaxTree) -> Iterator[Symbol]:
        return _symbols(tree.root, "")

    def inline_tests(self, tree: SyntaxTree) -> list[Node]:
        return list(_test_parts(tree.root))

    def is_executable(self, tree: SyntaxTree) -> bool:
        tests = set(self.inline_tests(tree))
        code = self.kinds.functions | {"token_tree"}
        return any(
            node not in tests
            and node.kind in code
            and (node.kind != "token_tree" or node.text.count("fn "))
            for node in tree.root.find(
                code | {test.kind for test in tests},
                stop=lambda child: child in tests or child.kind in code,
            )
        )

    def lazy_variable(self, statement: Node, offset: int) -> tuple[str, str] | None:
        if statement.kind == "static_item" and _LAZY.match(statement["value"].text):
            return statement["name"].text, statement.text
        data, opening = statement.data, b"static ref "
        if not _LAZY_STATIC.match(data, statement.start):
            return None
        start = data.rfind(opening, statement.start, offset + len(opening))
        item = _STATIC_REF.match(data, start, statement.end) if start >= 0 else None
        return (item[1].decode(), item[0].decode()) if item else None

    def call(self, node: Node) -> Call:
        if node.kind != "macro_invocation":
            return super().call(node)
        return Call(self.callee(node, node["macro"].end), _macro_arguments(node))

    def inside(self, node: Node) -> list[Node]:
        return _macro_arguments(node) if node.kind == "macro_invocation" else node.children

    def assertion(self, node: Node) -> Assertion | None:
        if node.kind == "macro_invocation":
            return self._of_macro(node)
        if node.kind == "call_expression" and _UNWRAPPING.fullmatch(node["function"]["field"].text):
            return Assertion(node, Relation.RAISES, node["function"]["value"])
        if node.kind == "let_declaration" and _panics(node["alternative"]):
            is_error = node["pattern"].text.startswith("Err(")
            return Assertion(node, Relation.RAISES, node["value"]) if is_error else None
        if node.kind == "match_expression":
            arms = node["body"].children
            passing = [arm["pattern"].text for arm in arms if not _panics(arm["value"])]
            if 0 < len(passing) < len(arms) and all(
                pattern.startswith("Err(") for pattern in passing
            ):
                return Assertion(node, Relation.RAISES, node["value"])
        return None

    def _of_macro(self, node: Node) -> Assertion | None:
        name = node["macro"].text.rpartition(":")[2]
        if name in _FAILURES:
            return Assertion(node, Relation.FAILS)
        if not _ASSERTING.fullmatch(name):
            return _of_own_macro(node, name)
        arguments = _macro_arguments(node)
        if name.endswith("assert") and arguments:
            assertion = self.claim(node, arguments[0])
        else:
            assertion = by_matcher(node, name, arguments)
        _, relation, subject, expected, *_ = assertion
        if relation is Relation.FALSE:
            is_error = bool(_NO_ERROR_CAME.search(subject.text))
        elif relation in (Relation.TRUE, Relation.EQUAL):
            is_error = any(_ERROR_CAME.search(operand.text) for operand in (subject, *expected))
            is_error &= [operand.text for operand in expected] not in (["false"], ["None"])
            is_error &= not ("||" in subject.text and ".is_ok()" in subject.text)
        else:
            is_error = name.startswith("assert_err") or (
                name == "assert_matches" and bool(_ERROR_CAME.search(node.text))
            )
        is_error |= relation is not Relation.UNEQUAL and bool(
            re.search(r"\.(?:unwrap|expect)_err\(", node.text)
        )
        return assertion._replace(relation=Relation.RAISES) if is_error else assertion

    def guard(self, node: Node, condition: Node, holds: bool) -> Assertion:
        if (_ERROR_CAME if holds else _NO_ERROR_CAME).search(condition.text):
            return Assertion(node, Relation.RAISES, condition)
        return self.claim(node, condition, holds)

    def catch(self, node: Node) -> Catch | None:
        """`let _ = catch_unwind(…)`: a panic whose result nothing looks at."""
        if node.kind == "let_declaration" and not node["pattern"].text.startswith("_"):
            return None
        call = {"let_declaration": node["value"], "expression_statement": node.first}.get(
            node.kind, ABSENT
        )
        if call["function"].text.removesuffix(".ok").partition("(")[0].endswith("catch_unwind"):
            return Catch([call], True)
        return None

    def cast_value(self, node: Node) -> Node:
        """Take `.expect("why")` as `.unwrap()`: its text is no input."""
        is_unwrapped = node["function"]["field"].text in ("expect", "unwrap")
        return node["function"]["value"] if is_unwrapped else ABSENT

    def may_assert(self, call: Call, body: Node) -> bool:
        """Unwrapping asserts that there is a value, and a test's own macro most often asserts."""
        return f"{call.name}!" in body.text or ")?" in body.text or call.name in ("unwrap", "Err")


def _of_own_macro(call: Node, name: str) -> Assertion | None:
    """Read a call of one of the file's macros as an assertion that expects what the macro says."""
    if f"macro_rules! {name} ".encode() not in call.data:
        return None
    root = call
    while root.parent:
        root = root.parent
    macros = (node for node in root.find({"macro_definition"}) if node["name"].text == name)
    body = next(macros, ABSENT).child({"macro_rule"})["right"]
    if "assert" not in body.text:
        return None
    is_error = "Err(" in body.text or _ERROR_CAME.search(body.text)
    relation = Relation.RAISES if is_error else Relation.OTHER
    return Assertion(call, relation, call.child({"token_tree"}), (body,))


def _items(body: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Yield each item with its attributes, which the grammar puts before it and not in it."""
    attributes: list[Node] = []
    for node in body.children:
        if node.kind == "attribute_item":
            attributes.append(node)
        else:
            yield node, attributes
            attributes = []


def _unmarked_functions(body: Node) -> Iterator[str]:
    """Yield the functions that would be tests, if they had the attribute."""
    for node, attributes in _items(body):
        if node.kind == "mod_item":
            yield from _unmarked_functions(node["body"])
        elif node.kind == "function_item" and not node["parameters"].first:
            marks = set(map(_name_of, attributes))
            if marks <= {"allow", "ignore", "should_panic"}:
                yield node["name"].text


def _named_only_once(names: list[str], data: bytes) -> list[str]:
    """A macro or a harness may make a test of a function that it is given."""
    uses = Counter(re.findall(rb"\w+", data) if names else ())
    return [name for name in names if uses[name.encode()] == 1]


def _name_of(attribute: Node) -> str:
    return attribute.first.first.text.rpartition(":")[2]


def _is_conditional(attribute: Node) -> bool:
    return _name_of(attribute) == "cfg" and attribute.first.text != "cfg(test)"


def _is_for_tests(attributes: list[Node]) -> bool:
    return any(
        _ONLY_FOR_TESTS.fullmatch(attribute.first.text) or _name_of(attribute) in _TESTS
        for attribute in attributes
    )


def _test_parts(body: Node) -> Iterator[Node]:
    """Yield the items that only a test build has, each after its attributes."""
    if _is_for_tests([child for child in body.children if child.kind == "inner_attribute_item"]):
        yield body
        return
    for node, attributes in _items(body):
        if _is_for_tests(attributes):
            yield from (*attributes, node)
        elif node.kind in _HOLDERS:
            yield from _test_parts(node["body"])


def _tests_in_macro(macro: Node) -> Iterator[Block]:
    """`proptest! { #[test] fn a(…) {…} }`, of which the tree has only tokens."""
    tokens = macro.child({"token_tree"}).parts
    marked = ABSENT
    for index, token in enumerate(tokens[1:-1], 1):
        if token.text == "[test]":
            marked = tokens[index - 1]
        elif marked and tokens[index - 1].text == "fn":
            body = next((token for token in tokens[index:] if token.text.startswith("{")), token)
            yield Block(body, token.text, ABSENT, attributes=marked, label=token)
            marked = ABSENT


def _symbols(body: Node, prefix: str) -> Iterator[Symbol]:
    for node, attributes in _items(body):
        name = node["name"].text
        if node.kind == "impl_item":  # as a class does, a type takes in its methods
            owner = node["type"]
            while inner := owner["type"] or owner["name"]:
                owner = inner
            name = owner.text
        if name and not _is_for_tests(attributes):
            yield prefix + name, [*attributes, node][0].start, node.end
            if node.kind in _HOLDERS or node.kind == "function_item":
                yield from _symbols(node["body"], f"{prefix}{name}.")


@lru_cache(maxsize=8)
def _macro_arguments(macro: Node) -> list[Node]:
    """Return the arguments as expressions, or none if they are in a syntax of the macro's own."""
    return macro.child({"token_tree"}).reparsed(_GRAMMAR).first.children


def _panics(node: Node) -> bool:
    while node.kind in ("block", "expression_statement"):
        node = (node.children or [ABSENT])[-1]
    return node["macro"].text in _FAILURES or node.text.startswith("assert!(false")


RUST = GRAMMAR = RustGrammar()
