"""The code that a file may run before or around one of its tests: what is no test and no helper."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from evidence_ladder.syntax.nodes import Node

if TYPE_CHECKING:
    from evidence_ladder.syntax.grammar import NodeKinds

_REQUIRES = re.compile(r"(?:const|let|var) [^=]+= require\([^()]*\);?")
_TITLE = re.compile(r"\(?[\w:.]+\)?")  # `describe Tank` only takes its name from the class


class CodeAroundTests:
    """Each block is read once, however many tests it holds."""

    def __init__(self, tests: Iterable[Node], kinds: "NodeKinds") -> None:
        self._kinds = kinds
        self._holding_tests = {node for test in tests for node in _outwards_from(test)}
        self._code_in: dict[Node, list[Node]] = {}
        # By a test's holder and its body, both of which the rows of a table share.
        self.are_self_contained: dict[tuple[Node, Node], bool] = {}

    def of(self, test: Node) -> Iterator[Node]:
        for holder in _outwards_from(test.parent):
            if holder not in self._code_in:
                self._code_in[holder] = list(filter(self._runs_beside_tests, holder.children))
            yield from self._code_in[holder]

    def _runs_beside_tests(self, node: Node) -> bool:
        is_definition = (node["definition"] or node)["body"] and node["name"]
        is_import = node.kind in self._kinds.imports or node.kind.startswith("package_")
        if is_definition or is_import or node in self._holding_tests:
            return False
        inert = _REQUIRES if node.parent.kind in self._kinds.blocks else _TITLE
        return not inert.fullmatch(node.text)


def _outwards_from(node: Node) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent
