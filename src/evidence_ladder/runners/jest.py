"""Jest, with jest-junit."""

import os
from functools import partial

from evidence_ladder.languages.kinds import ending
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners import node
from evidence_ladder.runners.job import Job, Ran, escaped
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.runner import Recipe, Runner

NO_THRESHOLDS = "--coverageThreshold={}"
_ES_MODULES = "--experimental-vm-modules"
JEST_JUNIT = node.Reporter("jest-junit", "jest-junit")


def junit_settings(path: str) -> dict[str, str]:
    return {
        "JEST_JUNIT_OUTPUT_FILE": path,
        "JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true",
        "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true",  # or a file that does not load is left out
    }


def coverage_flags(reporter: str, folder: str) -> list[str]:
    return [f"--coverageReporters={reporter}", f"--coverageDirectory={folder}"]


def _all_code_flags(tree: Tree, suite: Suite) -> list[str]:
    """Name the code, unless the project does. Its thresholds were not set for the wider total."""
    settings = node.settings(tree, suite, "jest")
    if "collectCoverageFrom" in settings:
        return []
    patterns = node.code_patterns(tree, suite.directory)
    # The patterns start from `rootDir`, which is by default the folder of the config file.
    if "rootDir" in settings.replace("<rootDir>", "") or "--config" in " ".join(suite.args):
        patterns = sorted({f"**/*.{ending(pattern)}" for pattern in patterns})
    flags = [f"--collectCoverageFrom={pattern}" for pattern in patterns]
    if flags and "coverageThreshold" in settings:
        flags.append(NO_THRESHOLDS)
    return flags


def _node_flags(tree: Tree, suite: Suite) -> list[str]:
    """Jest loads ES modules only with a flag, which such a project has in its scripts."""
    return [_ES_MODULES] if _ES_MODULES in node.settings(tree, suite) else []


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    words = [
        *(f"NODE_OPTIONS={flag}" for flag in _node_flags(tree, suite)),
        *(f"{name}={value}" for name, value in junit_settings("{junit}").items()),
        "{execute} jest --reporters=default --reporters=jest-junit --coverage",
        *coverage_flags("lcovonly", '"$PWD/{coverage}"'),  # else it starts from `rootDir`
    ]
    return node.recipe(tree, suite, JEST_JUNIT, " ".join(words), *_all_code_flags(tree, suite))


def _run(job: Job, processes: Processes) -> Ran:
    picks = job.picks()
    paths = dict.fromkeys(os.path.normpath(job.tree.absolute(pick.file)) for pick in picks)
    program, script = node.program(job, "jest", "bin/jest.js")
    argv = [
        *(program, *_node_flags(job.tree, job.suite), script),
        *(f"{escaped(path)}(/|$)" for path in paths),
        *("--watch=false", "--watchAll=false", "--reporters=default"),
        f"--reporters={node.package(job, 'jest-junit')}",
        *node.name_filter(picks),
        *["--bail=1"] * job.stop_early,
    ]
    if job.coverage:
        argv += coverage_flags("json", f"{job.folder}/coverage")
        argv += [NO_THRESHOLDS] if job.only else _all_code_flags(job.tree, job.suite)
    command = job.command(
        *argv,
        f"--coverage={str(job.coverage).lower()}",  # it ends the lists that flags before it take
        *job.args,
        **junit_settings(job.junit),
        **node.environment(job),
        JEST_JUNIT_FILE_PATH_PREFIX=job.suite.directory,
    )
    return Ran(processes.run(command, job.timeout), node.coverage_report(job))


RUNNER = Runner(
    name="jest",
    title="Jest",
    endings=node.ENDINGS,
    collects=node.collects,
    project_files=("package.json",),
    detect=partial(node.detect, "jest"),
    recipe=_recipe,
    run=_run,
    wording=node.WORDING,
    proving="evidence_ladder.runners.provers.jest",
)
