"""Code as statements of tokens, in which nothing is left that a formatter may alter.

Comments, white space, redundant parentheses and trailing commas are dropped. Marks for the start
and end of each expression take the place of parentheses, so `(a + b) * c` stays apart from
`a + b * c`. What else is layout in a language, its `layout.py` says.
"""

import re
import zlib
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from evidence_ladder.syntax.grammar import Grammar
from evidence_ladder.syntax.nodes import Node, Unparsable

OPEN, CLOSE = "\0(", "\0)"  # around each expression of several parts; no token starts like them

_DEEPEST_DEFINITION = 3  # below its statement, as in `export const f = () => …`
_OPENERS, _CLOSERS = frozenset("([{<,"), frozenset(")]}>")
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_PLAIN_ESCAPES = {"\\'": "'", '\\"': '"', "\\\n": "", "\\n": "\n"}
_DECIMAL = re.compile(r"(\d*)(?:(\.)(\d*?)0*)?(?:(e)\+?(-?)0*(\d+))?([a-z]\w*)?")


class Body(NamedTuple):
    """Statements that stand under the one which holds them."""

    parts: Sequence[Node]


class Text(NamedTuple):
    """A token that is spelled otherwise than in the source."""

    text: str
    start: int


Item = Node | Body | Text | str | list["Item"]  # a list is one expression
Rewrite = Callable[[Node], Sequence[Item]]


class Layout(NamedTuple):
    """What the formatters of one language may alter, besides that of all languages."""

    blocks: frozenset[str]  # the kinds of node whose children are statements
    rewrites: Mapping[str, Rewrite] = {}  # by kind of node: its parts, in one spelling
    silent: frozenset[str] = frozenset({"{", "}", ";"})  # tokens that only delimit a block
    optional_semicolons: bool = False
    has_overloads: bool = False  # whether functions of one name may stand in any order
    is_unordered: Callable[[Node], bool] = lambda _: False  # a statement that formatters sort
    visibility: frozenset[str] = frozenset()  # the words that a definition gains when it moves
    # Where a file only states types: from which byte to which. No two overlap.
    types: Callable[[Node], Iterable[tuple[int, int]]] = lambda _: ()


class Statement(NamedTuple):
    """A statement less those nested in it. What follows a nested block, as `else`, is another."""

    tokens: tuple[str, ...]
    offsets: Sequence[int]  # of each token
    start: int
    parent: int | None  # the index of the statement that it stands under, or continues
    defines: bool  # whether it heads a function or a class


def statements_of(grammar: Grammar, node: Node, opaque: Container[Node] = ()) -> list[Statement]:
    """Split a file's root, or any other node. Raises Unparsable if it is nested too deeply.

    A statement in `opaque` is not looked into: it becomes one token, which stands for its bytes.
    """
    splitter = _Splitter(grammar, opaque)
    try:
        splitter.statement(node, None)
    except RecursionError:
        raise Unparsable("it is nested too deeply") from None
    return splitter.statements


def parts_of(grammar: Grammar, node: Node) -> Sequence[Item] | None:
    """Return the parts of a node in one spelling, whatever its layout. None if it is one token."""
    kind, layout = node.kind, grammar.layout
    # A keyword may have the same kind as the statement that it begins, as Ruby's `unless` does.
    if (rewrite := layout.rewrites.get(kind)) and node.is_named:
        return rewrite(node)
    if kind in layout.blocks and node.is_named:
        return [Body(node.parts)]
    if kind in grammar.kinds.strings or not (parts := node.parts):
        return None
    if kind in grammar.kinds.parentheses and len(parts) == 3:
        return parts[1:2]
    return less_trailing_comma(parts)


def tokens_of(grammar: Grammar, node: Node) -> tuple[str, ...]:
    """Return a key that is equal for two nodes if they differ only in layout."""
    statements = statements_of(grammar, node)
    return tuple(
        token for statement in statements for token in (f"\0{statement.parent}", *statement.tokens)
    )


