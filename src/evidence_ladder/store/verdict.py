"""The verdict as JSON, and back again as a baseline or as another run's verdict to publish."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Final, cast

from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding, NotChecked, Place, Weight
from evidence_ladder.model.laws import Evidence, Need, Severity, Waiver
from evidence_ladder.model.text import decode
from evidence_ladder.model.verdict import (
    Comparison,
    Decision,
    EvidenceResult,
    LawResult,
    Proof,
    ProofKind,
    ProofStatus,
    Shift,
    Signal,
    Status,
    TestCounts,
    Uncovered,
    Verdict,
)
from evidence_ladder.repo.files import read_bytes
from evidence_ladder.store.json import SIZE_LIMIT, finding_json, parse_json

if TYPE_CHECKING:
    from evidence_ladder.store import verdict_shape as shape

VERSION: Final = 1

_REMEDY = "Give the unedited output of `evidence-ladder check --format json`."


def verdict_json(verdict: Verdict) -> shape.VerdictDocument:
    tests = verdict.tests._asdict() if verdict.tests else None
    return {
        "version": VERSION,
        "verdict": verdict.decision.value,
        "gaps": verdict.gaps,
        "commit": verdict.commit,
        "checkout": verdict.checkout,
        "base": verdict.base,
        "date": verdict.date.isoformat(),
        "tests": cast("shape.TestCountsDocument | None", tests),
        "coverage": _tally_json(verdict.coverage),
        "laws": [law_json(law) for law in verdict.laws],
        "findings": [cast("shape.FindingDocument", finding_json(f)) for f in verdict.findings],
        "not_checked": [{"rule": rule, "reason": why} for rule, why in verdict.not_checked],
        "change": _change_json(verdict.change) if verdict.change else None,
        "missed": dict(verdict.missed),
    }


def law_json(law: LawResult) -> shape.LawDocument:
    return {
        "id": law.id,
        "severity": law.severity.value,
        "status": law.status.value,
        "statement": law.statement,
        "owner": law.owner,
        "file": law.place.file,
        "line": law.place.line,
        "touched": law.touched,
        "carried": law.carried,
        "evidence": {kind.value: _evidence_json(kind, law.evidence[kind]) for kind in Evidence},
        "tests": {name: status.value for name, status in law.tests.items()},
        "waivers": [_waiver_json(waiver) for waiver in law.waivers],
        "proofs": {
            kind.value: {"status": proof.status.value, "summary": proof.summary}
            for kind, proof in law.proofs.items()
        },
    }


def _evidence_json(kind: Evidence, result: EvidenceResult) -> shape.EvidenceDocument:
    entry: shape.EvidenceDocument = {"need": result.need.value, "status": result.status.value}
    if kind is Evidence.COVERAGE:
        threshold = result.threshold
        entry["percent"] = result.percent
        entry["threshold"] = int(threshold) if threshold and threshold % 1 == 0 else threshold
        entry["tally"] = _tally_json(result.tally)
        entry["uncovered"] = [
            {"file": file, "lines": lines, "branches": branches}
            for file, lines, branches in result.uncovered
        ]
    else:
        entry["tests"] = list(result.tests)
    if kind is Evidence.L4:
        entry["signal"] = result.signal.value if result.signal else None
    if result.remark is not None:
        entry["remark"] = result.remark
    return entry


def _tally_json(tally: Tally | None) -> shape.TallyDocument | None:
    return cast("shape.TallyDocument", tally._asdict()) if tally else None


def _waiver_json(waiver: Waiver) -> shape.WaiverDocument:
    return {
        "evidence": waiver.evidence.value,
        "reason": waiver.reason,
        "owner": waiver.owner,
        "until": waiver.until.isoformat(),
        "file": waiver.place.file,
        "line": waiver.place.line,
    }


def _change_json(change: Comparison) -> shape.ChangeDocument:
    return {
        "files": change.files,
        "laws_added": list(change.laws_added),
        "laws_removed": list(change.laws_removed),
        "laws_gained": list(change.laws_gained),
        "laws_lost": list(change.laws_lost),
        "coverage": [
            {"law": law, "before": old, "after": new} for law, old, new in change.coverage
        ],
        "lines": change.lines,
        "lines_covered": change.lines_covered,
    }


def load_verdict(path: str, name: str, limit: int = SIZE_LIMIT) -> Verdict:
    """Read a stored verdict, which may be a stranger's. `name` is what messages call the file."""
    return parse_verdict(read_bytes(path, name, limit), name)


