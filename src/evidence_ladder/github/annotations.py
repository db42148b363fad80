"""Findings as workflow commands, which GitHub shows beside the lines that they name."""

from evidence_ladder.model.findings import Finding, Weight
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.model.words import count, shorten
from evidence_ladder.render.terminal import inert

# A step shows ten of each and drops the rest in silence. One warning is kept for a failure to post.
_ROOM = {Weight.ERROR: 10, Weight.WARNING: 9}
_LONGEST = 1500  # of a message and of its next action: the runner cuts the whole at 4,096


def render_annotations(verdict: Verdict, prefix: str = "") -> list[str]:
    """`prefix` leads from the repository's top to the root: it is empty, or ends in `/`."""
    commands = []
    for weight, room in _ROOM.items():
        findings = [finding for finding in verdict.findings if finding.weight is weight]
        shown = findings if len(findings) <= room else findings[: room - 1]
        commands += [_of_finding(finding, prefix) for finding in shown]
        if rest := len(findings) - len(shown):
            more = f"{count(rest, f'more {weight}')} did not fit here. See the job summary."
            commands.append(annotation(weight, more))
    return commands


def annotation(weight: Weight, *lines: str, **properties: str) -> str:
    properties = {"title": "Evidence Ladder", **properties}
    settings = ",".join(f"{key}={_property(value)}" for key, value in properties.items())
    return f"::{weight} {settings}::" + "%0A".join(map(_message, lines))


def _of_finding(finding: Finding, prefix: str) -> str:
    properties = {"title": shorten(": ".join(filter(None, (finding.rule, finding.law))), 200)}
    if finding.place and finding.place.is_inside_root:
        properties["file"] = prefix + finding.place.file
        if finding.place.line:
            properties["line"] = str(finding.place.line)
    lines = (shorten(finding.message, _LONGEST), f"Next: {shorten(finding.next, _LONGEST)}")
    return annotation(finding.weight, *lines, **properties)


def _message(text: str) -> str:
    return inert(text).replace("%", "%25")


def _property(text: str) -> str:
    return _message(text).replace(":", "%3A").replace(",", "%2C")