def words(tokens: Iterable[str]) -> list[str]:
    """Return the tokens that stand in the source."""
    return [token for token in tokens if token[:1] != "\0"]


def nested(tokens: Iterable[str]) -> list[object]:
    """Return the tokens with a list for each expression that still has several parts."""
    opened: list[list[object]] = [[]]
    for token in tokens:
        if token == OPEN:
            opened.append([])
        elif token == CLOSE:
            parts = opened.pop()
            opened = opened or [[]]  # a statement has no marks at its start
            opened[-1] += [parts] if parts[1:] else parts
        else:
            opened[-1].append(token)
    while opened[1:]:
        parts = opened.pop()
        opened[-1] += [parts] if parts[1:] else parts
    return opened[0]


class _Pending:
    """A statement that is being read."""

    __slots__ = ("calls", "defines", "first", "last", "offsets", "start", "tokens")

    def __init__(self, start: int, parent: int | None) -> None:
        self.start: int | None = start  # None once its first part is done
        self.first = self.last = parent  # the indexes of its first and latest parts
        self.tokens: list[str] = []
        self.offsets: list[int] = []
        self.calls = 0  # how many the walk is within: a function in one is no definition
        self.defines = False

    def add(self, token: str, offset: int) -> None:
        if self.tokens or token[:1] != "\0":
            self.tokens.append(token)
            self.offsets.append(offset)


class _Splitter:
    def __init__(self, grammar: Grammar, opaque: Container[Node]) -> None:
        self._opaque = opaque
        self._grammar, self._kinds = grammar, grammar.kinds
        self._layout = grammar.layout
        self._definitions = grammar.kinds.functions | grammar.kinds.classes
        self.statements: list[Statement] = []

    def statement(self, node: Node, parent: int | None) -> None:
        pending = _Pending(node.start, parent)
        if node in self._opaque:
            pending.add(f"#{zlib.crc32(node.data[node.start : node.end])}", node.start)
            pending.defines = self._is_definition(node, _DEEPEST_DEFINITION)
        else:
            self._node(node, pending)
        self._finish(pending)

    def _is_definition(self, node: Node, depth: int) -> bool:
        if node.kind in self._definitions:
            return True
        if depth == 0 or node.kind in self._kinds.calls or node.kind in self._kinds.collections:
            return False
        return any(self._is_definition(child, depth - 1) for child in node.children)

    def _node(self, node: Node, into: _Pending) -> None:
        kind, items = node.kind, parts_of(self._grammar, node)
        if items is None:
            into.add(node.text, node.start)
            return
        into.defines |= kind in self._definitions and not into.calls
        is_call = kind in self._kinds.calls
        into.calls += is_call
        self._expression(items, node.start, into)
        into.calls -= is_call

    def _expression(self, items: Sequence[Item], start: int, into: _Pending) -> None:
        is_compound = len(items) > 1
        if is_compound:
            into.add(OPEN, start)
        for item in items:
            if isinstance(item, Node):
                self._part(item, into)
            elif isinstance(item, Body):
                self._block(item.parts, into)
            elif isinstance(item, Text):
                into.add(*item)
            elif isinstance(item, str):
                into.add(item, max(start, *into.offsets[-1:], 0))
            else:
                self._expression(item, getattr(item[0], "start", start) if item else start, into)
        if is_compound and into.tokens:
            into.add(CLOSE, into.offsets[-1])

    def _part(self, node: Node, into: _Pending) -> None:
        if node.kind not in self._layout.rewrites and node.is_token:
            into.tokens.append(node.text)
            into.offsets.append(node.start)
        else:
            self._node(node, into)

    def _block(self, parts: Sequence[Node], into: _Pending) -> None:
        is_alone = not into.tokens and into.start is not None
        if parts and parts[0].kind == "{" and (is_alone or len(parts) == 2):
            into.add("{", parts[0].start)  # a scope of its own, or a body that is there but empty
        for is_unordered, run in groupby(parts, self._layout.is_unordered):
            for part in sorted(run, key=self._key) if is_unordered else run:
                if part.is_named:
                    self._finish(into)
                    self.statement(part, into.last)
                elif part.kind not in self._layout.silent:
                    into.add(part.text, part.start)
        self._finish(into)

    def _key(self, node: Node) -> tuple[str, ...]:
        return tokens_of(self._grammar, node)

    def _finish(self, pending: _Pending) -> None:
        tokens, offsets = pending.tokens, pending.offsets
        optional = ";" if self._layout.optional_semicolons else None
        while tokens and tokens[-1] in (OPEN, CLOSE, optional):
            del tokens[-1], offsets[-1]
        if not tokens:
            return
        start = offsets[0] if pending.start is None else pending.start
        self.statements.append(
            Statement(tuple(tokens), offsets, start, pending.first, pending.defines)
        )
        pending.last = len(self.statements) - 1
        if pending.start is not None:
            pending.start, pending.first = None, pending.last
        pending.tokens, pending.offsets, pending.defines = [], [], False


