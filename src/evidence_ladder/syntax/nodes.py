"""Syntax trees from tree-sitter: one kind of tree for every language that we parse."""

import re
import sys
from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, cached_property
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    import tree_sitter


COMMENTS = frozenset({"comment", "line_comment", "block_comment", "html_comment"})
TOO_DEEP = "it is nested too deeply"

_BETWEEN_TOKENS = COMMENTS | {"line_continuation"}
_COMMENT_OPENING = re.compile(rb"#|//|/\*|<!--|=begin")
_JOINT = re.compile(rb"[?&!]?\.|::")
_WORD = rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*+"
# It does not start in a word, nor after a single dot. Two or three dots are an operator.
_NAME = re.compile(
    rb"(?<![\w$\x80-\xff])(?<![^.]\.)%b(?:(?:%b)%b)*+" % (_WORD, _JOINT.pattern, _WORD)
)
_NAME_KINDS = frozenset(
    {"identifier", "type_identifier", "package_identifier", "shorthand_property_identifier"}
    | {"constant", "self", "this", "super", "crate"}
)
CHUNK = 512


class Unparsable(Exception):
    """A source has no tree. Says why, as a clause: `line 3: invalid syntax`."""


class Node:
    """A node less its comments. A part that is not there is `ABSENT`."""

    __slots__ = ("_parent", "_raw", "data", "end", "kind", "start")

    def __init__(self, raw: "tree_sitter.Node", data: bytes, parent: "Node | None" = None) -> None:
        self._raw = raw
        self._parent = parent  # kept, since tree-sitter searches for it from the root each time
        self.data = data  # of the whole file
        self.kind = raw.type
        self.start = raw.start_byte
        self.end = raw.end_byte

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node) or self.start != other.start:
            return False
        return self.end == other.end and self.kind == other.kind and self.data is other.data

    def __hash__(self) -> int:
        return self.start ^ (self.end << 24)

    def __getitem__(self, field: str) -> "Node":
        raw = self._raw.child_by_field_name(field)
        return Node(raw, self.data, self) if raw else ABSENT

    @property
    def code(self) -> bytes:
        """Return its text as bytes, which is quicker."""
        return self.data[self.start : self.end]

    @property
    def text(self) -> str:
        return self.data[self.start : self.end].decode(errors="replace")

    @property
    def is_named(self) -> bool:
        """False for a keyword or punctuation."""
        return self._raw.is_named

    @property
    def shape(self) -> str:
        """Spell the kinds of all the nodes in it, and how they nest."""
        return str(self._raw)

    @property
    def is_token(self) -> bool:
        return self.end > self.start and self._raw.child_count == 0

    @property
    def parent(self) -> "Node":
        if self._parent is None:
            self._parent = _wrapped(self._raw.parent, self.data)
        return self._parent

    @property
    def children(self) -> list["Node"]:
        return self._less_comments(self._raw.named_children)

    @property
    def parts(self) -> list["Node"]:
        """Its children, with the keywords and punctuation between them."""
        return self._less_comments(self._raw.children)

    def _less_comments(self, raws: "list[tree_sitter.Node]") -> list["Node"]:
        nodes, data = [], self.data
        for raw in raws:
            node = Node(raw, data, self)
            if node.kind not in _BETWEEN_TOKENS:
                nodes.append(node)
        return nodes

    @property
    def tokens(self) -> list[str]:
        """Its own keywords and punctuation."""
        return [raw.type for raw in self._raw.children if not raw.is_named]

    @property
    def first(self) -> "Node":
        # One at a time: a list of them all would be built anew for each test of a long block.
        for index in range(self._raw.named_child_count):
            raw = self._raw.named_child(index)
            if raw and raw.type not in _BETWEEN_TOKENS:
                return Node(raw, self.data, self)
        return ABSENT

    def all(self, field: str) -> list["Node"]:
        """Return the children of a field that may come several times."""
        raws = self._raw.children_by_field_name(field)
        return [Node(raw, self.data, self) for raw in raws if raw.is_named]

    def child(self, kinds: Container[str]) -> "Node":
        for raw in self._raw.named_children:
            if raw.type in kinds:
                return Node(raw, self.data, self)
        return ABSENT

    def find(
        self,
        kinds: Container[str],
        stop: Callable[["Node"], object] | None = None,
        sign: re.Pattern[bytes] | None = None,
    ) -> Iterator["Node"]:
        """Yield the nodes of those kinds, itself included, in order.

        It yields none inside one where `stop` holds. If every wanted node has some `sign` in its
        text, give that: code without it is passed over, which is many times quicker.
        """
        pending = [self._raw] if self else []
        while pending:
            raw = pending.pop()
            if sign and not sign.search(self.data, raw.start_byte, raw.end_byte):
                continue
            if raw.type in kinds:
                node = Node(raw, self.data)
                yield node
                if stop and stop(node):
                    continue
            if raw.named_child_count:
                pending += reversed(raw.named_children)

    def uses_of(self, name: bytes) -> Iterator["Node"]:
        """Yield the nodes in it that are just that name, without walking the tree."""
        start = self.data.find(name, self.start, self.end)
        while start >= 0:
            end = start + len(name)
            raw = self._raw.descendant_for_byte_range(start, end)
            if raw and raw.byte_range == (start, end):
                yield Node(raw, self.data)
            start = self.data.find(name, end, self.end)

    def holds(self, kinds: Container[str]) -> bool:
        return any(self.find(kinds))

    def is_within(self, other: "Node") -> bool:
        return other.start <= self.start and self.end <= other.end and self.data is other.data

    def inside_of(self, kinds: Container[str]) -> "Node":
        """Return the nearest node of those kinds around it, itself included."""
        node = self
        while node and node.kind not in kinds:
            node = node.parent
        return node

    def reparsed(self, grammar: str) -> "Node":
        """Give its text parsed as a statement of its own, as for the arguments of a Rust macro."""
        import tree_sitter

        def read(offset: int, _point: object) -> bytes:
            return self.data[offset : min(offset + CHUNK, self.end)] or b";"

        extent = tree_sitter.Range((0, 0), (0, 1), self.start, self.end + 1)
        root = (
            tree_sitter.Parser(tree_sitter_language(grammar), included_ranges=[extent])
            .parse(read)
            .root_node
        )
        return ABSENT if root.has_error else Node(root, self.data, self).first


