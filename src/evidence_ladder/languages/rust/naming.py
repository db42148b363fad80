"""How cargo-nextest and cargo2junit name tests: by their binary, and the modules down from it."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evidence_ladder.languages.naming import Address, Naming, SourceFiles, Spelling
from evidence_ladder.model.results import TestResult
from evidence_ladder.model.source import ANY_TEXT, SourceTest
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree

# Each kind of target: its folder, and how nextest starts the name of its binary.
_TARGETS = {
    "test": ("tests", ""),
    "bin": ("src/bin", "bin/"),
    "bench": ("benches", "bench/"),
    "example": ("examples", "example/"),
}


class RustNaming(Naming):
    def packages(self, tree: Tree, paths: Sequence[str]) -> Mapping[str, str]:
        """Give the root file of each binary, by nextest's name for it: `shop`, `shop::bin/till`."""
        crates = {
            path.removesuffix("Cargo.toml"): _crate(tree.read(path))
            for path in tree.paths
            if posixpath.basename(path) == "Cargo.toml"
        }
        roots = {}
        for path in paths:
            stem = path.removesuffix("/main.rs") if "/src/main.rs" not in f"/{path}" else path
            folder, name = posixpath.split(stem.removesuffix(".rs"))
            if path.endswith(".rs"):
                for place, prefix in _TARGETS.values():
                    if folder.endswith(place) and (crate := crates.get(folder.removesuffix(place))):
                        roots[f"{crate['']}::{prefix}{name}"] = path
        for home, crate in crates.items():
            for binary, root in crate.items():
                if binary:
                    roots[binary] = posixpath.normpath(home + root)
        return roots

    def locate(self, result: TestResult, sources: SourceFiles) -> str:
        modules = result.name.split("::")[:-1]
        if root := sources.packages.get(result.classname):
            return _module_file(root, modules, sources) or root * (root in sources.paths)
        # cargo2junit names no binary, and gives the modules as the class.
        modules = [*result.classname.split("::"), *modules]
        files = {_module_file(root, modules, sources) for root in sources.packages.values()} - {""}
        return files.pop() if len(files) == 1 and "::" in result.classname else ""

    def address(self, file: str, classname: str, describes: tuple[str, ...]) -> Address:
        return Address(file, joint="::")

    def aliases(self, steps: tuple[str, ...], test: SourceTest) -> Iterator[tuple[str, ...]]:
        if test.parameterized:  # rstest and test-case make a module of the function
            yield (*steps, ANY_TEXT)

    def keys(self, scopes: tuple[str, ...], classname: str, name: str) -> Iterator[str]:
        """The first modules of a name lead to the file, and the rest are within it."""
        steps = f"{classname}::{name}".split("::")
        return ("::".join(steps[start:]) for start in range(1, len(steps)))

    def spell(self, path: str, steps: Sequence[str]) -> Spelling:
        return Spelling(Address(path, joint="::"), path, "::".join(steps))


def _crate(manifest: bytes) -> dict[str, str]:
    """The roots that a `Cargo.toml` states or implies, by binary; and its name, under no key."""
    import tomllib

    try:
        document: dict[str, Any] = tomllib.loads(lenient_text(manifest))
        name = str(document["package"]["name"])
        roots = {"": name, name: str(document.get("lib", {}).get("path", "src/lib.rs"))}
        roots[f"{name}::bin/{name}"] = "src/main.rs"
        for kind, (_, prefix) in _TARGETS.items():
            for target in document.get(kind, ()):
                if "path" in target:
                    roots[f"{name}::{prefix}{target['name']}"] = str(target["path"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}  # a workspace's, or one that Cargo would refuse
    return roots


def _module_file(root: str, modules: Sequence[str], sources: SourceFiles) -> str:
    """Return the file of the innermost of the modules that has one."""
    folder = posixpath.dirname(root)
    for end in range(len(modules), 0, -1):
        stem = posixpath.join(folder, *(module.removeprefix("r#") for module in modules[:end]))
        for file in (f"{stem}.rs", f"{stem}/mod.rs"):
            if file in sources.paths:
                return file
    return ""


NAMING = RustNaming()
