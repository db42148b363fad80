"""What coverage.py's config excludes, and which lines a change to it newly excludes."""

import configparser
import re
import tomllib
from collections.abc import Iterator, Mapping

from evidence_ladder.model.change import ConfigExclusion
from evidence_ladder.model.code import LawCode
from evidence_ladder.model.rules import Place
from evidence_ladder.model.tree import Tree
from evidence_ladder.project.files import lenient_text

CONFIG_NAMES = (".coveragerc", ".coveragerc.toml", "pyproject.toml", "setup.cfg", "tox.ini")

_KEYS = ("exclude_lines", "exclude_also", "partial_branches", "partial_also")
_SECTIONS = ("report", "coverage:report")


def new_patterns(path: str, old: bytes, new: bytes) -> list[tuple[Place, str]]:
    added = _patterns(path, lenient_text(new)) - _patterns(path, lenient_text(old))
    return [(Place(path), pattern) for pattern in sorted(added)]


def patterns_in_force(tree: Tree) -> dict[str, list[re.Pattern[str]]]:
    """By the folder of each config."""
    found: dict[str, list[re.Pattern[str]]] = {}
    for path in tree.paths:
        name = path.rpartition("/")[2]
        if name in CONFIG_NAMES:
            patterns = sorted(_patterns(path, lenient_text(tree.read(path))))
            found.setdefault(path.removesuffix(name), []).extend(
                filter(None, map(_regex, patterns))
            )
    return found


def _regex(pattern: str) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern, re.MULTILINE)
    except (re.error, RecursionError, OverflowError):
        return None  # coverage.py refuses it too


def laws_hit(
    patterns: tuple[tuple[Place, str], ...], code: Mapping[str, LawCode], tree: Tree
) -> Iterator[ConfigExclusion]:
    """For each pattern and law, the first line of the law's that it matches."""
    for place, pattern in patterns:
        regex = _regex(pattern)
        if regex is None:
            continue
        for law, law_code in code.items():
            lines = (
                Place(path, number)
                for path in law_code.files
                if path.endswith(".py")
                for number in _matching_lines(regex, lenient_text(tree.read(path)))
                if law_code.holds(path, number)
            )
            if first := next(lines, None):
                yield ConfigExclusion(law, pattern, place, first)


def _matching_lines(regex: re.Pattern[str], text: str) -> Iterator[int]:
    return (text.count("\n", 0, found.start()) + 1 for found in regex.finditer(text))


def _patterns(path: str, text: str) -> set[str]:
    try:
        if path.endswith(".toml"):
            document = tomllib.loads(text)
            report = document.get("tool", {}).get("coverage", document).get("report", {})
            return {str(pattern) for key in _KEYS for pattern in report.get(key, ())}
        config = configparser.RawConfigParser(strict=False)
        config.read_string(text)
    except (ValueError, AttributeError, TypeError, RecursionError, configparser.Error):
        return set()
    values = (config.get(section, key, fallback="") for section in _SECTIONS for key in _KEYS)
    return {line.strip() for value in values for line in value.split("\n")} - {""}
