"""One version of one source file, which is parsed when asked, and again if its tree was dropped."""

import io
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from evidence_ladder.languages.table import LANGUAGES, ending, language_of
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.source import Outline, TestSource
from evidence_ladder.model.text import lenient_text
from evidence_ladder.syntax.nodes import TOO_DEEP, SyntaxTree, Unparsable

if TYPE_CHECKING:
    from evidence_ladder.languages.modules import Import
    from evidence_ladder.syntax.grammar import Grammar
    from evidence_ladder.syntax.statements import Statement

# A tree takes up to 400 bytes for each node, so only the latest ones are kept: so many nodes of
# small files, or a few larger files, such as one of tests with its support.
_KEPT_NODES = 100_000
_KEPT_FILES, _MOST_NODES = 32, 300_000


class OutOfMemory(UnusableInput):
    """A file is fine, and this machine cannot parse it. So it must not pass for an unread one."""


class Piece(Enum):
    CODE = auto()
    COMMENT = auto()
    STRING = auto()  # and all else in which white space counts


class SourceFile:
    """A file's path and bytes, and what they say. Get one from `source_file` or a `Snapshot`."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data
        self.language = language_of(path)
        self._tree: SyntaxTree | None = None
        self._statements: list[Statement] | None = None
        self._error = ""
        self.test_source: TestSource | None = None  # once read, if no other file bears on it
        self._on_drop: dict[Callable[[], None], None] = {}

    @property
    def is_parsed(self) -> bool:
        """Return True if we parse its language. The file itself may still be unparsable."""
        return self.language is not None and self.language.is_parsed

    @property
    def grammar(self) -> "Grammar":
        """Raises Unparsable for a language that we do not parse."""
        if not (self.language and self.is_parsed):
            raise Unparsable(unsupported("syntax trees", self.path))
        return self.language.grammar

    @property
    def text(self) -> str:
        """Decode it, so that every line ends in a plain newline. A stray byte is replaced."""
        if self.language:
            encoding = self.language.encoding(self.data)
            text = io.TextIOWrapper(io.BytesIO(self.data), encoding, "replace").read()
        else:
            text = lenient_text(self.data)
        return text if not text or text.endswith("\n") else text + "\n"

    @property
    def tree(self) -> SyntaxTree:
        """Parse it. Raises Unparsable. Whoever keeps a node keeps the whole tree in memory."""
        if self._error:
            raise Unparsable(self._error)
        if self._tree is None:
            try:
                self._tree = self.grammar.parse(self.path, self.text)
            except Unparsable as error:
                self._error = str(error)
                raise
            except MemoryError:
                raise OutOfMemory(
                    f"There is too little memory to parse {self.path}.",
                    "Give the job more memory, or split the file.",
                    Place(self.path),
                ) from None
        _RECENT.keep(self, self._tree.size)
        return self._tree

    @property
    def statements(self) -> "list[Statement]":
        """Split it into statements of tokens. Raises Unparsable."""
        from evidence_ladder.syntax.statements import statements_of

        tree = self.tree
        if self._statements is None:
            self._statements = statements_of(self.grammar, tree.root)
        return self._statements

    def keep(self, tree: SyntaxTree, forget: Callable[[], None]) -> None:
        """Note that its tree is in use. `forget` is kept as long as the tree, and then called."""
        self._tree = self._tree or tree
        self._on_drop[forget] = None
        _RECENT.keep(self, tree.size)

    def drop_tree(self) -> None:
        _RECENT.remove(self)
        self._tree = self._statements = None
        while self._on_drop:
            forget, _ = self._on_drop.popitem()
            forget()

    def drop_symbols(self) -> None:
        vars(self).pop("symbols", None)

    @cached_property
    def symbols(self) -> Mapping[str, list[range]]:
        """Find the bytes of the tree that define each name. Empty if it has no tree."""
        symbols: dict[str, list[range]] = {}
        with suppress(Unparsable, RecursionError):
            for name, start, end in self.grammar.symbols(self.tree):
                symbols.setdefault(sys.intern(name), []).append(range(start, end))
        return symbols

    @cached_property
    def imports(self) -> "list[Import]":
        """Read what it imports. Empty if it has no tree."""
        with suppress(Unparsable, RecursionError):
            tree = self.tree
            if self.language:
                found = dict.fromkeys(self.language.modules.imports_in(tree))
                return [type(item)(*map(sys.intern, item)) for item in found]  # files repeat them
        return []

    @cached_property
    def imports_by_name(self) -> "Mapping[str, list[Import]]":
        imports: dict[str, list[Import]] = {}
        for item in self.imports:
            imports.setdefault(item.name, []).append(item)
        return imports

    @cached_property
    def outline(self) -> Outline:
        """Find its symbols, and which of its lines a coverage report must list."""
        from evidence_ladder.languages.outlines import outline_of

        if not (self.language and self.is_parsed):
            return Outline({}, any(self.code_lines), unread=unsupported("symbols", self.path))
        if self.language.is_declarations(self.path):
            return Outline({}, executable=False)
        try:
            return outline_of(self.grammar, self.tree)
        except Unparsable as error:
            return Outline({}, executable=True, unread=str(error))
        except RecursionError:
            return Outline({}, executable=True, unread=TOO_DEEP)

    @property
    def code_lines(self) -> list[str]:
        """Return one entry a line, without comments, docstrings and trailing space."""
        if self.language is None:
            text = self.text
        else:
            try:
                pieces = list(self._parsed_pieces())
            except Unparsable:
                pieces = list(self.lexed_pieces())
            text = "".join(
                "\n" * piece.count("\n") if kind is Piece.COMMENT else piece
                for piece, kind in pieces
            )
        return [line.rstrip() for line in text.split("\n")[:-1]]

    def _parsed_pieces(self) -> Iterator[tuple[str, Piece]]:
        tree, position = self.tree, 0
        for remark in self.grammar.remarks(tree):
            if remark.start >= position:
                yield tree.data[position : remark.start].decode(), Piece.CODE
                yield remark.text, Piece.COMMENT
                position = remark.end
        yield tree.data[position:].decode(), Piece.CODE

    def lexed_pieces(self) -> Iterator[tuple[str, Piece]]:
        """Cut the whole text into pieces with Pygments, for a source that has no tree."""
        from pygments.lexers import get_lexer_by_name
        from pygments.token import Comment, Other, String, is_token_subtype

        name = self.language.lexer if self.language else "text"
        lexer = get_lexer_by_name(name, stripnl=False, startinline=True)
        in_macro_string = False  # Pygments takes the `/*` of `#define GLOB "/*"` for a comment
        for kind, piece in lexer.get_tokens(self.text):
            if kind in (Comment.Preproc, Comment.PreprocFile):
                opens_or_closes = piece.count('"') % 2 == 1
                in_macro_string = "\n" not in piece and in_macro_string != opens_or_closes
                yield piece, Piece.STRING
            elif (is_token_subtype(kind, Comment) or kind is String.Doc) and not in_macro_string:
                yield piece, Piece.COMMENT
            else:
                is_text = is_token_subtype(kind, String) or is_token_subtype(kind, Other)
                yield piece, Piece.STRING if is_text else Piece.CODE


class _RecentTrees:
    """The files whose trees are in memory, the one that was used last at the end."""

    def __init__(self) -> None:
        self._sizes: OrderedDict[SourceFile, int] = OrderedDict()
        self._nodes = 0

    def keep(self, file: SourceFile, size: int) -> None:
        if file in self._sizes:
            self._sizes.move_to_end(file)
            return
        self._sizes[file] = size
        self._nodes += size
        while self._is_too_full():
            next(iter(self._sizes)).drop_tree()

    def remove(self, file: SourceFile) -> None:
        self._nodes -= self._sizes.pop(file, 0)

    def _is_too_full(self) -> bool:
        limit = _KEPT_NODES if len(self._sizes) > _KEPT_FILES else _MOST_NODES
        return self._nodes > limit and len(self._sizes) > 2  # two versions of a file are compared


_RECENT = _RecentTrees()
_VERSIONS: WeakValueDictionary[tuple[str, bytes], SourceFile] = WeakValueDictionary()


def source_file(path: str, data: bytes) -> SourceFile:
    """Return the one object for this version of a file, whichever tree it was read from."""
    file = _VERSIONS.get((path, data))
    if file is None:
        file = _VERSIONS[path, data] = SourceFile(path, data)
    return file


def unsupported(what: str, path: str) -> str:
    """Say that something cannot be read from a file, because of its language."""
    *others, last = (language.name for language in LANGUAGES if language.is_parsed)
    return (
        f"{what} are not supported in .{ending(path)} files, only in {', '.join(others)} and {last}"
    )
