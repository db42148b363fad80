"""What we know of a language without parsing it: its endings, and where its tests are kept."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from evidence_ladder.languages.naming import USUAL_NAMING, Naming
from evidence_ladder.model.laws import Level
from evidence_ladder.model.text import encoding_of
from evidence_ladder.model.tree import Tree

if TYPE_CHECKING:
    from evidence_ladder.languages.modules import Modules
    from evidence_ladder.syntax.grammar import Grammar
    from evidence_ladder.syntax.mutator import Dialect

_FAILSAFE_NAME = re.compile(
    r"(?:[a-z\d]IT|ITCase|(?:^|/)IT[A-Z][a-z]\w*)\.(?:java|kt|scala|groovy)$"
)


class Spacing(Enum):
    """Which white space between tokens has a meaning, in a language that we do not parse."""

    FREE = auto()  # none
    LINES = auto()  # line breaks
    WORDS = auto()  # line breaks, and whether there is a gap
    INDENTED = auto()  # indentation too


class Language:
    """A language that we know by its endings and comments. One that we parse is a subclass."""

    is_parsed = False  # whether its package has `grammar`, `layout`, `modules` and `naming`
    test_files = re.compile(  # searched in a file's name
        r"^(?:test[_-].*|tests?\.\w+)$|[._-](?:(?:unit|browser)?tests?|spec|cy)\.\w+$"
        r"|(?:Tests?|[a-z]IT|Spec)\.(?:kt|scala|groovy|cs|fs|vb|php|swift)$"
    )
    test_folders = re.compile("(?!)")  # besides those of every language; searched in the path
    has_inline_tests = False  # whether a file of code may hold tests too
    unique_test_names = False  # whether the runner refuses two files of one name
    has_mutants = False  # whether its package has a `mutants.py`, with a `DIALECT`
    shares_names_in_folder = False  # whether a file sees what the others of its folder define

    def __init__(
        self,
        name: str,
        endings: str,
        comment: str = "//",
        spacing: Spacing = Spacing.INDENTED,
        lexer: str = "",
    ) -> None:
        """`lexer` is Pygments' name for the language, where that is not its own."""
        self.name, self.endings, self.comment = name, tuple(endings.split()), comment
        self.spacing, self.lexer = spacing, lexer or name.lower()

    @cached_property
    def naming(self) -> Naming:
        """Load how its runners name its tests."""
        if not self.is_parsed:
            return USUAL_NAMING
        naming: Naming = import_module(f"{type(self).__module__}.naming").NAMING
        return naming

    @cached_property
    def grammar(self) -> "Grammar":
        """Load what reads its syntax. Raises Unparsable for a language that is not parsed."""
        from evidence_ladder.syntax.nodes import Unparsable

        if not self.is_parsed:
            raise Unparsable(f"{self.name} is not a language that is parsed")
        grammar: Grammar = import_module(f"{type(self).__module__}.grammar").GRAMMAR
        return grammar

    @cached_property
    def modules(self) -> "type[Modules]":
        """Load what reads and follows its imports. Only a parsed language has that."""
        modules: type[Modules] = import_module(f"{type(self).__module__}.modules").MODULES
        return modules

    def encoding(self, data: bytes) -> str:
        return encoding_of(data)

    def without_spare_tests(
        self, data: bytes, names: str, may_link: Callable[[str], bool]
    ) -> bytes:
        """Blank out tests that `names` lacks and that link no law, to save time. Keep each line."""
        return data

    def level_of(self, path: str) -> Level | None:
        """Return the level that the ecosystem's convention gives a file of tests, by its path."""
        return Level.L2 if _FAILSAFE_NAME.search(path) else None

    def test_name(self, law_id: str, words: Sequence[str], ending: str) -> str:
        """A name that links to the law. `words` are those of its id; `ending` says the rest."""
        return "_".join(["test", *words, *ending.split()])

    def test_file(self, sample: str, folder: str, level_folder: str) -> str:
        """Return a file that the runner loads, for tests of the code in `sample`.

        `folder` is where the project keeps such tests. `level_folder`, such as `integration`, is
        for a language whose tests have a fixed place, and is empty for unit tests.
        """
        return posixpath.join(folder, f"test_{self.stem(sample)}.{sample.rpartition('.')[2]}")

    def stem(self, path: str) -> str:
        """Return what a file is about, whether it is code or tests."""
        folder, name = posixpath.split(path)
        stem = re.sub(r"^test_|(?:_test|_spec|Test|IT)$", "", name.split(".")[0])
        if stem in ("__init__", "index", "mod", "lib"):
            return posixpath.basename(folder.removesuffix("src").rstrip("/")) or "laws"
        return stem

    def is_declarations(self, path: str) -> bool:
        """Return True if the name alone says that a file holds only types."""
        return False

    def is_left_out(self, path: str, tree: Tree) -> bool:
        """Return True if the sources keep a file, named like code, out of the product's build."""
        return False

    @cached_property
    def dialect(self) -> "Dialect":
        """Load how it spells what the mutator changes. Only a language with mutants has this."""
        dialect: Dialect = import_module(f"{type(self).__module__}.mutants").DIALECT
        return dialect


def camel_case(words: Iterable[str]) -> str:
    return "".join(f"_{word}" if word[0].isdigit() else word.title() for word in words)
