"""Paths, patterns and selectors as people write them, made relative to the root."""

import posixpath
import re

from evidence_ladder.languages.kinds import is_source
from evidence_ladder.manifest.fields import Origin, YamlField
from evidence_ladder.model.laws import FilePattern, Level, Selector
from evidence_ladder.model.place import Place
from evidence_ladder.model.words import code


def joined(folder: str, text: str) -> str:
    """Return the plain spelling of a path, which may still lie outside the root."""
    path = text.replace("\\", "/")
    return posixpath.normpath(path if not folder or _is_absolute(path) else f"{folder}/{path}")


def under_root(text: str, place: Place, origin: Origin) -> str:
    path = joined(origin.folder, text)
    if not text or "\0" in text:
        origin.errors.add("A path is empty, or holds a NUL.", "Name a file or a folder.", place)
    elif is_outside(path):
        origin.errors.add(
            f"{code(text)} lies outside the root.",
            f"Write a path relative to {origin.folder or 'the root'} that stays under the root.",
            place,
        )
    return path


def is_outside(path: str) -> bool:
    return _is_absolute(path) or path.partition("/")[0] == ".."


def _is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


def path_of(field: YamlField) -> str | None:
    text = field.text()
    return under_root(text, field.place, field.origin) if text else None


def globs_of(field: YamlField) -> tuple[str, ...]:
    """A `!` before a pattern stays."""
    return tuple(
        "!" * text.startswith("!") + under_root(text.removeprefix("!"), place, field.origin)
        for text, place in field.texts()
    )


def file_pattern(text: str, place: Place, origin: Origin) -> FilePattern:
    glob, colons, symbol = text.removeprefix("!").partition("::")
    if colons and not symbol.strip():
        origin.errors.add(
            f"{code(text)} names no symbol.", "Write `file::Symbol`, or the file alone.", place
        )
    path = under_root(glob.strip(), place, origin)
    return FilePattern(path, place, symbol.strip().replace("::", ".") or None, text[0] == "!")


def selector(
    text: str, place: Place, origin: Origin, level: Level | None = None, violation: bool = False
) -> Selector:
    """Only what is surely a path is respelled: PHP's class names hold backslashes too."""
    head, colons, rest = text.partition("::")
    folder = origin.folder
    if head and (not colons or is_source(head) or re.match(r"\.\.?[/\\]", head)):
        path = under_root(head, place, origin)
        head = joined("", head)
        if head.partition("/")[0] in (".", ".."):
            head, folder = path, ""
    return Selector(head + colons + rest, place, folder, level, violation)


def in_any_file(name: str) -> str:
    """Return a selector for what a card or a map calls a test: a bare name takes it in any file."""
    is_bare = not ("::" in name or "/" in name or is_source(name))
    return f"*::{name.removesuffix('()')}" if is_bare else name
