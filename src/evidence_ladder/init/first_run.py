"""The command with which the user first runs the tests, with what CI does before them."""

import re
import shlex
import shutil
from collections.abc import Iterator, Sequence

from evidence_ladder.init.joining.document import mapping
from evidence_ladder.init.joining.jobs import TestJob, run_setting
from evidence_ladder.init.joining.wrappers import NODE_MANAGERS, TASK_RUNNERS, inside
from evidence_ladder.init.survey import Survey
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, some
from evidence_ladder.runners import node
from evidence_ladder.runners.runner import PLAIN_PATH, RecipeStep, text_of
from evidence_ladder.runners.scripts import commands_in

_NAMES_A_SERVICE = re.compile(
    r"DB|DATABASE|POSTGRES|^PG|MYSQL|REDIS|MONGO|(?:UR[LI]|DSN|HOST|_PORT|SERVER|BROKER|BUCKET)$"
)
_IS_FOR_CI = re.compile(r"^(?:CI|GITHUB|TURBO|NX|PIP|UV|POETRY|NPM|YARN|TOX)|COLOR|VERSION|TOKEN")
_TURBO_BUILDS_FIRST = re.compile(r'"test"\s*:\s*\{[^{}]*"dependsOn"[^\]]*"\^?build"')
_BUILDS_FILES = frozenset(
    {"collectstatic", "compilemessages", "compress", "generate", "codegen", "assets:precompile"}
)
_SETS_UP_A_DATABASE = frozenset(
    {"migrate", "db:prepare", "db:migrate", "db:schema:load", "db:test:prepare"}
)


def test_commands(
    tree: Tree, found: Survey, manifest: Manifest, jobs: Sequence[TestJob]
) -> list[str]:
    """List the commands that write the reports on the user's own machine."""
    adding = _installs(found)
    building = [str(step) for step in _preparations(jobs, found.folder) if _builds_files(step)]
    building = building or list(map(str, _builds_of_test_scripts(tree, found)))
    if not _can_run_all(found, manifest):
        return [*adding, *building, *(str(setup.recipe.test) for setup in found.setups)]
    settings = _local_settings(jobs)
    if settings and building:
        commands = [" ".join(["export", *settings]), *adding, *building, "evidence-ladder run"]
        return [f"({' && '.join(commands)})"]
    return [" && ".join([*adding, *building, " ".join([*settings, "evidence-ladder run"])])]


def _installs(found: Survey) -> list[str]:
    commands = [str(setup.recipe.add) for setup in found.setups if setup.recipe.add]
    for runner, _, recipe in found.setups:
        if runner.name == "go" and not shutil.which("gotestsum"):
            commands += map(str, recipe.install)
    return list(dict.fromkeys(commands))


def _local_settings(jobs: Sequence[TestJob]) -> list[str]:
    """Spell CI's variables for a shell. With a database's address, tests could empty the user's."""
    return [
        f"{name}={shlex.quote(value)}"
        for name, value in _variables(jobs).items()
        if not (_NAMES_A_SERVICE.search(name) or _IS_FOR_CI.search(name) or "$" in value)
    ]


def _builds_of_test_scripts(tree: Tree, found: Survey) -> Iterator[RecipeStep]:
    """Yield the builds that `npm test` would start, since `run` goes straight to the runner."""
    folders = [
        suite.directory for _, suite, _ in found.setups if suite.runner in ("jest", "vitest")
    ]
    if not folders:
        return
    top, manager = node.package_manager(tree, folders[0])
    if _TURBO_BUILDS_FIRST.search(text_of(tree, top, "turbo.json")):
        yield RecipeStep(top, f"{manager.execute} turbo run build")
        return
    for folder in dict.fromkeys([top, *folders]):
        scripts = node.package_scripts(tree, folder)
        for command in commands_in(f"{scripts.get('pretest', '')}\n{scripts.get('test', '')}"):
            step = RecipeStep(folder, " ".join(word.text for word in command))
            if command[0].value in NODE_MANAGERS and _builds_files(step):
                yield step


def _can_run_all(found: Survey, manifest: Manifest) -> bool:
    """Return True if `run` runs all the tests but those in a browser."""
    suites = {(suite.runner, suite.directory) for suite in manifest.suites}
    wanted = {(runner.name, suite.directory) for runner, suite, _ in found.setups}
    return bool(suites) and all(runner == "playwright" for runner, _ in wanted - suites)


def _variables(jobs: Sequence[TestJob]) -> dict[str, str]:
    """Collect the variables that the tests have in CI."""
    variables: dict[str, str] = {}
    for job in jobs:
        for test in job.steps:
            for holder in (job.home.data, job.data, job.data["steps"][test.number]):
                variables |= mapping(holder.get("env"))
            variables |= test.invocation.variables
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in variables.items()
        if value is not None and name.isidentifier()
    }


def needs_of_tests(jobs: Sequence[TestJob]) -> str:
    """Say what the tests have in CI, and may need here too."""
    services = [name for job in jobs for name in mapping(job.data.get("services"))]
    variables = filter(_NAMES_A_SERVICE.search, _variables(jobs))
    needs = [code(name) for name in dict.fromkeys([*services, *variables])]
    given = [f"have {some(needs, 6)}"] if needs else []
    commands = [code(step.text) for step in _preparations(jobs, "") if not _builds_files(step)]
    if commands:
        given.append(f"run after {some(commands)}")
    return f" In CI they {', and '.join(given)}; they may need the same here." if given else ""


def _preparations(jobs: Sequence[TestJob], root: str) -> list[RecipeStep]:
    """List the commands that make, before the tests start, something that they use."""
    steps = dict.fromkeys(step for job in jobs for step in _commands_before_tests(job, root))
    return [
        step
        for step in steps
        if _builds_files(step) or not _SETS_UP_A_DATABASE.isdisjoint(step.text.split())
    ]


def _commands_before_tests(job: TestJob, root: str) -> Iterator[RecipeStep]:
    first = job.steps[0]
    for number, step in enumerate(map(mapping, job.data["steps"][: first.number + 1])):
        script = str(step.get("run", ""))
        if number == first.number:
            script = script[: first.invocation.words[0].start]
        folder = inside("", run_setting(job, step, "working-directory") or ".")
        for command in commands_in(script):
            if folder is None:
                break
            text = " ".join(word.text for word in command)
            if command[0].value == "cd" and command[1:]:
                folder = inside(folder, command[1].value)
            elif "$" not in text and PLAIN_PATH.fullmatch(folder):
                yield RecipeStep(folder.removeprefix(root).strip("/"), text)


def _builds_files(step: RecipeStep) -> bool:
    """Return True for a command that is safe to repeat on the user's machine."""
    words = step.text.split()
    if words[0] in ("docker", "echo", "sudo") or not _SETS_UP_A_DATABASE.isdisjoint(words):
        return False
    builds_packages = "build" in words and not {*NODE_MANAGERS, *TASK_RUNNERS}.isdisjoint(words)
    return builds_packages or not _BUILDS_FILES.isdisjoint(words)
