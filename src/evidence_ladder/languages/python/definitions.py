"""The tests that a Python module defines, by the conventions of pytest and unittest."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.languages.python.checks import expects_error, is_hollow
from evidence_ladder.languages.python.marks import expects_failure, law_markers
from evidence_ladder.languages.python.remarks import Remarks
from evidence_ladder.languages.python.syntax import (
    Definition,
    Function,
    assignments,
    first_line,
    last_name,
    parse,
    statements,
)
from evidence_ladder.model.source import Scope, SourceTest, TestSource


class _Namespace(NamedTuple):
    """What the names of a module or class stand for, once its body has run."""

    definitions: dict[str, Definition]
    marks: list[ast.expr]  # `pytestmark`
    opted_in: bool | None  # `__test__`


class _Place(NamedTuple):
    """What the tests of a module or class take from it."""

    scopes: tuple[Scope, ...]
    collected: bool
    disabled: bool


class _Lineage(NamedTuple):
    """What decides whether a class is collected, with what it inherits from this module."""

    unittest: bool = False
    constructor: bool = False
    opted_in: bool | None = None
    abstract: frozenset[str] = frozenset()


def find_tests(path: str, text: str) -> TestSource:
    module = parse(text)
    namespace = _namespace(module.body)
    finder = _Finder(Remarks(text))
    place = _Place((), namespace.opted_in is not False, expects_failure(namespace.marks))
    finder.visit(namespace, place)
    markers = law_markers(namespace.marks)
    return TestSource(
        path, tuple(finder.tests), finder.header(module), markers, tuple(finder.heirs)
    )


class _Finder:
    def __init__(self, remarks: Remarks) -> None:
        self.tests: list[SourceTest] = []
        self.heirs: list[tuple[Scope, ...]] = []
        self._remarks = remarks
        self._lineages: dict[str, _Lineage] = {}

    def header(self, module: ast.Module) -> tuple[str, ...]:
        end = len(self._remarks.lines)
        for node, _ in statements(module.body):
            if isinstance(node, Definition):
                claims_comment = isinstance(node, ast.ClassDef) or _is_test(node)
                end = self._remarks.top(node) if claims_comment else first_line(node)
                break
        return self._remarks.notes(module, range(1, end))

    def visit(self, namespace: _Namespace, place: _Place) -> None:
        for node in namespace.definitions.values():
            if isinstance(node, ast.ClassDef):
                self._visit_class(node, place)
            elif _is_test(node):
                self.tests.append(self._test(node, place))

    def _visit_class(self, node: ast.ClassDef, outer: _Place) -> None:
        namespace = _namespace(node.body)
        first = node.body[0]
        head_end = self._remarks.top(first) if isinstance(first, Definition) else first.lineno
        head = range(self._remarks.top(node), max(head_end, node.lineno + 1))
        bases = tuple(name for name in map(last_name, node.bases) if name not in ("", "object"))
        marks = node.decorator_list + namespace.marks
        scope = Scope(node.name, self._remarks.notes(node, head), law_markers(marks), bases)
        scopes = (*outer.scopes, scope)
        if bases:
            self.heirs.append(scopes)
        lineage = self._lineages[node.name] = self._lineage(bases, namespace)
        collected = outer.collected and _is_collected(node.name, lineage)
        self.visit(namespace, _Place(scopes, collected, outer.disabled or expects_failure(marks)))

    def _lineage(self, bases: tuple[str, ...], namespace: _Namespace) -> _Lineage:
        # Of a base from another module there is only its name to go by.
        parents = [
            self._lineages.get(base) or _Lineage(base.endswith(("TestCase", "TestBase", "Test")))
            for base in bases
        ]
        own = namespace.definitions
        choices = [namespace.opted_in, *(parent.opted_in for parent in parents)]
        abstract = {name for parent in parents for name in parent.abstract if name not in own}
        abstract.update(name for name, node in own.items() if _wears(node, "abstractmethod"))
        return _Lineage(
            any(parent.unittest for parent in parents),
            "__init__" in own or "__new__" in own or any(parent.constructor for parent in parents),
            next((choice for choice in choices if choice is not None), None),
            frozenset(abstract),
        )

    def _test(self, node: Function, place: _Place) -> SourceTest:
        remarks = self._remarks
        span = range(remarks.top(node), remarks.bottom(node) + 1)
        return SourceTest(
            place.scopes,
            node.name,
            node.lineno,
            span,
            remarks.notes(node, span),
            law_markers(node.decorator_list),
            expects_error=expects_error(node, "\n".join(remarks.lines[span.start : span.stop])),
            hollow=is_hollow(node),
            disabled=place.disabled or expects_failure(node.decorator_list),
            collected=place.collected,
        )


def _namespace(body: list[ast.stmt]) -> _Namespace:
    definitions: dict[str, Definition] = {}
    marks: list[ast.expr] = []
    opted_in = None
    for node, certain in statements(body):
        if isinstance(node, Definition):
            earlier = definitions.get(node.name)
            # Where either of two may be the one that runs, a hollow one is not overlooked.
            if certain or not (isinstance(earlier, Function) and is_hollow(earlier)):
                definitions.pop(node.name, None)
                definitions[node.name] = node
            continue
        for name, value in assignments(node):
            if name == "pytestmark":
                marks = marks if isinstance(node, ast.AugAssign) else []
                marks += value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
            elif name == "__test__" and isinstance(value, ast.Constant):
                opted_in = bool(value.value)
        for name in _unbound(node) if certain and definitions else ():
            definitions.pop(name, None)
    return _Namespace(definitions, marks, opted_in)


def _unbound(node: ast.stmt) -> Iterator[str]:
    """The names that lose their definition: `del test_a`, `test_a = None`."""
    if isinstance(node, ast.Delete):
        yield from (target.id for target in node.targets if isinstance(target, ast.Name))
    for name, value in assignments(node):
        if not any(isinstance(part, ast.Name) and part.id == name for part in ast.walk(value)):
            yield name


def _is_test(node: Function) -> bool:
    return node.name.startswith("test") and not _wears(node, "fixture", "property")


def _is_collected(name: str, lineage: _Lineage) -> bool:
    if lineage.opted_in is False or lineage.abstract:
        return False
    named = name.startswith("Test") or bool(lineage.opted_in)
    return lineage.unittest or (named and not lineage.constructor)


def _wears(node: Definition, *decorators: str) -> bool:
    return any(last_name(decorator) in decorators for decorator in node.decorator_list)
