"""Finding the commands that run tests in a workflow's script, also through wrappers."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.init.joining import wrappers
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners.scripts import Word, commands_in

UNKNOWN = "unknown"  # it runs tests, but with a tool that we cannot make write reports

# Each tool, and how a command that runs its tests reads from the program's name on.
_TOOLS = {
    "pytest": r"py\.?test\b(?!.* --(?:version|collect-only|co)\b)",
    "django": r"(?:manage(?:\.py)?|django(?:-admin)?) test\b",
    "unittest": r"unittest\b",
    "jest": r"(?:jest(?:\.js)?|(?:react-scripts|craco) test)(?: |$)",
    "vitest": r"vitest\b(?! bench)",
    "playwright": r"playwright test\b",
    "go": r"(?:rich)?go test\b(?!.* -(?:c|fuzz|bench)\b)|gotestsum\b",
    "maven": r"mvnw?\b(?!.*(?:skipTests(?!=false)|test\.skip)).* (?:test|verify|install|package)\b",
    "gradle": r"gradlew?\b(?!.* -x test\b).* (?:\S*:)?(?:test|check|build)\b",
    "cargo": r"cargo (?:\+\S+ )?(?:test|nextest run|llvm-cov)\b(?!.* --(?:doc|no-run)\b)",
    "rspec": r"rspec\b",
    "phpunit": r"phpunit\b",
    UNKNOWN: r"(?:mocha|ava|karma|jasmine|tap|nox|ctest|runtests\.py)(?: |$)|rake(?:$| spec| test)"
    r"|(?:bun|deno|dotnet|mix|swift|rails|hatch|task|ng|sbt|bazel|composer|artisan) test\b"
    r"|rails \$|parallel_(?:test|rspec)|knapsack"
    r"|docker(?:-compose| compose)? (?:.* )?(?:run|exec) .*\b(?:tests?|pytest|rspec)\b",
}
# Words that start another program, or that the shell reads before it.
_LAUNCHERS = re.compile(
    r"uvx?|poetry|pipenv|pdm|pixi|rye|pipx|run|bundle|exec|xvfb-run|npx|bunx|cross-env|dotenv|env"
    r"|python[\d.]*|php|node|coverage|c8|nyc|corepack|time|sudo|if|then|else|do|!"
)
_KEPT_LAUNCHERS = ("uv", "poetry", "pipenv", "pdm", "pixi", "rye", "xvfb-run")
_AFTER_THE_LAUNCHER = re.compile(r"python[\d.]*|coverage|node|npx|bundle|-m|--module")
_FLAGS_WITH_A_PACKAGE = (
    "--with",
    "--from",
    "--group",
    "--extra",
    "--package",
    "--spec",
    "--source",
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE_PREFIX = re.compile(r"^\$\{\w+\}(?=\w)")  # as in `${PREFIX}pytest`
_NAMED_FOR_TESTS = re.compile(r"(?<!la|vi)tests?(?:\.\w+)?$")
_DEEPEST = 6


class Invocation(NamedTuple):
    """A command of a script that runs tests, itself or through `wrappers`."""

    tool: str
    folder: str  # where the tool runs, from the top of the repository
    words: Sequence[Word]  # of the script's own command, from its program on
    before: Sequence[Word]  # the rest of that command
    arguments: tuple[str, ...]  # what the tool gets
    launcher: tuple[str, ...] = ()  # as in `uv run`
    variables: Mapping[str, str] = {}  # that the script sets for it
    under_coverage: bool = False  # as in `coverage run -m pytest`
    wrappers: tuple[str, ...] = ()  # the outermost first
    separator: str | None = ""  # what goes before more flags; None if they would not reach it
    packages: tuple[str, ...] = ()  # if it runs in several packages of a workspace, their folders


def find_invocations(tree: Tree, script: str, folder: str, depth: int = 0) -> list[Invocation]:
    found = []
    exported: dict[str, str] = {}
    commands = commands_in(script) if depth < _DEEPEST else []
    for command in commands:
        first, *rest = [word.value for word in command]
        if first in ("cd", "pushd") and rest:
            folder = _changed_folder(tree, folder, rest[0])
        elif first == "export":
            exported |= _assignments(rest)
        for invocation in _in_command(tree, command, folder, depth):
            if depth and command is not commands[-1]:  # a wrapper's flags go to its last command
                invocation = invocation._replace(separator=None)
            found.append(invocation._replace(variables={**exported, **invocation.variables}))
    return found


def _changed_folder(tree: Tree, folder: str, path: str) -> str:
    """Follow a `cd`. One that leads out of the repository's files makes the folder unknown."""
    target = wrappers.inside(folder, path)
    if target == "" or (target and any(file.startswith(f"{target}/") for file in tree.paths)):
        return target
    return "$unknown"


