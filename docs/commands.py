"""The part of docs/commands.md that comes from each command's help."""

import argparse
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from evidence_ladder.cli import COMMANDS

PAGE = "docs/commands.md"
_MARK = "<!-- `make reference` writes the rest of this page, from each command's help. -->"
_COMMON = ("--help", "--root", "--manifest", "--output")  # the page's introduction has these


def commands_page() -> str:
    written = (Path(__file__).parent.parent / PAGE).read_text(encoding="utf-8")
    parts = [written.partition(_MARK)[0].strip(), _MARK]
    for name in COMMANDS:
        module = import_module(f"evidence_ladder.cli.{name}")
        parser = argparse.ArgumentParser()
        module.configure(parser)
        rows = "\n".join(dict.fromkeys(_rows(parser)))
        parts += [f"## {name}", textwrap.fill(" ".join(str(module.__doc__).split()), 110)]
        if rows:
            parts.append(f"| Argument | Meaning |\n|---|---|\n{rows}")
    return "\n\n".join(parts) + "\n"


def _rows(parser: argparse.ArgumentParser) -> Iterator[str]:
    """List a command's arguments: its steps first, if it has any, and then the steps' flags."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for step in action._choices_actions:
                yield _row(step.dest, step.help)
            for step_parser in action.choices.values():
                yield from _rows(step_parser)
        elif action.help != argparse.SUPPRESS and not set(action.option_strings) & set(_COMMON):
            yield _row(_usage(action), action.help)


def _usage(action: argparse.Action) -> str:
    value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
    words = action.option_strings[-1:]
    if action.nargs != 0:
        words.append(f"{value}…" if action.nargs in ("*", "+") else str(value))
    return " ".join(words)


def _row(usage: str, meaning: str | None) -> str:
    cells = (text.replace("|", r"\|") for text in (f"`{usage}`", meaning or ""))
    return f"| {' | '.join(cells)} |"
