"""Path patterns: `*`, `?`, `[ab]` and `{a,b}` within a name, `**` across folders.

A pattern that matches a folder takes all that is in it. Each name is matched by `fnmatch`,
so no pattern can make the matching backtrack without end.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property

_MAGIC = re.compile(r"[*?\[{]")
_NOT_FIXED = re.compile(r"[\[{].*[\]}]|[*?/]", re.DOTALL)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 1024
_FEW = 20


def is_literal(pattern: str) -> bool:
    return not _MAGIC.search(pattern)


def fixed_start(pattern: str) -> str:
    """Return what every match starts with."""
    magic = _MAGIC.search(pattern)
    return pattern[: magic.start()] if magic else pattern


def matches(pattern: str, path: str) -> bool:
    names = path.split("/")
    return any(_names_match(parts, names) for parts in alternatives(pattern))


def matches_any(patterns: Iterable[str], path: str) -> bool:
    """The last pattern that matches decides, and one that starts with `!` says no."""
    found = False
    for pattern in patterns:
        if matches(pattern.removeprefix("!"), path):
            found = not pattern.startswith("!")
    return found


def select(pattern: str, paths: Sequence[str]) -> list[str]:
    """Give the matches among sorted `paths`. For many patterns on the same paths, use a PathSet."""
    start = "" if pattern == "." else fixed_start(pattern).rstrip("/")
    likely = starting_with(start, paths)
    for piece in sorted(_NOT_FIXED.split(pattern[len(start) :]), key=len, reverse=True):
        if piece not in ("", "."):
            likely = [path for path in likely if piece in path]
    return [path for path in likely if path == pattern or matches(pattern, path)]


def starting_with(start: str, texts: Sequence[str]) -> Sequence[str]:
    """Return those of sorted `texts` that start so."""
    if not start:
        return texts
    return texts[bisect_left(texts, start) : bisect_left(texts, start + "\U0010ffff")]


class PathSet:
    """Sorted paths, indexed so that a pattern is tried on few of them, even one like `**/a.py`."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths

    def select(self, pattern: str) -> list[str]:
        return select(pattern, self.likely(pattern))

    def likely(self, pattern: str) -> Sequence[str]:
        """The matches and perhaps more, sorted: the paths that hold the pattern's rarest name."""
        fewest = starting_with(
            "" if pattern == "." else fixed_start(pattern).rstrip("/"), self._paths
        )
        if len(fewest) <= _FEW or is_literal(pattern):
            return fewest
        found = {
            path for parts in alternatives(pattern) for path in self._with_rarest(parts, fewest)
        }
        return sorted(found)

    def _with_rarest(self, parts: list[str], fewest: Sequence[str]) -> Sequence[str]:
        for part in reversed(parts):
            pieces = _NOT_FIXED.split(part)
            starting = starting_with(pieces[0], self._names)
            ending = starting_with(pieces[-1][::-1], self._reversed_names)
            if min(len(starting), len(ending)) >= len(fewest):
                continue
            names = starting if len(starting) <= len(ending) else [name[::-1] for name in ending]
            holders = [self._by_name[name] for name in names]
            if sum(map(len, holders)) < len(fewest):
                fewest = [path for paths in holders for path in paths]
        return fewest

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The paths that hold each name, as a folder's or as the file's."""
        paths: dict[str, list[str]] = {}
        for path in self._paths:
            for name in path.split("/"):
                paths.setdefault(name, []).append(path)
        return paths

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self._by_name)

    @cached_property
    def _reversed_names(self) -> list[str]:
        return sorted(name[::-1] for name in self._by_name)


@cache
def alternatives(pattern: str) -> list[list[str]]:
    done: list[str] = []
    pending = [pattern]
    while pending:
        text = pending.pop()
        braces = _BRACES.search(text)
        if braces and len(done) + len(pending) < _MOST_ALTERNATIVES:
            before, after = text[: braces.start()], text[braces.end() :]
            pending += [before + choice + after for choice in braces[1].split(",")]
        else:
            done.append(text)
    return [[part for part in text.split("/") if part not in ("", ".")] for text in done]


def _names_match(parts: list[str], names: list[str]) -> bool:
    reached = [0]  # how many names the parts so far may have used up
    for part in parts:
        if part == "**":
            reached = list(range(reached[0], len(names)))
        else:
            reached = [at + 1 for at in reached if at < len(names) and fits(part, names[at])]
        if not reached:
            return False
    return True


def fits(part: str, name: str) -> bool:
    # Equality comes first for names such as Next.js's `[id]`.
    return part == name or (not is_literal(part) and fnmatchcase(name, part))
