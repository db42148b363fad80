"""The tests of a Go file, named as `go test` names them, with each row of a table by itself."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from evidence_ladder.languages.go.ginkgo import specs_in
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.syntax.blocks import Block, Row, Surroundings
from evidence_ladder.syntax.grammar import Grammar, merge_unknowns
from evidence_ladder.syntax.nodes import ABSENT, Node

ERROR = r"\b(?:e|\w*[eE]rr(?:or)?\d*)\b"  # a name for an error

_TEST = re.compile(r"(Test|Fuzz|Example)(.?)")
_OUTPUT = re.compile(r"// *(?:unordered )?output:", re.IGNORECASE)  # else an example is not run
_RANGE, _RUN, _TYPE = re.compile(b"range"), re.compile(b"Run"), re.compile(b"type")
_VERB = re.compile(r"%[-+# \d.*\[\]]*+[a-zA-Z%]")
_CONTROLS = {"\a": r"\a", "\b": r"\b"}
_ZERO = frozenset({"", "nil", "false", "0", '""', "``"})
_FIELD = r"\w+\.\w+\b"
# A comparison that demands an error if a field of the row is set, or if it is not.
_IF_SET = re.compile(
    rf"\({ERROR} != nil\) != (?P<a>{_FIELD})|!errors\.Is\({ERROR}, (?P<b>{_FIELD})\)"
    rf"|{ERROR} != (?P<c>\w+\.(?:err|[a-z]\w*Err)\w*)"
)
_IF_UNSET = re.compile(rf"\({ERROR} (?:== nil\) !=|!= nil\) ==) (?P<a>{_FIELD})")
_ROW_WITH_ERROR = re.compile(r"\b(?:want|expect|should)\w*(?:Err|Fail)\w*+: *+(?!false|nil)")
# What may be an id, with any prefix: a file is read before its laws are known.
_MAY_LINK = re.compile(rb"-(?<=[A-Z]{2}-)\w|_(?<=[A-Z]{2}_)[a-z]")
_MOST_ROWS = 2000


class _Cells(NamedTuple):
    """A row of a table, by what the loop's body calls each value: `tc.name`."""

    node: Node
    values: Mapping[str, Node]  # absent for a field that is left at its zero value


def find_blocks(go: Grammar, root: Node, around: Surroundings) -> list[Block]:
    return list(_GoTests(go, root).blocks(around))


def receiver_type(method: Node) -> str:
    return next(method["receiver"].find({"type_identifier"}), ABSENT).text