# For the languages' rewrites


def less_trailing_comma(parts: list[Node]) -> list[Node]:
    at = len(parts) - 1 - (parts[-1].kind in _CLOSERS) if parts else 0
    if at > 0 and parts[at].kind == "," and parts[at - 1].kind not in _OPENERS:
        return parts[:at] + parts[at + 1 :]
    return parts


def without(*kinds: str) -> Rewrite:
    """Drop these tokens from a node."""
    return lambda node: [p for p in less_trailing_comma(node.parts) if p.kind not in kinds]


def sorted_children(node: Node) -> list[Item]:
    """For a list of names whose order has no meaning."""
    return ["{", *sorted(node.children, key=lambda child: child.text.split()), "}"]


def number(node: Node) -> list[Item]:
    """`1.5e3` for `1.50E+03`, and `0.5` for `.5`."""
    text = node.text.lower().replace("_", "")
    if not text.isdigit() and (decimal := _DECIMAL.fullmatch(text)):
        whole, *rest = decimal.groups("")
        text = (whole or "0") + "".join(rest)
    return [Text(text, node.start)]


def unescaped(text: str) -> str:
    """Return the inside of a string, spelled alike for every kind of quote."""
    return _ESCAPE.sub(_plain_escape, text) if "\\" in text else text


def _plain_escape(found: re.Match[str]) -> str:
    return _PLAIN_ESCAPES.get(found[0], found[0][:2] + found[0][2:].lower())


def joined_strings(items: Iterable[Item]) -> list[Item]:
    """Join the pieces of text that stand side by side, and mark each as a string."""
    joined: list[Item] = []
    for is_text, run in groupby(items, lambda item: isinstance(item, Text)):
        pieces = list(run)
        if not is_text:
            joined += pieces
        elif texts := [piece for piece in pieces if isinstance(piece, Text) and piece.text]:
            joined.append(Text('"' + "".join(piece.text for piece in texts), texts[0].start))
    return joined


def chain(node: Node, operator: str, kinds: Container[str]) -> list[Item]:
    """The parts of `a or (b or c)` in one row, for an operator whose grouping does not matter."""
    items: list[Item] = []
    pending = [node]
    while pending:
        node = pending.pop()
        parts = node.parts if node.kind in kinds else []
        if len(parts) == 3 and parts[0].kind == "(":
            pending.append(parts[1])
        elif len(parts) == 1 or (parts and not parts[-2].is_named and parts[-2].text == operator):
            pending += reversed(node.children)
        else:
            items += [operator, node] if items else [node]
    return items


def braced(*fields: str) -> Rewrite:
    """Read the bodies in these fields alike, with braces or without. `else if` stays in one row."""

    def rewrite(node: Node) -> list[Item]:
        bodies = [node[field] for field in fields] if fields else [node.first]
        bare = [body for body in bodies if body and body.data[body.start] != ord("{")]
        parts = node.parts
        if parts[-1].kind == "if_statement" and parts[-2].kind == "else":
            bare.remove(parts[-1])
        return [Body([part]) if part in bare else part for part in parts]

    return rewrite
