"""The verdict for a person at a terminal: the verdict, the reasons and next actions, the ladder."""

from collections.abc import Sequence

from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import Decision, Edited, EditKind, LawResult, Verdict
from evidence_ladder.model.words import count, one_line, some
from evidence_ladder.render import ladder, review
from evidence_ladder.render.causes import one_for_each_cause
from evidence_ladder.render.ladder import Tone
from evidence_ladder.render.terminal import Colour, Terminal, inert

TONE_COLOURS = {
    Tone.GAP: Colour.RED,
    Tone.MET: Colour.GREEN,
    Tone.WAIVED: Colour.YELLOW,
    Tone.QUIET: Colour.DIM,
    Tone.BLANK: Colour.DIM,
}

_MOST_FINDINGS = 100  # of each weight
_MOST_QUIET_LAWS = 50
_Cell = tuple[str, Colour | None]


def render_text(verdict: Verdict, terminal: Terminal) -> str:
    colour = Colour.GREEN if verdict.decision is Decision.PASS else Colour.RED
    title = f"{terminal.paint(verdict.decision.upper(), colour)}: {ladder.headline(verdict)}"
    lines = [title, "", *_amendments(verdict, terminal)]
    findings = one_for_each_cause(verdict)
    for weight in (Weight.ERROR, Weight.WARNING):
        lines += _findings(findings, weight, terminal)
    if verdict.laws:
        lines += _touched_laws(verdict, terminal)
        lines += [*_ladder(verdict, terminal), ""]
        for sentence in filter(None, [ladder.changed_lines(verdict), *ladder.changes(verdict)]):
            lines += terminal.paragraph(sentence)
        lines += [terminal.paint(line, Colour.DIM) for line in _footer(verdict, terminal)]
    if terminal.width and len(lines) > 40:  # the first line has scrolled away
        lines += ["", title]
    return "\n".join(lines).rstrip("\n") + "\n"


def _amendments(verdict: Verdict, terminal: Terminal) -> list[str]:
    lines = []
    for amendment in verdict.amendments:
        where = terminal.paint(inert(f"  {amendment.file}"), Colour.DIM)
        lines.append(terminal.paint("amendment", Colour.BOLD) + where)
        lines += terminal.paragraph(one_line(amendment.reason), "  Reason: ")
        for what in amendment.accepts:
            lines += terminal.paragraph(what, "  - ")
        if amendment.problem:
            lines += terminal.paragraph(amendment.problem, "  Does not count: ", "  ")
        else:
            lines += terminal.paragraph(review.reviewers(amendment), "  Needs a review from: ")
        lines.append("")
    return lines


def _touched_laws(verdict: Verdict, terminal: Terminal) -> list[str]:
    lines = []
    for law in review.touched_laws(verdict)[:_MOST_QUIET_LAWS]:
        if law.review is None:
            continue
        title = inert(f"{law.id} ({review.severity(law)})")
        lines.append(f"{terminal.paint('touched', Colour.BOLD)} {title}")
        rows = {
            "  ": law.review.statement,
            "  Owner: ": law.review.owner,
            "  Code: ": _edited(law.review.functions),
            "  Tests: ": _edited(law.review.tests),
            "  Proofs: ": review.proofs_not_run(law),
        }
        for label, text in rows.items():
            if text:
                lines += terminal.paragraph(text, label)
        for kind, _, outcome, summary in review.proofs(law):
            lines += terminal.paragraph(f"{outcome}: {summary}", f"  Proof {kind}: ")
        lines.append("")
    return lines


def _edited(edits: Sequence[Edited]) -> str:
    names = []
    for edit in edits:
        kind = "" if edit.kind is EditKind.CHANGED else f" ({edit.kind})"
        names.append((edit.name or edit.file) + kind)
    return some(names, review.MOST_EDITS)


def _findings(findings: Sequence[Finding], weight: Weight, terminal: Terminal) -> list[str]:
    chosen = [finding for finding in findings if finding.weight is weight]
    lines = terminal.findings(chosen[:_MOST_FINDINGS])
    if more := len(chosen[_MOST_FINDINGS:]):
        lines += [f"… and {count(more, f'more {weight}')}: see `--format json`.", ""]
    return lines


def _ladder(verdict: Verdict, terminal: Terminal) -> list[str]:
    laws = ladder.ordered(verdict.laws)
    shown = max(sum(bool(law.gaps or law.touched) for law in laws), _MOST_QUIET_LAWS)
    proven = any(law.proofs for law in laws)
    titles = ["Law", "", *Evidence]
    if proven:
        titles.append("proofs")
    head: list[_Cell] = [(title, Colour.BOLD) for title in titles]
    lines = terminal.table([head, *(_row(law, proven) for law in laws[:shown])])
    if rest := len(laws[shown:]):
        lines.append(f"… and {count(rest, 'more law')} with no gap")
    return lines


def _row(law: LawResult, proven: bool) -> list[_Cell]:
    row: list[_Cell] = [(law.id, None), (law.severity, None)]
    row += [(_marked(word, tone), TONE_COLOURS[tone]) for word, tone in ladder.cells(law)]
    proofs = ", ".join(f"{kind} {proof.status}" for kind, proof in law.proofs.items())
    return [*row, (proofs, None)] if proven else row


def _marked(word: str, tone: Tone) -> str:
    """Add a sign, so that a gap differs from a recommendation even without colour."""
    return {Tone.GAP: f"✗ {word}", Tone.MET: f"✓ {word}", Tone.QUIET: f"({word})"}.get(tone, word)


def _footer(verdict: Verdict, terminal: Terminal) -> list[str]:
    facts = ladder.totals(verdict)
    if verdict.commit:
        facts.append(f"commit {verdict.commit[:7]}")
    if verdict.base:
        facts.append(f"base {verdict.base[:7]}")
    texts = [" · ".join(facts)]
    for reason, rules in ladder.unchecked(verdict).items():
        texts.append(f"Not checked: {', '.join(rules)} ({reason})")
    for finding in verdict.findings:
        if finding.weight is Weight.NOTE and finding.law:
            command = f"evidence-ladder explain {finding.law}"
            texts.append(f"Evidence in parentheses is not required. To add it, see: {command}")
            break
    return [line for text in texts for line in terminal.paragraph(text, rest="  ")]
