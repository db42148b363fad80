"""Path patterns: `*`, `?`, `[ab]` and `{a,b}` within a name, `**` across folders.

A pattern that matches a folder takes all that is in it. Each name is matched by `fnmatch`,
so no pattern can make the matching backtrack without end.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache

_MAGIC = re.compile(r"[*?\[{]")
_NOT_FIXED = re.compile(r"[\[{].*[\]}]|[*?/]", re.DOTALL)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 1024


def is_literal(pattern: str) -> bool:
    return not _MAGIC.search(pattern)


def fixed_start(pattern: str) -> str:
    """What every match starts with."""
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
    """The matches among sorted `paths`. Only those that hold its fixed text are tried."""
    start = "" if pattern == "." else fixed_start(pattern).rstrip("/")
    likely = paths[bisect_left(paths, start) : bisect_left(paths, start + "\U0010ffff")]
    for piece in sorted(_NOT_FIXED.split(pattern[len(start) :]), key=len, reverse=True):
        if piece not in ("", "."):
            likely = [path for path in likely if piece in path]
    return [path for path in likely if path == pattern or matches(pattern, path)]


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