class _Absent(Node):
    """The one false node. Its parts are absent too."""

    def __bool__(self) -> bool:
        return False


_NOTHING = SimpleNamespace(
    type="",
    start_byte=0,
    end_byte=0,
    is_named=False,
    parent=None,
    children=(),
    named_children=(),
    named_child_count=0,
    child_by_field_name=lambda _: None,
    children_by_field_name=lambda _: (),
)
ABSENT: Node = _Absent(cast("tree_sitter.Node", _NOTHING), b"")


def _wrapped(raw: "tree_sitter.Node | None", data: bytes) -> Node:
    return ABSENT if raw is None else Node(raw, data)


class SyntaxTree:
    """A parsed file. Offsets count bytes of `data`, which is UTF-8 with plain newlines."""

    def __init__(
        self, root: "tree_sitter.Node", data: bytes, spoiled: Sequence[range] = ()
    ) -> None:
        self._root = root
        self.spoiled = spoiled  # the bytes that the grammar could not parse; each is one name
        self.size = root.descendant_count
        self.root = Node(root, data)
        self.data = data

    def line(self, offset: int) -> int:
        return bisect_left(self._newlines, offset) + 1

    def lines(self, start: int, end: int) -> range:
        return range(self.line(start), self.line(end - 1) + 1)

    def bytes_of(self, lines: range) -> range:
        return range(self._start_of(lines.start), self._start_of(lines.stop))

    def _start_of(self, line: int) -> int:
        before = min(line - 1, len(self._newlines))
        return self._newlines[before - 1] + 1 if before > 0 else 0

    def node_at(self, span: range) -> Node:
        """Return the smallest node that holds those bytes."""
        return _wrapped(
            self._root.named_descendant_for_byte_range(span.start, span.stop), self.data
        )

    def spoiled_line(self, node: Node) -> int | None:
        """Return the first line of a node that the grammar could not parse, if there is one."""
        for span in self.spoiled:
            if span.start < node.end and node.start < span.stop:
                return self.line(span.start)
        return None

    def opened_by(self, keyword: re.Pattern[bytes], kinds: Container[str]) -> Iterator[Node]:
        """Yield the nodes of those kinds that a keyword belongs to, without walking the tree."""
        for found in keyword.finditer(self.data):
            raw = self._root.descendant_for_byte_range(*found.span())
            if raw and raw.byte_range == found.span() and raw.parent and raw.parent.type in kinds:
                yield Node(raw.parent, self.data)

    def names_in(self, span: range) -> Iterator[str]:
        """Yield the names that some code uses, each once, with dots: `stock.Product.reserve`."""
        seen: set[bytes] = set()
        for found in _NAME.finditer(self.data, span.start, span.stop):
            name = found[0]
            if name not in seen:
                raw = self._root.descendant_for_byte_range(found.start(), found.start() + 1)
                if raw and raw.type in _NAME_KINDS:  # not in a string or a comment
                    seen.add(name)
                    yield _JOINT.sub(b".", name).decode(errors="replace")
                elif raw and not raw.is_named:  # a keyword
                    seen.add(name)

    def names_starting_with(self, word: str) -> Iterator[str]:
        """Yield those names of the whole file whose first part is a word, each once."""
        seen: set[bytes] = set()
        first = word.encode()
        start = self.data.find(first)
        while start >= 0:
            found = _NAME.match(self.data, start)
            if found and found[0] not in seen:
                raw = self._root.descendant_for_byte_range(start, start + 1)
                if raw and raw.type in _NAME_KINDS and raw.end_byte == start + len(first):
                    seen.add(found[0])
                    yield _JOINT.sub(b".", found[0]).decode(errors="replace")
            start = self.data.find(first, start + len(first))

    @cached_property
    def comments(self) -> list[Node]:
        """In order. Looking up each possible opening is far quicker than walking the tree."""
        comments, position = [], 0
        while opening := _COMMENT_OPENING.search(self.data, position):
            position = opening.start() + 1
            raw = self._root.named_descendant_for_byte_range(opening.start(), position)
            if raw and raw.type in COMMENTS:
                comments.append(Node(raw, self.data))
                position = raw.end_byte
        return comments

    @cached_property
    def _newlines(self) -> list[int]:
        return [newline.start() for newline in re.finditer(b"\n", self.data)]


@cache
def tree_sitter_language(name: str) -> "tree_sitter.Language":
    import tree_sitter

    module, _, function = name.partition(".")
    return tree_sitter.Language(getattr(_binding_of(module), function)())


def _binding_of(grammar: str) -> ModuleType:
    """Load only the compiled part of a grammar's package.

    The package's own `__init__` imports `importlib.resources` for queries that we never use, which
    takes a tenth of the time of `tdd guard`.
    """
    package = find_spec(grammar)
    folders = package.submodule_search_locations if package else None
    binding = PathFinder.find_spec(f"{grammar}._binding", folders or [])
    if binding is None or binding.loader is None:
        return import_module(grammar)
    module = sys.modules[binding.name] = module_from_spec(binding)
    binding.loader.exec_module(module)
    return module