def _in_command(tree: Tree, command: list[Word], folder: str, depth: int) -> list[Invocation]:
    values = [_VARIABLE_PREFIX.sub("", word.value) for word in command]
    for index, value in enumerate(values):
        previous = values[index - 1] if index else ""
        if previous in _FLAGS_WITH_A_PACKAGE or value.startswith("-") or _ASSIGNMENT.match(value):
            continue
        name = posixpath.basename(value)
        here = Invocation(
            _tool_of([name, *values[index + 1 :]]),
            folder,
            command[index:],
            command[:index],
            tuple(values[index + 1 :]),
            _launcher(command[:index]),
            _assignments(values[:index]),
            "coverage" in map(posixpath.basename, values[:index]),
        )
        if here.tool:
            return [here]
        if found := _through_wrapper(tree, here, value, depth):
            return found
        is_launcher = _LAUNCHERS.fullmatch(name) or name in ("pnpm", "yarn")
        if not is_launcher and not previous.startswith("-"):
            break
    return []


def _tool_of(words: Sequence[str]) -> str:
    text = " ".join(words)
    return next((tool for tool, pattern in _TOOLS.items() if re.match(pattern, text)), "")


def _through_wrapper(tree: Tree, outer: Invocation, program: str, depth: int) -> list[Invocation]:
    if program not in wrappers.PROGRAMS and "/" not in program:
        return []
    scripts = wrappers.inner_scripts(tree, program, outer.arguments, outer.folder)
    found = []
    for inner in scripts:
        for invocation in find_invocations(tree, inner.script, inner.folder, depth + 1):
            found.append(_wrapped(invocation, inner, outer, program))
    if any(inner.is_one_of_many for inner in scripts) and found:
        return [_in_each_package(found, scripts, outer)]
    names = [program, *outer.arguments[:2]]
    is_a_lint = program == "tox" and "-e" in outer.arguments
    runs_tests = program == "tox" or any(map(_NAMED_FOR_TESTS.search, names))
    if not found and runs_tests and not is_a_lint and "install" not in names:
        return [outer._replace(tool=UNKNOWN)]
    return found


def _wrapped(
    invocation: Invocation, inner: wrappers.Inner, outer: Invocation, program: str
) -> Invocation:
    separator, arguments = None, invocation.arguments
    if inner.separator is not None and invocation.separator is not None:
        separator = inner.separator + invocation.separator
    if separator is not None or program == "just":
        arguments += inner.arguments
    return invocation._replace(
        words=outer.words,
        before=outer.before,
        arguments=arguments,
        launcher=outer.launcher or invocation.launcher,
        variables={**outer.variables, **invocation.variables},
        wrappers=(program, *invocation.wrappers),
        separator=separator,
    )


def _in_each_package(
    found: Sequence[Invocation], scripts: Sequence[wrappers.Inner], outer: Invocation
) -> Invocation:
    """Join a workspace's commands. More flags go to every package, so each must take them."""
    working = [inner for inner in scripts if not re.match(r"echo\b|exit 0|true$", inner.script)]
    kinds = {(invocation.tool, invocation.separator) for invocation in found}
    take_the_same_flags = len(kinds) == 1 and len(found) == len(working)
    if take_the_same_flags and len(found) == 1:
        return found[0]
    return found[0]._replace(
        folder=outer.folder,
        packages=tuple(invocation.folder for invocation in found),
        separator=found[0].separator if take_the_same_flags else None,
    )


def _launcher(before: Sequence[Word]) -> tuple[str, ...]:
    """Pick the words that give a program its environment: `uv run --frozen`, not `python -m`."""
    words: list[str] = []
    for word in before:
        is_a_value = bool(words) and words[-1] in _FLAGS_WITH_A_PACKAGE
        if words and _AFTER_THE_LAUNCHER.fullmatch(word.text) and not is_a_value:
            break
        if words or word.text in _KEPT_LAUNCHERS:
            words.append(word.text)
    return tuple(words)


def _assignments(words: Sequence[str]) -> dict[str, str]:
    """Collect the variables whose values are plain text, and so can be set for another step."""
    variables = {}
    for word in words:
        assignment = _ASSIGNMENT.fullmatch(word)
        if assignment and not re.search(r"\$(?!\{\{)|`", assignment[2]):
            variables[assignment[1]] = assignment[2]
    return variables
