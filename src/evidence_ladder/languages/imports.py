"""Following imports: which of the project's files and definitions a name stands for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from evidence_ladder.languages.kinds import serves_tests
from evidence_ladder.languages.language import Language
from evidence_ladder.languages.modules import ALL_NAMES, Import, Modules
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.languages.table import language_of
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.tree import Tree
from evidence_ladder.syntax.nodes import Unparsable
from evidence_ladder.syntax.words import words_in

OWN_OBJECT = frozenset({"self", "this", "cls", "Self"})

_Names = tuple[str, ...]  # of `stock.Product.reserve`
_MOST_SEARCHES = 200  # for more words than this, it is quicker to list all of a file's names
_LONGEST_NAME = 12  # imports that name each other could make one grow for ever


class Defined(NamedTuple):
    """A definition in the project."""

    path: str
    symbol: str = ""  # as in the file's outline: `Product.reserve`; empty for the whole module


class Imports:
    """Answers from the sources alone. What cannot be read or found leads nowhere.

    A file that `opens` refuses is not parsed for the sake of another: a name in it stands for the
    whole file.
    """

    def __init__(
        self,
        tree: Tree,
        file: Callable[[str], SourceFile],
        opens: Callable[[str], bool] = lambda _: True,
    ) -> None:
        self._tree, self._read, self._opens = tree, file, opens
        self._modules: dict[Language, Modules] = {}
        self._found: dict[tuple[str, _Names, bool], Defined | None] = {}
        self._module_files: dict[tuple[str, str, str], Sequence[str]] = {}
        self._imported: dict[str, list[str]] = {}
        self._direct_support: dict[str, list[str]] = {}
        self._support: dict[str, list[str]] = {}
        self._last_names = cache(self._read_last_names)

    def definition(self, path: str, name: str) -> Defined | None:
        """Find what a name such as `stock.reserve` means in a file, through any re-exports.

        If only its start is known, that is given: the class, for a method that it inherits.
        """
        try:
            return self._in_file(path, tuple(name.split(".")), from_inside=True)
        except RecursionError:
            return None

    def used_by(self, path: str, symbol: str = "") -> list[Defined]:
        """Return the other definitions that a symbol, or else a whole file, refers to."""
        file = self._file(path)
        if file is None:
            return []
        spans = file.symbols.get(symbol, ()) if symbol else [range(len(file.data) * 4)]
        used = self.used_in(path, spans, owner=symbol.rpartition(".")[0])
        inside = f"{symbol}." if symbol else ""
        return [
            found
            for found in used
            if found.path != path or not f"{found.symbol}.".startswith(inside)
        ]

    def used_in(self, path: str, spans: Iterable[range], owner: str = "") -> list[Defined]:
        """Return the definitions that some bytes of a file refer to. `owner` is their class."""
        file = self._file(path)
        try:
            names = [name for span in spans for name in file.tree.names_in(span)] if file else []
        except Unparsable:
            return []
        used = (self._as_member(path, owner, name) or self.definition(path, name) for name in names)
        return list(dict.fromkeys(filter(None, used)))

    def files_of(self, path: str) -> list[str]:
        """Return the project's files that a file imports, and those that define what it uses."""
        if path not in self._imported:
            files = [found.path for found in self.used_by(path)]
            files += self.named_by(path)
            self._imported[path] = sorted(set(files) - {path})
        return self._imported[path]

    def named_by(self, path: str) -> list[str]:
        """Return the files that a file's imports name. That is far quicker than `files_of`."""
        return [file for item in self._imports(path) for file in self._loaded_by(item, path)]

    def support_of(self, test: str) -> list[str]:
        """Return the files of helpers, fixtures and base classes that a file of tests can use."""
        if test not in self._support:
            modules = self.modules(test)
            found = dict.fromkeys(self._support_used_by(test, with_its_tests=True))
            found.update(dict.fromkeys(modules.loaded_for(test) if modules else ()))
            pending = list(found)
            while pending:
                for path in self._support_used_by(pending.pop(0)):
                    if path not in found:
                        found[path] = None
                        pending.append(path)
            self._support[test] = [path for path in found if path != test]
        return self._support[test]

    def definers(self, name: str, test: str) -> list[str]:
        """Return the files of a test's support that define a name, or a member of that name."""
        return [path for path in self.support_of(test) if name in self._last_names(path)]

    def _read_last_names(self, path: str) -> set[str]:
        modules = self.modules(path)
        symbols = modules.names_by_text(path) if modules else None
        return symbols or {symbol.rpartition(".")[2] for symbol in self.symbols(path)}

    def _support_used_by(self, path: str, *, with_its_tests: bool = False) -> list[str]:
        modules = self.modules(path)
        found = modules.support_by_text(path, with_its_tests) if modules else None
        if found is not None:
            return found
        if path not in self._direct_support:
            files = self.named_by(path)
            if modules and modules.needs_no_import:
                files = sorted({*files, *self._support_named_in(path, modules)} - {path})
            self._direct_support[path] = list(filter(serves_tests, files))
        return self._direct_support[path]

    def _support_named_in(self, path: str, modules: Modules) -> Iterator[str]:
        """Yield files that define what a file uses, with all of its support among them."""
        with suppress(Unparsable, UnusableInput):
            file = self._read(path)
            words = modules.words_for_support(words_in(file.tree.data))
            if words is None or len(words) > _MOST_SEARCHES:
                yield from self.files_of(path)
                return
            names = [name for word in words for name in file.tree.names_starting_with(word)]
            for name in names:
                if found := self.definition(path, name):
                    yield found.path

    def code_of_test(self, test: str) -> list[str]:
        """Return the files of code that a file of tests imports, itself or through its support."""
        files = {path for user in (test, *self.support_of(test)) for path in self.files_of(user)}
        return sorted(path for path in files | {test} if not serves_tests(path))

    def symbols(self, path: str) -> Iterable[str]:
        file = self._file(path)
        return file.symbols if file else ()

    def data(self, path: str) -> bytes:
        file = self._file(path)
        return file.data if file else b""

    def beside(self, path: str) -> list[str]:
        """Return the other files of a file's folder."""
        modules = self.modules(path)
        folder = modules.in_folder(path.rpartition("/")[0]) if modules else ()
        return [other for other in folder if other != path]

    def modules(self, path: str) -> Modules | None:
        """Return what finds the modules of a file's language, if we parse that."""
        language = language_of(path)
        if language is None or not language.is_parsed:
            return None
        if language not in self._modules:
            self._modules[language] = language.modules(self._tree)
        return self._modules[language]

    def _file(self, path: str) -> SourceFile | None:
        try:
            file = self._read(path)
        except UnusableInput:
            return None
        return file if file.is_parsed else None

    def _imports(self, path: str) -> Sequence[Import]:
        file = self._file(path)
        return file.imports if file else ()

    def _loaded_by(self, item: Import, path: str) -> Sequence[str]:
        """Return the file that an import names. A package of many files counts by what is used."""
        found = self._through(item, path, ())
        if found:
            return [found.path]
        return () if item.name else self._files(item.module, path, "")

    def _as_member(self, path: str, owner: str, name: str) -> Defined | None:
        """Find `self.total`, or a bare `total`, among the members of the class around it."""
        file = self._file(path)
        if not (owner and file and file.language):
            return None
        first, *others = name.split(".")
        in_package = file.language.shares_names_in_folder  # Go names its receiver freely
        members = others[:1] if first in OWN_OBJECT or in_package else []
        for member in (first, *members):
            symbol = f"{owner}.{member}"
            found = self.definition(path, symbol) if member not in OWN_OBJECT else None
            if found and found.symbol.endswith(symbol):
                return found
        return None

    def _in_file(self, path: str, names: _Names, *, from_inside: bool) -> Defined | None:
        key = path, names, from_inside
        if key not in self._found:
            self._found[key] = None  # modules may import each other
            if len(names) <= _LONGEST_NAME:
                self._found[key] = _fullest(self._meanings(path, names, from_inside), names)
        return self._found[key]

    def _meanings(self, path: str, names: _Names, from_inside: bool) -> Iterator[Defined | None]:
        """Yield what a name may mean in a file, in the order in which its language looks."""
        file, modules = self._file(path), self.modules(path)
        if file is None or modules is None:
            return
        for item in file.imports_by_name.get(names[0], ()):
            yield self._through(item, path, names[1:])
        own = (".".join(names[:end]) for end in range(len(names), 0, -1))
        yield next((Defined(path, symbol) for symbol in own if symbol in file.symbols), None)
        if names[0] in file.imports_by_name:
            return
        implied = modules.implied(names[0], path) if from_inside else None
        found = self._through(implied, path, names[1:]) if implied else None
        if found and (found.symbol or not self._opens(found.path)):
            yield found
        for item in file.imports_by_name.get(ALL_NAMES, ()):
            found = self._through(item, path, names)
            if found and found.symbol and not f".{item.member}".endswith(f".{found.symbol}"):
                yield found

    def _through(self, item: Import, path: str, rest: _Names) -> Defined | None:
        names = (*filter(None, item.member.split(".")), *rest)
        if not item.module:
            return self._in_file(path, names, from_inside=True) if names else None
        found = self._in_module(item.module, path, names)
        if item.member == "default" and rest and not (found and found.symbol):
            return self._in_module(item.module, path, rest)  # CommonJS's exports, as a whole
        return found

    def _in_module(self, module: str, importer: str, names: _Names) -> Defined | None:
        files = self._files(module, importer, names[0] if names else "")
        whole = Defined(files[0]) if len(files) == 1 else None
        if not names:
            return whole
        opened = filter(self._opens, files)
        found = _fullest((self._in_file(file, names, from_inside=False) for file in opened), names)
        modules = self.modules(importer)
        if not found and modules and modules.joint:
            joint = "" if module.endswith(modules.joint) else modules.joint
            found = self._in_module(module + joint + names[0], importer, names[1:])
        return found or whole

    def _files(self, module: str, importer: str, member: str) -> Sequence[str]:
        key = module, importer, member
        if key not in self._module_files:
            modules = self.modules(importer)
            self._module_files[key] = modules.files(module, importer, member) if modules else ()
        return self._module_files[key]


def _fullest(meanings: Iterable[Defined | None], names: _Names) -> Defined | None:
    """Return the first that has the last name, else the first. A type may span several files."""
    first = None
    for found in filter(None, meanings):
        if len(names) == 1 or found.symbol.rpartition(".")[2] == names[-1]:
            return found
        first = first or found
    return first
