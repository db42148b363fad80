"""Write the docs and schemas that come from the code: `make reference`."""

import json
import re
import textwrap
from collections.abc import Callable
from pathlib import Path

from docs import commands, recipes
from evidence_ladder.model.rule import Rule, SetBy, Weight
from evidence_ladder.rules.registry import FAMILIES, settable_rules
from evidence_ladder.runners import RUNNABLE

_REPOSITORY = Path(__file__).parent.parent
_RULES_PAGE = "docs/rules.md"
_MANIFEST_SCHEMA = "src/evidence_ladder/schemas/manifest.json"
_MARK = "<!-- `make reference` writes the rest of this page, from each rule's declaration. -->"


def rules_page() -> str:
    parts = [_read(_RULES_PAGE).partition(_MARK)[0].strip(), _MARK]
    for family in FAMILIES:
        parts += [f"## {family.title}", family.introduction]
        for rule in family.rules:
            summary = _wrapped(f"{_level(rule)} {rule.meaning} {rule.remedy}")
            parts += [f"### {rule.id}", summary, *map(_wrapped, rule.details.split("\n\n"))]
    return "\n\n".join(filter(None, parts)) + "\n"


def manifest_schema() -> str:
    """The schema as it is written, with the rules and the runners that there are now."""
    before, opening, rest = _read(_MANIFEST_SCHEMA).partition('    "rules": {\n')
    head, properties, rest = rest.partition('      "properties": {\n')
    entries = (
        f'        "{rule.id}": '
        + json.dumps({"description": f"By default: {rule.level}.", "$ref": "#/$defs/weight"})
        for rule in settable_rules().values()
    )
    after = rest[rest.index("\n      }") :]
    schema = before + opening + head + properties + ",\n".join(entries) + after
    return re.sub(r'(?<="enum": )\[.*"pytest".*?\]', json.dumps(list(RUNNABLE)), schema)


def _level(rule: Rule) -> str:
    if rule.set_by is not SetBy.NOBODY:
        return f"{rule.level.capitalize()} by default."
    return "Always an error." if rule.level is Weight.ERROR else "Always a warning."


def _wrapped(paragraph: str) -> str:
    if paragraph.startswith(("|", "- ", "```")):
        return paragraph
    return textwrap.fill(paragraph, 110, break_long_words=False, break_on_hyphens=False)


def _read(path: str) -> str:
    return (_REPOSITORY / path).read_text(encoding="utf-8")


GENERATED: dict[str, Callable[[], str]] = {
    _RULES_PAGE: rules_page,
    _MANIFEST_SCHEMA: manifest_schema,
    commands.PAGE: commands.commands_page,
    recipes.PAGE: recipes.runners_page,
}

if __name__ == "__main__":
    for path, generate in GENERATED.items():
        (_REPOSITORY / path).write_text(generate(), encoding="utf-8")
