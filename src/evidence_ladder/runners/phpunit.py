"""PHPUnit, with PCOV."""

import os
import posixpath
import re

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.runners.job import Job, Ran, existing
from evidence_ladder.runners.process import Processes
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


def _folders_among(tree: Tree, folder: str, *names: str) -> list[str]:
    return [name for name in names if globs.select(posixpath.join(folder, name), tree.paths)]


def _source_flags(tree: Tree, folder: str) -> list[str]:
    """Name the code to measure, unless the project's settings do."""
    if _NAMES_SOURCES.search(text_of(tree, folder, *_CONFIG_FILES)):
        return []
    sources = _folders_among(tree, folder, "app", "lib", "src")
    return [word for source in sources for word in ("--coverage-filter", source)]


def _test_folder(tree: Tree, folder: str) -> list[str]:
    """Name the tests, unless the project has settings."""
    if text_of(tree, folder, *_CONFIG_FILES).strip():
        return []
    return _folders_among(tree, folder, "tests", "test")[:1]


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder, junit, coverage = suite.directory, "reports/junit-phpunit.xml", "reports/clover.xml"
    composer = text_of(tree, folder, "composer.json")
    is_a_dependency = "phpunit/phpunit" in composer + text_of(tree, folder, "composer.lock")
    words = [
        "vendor/bin/phpunit" if is_a_dependency else "phpunit",
        f"--log-junit {junit} --coverage-clover {coverage}",
        *_source_flags(tree, folder),
        *_test_folder(tree, folder),
    ]
    inputs = ["coverage: pcov"] if is_a_dependency else ["coverage: pcov", "tools: phpunit"]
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


def _run(job: Job, processes: Processes) -> Ran:
    php = job.program("php", "Install PHP.")
    own = job.nearby("vendor/bin/phpunit")
    phpunit = own[0] if own else job.program("phpunit", "Run `composer install`.")
    folder, report = job.suite.directory, os.path.join(job.folder, "clover.xml")
    argv = [php, "-d", f"pcov.directory={job.cwd}", phpunit, "--log-junit", job.junit]
    argv += ["--colors=never", *job.args, *_test_folder(job.tree, folder)]
    # PHPUnit 9 takes only one path, so the tests are picked by their classes' names.
    if files := _picked_files(job):
        names = (re.escape(posixpath.basename(path).removesuffix(".php")) for path in files)
        argv += ["--filter", rf"/(?:^|\\)(?:{'|'.join(names)})::/"]
    if job.stop_early:
        argv.append("--stop-on-defect")
    if not job.coverage:
        return Ran(processes.run(job.command(*argv, "--no-coverage"), job.timeout))
    if not re.search("(?im)^(?:pcov|xdebug)$", processes.run(job.command(php, "-m")).output):
        finished = processes.run(job.command(*argv, "--no-coverage"), job.timeout)
        return Ran(finished, unmeasured="install PHP's extension PCOV or Xdebug")
    argv += ["--coverage-clover", report, *_source_flags(job.tree, folder)]
    finished = processes.run(job.command(*argv, XDEBUG_MODE="coverage"), job.timeout)
    return Ran(finished, existing(report))


def _picked_files(job: Job) -> list[str]:
    picked = {pick.file for pick in job.picks()}
    tests = filter(RUNNER.collects, job.tree.paths)
    return [path for path in tests if globs.matches_any(picked, path)] or sorted(picked)


RUNNER = Runner(
    name="phpunit",
    title="PHPUnit",
    endings=("php",),
    collects=lambda path: path.endswith("Test.php"),
    project_files=(*_CONFIG_FILES, "composer.json"),
    detect=_detect,
    recipe=_recipe,
    run=_run,
)
