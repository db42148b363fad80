"""The commands with which a person, an editor or an agent runs some files of tests."""

import posixpath
import shlex
from collections.abc import Iterable, Sequence

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners.detect import holds, runners_of, suite_for

_TAKE_FILES = {
    "pytest": "python -m pytest",
    "vitest": "npx vitest run",
    "jest": "npx jest",
    "playwright": "npx playwright test",
    "rspec": "bundle exec rspec",
    "phpunit": "vendor/bin/phpunit",
}


def commands_for(tree: Tree, suites: Sequence[Suite], files: Iterable[str]) -> list[str]:
    """Return one command for each suite that holds some of the files. Run them from the root."""
    by_suite: dict[Suite, list[str]] = {}
    for path in sorted(set(files)):
        if suite := _suite_of(tree, suites, path):
            by_suite.setdefault(suite, []).append(path)
    commands = []
    for suite, paths in by_suite.items():
        relative = [posixpath.relpath(path, suite.directory or ".") for path in paths]
        if words := _words(suite, relative):
            command = shlex.join([*words, *suite.args])
            folder = shlex.quote(suite.directory)
            commands.append(f"(cd {folder} && {command})" if suite.directory else command)
        elif suite in suites:
            commands.append(shlex.join(["evidence-ladder", "run", suite.name]))
    return commands


def _suite_of(tree: Tree, suites: Sequence[Suite], path: str) -> Suite | None:
    own = (suite for suite in suites if suite.run and holds(suite, path))
    detected = (runner.detect(tree, path) for runner in runners_of(path))
    return next(own, None) or suite_for(tree, suites, path) or next(filter(None, detected), None)


def _words(suite: Suite, paths: Sequence[str]) -> list[str] | None:
    classes = [posixpath.basename(path).partition(".")[0] for path in paths]
    match suite.runner:
        case "django":
            modules = (path.removesuffix(".py").replace("/", ".") for path in paths)
            return ["python", "manage.py", "test", *modules]
        case "go":
            packages = (f"./{posixpath.dirname(path)}" for path in paths)
            return ["go", "test", *dict.fromkeys(packages)]
        case "maven":
            # Without the property, a module that has none of these tests fails the build.
            only = f"-Dtest={','.join(classes)}"
            return ["mvn", "test", only, "-Dsurefire.failIfNoSpecifiedTests=false"]
        case "gradle":
            return ["./gradlew", "test", *(f"--tests={name}" for name in classes)]
        case "nextest":
            return ["cargo", "nextest", "run"]
        case runner if runner in _TAKE_FILES:
            # A name that starts with a hyphen would be read as an option.
            files = (f"./{path}" if path.startswith("-") else path for path in paths)
            return [*_TAKE_FILES[runner].split(), *files]
    return None
