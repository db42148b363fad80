"""The GitHub Action's entry point. Its inputs come from INPUT_*, and the rest from GITHUB_*."""

import os
from argparse import ArgumentParser, Namespace

from evidence_ladder.cli.output import add_output_flags, emit, log, result_terminal
from evidence_ladder.github.annotations import annotation, render_annotations
from evidence_ladder.github.api import Api
from evidence_ladder.github.certificates import forget_missing_files
from evidence_ladder.github.job import SUMMARY_LIMIT
from evidence_ladder.github.outcome import StepOutcome, reach_outcome
from evidence_ladder.github.posting import post
from evidence_ladder.github.settings import Settings, read_settings
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import Decision
from evidence_ladder.render.text import render_text
from evidence_ladder.store.json_text import dumps
from evidence_ladder.store.verdict import verdict_json

EXAMPLES = """\
  evidence-ladder action
  INPUT_JUNIT='reports/*.xml' GITHUB_STEP_SUMMARY=summary.md evidence-ladder action
"""


def configure(parser: ArgumentParser) -> None:
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    forget_missing_files(os.environ)
    settings = read_settings(os.environ)
    job, api = settings.job, Api(settings)

    outcome = reach_outcome(settings, api)
    verdict = outcome.verdict
    try:
        _print(outcome, settings, arguments)
        job.set_outputs(verdict=verdict.decision, gaps=verdict.gaps, report=outcome.report)
        job.add_summary(outcome.markdown(settings, SUMMARY_LIMIT))
    finally:  # whatever could not be written, an earlier verdict is replaced
        not_posted = post(outcome, settings, api)
        for message, remedy in filter(None, (*outcome.warnings, not_posted)):
            lines = map(settings.secrets.mask, (message, f"Next: {remedy}"))
            _tell_runner(annotation(Weight.WARNING, *lines), arguments)

    is_let_off = verdict.decision is Decision.FAIL and not settings.inputs.fail
    return 0 if is_let_off else verdict.decision.exit_status


def _print(outcome: StepOutcome, settings: Settings, arguments: Namespace) -> None:
    verdict = outcome.verdict
    if arguments.format == "json":
        emit(dumps(verdict_json(verdict)), arguments)
    else:
        emit(render_text(verdict, result_terminal(arguments)), arguments)
    # A run that publishes belongs to the default branch's commit, whose lines are other ones.
    prefix = None if outcome.received else settings.workspace.prefix
    for command in render_annotations(verdict, prefix, outcome.moved, len(outcome.warnings) + 1):
        _tell_runner(command, arguments)


def _tell_runner(command: str, arguments: Namespace) -> None:
    """The runner reads both streams, so a command can keep out of JSON and out of a file."""
    if arguments.format == "json" or arguments.output:
        log(command)
    else:
        emit(command, arguments)
