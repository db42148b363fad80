"""What the stored proofs add to the verdict: the fresh ones' findings, and `stale-proof`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.model.change import Change
from evidence_ladder.model.edits import LAW_CODE
from evidence_ladder.model.findings import Finding, NotChecked
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.laws import Evidence, Law, Manifest
from evidence_ladder.model.links import LinkedTest, Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.proof_rules import (
    LAW_CHANGED,
    MUTANT_SURVIVED,
    NEVER_RED,
    OFF_TARGET,
    SILENT_SIGNAL,
    STALE_PROOF,
)
from evidence_ladder.model.proofs import (
    UNFINISHED,
    Basis,
    Incomplete,
    LawProof,
    LostMutants,
    ProofFile,
    ProofFinding,
    ProofResult,
)
from evidence_ladder.model.records import asdict, replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import LawResult, Proof, ProofKind, ProofStatus, Signal
from evidence_ladder.model.words import code, some
from evidence_ladder.rules import lost_mutants
from evidence_ladder.rules.changes import touches
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.levels import weight_for_law

PROOF_RULES = {
    ProofKind.KEPT: LAW_CHANGED,
    ProofKind.REACH: OFF_TARGET,
    ProofKind.RED: NEVER_RED,
    ProofKind.MUTANTS: MUTANT_SURVIVED,
    ProofKind.TELEMETRY: SILENT_SIGNAL,
}
LIVE_DAYS = 7  # production changes though no file does

_CHANGED = Basis(
    sources="the sources have changed",
    files="the law's `files` have changed",
    tests="the set of the law's tests that ran has changed",
    telemetry="the law's `telemetry` has changed",
)
_MISSING = "there is none"
_NOT_DELIVERED = "the workflow left none"
_OF_A_CHANGE = (ProofKind.KEPT, ProofKind.RED)
_FLAGS = {**dict.fromkeys(_OF_A_CHANGE, " --base REF"), ProofKind.TELEMETRY: " --prometheus URL"}


class ProofEffects(NamedTuple):
    laws: dict[str, LawResult]
    findings: list[Finding]  # weighed already: what `rules` asks of a proof, it asks of its lack
    not_checked: list[NotChecked]
    compared: dict[str, LostMutants]  # by law, from the fresh proofs of this change
    rerun: list[str]  # the laws for which `kept` had tests of the base to run


def with_reach(facts: Facts) -> Facts:
    """Take their standing from the tests that a fresh `reach` proof shows to be no evidence."""
    file = facts.proofs.get(ProofKind.REACH)
    if file is None or facts.manifest.weight(OFF_TARGET) is Weight.OFF:
        return facts
    by_law = dict(facts.links.by_law)
    for law, basis in file.bases.items():
        proof = file.proofs[law.casefold()]
        if not _why_stale(ProofKind.REACH, proof, basis, facts):
            by_law[law] = [_as_proven(test, proof) for test in by_law[law]]
    return facts._replace(links=facts.links._replace(by_law=by_law))


def _as_proven(test: LinkedTest, reach: ProofResult) -> LinkedTest:
    if test.id in reach.off_target and test.status is Status.MET:
        return test._replace(status=Status.OFF_TARGET)
    return test._replace(violation=False) if test.id in reach.foreign_errors else test


def with_proofs(results: Mapping[str, LawResult], facts: Facts) -> ProofEffects:
    proven = ProofEffects(dict(results), [], [], {}, [])
    for kind, file in facts.proofs.items():
        if kind is not ProofKind.KEPT or facts.change:
            _add_kind(proven, kind, file, facts)
        elif _is_required(kind, facts.manifest):
            proven.not_checked.append(LAW_CHANGED.not_checked("no base"))
    return proven


def proof_of(law: Law, result: ProofResult) -> Proof:
    findings = _unexcused(law, result)
    excused = len(result.findings) - len(findings)
    summary = result.summary + (f", {excused:,} marked equivalent" if excused else "")
    if findings or (result.lost and result.lost.findings):
        return Proof(ProofStatus.REFUTED, summary)
    if result.incomplete:
        return Proof(ProofStatus.UNKNOWN, summary)
    return Proof(ProofStatus.EXEMPT if result.exempt else ProofStatus.PROVEN, summary)


def findings_of(
    kind: ProofKind, law: Law, result: ProofResult, manifest: Manifest, change: Change | None
) -> Iterator[Finding]:
    """Yield a result's findings, at the levels that they have now."""
    rule = PROOF_RULES[kind]
    weight = manifest.weight(rule)
    if kind is ProofKind.KEPT:
        weight = weight_for_law(rule, law, manifest, change)
    if result.lost:
        yield from lost_mutants.findings(law, result.lost, manifest, change)
    found = _unexcused(law, result)
    if weight is Weight.ERROR and change and not change.accept_weakening:
        found += _excused_by_the_change(law, result, manifest, change)
    if weight is not Weight.OFF:
        for flaw in found:
            yield rule.at(weight).finding(
                flaw.message, flaw.next, flaw.place, law.id, flaw.detail, flaw.edits
            )
    is_at_risk = change is not None and law.id in change.edited_laws and weight is Weight.ERROR
    if result.incomplete and UNFINISHED in result.figures and is_at_risk:
        yield _not_kept(law, result.incomplete)
    elif result.incomplete and _is_required(kind, manifest) and weight is Weight.ERROR:
        message = (
            f"{code(rule.id)} is an error, and the {kind} proof of {law.id} is incomplete: "
            f"{result.incomplete.reason}."
        )
        yield STALE_PROOF.at(weight).finding(message, result.incomplete.next, law.place, law.id)


