"""Playwright's test runner. Its tests drive the running system, so they are L2."""

import posixpath
from functools import partial

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners import node
from evidence_ladder.runners.runner import Recipe, RecipeStep, Runner


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder, junit = suite.directory, "reports/junit-playwright.xml"
    top, manager = node.package_manager(tree, folder)
    playwright = f"{manager.execute} playwright"
    # A relative path would start from the folder of the config.
    test = f'PLAYWRIGHT_JUNIT_OUTPUT_NAME="$PWD/{junit}" {playwright} test --reporter=list,junit'
    return Recipe(
        node.toolchain(tree, folder),
        (RecipeStep(top, manager.install), RecipeStep(folder, f"{playwright} install --with-deps")),
        RecipeStep(folder, test),
        (f"L2={posixpath.join(folder, junit)}",),
    )


RUNNER = Runner(
    name="playwright",
    title="Playwright",
    endings=node.ENDINGS,
    collects=node.collects,
    project_files=("package.json",),
    detect=partial(node.detect, "playwright"),
    recipe=_recipe,
)
