"""What the names of a file of tests stand for: its functions and variables, scope by scope."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.syntax.nodes import ABSENT, Node

if TYPE_CHECKING:
    from evidence_ladder.testcode.files import TestFile

# A quick look for functions inside functions, so that few bodies need searching.
_FUNCTION_KEYWORD = re.compile(rb"(?:def|fn|function)[ *]+([\w$]+)")
_GIVEN_A_FUNCTION = re.compile(
    rb"= *+(?:lambda\b|func\b|async\b|function\b|move\b|\||->|[<(][^;=]{0,400}=|\w+ *[=-]>)"
)
_NAME_BEFORE = re.compile(rb"([\w$]+) *(?::[^=\n]*)?$")
_CALLED = re.compile(rb"(?<![\w$.])[\w$]++(?=\()")
_LONGEST_LINE = 200


class Declaration(NamedTuple):
    """What a name stands for: a function, or the value that it was given."""

    file: "TestFile"
    value: Node
    scope: Node  # the function that it is local to, if any
    end: int  # from where on the name has this meaning
    is_one_of_several: bool = False  # of a call's results

    @property
    def is_function(self) -> bool:
        return self.value.kind in self.file.kinds.functions


class Declarations:
    """The declarations of one file. A function's locals are read when they are first needed."""

    def __init__(self, file: "TestFile") -> None:
        self._file, self._kinds = file, file.kinds
        self._scopes: dict[Node, dict[str, list[Declaration]]] = {}

    @property
    def shared(self) -> dict[str, list[Declaration]]:
        """Return what the file declares outside its functions, by name, in order."""
        return self._in_scope(ABSENT)

    def at(self, name: str, place: Node) -> list[Declaration]:
        """Return what a name may mean at a place, the likeliest first."""
        scope = place
        while scope := scope.parent:
            if scope.kind in self._kinds.functions and (local := self._in_scope(scope).get(name)):
                before = bisect_left(local, place.start + 1, key=lambda found: found.end)
                if before:
                    return [local[before - 1]]
        shared = self.shared.get(name, [])
        if len(shared) < 2:
            return shared
        # Classes may each have a method or a constant of the name.
        owner = place.inside_of(self._kinds.classes)
        return [found for found in shared if found.value.is_within(owner)] or shared[::-1]

    def may_be_function(self, name: str) -> bool:
        """Return False only if the file surely has no function of that name."""
        is_shared = any(found.is_function for found in self.shared.get(name, ()))
        return is_shared or name in self._inner_functions

    def calls_of(self, function: Node) -> list[Node]:
        """Return the calls of one of the file's functions, by its plain name."""
        name = function["name"].text or self._name_given_to(function)
        if not name:
            return []
        calls = []
        for offset in self._calls_by_name.get(name, ()):
            callee = self._file.tree.node_at(range(offset, offset + 1))
            if callee.parent.kind in self._kinds.calls and callee.parent["function"] == callee:
                meanings = self.at(name, callee)
                if meanings and meanings[0].value == function:
                    calls.append(callee.parent)
        return calls

    def _name_given_to(self, function: Node) -> str:
        holder = function.parent
        if holder.kind == "expression_list":
            holder = holder.parent
        if holder.kind not in self._kinds.bindings:
            return ""
        return next((name for name, value in self._declared_by(holder) if value == function), "")

    @cached_property
    def _calls_by_name(self) -> dict[str, list[int]]:
        offsets: dict[str, list[int]] = {}
        for found in _CALLED.finditer(self._file.tree.data):
            offsets.setdefault(found[0].decode(), []).append(found.start())
        return offsets

    @cached_property
    def _inner_functions(self) -> set[str]:
        data = self._file.tree.data
        names = set(_FUNCTION_KEYWORD.findall(data))
        for sign in _GIVEN_A_FUNCTION.finditer(data):
            before = data[max(sign.start() - _LONGEST_LINE, 0) : sign.start()]
            names.update(_NAME_BEFORE.findall(before.rpartition(b"\n")[2]))
        return {name.decode() for name in names}

    def _in_scope(self, function: Node) -> dict[str, list[Declaration]]:
        if function not in self._scopes:
            self._scopes[function] = self._read_scope(function)
        return self._scopes[function]

    def _read_scope(self, function: Node) -> dict[str, list[Declaration]]:
        functions = self._kinds.functions
        declarations: dict[str, list[Declaration]] = {}
        for node in (function or self._file.tree.root).find(
            {*functions, *self._kinds.bindings},
            stop=lambda inner: inner.kind in functions and inner != function,
            sign=self._file.grammar.declaration_sign,
        ):
            if node == function:
                continue
            declared = list(self._declared_by(node))
            end = 0 if node.kind in functions else node.end  # a function may be called from above
            is_shared = len(declared) > 1 and declared[0][1] == declared[1][1]
            for name, value in declared:
                found = Declaration(self._file, value, function, end, is_shared)
                declarations.setdefault(name, []).append(found)
        return declarations

    def _declared_by(self, node: Node) -> Iterator[tuple[str, Node]]:
        if node.kind in self._kinds.functions:
            if node["name"]:
                yield node["name"].text, node
            return
        left, right = (node[field] for field in self._kinds.bindings[node.kind])
        is_member = "." in left.text or "[" in left.text[1:]
        if is_member or not right:
            return
        is_one_name = left.kind in self._kinds.names
        names = [left] if is_one_name else left.children
        values = right.children if right.kind == "expression_list" else [right]
        if is_one_name and len(values) > 1:  # `want = 7, 8`
            values = [right]
        for number, name in enumerate(names):  # `got, err := f()` gives both the call
            yield name.text, values[number if len(values) == len(names) else 0]
