"""The imports of scripts: relative ones, those of a workspace's packages, and `tsconfig` paths."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from evidence_ladder.languages.modules import ALL_NAMES, Import, Modules, folders_above
from evidence_ladder.model.tree import Tree
from evidence_ladder.syntax.nodes import Node, SyntaxTree

_LOADING = re.compile(rb"(?:require|import)(?=\()")
_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".vue", ".svelte")
_COMPILED_ENDING = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm?|cjs|src)/)?")
# Bundlers' usual aliases for the folder of sources, which only their scripts state.
_USUAL_ALIAS = re.compile(r"(?:[@~#]|src)/|\$(?=lib\b)")
_NOT_PLAIN_JSON = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)')
_TRAILING_COMMA = re.compile(r",(?=\s*[\]}])")
_SET_UP_FILE = re.compile(
    r"(?:^|/)(?:(?:jest|vitest|tests?)[.-]setup|setup(?:Tests|-tests)?)\.\w+$"
)
_SETTINGS = re.compile(r"(.*/|)(?:(?:vite|vitest|jest|webpack)\.config\.\w+|package\.json)")
_ALIASES = re.compile(r"""\b(?:alias|moduleNameMapper)["']?\s*:\s*(\{[^}]*|\[[^\]]*)""")
_ALIAS = re.compile(  # `"@": resolve(__dirname, "src")`, `{find: "@", replacement: "/src"}`
    r"""(?:find:\s*)?["']?([^\s"',:{]+)["']?\s*(?:,\s*replacement)?:(?<!find:)[^"':]*["']([^"']+)"""
)
_DEEPEST_SETTINGS = 5


class JavaScriptModules(Modules):
    plain_modules = re.compile(
        r"(?:node:)?assert\b|(?:node:test|vitest|bun:test|@jest/globals|chai|mocha)"
        r"(?:\.default)?(?:\.(?:describe|suite|it|test|expect|assert|before\w*|after\w*|(?:vi|jest)\.fn)\b|$)"
    )
    plain_names = re.compile(
        r"(?:describe|context|suite|it|test|expect|(?:before|after)(?:Each|All)?|console"
        r"|Array|BigInt|Boolean|Date|JSON|Map|Math|Number|Object|Promise|Set|String|Infinity|NaN"
        r"|(?:jest|vi)\.fn|(?:Range|Type)?Error|parseInt|parseFloat)(?:\.\w+)*"
    )

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._settings: dict[str, dict[str, Any]] = {}
        self._file_for = cache(self._find_file)

    @staticmethod
    def imports_in(tree: SyntaxTree) -> Iterator[Import]:
        for statement in tree.root.children:
            if statement.kind == "import_statement":
                yield from _imported(statement)
            elif statement.kind == "export_statement":
                yield from _exported(statement)
        for call in tree.opened_by(_LOADING, ("call_expression",)):
            yield from _required(call)

    def files(self, module: str, importer: str, member: str) -> Sequence[str]:
        # Every file of a folder gets the same answer.
        return self._file_for(module, posixpath.join(posixpath.dirname(importer), "index"))

    def _find_file(self, module: str, importer: str) -> Sequence[str]:
        for stem in self._stems(module.partition("?")[0], importer):
            stem = posixpath.normpath(stem)
            bare = _COMPILED_ENDING.sub("", stem)  # TypeScript imports `a.ts` as `a.js`
            index = posixpath.normpath(f"{stem}/index")
            spellings = (start + ending for start in (bare, index) for ending in _ENDINGS)
            for path in (stem, *spellings):
                if path in self.paths:
                    return [path]
        return []

    def loaded_for(self, test: str) -> Sequence[str]:
        return [path for path in self._set_up_files if test.startswith(posixpath.dirname(path))]

    @cached_property
    def _set_up_files(self) -> list[str]:
        scripts = (path for path in self.tree.paths if "etup" in path and path.endswith(_ENDINGS))
        return list(filter(_SET_UP_FILE.search, scripts))

    def _stems(self, module: str, importer: str) -> Iterator[str]:
        """Yield the paths that a module may stand for, less their endings, the likeliest first."""
        if module.startswith("."):
            stem = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
            if f"{stem}/package.json".removeprefix("./") in self.paths:
                yield from self._in_package(f"{stem}/".removeprefix("./"), "")
            yield stem
            return
        for folder in folders_above(importer):
            for name in ("tsconfig.json", "jsconfig.json"):
                yield from self._by_compiler_paths(module, folder + name, _DEEPEST_SETTINGS)
            yield from _mapped(module, self._json(f"{folder}package.json").get("imports"), folder)
            yield from _mapped(module, self._aliases.get(folder), folder)
        parts = module.split("/")
        length = 2 if module.startswith("@") else 1
        folder_of_package = self._packages.get("/".join(parts[:length]))
        if folder_of_package is not None:
            yield from self._in_package(folder_of_package, "/".join(parts[length:]))
        if alias := _USUAL_ALIAS.match(module):
            for folder in folders_above(importer):
                yield from (folder + root + module[alias.end() :] for root in ("src/", ""))

    def _by_compiler_paths(self, module: str, path: str, depth: int) -> Iterator[str]:
        settings, folder = self._json(path), posixpath.dirname(path)
        options = settings.get("compilerOptions")
        if isinstance(options, dict):
            base = posixpath.join(folder, str(options.get("baseUrl", ".")))
            yield from _mapped(module, options.get("paths"), f"{base}/")
            if "baseUrl" in options:
                yield f"{base}/{module}"
        if depth:
            for parent in _strings(settings.get("extends")):
                path = posixpath.normpath(posixpath.join(folder, parent.removesuffix(".json")))
                yield from self._by_compiler_paths(module, f"{path}.json", depth - 1)

    def _in_package(self, folder: str, inside: str) -> Iterator[str]:
        """Yield a package's entry. It may name what is built, so its sources are tried first."""
        package = self._json(f"{folder}package.json")
        entries = list(_mapped(f"./{inside}".rstrip("/"), package.get("exports"), ""))
        if not inside:
            entries += _strings([package.get(key) for key in ("source", "module", "main")])
        for entry in (*entries, inside or "index"):
            yield f"{folder}src/{_BUILD_FOLDER.sub('', entry)}"
            yield folder + entry

    @cached_property
    def _aliases(self) -> dict[str, dict[str, str]]:
        """Read the aliases that bundlers' and runners' settings spell out, by their folder."""
        found: dict[str, dict[str, str]] = {}
        for path in self.tree.paths:
            if ("config" in path or "package.json" in path) and (home := _SETTINGS.fullmatch(path)):
                table = found.setdefault(home[1], {})
                for name, target in _ALIAS.findall(" ".join(_ALIASES.findall(self.text(path)))):
                    name = re.sub(r"\(\.[*+]\??\)", "*", name.strip("^$")).replace("\\", "")
                    target = "./" + re.sub(r"^<rootDir>/|^/", "", target).replace("$1", "*")
                    table |= (
                        {name: target}
                        if "*" in name
                        else {name: target, f"{name.rstrip('/')}/*": f"{target}/*"}
                    )
        return found

    @cached_property
    def _packages(self) -> dict[str, str]:
        """Return the folder of each of the project's packages, by its name."""
        return {
            str(self._json(path).get("name")): path.removesuffix("package.json")
            for path in self.named("package.json")
        }

    def _json(self, path: str) -> dict[str, Any]:
        """Read settings, which may have comments and trailing commas. Empty if there are none."""
        if path not in self.paths:
            return {}
        if path not in self._settings:
            text = _NOT_PLAIN_JSON.sub(lambda found: found[1] or "", self.text(path))
            try:
                settings = json.loads(_TRAILING_COMMA.sub("", text))
            except (ValueError, RecursionError):
                settings = {}
            self._settings[path] = settings if isinstance(settings, dict) else {}
        return self._settings[path]


