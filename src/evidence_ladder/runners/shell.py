"""A suite's own `run` and `typecheck` commands."""

import os
import re
import shlex
from collections.abc import Mapping

from evidence_ladder.runners.job import Job, Ran, existing
from evidence_ladder.runners.process import Command, Finished, Processes

_TOKEN = re.compile(r"""\{\w+\}|\\[^{]|["']""")


def run_command(job: Job, processes: Processes) -> Ran:
    script = job.suite.run or ""
    coverage = os.path.join(job.folder, "coverage.out")
    filled = fill(script, {"{junit}": job.junit, "{coverage}": coverage})
    finished = processes.run(
        _shell(job, " ".join([filled, *map(shlex.quote, job.args)])), job.timeout
    )
    return Ran(finished, existing(coverage))


def run_typecheck(job: Job, processes: Processes) -> Finished | None:
    if not job.suite.typecheck:
        return None
    return processes.run(_shell(job, job.suite.typecheck), job.timeout)


def fill(script: str, values: Mapping[str, str]) -> str:
    """Put each value in as text, whether its placeholder stands bare or inside quotes."""
    quote = ""

    def replace(found: re.Match[str]) -> str:
        nonlocal quote
        token = found[0]
        if token in values:
            return quote + shlex.quote(values[token]) + quote
        if token == quote or (token, quote) == ("\\'", "'"):  # nothing escapes inside '...'
            quote = ""
        elif token in ('"', "'") and not quote:
            quote = token
        return token

    return _TOKEN.sub(replace, script.rstrip())


def _shell(job: Job, script: str) -> Command:
    tools = [*job.nearby("node_modules/.bin"), os.environ.get("PATH", os.defpath)]
    if not os.environ.get("VIRTUAL_ENV"):
        tools[-1:-1] = job.nearby(".venv/bin")
    return job.command(
        *("/bin/sh", "-c", script),
        PATH=os.pathsep.join(tools),
        CI=os.environ.get("CI") or "true",  # it is what keeps `npm test` out of watch mode
        npm_config_yes="false",  # npx would download a package that is not installed
    )
