"""The table of test runners. Each is the `RUNNER` of the module that has its name.

The manifest's reader needs only the names, so a runner's module is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evidence_ladder.runners.runner import Runner

# What a suite's `runner` may be, each with the keys that such a suite must have.
RUNNABLE: dict[str, tuple[str, ...]] = {
    "gradle": (),
    "phpunit": (),
    "django": (),
    "pytest": (),
    "vitest": (),
    "jest": (),
    "go": (),
    "maven": (),
    "nextest": (),
    "rspec": (),
    "fiveam": ("system",),
}
# Those that `init` writes a workflow for, and that we do not run ourselves.
RECIPE_ONLY: tuple[str, ...] = ("playwright",)


def runner_named(name: str) -> "Runner":
    runner: Runner = import_module(f"{__name__}.{name}").RUNNER
    return runner


def all_runners() -> "list[Runner]":
    """In the order in which they are asked whether a test is theirs."""
    return [runner_named(name) for name in (*RECIPE_ONLY, *RUNNABLE)]
