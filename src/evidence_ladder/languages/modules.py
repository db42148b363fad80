"""What a language's imports say, and which of the project's files they lead to."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.text import text_or_nothing
from evidence_ladder.model.tree import Tree
from evidence_ladder.syntax.nodes import SyntaxTree

ALL_NAMES = "*"


class Import(NamedTuple):
    """One name that a file takes from a module: `from stock import reserve as take`."""

    name: str  # `take`; ALL_NAMES for a wildcard; empty if the module is only loaded
    module: str  # `stock`; empty for another name for something in the same file
    member: str = ""  # `reserve`, with dots between its names; empty for the module itself


class Modules:
    """Finds the modules of one language in one tree. Each language that we parse has a subclass."""

    joint = ""  # between a module and one inside it, if its members may be modules
    needs_no_import = False  # whether a file may use names that it does not import: see `implied`
    # What can run no code of the project: it loads none, reads no file, and calls nothing outside.
    plain_modules = re.compile("(?!)")  # matches the start of `module.member`
    plain_names = re.compile("(?!)")  # that need no import, with their members
    plain_methods: frozenset[str] | None = None  # only where any file may add methods to a type

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @staticmethod
    def imports_in(tree: SyntaxTree) -> Iterator[Import]:
        """Yield a file's imports, also those inside its functions."""
        raise NotImplementedError

    def files(self, module: str, importer: str, member: str) -> Sequence[str]:
        """Return the project's files of a module. Of a package, those that may define `member`."""
        raise NotImplementedError

    def implied(self, name: str, path: str) -> Import | None:
        """Return the import that a file does not need to write, in order to use a name."""
        return None

    def support_by_text(self, path: str, with_its_tests: bool) -> list[str] | None:
        """Return the files of support that a file uses, if the language shows that unparsed."""
        return None

    def names_by_text(self, path: str) -> set[str] | None:
        """Return the last names of a file's definitions, if the language shows them unparsed."""
        return None

    def words_for_support(self, words: set[str]) -> set[str] | None:
        """Pick those of a file's words with which a name from its support may start, if known."""
        return None

    def loaded_for(self, test: str) -> Sequence[str]:
        """Return the files that the runner loads for a file of tests, nearest first."""
        return ()

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self.tree.paths)

    def named(self, name: str) -> Sequence[str]:
        """Return the files that have this name, in any folder."""
        return self._by_name.get(name, ())

    def ending_with(self, ending: str) -> list[str]:
        """Return the files whose last folders and name are those of `ending`."""
        namesakes = self.named(ending.rpartition("/")[2])
        return [path for path in namesakes if f"/{path}".endswith(f"/{ending}")]

    def in_folder(self, folder: str) -> Sequence[str]:
        return self._by_folder.get(folder, ())

    def text(self, path: str) -> str:
        """Read a file. One that cannot be read is empty, and leads nowhere."""
        return text_or_nothing(self.tree, path, SIZE_LIMIT)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in self.tree.paths:
            files.setdefault(path.rpartition("/")[0], []).append(path)
        return files

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in self.tree.paths:
            files.setdefault(path.rpartition("/")[2], []).append(path)
        return files


def folders_above(path: str) -> Iterator[str]:
    """Yield each folder that holds a path, nearest first, as a prefix: `a/b/`, `a/` and ``."""
    while path := path.rpartition("/")[0]:
        yield f"{path}/"
    yield ""


def nearest(paths: Iterable[str], importer: str) -> list[str]:
    """Return the one path that shares the most folders with the importer, if there is any."""
    paths = sorted(paths, key=lambda path: path.count("/"))
    for folder in folders_above(importer):
        for path in paths:
            if path.startswith(folder):
                return [path]
    return []
