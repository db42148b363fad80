"""A judged step of the cycle, and the cycle's status, as text, JSON and Markdown."""

import re
from typing import NamedTuple

from evidence_ladder.model.cycle import (
    Clock,
    Cycle,
    Diagnosed,
    FailureKind,
    JudgedStep,
    Judgment,
    NextStep,
    Observation,
    Percents,
    Snapshots,
    Step,
)
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.words import code, count, some
from evidence_ladder.render.terminal import Colour, Terminal, inert

_COLOURS = {
    Judgment.SUCCESS: Colour.GREEN,
    Judgment.WARNING: Colour.YELLOW,
    Judgment.FAILURE: Colour.RED,
}
_SNAPSHOTS = {
    Snapshots.NONE: "unchanged (there are none)",
    Snapshots.UNCHANGED: "unchanged",
    Snapshots.CHANGED: "changed",
}
_LONGEST_FENCE = 200  # cmark counts no more than 255 back-ticks


class _Summary(NamedTuple):
    """A failure outside any test counts as one that failed."""

    total: int
    passed: int
    failed: int
    skipped: int
    duration: str


def step_json(judged: JudgedStep) -> dict[str, object]:
    seen = judged.observation
    return {
        "version": 1,
        "state": seen.state.value,
        "expectation": _expectation(judged.step),
        "judgment": judged.judgment.value,
        "reason": judged.reason,
        "nextStep": judged.next_step.value,
        "next": judged.action,
        "summary": _summary(seen)._asdict(),
        "failures": [
            {
                "testName": failure.name,
                "error": failure.error,
                "location": failure.place and str(failure.place),
                "kind": failure.kind.value,
                "diagnosis": failure.diagnosis,
                "expected": failure.expected,
                "actual": failure.actual,
            }
            for failure in seen.failures
        ],
        "coverage": seen.coverage._asdict(),
        "snapshots": judged.snapshots,
        "warnings": list(judged.warnings),
        "stop": judged.stop,
    }


def step_text(judged: JudgedStep, terminal: Terminal) -> str:
    lines = []
    for failure in judged.observation.failures:
        where = terminal.paint(inert(f"  {failure.place}"), Colour.DIM) if failure.place else ""
        lines.append(f"{terminal.paint('failed', Colour.RED)} {inert(failure.name)}{where}")
        lines += [inert(f"    | {line}") for line in _quoted(judged.step, failure).splitlines()]
        lines += [*terminal.paragraph(failure.diagnosis, "  "), ""]
    facts = [[(label, Colour.DIM), (value, None)] for label, value in _facts(judged)]
    lines += [*terminal.table(facts), ""]
    lines += _labelled(terminal, judged.judgment, _COLOURS[judged.judgment], judged.reason)
    for warning in judged.warnings:
        lines += _labelled(terminal, "Warning", Colour.YELLOW, warning)
    if judged.stop:
        lines += _labelled(terminal, "STOP", Colour.RED, judged.stop)
    else:
        lines += _labelled(terminal, f"Next ({judged.next_step})", Colour.BOLD, judged.action)
    return "\n".join(lines)


def step_markdown(judged: JudgedStep) -> str:
    from markupsafe import Markup

    from evidence_ladder.render.templates import load_template

    return load_template("cycle.md.j2").render(
        judged=judged,
        seen=judged.observation,
        facts=_facts(judged),
        quoted=lambda failure: Markup(_fenced(_quoted(judged.step, failure))),
    )


def status_json(cycle: Cycle, clock: Clock) -> dict[str, object]:
    last = cycle.last
    return {
        "version": 1,
        "step": last and last.step,
        "state": last and last.state,
        "judgment": Judgment.FAILURE if clock.stop else last and last.judgment,
        "nextStep": NextStep.FIX if clock.stop else last and last.next_step,
        "redSeconds": None if clock.red_seconds is None else int(clock.red_seconds),
        "failuresInARow": cycle.failures_in_a_row,
        "warnings": [clock.warning] if clock.warning else [],
        "stop": clock.stop,
    }


def status_text(cycle: Cycle, clock: Clock, terminal: Terminal) -> str:
    return "\n".join(
        line
        for label, value in _status(cycle, clock)
        for line in _labelled(terminal, label, Colour.BOLD, value)
    )


def status_markdown(cycle: Cycle, clock: Clock) -> str:
    from evidence_ladder.render.templates import load_template

    return load_template("cycle-status.md.j2").render(facts=_status(cycle, clock))


def _status(cycle: Cycle, clock: Clock) -> list[tuple[str, str]]:
    last = cycle.last
    if last is None:
        return [("No cycle", "Write a test that fails, then run `evidence-ladder tdd red`.")]
    running = "not running"
    if clock.red_seconds is not None:
        running = "{} min {} s".format(*divmod(int(clock.red_seconds), 60))
    facts = [
        ("Last step", f"{last.step}, {last.state}, {last.judgment}"),
        ("RED clock", running),
        ("Red tests", some([code(test.name) for test in sorted(cycle.red)], 5)),
        ("Failures in a row", str(cycle.failures_in_a_row)),
        ("Warning", clock.warning),
        ("STOP", clock.stop) if clock.stop else ("Next", last.next_step),
    ]
    return [(label, value) for label, value in facts if value]


def _expectation(step: Step) -> str:
    return "RED_EXPECTED" if step is Step.RED else "GREEN_EXPECTED"


def _summary(seen: Observation) -> _Summary:
    counts = (len(seen.passed), len(seen.failures), len(seen.having(Outcome.SKIPPED)))
    return _Summary(sum(counts), *counts, f"{seen.seconds:.1f}s")


def _facts(judged: JudgedStep) -> list[tuple[str, str]]:
    seen = judged.observation
    summary = _summary(seen)
    tests = f"{count(summary.total, 'test')}: {summary.passed:,} passed, {summary.failed:,} failed"
    if summary.skipped:
        tests += f", {summary.skipped:,} skipped"
    facts = [
        ("State", f"{seen.state} ({_expectation(judged.step)})"),
        ("Tests", f"{tests}, in {summary.duration}"),
    ]
    if seen.coverage != Percents():
        measured = (item for item in seen.coverage._asdict().items() if item[1] is not None)
        facts.append(("Coverage", ", ".join(f"{kind} {percent:g}%" for kind, percent in measured)))
    if judged.snapshots:
        facts.append(("Snapshots", _SNAPSHOTS[judged.snapshots]))
    return facts


def _quoted(step: Step, failure: Diagnosed) -> str:
    """An import error is normal in RED, and its raw message would read as something to fix."""
    return "" if step is Step.RED and failure.kind is FailureKind.IMPORT_ERROR else failure.error


def _labelled(terminal: Terminal, label: str, colour: Colour, text: str) -> list[str]:
    first, *rest = terminal.paragraph(text, f"{label}: ", "  ")
    return [terminal.paint(label, colour) + first.removeprefix(label), *rest]


def _fenced(text: str) -> str:
    """Unlike a comment's blocks, it is never shortened."""
    from evidence_ladder.render.markdown_text import fenced

    if not text:
        return ""
    body = "\n".join(map(inert, text.split("\n")))
    return fenced(re.sub(f"`{{{_LONGEST_FENCE}}}", r"\g<0> ", body), "text")
