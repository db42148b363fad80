"""Vitest and Jest, from the project's node_modules. Nothing is ever downloaded."""

import os
import re
import shutil

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo import globs
from evidence_ladder.runners.infer import is_test_file
from evidence_ladder.runners.job import Job, Pick, Ran, escaped, existing, name_pattern
from evidence_ladder.runners.process import Processes

_THRESHOLDS = ("lines", "branches", "functions", "statements")
_WRITTEN = re.compile(r"^JUNIT report written to (.+)$", re.MULTILINE)


def run_vitest(job: Job, processes: Processes) -> Ran:
    picks = job.picks()
    argv = [
        *(_node(job), os.path.join(_package(job, "vitest"), "vitest.mjs"), "run"),
        *_vitest_filters(job, picks),
        *("--watch=false", "--reporter=default", "--reporter=junit"),
        f"--outputFile={job.junit}",  # `.junit` would lose to a plain path in the config
        *_name_filter(picks),
        *["--bail=1"] * job.stop_early,
        *job.args,
    ]
    providers = [
        name for name in ("v8", "istanbul") if job.nearby(f"node_modules/@vitest/coverage-{name}")
    ]
    if job.coverage and providers:
        argv += ["--coverage.enabled", "--coverage.reportOnFailure", "--coverage.reporter=json"]
        argv.append(f"--coverage.reportsDirectory={job.folder}/coverage")
        if len(providers) == 1:
            argv.append(f"--coverage.provider={providers[0]}")
        if job.only:
            argv += [f"--coverage.thresholds.{name}=0" for name in _THRESHOLDS]
    else:
        argv.append("--coverage.enabled=false")
    finished = processes.run(job.command(*argv), job.timeout)
    # An `outputFile` among the reporter's own options outranks the flag.
    for written in _WRITTEN.findall(finished.output)[-1:]:
        if not os.path.exists(job.junit) and os.path.isfile(written):
            shutil.copyfile(written, job.junit)
    unmeasured = "install @vitest/coverage-v8" if job.coverage and not providers else None
    return Ran(finished, _coverage(job), unmeasured)


def run_jest(job: Job, processes: Processes) -> Ran:
    picks = job.picks()
    paths = dict.fromkeys(os.path.normpath(job.tree.absolute(pick.file)) for pick in picks)
    argv = [
        *(_node(job), os.path.join(_package(job, "jest"), "bin", "jest.js")),
        *(f"{escaped(path)}(/|$)" for path in paths),
        *("--watch=false", "--watchAll=false", "--reporters=default"),
        f"--reporters={_package(job, 'jest-junit')}",
        *_name_filter(picks),
        *["--bail=1"] * job.stop_early,
    ]
    if job.coverage:
        argv += ["--coverageReporters=json", f"--coverageDirectory={job.folder}/coverage"]
        argv += ["--coverageThreshold={}"] * bool(job.only)
    command = job.command(
        *argv,
        f"--coverage={str(job.coverage).lower()}",
        *job.args,
        JEST_JUNIT_OUTPUT_FILE=job.junit,
        JEST_JUNIT_ADD_FILE_ATTRIBUTE="true",
        JEST_JUNIT_FILE_PATH_PREFIX=job.suite.directory,
        JEST_JUNIT_REPORT_TEST_SUITE_ERRORS="true",  # or a file that does not load is left out
    )
    return Ran(processes.run(command, job.timeout), _coverage(job))


def _node(job: Job) -> str:
    return job.program("node", "Install Node.js.")


def _package(job: Job, name: str) -> str:
    if found := job.nearby(f"node_modules/{name}"):
        return found[0]
    raise UnusableInput(
        f"{name} is not in the project's node_modules.",
        f"Install the project's packages, or add it: npm install --save-dev {name}",
        job.suite.place,
    )


def _coverage(job: Job) -> str | None:
    return existing(os.path.join(job.folder, "coverage", "coverage-final.json"))


def _name_filter(picks: list[Pick]) -> list[str]:
    """One pattern serves all files, so there is none if any file is wanted whole."""
    if not picks or not all(pick.names for pick in picks):
        return []
    patterns = dict.fromkeys(
        "".join(f"(?! ?{_title(names)}$)" for names in pick.lookalikes)
        + _title(pick.names)
        + ("$" if pick.name else " ")
        for pick in picks
    )
    return [f"--testNamePattern=^ ?({'|'.join(patterns)})"]


def _title(names: tuple[str, ...]) -> str:
    return " (> )?".join(map(name_pattern, names))


def _vitest_filters(job: Job, picks: list[Pick]) -> list[str]:
    """Vitest takes every file whose path contains a filter, so the others are excluded by name."""
    wanted = {pick.file for pick in picks}
    filters = sorted(
        job.from_cwd(path) + "/" * os.path.isdir(job.tree.absolute(path)) for path in wanted
    )
    if "./" in filters:
        return []
    parts = [text.lower() for text in filters]
    strays = [
        job.from_cwd(path)
        for path in job.tree.paths
        if is_test_file(path)
        and path not in wanted
        and any(part in path.lower() for part in parts)
        and not globs.matches_any(wanted, path)
    ]
    return [*filters, *(f"--exclude={escaped(path)}" for path in strays if path[:3] != "../")]
