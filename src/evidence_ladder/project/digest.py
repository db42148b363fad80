"""A digest of the sources, by which stored reports and proofs are known to be fresh."""

import hashlib

from evidence_ladder.model.kinds import is_source
from evidence_ladder.model.tree import Tree

# Not source code, but they decide what the tests do.
_BUILD_FILES = (
    *("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", ".coveragerc"),
    *("package.json", "tsconfig.json", "go.mod", "pom.xml", "Cargo.toml", ".asd", ".snap"),
)


def sources_digest(tree: Tree) -> str:
    """Docs, data and the manifest are left out, and so is the kind of line ending."""
    digest = hashlib.sha256()
    for path in tree.paths:
        if is_source(path) or path.endswith(_BUILD_FILES):
            content = tree.read(path).replace(b"\r\n", b"\n")
            digest.update(b"%s\0%d\0" % (path.encode("utf-8", "surrogateescape"), len(content)))
            digest.update(content)
    return digest.hexdigest()
