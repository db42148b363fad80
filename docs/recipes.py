"""The part of docs/reports.md that comes from each runner's recipe."""

import re
import shlex
import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory

from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners import RECIPE_ONLY, RUNNABLE, runner_named
from evidence_ladder.runners.runner import Recipe, Runner, suite_in

PAGE = "docs/reports.md"
_MARK = "<!-- `make reference` writes the rest of this page, from each runner's recipe. -->"
_WIDTH = 100
_WORD = re.compile(r"""(?:--junit |--coverage (?!-)|> )?(?:'[^']*'|"[^"]*"|\S)+""")
# A project with the usual layout of every language.
_SAMPLE = {
    "src/shop.py": "",
    "package.json": "{}",
    "package-lock.json": "",
    "Gemfile": "",
    "composer.json": "phpunit/phpunit",
    "phpunit.xml": "<source>",
    "build.gradle": "jacoco xml.required = true",
    "gradlew": "",
}


def runners_page() -> str:
    written = (Path(__file__).parent.parent / PAGE).read_text(encoding="utf-8")
    parts = [written.partition(_MARK)[0].strip(), _MARK, "## Recipes"]
    with TemporaryDirectory() as folder:
        for path, text in _SAMPLE.items():
            Path(folder, path).parent.mkdir(exist_ok=True)
            Path(folder, path).write_text(text, encoding="utf-8")
        for runner in map(runner_named, (*RUNNABLE, *RECIPE_ONLY)):
            parts += _section(runner, runner.recipe(WorkTree(folder), suite_in(runner.name, "")))
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(runner: Runner, recipe: Recipe) -> list[str]:
    suite = f"A suite names it as `runner: {runner.name}`." if runner.run else ""
    needs = " and ".join(f"`{name}`" for name in (recipe.lacks or "").split())
    about = " ".join(filter(None, [suite, needs and f"The reports need {needs}."]))
    check = [
        "evidence-ladder check",
        *(f"--junit {shlex.quote(pattern)}" for pattern in recipe.junit),
        *(f"--coverage {shlex.quote(pattern)}" for pattern in recipe.coverage),
    ]
    commands = "\n".join(map(_wrapped, [*recipe.test.text.split(" && "), " ".join(check)]))
    return [f"### {runner.title}", textwrap.fill(about, _WIDTH), f"```sh\n{commands}\n```"]


def _wrapped(command: str) -> str:
    first, *words = _WORD.findall(command)
    lines = [first]
    for word in words:
        if len(lines[-1]) + len(word) < _WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(f"  {word}")
    return " \\\n".join(lines)