def _excused_by_the_change(
    law: Law, result: ProofResult, manifest: Manifest, change: Change
) -> list[ProofFinding]:
    """Find the survivors that only the change calls equivalent. That takes an amendment."""
    earlier = earlier_laws(change.base_manifest, manifest).get(law.id)
    if earlier is None:
        return []
    action = "Add a test that fails with this mutant. Marking it as equivalent needs an amendment."
    return [
        replace(finding, next=action, edits=(LAW_CODE,))
        for finding in _unexcused(earlier, result)
        if finding not in _unexcused(law, result)
    ]


def _not_kept(law: Law, why: Incomplete) -> Finding:
    message = (
        f"The change edits the code of {law.id} and the tests, and nothing shows that the law "
        f"still holds: {why.reason}."
    )
    return LAW_CHANGED.finding(message, why.next, law.place, law.id)


def not_checked_of(kind: ProofKind, law: Law, result: ProofResult) -> Iterator[NotChecked]:
    if result.incomplete:
        yield PROOF_RULES[kind].not_checked(f"{law.id}: {result.incomplete.reason}")


def tests_that_ran(tests: Iterable[LinkedTest]) -> list[LinkedTest]:
    """Return the tests that were neither skipped nor left out. Only these are evidence."""
    return [test for test in tests if test.status not in (Status.SKIPPED, Status.NOT_RUN)]


def _add_kind(proven: ProofEffects, kind: ProofKind, file: ProofFile, facts: Facts) -> None:
    rule, manifest = PROOF_RULES[kind], facts.manifest
    lacking: dict[str, list[Law]] = {}  # by the reason
    for law in manifest.laws:
        proof = file.proofs.get(law.id.casefold())
        reason = _why_stale(kind, proof, file.bases[law.id], facts) if proof else _MISSING
        if proof and not reason:
            _add_fresh(proven, kind, law, proof, facts)
            continue
        if kind is ProofKind.KEPT and _needs_kept(law, proof, file, facts):
            proven.findings.append(_not_kept(law, _why_not_kept(proof, file)))
        if proof is None:
            reason = _absence(kind, law, file, facts)
        if reason and (proof is None or _must_be_renewed(kind, law, proof, facts)):
            lacking.setdefault(reason, []).append(law)
    is_required = _is_required(kind, manifest)
    if is_required and facts.change is None:
        proven.not_checked.extend(_without_base(kind, file))
    weight = Weight.ERROR if is_required else manifest.weight(STALE_PROOF)
    if Weight.OFF not in (weight, manifest.weight(rule)):
        proven.findings.extend(_stale(kind, file, lacking, weight, manifest))


def _add_fresh(
    proven: ProofEffects, kind: ProofKind, law: Law, proof: LawProof, facts: Facts
) -> None:
    proven.laws[law.id] = _shown(proven.laws[law.id], kind, proof_of(law, proof))
    proven.findings.extend(findings_of(kind, law, proof, facts.manifest, facts.change))
    proven.not_checked.extend(not_checked_of(kind, law, proof))
    if kind is ProofKind.KEPT and not proof.exempt:
        proven.rerun.append(law.id)
    if proof.lost:
        proven.compared[law.id] = proof.lost


def _why_not_kept(stale: LawProof | None, file: ProofFile) -> Incomplete:
    lack = file.unread or f"the kept proof is {'stale' if stale else 'missing'}"
    return Incomplete(lack.rstrip("."), _remedy(ProofKind.KEPT, file))


def _must_be_renewed(kind: ProofKind, law: Law, stale: LawProof, facts: Facts) -> bool:
    # `prove all --base` does not renew what an earlier change left for another law.
    is_left_over = facts.change and stale.base and kind is not ProofKind.KEPT
    return not (stale.exempt or is_left_over) or _is_due(kind, law, facts)