class _GoTests:
    def __init__(self, go: Grammar, root: Node) -> None:
        self._go, self._root = go, root
        self._declarations: dict[Node, dict[str, list[Node]]] = {}

    def blocks(self, around: Surroundings) -> Iterator[Block]:
        declarations = self._root.children
        suites = self._suites(declarations)
        unclaimed = dict(suites)
        for node in declarations:
            if node.kind == "var_declaration" and node.text.startswith("var _ = "):
                yield from specs_in(self._go, node)
            if node.kind != "function_declaration":
                continue
            if not _is_test(node):
                yield from self._shared(node)
                continue
            yield (runner := self._test(node))._replace(never_runs=_why_no_input(node, around))
            for name in sorted(_suites_run_by(node) & suites.keys()):
                unclaimed.pop(name, None)
                suite = suites[name]
                yield suite._replace(
                    node=node, name=runner.name, body=runner.body, under=[suite.node]
                )
        runners = _runners_elsewhere(around) if unclaimed else {}
        for name, suite in unclaimed.items():
            for runner_name in runners.get(name, [ANY_TEXT]):
                yield suite._replace(name=runner_name)

    def _shared(self, helper: Node) -> Iterator[Block]:
        """Yield a helper whose subtests name a law. They run under whichever test calls it."""
        if b".Run(" in helper.code and _MAY_LINK.search(helper.code):
            block = self._block(helper, ANY_TEXT, helper, set(), helper)
            if block.inner:
                yield block._replace(is_test=False, collected=False, shared_as=helper["name"].text)

    def _suites(self, declarations: list[Node]) -> dict[str, Block]:
        """testify's, by type. Each runs under the name of a function, maybe of another file."""
        types = {
            declaration.first["name"].text: declaration
            for declaration in declarations
            if declaration.kind == "type_declaration"
        }
        methods: dict[str, list[Block]] = {}
        for node in declarations:
            if node.kind == "method_declaration" and node["name"].text.startswith("Test"):
                methods.setdefault(receiver_type(node), []).append(self._test(node))
        return {
            name: Block(types.get(name, tests[0].node), ANY_TEXT, ABSENT, False, tests, title=name)
            for name, tests in methods.items()
        }

    def _test(self, function: Node) -> Block:
        name, suite = function["name"].text, function["receiver"].first["name"].text
        block = self._block(function, name, function, {suite}, function)
        loops = block.body.find({"for_statement"}, sign=_RANGE)
        tables = (self._table(loop, function) for loop in loops)
        rows = [cells for table in tables for cells in table]
        return block._replace(
            rows=_rows(rows, block.body, function), self_checking=name.startswith("Example")
        )

    def _block(self, node: Node, name: str, function: Node, testers: set[str], test: Node) -> Block:
        body = function["body"]
        body = body.child({"statement_list"}) or body
        testers = testers | {function["parameters"].first["name"].text}
        return Block(node, name, body, inner=list(self._subtests(body, testers, test)))

    def _subtests(self, body: Node, testers: set[str], test: Node) -> Iterator[Block]:
        def is_subtest(call: Node) -> bool:
            callee = call["function"]
            return (
                callee["field"].text == "Run"
                and callee["operand"].text.removesuffix(".T()") in testers
                and len(arguments := call["arguments"].children) == 2
                and arguments[0].text not in testers
            )

        for statement in body.children:
            for call in filter(is_subtest, statement.find({"call_expression"}, is_subtest, _RUN)):
                name, function = call["arguments"].children
                block = self._block(call, self._name(name, {}), function, testers, test)
                table = self._table(_loop_around(call, statement), test)
                yield from self._by_row(block._replace(under=[statement]), name, table, test)

    def _by_row(self, block: Block, name: Node, table: list[_Cells], test: Node) -> Iterator[Block]:
        """A subtest for each row whose name the source tells, and one for all the others."""
        unnamed = []
        for cells, row in zip(table, _rows(table, block.body, test), strict=False):
            spelled = self._name(name, cells.values)
            if ANY_TEXT in spelled or ANY_TEXT not in block.name:
                unnamed.append(row)
            else:  # the loop may pass a row over, so one that did not run is not missed
                under = [*block.under, cells.node]
                yield block._replace(
                    name=spelled,
                    row_name=block.name,
                    under=under,
                    rows=[row],
                    is_row=True,
                    collected=False,
                )
        if unnamed or not table:
            yield block._replace(rows=unnamed or _rows([], block.body, test))

    def _name(self, node: Node, values: Mapping[str, Node]) -> str:
        def text(cell: Node) -> str:
            cell = values.get(cell.text, cell)
            is_plain = re.fullmatch(r"true|false|-?[1-9]\d*|0", cell.text)
            return cell.text if is_plain else self._go.string(cell)

        if node["function"].text == "fmt.Sprintf":
            form, *arguments = node["arguments"].children or [ABSENT]
            pending = iter(arguments)

            def filled(verb: re.Match[str]) -> str:
                if verb[0] == "%%":
                    return "%"
                argument = text(next(pending, ABSENT))
                return argument if verb[0] in ("%s", "%d", "%v", "%t") else ANY_TEXT

            name = merge_unknowns(_VERB.sub(filled, self._go.string(form)))
        else:
            name = text(node)
        return "".join(map(_rewritten, name)) or "#00"

    def _table(self, loop: Node, test: Node) -> list[_Cells]:
        """Return the rows of a loop over a literal slice or map of structs."""
        clause = loop.child({"range_clause"})
        table = clause["right"]
        table = self._declared(table.text, test) if table.kind == "identifier" else table
        key, row, *_ = *(name.text for name in clause["left"].children), "", ""
        element = table["type"]["element"] or table["type"]["value"]
        rows = table["body"].children
        # Of a struct that another file declares, there are the keys that the rows use.
        keys = (cell["key"].text for node in rows for cell in _cells_of(node).children)
        fields = self._fields(element, test) or [*filter(None, dict.fromkeys(keys))]
        if not fields or not row or len(rows) > _MOST_ROWS:
            return []
        found = []
        for node in rows:
            if not (literal := _cells_of(node)):
                return []
            values = {f"{row}.{field}": ABSENT for field in fields}
            for field, cell in zip(fields, literal.children, strict=False):
                value = self._go.unwrapped(cell["value"] or cell)
                values[f"{row}.{cell['key'].text or field}"] = value
            found.append(_Cells(node, values | ({key: node["key"].first} if node["key"] else {})))
        return found

    def _fields(self, element: Node, test: Node) -> list[str]:
        element = element.first if element.kind == "pointer_type" else element
        if element.kind == "type_identifier":
            element = self._declared(element.text, test)
        declarations = element.first.children if element.kind == "struct_type" else []
        return [
            name.text
            for declaration in declarations
            for name in declaration.all("name") or [declaration["type"]]
        ]

    def _declared(self, name: str, test: Node) -> Node:
        """The value or type that a name has in a test, or else in the file, if it has only one."""
        for scope in (test, self._root):
            if scope not in self._declarations:
                self._declarations[scope] = self._declarations_in(scope)
            if found := self._declarations[scope].get(name):
                return found[0] if len(found) == 1 else ABSENT
        return ABSENT

    def _declarations_in(self, scope: Node) -> dict[str, list[Node]]:
        declared: dict[str, list[Node]] = {}
        for part in (
            child for child in scope.children if child.kind not in self._go.kinds.functions
        ):
            for name, value, _ in self._go.bindings(part):
                declared.setdefault(name, []).append(value)
            for group in part.find({"type_declaration"}, sign=_TYPE):
                for spec in group.children:
                    if spec.kind == "type_spec":
                        declared.setdefault(spec["name"].text, []).append(spec["type"])
        return declared


