"""A digest of the sources, by which stored reports and proofs are known to be fresh."""

import hashlib
from collections.abc import Iterable

from evidence_ladder.languages.kinds import is_among_tests, is_source
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.tree import Tree

# Not source code, but they decide what the tests do.
_BUILD_FILES = (
    *("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", ".coveragerc"),
    *("package.json", "tsconfig.json", "go.mod", "pom.xml", "Cargo.toml", ".asd", ".snap"),
)
_TEST_DATA = (".csv", ".json", ".toml", ".tsv", ".txt", ".yaml", ".yml")


def sources_digest(tree: Tree, manifest: Manifest) -> str:
    """Docs, the manifest, and data that no law names are left out."""
    named = {pattern.glob for law in manifest.laws for pattern in law.files}
    paths = (p for p in tree.paths if is_source(p) or p.endswith(_BUILD_FILES) or p in named)
    return _digest(tree, paths)


def proof_digest(tree: Tree, manifest: Manifest) -> str:
    """With the tests' data too. `run` cannot count that: its tests may write such files."""
    data = [path for path in tree.paths if path.endswith(_TEST_DATA) and is_among_tests(path)]
    return sources_digest(tree, manifest) + (_digest(tree, data) if data else "")


def _digest(tree: Tree, paths: Iterable[str]) -> str:
    """The same for any kind of line ending."""
    digest = hashlib.sha256()
    for path in paths:
        content = tree.read(path).replace(b"\r\n", b"\n")
        digest.update(b"%s\0%d\0" % (path.encode("utf-8", "surrogateescape"), len(content)))
        digest.update(content)
    return digest.hexdigest()
