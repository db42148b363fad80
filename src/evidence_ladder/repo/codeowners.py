"""Who the forge asks to review a path, according to the repository's CODEOWNERS file.

GitHub's files hold patterns, and the last line that matches decides. `.gitea/CODEOWNERS` holds
regular expressions, and Gitea asks the owners of every line that matches. Both skip invalid lines.
"""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.repo.files import MIB

GITHUB_FILE, GITEA_FILE = ".github/CODEOWNERS", ".gitea/CODEOWNERS"
PLACES = (GITHUB_FILE, "CODEOWNERS", "docs/CODEOWNERS", GITEA_FILE)  # the first that exists is used

_SIZE_LIMIT = 3 * MIB
_ACCOUNT = re.compile(r"@?\w[\w.-]*(?:/\w[\w.-]*)?", re.ASCII)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_WORD_OR_COMMENT = re.compile(r"(?:\\.|[^\s\\#])+|#.*")
_ESCAPE = re.compile(r"\\(.)")


class Line(NamedTuple):
    pattern: str
    owners: tuple[str, ...]


class CodeOwners(NamedTuple):
    """A CODEOWNERS file. Every path here starts at the top of the repository."""

    path: str = GITHUB_FILE
    lines: tuple[Line, ...] = ()
    problem: str | None = None  # why the forge ignores the whole file; completes "The file …"

    def owners_of(self, path: str) -> tuple[str, ...]:
        """Return who is asked to review a change to this file, as `@name` or an email address."""
        if self.path == GITEA_FILE:
            matching = [line for line in self.lines if _regex_matches(line.pattern, path)]
            return tuple(dict.fromkeys(owner for line in matching for owner in line.owners))
        for line in reversed(self.lines):
            if _pattern_matches(line.pattern, path):
                return line.owners
        return ()

    def paths_of(self, owner: str) -> list[str]:
        """List the files and folders that a line gives to this owner by name, with no wildcard."""
        paths = []
        for line in self.lines:
            path = line.pattern.replace("\\", "").removesuffix(".*").rstrip("*").strip("/")
            if globs.is_literal(path) and owner.lower() in map(str.lower, line.owners):
                paths.append(path)
        return paths

    def line_for(self, path: str, owners: Sequence[str]) -> str:
        """Write the line that gives a file, or a folder that ends in `/`, to these owners."""
        if self.path == GITEA_FILE:
            # Gitea removes one backslash before it reads the expression.
            pattern = re.sub(r"[.^$*+?()\[\]{}|]", r"\\\\\g<0>", path)
            pattern += ".*" if path.endswith("/") else ""
        else:
            pattern = f"/{path}"
        return " ".join([re.sub("[ #]", r"\\\g<0>", pattern), *owners])


def read_codeowners(top: Tree) -> CodeOwners:
    """Read the file that the forge uses. `top` is the tree of the whole repository."""
    for path in PLACES:
        if top.has(path):
            return parse_codeowners(path, top.read(path))
    uses_gitea = any(path.startswith(".gitea/") for path in top.paths)
    return CodeOwners(GITEA_FILE if uses_gitea else GITHUB_FILE)


def parse_codeowners(path: str, data: bytes) -> CodeOwners:
    if len(data) >= _SIZE_LIMIT:
        return CodeOwners(path, problem="is over the limit of 3 MB")
    if b"\0" in data:
        return CodeOwners(path, problem="is not saved as UTF-8")
    if b"\r" in data.strip() and b"\n" not in data:
        return CodeOwners(path, problem="ends its lines with CR alone")
    lines = []
    for text in data.decode("utf-8-sig", "replace").split("\n"):
        words = [word for word in _WORD_OR_COMMENT.findall(text) if not word.startswith("#")]
        if not words:
            continue
        pattern, owners = _ESCAPE.sub(r"\1", words[0]), words[1:]
        if path == GITEA_FILE:
            lines.append(Line(pattern, tuple(filter(None, map(account, owners)))))
        elif _is_valid_on_github(pattern, owners):
            lines.append(Line(pattern, tuple(owners)))
    return CodeOwners(path, tuple(lines))


def account(owner: str) -> str | None:
    """Return `@name` or `@org/team` if the text can be a user or a team of a forge."""
    return "@" + owner.removeprefix("@") if _ACCOUNT.fullmatch(owner) else None


def _is_valid_on_github(pattern: str, owners: Sequence[str]) -> bool:
    if pattern.startswith("!") or "[" in pattern or "***" in pattern:
        return False
    return all(account(owner) == owner or _EMAIL.fullmatch(owner) for owner in owners)


def _pattern_matches(pattern: str, path: str) -> bool:
    """Match as `.gitignore` does, except that `docs/*` leaves out the folders below `docs`."""
    if pattern == "/":
        return False
    glob = pattern.replace("{", "[{]")
    if "/" not in pattern.rstrip("/"):
        glob = f"**/{glob}"
    if pattern.endswith("/*"):
        # Put a name that no file has in both, so that the last `*` cannot match a folder.
        return globs.matches(f"{glob[:-1]}\0", f"{posixpath.dirname(path)}/\0".lstrip("/"))
    if pattern.endswith(("/", "/**")):
        glob += "/*"
    return globs.matches(glob, path)


def _regex_matches(pattern: str, path: str) -> bool:
    try:
        found = re.search(f"^{pattern.removeprefix('!')}$", path)
    except re.error:
        return False
    return bool(found) != pattern.startswith("!")
