"""The tests that a Python module defines, by the conventions of pytest and unittest."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.languages.python.cases import why_it_never_runs
from evidence_ladder.model.source import ANY_TEXT, Marker
from evidence_ladder.syntax.blocks import Block, FileOfTests, Row, Surroundings, note_lines
from evidence_ladder.syntax.conditions import truth_of_literal
from evidence_ladder.syntax.grammar import Grammar, kinds
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree

DEFINITIONS = kinds("function_definition class_definition decorated_definition")
# pytest's, unittest's and Django's, NumPy's, assertpy's and Twisted's.
EXPECTATION = re.compile(r"raises|RaisesGroup|(?:assert|failUnless)_?[Rr]aises\w*|assertFailure")

_COMPOUND = kinds(
    "if_statement elif_clause else_clause try_statement except_clause finally_clause block "
    "for_statement while_statement with_statement match_statement case_clause"
)
_SEQUENCES = kinds("list tuple pattern_list tuple_pattern list_pattern expression_list")
_SKIPPING = kinds("skip skipTest SkipTest xfail importorskip")
_SKIPS = kinds("skip skipif xfail skipIf skipUnless expectedFailure")
# Without one of these, a row cannot decide whether the test expects an error or a failure.
_ROWS_MAY_MATTER = re.compile(rb"aises|except|xfail|tatus")
_PARKED = re.compile(rb"def (?:_+|x_?|skip_|disabled_)(test\w+)")
_SKIPS_IF_TRUE = re.compile(r"(?:pytest\.)?mark\.skipif\(\s*True\s*[,)]")
_SUBTEST = re.compile(rb"subtests\.test\(|\.subTest\(")
_CONTEXT = re.compile(r"raises|nullcontext|does_not_raise")
_OWN_ID = re.compile(r"-?\d+(?:\.\d{0,3}[1-9]|\.0)?|True|False|None")
_PLAIN_ID = re.compile(r"[ -\[\]-~]+")


def undecorated(node: Node) -> Node:
    return node["definition"] if node.kind == "decorated_definition" else node


def last_name(node: Node) -> str:
    """`raises`, of `pytest.raises`, `raises(...)` or `raises[...]`."""
    while node.kind in ("call", "subscript"):
        node = node.first
    return (
        node["attribute"].text
        if node.kind == "attribute"
        else node.text * (node.kind == "identifier")
    )


def namespace_statements(body: Node, certain: bool = True) -> Iterator[tuple[Node, bool]]:
    """Those of one namespace, also under `if`, `try` and the like, and whether each must run."""
    for node in body.children:
        if node.kind in _COMPOUND:
            always = node.kind in ("with_statement", "block")
            yield from namespace_statements(node, certain and always)
        elif body.kind in ("module", "block"):
            yield node, certain


def assigned(statement: Node) -> Iterator[tuple[str, Node]]:
    """Yield each plain name that a statement binds, with the statement's value."""
    if statement.kind == "type_alias_statement":
        yield next(statement["left"].find({"identifier"}), ABSENT).text, statement["right"]
    targets, value = [], statement.first
    while value.kind in ("assignment", "augmented_assignment"):
        targets += value["left"].children if value["left"].kind in _SEQUENCES else [value["left"]]
        value = value["right"]
    yield from ((target.text, value) for target in targets if value and target.kind == "identifier")


class _Namespace(NamedTuple):
    """What the names of a module or class stand for, once its body has run."""

    definitions: dict[str, Node]
    marks: list[Node]  # `pytestmark`
    opted_in: bool | None  # `__test__`


class _Lineage(NamedTuple):
    """What decides whether a class is collected, with what it inherits from this module."""

    unittest: bool = False
    constructor: bool = False
    opted_in: bool | None = None
    abstract: frozenset[str] = frozenset()

    def is_collected(self, name: str) -> bool:
        if self.opted_in is False or self.abstract:
            return False
        named = name.startswith("Test") or bool(self.opted_in)
        return self.unittest or (named and not self.constructor)


def find_tests(python: Grammar, tree: SyntaxTree, around: Surroundings) -> FileOfTests:
    return _PythonTests(python, tree, around).module()