def _absence(kind: ProofKind, law: Law, file: ProofFile, facts: Facts) -> str | None:
    """Say how a law's lack of a proof is reported, if it is."""
    if file.unread:
        return None
    if _is_required(kind, facts.manifest) and _is_due(kind, law, facts):
        return _MISSING
    if kind is ProofKind.MUTANTS and file.is_expected and facts.test_changes.edited.get(law.id):
        return _NOT_DELIVERED
    return None


def _needs_kept(law: Law, stale: LawProof | None, file: ProofFile, facts: Facts) -> bool:
    """Return True if the lack of a fresh `kept` proof could hide a changed S0 or S1 law."""
    change, tests = facts.change, facts.test_changes
    if (
        change is None
        or weight_for_law(LAW_CHANGED, law, facts.manifest, change) is not Weight.ERROR
    ):
        return False
    if law.id not in change.edited_laws or not (tests.all_edited or tests.support or tests.edited):
        return False
    if stale and stale.base == change.base and (stale.findings or UNFINISHED in stale.figures):
        return True
    return file.is_expected or bool(file.unread)


def _is_required(kind: ProofKind, manifest: Manifest) -> bool:
    """Return True if `rules` itself makes the proof's rule an error."""
    return manifest.rules.get(PROOF_RULES[kind].id) is Weight.ERROR


def _is_due(kind: ProofKind, law: Law, facts: Facts) -> bool:
    """Return True if the proof could have anything to show."""
    if kind is ProofKind.TELEMETRY:
        return bool(law.signals)
    if kind is ProofKind.KEPT and facts.test_changes.edited.get(law.id):
        return True
    if not law.files or not tests_that_ran(facts.links.by_law[law.id]):
        return False
    if kind in _OF_A_CHANGE:
        return bool(facts.change and law.id in facts.change.edited_laws)
    return facts.change is None or touches(law, facts, facts.change)


def _why_stale(kind: ProofKind, proof: LawProof, now: Basis, facts: Facts) -> str | None:
    for part, reason in asdict(_CHANGED).items():
        if getattr(proof.basis, part) != getattr(now, part):
            return str(reason)
    if proof.base and facts.change and proof.base != facts.change.base:
        return "it was made against another base"
    is_whole = kind in (ProofKind.MUTANTS, ProofKind.REACH) and not facts.change
    if is_whole and proof.base and proof.exempt and _is_required(kind, facts.manifest):
        return "it was made for a change, and this check has no base"
    # One day ahead is two clocks on either side of midnight.
    if kind is ProofKind.TELEMETRY and not -1 <= (facts.today - proof.date).days <= LIVE_DAYS:
        return f"it is from {proof.date}, and is valid for {LIVE_DAYS} days"
    return None


def _without_base(kind: ProofKind, file: ProofFile) -> Iterator[NotChecked]:
    if kind is ProofKind.RED and not file.proofs:
        yield PROOF_RULES[kind].not_checked("no base")
    if kind is ProofKind.MUTANTS and any(proof.base for proof in file.proofs.values()):
        yield PROOF_RULES[kind].not_checked("only the lines of a change were mutated")


def _shown(result: LawResult, kind: ProofKind, proof: Proof) -> LawResult:
    evidence, telemetry = dict(result.evidence), result.evidence[Evidence.L4]
    if kind is ProofKind.TELEMETRY and proof.status is ProofStatus.PROVEN and telemetry.signal:
        evidence[Evidence.L4] = replace(telemetry, signal=Signal.LIVE)
    return replace(result, evidence=evidence, proofs={**result.proofs, kind: proof})


def _remedy(kind: ProofKind, file: ProofFile) -> str:
    command = code(f"evidence-ladder prove {kind}{_FLAGS.get(kind, '')}")
    return f"Run {command} after the tests, and keep {code(file.path)} for the check, outside git."


def _stale(
    kind: ProofKind,
    file: ProofFile,
    lacking: Mapping[str, Sequence[Law]],
    weight: Weight,
    manifest: Manifest,
) -> Iterator[Finding]:
    action = _remedy(kind, file)
    if file.unread:
        yield STALE_PROOF.at(weight).finding(file.unread, action, Place(file.path))
    for reason, laws in lacking.items():
        names = some([law.id for law in laws])
        message = f"The {kind} proof of {names} is stale: {reason}."
        place = Place(file.path)
        if reason == _NOT_DELIVERED:
            message = f"The workflow runs `prove`, but there is no {kind} proof of {names}."
        elif reason == _MISSING:
            rule = code(PROOF_RULES[kind].id)
            message = f"{rule} is an error, and there is no {kind} proof of {names}."
            place = manifest.place("rules")
        law = laws[0].id if len(laws) == 1 else None
        yield STALE_PROOF.at(weight).finding(message, action, place, law)


def _unexcused(law: Law, result: ProofResult) -> list[ProofFinding]:
    excused = {mutant.id.casefold() for mutant in law.equivalent_mutants}
    return [finding for finding in result.findings if finding.mutant not in excused]
