"""Rust: where its tests are kept, and how they are named."""

import posixpath
import re
from collections.abc import Sequence

from evidence_ladder.languages.language import Language
from evidence_ladder.model.laws import Level
from evidence_ladder.model.tree import Tree


class Rust(Language):
    is_parsed = True
    test_files = re.compile(
        r"^(?:test_.*|(?:prop)?tests?\.rs|test(?:util|helper)s?\.rs)$|_tests?\.rs$"
    )
    has_inline_tests = True

    def level_of(self, path: str) -> Level | None:
        """A crate's `tests/` holds its integration tests; one below `src/` is a plain module."""
        above, folder, _ = f"/{path}".rpartition("/tests/")
        return Level.L2 if folder and "src" not in above.split("/")[-3:] else None

    def test_name(self, law_id: str, words: Sequence[str], ending: str) -> str:
        return f"#[test] fn {'_'.join([*words, *ending.split()])}()"

    def test_file(self, sample: str, folder: str, level_folder: str) -> str:
        """Unit tests stand in the file of their code. Cargo builds no folder below `tests/`."""
        crate = re.split(r"(?:^|(?<=/))(?:src|tests)/|[^/]*$", sample, maxsplit=1)[0]
        if not level_folder:
            return sample if "src" in sample.split("/") else f"{crate}src/lib.rs"
        ending = "" if level_folder == "integration" else f"_{level_folder}"
        return posixpath.join(crate, "tests", f"{self.stem(sample)}{ending}.rs")

    def is_left_out(self, path: str, tree: Tree) -> bool:
        """Return True if `#[cfg(test)] mod name;` includes it, or a module above it."""
        folder, name = posixpath.split(path.removesuffix(".rs").removesuffix("/mod"))
        if not folder or name in ("lib", "main"):
            return False
        declared = rb"(?m)^\s*#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod %b;" % re.escape(
            name.encode()
        )
        above = filter(
            tree.has, (folder + end for end in (".rs", "/mod.rs", "/lib.rs", "/main.rs"))
        )
        return any(
            re.search(declared, tree.read(parent)) or self.is_left_out(parent, tree)
            for parent in above
        )


RUST = Rust("Rust", "rs")