class _PythonTests:
    def __init__(self, python: Grammar, tree: SyntaxTree, around: Surroundings) -> None:
        self._python, self._tree, self._around = python, tree, around
        self._lineages: dict[str, _Lineage] = {}
        self._rivals: dict[Node, list[Node]] = {}

    def module(self) -> FileOfTests:
        root = self._tree.root
        namespace = self._namespace(root)
        first = next(root.find(DEFINITIONS), None)
        blocks = [block for block in self._blocks(namespace) if block.name]
        skips = _skips(namespace.marks)
        is_off = _expects_failure(skips) or any(
            last_name(mark) == "skip" and not _is_conditional(mark) for mark in skips
        )
        if skips or namespace.opted_in is False:
            blocks = [
                block._replace(
                    skips=(*skips, *block.skips),
                    disabled=block.disabled or is_off,
                    collected=block.collected and namespace.opted_in is not False,
                )
                for block in blocks
            ]
        header_end = first.start if first else len(root.data)
        found = FileOfTests(blocks, header_end, self._doc(root), self._markers(namespace.marks))
        return found._replace(plain_functions=list(map(bytes.decode, _PARKED.findall(root.data))))

    def _blocks(self, namespace: _Namespace) -> Iterator[Block]:
        for name, whole in namespace.definitions.items():
            node, marks = undecorated(whole), _decorators(whole)
            worn = {last_name(mark) for mark in marks}
            if node.kind == "class_definition":
                yield self._class(name, whole, marks)
            elif name.startswith("test") and worn.isdisjoint(("fixture", "property")):
                yield self._test(name, whole, marks, worn)
            else:  # the comments on it are its own, and not its class's
                yield Block(whole, "", ABSENT, is_test=False)

    def _test(self, name: str, whole: Node, marks: list[Node], worn: set[str]) -> Block:
        node = undecorated(whole)
        body, skips = node["body"], _skips(marks) if worn & _SKIPS else []
        subtests = _subtests(body)
        return Block(
            whole,
            name,
            body,
            label=node,
            unnamed_subtests=subtests,
            never_runs=why_it_never_runs(whole, self._around),
            rivals=[
                Block(rival, name, undecorated(rival)["body"])
                for rival in self._rivals.get(whole, ())
            ],
            doc=self._doc(body),
            markers=self._markers(marks) if "law" in worn else (),
            skips=skips,
            disabled=_expects_failure(skips) or _is_always_skipped(whole, skips),
            self_checking="scenario" in worn,  # pytest-bdd runs the steps of a feature file first
            parameterized=not worn.isdisjoint(("parametrize", "expand", "data", "file_data")),
            rows=self._rows(whole, marks) if "parametrize" in worn else (),
            row_skips=_row_skips(whole, subtests) if subtests else (),
        )

    def _class(self, name: str, whole: Node, decorators: list[Node]) -> Block:
        node = undecorated(whole)
        namespace = self._namespace(node["body"])
        names = map(_dotted_name, node["superclasses"].children)
        bases = tuple(base for base in names if base not in ("", "object"))
        lineage = self._lineages[name] = self._lineage(bases, namespace)
        marks = decorators + namespace.marks
        return Block(
            whole,
            name,
            node["body"],
            is_test=False,
            inner=list(self._blocks(namespace)),
            doc=self._doc(node["body"]),
            markers=self._markers(marks),
            bases=bases,
            skips=_skips(marks),
            disabled=_expects_failure(marks) or _is_always_skipped(whole, decorators),
            only_heirs_run=whole.parent.parent.kind not in _COMPOUND
            and (
                namespace.opted_in is False
                or any(mark["function"].text == "unittest.skip" for mark in decorators)
            ),
            collected=lineage.is_collected(name),
        )

    def _lineage(self, bases: tuple[str, ...], namespace: _Namespace) -> _Lineage:
        # Of a base from another module there is only its name to go by.
        parents = [
            self._lineages.get(base.rpartition(".")[2])
            or _Lineage(base.endswith(("TestCase", "TestBase", "Test")))
            for base in bases
        ]
        own = namespace.definitions
        choices = [namespace.opted_in, *(parent.opted_in for parent in parents)]
        abstract = {name for parent in parents for name in parent.abstract if name not in own}
        abstract.update(
            name
            for name, node in own.items()
            if "abstractmethod" in map(last_name, _decorators(node))
        )
        return _Lineage(
            any(parent.unittest for parent in parents),
            "__init__" in own or "__new__" in own or any(parent.constructor for parent in parents),
            next((choice for choice in choices if choice is not None), None),
            frozenset(abstract),
        )

    def _namespace(self, body: Node) -> _Namespace:
        definitions: dict[str, Node] = {}
        marks: list[Node] = []
        opted_in = None
        for node, certain in namespace_statements(body):
            if node.kind in DEFINITIONS:
                name = undecorated(node)["name"].text
                earlier = definitions.pop(name, None)
                definitions[name] = node
                if earlier and not certain:  # either of the two may be the one that runs
                    self._rivals[node] = [earlier, *self._rivals.get(earlier, ())]
                continue
            for name, value in assigned(node):
                if name == "pytestmark":
                    marks = marks if node.first.kind == "augmented_assignment" else []
                    marks += value.children if value.kind in _SEQUENCES else [value]
                elif name == "__test__" and value.kind in self._python.kinds.literals:
                    opted_in = truth_of_literal(value.text)
            if certain and definitions:
                for name in _unbound(node):
                    definitions.pop(name, None)
        return _Namespace(definitions, marks, opted_in)

    def _doc(self, body: Node) -> tuple[str, ...]:
        first = body.first
        return (
            note_lines(self._python.string(first.first)) if self._python.is_docstring(first) else ()
        )

    def _text(self, node: Node) -> str | None:
        """Return the value of a literal string."""
        text = self._python.string(node)
        return None if ANY_TEXT in text else text

    def _markers(self, marks: Iterable[Node]) -> tuple[Marker, ...]:
        """Return each `pytest.mark.law(...)` whose arguments are literals."""
        markers = []
        for mark in marks:
            if last_name(mark) == "law" and last_name(mark["function"]["object"]) == "mark":
                arguments, keywords = _arguments(mark)
                laws = tuple(filter(None, map(self._text, arguments)))
                level, violation = (keywords.get(key, ABSENT) for key in ("level", "violation"))
                has_level = level.kind in ("", "none") or self._text(level) is not None
                if len(laws) == len(arguments) and has_level and violation.text in _FLAGS:
                    markers.append(Marker(laws, self._text(level), _FLAGS[violation.text]))
        return tuple(markers)

    def _rows(self, test: Node, marks: Sequence[Node]) -> list[Row]:
        """Return the rows of a literal `parametrize`. They have names only if there is no other."""
        if not _ROWS_MAY_MATTER.search(test.data, test.start, test.end):
            return []
        tables = [mark for mark in marks if last_name(mark) == "parametrize"]
        rows = [row for table in tables for row in self._table(table)]
        if len(tables) == 1:
            return rows
        holding = [row._replace(name=None, disabled=False) for row in rows if row.expects_error]
        return holding[:1]

    def _table(self, mark: Node) -> Iterator[Row]:
        arguments, keywords = _arguments(mark)
        heading, table, *_ = *arguments, ABSENT, ABSENT
        names = re.findall(r"\w+", heading.text)
        if table.kind not in _SEQUENCES or table.holds({"list_splat"}):
            return
        ids = keywords.get("ids", ABSENT)
        given = ids.children if ids.kind in _SEQUENCES else []
        for index, row in enumerate(table.children):
            values, options = _arguments(row) if last_name(row) == "param" else ([row], {})
            if len(names) > 1 and values == [row]:
                values = row.children if row.kind in _SEQUENCES else []
            own = options.get("id") or next(iter(given[index : index + 1]), ABSENT)
            name = self._text(own) if own or ids else self._id(index, names, values)
            yield self._row(row, name, names, values, options.get("marks", ABSENT))

    def _row(
        self, node: Node, name: str | None, names: list[str], values: list[Node], marks: Node
    ) -> Row:
        """Read a row of `parametrize`, which gives `values` to the parameters in `names`."""
        truths = {}
        for parameter, value in zip(names, values, strict=False):
            if (truth := self._truth(value)) is not None:
                truths[parameter] = truth
        calls = [last_name(value) for value in values if value.kind == "call"]
        return Row(
            node,
            truths,
            name if name and _PLAIN_ID.fullmatch(name) else None,
            any(map(EXPECTATION.fullmatch, calls)),
            _expects_failure(marks.children if marks.kind in _SEQUENCES else [marks]),
        )

    def _id(self, index: int, names: list[str], values: list[Node]) -> str | None:
        """pytest's id for a row, or a part of it that no other row has."""
        pieces = []
        for name, value in zip(names, values, strict=False):
            if value.kind in ("list", "tuple", "dictionary") or (
                value.kind == "call" and _CONTEXT.fullmatch(last_name(value))
            ):
                return f"{name}{index}"
            if value.kind in ("identifier", "attribute") and self._truth(value):
                pieces.append(last_name(value))  # an error's class
            else:
                pieces.append(
                    value.text if _OWN_ID.fullmatch(value.text) else self._text(value) or ANY_TEXT
                )
        return "-".join(pieces)

    def _truth(self, value: Node) -> bool | None:
        if value.kind in ("true", "false", "none") or last_name(value).endswith(
            ("Error", "Exception")
        ):
            return truth_of_literal(value.text)
        return True if self._text(value) else None


