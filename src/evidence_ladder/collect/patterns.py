"""Finding reports on disk, where git usually ignores them."""

import os
from collections.abc import Iterator

from evidence_ladder.model import globs
from evidence_ladder.project.worktree import FOREIGN_FOLDERS


def files_matching(pattern: str, root: str) -> list[str]:
    """Full paths, sorted. A folder stands for the XML files in it."""
    literal = os.path.join(root, pattern)
    if os.path.isdir(literal):
        return sorted(_walk(literal, ["**", "*.xml"]))
    if os.path.lexists(literal):
        return [literal]
    pattern = pattern.replace("\\", "/")
    drive, rest = os.path.splitdrive(pattern)
    start = drive + "/" if rest.startswith("/") else root
    return sorted({path for parts in globs.alternatives(rest) for path in _walk(start, parts)})


def _walk(path: str, parts: list[str]) -> Iterator[str]:
    if not parts:
        if os.path.isfile(path):
            yield path
        return
    part, *rest = parts
    if globs.is_literal(part):
        yield from _walk(os.path.join(path, part), rest)
        return
    try:
        entries = list(os.scandir(path))
    except (OSError, ValueError):
        return
    if part == "**":
        yield from _walk(path, rest or ["*"])
    for entry in entries:
        if part != "**" and globs.fits(part, entry.name):
            yield from _walk(entry.path, rest)
        elif part == "**" and entry.name not in FOREIGN_FOLDERS:
            yield from _walk(entry.path, parts) if entry.is_dir(follow_symlinks=False) else ()
