"""Python's imports. The import path is unknown, so any folder that is no package may be on it."""

import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from evidence_ladder.languages.modules import ALL_NAMES, Import, Modules, folders_above, nearest
from evidence_ladder.model.tree import Tree
from evidence_ladder.syntax.nodes import Node, SyntaxTree

_KEYWORD = re.compile(rb"import\b")
_STATEMENTS = ("import_statement", "import_from_statement")
_PLUGINS = re.compile(r"^pytest_plugins\b[^=\n]*=\s*(\[[^\]]*|\([^)]*|.*)", re.MULTILINE)
_USUAL_ROOTS = ("", "src/")


class PythonModules(Modules):
    joint = "."
    plain_modules = re.compile(
        r"(?:__future__|abc|bisect|cmath|collections|contextlib|copy|dataclasses|datetime|decimal"
        r"|enum|fractions|functools|hashlib|heapq|itertools|math|operator|random|re|statistics"
        r"|string|textwrap|time|typing|uuid|json\.(?:loads|dumps)"
        r"|pytest\.(?:approx|fail|fixture|param|raises|mark\.(?:law|parametrize))"
        r"|unittest\.(?:main|TestCase|mock\.(?:Magic|Async)?Mock))(?:\.|$)"
    )
    plain_names = re.compile(
        r"(?:abs|all|any|bool|bytes|callable|chr|dict|divmod|enumerate|filter|float|frozenset|int"
        r"|isinstance|iter|len|list|map|max|min|next|object|ord|pow|print|property|range|repr"
        r"|reversed|round|set|sorted|staticmethod|str|sum|tuple|zip|__name__|Exception"
        r"|caplog|capsys|subtests|tmp_path"
        r"|(?:Arithmetic|Assertion|Index|Key|Lookup|Overflow|Permission|Runtime|Type|Value"
        r"|ZeroDivision)Error)(?:\.\w+)*"
    )

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._loaded_in = cache(self._find_loaded_in)

    @staticmethod
    def imports_in(tree: SyntaxTree) -> Iterator[Import]:
        for statement in tree.opened_by(_KEYWORD, _STATEMENTS):
            yield from _imports_of(statement)

    def files(self, module: str, importer: str, member: str) -> Sequence[str]:
        stem = module.lstrip(".").replace(".", "/")
        if module.startswith("."):
            levels_up = len(module) - len(module.lstrip("."))
            stem = posixpath.normpath(posixpath.join(importer, *[".."] * levels_up, stem))
            spellings = posixpath.normpath(f"{stem}/__init__.py"), f"{stem}.py"
            return [path for path in spellings if path in self.paths][:1]
        is_standard = module.partition(".")[0] in sys.stdlib_module_names
        above, elsewhere = list[tuple[str, str]](), list[tuple[str, str]]()
        for path, whole in self._by_last_name.get(stem.rpartition("/")[2], ()):
            root = whole.removesuffix(stem)
            if path == importer or not f"/{whole}".endswith(f"/{stem}"):
                continue
            if root in _USUAL_ROOTS or (not is_standard and self._may_be_a_root(root)):
                (above if importer.startswith(root) else elsewhere).append((root, path))
        if above:
            return [max(above)[1]]
        # An installed package, or a folder of pytest's `pythonpath`.
        in_sources = [path for root, path in elsewhere if root == "src/"]
        return in_sources[:1] or nearest((path for _, path in elsewhere), importer)

    def _may_be_a_root(self, folder: str) -> bool:
        return folder.endswith(("tests/", "test/")) or f"{folder}__init__.py" not in self.paths

    @cached_property
    def _by_last_name(self) -> dict[str, list[tuple[str, str]]]:
        """Return each module's file, and its path less `.py` or `/__init__.py`."""
        modules: dict[str, list[tuple[str, str]]] = {}
        for path in self.tree.paths:
            if path.endswith(".py"):
                whole = path.removesuffix("/__init__.py").removesuffix(".py")
                modules.setdefault(whole.rpartition("/")[2], []).append((path, whole))
        return modules

    def loaded_for(self, test: str) -> Sequence[str]:
        return [path for folder in folders_above(test) for path in self._loaded_in(folder)]

    def _find_loaded_in(self, folder: str) -> list[str]:
        """List a folder's `conftest.py`, and the plugins that it names."""
        conftest = f"{folder}conftest.py"
        if conftest not in self.paths:
            return []
        plugins = re.findall(r"[\w.]+", "".join(_PLUGINS.findall(self.text(conftest))))
        return [
            conftest,
            *(path for plugin in plugins for path in self.files(plugin, conftest, "")),
        ]


def _imports_of(statement: Node) -> Iterator[Import]:
    module = statement["module_name"].text
    if statement.child({"wildcard_import"}):
        yield Import(ALL_NAMES, module)
    for item in statement.all("name"):
        name, alias = (item["name"] or item).text, item["alias"].text
        if module:
            yield Import(alias or name, module, name)
        elif alias or "." not in name:
            yield Import(alias or name, name)
        else:  # `import a.b` binds `a`, and loads `a.b`
            package = name.partition(".")[0]
            yield from (Import(package, package), Import("", name))


MODULES = PythonModules
