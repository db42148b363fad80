"""Vitest."""

import os
import re
import shutil
from functools import partial

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.runners import node
from evidence_ladder.runners.detect import is_test_file
from evidence_ladder.runners.job import Job, Pick, Ran, escaped
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.runner import Recipe, Runner

NO_THRESHOLDS = [
    f"--coverage.thresholds.{name}=0" for name in ("lines", "branches", "functions", "statements")
]
_NAMES_CODE = re.compile(r"""coverage\.include\b|coverage\W+\{(?:[^{}]|\{[^{}]*\})*?\binclude\W""")
_WRITTEN = re.compile(r"^JUNIT report written to (.+)$", re.MULTILINE)
COVERAGE_PACKAGE = node.Reporter(
    "@vitest/coverage-v8",
    "@vitest/coverage-",
    '''@"$(node -p "require('vitest/package.json').version")"''',
)


def junit_flags(path: str) -> list[str]:
    # `--outputFile.junit` would lose to a plain path in the project's config.
    return ["--reporter=default", "--reporter=junit", f"--outputFile={path}"]


def coverage_flags(reporter: str, folder: str) -> list[str]:
    return [
        *("--coverage.enabled", f"--coverage.reporter={reporter}", "--coverage.reportOnFailure"),
        f"--coverage.reportsDirectory={folder}",
    ]


def _all_code_flags(tree: Tree, suite: Suite) -> list[str]:
    """Name the code, unless the project does. Its thresholds were not set for the wider total."""
    settings = node.settings(tree, suite, "vitest", "vite")
    if _NAMES_CODE.search(settings):
        return []
    flags = [
        f"--coverage.include={pattern}" for pattern in node.code_patterns(tree, suite.directory)
    ]
    return flags + NO_THRESHOLDS * bool(flags and "thresholds" in settings)


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    flags = [*junit_flags("{junit}"), *coverage_flags("lcovonly", "{coverage}")]
    test = " ".join(["{execute} vitest run", *flags])
    return node.recipe(tree, suite, COVERAGE_PACKAGE, test, *_all_code_flags(tree, suite))


def _run(job: Job, processes: Processes) -> Ran:
    picks = job.picks()
    argv = [
        *(*node.program(job, "vitest", "vitest.mjs"), "run"),
        *_file_filters(job, picks),
        *("--watch=false", *junit_flags(job.junit)),
        *node.name_filter(picks),
        *["--bail=1"] * job.stop_early,
        *job.args,
    ]
    providers = [
        name for name in ("v8", "istanbul") if job.nearby(f"node_modules/@vitest/coverage-{name}")
    ]
    if job.coverage and providers:
        argv += coverage_flags("json", f"{job.folder}/coverage")
        if len(providers) == 1:
            argv.append(f"--coverage.provider={providers[0]}")
        argv += NO_THRESHOLDS if job.only else _all_code_flags(job.tree, job.suite)
    else:
        argv.append("--coverage.enabled=false")
    finished = processes.run(job.command(*argv, **node.environment(job)), job.timeout)
    # An `outputFile` among the reporter's own options outranks the flag.
    for written in _WRITTEN.findall(finished.output)[-1:]:
        if not os.path.exists(job.junit) and os.path.isfile(written):
            shutil.copyfile(written, job.junit)
    unmeasured = "install @vitest/coverage-v8" if job.coverage and not providers else None
    return Ran(finished, node.coverage_report(job), unmeasured)


def _file_filters(job: Job, picks: list[Pick]) -> list[str]:
    """Vitest takes every file whose path contains a filter, so the others are excluded by name."""
    wanted = {pick.file for pick in picks}
    filters = sorted(
        job.from_cwd(path) + "/" * os.path.isdir(job.tree.absolute(path)) for path in wanted
    )
    if "./" in filters:
        return []
    parts = [text.lower() for text in filters]
    others = [
        job.from_cwd(path)
        for path in job.tree.paths
        if is_test_file(path)
        and path not in wanted
        and any(part in path.lower() for part in parts)
        and not globs.matches_any(wanted, path)
    ]
    return [*filters, *(f"--exclude={escaped(path)}" for path in others if path[:3] != "../")]


RUNNER = Runner(
    name="vitest",
    title="Vitest",
    endings=node.ENDINGS,
    collects=node.collects,
    project_files=("package.json",),
    detect=partial(node.detect, "vitest"),
    recipe=_recipe,
    run=_run,
    wording=node.WORDING,
    proving="evidence_ladder.runners.provers.vitest",
)
