"""What every report says in the same words: the headline, the order of laws, the ladder's cells."""

import sys
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.laws import Evidence, Need
from evidence_ladder.model.links import Status
from evidence_ladder.model.records import asdict
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import (
    Decision,
    EvidenceResult,
    LawResult,
    LawStatus,
    ProofStatus,
    Shift,
    Verdict,
)
from evidence_ladder.model.words import count, percent, some
from evidence_ladder.render.causes import Cause, causes
from evidence_ladder.rules.coverage import COVERAGE_FLOOR
from evidence_ladder.rules.gaps import EVIDENCE_GAP
from evidence_ladder.rules.prototype import PROTOTYPE
from evidence_ladder.rules.registry import JUDGED, is_weakening, rule_named
from evidence_ladder.rules.test_reports import TEST_FAILED

RUNG_NAMES = {
    Evidence.L1: "unit",
    Evidence.VIOLATION: "violation",
    Evidence.L2: "integration",
    Evidence.L3: "failure injection",
    Evidence.L4: "telemetry",
    Evidence.COVERAGE: "coverage",
}
DASH = "–"

_MOST_IDS = 10
# A plain "met" would read as if the evidence itself were there.
_STAND_INS = {f"{kind} stands in for it": f"by {kind}" for kind in Evidence}


class Tone(StrEnum):
    """How much of the reader's attention a cell should get."""

    GAP = "gap"  # required and unmet, or failed
    MET = "met"
    WAIVED = "waived"
    QUIET = "quiet"  # unmet, but only recommended
    BLANK = "blank"  # nothing is asked, and nothing is there


PROOF_TONES = {
    ProofStatus.PROVEN: Tone.MET,
    ProofStatus.REFUTED: Tone.GAP,
    ProofStatus.UNKNOWN: Tone.QUIET,
    ProofStatus.EXEMPT: Tone.QUIET,
}


class Cell(NamedTuple):
    word: str  # never users' text
    tone: Tone


class Findings(NamedTuple):
    errors: list[Cause]
    gate: list[Cause]  # about the gate itself, which a reviewer must see whatever their level
    warnings: list[Cause]
    notes: list[Cause]


def headline(verdict: Verdict) -> str:
    """Give the reason for the verdict, in one line that holds none of users' text."""
    if verdict.decision is Decision.ERROR:
        return "no verdict could be reached"
    if verdict.decision is Decision.FAIL:
        return ", ".join(_reasons_to_fail(verdict))
    if not verdict.laws:
        return "no code or test is staged"
    return ", ".join(_summary_of_a_pass(verdict))


def _summary_of_a_pass(verdict: Verdict) -> list[str]:
    statuses = Counter(law.status for law in verdict.laws)
    parts = [f"{count(len(verdict.laws), 'law')} met"]
    if statuses[LawStatus.MET] < len(verdict.laws):
        parts = [f"{statuses[LawStatus.MET]:,} of {parts[0]}"]
    if statuses[LawStatus.WAIVED]:
        parts.append(f"{statuses[LawStatus.WAIVED]:,} waived")
    if amendments := sum(not amendment.problem for amendment in verdict.amendments):
        parts.append(count(amendments, "amendment") + " to review")
    if verdict.gaps:  # `rules` or `[prototype]` lets them through
        parts.append(f"{_gaps(verdict)} not enforced")
    if warnings := sum(cause.lead.weight is Weight.WARNING for cause in causes(verdict)):
        parts.append(count(warnings, "warning"))
    return parts


def _reasons_to_fail(verdict: Verdict) -> list[str]:
    leads = [cause.lead for cause in causes(verdict)]
    # A gap is counted whatever caused it, since the `gaps` output counts it too.
    leads += [finding for finding in verdict.findings if finding.rule == EVIDENCE_GAP.id]
    errors = Counter(finding.rule for finding in leads if finding.weight is Weight.ERROR)
    return [_reason(rule, errors[rule], verdict) for rule in sorted(errors, key=_in_declared_order)]


def _reason(rule: str, errors: int, verdict: Verdict) -> str:
    if rule == EVIDENCE_GAP.id and verdict.gaps:
        return _gaps(verdict)
    if rule == TEST_FAILED.id:
        failed = verdict.tests.failed + verdict.tests.errored if verdict.tests else 0
        return count(failed, "failed test") if failed else count(errors, "failed suite")
    if rule == COVERAGE_FLOOR.id:
        return "coverage under the floor"
    return count(errors, *_noun(rule))


def _in_declared_order(rule: str) -> int:
    known = (declared.id for family in JUDGED for declared in family.rules)
    return next((rank for rank, id in enumerate(known) if id == rule), sys.maxsize)