def parse_verdict(data: bytes, name: str) -> Verdict:
    from evidence_ladder.store.verdict_shape import VerdictDocument

    document = parse_json(decode(data, name), name, VerdictDocument, _REMEDY, VERSION)
    try:
        verdict = _verdict(document)
    except ValueError as error:
        raise UnusableInput(f"{name}: {error}.", _REMEDY, Place(name)) from None
    if contradiction := next(_contradictions(document, verdict), None):
        raise UnusableInput(f"{name}: {contradiction}.", _REMEDY, Place(name))
    return verdict


def _contradictions(document: shape.VerdictDocument, verdict: Verdict) -> Iterator[str]:
    blocked = any(finding.weight is Weight.ERROR for finding in verdict.findings)
    if blocked and verdict.decision is Decision.PASS:
        yield "verdict must be fail or error, since a finding is an error"
    if not blocked and verdict.decision is not Decision.PASS:
        yield f"findings must be a list with an error, since the verdict is {verdict.decision}"
    for index, (stored, law) in enumerate(zip(document["laws"], verdict.laws, strict=True)):
        if stored["status"] != law.status:
            yield f"laws[{index}].status must be {law.status}, which is what its evidence shows"
    if document["gaps"] != verdict.gaps:
        yield f"gaps must be {verdict.gaps}, which is how many the laws have"
    if len({law.id.casefold() for law in verdict.laws}) < len(verdict.laws):
        yield "laws must be a list with no id twice"
    if verdict.laws and verdict.decision is Decision.ERROR:
        yield "laws must be empty, since the verdict is error"
    if verdict.tests and verdict.tests.total != sum(verdict.tests[1:]):
        yield "tests.total must be the sum of the outcomes"
    if verdict.change and verdict.change.lines_covered > verdict.change.lines:
        yield "change must have no more covered than there are"


def _verdict(stored: shape.VerdictDocument) -> Verdict:
    return Verdict(
        Decision(stored["verdict"]),
        _day(stored["date"]),
        stored["commit"],
        stored["base"],
        TestCounts(**stored["tests"]) if stored["tests"] else None,
        _tally(stored["coverage"]),
        tuple(map(_law, stored["laws"])),
        tuple(map(_finding, stored["findings"])),
        tuple(NotChecked(**one) for one in stored["not_checked"]),
        _change(stored["change"]) if stored["change"] else None,
        stored["missed"],
        stored.get("checkout"),
    )


def _law(stored: shape.LawDocument) -> LawResult:
    if len(stored["evidence"]) < len(Evidence):
        raise ValueError(f"the evidence of each law must be of {', '.join(Evidence)}")
    return LawResult(
        stored["id"],
        Severity(stored["severity"]),
        Place(stored["file"], stored["line"]),
        {kind: _evidence(stored["evidence"][kind]) for kind in Evidence},
        stored["statement"],
        stored["owner"],
        {name: Status(status) for name, status in stored["tests"].items()},
        tuple(map(_waiver, stored["waivers"])),
        {
            ProofKind(kind): Proof(ProofStatus(proof["status"]), proof["summary"])
            for kind, proof in stored["proofs"].items()
        },
        stored["touched"],
        stored.get("carried", False),
    )


def _evidence(stored: shape.EvidenceDocument) -> EvidenceResult:
    signal = stored.get("signal")
    return EvidenceResult(
        Need(stored["need"]),
        Status(stored["status"]),
        tuple(stored.get("tests", ())),
        stored.get("remark"),
        stored.get("threshold"),
        _tally(stored.get("tally")),
        tuple(Uncovered(**one) for one in stored.get("uncovered", ())),
        Signal(signal) if signal else None,
    )


def _waiver(stored: shape.WaiverDocument) -> Waiver:
    evidence, place = Evidence(stored["evidence"]), Place(stored["file"], stored["line"])
    return Waiver(evidence, stored["reason"], stored["owner"], _day(stored["until"]), place)


def _finding(stored: shape.FindingDocument) -> Finding:
    return Finding(
        stored["rule"],
        Weight(stored["level"]),
        stored["message"],
        stored["next"],
        Place(stored["file"], stored["line"]) if stored["file"] else None,
        stored["law"],
        stored["detail"],
        stored.get("inherited", False),
        stored.get("excerpt"),
    )


def _change(stored: shape.ChangeDocument) -> Comparison:
    return Comparison(
        stored["files"],
        tuple(stored["laws_added"]),
        tuple(stored["laws_removed"]),
        tuple(stored["laws_gained"]),
        tuple(stored["laws_lost"]),
        tuple(Shift(**one) for one in stored["coverage"]),
        stored.get("lines", 0),
        stored.get("lines_covered", 0),
    )


def _tally(stored: shape.TallyDocument | None) -> Tally | None:
    tally = Tally(**stored) if stored else None
    if tally and (tally.lines_covered > tally.lines or tally.branches_covered > tally.branches):
        raise ValueError("a tally must be counts with no more covered than there are")
    return tally


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ValueError("a date must be written as 2027-01-31") from None
