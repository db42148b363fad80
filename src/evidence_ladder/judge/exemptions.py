"""Whether a list of patterns, such as `legacy`, takes in more than it did."""

from collections.abc import Sequence

from evidence_ladder.judge.facts import Facts
from evidence_ladder.model import globs
from evidence_ladder.model.change import Change
from evidence_ladder.model.kinds import is_source


def newly_matched(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The patterns that now match a name which was not matched, whether or not it exists."""
    patterns = [one for one in new if one[0] != "!"] + [one[1:] for one in old if one[0] == "!"]
    return [
        pattern
        for pattern in dict.fromkeys(patterns if old != new else ())
        if any(_is_gained(name, name, old, new) for name in _examples(pattern))
    ]


def newly_exempt(old: Sequence[str], new: Sequence[str], facts: Facts, change: Change) -> list[str]:
    """Such patterns, less those that only follow their files; else the files that are gained."""
    origins = {p: one.old_path for p, one in change.files.items() if one.old_path not in (None, p)}

    def is_gained(path: str) -> bool:
        return _is_gained(origins.get(path) or path, path, old, new)

    def only_follows(pattern: str) -> bool:
        sources = list(filter(is_source, globs.select(pattern, facts.paths)))
        return any(path in origins for path in sources) and not any(map(is_gained, sources))

    if patterns := [one for one in newly_matched(old, new) if not only_follows(one)]:
        return patterns
    of_laws = {path for law in facts.code.values() for path in law.files}
    paths = filter(is_source, facts.paths) if old != new else of_laws.intersection(origins)
    return sorted(filter(is_gained, paths))


def _is_gained(was: str, name: str, old: Sequence[str], new: Sequence[str]) -> bool:
    return globs.matches_any(new, name) and not globs.matches_any(old, was)


def _examples(pattern: str) -> list[str]:
    """As written, which only a wildcard matches in turn; and with each wildcard drawn out."""
    return [pattern, pattern.replace("**", "\0/\0").replace("*", "\0\0")]