def _mapped(module: str, patterns: object, folder: str) -> Iterator[str]:
    """Yield where a table such as `{"@app/*": ["src/*"]}` sends a module."""
    if not isinstance(patterns, dict):
        return
    for pattern, targets in patterns.items():
        start, star, end = pattern.partition("*")
        if module == pattern or (star and module.startswith(start) and module.endswith(end)):
            middle = module.removeprefix(start).removesuffix(end)
            yield from (folder + target.replace("*", middle) for target in _strings(targets))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _imported(statement: Node) -> Iterator[Import]:
    if clause := statement.child({"import_require_clause"}):  # `import a = require("a")`
        yield Import(clause.first.text, clause["source"].first.text)
        return
    module, clause = statement["source"].first.text, statement.child({"import_clause"})
    if not clause:
        yield Import("", module)
    for part in clause.children:
        if part.kind == "identifier":
            yield Import(part.text, module, "default")
        elif part.kind == "namespace_import":
            yield Import(part.first.text, module)
        else:
            yield from _listed(part, module)


def _exported(statement: Node) -> Iterator[Import]:
    module = statement["source"].first.text
    if namespace := statement.child({"namespace_export"}):
        yield Import(namespace.first.text, module)
    elif clause := statement.child({"export_clause"}):
        yield from (item for item in _listed(clause, module) if module or item.name != item.member)
    elif module:
        yield Import(ALL_NAMES, module)
    elif "default" in statement.tokens:
        value = statement["value"]
        name = value if value.kind == "identifier" else statement["declaration"]["name"]
        if name:
            yield Import("default", "", name.text)


def _listed(braces: Node, module: str) -> Iterator[Import]:
    for item in braces.children:
        yield Import((item["alias"] or item["name"]).text, module, item["name"].text)


def _required(call: Node) -> Iterator[Import]:
    """Yield the names of `const {a, b: c} = require("./a")`, or of `await import("./a")`."""
    argument = call["arguments"].first
    if argument.kind != "string":
        return
    module, member, holder = argument.first.text, "", call.parent
    while holder.kind in ("await_expression", "parenthesized_expression", "as_expression"):
        holder = holder.parent
    if holder.kind == "member_expression":
        member, holder = holder["property"].text, holder.parent
    target = holder["name"] or holder["left"] or holder["key"]
    if target.kind == "object_pattern":
        for item in target.children:
            yield Import((item["value"] or item).text, module, (item["key"] or item).text)
    elif target.text == "module.exports" or holder.kind == "spread_element":
        yield Import(ALL_NAMES, module)
    else:
        yield Import(target.text.rpartition(".")[2], module, member)


MODULES = JavaScriptModules
