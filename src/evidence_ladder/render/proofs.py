"""What `prove` shows: progress while it works, then the result as text or JSON."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Self

from evidence_ladder.model.proofs import ProofRun
from evidence_ladder.model.verdict import Decision, ProofStatus
from evidence_ladder.model.words import shorten
from evidence_ladder.render.terminal import ERASE_LINE, Colour, Terminal
from evidence_ladder.store.json import finding_json

_COLOURS = {
    ProofStatus.PROVEN: Colour.GREEN,
    ProofStatus.REFUTED: Colour.RED,
    ProofStatus.UNKNOWN: Colour.YELLOW,
    ProofStatus.EXEMPT: Colour.DIM,
}
_QUIET_SECONDS = 10  # between two lines of a log
_MOST_FINDINGS = 100


class Progress:
    """On a terminal, one line that counts. In a log, a line for each step, and now and then."""

    def __init__(self, write: Callable[[str], None], terminal: Terminal, live: bool) -> None:
        self._write, self._width, self._live = write, terminal.width or 80, live
        self._last = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._write(ERASE_LINE)

    def __call__(self, work: str, done: int, total: int) -> None:
        line, now = f"{work}: {done:,} of {total:,}", time.monotonic()
        if self._live:
            self._write(ERASE_LINE + shorten(line, self._width - 1))
        elif not done or now - self._last >= _QUIET_SECONDS:
            self._write(line + "\n")
            self._last = now


def proofs_text(run: ProofRun, terminal: Terminal) -> str:
    lines = terminal.findings(run.findings[:_MOST_FINDINGS])
    if more := len(run.findings[_MOST_FINDINGS:]):
        lines += [f"… and {more:,} more: see `--format json`.", ""]
    said = {(finding.law, finding.next) for finding in run.findings}
    for law in run.proofs:
        if (incomplete := run.results[law].incomplete) and (law, incomplete.next) not in said:
            lines.append(terminal.paint("unknown", Colour.YELLOW))
            lines += terminal.paragraph(
                f"The proof of {law} is incomplete: {incomplete.reason}.", "  "
            )
            lines += [*terminal.paragraph(incomplete.next, "  Next: "), ""]
    rows: list[list[tuple[str, Colour | None]]] = [
        [(title, Colour.BOLD) for title in ("Law", run.kind.capitalize(), "")]
    ]
    for law, proof in run.proofs.items():
        rows.append([(law, None), (proof.status, _COLOURS[proof.status]), (proof.summary, None)])
    table = [*terminal.table(rows), ""] if run.proofs else []
    return "\n".join([*lines, *table, _last_line(run, terminal)])


def proofs_json(run: ProofRun) -> dict[str, object]:
    return {
        "version": 1,
        "proof": run.kind.value,
        "status": _status(run),
        "base": run.base,
        "laws": [
            {
                "id": law,
                "status": proof.status.value,
                "summary": proof.summary,
                "figures": dict(run.results[law].figures),
                "survivors": [
                    finding.mutant for finding in run.results[law].findings if finding.mutant
                ],
            }
            for law, proof in run.proofs.items()
        ],
        "findings": [finding_json(finding) for finding in run.findings],
        "not_checked": [{"rule": rule, "reason": reason} for rule, reason in run.not_checked],
    }


def _status(run: ProofRun) -> str:
    """Of the whole: the worst of any law."""
    statuses = {proof.status for proof in run.proofs.values()}
    worst_first = (ProofStatus.REFUTED, ProofStatus.UNKNOWN, ProofStatus.PROVEN)
    return next((one for one in worst_first if one in statuses), ProofStatus.EXEMPT).value


def _last_line(run: ProofRun, terminal: Terminal) -> str:
    counts = Counter(proof.status for proof in run.proofs.values())
    parts = [
        terminal.paint(f"{counts[status]:,} {status}", colour)
        for status, colour in _COLOURS.items()
        if counts[status]
    ]
    line = ", ".join(parts) or "Nothing to prove"
    if run.decision is not Decision.PASS:
        return f"{terminal.paint('FAIL', Colour.RED)}: {line}."
    return f"{line}."