def _rows(table: list[_Cells], body: Node, test: Node) -> list[Row]:
    """Return what each row makes of the conditions in a body."""
    text = body.text
    comparisons = "\n".join(filter(_may_compare_an_error, text.split("\n")))
    demands = [
        (found[0], found[found.lastgroup or ""], pattern is _IF_SET)
        for pattern in (_IF_SET, _IF_UNSET)
        for found in pattern.finditer(comparisons)
    ]
    if not table:  # of a table that cannot be read, the words in the test are all there is
        doubtful = [whole for whole, field, _ in demands if ".want" in field or "nil" in whole]
        has_none = doubtful and not _mentions_a_row_with_an_error(test)
        return [Row(ABSENT, dict.fromkeys(doubtful, False))] if has_none else []
    rows, used = [], set(re.findall(_FIELD, text))
    for node, values in table:
        known = {name: value.text not in _ZERO for name, value in values.items() if name in used}
        spared = [whole for whole, field, if_set in demands if known.get(field, if_set) != if_set]
        rows.append(Row(node, known | dict.fromkeys(spared, False)))
    return rows


def _may_compare_an_error(line: str) -> bool:
    return "nil) " in line or "errors.Is(" in line or (" != " in line and "rr" in line)


def _cells_of(row: Node) -> Node:
    """Return the braces of a row that is written out, and not made by a call or given by name."""
    kinds = {"literal_value", "identifier", "call_expression"}
    first = next((row["value"] or row).find(kinds), ABSENT)
    return first if first.kind == "literal_value" else ABSENT


def _loop_around(node: Node, statement: Node) -> Node:
    while node.start > statement.start and node.kind != "for_statement":
        node = node.parent
    return node if node.kind == "for_statement" else ABSENT


@lru_cache(maxsize=1)
def _mentions_a_row_with_an_error(test: Node) -> bool:
    return bool(_ROW_WITH_ERROR.search(test.text))


def _is_test(function: Node) -> bool:
    name = _TEST.match(function["name"].text)
    if not name or name[2].islower() or function["parameters"].first["type"].text.endswith(".M"):
        return False
    return name[1] != "Example" or bool(_OUTPUT.search(function["body"].text))


def _why_no_input(test: Node, around: Surroundings) -> str:
    """Say so of a fuzz target with no seed, whose body a plain `go test` never runs."""
    name, fuzzer = test["name"].text, test["parameters"].first["name"].text
    if not name.startswith("Fuzz") or around.has_files_in(f"testdata/fuzz/{name}"):
        return ""
    # `f.Add(…)` seeds it, and so may whatever is given `f`.
    uses = (node.parent for node in test["body"].find({"identifier"}) if node.text == fuzzer)
    methods = {use["field"].text for use in uses}
    is_unseeded = "Fuzz" in methods and methods.isdisjoint(("Add", ""))
    return "it is a fuzz target with no seed, so its body never ran" if is_unseeded else ""


def _runners_elsewhere(around: Surroundings) -> dict[str, list[str]]:
    """Return the tests in the package's other files that run each suite, by the suite's type."""
    runners: dict[str, list[str]] = {}
    for root in around.neighbours(b"suite.Run("):
        for node in root.children:
            if node.kind == "function_declaration" and _is_test(node):
                for suite in _suites_run_by(node):
                    runners.setdefault(suite, []).append(node["name"].text)
    return runners


def _suites_run_by(function: Node) -> set[str]:
    if "suite.Run(" not in function.text:
        return set()
    return {name.text for name in function["body"].find({"type_identifier"})}


def _rewritten(character: str) -> str:
    if character.isspace():
        return "_"
    if character.isprintable() or character == ANY_TEXT:
        return character
    return _CONTROLS.get(character) or ascii(character)[1:-1]
