"""Go's imports. A package is a folder, whose files all see each other's names."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from evidence_ladder.languages.go.focus import without_tests
from evidence_ladder.languages.go.naming import go_modules
from evidence_ladder.languages.kinds import serves_tests
from evidence_ladder.languages.modules import ALL_NAMES, Import, Modules
from evidence_ladder.model.tree import Tree
from evidence_ladder.syntax.nodes import SyntaxTree
from evidence_ladder.syntax.words import words_in

_OWN_PACKAGE = "."
_VERSION = re.compile(r"[/.]v\d+$")
# A quick look for what a file declares, so that only the right file of a package is parsed.
_DECLARED = re.compile(
    r"\n(?:func (?:\((?:\w+ )?\*?(\w+)[^()\n]*\) )?(\w+)|(?:type|var|const) (\w+(?:, \w+)*))"
)
_IMPORTED = re.compile(r'"([^"\s]+)"')
_GROUP = re.compile(r"\n(?:type|var|const) \(((?s:.*?))(?:\n\)|\Z)")
_IN_GROUP = re.compile(r"\n(?:\t| {1,4})(\w+(?:, \w+)*)")


class _Declared(NamedTuple):
    outermost: set[str]  # functions, values and types, also those that it only gives a method
    methods: set[str]


class GoModules(Modules):
    needs_no_import = True
    plain_modules = re.compile(
        r"(?:testing|bytes|cmp|errors|fmt|maps|math|reflect|slices|sort|strconv|strings|time"
        r"|github\.com/stretchr/testify/(?:assert|require))(?:\.|$)"
    )
    plain_names = re.compile(
        r"t(?:\.\w+)?|_|any|append|bool|byte|cap|copy|delete|error|float(?:32|64)|u?int\d*|len"
        r"|make|max|min|new|panic|recover|rune|string"
    )

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._definers: dict[tuple[str, bool], dict[str, list[str]]] = {}
        self._names = cache(lambda path: _declared_in(self.text(path)))
        self._support = cache(self._find_support)

    @staticmethod
    def imports_in(tree: SyntaxTree) -> Iterator[Import]:
        for declaration in tree.root.children:
            if declaration.kind != "import_declaration":
                continue
            for item in declaration.find({"import_spec"}):
                package = item["path"].text[1:-1]
                name = item["name"].text or re.split("[/-]", _VERSION.sub("", package))[-1]
                yield Import({".": ALL_NAMES, "_": ""}.get(name, name), package)

    def files(self, module: str, importer: str, member: str) -> Sequence[str]:
        folder = posixpath.dirname(importer) if module == _OWN_PACKAGE else self._folder(module)
        if folder is None:
            return []
        if not member:
            return [path for path in self._package(folder) if not _is_test(path)]
        sees_tests = _is_test(importer) and folder == importer.rpartition("/")[0]
        in_tests = self._declared(folder, tests=True).get(member, []) if sees_tests else []
        return in_tests + self._declared(folder, tests=False).get(member, [])

    def support_by_text(self, path: str, with_its_tests: bool) -> list[str]:
        return self._support(path, with_its_tests)

    def names_by_text(self, path: str) -> set[str]:
        names = self._names(path)
        return names.outermost | names.methods

    def _find_support(self, path: str, with_its_tests: bool) -> list[str]:
        """Take the files in its package, and in those that it imports, of which it has a name."""
        text, own = self.text(path), posixpath.dirname(path)
        data = text.encode(errors="replace")
        words = words_in(data if with_its_tests else without_tests(data))
        imported = map(self._folder, _IMPORTED.findall(text.partition("\nfunc ")[0]))
        found = []
        for folder in {own, *imported} - {None}:
            sees_tests = folder == own and _is_test(path)
            for other in filter(serves_tests, self._package(folder or "")):
                is_seen = other != path and (sees_tests or not _is_test(other))
                if is_seen and not words.isdisjoint(self._names(other).outermost):
                    found.append(other)
        return sorted(found)

    def implied(self, name: str, path: str) -> Import:
        return Import(name, _OWN_PACKAGE, name)

    def _folder(self, package: str) -> str | None:
        for module, folder in self._modules:
            if f"{package}/".startswith(f"{module}/"):
                return f"{folder}{package[len(module) + 1 :]}".rstrip("/")
        return None

    def _declared(self, folder: str, *, tests: bool) -> dict[str, list[str]]:
        """Return the files by each name that they declare. A method counts for its type too."""
        if (folder, tests) not in self._definers:
            definers = self._definers[folder, tests] = {}
            for path in self._package(folder):
                if _is_test(path) == tests:
                    for name in self.names_by_text(path):
                        definers.setdefault(name, []).append(path)
        return self._definers[folder, tests]

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """Return each module's name and folder. Of nested ones, the inner comes first."""
        modules = ((name, folder) for folder, name in go_modules(self.tree).items())
        return sorted(modules, reverse=True)

    def _package(self, folder: str) -> list[str]:
        return [path for path in self.in_folder(folder) if path.endswith(".go")]


def _is_test(path: str) -> bool:
    return path.endswith("_test.go")


def _declared_in(text: str) -> _Declared:
    outermost, methods = _IN_GROUP.findall("".join(_GROUP.findall(text))), set()
    for receiver, function, others in _DECLARED.findall(text):
        outermost.append(receiver or function or others)
        if receiver:
            methods.add(function)
    return _Declared(set(", ".join(outermost).split(", ")) - {"_"}, methods)


MODULES = GoModules
