"""The tests and groups of tests that a grammar finds in a tree."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from evidence_ladder.model.laws import Level
from evidence_ladder.model.source import Marker
from evidence_ladder.syntax.nodes import ABSENT, Node


class Row(NamedTuple):
    """A row of a test's table."""

    node: Node
    known: Mapping[str, bool]  # whether each of its values is true, by what the body calls it
    name: str | None = None  # as the runner spells it, if the source tells
    expects_error: bool = False  # the row itself holds the expectation
    disabled: bool = False


class Block(NamedTuple):
    """A test, a group of tests, or both."""

    node: Node
    name: str
    body: Node
    is_test: bool = True
    inner: Sequence["Block"] = ()
    attributes: Node = ABSENT  # the first, where they stand before the node and not in it
    under: Sequence[Node] = ()  # comments above these speak for it too: its loop, its row
    label: Node = ABSENT  # its name, where annotations come before that
    doc: tuple[str, ...] = ()
    markers: tuple[Marker, ...] = ()
    tags: tuple[str, ...] = ()
    title: str | None = None
    bases: tuple[str, ...] = ()
    skips: Sequence[Node] = ()  # marks that skip it or expect it to fail, under a condition or not
    disabled: bool = False
    only_heirs_run: bool = False  # its class is switched off, which a subclass may undo
    is_ignored: bool = False  # it runs only if the runner is asked for such tests
    collected: bool = True
    expects_error: bool = False  # by an annotation
    self_checking: bool = False  # the runner checks it, as it does the output of a Go example
    parameterized: bool = False
    row_name: str | None = None
    is_row: bool = False  # one of several tests that share a body, as in a Go table
    rows: Sequence[Row] = ()
    row_skips: Sequence[Node] = ()
    unnamed_subtests: Sequence[Node] = ()  # which a report does not list, as in Python
    shared_as: str = ""
    signature: str = ""
    never_runs: str = ""
    rivals: Sequence["Block"] = ()  # other definitions of its name, which may run in its place


class FileOfTests(NamedTuple):
    blocks: Sequence[Block] = ()
    header_end: int = 0
    doc: tuple[str, ...] = ()
    markers: tuple[Marker, ...] = ()
    level: Level | None = None
    plain_functions: Sequence[str] = ()  # that look like tests, and that no runner takes for one


class Surroundings(Protocol):
    """The rest of the project, as a file of tests sees it."""

    def lookup(self, name: str) -> "tuple[Node, Surroundings] | None":
        """Find the definition of a name, in this file or in one of support."""

    def neighbours(self, word: bytes) -> Iterator[Node]:
        """Yield the root of each other file of tests in its folder that holds a word."""

    def has_files_in(self, folder: str) -> bool:
        """Return True if a folder beside it holds any file."""


def end_of_preamble(root: Node, kinds: Container[str]) -> int:
    """Return where a file's header ends: at the first statement that is not of those kinds."""
    return next((node.start for node in root.children if node.kind not in kinds), len(root.data))


def note_lines(text: str, marks: str = "") -> tuple[str, ...]:
    """Give the lines of a docstring or comment that hold words, less the `marks` that open each."""
    notes = (line.strip().lstrip(marks).lstrip() for line in text.split("\n"))
    return tuple(filter(None, notes))
