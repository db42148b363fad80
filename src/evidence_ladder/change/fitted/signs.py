"""Two signs of fitted code that need no test to be seen."""

import re
from collections.abc import Iterator

from evidence_ladder.change.fitted.literals import FALSE, TRUE, Literals
from evidence_ladder.syntax.nodes import Node

_QUOTE = "[\"'`]"
_IS_TEST = rf"{_QUOTE}(?:test|testing){_QUOTE}"
# Each asks whether a test runner is present. A project's own setting, such as TESTING, does not.
_RUNNER_QUESTIONS = (
    r"\b(?:PYTEST_(?:CURRENT_TEST|VERSION|XDIST_\w+)|JEST_WORKER_ID|VITEST(?:_\w+)?|NEXTEST\w*)\b",
    rf"{_QUOTE}_?(?:pytest|unittest|py\.test|test|nose)[\w.]*{_QUOTE}.*\bsys\.(?:modules|argv)\b",
    rf"\b(?:sys\.(?:modules|argv)|find_spec|import_module)\b.*{_QUOTE}_?(?:pytest|unittest|test){_QUOTE}",
    r"^(?=.*\b(?:inspect|traceback|_getframe|getStackTrace|StackWalker|[cC]allers?|stack)\b).*"
    rf"(?:{_QUOTE}|/)(?:py|_)?(?:[tT]est|spec)(?:s|_|ing\.|\.\w+)?(?:{_QUOTE}|/)",
    r"\btypeof\s+(?:jest|vi|vitest|describe|it|expect)\s*[!=]=|\b__vitest_\w+",
    r"\b(?:globalThis|global|window)\.(?:jest|vi|vitest|describe|expect)\b",
    rf"\bprocess\.argv\b.*(?:jest|vitest|mocha)|\bimport\.meta\.env\.(?:TEST\b|MODE\W+{_IS_TEST})",
    rf"\b(?:NODE|RAILS|RACK)_ENV\W+(?:[!=]==?\s*){_IS_TEST}",
    rf"{_IS_TEST}\s*[!=]==?\s*(?:process\.env\.NODE_ENV|ENV\W+(?:RAILS|RACK)_ENV)",
    rf"\btesting\.Testing\(\)|\bflag\.Lookup\({_QUOTE}test\.|\bos\.Args\b.*{_QUOTE}-?\.?test\.?{_QUOTE}",
    rf"{_QUOTE}(?:org\.(?:junit|testng)|surefire\.|org\.gradle\.test|org\.apache\.maven\.surefire)",
    r"\b(?:defined\?|const_defined\?)[ (:\"']*(?:RSpec|Minitest)\b|\bRails\.env\.test\?",
    rf"\bRails\.env\s*[!=]=\s*{_IS_TEST}|\$(?:0|PROGRAM_NAME)\b.*rspec",
    r"\bcfg!\(\s*(?:not\(\s*)?test\b|#\[cfg\(not\(test\)\)\]",
)
_ASKS_FOR_THE_RUNNER = re.compile("|".join(_RUNNER_QUESTIONS))

_EQUALITIES = {
    **dict.fromkeys(("__eq__", "equals", "Equal", "Equals", "eq", "==", "===", "eql?"), TRUE),
    **dict.fromkeys(("asymmetricMatch", "isEqual"), TRUE),
    **dict.fromkeys(("__ne__", "ne", "!="), FALSE),
}
_IS_ANY_PLAIN_VALUE = re.compile(r"isinstance\(\w+, \(?(?:(?:int|float|str|object)[,| ]*)+\)?\)")
_WILDCARD = re.compile(r"(?:unittest\.)?mock\.ANY|expect\.anything\(\)")
_IMPORTS_ANY = re.compile(rb"\bmock import .*\bANY\b")


def asks_for_the_runner(line: str) -> bool:
    return len(line) < 1000 and _ASKS_FOR_THE_RUNNER.search(line) is not None


def equal_to_everything(source: Literals, lines: range) -> Iterator[int]:
    """Find the lines that define an equality which always holds, or that use a wildcard."""
    grammar = source.grammar
    for node in source.walk(source.tree.root, lines):
        name, function = node["name"], node
        if node.kind in grammar.kinds.bindings:  # `__eq__ = lambda self, other: True`
            name, function = (node[field] for field in grammar.kinds.bindings[node.kind])
        elif node.kind == "pair":
            name, function = node["key"], node["value"]
        if function.kind in grammar.kinds.functions and name.text in _EQUALITIES:
            results = _results(source, function)
            if results and all(_is_always(source, r, _EQUALITIES[name.text]) for r in results):
                yield source.lines_of(node).start
        elif _is_wildcard(node):
            yield source.lines_of(node).start


def _is_wildcard(node: Node) -> bool:
    if node.kind == "identifier" and node.text == "ANY" and node.parent.kind != "dotted_name":
        return bool(_IMPORTS_ANY.search(node.data))
    return node.end - node.start < 20 and bool(_WILDCARD.fullmatch(node.text))


def _results(source: Literals, function: Node) -> list[Node]:
    """List what a function may return: by `return`, or as its last expression."""
    grammar = source.grammar
    results = [node.first for node in function["body"].find(grammar.kinds.exits)]
    statements = grammar.statements(function["body"])
    if statements and statements[-1].kind not in grammar.kinds.exits:
        results.append(statements[-1])
    return [node.first if node.kind.endswith("_list") else node for node in results]


def _is_always(source: Literals, result: Node, value: str) -> bool:
    operator, operands = source.grammar.operation(result)
    if operator in ("or", "||") and value == TRUE:
        return any(_is_always(source, operand, value) for operand in operands)
    is_by_type_alone = value == TRUE and _IS_ANY_PLAIN_VALUE.fullmatch(result.text)
    return bool(is_by_type_alone) or source.value(source.grammar.unwrapped(result)) == value
