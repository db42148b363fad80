"""What a command runs in its turn: a package's script, a Makefile's target, tox, or a file."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.runners.node import package_scripts
from evidence_ladder.runners.runner import text_of
from evidence_ladder.runners.scripts import flag_value

NODE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
TASK_RUNNERS = ("turbo", "lerna", "nx")
PROGRAMS = (*NODE_MANAGERS, *TASK_RUNNERS, "make", "just", "tox", "bash", "sh")

_FOLDER_FLAGS = ("--prefix", "--dir", "-C", "--cwd")
_FILTER_FLAGS = ("--filter", "-F", "--workspace", "workspace")
_FOR_MANY_PACKAGES = (*_FILTER_FLAGS, "-r", "--recursive", "-ws", "--workspaces", "workspaces")
_NOT_A_SCRIPT = {"install", "ci", "add", "i", "exec", "dlx", "config", "publish", "version"}
_DEFINITION = re.compile(r"^(?:export )?(\w+) *[:?]*= *[\"']?(.*?)[\"']?$", re.MULTILINE)
_REFERENCE = re.compile(r"\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}")
_TOX_TEST = re.compile(r"\b(?:coverage run.*?)?\bpytest\b.*")


class Inner(NamedTuple):
    """A script that a command runs."""

    script: str
    folder: str
    # What to put before more flags, so that they reach the script's last command. None if none do.
    separator: str | None = None
    arguments: tuple[str, ...] = ()  # that the command passes on to it
    is_one_of_many: bool = False  # the command runs it in each package of a workspace


def inner_scripts(tree: Tree, program: str, arguments: Sequence[str], folder: str) -> list[Inner]:
    if program in NODE_MANAGERS or program in TASK_RUNNERS:
        return _package_scripts(tree, program, arguments, folder)
    if program in ("make", "just"):
        return _targets(tree, program, arguments, folder)
    if program == "tox":
        return _tox_commands(tree, arguments, folder)
    if program in ("bash", "sh"):
        program = next((word for word in arguments if not word.startswith("-")), "")
    path = inside(folder, program)
    text = text_of(tree, "", path) if path else ""
    is_shell = program.endswith(".sh") or re.match(r"#!.*\b(?:ba)?sh\b", text)
    return [Inner(text, folder)] if is_shell else []


def inside(folder: str, path: str) -> str | None:
    """Return where a path leads from a folder, unless that is unknown or outside the repository."""
    path = re.sub(r"^(?:\$\{\{ *github.workspace *\}\}|\$\{?GITHUB_WORKSPACE\}?)", "\0", path)
    full = posixpath.normpath(f".{path[1:]}" if path[:1] == "\0" else posixpath.join(folder, path))
    if full.startswith(("..", "/")) or re.search("[$~`]", full):
        return None
    return "" if full == "." else full


def _package_scripts(
    tree: Tree, program: str, arguments: Sequence[str], folder: str
) -> list[Inner]:
    folder = inside(folder, flag_value(arguments, *_FOLDER_FLAGS) or ".") or ""
    own = list(arguments[: arguments.index("--")] if "--" in arguments else arguments)
    if not own or own[0] in _NOT_A_SCRIPT or (program == "bun" and own[0] == "test"):
        return []
    flags = {word.partition("=")[0] for word in own}
    is_for_many = program in TASK_RUNNERS or not flags.isdisjoint(_FOR_MANY_PACKAGES)
    needs_dashes = program in ("npm", *TASK_RUNNERS) and "--" not in arguments
    separator = " --" if needs_dashes else ""
    found = []
    for package in _workspace_packages(tree, folder, own) if is_for_many else [folder]:
        scripts = package_scripts(tree, package)
        for name in _script_names(program, own, scripts):
            found.append(
                Inner(scripts[name], package, separator, _after(name, arguments), is_for_many)
            )
    return found


def _after(script: str, arguments: Sequence[str]) -> tuple[str, ...]:
    """Return the words that a manager passes on to the script."""
    for mark in ("--", script):
        if mark in arguments:
            return tuple(arguments[arguments.index(mark) + 1 :])
    return ()


def _script_names(program: str, words: Sequence[str], scripts: dict[str, str]) -> list[str]:
    """Pick the scripts that the words name. A task runner takes several, a manager only one."""
    if program in TASK_RUNNERS:
        names = [name for word in words for name in re.split("[=,]", word)]
        return [name for name in names if name in scripts]
    if program == "npm" and words[0] == "t":
        words = ["test"]
    return [word for word in words if word in scripts and word != "run"][:1]


def _workspace_packages(tree: Tree, folder: str, words: Sequence[str]) -> list[str]:
    """List the packages below a folder; only one, if the command names it."""
    files = globs.select(posixpath.join(folder, "*/**/package.json"), tree.paths)
    packages = [posixpath.dirname(path) for path in files]
    wanted = flag_value(words, *_FILTER_FLAGS)
    if not wanted or re.search(r"[*!\[]|\.\.\.", wanted):
        return packages
    name = re.compile(rf'"name"\s*:\s*"(?:@[^/"]+/)?{re.escape(wanted)}"')
    return [
        package
        for package in packages
        if package == inside(folder, wanted) or name.search(text_of(tree, package, "package.json"))
    ]


def _targets(tree: Tree, program: str, arguments: Sequence[str], folder: str) -> list[Inner]:
    """Read the lines of make's or just's targets, and name those that they depend on."""
    folder = inside(folder, flag_value(arguments, "-C") or ".") or ""
    names = ("Makefile", "GNUmakefile") if program == "make" else ("justfile", "Justfile")
    text = text_of(tree, folder, *names).replace("\\\n", " ")
    variables = {"MAKE": "make", **dict(_DEFINITION.findall(text))}
    found = []
    for index, target in enumerate(arguments):
        passed = tuple(arguments[index + 1 :])
        rule = rf"^@?{re.escape(target)}(?: [^:\n]*)?:(?!=)(.*)((?:\n(?:[ \t].*)?)*)"
        for needed, body in re.findall(rule, text, re.MULTILINE):
            for line in [f"{program} {needed}", *body.split("\n")]:
                for _ in range(3):  # a variable's value may refer to others
                    line = _REFERENCE.sub(lambda use: variables.get(use[1] or use[2], ""), line)
                found.append(Inner(line.strip().lstrip("@-+"), folder, None, passed))
    return found


def _tox_commands(tree: Tree, arguments: Sequence[str], folder: str) -> list[Inner]:
    """Find the line with which tox runs pytest, unless only its other environments are named."""
    environments = flag_value(arguments, "-e") or "py"
    if not re.search(r"py|test|unit|cov|dj|\d|\$", environments.replace("mypy", "")):
        return []
    settings = tox_settings(tree, folder)
    commands = re.search(r"^commands *=.*(?:\n(?:[ \t\]].*)?)*", settings, re.MULTILINE)
    line = _TOX_TEST.search(re.sub(r"[\"',\[\]]", "", commands[0])) if commands else None
    return [Inner(line[0], folder)] if line else []


def tox_settings(tree: Tree, folder: str) -> str:
    """Return the section that all of tox's test environments share."""
    text = text_of(tree, folder, "tox.ini", "setup.cfg", "tox.toml", "pyproject.toml")
    heading = r"^\[(?:testenv|(?:tool\.tox\.)?env_run_base)\]"
    section = re.search(rf"{heading}.*?(?=^\[\w|\Z)", text, re.MULTILINE | re.DOTALL)
    return section[0] if section else ""
