"""PHPUnit, with PCOV."""

import posixpath
import re

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners.runner import (
    Recipe,
    RecipeStep,
    Runner,
    Toolchain,
    nearest_folder,
    suite_in,
    text_of,
    version_file,
)

_CONFIG_FILES = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_NAMES_SOURCES = re.compile(r"<(?:source|whitelist)\b|<coverage\b[^>]*>\s*<include")
_PLATFORM = re.compile(r'"platform"\s*:\s*\{[^{}]*"php"\s*:\s*"(\d+\.\d+)')


def _detect(tree: Tree, path: str) -> Suite | None:
    folder = nearest_folder(tree, path, [*_CONFIG_FILES, "composer.json"])
    if folder is None or "phpunit" not in text_of(tree, folder, *_CONFIG_FILES, "composer.json"):
        return None
    return suite_in("phpunit", folder)


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder, junit, coverage = suite.directory, "reports/junit-phpunit.xml", "reports/clover.xml"
    config, composer = text_of(tree, folder, *_CONFIG_FILES), text_of(tree, folder, "composer.json")
    start = posixpath.join(folder, "")
    tops = {path.removeprefix(start).split("/")[0] for path in tree.paths if path.startswith(start)}
    sources = [] if _NAMES_SOURCES.search(config) else sorted(tops & {"src", "app", "lib"})
    is_a_dependency = "phpunit/phpunit" in composer + text_of(tree, folder, "composer.lock")
    words = [
        "vendor/bin/phpunit" if is_a_dependency else "phpunit",
        f"--log-junit {junit} --coverage-clover {coverage}",
        *(f"--coverage-filter {source}" for source in sources),
        *([] if config.strip() else sorted(tops & {"test", "tests"})[-1:]),
    ]
    inputs = ["coverage: pcov", *["tools: phpunit"] * (not is_a_dependency)]
    pinned = version_file(tree, folder, ".php-version")
    if not pinned:
        platform = _PLATFORM.search(composer)
        inputs.insert(0, f'php-version: "{platform[1] if platform else "8.4"}"')
    return Recipe(
        Toolchain(
            "shivammathur/setup-php@v2",
            tuple(inputs),
            ("php-version-file", pinned) if pinned else None,
        ),
        (RecipeStep(folder, "composer install --no-interaction"),) if composer.strip() else (),
        RecipeStep(folder, " ".join(words)),
        (posixpath.join(folder, junit),),
        (posixpath.join(folder, coverage),),
    )


RUNNER = Runner(
    name="phpunit",
    title="PHPUnit",
    endings=("php",),
    collects=lambda path: path.endswith("Test.php"),
    project_files=(*_CONFIG_FILES, "composer.json"),
    detect=_detect,
    recipe=_recipe,
)
