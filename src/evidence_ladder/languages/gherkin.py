"""The scenarios of a feature file, with their tags. Cucumber, behave and pytest-bdd run those."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TAG = re.compile(r"@[^\s@]+")
_ENGLISH = re.compile(r"(Feature|Rule|Background|Scenario(?: \w+)?|Examples?|Scenarios):(.*)")
_ANY_KEYWORD = re.compile(r"""([^\s:|#"*]+(?: [^\s:]+){0,2})[:：](.*)""")
_OTHER_LANGUAGE = re.compile(r"^\s*#\s*language\s*:\s*(?!en\b)", re.MULTILINE)
_FENCES = ('"""', "```")


class Scenario(NamedTuple):
    feature: str
    name: str
    line: int
    tags: tuple[str, ...]  # with those of its feature, its rule and its examples
    is_empty: bool = False  # it has no step, and runners pass it


def scenarios_in(text: str) -> list[Scenario]:
    scenarios: list[Scenario] = []
    feature: str | None = None
    feature_tags: tuple[str, ...] = ()
    rule_tags: tuple[str, ...] = ()
    lines = text.split("\n")
    for number, keyword, name, tags in _headings(text):
        if feature is None:
            feature, feature_tags = name, tags
        elif keyword == "Rule":
            rule_tags = tags
        elif keyword in ("Examples", "Scenarios") or not name:
            if scenarios:
                scenarios[-1] = scenarios[-1]._replace(tags=scenarios[-1].tags + tags)
        elif keyword != "Background":
            all_tags, is_empty = feature_tags + rule_tags + tags, _has_no_step(lines, number)
            scenarios.append(Scenario(feature, name, number, all_tags, is_empty))
    return scenarios


def _has_no_step(lines: Sequence[str], heading: int) -> bool:
    for index in range(heading, len(lines)):
        line = lines[index].strip()
        if line and not line.startswith("#"):
            return line.startswith("@") or bool(_ENGLISH.fullmatch(line))
    return True


def _headings(text: str) -> Iterator[tuple[int, str, str, tuple[str, ...]]]:
    """Yield the line, the keyword, the name and the tags of each heading."""
    keywords = _ANY_KEYWORD if _OTHER_LANGUAGE.search(text) else _ENGLISH
    tags: list[str] = []
    in_text = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith(_FENCES):
            in_text = not in_text
        elif not in_text and line.startswith("@"):
            tags += _TAG.findall(line.partition(" #")[0])
        elif not in_text and (heading := keywords.fullmatch(line)):
            yield number, heading[1], heading[2].strip(), tuple(tags)
            tags = []
