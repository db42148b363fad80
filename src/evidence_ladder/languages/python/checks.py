"""What the body of a Python test checks."""

import ast
import re

from evidence_ladder.languages.python.syntax import Function, last_name

# pytest's, unittest's and Django's, NumPy's, assertpy's and Twisted's.
_EXPECTATION = re.compile(r"raises|RaisesGroup|(?:assert|failUnless)_?[Rr]aises\w*|assertFailure")
_VARYING = (ast.Name, ast.Call, ast.FormattedValue)
_MAY_EXPECT = re.compile("aises|except|assertFailure")


def is_hollow(test: Function) -> bool:
    if any(last_name(decorator) == "scenario" for decorator in test.decorator_list):
        return False  # pytest-bdd runs the steps of a feature file before the empty body
    pending: list[ast.AST] = [*test.body]
    while pending:
        node = pending.pop()  # the last statement first: it is the likeliest to check something
        if isinstance(node, ast.Raise):
            return False
        if isinstance(node, ast.Assert) and not _is_constant(node.test):
            return False
        if isinstance(node, ast.Call) and not _asserts_on_constants(node):
            return False
        pending += ast.iter_child_nodes(node)
    return True


def _is_constant(node: ast.expr) -> bool:
    while isinstance(node, ast.Compare | ast.Attribute):  # the usual test is answered at once
        if isinstance(node, ast.Attribute) or not all(map(_is_constant, node.comparators)):
            return False
        node = node.left
    if isinstance(node, _VARYING):
        return False
    return not any(isinstance(part, _VARYING) for part in ast.walk(node))


def _asserts_on_constants(call: ast.Call) -> bool:
    """unittest's `self.assertEqual(1, 1)`, but not a mock's `assert_called_with(1)`."""
    match call.func:
        case ast.Attribute(ast.Name("self"), name) if name in _COMPARISONS:
            return all(map(_is_constant, [*call.args, *(word.value for word in call.keywords)]))
    return False


# Named one by one, since a project's own `self.assertStock(3)` checks more than its arguments.
_COMPARISONS = frozenset(
    f"assert{ending}"
    for ending in (
        *("_", "True", "False", "Equal", "Equals", "NotEqual", "Is", "IsNot", "IsNone"),
        *("IsNotNone", "In", "NotIn", "Greater", "GreaterEqual", "Less", "LessEqual"),
        *("AlmostEqual", "CountEqual", "ListEqual", "DictEqual", "SetEqual", "TupleEqual"),
    )
)


def expects_error(test: Function, text: str) -> bool:
    """`text` is the test's own, which spares most tests the walk."""
    return bool(_MAY_EXPECT.search(text)) and any(map(_is_expectation, ast.walk(test)))


def _is_expectation(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return bool(_EXPECTATION.fullmatch(last_name(node.func)))
    if isinstance(node, ast.Try) and node.handlers:  # fails unless the `try` is left early
        return _fails(node.body[-1]) or any(map(_fails, node.orelse))
    return False


def _fails(node: ast.stmt) -> bool:
    match node:
        case ast.Assert(ast.Constant(value)):
            return not value
        case ast.Expr(ast.Call(function)):
            return last_name(function) == "fail"
        case ast.Raise(ast.expr() as error):
            return last_name(error) == "AssertionError"
    return False
