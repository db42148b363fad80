"""Rust's `use` and `mod`, and the paths that start at `crate`, `super` or one of our crates."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from evidence_ladder.languages.modules import ALL_NAMES, Import, Modules, folders_above
from evidence_ladder.syntax.nodes import Node, SyntaxTree

_KEYWORD = re.compile(rb"(?:use|mod)\b")
_PATH = re.compile(rb'#\[path *= *"([^"]+\.rs)"\]\s*(?:#\[.*\]\s*)*$')
_CRATE_NAME = re.compile(r'^\[(?:package|lib)\][^\[]*?^name\s*=\s*"([^"]+)"', re.MULTILINE)
_ROOT_OF_A_TARGET = re.compile(r"(?:^|/)(?:tests|benches|examples|src/bin)/[^/]+$")
_FOLDER_MODULES = ("mod.rs", "lib.rs", "main.rs")


class RustModules(Modules):
    needs_no_import = True
    joint = "::"
    plain_modules = re.compile(r"std\.(?:cmp|collections)\b")
    plain_names = re.compile(
        r"(?:assert(?:_eq|_ne)?|panic|println|format|vec|Ok|Err|Some|None|Option|Result|String|Vec"
        r"|cfg|test|should_panic|[iu](?:8|16|32|64|size))(?:\.\w+)*"
    )
    plain_methods = frozenset(
        {"len", "iter", "sum", "push", "clone", "unwrap", "unwrap_err", "to_string", "checked_sub"}
        | {"is_empty", "is_ok", "is_err", "is_some", "is_none", "min", "max", "saturating_sub"}
    )

    @staticmethod
    def imports_in(tree: SyntaxTree) -> Iterator[Import]:
        for item in tree.opened_by(_KEYWORD, ("use_declaration", "mod_item")):
            if item.kind == "use_declaration":
                for name, path in _used(item["argument"], []):
                    yield _import(name, _from_the_file(path, item))
            elif placed := _PATH.search(tree.data, max(item.start - 200, 0), item.start):
                yield Import(item["name"].text, f"./{placed[1].decode()}")
            elif not item["body"]:
                yield Import(item["name"].text, f"self::{item['name'].text}")

    def files(self, module: str, importer: str, member: str) -> Sequence[str]:
        if module.startswith("./"):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
            return [path] if path in self.paths else []
        first, *names = module.split("::")
        file: str | None = importer
        if first == "crate":
            file = self._crate_root(importer)
        elif first in self._crates:
            file = self._crates[first]
        elif first != "self":
            names.insert(0, first)
        for name in names:
            if file:
                file = self._parent(file) if name == "super" else self._child(file, name)
        return [file] if file else []

    def implied(self, name: str, path: str) -> Import | None:
        return Import(name, name) if name in ("crate", "super") or name in self._crates else None

    def _child(self, file: str, name: str) -> str | None:
        is_folders = file.endswith(_FOLDER_MODULES) or _ROOT_OF_A_TARGET.search(file)
        folder = posixpath.dirname(file) if is_folders else file.removesuffix(".rs")
        stem = posixpath.join(folder, name.removeprefix("r#"))
        return self._first(f"{stem}.rs", f"{stem}/mod.rs")

    def _parent(self, file: str) -> str | None:
        folder = posixpath.dirname(file.removesuffix("/mod.rs"))
        return self._first(f"{folder}.rs", *(f"{folder}/{name}" for name in _FOLDER_MODULES))

    def _crate_root(self, file: str) -> str | None:
        if _ROOT_OF_A_TARGET.search(file) or file.endswith(("/lib.rs", "/main.rs")):
            return file
        names = ("lib.rs", "main.rs")
        return self._first(*(folder + name for folder in folders_above(file) for name in names))

    def _first(self, *paths: str) -> str | None:
        return next((path for path in paths if path in self.paths), None)

    @cached_property
    def _crates(self) -> dict[str, str]:
        """Return the root file of each of the project's libraries, by its name in code."""
        crates = {}
        for manifest in self.named("Cargo.toml"):
            root = manifest.replace("Cargo.toml", "src/lib.rs")
            if root in self.paths:
                for name in _CRATE_NAME.findall(self.text(manifest)):
                    crates[name.replace("-", "_")] = root
        return crates


def _used(node: Node, above: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each name of `use a::{b, c as d, e::*}`, with its whole path."""
    if node.kind == "use_list":
        for item in node.children:
            yield from _used(item, above)
    elif node.kind == "scoped_use_list":
        yield from _used(node["list"], above + _names(node["path"]))
    elif node.kind == "use_wildcard":
        yield ALL_NAMES, above + _names(node.first)
    else:
        names = _names(node["path"] if node["alias"] else node)
        path = above if above and names == ["self"] else above + names
        if path:
            yield node["alias"].text or path[-1], path


def _names(path: Node) -> list[str]:
    return re.findall(r"[\w#]+", path.text)


def _from_the_file(path: list[str], item: Node) -> list[str]:
    """Drop each `super` that only leaves a module which is written inside the file."""
    while path[:1] == ["super"] and (item := item.parent):
        if item.kind == "mod_item":
            path = path[1:] if path[1:2] == ["super"] else ["self", *path[1:]]
    return path


def _import(name: str, path: list[str]) -> Import:
    """Only the first name is surely a module's. The others may be of a type, or of a function."""
    length = max(1, path.count("super"))
    return Import(name, "::".join(path[:length]), ".".join(path[length:]))


MODULES = RustModules