def _noun(rule: str) -> tuple[str, str]:
    """A stranger's verdict may name any rule, and a headline holds no text of users."""
    declared = rule_named(rule)
    if declared is None:
        return "other error", "other errors"
    return declared.noun or (f"{rule} error", f"{rule} errors")


def _gaps(verdict: Verdict) -> str:
    laws = sum(law.gaps > 0 for law in verdict.laws)
    return f"{count(verdict.gaps, 'gap')} in {count(laws, 'law')}"


def totals(verdict: Verdict) -> list[str]:
    """List what was measured: `12 tests: 11 passed, 1 skipped` and `86.9% covered`."""
    lines = []
    if verdict.tests:
        outcomes = [f"{n:,} {name}" for name, n in asdict(verdict.tests).items() if n]
        lines.append(f"{count(verdict.tests.total, 'test')}: {', '.join(outcomes[1:]) or 'none'}")
    if verdict.coverage and verdict.coverage.total:
        lines.append(f"{percent(verdict.coverage.percent)} covered")
    return lines


def changed_lines(verdict: Verdict) -> str | None:
    """Return `Changed lines: 3 of 4 covered (75%)`, if a report measures any."""
    if not verdict.change or not verdict.change.lines:
        return None
    tally = Tally(verdict.change.lines, verdict.change.lines_covered)
    share = percent(tally.percent)
    if verdict.coverage and verdict.coverage.branches:  # which every other percentage counts
        share += ", not counting branches"
    return f"Changed lines: {tally.lines_covered:,} of {tally.lines:,} covered ({share})"


def changes(verdict: Verdict) -> list[str]:
    """List what differs from the base, a sentence each. They hold law ids: users' text."""
    if not verdict.change:
        return []
    groups = {
        "Has a gap now": verdict.change.laws_lost,
        "No longer has a gap": verdict.change.laws_gained,
        "Removed": verdict.change.laws_removed,
        "Added": verdict.change.laws_added,
        "Touched": [law.id for law in verdict.laws if law.touched],
        "Carried over from the baseline": [law.id for law in verdict.laws if law.carried],
    }
    shifts = sorted(verdict.change.coverage, key=lambda s: (s.law is not None, s.after - s.before))
    sentences = [f"{title}: {some(ids, _MOST_IDS)}" for title, ids in groups.items() if ids]
    return sentences + [shifted(shift) for shift in shifts if shift.after != shift.before]


def shifted(shift: Shift) -> str:
    law, before, after = shift.law, shift.before, shift.after
    way = "up" if after > before else "down"
    return f"Coverage of {law or 'the project'} is {way}: {percent(before)} → {percent(after)}"


def grouped(verdict: Verdict) -> Findings:
    groups = Findings([], [], [], [])
    others = {Weight.ERROR: groups.errors, Weight.WARNING: groups.warnings}
    for cause in causes(verdict):
        about_gate = is_weakening(cause.lead.rule) or cause.lead.rule == PROTOTYPE.id
        group = groups.gate if about_gate else others.get(cause.lead.weight, groups.notes)
        group.append(cause)
    return groups


def unchecked(verdict: Verdict) -> dict[str, list[str]]:
    """Group the rules that were not checked by reason: one missing baseline stops several."""
    rules: dict[str, list[str]] = {}
    for entry in dict.fromkeys(verdict.not_checked):
        rules.setdefault(entry.reason, []).append(entry.rule)
    return rules


def ordered(laws: Iterable[LawResult]) -> list[LawResult]:
    """Sort laws with gaps first, then touched ones, then by severity."""
    return sorted(laws, key=lambda law: (not law.gaps, not law.touched, law.severity))


def cells(law: LawResult) -> list[Cell]:
    """Make a cell for each kind of evidence, in the order of `Evidence`."""
    return [cell(law.evidence[kind]) for kind in Evidence]


def cell(result: EvidenceResult) -> Cell:
    measured = None if result.percent is None else percent(result.percent)
    if result.status is Status.MET:
        return Cell(measured or _how_it_is_met(result), Tone.MET)
    if result.status is Status.WAIVED:
        return Cell(result.status.value, Tone.WAIVED)
    word = measured or result.status.value
    if result.is_gap or result.status is Status.FAILED:
        return Cell(word, Tone.GAP)
    if result.need is Need.OPTIONAL and result.status in (Status.MISSING, Status.UNMEASURED):
        return Cell(DASH, Tone.BLANK)
    return Cell(word, Tone.QUIET)


def _how_it_is_met(result: EvidenceResult) -> str:
    return _STAND_INS.get(result.remark or "") or str(result.signal or result.status)
