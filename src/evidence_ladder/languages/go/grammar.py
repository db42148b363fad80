"""Go: its symbols, its build tags, and the assertions of `testing` and testify."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from evidence_ladder.languages.go import CONSTRAINT, needs_integration_tag
from evidence_ladder.languages.go.ginkgo import gomega_assertion
from evidence_ladder.languages.go.tests import ERROR, find_blocks, receiver_type
from evidence_ladder.model.laws import Level
from evidence_ladder.syntax.assertions import Assertion, Relation, by_matcher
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

_PREAMBLE = kinds("package_clause import_declaration")
_SPECS = kinds("type_spec type_alias var_spec const_spec")

_PARKED = re.compile(
    rb"\nfunc (?:(?:_|x|X|[sS]kip_?|[dD]isabled_?)T|t)est(\w+)\(\w+ \*testing\.T\)"
)
_TESTING_TYPE = re.compile(rb"testing\.(?:TB|[TBF])\b")
_TESTER = re.compile(rb"\b(\w++) \*?testing\.(?:TB|[TBF])\b")
_MAKES_AN_ASSERTER = re.compile(rb"\.(?:New|Require|Assert)\(")
_SUITE = re.compile(rb"func \((\w++) \*?\w++\) Test")
_MADE_ASSERTER = re.compile(rb"\b(\w++) := (?:assert\.New|require\.New|\w+\.Require|\w+\.Assert)\(")
_FAILURE = re.compile(r"(?:Fatal|Error)f?|Fail(?:Now)?")
_ABORTS = ("panic", "log.Fatal", "log.Fatalf", "log.Fatalln", "Fail", "ginkgo.Fail")
_EXPECTATION = re.compile(r"Error(?:Is|As|Contains)?|EqualError|Panics(?:With\w+)?")
_OF_TESTIFY = re.compile(
    r"(?:Not?)?(?:Equal\w*|Exactly|Same|True|False|Nil|Empty|Zero|Len|Contains|Subset|Regexp"
    r"|Error\w*|Panics\w*|ElementsMatch|Greater\w*|Less\w*|In(?:Delta|Epsilon)\w*|IsType|\w+Eq"
    r"|Eventually\w*|Never|Within\w+|Implements|\w+Exists|Positive|Negative|Condition|Fail\w*)f?"
)
_LIBRARIES = ("assert", "require", "qt", "must", "test")
_CHECKERS = {"Equals": "Equal", "DeepEquals": "Equal", "ErrorMatches": "ErrorContains"}
_CHECKERS |= {"IsNil": "Nil", "IsNotNil": "NotNil", "IsTrue": "True", "IsFalse": "False"}
_ERROR_CAME = re.compile(rf"{ERROR} != nil &&|&& {ERROR} != nil")
_NO_ERROR_CAME = re.compile(
    rf"{ERROR} == nil|!errors\.(?:Is|As)\({ERROR}, (?!nil)|\({ERROR} != nil\) [!=]= "
    rf"|{ERROR} != (?:(?:\w+\.)?(?:Err|EOF)|\w+\.\w*[eE]rr)"
    rf"|Code\({ERROR}\) != codes\.(?!OK)"
    r"|recover\(\) == nil|:= recover\(\); \w+ == nil"
)
_IS_AN_ERROR = re.compile(r"errors\.(?:Is|As)\((?!.*, nil\)$)|\w+\.Is(?!Nil)[A-Z]\w*\(err\)$")
_LONGEST_NAME = 60
_AN_ERROR = re.compile(rf"{ERROR}(?: != nil)?")
_A_KNOWN_ERROR = re.compile(r"(?:\w+\.)?Err[A-Z]\w*|\w+\.\w*[eE]rr\w*")


class _Names(NamedTuple):
    """What some names stand for, in one file."""

    testers: frozenset[str]  # each `t`
    suites: frozenset[str]  # the receivers of a testify suite's tests
    asserters: frozenset[str]


def _named_before(end: re.Pattern[bytes], whole: re.Pattern[bytes], data: bytes) -> set[str]:
    """Find what a pattern names. Its `end` starts with plain text, and is far quicker to find."""
    names: set[bytes] = set()
    for found in end.finditer(data):
        names.update(whole.findall(data, max(found.start() - _LONGEST_NAME, 0), found.end()))
    return set(map(bytes.decode, names))


@lru_cache(maxsize=32)
def _names_in(data: bytes) -> _Names:
    testers = _named_before(_TESTING_TYPE, _TESTER, data)
    made = _named_before(_MAKES_AN_ASSERTER, _MADE_ASSERTER, data)
    suites = {name.decode() for name in _SUITE.findall(data)}
    testers.update(f"{suite}.T()" for suite in suites)
    made.update(f"{suite}.{method}()" for suite in suites for method in ("Require", "Assert"))
    testers.add("GinkgoT()")
    return _Names(frozenset(testers), frozenset(suites), frozenset({"assert", "require", *made}))


class GoGrammar(Grammar):
    parsers = ("tree_sitter_go.language",)
    # The grammar wants a type there, but Go 1.26 has `new(1)`.
    patches = (overwrite(rb"\b(?:new|make)(?=\()", b"_"),)
    kinds = NodeKinds(
        blocks=kinds("source_file block statement_list"),
        functions=kinds("function_declaration method_declaration func_literal"),
        calls=kinds("call_expression"),
        strings=kinds("interpreted_string_literal raw_string_literal"),
        parentheses=kinds("parenthesized_expression literal_element"),
        imports=kinds("import_declaration"),
        names=kinds("identifier"),
        literals=kinds("true false nil int_literal float_literal rune_literal"),
        collections=kinds("literal_value keyed_element"),
        operators=kinds("binary_expression unary_expression"),
        branches=kinds("if_statement expression_case"),
        loops={"range_clause": "right"},
        bindings={
            **dict.fromkeys(("short_var_declaration", "assignment_statement"), ("left", "right")),
            **dict.fromkeys(("var_spec", "const_spec"), ("name", "value")),
        },
        exits=kinds("return_statement break_statement continue_statement"),
    )
    declaration_sign = re.compile(b"=|func ")
    error_words = re.compile(  # less the usual ways to keep an error, and to demand that none came
        rb"Err(?<!NoErr)(?<!\bt\.Err)(?<!\bfmt\.Err)|err(?<!NoError\(t, err)(?! != nil \{| :?= )"
        rb"|errors\.[IA]s|EOF|[Pp]anic|Occurred|Succeed|recover|e(?<!\we)\d*\b"
    )
    idle_calls = re.compile(
        rf"{LOGGING}|print(?:ln)?|fmt\.[SF]?[pP]rint\w*|time\.Sleep|testing\.Short|recover"
        r"|(?:t|tb|\w+\.T\(\))\.(?:Logf?|Parallel|Helper|Name)|(?:\w+\.(?:T|Require|Assert))"
        r"|(?:assert|require)\.New|By|GinkgoT"
    )
    skipping_calls = re.compile(r"(?:t+|tb|\w+\.T\(\))\.Skip(?:f|Now)?|(?:ginkgo\.)?Skip")

    def find_tests(self, tree: SyntaxTree, around: Surroundings) -> FileOfTests:
        package = tree.root.first.start
        constraints = CONSTRAINT.findall(tree.data, 0, package)
        needs_tag = any(map(needs_integration_tag, constraints))
        blocks = find_blocks(self, tree.root, around)
        if any(constraint.strip() == b"ignore" for constraint in constraints):
            blocks = [block._replace(disabled=True) for block in blocks]
        return FileOfTests(
            blocks,
            end_of_preamble(tree.root, _PREAMBLE),
            level=Level.L2 if needs_tag else None,
            plain_functions=[f"Test{name.decode()}" for name in _PARKED.findall(tree.data)],
        )

    def symbols(self, tree: SyntaxTree) -> Iterator[Symbol]:
        for node in tree.root.children:
            name = node["name"].text
            if node.kind == "function_declaration":
                yield name, node.start, node.end
            elif node.kind == "method_declaration":
                owner = receiver_type(node)
                yield f"{owner}.{name}", node.start, node.end
                yield owner, node.start, node.end  # as a class does, a type takes in its methods
            else:
                for spec in node.find(_SPECS, stop=bool):
                    start = spec.start if spec.end < node.end else node.start  # with its keyword
                    yield from ((name.text, start, spec.end) for name in spec.all("name"))

    def is_executable(self, tree: SyntaxTree) -> bool:
        return any(block.first for block in tree.root.find({"block"}))

    def remarks(self, tree: SyntaxTree) -> list[Node]:
        """A directive changes what is built, so it counts as code."""
        return [comment for comment in tree.comments if not comment.text.startswith("//go:")]

    def assertion(self, node: Node) -> Assertion | None:
        if node.kind != "call_expression":
            return None
        names = _names_in(node.data)
        callee, arguments = self.call(node)
        owner, _, method = callee.rpartition(".")
        if (owner in names.testers and _FAILURE.fullmatch(method)) or callee in _ABORTS:
            return Assertion(node, Relation.FAILS)
        if callee in ("Expect", "gomega.Expect") and node.parent.kind == "expression_statement":
            return Assertion(node, Relation.OTHER, live=False)  # it has no matcher
        if method.startswith(("To", "NotTo", "Should")):
            return gomega_assertion(node)
        is_given_the_tester = bool(arguments) and arguments[0].text in names.testers
        if is_given_the_tester and owner in _LIBRARIES:
            arguments = arguments[1:]
        if method in ("Assert", "Check") and arguments and owner in ("c", "qt", "assert"):
            return self._of_a_checker(node, owner, arguments)
        is_known = owner in names.asserters | names.suites
        is_known |= is_given_the_tester and owner in _LIBRARIES
        if not (is_known and _OF_TESTIFY.fullmatch(method)):
            return None
        return self._of_testify(node, method.removesuffix("f"), arguments) if arguments else None

    def _of_a_checker(self, node: Node, owner: str, arguments: list[Node]) -> Assertion | None:
        """Read gocheck's `c.Assert(got, Equals, 3)`, and `qt.Assert(t, qt.Equals(got, 3))`."""
        first, *others = arguments
        if first["function"]["operand"].text in ("qt", "is"):
            checker, operands = first["function"], first["arguments"].children
        elif owner == "assert":  # gotest.tools
            return self.guard(node, first, holds=True)
        else:
            checker, operands = next(iter(others), ABSENT), [first, *others[1:]]
        name = checker.text.rpartition(".")[2]
        if operands and _OF_TESTIFY.fullmatch(method := _CHECKERS.get(name, name)):
            return self._of_testify(
                node, method, operands[1::-1] if method == "Equal" else operands
            )
        is_one = name[:1].isupper()  # `c.Check(order, 3)` may be the project's code
        return Assertion(node, Relation.OTHER, expected=tuple(arguments)) if is_one else None

    def _of_testify(self, node: Node, method: str, arguments: list[Node]) -> Assertion:
        if method.startswith("Fail"):
            return Assertion(node, Relation.FAILS)
        if _EXPECTATION.fullmatch(method):
            return Assertion(
                node, Relation.RAISES, arguments[0], tuple(arguments[1:2]) * (method != "Error")
            )
        if method == "NotNil" and _AN_ERROR.fullmatch(arguments[0].text):
            return Assertion(node, Relation.RAISES, arguments[0])
        if method == "True" and _IS_AN_ERROR.match(arguments[0].text):
            return self._of_a_kind_of_error(node, arguments[0])
        if method in ("True", "False"):
            return self.claim(node, arguments[0], method == "True")
        is_equality = "Equal" in method or "Same" in method or method.startswith("In")
        assertion = by_matcher(node, method, arguments, expected_first=is_equality)
        if assertion.relation is Relation.EQUAL and _AN_ERROR.fullmatch(assertion.subject.text):
            is_known = _A_KNOWN_ERROR.fullmatch(assertion.expected[0].text)
            return assertion._replace(relation=Relation.RAISES) if is_known else assertion
        return assertion

    def condition(self, branch: Node) -> Node:
        """A `switch` on no value is a chain of `if`s."""
        if branch.kind != "expression_case":
            return super().condition(branch)
        first, *others = branch["value"].children
        return ABSENT if others or branch.parent["value"] else first

    def arms(self, branch: Node) -> tuple[list[Node], list[Node]]:
        is_case = branch.kind == "expression_case"
        return (branch.children[1:], []) if is_case else super().arms(branch)

    def guard(self, node: Node, condition: Node, holds: bool) -> Assertion:
        claim = self.claim(node, condition, holds)
        is_a_call = claim.relation is Relation.TRUE and claim.subject.kind == "call_expression"
        if is_a_call and _IS_AN_ERROR.match(claim.subject.text):
            return self._of_a_kind_of_error(node, claim.subject)
        test = f"{node['initializer'].text}; {condition.text}"
        # After `err != nil &&`, what follows only tolerates some errors.
        if not holds and _NO_ERROR_CAME.search(test) and not _ERROR_CAME.search(test):
            operator, operands = self.operation(self.unwrapped(condition))
            is_bare = operator == "==" and operands[1].text == "nil"
            return Assertion(node, Relation.RAISES, operands[0] if is_bare else condition)
        if is_a_call:
            call = self.call(claim.subject)  # `if !reflect.DeepEqual(got, want)`
            inner = by_matcher(node, call.name, call.arguments)
            return inner if inner.expected and inner.subject else claim
        return claim

    def _of_a_kind_of_error(self, node: Node, test: Node) -> Assertion:
        """Read `errors.Is(err, ErrShort)` and `os.IsNotExist(err)`."""
        error, *wanted = self.call(test).arguments or [test]
        return Assertion(node, Relation.RAISES, error, tuple(wanted) or (test["function"],))

    def may_assert(self, call: Call, body: Node) -> bool:
        """Whatever is given `t` can fail the test, and so can a suite's own methods."""
        names = _names_in(body.data)
        return call.callee.rpartition(".")[0] in names.suites | names.asserters or any(
            argument.text in names.testers for argument in call.arguments
        )


GO = GRAMMAR = GoGrammar()
