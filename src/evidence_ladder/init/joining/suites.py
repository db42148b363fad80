"""Making the manifest's suites run the tests as CI does, since `run` and the proofs use those."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from evidence_ladder.init.joining.invocations import Invocation
from evidence_ladder.init.joining.jobs import TestJob
from evidence_ladder.init.joining.wrappers import inside
from evidence_ladder.init.survey import Setup
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners import runner_named
from evidence_ladder.runners.runner import PLAIN_PATH, suite_in, upwards

_RUN_NESTED_PROJECTS = ("pytest", "jest", "vitest")
# The files of a Django project may suggest one runner, while its CI uses the other.
_IN_PLACE_OF = {"pytest": "django", "django": "pytest"}
_FLAGS_WITH_A_VALUE = {
    "pytest": "-[cmop]|--(?:ds|dc|ignore|ignore-glob|deselect|rootdir|import-mode)",
    "django": "--(?:settings|tag|exclude-tag|pattern|testrunner)",
    "go": "-tags",
    "maven": "-P",
    "jest": "-c|--config",
    "vitest": "-c|--config|--project",
}
_FLAGS_THAT_TESTS_NEED = {
    "pytest": r"-[cmop].|--(?:ds|dc|ignore|deselect|rootdir|import-mode|run|slow|no-?migrations)",
    "django": "--(?:settings|tag|exclude-tag|pattern|testrunner)=",
    "go": "-tags=|-short",
    "jest": "(?:-c|--config)=",
    "vitest": "(?:-c|--config|--project)=",
    "maven": "-P.",
}


def setups_as_in_ci(
    tree: Tree, setups: Sequence[Setup], jobs: Sequence[TestJob], root: str
) -> list[Setup]:
    """Move each suite to the folder in which CI runs its tests, and give it CI's flags."""
    in_ci = _invocations_by_tool_and_folder(jobs, root)
    moved = {}
    for runner, suite, recipe in setups:
        if stand_in := _run_in_place_of(runner.name, in_ci, tree):
            runner, suite = runner_named(stand_in[0]), suite_in(*stand_in)
        is_nested = runner.name in _RUN_NESTED_PROJECTS
        around = upwards(suite.directory) if is_nested else [suite.directory]
        folder = next((path for path in around if (runner.name, path) in in_ci), None)
        if folder is not None:
            own_args = suite.args if folder == suite.directory else ()
            args = _shared_flags(in_ci[runner.name, folder]) or own_args
            suite = suite_in(runner.name, folder)._replace(args=args)
            recipe = runner.recipe(tree, suite)
        moved[runner.name, suite.directory] = Setup(runner, suite, recipe)
    return list(moved.values())


def _invocations_by_tool_and_folder(
    jobs: Sequence[TestJob], root: str
) -> dict[tuple[str, str], list[Invocation]]:
    in_ci: dict[tuple[str, str], list[Invocation]] = defaultdict(list)
    for job in jobs:
        for test in job.steps:
            invocation = test.invocation
            path = invocation.folder.removeprefix(root).strip("/")
            if invocation.tool == "django" and not invocation.wrappers:
                path = inside(path, posixpath.dirname(invocation.words[0].value)) or ""
            if not invocation.packages and PLAIN_PATH.fullmatch(path):
                in_ci[invocation.tool, path].append(invocation)
    return in_ci


def _run_in_place_of(
    runner: str, in_ci: Collection[tuple[str, str]], tree: Tree
) -> tuple[str, str] | None:
    """Find the tool, and its folder, that CI uses for the tests that we took for this runner's."""
    if any(tool == runner for tool, _ in in_ci):
        return None
    for tool, path in in_ci:
        if tool == _IN_PLACE_OF.get(runner):
            can_run = tool == "pytest" or tree.has(posixpath.join(path, "manage.py"))
            return (tool, path) if can_run else None
    return None


def _shared_flags(invocations: Sequence[Invocation]) -> tuple[str, ...]:
    first, *others = map(_needed_flags, invocations)
    return tuple(flag for flag in first if all(flag in flags for flags in others))


def _needed_flags(invocation: Invocation) -> list[str]:
    """List the flags that set up or pick the tests, each as one word with its value."""
    tool, words, flags = invocation.tool, list(invocation.arguments), []
    if tool not in _FLAGS_THAT_TESTS_NEED:
        return []
    while words:
        word = words.pop(0)
        if words and re.fullmatch(_FLAGS_WITH_A_VALUE[tool], word):
            is_short = len(word) == 2 and tool in ("pytest", "maven")
            word += words.pop(0) if is_short else f"={words.pop(0)}"
        if re.match(_FLAGS_THAT_TESTS_NEED[tool], word) and "$" not in word:
            flags.append(word)
    return flags
