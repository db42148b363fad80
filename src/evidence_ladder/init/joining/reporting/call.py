"""A command that runs tests, and the changes that make it write reports."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.joining.invocations import Invocation
from evidence_ladder.manifest.splices import YamlSplice
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code
from evidence_ladder.runners import (
    runner_named,
)
from evidence_ladder.runners.runner import Recipe, RecipeStep, Toolchain, suite_in

EXPRESSION = re.compile(r"\$\{\{.*?\}\}|\$\{?\w+\}?|\{\w+\}")


class Call(NamedTuple):
    """A command that runs tests, and what is known around it."""

    invocation: Invocation
    tree: Tree
    job_text: str  # all the values in its job
    reports: str = "reports"  # a folder that no other command of the job writes to

    @property
    def suite(self) -> Suite:
        return suite_in(self.invocation.tool, self.invocation.folder)

    def recipe(self, runner: str) -> Recipe:
        return runner_named(runner).recipe(self.tree, suite_in(runner, self.suite.directory))


class Reporting(NamedTuple):
    """The changes to a job. Report patterns start from the folder in which the tool runs."""

    junit: Sequence[str]
    coverage: Sequence[str] = ()
    edits: Sequence[YamlSplice] = ()  # of the step's script
    env: Mapping[str, str] = {}  # for the step
    install: Sequence[RecipeStep] = ()  # before it
    after: str = ""  # a script that turns what the tool left into the reports
    launcher: Sequence[str] = ()  # under which the proofs run
    # If the tool can write no report, another runs the tests again, after `install`.
    second_run: RecipeStep | None = None
    toolchain: Toolchain | None = None


def quoted(invocation: Invocation) -> str:
    return code(" ".join(word.text for word in invocation.words), 60)


def with_flags(invocation: Invocation, flags: Sequence[str]) -> list[YamlSplice]:
    if invocation.separator is None:
        raise Unsure(f"{quoted(invocation)} would not pass report flags on to {invocation.tool}")
    end = invocation.words[-1].end
    return [YamlSplice(end, end, " ".join([invocation.separator, *flags]))] if flags else []


def as_pattern(path: str) -> str:
    """Turn a report's path into a pattern that fits it whatever its variables hold."""
    path = re.sub(r"^(?:\./|(?:\$PWD|\{tox(?:inidir|_root)\})/)", "", path)
    if path.startswith(("/", "..", "$", "{")):
        raise Unsure(f"its report {code(path)} may lie outside the project")
    return EXPRESSION.sub("*", path)


def from_recipe(call: Call, recipe: Recipe) -> Reporting:
    start = posixpath.join(call.invocation.folder, "")
    return Reporting(
        [pattern.replace(start, "", 1) for pattern in recipe.junit],
        [pattern.replace(start, "", 1) for pattern in recipe.coverage],
    )
