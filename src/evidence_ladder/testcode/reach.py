"""Whether a test provably runs nothing of the project.

That is so only if every name that it uses, itself or through its own file's helpers and hooks, is
a local one, or is on its language's short list of what loads no code, reads no file, starts no
process and opens no connection. Any doubt means that it may run the project's code.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from evidence_ladder.languages.imports import OWN_OBJECT
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.modules import ALL_NAMES, Import, Modules
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.syntax.nodes import Node

if TYPE_CHECKING:
    from evidence_ladder.testcode.tests import Test

_MEMBER = re.compile(r"\.([A-Za-z_]\w*)")
_COMMAND = re.compile(r"[`@$]|%x")  # Ruby's commands, and its variables that any hook may set
_LOADS_CODE = re.compile(rb"\bimport\b")
_OF_UNITTEST = ("assert", "fail", "subTest")
_PARAMETERS = ("parameters", "parameter", "receiver")
_NAMED_BY_FIELD = {"keyword_argument": "name", "as_pattern": "alias"}
_NAMED_BY_FIELD |= dict.fromkeys(("element_value_pair", "keyed_element"), "key")
_OWN_MATCHER = re.compile(  # of a script, which the project may have added to `expect`
    r"\.to(?!Have(?:Length|Property|Been|Returned)|Be(?:InstanceOf|TypeOf|NaN)|Throw|Equal|Match)[A-Z]"
    r"|\.(?:to|should)\.(?!(?:\w+\.)*(?:length|property|throw|an?|equal|instanceOf))"
)


def is_self_contained(test: "Test") -> bool:
    file = test.file
    modules = file.files.imports.modules(file.path)
    if not (modules and test.block.body):
        return False
    is_inline = file.is_code(file.tree.root) and not file.is_code(test.block.node)
    if not (is_inline or kind_of(file.path) is Kind.TEST):
        return False
    return _Search(test, modules).finds_only_its_own()


class _Search:
    def __init__(self, test: "Test", modules: Modules) -> None:
        self._test, self._file, self._modules = test, test.file, modules
        self._pending = [test.block.node]
        self._seen: set[Node] = set()

    def finds_only_its_own(self) -> bool:
        if not self._follow():  # most tests are settled here, by their first name
            return False
        test, file = self._test, self._file
        if file.tree.spoiled or not (test.source.collected or test.block.is_row):
            return False
        if any(map(self._may_act_unnamed, file.version.imports)):
            return False
        unusual = (claim.node for claim in test.assertions if claim.relation is Relation.OTHER)
        if any(_OWN_MATCHER.search(node.text) for node in unusual):
            return False
        bases = (base for scope in test.source.scopes for base in scope.bases)
        if not all(self._is_plain_name(base) for base in bases):
            return False
        return self._code_around_uses_only_its_own()

    def _code_around_uses_only_its_own(self) -> bool:
        file, block = self._file, self._test.block
        known, key = file.around_tests.are_self_contained, (block.node.parent, block.body)
        if key not in known:
            around = [*(hook for _, hook in file.hooks), *file.around_tests.of(block.node)]
            self._pending += (node for node in around if not file.is_code(node))
            known[key] = self._follow()
        return known[key]

    def _may_act_unnamed(self, item: Import) -> bool:
        """Return True for a polyfill, and for a wildcard that may hide a name of the language's."""
        may_hide = item.name == ALL_NAMES and self._modules.plain_methods is None
        is_plain = self._is_plain(".".join(filter(None, (item.module, item.member))))
        return (may_hide or not item.name) and not is_plain

    def _follow(self) -> bool:
        while self._pending:
            node = self._pending.pop()
            if node not in self._seen:
                self._seen.add(node)
                if self._file.is_code(node) or not self._uses_only_its_own(node):
                    return False
        return True

    def _uses_only_its_own(self, node: Node) -> bool:
        names = []
        for name in self._file.tree.names_in(range(node.start, node.end)):
            if self._is_from_elsewhere(name):
                return False
            names.append(name)
        if _LOADS_CODE.search(node.data, node.start, node.end):
            return False
        local = {*self._locals(node), *self._given_around()}
        for name in names:
            first = name.partition(".")[0]
            if first in OWN_OBJECT:
                is_known = self._is_own_member(name, node)
            else:
                is_known = (
                    first in local or self._is_declared(first, node) or self._is_plain_name(name)
                )
            if not is_known:
                return False
        if self._modules.plain_methods is None:
            return True
        # Where any file may add a method to any type, a method's name must be known too.
        methods = set(_MEMBER.findall(node.text)) - self._modules.plain_methods
        is_own = (self._is_declared(method, node) for method in methods)
        return all(is_own) and not _COMMAND.search(node.text)

    def _is_from_elsewhere(self, name: str) -> bool:
        file, first = self._file, name.partition(".")[0]
        if first in file.version.imports_by_name:
            return not self._is_plain_import(name)
        defined = self._modules.needs_no_import and file.files.imports.definition(file.path, first)
        return bool(defined and defined.path != file.path)

    def _is_own_member(self, name: str, at: Node) -> bool:
        member = name.partition(".")[2].partition(".")[0]
        if not member or self._is_declared(member, at) or member.startswith(_OF_UNITTEST):
            return True
        return bool(re.search(rf"\b{member} *=[^=]".encode(), self._file.tree.data))

    def _is_declared(self, name: str, at: Node) -> bool:
        """Return True if the file defines a name, and then look into that definition too."""
        file = self._file
        if name in file.version.imports_by_name:
            return False
        found = [file.tree.node_at(span) for span in file.version.symbols.get(name, ())]
        for declaration in file.declarations.at(name, at):
            holder = declaration.value.parent
            found.append(holder if holder["definition"] else declaration.value)
        self._pending += found
        return bool(found)

    def _is_plain_name(self, name: str) -> bool:
        file, first = self._file, name.partition(".")[0]
        if first in file.version.imports_by_name:
            is_plain = self._is_plain_import(name)
        else:
            is_plain = bool(self._modules.plain_names.fullmatch(name))
        # The project may have a module or a function of the same name.
        defined = file.files.imports.definition(file.path, first) if is_plain else None
        is_required = first in file.version.imports_by_name and defined == (file.path, first)
        return is_plain and (defined is None or is_required)

    def _is_plain_import(self, name: str) -> bool:
        first, _, rest = name.partition(".")
        imports = self._file.version.imports_by_name[first]
        paths = (".".join(filter(None, (item.module, item.member, rest))) for item in imports)
        return all(map(self._is_plain, paths))

    def _is_plain(self, module: str) -> bool:
        return bool(self._modules.plain_modules.match(module))

    def _locals(self, whole: Node) -> Iterator[str]:
        """Yield the names that some code binds. A test's or a fixture's parameter is none."""
        kinds = self._file.kinds
        holders = {*kinds.functions, *kinds.bindings, *kinds.loops, *_NAMED_BY_FIELD}
        for node in whole.find(holders | {"for_in_clause"}):
            if node.kind in kinds.functions:
                targets = [node["name"]]
                if not self._is_given_values(node):
                    targets += (node[field] for field in _PARAMETERS)
            elif node.kind in kinds.bindings:
                targets = [node[kinds.bindings[node.kind][0]]]
            elif node.kind in _NAMED_BY_FIELD:
                targets = [node[_NAMED_BY_FIELD[node.kind]]]
            else:
                targets = [node["left"] or node["name"] or node["pattern"]]
            for target in targets:
                yield from _bound_names(target)

    def _given_around(self) -> Iterator[str]:
        """Yield the test's `let` names and those of the loops around it."""
        node = self._test.block.node
        yield from self._file.grammar.lazy_values(node)
        while node := node.parent:
            for loop in (node, node.first):  # Go's `range` stands beside the body
                if loop.kind in self._file.kinds.loops:
                    yield from _bound_names(loop["left"] or loop["name"] or loop["pattern"])

    def _is_given_values(self, function: Node) -> bool:
        """Return True if the runner fills its parameters, with what may be the project's."""
        if function["body"].start > self._test.block.body.start:
            is_the_test = False
        else:
            is_the_test = self._test.block.body.is_within(function)
        if is_the_test:
            return not (self._test.source.parameterized and self._has_only_rows(function))
        is_hook = any(function == hook for _, hook in self._file.hooks)
        return is_hook or bool(function.parent["definition"])

    def _has_only_rows(self, function: Node) -> bool:
        """Return True if `parametrize` names each parameter of a test, or `each` gives them."""
        if self._test.block.node["function"]["function"]["property"].text == "each":
            return True
        head = self._test.block.node.text.partition("def ")[0]
        names = set(_bound_names(function["parameters"])) - OWN_OBJECT
        headings = " ".join(re.findall(r"""parametrize\(\s*["']([\w, ]+)""", head))
        return "indirect" not in head and names <= set(re.findall(r"\w+", headings))


def _bound_names(target: Node) -> Iterator[str]:
    """Yield the names of a pattern or of parameters, but not of their types, defaults or owners."""
    if target.kind in ("identifier", "shorthand_property_identifier_pattern"):
        yield target.text
    elif inner := target["name"] or target["pattern"] or target["left"]:
        for name in target.all("name") or [inner]:
            yield from _bound_names(name)
    elif not (target["object"] or target["operand"] or target["value"] or target["receiver"]):
        for child in target.children:
            if child != target["type"]:
                yield from _bound_names(child)
