"""Code that has moved to where its law's `files` do not reach, as into a new helper."""

from collections.abc import Iterable, Iterator, Mapping

from evidence_ladder.model.change import Change
from evidence_ladder.model.edits import Effect, GateEdit, gate_key
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import GRAVE, Evidence, FilePattern, Law
from evidence_ladder.model.links import Status
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import LawResult, ProofKind, ProofStatus
from evidence_ladder.model.words import code, some
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.ladder import coverage_evidence
from evidence_ladder.rules.maintenance import fix_command
from evidence_ladder.rules.measure import measure_code

_SUBJECT = "moved-code"


def moved_code_edits(old: Law, law: Law, change: Change) -> Iterator[GateEdit]:
    escapes = [escape for escape in change.escapes if escape.law == law.id]
    if not escapes:
        return
    entries = [escape.entry for escape in escapes]
    names = [code(entry) for entry in entries]
    if all(_is_file_of_the_base(entry, change) for entry in entries):
        what = f"narrows the `files` of {law.id}, which lose {some(names)}"
    else:
        what = f"moves code of {law.id} to {some(names)}, outside its `files`"
    if any(escape.is_excluded for escape in escapes):
        action = "An entry with `!` leaves that place out of the law. Move the code back."
    else:
        action = f"Run {fix_command(change)}, which adds {some(names, 12)} to the law's `files`."
    is_minor = old.severity not in GRAVE and all(entry.symbol for entry in entries)
    effect = Effect.IS_LISTED if is_minor else Effect.WEAKENS
    state = sorted(map(str, entries))
    yield GateEdit(what, escapes[0].place, _SUBJECT, state, law.id, effect, action)


def _is_file_of_the_base(entry: FilePattern, change: Change) -> bool:
    file = change.files.get(entry.glob)
    return not entry.symbol and file is not None and file.old_path is not None


def with_proven_moves(
    findings: Iterable[Finding], results: Mapping[str, LawResult], facts: Facts
) -> Iterator[Finding]:
    """Make the move a warning where `kept` guards the code, which it does wherever that stands."""
    for finding in findings:
        is_error = finding.edits == (gate_key(_SUBJECT),) and finding.weight is Weight.ERROR
        if is_error and finding.law and _stays_guarded(results[finding.law], facts):
            why = "The law still uses that code, and the base's tests pass on it."
            action = f"{finding.next} Until then, the law's coverage leaves that code out."
            message = f"{finding.message} {why}"
            yield replace(finding, weight=Weight.WARNING, message=message, next=action)
        else:
            yield finding


def _stays_guarded(result: LawResult, facts: Facts) -> bool:
    change, kept = facts.change, result.proofs.get(ProofKind.KEPT)
    if change is None or kept is None or kept.status is not ProofStatus.PROVEN:
        return False
    if not all(escape.is_used for escape in change.escapes if escape.law == result.id):
        return False
    if result.evidence[Evidence.COVERAGE].status is not Status.MET:
        return True
    # Moving the untested lines out must not be what meets the law's coverage.
    law = next(law for law in facts.manifest.laws if law.id == result.id)
    whole = change.base_code[law.id]
    measure = measure_code(whole, facts.coverage, facts.manifest.legacy)
    return coverage_evidence(law, whole, measure).status is not Status.BELOW
