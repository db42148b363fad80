"""Findings as workflow commands, which GitHub shows beside the lines that they name."""

import posixpath
from collections.abc import Mapping
from functools import cache

from evidence_ladder.change.sequences import hunks
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.model.words import count, shorten
from evidence_ladder.render.causes import one_for_each_cause
from evidence_ladder.render.terminal import inert

_SHOWN = 10  # errors, and warnings, of one step: GitHub drops the rest in silence
_LONGEST = 1500  # of a message and of its next action: the runner cuts the whole at 4,096


def render_annotations(
    verdict: Verdict,
    prefix: str | None = "",
    moved: Mapping[str, tuple[bytes, bytes]] = {},
    other_warnings: int = 1,
) -> list[str]:
    """Return one command for each cause, leaving room for `other_warnings`.

    `prefix` leads from the repository's top to the root; with None, no file is named. `moved`
    holds files as they were judged and as the pull request's head has them, where they are shown.
    """
    causes = one_for_each_cause(verdict)
    commands = []
    for weight, room in ((Weight.ERROR, _SHOWN), (Weight.WARNING, _SHOWN - other_warnings)):
        findings = [finding for finding in causes if finding.weight is weight]
        shown = findings if len(findings) <= room else findings[: room - 1]
        commands += [_of_finding(finding, prefix, moved) for finding in shown]
        if rest := len(findings) - len(shown):
            more = f"{count(rest, f'more {weight}')} did not fit here. See the job summary."
            commands.append(annotation(weight, more))
    return commands


def annotation(weight: Weight, *lines: str, **properties: str) -> str:
    properties = {"title": "Evidence Ladder", **properties}
    settings = ",".join(f"{key}={_property(value)}" for key, value in properties.items())
    return f"::{weight} {settings}::" + "%0A".join(map(_message, lines))


def _of_finding(
    finding: Finding, prefix: str | None, moved: Mapping[str, tuple[bytes, bytes]]
) -> str:
    properties = {"title": shorten(": ".join(filter(None, (finding.rule, finding.law))), 200)}
    lines = [shorten(finding.message, _LONGEST), f"Next: {shorten(finding.next, _LONGEST)}"]
    if finding.place and prefix is not None:
        file, line = finding.place
        if line and file in moved and (at_head := _line_at_head(line, *moved[file])) != line:
            lines.append(f"After merging into the base branch, this is line {line}.")
            line = at_head
        if Place(path := posixpath.normpath(posixpath.join(prefix, file))).is_inside_root:
            properties |= {"file": path, "line": str(line)} if line else {"file": path}
    return annotation(finding.weight, *lines, **properties)


def _line_at_head(line: int, judged: bytes, head: bytes) -> int | None:
    """None for a line that only the merge has."""
    shift = 0
    for before, after in _differences(judged, head):
        if line - 1 in before:
            return None
        if before.stop <= line - 1:
            shift = after.stop - before.stop
    return line + shift


@cache
def _differences(judged: bytes, head: bytes) -> list[tuple[range, range]]:
    return list(hunks(*(data.decode("latin-1").split("\n") for data in (judged, head))))


def _message(text: str) -> str:
    return inert(text).replace("%", "%25")


def _property(text: str) -> str:
    return _message(text).replace(":", "%3A").replace(",", "%2C")
