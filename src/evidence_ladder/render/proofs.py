"""What `prove` and `suggest` show: progress while they work, then the result as text or JSON."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Self

from evidence_ladder.model.proofs import ProofRun, Suggestion
from evidence_ladder.model.records import asdict
from evidence_ladder.model.verdict import Decision, ProofKind, ProofStatus
from evidence_ladder.model.words import shorten, some
from evidence_ladder.render.review import ShownProof, shown_proof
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


class ProofProgress:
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


def proofs_text(runs: Sequence[ProofRun], terminal: Terminal) -> str:
    findings = [finding for run in runs for finding in run.findings]
    lines = terminal.findings(findings[:_MOST_FINDINGS])
    if more := len(findings[_MOST_FINDINGS:]):
        lines += [f"… and {more:,} more: see `--format json`.", ""]
    lines += _incomplete_proofs(runs, terminal)
    for kind, proofs in _shown(runs).items():
        if proofs:
            lines += [*_table(kind, proofs, terminal), ""]
    return "\n".join([*lines, _last_line(runs, terminal)])


def _shown(runs: Sequence[ProofRun]) -> dict[ProofKind, dict[str, ShownProof]]:
    """Word the proofs of each law as the comment does."""
    kept = next((run.proofs for run in runs if run.kind is ProofKind.KEPT), {})
    return {
        run.kind: {
            law: shown_proof(run.kind, proof, kept.get(law)) for law, proof in run.proofs.items()
        }
        for run in runs
    }


def _incomplete_proofs(runs: Sequence[ProofRun], terminal: Terminal) -> list[str]:
    """Say why each proof did not finish, unless a finding has said so."""
    reported = {(finding.law, finding.next) for run in runs for finding in run.findings}
    lines = []
    for run in runs:
        for law, result in run.results.items():
            if result.incomplete and (law, result.incomplete.next) not in reported:
                reason = f"The {run.kind} proof of {law} is incomplete: {result.incomplete.reason}."
                lines.append(terminal.paint("unknown", Colour.YELLOW))
                lines += terminal.paragraph(reason, "  ")
                lines += [*terminal.paragraph(result.incomplete.next, "  Next: "), ""]
    return lines


def _table(kind: ProofKind, proofs: dict[str, ShownProof], terminal: Terminal) -> list[str]:
    rows: list[list[tuple[str, Colour | None]]] = [
        [(title, Colour.BOLD) for title in ("Law", kind.capitalize(), "")]
    ]
    for law, proof in proofs.items():
        rows.append([(law, None), (proof.outcome, _COLOURS[proof.status]), (proof.summary, None)])
    return terminal.table(rows)


def proofs_json(runs: Sequence[ProofRun]) -> dict[str, object]:
    """Return the document of one kind of proof, or for several, one that holds them all."""
    documents = list(map(_run_json, runs))
    if len(documents) == 1:
        return documents[0]
    return {"version": 1, "proof": "all", "status": _status(runs), "proofs": documents}


def suggestions_text(
    suggestions: Sequence[Suggestion], written: Sequence[str], terminal: Terminal
) -> str:
    lines = []
    for suggestion in suggestions:
        lines += [*_suggestion_lines(suggestion, terminal), ""]
    if written:
        advice = f"Added to {some(written)}. Remove any entry that does not belong to its law."
        lines += terminal.paragraph(advice)
    elif any(suggestion.tests or suggestion.files for suggestion in suggestions):
        lines.append("`evidence-ladder suggest --write` adds these to the manifest.")
    return "\n".join(lines)


def _suggestion_lines(suggestion: Suggestion, terminal: Terminal) -> list[str]:
    lists = {
        "Tests that run its code": suggestion.tests,
        "Code that its tests run": suggestion.files,
        "Linked tests that run none of its code": suggestion.off_target,
    }
    lines = [terminal.paint(suggestion.law, Colour.BOLD)]
    for title, entries in lists.items():
        if entries:
            lines.append(f"  {title}:")
        for entry in entries:
            lines += terminal.paragraph(entry, "    - ")
    if suggestion.note or not any(lists.values()):
        lines += terminal.paragraph(suggestion.note or "Nothing to add.", "  ")
    return lines


def suggestions_json(
    suggestions: Sequence[Suggestion], written: Sequence[str]
) -> dict[str, object]:
    laws = [
        {"id": law, "tests": tests, "files": files, "off_target": off_target, "note": note}
        for law, tests, files, off_target, note in suggestions
    ]
    return {"version": 1, "laws": laws, "written": written}


def _run_json(run: ProofRun) -> dict[str, object]:
    laws = []
    for law, proof in run.proofs.items():
        result = run.results[law]
        row: dict[str, object] = {
            "id": law,
            "status": proof.status.value,
            "summary": proof.summary,
            "figures": dict(result.figures),
            "survivors": [finding.mutant for finding in result.findings if finding.mutant],
        }
        if run.kind is ProofKind.MUTANTS:
            row["mutants"] = [asdict(mutant) for mutant in result.mutants]
        laws.append(row)
    return {
        "version": 1,
        "proof": run.kind.value,
        "status": _status([run]),
        "base": run.base,
        "laws": laws,
        "findings": [finding_json(finding) for finding in run.findings],
        "not_checked": [asdict(unchecked) for unchecked in run.not_checked],
    }


def _status(runs: Sequence[ProofRun]) -> str:
    """Return the worst status of any law."""
    statuses = {proof.status for run in runs for proof in run.proofs.values()}
    worst_first = (ProofStatus.REFUTED, ProofStatus.UNKNOWN, ProofStatus.PROVEN)
    return next((worst for worst in worst_first if worst in statuses), ProofStatus.EXEMPT).value


def _last_line(runs: Sequence[ProofRun], terminal: Terminal) -> str:
    counts = Counter(proof.status for proofs in _shown(runs).values() for proof in proofs.values())
    parts = [
        terminal.paint(f"{counts[status]:,} {status}", colour)
        for status, colour in _COLOURS.items()
        if counts[status]
    ]
    line = ", ".join(parts) or "Nothing to prove"
    if any(run.decision is not Decision.PASS for run in runs):
        return f"{terminal.paint('FAIL', Colour.RED)}: {line}."
    return f"{line}."