_FLAGS = {"True": True, "False": False, "None": None, "": None}


def _dotted_name(node: Node) -> str:
    """Return `base.Contract`, of `base.Contract[int]`. Empty for what is no name."""
    while node.kind in ("call", "subscript"):
        node = node.first
    return node.text if node.kind in ("identifier", "attribute") else ""


def _is_conditional(node: Node) -> bool:
    return bool(node.inside_of(_COMPOUND))


def _decorators(whole: Node) -> list[Node]:
    if whole.kind != "decorated_definition":
        return []
    return [child.first for child in whole.children if child.kind == "decorator"]


def _arguments(call: Node) -> tuple[list[Node], dict[str, Node]]:
    arguments = call["arguments"].children
    keywords = {
        argument["name"].text: argument["value"]
        for argument in arguments
        if argument.kind == "keyword_argument"
    }
    return [argument for argument in arguments if argument.kind != "keyword_argument"], keywords


def _skips(marks: Iterable[Node]) -> list[Node]:
    return [mark for mark in marks if last_name(mark) in _SKIPS]


def _expects_failure(marks: Iterable[Node]) -> bool:
    """Say if one has no condition. If such a test passes, its report may show a plain pass."""
    failing = (
        _arguments(mark) for mark in marks if last_name(mark) in ("xfail", "expectedFailure")
    )
    return any(not arguments and "condition" not in keywords for arguments, keywords in failing)


