"""The GitHub Action's entry point. Its inputs come from INPUT_*, and the rest from GITHUB_*."""

import os
from argparse import ArgumentParser, Namespace

from evidence_ladder.cli.output import add_output_flags, emit, log, result_terminal
from evidence_ladder.github.annotations import annotation, render_annotations
from evidence_ladder.github.api import Api
from evidence_ladder.github.job import SUMMARY_LIMIT
from evidence_ladder.github.outcome import reach_outcome
from evidence_ladder.github.posting import post
from evidence_ladder.github.settings import read_settings
from evidence_ladder.model.findings import Weight
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.render.text import render_text
from evidence_ladder.store.json import dumps
from evidence_ladder.store.verdict import verdict_json

EXAMPLES = """\
  evidence-ladder action
  INPUT_JUNIT='reports/*.xml' GITHUB_STEP_SUMMARY=summary.md evidence-ladder action
"""


def configure(parser: ArgumentParser) -> None:
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    settings = read_settings(os.environ)
    job, token = settings.job, settings.inputs.token
    api = Api(job, token)

    outcome = reach_outcome(settings, api)
    verdict = outcome.verdict

    job.add_summary(outcome.markdown(settings, SUMMARY_LIMIT))
    job.set_outputs(verdict=verdict.decision, gaps=verdict.gaps, report=outcome.report)
    emit(token.hide(_result(verdict, arguments)), arguments)
    for command in render_annotations(verdict, settings.workspace.prefix):
        _tell_runner(token.hide(command), arguments)

    if warning := post(outcome, settings, api):
        _tell_runner(token.hide(annotation(Weight.WARNING, *warning)), arguments)

    is_let_off = verdict.decision is Decision.FAIL and not settings.inputs.fail
    return 0 if is_let_off else verdict.decision.exit_status


def _result(verdict: Verdict, arguments: Namespace) -> str:
    if arguments.format == "json":
        return dumps(verdict_json(verdict))
    return render_text(verdict, result_terminal(arguments))


def _tell_runner(command: str, arguments: Namespace) -> None:
    """The runner reads both streams, so a command can keep out of JSON and out of a file."""
    if arguments.format == "json" or arguments.output:
        log(command)
    else:
        emit(command, arguments)
