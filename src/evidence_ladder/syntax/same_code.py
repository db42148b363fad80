"""Seeing quickly that a formatter is all that came between two versions of a file.

It goes down both trees at once, and only where their bytes differ. That is several times quicker
than splitting each into statements, which remains the judge wherever this is not sure.
"""

import re
from collections.abc import Sequence

from evidence_ladder.syntax.grammar import Grammar
from evidence_ladder.syntax.nodes import Node, SyntaxTree, Unparsable
from evidence_ladder.syntax.statements import Body, Item, Text, parts_of, tokens_of
from evidence_ladder.syntax.words import words_in_order

_SPACE = b" \t\n"
# In the name of each kind of node whose white space may be a part of its value.
_VERBATIM = re.compile(r"string|regex|template|jsx|heredoc|char|rune|symbol|subshell|text")


class _Differs(Exception):
    """Two statements are not the same, so nothing around them is worth a closer look."""


def surely_same_code(grammar: Grammar, old: SyntaxTree, new: SyntaxTree) -> bool:
    if old.spoiled or new.spoiled:  # what passes for a name there may hold a string
        return False
    try:
        return _Comparison(grammar).same_nodes(old.root, new.root)
    except (_Differs, Unparsable, RecursionError):
        return False


class _Comparison:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._layout = grammar, grammar.layout
        self._expressions = grammar.kinds.calls | grammar.kinds.operators

    def same_nodes(self, old: Node, new: Node) -> bool:
        if old.kind == new.kind:
            if old.code == new.code:
                return True
            if old.kind in self._expressions and _differ_only_in_spaces(old, new):
                return True
        return self._same_items(self._parts(old), self._parts(new))

    def _parts(self, item: Item) -> Sequence[Item]:
        """Return the parts of a node or a list, less whatever only wraps them."""
        if isinstance(item, Node):
            parts = parts_of(self._grammar, item)
        else:
            parts = item if isinstance(item, list) else [item]
        if parts is None:
            return [item.text] if isinstance(item, Node) else [item]
        is_wrapper = len(parts) == 1 and isinstance(parts[0], Node | list)
        return self._parts(parts[0]) if is_wrapper else parts

    def _same_items(self, olds: Sequence[Item], news: Sequence[Item]) -> bool:
        return len(olds) == len(news) and all(map(self._same_item, olds, news))

    def _same_item(self, old: Item, new: Item) -> bool:
        if isinstance(old, Node) and isinstance(new, Node):
            return self.same_nodes(old, new)
        if isinstance(old, Node | list) or isinstance(new, Node | list):
            return self._same_items(self._parts(old), self._parts(new))
        if isinstance(old, Body) or isinstance(new, Body):
            return isinstance(old, Body) and isinstance(new, Body) and self._same_bodies(old, new)
        return _text_of(old) == _text_of(new)

    def _same_bodies(self, old: Body, new: Body) -> bool:
        if len(old.parts) != len(new.parts):
            return False
        for before, now in zip(old.parts, new.parts, strict=True):
            if not self._same_statements(before, now):
                raise _Differs
        return True

    def _same_statements(self, old: Node, new: Node) -> bool:
        if old.kind != new.kind:
            return False
        # An imported name says nothing by its bytes: its module stands before it.
        if old.code == new.code and not self._layout.is_unordered(old):
            return True
        if self._same_items(self._less_its_end(old), self._less_its_end(new)):
            return True
        return tokens_of(self._grammar, old) == tokens_of(self._grammar, new)

    def _less_its_end(self, statement: Node) -> Sequence[Item]:
        parts = parts_of(self._grammar, statement)
        if parts is None:
            return [statement.text]
        ends_in_semicolon = parts and isinstance(parts[-1], Node) and parts[-1].kind == ";"
        return parts[:-1] if ends_in_semicolon and self._layout.optional_semicolons else parts


def _differ_only_in_spaces(old: Node, new: Node) -> bool:
    before, now = old.code, new.code
    if before.translate(None, _SPACE) != now.translate(None, _SPACE) or b"\n" in before + now:
        return False
    shape = old.shape
    if _VERBATIM.search(shape) or shape != new.shape:
        return False
    return words_in_order(before) == words_in_order(now)


def _text_of(token: Text | str) -> str:
    return token.text if isinstance(token, Text) else token