def _is_always_skipped(whole: Node, decorators: Iterable[Node]) -> bool:
    """Then a report that shows it passed is an old one. An heir may undo unittest's on a class."""
    marks = ["pytest.mark.skip", "mark.skip"]
    if undecorated(whole).kind != "class_definition":
        marks.append("unittest.skip")
    is_marked = any(
        (mark["function"] or mark).text in marks or _SKIPS_IF_TRUE.match(mark.text)
        for mark in decorators
    )
    return is_marked and whole.parent.parent.kind not in _COMPOUND


def _subtests(body: Node) -> list[Node]:
    """Return each outermost `with self.subTest(…)` and `with subtests.test(…)`."""

    def is_subtest(node: Node) -> bool:
        return bool(_SUBTEST.search(node.data, node.start, node["body"].start))

    if not _SUBTEST.search(body.data, body.start, body.end):
        return []
    return list(filter(is_subtest, body.find({"with_statement"}, stop=is_subtest)))


def _row_skips(test: Node, subtests: list[Node]) -> list[Node]:
    """The skips in subtests that may spare others: by a condition on the row, or beside another.

    A report places `skipTest` at the test and `xfail` nowhere, so the test itself stands for those,
    if nothing else can have skipped it.
    """
    body = undecorated(test)["body"]
    targets = (node["left"] for node in body.find({"for_statement", "assignment"}))
    variables = {name.text for target in targets for name in target.find({"identifier"})}

    def depends(node: Node) -> bool:
        asked = node["condition"] or (node if last_name(node) == "importorskip" else ABSENT)
        return any(name.text in variables for name in asked.find({"identifier"}))

    def skips_in(nodes: Iterable[Node]) -> list[Node]:
        return [
            call for node in nodes for call in node.find({"call"}) if last_name(call) in _SKIPPING
        ]

    if all(skips_in([subtest]) for subtest in subtests):
        parts = (part for each in subtests for part in each.find({"if_statement", "call"}, depends))
        subtests = list(filter(depends, parts))
    skips = skips_in(subtests)
    set_ups = (
        member for member in test.parent.children if "etUp" in undecorated(member)["name"].text
    )
    is_unplaced = any(last_name(skip) in ("skipTest", "SkipTest", "xfail") for skip in skips)
    if is_unplaced and skips == skips_in([body, *set_ups]):
        return [*skips, test]
    return skips


def _unbound(node: Node) -> Iterator[str]:
    """Yield the names that lose their definition: `del test_a`, `test_a = None`."""
    if node.kind == "delete_statement":
        targets = node.first.children if node.first.kind in _SEQUENCES else [node.first]
        yield from (target.text for target in targets)
    for name, value in assigned(node):
        if not any(part.text == name for part in value.find({"identifier"})):
            yield name
